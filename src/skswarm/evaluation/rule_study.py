"""Everything that is known of one rule model: what a printout or a report presents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from skswarm.evaluation.cutoffs import AS_LEARNED, Decision
from skswarm.evaluation.estimates import Estimate, SizePoint
from skswarm.evaluation.measures import ClassScores, Rate, Roc
from skswarm.evaluation.residuals import Errors, Residuals
from skswarm.evaluation.sample import Sample, ValueSample
from skswarm.metrics import hierarchical_f_measure, hierarchical_precision, hierarchical_recall
from skswarm.metrics.hierarchies import Hierarchy
from skswarm.rules.model.base import ClassModel, RuleModel, ValueModel

if TYPE_CHECKING:
    from skswarm.evaluation.collective import LinkFindings

# Where one answer is right for so many rows, accuracy says little of a model.
_DOMINANT = 0.8


@dataclass(frozen=True, kw_only=True)
class Study:
    """An estimate, and how it came about.

    ``written_in`` names the file of rules that a person wrote or edited. Where the rows are on
    workers, ``sample`` is some of them, and ``counted`` has the model's scores on all. ``fidelity``
    is how well the rules agree with a model that they describe. Where that is a ``teacher``, the
    learner fitted its "own", or one was "given", and so may have seen any row. ``stability`` is the
    learner's ``rule_stability_``. A study ``in_python`` tells of no files and options.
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
    in_python: bool = False
    links: "LinkFindings | None" = None

    @property
    def n_rows(self) -> int:
        return (self.sample if self.counted is None else self.counted).n_rows

    @property
    def test_phrase(self) -> str:
        return "the test table" if self.in_python else f"the test file, {self.test_name}"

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
    decision: Decision = AS_LEARNED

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

    @property
    def has_probabilities(self) -> bool:
        """A classifier that stands in for the rules may give classes alone."""
        return hasattr(self.rules, "predict_proba")

    @cached_property
    def positive_roc(self) -> Roc | None:
        if self.positive is None or not self.has_probabilities:
            return None
        return self.estimate.scores.roc(self.positive)

    @cached_property
    def positive_auc(self) -> Rate | None:
        if self.positive is None or self.positive_roc is None:
            return None
        return self.estimate.scores.auc(self.positive)

    @property
    def leads_with_ranking(self) -> bool:
        """Whether accuracy is beside the point: a class is rare, or the user weighs the errors."""
        totals = (self.counted or self.sample).class_totals
        is_weighed = bool(self.costs) or self.decision.has_cutoff
        is_rare = bool(totals.max() >= _DOMINANT * totals.sum())
        return self.positive_roc is not None and (is_rare or is_weighed)


def teaching(model: Any) -> dict[str, Any]:
    """A study's ``teacher`` and ``fidelity``, from a fitted learner."""
    found: dict[str, Any] = {"fidelity": getattr(model, "fidelity_", None)}
    # A loaded model has only the fidelity, and an alternative only the teacher.
    was_taught = getattr(model, "teacher_", found["fidelity"]) is not None
    if hasattr(model, "teacher") and was_taught:
        found["teacher"] = "own" if isinstance(model.teacher, str) else "given"
    return found
