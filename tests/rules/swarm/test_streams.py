import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import bernoulli

import skswarm
from skswarm.rules import AntMiner, SwarmRuleClassifier
from skswarm.rules.swarm.lists.streams.drift import rows_since_change

KEPT = Path(__file__).parents[2] / "io" / "saved_streams" / "swarm_rule_classifier_1.json"


def new(**parameters):
    return SwarmRuleClassifier(max_iter=6, random_state=0, n_jobs=1, **parameters)


def batch(seed, limit=40, n_rows=200, jobs=("cook", "clerk"), noise=0.03):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(18, 80, n_rows),
            "job": rng.choice(jobs, n_rows),
            "grade": pd.Categorical.from_codes(rng.integers(2, size=n_rows), ["lo", "hi"], True),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(99, size=n_rows), "D"),
        }
    )
    good = ((X.age > limit) | (X.job == "judge")) ^ (rng.random(n_rows) < noise)
    return X, pd.Series(np.where(good, "good", "bad"), name="risk")


def fed(model, seeds, **concept):
    for seed in seeds:
        model.partial_fit(*batch(seed, **concept))
    return model


def conditions(model):
    return model.rules_.to_frame()["conditions"].tolist()


def test_the_point_of_change_is_the_likeliest():
    rng = np.random.default_rng(0)
    mistakes = rng.random(500) < np.repeat([0.1, 0.5], [380, 120])

    def likelihood(k):
        return sum(bernoulli.logpmf(part, part.mean()).sum() for part in np.split(mistakes, [k]))

    assert rows_since_change(mistakes) == 500 - max(range(1, 500), key=likelihood)
    assert rows_since_change(mistakes[::-1]) is None  # getting better is no drift
    assert rows_since_change(rng.random(10_000) < 0.2) is None


def test_the_list_holds_still_and_then_follows_a_drift():
    model = fed(new(), range(4))
    settled = conditions(model)
    assert conditions(fed(model, range(4, 12))) == settled
    assert (model.n_drifts_, model.n_remembered_) == (0, 2400)
    fed(model, range(12, 14), limit=65)
    assert model.score(*batch(99, limit=65, noise=0)) > 0.97
    assert model.n_drifts_ == 1
    assert 350 < model.n_remembered_ < 450
    assert model.rules_.target == "risk"


def test_pheromone_lasts_into_a_search_that_lays_none():
    model = fed(new(), [0]).set_params(max_iter=0)
    fresh = fed(new().set_params(max_iter=0), [0, 1])
    assert fed(model, [1]).pheromone_[:, 0].sum() > fresh.pheromone_[:, 0].sum() + 0.3


def test_new_categories_and_classes_are_learned():
    model = fed(fed(new(), range(2)), range(2, 6), jobs=("judge", "cook", "actor"))
    assert model.score(*batch(99, jobs=("judge",), noise=0)) == 1
    X, _ = batch(7, n_rows=1)
    model.partial_fit(X, ["awful"])
    assert model.classes_.tolist() == ["awful", "bad", "good"]
    assert model.predict_proba(X).shape == (1, 3)
    assert model.score(*batch(99, noise=0)) > 0.97
    assert new().partial_fit(X, [1], classes=[0, 1, 2]).classes_.tolist() == [0, 1, 2]


def test_memory_is_bounded_even_with_identifiers():
    model, sizes = new(memory_size=300), []
    for seed in range(12):
        X, y = batch(seed)
        model.partial_fit(X.assign(key=[f"{seed:02}-{row:03}" for row in range(200)]), y)
        sizes.append(len(pickle.dumps(model)))
    assert (model.n_samples_seen_, model.n_remembered_) == (2400, 300)
    assert len(model.columns_[-1].categories) < 330  # and the few that rules name
    assert sizes[-1] < 1.2 * sizes[3]


def test_a_column_that_starts_empty_takes_its_kind_later():
    X, y = batch(0, n_rows=20)
    model = fed(new().partial_fit(X.assign(job=np.nan), y), [1, 2], jobs=("judge", "cook"))
    assert "job" in str(model.rules_)


