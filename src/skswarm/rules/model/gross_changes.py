"""The changes that ``predict`` warns of: those that no choice of ordinary rows would give.

A batch may be one branch's customers, or the top of a sorted file. So a mere shift is left to
``monitor``, as are dates, which always move on.
"""

import math
import warnings
from collections.abc import Iterator, Sequence

import numpy as np

from skswarm.core.data.table import Column, Table
from skswarm.core.messages import listing
from skswarm.rules.formats.derived import source_columns
from skswarm.rules.model.matching import matched_table
from skswarm.rules.model.profile import (
    FEWEST_ROWS,
    ColumnProfile,
    Moments,
    Profile,
    magnitudes,
    unseen_codes,
)

_MOST_ROWS = 2000  # are looked at, so that the cost does not grow with the batch
_BEYOND_CHANCE = 5.0  # standard errors: once in three million
# Another unit keeps the spread of the logarithms. Picking the largest rows narrows it.
_KEPT_SPREAD, _LEAST_SPREAD = 0.6, 0.05
# Pounds are 2.2 kilograms. Segments of real tables differ by less than a power of ten.
_LEAST_FACTOR, _LARGE_FACTOR = math.log(2), math.log(8)
_USUAL_FACTORS = (2.2, 2.54, 3.28, 7, 12, 24, 52, 60, 365, 3600, *(10**k for k in range(1, 13)))


class DriftWarning(UserWarning):
    """The rows that are being predicted are grossly unlike the training rows."""

    def __init__(self, message: str) -> None:
        super().__init__(message)


def warn_of_gross_changes(
    profile: Profile | None, columns: Sequence[Column], table: Table, stacklevel: int
) -> None:
    for change in gross_changes(profile, columns, table):
        warnings.warn(change, DriftWarning, stacklevel=stacklevel + 1)


def gross_changes(
    profile: Profile | None, columns: Sequence[Column], table: Table, with_unseen: bool = True
) -> Iterator[str]:
    """A sentence for each of a model's columns that has changed grossly."""
    if profile is None or len(table) < FEWEST_ROWS:
        return
    rows = table.select(column.name for column in source_columns(columns))
    if len(rows) > _MOST_ROWS:  # At random, as every so-manyth row may be of one kind.
        rows = rows.take(np.random.default_rng(0).integers(len(rows), size=_MOST_ROWS))
    rows = matched_table(rows, columns)
    for column, own in zip(columns, profile.columns, strict=True):
        change = _emptied(profile, own, rows)
        if change is None and column.kind == "numeric":
            change = _rescaled(profile, own, rows.column(own.name)[1])
        elif change is None and column.is_categorical and with_unseen:
            change = _renamed(profile, own, column, rows)
        if change is not None:
            yield f"Column {own.name!r} {change} The predictions may be wrong."


def unit_factor(
    profile: Profile, before: Moments, now: Moments, is_shifted: bool = False
) -> float | None:
    """How many times as large the values are, if that looks like another unit.

    Less is asked of a column that ``is_shifted``, as only the cause is then in question.
    """
    if now.n_rows < FEWEST_ROWS:
        return None
    n_before = before.n_rows * profile.n_effective / profile.n_rows
    spreads = sorted(each.spread + _LEAST_SPREAD for each in (before, now))
    spread, change = before.spread + _LEAST_SPREAD, now.mean - before.mean
    error = math.sqrt(spread**2 / n_before + max(now.spread, spread) ** 2 / now.n_rows)
    if spreads[0] >= _KEPT_SPREAD * spreads[1]:
        least = max(_LEAST_FACTOR, min((1 if is_shifted else 3) * spread, _LARGE_FACTOR))
    else:
        least = max(_LARGE_FACTOR, 4 * spread)
    if abs(change) < max(least, 0 if is_shifted else _BEYOND_CHANCE * error):
        return None
    factor = math.exp(min(abs(change), 700))
    usual = min(_USUAL_FACTORS, key=lambda each: abs(math.log(each / factor)))
    is_usual = abs(math.log(usual / factor)) <= min(3 * error + 0.01, 0.3)
    factor = usual if is_usual else float(f"{factor:.2g}")
    return factor if change > 0 else 1 / factor


def unit_change(factor: float) -> str:
    times = f"{max(factor, 1 / factor):,.7g}"
    size = f"{times} times" if factor > 1 else f"1/{times}"
    return f"has values about {size} as large as in training, as if in another unit."


def _emptied(profile: Profile, own: ColumnProfile, rows: Table) -> str | None:
    n_missing, before = int(rows.missing(own.name).sum()), own.counts[-1] / profile.n_rows
    share = n_missing / len(rows)
    if share - before < 0.5:
        return None
    if profile.share_z(own.counts[-1], n_missing, len(rows)) < _BEYOND_CHANCE:
        return None
    then = f"{before:.0%}" if before >= 0.01 else "next to none"
    return f"is empty in {share:.0%} of the rows, and was in {then} of the training rows."


def _rescaled(profile: Profile, own: ColumnProfile, cells: np.ndarray) -> str | None:
    if (before := own.magnitude) is None:
        return None
    now = Moments.of(Moments.sums(magnitudes(cells)))
    if now.n_rows:
        factor = unit_factor(profile, before, now)
        return None if factor is None else unit_change(factor)
    n_zeros, others = int((cells == 0).sum()), profile.n_rows - before.n_rows
    if others > 0.1 * profile.n_rows or n_zeros < FEWEST_ROWS:
        return None
    is_sure = profile.share_z(others, n_zeros, len(cells)) >= _BEYOND_CHANCE
    return "holds only zeros, which were rare in training." if is_sure else None


def _renamed(profile: Profile, own: ColumnProfile, trained: Column, rows: Table) -> str | None:
    found, cells = rows.column(own.name)
    if not (unseen := unseen_codes(trained, found)):
        return None
    sizes = np.bincount(cells + 1, minlength=len(found.categories) + 1)[1:]
    n_unseen = sizes[unseen].sum()
    # Where training had many rare categories, new ones are to be expected.
    if n_unseen < 0.1 * len(rows) + own.counts[-2] / profile.n_rows * len(rows):
        return None
    if profile.share_z(own.counts[-2], n_unseen, len(rows)) < _BEYOND_CHANCE:
        return None
    values = [found.categories[c] for c in sorted(unseen, key=lambda c: -sizes[c]) if sizes[c]]
    share = n_unseen / len(rows)
    return f"has values that training did not see, in {share:.0%} of the rows: {listing(values)}."
