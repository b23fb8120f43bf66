"""The colony's pheromone: on single conditions, and on the whole rules that they formed."""

from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from skswarm.optimize import MaxMin
from skswarm.rules.index.terms import BINS, COLUMN, OPERATOR, SIZE, Graph
from skswarm.rules.swarm.lists.colony.ant import Problem
from skswarm.rules.swarm.lists.colony.tour import Tour

# The pheromone that never evaporates, in all; a condition that every ant uses has one.
_FLOOR_MASS = 6.0
# Classes share trails beyond this many entries in all.
_MAX_TRAIL_SIZE = 2**21
# A rule's pheromone counts as gone after so many iterations.
_MEMORY = 4


class TrailSnapshot(NamedTuple):
    """The trail as ants read it: running sums, to draw from."""

    vertices: np.ndarray  # [class, vertex]
    rules: np.ndarray  # [rule]
    terms: np.ndarray  # [rule, term, field]
    lengths: np.ndarray  # [rule]

    def within(self, graph: Graph) -> "TrailSnapshot":
        """With no pheromone on the columns that a graph rules out, or on their rules."""
        vertices = np.diff(self.vertices, prepend=0) * graph.allowed
        ruled_out = np.add.reduceat(graph.allowed, 2 * graph.first) == 0
        in_use = np.arange(self.terms.shape[1]) < self.lengths[:, None]
        kept = ~(in_use & ruled_out[self.terms[..., COLUMN]]).any(axis=1)
        rules = np.diff(self.rules, prepend=0)[kept].cumsum()
        return TrailSnapshot(vertices.cumsum(axis=1), rules, self.terms[kept], self.lengths[kept])


class Trail:
    """Vertices have a bounded trail for each class. Rules are too many for an array, so theirs
    is kept as in population-based ACO: by the lists of the last iterations."""

    def __init__(self, problem: Problem, policy: MaxMin, start: Tour) -> None:
        graph = problem.graph
        # The floor gives every column an equal chance.
        columns = np.repeat(graph.column_of, 2)
        share = graph.allowed / np.maximum(np.bincount(columns, graph.allowed), 1)[columns]
        n_trails = min(len(problem.class_words) - 1, max(1, _MAX_TRAIL_SIZE // len(share)))
        floor = share * _FLOOR_MASS / max(1, share.sum())
        self.vertices = np.tile(floor, (n_trails, 1))
        self._bounds = floor, floor + (floor > 0)
        self._problem, self._policy = problem, policy
        self._no_rules = start.terms[:0], start.lengths[:0], np.zeros(0)
        self._recent: deque[Sequence[Tour]] = deque(maxlen=_MEMORY)

    @property
    def excess(self) -> np.ndarray:
        """What ants have laid on the vertices, above the floor."""
        return self.vertices - self._bounds[0]

    def restore(self, entries: Iterable[tuple[int, int, float]]) -> None:
        """Put back an earlier search's pheromone: for each entry a class, a vertex and a level."""
        for label, vertex, level in entries:
            self.vertices[label % len(self.vertices), vertex] += level
        np.minimum(self.vertices, self._bounds[1], out=self.vertices)

    def deposit(self, tours: Sequence[Tour]) -> None:
        used = np.concatenate([self._vertices_of(tour) for tour in tours])
        amount = self._policy.evaporation / len(tours)
        self._policy.update(self.vertices, used, amount, self._bounds)
        if amount:
            self._recent.appendleft(tours)

    def snapshot(self) -> TrailSnapshot:
        free, retained = slice(self._problem.limits.n_fixed, None), 1 - self._policy.evaporation
        parts = [
            (tour.terms[free], tour.lengths[free], np.full(len(tour.lengths[free]), retained**age))
            for age, tours in enumerate(self._recent)
            for tour in tours
        ]
        terms, lengths, pheromone = map(np.concatenate, zip(self._no_rules, *parts, strict=True))
        return TrailSnapshot(np.cumsum(self.vertices, axis=1), np.cumsum(pheromone), terms, lengths)

    def _vertices_of(self, tour: Tour) -> np.ndarray:
        """The entries of the flattened trail that a list uses."""
        graph, counts = self._problem.graph, tour.counts
        labels = np.zeros(len(counts), np.intp)
        if len(self.vertices) > 1:
            # A rule belongs to the class that it takes the most of, beyond that class's share.
            reaching = np.cumsum(counts[::-1], axis=0)[::-1] + 1e-9
            expected = reaching * (counts.sum(axis=1) / reaching.sum(axis=1))[:, None]
            labels = ((counts - expected) * self._problem.objective.likelihood_weight).argmax(
                axis=1
            )

        rule, index = np.nonzero(np.arange(tour.terms.shape[1]) < tour.lengths[:, None])
        terms = tour.terms[rule, index]
        offset = labels[rule] % len(self.vertices) * len(graph.allowed) + terms[:, OPERATOR] % 2
        vertices = offset[:, None] + 2 * (graph.first[terms[:, COLUMN], None] + terms[:, BINS:])
        named = (np.arange(vertices.shape[1]) < terms[:, SIZE, None]) & (terms[:, BINS:] >= 0)
        return vertices[named]