def test_a_fitted_list_outlasts_a_few_rows_but_not_a_drift(tmp_path):
    model = new().fit(*batch(0, n_rows=2000))
    assert len(pickle.dumps(model)) < 16_000  # less than one column of the rows
    skswarm.save(model, tmp_path / "model.json")
    for each in model, skswarm.load(tmp_path / "model.json"):
        before = each.rules_
        assert fed(each, [1], n_rows=5).rules_ == before
        assert fed(each, [2], limit=65).score(*batch(99, limit=65, noise=0)) > 0.95


def test_constraints_hold_even_if_they_change():
    kept = {"initial_rules": "if job == clerk then good", "keep_initial_rules": True}
    model = fed(new(**kept), range(3))
    assert conditions(model)[0] == "job = clerk"
    assert "age" in str(model.rules_)
    assert "age" not in str(fed(model.set_params(forbidden_columns=["age"]), [3]).rules_)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y: (X.drop(columns="job"), y), "job"),
        (lambda X, y: (X.assign(age="old"), y), "column 'age'"),
        (lambda X, y: (X.assign(grade="top"), y), "order of .* 'grade'"),
        (lambda X, y: (X.assign(grade=X.grade.cat.reorder_categories(["hi", "lo"])), y), "orders"),
        (lambda X, y: (X, (y == "good") * 1), "different types"),
        (lambda X, y: (X, y.mask(y == "good")), "target is missing"),
    ],
)
def test_a_bad_batch_changes_nothing(spoil, message):
    model = fed(new(), [0])
    with pytest.raises(ValueError, match=message):
        model.partial_fit(*spoil(*batch(1)))
    assert fed(model, [2]).rules_ == fed(new(), [0, 2]).rules_


def test_a_saved_stream_goes_on_as_if_it_had_never_stopped(tmp_path):
    path, steady, restarted = tmp_path / "stream.json", new(memory_size=700), new(memory_size=700)
    for seed in range(10):
        X, y = batch(seed, limit=40 if seed < 6 else 60, n_rows=120, jobs=("cook", "judge", seed))
        X = X.mask(np.random.default_rng(seed).random(X.shape) < 0.05)
        for model in steady, restarted:
            model.partial_fit(X, y, sample_weight=1.5 + np.arange(120) % 3)
        assert restarted.rules_ == steady.rules_
        skswarm.save(restarted, path, stream_state=True)
        restarted = skswarm.load(path)
    assert restarted._stream.pheromone == steady._stream.pheromone
    assert restarted.n_drifts_ == steady.n_drifts_ == 1
    skswarm.save(steady, path)
    assert "base64" not in path.read_text()


def test_the_kept_stream_still_continues():
    model = skswarm.load(KEPT)
    assert model.n_remembered_ == 60
    assert fed(model, [1]).n_samples_seen_ == 260


@pytest.mark.parametrize("key", ["labels", "cells", "columns", "pheromone", "seed"])
def test_a_damaged_stream_is_refused(key, tmp_path):
    document = json.loads(KEPT.read_text())
    stream = document["stream"]
    stream[key] = stream["cells"][0] if key == "labels" else [{}] if key == "pheromone" else []
    (tmp_path / "stream.json").write_text(json.dumps(document))
    with pytest.raises(ValueError, match=r"damaged: stream\."):
        skswarm.load(tmp_path / "stream.json")


def test_other_models_have_no_stream_state(tmp_path):
    with pytest.raises(ValueError, match="no partial_fit"):
        skswarm.save(AntMiner().fit([[0], [1]], [0, 1]), tmp_path / "m.json", stream_state=True)


def test_steady_tables_of_counts_are_no_drift():
    X = np.tile([[a, b] for a in range(10) for b in range(10)], (2, 1))
    y, rng = np.repeat([0, 1], 100), np.random.default_rng(0)
    model = SwarmRuleClassifier(weights_are_counts=True, max_iter=4, random_state=0)
    for limit, n_drifts in (6, 0), (6, 0), (6, 0), (1, 1):
        counts = 1 + rng.poisson(np.where((X[:, 0] > limit) == y, 45, 5))
        assert model.partial_fit(X, y, sample_weight=counts).n_drifts_ == n_drifts
