"""An ant's state: its graph, and the moves that would improve it."""

from typing import NamedTuple

import numpy as np

from skswarm.bayes.search.graphs import find_all_descendants, find_descendants
from skswarm.bayes.search.sets import flip, following
from skswarm.core.jit.bits import ONE, WORD, has_bit, lowest_bit, signed, span
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import uniform
from skswarm.optimize.choice import power

# In this order they index ACO-E's pheromone. A search of DAGs makes only the first three.
INSERT_ARC, DELETE_ARC, REVERSE_ARC, INSERT_EDGE, DELETE_EDGE, MAKE_V = range(6)
N_OPERATORS = 6
# What a variable lacks since the graph changed around it.
FRESH, NO_MOVES, NO_GAINS = range(3)


class Space(NamedTuple):
    """The graphs that may be visited."""

    over_classes: bool
    allowed: np.ndarray  # [child, word]: its possible parents
    required: np.ndarray  # [child, word]
    is_constrained: bool
    tolerance: float  # a smaller gain is rounding


class MoveRule(NamedTuple):
    """How moves are chosen. A climbing ant takes the best gain."""

    climbs: bool
    levels: np.ndarray  # [operator, x, y]; empty if the pheromone is not read
    beta: float
    greediness: float


class Ant(NamedTuple):
    """The moves on a pair x, y have two places in row y. At x is the one that inserts or deletes,
    and at n + x the one that turns edges."""

    graph: np.ndarray
    made: np.ndarray  # [operator, x, word]: the y of the moves that it made between classes
    stream: np.ndarray
    gains: np.ndarray  # [y, x], from `score_family` for y's parents
    lacks: np.ndarray  # [variable]
    jitter: np.ndarray  # [variable]: a factor near one, so that ties go by lot and not by rounding
    operators: np.ndarray  # [y, place]
    changes: np.ndarray  # [y, place]
    weights: np.ndarray  # [y, place]; zero for no move, and negative for one found invalid
    listed: np.ndarray  # [y, word]: the places whose weights are not zero
    colliders: np.ndarray  # [y, x]: the middle of the v-structure that MAKE_V would make
    sums: np.ndarray  # [2, y]: the row's total weight and its highest
    unsummed: np.ndarray  # [y]
    has_invalid: np.ndarray  # [y]
    reinstates: np.ndarray  # [1]: whether an invalid move may have become valid
    n_waiting: np.ndarray  # [variable]
    trial: np.ndarray  # a graph
    dag: np.ndarray  # [variable, word]
    order: np.ndarray
    anything: np.ndarray  # [variable, word], all ones
    sets: np.ndarray  # [3, word]
    room: np.ndarray  # [4, word]

    @staticmethod
    def empty(n: int, n_operators: int) -> "Ant":
        def sets(*shape: int) -> np.ndarray:
            return np.zeros((*shape, -(-n // WORD)), np.uint64)

        return Ant(
            graph=sets(3, n),
            made=sets(n_operators, n),
            stream=np.zeros(16, np.uint64),
            gains=np.zeros((n, n)),
            lacks=np.zeros(n, np.int8),
            jitter=np.ones(n),
            operators=np.zeros((n, 2 * n), np.int8),
            changes=np.zeros((n, 2 * n)),
            weights=np.zeros((n, 2 * n)),
            listed=np.zeros((n, -(-2 * n // WORD)), np.uint64),
            colliders=np.zeros((n, n), np.int16),
            sums=np.zeros((2, n)),
            unsummed=np.zeros(n, bool),
            has_invalid=np.zeros(n, bool),
            reinstates=np.zeros(1, bool),
            n_waiting=np.zeros(n, np.int64),
            trial=sets(3, n),
            dag=sets(n),
            order=np.zeros(n, np.int64),
            anything=~sets(n),
            sets=sets(3),
            room=sets(4),
        )


@inline_kernel
def offer(
    ant: Ant, space: Space, rule: MoveRule, operator: int, x: int, y: int, change: float
) -> None:
    """List a move if it improves the graph. Whether it is valid is asked only if it is chosen."""
    turns = operator in (REVERSE_ARC, MAKE_V)
    place = x + turns * len(ant.lacks)
    weight = 0.0
    if space.tolerance < change < np.inf:
        ant.operators[y, place], ant.changes[y, place] = operator, change
        weight = power(change, rule.beta) * (ant.jitter[y] + ant.jitter[x] / 2)
        if len(rule.levels):
            weight *= rule.levels[operator, x, y]
    if weight != ant.weights[y, place]:
        if (weight == 0) != (ant.weights[y, place] == 0):
            flip(ant.listed[y], place)
        ant.weights[y, place], ant.unsummed[y] = weight, True


@kernel
def draw_move(ant: Ant, greedy: bool) -> tuple[int, int]:
    """A listed move's row and place, or a row of -1: first a row by its sum, and then within it."""
    n = len(ant.lacks)
    for y in range(n):
        if ant.unsummed[y]:
            total, highest, row = 0.0, 0.0, ant.weights[y]
            for word in span(0, ant.listed.shape[1]):
                left = ant.listed[y, word]
                while left:
                    weight = max(row[_place(word, left)], 0.0)
                    total, highest, left = total + weight, max(highest, weight), left & (left - ONE)
            ant.sums[0, y], ant.sums[1, y], ant.unsummed[y] = total, highest, False
    sums = ant.sums[1 * greedy]
    y = _draw(sums, 0.0, greedy, ant.stream)
    if y < 0:
        return -1, -1
    return y, _draw(ant.weights[y], sums[y], greedy, ant.stream)


@inline_kernel
def _place(word: int, bits: int) -> int:
    """Of the lowest of these bits. A loop over words is quicker than one by ``following``."""
    return np.uint64(word) * np.uint64(WORD) + np.uint64(lowest_bit(bits))  # type: ignore


@inline_kernel
def _draw(weights: np.ndarray, known: float, greedy: bool, stream: np.ndarray) -> int:
    """The heaviest, or one by weight. ``known`` is their highest or their total, if above zero.

    Unlike ``choose`` it skips negative weights and changes none, so it needs no copy of them.
    """
    if not known:
        for i in span(0, len(weights)):
            if weights[i] > 0:
                known = max(known, weights[i]) if greedy else known + weights[i]
    chosen, left = -1, uniform(stream) * known
    for i in span(0, len(weights)):
        if weights[i] > 0:
            chosen, left = signed(i), left - weights[i]
            if weights[i] == known if greedy else left < 0:
                break
    return chosen


@inline_kernel
def suspend(ant: Ant, y: int, place: int) -> None:
    """Set an invalid move aside, and with it all arcs into y that would close a cycle: in a good
    graph, most of the moves that gain are such."""
    row, descendants = ant.weights[y], ant.room[0]
    row[place] = -row[place]
    find_descendants(ant.graph, y, descendants, ant.room[1])
    x = following(descendants, -1)
    while x >= 0:
        row[x] = -abs(row[x])
        x = following(descendants, x)
    ant.unsummed[y] = ant.has_invalid[y] = True


@kernel
def reinstate(ant: Ant) -> None:
    """Bring back the moves that were set aside, but for arcs that still close a cycle."""
    n, below = len(ant.lacks), ant.dag
    find_all_descendants(ant.graph, below, ant.order, ant.n_waiting)
    for y in range(n):
        if not ant.has_invalid[y]:
            continue
        row, n_changed, n_invalid = ant.weights[y], 0, 0
        for word in span(0, ant.listed.shape[1]):
            left = ant.listed[y, word]
            while left:
                place, left = _place(word, left), left & (left - ONE)
                is_invalid = signed(place) < n and has_bit(below[y], signed(place))
                n_invalid += is_invalid
                if is_invalid != (row[place] < 0):
                    row[place], n_changed = -row[place], n_changed + 1
        ant.unsummed[y], ant.has_invalid[y] = ant.unsummed[y] or n_changed > 0, n_invalid > 0
    ant.reinstates[0] = False


@inline_kernel
def set_out(ant: Ant) -> None:
    for y in range(len(ant.lacks)):
        ant.lacks[y], ant.jitter[y] = NO_GAINS, 1 + 1e-6 * uniform(ant.stream)
        ant.has_invalid[y] = True
    ant.reinstates[0] = True
