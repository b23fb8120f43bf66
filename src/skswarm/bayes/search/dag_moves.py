"""ACO-B's moves. An ant that builds only adds arcs; one that climbs deletes and reverses too."""

import numpy as np

from skswarm.bayes.search.ant import (
    DELETE_ARC,
    INSERT_ARC,
    NO_GAINS,
    REVERSE_ARC,
    Ant,
    MoveRule,
    Space,
    offer,
)
from skswarm.bayes.search.graphs import CHILDREN, PARENTS, flip_arc, has_path
from skswarm.bayes.search.sets import clear, following
from skswarm.core.jit.bits import has_bit, signed, span
from skswarm.core.jit.compiling import inline_kernel, kernel


@kernel
def list_dag_moves(ant: Ant, space: Space, rule: MoveRule, y: int) -> None:
    """List again the moves whose gain depends on y's parents."""
    parents, children, gains = ant.graph[PARENTS, y], ant.graph[CHILDREN, y], ant.gains[y]
    clear(ant.weights[y])
    clear(ant.listed[y])
    ant.unsummed[y] = True
    for place in span(0, len(gains)):
        x = signed(place)
        if gains[place] > space.tolerance and x != y:
            if not has_bit(parents, x):
                if has_bit(space.allowed[y], x):
                    offer(ant, space, rule, INSERT_ARC, x, y, gains[place])
            elif rule.climbs and not has_bit(space.required[y], x):
                offer(ant, space, rule, DELETE_ARC, x, y, gains[place])
    if rule.climbs:
        x = following(parents, -1)
        while x >= 0:
            _list_reversal(ant, space, rule, x, y)
            x = following(parents, x)
        x = following(children, -1)
        while x >= 0:
            _list_reversal(ant, space, rule, y, x)
            x = following(children, x)


@inline_kernel
def _list_reversal(ant: Ant, space: Space, rule: MoveRule, x: int, y: int) -> None:
    if has_bit(space.allowed[x], y):
        offer(ant, space, rule, REVERSE_ARC, x, y, ant.gains[y, x] + ant.gains[x, y])


@kernel
def make_dag_move(ant: Ant, operator: int, x: int, y: int) -> bool:
    """Make the move, unless it would close a cycle."""
    graph, nothing = ant.graph, ant.sets[0]
    clear(nothing)
    if operator == INSERT_ARC and has_path(graph, y, x, nothing, np.bool_(True), ant.room):
        return False
    flip_arc(graph, x, y)
    if operator == REVERSE_ARC:
        if has_path(graph, x, y, nothing, np.bool_(True), ant.room):
            flip_arc(graph, x, y)
            return False
        flip_arc(graph, y, x)
        ant.lacks[x] = NO_GAINS
    ant.lacks[y] = NO_GAINS
    return True
