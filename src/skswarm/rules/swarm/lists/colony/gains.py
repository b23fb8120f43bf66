"""The rows that a trial rule would decide, and what each would gain by it.

A row's gain is what it saves by moving from its present rule to the trial rule, with both rules'
predictions held still. That ranks terms well enough; an evaluation has the last word.
"""

import numpy as np

from skswarm.core.jit.bits import ONE, WORD, lowest_bit, popcount, signed, span
from skswarm.core.jit.compiling import inline_kernel
from skswarm.core.jit.random import randint
from skswarm.rules.swarm.lists.colony.ant import TRIAL, Ant

# Gains are integers, which add up several times faster than floats in a histogram.
PER_NAT = 2**16
# Every second, fourth, ... thirty-second bit of a word.
_COMBS = np.array([sum(1 << i for i in range(0, WORD, 2**n)) for n in range(6)], np.uint64)


@inline_kernel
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


@inline_kernel
def list_rows(ant: Ant, position: int, n_words: int, n_rows: int) -> tuple[int, int]:
    """Move the rows that a rule decides from the packed words to the end of ``ant.rows``.

    Returns the new numbers of words and of rows.
    """
    words, indices, n_left = ant.words, ant.word_indices, np.uint64(0)
    cover = ant.cover[ant.order[position]]
    for i in span(0, n_words):
        word, bits = indices[i], words[i] & cover[indices[i]]
        words[n_left], indices[n_left] = words[i] ^ bits, word
        n_left += np.uint64(words[n_left] != 0)
        while bits:
            ant.rows[np.uint64(n_rows)] = signed(word) * WORD + lowest_bit(bits)
            n_rows += 1
            bits &= bits - ONE
    return signed(n_left), n_rows


@inline_kernel
def odds(ant: Ant, n_rows: int) -> float:
    """The gathered rows' summed gains over their summed losses."""
    won, lost = 0, 1
    for i in span(0, n_rows):
        won += max(ant.true_gains[i], 0)
        lost -= min(ant.true_gains[i], 0)
    return won / lost


@inline_kernel
def weigh_losses(ant: Ant, n_rows: int, factor: float) -> None:
    """Set the gains that a scan sees. Lighter losses lead to wider rules."""
    for i in span(0, n_rows):
        gain = ant.true_gains[i]
        ant.gains[i] = int(gain * factor) if gain < 0 else gain
