"""From a graph to its nodes' tables and densities."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from skswarm.bayes.densities.categories import fit_logit
from skswarm.bayes.densities.margins import fit_margin, tamed
from skswarm.bayes.densities.terms import Parent, Values
from skswarm.bayes.densities.transformation import fit_number
from skswarm.bayes.network import MAX_TABLE_CELLS, Network, Node
from skswarm.bayes.variables import Variable, training_codes
from skswarm.core.data.hashing import row_hashes
from skswarm.core.data.table import Table
from skswarm.distributed.table import PartitionedTable

_LEAST_ROWS, _MOST_ROWS, _MOST_CELLS = 2**12, 2**15, 2**20
_MOST_AXES = 30
_MANY_NUMBERS, _DOUBTED_SHARE, _DOUBTED_WEIGHT = 5, 0.1, 0.02


def tabled_families(
    variables: Sequence[Variable], arcs: np.ndarray, strengths: np.ndarray
) -> list[tuple[int, ...]]:
    """The axes of each table: as many of the strongest parents as fit, and then the child.

    ``arcs`` is [parent, child], and ``strengths`` is [child, parent].
    """
    families = []
    for y, is_parent in enumerate(arcs.T):
        kept, parents = [y], np.flatnonzero(is_parent)
        for x in parents[np.argsort(-strengths[y, parents], kind="stable")].tolist():
            n_cells = math.prod(len(variables[each].states) for each in (*kept, x))
            if n_cells <= MAX_TABLE_CELLS and len(kept) < _MOST_AXES:
                kept.append(x)
        families.append((*sorted(kept[1:]), y))
    return families


def with_densities(
    nodes: Sequence[Node], table: Table | PartitionedTable, seed: np.random.SeedSequence
) -> tuple[Node, ...]:
    """Fit every family that has numbers, or that its table cannot hold, on a sample of the rows."""
    if not any(node.variable.bounds or node.tabled != node.parents for node in nodes):
        return tuple(nodes)
    sample = _sample(table, seed)
    cells = [
        tamed(own) if node.variable.bounds else training_codes(node.variable, column, own)
        for node in nodes
        for column, own in [sample.column(node.variable.name)]
    ]
    # However the rows were ordered or partitioned, the sums are the same.
    order = np.argsort(row_hashes(cells, len(sample)))
    values, rng = dict(enumerate(own[order] for own in cells)), np.random.default_rng(0)
    parents, ordinary = [], {}
    for x, variable in enumerate(node.variable for node in nodes):
        if not variable.bounds:
            parents.append(Parent(x, len(variable.states), None))
        elif np.isnan(values[x]).all():  # The sample missed its few values, so it keeps its bins.
            values[x] = variable.encode(variable.column, values[x])
            parents.append(Parent(x, len(variable.states), None))
        else:
            is_date = variable.column.kind == "date"
            margin, ordinary[x] = fit_margin(values[x], variable.has_missing, is_date, rng)
            parents.append(Parent(x, margin.n_parts, margin))

    def fitted(y: int, node: Node) -> Node:
        own = [parents[node.parents[k]] for k in np.argsort(node.strengths, kind="stable")[::-1]]
        if (margin := parents[y].margin) is not None:
            return replace(
                node, density=fit_number(margin, values[y], ordinary[y], own, values, trust[y])
            )
        if node.tabled != node.parents or any(parent.margin is not None for parent in own):
            return replace(node, density=fit_logit(values[y], parents[y].n_levels, own, values))
        return node

    trust = _trust(Network(tuple(nodes), 1.0), parents, values)
    return tuple(map(fitted, range(len(nodes)), nodes))


def _trust(network: Network, columns: Sequence[Parent], values: Values) -> np.ndarray:
    """[variable, row]. Rows that are extreme in many columns would pull a regression their way.

    Only what does not descend from a variable is looked at, so its own regression stays unbiased.
    """
    descends = np.eye(len(columns), dtype=bool)
    for x in reversed(network.order):
        descends[x] |= descends[network.children[x]].any(axis=0)
    numbers = [x for x, each in enumerate(columns) if each.margin is not None]
    squares = np.array([columns[x].curve("score", values)[:, 0] ** 2 for x in numbers])
    counted = ~descends[:, numbers]
    distances = counted @ squares.reshape(len(numbers), len(values[0]))
    is_far = distances > np.quantile(distances, 1 - _DOUBTED_SHARE, axis=1, keepdims=True)
    return np.where(is_far & (counted.sum(axis=1) >= _MANY_NUMBERS)[:, None], _DOUBTED_WEIGHT, 1.0)


def _sample(table: Table | PartitionedTable, seed: np.random.SeedSequence) -> Table:
    most = int(np.clip(_MOST_CELLS // len(table.columns), _LEAST_ROWS, _MOST_ROWS))
    if isinstance(table, PartitionedTable):
        return table.sample(most, seed)
    if len(table) <= most:
        return table
    return table.take(np.random.default_rng(seed).choice(len(table), most, replace=False))
