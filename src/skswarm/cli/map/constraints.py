"""The labels, pairs and bounds that constrain ``skswarm map``, from its options to the fit."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from skswarm.cli.map.options import ConstraintOptions
from skswarm.cli.shared.arguments.settings import set_by_flag
from skswarm.cli.shared.console import note
from skswarm.cli.shared.errors import blaming
from skswarm.core.data.parse_numbers import tidy
from skswarm.core.data.table import MISSING_CODE, Column, Table, categorical
from skswarm.core.messages import listing, suggestion
from skswarm.io.tables import header
from skswarm.io.tables.pairs import read_pairs
from skswarm.io.tables.reading import ReadOptions, read_table
from skswarm.maps.swarm.constrained.conflicts import ConflictError, ConflictWarning
from skswarm.maps.swarm.constrained.constraints import are_unknown

# A spreadsheet may group a row's number by thousands, or give it decimals.
_ROW_NUMBER = re.compile(r"\+?(\d+|\d{1,3}(?:[,. '\u2019]\d{3})+)(?:[.,]0{1,2})?")
_EXPONENT = re.compile(r"\d(\.\d+)?e\+\d\d", re.I)  # as numpy.savetxt writes


class ConstraintReader(ConstraintOptions):
    def apply(self, settings: dict[str, Any], parameters: Sequence[str], method: str) -> None:
        if (given := self.described()) and "constraints" not in parameters:
            flag = next(iter(given)).replace("_", "-")
            raise ValueError(f"--{flag} does not apply to --method {method}.")
        has_pairs = self.must_link or self.cannot_link
        if self.id and not has_pairs:
            raise ValueError("--id names the rows of --must-link or --cannot-link. Give one.")
        if self.soft and not (has_pairs or self.partial_labels):
            raise ValueError("--soft applies to --partial-labels, --must-link and --cannot-link.")
        set_by_flag(settings, "--soft", "constraints", "soft" if self.soft else None)
        set_by_flag(settings, "--max-size-ratio", "max_size_ratio", self.max_size_ratio)
        set_by_flag(settings, "--min-separation", "min_separation", self.min_separation)

    def described(self) -> dict[str, Any]:
        given = {k: v.name if isinstance(v, Path) else v for k, v in vars(self).items()}
        given["soft"] = "" if self.soft else None
        return {name: value for name, value in given.items() if value is not None}

    def read(self, data: Path, options: ReadOptions, n_rows: int) -> "GivenConstraints":
        labels = ids = None
        if self.partial_labels is not None:
            with blaming("--partial-labels"):
                labels = _labels(data, options, self.partial_labels)
        if self.id is not None:
            with blaming("--id"):
                ids = read_table(data, options, only=[self.id], as_text=[self.id])
        find = _by_number(data, n_rows) if ids is None else _by_id(ids)
        files = {"must_link": self.must_link, "cannot_link": self.cannot_link}
        arguments = {name: read_pairs(path, find, note) for name, path in files.items() if path}
        if labels is not None:
            arguments["partial_labels"] = _values(*labels)
        return GivenConstraints(arguments, labels, ids)

    def without_columns(self, table: Table, data: Path) -> Table:
        """Neither the labels nor the rows' names are mapped."""
        own = header.match([name for name in (self.partial_labels, self.id) if name], table.names)
        if len(own) == len(table.names):
            raise ValueError(f"{data} has no column to map besides {listing(own)}.")
        return table.select(name for name in table.names if name not in own)


@dataclass(frozen=True)
class GivenConstraints:
    arguments: dict[str, np.ndarray]  # for ``fit``
    labels: tuple[Column, np.ndarray] | None
    ids: Table | None

    @contextmanager
    def naming_rows(self) -> Iterator[None]:
        """A conflict's rows are named as the user's files name them."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ConflictWarning)
            try:
                yield
            except ConflictError as error:
                text = error.spelled(self._name).replace("make the constraints soft", "pass --soft")
                raise ValueError(text) from None
        for said in (warning.message for warning in caught):
            note(said.spelled(self._name) if isinstance(said, ConflictError) else str(said))

    def _name(self, row: int) -> str:
        name = None if self.ids is None else _values(*self.ids.column(self.ids.names[0]))[row]
        return repr(name) if name else f"data row {row + 1}"


def _values(column: Column, codes: np.ndarray) -> np.ndarray:
    return np.array([*column.categories, None], object)[codes]


def _labels(data: Path, options: ReadOptions, name: str) -> tuple[Column, np.ndarray]:
    coded = replace(options, categorical=(name,))
    column, codes = read_table(data, coded, only=[name]).column(name)
    blank = [None] if (codes == MISSING_CODE).any() else []
    pairs = zip(column.categories, are_unknown([*column.categories, *blank]), strict=False)
    labels, codes = categorical(name, ["" if unknown else c for c, unknown in pairs], codes)
    if blank and len(labels.categories) < len(column.categories):
        note(f"Read -1 in {name!r} as no label, like an empty cell. If it is a class, rename it.")
    if (codes == MISSING_CODE).all():
        note(f"No row has a label in {name!r}.")
    folded = [str(label).casefold() for label in labels.categories]
    if len(set(folded)) < len(folded):
        alike = [c for c, f in zip(labels.categories, folded, strict=True) if folded.count(f) > 1]
        note(f"These labels differ only in letter case, but each gets a cluster: {listing(alike)}.")
    return labels, codes


def _by_number(data: Path, n_rows: int) -> Callable[[str], int]:
    def find(text: str) -> int:
        if _EXPONENT.fullmatch(text := tidy(text)):
            text = f"{float(text):.15g}"
        if not (found := _ROW_NUMBER.fullmatch(text)):
            raise ValueError(
                f"{text!r} is not a row's number. If a column names the rows, pass --id COLUMN."
            )
        if not 1 <= (number := int(re.sub(r"\D", "", found[1]))) <= n_rows:
            raise ValueError(f"there is no row {number}: {data}'s count from 1 to {n_rows:,}.")
        return number - 1

    return find


def _by_id(table: Table) -> Callable[[str], int]:
    [column] = table.names
    ids = [tidy(text or "") for text in _values(*table.column(column))]
    exact: dict[str, list[int]] = {}
    folded: dict[str, list[int]] = {}
    for row, name in enumerate(ids):
        exact.setdefault(name, []).append(row)
        folded.setdefault(name.casefold(), []).append(row)

    def find(text: str) -> int:
        if not (rows := exact.get(text := tidy(text)) or folded.get(text.casefold())):
            raise ValueError(f"no row has {text!r} in {column!r}. {suggestion(text, ids[:10_000])}")
        if len(rows) > 1:
            raise ValueError(f"{len(rows):,} rows have {text!r} in {column!r}.")
        return rows[0]

    return find
