"""The term graph and the dynamic cuts, as parts."""

from dataclasses import dataclass
from typing import Any, ClassVar

from skswarm.core.parameters import of_type, one_of
from skswarm.optimize.pheromone import Multiplicative
from skswarm.optimize.settings import SWITCH
from skswarm.rules.parts.discretizers import FineBins
from skswarm.rules.parts.kernels.scoring import Measure
from skswarm.rules.parts.measures.heuristics import EntropyHeuristic
from skswarm.rules.parts.measures.pruners import NoPruner
from skswarm.rules.parts.measures.qualities import as_quality
from skswarm.rules.parts.protocol import (
    ConstructionGraph,
    Finder,
    ListGoal,
    Parts,
    Quality,
    Run,
    SearchResult,
)
from skswarm.rules.parts.searches.term_graph.term_colony import TermColony


@dataclass(frozen=True)
class EntropyCuts(FineBins):
    """An ant that takes a column cuts it in two, on the rows that its rule covers so far, and keeps
    the purer side (Otero, Freitas and Johnson 2008).

    If the rule's class is fixed, it takes the side with the best Laplace estimate for that class.
    """

    recursive: ClassVar[bool] = False


@dataclass(frozen=True)
class MDLCuts(EntropyCuts):
    """As ``EntropyCuts``, but the sides are cut further by Fayyad and Irani's criterion, and the
    purest interval is kept (Otero, Freitas and Johnson 2009)."""

    recursive = True


@dataclass(frozen=True)
class TermGraph(ConstructionGraph):
    """Ant-Miner's graph: a vertex for each category or bin, or for each column that ants cut.

    An ant visits columns in any order, each once at most. It passes over terms that would change
    nothing or leave too few rows, and stops when none is left or its rows are of one class.

    Parameters
    ----------
    pheromone_on : {"vertices", "edges"}
        On edges, a term's pheromone depends on the term before it.
    missing_terms : bool
        Add a vertex ``is missing`` for each column. No other term passes a missing value.
    measures : tuple of quality measures
        If given, an ant chooses by pheromone which of them to prune its rule by.
    """

    pheromone_on: str = "vertices"
    missing_terms: bool = False
    measures: tuple[Any, ...] = ()

    _allowed: ClassVar = {
        "pheromone_on": one_of("vertices", "edges"),
        "missing_terms": SWITCH,
        "measures": of_type("a tuple of quality measures", tuple),
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        if not all(isinstance(as_quality(measure), Quality) for measure in self.measures):
            raise ValueError(f"measures must be quality measures, not {self.measures!r}.")

    def defaults(self) -> dict[str, Any]:
        return {"heuristic": EntropyHeuristic(), "pheromone": Multiplicative()}

    def check(self, parts: Parts) -> None:
        if parts.discretizer.fine and not isinstance(parts.discretizer, EntropyCuts):
            reason = "those bins are too fine to be terms; use EntropyCuts or MDLCuts"
            raise self.misfit(parts.discretizer, reason)
        if self._measures() and (isinstance(parts.pruner, NoPruner) or parts.pruner.quality):
            raise self.misfit(parts.pruner, "its measures need a pruner that has none of its own")

    def start(self, run: Run) -> Finder:
        return self._colony(run, None).find_rule

    def builds_lists(self, parts: Parts) -> bool:
        return True

    def find_list(self, run: Run, goal: ListGoal) -> SearchResult:
        return self._colony(run, goal).find_model()

    def _measures(self) -> list[Measure]:
        return [as_quality(measure).measure() for measure in self.measures]

    def _colony(self, run: Run, goal: ListGoal | None) -> TermColony:
        on_edges = self.pheromone_on == "edges"
        return TermColony(run, on_edges, bool(self.missing_terms), self._measures(), goal)
