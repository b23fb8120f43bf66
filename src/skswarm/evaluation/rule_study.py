"""Everything that is known of one rule model: what a printout or a report presents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from skswarm.evaluation.estimates import Estimate, SizePoint
from skswarm.evaluation.measures import ClassScores, Roc
from skswarm.evaluation.residuals import Errors, Residuals
from skswarm.evaluation.sample import Sample, ValueSample
from skswarm.metrics import hierarchical_f_measure, hierarchical_precision, hierarchical_recall
from skswarm.metrics.hierarchies import Hierarchy
from skswarm.rules.model.base import ClassModel, RuleModel, ValueModel


@dataclass(frozen=True, kw_only=True)
class Study:
    """An estimate, and how it came about.

    ``written_in`` names the file of rules that a person wrote or edited. Where the rows are on
    workers, ``sample`` is some of them, and ``counted`` has the model's scores on all. ``fidelity``
    is how well the rules agree with a model that they describe. Where that is a ``teacher``, the
    learner fitted its "own", or one was "given", and so may have seen any row. ``stability`` is the
    learner's ``rule_stability_``.
    """

    sample: Sample | ValueSample
    estimate: Estimate
    data_name: str
    counted: ClassScores | Errors | None = None
    test_name: str | None = None
    test: Sample | ValueSample | None = None  # unless it is read a part at a time
    sizes: Sequence[SizePoint] = ()
    alternatives: Sequence[RuleModel] = ()
    stability: Sequence[float] = ()
    searched: bool = True
    written_in: str | None = None
    teacher: Literal["own", "given"] | None = None
    fidelity: float | None = None
    ignored: Mapping[str, str] = field(default_factory=dict)
    settings: Sequence[tuple[str, str]] = ()

    @property
    def n_rows(self) -> int:
        return (self.sample if self.counted is None else self.counted).n_rows

    @property
    def is_flattered(self) -> bool:
        """Whether the scored rows may have been seen, by the search or by its teacher."""
        source = self.estimate.source
        return source == "training" or (self.teacher == "given" and source != "test")

    @property
    def weighted(self) -> bool:
        """Whether the rows have relative weights. Counts are just rows."""
        return self.sample.weights is not None and not self.sample.weights_are_counts


@dataclass(frozen=True, kw_only=True)
class ValueStudy(Study):
    """Rules that predict numbers, and the rows that they were measured on."""

    rules: ValueModel
    sample: ValueSample
    estimate: Estimate[Residuals]

    @cached_property
    def training_scores(self) -> Residuals:
        return Residuals.of(self.rules, self.sample, self.sample.mean)


@dataclass(frozen=True, kw_only=True)
class RuleStudy(Study):
    """Rules that predict classes, and the rows that they were counted on.

    ``classes`` are the sample's, followed by any that only the test rows have, and ``positive``
    is a position among them. ``reweighted`` says that the probabilities include class weights.
    """

    rules: ClassModel
    sample: Sample
    classes: Sequence[Any]
    estimate: Estimate[ClassScores]
    counted: ClassScores | None = None
    positive: int | None = None
    costs: Mapping[Any, float] = field(default_factory=dict)
    reweighted: bool = False
    hierarchy: Hierarchy | None = None

    @cached_property
    def training_scores(self) -> ClassScores:
        return self.counted or ClassScores.of(self.rules, self.sample)

    @property
    def majority(self) -> int:
        """The commonest class, chosen without a look at the test rows."""
        return int((self.counted or self.sample).class_totals.argmax())

    @property
    def majority_rate(self) -> float:
        return float(self.estimate.scores.class_shares[self.majority])

    @property
    def class_costs(self) -> np.ndarray:
        return np.array([self.costs.get(label, 1.0) for label in self.classes])

    @cached_property
    def hierarchical_scores(self) -> tuple[float, ...]:
        """The hierarchical F-measure, precision and recall, if the classes have a hierarchy."""
        if self.hierarchy is None:
            return ()
        matrix = self.estimate.scores.confusion
        true, said = np.array(self.classes, object)[np.argwhere(matrix).T]
        return tuple(
            measure(true, said, self.hierarchy, sample_weight=matrix[matrix > 0])
            for measure in (hierarchical_f_measure, hierarchical_precision, hierarchical_recall)
        )

    @cached_property
    def positive_roc(self) -> Roc | None:
        return None if self.positive is None else self.estimate.scores.roc(self.positive)
