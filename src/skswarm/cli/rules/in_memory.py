"""The rows of ``skswarm rules`` when the table is in memory."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from skswarm.cli.rules.rule_files import is_tree, with_names
from skswarm.cli.shared.console import progress_bar
from skswarm.cli.shared.fitting.steps import learnable, screen
from skswarm.cli.shared.tables.held_out import HeldOutFile
from skswarm.cli.shared.tables.labelled import LabelledFile
from skswarm.cli.shared.tables.tasks import Task, choose_task
from skswarm.evaluation import estimates
from skswarm.evaluation.sample import Sample, ValueSample
from skswarm.rules.model.rule_list import RuleList
from skswarm.rules.model.rule_tree import RuleTree
from skswarm.rules.model.value_list import ValueList


class RowsInMemory:
    """As ``job.Rows``. They also serve --score and --stream."""

    sample: Any
    test: Any = None

    def __init__(self, file: LabelledFile, test_file: HeldOutFile | None) -> None:
        self.file, self._test_file = file, test_file
        self.target, self.features = file.target, file.features.names

    def task(self, implied: tuple[Task, str] | None) -> Task:
        return choose_task(*self.file.table.column(self.target), implied, self.file.counts)

    def read_values(self) -> None:
        self.sample = self.file.value_sample(self.features)

    def read_classes(self) -> tuple[np.ndarray, np.ndarray]:
        self.sample = self.file.sample(self.features)
        return self.sample.classes, self.sample.class_totals

    def written(self, text: str, for_search: bool) -> tuple[Any, list[str]]:
        sample = self.sample
        text = with_names(text, self.features, isinstance(sample, ValueSample))
        if isinstance(sample, ValueSample):
            values = ValueList.parse(text, sample.X, sample.y, sample.weights_in_rows)
            rules: Any = values.with_target(self.target)
        else:
            kind = RuleTree if is_tree(text) else RuleList
            # A set is printed in the order of confidence, so as a list it predicts the same.
            rules = kind.parse(text, *_with_every_class(sample))
            if isinstance(rules, ValueList):
                raise ValueError(
                    "These rules predict numbers, not classes. Pass --task regression."
                )
            # A search takes a tree as the list of its leaves.
            rules = (RuleList if for_search else kind)(rules.rules, rules.classes, self.target)
        return rules, [column.name for column in rules.columns]

    def screened(self, wanted: Collection[str]) -> dict[str, str]:
        return screen(self.file.features, wanted, self.file.counts)

    def read_test(self, names: Sequence[str]) -> None:
        if self._test_file is not None:
            self.test = self.file.test_sample(self._test_file, self.sample, names)

    def select(self, names: Sequence[str]) -> tuple[Any, ...]:
        self.read_test(names)
        X = learnable(self.sample.X, names, "there is only a default rule")
        self.sample = replace(self.sample, X=X)
        return X, self.sample.labels, self.sample.weights

    def judge(self, model: Any, with_sizes: bool) -> dict[str, Any]:
        with progress_bar("Estimating on unseen rows") as advance:
            estimate = estimates.estimate(model, self.sample, self.test, advance)
        found = self.findings(estimate)
        if with_sizes and hasattr(model, "complexity"):
            with progress_bar("Trying other sizes") as advance:
                found["sizes"] = estimates.size_curve(
                    model, estimate, self.sample, self.test, advance
                )
        return found

    def findings(self, estimate: estimates.Estimate) -> dict[str, Any]:
        scored = self.sample if self.test is None else self.test
        classes = scored.classes.tolist() if isinstance(scored, Sample) else None
        return {"sample": self.sample, "classes": classes, "estimate": estimate}


def _with_every_class(sample: Sample) -> tuple[Any, np.ndarray, np.ndarray | None]:
    """A stream's batch may lack a class that the rules name, so that gets a row without weight."""
    X, y, weights = sample.X, sample.y, sample.weights_in_rows
    if len(absent := np.setdiff1d(np.arange(len(sample.classes)), y)):
        weights = np.r_[np.ones(len(y)) if weights is None else weights, 0 * absent]
        X, y = X.take(np.r_[np.arange(len(y)), 0 * absent]), np.r_[y, absent]
    return X, sample.classes[y], weights
