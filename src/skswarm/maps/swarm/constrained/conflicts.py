"""Constraints that cannot all hold, and the chain of rows that shows it."""

from collections.abc import Callable, Mapping
from itertools import pairwise

import numpy as np
from scipy.sparse.csgraph import breadth_first_order

from skswarm.maps.graph import adjacency, components
from skswarm.maps.swarm.constrained.constraints import Constraints

_MOST_STEPS = 12


class ConflictError(ValueError):
    """``parts`` are text and row positions, so that a caller can name the rows in its own way."""

    def __init__(self, *parts: str | int) -> None:
        super().__init__(*parts)

    def spelled(self, name: Callable[[int], str]) -> str:
        return "".join(part if isinstance(part, str) else name(part) for part in self.args)

    def __str__(self) -> str:
        return self.spelled(lambda row: f"row {row}")


class ConflictWarning(ConflictError, UserWarning):
    """Soft constraints may contradict each other, but the user should know."""


def to_first(members: np.ndarray, sets: np.ndarray) -> np.ndarray:
    """Pairs that join each member to the first of its set."""
    _, first, inverse = np.unique(sets, return_index=True, return_inverse=True)
    return np.column_stack([members[first][inverse], members])


def contradiction(
    known: Constraints, n_rows: int, bonds: Mapping[str, np.ndarray]
) -> list[str | int] | None:
    """Two rows that have to be both together and apart, as the parts of a ``ConflictError``.

    ``bonds`` are the other pairs that share a cluster, under the words that say why.
    """
    same_label = to_first(known.labelled, known.codes)
    bonds = {"must link to": known.must, "has the same label as": same_label, **bonds}
    sets = components(n_rows, *bonds.values())
    if len(broken := known.cannot[np.equal(*sets[known.cannot.T])]):
        first, last = broken[0].tolist()
        if first == last:
            return ["The constraints contradict each other: ", first, " cannot link to itself."]
        claim, n_more = [first, " cannot link to ", last], len(broken) - 1
    else:
        mixed = to_first(np.arange(len(known.labelled)), sets[known.labelled])
        if not len(mixed := mixed[np.not_equal(*known.codes[mixed.T])]):
            return None
        # Of the labelled rows on the way, two neighbours differ: their chain is the shortest.
        code_of = dict(zip(known.labelled.tolist(), known.codes.tolist(), strict=True))
        way = [row for row in _path(n_rows, bonds, *known.labelled[mixed[0]]) if row in code_of]
        step = next(i for i, row in enumerate(way) if code_of[row] != code_of[way[0]])
        first, last = way[step - 1 : step + 1]
        one, other = (known.classes[code_of[row]] for row in (first, last))
        claim, n_more = [first, f" is labelled {one!r} and ", last, f" is labelled {other!r}"], 0
    more = f" {n_more:,} more of the cannot-links are contradicted too." if n_more else ""
    chain = _chain(_path(n_rows, bonds, first, last), bonds)
    return ["The constraints contradict each other: ", *claim, ", but ", *chain, f".{more}"]


def _path(n_rows: int, bonds: Mapping[str, np.ndarray], first: int, last: int) -> list[int]:
    links = adjacency(n_rows, np.vstack(list(bonds.values())))
    towards = breadth_first_order(links, last, directed=False)[1]
    path = [int(first)]
    while path[-1] != last:
        path.append(int(towards[path[-1]]))
    return path


def _chain(path: list[int], bonds: Mapping[str, np.ndarray]) -> list[str | int]:
    parts: list[str | int] = [path[0]]
    for step, pair in enumerate(pairwise(path[: _MOST_STEPS + 1])):
        why = next(
            why for why, pairs in bonds.items() if (np.sort(pairs) == sorted(pair)).all(1).any()
        )
        parts += [f"{', which' if step else ''} {why} ", pair[1]]
    if (n_left := len(path) - 1 - _MOST_STEPS) > 0:
        parts += [f", and so on for {n_left:,} more to ", path[-1]]
    return parts
