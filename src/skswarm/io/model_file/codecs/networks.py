"""Bayesian networks, and the colonies that learn them."""

import math
from itertools import pairwise
from typing import Annotated, Any, Self

import numpy as np
from msgspec import Meta
from sklearn.utils.validation import check_is_fitted

from skswarm.bayes.densities.terms import Parent
from skswarm.bayes.learners import MAX_VARIABLES, PRIOR_SIZE
from skswarm.bayes.network import Confidence, Network, Node
from skswarm.bayes.search.scores import MAX_CELLS, SCORINGS
from skswarm.bayes.variables import MAX_STATES, Variable
from skswarm.core.data.table import Column, from_seconds
from skswarm.core.parameters import check_parameters, one_of
from skswarm.io.model_file.arrays import Packed
from skswarm.io.model_file.codecs.densities import LogitRecord, NumberRecord
from skswarm.io.model_file.columns import ColumnRecord, Columns
from skswarm.io.model_file.estimators import Estimator, Search
from skswarm.io.model_file.records import Record

# The sum of the largest table must fit in 64 bits.
_MOST_ROWS = 2**62 // MAX_CELLS
_Share = Annotated[float, Meta(ge=0, le=1)]


class _Confidence(Record):
    joined: _Share
    forward: _Share
    backward: _Share


class _Parent(Record):
    name: str
    strength: float
    reversible: bool
    confidence: _Confidence | None = None
    untabled: bool = False


class _Node(ColumnRecord, kw_only=True):
    has_other: bool | None = None
    bounds: tuple[float, ...] | None = None
    has_missing: bool
    parents: tuple[_Parent, ...]
    counts: Packed
    numbers: NumberRecord | None = None
    logit: LogitRecord | None = None

    @classmethod
    def encode(cls, named_node: Any, /, **given: Any) -> Self:
        node, names = named_node
        variable, is_binned = node.variable, not node.variable.column.is_categorical
        record = super().encode(
            variable.column,
            has_other=None if is_binned else variable.has_other,
            bounds=variable.bounds if is_binned else None,
            has_missing=variable.has_missing,
            parents=(),
            counts=node.counts,
            numbers=None if node.margin is None else node.density,
            logit=node.density if node.margin is None else None,
        )
        parents = (names[x] for x in node.parents)
        shares = [*(_Confidence(*own) for own in node.confidence), *[None] * len(node.parents)]
        untabled = (x in node.untabled for x in node.parents)
        record.parents = tuple(
            map(_Parent, parents, node.strengths, node.reversible, shares, untabled)
        )
        return record

    def variable(self, column: Column) -> Variable:
        if len(column.categories) > MAX_STATES:
            self.fail("categories", f"at most {MAX_STATES} categories")
        if column.is_categorical:
            variable = Variable(column, (), self.need("has_other"), self.has_missing)
        else:
            variable = Variable(column, self._checked_bounds(), False, self.has_missing)
        if not variable.states:
            raise ValueError(f"{self.place()} has no state")
        return variable

    def _checked_bounds(self) -> tuple[float, ...]:
        bounds = self.need("bounds")
        if len(bounds) == 1 or len(bounds) > MAX_STATES + 1:
            self.fail("bounds", f"empty, or the ends of 1 to {MAX_STATES} bins")
        # Only the first bin holds its lower end, and so only it may be a single value.
        if bounds and (bounds[0] > bounds[1] or any(a >= b for a, b in pairwise(bounds[1:]))):
            self.fail("bounds", "in ascending order")
        if bounds and self.kind == "date":
            try:
                # The last instant of 9999 rounds up as a float, and a cut is printed rounded.
                for seconds in (bounds[0], max(bounds[-1] - 1, 0), *map(round, bounds[1:-1])):
                    from_seconds(seconds)
            except OverflowError:
                self.fail("bounds", "moments in the years 1 to 9999")
        return bounds

    def as_parent(self, position: int, variable: Variable) -> Parent:
        if self.numbers is None:
            return Parent(position, len(variable.states), None)
        if not variable.bounds:
            self.fail("numbers", "absent from a variable without bins")
        margin = self.numbers.margin(variable)
        return Parent(position, margin.n_parts, margin)

    def _density(self, own: Parent, parents: dict[int, Parent]) -> Any:
        if own.margin is not None:
            return self.need("numbers").decode(parents, own.margin)
        has_numbers = any(parent.margin is not None for parent in parents.values())
        if has_numbers or any(parent.untabled for parent in self.parents):
            return self.need("logit").decode(parents, own.n_levels)
        return None

    def node(
        self, variables: list[Variable], as_parents: list[Parent], positions: dict[str, int]
    ) -> Node:
        child = positions[self.name]
        parents: list[int] = []
        for parent in self.parents:
            if parent.name not in positions or positions[parent.name] in (child, *parents):
                parent.fail("name", "another variable, named once")
            parents.append(positions[parent.name])
        untabled = tuple(positions[parent.name] for parent in self.parents if parent.untabled)
        shape = tuple(len(variables[x].states) for x in (*parents, child) if x not in untabled)
        if math.prod(shape) > MAX_CELLS:
            raise ValueError(f"{self.place()} needs more than {MAX_CELLS:,} cells, the limit")
        return Node(
            variables[child],
            tuple(parents),
            self.counts.integers(shape, 0, _MOST_ROWS),
            tuple(parent.strength for parent in self.parents),
            tuple(parent.reversible for parent in self.parents),
            confidence=tuple(
                Confidence(own.joined, own.forward, own.backward)
                for parent in self.parents
                if (own := parent.confidence) is not None
            ),
            untabled=untabled,
            density=self._density(as_parents[child], {x: as_parents[x] for x in parents}),
        )


