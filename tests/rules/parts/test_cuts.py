"""Discretising before the search, and the cuts that ants make, against plain recursion."""

import math

import numpy as np
import pytest
from scipy.stats import entropy
from sklearn.datasets import load_iris

from skswarm.rules import parts
from skswarm.rules.parts.kernels.scoring import ANY_CLASS
from skswarm.rules.parts.searches.term_graph.cutting import Cutter, cut_column
from skswarm.rules.parts.searches.term_graph.sparse_cover import Cover


def bits(y):
    return entropy(np.bincount(y), base=2)


def plain_intervals(x, y, least=1, force=False, recursive=True):
    """The values of each interval, by the recursion of Fayyad and Irani."""
    values, n = np.unique(x), len(x)
    sides = [x <= v for v in values[:-1]]
    if force:  # ants try only boundary points, also where the size limit rules the best one out
        classes = [set(y[x == v]) for v in values]
        sides = [s for i, s in enumerate(sides) if len(classes[i] | classes[i + 1]) > 1]
    sides = [side for side in sides if least <= side.sum() <= n - least]
    gains = [bits(y) - s.mean() * bits(y[s]) - (1 - s.mean()) * bits(y[~s]) for s in sides]
    if not sides or max(gains) < 1e-9:
        return [values]
    left = sides[int(np.argmax(np.round(gains, 10)))]
    weighted = [len(set(part)) * bits(part) for part in (y, y[left], y[~left])]
    delta = math.log2(3 ** len(set(y)) - 2) - (weighted[0] - weighted[1] - weighted[2])
    if force != "first" and max(gains) <= (math.log2(n - 1) + delta) / n:
        return [values]
    if not recursive:
        return [np.unique(x[left]), np.unique(x[~left])]
    return [i for s in (left, ~left) for i in plain_intervals(x[s], y[s], least, bool(force))]


def edges(run_of, x, y, discretizer):
    return run_of(np.reshape(x, (-1, 1)), y, discretizer=discretizer).table.bins[0].edges


def test_a_cut_must_pay_for_its_description(run_of):
    # aaab gains 0.811 bits a row, at a price of (log2 3 + log2 7 - 2 * 0.811) / 4 = 0.692.
    assert len(edges(run_of, range(4), [*"aaab"], parts.FayyadIrani())) == 1
    # aaaaaab gains 0.592, at a price of (log2 6 + log2 7 - 2 * 0.592) / 7 = 0.601.
    assert len(edges(run_of, range(7), [*"aaaaaab"], parts.FayyadIrani())) == 0


def test_iris_has_the_well_known_intervals(run_of):
    X, y = load_iris(return_X_y=True)
    known = [(5.55, 6.15), (2.95, 3.35), (2.45, 4.75), (0.8, 1.75)]
    for x, cuts, bins in zip(X.T, known, run_of(X, y).table.bins, strict=True):
        assert np.array_equal(np.searchsorted(bins.edges, x), np.searchsorted(cuts, x))


@pytest.mark.parametrize("seed", range(6))
def test_fayyad_irani_agrees_with_plain_recursion(run_of, mixed_table, seed):
    X, y = mixed_table(seed, 600, 2 + seed % 3)
    x = X["a"].to_numpy()
    bins = np.searchsorted(edges(run_of, x, y, parts.FayyadIrani()), x)
    found = [np.unique(x[bins == b]).tolist() for b in range(bins.max() + 1)]
    assert found == [interval.tolist() for interval in plain_intervals(x, y)]


@pytest.mark.parametrize(
    ("discretizer", "sizes"),
    [(parts.EqualFrequency(3), [4, 4, 4]), (parts.EqualWidth(3), [9, 2, 1])],
)
def test_bins_that_ignore_the_class(run_of, discretizer, sizes):
    x = [0, 1, 2, 3, 4, 5, 6, 7, 8, 11, 19, 30]
    found = edges(run_of, x, [0, 1] * 6, discretizer)
    assert np.bincount(np.searchsorted(found, x)).tolist() == sizes


def ant_s_cut(run, rows, column, label=ANY_CLASS):
    """The bins that an ant keeps of a column among some rows, and their class counts."""
    index, counts = run.table.index, np.zeros(run.table.n_classes)
    cover = Cover(np.arange(len(rows), dtype=np.uint64), rows, index.class_words)
    cutter = Cutter.room_for(index, run.parts.discretizer.recursive)
    start, stop = cut_column(index, cover, column, label, run.min_size, cutter, counts)
    assert not cutter.histogram.any()
    return range(start, stop), counts.tolist()


@pytest.mark.parametrize(
    ("cuts", "label", "bins", "counts"),
    [
        (parts.EntropyCuts(), ANY_CLASS, range(1, 3), [10, 50]),
        (parts.MDLCuts(), ANY_CLASS, range(1, 2), [0, 40]),
        (parts.MDLCuts(), 0, range(1), [24, 16]),
        (parts.MDLCuts(), 1, range(1, 3), [10, 50]),
    ],
)
def test_only_mdl_finds_a_pure_interval_in_the_middle(run_of, cuts, label, bins, counts):
    x = np.repeat([0, 0, 1, 2, 2], [24, 16, 40, 10, 10])
    y = np.repeat([0, 1, 1, 0, 1], [24, 16, 40, 10, 10])
    run = run_of(x[:, None], y, discretizer=cuts)
    assert ant_s_cut(run, run.training, 0, label) == (bins, counts)


def test_too_few_rows_for_two_sides_give_no_cut(run_of):
    run = run_of(np.arange(19.0)[:, None], np.arange(19) > 9, discretizer=parts.MDLCuts())
    assert not ant_s_cut(run, run.training, 0)[0]


@pytest.mark.parametrize("cuts", [parts.EntropyCuts(), parts.MDLCuts()])
@pytest.mark.parametrize("seed", range(6))
def test_an_ant_s_cut_agrees_with_plain_recursion(run_of, mixed_table, cuts, seed):
    n_classes = 2 + seed % 2
    run = run_of(*mixed_table(seed, 700, n_classes), discretizer=cuts, min_samples_rule=4)
    index, everyone = run.table.index, run.table.positions(run.training)
    for column in 0, 1:
        rows = everyone[index.codes[2, everyone] == seed % 3]
        bins, counts = ant_s_cut(run, run.table.bitset(rows), column)
        rows = rows[index.codes[column, rows] < index.n_bins[column]]
        x, y = (
            index.codes[column, rows],
            np.searchsorted(index.class_words, rows // 64, "right") - 1,
        )
        least = max(4, 0.1 * len(x) / n_classes)
        sides = [np.isin(x, i) for i in plain_intervals(x, y, least, "first", cuts.recursive)]
        purest = min(sides, key=lambda side: (round(bits(y[side]), 10), -side.sum()))
        assert np.array_equal(np.isin(x, bins), purest)
        assert counts == np.bincount(y[purest], minlength=n_classes).tolist()
