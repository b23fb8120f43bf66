"""The job of ``skswarm rules`` and its rows on a cluster, where no process holds the table."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial, reduce
from pathlib import Path
from typing import Any

import numpy as np

from skswarm.cli.rules.column_stats import ColumnStats
from skswarm.cli.rules.forms import Costs
from skswarm.cli.rules.job import Rows, RuleJob
from skswarm.cli.rules.preparation import Mapped, Named, Preparation
from skswarm.cli.rules.roles import found_roles
from skswarm.cli.shared.console import note, progress_bar
from skswarm.cli.shared.errors import blaming
from skswarm.cli.shared.fitting.steps import note_ignored
from skswarm.cli.shared.tables.held_out import HeldOutFile
from skswarm.cli.shared.tables.labelled import target_and_weight, target_numbers
from skswarm.cli.shared.tables.parts import each_part, parts_of
from skswarm.cli.shared.tables.tasks import Task, task_of_values
from skswarm.core.data.appending import appended
from skswarm.core.data.table import Column, Table
from skswarm.core.data.value_counts import ValueCounts
from skswarm.core.partitions import summed
from skswarm.distributed.checkpoints import checkpoint
from skswarm.distributed.cluster import Cluster
from skswarm.distributed.files import agreed_parts
from skswarm.evaluation.audit import Audit, audited, planned
from skswarm.evaluation.baselines import baselines, rows_to_learn_from
from skswarm.evaluation.choice import Choice
from skswarm.evaluation.cutoffs import AS_LEARNED, Decision
from skswarm.evaluation.estimates import Estimate, fitted_on, for_part, unless_failing
from skswarm.evaluation.holdout import HoldOut
from skswarm.evaluation.measures import ClassScores
from skswarm.evaluation.residuals import Errors, Residuals
from skswarm.evaluation.sample import Sample
from skswarm.io.tables import header
from skswarm.io.tables.multifile.parts import Part
from skswarm.io.tables.reading import read_table
from skswarm.report.wording import count

_OTHER_CLASSES = "(other)"
_MOST_CLASSES = 4096  # Past this, a summary of numbers may join neighbouring values.
_FEWEST_ROWS_TO_HOLD_OUT = 100  # A random fifth of fewer may be empty.
_SAMPLE_ROWS, _MOST_BASELINE_ROWS = 5_000, 100_000
_NO_REPORT = "--report of a regression plots single rows, so it runs on no cluster."


@dataclass(frozen=True, kw_only=True)
class ClusterJob(RuleJob):
    cluster: Cluster
    checkpoint: Path | None

    def obstacle(self) -> str | None:
        """An option that needs the rows in one place."""
        if not self._learner(method := self._checked_method())._TAKES_PARTITIONS:
            return f"--method {method}"
        return "--score" if self.score is not None else None

    @contextmanager
    def _opened(self, orders: Sequence[Column], text_labels: bool) -> Iterator[Rows]:
        if obstacle := self.obstacle():
            raise ValueError(f"{obstacle} needs the table in memory, so it runs on no cluster.")
        implied = self._implied_task(self._checked_method())
        if self.has_report and implied and implied[0] == "regression":
            raise ValueError(_NO_REPORT)
        test_parts = [] if self.test is None else parts_of(self.test.path, self.test.options)
        keeping = nullcontext() if self.checkpoint is None else checkpoint(self.checkpoint)
        with self.cluster.connected(note), keeping:
            yield RowsOnCluster(self, orders, test_parts)


class RowsOnCluster:
    """As ``job.Rows``, from sums over the partitions. A report has no other sizes here."""

    def __init__(self, job: RuleJob, orders: Sequence[Column], test_parts: Sequence[Part]) -> None:
        self._job, self._orders, self._test_parts = job, orders, test_parts
        self._classes: list[Any] | None = None
        coded = (*job.options.categorical, *(order.name for order in orders))
        typed = job.target, job.weight, job.counted
        with progress_bar("Reading"):
            self._files = agreed_parts(job.data, replace(job.reading, categorical=coded), note)
            stats = self._files.partitions().total(partial(ColumnStats.of, job.data, *typed))
        self._stats, names = stats, list(stats.profiles)
        self.target, self._weight = target_and_weight(job.data, names, *typed)
        self.features = [name for name in names if name not in (self.target, self._weight)]
        self.roles = found_roles(job.roles, self.features, (self.target, self._weight))
        if not stats.n_rows:
            raise ValueError(f"No row of {job.data} has a value for the target {self.target!r}.")
        if stats.n_weightless and not job.counted:
            note(f"Left out {count(stats.n_weightless, 'row')} of {job.data} of weight 0.")
        summary = stats.weighted if job.counted else stats.target
        self._values = summary.values or ValueCounts.of(np.zeros(0))

    def task(self, implied: tuple[Task, str] | None) -> Task:
        column = self._stats.target.whole_column
        return task_of_values(column, self._values.low, self._values.weight, implied)

    def read_values(self) -> None:
        target_numbers(self._stats.target.whole_column, np.zeros(0, np.intp))
        if self._job.has_report:
            raise ValueError(_NO_REPORT)

    def read_classes(self) -> tuple[np.ndarray, np.ndarray]:
        if len(self._values.low) > _MOST_CLASSES:
            raise ValueError(f"The target {self.target!r} has too many values to be classes.")
        totals = self._stats.class_totals()
        self._classes = list(totals)
        return np.array(self._classes, object), np.array(list(totals.values()))

    def written(self, text: str, for_search: bool, costs: Costs) -> tuple[Any, list[str]]:
        """They stay text, as only the learner's first round finds the columns' categories."""
        text = self._job.form.search_text(text, self.features, of_numbers=self._classes is None)
        words = re.sub(r"(?m)^\s*#.*", "", text)
        return text, [n for n in self.features if re.search(rf"(?<!\w){re.escape(n)}(?!\w)", words)]

    def screened(self, wanted: Collection[str]) -> dict[str, str]:
        reasons = {name: self._stats.profiles[name].reason(name) for name in self.features}
        ignored = {name: why for name, why in reasons.items() if why and name not in wanted}
        note_ignored(ignored)
        return ignored

    def select(self, names: Sequence[str]) -> tuple[Any, ...]:
        if not names:
            note("No column is left to learn from, so there is only a default rule.")
        read_names = {*names, *self.roles.names}
        orders = [order for order in self._orders if header.match([order.name], read_names)]
        self._preparation = Preparation(
            names, self.target, self._weight, self._classes, orders, self._job.counted, self.roles
        )
        self._data = Mapped(self._files, self._preparation)
        if (file := self._job.test) is not None:  # Now, so that a missing column costs no search.
            only = self._preparation.wanted
            read = partial(read_table, options=file.options, only=only, as_text=only)
            with file.explaining():
                next(each_part(self._test_parts, read), None)
        if self.roles.names:  # Now too, so that a column that is of no use costs no search.
            aside = self.sample.aside
            if file is None:
                aside.check_splits()
        return self._learnable(self._data)

    @cached_property
    def _spaced_rows(self) -> Table:
        return self._spaced(self._data, _SAMPLE_ROWS)

    @cached_property
    def sample(self) -> Any:
        return self._preparation.sample(self._spaced_rows)

    def scores(self, rules: Any) -> ClassScores:
        return self._scored(self._data, rules)[0]

    def judge(
        self, model: Any, choice: Choice, with_sizes: bool, decision: Decision
    ) -> dict[str, Any]:
        rules, test = model.rules_, self._job.test
        with progress_bar("Counting"):
            audits = planned(self.sample.aside.audited)
            is_small = test is None and self._stats.n_rows < _FEWEST_ROWS_TO_HOLD_OUT
            counted, own = self._scored(self._data, rules, audits * is_small, decision)
        estimate = Estimate("training", counted, audits=own)
        if test is not None:
            scores, own = self._tested(test, rules.source_columns, rules, audits, decision)
            score = partial(self._tested, test, model.columns_)
            others = self._others(model, self._data, score, decision)
            estimate = Estimate("test", scores, audits=own, **others)
        elif counted.n_rows >= _FEWEST_ROWS_TO_HOLD_OUT:
            estimate = self._held_out(model, choice, audits, decision)
        estimate = replace(estimate, group=self.roles.group)
        classes = (
            self._classes and [*self._classes, _OTHER_CLASSES][: len(estimate.scores.confusion)]
        )
        return {"sample": self.sample, "classes": classes, "estimate": estimate, "counted": counted}

    def _scoring(self, rules: Any, audits: Sequence[Audit], decision: Decision) -> Any:
        mean = self._stats.target_sum / self._stats.total_weight
        return partial(_scores, self._preparation, rules, mean, audits, decision.label)

    def _scored(
        self,
        rows: Mapped,
        model: Any,
        audits: Sequence[Audit] = (),
        decision: Decision = AS_LEARNED,
    ) -> tuple[Any, Sequence[Audit]]:
        scores, found = rows.partitions().total(self._scoring(model, audits, decision))
        return _learned_classes(scores), found

    def _spaced(self, rows: Mapped, most: int) -> Table:
        spaced = partial(self._preparation.spaced, -(-self._stats.n_rows // most))
        return reduce(appended, rows.partitions().total(spaced))

    def _learnable(self, rows: Mapped) -> tuple[Any, ...]:
        """The arguments of ``fit``."""
        return Mapped(rows, self._preparation.learnable), self.target, self._weight

    def _others(
        self, model: Any, seen: Mapped, score: Callable[[Any], Any], decision: Decision
    ) -> dict[str, Any]:
        """The scores of the baselines, which learn here from as many rows as they would take."""
        most = min(rows_to_learn_from(len(self.sample.X.columns)), _MOST_BASELINE_ROWS)
        largest = self._stats.n_rows // len(self._files.parts)
        rows = cache(lambda: self._preparation.sample(self._spaced(seen, most)))

        def judged(other: Any) -> Any:
            return score(decision.applied(fitted_on(other, rows()), rows()))[0]

        others = baselines(model, self.sample, largest, self._job.form.has_rival)
        with progress_bar("Scoring a baseline"):
            return {name: unless_failing(partial(judged, each)) for name, each in others.items()}

    def _held_out(
        self, model: Any, choice: Choice, audits: Sequence[Audit], decision: Decision
    ) -> Estimate:
        holdout = HoldOut.of(self.sample, model.rules_.source_columns, self._job.seed)
        seen, unseen = (
            Mapped(self._data, partial(self._preparation.side, holdout, is_test))
            for is_test in (False, True)
        )
        with progress_bar("Estimating on unseen rows"):
            rules = choice.of(for_part(model).fit(*self._learnable(seen)))
            training = cache(lambda fitted: self._scored(seen, fitted)[0])
            cut = decision.applied(rules, training)
            scores, own = self._scored(unseen, cut, audits, decision)
            fits = []
            if self._job.has_report and self._classes and len(self._classes) == 2:
                position = self._classes.index(decision.label)
                fits = [(training(rules).histograms[position], scores.histograms[position])]
        others = self._others(model, seen, partial(self._scored, unseen), decision)
        return Estimate("holdout", scores, time=holdout.time, audits=own, fits=fits, **others)

    def _tested(
        self,
        file: HeldOutFile,
        columns: Sequence[Column],
        model: Any,
        audits: Sequence[Audit] = (),
        decision: Decision = AS_LEARNED,
    ) -> tuple[Any, Sequence[Audit]]:
        """The test rows are read here, a part at a time: no worker need see them."""
        target, classes, scoring = (
            self.target,
            self._classes,
            self._scoring(model, audits, decision),
        )
        like = [
            *columns,
            Column(target, "nominal" if classes else "numeric", (*(classes or ()),)),
        ]
        like += [Column(self._weight, "numeric")] if self._weight else []
        others = [name for name in self.roles.names if all(c.name != name for c in columns)]
        like += self._spaced_rows.select(others).columns
        only = [column.name for column in like]

        def score(part: Part) -> tuple[Any, int, int]:
            table = read_table(part, file.options, like=like, only=only, note=note)
            n_others = (table.column(target)[1] >= len(classes)).sum() if classes else 0
            with blaming(part):
                return scoring((part.name, table)), int(table.missing(target).sum()), int(n_others)

        with progress_bar("Testing"), file.explaining():
            found, n_unlabelled, n_others = summed(each_part(self._test_parts, score)) or (
                None,
                0,
                0,
            )
        if found is None:
            raise ValueError(f"No row of {file.path} has a value for the target {target!r}.")
        scores, own = found
        if n_unlabelled:
            note(f"Left out {count(n_unlabelled, 'row')} of {file.path} without a target.")
        file.note_if_training(self._job.data, self._job.options)
        if classes and scores.class_totals[-1]:
            if not scores.class_totals[:-1].any():
                raise ValueError(f"{file.path.name} has none of the classes that were learned.")
            rows = count(n_others, "row")
            note(f"{file.path.name} has {rows} of other classes, counted as errors.")
        return _learned_classes(scores), own


def _scores(
    preparation: Preparation,
    rules: Any,
    mean: float,
    audits: Sequence[Audit],
    label: Any,
    part: Named,
) -> Any:
    if not len(sample := preparation.sample(part[1])):
        return None
    found = audited(audits, rules, sample, label)
    if isinstance(sample, Sample):
        return ClassScores.of(rules, sample), found
    return Errors(Residuals.of(rules, sample, mean).sums), found


def _learned_classes(scores: Any) -> Any:
    """Without the class that stands for all others, unless it has rows."""
    is_spare = isinstance(scores, ClassScores) and not scores.class_totals[-1]
    return scores.without_last_class() if is_spare else scores
