"""The code length and errors that rows would save by moving to the trial rule."""

import math

import numpy as np

from skswarm.core.jit.bits import WORD, has_bit, signed, span
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.rules.swarm.lists.classes.objective import Objective
from skswarm.rules.swarm.lists.colony.ant import AIM, DRAFT, KEPT, TRIAL, Ant, Problem
from skswarm.rules.swarm.lists.colony.gains import PER_NAT, list_rows, reaching_words

# A class is thinned to about this share of so many rows; a rare one stays whole.
_ENOUGH_ROWS = 2048


@inline_kernel
def row_cost(objective: Objective, counts: np.ndarray, k: int) -> float:
    """What one more row of class ``k`` costs under a rule with these counts."""
    total = saved = 0.0
    for other in span(0, len(counts)):
        total += counts[other] * objective.likelihood_weight[other]
        saved = max(saved, counts[other] * objective.error_cost[other])
    likelihood_weight, error_cost = objective.likelihood_weight[k], objective.error_cost[k]
    surprise = math.log((total + 1.0) / (counts[k] * likelihood_weight + objective.prior))
    return likelihood_weight * surprise + (error_cost if counts[k] * error_cost < saved else 0.0)


@kernel
def gather(problem: Problem, ant: Ant, position: int, ceded_share: float) -> tuple[int, bool]:
    """List the trial rule's rows at a position; returns their number, and if none was left out.

    ``by_class[AIM]`` holds the counts that the rule is taken to have. The later rules are taken
    to have given up ``ceded_share`` of the draft's rows.
    """
    objective, theirs = problem.objective, ant.by_class[KEPT]
    n_rows, whole = signed(0), True
    most = max(WORD, _ENOUGH_ROWS // len(theirs))
    for k in range(len(theirs)):
        start, stop = problem.class_words[k], problem.class_words[k + 1]
        n_words, stands_for = reaching_words(ant, start, stop, position, most)
        whole &= stands_for == 1
        own = row_cost(objective, ant.by_class[AIM], k) if n_words else 0.0
        later = position
        while n_words:
            first_row = n_rows
            n_words, n_rows = list_rows(ant, later, n_words, n_rows)
            if n_rows > first_row:
                for other in span(0, len(theirs)):
                    ceded = ceded_share * ant.overlap[DRAFT, later, other]
                    theirs[other] = ant.counts[ant.order[later], other] - ceded
                gain = int(PER_NAT * stands_for * (row_cost(objective, theirs, k) - own))
                for i in span(first_row, n_rows):
                    ant.true_gains[i] = gain
            later += 1
    return n_rows, whole


@inline_kernel
def narrow(ant: Ant, n_rows: int) -> int:
    """Keep the gathered rows that the trial rule still covers."""
    kept = np.uint64(0)
    for i in span(0, n_rows):
        ant.rows[kept], ant.true_gains[kept] = ant.rows[i], ant.true_gains[i]
        kept += np.uint64(has_bit(ant.cover[TRIAL], ant.rows[i]))
    return signed(kept)
