"""The work of ``skswarm rules`` on a cluster, where no process holds the table."""

import re
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone

from skswarm.cli.cluster import Cluster
from skswarm.cli.columns import find_name, refuse_ignored
from skswarm.cli.console import note, progress_bar
from skswarm.cli.errors import blaming
from skswarm.cli.fitting import fit, note_giveaways, note_ignored
from skswarm.cli.held_out import HeldOutFile
from skswarm.cli.labelled import target_numbers
from skswarm.cli.parts import each_part, parts_of
from skswarm.cli.rules.column_stats import ColumnStats
from skswarm.cli.rules.job import RuleJob, new_learner
from skswarm.cli.rules.preparation import Preparation, Prepared, Side, spaced_sample, usable_rows
from skswarm.cli.rules.rule_files import as_list, read_rule_file, with_names
from skswarm.cli.rules.targets import ClassChoices, value_knowledge
from skswarm.cli.settings import (
    parse_direction,
    parse_settings,
    trying_settings,
    without_ignored,
)
from skswarm.cli.tasks import task_of_values
from skswarm.core.data.table import Column, Table
from skswarm.core.data.value_counts import ValueCounts
from skswarm.core.partitions import summed
from skswarm.distributed import checkpoint
from skswarm.distributed.files import agreed_parts
from skswarm.evaluation.counted import CountedRows, Errors, class_sums, error_sums, tally_of
from skswarm.evaluation.estimates import Estimate
from skswarm.evaluation.holdout import HoldOut
from skswarm.evaluation.rule_study import RuleStudy, ValueStudy
from skswarm.io.tables import header
from skswarm.io.tables.multifile.parts import Part
from skswarm.io.tables.reading import read_table
from skswarm.report.wording import count

_METHODS = "swarm", "swarm-regressor"
_OTHER_CLASSES = "(other)"
_MOST_CLASSES = 4096  # Past this, a summary of numbers may join neighbouring values.
_FEWEST_ROWS_TO_HOLD_OUT = 100  # A random fifth of fewer may be empty.

Statistic = Callable[[Table, np.ndarray, np.ndarray | None], np.ndarray]


