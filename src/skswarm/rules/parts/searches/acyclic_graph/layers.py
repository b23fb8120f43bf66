"""AntMiner+'s graph as arrays, and an ant's walk through it."""

import math
from typing import NamedTuple

import numpy as np

from skswarm.core.jit.bits import signed
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.optimize.choice import choose
from skswarm.rules.parts.kernels.coverage import (
    COLUMN,
    START,
    STOP,
    copy_rows,
    count_classes,
)
from skswarm.rules.parts.kernels.scoring import Problem, score
from skswarm.rules.parts.searches.admission import admit

ALPHA, BETA, CLASS, FIRST_COLUMN = range(4)
N_EXPONENTS = 3
# A term that goes against a soft constraint counts as this many more rows of the wrong class.
SOFT_PENALTY = 5.0


class Layers(NamedTuple):
    """An ant takes one vertex in each layer, and a path holds each one's place in its layer.

    From ``FIRST_COLUMN`` on a layer's vertices are terms, but for its first, which sets none.
    """

    first_vertex: np.ndarray  # [layer], and the end
    first_edge: np.ndarray  # [layer]: of the edges into it, by their source and then their end
    terms: np.ndarray  # [vertex]
    labels: np.ndarray  # the class of each vertex of the class layer
    heuristics: np.ndarray  # [place in the class layer, vertex]
    against: np.ndarray  # the same: whether the term goes against a constraint

    def edges(self, path: np.ndarray) -> np.ndarray:
        return self.first_edge[:-1] + np.append(0, path[:-1]) * np.diff(self.first_vertex) + path

    def rule(self, path: np.ndarray) -> np.ndarray:
        return self.terms[(self.first_vertex[:-1] + path)[FIRST_COLUMN:][path[FIRST_COLUMN:] > 0]]


@inline_kernel
def _raised(base: float, place: int) -> float:
    """The vertices of the layers for α and β stand for the exponents 1, 2 and 3."""
    return base * (base if place > 0 else 1.0) * (base if place > 1 else 1.0)


@kernel
def weigh(
    layers: Layers, trail: np.ndarray, path: np.ndarray, layer: int, weights: np.ndarray
) -> int:
    """Fill in τ^α × η^β for the edges into a layer, and give their number."""
    first = layers.first_vertex[layer]
    size = layers.first_vertex[layer + 1] - first
    edge = layers.first_edge[layer] + (path[layer - 1] * size if layer else 0)
    if layer < FIRST_COLUMN:
        for place in range(size):
            weights[place] = trail[edge + place]
        return size
    heuristics = layers.heuristics[path[CLASS]]
    for place in range(size):
        level, value = trail[edge + place], heuristics[first + place]
        weights[place] = _raised(level, path[ALPHA]) * _raised(value, path[BETA])
    last = layers.terms[layers.first_vertex[layer - 1] + path[layer - 1]]
    if last[COLUMN] == layers.terms[first + 1, COLUMN]:  # an upper bound must be above the lower
        for place in range(1, size):
            if layers.terms[first + place, STOP] <= last[START]:
                weights[place] = 0.0
    return size


@kernel
def penalised_quality(problem: Problem, label: int, length: int, n_against: int) -> float:
    """The quality of the rule whose cover is in ``problem.work[0]``."""
    count_classes(problem.rows, problem.work[0], problem.counts)
    if n_against:  # there are constraints only with two classes
        problem.counts[1 - label] += SOFT_PENALTY * n_against
    return score(problem.quality, problem.counts, problem.totals, label, length)


@kernel
def walk(
    problem: Problem,
    layers: Layers,
    trail: np.ndarray,
    n_ants: int,
    greediness: float,
    stream: np.ndarray,
    weights: np.ndarray,
    paths: np.ndarray,
    best: float,
) -> float:
    """Send ants through. The path of the first that beats all before it ends in ``paths[1]``."""
    path = paths[0]
    for _ in range(n_ants):
        copy_rows(problem.remaining, problem.work[0])
        length = n_against = signed(0)
        for layer in range(len(path)):
            place = 0
            if length < problem.max_length:
                size = weigh(layers, trail, path, layer, weights)
                place = max(choose(weights[:size], greediness, stream), 0)
            if layer >= FIRST_COLUMN and place:
                vertex = layers.first_vertex[layer] + place
                if admit(problem, layers.terms[vertex], layers.labels[path[CLASS]]):
                    length += 1
                    n_against += layers.against[path[CLASS], vertex]
                else:
                    place = 0
            path[layer] = place
        label = layers.labels[path[CLASS]]
        quality = penalised_quality(problem, label, length, n_against) if length else -math.inf
        if quality > best:
            best = quality
            for layer in range(len(path)):
                paths[1, layer] = path[layer]
    return best
