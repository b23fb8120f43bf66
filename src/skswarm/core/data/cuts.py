"""Choosing a column's cuts: spread over its quantiles, and short to print."""

import numpy as np
from scipy.special import xlogy

from skswarm.core.data.value_counts import ValueCounts

_MAX_DIGITS = 17
_DATE_UNITS = ("Y", "M", "D", "h", "m", "s")
_MAX_HALVINGS = 4

# For each cut, the two observed values that it must lie between.
Windows = tuple[np.ndarray, np.ndarray]


def number_cuts(counts: ValueCounts, windows: Windows) -> np.ndarray:
    """Ascending thresholds; a value equal to one falls in the bin below it."""
    low, high = windows
    margin = high / 4 - low / 4
    start, stop = low + margin, high - margin
    if np.all(counts.low % 1 == 0):
        # Between whole numbers, `age <= 30` says all that `age <= 30.5` does.
        start, stop = np.floor(start), np.floor(stop)
    cuts = shortest_number(start, stop)
    return np.unique(np.where((low <= cuts) & (cuts < high), cuts, low))


def date_cuts(windows: Windows) -> np.ndarray:
    """Ascending whole seconds, as coarse in the calendar as may be; each opens the bin above it."""
    low, high = windows
    middle = np.ceil(low / 2 + high / 2).astype(np.int64).astype("datetime64[s]")
    cuts = np.full(len(low), np.nan)
    for unit in _DATE_UNITS:
        floor = middle.astype(f"datetime64[{unit}]")
        for candidate in (floor, floor + np.array(1, f"timedelta64[{unit}]")):
            seconds = candidate.astype("datetime64[s]").astype(np.int64)
            fits = np.isnan(cuts) & (low < seconds) & (seconds <= high)
            cuts[fits] = seconds[fits]
    return np.unique(cuts[~np.isnan(cuts)])


def class_change_windows(counts: ValueCounts, by_class: np.ndarray, edges: np.ndarray) -> Windows:
    """Where the classes change inside a bin by more than chance: a sharp cut-off, a rare tail.

    ``by_class`` is the weight of each bucket and class.
    """
    below = np.concatenate([np.zeros((1, by_class.shape[1])), np.cumsum(by_class, axis=0)])
    bounds = np.union1d([0, len(by_class)], np.searchsorted(counts.high, edges, "right"))
    gaps, found = np.arange(len(by_class)), np.zeros(0, int)
    for _ in range(_MAX_HALVINGS):
        bins = np.searchsorted(bounds, gaps, "right") - 1
        whole = np.diff(below[bounds], axis=0)
        left = below[gaps] - below[bounds[bins]]
        # Naming the cut and the new class rates must be paid for.
        price = np.log(len(gaps)) + np.count_nonzero(whole, axis=1)
        gain = (_code_length(whole) - price)[bins]
        gain -= _code_length(left) + _code_length(np.maximum(whole[bins] - left, 0))
        best = np.flatnonzero((gain > 0) & (gain == np.maximum.reduceat(gain, bounds[:-1])[bins]))
        if not len(best):
            break
        found, bounds = np.union1d(found, best), np.union1d(bounds, best)
    return counts.high[found - 1], counts.low[found]


def _code_length(by_class: np.ndarray) -> np.ndarray:
    totals = by_class.sum(axis=1)
    return xlogy(totals, totals) - xlogy(by_class, by_class).sum(axis=1)


def quantile_windows(counts: ValueCounts, max_bins: int) -> Windows:
    if len(counts.weight) <= max_bins:
        return counts.high[:-1], counts.low[1:]
    # A value that fills many quantiles, such as a zero balance, takes one bin and frees the rest.
    weight = counts.weight
    for _ in range(8):
        weight = np.minimum(weight, weight.sum() / max_bins)
    ranks = np.cumsum(weight)[:-1] * (max_bins / weight.sum())
    quantiles = np.arange(1, max_bins)
    first, last = (
        np.minimum(np.searchsorted(ranks, quantiles + slack), len(ranks) - 1)
        for slack in (-0.5, 0.5)
    )
    last = np.maximum(first, last - 1)
    # Such a value is cut off exactly, whatever the windows beside it would have allowed.
    heavy = counts.weight > 2 * weight
    beside = np.flatnonzero(heavy[:-1] | heavy[1:])[:max_bins]
    first, last = np.concatenate([first, beside]), np.concatenate([last, beside])
    return counts.high[first], counts.low[last + 1]


def shortest_number(start: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """In each closed interval, the number with fewest digits; of those, the most central."""
    middle = start / 2 + stop / 2
    shortest = np.where((start <= 0) & (stop >= 0), 0.0, np.nan)
    with np.errstate(all="ignore"):  # the extremes of float64 overflow, and then fit no interval
        decimals = -np.floor(np.log10(np.abs(middle)))
        for _ in range(_MAX_DIGITS):
            if not np.isnan(shortest).any():
                break
            # Powers of ten are exact only above one, so multiply by one and divide by the other.
            up, down = 10 ** np.maximum(decimals, 0), 10 ** np.maximum(-decimals, 0)
            rounded = np.rint(middle * up / down) * down / up
            fits = np.isnan(shortest) & (start <= rounded) & (rounded <= stop)
            shortest[fits] = rounded[fits]
            decimals += 1
    return shortest
