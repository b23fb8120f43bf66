import json
from pathlib import Path

import pandas as pd
import pytest

import skswarm
from skswarm.rules import AssociationRuleMiner

SAVED = Path(__file__).parents[1] / "saved_models"


def test_files_of_format_1_still_open():
    model = skswarm.load(SAVED / "association_rule_miner_1.json")
    assert str(model.rules_[0]) == "30 < age <= 40 => risk = bad"
    left, _ = model.rules_.matches(pd.DataFrame({"age": [30, 31], "risk": ["good", "bad"]}))
    assert left[:, 0].tolist() == [False, True]
    rule = skswarm.load(SAVED / "association_rules_1.json")[0]
    assert (rule.antecedent, rule.consequent, rule.lift) == (("tea",), 7, 2)


def test_a_round_trip_keeps_rules_and_settings(tmp_path):
    X = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=200)})
    X["late"] = (X.day.dt.month.isin([3, 4]) * 1.5).replace(0, None).astype(float)
    model = AssociationRuleMiner(max_iter=2, random_state=0, n_jobs=1).fit(X)
    skswarm.save(model, tmp_path / "model.json")
    loaded = skswarm.load(tmp_path / "model.json")
    assert len(model.rules_)
    assert (loaded.rules_, loaded.get_params()) == (model.rules_, model.get_params())


@pytest.mark.parametrize("damage", [{"n_both": 99}, {"n_both": 1}, {"if": []}, {"then": [1]}])
def test_a_damaged_rule_is_refused(tmp_path, damage):
    document = json.loads((SAVED / "association_rules_1.json").read_text())
    document["model"]["rules"][0] |= damage
    (tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(ValueError, match=r"damaged: model\.rules\[0\]"):
        skswarm.load(tmp_path / "model.json")