class NetworkLearner(Estimator):
    named_columns: bool
    equivalent_sample_size: float
    variables: Annotated[tuple[_Node, ...], Meta(min_length=1, max_length=MAX_VARIABLES)]
    score: float
    search: Search

    @classmethod
    def encode(cls, model: Any, /, **given: Any) -> Self:
        check_is_fitted(model)
        network, names = model._network, model._network.names
        nodes, size = [(node, names) for node in network.nodes], network.equivalent_sample_size
        return super().encode(model, equivalent_sample_size=size, variables=nodes)

    def decode(self, cls: type) -> Any:
        model = self.unfitted(cls)
        check_parameters(model, {"scoring": one_of("auto", *SCORINGS)})
        if not PRIOR_SIZE.accepts(self.equivalent_sample_size):
            self.fail("equivalent_sample_size", PRIOR_SIZE.description)
        parents = [parent for each in self.variables for parent in each.parents]
        if any(parent.confidence is not None for parent in parents):
            for parent in parents:
                parent.need("confidence")
        columns = Columns(self.variables)
        variables = [each.variable(columns[each.name]) for each in self.variables]
        positions = {name: position for position, name in enumerate(columns)}
        as_parents = [each.as_parent(x, variables[x]) for x, each in enumerate(self.variables)]
        nodes = tuple(each.node(variables, as_parents, positions) for each in self.variables)
        model._network = Network(nodes, self.equivalent_sample_size)
        _check_counts(model._network)
        model.columns_, model.n_features_in_ = tuple(columns.values()), len(columns)
        if self.named_columns:
            model.feature_names_in_ = np.array(list(columns), dtype=object)
        model.score_ = self.score
        self.search.restore(model)
        return model


def _check_counts(network: Network) -> None:
    """All tables count the same rows, so they agree on how often each state occurs."""
    totals: dict[int, np.ndarray] = {}
    n_rows = network.nodes[0].counts.sum()
    for child in network.order:  # which refuses a cycle
        node = network.nodes[child]
        if not node.counts.sum() == n_rows > 0:
            raise ValueError("the tables must all count the same number of rows, one or more")
        for axis, x in enumerate((*node.tabled, child)):
            own = np.moveaxis(node.counts, axis, 0).reshape(node.counts.shape[axis], -1).sum(axis=1)
            if not np.array_equal(totals.setdefault(x, own), own):
                names = network.names
                raise ValueError(f"the counts of {names[x]!r} and {names[child]!r} disagree")
