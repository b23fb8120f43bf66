"""Terms: conditions on binned columns, as kernels hold them, and the rows that they cover."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from skswarm.core.data.blocks import PADDING
from skswarm.core.jit.bits import WORD, set_bit, span
from skswarm.core.jit.compiling import inline_kernel, kernel

# A term is a row of integers: its column, its operator, how many bins it names, and those bins.
COLUMN, OPERATOR, SIZE, BINS = range(4)
Term = tuple[int, ...]
Antecedent = tuple[Term, ...]
# The even and the odd operator of each pair are each other's opposite.
AT_MOST, ABOVE, IN, NOT_IN, MISSING, PRESENT = range(6)
MAX_SET_SIZE = 13

# How a rule's cover moves when a monotone column moves towards the second class.
GROWS, SHRINKS = 1, 2
# A bin can hold a cell of a dominance's upper row or of its lower; the third marks its columns.
UPPER, LOWER, COMPARED = 1, 2, 4
# So many dominances have a pair of bits of their own in a trend, and from this bit on one that says
# that the rule settles them. All fit in a float's mantissa. Further ones are never settled.
_OWN_TRENDS, _SETTLES = 16, 34
# In nats. No list can pay the first; the second is what strong evidence outweighs.
INFEASIBLE, SOFT_VIOLATION_COST = 1e9, 30.0


class Graph(NamedTuple):
    """The construction graph: the terms that an ant may use, and their prices.

    Each column owns ``n_bins + 2`` places, from ``first[column]``: its bins, its missing bin and
    one more. Vertex ``2 * place`` is the term with the even operator on that bin, and the next
    vertex is its opposite.
    """

    first: np.ndarray  # [column]
    n_bins: np.ndarray  # [column]
    ordered: np.ndarray  # [column]
    monotone: np.ndarray  # [column]: -1, 0 or 1
    column_of: np.ndarray  # [place]
    allowed: np.ndarray  # [vertex]
    price: np.ndarray  # [column], in nats
    member_price: np.ndarray  # [column], for each further member of a set
    sides: np.ndarray = np.zeros((0, 0), np.uint8)  # [dominance, place]
    # [group, column]: a rule lies within one of the first, and has at most one column of each other
    groups: np.ndarray = np.zeros((0, 0), bool)
    n_together: int = 0
    max_columns: int = 0
    may_clash: bool = False  # whether a rule may break those, at a price

    def with_prices_times(self, factor: float) -> "Graph":
        return self._replace(price=factor * self.price, member_price=factor * self.member_price)

    def at_one_price(self, price: float) -> "Graph":
        """For the conditions of every column. A set's further members keep their share of it."""
        even = self._replace(
            price=np.ones(len(self.price)), member_price=self.member_price / self.price
        )
        return even.with_prices_times(price)

    def without_columns(self, columns: Iterable[int]) -> "Graph":
        is_closed = np.isin(self.column_of, list(columns)).repeat(2)
        return self._replace(allowed=self.allowed & ~is_closed)


def pack_terms(terms: Sequence[Term]) -> np.ndarray:
    packed = np.zeros((len(terms), max([BINS + MAX_SET_SIZE, *map(len, terms)])), np.int32)
    for row, term in zip(packed, terms, strict=True):
        row[: len(term)] = term
    return packed


def term_of(graph: Graph, vertex: int) -> Term:
    term = np.empty(BINS + 1, np.int32)
    term_at(graph, vertex, term)
    return tuple(term.tolist())


