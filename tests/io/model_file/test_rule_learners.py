import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import skswarm
from skswarm.io.model_file.parameters import encode_parameters, new_estimator
from skswarm.io.model_file.records import to_data
from skswarm.kinds import methods
from skswarm.rules import RuleMiner, parts

METHODS = methods("rules")
X = np.arange(60)[:, None] % 4
Y = X[:, 0] > 1
SEARCH = parts.AntColony(n_ants=5, max_iter=3)


@pytest.mark.parametrize(
    "method", [m for m in METHODS if m not in ("swarm", "swarm-regressor", "ant-miner-reg")]
)
def test_a_learner_saved_in_format_1_still_opens(method):
    name = f"{method.replace('-', '_')}_1.json"
    model = skswarm.load(Path(__file__).parents[1] / "saved_models" / name)
    assert type(model).__name__ == METHODS[method].name
    assert model.predict(pd.DataFrame({"age": [25, 65]})).tolist() == ["bad", "good"]


@pytest.mark.parametrize("name", parts.__all__)
def test_every_part_is_plain_data(name):
    part = getattr(parts, name)()
    text = json.dumps(to_data(encode_parameters(RuleMiner(search=part))), allow_nan=False)
    assert new_estimator(RuleMiner, json.loads(text), "parameters").search == part


def precision(tp, fp, fn, tn):
    return tp / (tp + fp + 1)


def test_a_function_is_only_named_and_a_new_fit_asks_for_it(tmp_path):
    model = RuleMiner(search=SEARCH, quality=precision, random_state=0).fit(X, Y)
    skswarm.save(model, tmp_path / "model.json")
    loaded = skswarm.load(tmp_path / "model.json")
    assert loaded.predict(X).tolist() == model.predict(X).tolist()
    assert encode_parameters(loaded) == encode_parameters(model)
    with pytest.raises(ValueError, match="precision, which the model file only names"):
        clone(loaded).fit(X, Y)
    assert loaded.set_params(quality=precision).fit(X, Y).rules_ == model.rules_


@pytest.mark.parametrize("kind", ["parts", "__class__", "minimize", "RuleMiner", "os:system"])
def test_a_file_can_name_nothing_but_a_part(kind):
    data = {"search": {"type": "part", "kind": kind, "settings": {}}}
    with pytest.raises(ValueError, match="unknown"):
        new_estimator(RuleMiner, data, "parameters")
