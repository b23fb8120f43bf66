"""All that is compared, and the level below which a p-value is an alarm."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skswarm.evaluation.monitoring.counts import ColumnCounts, NewRows, Reference
from skswarm.evaluation.monitoring.performance import (
    ClassPerformance,
    ValuePerformance,
    class_performances,
    value_performance,
)
from skswarm.evaluation.monitoring.shifts import ColumnShift, Shift, Sizes
from skswarm.rules.profiling import SCORE, prediction_column

# The chance of any false alarm. It is well below 5% because an unlucky training table stays
# unlucky: it would raise its alarm for every large file.
LEVEL = 0.01


@dataclass(frozen=True)
class Comparison:
    reference: Reference
    new: NewRows

    @cached_property
    def columns(self) -> list[ColumnShift]:
        profile = self.reference.profile
        sizes = Sizes.of(profile, self.new)
        each = zip(self.reference.columns, profile.columns, self.new.columns, strict=True)
        return [ColumnShift(*parts, profile, sizes) for parts in each]

    @cached_property
    def score(self) -> ColumnShift:
        profile, counts = self.reference.profile, ColumnCounts(self.new.scores)
        return ColumnShift(SCORE, profile.score, counts, profile, self._output_sizes)

    @cached_property
    def predictions(self) -> ColumnShift | None:
        profile = self.reference.profile
        if profile.predictions is None or self.new.predictions is None:
            return None
        column, counts = prediction_column(self.reference.model), ColumnCounts(self.new.predictions)
        return ColumnShift(column, profile.predictions, counts, profile, self._output_sizes)

    @cached_property
    def rules(self) -> Shift:
        """A scorecard's shares do not add up to one, and so have no index."""
        profile = self.reference.profile
        before = np.array(profile.rules) / profile.n_rows
        return Shift(before, self.new.rules / self.new.total, self._output_sizes)

    @cached_property
    def classes(self) -> list[ClassPerformance]:
        scores = self.new.labelled.scores if self.new.labelled else None
        return [] if scores is None else class_performances(self.reference, scores)

    @cached_property
    def values(self) -> ValuePerformance | None:
        if (labelled := self.new.labelled) is None or labelled.errors is None:
            return None
        return value_performance(self.reference, labelled)

    @cached_property
    def n_tests(self) -> int:
        """Missing cells, values and new categories; the outputs; two for each outcome."""
        of_columns = sum(2 + (each.unseen is not None) for each in self.columns)
        n_outcomes = len(self.classes) + (self.values is not None)
        return of_columns + 2 + (self.predictions is not None) + 2 * n_outcomes

    def is_alarm(self, p_value: float) -> bool:
        """By Bonferroni's bound, which holds however the tests depend on each other."""
        return bool(p_value * self.n_tests < LEVEL)

    @property
    def _output_sizes(self) -> Sizes:
        sizes = Sizes.of(self.reference.profile, self.new, self.reference.model.size)
        # Synthetic rows are right only by the bin, and a rule may cut through one.
        return sizes._replace(slack=1.0) if self.reference.profile.tolerance else sizes
