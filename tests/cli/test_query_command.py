import numpy as np
import pandas as pd
import pytest

import skswarm
from skswarm.bayes import ACOB


@pytest.fixture
def model(run):
    rng = np.random.default_rng(0)
    pay = rng.normal(1400, 300, 400).round()
    late = rng.random(400) < (pay < 1300) * 0.7 + 0.1
    calls = np.where(rng.random(400) < 0.1 + 0.8 * late, "Many", "Few")
    X = pd.DataFrame({"pay=net": pay, "late": late, "calls": calls})
    edges = {"required_edges": [("pay=net", "late"), ("late", "calls")], "max_parents": 1}
    model = ACOB(**edges, max_iter=0, n_resamples=0, random_state=0).fit(X)
    skswarm.save(model, "model.json")
    return model


def chances(result):
    return [float(line.split()[-1]) for line in result.out.splitlines()[1:]]


def test_the_command_answers_as_the_estimator(run, model):
    result = run("query model.json Late --given pay=net=1250 --given CALLS=many")
    assert result.out.split()[:3] == ["late", "Probability", "False"]
    expected = model.query("late", {"pay=net": 1250, "calls": "Many"})
    assert chances(result) == pytest.approx(list(expected.values()), abs=1e-4)
    state = model.states_["pay=net"][0]
    result = run("query model.json calls --given late= --given", f"pay=net={state}")
    expected = model.query("calls", {"pay=net": state})
    assert chances(result) == pytest.approx(list(expected.values()), abs=1e-4)
    result = run("query model.json calls --given late=TRUE")
    assert chances(result) == pytest.approx(model.tables_["calls"][1], abs=1e-4)


def test_predict_infers_a_blank_from_the_columns_that_are_there(run, model, tmp_path):
    for text, given in ("late,pay=net,id\n,1000,a", {"pay=net": 1000}), ("late,id\n,a", {}):
        (tmp_path / "new.csv").write_text(text + "\n")
        [row] = run("predict model.json new.csv --target calls --keep id").rows
        expected = model.query("calls", given)["Many"]
        assert float(row["probability_Many"]) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("lat", "no column 'lat' in the network. Did you mean 'late'"),
        ("late --given call=Few", "no column 'call' in the network"),
        ("late --given calls", "takes COLUMN=VALUE"),
        ("late --given calls=Some", "'calls' is given 'Some'"),
        ("late --given pay=net=lots", "'pay=net' is given 'lots'"),
        ("late --given calls=Few --given Calls=Many", "given twice"),
        ("late --given late=True", "both asked for and given"),
    ],
)
def test_a_mistake_gives_one_message(run, model, words, message):
    [error] = run(f"query model.json {words}", fails=True).err.splitlines()
    assert message in error


def test_rules_cannot_be_queried(run, loans):
    run("rules loans.csv --target risk --score expert.txt -o rules.json")
    assert "holds no network" in run("query rules.json risk", fails=True).err
