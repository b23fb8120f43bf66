"""Turning a file's cells into columns of one kind each."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import chain, islice

import numpy as np

from skswarm.core.data.appending import recoded
from skswarm.core.data.cells import CellParser, Cells, Fault
from skswarm.core.data.dates import as_known_date, is_serial, parse_date, shown_date_order
from skswarm.core.data.missing_codes import blanked, code_cells, code_numbers
from skswarm.core.data.parse_numbers import as_typed, parse_number, shown_decimal, tidy
from skswarm.core.data.table import (
    Category,
    Column,
    Kind,
    TypedCells,
    categorical,
    format_date,
    from_seconds,
    plain_number,
)
from skswarm.io.tables.columns.categories import integer_codes, match_trained
from skswarm.io.tables.columns.read_warnings import remarks_on_text
from skswarm.io.tables.options import ReadOptions
from skswarm.io.tables.source import Source, Styles

_SAMPLE_CELLS = 200_000


class CellReader(CellParser):
    """Types the columns of one file, which share its way of spelling numbers and dates."""

    def __init__(self, source: Source, options: ReadOptions, styles: Styles) -> None:
        self._source, self._options, self._shown = source, options, styles.shown
        first = islice(chain.from_iterable(source.sample), _SAMPLE_CELLS)
        texts = {cell.strip() for cell in first if isinstance(cell, str)}
        decimal = options.decimal or source.decimal or shown_decimal(texts)
        date_order = options.date_order or shown_date_order(texts)
        # A comma between fields says nothing of a file that has none.
        self._shown.update(filter(None, (date_order, None if source.decimal else decimal)))
        fixed = options.decimal, options.date_order
        super().__init__(decimal or styles.decimal, date_order or styles.date_order, fixed)
        self.missing = [tidy(text) for text in options.missing]
        numbers = (parse_number(text, self.decimal or ".") for text in self.missing)
        self._missing_numbers = [number for number in numbers if number is not None]

    def text(self, name: str, cells: Cells) -> TypedCells:
        return categorical(name, [as_typed(cell).strip() for cell in cells.values], cells.codes)

    def array(
        self, name: str, kind: Kind, array: np.ndarray, trained: Column | None = None
    ) -> TypedCells:
        """Finish a column of numbers or dates."""
        codes = [*self._missing_numbers, *code_numbers(trained.missing_codes if trained else ())]
        if kind == "numeric" and codes:
            array = np.where(np.isin(array, codes), np.nan, array)
        if (infinite := np.isinf(array)).any():
            raise ValueError(
                f"Column {name!r} holds an infinite value in "
                f"{self._source.place(int(infinite.argmax()))}. "
                f"Replace it with a number, or use --missing={array[infinite][0]}."
            )
        return Column(name, kind), array

    def column(
        self, name: str, cells: Cells, kind: Kind | None, trained: Column | None, declared: bool
    ) -> TypedCells:
        """Read a column as trained, else as declared, else as the file or its cells suggest."""
        self.latest_year = self._latest_year(trained)
        codes_known = trained.missing_codes if trained else ()
        missing = {*self.missing, *self._missing_numbers, *code_cells(codes_known)}
        values = [tidy(cell) for cell in cells.values]
        if missing:
            values = ["" if v in missing and not isinstance(v, bool) else v for v in values]
        cells = Cells(values, cells.codes)
        if trained and trained.is_categorical and not trained.categories:
            return self.text(name, cells)
        if trained and trained.is_categorical:
            remark = partial(self._remark, name)
            return match_trained(trained, values, cells.codes, self.decimal or ".", remark)
        if trained and trained.kind == "date":
            if any(map(is_serial, values)):
                self._remark(name, "numbers are read as days since 1900, as in a spreadsheet")
            cells = Cells(list(map(as_known_date, values)), cells.codes)
        if trained:
            return self.array(name, trained.kind, self.parse(name, cells, trained.kind), trained)
        if kind == "nominal":
            return categorical(name, values, cells.codes)
        if declared:
            codes = integer_codes([as_typed(cell) for cell in values])
            self.remark_missing(name, [v for v, c in zip(values, codes, strict=True) if c == ""])
            return categorical(name, codes, cells.codes)
        if kind:
            return self.array(name, kind, self.parse(name, cells, kind))
        return self._inferred(name, cells)

    def ordinal(self, typed: TypedCells, declared: Sequence[Category]) -> TypedCells:
        """In the order that the file declares, if that lists every category."""
        column, codes = typed
        levels = [v for v in dict.fromkeys(map(tidy, declared)) if v not in ("", *self.missing)]
        if not set(column.categories) <= set(levels):
            return typed
        order = replace(column, kind="ordinal", categories=tuple(levels))
        return order, recoded(column, codes, order)

    def with_codes(self, typed: TypedCells, trained: Column | None) -> TypedCells:
        """A column that remembers what its values mean."""
        column, cells = typed
        if column.kind == "date":
            column = replace(column, latest_year=self._latest_year(trained))
        styles = self.decimal or ".", self._date_order or "dmy"
        codes = [c for text in self.missing if text for c in _missing_codes(column, text, *styles)]
        return blanked(column, cells, [*codes, *(trained.missing_codes if trained else ())])

    def _latest_year(self, trained: Column | None) -> int | None:
        return self._options.latest_year or (trained.latest_year if trained else None)

    def _inferred(self, name: str, cells: Cells) -> TypedCells:
        if measured := self.infer(name, cells):
            return self.array(name, *measured)
        column, codes = self.text(name, cells)
        for remark in remarks_on_text([str(category) for category in column.categories[:1000]]):
            self._remark(name, remark)
        return column, codes

    def _place(self, row: int) -> str:
        return self._source.place(row)

    def _remedy(self, fault: Fault, name: str, row: int) -> str:
        if fault == "date order":
            return "Use --date-order dmy or --date-order mdy."
        if fault == "century":
            year = date.today().year
            return f"Use --latest-year {year} for past dates, or {year + 70} for future ones."
        if fault == "decimal mark":
            return "Use --decimal . or --decimal , to name the decimal mark."
        hint = f", or use --categorical {name!r}" if fault == "stray" else ""
        remedy = f"Correct it, or name it with --missing{hint}."
        if line := self._source.line(row):
            remedy += f" If the row is no data, use --skip-rows {line}."
        return remedy

    def _found(self, style: str) -> None:
        if style in ("dmy", "mdy") or not self._source.decimal:
            self._shown.add(style)


def _missing_codes(column: Column, text: str, decimal: str, date_order: str) -> Iterator[Category]:
    """What ``--missing TEXT`` means in one column, apart from how this file spells it."""
    number = parse_number(text, decimal)
    if number is None:
        number = parse_number(text, ".")
    if column.kind == "date" and (moment := parse_date(text, date_order)) is not None:
        yield from (text, format_date(from_seconds(moment)))
    elif number is None or column.kind == "date":
        yield text
    elif number not in (0, 1) or not any(isinstance(c, bool) for c in column.categories):
        code: Category = plain_number(number) if math.isfinite(number) else str(number)
        if column.is_categorical and text.removeprefix("-").isdecimal() and len(text) < 20:
            code = int(text)  # a float rounds a long one
        is_text = any(isinstance(category, str) for category in column.categories)
        is_padded = text.isdecimal() and code in column.categories  # 099, beside a 99 that stays
        yield text if (is_text or is_padded) and text != str(code) else code
