"""The scorecard search's parts, each against a slow and obvious twin."""

import itertools

import numpy as np
import pandas as pd
import pytest

from skswarm.core.data.binning import fit_bins
from skswarm.core.data.blocks import Blocks
from skswarm.core.data.frames import as_table
from skswarm.core.jit.random import spawn_streams
from skswarm.rules.index.terms import (
    ABOVE,
    AT_MOST,
    BINS,
    IN,
    MAX_SET_SIZE,
    MISSING,
    NOT_IN,
    pack_terms,
)
from skswarm.rules.index.vocabulary import Vocabulary
from skswarm.rules.model.scorecard import Slope
from skswarm.rules.swarm.scorecards import rounding
from skswarm.rules.swarm.scorecards.design import Basis, Design
from skswarm.rules.swarm.scorecards.refitting import Fit
from skswarm.rules.swarm.scorecards.responses import row_weights
from skswarm.rules.swarm.scorecards.scan import Workspace, scan
from skswarm.rules.swarm.scorecards.slopes import SLOPE, Knots
from skswarm.rules.swarm.scorecards.subsets import NONE, Pool, Subset, walk

N_ROWS = 1500


@pytest.fixture(scope="module")
def binned():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=N_ROWS), "job": rng.choice(list("abcdefg"), N_ROWS)})
    table = as_table(frame.mask(rng.random(frame.shape) < 0.1))
    bins = [fit_bins(*table.column(name), None, 16) for name in table.names]
    [block] = Blocks.of(table, bins, np.zeros(N_ROWS, int), 1, None, map, table.arrays[:1]).blocks
    vocabulary = Vocabulary(bins)
    graph = vocabulary.graph(vocabulary.bin_counts(block), {})
    knots = Knots.of(block.numbers[0], bins[0].edges, block.codes[0], row_weights(block), 5)
    return table, vocabulary, block, graph, Basis(graph.n_bins, {0: 0}, {0: knots})


def holds(binned, rule):
    table, vocabulary = binned[:2]
    return np.all([np.ones(N_ROWS), *(vocabulary.condition(c).holds(table) for c in rule)], axis=0)


def test_terms_have_the_values_and_products_of_their_conditions(binned):
    table, _, block, graph, basis = binned
    rules = [((0, ABOVE, 1, 4), (1, NOT_IN, 2, 1, 3)), ((0, MISSING, 1, graph.n_bins[0]),)]
    design = Design.of(basis, block, [*rules, ((0, SLOPE, 2, 2, 7),)])
    low, high = basis.knots[0].values[[2, 7]]
    slope = np.nan_to_num(table.arrays[0].clip(low, high) - low) * basis.knots[0].scales[2, 7]
    values = np.array([np.ones(N_ROWS), *(holds(binned, rule) for rule in rules), slope])
    np.testing.assert_allclose(design.values()[:, :N_ROWS], values)
    assert slope.std() == pytest.approx(0.5, abs=0.01)

    gradient, curvature = np.random.default_rng(1).random((2, 2, 1536)) * row_weights(block)
    gram = np.einsum("in,kn,jn->kij", values, curvature[:, :N_ROWS], values)
    for n_first in 2, 4:
        products = design.products(n_first, gradient, curvature, map)
        np.testing.assert_allclose(products.gram, gram[:, :n_first], rtol=1e-5)
        np.testing.assert_allclose(products.squares, gram.diagonal(axis1=1, axis2=2), rtol=1e-5)
        np.testing.assert_allclose(products.gradient, gradient[:, :N_ROWS] @ values.T, rtol=1e-5)


@pytest.mark.parametrize("rule", [(), ((0, ABOVE, 1, 3),)])
def test_a_scan_finds_each_column_s_best_condition(binned, rule):
    table, _, block, graph, _ = binned
    signal = (table.arrays[0] > 0.5) + 1.0 * np.isin(table.arrays[1], [1, 4])
    gradient = np.random.default_rng(2).normal(signal - signal.mean())
    inside = holds(binned, rule)

    def gain(condition):
        part = holds(binned, (*rule, condition))
        spread = part.sum() * (1 - part.sum() / inside.sum())
        saved = (
            (gradient[part].sum() - gradient[inside].mean() * part.sum()) ** 2 / (spread + 1) / 2
        )
        return saved - graph.price[condition[0]] - (condition[2] - 1) * graph.member_price[1]

    cuts = [(0, side, 1, cut) for cut in range(graph.n_bins[0] - 1) for side in (AT_MOST, ABOVE)]
    sets = [(1, IN, n, *s) for n in (1, 2, 3) for s in itertools.combinations(range(7), n)]
    work = Workspace.of(graph, 1536, BINS + MAX_SET_SIZE)
    padded = np.r_[gradient, np.zeros(1536 - N_ROWS)]
    scan(graph, block.codes, padded, row_weights(block), 1.0, pack_terms(rule), np.arange(2), work)
    assert work.gains == pytest.approx([max(map(gain, cuts)), max(map(gain, sets))])
    assert sorted(work.best[1, BINS : BINS + 2]) == [1, 4]


