"""Taking the search's luck out of a rule's constant, so that it holds on new rows."""

from collections.abc import Iterator

import numpy as np

from skswarm.core.data.blocks import Block
from skswarm.rules.index.counting import Batch, term_covers
from skswarm.rules.swarm.lists.numbers.objective import Objective

# A rule's surroundings count as so many rows, times the share of the target's variance that is
# noise. It was tuned on the nine tuning sets of benchmarks/regression.py.
_PRIOR_ROWS = 20.0
# Luck cannot explain a gap of many standard errors: no more than this over their square goes.
_LUCKY_SQUARE = 40.0


def surrounding_means(
    n_bins: np.ndarray, batch: Batch, block: Block, targets: np.ndarray
) -> Iterator[float]:
    """For each rule of the batch's one list, the mean of the rows that reach it and fail at most
    one of its conditions. For the default rule, that of all rows."""
    covers = term_covers(block, n_bins, batch)
    reaching = covers[-1]
    for terms in np.split(batch.uses, batch.rule_starts[1:-1])[:-1]:
        passing = near = reaching
        for cover in covers[terms]:
            near, passing = near & cover | passing, passing & cover
        mask = np.unpackbits(near.view(np.uint8), count=len(targets), bitorder="little").view(bool)
        yield float(targets[mask].mean() if mask.any() else targets.mean())
        reaching = reaching & ~passing
    yield float(targets.mean())


def shrunk(objective: Objective, moments: np.ndarray, surrounding: float) -> float:
    """The constant for rows of this count, total and sum of squares."""
    count, total, squares = moments
    mean, n_rows = total / count, count * objective.likelihood_weight
    gap, prior_rows = surrounding - mean, _PRIOR_ROWS * objective.noise
    error_variance = max(objective.noise, squares / count - mean**2) / n_rows
    share = prior_rows / (n_rows + prior_rows)
    if share * gap**2 > _LUCKY_SQUARE * error_variance:
        share = _LUCKY_SQUARE * error_variance / gap**2
    return float(mean + share * gap)
