import warnings

import numpy as np
import pytest

from skswarm.core import as_table
from skswarm.core.data.binning import fit_bins
from skswarm.core.data.blocks import Blocks
from skswarm.core.data.sampling import draw_sample
from skswarm.core.data.weights import WeightSums, row_weights
from skswarm.rules import SwarmRuleClassifier


def sample_of(values, labels, weights=None, max_rows=1000):
    table = as_table(np.array(values, float)[:, None])
    bins = [fit_bins(table.columns[0], table.arrays[0], None, 255)]
    weights = None if weights is None else np.array(weights, float)
    blocks = Blocks.of(table, bins, np.array(labels), max(labels) + 1, weights, map)
    return draw_sample(blocks, max_rows, np.random.default_rng(0))


def test_whole_weights_become_repeated_rows():
    sample = sample_of([2, 0, 1], [0, 0, 1], [2, 1, 3])
    assert sample.exact
    assert [sample.block.rows_of(k)[0].tolist() for k in (0, 1)] == [[[0, 2, 2]], [[1, 1, 1]]]


def test_uneven_weights_are_drawn_to_within_one_row():
    weights = np.random.default_rng(1).exponential(size=100)
    sample = sample_of(range(100), [0] * 100, weights)
    drawn = np.bincount(sample.block.rows_of(0)[0][0], minlength=100)
    assert not sample.exact
    assert np.abs(drawn - weights / sample.row_weight[0]).max() < 1


def test_a_rare_class_is_kept_whole_from_many_blocks():
    labels = (np.arange(200_000) % 4000 == 0).astype(int)
    sample = sample_of(labels, labels, max_rows=5000)
    assert [len(sample.block.rows_of(k)[1]) for k in (0, 1)] == [4950, 50]
    assert sample.row_weight == pytest.approx([199_950 / 4950, 1])


@pytest.mark.parametrize(
    ("weights", "in_rows", "reliability"),
    [
        ([1, 3, 0], [1, 3, 0], 1),
        ([11, 300, 0], [11, 300, 0], 1),
        ([2.5, 7.5, 0], [0.5, 1.5, 0], 0.8),
        ([0.1, 0.1], [1, 1], 1),
    ],
)
def test_weights_are_counts_or_relative(weights, in_rows, reliability):
    found = row_weights(weights, len(weights))
    assert found[0] == pytest.approx(in_rows)
    assert found[1] == pytest.approx(reliability)
    parts = [WeightSums.of(np.array([weight], float), 1) for weight in weights if weight]
    unit, from_sums = sum(parts[1:], parts[0]).units()
    assert (*unit * np.array(weights), from_sums) == pytest.approx((*in_rows, reliability))


def test_a_learner_says_how_it_read_the_weights():
    X, y = [[0], [1]], [0, 1]
    with pytest.warns(UserWarning, match="taken as counts: 2 rows stand for 880"):
        model = SwarmRuleClassifier(max_iter=1).fit(X, y, [400, 480])
    assert model.weights_are_counts_
    assert sum(rule.consequent.coverage for rule in model.rules_) == 880
    with warnings.catch_warnings(action="error", category=UserWarning):
        assert not model.fit(X, y, [400.5, 480]).weights_are_counts_
        assert model.set_params(weights_are_counts=True).fit(X, y, [400, 480]).weights_are_counts_


def test_too_large_counts_are_refused_in_memory_and_from_sums():
    weights = np.array([1, 1e12])
    with pytest.raises(ValueError, match="weights_are_counts=False"):
        row_weights(weights, 2)
    with pytest.raises(ValueError, match="weights_are_counts=False"):
        WeightSums.of(weights, 2).units()
