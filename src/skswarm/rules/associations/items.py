"""The items that rules are made of, and their bitsets.

A slot is one item, or all the intervals of one ordered column. Kernels know an item as a slot and
two places among the bitsets: its rows are in the second and not in the first.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from skswarm.core.data.binning import Bins, fit_bins
from skswarm.core.data.frames import column_position
from skswarm.core.data.table import Table
from skswarm.core.jit.bits import WORD
from skswarm.core.messages import suggestion
from skswarm.rules.associations.baskets import Baskets
from skswarm.rules.associations.model import Item, Rows, holds
from skswarm.rules.associations.rare_levels import idle_levels
from skswarm.rules.associations.significance import count_rules, critical_values
from skswarm.rules.index.terms import ABOVE, AT_MOST
from skswarm.rules.index.vocabulary import Vocabulary
from skswarm.rules.model.conditions import Condition
from skswarm.rules.model.flags import flag_names
from skswarm.rules.model.parsing import parse_conditions

MAX_ITEMS = 4096
MAX_ORDERED_COLUMNS = 1024
_MAX_BINS_IN_ALL = 4096
SLOT, LOW, HIGH = range(3)


class ItemIndex(NamedTuple):
    bits: np.ndarray  # [place, word]: place 0 has no row, and place 1 has all
    counts: np.ndarray  # [place]
    first: np.ndarray  # slot s has the places from first[s] to first[s + 1]: its bins up to each
    column: np.ndarray  # [slot]; a rule takes at most one item from a column
    concludes: np.ndarray  # [slot]: whether it may be the consequent
    keys: np.ndarray  # [role, slot]: random numbers, whose sum names a rule but for its intervals
    log_factorial: np.ndarray


class Slot(NamedTuple):
    column: int
    content: Item | Bins
    level: int | None = None  # the code of a table's category


@dataclass(frozen=True)
class Items:
    """The slots of one search.

    ``n_items`` counts each column's items, however rare, ``held`` is the column that consequents
    are held to, and ``n_left_out`` the rows of the commonest item that found no room.
    ``n_candidates`` counts the rules of each length.
    """

    slots: list[Slot]
    n_items: np.ndarray
    held: int | None
    n_left_out: int
    n_candidates: np.ndarray
    flags: frozenset[str]

    @staticmethod
    def of(
        data: Rows, consequent: Any, max_bins: int, min_rows: int, max_len: int, alpha: float | None
    ) -> "Items":
        held, given = _held(data, consequent)
        ordered: list[Slot] = []
        if isinstance(data, Baskets):
            counts = np.diff(data.matrix.indptr)
            n_items = (counts > 0).astype(float)
            singles = [
                (int(counts[column]), Slot(column, data.items[column]))
                for column in np.flatnonzero(counts >= min_rows).tolist()
            ]
        else:
            n_items, singles = np.zeros(len(data.columns)), []
            binned = _ordered_bins(data, max_bins)
            for column, bins in binned.items():
                if not given or column != held:
                    ordered.append(Slot(column, bins))
                    n_items[column] = bins.n_bins * (bins.n_bins + 1) // 2
            for column in range(len(data.columns)):
                own = list(_single_items(data, column))
                if given and column == held:
                    own = [(int(holds(given, data).sum()), Slot(column, given))]
                n_items[column] += len(own)
                singles += [(n, slot) for n, slot in own if n >= min_rows]
        n_free = n_items if held is None else np.delete(n_items, held)
        n_candidates = count_rules(n_free, None if held is None else n_items[held], max_len)
        if isinstance(data, Table) and alpha is not None:
            idle = idle_levels(data, binned, held, critical_values(n_candidates, alpha)[0])
            singles = [
                (n, slot) for n, slot in singles if slot.level not in idle.get(slot.column, ())
            ]
        singles.sort(key=lambda pair: (pair[1].column != held, -pair[0]))
        left_out = max((n for n, _ in singles[MAX_ITEMS:]), default=0)
        slots = [*(slot for _, slot in singles[:MAX_ITEMS]), *ordered]
        slots.sort(key=lambda slot: slot.column)
        flags = flag_names(data) if isinstance(data, Table) else frozenset()
        return Items(slots, n_items, held, left_out, n_candidates, flags)

    def index(self, data: Rows) -> ItemIndex:
        n_rows, n_words = len(data), -(-len(data) // WORD)
        sizes = [s.content.n_bins if isinstance(s.content, Bins) else 1 for s in self.slots]
        first = np.cumsum([2, *sizes])
        packed = np.zeros((first[-1], n_words * 8), np.uint8)
        used = packed[:, : -(-n_rows // 8)]
        used[1] = np.packbits(np.ones(n_rows, bool), bitorder="little")
        for (position, content, level), start, size in zip(self.slots, first, sizes, strict=False):
            if isinstance(content, Bins):
                assert isinstance(data, Table)
                codes = content.encode(data.column(content.column.name)[1])
                masks = codes <= np.arange(size, dtype=codes.dtype)[:, None]
            elif isinstance(data, Table) and level is not None:
                masks = data.arrays[position] == level
            else:
                masks = holds(content, data)
            used[start : start + size] = np.packbits(masks, axis=-1, bitorder="little")
        bits = packed.view(np.uint64)
        column = np.array([slot.column for slot in self.slots], np.int64)
        return ItemIndex(
            bits=bits,
            counts=np.bitwise_count(bits).sum(axis=1, dtype=np.int64),
            first=first,
            column=column,
            concludes=(column == self.held) | (self.held is None),
            keys=np.random.default_rng(0).integers(1, 2**59, (2, len(column))),
            log_factorial=gammaln(np.arange(n_rows + 1) + 1.0),
        )

    def item(self, index: ItemIndex, slot: int, low: int, high: int) -> Item:
        """The item that a kernel's three numbers stand for."""
        bins, start = self.slots[slot].content, int(index.first[slot])
        if not isinstance(bins, Bins):
            return bins
        ends = [(0, ABOVE, 1, low - start)] if low else []
        ends += [(0, AT_MOST, 1, high - start)] if high - start < bins.n_bins - 1 else []
        conditions = tuple(map(Vocabulary([bins], flags=self.flags).condition, ends))
        if len(ends) == 2 and bins.column.kind == "ordinal":
            lowest, highest = (condition.value for condition in conditions)
            if lowest == highest:
                return (Condition(bins.column, "==", lowest),)
        return conditions or (Condition(bins.column, "is not missing"),)


