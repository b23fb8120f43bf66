"""One question: a column's distribution, given some values or states of others."""

import warnings
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from skswarm.bayes.inference.evidence import Evidence, log_likelihoods, posteriors
from skswarm.bayes.inference.rows import read_cells, within_range
from skswarm.bayes.network import Network, Node
from skswarm.bayes.variables import MISSING
from skswarm.core.data.frames import Source, column_position
from skswarm.core.data.table import Category
from skswarm.core.messages import listing

_EFFORT = 128
_MOST_SEARCHED = 20


def query(network: Network, asked: int, given: Mapping[Any, Any]) -> dict[Category, float]:
    if not isinstance(given, Mapping):
        raise ValueError(f"given must be a dict from column to value, but is {given!r}.")
    names, values, bins, typed = network.names, {}, {}, {}
    for column, value in given.items():
        x = column_position(column, names, "given")
        if x == asked or x in typed:
            twice = "both asked for and given" if x == asked else "given twice"
            raise ValueError(f"Column {names[x]!r} is {twice}.")
        node, typed[x] = network.nodes[x], value
        if not (isinstance(value, str) and value in node.variable.states):
            if (cells := _value(node, value)) is not None:
                values[x] = cells
        elif node.margin is None:
            values[x] = np.array([node.variable.states.index(value)])
        elif value == MISSING:
            values[x] = np.array([np.nan])
        else:
            bins[x] = node.variable.states.index(value)
    if clash := _impossible(network, values):
        facts = " together with ".join(f"{names[x]}={typed[x]!r}" for x in clash)
        warnings.warn(
            f"By the training rows, {facts} is impossible. The answer rests on the prior that "
            "smooths the tables.",
            stacklevel=3,
        )
    evidence = Evidence(values, _all_but(network, values), bins, _EFFORT)
    chances = posteriors(network, evidence, asked)[0].tolist()
    return dict(zip(network.nodes[asked].variable.states, chances, strict=True))


def _value(node: Node, value: Any) -> np.ndarray | None:
    """It is read as a frame's cell is. None is an unknown one."""
    variable, cell = node.variable, np.empty((1, 1), object)
    cell[0, 0] = value
    with suppress(ValueError, TypeError):
        with warnings.catch_warnings(record=True, action="always") as remarks:
            table = Source(cell).read_as([variable.column], ["x0"])
        cells, is_unknown = read_cells(node, table.columns[0], table.arrays[0])
        if remarks and variable.bounds:
            read = variable.typed(table.arrays[0])[0]
            warnings.warn(f"{variable.name}={value!r} is read as {read}.", stacklevel=4)
        if not np.array_equal(inside := within_range(node, cells), cells, equal_nan=True):
            warnings.warn(
                f"{variable.name}={value!r} is beyond the training range, and counts as its "
                "nearer end.",
                stacklevel=4,
            )
        return None if is_unknown[0] else inside
    real = "a date such as 2024-01-31" if variable.column.kind == "date" else "a number"
    raise ValueError(
        f"Column {variable.name!r} is given {value!r}, which training did not see. Give "
        f"{f'{real}, or ' * bool(variable.bounds)}one of its states: {listing(variable.states)}."
    )


def _impossible(network: Network, values: Mapping[int, np.ndarray]) -> list[int]:
    """Given states that only the prior lets occur together, with none to spare if they are few."""
    bare = replace(network, equivalent_sample_size=network.equivalent_sample_size * 1e-12)

    def clashes(known: list[int]) -> bool:
        evidence = Evidence(values, _all_but(network, known), {})
        with warnings.catch_warnings(action="ignore"):
            # A probability that shrinks along with the prior has no rows behind it.
            return bool(log_likelihoods(network, evidence) - log_likelihoods(bare, evidence) > 20)

    clash = [x for x in values if network.nodes[x].margin is None]
    if len(clash) < 2 or not clashes(clash):
        return []
    for x in clash[:_MOST_SEARCHED]:
        if clashes(fewer := [other for other in clash if other != x]):
            clash = fewer
    return clash


def _all_but(network: Network, known: Collection[int]) -> np.ndarray:
    return np.array([[x not in known] for x in range(len(network.nodes))])
