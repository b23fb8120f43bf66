import json
from pathlib import Path

import pandas as pd
import pytest

import skswarm

SAVED = Path(__file__).parents[1] / "saved_models"
STAFF = pd.DataFrame({"age": [20, None, 90], "job": ["cook", "clerk", "clerk"], "hours": 40})


def test_a_list_saved_in_format_1_still_opens():
    rules = skswarm.load(SAVED / "value_list_1.json")
    assert rules.predict(STAFF).tolist() == [7.5, 14, 30]
    assert (rules.target, rules[1].consequent.coverage, rules[1].consequent.error) == (
        "pay",
        2,
        0.5,
    )


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("bounds", [3, 1], "bounds must be null, or a lower and an upper"),
        ("bounds", [3], r"bounds must be a list of length 2, but is \[3\]"),
        ("error", -1, "error must be 0 or more, but is -1"),
        ("intercept", "2", "intercept must be a number"),
        (
            "terms",
            [{"column": "job", "coefficient": 1, "if_missing": 0}],
            "one of the numeric columns",
        ),
        ("terms", [{"column": "age", "coefficient": 1}], "if_missing is absent"),
    ],
)
def test_a_damaged_consequent_is_refused(key, value, message, tmp_path):
    document = json.loads((SAVED / "value_list_1.json").read_text())
    document["model"]["rules"][0]["then"][key] = value
    (path := tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(ValueError, match=f"is damaged: .*{message}"):
        skswarm.load(path)


def test_a_regressor_cannot_hold_classes(tmp_path):
    document = json.loads((SAVED / "swarm_rule_regressor_1.json").read_text())
    document["model"]["rules"] = json.loads((SAVED / "rule_list_1.json").read_text())["model"]
    (path := tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(ValueError, match="a SwarmRuleRegressor cannot hold a RuleList"):
        skswarm.load(path)


def test_regressors_saved_in_format_1_still_open():
    swarm, published = (
        skswarm.load(SAVED / f"{name}_1.json") for name in ("swarm_rule_regressor", "ant_miner_reg")
    )
    people = pd.DataFrame({"age": [30, 30], "job": ["cook", "nurse"]})
    assert swarm.predict(people).tolist() == [10, 60]
    assert (swarm.consequent, published.n_ants) == ("linear", 10)
    assert published.predict(people)[0] == 10
