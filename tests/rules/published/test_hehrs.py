"""HEHRS: its rule sets, the judging of weights against a plain twin, and the swarm."""

import doctest

import numpy as np
import pytest

from skswarm.core.data.frames import as_table
from skswarm.rules import HEHRS, FuzzyAntMiner
from skswarm.rules.published import hehrs
from skswarm.rules.published import hehrs_votes as weighing

CLASSES = np.array(["a/a/a", "a/a/b", "a/b", "b", "b/only/child", "c"])


def noisy(n_rows=300):
    rng = np.random.default_rng(0)
    labels = rng.integers(len(CLASSES), size=n_rows)
    return np.eye(len(CLASSES))[labels] + rng.normal(0, 0.5, (n_rows, 6)), CLASSES[labels]


def quick(**settings):
    return HEHRS(FuzzyAntMiner(max_iter=2), **{"max_iter": 10, "random_state": 0, **settings})


def test_each_node_has_a_rule_set_for_each_distinct_level_below_it():
    voters = quick().fit(*noisy()).rules_.voters
    assert [(voter.node[-1:], voter.rules.classes.tolist()) for voter in voters] == [
        ((), ["a", "b", "c"]),
        ((), ["a/a", "a/b", "b", "b/only/child", "c"]),
        ((), CLASSES.tolist()),
        (("a",), ["a/a", "a/b"]),
        (("a",), ["a/a/a", "a/a/b", "a/b"]),
        (("a/a",), ["a/a/a", "a/a/b"]),
        (("b",), ["b", "b/only/child"]),
    ]
    seen = [sum(rule.consequent.coverage for rule in voter.rules) for voter in voters]
    assert seen[0] == pytest.approx(0.67 * 300, abs=3)
    assert seen[-1] == np.char.startswith(noisy()[1], "b").sum()
    assert len(quick(max_levels=1).fit(*noisy()).rules_.voters) == 4


def test_a_mapping_gives_the_model_that_paths_give():
    X, y = noisy()
    parents = {"a/a/a": "a/a", "a/a/b": "a/a", "a/a": "a", "a/b": "a", "a": None}
    parents |= {"b/only/child": "b/only", "b/only": "b"}
    assert quick(hierarchy=parents).fit(X, y).rules_ == quick(n_jobs=1).fit(X, y).rules_
    codes = np.searchsorted(CLASSES, y)
    model = quick(hierarchy={0: "first", 1: "first"}).fit(X, codes)
    assert model.predict(X).dtype == codes.dtype
    assert "AT first" in str(model.rules_)


def test_flat_classes_give_the_learner_s_own_rules():
    X, y = noisy()
    model = quick(hierarchy="|").fit(X, y)
    [voter] = model.rules_.voters
    assert sum(rule.consequent.coverage for rule in voter.rules) == len(y)
    assert model.predict_proba(X) == pytest.approx(voter.rules.predict_proba(X))
    assert (model.n_evals_, model.stop_reason_) == (0, "converged")


def test_the_qualities_by_hand():
    hits, sent, true = np.array([[3.0, 4, 0]]), np.array([[4.0, 5, 1]]), np.array([4.0, 6, 0])
    expected = (3 / 4 * 5 / 6 + 4 / 6 * 3 / 4) / 2
    assert weighing.sensitivity_specificity(hits, sent, true) == pytest.approx([expected])
    assert weighing.accuracy(hits, sent, true) == pytest.approx([0.7])


def test_fitness_against_a_plain_twin():
    X, y = noisy()
    model, labels = quick().fit(X, y).rules_, np.searchsorted(CLASSES, y)
    rng = np.random.default_rng(0)
    weighted_counts, weights = rng.random(len(y)), rng.integers(-2, 3, (4, len(model))) / 4
    right, total = np.zeros(4), 0
    for node, sets in model.nodes.items():
        fired = np.transpose([first + rules.apply(X) for first, rules in sets])
        for row, path in enumerate(model.taxonomy.paths[label] for label in labels):
            if len(sets) > 1 and path[: len(node)] == node:
                total += weighted_counts[row]
                votes = [model.ballots[rule].branch for rule in fired[row]]
                for particle, given in enumerate(weights[:, fired[row]]):
                    sums = [sum(given[[other == vote for other in votes]]) for vote in votes]
                    right[particle] += weighted_counts[row] * (
                        labels[row] in votes[np.argmax(sums)].members
                    )
    node_votes = weighing.node_votes(model, as_table(X), labels, weighted_counts)
    assert weighing.fitness(node_votes, weights, weighing.accuracy) == pytest.approx(right / total)


@pytest.mark.parametrize("negative", [True, False])
def test_the_swarm_s_best_weights_are_the_model_s(negative, monkeypatch):
    seen, lowest = [], []
    monkeypatch.setattr(
        hehrs, "fitness", lambda *given: lowest.append(given[1].min()) or weighing.fitness(*given)
    )
    monkeypatch.setattr(
        hehrs, "node_votes", lambda *given: seen.append(weighing.node_votes(*given)) or seen[-1]
    )
    untuned = quick(max_iter=0).fit(*noisy())
    tuned = quick(negative_weights=negative, max_iter=30).fit(*noisy())
    weights = np.array([model.rules_.to_frame()["weight"] for model in (untuned, tuned)])
    before, after = weighing.fitness(seen[0], weights, weighing.sensitivity_specificity)
    assert after == pytest.approx(1 - tuned.history_[-1])
    assert after > before
    assert min(lowest) < 0 if negative else min(lowest) >= 0
    assert (tuned.n_iter_, tuned.n_evals_) == (30, 30 * 40)


def test_stopping():
    X, y = noisy()
    model = quick(callback=lambda progress: progress.iteration == 2).fit(X, y)
    assert (model.n_iter_, model.stop_reason_) == (2, "callback")
    model = quick(max_time=1e-9).fit(X, y)
    assert (model.rules_.n_conditions, model.stop_reason_) == (0, "max_time")
    assert len(set(model.predict(X))) == 1


def test_rare_weightless_and_costly_classes():
    X, y = noisy()
    y[0] = "c/rare"
    model = quick().fit(X, y, sample_weight=~np.char.startswith(y, "a/a"))
    assert not {"a/a/a", "a/a/b"} & set(model.predict(X))
    assert "c/rare" in model.rules_.voters[1].rules.classes
    assert model.predict_proba(X).sum(axis=1) == pytest.approx(1)
    costly = quick(class_weight={"c": 1000}).fit(np.zeros((len(y), 1)), y)
    assert costly.predict([[0]]).tolist() == ["c"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"estimator": HEHRS()}, "rule learners for flat classes"),
        ({"optimizer": "binary"}, "optimiser of real numbers"),
        ({"hierarchy": ["a"]}, "must be a separator"),
        ({"validation_fraction": 1}, "above 0 and below 1"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        HEHRS(**settings).fit(*noisy())


def test_the_docstring_s_example():
    result = doctest.testmod(hehrs)
    assert result.attempted
    assert not result.failed
