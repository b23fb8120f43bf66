"""Columns that say how rows are to be judged: whose they are, when, and for whom to audit."""

import re
from dataclasses import dataclass, field, replace

import numpy as np

from skswarm.core.data.hashing import row_value_hashes, value_hashes
from skswarm.core.data.table import Column, Table
from skswarm.core.data.validation import refuse_above

MAX_AUDITED = 1_000
_PERIOD = re.compile(r"(\d{4})[ /_.-]?[QHMW]?(\d{1,2})", re.IGNORECASE)


@dataclass(frozen=True)
class Roles:
    """The names of those columns."""

    group: str | None = None
    time: str | None = None
    audits: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return [n for n in dict.fromkeys([self.group, self.time, *self.audits]) if n is not None]

    def read(self, table: Table) -> "Aside":
        for name in self.audits:
            check_audited(*table.column(name))
        return Aside(
            self,
            None if self.group is None else _group_hashes(table, self.group),
            None if self.time is None else _moments(*table.column(self.time)),
            table.select(self.audits),
        )


@dataclass(frozen=True, eq=False)
class Aside:
    """Their cells. ``groups`` are hashes, on which all files and partitions agree."""

    roles: Roles = Roles()
    groups: np.ndarray | None = None
    moments: np.ndarray | None = None
    audited: Table = field(default_factory=lambda: Table.of([], 0))

    def take(self, rows: np.ndarray) -> "Aside":
        return replace(
            self,
            groups=None if self.groups is None else self.groups[rows],
            moments=None if self.moments is None else self.moments[rows],
            audited=self.audited.take(rows) if self.audited.columns else self.audited,
        )

    def check_splits(self) -> None:
        """Refuse, before any search, rows of which none can be held out."""
        if self.groups is not None and not np.ptp(self.groups):
            raise ValueError(
                f"All rows have the same {self.roles.group!r}, so no group can be held out."
            )
        if self.moments is not None and len(np.unique(self.moments[~np.isnan(self.moments)])) < 2:
            raise ValueError(f"{self.roles.time!r} needs two values or more, or no row is later.")


NOTHING_ASIDE = Aside()


def check_audited(column: Column, cells: np.ndarray) -> None:
    if len(column.categories) > MAX_AUDITED:
        advice = "Audit a column of fewer, such as a region in place of an address."
        what = f"categories to audit in {column.name!r}"
        refuse_above(len(np.unique(cells)), MAX_AUDITED, what, advice)


def _group_hashes(table: Table, name: str) -> np.ndarray:
    """A row without a group is one of its own, with any copies of it."""
    hashes = value_hashes(*table.column(name))
    if (lone := table.missing(name)).any():
        rows = table.take(lone)
        hashes[lone] = row_value_hashes(map(rows.column, rows.names), len(rows))
    return hashes


def _moments(column: Column, cells: np.ndarray) -> np.ndarray:
    if not column.is_categorical:
        return cells
    values = [
        code if column.kind == "ordinal" else _period(column.name, category)
        for code, category in enumerate(column.categories)
    ]
    return np.array([*values, np.nan], np.float64)[cells]


def _period(name: str, category: object) -> float:
    if isinstance(category, int | float):
        return category
    if (found := _PERIOD.fullmatch(str(category))) is None:
        raise ValueError(
            f"A time needs dates, numbers or periods such as 2024Q1, but {name!r} holds "
            f"{category!r}. Read it as dates (--date), or give its order (--ordinal)."
        )
    return 100 * int(found[1]) + int(found[2])
