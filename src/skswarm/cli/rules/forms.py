"""What a job does differently for each form of model: here for rules, as against a scorecard."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from skswarm.cli.rules.rule_files import as_list, is_tree, with_names
from skswarm.cli.shared.arguments.settings import TYPED_NONE
from skswarm.evaluation.estimates import Estimate
from skswarm.evaluation.guidance import clear_lead
from skswarm.evaluation.sample import Sample, ValueSample
from skswarm.io.model_file.document import load_for_use
from skswarm.kinds import kind_of
from skswarm.report.rules.text import baseline_name, lead_text
from skswarm.rules.model.base import RuleModel
from skswarm.rules.model.rule_list import RuleList
from skswarm.rules.model.rule_tree import RuleTree
from skswarm.rules.model.value_list import ValueList

# Of several classes, with fewer rows each, a card fell behind both the baseline and the list.
_ROWS_PER_CLASS = 100
_CARD = re.compile(r"^(?:ODDS (?:of|double) |PREDICT .*total)", re.MULTILINE)

Costs = Mapping[Any, float]


class Form(Protocol):
    other_command: str
    has_methods: bool  # whether the command takes --method
    has_rival: bool  # whether a small tree is judged beside the model

    @property
    def flags(self) -> Mapping[str, tuple[str, Any]]:
        """The command's own options that were given, each with its parameter and value."""

    @property
    def described(self) -> dict[str, Any]:
        """The same options by name, with their values as a report shows them."""

    def class_parameters(self, labels: list[Any], positive: Any) -> dict[str, Any]:
        """What the learner is told of the classes. ``positive`` is None unless it was chosen."""

    def search_text(self, text: str, names: Collection[str], of_numbers: bool) -> str:
        """A person's model as a search takes it, with the table's spelling of each column."""

    def written(
        self, text: str, sample: Sample | ValueSample, target: str, for_search: bool, costs: Costs
    ) -> tuple[Any, list[str]]:
        """A person's model, checked against the rows, and the columns that it names."""

    def advice(self, estimate: Estimate) -> str | None:
        """Why the other command would do better, if the estimate shows that."""


@dataclass(frozen=True)
class ListForm:
    """As ``Form``, for lists and the other models of ``skswarm rules``.

    ``teacher`` is "auto", "none" or a model file, if it was given.
    """

    teacher: str | Path | None = None

    other_command, has_methods, has_rival = "scorecard", True, False

    @cached_property
    def flags(self) -> Mapping[str, tuple[str, Any]]:
        if self.teacher is None:
            return {}
        if isinstance(self.teacher, Path):
            return {"--teacher": ("teacher", _read_teacher(self.teacher))}
        return {"--teacher": ("teacher", TYPED_NONE if self.teacher == "none" else self.teacher)}

    @property
    def described(self) -> dict[str, Any]:
        return {"teacher": getattr(self.teacher, "name", self.teacher)}

    def class_parameters(self, labels: list[Any], positive: Any) -> dict[str, Any]:
        return {}

    def search_text(self, text: str, names: Collection[str], of_numbers: bool) -> str:
        _refuse_card(text)
        return with_names(as_list(text), names, of_numbers)

    def written(
        self, text: str, sample: Sample | ValueSample, target: str, for_search: bool, costs: Costs
    ) -> tuple[Any, list[str]]:
        _refuse_card(text)
        text = with_names(text, sample.X.names, isinstance(sample, ValueSample))
        if isinstance(sample, ValueSample):
            values = ValueList.parse(text, sample.X, sample.y, sample.weights_in_rows)
            rules: Any = values.with_target(target)
        else:
            kind = RuleTree if is_tree(text) else RuleList
            # A set is printed in the order of confidence, so as a list it predicts the same.
            X, y, weights = _with_every_class(sample)
            rules = kind.parse(text, X, y, weights)
            if isinstance(rules, ValueList):
                raise ValueError(
                    "These rules predict numbers, not classes. Pass --task regression."
                )
            if costs and not for_search:
                # An absent ELSE takes the class that weighs most, which is then the cheapest.
                dearer = np.array([costs.get(label, 1.0) for label in y.tolist()])
                dearer *= 1.0 if weights is None else weights
                if (cheapest := kind.parse(text, X, y, dearer)).labels() != rules.labels():
                    rules = cheapest.recount(X, y, weights)
            # A search takes a tree as the list of its leaves.
            rules = RuleList(rules.rules, rules.classes) if for_search else rules
            rules = rules.with_target(target)
        return rules, [column.name for column in rules.source_columns]

    def advice(self, estimate: Estimate) -> str | None:
        if not (lead := estimate.baseline and clear_lead(estimate.baseline, estimate.scores, True)):
            return None
        scores = estimate.scores
        if lead.measure == "accuracy" and scores.n_rows < _ROWS_PER_CLASS * len(scores.confusion):
            return None
        return (
            f"{baseline_name(estimate)} is clearly ahead of these rules ({lead_text(lead)}). "
            "A scorecard adds up its terms as that does, and should suit this table better"
        )


def _read_teacher(path: Path) -> Any:
    if not path.exists():
        raise ValueError(f"--teacher takes auto, none or a model file, and there is no {path}.")
    model = load_for_use(path)
    if not (isinstance(model, RuleModel) or hasattr(model, "classes_")):
        raise ValueError(
            f"--teacher takes no {kind_of(model).name}, only a classifier or a regressor."
        )
    return model


def _refuse_card(text: str) -> None:
    if _CARD.search(text):
        raise ValueError("This is a scorecard, not rules. Give it to skswarm scorecard.")


def _with_every_class(sample: Sample) -> tuple[Any, np.ndarray, np.ndarray | None]:
    """A stream's batch may lack a class that the rules name, so that gets a row without weight."""
    X, y, weights = sample.X, sample.y, sample.weights_in_rows
    if len(absent := np.setdiff1d(np.arange(len(sample.classes)), y)):
        weights = np.r_[np.ones(len(y)) if weights is None else weights, 0 * absent]
        X, y = X.take(np.r_[np.arange(len(y)), 0 * absent]), np.r_[y, absent]
    return X, sample.classes[y], weights
