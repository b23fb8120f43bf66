"""Reading tables with a target into samples."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from skswarm.cli.shared.console import note
from skswarm.cli.shared.errors import blaming
from skswarm.cli.shared.tables.columns import find_name, read_ordered
from skswarm.cli.shared.tables.held_out import HeldOutFile
from skswarm.cli.shared.tables.model_input import note_unseen_categories
from skswarm.core.data.table import (
    MISSING_CODE,
    Category,
    Column,
    Table,
    format_date,
    from_seconds,
    numbers_as_categories,
)
from skswarm.core.data.validation import check_weights, target_values
from skswarm.core.data.weights import MAX_TOTAL_COUNT
from skswarm.core.messages import listing, suggestion
from skswarm.evaluation.aside import Roles
from skswarm.evaluation.sample import Sample, ValueSample
from skswarm.io.tables.reading import ReadOptions, read_table
from skswarm.report.wording import count


@dataclass(frozen=True)
class LabelledFile:
    """A table as it was read, and the names of the columns that label and weigh its rows."""

    path: Path
    options: ReadOptions
    table: Table
    target: str
    weight: str | None
    known: Sequence[Category] = ()  # the classes of a stream's earlier batches
    counted: bool = False  # whether the weights are counts
    roles: Roles = Roles()  # noqa: RUF009 (it is frozen)

    @staticmethod
    def read(
        path: Path,
        options: ReadOptions,
        target: str,
        weight: str | None,
        orders: Sequence[Column],
        text_labels: bool = False,
        counted: bool = False,
    ) -> "LabelledFile":
        """With ``text_labels``, labels such as 1.1 and 1.10 are not numbers, and stay apart."""
        table = read_ordered(path, options, orders, [target] if text_labels else [])
        return LabelledFile.of(path, options, table, target, weight, counted)

    @staticmethod
    def of(
        path: Path,
        options: ReadOptions,
        table: Table,
        target: str,
        weight: str | None,
        counted: bool = False,
    ) -> "LabelledFile":
        target, weight = target_and_weight(path, table.names, target, weight, counted)
        if weight is not None and not counted:
            _note_whole_weights(*table.column(weight))
        return LabelledFile(path, options, table, target, weight, counted=counted)

    @property
    def features(self) -> Table:
        return self.table.select(n for n in self.table.names if n not in (self.target, self.weight))

    @property
    def counts(self) -> np.ndarray | None:
        """How many rows each of the table's stands for. One without a target stands for none."""
        return self._weights(~self.table.missing(self.target)) if self.counted else None

    def sample(self, names: Collection[str], known: Sequence[Category] = ()) -> Sample:
        """Some columns of the rows that have a label and a weight. ``known`` classes come first."""
        known = known or self.known
        labels, codes = class_labels(*self.table.column(self.target))
        kept, weights = self._usable(codes != MISSING_CODE)
        classes, y = _classes(labels, codes, kept, known)
        sizes = np.bincount(
            y[kept], weights[kept] if self.counted and weights is not None else None
        )
        if not known and (lone := classes[sizes == 1].tolist()):
            note(f"These classes have only one row, so check their spelling: {listing(lone)}.")
        return self._rows(Sample(self.table.select(names), y, classes, weights), kept)

    def test_sample(self, file: HeldOutFile, training: Any, names: Collection[str]) -> Any:
        """The other file's rows, as a sample of the same kind as ``training``."""
        other, path = self._other(file, names), file.path
        if isinstance(training, ValueSample):
            with blaming(path):
                return other.value_sample(names)
        known = training.classes.tolist()
        with blaming(path):
            test = other.sample(names, known)
        if strangers := test.classes.tolist()[len(known) :]:
            if (test.y >= len(known)).all():
                raise ValueError(
                    f"{path} has none of the classes of {self.path}: "
                    f"it has {listing(strangers)} instead of {listing(known)}."
                )
            note(f"Only {path} has the classes {listing(strangers)}. Their rows count as errors.")
        return test

    def value_sample(self, names: Collection[str]) -> ValueSample:
        """Some columns of the rows that have a number as their target, and a weight."""
        values = target_numbers(*self.table.column(self.target))
        kept, weights = self._usable(~np.isnan(values))
        target_values(np.where(kept, values, 0), len(values))
        return self._rows(ValueSample(self.table.select(names), values, weights), kept)

    def _rows(self, sample: Any, kept: np.ndarray) -> Any:
        sample = replace(sample, aside=self.roles.read(self.table))
        return (sample if kept.all() else sample.take(kept)).reading_weights(self.counted)

    def _other(self, file: HeldOutFile, names: Collection[str]) -> "LabelledFile":
        """Read another file with this one's columns. It needs the target and the named ones."""
        needed = [*names, self.target, *filter(None, [self.weight]), *self.roles.names]
        only = list(dict.fromkeys(needed))
        with file.explaining():
            table = read_table(
                file.path, file.options, like=self.table.columns, only=only, note=note
            )
        file.note_if_training(self.path, self.options)
        trained = self.table.select(names).columns
        note_unseen_categories(trained, table, f"In {file.path}, they are in no listed set.")
        return replace(self, path=file.path, table=table)

    def _usable(self, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """Those of the rows with a target that have a weight too, and all rows' weights."""
        if not kept.any():
            raise ValueError(f"No row of {self.path} has a value for the target {self.target!r}.")
        if not kept.all():
            note(
                f"Left out {count((~kept).sum(), 'row')} of {self.path} without a target. "
                f"The first is data row {kept.argmin() + 1:,}."
            )
        weights = self._weights(kept)
        if weights is not None and not weights[kept].all():
            if not self.counted:
                rows = count((weights[kept] == 0).sum(), "row")
                note(f"Left out {rows} of {self.path} of weight 0.")
            kept &= weights > 0
        return kept, weights

    def _weights(self, labelled: np.ndarray) -> np.ndarray | None:
        if self.weight is None:
            return None
        weights = column_weights(self.table, self.weight, labelled, self.counted)
        with blaming(f"Column {self.weight!r}"):
            return check_weights(weights, len(weights))


def target_and_weight(
    path: Path, names: Sequence[str], target: str, weight: str | None, counted: bool
) -> tuple[str, str | None]:
    """The two columns as the table names them. There must be a third."""
    target = find_name(target, names, "--target")
    weight = None if weight is None else find_name(weight, names, weight_flag(counted))
    if target == weight:
        raise ValueError(
            f"{target!r} cannot be both the target and the {weight_flag(counted)[2:]}."
        )
    if set(names) <= {target, weight}:
        raise ValueError(f"{path} has no column to learn from besides {listing(names)}.")
    return target, weight


def column_weights(table: Table, name: str, labelled: np.ndarray, counted: bool) -> np.ndarray:
    """Zero for a row without a target. In one partition of a table, all may be zero."""
    column, cells = table.column(name)
    if column.kind != "numeric":
        raise ValueError(f"{weight_flag(counted)}: {name!r} must hold only numbers.")
    if (weights := np.where(labelled, cells, 0)).any():
        with blaming(f"Column {name!r}"):
            check_weights(weights, len(weights))
    if counted:
        _check_counts(weights, name)
    return weights


def _note_whole_weights(column: Column, cells: np.ndarray) -> None:
    if column.kind == "numeric" and (cells > 1).any() and not (cells % 1 > 0).any():
        note(
            f"--weight takes {column.name!r} as relative, so each line is one observation. If it "
            "says how many rows a line stands for, use --count instead."
        )


def weight_flag(counted: bool) -> str:
    return "--count" if counted else "--weight"


def _check_counts(cells: np.ndarray, name: str) -> None:
    if len(fractions := cells[cells % 1 > 0]):
        raise ValueError(
            f"--count takes whole numbers, but {name!r} holds {fractions[0]}. "
            "If only the ratios matter, use --weight."
        )
    if (total := np.nansum(cells)) > MAX_TOTAL_COUNT:
        raise ValueError(
            f"The counts of {name!r} stand for {total:.3g} rows, and the limit is "
            f"{MAX_TOTAL_COUNT:.0e}. If they are not counts, use --weight."
        )


def find_class(typed: str, classes: np.ndarray, flag: str) -> int:
    """The position of the class that a user typed."""
    labels = classes.tolist()
    for position, label in enumerate(labels):
        if str(label) == typed:
            return position
    for position, label in enumerate(labels):
        if not isinstance(label, str) and typed.strip().lower() in _spellings(label):
            return position
    raise ValueError(f"{flag}: the target has no class {typed!r}. {suggestion(typed, labels)}")


def _spellings(label: Any) -> tuple[str, ...]:
    return str(label).lower(), f"{label}.0", f"+{label}"


def target_numbers(column: Column, cells: np.ndarray) -> np.ndarray:
    """A target as numbers, also where a file declares its numbers to be categories."""
    if column.kind == "numeric":
        return cells
    texts = [category for category in column.categories if isinstance(category, str)]
    if column.kind == "date" or texts:
        words = [text for text in texts if any(map(str.isalpha, text)) or len(text) == 1] or texts
        held = f"text, such as {words[0]!r}" if texts else "dates"
        hint = " If that marks an empty cell, name it with --missing." if words != texts else ""
        raise ValueError(
            f"A regression needs numbers, but the target {column.name!r} holds {held}.{hint}"
        )
    return np.array([*column.categories, np.nan], np.float64)[cells]


def class_labels(column: Column, cells: np.ndarray) -> tuple[Sequence[Category], np.ndarray]:
    """The distinct labels, and each row's index into them."""
    if column.is_categorical:
        return column.categories, cells
    coded, codes = numbers_as_categories(column.name, cells)
    if column.kind == "date":
        return [format_date(from_seconds(float(moment))) for moment in coded.categories], codes
    return coded.categories, codes


def estimator_labels(labels: Sequence[Category]) -> list[Category]:
    """scikit-learn takes neither fractions nor mixed types as classes, so those become text."""
    return list(labels if {*map(type, labels)} in ({int}, {bool}) else map(str, labels))


def _classes(
    labels: Sequence[Category], codes: np.ndarray, kept: np.ndarray, known: Sequence[Category]
) -> tuple[np.ndarray, np.ndarray]:
    """The known classes, then the kept rows' others in an estimator's order; each row's index."""
    used = estimator_labels([*known, *(labels[code] for code in np.unique(codes[kept]))])
    spelled = {str(label) for label in known}
    classes = [*known, *sorted(label for label in used if str(label) not in spelled)]
    position = {str(label): i for i, label in enumerate(classes)}
    recode = np.array([position.get(str(label), MISSING_CODE) for label in labels])
    as_objects = any(isinstance(label, str) for label in classes)
    return np.array(classes, object if as_objects else None), recode[codes]
