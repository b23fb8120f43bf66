"""What ``skswarm rules`` does differently for a target of classes and for one of numbers."""

import warnings
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from skswarm.cli.console import note
from skswarm.cli.held_out import HeldOutFile
from skswarm.cli.labelled import LabelledFile, find_class
from skswarm.cli.rules.rule_files import is_tree, with_names
from skswarm.cli.settings import parse_cost
from skswarm.evaluation.rule_study import RuleStudy, ValueStudy
from skswarm.evaluation.sample import Sample, ValueSample
from skswarm.rules.model.rule_list import RuleList
from skswarm.rules.model.rule_tree import RuleTree
from skswarm.rules.model.value_list import ValueList
from skswarm.rules.swarm.contrary import ContraryDataWarning, against


def value_knowledge(linear: bool, directions: dict[str, int]) -> dict[str, Any]:
    parameters: dict[str, Any] = {"consequent": "linear"} if linear else {}
    if directions:
        parameters["monotonic_cst"] = directions
        _reword_warnings(directions, "the prediction", "Is the sign reversed?")
    return parameters


def _reword_warnings(directions: dict[str, int], outcome: str, question: str) -> None:
    """Until the command ends, speak of --monotone, whose signs may not be the learner's."""
    show = warnings.showwarning

    def reworded(message: Any, *where: Any, **more: Any) -> None:
        if not (isinstance(message, ContraryDataWarning) and message.column in directions):
            return show(message, *where, **more)
        sign = directions[message.column]
        note(
            f"The data runs against --monotone {message.column}={sign:+d}, which says that "
            f"{against(sign, outcome)} {question}"
        )

    warnings.showwarning = reworded


class ClassChoices:
    """The positive class and the costs, as the options name them."""

    def __init__(
        self, classes: np.ndarray, totals: np.ndarray, positive: str | None, costs: Sequence[str]
    ) -> None:
        self.labels, self._chose_positive = classes.tolist(), positive is not None
        self._positive = int(totals[1] <= totals[0]) if len(classes) == 2 else None
        if positive is not None:
            self._positive = find_class(positive, classes, "--positive")
        self._costs = {
            self.labels[find_class(typed, classes, "--cost")]: cost
            for typed, cost in map(parse_cost, costs)
        }

    def knowledge(self, directions: dict[str, int]) -> dict[str, Any]:
        """The learner's parameters that say what the user knows of the domain."""
        labels, positive = self.labels, self._positive
        parameters: dict[str, Any] = {}
        if self._costs:
            parameters["costs"] = {label: self._costs.get(label, 1.0) for label in labels}
        if directions:
            if len(labels) != 2 or positive is None:
                raise ValueError(f"--monotone needs two classes, but the target has {len(labels)}.")
            # The learner's constraints are on the second class.
            sign = 1 if positive == 1 else -1
            parameters["monotonic_cst"] = {name: sign * way for name, way in directions.items()}
            note(
                f"--monotone refers to the probability of {labels[positive]!r}, the positive class."
                + ("" if self._chose_positive else " Choose the other with --positive.")
            )
            question = "Is the sign reversed, or is the other class meant (--positive)?"
            _reword_warnings(directions, f"the probability of {labels[positive]!r}", question)
        return parameters

    def study_of(self, model: Any, classes: list[Any], **shared: Any) -> RuleStudy:
        positive = None if self._positive is None else self.labels[self._positive]
        return RuleStudy(
            classes=classes,
            positive=classes.index(positive) if positive in classes else None,
            costs=self._costs or getattr(model, "costs", None) or {},
            reweighted=getattr(model, "class_weight", None) is not None,
            fidelity=getattr(model, "fidelity_", None),
            **shared,
        )


class ClassTarget:
    def __init__(
        self,
        source: LabelledFile,
        positive: str | None,
        costs: Sequence[str],
        hierarchy: Any,
        sample: Sample | None = None,
    ) -> None:
        self.source, self._hierarchy = source, hierarchy
        self.sample = sample = source.sample(source.features.names) if sample is None else sample
        if isinstance(hierarchy, str) and not any(hierarchy in label for label in sample.classes):
            note(
                f"No class holds {hierarchy!r}, so they form no hierarchy. If another mark parts "
                "their levels, name it, as in --set hierarchy=."
            )
        self._choices = ClassChoices(sample.classes, sample.class_totals, positive, costs)

    def test_sample(self, file: HeldOutFile, names: Collection[str]) -> Sample:
        return self.source.test_sample(file, self.sample, names)

    def parse(self, text: str, for_search: bool) -> RuleList:
        # A set is printed in the order of confidence, so as a list it predicts the same.
        kind = RuleTree if is_tree(text) else RuleList
        sample, text = self.sample, with_names(text, self.sample.X.names, of_numbers=False)
        weights = sample.weights_in_rows
        if len(absent := np.setdiff1d(np.arange(len(sample.classes)), sample.y)):
            # A stream's batch may lack a class that the rules name: add it without weight.
            weights = np.ones(len(sample)) if weights is None else weights
            X = sample.X.take(np.append(np.arange(len(sample)), 0 * absent))
            y, weights = np.append(sample.y, absent), np.append(weights, 0 * absent)
            sample = Sample(X, y, sample.classes)
        reader = RuleTree if is_tree(text) else RuleList
        rules = reader.parse(text, sample.X, sample.labels, weights)
        if isinstance(rules, ValueList):
            raise ValueError("These rules predict numbers, not classes. Pass --task regression.")
        # A search takes a tree as the list of its leaves.
        return (RuleList if for_search else kind)(rules.rules, rules.classes, self.source.target)

    def knowledge(self, directions: dict[str, int]) -> dict[str, Any]:
        return self._choices.knowledge(directions)

    def study(self, model: Any, test: Sample | None, **shared: Any) -> RuleStudy:
        classes = (self.sample if test is None else test).classes.tolist()
        return self._choices.study_of(model, classes, hierarchy=self._hierarchy, **shared)


class ValueTarget:
    def __init__(self, source: LabelledFile, linear: bool) -> None:
        self.source, self._linear = source, linear
        self.sample = source.value_sample(source.features.names)

    def test_sample(self, file: HeldOutFile, names: Collection[str]) -> ValueSample:
        return self.source.test_value_sample(file, names)

    def parse(self, text: str, for_search: bool) -> ValueList:
        text = with_names(text, self.sample.X.names, of_numbers=True)
        rules = ValueList.parse(text, self.sample.X, self.sample.y, self.sample.weights_in_rows)
        return ValueList(rules.rules, self.source.target)

    def knowledge(self, directions: dict[str, int]) -> dict[str, Any]:
        return value_knowledge(self._linear, directions)

    def study(self, model: Any, test: ValueSample | None, **shared: Any) -> ValueStudy:
        return ValueStudy(**shared)
