"""A fitted Bayesian network, as plain data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple, cast

import numpy as np

from skswarm.bayes.densities.categories import CountTable, Logit
from skswarm.bayes.densities.margins import MAX_KNOTS, Margin
from skswarm.bayes.densities.numbers import NumberDensity
from skswarm.bayes.variables import Variable

MAX_TABLE_CELLS = 2**16
_CELLS_AT_ONCE = 2**22


class Confidence(NamedTuple):
    """The shares of resamples that join an edge's ends, that direct it as it is, and that direct
    it the other way. The rest of those that join them leave the direction open."""

    joined: float
    forward: float
    backward: float


@dataclass(frozen=True, eq=False)
class Node:
    """A variable with its family. ``counts`` has an axis for each parent, and then its own.

    Parents for which the table has no room are ``untabled``. A ``density`` takes the table's place
    in likelihoods, samples and queries, and sees the real values of all parents.

    For each parent, ``strengths`` holds the score that would be lost without its edge, and
    ``reversible`` whether a graph that fits every table equally well has that edge the other way.
    """

    variable: Variable
    parents: tuple[int, ...]
    counts: np.ndarray
    strengths: tuple[float, ...]
    reversible: tuple[bool, ...]
    confidence: tuple[Confidence, ...] = ()  # for each parent, if the rows were resampled
    untabled: tuple[int, ...] = ()
    density: Logit | NumberDensity | None = None

    @property
    def tabled(self) -> tuple[int, ...]:
        return tuple(x for x in self.parents if x not in self.untabled)

    @property
    def margin(self) -> Margin | None:
        return self.density.margin if isinstance(self.density, NumberDensity) else None


@dataclass(frozen=True, eq=False)
class Network:
    nodes: tuple[Node, ...]
    equivalent_sample_size: float

    @property
    def names(self) -> list[str]:
        return [node.variable.name for node in self.nodes]

    @cached_property
    def order(self) -> list[int]:
        arcs = np.zeros((len(self.nodes), len(self.nodes)), bool)
        for child, node in enumerate(self.nodes):
            arcs[list(node.parents), child] = True
        return parents_first(arcs, self.names)

    def table(self, variable: int) -> np.ndarray:
        """The posterior mean under BDeu's prior, so that no probability is zero."""
        counts = self.nodes[variable].counts
        smoothed = counts + self.equivalent_sample_size / counts.size
        return np.asarray(smoothed / smoothed.sum(axis=-1, keepdims=True))

    def table_of_all_parents(self, variable: int) -> np.ndarray:
        """Along the axes of untabled parents it repeats itself, which takes no memory."""
        node, table = self.nodes[variable], self.table(variable)
        shape = [len(self.nodes[x].variable.states) for x in self.families[variable]]
        if not node.untabled or len(shape) > 64 or math.prod(shape) >= 2**60:  # NumPy's limits
            return table
        return np.broadcast_to(
            np.expand_dims(table, [*map(node.parents.index, node.untabled)]), shape
        )

    @cached_property
    def families(self) -> list[tuple[int, ...]]:
        return [(*node.parents, child) for child, node in enumerate(self.nodes)]

    @cached_property
    def children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in self.nodes]
        for child, node in enumerate(self.nodes):
            for x in node.parents:
                children[x].append(child)
        return children

    @cached_property
    def locals(self) -> list[CountTable | Logit | NumberDensity]:
        """Each variable's distribution given its parents."""
        return [n.density or CountTable(n.parents, self.table(x)) for x, n in enumerate(self.nodes)]

    def number(self, variable: int) -> NumberDensity:
        return cast(NumberDensity, self.nodes[variable].density)

    def width(self, variable: int) -> int:
        """About how many numbers are held while one value's density is worked out."""
        node = self.nodes[variable]
        return 1 if node.density is None else MAX_KNOTS + len(node.variable.states)

    def blanket(self, variable: int) -> list[int]:
        """The variables that the distribution of this one, given all others, depends on."""
        families = (self.families[y] for y in (variable, *self.children[variable]))
        return sorted({x for family in families for x in family} - {variable})

    def draw(self, n_rows: int, rng: np.random.Generator) -> dict[int, np.ndarray]:
        """Each variable's states or, if it has a density, its numbers."""
        drawn: dict[int, np.ndarray] = {}
        for child in self.order:
            node, local = self.nodes[child], self.locals[child]
            draw = local.draw_as_seen if isinstance(local, NumberDensity) else local.draw
            uniforms = rng.random((n_rows, local.n_uniforms))
            step = _CELLS_AT_ONCE // (self.width(child) + len(node.variable.states))
            drawn[child] = np.empty(n_rows, np.uint8 if node.margin is None else float)
            for rows in (slice(start, start + step) for start in range(0, n_rows, step)):
                drawn[child][rows] = draw(uniforms[rows], {x: drawn[x][rows] for x in node.parents})
        return drawn

    def sample(self, n_rows: int, rng: np.random.Generator) -> list[np.ndarray]:
        """Each column's cells."""
        drawn = self.draw(n_rows, rng)
        return [
            variable.values(drawn[x], rng)
            if node.margin is None
            else variable.typed(np.clip(drawn[x], variable.bounds[0], variable.bounds[-1]))
            for x, node in enumerate(self.nodes)
            for variable in [node.variable]
        ]


def count_family(codes: Sequence[np.ndarray], shape: Sequence[int]) -> np.ndarray:
    cells = np.ravel_multi_index(tuple(codes), shape)
    return np.bincount(cells, minlength=int(np.prod(shape))).reshape(shape)


def parents_first(arcs: np.ndarray, names: Sequence[str], what: str = "edges") -> list[int]:
    """The variables in an order that every arc follows."""
    parents = {child: np.flatnonzero(column).tolist() for child, column in enumerate(arcs.T)}
    try:
        return list(TopologicalSorter(parents).static_order())
    except CycleError as error:
        cycle = " -> ".join(repr(names[x]) for x in error.args[1])
        raise ValueError(f"The {what} form a cycle: {cycle}.") from None
