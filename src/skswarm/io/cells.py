"""Turning a file's cells into columns of one kind each."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

import numpy as np

from skswarm.core.messages import listing
from skswarm.core.table import Column, Kind, categorical
from skswarm.io import spellings
from skswarm.io.categories import as_typed, integer_codes, match_trained
from skswarm.io.dates import as_known_date, is_serial, parse_date, shown_date_order
from skswarm.io.doubts import remarks_on_text
from skswarm.io.options import ReadOptions
from skswarm.io.source import AmbiguousError, Cells, Source, Styles
from skswarm.io.spellings import means_missing, parse_number, tidy

Typed = tuple[Column, np.ndarray]
_FEW_LEVELS = 10


class CellReader:
    """Types the columns of one file, which share its way of spelling numbers and dates."""

    def __init__(self, source: Source, options: ReadOptions, styles: Styles) -> None:
        self._source, self._options, self._shown = source, options, styles.shown
        texts = {cell.strip() for row in source.sample for cell in row if isinstance(cell, str)}
        self.decimal = options.decimal or source.decimal or spellings.shown_decimal(texts)
        self._date_order = options.date_order or shown_date_order(texts)
        # A comma between fields says nothing of a file that has none.
        own = self._date_order, None if source.decimal else self.decimal
        self._shown.update(filter(None, own))
        self.decimal = self.decimal or styles.decimal
        self._date_order = self._date_order or styles.date_order  # type: ignore[assignment]
        self.missing = [tidy(text) for text in options.missing]
        numbers = (parse_number(text, self.decimal or ".") for text in self.missing)
        self._missing_numbers = [number for number in numbers if number is not None]
        self._remarks: defaultdict[str, list[str]] = defaultdict(list)

    def notes(self) -> Iterator[str]:
        for remark, names in self._remarks.items():
            yield f"In {listing(dict.fromkeys(names), 4)}, {remark}."

    def text(self, name: str, cells: Cells) -> Typed:
        return categorical(name, [as_typed(cell).strip() for cell in cells.values], cells.codes)

    def array(self, name: str, kind: Kind, array: np.ndarray) -> Typed:
        """Finish a column of numbers or dates."""
        if kind == "numeric" and self._missing_numbers:
            array = np.where(np.isin(array, self._missing_numbers), np.nan, array)
        if (infinite := np.isinf(array)).any():
            raise ValueError(
                f"Column {name!r} holds an infinite value in "
                f"{self._source.place(int(infinite.argmax()))}. "
                f"Replace it with a number, or use --missing={array[infinite][0]}."
            )
        return Column(name, kind), array

    def remark_missing(self, name: str, cells: Sequence[Any]) -> None:
        texts = {cell.strip() for cell in cells if isinstance(cell, str)} - {""}
        for text in sorted(filter(means_missing, texts)):
            self._remarks[f"{text!r} is read as missing"].append(name)

    def column(
        self, name: str, cells: Cells, kind: Kind | None, trained: Column | None, declared: bool
    ) -> Typed:
        """Read a column as trained, else as declared, else as the file or its cells suggest."""
        missing = {*self.missing, *self._missing_numbers}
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
            return self._measured(name, cells, trained.kind)
        if kind == "nominal":
            return categorical(name, values, cells.codes)
        if declared:
            codes = integer_codes([as_typed(cell) for cell in values])
            self.remark_missing(name, [v for v, c in zip(values, codes, strict=True) if c == ""])
            return categorical(name, codes, cells.codes)
        return self._measured(name, cells, kind) if kind else self._inferred(name, cells)

    def _inferred(self, name: str, cells: Cells) -> Typed:
        present = np.array([not means_missing(cell) for cell in cells.values], bool)
        if not any(cell != "" for cell in cells.values):
            return Column(name, "numeric"), np.full(len(cells.codes), np.nan)
        counts = np.bincount(cells.codes, minlength=len(present))
        # An even sample spares a column of a million names from being parsed as numbers and dates.
        sample = cells.values[:: len(present) // 1000 + 1]
        kinds: list[Kind] = ["date"]
        if not any(spellings.CODE.fullmatch(v) for v in cells.values if isinstance(v, str)):
            kinds.insert(0, "numeric")
        for kind in kinds:
            parse, styles = self._styles(kind)
            if all(parse(cell, style) is None for cell in sample for style in styles):
                continue
            readings = self._readings(cells, kind)
            fits = np.any([~np.isnan(reading) for reading in readings.values()], axis=0)
            words = present & ~fits
            n_words, n_fits = counts[words].sum(), counts[fits].sum()
            # Levels such as 1, 2, 3 and "more" are categories; a word among measurements is a slip.
            measurements = fits.sum() > _FEW_LEVELS and n_fits > n_words
            stray = measurements and (words.sum() <= 3 or n_words <= n_fits / 10)
            if n_words == 0 or stray or (n_words == 1 and n_fits >= 3):
                return self._measured(name, cells, kind, readings)
            if n_fits > n_words:
                word = cells.values[int(words.argmax())]
                self._remarks[f"cells such as {word!r} make the values categories"].append(name)
        column, codes = self.text(name, cells)
        for remark in remarks_on_text([str(category) for category in column.categories[:1000]]):
            self._remarks[remark].append(name)
        return column, codes

    def _styles(self, kind: Kind) -> tuple[Callable[[Any, str], float | None], list[str]]:
        """A kind's parser, and the styles that the options allow, with the file's own first."""
        if kind == "date":
            orders = ["mdy", "dmy"] if self._date_order == "mdy" else ["dmy", "mdy"]
            return parse_date, orders[: 1 if self._options.date_order else 2]
        marks = [",", "."] if self.decimal == "," else [".", ","]
        return parse_number, marks[: 1 if self._options.decimal else 2]

    def _readings(self, cells: Cells, kind: Kind) -> dict[str, np.ndarray]:
        """The distinct cells in each style that matters; NaN marks one that does not fit."""
        parse, styles = self._styles(kind)
        first = np.array([parse(cell, styles[0]) for cell in cells.values], np.float64)
        readings = {styles[0]: first}
        for style in styles[1:]:
            depends = spellings.DEPENDS_ON_STYLE[kind]
            rows = [i for i, v in enumerate(cells.values) if isinstance(v, str) and depends(v)]
            readings[style] = first.copy()
            readings[style][rows] = np.array([parse(cells.values[i], style) for i in rows], float)
        return readings

    def _measured(
        self, name: str, cells: Cells, kind: Kind, readings: dict[str, np.ndarray] | None = None
    ) -> Typed:
        """Read a column as numbers or dates, or say which cell stands in the way."""
        hint = "" if readings is None else f", or use --categorical {name!r}"
        readings = readings or self._readings(cells, kind)
        present = np.array([not means_missing(cell) for cell in cells.values], bool)
        unread = {style: present & np.isnan(reading) for style, reading in readings.items()}
        best, *others = sorted(unread, key=lambda style: unread[style].sum())
        noun = "date" if kind == "date" else "number"
        if unread[best].any():
            problem = f"is not a {noun}"
            if others and not unread[others[0]][unread[best].argmax()]:
                problem = f"is not spelled like the column's other {noun}s"
            remedy = f"Correct it, or name it with --missing{hint}."
            if line := self._source.line(int(unread[best][cells.codes].argmax())):
                remedy += f" If the row is no data, use --skip-rows {line}."
            self._refuse(name, cells, unread[best], f"{problem}. {remedy}")
        if others and not unread[others[0]].any():
            self._settle(name, cells, kind, present & (readings[best] != readings[others[0]]))
        else:
            self._shown.update([best] if kind == "date" or not self._source.decimal else [])
            if kind == "numeric" and best == ",":
                self._remarks["the decimal mark is a comma"].append(name)
        if kind == "numeric":
            self._check_units(name, cells)
        self.remark_missing(name, [cells.values[i] for i in np.flatnonzero(~present)])
        return self.array(name, kind, readings[best][cells.codes])

    def _settle(self, name: str, cells: Cells, kind: Kind, ambiguous: np.ndarray) -> None:
        """Let the rest of the file decide cells that can be read in two ways."""
        if not ambiguous.any():
            return
        if kind == "date" and self._date_order:
            first = "day" if self._date_order == "dmy" else "month"
            self._remarks[f"the {first} comes first, as in the file's other dates"].append(name)
        elif kind == "date":
            remedy = "Use --date-order dmy or --date-order mdy."
            problem = f"may start with the day or the month. {remedy}"
            self._refuse(name, cells, ambiguous, problem, AmbiguousError)
        elif not self.decimal:
            remedy = "Use --decimal . or --decimal , to name the decimal mark."
            problem = f"may be a fraction or thousands. {remedy}"
            self._refuse(name, cells, ambiguous, problem, AmbiguousError)
        elif self.decimal not in cells.values[int(ambiguous.argmax())]:
            remark = f"the decimal mark is {self.decimal!r} and the other separates thousands"
            self._remarks[f"{remark}; --decimal changes that"].append(name)

    def _check_units(self, name: str, cells: Cells) -> None:
        texts = [cell if isinstance(cell, str) else "" for cell in cells.values]
        units = list(dict.fromkeys(spellings.UNIT.findall("".join(texts))))
        if len(units) > 1:
            other = np.array([units[1] in text for text in texts])
            self._refuse(name, cells, other, f"is not in {units[0]} as others are. Use one unit.")
        if units == ["%"]:
            self._remarks["percentages are read as fractions: 12% is 0.12"].append(name)

    def _refuse(
        self,
        name: str,
        cells: Cells,
        faulty: np.ndarray,
        problem: str,
        error: type[ValueError] = ValueError,
    ) -> NoReturn:
        row = int(faulty[cells.codes].argmax())
        value = as_typed(cells.values[cells.codes[row]])[:80]
        raise error(f"Column {name!r}, {self._source.place(row)}: {value!r} {problem}")
