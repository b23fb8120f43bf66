"""Interaction and dominance constraints, restated for the bins of one search."""

from collections.abc import Sequence

import numpy as np

from skswarm.core.data.binning import Bins
from skswarm.rules.constraints import Constraints
from skswarm.rules.dominance import Dominance
from skswarm.rules.index.terms import COMPARED, LOWER, UPPER, Graph
from skswarm.rules.model.conditions import Condition


def with_knowledge(graph: Graph, bins: Sequence[Bins], constraints: Constraints) -> Graph:
    if constraints.dominance:
        sides = [np.hstack([_sides(pair, each) for each in bins]) for pair in constraints.dominance]
        graph = graph._replace(sides=np.array(sides, np.uint8))
    if (interactions := constraints.interactions) is not None:
        groups = *interactions.together, *interactions.apart
        graph = graph._replace(
            groups=np.array([[each.column.name in group for each in bins] for group in groups]),
            n_together=len(interactions.together),
            max_columns=interactions.max_columns,
            may_clash=not interactions.hard,
        )
    return graph


def _sides(dominance: Dominance, bins: Bins) -> np.ndarray:
    """For each of a column's places, the rows of the pair that can have a cell in that bin."""
    column, edges, sides = bins.column, bins.edges, np.zeros(bins.n_bins + 2, np.uint8)
    if all(column.name != compared.name for compared in dominance.columns):
        return sides
    if column.kind == "nominal":
        own = {column.categories[int(edge)]: code for code, edge in enumerate(edges)}
        cells = dominance.cells(column, [Condition(column, "in", tuple(own))])
        codes = np.array([own.get(cell, len(edges)) for cell in cells[1:]])
    else:
        cells = dominance.cells(column, numbers=edges)
        codes = edges.searchsorted(range(len(cells) - 1) if column.is_categorical else cells[1:])
    for side, has in zip((UPPER, LOWER), dominance.sides(column, cells), strict=True):
        sides[np.r_[bins.n_bins, codes][has]] |= side
    return sides | COMPARED