def bitsets_of(graph: Graph, codes: np.ndarray) -> np.ndarray:
    """The cumulative bitsets ``[place, word]`` of rows that fill whole words."""
    bitsets = np.zeros((len(graph.column_of), codes.shape[1] // WORD), np.uint64)
    index_rows(codes, graph.first, graph.n_bins, bitsets)
    return bitsets


@kernel
def index_rows(
    codes: np.ndarray, first: np.ndarray, n_bins: np.ndarray, bitsets: np.ndarray
) -> None:
    """Fill ``bitsets[first[column] + b]`` with the rows whose bin is less than ``b``.

    They are cumulative, so any run of bins is the difference of two.
    """
    for column in range(len(codes)):
        start = first[column] + 1
        for row in range(codes.shape[1]):
            if codes[column, row] != PADDING:
                set_bit(bitsets[start + codes[column, row]], row)
        for place in span(start, start + n_bins[column] + 1):
            previous = np.uint64(place - np.uint64(1))
            for word in span(0, bitsets.shape[1]):
                bitsets[place, word] |= bitsets[previous, word]


@inline_kernel
def _bin_range(term: np.ndarray, n_bins: int) -> tuple[int, int]:
    """The run of bins that passes a term, before any members of a set are taken out."""
    operator, named = term[OPERATOR], int(term[BINS])
    if operator == AT_MOST:
        return 0, named + 1
    if operator == ABOVE:
        return named + 1, n_bins
    if operator == IN:
        return named, term[BINS + term[SIZE] - 1] + 1
    if operator == MISSING:
        return n_bins, n_bins + 1
    return 0, n_bins


@kernel
def passes(term: np.ndarray, code: int, n_bins: int) -> bool:
    start, stop = _bin_range(term, n_bins)
    if not start <= code < stop:
        return False
    if term[OPERATOR] != IN and term[OPERATOR] != NOT_IN:
        return True
    listed = False
    for member in range(term[SIZE]):
        listed |= term[BINS + member] == code
    return listed == (term[OPERATOR] == IN)


@kernel
def restrict(
    cover: np.ndarray, term: np.ndarray, bitsets: np.ndarray, first: int, n_bins: int
) -> None:
    """Keep in ``cover`` the rows that pass a term. A set's members ascend."""
    start, stop = _bin_range(term, n_bins)
    low, high = bitsets[first + start], bitsets[first + stop]
    for word in span(0, len(cover)):
        cover[word] &= high[word] & ~low[word]
    if term[OPERATOR] != IN and term[OPERATOR] != NOT_IN:
        return
    outside = term[OPERATOR] == NOT_IN
    for member in range(0 if outside else 1, term[SIZE]):
        # Take out this member, or else the gap between it and the one before.
        here = first + term[BINS + member]
        low = bitsets[here if outside else first + term[BINS + member - 1] + 1]
        high = bitsets[here + 1 if outside else here]
        for word in span(0, len(cover)):
            cover[word] &= ~high[word] | low[word]


@inline_kernel
def set_term(term: np.ndarray, column: int, operator: int, named: int) -> None:
    term[COLUMN], term[OPERATOR], term[SIZE], term[BINS] = column, operator, 1, named


@inline_kernel
def copy_term(source: np.ndarray, target: np.ndarray) -> None:
    for field in span(0, BINS + source[SIZE]):
        target[field] = source[field]


@inline_kernel
def vertex_of(graph: Graph, column: int, operator: int, named: int) -> int:
    return 2 * (graph.first[column] + named) + operator % 2


@inline_kernel
def term_at(graph: Graph, vertex: int, term: np.ndarray) -> None:
    column = graph.column_of[vertex // 2]
    named = vertex // 2 - graph.first[column]
    pair = MISSING if named == graph.n_bins[column] else AT_MOST if graph.ordered[column] else IN
    set_term(term, column, pair + vertex % 2, named)


@kernel
def clashes(graph: Graph, terms: np.ndarray, length: int, added: int) -> bool:
    """Whether a rule's columns, with an ``added`` one, may not share it. The graph has groups."""
    n_columns = 1
    for i in range(length):
        is_new = terms[i, COLUMN] != added
        for j in range(i):
            is_new &= terms[j, COLUMN] != terms[i, COLUMN]
        n_columns += is_new
    fits = False
    for index in range(len(graph.groups)):
        group = graph.groups[index]
        within, member = group[added], added if group[added] else -1
        for i in range(length):
            column = terms[i, COLUMN]
            within &= group[column]
            if group[column] and index >= graph.n_together:
                if member >= 0 and member != column:
                    return True
                member = column
        fits |= within and index < graph.n_together
    return not fits or n_columns > graph.max_columns


@inline_kernel
def may_join(graph: Graph, terms: np.ndarray, length: int, column: int) -> bool:
    return not graph.n_together or graph.may_clash or not clashes(graph, terms, length, column)


@inline_kernel
def rule_price(graph: Graph, terms: np.ndarray, length: int) -> float:
    price = 0.0
    for i in range(length):
        column = terms[i, COLUMN]
        price += graph.price[column] + (terms[i, SIZE] - 1) * graph.member_price[column]
    if (
        graph.n_together
        and length > 1
        and clashes(graph, terms, length, np.int64(terms[0, COLUMN]))  # type: ignore[arg-type]
    ):
        price += SOFT_VIOLATION_COST if graph.may_clash else INFEASIBLE
    return price


@inline_kernel
def rule_trend(graph: Graph, terms: np.ndarray, length: int) -> int:
    """GROWS, SHRINKS, both or neither. Under dominance, ``open_trend`` makes it one of those."""
    trend = _dominance_trend(graph, terms, length) if len(graph.sides) else 0
    for i in range(length):
        sign, operator = graph.monotone[terms[i, COLUMN]], terms[i, OPERATOR]
        if sign != 0 and operator <= ABOVE:
            trend |= GROWS if (operator == ABOVE) == (sign > 0) else SHRINKS
        elif sign != 0 and operator <= NOT_IN:
            trend |= GROWS | SHRINKS
    return trend


@kernel
def _dominance_trend(graph: Graph, terms: np.ndarray, length: int) -> int:
    """As ``Dominance.trends`` and ``is_settled_by``, for each dominance."""
    trend = 0
    for index in range(len(graph.sides)):
        can_pass, can_fail, tests_others = UPPER | LOWER, 0, False
        for i in range(length):
            column, passing = terms[i, COLUMN], 0
            sides, n_bins = graph.sides[index, graph.first[column] :], graph.n_bins[column]
            if not sides[0]:
                tests_others = True
                continue
            for code in range(n_bins + 1):
                if passes(terms[i], code, n_bins):
                    passing |= np.int64(sides[code])  # type: ignore[assignment]
                else:
                    can_fail |= np.int64(sides[code]) & (UPPER | LOWER)  # type: ignore[assignment]
            can_pass &= passing
        own = GROWS if can_pass & UPPER and can_fail & LOWER else 0
        own |= SHRINKS if can_pass & LOWER and can_fail & UPPER else 0
        if index < _OWN_TRENDS:
            own <<= 2 * index + 2
            if length and not tests_others and can_fail != UPPER | LOWER:
                own |= 1 << _SETTLES + index
        trend |= own
    return trend


@inline_kernel
def open_trend(trend: int, earlier: int) -> int:
    """A trend without the dominances that are settled in ``earlier``, the union of those above."""
    left = trend
    for index in range(_OWN_TRENDS):
        if not earlier >> _SETTLES + index & 1:
            left |= trend >> 2 * index + 2
    return left & (GROWS | SHRINKS)
