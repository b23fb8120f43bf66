"""The conditions that a search may use on a table, and their translation to terms and back."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import datetime

import numpy as np

from skswarm.core.data.binning import Bins, just_below
from skswarm.core.data.blocks import PADDING, Block
from skswarm.core.data.table import Column, from_seconds, plain_number, to_seconds
from skswarm.rules.index.terms import (
    ABOVE,
    AT_MOST,
    IN,
    MISSING,
    NOT_IN,
    PRESENT,
    Graph,
    Term,
    term_of,
)
from skswarm.rules.model.conditions import Condition, Operator
from skswarm.rules.model.flags import by_threshold, by_value

# Finer cuts than these are near copies of each other, and no further choice.
_MAX_THRESHOLD_CHOICES = 64


def required_edges(condition: Condition) -> list[float]:
    """The edges that a column's bins need for a condition to be a term exactly."""
    column, operator = condition.column, condition.operator
    if condition.value is None:
        return []
    if column.kind == "nominal":
        return _codes(condition)
    if column.kind == "ordinal":
        ranks = (
            [column.categories.index(condition.value)]
            if condition.uses_order
            else _codes(condition)
        )
        return [edge for rank in ranks for edge in (rank - 1, rank)]
    value = condition.value
    threshold = to_seconds(value) if isinstance(value, datetime) else float(value)
    strict = [] if operator in ("<=", ">") else [float(just_below(threshold))]
    return strict if operator in ("<", ">=") else [*strict, threshold]


def _codes(condition: Condition) -> list[float]:
    members = set(condition.listed()[0])
    return [code for code, value in enumerate(condition.column.categories) if value in members]


class Vocabulary:
    """The binned columns of one search. ``given`` are the conditions that a person wrote.

    The columns named in ``flags`` have thresholds as terms, and values in their conditions.
    """

    def __init__(
        self, bins: Sequence[Bins], given: Iterable[Condition] = (), flags: Collection[str] = ()
    ) -> None:
        self.bins, self.flags = bins, frozenset(flags)
        self._index = {b.column.name: index for index, b in enumerate(bins)}
        self._as_given = {self.term(condition): condition for condition in given}

    def has(self, column: Column) -> bool:
        return column.name in self._index

    def term(self, condition: Condition) -> Term:
        condition = by_threshold(condition, self.flags)
        index, operator = self._index[condition.column.name], condition.operator
        bins = self.bins[index]
        if condition.value is None:
            return index, MISSING if operator == "is missing" else PRESENT, 1, bins.n_bins
        if bins.column.is_categorical and operator in ("==", "!=", "in", "not in"):
            # A set of categories that the table lacks is an empty run of bins.
            members = np.searchsorted(bins.edges, _codes(condition)).tolist()
            if not members:
                outside = condition.listed()[1]
                return (index, PRESENT, 1, bins.n_bins) if outside else (index, AT_MOST, 1, -1)
            return index, NOT_IN if condition.listed()[1] else IN, len(members), *members
        if bins.column.is_categorical:
            edge: float = bins.column.categories.index(condition.value) - (operator in ("<", ">="))
        else:
            edge = required_edges(condition)[-1]
        side = {"<": AT_MOST, "<=": AT_MOST, "==": IN, "!=": NOT_IN}.get(operator, ABOVE)
        return index, side, 1, int(np.searchsorted(bins.edges, edge))

    def condition(self, term: Term) -> Condition:
        if term in self._as_given:
            return self._as_given[term]
        return by_value(self._plain_condition(term), self.flags)

    def _plain_condition(self, term: Term) -> Condition:
        index, operator, size, *named = term
        column, edges = self.bins[index].column, self.bins[index].edges
        if operator in (MISSING, PRESENT):
            return Condition(column, "is missing" if operator == MISSING else "is not missing")
        if operator in (IN, NOT_IN):
            values = tuple(column.categories[int(edges[member])] for member in named)
            if size == 1:
                return Condition(column, "==" if operator == IN else "!=", values[0])
            return Condition(column, "in" if operator == IN else "not in", values)

        edge, lower = float(edges[named[0]]), operator == AT_MOST
        if column.kind == "ordinal":
            rank = int(edge) if lower else int(edge) + 1
            at_an_end = rank == (0 if lower else len(column.categories) - 1)
            sign: Operator = "==" if at_an_end else "<=" if lower else ">="
            return Condition(column, sign, column.categories[rank])
        next_up = float(np.nextafter(edge, np.inf))
        if column.kind == "date":
            return Condition(column, "<" if lower else ">=", from_seconds(next_up))
        if len(repr(next_up)) + 2 < len(repr(edge)):  # the edge of a person's `<` or `>=`
            return Condition(column, "<" if lower else ">=", plain_number(next_up))
        return Condition(column, "<=" if lower else ">", plain_number(edge))

    def bin_counts(self, block: Block) -> np.ndarray:
        """The rows in each bin and the missing one, column after column."""
        pairs = zip(block.codes, self.bins, strict=True)
        return np.hstack([np.bincount(c[c != PADDING], minlength=b.n_bins + 1) for c, b in pairs])

    def graph(self, counts: np.ndarray, monotone: Mapping[str, int]) -> Graph:
        """Every term that divides the counted rows, priced by the choices that it stands for."""
        n_bins = np.array([bins.n_bins for bins in self.bins])
        ordered = np.array([bins.column.kind != "nominal" for bins in self.bins])
        allowed = list(map(_dividing_terms, np.split(counts, np.cumsum(n_bins + 1)[:-1]), ordered))
        choices = np.array([max(2, terms.sum()) for terms in allowed])
        choices = np.where(ordered, np.minimum(choices, _MAX_THRESHOLD_CHOICES), choices)
        n_columns = max(1, sum(terms.any() for terms in allowed))
        return Graph(
            first=np.cumsum(n_bins + 2) - (n_bins + 2),
            n_bins=n_bins,
            ordered=ordered,
            monotone=np.array([monotone.get(bins.column.name, 0) for bins in self.bins]),
            column_of=np.repeat(np.arange(len(n_bins)), n_bins + 2),
            allowed=np.concatenate(allowed).ravel(),
            price=np.log(n_columns * choices),
            member_price=np.log(np.maximum(n_bins / 2, 2)),
        )

    def without(self, graph: Graph, forbids: Callable[[Condition], bool]) -> Graph:
        allowed = graph.allowed.copy()
        for vertex in np.flatnonzero(allowed).tolist():
            allowed[vertex] = not forbids(self.condition(term_of(graph, vertex)))
        return graph._replace(allowed=allowed)


def _dividing_terms(counts: np.ndarray, ordered: bool) -> np.ndarray:
    """For each of a column's places, whether its even and its odd term split these rows."""
    n_bins = len(counts) - 1
    allowed = np.zeros((n_bins + 2, 2), bool)
    present = counts[:n_bins].sum()
    passing = (np.cumsum(counts) if ordered else counts)[: n_bins - 1]
    allowed[: n_bins - 1] = ((passing > 0) & (passing < present))[:, None]
    if not ordered and np.count_nonzero(counts[:n_bins]) == 2:
        allowed[:, 1] = False  # `sex == male` says what `sex != female` would
    allowed[n_bins] = present > 0 and counts[n_bins] > 0
    return allowed
