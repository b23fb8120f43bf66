"""Bayesian networks, and the colonies that learn them, as plain data."""

import math
from itertools import islice, pairwise
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skswarm.bayes.learners import MAX_VARIABLES, PRIOR_SIZE
from skswarm.bayes.network import Network, Node
from skswarm.bayes.search.scores import MAX_CELLS, SCORINGS
from skswarm.bayes.variables import MAX_STATES, Variable
from skswarm.core.data.table import Column, from_seconds
from skswarm.core.parameters import check_parameters, one_of
from skswarm.io.model_file.document import Codec
from skswarm.io.model_file.fields import (
    Field,
    decode_columns,
    decode_search,
    encode_column,
    encode_search,
)
from skswarm.io.model_file.packed import pack, unpack_integers
from skswarm.io.model_file.parameters import encode_parameters, new_estimator

# The sum of the largest table must fit in 64 bits.
_MOST_ROWS = 2**62 // MAX_CELLS


def _encode(model: Any) -> dict[str, Any]:
    check_is_fitted(model)
    network = model._network
    names = network.names
    return {
        "parameters": encode_parameters(model),
        "named_columns": hasattr(model, "feature_names_in_"),
        "equivalent_sample_size": network.equivalent_sample_size,
        "variables": [_encode_node(node, names) for node in network.nodes],
        "score": model.score_,
        "search": encode_search(model),
    }


def _encode_node(node: Node, names: list[str]) -> dict[str, Any]:
    variable = node.variable
    own: dict[str, Any] = (
        {"has_other": variable.has_other}
        if variable.column.is_categorical
        else {"bounds": list(variable.bounds)}
    )
    edges = zip(node.parents, node.strengths, node.reversible, strict=True)
    return {
        **encode_column(variable.column),
        **own,
        "has_missing": variable.has_missing,
        "parents": [
            {"name": names[x], "strength": strength, "reversible": reversible}
            for x, strength, reversible in edges
        ],
        "counts": pack(node.counts),
    }


def _decode(cls: type, data: Field) -> Any:
    model = new_estimator(cls, data["parameters"])
    check_parameters(model, {"scoring": one_of(*SCORINGS)})
    model._network = network = _decode_network(data)
    model.columns_ = tuple(node.variable.column for node in network.nodes)
    model.n_features_in_ = len(network.nodes)
    if data["named_columns"].boolean():
        model.feature_names_in_ = np.array(network.names, dtype=object)
    model.score_ = data["score"].number()
    decode_search(model, data["search"])
    return model


def _decode_network(data: Field) -> Network:
    if not PRIOR_SIZE.accepts(prior := data["equivalent_sample_size"].number()):
        data["equivalent_sample_size"].fail(PRIOR_SIZE.description)
    items = list(islice(data["variables"], MAX_VARIABLES + 1))
    if not 1 <= len(items) <= MAX_VARIABLES:
        raise ValueError(f"{data['variables'].path} must list 1 to {MAX_VARIABLES:,} variables")
    columns = decode_columns(data["variables"])
    variables = list(map(_decode_variable, items, columns.values()))
    positions = {name: position for position, name in enumerate(columns)}
    nodes = [_decode_node(item, variables, positions) for item in items]
    network = Network(tuple(nodes), prior)
    _check_counts(network)
    return network


def _decode_variable(data: Field, column: Column) -> Variable:
    has_missing = data["has_missing"].boolean()
    if column.is_categorical:
        if len(column.categories) > MAX_STATES:
            data["categories"].fail(f"at most {MAX_STATES} categories")
        variable = Variable(column, (), data["has_other"].boolean(), has_missing)
    else:
        variable = Variable(column, _decode_bounds(data["bounds"], column), False, has_missing)
    if not variable.states:
        raise ValueError(f"{data.path} has no state")
    return variable


def _decode_bounds(data: Field, column: Column) -> tuple[float, ...]:
    bounds = tuple(item.number() for item in data)
    if len(bounds) == 1 or len(bounds) > MAX_STATES + 1:
        data.fail(f"empty, or the ends of 1 to {MAX_STATES} bins")
    # Only the first bin holds its lower end, and so only it may be a single value.
    if bounds and (bounds[0] > bounds[1] or any(a >= b for a, b in pairwise(bounds[1:]))):
        data.fail("in ascending order")
    if bounds and column.kind == "date":
        try:
            # The last instant of 9999 rounds up as a float, and a cut is printed rounded.
            for seconds in (bounds[0], max(bounds[-1] - 1, 0), *map(round, bounds[1:-1])):
                from_seconds(seconds)
        except OverflowError:
            data.fail("moments in the years 1 to 9999")
    return bounds


def _decode_node(data: Field, variables: list[Variable], positions: dict[str, int]) -> Node:
    child, edges = positions[data["name"].text()], list(data["parents"])
    parents: list[int] = []
    for name in (edge["name"] for edge in edges):
        if name.text() not in positions or positions[name.value] in (child, *parents):
            name.fail("another variable, named once")
        parents.append(positions[name.value])
    shape = tuple(len(variables[x].states) for x in (*parents, child))
    if math.prod(shape) > MAX_CELLS:
        raise ValueError(f"{data.path} needs a table of more than {MAX_CELLS:,} cells, the limit")
    return Node(
        variables[child],
        tuple(parents),
        unpack_integers(data["counts"], shape, 0, _MOST_ROWS),
        tuple(edge["strength"].number() for edge in edges),
        tuple(edge["reversible"].boolean() for edge in edges),
    )


def _check_counts(network: Network) -> None:
    """All tables count the same rows, so they agree on how often each state occurs."""
    totals: dict[int, np.ndarray] = {}
    n_rows = network.nodes[0].counts.sum()
    for child in network.order:  # which refuses a cycle
        node = network.nodes[child]
        if not node.counts.sum() == n_rows > 0:
            raise ValueError("the tables must all count the same number of rows, one or more")
        for axis, x in enumerate((*node.parents, child)):
            own = np.moveaxis(node.counts, axis, 0).reshape(node.counts.shape[axis], -1).sum(axis=1)
            if not np.array_equal(totals.setdefault(x, own), own):
                names = network.names
                raise ValueError(f"the counts of {names[x]!r} and {names[child]!r} disagree")


NETWORK = Codec(_encode, _decode)
