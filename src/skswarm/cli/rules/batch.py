"""The work of ``skswarm rules --stream``, where it differs from that of one fit."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from skswarm.cli.rules.choosing import choice_flag
from skswarm.cli.rules.in_memory import RowsInMemory
from skswarm.cli.rules.job import RuleJob
from skswarm.cli.rules.roles import role_flags
from skswarm.cli.rules.targets import ClassTarget
from skswarm.cli.shared.console import note
from skswarm.cli.shared.errors import blaming
from skswarm.cli.shared.fitting.steps import fit
from skswarm.cli.shared.fitting.stream_tables import (
    read_next_batch,
    refuse_other_columns,
    screen_first_batch,
    screen_next_batch,
)
from skswarm.cli.shared.fitting.streams import contradiction, refuse_other_settings
from skswarm.cli.shared.tables.labelled import LabelledFile
from skswarm.core.data.table import Column
from skswarm.evaluation import estimates
from skswarm.evaluation.measures import ClassScores
from skswarm.evaluation.sample import Sample
from skswarm.evaluation.screening import unusable_columns
from skswarm.io.tables import header
from skswarm.report.wording import count


@dataclass(frozen=True, kw_only=True)
class FirstBatchJob(RuleJob):
    stream: Path

    def _checked_method(self) -> str:
        if self.score is not None:
            raise ValueError("--score runs no search, so it takes no --stream.")
        if self.task == "regression" or self.linear:
            raise ValueError("--stream learns classes, and does not go with a regression.")
        if flag := choice_flag(self.choice):
            raise ValueError(f"--stream keeps one list up to date, so it takes no {flag}.")
        cutting = [("--cutoff", self.cutoff), ("--share", self.share)]
        if flags := [f for f, given in (*role_flags(self.roles), *cutting) if given is not None]:
            raise ValueError(
                f"--stream takes no {flags[0]}. Give it to a run with --score {self.stream}."
            )
        return super()._checked_method()

    def _implied_task(self, method: str) -> Any:
        return "classification", "--stream"

    def _screened(self, rows: RowsInMemory, wanted: Collection[str]) -> dict[str, str]:
        return screen_first_batch(rows.file.features, [*wanted, *_counted(rows.file)])

    def _fit(self, model: Any, data: tuple[Any, ...]) -> None:
        X, y, weights = data
        with blaming(self.data):
            fit(model, X, y, None, weights, is_batch=True)

    def _advise(self, method: str, estimate: estimates.Estimate) -> None:
        """No scorecard learns from a stream."""

    def _described(self) -> list[tuple[str, str]]:
        return [("--stream", self.stream.name), *super()._described()]


@dataclass(frozen=True, kw_only=True)
class NextBatchJob(FirstBatchJob):
    """The columns and the settings are those of the stored model."""

    resumed: Any
    typed_seed: int | None

    def _file(self, orders: Sequence[Column], text_labels: bool) -> LabelledFile:
        remembered, rules = self.resumed._stream.memory.table, self.resumed.rules_
        if rules.target is not None and not header.match([self.target], [rules.target]):
            raise contradiction(self.stream, f"--target {self.target}", f"--target {rules.target}")
        apart = {"--target": self.target, "--weight": self.weight}
        refuse_other_columns(self.stream, remembered, self.options, orders, self.use, apart)
        target = Column(rules.target or self.target, "nominal", tuple(rules.classes.tolist()))
        table = read_next_batch(self.data, self.options, orders, remembered, [target])
        source = LabelledFile.of(self.data, self.options, table, self.target, self.weight)
        return replace(source, known=target.categories)

    def _screened(self, rows: RowsInMemory, wanted: Collection[str]) -> dict[str, str]:
        return screen_next_batch(
            rows.file.features, self.resumed.columns_, [*wanted, *_counted(rows.file)]
        )

    def _configured(self, learner: Any, given: dict[str, Any]) -> Any:
        if self.typed_seed is not None:
            given.setdefault("random_state", self.typed_seed)
        # Written rules carry the counts of the batch that they were read with.
        if _said(given.get("initial_rules")) == _said(self.resumed.initial_rules):
            given.pop("initial_rules", None)
        # A stream that began in format version 1 has its --cost as class weights.
        if given.get("costs") and given["costs"] == self.resumed.class_weight:
            self.resumed.set_params(costs=given["costs"], class_weight=None)
        refuse_other_settings(self.stream, self.resumed, given)
        return self.resumed.set_params(n_jobs=given.get("n_jobs", self.jobs))

    def _learned(self, model: Any, data: tuple[Any, ...], rows: RowsInMemory, target: Any) -> Any:
        """The rules are shown with the remembered rows, on which they were learned."""
        before, n_drifts, sample = model.rules_, model.n_drifts_, rows.sample
        self._fit(model, data)
        memory = model._stream.memory
        unit = "counted line" if model.weights_are_counts is True else "row"
        if model.n_drifts_ > n_drifts:
            note(f"The rules had begun to fail, so only the last {len(memory):,} {unit}s are kept.")
        changed = "changed" if _said(before) != _said(model.rules_) else "are as they were"
        note(f"The rules {changed}. The stream has seen {count(model.n_samples_seen_, unit)}.")

        weights = None if np.all(memory.weights == 1) else memory.weights
        remembered = Sample(memory.table, memory.labels, memory.classes, weights)
        rows.sample = remembered = remembered.reading_weights(model.weights_are_counts)
        target = ClassTarget(memory.classes, remembered.class_totals, self.positive, self.costs)
        model.rules_ = target.stating(model.rules_)
        if self.test is None:
            labels = np.searchsorted(memory.classes, sample.classes)[sample.y]
            batch = replace(sample, y=labels, classes=memory.classes)
            estimate = estimates.Estimate("stream", ClassScores.of(before, batch))
        else:
            rows.read_test(memory.table.names)
            estimate = estimates.score(model.rules_, remembered, rows.test)
        study = self._study(target, model, model.rules_, rows.findings(estimate))
        return replace(
            study, data_name=self.stream.name, test_name=self._test_name or self.data.name
        )


def _counted(file: LabelledFile) -> set[str]:
    """The columns that look like identifiers only until their rows are counted."""
    if (counts := file.counts) is None:
        return set()
    return unusable_columns(file.features).keys() - unusable_columns(file.features, counts)


def _said(rules: Any) -> Any:
    if rules is None or isinstance(rules, str):
        return rules
    return rules.to_python()


def batch_job(stream: Path, resumed: Any, typed_seed: int | None, **options: Any) -> RuleJob:
    if resumed is None:
        return FirstBatchJob(stream=stream, **options)
    if isinstance(resumed.random_state, int):
        options["seed"] = resumed.random_state
    return NextBatchJob(stream=stream, resumed=resumed, typed_seed=typed_seed, **options)
