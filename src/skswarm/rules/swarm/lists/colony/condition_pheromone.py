"""Pheromone on conditions and not on vertices, so that it outlasts a change of bins."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from skswarm.rules.index.terms import BINS, COLUMN, OPERATOR, Graph, term_of
from skswarm.rules.index.vocabulary import Vocabulary
from skswarm.rules.model.conditions import Condition

# A stream's saved state stays small: it keeps so many entries, of at least this level.
_MAX_ENTRIES, _FAINTEST = 256, 0.01


class ConditionPheromone(NamedTuple):
    label: int  # the class whose trail it lies on
    condition: Condition
    level: float  # above the trail's floor


def condition_pheromone(
    excess: np.ndarray, vocabulary: Vocabulary, graph: Graph
) -> tuple[ConditionPheromone, ...]:
    """The strongest entries of a trail [class, vertex], less its floor."""
    entries = np.flatnonzero(excess > _FAINTEST)
    entries = entries[np.argsort(-excess.flat[entries], kind="stable")[:_MAX_ENTRIES]]
    return tuple(
        ConditionPheromone(
            label, vocabulary.condition(term_of(graph, at)), float(excess[label, at])
        )
        for label, at in np.transpose(np.unravel_index(entries, excess.shape)).tolist()
    )


def vertex_pheromone(
    pheromone: Iterable[ConditionPheromone], vocabulary: Vocabulary, graph: Graph
) -> list[tuple[int, int, float]]:
    """Each entry's class, nearest vertex and level."""
    placed = []
    for label, condition, level in pheromone:
        if vocabulary.has(condition.column) and (term := vocabulary.term(condition))[BINS] >= 0:
            vertex = 2 * int(graph.first[term[COLUMN]] + term[BINS]) + term[OPERATOR] % 2
            placed.append((label, vertex, level))
    return placed
