"""What the stability of lists and of scorecards shares: the resamples, and what counts as found.

A resample is half of the rows, as in stability selection (Meinshausen and Bühlmann 2010). A
bootstrap would not do: it holds all of the table's luck, and finds a rule of luck again as often as
not. Halves come in complementary pairs (Shah and Samworth 2013), which steadies their mean.
"""

import math
from typing import Any

import numpy as np

from skswarm.core.data.sampling import Sample
from skswarm.core.parameters import whole

N_RESAMPLES = whole(0, 1000)
# A resample has found a rule if it gives the rule's rows this share of the rule's effect.
LEAST_EFFECT = 0.5


def halves(
    sample: Sample, reliability: float, n_resamples: int, seed: np.random.SeedSequence
) -> np.ndarray:
    """``[resample, row]``: half of each class of a sample.

    Rows that are worth less than one observation are copies, and stay together. The sample is
    sorted, so they are neighbours.
    """
    rng, block = np.random.default_rng(seed), sample.block
    observations = np.minimum(sample.row_weight * reliability, 1)
    drawn = np.zeros((math.ceil(n_resamples / 2), 2, block.codes.shape[1]), bool)
    stretches = list(map(block.stretch, range(len(observations))))
    for pair in drawn:
        for rows, worth in zip(stretches, observations, strict=True):
            units = ((np.arange(rows.stop - rows.start) + 0.5) * worth).astype(np.intp)
            sides = (rng.permutation(units.max(initial=0) + 1) + rng.integers(2)) % 2
            pair[:, rows] = sides[units] == np.arange(2)[:, None]
    return drawn.reshape(-1, drawn.shape[2])[:n_resamples]


def note_stability(model: Any, stability: np.ndarray | None) -> None:
    """A model whose rules were not resampled has no ``rule_stability_``."""
    if stability is None:
        vars(model).pop("rule_stability_", None)
    else:
        model.rule_stability_ = stability
