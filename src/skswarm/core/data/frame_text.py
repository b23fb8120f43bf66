"""The text in a frame, read as the same cells in a file are."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

import numpy as np

from skswarm.core.data.cells import CellParser, Cells, Fault, Readings
from skswarm.core.data.dates import as_known_date, shown_date_order
from skswarm.core.data.missing_codes import blanked
from skswarm.core.data.parse_numbers import as_typed, is_value, means_missing, shown_decimal, tidy
from skswarm.core.data.table import Category, Column, Kind

_DIGIT = re.compile(r"\d")
_SAMPLE = 200  # distinct cells of each column, which show the frame's styles
_MOST_COUNTED = 100_000  # as many categories as a column may have across partitions
_MOST_ROWS = 1_000_000


class MisfitError(ValueError):
    """A cell is not of the kind that its column is known to have."""


class Reading(NamedTuple):
    """How a frame spells numbers and dates, and the kinds that are settled for its text."""

    decimal: str
    date_order: str | None
    kinds: Mapping[str, Kind]

    @staticmethod
    def shown_by(columns: Iterable[Sequence[Any]]) -> "Reading":
        samples = (values[:: len(values) // _SAMPLE + 1] for values in columns)
        texts = {tidy(cell) for sample in samples for cell in sample if isinstance(cell, str)}
        texts = {text for text in texts if not text[:1].isalpha()}
        return Reading(shown_decimal(texts) or ".", shown_date_order(texts), {})


class TextParser(CellParser):
    def __init__(self, reading: Reading) -> None:
        super().__init__(reading.decimal, reading.date_order)

    def column(
        self, column: Column, codes: np.ndarray, like: Column | None
    ) -> tuple[Column, np.ndarray]:
        """Categories as numbers or dates: as a known column holds, or else as they suggest."""
        name, values = column.name, [tidy(as_typed(value)) for value in column.categories]
        self.latest_year = like.latest_year if like else None
        if like and like.kind == "date":
            values = list(map(as_known_date, values))
        cells = Cells([*values, ""], np.where(codes < 0, len(values), codes))
        found = (like.kind, self.parse(name, cells, like.kind)) if like else self.infer(name, cells)
        if found is None:
            return column, codes
        return blanked(Column(name, found[0]), found[1], column.missing_codes)

    def notes(self) -> Iterator[str]:
        """Text that stays text is as the user gave it, and needs no warning."""
        return (note for note in super().notes() if not note.endswith("categories."))

    def remark_missing(self, name: str, cells: Sequence[Any]) -> None:
        """Among numbers or dates, a word for missing has no other reading to warn of."""

    def _refuse(
        self, name: str, cells: Cells, faulty: np.ndarray, problem: str, fault: Fault | None = None
    ) -> NoReturn:
        try:
            super()._refuse(name, cells, faulty, problem, fault)
        except ValueError as error:
            raise (MisfitError(str(error)) if fault == "misfit" else error) from None

    def _place(self, row: int) -> str:
        return f"data row {row + 1}"

    def _remedy(self, fault: Fault, name: str, row: int) -> str:
        if fault == "decimal mark":
            return "Convert the column to numbers to change that."
        if fault in ("date order", "century"):
            return "Convert the column to dates, as with pandas.to_datetime and a format."
        return (
            "Correct it, or make it missing. If the column holds categories, give it a "
            "categorical type or name it in categorical_features when you fit."
        )

    def _found(self, style: str) -> None:
        """A frame has no other files to tell."""


def may_be_values(categories: Sequence[Category]) -> bool:
    """A quick test that spares most columns of words from being parsed."""
    text = "".join(map(str, categories))
    return text.isspace() or _DIGIT.search(text) is not None


def first_word(categories: Sequence[Category]) -> Category | None:
    """What keeps some text from being numbers or dates, to show in a message."""
    texts = (cell for cell in categories if isinstance(cell, str))
    return next((t for t in texts if not (is_value(t) or means_missing(tidy(t)))), None)


@dataclass(frozen=True)
class TextCounts:
    """How often each cell occurs in the text columns of some partitions."""

    columns: dict[str, Counter[Category]]

    def __add__(self, other: "TextCounts") -> "TextCounts":
        joint = {}
        for name in self.columns | other.columns:
            counts = self.columns.get(name, Counter()) + other.columns.get(name, Counter())
            joint[name] = Counter(dict(counts.most_common(_MOST_COUNTED)))
        return TextCounts(joint)

    def reading(self) -> Reading:
        """What the whole frame would give, which no one partition can tell."""
        reading = Reading.shown_by([*counts] for counts in self.columns.values())
        judge, kinds = _KindFinder(reading), {}
        for name, counts in self.columns.items():
            times = np.array([*counts.values()]) * min(1, _MOST_ROWS / max(1, counts.total()))
            codes = np.repeat(np.arange(len(counts)), np.ceil(times).astype(np.intp))
            kinds[name] = judge.column(Column(name, "nominal", (*counts,)), codes, None)[0].kind
        return reading._replace(kinds=kinds)


class _KindFinder(TextParser):
    """Leaves a faulty cell to its partition, which can say where it is."""

    def parse(
        self, name: str, cells: Cells, kind: Kind, readings: Readings | None = None
    ) -> np.ndarray:
        return np.zeros(0)
