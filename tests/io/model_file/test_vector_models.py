import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.tree import DecisionTreeClassifier

import skswarm
from skswarm import cluster, models, optimize
from skswarm.io.model_file.document import dumps
from skswarm.kinds import KINDS

SAVED = Path(__file__).parents[1] / "saved_models"
GROUP = np.arange(30) % 3
TABLE = pd.DataFrame(
    {
        "x": np.where(np.arange(30) == 4, np.nan, 10 * GROUP + np.sin(np.arange(30))),
        "pet": np.array(["cat", "dog", "eel"])[GROUP],
        "size": pd.Categorical.from_codes(GROUP, ["S", "M", "L"], ordered=True),
        "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(30) // 10 + 9 * GROUP, "D"),
    }
)
LABELS = np.array(["low", "mid", "top"])[GROUP]
ESTIMATORS = [
    cluster.PSOClustering(3),
    cluster.PSOVW(3, scale="range"),
    cluster.ACODF(),
    cluster.FuzzyAnts(),
    models.PSOCentroidClassifier(optimizer=optimize.optimizer("fips"), max_iter=100),
    models.SwarmMLPClassifier(n_hidden=4, alpha=0.1, max_iter=10),
    models.PSOSVC(),
    models.ProximalSVC(),
    models.ProximalSVC(kernel="rbf"),
    models.SwarmFeatureSelector(models.ProximalSVC(), max_iter=2),
]
NAMES = sorted({type(estimator).__name__ for estimator in ESTIMATORS})


def fitted(estimator, X=TABLE):
    return clone(estimator).set_params(random_state=0).fit(X, LABELS)


def answers(model, X):
    methods = ("predict", "predict_proba", "decision_function", "transform")
    return [
        np.asarray(getattr(model, name)(X)).tolist() for name in methods if hasattr(model, name)
    ]


def reopened(model, tmp_path):
    skswarm.save(model, tmp_path / "model.json")
    return skswarm.load(tmp_path / "model.json")


def saved_file(name):
    return next(p for p in SAVED.glob("*_1.json") if json.loads(p.read_text())["kind"] == name)


def test_every_public_estimator_has_a_kind():
    assert sorted([*cluster.__all__, *models.__all__]) == NAMES
    assert set(NAMES) <= set(KINDS)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda e: type(e).__name__)
def test_a_model_reopens_whole(estimator, tmp_path):
    with pytest.raises(NotFittedError):
        dumps(estimator)
    model = fitted(estimator)
    loaded = reopened(model, tmp_path)
    new = TABLE.fillna({"x": 3}).assign(pet=["cat", "fox"] * 15)
    assert answers(loaded, new) == answers(model, new)
    assert repr(loaded) == repr(model)
    assert dumps(loaded) == dumps(model) == dumps(clone(loaded).fit(TABLE, LABELS))


def test_a_model_of_sparse_text_reopens(tmp_path):
    X = sparse.csr_array(np.eye(3)[GROUP].repeat(2, axis=1) * (2 + np.sin(np.arange(30)))[:, None])
    model = fitted(cluster.PSOVW(3), X)
    assert reopened(model, tmp_path).predict(X).tolist() == model.labels_.tolist()


@pytest.mark.parametrize("name", ["default", "binary", "ahpso", "chaotic", "frankenstein", "acor"])
def test_an_optimiser_comes_back_with_its_parts(name, tmp_path):
    model = fitted(models.SwarmFeatureSelector(optimizer=optimize.optimizer(name), max_iter=1))
    assert reopened(model, tmp_path).optimizer == optimize.optimizer(name)


def test_foreign_code_is_only_named(tmp_path):
    class Mine(optimize.Ring):
        pass

    swarm = optimize.ParticleSwarm(topology=Mine())
    selector = models.SwarmFeatureSelector(DecisionTreeClassifier(), optimizer=swarm, max_iter=1)
    loaded = reopened(model := fitted(selector), tmp_path)
    assert (loaded.estimator.name, loaded.optimizer.name) == (
        "DecisionTreeClassifier",
        "ParticleSwarm",
    )
    with pytest.raises(ValueError, match="only names"):
        clone(loaded).fit(TABLE, LABELS)
    assert loaded.get_feature_names_out().tolist() == model.get_feature_names_out().tolist()


@pytest.mark.parametrize("name", NAMES)
def test_a_file_of_the_first_format_still_opens(name):
    model = skswarm.load(saved_file(name))
    if hasattr(model, "classes_"):
        assert model.predict(TABLE).tolist() == LABELS.tolist()
    elif hasattr(model, "labels_"):
        assert model.predict(TABLE).tolist() == model.labels_.tolist()
    else:
        assert model.transform(TABLE).equals(TABLE.loc[:, model.support_])
