"""The ant colony as a search part. Its graph does the walking."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from skswarm.core.parameters import (
    of_type,
    one_of,
    whole,
)
from skswarm.optimize.choice import Choice
from skswarm.rules.parts.protocol import Finder, ListGoal, Parts, RuleSearch, Run, SearchResult
from skswarm.rules.parts.searches.term_graph.graph import TermGraph


@dataclass(frozen=True)
class AntColony(RuleSearch):
    """Ants that walk a construction graph, and lay pheromone on it.

    Parameters
    ----------
    n_ants : int
        The ants between two updates of the pheromone.
    max_iter : int
        The most iterations of one search.
    patience : int or None
        A search has converged after this many iterations, as ``convergence`` counts them.
    convergence : {"ties", "repeats"}
        Count the iterations since the last gain whose best ant equals the best so far, as MYRA
        does, or those in a row whose best ants built the same rule, as Ant-Miner does.
    choice : skswarm.optimize.Choice
        How an ant weighs pheromone against the heuristic.
    n_restarts : int
        How often a converged search levels its pheromone and goes on.
    """

    n_ants: int = 60
    max_iter: int = 1500
    patience: int | None = 10
    convergence: str = "ties"
    choice: Choice = field(default=Choice(beta=1.0))
    n_restarts: int = 0

    _allowed: ClassVar = {
        "n_ants": whole(1, 100_000),
        "convergence": one_of("ties", "repeats"),
        "n_restarts": whole(0, 2**62),
        "choice": of_type("a Choice", Choice),
    }

    def defaults(self) -> dict[str, Any]:
        return {"graph": TermGraph()}

    def start(self, run: Run) -> Finder:
        assert run.parts.graph
        return run.parts.graph.start(run)

    def builds_lists(self, parts: Parts) -> bool:
        return parts.graph is not None and parts.graph.builds_lists(parts)

    def find_list(self, run: Run, goal: ListGoal) -> SearchResult:
        assert run.parts.graph
        return run.parts.graph.find_list(run, goal)
