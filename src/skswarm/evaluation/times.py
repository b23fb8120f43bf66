"""Finding the columns that put a table's rows in order of time."""

import re

import numpy as np
from scipy.stats import chi2, rankdata

from skswarm.core.data.table import Table
from skswarm.evaluation.sample import Sample, ValueSample

# Fewer even steps than this may be the levels of an experiment.
_FEWEST_STEPS = 30
# More days, weeks or months than this do not come round again as a calendar's do.
_LONGEST_CYCLE = 60
# Of a serial number's range, from where even spacing would put it. Sorted amounts bend further.
_LARGEST_BEND = 0.1
_ROWS_PER_PERIOD = 10
_SIGNIFICANCE = 0.001

_MOMENT = re.compile(r"(^| )(date|datetime|timestamp)( |$)")
_PERIOD = re.compile(
    r"(t|time|day|week|month|quarter|year|period|step)( (no|nr|num|number|index))?"
)


def time_columns(table: Table, counts: np.ndarray | None = None) -> list[str]:
    """The dates, and then the counters. Each has at least two values."""
    dates, counters = [], []
    for column, cells in zip(table.columns, table.arrays, strict=True):
        if column.is_categorical:
            continue
        known = ~np.isnan(cells)
        if not known.any() or not np.ptp(cells[known]):
            continue
        if column.kind == "date":
            dates.append(column.name)
        elif _is_counter(column.name, cells[known], None if counts is None else counts[known]):
            counters.append(column.name)
    return dates + counters


def moves_with(sample: Sample | ValueSample, time: str) -> bool:
    """Whether the target differs between periods, long or short, by more than chance."""
    sample = sample.take(~sample.X.missing(time))
    counts = np.ones(len(sample)) if sample.counts is None else sample.counts
    ranks = rankdata(sample.X.column(time)[1], "min") - 1
    if isinstance(sample, Sample):
        commonest = np.argsort(-sample.class_totals)[:10]
        targets = [(sample.y == label).astype(float) for label in commonest]
    else:
        targets = [rankdata(sample.y)]
    for n_periods in (4, 32, 256):
        if n_periods > 4 and n_periods * _ROWS_PER_PERIOD > counts.sum():
            break
        periods = np.unique(ranks * n_periods // len(ranks), return_inverse=True)[1]
        sizes = np.bincount(periods, counts)
        for target in filter(np.ptp, targets):
            centred = target - np.average(target, weights=counts)
            between = (np.bincount(periods, counts * centred) ** 2 / sizes).sum()
            statistic = between / np.average(centred**2, weights=counts)
            if chi2.sf(statistic, len(sizes) - 1) < _SIGNIFICANCE / len(targets):
                return True
    return False


def _is_counter(name: str, values: np.ndarray, counts: np.ndarray | None) -> bool:
    if not named_as_time(name) and (values % 1).any():
        return False
    distinct, which = np.unique(values, return_inverse=True)
    steps = np.diff(values)
    is_sorted = bool((steps >= 0).all() or (steps <= 0).all())
    if _MOMENT.search(name_words(name)):
        return len(distinct) >= _FEWEST_STEPS or is_sorted
    if named_as_time(name) and (is_sorted or len(distinct) > _LONGEST_CYCLE):
        # An unsorted "time" is more often a duration.
        return is_sorted or name_words(name) not in ("t", "time", "year")
    if len(distinct) < _FEWEST_STEPS:
        return False
    rows = np.bincount(which, counts)
    is_even = not np.ptp(np.diff(distinct)) and not np.ptp(rows[1:-1])
    if not is_sorted or rows.max() > 1:
        return is_even and (is_sorted or rows.max() == 1)
    bend = distinct - np.linspace(distinct[0], distinct[-1], len(distinct))
    return bool(abs(bend).max() <= _LARGEST_BEND * np.ptp(distinct))


def named_as_time(name: str) -> bool:
    words = name_words(name)
    return bool(_MOMENT.search(words) or _PERIOD.fullmatch(words))


def name_words(name: str) -> str:
    """A column's name in lower case, with one space between its words."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()
