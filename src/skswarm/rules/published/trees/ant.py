"""One ant's tree: growing it, and pruning it as C4.5 does.

A tree is an array of twigs. Each stands on a node of the cache, and a twig's children are adjacent.
"""

from typing import NamedTuple

import numpy as np

from skswarm.core.jit.bits import signed, span
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.optimize.choice import roulette
from skswarm.optimize.pheromone.sparse import OTHERS, SparseTrail, find_slot, first_slot
from skswarm.rules.published.trees.splits import BEST_CUT, FULL, Cache, Rows, split_of

# C4.5's margins, in errors: a subtree must save these on the training rows, and by the estimate.
_LEAST_SAVING, _PRUNING_MARGIN = 1e-3, 0.1

TWIG = np.dtype(
    [
        ("node", np.int32),
        ("split", np.int32),  # 0 for a leaf
        ("first", np.int32),  # its first child
        ("size", np.int32),  # of its subtree, in twigs
        ("errors", np.float64),  # of its subtree: counted as it grows, and estimated in pruning
        ("model", np.int64),  # in a copy, the twig that it repeats, or -1
    ]
)


class Ant(NamedTuple):
    """Working space."""

    twigs: np.ndarray
    stack: np.ndarray  # as long as `twigs`
    weights: np.ndarray  # [2, column]: each column's, and their running sum


@kernel
def grow(
    rows: Rows,
    cache: Cache,
    trail: SparseTrail,
    gain_ratios: np.ndarray,
    ant: Ant,
    stream: np.ndarray,
) -> int:
    """Grow a tree breadth first. Gives its number of twigs, or FULL or BUDGET_SPENT."""
    twigs, n_twigs, i = ant.twigs, 1, 0
    twigs[0].node = 0
    while i < n_twigs:
        twig, node = twigs[i], cache.nodes[twigs[i].node]
        twig.split, i = 0, i + 1
        if node.errors > 0 and node.count >= 2 * rows.least:
            chosen = _choose(
                rows, cache, trail, gain_ratios, ant.weights, signed(twig.node), stream
            )
            if chosen < 0:
                return chosen
            made = cache.splits[chosen]
            if n_twigs + made.n_branches > len(twigs):
                return FULL
            twig.split, twig.first = chosen, n_twigs
            for branch in range(made.n_branches):
                twigs[n_twigs + branch].node = made.first + branch
            n_twigs += made.n_branches

    for i in range(n_twigs - 1, -1, -1):
        twig, below = twigs[i], 0.0
        twig.errors = cache.nodes[twig.node].errors
        for branch in range(cache.splits[twig.split].n_branches):
            below += twigs[twig.first + branch].errors
        if twig.split and below < twig.errors - _LEAST_SAVING:
            twig.errors = below
        else:
            twig.split = 0
    return n_twigs


@inline_kernel
def _choose(
    rows: Rows,
    cache: Cache,
    trail: SparseTrail,
    gain_ratios: np.ndarray,
    space: np.ndarray,
    node: int,
    stream: np.ndarray,
) -> int:
    """A split by a column drawn by pheromone × gain ratio; 0 for a leaf, FULL or BUDGET_SPENT.

    A nominal column that cannot split the rows is put aside. One without a cut ends the branch.
    """
    weights, cumulative, key = space[0], space[1], cache.nodes[node].key
    others = trail.levels[find_slot(trail, key, OTHERS)]
    for column in span(0, len(weights)):
        weights[column] = gain_ratios[column] * others
    slot = first_slot(trail, key)
    while slot:
        edge = trail.slots[slot]
        if edge.key == key and edge.option != OTHERS:
            weights[edge.option] = gain_ratios[edge.option] * trail.levels[slot]
        slot = signed(edge.next)
    above = node
    while above:
        made = cache.splits[cache.nodes[above].made_by]
        if not rows.ordered[made.column]:
            weights[made.column] = 0
        above = signed(made.node)

    while True:
        total = 0.0
        for column in span(0, len(weights)):
            total += weights[column]
            cumulative[column] = total
        if total == 0:
            return 0
        # The sums are renewed only once a draw falls on a column that was put aside.
        drawn = roulette(cumulative, stream)
        while weights[drawn] > 0:
            chosen = split_of(rows, cache, node, drawn, signed(BEST_CUT))
            if chosen < 0 or cache.splits[chosen].n_branches:
                return chosen
            if rows.ordered[drawn]:
                return 0
            weights[drawn] = 0
            drawn = roulette(cumulative, stream)


