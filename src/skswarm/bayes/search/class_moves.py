"""ACO-E's six moves between equivalence classes (Chickering 2002, "Learning equivalence classes
of Bayesian-network structures", table 1)."""

import numpy as np

from skswarm.bayes.search.ant import (
    DELETE_ARC,
    DELETE_EDGE,
    FRESH,
    INSERT_ARC,
    INSERT_EDGE,
    MAKE_V,
    NO_GAINS,
    REVERSE_ARC,
    Ant,
    MoveRule,
    Space,
    offer,
)
from skswarm.bayes.search.cache import Scorer, find_entry
from skswarm.bayes.search.graphs import (
    CHILDREN,
    NEIGHBOURS,
    PARENTS,
    all_adjacent,
    complete,
    copy_graph,
    extend,
    flip_arc,
    flip_edge,
    has_path,
)
from skswarm.bayes.search.sets import (
    are_equal,
    assign,
    flip,
    following,
    intersect,
    overlap,
    unite,
)
from skswarm.core.jit.bits import has_bit, signed
from skswarm.core.jit.compiling import inline_kernel, kernel


@kernel
def list_class_moves(ant: Ant, space: Space, rule: MoveRule, scorer: Scorer, changed: int) -> None:
    """List again the moves on each pair with this variable: a move's gain depends on no others."""
    graph, n, near = ant.graph, len(ant.lacks), ant.room[3]
    _find_near(graph, changed, near)
    for other in range(n):
        # A pair with two changed ends is listed with the later one.
        for side in range(2 * (other != changed and ant.lacks[other] == FRESH)):
            x, y = (other, changed) if side else (changed, other)
            had_move = ant.weights[y, x] != 0 or ant.weights[y, n + x] != 0
            if not (had_move or ant.gains[y, x] > space.tolerance or has_bit(near, other)):
                continue
            link, link_change = link_move(ant, scorer, x, y)
            if link in (DELETE_ARC, DELETE_EDGE):
                may = not (has_bit(space.required[y], x) or has_bit(space.required[x], y))
            else:
                may = has_bit(space.allowed[y], x) or has_bit(space.allowed[x], y)
            offer(ant, space, rule, link, x, y, link_change if may else 0.0)
            turn, turn_change = REVERSE_ARC, -np.inf
            if link == DELETE_ARC:
                turn_change = reversal_change(ant, scorer, x, y)
            elif link == INSERT_EDGE and overlap(graph[NEIGHBOURS, x], graph[NEIGHBOURS, y]):
                turn, turn_change = MAKE_V, _best_v(ant, scorer, x, y)
            offer(ant, space, rule, turn, x, y, turn_change)


@inline_kernel
def _find_near(graph: np.ndarray, v: int, near: np.ndarray) -> None:
    """With any other variable, the only move is an insertion that gains what it does in a DAG."""
    assign(near, graph[CHILDREN, v])
    for kind in (PARENTS, NEIGHBOURS):
        unite(near, graph[kind, v])
        z = following(graph[kind, v], -1)
        while z >= 0:
            unite(near, graph[NEIGHBOURS, z])
            if kind == NEIGHBOURS:
                unite(near, graph[CHILDREN, z])
            z = following(graph[kind, v], z)


@inline_kernel
def link_move(ant: Ant, scorer: Scorer, x: int, y: int) -> tuple[int, float]:
    """The operator that inserts or deletes from x to y, and its gain. An undirected one is listed
    only with x below y."""
    graph, extra = ant.graph, ant.sets[0]
    if has_bit(graph[PARENTS, y], x):
        operator = DELETE_ARC
        assign(extra, graph[NEIGHBOURS, y])
    elif has_bit(graph[CHILDREN, y], x):
        return INSERT_ARC, -np.inf
    elif are_equal(graph[PARENTS, x], graph[PARENTS, y]):
        if x > y:
            return INSERT_ARC, -np.inf
        operator = DELETE_EDGE if has_bit(graph[NEIGHBOURS, y], x) else INSERT_EDGE
        intersect(extra, graph[NEIGHBOURS, x], graph[NEIGHBOURS, y])
    else:
        operator = INSERT_ARC
        intersect(extra, graph[PARENTS, x], graph[NEIGHBOURS, y])
    gain = _gain(ant, scorer, y, extra, x)
    return operator, -gain if operator == DELETE_EDGE else gain


@inline_kernel
def _gain(ant: Ant, scorer: Scorer, y: int, extra: np.ndarray, x: int) -> float:
    """The gain as x joins or leaves y's parents and ``extra``, which must be a clique."""
    if not overlap(extra, extra):
        return float(ant.gains[y, x])
    return _gain_with(ant.graph, ant.sets[2], ant.room, scorer, y, extra, x)


