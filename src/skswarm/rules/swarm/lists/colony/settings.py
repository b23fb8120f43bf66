"""What a Swarm… learner asks of its colony, for classes or for numbers."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from skswarm.optimize import MaxMin
from skswarm.rules.constraints import Constraints
from skswarm.rules.index.terms import Antecedent, Graph
from skswarm.rules.index.vocabulary import Vocabulary
from skswarm.rules.model.conditions import Condition
from skswarm.rules.swarm.lists.classes.objective import Limits
from skswarm.rules.swarm.lists.limits import list_limits

Known = TypeVar("Known", bound=Constraints)


@dataclass(frozen=True)
class Settings(Generic[Known]):
    constraints: Known
    limits: Limits
    complexity: float
    n_ants: int
    policy: MaxMin

    @staticmethod
    def of(learner: Any, constraints: Known, total_weight: float) -> "Settings[Known]":
        limits, policy = (
            list_limits(learner, constraints, total_weight),
            MaxMin(learner.evaporation),
        )
        return Settings(constraints, limits, learner.complexity, learner.n_ants, policy)

    def graph(self, vocabulary: Vocabulary, bin_counts: np.ndarray) -> Graph:
        """The terms that divide these rows, and that the knowledge allows."""
        constraints, untestable = self.constraints, set(self.constraints.untestable)
        graph = vocabulary.graph(bin_counts, constraints.monotone)

        def forbids(condition: Condition) -> bool:
            moves = condition.column.name in untestable and not condition.tests_missing
            return moves or constraints.forbids(condition)

        return vocabulary.without(graph, forbids) if untestable or constraints.forbidden else graph

    def start(self, vocabulary: Vocabulary) -> list[Antecedent]:
        """The starting rules as terms."""
        return [tuple(map(vocabulary.term, rule)) for rule in self.constraints.antecedents]

    def conditions(
        self, vocabulary: Vocabulary, found: list[Antecedent]
    ) -> list[tuple[Condition, ...]]:
        """The way back. Kept rules stay as they were written."""
        n_fixed = self.limits.n_fixed
        free = [tuple(map(vocabulary.condition, rule)) for rule in found[n_fixed:]]
        return self.constraints.antecedents[:n_fixed] + free
