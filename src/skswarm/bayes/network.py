"""A fitted Bayesian network, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from skswarm.bayes.variables import Variable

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

    For each parent, ``strengths`` holds the score that would be lost without its edge, and
    ``reversible`` whether a graph that fits every table equally well has that edge the other way.
    """

    variable: Variable
    parents: tuple[int, ...]
    counts: np.ndarray
    strengths: tuple[float, ...]
    reversible: tuple[bool, ...]
    confidence: tuple[Confidence, ...] = ()  # for each parent, if the rows were resampled


@dataclass(frozen=True, eq=False)
class Network:
    """Its methods take and give ``codes``: for each variable, an array of the rows' states."""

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

    def log_likelihoods(self, codes: Sequence[np.ndarray]) -> np.ndarray:
        total = np.zeros(len(codes[0]))
        for child, node in enumerate(self.nodes):
            total += np.log(self.table(child))[tuple(codes[x] for x in (*node.parents, child))]
        return total

    def blanket(self, variable: int) -> list[int]:
        """The variables that the distribution of this one, given all others, depends on."""
        return sorted({x for family in self._families(variable) for x in family} - {variable})

    def conditional(self, variable: int, codes: dict[int, np.ndarray], n_rows: int) -> np.ndarray:
        """[row, state], given the codes of the variable's blanket."""
        logs = np.zeros((n_rows, len(self.nodes[variable].variable.states)))
        for family in self._families(variable):
            table = np.moveaxis(np.log(self.table(family[-1])), family.index(variable), -1)
            logs += table[tuple(codes[x] for x in family if x != variable)]
        return np.asarray(softmax(logs, axis=1))

    def sample(self, n_rows: int, rng: np.random.Generator) -> np.ndarray:
        codes = np.zeros((len(self.nodes), n_rows), np.uint8)
        for child in self.order:
            ends, draws = self.table(child).cumsum(axis=-1)[..., :-1], rng.random((n_rows, 1))
            step = _CELLS_AT_ONCE // (ends.shape[-1] + 1)
            for rows in (slice(start, start + step) for start in range(0, n_rows, step)):
                own = ends[tuple(codes[x, rows] for x in self.nodes[child].parents)]
                codes[child, rows] = (own <= draws[rows]).sum(axis=1)
        return codes

    def _families(self, variable: int) -> list[tuple[int, ...]]:
        families = [(*node.parents, child) for child, node in enumerate(self.nodes)]
        return [family for family in families if variable in family]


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
