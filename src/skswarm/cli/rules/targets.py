"""What ``skswarm rules`` does differently for a target of classes and for one of numbers."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from skswarm.cli.rules.forms import Form
from skswarm.cli.shared.arguments.settings import parse_cost
from skswarm.cli.shared.console import note
from skswarm.cli.shared.tables.labelled import find_class
from skswarm.evaluation.cutoffs import AS_LEARNED, Decision
from skswarm.evaluation.rule_study import RuleStudy, ValueStudy, teaching
from skswarm.rules.model.class_rules import ClassRules
from skswarm.rules.swarm.contrary import ContraryDataWarning, against


class ValueTarget:
    """Numbers, which rules predict by constants or, with --linear, by formulas."""

    outcome, question = "the prediction", "Is the sign reversed?"
    decision = AS_LEARNED

    def __init__(self, linear: bool) -> None:
        self._linear = linear
        self.costs: dict[Any, float] = {}

    def parameters(self, directions: dict[str, int], form: Form) -> dict[str, Any]:
        """The learner's parameters that say what the user knows of the domain."""
        parameters: dict[str, Any] = {"consequent": "linear"} if self._linear else {}
        return parameters | ({"monotonic_cst": directions} if directions else {})

    def ordered(self, pairs: list[Any]) -> list[Any]:
        """The pairs of --dominance, as the learner takes them."""
        return pairs

    def stating(self, rules: Any) -> Any:
        return rules

    def study(self, model: Any, classes: Any, **shared: Any) -> ValueStudy:
        return ValueStudy(**teaching(model), **shared)


class ClassTarget:
    """Classes, with the positive one and the costs as the options name them."""

    question = "Is the sign reversed, or is the other class meant (--positive)?"

    def __init__(
        self,
        classes: np.ndarray,
        totals: np.ndarray,
        positive: str | None,
        costs: Sequence[str],
        hierarchy: Any = None,
        cutoff: float | None = None,
        share: float | None = None,
    ) -> None:
        if isinstance(hierarchy, str) and not any(hierarchy in label for label in classes):
            note(
                f"No class holds {hierarchy!r}, so they form no hierarchy. If another mark parts "
                "their levels, name it, as in --set hierarchy=."
            )
        self._labels, self._hierarchy = classes.tolist(), hierarchy
        self._chose_positive, self._positive = positive is not None, None
        if positive is not None:
            self._positive = self._labels[find_class(positive, classes, "--positive")]
        elif len(classes) == 2:
            self._positive = self._labels[int(totals[1] <= totals[0])]
        self.decision = Decision(self._positive, cutoff, share)
        if self.decision.has_cutoff and len(classes) != 2:
            flag = "--share" if cutoff is None else "--cutoff"
            raise ValueError(f"{flag} needs two classes, but the target has {len(classes)}.")
        self.outcome = f"the probability of {self._positive!r}"
        self.costs = {
            self._labels[find_class(typed, classes, "--cost")]: cost
            for typed, cost in map(parse_cost, costs)
        }

    def parameters(self, directions: dict[str, int], form: Form) -> dict[str, Any]:
        labels = self._labels
        parameters = form.class_parameters(labels, self._positive if self._chose_positive else None)
        if self.costs:
            parameters["costs"] = {label: self.costs.get(label, 1.0) for label in labels}
        if directions:
            sign = self._sign("--monotone")
            parameters["monotonic_cst"] = {name: sign * way for name, way in directions.items()}
        return parameters

    def ordered(self, pairs: list[Any]) -> list[Any]:
        sign = self._sign("--dominance")
        return [pair[::sign] for pair in pairs]

    def _sign(self, flag: str) -> int:
        """A flag refers to the positive class, and the learner's constraints to the second."""
        if len(self._labels) != 2:
            raise ValueError(f"{flag} needs two classes, but the target has {len(self._labels)}.")
        note(
            f"{flag} refers to {self.outcome}, the positive class."
            + ("" if self._chose_positive else " Choose the other with --positive.")
        )
        return 1 if self._positive == self._labels[1] else -1

    def stating(self, rules: Any) -> Any:
        """Rules that print the probability of the class of --positive, or else the costlier."""
        if not isinstance(rules, ClassRules):
            return rules
        if self._chose_positive:
            return rules.with_positive(self._positive)
        costs = [self.costs.get(label, 1.0) for label in self._labels]
        if min(costs) == max(costs):
            return rules
        return rules.with_positive(self._labels[int(np.argmax(costs))])

    def study(self, model: Any, classes: list[Any], **shared: Any) -> RuleStudy:
        return RuleStudy(
            classes=classes,
            positive=classes.index(self._positive) if self._positive in classes else None,
            costs=self.costs or getattr(model, "costs", None) or {},
            reweighted=getattr(model, "class_weight", None) is not None,
            hierarchy=self._hierarchy,
            decision=self.decision,
            **teaching(model),
            **shared,
        )


Target = ClassTarget | ValueTarget


@contextmanager
def rewording_warnings(target: Target, directions: Mapping[str, int]) -> Iterator[None]:
    """Inside the block, warnings speak of --monotone, whose signs may not be the learner's."""
    show = warnings.showwarning

    def reworded(message: Any, *where: Any, **more: Any) -> None:
        if not (isinstance(message, ContraryDataWarning) and message.column in directions):
            return show(message, *where, **more)
        sign = directions[message.column]
        note(
            f"The data runs against --monotone {message.column}={sign:+d}, which says that "
            f"{against(sign, target.outcome)} {target.question}"
        )

    with warnings.catch_warnings():
        warnings.showwarning = reworded
        yield
