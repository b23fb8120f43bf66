"""Totals and remarks below the data.

A word such as Total or Note proves nothing, as it may be a name. A row is left out only if its
numbers or its shape bear the word out. If they speak against a row that stays, the user is asked.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache, partial
from itertools import islice, takewhile
from math import isclose
from typing import Any, NamedTuple

from skswarm.core.data.parse_numbers import (
    as_typed,
    is_value,
    means_missing,
    parse_number,
    shown_decimal,
    tidy,
)
from skswarm.io.tables.layout.edge_rows import FEWEST_ROWS, misfits, refuse_rows
from skswarm.io.tables.layout.header_row import Row, filled, holds_values, last_line, shown
from skswarm.io.tables.layout.subheaders import KEEP_THEM, is_table_border
from skswarm.io.tables.options import ReadOptions
from skswarm.io.tables.source import Note, RowsLeftOut

FOOTER_ROWS = 40

_COLUMNS_SUMMED = 3
_FEWEST_AVERAGED = 4
_MOST_NAMED = 1000
_MOST_UNLIKE = 10
_TOTAL = re.compile(
    r"\b((sub)?totals?|sum|(zwischen|gesamt)?summe|(gesamt)?ergebnis|(ins)?gesamt|somme|suma"
    r"|totale|totaal)\b",
    re.I,
)
_MEAN = re.compile(r"(average|avg|mean|mittelwert|durchschnitt|moyenne|media):?", re.I)
_STATISTIC = re.compile(rf"{_MEAN.pattern}|(median|min|max|count):?", re.I)
_ROW_COUNT = re.compile(r"\(\d+ rows?( affected)?\)|\d+ rows? (in set|selected).*", re.I)
_CAPTION = re.compile(r"©|(sources?|notes?|quellen?|fuente|fonte|bron) ?:", re.I)
_MARK = re.compile(rf"(#+|\*+) +\w|{_CAPTION.pattern}", re.I)


def count_footer(
    last: Sequence[Row],
    first: Sequence[Row],
    every: Callable[[], Iterable[Row]],
    options: ReadOptions,
    note: Note,
) -> int:
    """How many of a table's last rows are totals or remarks.

    ``every`` gives all rows of the file, and is called only to check a total.
    """
    if not last:
        return 0
    ending = _Ending(last, first, every, options)
    starts = (index for index in range(ending.start, len(last)) if ending.is_footer(index))
    start = next(starts, len(last))
    if subtotals := ending.subtotals(start):
        refuse_rows(subtotals, "looks like a subtotal", options)
    if unlike := ending.unlike_the_data(start):
        refuse_rows(unlike, "looks like a footer, and unlike the data", options)
    if doubtful := ending.doubtful(start):
        note(_doubt(doubtful))
    if footer := last[start:]:
        rows = "the last row" if len(footer) == 1 else f"the last {len(footer)} rows"
        said = f"Left out {rows} as totals or remarks, from row {footer[0][0]} on: "
        note(RowsLeftOut(f"{said}{shown(footer[0][1])}. If that is data, {KEEP_THEM}."))
    return len(footer)


class _Tally(NamedTuple):
    """Some columns added up: the rows that are labelled as summaries, and apart the others."""

    labelled: defaultdict[int, float]
    sums: defaultdict[int, float]
    counts: Counter[int]
    labels: Counter[str]
    totals: list[Row]
    subtotals: list[int]
    """The lines of those totals that add up the rows since the previous summary."""


class _Ending:
    """The last rows, of which those from ``start`` on may be no data."""

    def __init__(
        self,
        last: Sequence[Row],
        first: Sequence[Row],
        every: Callable[[], Iterable[Row]],
        options: ReadOptions,
    ) -> None:
        self._rows, self._every, self._options = last, every, options
        self._known = dict([*first, *last])
        self._width = Counter(map(len, self._known.values())).most_common(1)[0][0]
        self.start = len(last)
        while self.start > 1 and self._is_unusual(last[self.start - 1][1]):
            self.start -= 1
        end = last[self.start - 1][0]
        self._data = [cells for line, cells in self._known.items() if line <= end]

    def is_footer(self, start: int) -> bool:
        """Whether no row from ``start`` on is data. Below the first, less is needed to show it."""
        is_double_spaced = start > 1 and all(map(self._follows_gap, range(1, start)))
        is_apart = self._follows_gap(start) and not is_double_spaced
        head, *rest = (cells for _, cells in self._rows[start:])
        return (self._is_remark(head, is_apart) or self._sums_up(head)) and all(
            self._is_new(row) or self._is_remark(row, True) or self._is_lone(row) for row in rest
        )

    def subtotals(self, stop: int) -> list[Row]:
        """The totals above ``stop``, if the numbers bear one of them out."""
        if not any(_TOTAL.search(_label(cells)) for _, cells in self._rows[self.start :]):
            return []
        end = self._rows[stop - 1][0]
        is_borne_out = any(line <= end for line in self._tally.subtotals)
        return [row for row in self._tally.totals if is_borne_out and row[0] <= end]

    def unlike_the_data(self, stop: int) -> list[Row]:
        rows = sorted(row for row in self._known.items() if row[0] <= self._rows[stop - 1][0])
        n_body = max(FEWEST_ROWS, len(rows) * 3 // 4, len(rows) - _MOST_UNLIKE)
        body, edge = rows[:n_body], rows[n_body:]
        return [*takewhile(lambda row: misfits(row, edge, body, self._options), edge[::-1])][::-1]

    def doubtful(self, stop: int) -> list[Row]:
        """The rows that stay, though they look like summaries or remarks."""
        return [
            (line, cells)
            for index, (line, cells) in enumerate(self._rows[self.start : stop], self.start)
            if _TOTAL.search(_label(cells))
            or self._is_new(cells)
            or (self._is_lone(cells) and (self._is_marked(cells) or self._follows_gap(index)))
        ]

    def _is_unusual(self, cells: Sequence[Any]) -> bool:
        is_odd = len(cells) != self._width or len(filled(cells)) == 1
        is_marked = _MARK.match(_first(cells)) or is_table_border(cells, self._width)
        return bool(is_odd or is_marked or _label(cells))

    def _follows_gap(self, index: int) -> bool:
        return index > 0 and self._rows[index][0] > last_line(self._rows[index - 1]) + 1

    def _is_remark(self, cells: Sequence[Any], is_apart: bool) -> bool:
        text, is_ragged = _first(cells), all(len(cells) != len(row) for row in self._data)
        if is_table_border(cells, self._width) or _ROW_COUNT.fullmatch(text):
            return True
        cannot_be_data = is_ragged or self._is_misplaced(cells)
        if self._is_marked(cells):
            is_caption = self._width > 2 and _CAPTION.match(text) is not None
            return (self._is_lone(cells) and (is_apart or is_caption)) or (
                cannot_be_data and (is_apart or len(filled(cells)) == 1 or is_caption)
            )
        is_prose = len(" ".join(map(str, cells)).split()) > 2 and not any(map(is_value, cells))
        return is_apart and is_prose and cannot_be_data

    def _is_marked(self, cells: Sequence[Any]) -> bool:
        """Whether a row starts as a remark does, and no row of data does so."""
        is_shared = any(_MARK.match(_first(row)) for row in self._data)
        return _MARK.match(_first(cells)) is not None and not is_shared

    def _is_lone(self, cells: Sequence[Any]) -> bool:
        """Whether a row has one cell, of text, and every row of data has more."""
        is_one = len(filled(cells)) == 1 and not is_value(_first(cells))
        return is_one and all(len(filled(row)) > 1 for row in self._data)

    def _is_misplaced(self, cells: Sequence[Any]) -> bool:
        """Whether a row has a word in a column that has nothing but values."""
        for position in filled(cells):
            if self._is_word(cells[position]):
                column = [row[position] for row in self._data if position < len(row)]
                if holds_values(column) and not any(map(self._is_word, column)):
                    return True
        return False

    def _is_word(self, cell: Any) -> bool:
        cell = tidy(cell)
        return not (means_missing(cell) or cell in self._options.missing or is_value(cell))

    def _is_new(self, cells: Sequence[Any]) -> bool:
        """Whether a row is labelled as a summary, with a label that no other row has."""
        label = _label(cells)
        return (
            bool(label)
            and sum(_first(row) == label for row in self._known.values()) == 1
            and self._tally.labels[label] == 1
        )

    def _sums_up(self, cells: Sequence[Any]) -> bool:
        if not self._is_new(cells):
            return False
        labelled, sums, counts, *_ = self._tally
        numbers = {p: n for p, n in self._numbers(cells).items() if p in counts}
        if _TOTAL.search(_label(cells)):
            # The other labelled rows are subtotals, or else data.
            n_sums = sum(
                counts[p] > 1 and (_agree(n, sums[p]) or _agree(n, sums[p] + labelled[p] - n))
                for p, n in numbers.items()
            )
            adds_up = n_sums >= max(1, len(numbers) / 2)
        else:  # One row often lies at the mean of one column.
            adds_up = bool(_MEAN.fullmatch(_label(cells)) and len(numbers) > 1) and all(
                counts[p] >= _FEWEST_AVERAGED and _agree(n, sums[p] / counts[p])
                for p, n in numbers.items()
            )
        return adds_up or self._is_misplaced(cells)

    def _numbers(self, cells: Sequence[Any]) -> dict[int, float]:
        """Zeros prove nothing."""
        numbers = (parse_number(tidy(cell), self._decimal) for cell in cells)
        return {position: number for position, number in enumerate(numbers) if number}

    @cached_property
    def _decimal(self) -> str:
        texts = {c.strip() for row in self._known.values() for c in row if isinstance(c, str)}
        return self._options.decimal or shown_decimal(texts) or "."

    @cached_property
    def _tally(self) -> _Tally:
        labelled = [cells for _, cells in self._rows[self.start :] if _label(cells)]
        positions = {p for row in labelled for p in islice(self._numbers(row), _COLUMNS_SUMMED)}
        tally = _Tally(defaultdict(float), defaultdict(float), Counter(), Counter(), [], [])
        number_in = lru_cache(2**16)(partial(parse_number, mark=self._decimal))
        since: defaultdict[int, float] = defaultdict(float)
        n_since = 0
        for line, cells in self._every():
            if not (label := _label(cells)):
                n_since += 1
                for p in positions:
                    if p < len(cells) and (number := number_in(tidy(cells[p]))) is not None:
                        tally.sums[p] += number
                        tally.counts[p] += 1
                        since[p] += number
                continue
            tally.labels[label] += 1
            numbers = self._numbers(cells)
            for p, value in numbers.items():
                tally.labelled[p] += value
            if _TOTAL.search(label) and len(tally.totals) < _MOST_NAMED:
                tally.totals.append((line, cells))
                agreeing = [_agree(numbers[p], since[p]) for p in numbers if p in since]
                if n_since > 1 and sum(agreeing) > len(agreeing) / 2:
                    tally.subtotals.append(line)
            since, n_since = defaultdict(float), 0
        return tally


def _agree(number: float, computed: float) -> bool:
    return isclose(number, computed, rel_tol=1e-3)  # The cells may have been rounded.


def _first(cells: Sequence[Any]) -> str:
    for cell in cells:
        if text := (cell if isinstance(cell, str) else as_typed(cell)).strip():
            return text
    return ""


def _label(cells: Sequence[Any]) -> str:
    """The first cell, if it speaks of a total or a statistic and only values follow it."""
    label = _first(cells)
    if not (_TOTAL.search(label) or _STATISTIC.fullmatch(label)) or _MARK.match(label):
        return ""
    rest = [cells[p] for p in filled(cells)[1:] if not means_missing(tidy(cells[p]))]
    return label if rest and all(map(is_value, rest)) else ""


def _doubt(rows: Sequence[Row]) -> str:
    line, cells = rows[0]
    if len(rows) == 1:
        return (
            f"Row {line} is read as data, though it may be a summary or a remark: {shown(cells)}. "
            f"To leave it out, use --skip-rows {line}."
        )
    lines = ",".join(str(number) for number, _ in rows)
    return (
        f"Rows such as row {line} are read as data, though they may be summaries or remarks: "
        f"{shown(cells)}. To leave them out, use --skip-rows {lines}."
    )
