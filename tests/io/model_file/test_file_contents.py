"""A model file holds what prediction needs, and one that holds rows is its owner's alone."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import skswarm
from skswarm.cli.shared.tables.model_input import read_for_model
from skswarm.io.model_file.document import dumps, load_stream
from skswarm.io.tables.options import ReadOptions
from skswarm.models import SwarmFeatureSelector
from skswarm.rules import HEHRS, AssociationRuleMiner, FuzzyAntMiner, RuleList, SwarmRuleClassifier

HERE = Path(__file__).parents[1]
SECRETS = [f"secret {number}" for number in range(40)]
X = pd.DataFrame(
    {
        "remark": ["late"] * 60 + SECRETS,
        "unused": pd.Categorical(["secret level"] * 100, ordered=True),
    }
)
Y = np.array(["bad"] * 60 + ["good"] * 40)


def reloaded(model, tmp_path):
    skswarm.save(model, tmp_path / "model.json")
    return skswarm.load(tmp_path / "model.json")


@pytest.mark.parametrize(
    "model",
    [
        SwarmRuleClassifier(max_iter=2, random_state=0),
        SwarmRuleClassifier(
            initial_rules=RuleList.parse("if remark = late then bad", X, Y), max_iter=2
        ),
        FuzzyAntMiner(max_iter=2, random_state=0),
        HEHRS(max_iter=2, random_state=0),
    ],
    ids=["list", "initial rules", "fuzzy", "hierarchy"],
)
def test_a_file_holds_no_category_that_its_rules_do_not_name(model, tmp_path):
    text, shown = dumps(model.fit(X, Y)), str(model.rules_)
    assert len(held := [s for s in SECRETS if f'"{s}"' in text]) < len(SECRETS) / 2
    assert all(f'"{secret}"' in shown for secret in held)
    assert ("secret level" in text) == ("unused" in shown)
    loaded = reloaded(model, tmp_path)
    assert loaded.rules_ == model.rules_
    assert loaded.predict(X).tolist() == model.predict(X).tolist()
    assert dumps(loaded) == text


def test_association_rules_and_a_selector_hold_no_remarks(tmp_path):
    miner = AssociationRuleMiner(random_state=0).fit(X[["remark"]].assign(y=Y))
    assert "late" in dumps(miner)
    assert "secret" not in dumps(miner)
    selector = SwarmFeatureSelector(max_iter=2, random_state=0).fit(X, Y)
    assert "secret" not in dumps(selector)
    assert reloaded(selector, tmp_path).transform(X).equals(selector.transform(X))


@pytest.mark.parametrize(
    ("trained", "test", "cells", "expected"),
    [
        (["cook", "Cook", "vet"], "x = cook", ["cook", "Cook", "vet"], [0, 1, 1]),
        (["cook", "vet"], "x = cook", ["COOK", "vet"], [0, 1]),
        ([4711, 4712], "x is missing", ["4711", "NA"], [1, 0]),
        (["cook", "NA"], "x is missing", ["cook", "NA"], [1, 1]),
        ([7, "vet"], "x != 7", ["vet", "NA"], [0, 0]),
    ],
)
def test_a_file_is_read_as_it_would_be_with_all_categories(
    trained, test, cells, expected, tmp_path
):
    frame = pd.DataFrame({"x": pd.Categorical(trained)})
    rules = RuleList.parse(f"if {test} then a else b", frame)
    (path := tmp_path / "new.csv").write_text("x,n\n" + "".join(f"{c},1\n" for c in cells))
    for model in rules, reloaded(rules, tmp_path):
        table = read_for_model(model.columns, path, ReadOptions(), [], None)[0]
        assert model.apply(table).tolist() == expected
    assert "vet" not in dumps(rules)
    assert "4711" not in dumps(rules)


@pytest.mark.parametrize(
    ("others", "cells", "noted"),
    [
        (["vet"], ["cook", "vet", "Vet"], ""),
        (["vet"], ["vet", "pilot"], "in 1 row: 'pilot'."),
        (SECRETS, SECRETS, ""),
    ],
)
def test_no_value_that_a_file_left_out_is_called_unseen(others, cells, noted, tmp_path, capsys):
    rules = RuleList.parse("if job = cook then a else b", pd.DataFrame({"job": ["cook", *others]}))
    pd.DataFrame({"job": cells, "n": 1}).to_csv(path := tmp_path / "new.csv", index=False)
    read_for_model(reloaded(rules, tmp_path).columns, path, ReadOptions(), [], "")
    assert capsys.readouterr().err.partition("did not see, ")[2].strip() == noted
    assert ("checksums" in dumps(rules)) == (len(others) == 1)


@pytest.mark.parametrize(
    ("name", "is_private"),
    [
        *((f"saved_models/{kind}_1", True) for kind in ("swarm_map", "esom", "acodf", "psosvc")),
        ("saved_models/acob_1", True),
        ("saved_streams/swarm_rule_classifier_1", True),
        ("saved_models/swarm_rule_classifier_1", False),
        ("saved_models/association_rules_1", False),
    ],
)
@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_a_file_that_holds_rows_is_private(name, is_private, tmp_path):
    model, is_stream = load_stream(HERE / f"{name}.json")
    (path := tmp_path / "model.json").touch()
    path.chmod(0o644)
    skswarm.save(model, path, stream_state=is_stream)
    assert path.stat().st_mode & 0o777 == (0o600 if is_private else 0o644)


def test_a_rule_of_version_1_predicts_the_first_of_its_likeliest_classes(tmp_path):
    document = json.loads((HERE / "saved_models/rule_list_1.json").read_text())
    first, second, *_ = document["model"]["rules"]
    first["then"]["probabilities"], second["then"]["probabilities"] = [0.5, 0.5], [0.4, 0.6]
    (path := tmp_path / "old.json").write_text(json.dumps(document))
    again = json.loads(dumps(skswarm.load(path)))
    assert (document["format_version"], again["format_version"]) == (1, 2)
    assert [rule["then"]["prediction"] for rule in again["model"]["rules"][:2]] == [0, 1]
