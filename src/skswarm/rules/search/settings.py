"""What a Swarm… learner asks of its colony, for classes or for numbers."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from skswarm.optimize import MaxMin
from skswarm.rules.conditions import Condition
from skswarm.rules.knowledge import Knowledge
from skswarm.rules.limits import list_limits
from skswarm.rules.search.objective import Limits
from skswarm.rules.search.terms import Antecedent, Graph
from skswarm.rules.search.vocabulary import Vocabulary

Known = TypeVar("Known", bound=Knowledge)


@dataclass(frozen=True)
class Settings(Generic[Known]):
    knowledge: Known
    limits: Limits
    complexity: float
    n_ants: int
    policy: MaxMin

    @staticmethod
    def of(learner: Any, knowledge: Known, total_weight: float) -> "Settings[Known]":
        limits, policy = list_limits(learner, knowledge, total_weight), MaxMin(learner.evaporation)
        return Settings(knowledge, limits, learner.complexity, learner.n_ants, policy)

    def graph(self, vocabulary: Vocabulary, bin_counts: np.ndarray) -> Graph:
        """The terms that divide these rows, and that the knowledge allows."""
        knowledge, untestable = self.knowledge, set(self.knowledge.untestable)
        graph = vocabulary.graph(bin_counts, knowledge.monotone)

        def forbids(condition: Condition) -> bool:
            moves = condition.column.name in untestable and not condition.tests_missing
            return moves or knowledge.forbids(condition)

        return vocabulary.without(graph, forbids) if untestable or knowledge.forbidden else graph

    def start(self, vocabulary: Vocabulary) -> list[Antecedent]:
        """The starting rules as terms."""
        return [tuple(map(vocabulary.term, rule)) for rule in self.knowledge.antecedents]

    def conditions(
        self, vocabulary: Vocabulary, found: list[Antecedent]
    ) -> list[tuple[Condition, ...]]:
        """The way back. Kept rules stay as they were written."""
        n_fixed = self.limits.n_fixed
        free = [tuple(map(vocabulary.condition, rule)) for rule in found[n_fixed:]]
        return self.knowledge.antecedents[:n_fixed] + free
