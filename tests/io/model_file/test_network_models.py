import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import skswarm
from skswarm.bayes import ACOB, ACOE
from skswarm.io.model_file.arrays import pack
from skswarm.io.model_file.document import dumps

SAVED = Path(__file__).parents[1] / "saved_models"
ROW = np.arange(60)
GROUP = ROW % 3
TABLE = pd.DataFrame(
    {
        "pet": np.array(["cat", "dog", "eel"])[GROUP],
        "wet": GROUP == 2,
        "x": np.where(ROW == 4, np.nan, 10 * GROUP + ROW / 8),
        "size": pd.Categorical.from_codes(GROUP, ["S", "M", "L"], ordered=True),
        "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(ROW, "D"),
        "code": ROW // 3 % 2,
        "blank": np.nan,
    }
)


def answers(model, X):
    """Everything that a fitted network offers."""
    return [
        (model.strengths_, model.reversible_edges_, model.parents_, repr(model.states_)),
        (model.score_, model.n_iter_, model.n_evals_, model.stop_reason_, model.columns_),
        [table.tolist() for table in model.tables_.values()],
        model.score_samples(X).tolist(),
        [model.conditional(X, x).tolist() for x in range(X.shape[1])],
        pd.DataFrame(model.sample(20, random_state=1)).to_csv(),
        (model.to_bif(), model.to_dot(), list(model.to_networkx().edges(data=True))),
    ]


def reopened(model, tmp_path):
    skswarm.save(model, tmp_path / "model.json")
    return skswarm.load(tmp_path / "model.json")


@pytest.mark.parametrize("cls", [ACOB, ACOE])
def test_a_network_reopens_whole(cls, tmp_path):
    edges = {"required_edges": [("pet", "wet")], "forbidden_edges": [(None, "day")]}
    model = cls(**edges, equivalent_sample_size=2, max_iter=2, random_state=0)
    with pytest.raises(NotFittedError):
        dumps(model)
    loaded = reopened(model.fit(TABLE), tmp_path)
    assert answers(loaded, TABLE) == answers(model, TABLE)
    assert loaded.sample(5).equals(model.sample(5))
    assert dumps(loaded) == dumps(model) == dumps(clone(loaded).fit(TABLE))


def test_a_network_of_an_array_reopens(tmp_path):
    X = np.column_stack([GROUP, GROUP + ROW / 100, np.full(60, 0.5)])
    model = ACOB(max_iter=0).fit(X)
    loaded = reopened(model, tmp_path)
    assert answers(loaded, X) == answers(model, X)
    assert isinstance(loaded.sample(), np.ndarray)


def test_the_file_names_no_value_of_a_long_list_of_identifiers(tmp_path):
    X = pd.DataFrame({"who": [f"person-{n}" for n in range(300)], "odd": np.arange(300) % 2})
    model = ACOB(max_iter=0).fit(X)
    assert "person" not in dumps(model)
    assert answers(reopened(model, tmp_path), X) == answers(model, X)


@pytest.mark.parametrize("name", ["acob_1.json", "acoe_1.json"])
def test_a_file_of_the_first_format_still_opens(name):
    model = skswarm.load(SAVED / name)
    assert model.parents_["wet"] == ("pet",)
    assert model.states_["wet"] == (False, True)
    # Twenty rows for each pet, and a prior of one row spread over six cells.
    rare = (1 / 6) / (20 + 2 / 6)
    assert model.tables_["wet"][:, 1] == pytest.approx([rare, rare, 1 - rare])
    assert model.conditional(TABLE, "pet").argmax(axis=1).tolist() == GROUP.tolist()
    assert np.isfinite(model.score_samples(TABLE)).all()


def test_a_file_of_the_first_format_answers_as_its_release_did():
    model = skswarm.load(SAVED / "acob_1.json")
    logs = [-3.3294160131863766, -6.212819101766448, -3.146961557196266]
    assert model.score_samples(TABLE)[[0, 4, 59]] == pytest.approx(logs, rel=1e-12)
    assert model.conditional(TABLE, "x")[7, 1] == pytest.approx(0.49508196721311476, rel=1e-12)
    drawn = model.sample(2, random_state=1).x.tolist()
    assert drawn == pytest.approx([21.272808260977758, 9.509285331631624], rel=1e-12)


def parents(*names):
    return [{"name": name, "strength": 1.0, "reversible": False} for name in names]


def counts(*rows):
    return pack(np.array(rows))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"pet": {"parents": parents("wet"), "counts": counts([20, 20, 0], [0, 0, 20])}},
            "form a cycle: 'pet' -> 'wet' -> 'pet'",
        ),
        ({"wet": {"parents": parents("wet")}}, "another variable, named once"),
        ({"wet": {"parents": parents("pet", "pet")}}, "another variable, named once"),
        ({"wet": {"parents": parents("fur")}}, "another variable, named once, but is 'fur'"),
        ({"wet": {"counts": counts(40, 20)}}, r"counts.shape must be \[3, 2\]"),
        ({"wet": {"counts": counts([21, -1], [20, 0], [0, 20])}}, "integers from 0"),
        ({"wet": {"counts": counts([21, 0], [20, 0], [0, 20])}}, "the same number of rows"),
        ({"wet": {"counts": counts([21, 0], [19, 0], [0, 20])}}, "'pet' and 'wet' disagree"),
        ({"wet": {"categories": []}}, "has no state"),
        ({"wet": {"categories": list(range(201))}}, "at most 200 categories"),
        (
            {
                "pet": {"categories": list(range(200)), "parents": parents("wet", "size")},
                "wet": {"categories": list(range(200))},
            },
            "more than 65,536 cells",
        ),
        ({"x": {"bounds": [0, 9, 5, 20, 30]}}, "ascending"),
        ({"x": {"bounds": [0]}}, "the ends of 1 to 200 bins"),
        ({"day": {"bounds": [0, 1, 2, 3, 1e15]}}, "years 1 to 9999"),
        ({"day": {"name": "x"}}, "a new name"),
    ],
)
def test_damage_is_named(changes, message, tmp_path):
    document = json.loads((SAVED / "acob_1.json").read_text())
    for variable in document["model"]["variables"]:
        variable.update(changes.get(variable["name"], {}))
    (tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(ValueError, match=f"is damaged: .*{message}"):
        skswarm.load(tmp_path / "model.json")


@pytest.mark.parametrize("n_variables", [0, 1001])
def test_the_number_of_variables_is_limited(n_variables, tmp_path):
    document = json.loads((SAVED / "acob_1.json").read_text())
    document["model"]["variables"] = [{}] * n_variables
    (tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(ValueError, match=r"variables .* length (1 or more|at most 1000)"):
        skswarm.load(tmp_path / "model.json")
