"""An ant's walk: it makes improving moves until there is none."""

from skswarm.bayes.search.ant import (
    FRESH,
    NO_GAINS,
    NO_MOVES,
    Ant,
    Manner,
    Space,
    draw_move,
    reinstate,
    suspend,
)
from skswarm.bayes.search.cache import Scorer, find_entry
from skswarm.bayes.search.class_moves import list_class_moves, make_class_move
from skswarm.bayes.search.dag_moves import list_dag_moves, make_dag_move
from skswarm.bayes.search.graphs import PARENTS
from skswarm.bayes.search.sets import assign
from skswarm.core.jit.bits import signed
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import uniform

_WORK_A_CALL = 50_000_000


@kernel
def walk(ant: Ant, space: Space, manner: Manner, scorer: Scorer) -> bool:
    """Whether the walk has ended. If not, its graph is valid, and another call goes on with it."""
    n = len(ant.lacks)
    scorer.work[0] = 0
    while _catch_up(ant, space, manner, scorer):
        greedy = manner.climbs or uniform(ant.stream) < manner.greediness
        while True:
            y, place = draw_move(ant, greedy)
            if y < 0:
                return True
            x, operator = place % n, signed(ant.operators[y, place])
            if space.over_classes:
                if make_class_move(ant, space, operator, x, y):
                    ant.made[operator, x, y] = True
                    break
            elif make_dag_move(ant, operator, x, y):
                break
            suspend(ant, y, place)
        ant.gained[0] += ant.changes[y, place]
        # While arcs are only added, a cycle stays a cycle.
        if space.over_classes or manner.climbs:
            reinstate(ant)
    return False


@inline_kernel
def _catch_up(ant: Ant, space: Space, manner: Manner, scorer: Scorer) -> bool:
    """Bring the list of moves up to date, unless it is time to return."""
    n = len(ant.lacks)
    for y in range(n):
        if ant.lacks[y] == NO_GAINS:
            assign(ant.gains[y], scorer.cache.scores[find_entry(scorer, y, ant.graph[PARENTS, y])])
            ant.lacks[y] = NO_MOVES
            if scorer.work[0] > _WORK_A_CALL:
                return False
    for y in range(n):
        if ant.lacks[y] == NO_MOVES:
            if space.over_classes:
                list_class_moves(ant, space, manner, scorer, y)
            else:
                list_dag_moves(ant, space, manner, y)
            ant.lacks[y] = FRESH
            scorer.work[0] += 200 * n
            if scorer.work[0] > _WORK_A_CALL:
                return False
    return True
