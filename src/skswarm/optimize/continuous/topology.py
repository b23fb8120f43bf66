"""Who informs whom in a particle swarm.

A topology returns a row of particles for each particle, or one row for all. -1 fills short rows.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from skswarm.core.jit.compiling import kernel
from skswarm.core.parameters import optional, whole
from skswarm.optimize.continuous.search import FLAG
from skswarm.optimize.continuous.swarm import Swarm
from skswarm.optimize.settings import Settings


class _Fixed(Settings):
    """A topology that is laid out once."""

    def __call__(self, swarm: Swarm) -> np.ndarray:
        return self.layout(swarm.n_members) if swarm.neighbours is None else swarm.neighbours

    def layout(self, n: int) -> np.ndarray:
        raise NotImplementedError


@dataclass(frozen=True)
class FullyConnected(_Fixed):
    """Everyone informs everyone: the global-best swarm."""

    def layout(self, n: int) -> np.ndarray:
        return np.arange(n)[np.newaxis]


@dataclass(frozen=True)
class Ring(_Fixed):
    """The ``radius`` particles on each side."""

    radius: int = 1
    include_self: bool = True

    _allowed: ClassVar = {"radius": whole(1), "include_self": FLAG}

    def layout(self, n: int) -> np.ndarray:
        reach = min(self.radius, n // 2)
        steps = np.unique(np.arange(-reach, reach + 1) % n)[0 if self.include_self else 1 :]
        return (np.arange(n)[:, np.newaxis] + steps) % n


@dataclass(frozen=True)
class VonNeumann(_Fixed):
    """The four nearest particles on the squarest torus that the swarm fills.

    If that has fewer than three rows, the particles are wound round a torus in a spiral.
    """

    include_self: bool = True

    _allowed: ClassVar = {"include_self": FLAG}

    def layout(self, n: int) -> np.ndarray:
        side, own = math.isqrt(n), np.arange(n)
        n_rows = max(rows for rows in range(1, side + 1) if n % rows == 0)
        if n_rows < 3:
            around = [(own + step) % n for step in (-side, side, -1, 1)]
        else:
            length = n // n_rows
            around = [(own + step) % n for step in (-length, length)]
            around += [own - own % length + (own + step) % length for step in (-1, 1)]
        return np.column_stack([own, *around] if self.include_self else around)


@dataclass(frozen=True)
class Thinning(Settings):
    """From fully connected to a ring in about ``n_iter`` iterations (Montes de Oca et al. 2009).

    With n particles, each of n - 3 steps removes random links outside the ring: n - 2 of them,
    then n - 3, and so on down to 2. ``n_iter`` is 2n unless given.
    """

    n_iter: int | None = None

    _allowed: ClassVar = {"n_iter": optional(whole(1))}

    def __call__(self, swarm: Swarm) -> np.ndarray:
        n = swarm.n_members
        if swarm.neighbours is None:
            first, second = np.triu_indices(n, 2)
            links = np.column_stack([first, second])[second - first < n - 1]
            swarm.memory["links"] = swarm.rng.permutation(links)
        period = max(1, (self.n_iter or 2 * n) // max(1, n - 3))
        steps, since = divmod(swarm.n_iter, period)
        if swarm.neighbours is not None and (since or steps > n - 3):
            return swarm.neighbours
        first, second = swarm.memory["links"][: steps * (2 * n - 3 - steps) // 2].T
        table = np.tile(np.arange(n), (n, 1))
        table[first, second] = table[second, first] = -1
        return table


@dataclass(frozen=True)
class Hierarchy(Settings):
    """A tree in which each particle follows its parent (Janson and Middendorf 2005).

    Each iteration, from the top down, a parent changes places with its best child if that one is
    better. Every ``every`` iterations the branching falls by ``step``, down to ``min_degree``,
    and the particles of the branches that are cut become leaves.
    """

    degree: int = 20
    min_degree: int = 2
    step: int = 3
    every: int = 1000

    _allowed: ClassVar = {
        "degree": whole(1),
        "min_degree": whole(1),
        "step": whole(0),
        "every": whole(1),
    }

    def __call__(self, swarm: Swarm) -> np.ndarray:
        n, memory = swarm.n_members, swarm.memory
        fallen = self.degree - self.step * (swarm.n_iter // self.every)
        degree = min(max(fallen, self.min_degree), self.degree, n - 1)
        if "tree" not in memory:
            memory["tree"] = _grown([[]], [0], list(range(1, n)), degree)
        elif degree < memory["tree"][0].shape[1]:
            memory["tree"] = _pruned(memory["tree"][0], memory["tree"][1], degree)
        children, occupants = memory["tree"]
        parents = np.empty((n, 1), np.int64)
        promote(children, occupants, swarm.best_values, parents)
        return parents


def _pruned(children: np.ndarray, occupants: np.ndarray, degree: int) -> tuple[np.ndarray, ...]:
    nodes, kept = [0], []
    for node in nodes:
        stay = [child for child in children[node, :degree] if child >= 0]
        kept.append(list(range(len(nodes), len(nodes) + len(stay))))
        nodes += stay
    return _grown(kept, list(occupants[nodes]), list(np.delete(occupants, nodes)), degree)


def _grown(
    children: list[list[int]], occupants: list[int], leaves: list[int], degree: int
) -> tuple[np.ndarray, ...]:
    """Hang the leaves level by level, each level evenly. A node comes after its parent."""
    n, level = len(occupants) + len(leaves), [0]
    while len(children) < n:
        for place in range(degree):
            for node in level:
                if len(children[node]) == place and len(children) < n:
                    children[node].append(len(children))
                    children.append([])
        level = [child for node in level for child in children[node]]
    table = np.array([row + [-1] * (degree - len(row)) for row in children])
    return table, np.array(occupants + leaves)


@kernel
def promote(
    children: np.ndarray, occupants: np.ndarray, best_values: np.ndarray, parents: np.ndarray
) -> None:
    """Let better children rise one level, and write down each particle's parent."""
    for node in range(len(children)):
        best = node
        for child in children[node]:
            if child >= 0 and best_values[occupants[child]] < best_values[occupants[best]]:
                best = child
        occupants[node], occupants[best] = occupants[best], occupants[node]
    parents[occupants[0], 0] = occupants[0]
    for node in range(len(children)):
        for child in children[node]:
            if child >= 0:
                parents[occupants[child], 0] = occupants[node]
