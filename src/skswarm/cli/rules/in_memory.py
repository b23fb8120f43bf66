"""The rows of ``skswarm rules`` when the table is in memory."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from skswarm.cli.rules.forms import Costs, Form
from skswarm.cli.shared.console import progress_bar
from skswarm.cli.shared.fitting.steps import learnable, screen
from skswarm.cli.shared.tables.held_out import HeldOutFile
from skswarm.cli.shared.tables.labelled import LabelledFile
from skswarm.cli.shared.tables.tasks import Task, choose_task
from skswarm.evaluation import estimates
from skswarm.evaluation.baselines import baselines
from skswarm.evaluation.choice import Choice
from skswarm.evaluation.cutoffs import Decision
from skswarm.evaluation.measures import ClassScores
from skswarm.evaluation.sample import Sample


class RowsInMemory:
    """As ``job.Rows``. They also serve --score and --stream."""

    sample: Any
    test: Any = None

    def __init__(self, file: LabelledFile, test_file: HeldOutFile | None, form: Form) -> None:
        self.file, self._test_file, self._form = file, test_file, form
        self.target, self.features = file.target, file.features.names
        self.roles = file.roles

    def task(self, implied: tuple[Task, str] | None) -> Task:
        return choose_task(*self.file.table.column(self.target), implied, self.file.counts)

    def read_values(self) -> None:
        self.sample = self.file.value_sample(self.features)

    def read_classes(self) -> tuple[np.ndarray, np.ndarray]:
        self.sample = self.file.sample(self.features)
        return self.sample.classes, self.sample.class_totals

    def written(self, text: str, for_search: bool, costs: Costs) -> tuple[Any, list[str]]:
        return self._form.written(text, self.sample, self.target, for_search, costs)

    def screened(self, wanted: Collection[str]) -> dict[str, str]:
        return screen(self.file.features, wanted, self.file.counts)

    def read_test(self, names: Sequence[str]) -> None:
        if self._test_file is not None:
            self.test = self.file.test_sample(self._test_file, self.sample, names)

    def select(self, names: Sequence[str]) -> tuple[Any, ...]:
        self.read_test(names)
        if self.test is None:
            self.sample.aside.check_splits()
        X = learnable(self.sample.X, names, "there is only a default rule")
        self.sample = replace(self.sample, X=X)
        return X, self.sample.labels, self.sample.weights

    def scores(self, rules: Any) -> ClassScores:
        return ClassScores.of(rules, self.sample)

    def judge(
        self, model: Any, choice: Choice, with_sizes: bool, decision: Decision
    ) -> dict[str, Any]:
        with_sizes = with_sizes and hasattr(model, "rules_path_")
        others = baselines(model, self.sample, len(self.test or self.sample), self._form.has_rival)
        with progress_bar("Estimating on unseen rows") as advance:
            estimate = estimates.estimate(
                model,
                self.sample,
                self.test,
                advance,
                **others,
                choice=choice,
                with_sizes=with_sizes,
                decision=decision,
            )
        sizes = estimates.size_curve(model, estimate) if with_sizes else ()
        return self.findings(estimate) | {"sizes": sizes, "test": self.test}

    def findings(self, estimate: estimates.Estimate) -> dict[str, Any]:
        scored = self.sample if self.test is None else self.test
        classes = scored.classes.tolist() if isinstance(scored, Sample) else None
        return {"sample": self.sample, "classes": classes, "estimate": estimate}
