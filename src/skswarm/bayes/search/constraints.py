"""What a user knows of the graph before the search."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from skswarm.bayes.network import parents_first
from skswarm.bayes.search.scores import MAX_CELLS
from skswarm.core.data.frames import column_position

Edges = Iterable[tuple[Any, Any]]


class Constraints(NamedTuple):
    """Boolean matrices [parent, child]. The initial graph holds the required edges."""

    allowed: np.ndarray
    required: np.ndarray
    initial: np.ndarray | None


def read_constraints(
    names: Sequence[str],
    n_states: Sequence[int],
    max_parents: int,
    required_edges: Edges | None,
    forbidden_edges: Edges | None,
    initial_edges: Edges | None,
) -> Constraints:
    forbidden = _matrix(forbidden_edges, names, "forbidden_edges")
    required = _matrix(required_edges, names, "required_edges")
    initial = required | _matrix(initial_edges, names, "initial_edges")
    with_required = " with the required ones" * bool(required.any())
    for arcs, what in (required, "required edges"), (initial, f"initial edges{with_required}"):
        for x, y in np.argwhere(arcs & forbidden):
            raise ValueError(f"{names[x]!r} -> {names[y]!r} is forbidden, but among the {what}.")
        parents_first(arcs, names, what)
        for child, parents in enumerate(arcs.T):
            cells = n_states[child] * math.prod(
                n_states[x] for x in np.flatnonzero(parents).tolist()
            )
            if parents.sum() > max_parents:
                raise ValueError(
                    f"The {what} give {names[child]!r} more parents, {parents.sum()}, than "
                    f"max_parents={max_parents} allows."
                )
            if cells > MAX_CELLS:
                raise ValueError(
                    f"The {what} give {names[child]!r} a table of {cells:,} cells, and the limit "
                    f"is {MAX_CELLS:,}."
                )
    return Constraints(
        ~(forbidden | required.T), required, None if initial_edges is None else initial
    )


def _matrix(edges: Edges | None, names: Sequence[str], parameter: str) -> np.ndarray:
    """None at either end of a forbidden edge stands for every column."""
    arcs = np.zeros((len(names), len(names)), bool)
    if edges is None:
        return arcs
    for edge in edges if isinstance(edges, Iterable) and not isinstance(edges, str) else [edges]:
        if not isinstance(edge, tuple | list | np.ndarray) or len(edge) != 2:
            raise ValueError(f"{parameter} must list (parent, child) pairs, but holds {edge!r}.")
        parent, child = (
            slice(None)
            if end is None and parameter == "forbidden_edges"
            else column_position(end, names, parameter)
            for end in edge
        )
        arcs[parent, child] = True
    return arcs
