"""Pheromone on conditions and not on vertices, so that it outlasts a change of bins."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from skswarm.rules.index.terms import BINS, COLUMN, OPERATOR, Graph, pack_terms, term_at
from skswarm.rules.index.vocabulary import Vocabulary
from skswarm.rules.model.conditions import Condition

MAX_MARKS = 256
_FAINTEST = 0.01


class ConditionPheromone(NamedTuple):
    label: int  # the class whose trail it lies on
    condition: Condition
    level: float  # above the trail's floor


def marks_of(
    excess: np.ndarray, vocabulary: Vocabulary, graph: Graph
) -> tuple[ConditionPheromone, ...]:
    """The strongest entries of a trail [class, vertex], less its floor."""
    entries = np.flatnonzero(excess > _FAINTEST)
    entries = entries[np.argsort(-excess.flat[entries], kind="stable")[:MAX_MARKS]]
    marks, term = [], pack_terms([()])[0]
    for label, vertex in np.transpose(np.unravel_index(entries, excess.shape)).tolist():
        term_at(graph, vertex, term)
        condition = vocabulary.condition(tuple(term[: BINS + 1].tolist()))
        marks.append(ConditionPheromone(label, condition, float(excess[label, vertex])))
    return tuple(marks)


def marked_vertices(
    marks: Iterable[ConditionPheromone], vocabulary: Vocabulary, graph: Graph
) -> list[tuple[int, int, float]]:
    """Each mark's class, nearest vertex and level."""
    placed = []
    for label, condition, level in marks:
        if vocabulary.has(condition.column) and (term := vocabulary.term(condition))[BINS] >= 0:
            vertex = 2 * int(graph.first[term[COLUMN]] + term[BINS]) + term[OPERATOR] % 2
            placed.append((label, vertex, level))
    return placed
