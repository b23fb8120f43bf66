"""Building a rule from proposed terms, without those that would leave it too few rows.

On a wide table nearly every random conjunction covers nothing, and a search that scored those
would have no slope to follow.
"""

from collections.abc import Iterator

import numpy as np

from skswarm.core.jit.bits import popcount, span
from skswarm.core.jit.compiling import kernel
from skswarm.rules.parts.kernels.coverage import narrow, term_bounds
from skswarm.rules.parts.kernels.scoring import Problem
from skswarm.rules.parts.monitor import MiningMonitor

_WORDS_PER_CALL = 2**25  # Ctrl-C is not felt inside a kernel
_WORDS_PER_STEP = 32  # what a step costs beside its bitsets


@kernel
def admit(problem: Problem, term: np.ndarray, label: int) -> bool:
    """Narrow ``problem.work[0]`` by a term, if that leaves enough rows and one of the class."""
    index, cover = problem.rows, problem.work[0]
    low, high = term_bounds(index, term)
    n_classes, size = len(index.weight), 0.0
    for turn in range(n_classes):
        k, n_rows = label + turn - n_classes * (label + turn >= n_classes), 0
        for word in span(index.class_words[k], index.class_words[k + 1]):
            n_rows += popcount(cover[word] & high[word] & ~low[word])
        size += n_rows * index.row_weight[k]
        if size == 0:
            break
        if size >= problem.min_size:
            narrow(index, term, cover)
            return True
    return False


def batches(
    problem: Problem, n_rules: int, n_steps: int, monitor: MiningMonitor
) -> Iterator[slice]:
    """Rules in lots that a kernel is soon done with. Only the first comes once time is up."""
    size = max(1, _WORDS_PER_CALL // (max(n_steps, 1) * (len(problem.remaining) + _WORDS_PER_STEP)))
    for start in range(0, n_rules, size):
        if start and monitor.halted:
            return
        yield slice(start, min(start + size, n_rules))