def _ordered_bins(table: Table, max_bins: int) -> dict[int, Bins]:
    ordered = [
        position
        for position, column in enumerate(table.columns)
        if column.kind != "nominal" and not table.missing(column.name).all()
    ]
    if len(ordered) > MAX_ORDERED_COLUMNS:
        raise ValueError(
            f"The table has {len(ordered):,} columns of numbers, dates or ordered categories; "
            f"the limit is {MAX_ORDERED_COLUMNS:,}. If they count the items of baskets, set the "
            "layout to one-hot."
        )
    max_bins = min(max_bins, _MAX_BINS_IN_ALL // max(1, len(ordered)))
    return {p: fit_bins(table.columns[p], table.arrays[p], None, max_bins) for p in ordered}


def _single_items(table: Table, position: int) -> Iterator[tuple[int, Slot]]:
    """A column's items that are no intervals, each after its number of rows."""
    column, cells = table.columns[position], table.arrays[position]
    if n_missing := int(np.count_nonzero(table.missing(column.name))):
        yield n_missing, Slot(position, (Condition(column, "is missing"),))
    if column.kind == "nominal":
        counts = np.bincount(cells + 1)[1:].tolist()
        for level, n in enumerate(counts):
            if n:
                yield n, Slot(position, (Condition(column, "==", column.categories[level]),), level)


def _held(data: Rows, consequent: Any) -> tuple[int | None, tuple[Condition, ...]]:
    """The consequents' column, and the one consequent if it is given as a condition."""
    if consequent is None:
        return None, ()
    if isinstance(data, Baskets):
        for spelling in (consequent, str(consequent)):
            if spelling in data.positions:
                return data.positions[spelling], ()
        raise ValueError(
            f"The consequent {consequent!r} is in no basket. {suggestion(consequent, data.items)}"
        )
    if not isinstance(consequent, str) or consequent in data.names or not _is_test(consequent):
        return column_position(consequent, data.names, "consequent"), ()
    given = parse_conditions(consequent, data.columns)
    if len({condition.column.name for condition in given}) != 1:
        raise ValueError(f"The consequent must test one column, but is {consequent!r}.")
    if not holds(given, data).any():
        raise ValueError(f"The consequent {consequent!r} holds in no row.")
    return data.position(given[0].column.name), given


def _is_test(text: str) -> bool:
    words = {"is", "in", "between"}.intersection(text.lower().split()[1:])
    return bool(words) or any(sign in text for sign in "=<>≤≥≠")
