"""The work of ``skswarm compare``: from its options to a comparison."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from skswarm.cli.compare.methods import choose_methods
from skswarm.cli.compare.options import CompareOptions
from skswarm.cli.shared.arguments.paths import contents
from skswarm.cli.shared.arguments.settings import described
from skswarm.cli.shared.console import note, print_result, progress_bar
from skswarm.cli.shared.errors import blaming
from skswarm.cli.shared.fitting.job import Job
from skswarm.cli.shared.fitting.steps import (
    note_giveaways,
    note_stacked,
    noting_compilation,
    screen,
)
from skswarm.cli.shared.tables.columns import find_column, read_ordered, refuse_ignored
from skswarm.cli.shared.tables.labelled import LabelledFile, column_weights, weight_flag
from skswarm.cli.shared.tables.tasks import choose_task
from skswarm.core.data.table import Table
from skswarm.core.files import write_files
from skswarm.core.messages import suggestion
from skswarm.io.tables import header
from skswarm.io.tables.multifile.listing import is_several
from skswarm.io.tables.reading import read_names
from skswarm.study.comparison import Comparison, Task
from skswarm.study.estimators import compare
from skswarm.study.variants import BASE

_FOLDS = 10


class UnlabelledFile(NamedTuple):
    """A table without a target. Rows with a count of 0 are gone from it."""

    path: Path
    table: Table
    features: Table
    counts: np.ndarray | None

    @staticmethod
    def of(path: Path, table: Table, count: str | None) -> "UnlabelledFile":
        if count is None:
            return UnlabelledFile(path, table, table, None)
        count = find_column(count, table, "--count")
        counts = column_weights(table, count, np.ones(len(table), bool), counted=True)
        if not counts.any():
            raise ValueError(f"Every count in {count!r} is 0.")
        table = table.take(counts > 0)
        features = table.select(name for name in table.names if name != count)
        return UnlabelledFile(path, table, features, counts[counts > 0])


@dataclass(frozen=True, kw_only=True)
class CompareJob(CompareOptions, Job[Sequence[Path]]):
    @property
    def counted(self) -> bool:
        return self.count is not None

    def run(self) -> None:
        (comparison, ignored), control = self._compared(), BASE if self.vary else None
        files = {}
        if self.output is not None or self.report is not None:
            from skswarm.report.comparisons.page import comparison_csv, comparison_page

            files = contents(
                (self.output, lambda: "".join(comparison_csv(comparison))),
                (
                    self.report,
                    lambda: comparison_page(comparison, control, ignored, self._described()),
                ),
            )
        print_result([comparison.summary(control), "\n"])  # first, should the disk be full
        write_files(files)

    def _compared(self) -> tuple[Comparison, dict[str, str]]:
        """The comparison, and why columns were left out. All is read before anything is fitted."""
        task: Task | None = self.task if self.target else "clustering"
        for flag, given in (("--folds", self.folds), ("--scoring", self.target and self.scoring)):
            if task == "clustering" and given:
                raise ValueError(f"{flag} does not apply to clustering, which holds out no rows.")
        if not self.target and self.weight is not None:
            raise ValueError("Clustering takes --count, but no relative --weight.")
        if task != self.task:
            note("There is no --target, so clusterings are compared.")
        sources = dict(zip(_names(self.data), self._sources(), strict=True))
        task = task or _shared_task(sources)
        methods = choose_methods(self.method, task, self.settings, self.vary, bool(self.target))
        datasets: dict[str, tuple[Table, np.ndarray | None]] = {}
        ignored = dict.fromkeys(self.options.ignore, "named with --ignore")
        weights, sizes = {}, []
        for name, source in sources.items():
            used = header.match(self.use, source.table.names)
            unusable = screen(source.features, used, source.counts)
            ignored |= {f"{column} in {name}": reason for column, reason in unusable.items()}
            if not (columns := [c for c in source.features.names if c not in unusable]):
                raise ValueError(f"{source.path} has no column left to learn from.")
            if isinstance(source, UnlabelledFile):
                datasets[name] = source.features.select(columns), None
                sizes.append(len(source.table))
                if source.counts is not None:
                    weights[name] = source.counts
                continue
            with blaming(source.path):
                rows = (source.value_sample if task == "regression" else source.sample)(columns)
            datasets[name] = rows.X, rows.labels
            sizes.append(rows.n_rows)
            if rows.weights is not None:
                weights[name] = rows.weights
            where = f" in {name}" if len(sources) > 1 else ""
            note_giveaways(rows, columns, where)
            if task != "clustering":
                note_stacked(rows, "give their groups to skswarm.study.compare", where)
        with noting_compilation(), progress_bar("Comparing") as advance:
            try:
                comparison = compare(
                    methods,
                    datasets,
                    counts=weights if self.counted else None,
                    weights=None if self.counted else weights,
                    cv=self.folds or min(_FOLDS, max(2, min(sizes))),
                    n_repeats=self.repeats,
                    scoring=self.scoring,
                    max_evals=self.max_evals,
                    checkpoint=self.checkpoint,
                    progress=advance,
                    random_state=self.seed,
                    n_jobs=self.jobs,
                )
            except KeyboardInterrupt:
                if self.checkpoint is not None:
                    note("The finished fits are kept. Run the same command again to resume.")
                raise
        return comparison, ignored

    def _described(self) -> list[tuple[str, str]]:
        first = "target", "method", "vary", "weight", "count"
        shaping = "task", "folds", "repeats", "scoring", "max_evals", "seed", "use", "ordinal"
        before, after = ({flag: getattr(self, flag) for flag in part} for part in (first, shaping))
        return described(before | {"set": self.settings} | after | vars(self.options))

    def _sources(self) -> list[LabelledFile | UnlabelledFile]:
        """An option that names a column applies to the tables that have it."""
        refuse_ignored("--target", self.target, self.options)
        weights = [name for name in (self.weight, self.count) if name is not None]
        refuse_ignored(weight_flag(self.counted), weights, self.options)
        orders = self._checked_orders()
        headers = [read_names(path, self.options) for path in self.data]
        for flag, names in (
            ("--ignore", self.options.ignore),
            ("--categorical", self.options.categorical),
            ("--date", self.options.date),
            ("--ordinal", [order.name for order in orders]),
            ("--use", self.use),
            (weight_flag(self.counted), weights),
        ):
            for name in names:
                if not any(header.match([name], found) for found in headers):
                    hint = suggestion(name, [column for found in headers for column in found])
                    raise ValueError(f"{flag}: no table has a column {name!r}. {hint}")
        sources: list[LabelledFile | UnlabelledFile] = []
        for path, found in zip(self.data, headers, strict=True):
            options = replace(
                self.options,
                ignore=_among(self.options.ignore, found),
                categorical=_among(self.options.categorical, found),
                date=_among(self.options.date, found),
            )
            try:
                with note.collected() as said:
                    known = [order for order in orders if _among([order.name], found)]
                    table = read_ordered(path, options, known)
            except ValueError as error:
                if not is_several(path):
                    raise
                raise ValueError(
                    f"{error} {path} is read as one table. For a data set from each of its files, "
                    "give each as an argument, or a glob without quotes."
                ) from None
            for line in said:
                note(line if len(self.data) == 1 or path.name in line else f"{path}: {line}")
            target = next(iter((*_among(self.target, found), *self.target)), None)
            weight = next(iter(_among(weights, found)), None)
            with blaming(path):
                sources.append(
                    UnlabelledFile.of(path, table, weight)
                    if target is None
                    else LabelledFile.of(path, options, table, target, weight, self.counted)
                )
        return sources


def _among(typed: Sequence[str], columns: Sequence[str]) -> tuple[str, ...]:
    return tuple(name for name in typed if header.match([name], columns))


def _names(paths: Sequence[Path]) -> list[str]:
    """Each table's file name or, where that is shared, its path."""
    resolved = [path.resolve() for path in paths]
    for path in paths:
        if resolved.count(path.resolve()) > 1:
            raise ValueError(f"{path} is given twice, and would count twice in the tests.")
    names = [path.name for path in paths]
    return [p.name if names.count(p.name) == 1 and p.name else str(p) for p in paths]


def _shared_task(sources: dict[str, Any]) -> Task:
    tasks: dict[Task, str] = {}
    for name, source in sources.items():
        with blaming(source.path):
            column, cells = source.table.column(source.target)
            task = choose_task(column, cells, None, source.counts)
        tasks.setdefault(task, name)
    if len(tasks) > 1:
        raise ValueError(
            f"The target holds classes in {tasks['classification']}, but numbers in "
            f"{tasks['regression']}. Compare them apart, or settle it with --task."
        )
    return next(iter(tasks))
