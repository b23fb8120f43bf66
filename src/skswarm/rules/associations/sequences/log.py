"""An event log, from a table with a row for each event or from lists of events."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from skswarm.core.data.dates import parse_date
from skswarm.core.data.frames import Source
from skswarm.core.data.parse_numbers import means_missing
from skswarm.core.data.table import Category, Column, Table, categorical
from skswarm.core.messages import listing, suggestion
from skswarm.rules.associations.baskets import plain_item
from skswarm.rules.associations.sequences.gaps import Clock

ROLES = ("case", "event", "time")
Roles = tuple[str | None, str | None, str | None]

_LISTS = list | tuple | np.ndarray
# More rows without a case suggest a sheet that names each case only in its first row.
_STRAY_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class Log:
    """Events in order of case and then of time. Case c has those from ``starts[c]`` to the next.

    ``roles`` names the columns that it was read from.
    """

    names: tuple[Category, ...]
    events: np.ndarray
    times: np.ndarray
    starts: np.ndarray
    clock: Clock
    roles: Roles = (None, None, None)

    @property
    def n_cases(self) -> int:
        return len(self.starts) - 1

    def take(self, cases: np.ndarray) -> "Log":
        """The cases that a mask picks."""
        sizes = np.diff(self.starts)
        kept, starts = np.repeat(cases, sizes), np.append(0, np.cumsum(sizes[cases]))
        return replace(self, events=self.events[kept], times=self.times[kept], starts=starts)

    def cut(self, length: int) -> "Log":
        """Cases of twice this length or more, cut into shorter ones. Tied events stay together."""
        cuts = [self.starts]
        for case in np.flatnonzero(np.diff(self.starts) >= 2 * length):
            start, stop = self.starts[case : case + 2]
            times = self.times[start:stop]
            cuts.append(start + np.searchsorted(times, times[length : 1 - length : length]))
        return replace(self, starts=np.unique(np.concatenate(cuts)))


def read_log(X: Any, roles: Roles) -> Log:
    if nw.dependencies.is_into_series(X):
        X = nw.from_native(X, series_only=True).to_list()
    if isinstance(X, _LISTS | Iterator):
        log = _of_lists(X)
    else:
        source = Source(X)
        roles = find_roles(roles, source.names)
        if unused := [name for name in source.names if name not in roles]:
            _warn_of_unnamed(roles, unused)
        codes = [name for name in roles[:2] if name is not None]
        log = _of_table(source.read([name for name in roles if name is not None], codes), roles)
    if not len(log.events):
        raise ValueError("The log is empty: there is no event in it.")
    return log


def find_roles(given: Roles, names: list[str]) -> Roles:
    """A role that is not given goes to the column of its own name, if there is one."""
    free = {name.strip().casefold(): name for name in names if name not in given}
    case, event, time = (
        free.get(role) if name is None else name for role, name in zip(ROLES, given, strict=True)
    )
    if event is None:
        raise ValueError(
            f"Name the log's columns with case, event and time. It has {listing(names)}."
        )
    named = [name for name in (case, event, time) if name is not None]
    if len(set(named)) < len(named):
        raise ValueError(f"The case, event and time must be three columns, not {listing(named)}.")
    for name in named:
        if name not in names:
            raise ValueError(f"There is no column {name!r}. {suggestion(name, names)}")
    return case, event, time


def _of_table(table: Table, roles: Roles) -> Log:
    case, event, time = roles
    assert event is not None
    column, events = table.column(event)
    is_event = events >= 0
    if not is_event.all():
        _warn_of_blanks(~is_event, event)
    for role, name, tolerated in ("case", case, _STRAY_SHARE), ("time", time, 0):
        if name is not None and (lost := _is_missing(table, name) & is_event).any():
            if lost.mean() > tolerated:
                raise ValueError(
                    f"Data row {lost.argmax() + 1:,} has no {name!r}. "
                    f"Every event needs its {role}: fill it in, or delete the row."
                )
            _warn_of_blanks(lost, name)
            is_event &= ~lost
    if not is_event.all():
        table, events = table.take(is_event), events[is_event]

    cases = np.zeros(len(events), np.int32) if case is None else table.column(case)[1]
    clock: Clock = "position"
    if time is None:
        order, times = np.argsort(cases, kind="stable"), np.arange(len(events), dtype=float)
    else:
        clock, times = _clock(*table.column(time))
        order = np.lexsort([events, times, cases])  # So that the order of the rows cannot matter.
        times = times[order]
    sizes = np.bincount(cases)
    starts = np.append(0, np.cumsum(sizes[sizes > 0]))
    return Log(column.categories, events[order], times, starts, clock, roles)


def _warn_of_unnamed(roles: Roles, unused: list[str]) -> None:
    for role, reading in ("case", "as one long case"), ("time", "in the order of its rows"):
        if roles[ROLES.index(role)] is None:
            advice = f"If one of {listing(unused)} is the {role}, name it with {role}=."
            warnings.warn(f"The log is read {reading}. {advice}", stacklevel=5)


def _warn_of_blanks(rows: np.ndarray, name: str) -> None:
    warnings.warn(
        f"Left out {np.count_nonzero(rows):,} of {len(rows):,} rows, which have no {name!r}. "
        f"The first is data row {rows.argmax() + 1:,}.",
        stacklevel=6,
    )


def _is_missing(table: Table, name: str) -> np.ndarray:
    column, cells = table.column(name)
    if not column.is_categorical:
        return ~np.isfinite(cells)
    texts = list(map(str, column.categories))
    words = np.array([*map(means_missing, texts), True])
    # Among ids such as MZ and NB, NA is one more.
    lettered = {len(t) for t, word in zip(texts, words, strict=False) if t.isalpha() and not word}
    words[:-1] &= np.array([not t.isalpha() or len(t) not in lettered for t in texts], bool)
    return words[cells]


def _clock(column: Column, cells: np.ndarray) -> tuple[Clock, np.ndarray]:
    if column.kind != "nominal":
        return "date" if column.kind == "date" else "number", cells.astype(float, copy=False)
    if all(isinstance(value, int | float) for value in column.categories):
        # Nanoseconds are too large for a float, and their differences are not.
        first = min(column.categories, default=0)
        return "number", np.array([float(v - first) for v in column.categories])[cells]  # type: ignore[operator]
    odd = (
        value
        for value in map(str, column.categories)
        if not value.replace(".", "").isdigit() and parse_date(value, "dmy") is None
    )
    raise ValueError(
        f"The times in {column.name!r} must all be dates or all be numbers, "
        f"but one is {next(odd, column.categories[0])!r}."
    )


def _of_lists(cases: Iterable[Any]) -> Log:
    index: defaultdict[Any, int] = defaultdict(count().__next__)
    codes: list[int] = []
    steps: list[int] = []
    starts = [0]
    for number, case in enumerate(cases, 1):
        if not isinstance(case, _LISTS):
            raise ValueError(f"Case {number} must be a list of events, but is {case!r:.60}.")
        try:
            for step, moment in enumerate(case):
                for event in moment if isinstance(moment, _LISTS | Set) else (moment,):
                    codes.append(index[event])
                    steps.append(step)
        except TypeError:
            raise ValueError(f"The events of case {number} must be text or numbers.") from None
        starts.append(len(codes))
    column, events = categorical("", list(map(plain_item, index)), np.array(codes, np.intp))
    of_case, times = np.repeat(np.arange(len(starts) - 1), np.diff(starts)), np.array(steps, float)
    order = np.lexsort([events, times, of_case])  # A set's own order differs between runs.
    order = order[events[order] >= 0]
    first = np.searchsorted(of_case[order], np.arange(len(starts)))
    return Log(column.categories, events[order], times[order], first, "position")
