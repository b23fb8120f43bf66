"""A table's rows as evidence, and a network's answers for each."""

from typing import Any

import numpy as np

from skswarm.bayes.densities.margins import tamed
from skswarm.bayes.inference.evidence import Evidence, log_likelihoods, posteriors
from skswarm.bayes.network import Network, Node
from skswarm.core.data.frames import Source, positional_names
from skswarm.core.data.table import Column, Table
from skswarm.core.messages import listing


def row_evidence(network: Network, table: Table) -> Evidence:
    read = [read_cells(node, *table.column(node.variable.name)) for node in network.nodes]
    values, unknown = zip(*read, strict=True)
    return Evidence(dict(enumerate(values)), np.array(unknown), {})


def row_log_likelihoods(network: Network, table: Table) -> np.ndarray:
    return log_likelihoods(network, row_evidence(network, table))


def row_posteriors(network: Network, asked: int, X: Any) -> np.ndarray:
    """Only the asked column's blanket is read, and then that of each column with unknown cells."""
    names, source = network.names, Source(X)
    own = source.names if source.names == positional_names(len(names)) else names
    wanted = network.blanket(asked)
    if absent := [own[x] for x in wanted if own[x] not in source.positions]:
        raise ValueError(f"{names[asked]!r} depends on {listing(absent)}, which X lacks.")
    values, unknown = {}, np.ones((len(names), source.n_rows), bool)
    met = {asked, *wanted}
    for x in wanted:
        node = network.nodes[x]
        if own[x] in source.positions:
            table = source.read_as([node.variable.column], [own[x]])
            cells, unknown[x] = read_cells(node, table.columns[0], table.arrays[0])
            values[x] = within_range(node, cells)
        if unknown[x].any():
            wanted += (further := set(network.blanket(x)) - met)
            met |= further
    return posteriors(network, Evidence(values, unknown, {}), asked)


def read_cells(node: Node, column: Column, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values, and which are unknown. A blank is not, where training made missing a state."""
    is_blank = cells < 0 if column.is_categorical else np.isnan(cells)
    values = node.variable.encode(column, cells)
    if node.margin is not None:
        values = np.where(is_blank, np.nan, tamed(cells))
    return values, is_blank & (not node.variable.has_missing)


def within_range(node: Node, values: np.ndarray) -> np.ndarray:
    """Far beyond the training range, heavy tails would make a value say nothing of its parents."""
    bounds = node.variable.bounds
    return values if node.margin is None else np.clip(values, bounds[0], bounds[-1])
