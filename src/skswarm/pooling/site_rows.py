"""A site's rows in the plan's bins.

The usual reader judges a cell by its neighbours, so one person's cell could change everyone's
bins, which the noise does not allow for. Here each cell is read by itself, no value is refused,
and no message quotes one.
"""

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import narwhals as nw
import numpy as np

from skswarm.core.data.cells import Cells
from skswarm.core.data.dates import YEARS_AHEAD, as_known_date, parse_date
from skswarm.core.data.missing_codes import code_cells, code_moments, code_numbers
from skswarm.core.data.parse_numbers import as_typed, means_missing, parse_number, tidy
from skswarm.core.data.table import Column, from_seconds
from skswarm.core.messages import listing
from skswarm.io.tables import header
from skswarm.io.tables.columns.categories import match_trained
from skswarm.io.tables.formats.endings import refuse_foreign
from skswarm.io.tables.multifile.parts import Part, split
from skswarm.io.tables.options import ReadOptions
from skswarm.io.tables.source import EmptyTableError, no_note
from skswarm.pooling.counting import BinnedRows
from skswarm.pooling.plan import Plan, PlannedColumn

# The readers put a cell in quotes, or after a colon.
_BEFORE_ANY_CELL = re.compile(r"""[^'":]*""")
_HINT = (
    "No cell is shown, as the rows are private. See the options for reading, such as --delimiter, "
    "--header-row and --skip-rows, or open the file with another command for the whole message."
)


class _OwnError(ValueError):
    """Its message holds only what the plan and the options say."""


def file_rows(
    plan: Plan, files: Sequence[Part], options: ReadOptions, group: str | None
) -> Iterator[BinnedRows]:
    """A part at a time. Totals and remarks stay in, as they are found by comparing rows."""
    reader = _Reader(plan, replace(options, all_rows=True), group)
    for file in files:
        refuse_foreign(file.path)
        try:
            for part in split(options, file):
                with suppress(EmptyTableError):
                    yield reader.part(part)
        except ValueError as error:
            names = "|".join(re.escape(str(name)) for name in (file, file.path))
            said = re.sub(rf"^(?:(?:{names})(?: \(part [^)]*\))?: )*", "", str(error))
            if not isinstance(error.__cause__, _OwnError):
                said = f"{_BEFORE_ANY_CELL.findall(said)[0].rstrip(' .')}. {_HINT}"
            raise ValueError(f"{file}: {said}") from None


def frame_rows(plan: Plan, frame: Any, options: ReadOptions, group: str | None) -> BinnedRows:
    rows, reader = nw.from_native(frame, eager_only=True), _Reader(plan, options, group)
    labels = {str(label): label for label in rows.columns}
    columns: list[np.ndarray | Cells] = []
    for name, kind in zip(reader.found(list(labels)), reader.kinds, strict=True):
        series = rows.get_column(labels[name])
        if kind == "numeric" and series.dtype.is_numeric():
            columns.append(np.asarray(series.cast(nw.Float64).to_numpy(), float))
        else:
            cells = zip(series.to_list(), series.is_null().to_list(), strict=True)
            columns.append(
                Cells.of([None if null or cell != cell else cell for cell, null in cells])
            )
    return reader.binned(iter(columns), ".")


