"""The iterations of one search: its ants walk, and the best of each iteration is learned."""

import math
from typing import NamedTuple

import numpy as np

from skswarm.core.jit.bits import signed
from skswarm.core.jit.compiling import inner_inline_kernel, kernel
from skswarm.optimize.pheromone.arithmetic import highest_level, lowest_level
from skswarm.optimize.pheromone.sparse import OTHERS, SparseTrail, claim_edge, claim_slot, update
from skswarm.rules.parts.kernels.coverage import COLUMN, START, TAG, copy_rows, copy_terms
from skswarm.rules.parts.kernels.scoring import Problem
from skswarm.rules.parts.protocol import ListGoal
from skswarm.rules.parts.searches.archive_colony.archives import REAL, SIDE, VALUE, Archives, admit
from skswarm.rules.parts.searches.archive_colony.walking import (
    END,
    TAG_UNIT,
    ColumnGraph,
    key_of,
    walk,
)

WALKER, LEADER, BEST = range(3)  # the ant that walks, the iteration's best, and the best so far
# The slots that one row of a tour may claim.
SLOTS_PER_ROW = 3

_P_BEST = 0.05
_TINY = 1e-9
_TOP = 1e300  # an update clips this to the upper bound
_WORK_PER_CALL = 30_000_000  # roughly in words of bitsets; Ctrl-C is not felt inside a kernel
_GRAIN = 2.0**-40  # a list's quality is rounded to this, so that the order of a sum breaks no tie

RESULT = np.dtype([("quality", np.float64), ("n_rules", np.int64), ("n_rows", np.int64)])


class ColonyState(NamedTuple):
    streams: np.ndarray  # [ant]
    evaporation: float
    patience: int
    whole_list: bool
    tours: np.ndarray  # [WALKER or LEADER or BEST]
    results: np.ndarray  # likewise
    progress: np.ndarray  # the ants that have walked in this iteration, and the ties with the best
    rows: np.ndarray  # the problem's, as each ant finds them
    totals: np.ndarray
    covers: np.ndarray  # working space
    counts: np.ndarray
    slots: np.ndarray


@kernel
def advance(
    problem: Problem,
    goal: ListGoal,
    graph: ColumnGraph,
    trail: SparseTrail,
    archives: Archives,
    colony: ColonyState,
    bests: np.ndarray,
) -> tuple[int, int, bool]:
    """As ``MiningMonitor.iterate`` asks. It also returns, to go on later, after a bounded amount
    of work, and when the trail or the archives may lack room for the iteration's best tour."""
    results, tours, progress = colony.results, colony.tours, colony.progress
    walker, leader, best = results[WALKER], results[LEADER], results[BEST]
    n_evals, work, total = 0, 0, 0.0
    for count in colony.totals:
        total += count
    for done in range(len(bests)):
        while progress[0] < len(colony.streams):
            if work > _WORK_PER_CALL:
                return done, n_evals, False
            stream = colony.streams[progress[0]]
            space = tours[WALKER], colony.covers, colony.counts
            quality, walker.n_rules, walker.n_rows = walk(
                problem, goal, colony.whole_list, graph, trail, archives, stream, *space
            )
            if colony.whole_list:
                quality = np.rint((1 + quality / total) / _GRAIN) * _GRAIN
                copy_rows(colony.rows, problem.remaining)
                copy_rows(colony.totals, problem.totals)
            walker.quality = quality
            if progress[0] == 0 or _compare(walker, leader) > 0:
                _keep(colony, signed(WALKER), signed(LEADER))
            progress[0] += 1
            n_evals += 1
            work += (walker.n_rows + 1) * 4 * (len(colony.rows) + 4 * len(colony.totals) + 32)

        needed = SLOTS_PER_ROW * leader.n_rows
        for table in (trail, archives.lookup):
            if table.n_slots[0] + needed > len(table.slots):
                return done, n_evals, False
        verdict = _compare(leader, best)
        progress[0], progress[1] = 0, 0 if verdict > 0 else progress[1] + (verdict == 0)
        if verdict > 0:
            _keep(colony, signed(LEADER), signed(BEST))
        tour = tours[LEADER, : leader.n_rows]
        learn(
            graph,
            trail,
            archives,
            tour,
            leader.quality,
            best.quality,
            colony.evaporation,
            colony.slots,
        )
        bests[done] = best.quality if best.quality > -math.inf else 0.0
        if progress[1] > colony.patience:
            return done + 1, n_evals, True
    return len(bests), n_evals, False


@inner_inline_kernel
def _compare(one: np.ndarray, other: np.ndarray) -> int:
    """Above 0 if ``one`` is better: by quality, then by fewer rules, then by fewer terms."""
    if one["quality"] != other["quality"]:
        return 1 if one["quality"] > other["quality"] else -1
    if one["n_rules"] != other["n_rules"]:
        return other["n_rules"] - one["n_rules"]
    return other["n_rows"] - one["n_rows"]


@inner_inline_kernel
def _keep(colony: ColonyState, source: int, target: int) -> None:
    colony.results[target] = colony.results[source]
    copy_terms(colony.tours[source], colony.results[source].n_rows, colony.tours[target])


@kernel
def learn(
    graph: ColumnGraph,
    trail: SparseTrail,
    archives: Archives,
    tour: np.ndarray,
    quality: float,
    best: float,
    evaporation: float,
    slots: np.ndarray,
) -> None:
    """A MAX-MIN update of the tour's edges, and its conditions offered to the archives."""
    quality, n_vertices = max(quality, _TINY), len(graph.columns) + 2
    position, source, n_edges = signed(0), signed(END), 0
    for term in tour:
        column = term[COLUMN]
        if column == END:
            position, source = position + 1, column
            continue
        # A position's edges all start at the top, and fade together until they are chosen.
        faded = trail.levels[claim_slot(trail, key_of(position, signed(END)), signed(OTHERS), _TOP)]
        slots[n_edges] = claim_edge(trail, key_of(position, source), column, faded)
        source, n_edges = column, n_edges + 1
        key, n_categories = key_of(position, column), graph.n_categories[column]
        admit(archives, key, signed(VALUE), n_categories, term[TAG] * TAG_UNIT, quality)
        if n_categories == REAL:
            admit(archives, key, signed(SIDE), signed(2), 1.0 * (term[START] > 0), quality)
    high = highest_level(max(best, _TINY), evaporation)
    low = lowest_level(high, _P_BEST, n_vertices, n_vertices / 2)
    # Here evaporation stops at the lower bound, before the deposit.
    update(trail, slots[:n_edges], quality, evaporation, low, high, low)
