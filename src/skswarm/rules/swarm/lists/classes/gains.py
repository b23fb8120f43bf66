"""The rows that a trial rule would decide, and what each would gain by it.

A row's gain is what it saves by moving from its present rule to the trial rule, with both rules'
probabilities held still. That ranks terms well enough; ``evaluate`` has the last word.
"""

import math

import numpy as np

from skswarm.core.jit.bits import ONE, WORD, has_bit, lowest_bit, popcount, signed, span
from skswarm.core.jit.compiling import inner_inline_kernel, kernel
from skswarm.core.jit.random import randint
from skswarm.rules.swarm.lists.classes.ant import AIM, DRAFT, KEPT, TRIAL, Ant, Problem
from skswarm.rules.swarm.lists.classes.objective import Objective

# Gains are integers, which add up several times faster than floats in a histogram.
PER_NAT = 2**16
# A class is thinned to about this share of so many rows; a rare one stays whole.
_ENOUGH_ROWS = 2048
# Every second, fourth, ... thirty-second bit of a word.
_COMBS = np.array([sum(1 << i for i in range(0, WORD, 2**n)) for n in range(6)], np.uint64)


@inner_inline_kernel
def row_cost(objective: Objective, counts: np.ndarray, k: int) -> float:
    """What one more row of class ``k`` costs under a rule with these counts."""
    total = saved = 0.0
    for other in span(0, len(counts)):
        total += counts[other] * objective.evidence[other]
        saved = max(saved, counts[other] * objective.error_cost[other])
    evidence, error_cost = objective.evidence[k], objective.error_cost[k]
    surprise = math.log((total + 1.0) / (counts[k] * evidence + objective.prior))
    return evidence * surprise + (error_cost if counts[k] * error_cost < saved else 0.0)


@inner_inline_kernel
def reaching_words(ant: Ant, start: int, stop: int, position: int, most: int) -> tuple[int, int]:
    """Pack the non-empty words of the trial rule's rows that reach a position, thinned if many.

    Returns the number of words, and how many rows each remaining one stands for.
    """
    words, cover, n_rows = ant.words, ant.cover[TRIAL], 0
    for word in span(start, stop):
        words[word] = cover[word]
    for earlier in span(0, position):
        cover = ant.cover[ant.order[earlier]]
        for word in span(start, stop):
            words[word] &= ~cover[word]
    for word in span(start, stop):
        n_rows += popcount(words[word])
    halvings = 0
    while n_rows >> halvings > most and halvings < len(_COMBS) - 1:
        halvings += 1
    comb = _COMBS[halvings] << np.uint64(randint(ant.stream, 1 << halvings))
    n_words = np.uint64(0)
    for word in span(start, stop):
        words[n_words], ant.word_indices[n_words] = words[word] & comb, word
        n_words += np.uint64(words[n_words] != 0)
    return signed(n_words), 1 << halvings


@kernel
def gather(problem: Problem, ant: Ant, position: int, ceded_share: float) -> tuple[int, bool]:
    """List the trial rule's rows at a position; returns their number, and if none was left out.

    ``by_class[AIM]`` holds the counts that the rule is taken to have. The later rules are taken
    to have given up ``ceded_share`` of the draft's rows.
    """
    objective, theirs = problem.objective, ant.by_class[KEPT]
    words, indices, n_rows, whole = ant.words, ant.word_indices, 0, True
    most = max(WORD, _ENOUGH_ROWS // len(theirs))
    for k in range(len(theirs)):
        start, stop = problem.class_words[k], problem.class_words[k + 1]
        n_words, stands_for = reaching_words(ant, start, stop, position, most)
        whole &= stands_for == 1
        own = row_cost(objective, ant.by_class[AIM], k) if n_words else 0.0
        later = position
        while n_words:
            cover, first_row, n_left = ant.cover[ant.order[later]], n_rows, np.uint64(0)
            for i in span(0, n_words):
                word, bits = indices[i], words[i] & cover[indices[i]]
                words[n_left], indices[n_left] = words[i] ^ bits, word
                n_left += np.uint64(words[n_left] != 0)
                while bits:
                    ant.rows[np.uint64(n_rows)] = signed(word) * WORD + lowest_bit(bits)
                    n_rows += 1
                    bits &= bits - ONE
            if n_rows > first_row:
                for other in span(0, len(theirs)):
                    ceded = ceded_share * ant.overlap[DRAFT, later, other]
                    theirs[other] = ant.counts[ant.order[later], other] - ceded
                gain = int(PER_NAT * stands_for * (row_cost(objective, theirs, k) - own))
                for i in span(first_row, n_rows):
                    ant.true_gains[i] = gain
            n_words, later = signed(n_left), later + 1
    return n_rows, whole


@inner_inline_kernel
def narrow(ant: Ant, n_rows: int) -> int:
    """Keep the gathered rows that the trial rule still covers."""
    kept = np.uint64(0)
    for i in span(0, n_rows):
        ant.rows[kept], ant.true_gains[kept] = ant.rows[i], ant.true_gains[i]
        kept += np.uint64(has_bit(ant.cover[TRIAL], ant.rows[i]))
    return signed(kept)


@inner_inline_kernel
def odds(ant: Ant, n_rows: int) -> float:
    """The gathered rows' summed gains over their summed losses."""
    won, lost = 0, 1
    for i in span(0, n_rows):
        won += max(ant.true_gains[i], 0)
        lost -= min(ant.true_gains[i], 0)
    return won / lost


@inner_inline_kernel
def weigh_losses(ant: Ant, n_rows: int, factor: float) -> None:
    """Set the gains that a scan sees. Lighter losses lead to wider rules."""
    for i in span(0, n_rows):
        gain = ant.true_gains[i]
        ant.gains[i] = int(gain * factor) if gain < 0 else gain