@dataclass(frozen=True)
class _Reader:
    plan: Plan
    options: ReadOptions
    group: str | None

    @property
    def kinds(self) -> list[str]:
        """Of the plan's columns, its target and any group, in that order."""
        target = "nominal" if self.plan.target.classes else "numeric"
        return [*(c.kind for c in self.plan.columns), target, *["nominal"] * bool(self.group)]

    def found(self, names: Sequence[str]) -> list[str]:
        """The table's names for those. Its other names are not shown: they may be a row's cells."""
        planned = [*(column.name for column in self.plan.columns), self.plan.target.name]
        found = []
        for wanted in (planned, [self.group] if self.group else []):
            own = {ours: its for its, ours in header.match(wanted, names).items()}
            if absent := [name for name in wanted if name not in own]:
                raise _OwnError(
                    f"There is no column {listing(absent)}. Name the columns as the plan does, "
                    "or check --delimiter and --header-row."
                )
            found += [own[name] for name in wanted]
        if twice := [i for i, name in enumerate(found) if list(names).count(name) > 1]:
            name = [*planned, self.group][twice[0]]
            raise _OwnError(
                f"Two columns are named {name!r}. Use --duplicates first, or rename one."
            )
        return found

    def part(self, part: Part) -> BinnedRows:
        try:
            return self._part(part, self.options)
        except ValueError as error:
            if self.options.ragged or isinstance(error.__cause__, _OwnError):
                raise
            # A remark is a short row. Padding changes no other row, but is slow.
            return self._part(part, replace(self.options, ragged="pad"))

    def _part(self, part: Part, options: ReadOptions) -> BinnedRows:
        with part.open(options, no_note) as source:
            names = header.column_names(source, options, no_note)[0]
            places = {name: place for place, name in names.items()}
            wanted = [places[name] for name in self.found(list(names.values()))]
            own = {
                p: kind
                for p, kind in zip(wanted[::-1], self.kinds[::-1], strict=True)
                if p < len(source.names)
            }
            in_bulk = [
                place
                for place, kind in own.items()
                if kind == (source.kinds[place] or "numeric") != "nominal"
                and wanted.count(place) == 1
            ]
            decimal = options.decimal or source.decimal
            arrays = source.arrays(in_bulk, decimal, options.missing)
            cells = source.cells(
                [place for place in wanted if place in own and place not in arrays]
            )
            constants = dict(enumerate(source.constants.values(), len(source.names)))

            def column(place: int) -> np.ndarray | Cells:
                if place in constants:
                    return Cells([constants[place]], np.zeros(source.n_rows(), np.int32))
                return arrays.pop(place) if place in arrays else next(cells)

            return self.binned(map(column, wanted), decimal)

    def binned(self, columns: Iterator[Any], decimal: str | None) -> BinnedRows:
        bins = [self._bins(planned, next(columns), decimal) for planned in self.plan.columns]
        target, cells = self.plan.target, next(columns)
        if target.classes:
            codes = self._codes(
                Column(target.name, "nominal", target.classes, target.missing), cells
            )
            outcomes = np.where(codes < len(target.classes), codes, np.nan)
        else:
            column = Column(target.name, "numeric", (), target.missing)
            outcomes = target.outcomes_of(self._numbers(column, cells, decimal))
        return BinnedRows(np.array(bins), outcomes, _persons(next(columns)) if self.group else None)

    def _bins(self, planned: PlannedColumn, cells: Any, decimal: str | None) -> np.ndarray:
        column = planned.column
        if column.is_categorical:
            return self._codes(column, cells)
        if column.kind == "date":
            column = replace(column, latest_year=from_seconds(planned.edges[-1]).year + YEARS_AHEAD)
        return planned.bins_of(self._numbers(column, cells, decimal))

    def _codes(self, column: Column, cells: Cells) -> np.ndarray:
        """A category's position; then one for other values, and one for missing cells."""
        values, n_listed = self._values(column, cells), len(column.categories)
        codes = match_trained(column, values, cells.codes, self.options.decimal or ".", no_note)[1]
        return np.where(codes < 0, n_listed + 1, codes.clip(max=n_listed)).astype(np.uint8)

    def _numbers(
        self, column: Column, cells: np.ndarray | Cells, decimal: str | None
    ) -> np.ndarray:
        """NaN for a cell that is none."""
        options, parse = self.options, parse_number
        if isinstance(cells, Cells):
            values, styles = self._values(column, cells), _Styles(".,", options.decimal, decimal)
            if column.kind == "date":
                year = options.latest_year or column.latest_year
                parse = partial(parse_date, latest_year=year)
                values = list(map(as_known_date, values))
                styles = _Styles(("dmy", "mdy"), options.date_order, None)
            numbers = [styles.reading(parse, value, column) for value in values]
            cells = np.array(numbers, float)[cells.codes]
        if column.kind == "date":
            return np.where(np.isin(cells, code_moments(column.missing_codes)), np.nan, cells)
        named = [parse_number(tidy(text), decimal or ".") for text in options.missing]
        codes = [*code_numbers(column.missing_codes), *(n for n in named if n is not None)]
        return np.where(np.isin(cells, codes), np.nan, cells)

    def _values(self, column: Column, cells: Cells) -> list[Any]:
        missing = {*map(tidy, self.options.missing), *code_cells(column.missing_codes)}
        values = (tidy(v if v in column.categories else _as_utf8(v)) for v in cells.values)
        return ["" if v in missing or as_typed(v) in missing else v for v in values]


@dataclass(frozen=True)
class _Styles:
    """The ways of spelling a number or a date; the user's word; and what the format implies."""

    both: Sequence[str]
    fixed: str | None
    usual: str | None

    def reading(self, parse: Callable[[Any, str], Any], cell: Any, column: Column) -> float | None:
        if self.fixed:
            return parse(cell, self.fixed)
        if self.usual and (number := parse(cell, self.usual)) is not None:
            return number
        readings = {parse(cell, style) for style in self.both} - {None}
        if len(readings) > 1:
            doubt = (
                "--decimal . or --decimal ,"
                if column.kind == "numeric"
                else "--date-order dmy or mdy"
            )
            raise _OwnError(
                f"Column {column.name!r} has cells that can be read in two ways. Use {doubt}."
            )
        return readings.pop() if readings else None


def _as_utf8(cell: Any) -> Any:
    """One byte of Windows-1252 has a whole file read so, which must not respell the other rows."""
    if isinstance(cell, str) and not cell.isascii():
        with suppress(UnicodeError):
            return cell.encode("cp1252").decode()
    return cell


def _persons(cells: Cells) -> np.ndarray:
    """Spellings that may be one person are taken as one, and so are all blanks."""

    def person(cell: Any) -> int:
        text = as_typed(tidy(_as_utf8(cell))).casefold()
        text = "" if means_missing(text) else text.removesuffix(".0").lstrip("0")
        digest = hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest()
        return int.from_bytes(digest)

    return np.array(list(map(person, cells.values)), np.uint64)[cells.codes]