@dataclass(frozen=True, kw_only=True)
class PartitionedJob(RuleJob):
    cluster: Cluster
    checkpoint: Path | None

    def obstacle(self) -> str | None:
        """An option that needs the rows in one place."""
        if (method := self._checked_method()) not in _METHODS:
            return f"--method {method}"
        return "--score" if self.score is not None else None

    def run(self, with_sizes: bool) -> tuple[Any, RuleStudy | ValueStudy]:
        """``with_sizes`` means that a report is wanted, which here has no other sizes."""
        if obstacle := self.obstacle():
            raise ValueError(f"{obstacle} needs the table in memory, so it runs on no cluster.")
        implied = self._implied_task(self._checked_method())
        if with_sizes and implied and implied[0] == "regression":
            _refuse_value_report()
        orders = self._checked_orders()
        for flag, names in (
            ("--target", [self.target]),
            (self.weight_flag, [self.weight] if self.weight else []),
            ("--monotone", [parse_direction(item)[0] for item in self.monotone]),
        ):
            refuse_ignored(flag, names, self.options)
        written = self._written_text()
        test_parts = [] if self.test is None else parts_of(self.test.path, self.test.options)
        coded = (*self.options.categorical, *(order.name for order in orders))
        options = replace(self.options, categorical=coded)
        keeping = nullcontext() if self.checkpoint is None else checkpoint(self.checkpoint)

        with self.cluster.connected(), keeping:
            with progress_bar("Reading"):
                source = agreed_parts(self.data, options, note)
                census = ColumnStats.of(source.partitions(), self.target, self.weight, self.counted)
            choices = self._choices(census, implied)
            if with_sizes and choices is None:
                _refuse_value_report()
            model, preparation, ignored = self._planned(census, choices, orders, written)
            if self.test is not None:
                _check_test(self.test, test_parts, preparation)
            data = Prepared(source, preparation)
            with trying_settings(self.settings):
                fit(model, data, preparation.target, preparation.weight)
            rules, classes = model.rules_, model.classes_.tolist() if choices else []
            with progress_bar("Counting"):
                scoring = _scoring(rules, classes, census.mean, preparation)
                training: Any = data.partitions().total(scoring)
                sample = spaced_sample(data, int(census.sums[0]))
            note_giveaways(sample, [column.name for column in rules.columns])
            n_rows = round(census.sums[1 if self.counted else 0])
            judged, scored, holdout = rules, training, None
            if self.test is None and n_rows >= _FEWEST_ROWS_TO_HOLD_OUT:
                holdout = HoldOut.of(sample, rules.columns, self.seed)
                seen, unseen = (Side(data, holdout, is_test) for is_test in (False, True))
                with progress_bar("Estimating on unseen rows"):
                    learner = clone(model).set_params(callback=None)
                    judged = learner.fit(seen, preparation.target, preparation.weight).rules_
                    scoring = _scoring(judged, classes, census.mean, preparation)
                    scored = unseen.partitions().total(scoring)

        origin: Any = "training" if holdout is None else "holdout"
        if self.test is not None:
            origin = "test"
            scored = self._test_sums(self.test, test_parts, model, preparation, scoring)
        estimate: Any = partial(Estimate, origin, time=holdout.time if holdout else None)
        shared: dict[str, Any] = {
            "rules": rules,
            "data_name": self.data.name,
            "test_name": self._test_name,
            "written_in": getattr(self._rule_file, "name", None),
            "ignored": ignored,
            "settings": self._described(),
        }
        rows: Any = CountedRows(n_rows, self.weight, self.counted)
        if choices is None:
            errors = Errors.of(scored, self.counted)
            return model, ValueStudy(sample=rows, estimate=estimate(errors), **shared)
        rows = replace(rows, tally=tally_of(rules, classes, training, self.counted))
        tally = tally_of(judged, classes, scored, self.counted)
        if n_others := scored[0, :, -1].sum():
            if n_others == scored[0].sum():
                raise ValueError(f"{self._test_name} has none of the classes that were learned.")
            others = count(n_others, "row")
            note(f"{self._test_name} has {others} of other classes, counted as errors.")
        classes = [*classes, _OTHER_CLASSES][: tally.counts.shape[1]]
        return model, choices.study_of(
            model, classes, sample=rows, estimate=estimate(tally), **shared
        )

    def _choices(self, census: ColumnStats, implied: Any) -> ClassChoices | None:
        """What the options say of the classes, or None in a regression."""
        column, values = (
            census.target.whole_column,
            (census.weighted if self.counted else census.target).values,
        )
        if not census.sums[0]:
            raise ValueError(f"No row of {self.data} has a value for the target {column.name!r}.")
        if census.n_weightless and not self.counted:
            note(f"Left out {count(census.n_weightless, 'row')} of {self.data} of weight 0.")
        numbers = values or ValueCounts.of(np.zeros(0))
        task = self.task or task_of_values(column, numbers.low, numbers.weight, implied)
        if task == "regression":
            target_numbers(column, np.zeros(0, np.intp))
            return None
        if len(numbers.low) > _MOST_CLASSES:
            raise ValueError(f"The target {column.name!r} has too many values to be classes.")
        totals = census.class_totals()
        classes, weights = np.array(list(totals), object), np.array(list(totals.values()))
        return ClassChoices(classes, weights, self.positive, self.costs)

    def _planned(
        self,
        census: ColumnStats,
        choices: ClassChoices | None,
        orders: Sequence[Column],
        written: str | None,
    ) -> tuple[Any, Preparation, dict[str, str]]:
        """The learner, the columns that it gets, and those that it does not."""
        reasons = census.reasons(self.counted)
        target = find_name(self.target, list(reasons), "--target")
        weight = self.weight and find_name(self.weight, list(reasons), self.weight_flag)
        if target == weight:
            raise ValueError(f"{target!r} cannot be both the target and the weight.")
        if not (names := [name for name in reasons if name not in (target, weight)]):
            raise ValueError(f"There is no column to learn from besides {target!r}.")
        typed = map(parse_direction, self.monotone)
        directions = {find_name(name, names, "--monotone"): way for name, way in typed}
        wanted = {*directions, *(find_name(name, names, "--use") for name in self.use)}
        written = written and with_names(written, names, of_numbers=choices is None)
        words = re.sub(r"(?m)^\s*#.*", "", written or "")
        wanted |= {name for name in names if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", words)}
        unusable = {n: why for n in names if (why := reasons[n]) and n not in wanted}
        note_ignored(unusable)
        ignored = dict.fromkeys(self.options.ignore, "named with --ignore") | unusable
        if not (features := [name for name in names if name not in unusable]):
            note("No column is left to learn from, so there is only a default rule.")

        learner = new_learner("swarm" if choices else "swarm-regressor")
        settings = parse_settings(self.settings, learner.get_params(deep=False))
        known = (
            choices.knowledge(directions) if choices else value_knowledge(self.linear, directions)
        )
        if written is not None:
            known |= {"initial_rules": written, "keep_initial_rules": bool(self.fixed)}
        if both := sorted(known.keys() & settings.keys()):
            raise ValueError(f"--set {both[0]} conflicts with another option that sets it.")
        learner.set_params(random_state=self.seed, n_jobs=self.jobs)
        learner.set_params(**known, **without_ignored(settings, ignored, features))
        self._set_weight_reading(learner)
        orders = [order for order in orders if header.match([order.name], features)]
        labels = type(choices.labels[0]) if choices else None
        return learner, Preparation(features, target, weight, labels, orders, self.counted), ignored

    def _written_text(self) -> str | None:
        if self._rule_file is None:
            return None
        with blaming(self._rule_file):
            return as_list(read_rule_file(self._rule_file))

    def _test_sums(
        self,
        file: HeldOutFile,
        parts: Sequence[Part],
        model: Any,
        preparation: Preparation,
        scoring: Any,
    ) -> np.ndarray:
        """The test rows are read here, a part at a time: no worker need see them."""
        target, weight = preparation.target, preparation.weight
        like = [*model.rules_.columns, Column(target, "numeric")]
        if preparation.labels:
            like[-1] = Column(target, "nominal", tuple(model.classes_.tolist()))
        like += [Column(weight, "numeric")] if weight else []
        only = [column.name for column in like]

        def score(part: Part) -> tuple[np.ndarray, int]:
            table = read_table(part, file.options, like=like, only=only, note=note)
            with blaming(part):
                return scoring((part.name, table)), int(table.missing(target).sum())

        with progress_bar("Testing"), file.explaining():
            sums, n_unlabelled = summed(each_part(parts, score)) or (None, 0)
        if sums is None:
            raise ValueError(f"No row of {file.path} has a value for the target {target!r}.")
        if n_unlabelled:
            note(f"Left out {count(n_unlabelled, 'row')} of {file.path} without a target.")
        file.note_if_training(self.data, self.options)
        return sums


def _check_test(file: HeldOutFile, parts: Sequence[Part], preparation: Preparation) -> None:
    """Before the search, so that a missing column costs none."""
    only = preparation.wanted
    read = partial(read_table, options=file.options, only=only, as_text=only)
    with file.explaining():
        next(each_part(parts, read), None)


def _scoring(rules: Any, classes: list[Any], mean: float, preparation: Preparation) -> Any:
    """What turns a partition into the sums that measure the rules on it."""
    sums = partial(class_sums, rules, len(classes)) if classes else partial(error_sums, rules, mean)
    return partial(_scored, sums, preparation, classes)


def _scored(
    statistic: Statistic,
    preparation: Preparation,
    classes: list[Any],
    part: tuple[str, Table],
) -> np.ndarray | None:
    rows, weights = usable_rows(part[1], preparation.target, preparation.weight)
    if not len(rows):
        return None
    column, y = rows.column(preparation.target)
    if classes:
        known = {label: position for position, label in enumerate(classes)}
        y = np.array([known.get(label, len(known)) for label in column.categories])[y]
    return statistic(rows, y, weights)


def _refuse_value_report() -> None:
    raise ValueError("--report of a regression plots single rows, so it runs on no cluster.")