@kernel
def prune(rows: Rows, cache: Cache, ant: Ant, n_twigs: int) -> int:
    """From the leaves up, replace a subtree by a leaf, or by its heaviest branch, where that
    raises the estimated errors by no more than a margin. Gives 0, or FULL or BUDGET_SPENT."""
    twigs, stack, height = ant.twigs, ant.stack, 1
    stack[0] = 0
    while height:
        height -= 1
        i = stack[height]  # the complement of a twig whose children have been pruned
        twig = twigs[i if i >= 0 else ~i]
        made, as_leaf = cache.splits[twig.split], cache.nodes[twig.node].estimate
        twig.errors, twig.size = as_leaf, 1
        if i >= 0:
            if twig.split:
                stack[height] = ~i
                for branch in range(made.n_branches):
                    stack[height + 1 + branch] = twig.first + branch
                height += 1 + made.n_branches
            continue

        as_it_is, size = 0.0, 1
        for branch in range(made.n_branches):
            as_it_is += twigs[twig.first + branch].errors
            size += twigs[twig.first + branch].size
        raised, end = as_leaf, n_twigs
        if twigs[twig.first + made.heaviest].split:
            raised, end = _copy(rows, cache, twigs, twig.first + made.heaviest, twig.node, n_twigs)
            if end < 0:
                return end
        if as_leaf <= min(as_it_is, raised) + _PRUNING_MARGIN:
            twig.split = 0
        elif raised <= as_it_is + _PRUNING_MARGIN:
            twig.split, twig.first = twigs[n_twigs].split, twigs[n_twigs].first
            stack[height], height, n_twigs = ~i, height + 1, end  # with its new rows, once more
        else:
            twig.errors, twig.size = as_it_is, size
    return 0


@inline_kernel
def _copy(
    rows: Rows, cache: Cache, twigs: np.ndarray, model: int, node: int, start: int
) -> tuple[float, int]:
    """Repeat a subtree's tests on another node, in the twigs from ``start``. Gives the copy's
    estimated errors and where it ends, or FULL or BUDGET_SPENT."""
    if start == len(twigs):
        return 0.0, FULL
    twigs[start].node, twigs[start].model = node, model
    estimate, end, i = 0.0, start + 1, start
    while i < end:
        twig, i = twigs[i], i + 1
        twig.split = 0
        if twig.model >= 0 and twigs[twig.model].split:
            old = cache.splits[twigs[twig.model].split]
            chosen = split_of(rows, cache, signed(twig.node), signed(old.column), signed(old.cut))
            if chosen < 0:
                return 0.0, chosen
            new, match = cache.splits[chosen], 0
            if end + new.n_branches > len(twigs):
                return 0.0, FULL
            for branch in range(new.n_branches):
                wanted, child = cache.nodes[new.first + branch].branch, twigs[end + branch]
                child.node, child.model = new.first + branch, -1
                while match < old.n_branches and cache.nodes[old.first + match].branch <= wanted:
                    if cache.nodes[old.first + match].branch == wanted:
                        child.model = twigs[twig.model].first + match
                    match += 1
            if new.n_branches:
                twig.split, twig.first, end = chosen, end, end + new.n_branches
        if not twig.split:
            estimate += cache.nodes[twig.node].estimate
    return estimate, end
