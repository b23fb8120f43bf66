"""AntMiner+'s construction graph as a part, and its layout for the rows that remain."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np

from skswarm.core.data.table import Column
from skswarm.core.parameters import of_type, one_of, optional
from skswarm.optimize.pheromone import MaxMin
from skswarm.rules.list_constraints import ClassListConstraints
from skswarm.rules.parts.kernels.coverage import COLUMN, START, TAG
from skswarm.rules.parts.kernels.scoring import Problem, fill_heuristics
from skswarm.rules.parts.measures.heuristics import DensityHeuristic
from skswarm.rules.parts.measures.pruners import GreedyPruner
from skswarm.rules.parts.measures.qualities import Confidence, ConfidenceCoverage
from skswarm.rules.parts.protocol import ConstructionGraph, Finder, Parts, Run, ScoredRule
from skswarm.rules.parts.searches.acyclic_graph.acyclic_colony import AcyclicColony
from skswarm.rules.parts.searches.acyclic_graph.layers import (
    FIRST_COLUMN,
    N_EXPONENTS,
    Layers,
)
from skswarm.rules.parts.searches.ant_colony import AntColony

SOFT_DAMPING = 0.25
MAX_EDGES = 2**25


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

    _allowed: ClassVar = {
        "monotonic_cst": optional(of_type("a dict or a list", Collection)),
        "monotonic_mode": one_of("hard", "soft"),
    }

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
        run.table.keep_thresholds(monotone)
        return partial(self._find, run, signs)

    def constraints(self, columns: Sequence[Column], classes: np.ndarray) -> ClassListConstraints:
        others = dict.fromkeys(
            ["forbidden_columns", "forbidden_conditions", "initial_rules", "keep_initial_rules"]
        )
        return ClassListConstraints.of(SimpleNamespace(**vars(self), **others), columns, classes)

    def _find(self, run: Run, signs: np.ndarray, problem: Problem) -> ScoredRule | None:
        layers = lay_out(
            run, problem, signs, 0.0 if self.monotonic_mode == "hard" else SOFT_DAMPING
        )
        return None if layers is None else AcyclicColony(run, problem, layers).search()


def max_min(evaporation: float) -> MaxMin:
    """MAX-MIN as AntMiner+ has it: the iteration's best always deposits, with no restart."""
    return MaxMin(evaporation, best_every=None, patience=None, initial=1.0)


def lay_out(run: Run, problem: Problem, signs: np.ndarray, damping: float) -> Layers | None:
    """The graph for the remaining rows, if they leave anything to choose."""
    labels = np.flatnonzero(problem.totals) if problem.label < 0 else np.array([problem.label])
    labels = labels[labels != problem.barred]
    groups = [g for column in range(len(signs)) for g in _column_layers(run, problem, column)]
    if not groups or not len(labels):
        return None
    sizes = np.array([N_EXPONENTS, N_EXPONENTS, len(labels), *(len(g[0]) for g in groups)])
    first_edge = np.cumsum([0, *(np.append(1, sizes[:-1]) * sizes)])
    if first_edge[-1] > MAX_EDGES:
        raise ValueError(
            f"The graph would have {first_edge[-1]:,} edges, and the limit is {MAX_EDGES:,}. "
            "Leave out columns with many categories, or raise min_samples_rule."
        )
    n_leading = sizes[:FIRST_COLUMN].sum()
    terms = np.vstack([np.full((n_leading, TAG + 1), -1), *(g[0] for g in groups)])
    terms[:, TAG] = np.arange(len(terms))
    counts = np.vstack([np.zeros((n_leading, len(problem.totals))), *(g[1] for g in groups)])
    heuristics = np.empty((len(labels), len(terms)))
    for label, row in zip(labels, heuristics, strict=True):
        fill_heuristics(problem.heuristic, counts, label, row)
    # On a rising column, the second class may have lower bounds and the first class upper ones.
    trends = signs[terms[:, COLUMN]] * np.where(terms[:, START] > 0, 1, -1) * (terms[:, 0] >= 0)
    against = np.outer(np.where(labels == 1, 1, -1), trends) < 0
    heuristics[against] *= damping
    return Layers(np.cumsum([0, *sizes]), first_edge, terms, labels, heuristics, against)


def _column_layers(run: Run, problem: Problem, column: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each layer's terms and their class counts. Terms with too few rows get no vertex."""
    table = run.table
    n = table.n_values[column]
    counts = table.bin_counts(problem.remaining, column)
    running = np.vstack([np.zeros(table.n_classes), np.cumsum(counts, axis=0)])
    rows_per_count = 1 / np.where(table.class_weight > 0, table.class_weight, np.inf)
    inner = np.arange(1, n)
    runs: list[tuple[Any, Any]] = [(np.arange(n), np.arange(n) + 1)]
    if table.ordered[column]:
        runs = [(inner, n), (0, inner)]
    layers = []
    for starts, stops in runs:
        terms = np.column_stack(np.broadcast_arrays(column, starts, stops, 0))
        passing = running[stops] - running[starts]
        kept = passing @ rows_per_count >= problem.min_size
        if kept.any():
            terms = np.vstack([np.full(TAG + 1, -1), terms[kept]])
            layers.append((terms, np.vstack([problem.totals, passing[kept]])))
    return layers