@pytest.mark.parametrize("seed", range(12))
def test_a_walk_finds_the_best_subset(seed):
    rng, n_terms, n_outputs = np.random.default_rng(seed), 9, 1 + seed % 2
    values = rng.normal(size=(n_outputs, n_terms, n_terms)) @ rng.normal(size=(n_terms, 30))
    columns = np.c_[rng.integers(3, size=n_terms), rng.choice([NONE, 3], n_terms)]
    pool = Pool(
        gram=values @ values.transpose(0, 2, 1) + np.eye(n_terms),
        moments=3 * values @ rng.normal(size=30),
        prices=rng.uniform(0.5, 2, n_terms),
        n_conditions=(columns >= 0).sum(axis=1),
        columns=columns,
        signs=rng.integers(-1, 2, n_terms) * (n_outputs == 1),
        pheromone=np.ones(n_terms),
        conflicts=np.isin(np.arange(n_terms) * np.arange(n_terms)[:, None], [14, 15]),
        least_variance=0.0,
        column_prices=np.cumsum([0, 2, 1.5, 1, 0.5]),
        violation_cost=3.0,
        n_kept=1,
        max_conditions=5 + seed,
    )

    def cost(subset):
        gram, moments = pool.gram[:, subset][:, :, subset], pool.moments[:, subset]
        weights = np.linalg.solve(gram, moments[..., None])[..., 0]
        total = pool.prices[subset].sum() - (weights * moments).sum() / 2
        total += pool.column_prices[len({*columns[subset].ravel()} - {NONE})]
        total += pool.violation_cost * (pool.signs[subset] * weights[0] < 0).sum()
        total += np.inf if pool.conflicts[subset][:, subset].any() else 0
        return total if pool.n_conditions[subset].sum() <= pool.max_conditions else np.inf

    best, [stream] = np.arange(n_terms) < 1, spawn_streams(np.random.SeedSequence(seed), 1)
    found = walk(pool, Subset.empty(pool, n_terms), best, 300, stream)
    subsets = (np.flatnonzero([1, *rest]) for rest in itertools.product([0, 1], repeat=n_terms - 1))
    assert found == pytest.approx(cost(np.flatnonzero(best)))
    assert found == pytest.approx(min(map(cost, subsets)), abs=0.01)


def test_points_are_whole_and_the_others_make_up_for_rounding(binned):
    values = np.c_[np.ones(200), np.random.default_rng(0).random((200, 2))]
    values[:, 2] = values[:, 1] + 0.05 * values[:, 2]
    hessian, weights = values.T @ values, np.array([0.2, 1.45, 2.45])
    fit = Fit(weights[None], hessian[None], np.ones(3), np.zeros(3))
    rounded = rounding.whole_points(fit, [None] * 2, np.log(2))

    def cost(points):
        return (points - weights) @ hessian @ (points - weights) / 2

    assert rounded.points[0, 1:].sum() == 4  # rounded apart, they would sum to 3
    assert rounded.cost == pytest.approx(cost(rounded.points[0]))
    assert rounded.cost < cost(weights.round()) / 5


@pytest.mark.parametrize(
    ("low", "high", "weight", "unit", "points"),
    [
        (0.2, 0.7, 50, 0.1, 5),
        (0, 6, 140, 1, 140),
        (0, 90_000, 0.0007, 10_000, 7),
        (18, 70, 0.2, 20, 4),
    ],
)
def test_a_slope_gets_a_round_unit(binned, low, high, weight, unit, points):
    slope = Slope(binned[0].columns[0], low, high, 1.0)
    fit = Fit(np.array([[0, weight * (high - low)]]), np.eye(2)[None], np.ones(2), np.zeros(2))
    rounded = rounding.whole_points(fit, [slope], np.log(2))
    assert (rounded.units[1], rounded.points[0, 1]) == (unit, points)


def test_a_larger_scale_rounds_a_slope_more_finely(binned):
    slope, weights = Slope(binned[0].columns[0], 0.5, 1.5, 1.0), np.array([[0, 7.0], [0, 0.4]])
    fit = Fit(weights, np.array([np.eye(2)] * 2), np.ones(2), np.zeros(2))
    coarse, fine = (rounding.whole_points(fit, [slope], scale) for scale in (10, 1000))
    assert fine.cost < coarse.cost / 100
