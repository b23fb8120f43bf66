import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from skswarm.cluster import FuzzyAnts
from skswarm.cluster import fuzzy_ants as ant
from skswarm.core.jit.random import root_seed, spawn_streams
from skswarm.datasets import make_fcps


def members(heaps, slot):
    rows = [heaps.first[slot]]
    while heaps.following[rows[-1]] >= 0:
        rows.append(heaps.following[rows[-1]])
    return rows


def rules(*stimuli):
    return np.array([np.full((7, 7), float(stimulus)) for stimulus in stimuli])


def test_inference_equals_firing_every_rule():
    peaks = ant.TERM_STEP * np.arange(7)
    for inputs in np.random.default_rng(0).uniform(0, 2.2, (40, 2)):
        down, across = ([np.interp(x, peaks, term) for term in np.eye(7)] for x in inputs)
        for table in ant.RULES:
            expected = np.average(table, weights=np.outer(down, across))
            assert ant.stimulus(table, *inputs) == pytest.approx(expected)


def test_the_rules_say_what_they_should():
    one, whole = ant.RULES[ant.LIFT_ITEM], ant.RULES[ant.LIFT_HEAP]
    assert ant.stimulus(one, 0.3, 1.5) > ant.stimulus(whole, 0.3, 1.5)  # a heap with a stray
    assert ant.stimulus(one, 0.3, 0.35) < ant.stimulus(whole, 0.3, 0.35)  # an even one
    assert (np.diff(ant.RULES[[ant.DROP_ITEM, ant.DROP_HEAP]], axis=2) <= 0).all()


def test_a_drop_follows_the_response_threshold():
    stream, rows = spawn_streams(root_seed(0), 1)[0], np.array([[0.0], [1]])
    table = rules(0, 0, 0.55, 0)
    left = [
        ant.work(ant.singletons(rows, np.ones(2, int)), 2, table, 1, 1, stream) for _ in range(3000)
    ]
    assert left.count(1) / 3000 == pytest.approx(0.55**10 / (0.55**10 + 0.5**10), abs=0.04)


def test_the_least_typical_row_is_lifted():
    stream = spawn_streams(root_seed(0), 1)[0]
    heaps = ant.singletons(np.array([[0.0], [1], [9], [2]]), np.ones(4, int))
    assert ant.work(heaps, 4, rules(0, 1, 1, 1), 200, 1, stream) == 1
    while ant.work(heaps, 1, rules(1, 0, 0, 0), 1, 1, stream) == 1:
        pass
    assert [sorted(members(heaps, slot)) for slot in heaps.slots[:2]] == [[0, 1, 3], [2]]


def test_heaps_keep_every_row_and_true_summaries():
    rng, stream = np.random.default_rng(0), spawn_streams(root_seed(0), 1)[0]
    rows, counts = rng.normal(size=(80, 3)), rng.integers(1, 4, 80)
    heaps, n_heaps = ant.singletons(rows, counts), 80
    for _ in range(10):
        n_heaps = ant.work(heaps, n_heaps, ant.RULES, 40, 3, stream)
        groups = {slot: members(heaps, slot) for slot in heaps.slots[:n_heaps]}
        assert sorted(np.concatenate(list(groups.values()))) == list(range(80))
        for slot, group in groups.items():
            copies = np.repeat(rows[group], counts[group], axis=0)
            distances = np.linalg.norm(copies - copies.mean(axis=0), axis=1)
            np.testing.assert_allclose(heaps.centres[slot], copies.mean(axis=0))
            found = heaps.sizes[slot], heaps.mean[slot], heaps.largest[slot]
            assert found == pytest.approx((len(copies), distances.mean(), distances.max()))
    assert n_heaps < 50


def test_the_number_of_clusters_is_found():
    X, y = make_fcps("hepta", random_state=0)
    model = FuzzyAnts(random_state=0).fit(X)
    assert adjusted_rand_score(y, model.labels_) > 0.98
    assert model.n_clusters_ == len(model.cluster_centers_) == 7
    assert FuzzyAnts(resolution=0.1, random_state=0).fit(X).n_clusters_ == 1
