"""Drafting a plan from rows that may be shown."""

from typing import Any

import numpy as np
from scipy.stats import rankdata, skew

from skswarm.core.data.cuts import date_cuts, number_cuts, quantile_windows, shortest_number
from skswarm.core.data.frames import as_table
from skswarm.core.data.table import Column, Table, format_date, from_seconds, plain_number
from skswarm.core.data.validation import encode_labels, target_name, target_values
from skswarm.core.data.value_counts import ValueCounts
from skswarm.pooling.plan import MAX_BINS, MAX_COLUMNS, Plan, PlannedColumn, PlannedTarget

# Every count gets the same noise, so few bins say more than many. These were tuned with
# benchmarks/pooling.py.
N_BINS, N_PAIR_BINS = 10, 3
_MOST_CATEGORIES, _PAIR_CATEGORIES = 30, 7
_TAIL = 0.01  # the share of the values that lie beyond `low`, and beyond `high`
_SKEWED = 1.0
_TIED = 0.9  # Spearman's correlation


def make_plan(
    X: Any,
    y: Any,
    *,
    target: str | None = None,
    regression: bool = False,
    n_bins: int = N_BINS,
    categorical_features: Any = None,
) -> Plan:
    """Draft a plan from public or made-up rows, which it reveals.

    Parameters
    ----------
    X, y
        Example rows, as an estimator takes them.
    target : str, optional
        The target's column at the sites. The default is the name of ``y``, or else "target".
    regression : bool, default=False
        Whether ``y`` holds numbers to predict, rather than classes.
    n_bins : int, default=10
        About so many bins for each column of numbers or dates.
    categorical_features : list of str, int or bool, optional
        Columns of numbers that are codes.
    """
    if not 2 <= n_bins <= MAX_BINS // 2:
        raise ValueError(f"A plan takes from 2 to {MAX_BINS // 2} bins, not {n_bins}.")
    table, name = as_table(X, categorical_features), target or target_name(y) or "target"
    if regression:
        planned = _number_target(name, target_values(y, len(table)))
    else:
        planned = PlannedTarget(name, tuple(encode_labels(y, len(table))[0].tolist()))
    columns, tied = [], _closely_tied(table)
    for column, cells in zip(table.columns, table.arrays, strict=True):
        if table.missing(column.name).all():
            raise ValueError(f"Column {column.name!r} has no value in the example rows.")
        if column.is_categorical:
            columns.append(_listed(column, cells))
        else:
            columns.append(_binned(column, cells, n_bins, column.name in tied))
    plan = Plan(planned, tuple(columns))
    plan.check()
    return plan


def _closely_tied(table: Table) -> set[str]:
    """Columns that nearly repeat another. In coarse pairs, each would seem to add its own news."""
    names = [column.name for column in table.columns if column.kind != "nominal"]
    if len(names) < 2 or len(names) > MAX_COLUMNS:
        return set()
    cells = [np.where(table.missing(name), np.nan, table.column(name)[1]) for name in names]
    ranks = rankdata(cells, axis=1, nan_policy="omit")
    ranks = np.nan_to_num(
        ranks
        - np.nansum(ranks, 1, keepdims=True) / np.isfinite(ranks).sum(1, keepdims=True).clip(min=1)
    )
    ranks /= np.linalg.norm(ranks, axis=1, keepdims=True).clip(min=1)
    closest = np.abs(np.triu(ranks @ ranks.T, 1) + np.tril(ranks @ ranks.T, -1)).max(axis=1)
    return {name for name, own in zip(names, closest, strict=True) if own > _TIED}


def _number_target(name: str, values: np.ndarray) -> PlannedTarget:
    low, high = _range(values)
    if low == high:
        low, high = float(values.min()), float(values.max())
    if low == high:
        raise ValueError(f"The target {name!r} has only one value in the example rows.")
    is_skewed = values.min() > 0 and skew(values) > max(_SKEWED, 2 * abs(skew(np.log(values))))
    return PlannedTarget(name, None, low, high, bool(is_skewed))


def _range(values: np.ndarray) -> list[float]:
    """Short numbers near the ends, but not at the outliers."""
    outer = np.quantile(values, [_TAIL / 2, 1 - _TAIL * 1.5], method="nearest")
    inner = np.quantile(values, [_TAIL * 1.5, 1 - _TAIL / 2], method="nearest")
    return shortest_number(outer, inner).tolist()


def _listed(column: Column, codes: np.ndarray) -> PlannedColumn:
    counts = np.bincount(codes[codes >= 0], minlength=len(column.categories))
    order = np.arange(len(counts))
    if column.kind == "nominal":
        order = np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]
    is_long = column.kind == "nominal" and len(order) > _PAIR_CATEGORIES
    return PlannedColumn(
        column.name,
        column.kind,
        categories=tuple(column.categories[code] for code in order),
        pair_categories=_PAIR_CATEGORIES if is_long else None,
        missing=column.missing_codes,
    )


def _binned(column: Column, cells: np.ndarray, n_bins: int, is_tied: bool) -> PlannedColumn:
    counts, values = ValueCounts.of(cells), np.sort(cells[~np.isnan(cells)])
    windows, is_date = quantile_windows(counts, n_bins), column.kind == "date"
    cuts = date_cuts(windows) if is_date else number_cuts(counts, windows)
    low, high = _range(values)
    if len(cuts):
        low, high = min(low, cuts[0]), high if high > cuts[-1] else values[-1]
    below = values.searchsorted(cuts, "left" if is_date else "right") / len(values)

    def written(number: float) -> Any:
        return format_date(from_seconds(round(number))) if is_date else plain_number(float(number))

    return PlannedColumn(
        column.name,
        column.kind,
        written(low),
        written(high),
        not (is_date or (values % 1).any()),
        tuple(map(written, cuts)),
        None if is_tied else tuple(map(written, cuts[_even_cuts(below)])),
        missing=column.missing_codes,
    )


def _even_cuts(below: np.ndarray) -> np.ndarray:
    """Of cuts with these shares of the values below them, those nearest to even shares."""
    if len(below) < N_PAIR_BINS:
        return np.arange(len(below))
    shares = np.arange(1, N_PAIR_BINS) / N_PAIR_BINS
    return np.unique(np.abs(below - shares[:, None]).argmin(axis=1))
