"""What the search for a list asks of its target, be that classes or numbers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from skswarm.core.data.sampling import Sample
from skswarm.core.data.table import Column
from skswarm.core.progress import Monitor
from skswarm.distributed.binning import AnyBlocks
from skswarm.rules.index.binning import MAX_SAMPLE_ROWS, sample_for
from skswarm.rules.index.terms import Antecedent
from skswarm.rules.index.vocabulary import Vocabulary
from skswarm.rules.list_constraints import ListConstraints
from skswarm.rules.model.conditions import Condition
from skswarm.rules.swarm.lists.colony.ant import Problem
from skswarm.rules.swarm.lists.colony.colony import ObjectiveKernels
from skswarm.rules.swarm.lists.colony.polishing import BatchObjective
from skswarm.rules.swarm.lists.colony.pruning import Strict
from skswarm.rules.swarm.lists.colony.tour import Tour
from skswarm.rules.swarm.lists.stability import Half, on_rows
from skswarm.rules.swarm.resampling import halves
from skswarm.rules.training import ClassificationData, RegressionData


class Task(ABC):
    """What differs between classes and numbers. The search calls these methods in their order."""

    data: ClassificationData | RegressionData
    constraints: ListConstraints
    numeric: Sequence[Column] = ()  # the columns that blocks also hold as they are
    max_sample_rows = MAX_SAMPLE_ROWS
    # These three are known after `sample_objective`.
    kernels: ObjectiveKernels
    n_evals: int  # of each ant in each iteration
    is_constant: bool  # whether the target leaves nothing to learn

    @abstractmethod
    def seeds(self, seed: np.random.SeedSequence) -> list[np.random.SeedSequence]:
        """For the sample, the colony, the scout and the choice among the colony's lists."""

    def sample(
        self, vocabulary: Vocabulary, blocks: AnyBlocks, seed: np.random.SeedSequence
    ) -> Sample:
        """The rows that ants search."""
        return sample_for(vocabulary, blocks, seed, self.max_sample_rows)

    @abstractmethod
    def sample_objective(self, blocks: AnyBlocks, sample: Sample) -> Any:
        """The objective as ants see it, where a row of the sample stands for several."""

    def taught(
        self, problem: Problem, seed: np.random.SeedSequence, monitor: Monitor
    ) -> "Task | None":
        """The task that starts afresh in this one's place, if a teacher would do better."""
        return None

    @abstractmethod
    def priced(
        self, problem: Problem, complexity: float, seed: np.random.SeedSequence, monitor: Monitor
    ) -> Problem:
        """The problem with its prices scaled to the structure that a scout finds."""

    @abstractmethod
    def most_typical(
        self, problem: Problem, near: list[Tour], seed: np.random.SeedSequence
    ) -> Tour:
        """The list that is nearest to the average of these, of which the first is the best."""

    def strict(self) -> Strict | None:
        """The problem by which a finished list is pruned, where the search's own rewards luck."""
        return None

    def column_price(self, problem: Problem, antecedents: list[Antecedent]) -> float:
        """What each column of a finished list must save, beyond the prices of its conditions."""
        return 0.0

    @abstractmethod
    def table_objective(self, blocks: AnyBlocks, problem: Problem, tour: Tour) -> BatchObjective:
        """The objective on all rows, for lists that are like the tour's."""

    @abstractmethod
    def consequents(
        self,
        blocks: AnyBlocks,
        antecedents: list[Antecedent],
        conditions: list[tuple[Condition, ...]],
        sums: np.ndarray,
    ) -> Sequence[Any]:
        """What each rule predicts, and then the default rule."""

    def halves(
        self, problem: Problem, sample: Sample, n_resamples: int, seed: np.random.SeedSequence
    ) -> list[Half]:
        """The problem on halves of the rows, for ``rule_stability_``."""
        drawn = halves(sample, self.data.reliability, n_resamples, seed)
        return [partial(on_rows, problem, rows) for rows in drawn]
