"""Turning a file's cells into columns of one kind each."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from itertools import chain, islice

import numpy as np

from skswarm.core.data import parse_numbers as spellings
from skswarm.core.data.appending import recoded
from skswarm.core.data.cells import CellParser, Cells, Fault
from skswarm.core.data.dates import as_known_date, is_serial, shown_date_order
from skswarm.core.data.missing_codes import code_cells, code_numbers
from skswarm.core.data.parse_numbers import as_typed, parse_number, tidy
from skswarm.core.data.table import Category, Column, Kind, categorical
from skswarm.io.tables.columns.categories import integer_codes, match_trained
from skswarm.io.tables.columns.missing_codes import with_missing_codes
from skswarm.io.tables.columns.read_warnings import remarks_on_text
from skswarm.io.tables.options import ReadOptions
from skswarm.io.tables.source import Source, Styles

Typed = tuple[Column, np.ndarray]
_SAMPLE_CELLS = 200_000


class CellReader(CellParser):
    """Types the columns of one file, which share its way of spelling numbers and dates."""

    def __init__(self, source: Source, options: ReadOptions, styles: Styles) -> None:
        self._source, self._options, self._shown = source, options, styles.shown
        first = islice(chain.from_iterable(source.sample), _SAMPLE_CELLS)
        texts = {cell.strip() for cell in first if isinstance(cell, str)}
        decimal = options.decimal or source.decimal or spellings.shown_decimal(texts)
        date_order = options.date_order or shown_date_order(texts)
        # A comma between fields says nothing of a file that has none.
        self._shown.update(filter(None, (date_order, None if source.decimal else decimal)))
        fixed = options.decimal, options.date_order
        super().__init__(decimal or styles.decimal, date_order or styles.date_order, fixed)
        self.missing = [tidy(text) for text in options.missing]
        numbers = (parse_number(text, self.decimal or ".") for text in self.missing)
        self._missing_numbers = [number for number in numbers if number is not None]

    def text(self, name: str, cells: Cells) -> Typed:
        return categorical(name, [as_typed(cell).strip() for cell in cells.values], cells.codes)

    def array(
        self, name: str, kind: Kind, array: np.ndarray, trained: Column | None = None
    ) -> Typed:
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
    ) -> Typed:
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
            return match_trained(
                trained,
                values,
                cells.codes,
                self.decimal or ".",
                lambda remark: self._remarks[remark].append(name),
            )
        if trained and trained.kind == "date":
            if any(map(is_serial, values)):
                self._remarks["numbers are read as days since 1900, as in a spreadsheet"].append(
                    name
                )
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

    def ordinal(self, typed: Typed, declared: Sequence[Category]) -> Typed:
        """In the order that the file declares, if that lists every category."""
        column, codes = typed
        levels = [v for v in dict.fromkeys(map(tidy, declared)) if v not in ("", *self.missing)]
        if not set(column.categories) <= set(levels):
            return typed
        order = replace(column, kind="ordinal", categories=tuple(levels))
        return order, recoded(column, codes, order)

    def with_codes(self, typed: Typed, trained: Column | None) -> Typed:
        """A column that remembers what its values mean."""
        if typed[0].kind == "date":
            typed = replace(typed[0], latest_year=self._latest_year(trained)), typed[1]
        return with_missing_codes(typed, trained, self.missing, self.decimal, self._date_order)

    def _latest_year(self, trained: Column | None) -> int | None:
        return self._options.latest_year or (trained.latest_year if trained else None)

    def _inferred(self, name: str, cells: Cells) -> Typed:
        if measured := self.infer(name, cells):
            return self.array(name, *measured)
        column, codes = self.text(name, cells)
        for remark in remarks_on_text([str(category) for category in column.categories[:1000]]):
            self._remarks[remark].append(name)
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
