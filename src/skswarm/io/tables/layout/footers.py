"""Totals and remarks below the data.

A word such as Total or Note proves nothing, as it may be a name. A row is left out only if its
numbers or its shape bear the word out.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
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
from skswarm.io.tables.layout.edge_rows import (
    COLUMNS_TRIED,
    FEWEST_ROWS,
    KEEP_THEM,
    Body,
    Row,
    filled,
    is_border,
    last_line,
    refuse_rows,
    shown,
)
from skswarm.io.tables.options import ReadOptions
from skswarm.io.tables.source import Note, RowsLeftOut

FOOTER_ROWS = 40

_FEWEST_SUMMED = 4
_MOST_NAMED = 1000
_MOST_UNLIKE = 10
# Cells may have been rounded. A row without a label needs more proof: more numbers, more exactly.
_NUMBERS_TRIED, _TOLERANCE = 3, 1e-3
_NUMBERS_TRIED_UNLABELLED, _TOLERANCE_UNLABELLED = 10, 1e-4
_TOTAL = re.compile(
    r"\b((sub)?totals?|sum|(zwischen|gesamt)?summe|(gesamt)?ergebnis|(ins)?gesamt|somme|suma"
    r"|totale|totaal)\b",
    re.I,
)
_MEAN = re.compile(r"(average|avg|mean|mittelwert|durchschnitt|moyenne|media):?", re.I)
_STATISTIC = re.compile(rf"{_MEAN.pattern}|(median|min|max|count):?", re.I)
_MAY_SHOW_COMMA = re.compile(r",|\.\d{3}\.")  # as the decimal mark
_ROW_COUNT = re.compile(r"\(\d+ rows?( affected)?\)|\d+ rows? (in set|selected).*", re.I)
_CAPTION = re.compile(r"©|(sources?|notes?|quellen?|fuente|fonte|bron) ?:", re.I)
_MARK = re.compile(rf"(#+|\*+) +\w|{_CAPTION.pattern}", re.I)


class _Summary(NamedTuple):
    """A row, and the shares of its numbers that the rows above it bear out."""

    row: Row
    label: str
    as_total: float
    as_subtotal: float
    as_mean: float


class Footer:
    """A table's ``last`` rows. ``every`` gives all rows, and is called only to check a total."""

    def __init__(
        self,
        first: Sequence[Row],
        last: Sequence[Row],
        every: Callable[[], Iterable[Row]],
        options: ReadOptions,
    ) -> None:
        self._rows, self._every, self._options = last, every, options
        self._known = sorted(dict([*first, *last]).items())
        self._width = Counter(len(cells) for _, cells in self._known).most_common(1)[0][0]
        self._start = len(last)  # The rows from here on may be no data.
        while self._start > 1 and self._is_unusual(last[self._start - 1][1]):
            self._start -= 1
        self._body = Body(self._above(self._start), options.missing)
        sample = {c for _, row in [*first[:20], *last] for c in row[:COLUMNS_TRIED]}
        texts = [cell.strip() for cell in sample if isinstance(cell, str)]
        decimal = options.decimal or (
            _MAY_SHOW_COMMA.search(" ".join(texts)) and shown_decimal(texts)
        )
        self._number = lru_cache(2**16)(partial(parse_number, mark=decimal or "."))

    def count(self, note: Note) -> int:
        """How many of the rows are totals or remarks."""
        indices = range(self._start, len(self._rows))
        start = next(filter(self._starts_footer, indices), len(self._rows))
        self._refuse_summaries(start)
        rows = self._above(start)
        n_body = max(FEWEST_ROWS, len(rows) * 3 // 4, len(rows) - _MOST_UNLIKE)
        body, edge = Body(rows[:n_body], self._options.missing), rows[n_body:]
        if unlike := [*takewhile(lambda row: body.misfits(row[1], edge), edge[::-1])]:
            refuse_rows(unlike[::-1], "looks like a footer, and unlike the data", self._options)
        if doubtful := [self._rows[i] for i in range(self._start, start) if self._is_doubtful(i)]:
            (line, cells), lines = doubtful[0], ",".join(str(row[0]) for row in doubtful)
            note(
                f"Row {line} is read as data, though it may be a summary or a remark: "
                f"{shown(cells)}. To leave out such rows, use --skip-rows {lines}."
            )
        if footer := self._rows[start:]:
            some = "the last row" if len(footer) == 1 else f"the last {len(footer)} rows"
            said = f"Left out {some} as totals or remarks, from row {footer[0][0]} on: "
            note(RowsLeftOut(f"{said}{shown(footer[0][1])}. If that is data, {KEEP_THEM}."))
        return len(footer)

    def _above(self, index: int) -> list[Row]:
        return [row for row in self._known if row[0] <= self._rows[index - 1][0]]

    def _is_unusual(self, cells: Sequence[Any]) -> bool:
        is_odd = len(cells) != self._width or len(filled(cells)) == 1
        return is_odd or bool(_MARK.match(_first(cells)) or is_border(cells) or _label(cells))

    def _starts_footer(self, start: int) -> bool:
        """Whether no row from ``start`` on is data. Below the first, less is needed to show it."""
        is_double_spaced = start > 1 and all(map(self._follows_gap, range(1, start)))
        is_apart = self._follows_gap(start) and not is_double_spaced
        head, *rest = (cells for _, cells in self._rows[start:])
        return (self._is_remark(head, is_apart) or self._sums_up(head)) and all(
            self._summary(row) or self._is_remark(row, True) or self._is_lone(row) for row in rest
        )

    def _is_doubtful(self, index: int) -> bool:
        cells = self._rows[index][1]
        if self._is_lone(cells):
            return self._is_marked(cells) or self._follows_gap(index)
        return bool(_TOTAL.search(_label(cells)) or self._summary(cells))

    def _follows_gap(self, index: int) -> bool:
        return self._rows[index][0] > last_line(self._rows[index - 1]) + 1

    def _is_remark(self, cells: Sequence[Any], is_apart: bool) -> bool:
        if is_border(cells, self._width) or _ROW_COUNT.fullmatch(_first(cells)):
            return True
        is_ragged = all(len(cells) != len(row) for row in self._body.rows)
        misfits = is_ragged or self._body.has_word_among_values(cells)
        if self._is_marked(cells):
            if is_apart or (self._width > 2 and _CAPTION.match(_first(cells))):
                return misfits or self._is_lone(cells)
            return misfits and len(filled(cells)) == 1
        is_prose = len(" ".join(map(str, cells)).split()) > 2 and not any(map(is_value, cells))
        return is_apart and is_prose and misfits

    def _is_marked(self, cells: Sequence[Any]) -> bool:
        """Whether a row starts as a remark does, and no row of data does so."""
        is_shared = any(_MARK.match(_first(row)) for row in self._body.rows)
        return _MARK.match(_first(cells)) is not None and not is_shared

    def _is_lone(self, cells: Sequence[Any]) -> bool:
        """Whether a row has one cell, of text, and every row of data has more."""
        is_one = len(filled(cells)) == 1 and not is_value(_first(cells))
        return is_one and all(len(filled(row)) > 1 for row in self._body.rows)

    def _sums_up(self, cells: Sequence[Any]) -> bool:
        if not (summary := self._summary(cells)):
            return False
        is_total = _TOTAL.search(summary.label) and summary.as_total >= 0.5
        is_mean = _MEAN.fullmatch(summary.label) and summary.as_mean == 1
        return bool(is_total or is_mean) or self._body.has_word_among_values(cells)

    def _summary(self, cells: Sequence[Any]) -> _Summary | None:
        """A row as a summary, if it is labelled as one and no other row has that label."""
        label = _label(cells)
        if not label or sum(_first(row) == label for _, row in self._known) > 1:
            return None
        found = [summary for summary in self._labelled if summary.label == label]
        return found[0] if len(found) == 1 else None

    def _refuse_summaries(self, stop: int) -> None:
        """Stop at subtotals above ``stop``, or at a last row that is a total by any name."""
        end, cells = self._rows[stop - 1]
        if any(_TOTAL.search(_label(row)) for _, row in self._rows[self._start :]):
            totals = [s for s in self._labelled if s.row[0] <= end and _TOTAL.search(s.label)]
            if any(total.as_subtotal > 0.5 for total in totals):
                rows = [total.row for total in totals[:_MOST_NAMED]]
                refuse_rows(rows, "looks like a subtotal", self._options)
        numbers = dict(islice(self._numbers(cells), _NUMBERS_TRIED_UNLABELLED))
        known = self._above(stop)[:-1]
        if sum(self._may_be_sum(*pair, known) for pair in numbers.items()) > len(numbers) / 2:
            summaries = self._summaries(numbers, _TOLERANCE_UNLABELLED, end)
            if any(summary.row[0] == end and summary.as_total > 0.5 for summary in summaries):
                refuse_rows([(end, cells)], "is the sum of the others", self._options)

    def _may_be_sum(self, position: int, number: float, some: Sequence[Row]) -> bool:
        """A quick test that spares nearly every file a second reading."""
        others = []
        for _, cells in some:
            if position < len(cells) and (other := self._number(tidy(cells[position]))):
                if abs(other) >= abs(number):
                    return False
                others.append(other)
        return len(others) >= _FEWEST_SUMMED and abs(number) > abs(sum(others)) * (1 - _TOLERANCE)

    def _numbers(self, cells: Sequence[Any]) -> Iterator[tuple[int, float]]:
        """Zeros prove nothing."""
        numbers = enumerate(map(self._number, map(tidy, cells)))
        return ((position, number) for position, number in numbers if number)

    @cached_property
    def _labelled(self) -> list[_Summary]:
        rows = [cells for _, cells in self._rows[self._start :] if _label(cells)]
        positions = {p for row in rows for p, _ in islice(self._numbers(row), _NUMBERS_TRIED)}
        return list(self._summaries(positions, _TOLERANCE))

    def _summaries(
        self, positions: Iterable[int], tolerance: float, unlabelled: int = 0
    ) -> Iterator[_Summary]:
        """The one test of sums: each labelled row, and the line ``unlabelled``, in some columns."""
        plain, labelled, section = (defaultdict[int, float](float) for _ in range(3))
        counts, n_section, agree = Counter[int](), 0, partial(isclose, rel_tol=tolerance)
        for line, cells in self._every():
            if (label := _label(cells)) or line == unlabelled:
                own = [(p, number) for p, number in self._numbers(cells) if p in counts]
                # The other labelled rows are subtotals, or else data.
                totals = [
                    counts[p] > 1 and (agree(n, plain[p]) or agree(n, plain[p] + labelled[p]))
                    for p, n in own
                ]
                subtotals = [n_section > 1 and agree(n, section[p]) for p, n in own]
                # One row often lies at the mean of one column.
                means = [
                    len(own) > 1 and counts[p] >= _FEWEST_SUMMED and agree(n, plain[p] / counts[p])
                    for p, n in own
                ]
                shares = (sum(hits) / max(1, len(own)) for hits in (totals, subtotals, means))
                yield _Summary((line, cells), label, *shares)
                labelled.update({p: labelled[p] + number for p, number in own})
                section, n_section = defaultdict(float), 0
                continue
            n_section += 1
            for p in positions:
                if p < len(cells) and (number := self._number(tidy(cells[p]))) is not None:
                    plain[p] += number
                    section[p] += number
                    counts[p] += 1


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
