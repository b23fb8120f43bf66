"""The iterations of one search: its ants walk, and the best of each iteration is learned."""

import math
from typing import NamedTuple

import numpy as np

from skswarm.core.jit.bits import signed
from skswarm.core.jit.compiling import kernel
from skswarm.optimize.pheromone.arithmetic import highest_level, lowest_level
from skswarm.optimize.pheromone.sparse import OTHERS, SparseTrail, claim_edge, claim_slot, update
from skswarm.rules.parts.kernels.coverage import COLUMN, START, TAG, copy_rows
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
from skswarm.rules.parts.searches.tours import (
    BEST,
    CURRENT,
    LEADER,
    Tours,
    n_terms,
    promote,
    terms_of,
)

# The slots that one term of a tour may claim.
SLOTS_PER_TERM = 3

_P_BEST = 0.05
_TINY = 1e-9
_TOP = 1e300  # an update clips this to the upper bound
_WORK_PER_CALL = 30_000_000  # roughly in words of bitsets; Ctrl-C is not felt inside a kernel
_GRAIN = 2.0**-40  # a list's quality is rounded to this, so that the order of a sum breaks no tie


class ColonyState(NamedTuple):
    streams: np.ndarray  # [ant]
    evaporation: float
    patience: int
    whole_list: bool
    tours: Tours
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
    tours, progress, leader = colony.tours, colony.progress, signed(LEADER)
    n_evals, work, total = 0, 0, 0.0
    for count in colony.totals:
        total += count
    for done in range(len(bests)):
        while progress[0] < len(colony.streams):
            if work > _WORK_PER_CALL:
                return done, n_evals, False
            stream = colony.streams[progress[0]]
            space = tours, colony.covers, colony.counts
            quality = walk(problem, goal, colony.whole_list, graph, trail, archives, stream, *space)
            if colony.whole_list:
                quality = np.rint((1 + quality / total) / _GRAIN) * _GRAIN
                copy_rows(colony.rows, problem.remaining)
                copy_rows(colony.totals, problem.totals)
            tours.quality[CURRENT] = quality
            promote(tours, signed(CURRENT))
            progress[0] += 1
            n_evals += 1
            n_steps = n_terms(tours, signed(CURRENT)) + tours.n_rules[CURRENT] + 1
            work += n_steps * 4 * (len(colony.rows) + 4 * len(colony.totals) + 32)

        needed = SLOTS_PER_TERM * n_terms(tours, leader)
        for table in (trail, archives.lookup):
            if table.n_slots[0] + needed > len(table.slots):
                return done, n_evals, False
        verdict = promote(tours, leader)
        progress[0], progress[1] = 0, 0 if verdict > 0 else progress[1] + (verdict == 0)
        learn(graph, trail, archives, tours, colony.evaporation, colony.slots)
        tours.quality[LEADER], tours.n_rules[LEADER] = -math.inf, 0
        bests[done] = tours.quality[BEST] if tours.quality[BEST] > -math.inf else 0.0
        if progress[1] > colony.patience:
            return done + 1, n_evals, True
    return len(bests), n_evals, False


@kernel
def learn(
    graph: ColumnGraph,
    trail: SparseTrail,
    archives: Archives,
    tours: Tours,
    evaporation: float,
    slots: np.ndarray,
) -> None:
    """A MAX-MIN update of the leader's edges, and its conditions offered to the archives."""
    quality, n_vertices, n_edges = max(tours.quality[LEADER], _TINY), len(graph.columns) + 2, 0
    for position in range(tours.n_rules[LEADER]):
        source = key_of(position, signed(END))
        # A position's edges all start at the top, and fade together until they are chosen.
        faded = trail.levels[claim_slot(trail, source, signed(OTHERS), _TOP)]
        for term in tours.terms[LEADER][terms_of(tours, signed(LEADER), position)]:
            slots[n_edges] = claim_edge(trail, source, term[COLUMN], faded)
            source, n_edges = key_of(position, term[COLUMN]), n_edges + 1
            n_categories = graph.n_categories[term[COLUMN]]
            admit(archives, source, signed(VALUE), n_categories, term[TAG] * TAG_UNIT, quality)
            if n_categories == REAL:
                admit(archives, source, signed(SIDE), signed(2), 1.0 * (term[START] > 0), quality)
    high = highest_level(max(tours.quality[BEST], _TINY), evaporation)
    low = lowest_level(high, _P_BEST, n_vertices, n_vertices / 2)
    # Here evaporation stops at the lower bound, before the deposit.
    update(trail, slots[:n_edges], quality, evaporation, low, high, low)
