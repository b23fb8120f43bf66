"""The rows that the ants see, and the colony that builds one class's rules."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skswarm.core.data.table import Table
from skswarm.core.jit.threads import Map
from skswarm.optimize import Multiplicative, Solution, Trail
from skswarm.rules.model.fuzzy_terms import DEGREE, FULL, degrees_of
from skswarm.rules.published.fuzzy import kernels
from skswarm.rules.published.fuzzy.vocabulary import Term

_MAX_ROWS, _MIN_ROWS, _MAX_CELLS = 20_000, 500, 2**25
# Ants with less work than this, in terms × rows, are not worth a thread's wake-up.
_THREADED_CELLS = 2**19


@dataclass(frozen=True)
class FuzzySample:
    """The rows that the ants see. Class ``k`` has those from ``starts[k]`` to ``starts[k + 1]``."""

    graph: kernels.FuzzyGraph
    starts: np.ndarray
    weights: np.ndarray  # int64
    weighted_counts: np.ndarray  # int64: the weights times their classes'
    unit: float  # the weight of one row

    @staticmethod
    def of(
        table: Table,
        labels: np.ndarray,
        weights: np.ndarray,
        class_weight: np.ndarray,
        terms: Sequence[Term],
        threshold: float,
        rng: np.random.Generator,
    ) -> "FuzzySample":
        most = int(np.clip(_MAX_CELLS // len(terms), _MIN_ROWS, _MAX_ROWS))
        rows, weights = _sample(labels, weights, most, rng)
        table, labels = table.take(rows), labels[rows]
        degrees = np.empty((len(terms), len(rows)), DEGREE)
        for position, term in enumerate(terms):
            degrees[position] = degrees_of(term.condition, table)
        columns = np.array([table.position(term.condition.column.name) for term in terms])
        room = np.array([term.room for term in terms])
        graph = kernels.FuzzyGraph(degrees, columns, room, max(round(threshold * FULL), 1))
        starts = np.searchsorted(labels, np.arange(len(class_weight) + 1))
        weighted_counts = _whole(weights * (class_weight / class_weight.max())[labels])[0]
        whole, unit = _whole(weights)
        return FuzzySample(graph, starts, whole, weighted_counts, unit)


def _whole(weights: np.ndarray) -> tuple[np.ndarray, float]:
    """Weights as integers. The scale is a power of two, so counts keep their exact ratios."""
    unit = 2.0 ** (50 - np.frexp(weights.sum())[1])
    return np.ceil(weights * unit).astype(np.int64), unit


def _sample(
    labels: np.ndarray, weights: np.ndarray, most: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Rows in class order. Only the largest classes are thinned, and they keep their weight."""
    sizes = np.bincount(labels)
    quota = sizes.max()
    while quota > 1 and np.minimum(sizes, quota).sum() > most:
        quota = int(quota * 0.95)
    drawn, scaled = [], []
    for rows in np.split(np.argsort(labels, kind="stable"), np.cumsum(sizes)[:-1]):
        kept, total = weights[rows], weights[rows].sum()
        if len(rows) > quota:
            rows, times = np.unique(rng.choice(rows, quota, p=kept / total), return_counts=True)
            kept = times * (total / quota)
        drawn.append(rows)
        scaled.append(kept)
    return np.concatenate(drawn), np.concatenate(scaled)


class FuzzyColony:
    """The ants of one class. ``remaining`` is the weight of its rows that still need a rule."""

    def __init__(
        self,
        problem: FuzzySample,
        label: int,
        n_ants: int,
        min_samples: float,
        rng: np.random.Generator,
    ) -> None:
        self.problem, self.label, self.n_ants, self.rng = problem, label, n_ants, rng
        self.rows = slice(*problem.starts[label : label + 2].tolist())
        self.remaining = problem.weights[self.rows].copy()
        self._min_samples = min_samples
        self.restart()

    def restart(self) -> None:
        total, least = float(self.remaining.sum()), self._min_samples
        self.least = least * total if least < 1 else min(least * self.problem.unit, total)
        self.heuristic = subsethood(self.problem.graph.degrees[:, self.rows], self.remaining)
        self.trail = Trail(Multiplicative(), len(self.heuristic), rng=0)

    def build(self, map_: Map) -> tuple[np.ndarray, np.ndarray]:
        """Each ant's terms as a mask, and how far its rule matches each row."""
        graph = self.problem.graph
        orders = visiting_orders(self.trail.levels * self.heuristic, self.n_ants, self.rng)
        chosen = np.zeros((self.n_ants, len(graph.columns)), bool)
        matches = np.empty((self.n_ants, graph.degrees.shape[1]), DEGREE)
        n_columns, n_rows = graph.columns[-1] + 1, len(self.remaining)

        def walk(ant: int) -> None:
            room, passes = np.empty(n_columns, np.int64), np.empty((n_columns, n_rows), np.uint8)
            kernels.build_rule(
                *(graph, self.rows.start, self.remaining, self.least, orders[ant], chosen[ant]),
                *(room, passes, np.empty(n_rows, np.int32)),
            )
            kernels.match_rule(graph, chosen[ant], matches[ant], np.empty_like(matches[ant]))

        is_heavy = len(graph.columns) * n_rows >= _THREADED_CELLS
        list((map_ if is_heavy else map)(walk, range(self.n_ants)))
        return chosen, matches

    def reinforce(self, chosen: np.ndarray, quality: float) -> None:
        self.trail.learn([Solution(np.flatnonzero(chosen), -quality, quality)])

    def quality(self, match: np.ndarray) -> float:
        """Sensitivity on the class's remaining rows, times specificity on all other rows."""
        threshold, rows = self.problem.graph.threshold, self.rows
        weighted_counts = self.problem.weighted_counts
        hits = kernels.covered_weight(match[rows], self.remaining, threshold)
        alarms = kernels.covered_weight(match, weighted_counts, threshold)
        alarms -= kernels.covered_weight(match[rows], weighted_counts[rows], threshold)
        others = weighted_counts.sum() - weighted_counts[rows].sum()
        return float(hits / self.remaining.sum() * (1 - alarms / max(others, 1)))


def subsethood(degrees: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Σ min(μ_class, μ_term) / Σ μ_class, given the rows of a crisp class."""
    # Coarser weights keep the sum within an int64, and so free of any CPU's rounding.
    coarse = np.ceil(weights * 2.0 ** (40 - np.frexp(weights.sum())[1])).astype(np.int64)
    return np.einsum("tr,r->t", degrees, coarse) / (FULL * coarse.sum())


def visiting_orders(attraction: np.ndarray, n_ants: int, rng: np.random.Generator) -> np.ndarray:
    """Each ant's terms as repeated roulette would draw them: by a race of exponential clocks."""
    terms = np.flatnonzero(attraction > 1e-290)
    times = rng.exponential(size=(n_ants, len(terms))) / attraction[terms]
    return terms[np.argsort(times, axis=1, kind="stable")]
