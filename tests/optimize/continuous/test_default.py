"""The default optimiser: its kernels against a plain twin, and what its parts are for."""

import copy
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skswarm.core.jit.random import uniform
from skswarm.optimize import SwarmOptimizer, minimize

BOX = [(-5, 5)] * 6


def rastrigin(X):
    X = X - 1.5
    return (X * X + 10 * (1 - np.cos(2 * np.pi * X))).sum(axis=-1)


def slow_proposal(search, row):
    """One particle's next point, with its stride and breadth if it leaps."""
    (x, v, p, former), ranked, n = search._flock, search._ranked, search.n_members

    def draw():
        return uniform(search.stream)

    def any_of(count):
        return int(draw() * count)

    i, elite = ranked[row], p[ranked[any_of(max(2, int(0.15 * n)))]]
    draws, stride, breadth = np.array([draw() for _ in BOX]), 0, 0
    if draw() < search.method.flight:
        social = np.array([draw() for _ in BOX])
        point = x[i] + 0.6 * v[i] + 1.7 * (draws * (p[i] - x[i]) + social * (elite - x[i]))
    else:
        usual_stride, usual_breadth = search._styles[:, any_of(6)]
        while stride <= 0:
            stride = min(1, usual_stride + 0.1 * math.tan(math.pi * (draw() - 0.5)))
        breadth = np.clip(usual_breadth + (draw() - draw()) / 4, 0, 1)
        ahead = p[ranked[(row + 1 + any_of(n - 1)) % n]]
        behind = [p, former][any_of(2)][ranked[any_of(n)]]
        changed = (draws < breadth) | (np.arange(len(BOX)) == any_of(len(BOX)))
        point = p[i] + changed * stride * (elite - p[i] + ahead - behind)
    return np.where(abs(point) > 5, (5 * np.sign(point) + p[i]) / 2, point), stride, breadth


def test_the_kernels_match_a_slow_twin():
    search = SwarmOptimizer(20, flight=0.4).start(BOX, rng=0)
    search.tell(rastrigin(search.ask()))
    for iteration in range(1, 12):
        twin = copy.deepcopy(search)
        proposals = [slow_proposal(twin, row) for row in range(20)]
        expected, strides, breadths = map(np.array, zip(*proposals, strict=True))
        X, order = search.ask(), search.members
        assert_allclose(X, expected, atol=1e-12)
        search.tell(rastrigin(X))

        x, v, p, former = twin._flock[:, order]
        gains = twin._notes[0, order] - rastrigin(X)
        kept, flew = (gains >= 0)[:, np.newaxis], (strides == 0)[:, np.newaxis]
        layers = [
            np.where(flew | kept, X, x),
            np.where(flew, X - x, np.where(kept, X - p, v)),
            np.where(kept, X, p),
            np.where(kept, p, former),
        ]
        assert_allclose(search._flock[:, order], layers, atol=1e-12)
        assert (np.diff(search._notes[0, search._ranked]) >= 0).all()
        weights = gains.clip(0) * (strides > 0)
        if weights.any():
            style = [weights @ strides**2 / (weights @ strides), weights @ breadths / weights.sum()]
            assert_allclose(search._styles[:, iteration % 6], style)


@pytest.mark.parametrize(("n_particles", "first", "last"), [(None, 80, 10), (30, 30, 30)])
def test_the_swarm_shrinks_unless_its_size_is_given(n_particles, first, last):
    search, sizes = SwarmOptimizer(n_particles).start(BOX, 40_000, rng=0), []
    while not search.done:
        sizes.append(len(X := search.ask()))
        search.tell(rastrigin(X))
    assert (sizes[0], sizes[-2]) == (first, last)
    assert sizes == sorted(sizes, reverse=True)


def test_a_collapsed_swarm_is_scattered_and_the_best_point_kept():
    search, spreads = SwarmOptimizer(10).start([(-5, 5)] * 2, rng=0), []
    while not search.done:
        X = search.ask()
        spreads.append(X.std(axis=0).max())
        search.tell(1 + ((X - 2) ** 2).sum(axis=1))
    collapsed = np.flatnonzero(np.array(spreads) < 1e-6)[0]
    assert max(spreads[collapsed:]) > 1
    assert_allclose(search.best_x, 2, atol=1e-6)


def test_it_solves_a_rugged_function_on_which_the_constricted_swarm_stalls():
    def median(method):
        options = {"max_evals": 30_000, "vectorized": True}
        runs = [minimize(rastrigin, [(-5, 5)] * 15, method, rng=s, **options) for s in range(5)]
        return np.median([run.fun for run in runs])

    assert median("default") < 1e-4 < 1 < median("cpso")
