"""AntMiner+'s construction graph as a part."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from skswarm.core.data.table import Column
from skswarm.core.parameters import check_parameters, of_type, one_of, optional
from skswarm.optimize.pheromone import MaxMin
from skswarm.rules.constraints import Constraints
from skswarm.rules.parts.acyclic_colony.colony import Colony
from skswarm.rules.parts.acyclic_colony.layout import lay_out
from skswarm.rules.parts.colony import AntColony
from skswarm.rules.parts.heuristics import DensityHeuristic
from skswarm.rules.parts.judging import Problem
from skswarm.rules.parts.protocol import ConstructionGraph, Finder, Found, Parts
from skswarm.rules.parts.pruners import GreedyPruner
from skswarm.rules.parts.qualities import Confidence, ConfidenceCoverage
from skswarm.rules.parts.run import Run

SOFT_APPEAL = 0.25


@dataclass(frozen=True)
class AcyclicGraph(ConstructionGraph):
    """AntMiner+'s graph. An ant chooses α and β from 1, 2 and 3, then a class, and then passes the
    columns in order. It takes a value of a nominal one, and a lower and an upper bound of an
    ordered one, or leaves each out. Every bound is a term.

    Pheromone is on the edges, and only an iteration's best ant is pruned and lays any. A search
    ends by the colony's ``patience`` or, with ``MaxMin``, when one path alone has pheromone.

    Parameters
    ----------
    monotonic_cst : dict or list of int, optional
        For two classes: 1 where a higher value of the column may never turn the prediction away
        from the second class, -1 where it may never turn it to that class.
    monotonic_mode : {"hard", "soft"}
        A hard constraint closes the vertices that go against it. A soft one quarters their
        heuristic value, and counts each in a rule as five more rows of the wrong class.
    """

    monotonic_cst: Any = None
    monotonic_mode: str = "hard"

    def __post_init__(self) -> None:
        constraints = optional(of_type("a dict or a list", Collection))
        check_parameters(
            self, {"monotonic_cst": constraints, "monotonic_mode": one_of("hard", "soft")}
        )

    def defaults(self) -> dict[str, Any]:
        return {
            "heuristic": DensityHeuristic(),
            "quality": ConfidenceCoverage(),
            "pruner": GreedyPruner(Confidence()),
            "pheromone": max_min(0.15),
        }

    def check(self, parts: Parts) -> None:
        assert isinstance(parts.search, AntColony)
        assert parts.pheromone
        choice = parts.search.choice
        if (choice.alpha, choice.beta, choice.trail_share) != (1, 1, None):
            raise self.misfit(choice, "its ants choose α and β themselves, so leave both at 1")
        if any(parts.pheromone.local_update()):
            raise self.misfit(parts.pheromone, "its ants lay no pheromone as they walk")
        if parts.discretizer.fine:
            raise self.misfit(parts.discretizer, "every pair of bounds is an edge")

    def start(self, run: Run) -> Finder:
        monotone = self.constraints(run.data.table.columns, run.classes).monotone
        signs = np.array([monotone.get(bins.column.name, 0) for bins in run.table.bins])
        return partial(self._find, run, signs)

    def constraints(self, columns: Sequence[Column], classes: np.ndarray) -> Constraints:
        others = dict.fromkeys(
            ["forbidden_columns", "forbidden_conditions", "initial_rules", "keep_initial_rules"]
        )
        return Constraints.of(SimpleNamespace(**vars(self), **others), columns, classes)

    def _find(self, run: Run, signs: np.ndarray, problem: Problem) -> Found | None:
        layers = lay_out(run, problem, signs, 0.0 if self.monotonic_mode == "hard" else SOFT_APPEAL)
        return None if layers is None else Colony(run, problem, layers).search()


def max_min(evaporation: float) -> MaxMin:
    """MAX-MIN as AntMiner+ has it: the iteration's best always deposits, with no restart."""
    return MaxMin(evaporation, best_every=None, patience=None, initial=1.0)