@kernel
def _gain_with(
    graph: np.ndarray,
    family: np.ndarray,
    room: np.ndarray,
    scorer: Scorer,
    y: int,
    extra: np.ndarray,
    x: int,
) -> float:
    # Every operator needs this clique. Nothing exceeds NaN, whichever sign it is given.
    if not all_adjacent(graph, extra, extra, room):
        return np.nan
    assign(family, graph[PARENTS, y])
    unite(family, extra)
    return float(scorer.cache.scores[find_entry(scorer, y, family), x])


@inline_kernel
def reversal_change(ant: Ant, scorer: Scorer, x: int, y: int) -> float:
    extra = ant.sets[0]
    intersect(extra, ant.graph[PARENTS, y], ant.graph[NEIGHBOURS, x])
    return float(ant.gains[y, x] + _gain(ant, scorer, x, extra, y))


@inline_kernel
def v_change(ant: Ant, scorer: Scorer, x: int, z: int, y: int) -> float:
    """The gain as x – z – y becomes x → z ← y."""
    extra = ant.sets[0]
    intersect(extra, ant.graph[NEIGHBOURS, x], ant.graph[NEIGHBOURS, y])
    flip(extra, z)
    lost = _gain(ant, scorer, y, extra, z)
    flip(extra, x)
    return _gain(ant, scorer, z, extra, y) - lost


@inline_kernel
def _best_v(ant: Ant, scorer: Scorer, x: int, y: int) -> float:
    best, common = -np.inf, ant.sets[1]
    intersect(common, ant.graph[NEIGHBOURS, x], ant.graph[NEIGHBOURS, y])
    z = following(common, -1)
    while z >= 0:
        change = v_change(ant, scorer, x, z, y)
        if change > best:
            best, ant.colliders[y, x] = change, z
        z = following(common, z)
    return best


@kernel
def is_valid(ant: Ant, operator: int, x: int, y: int) -> bool:
    """The conditions on cliques and paths. Either can change by a move far from x and y."""
    graph, room, clique, blocked = ant.graph, ant.room, ant.sets[0], ant.sets[1]
    if operator == DELETE_ARC:
        assign(clique, graph[NEIGHBOURS, y])
    elif operator == INSERT_ARC:
        intersect(clique, graph[PARENTS, x], graph[NEIGHBOURS, y])
    elif operator == REVERSE_ARC:
        intersect(clique, graph[PARENTS, y], graph[NEIGHBOURS, x])
    else:
        intersect(clique, graph[NEIGHBOURS, x], graph[NEIGHBOURS, y])
    if not all_adjacent(graph, clique, clique, room):
        return False
    if operator in (DELETE_ARC, DELETE_EDGE):
        return True
    if operator != REVERSE_ARC:
        return not has_path(graph, y, x, clique, operator == INSERT_ARC, room)
    assign(blocked, clique)
    unite(blocked, graph[NEIGHBOURS, y])
    flip_arc(graph, x, y)
    is_open = has_path(graph, x, y, blocked, np.bool_(True), room)
    flip_arc(graph, x, y)
    return not is_open


@kernel
def make_class_move(ant: Ant, space: Space, operator: int, x: int, y: int) -> bool:
    """Make the move, if it is valid and some DAG of the new class meets the constraints."""
    if not is_valid(ant, operator, x, y):
        return False
    graph, trial = ant.graph, ant.trial
    copy_graph(trial, graph)
    if operator == MAKE_V:
        z = signed(ant.colliders[y, x])
        for end in (x, y):
            flip_edge(trial, end, z)
            flip_arc(trial, end, z)
    elif operator >= INSERT_EDGE:
        flip_edge(trial, x, y)
    else:
        flip_arc(trial, x, y)
        if operator == REVERSE_ARC:
            flip_arc(trial, y, x)
    extend(trial, ant.anything, ant.dag, ant.order, ant.room)
    complete(ant.dag, ant.order, trial)
    if space.is_constrained and not extend(trial, space.allowed, ant.dag, ant.order, ant.room):
        return False
    for v in range(len(ant.lacks)):
        for kind in (PARENTS, NEIGHBOURS):
            if not are_equal(trial[kind, v], graph[kind, v]):
                ant.lacks[v] = NO_GAINS
    copy_graph(graph, trial)
    _unsettle_around(ant, x, y)
    return True


@inline_kernel
def _unsettle_around(ant: Ant, x: int, y: int) -> None:
    """The pair may have made or broken a clique among the neighbours of a third variable."""
    for v in range(len(ant.lacks)):
        if has_bit(ant.graph[NEIGHBOURS, v], x) and has_bit(ant.graph[NEIGHBOURS, v], y):
            ant.lacks[v] = NO_GAINS
