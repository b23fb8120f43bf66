from functools import reduce
from operator import add

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skswarm.core import Column
from skswarm.core.data.binning import MAX_LISTED_CATEGORIES, fit_bins
from skswarm.core.data.cuts import date_cuts, number_cuts, quantile_windows
from skswarm.core.data.table import format_date, from_seconds
from skswarm.core.data.value_counts import MAX_BUCKETS, ValueCounts


def cuts_of(values, max_bins=255):
    counts = ValueCounts.of(np.array(values, float))
    return number_cuts(counts, quantile_windows(counts, max_bins)).tolist()


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([30, 31], [30]),
        ([1.9, 3.0], [2.4]),
        ([1.7, 1.8], [1.75]),
        ([-0.3, 0.4], [0]),
        ([912, 1105], [1000]),
        ([0.00012, 0.00029], [0.0002]),
        ([5, 5, np.nan], []),
    ],
)
def test_a_cut_is_the_shortest_number_near_the_middle_of_its_gap(values, expected):
    assert cuts_of(values) == expected


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=30))
def test_few_values_get_a_bin_each(values):
    distinct = np.unique(values)
    assert np.searchsorted(cuts_of(values), distinct).tolist() == list(range(len(distinct)))


def test_many_values_get_even_bins_and_short_cuts():
    values = np.random.default_rng(0).normal(50, 10, 100_000)
    cuts = cuts_of(values, 32)
    sizes = np.bincount(np.searchsorted(cuts, values))
    assert len(sizes) == 32
    assert sizes.max() < 2.1 * len(values) / 32
    assert all(cut == round(cut, 1) for cut in cuts)


def test_a_common_value_has_its_own_bin_and_leaves_the_rest_their_share():
    values = np.r_[np.zeros(9000), np.arange(1, 1001)]
    cuts = cuts_of(values, 20)
    assert cuts[0] == 0
    assert len(cuts) >= 18


def test_date_cuts_are_as_coarse_as_the_gap_allows():
    days = np.array(["2019-11-03", "2020-02-20", "2020-03-05", "2020-03-06", "2020-03-06T01:30"])
    seconds = days.astype("datetime64[s]").astype(float)
    windows = quantile_windows(ValueCounts.of(seconds), 32)
    found = [format_date(from_seconds(cut)) for cut in date_cuts(windows)]
    assert found == ["2020-01-01", "2020-03-01", "2020-03-06", "2020-03-06 01:00:00"]


@pytest.mark.parametrize("offset", [0, 1e9])
def test_counts_merge_to_the_same_buckets_however_the_rows_are_split(offset):
    values = offset + np.random.default_rng(1).normal(size=60_000)
    whole = ValueCounts.of(values)
    merged = reduce(add, map(ValueCounts.of, np.array_split(values, 11)[::-1]))
    assert MAX_BUCKETS / 4 < len(whole.low) <= MAX_BUCKETS
    for field in ("low", "high", "weight"):
        np.testing.assert_array_equal(getattr(whole, field), getattr(merged, field))


@pytest.mark.parametrize("max_bins", [2, 3, 10, 255])
def test_encoding_matches_searchsorted_and_covers_the_line(max_bins):
    rng = np.random.default_rng(2)
    bins = fit_bins(Column("x", "numeric"), rng.normal(size=500), None, max_bins)
    cells = np.r_[rng.normal(size=200), bins.edges, -1e300, 1e300]
    assert bins.encode(cells).tolist() == np.searchsorted(bins.edges, cells).tolist()
    assert bins.encode(np.array([np.nan])).tolist() == [bins.n_bins]


def test_the_rarest_of_very_many_categories_share_the_last_bin():
    count = MAX_LISTED_CATEGORIES + 5
    cells = np.r_[np.arange(count), np.arange(5, count), -1]
    bins = fit_bins(Column("x", "nominal", tuple(range(count))), cells, None, 32)
    rest = MAX_LISTED_CATEGORIES
    assert bins.encode(np.array([0, 4, 5, 6, -1])).tolist() == [rest, rest, 0, 1, rest + 1]
