"""Whether two shares differ by more than chance."""

import numpy as np
from numpy.typing import ArrayLike


def share_z(hits: ArrayLike, n: float, other_hits: ArrayLike, other_n: float) -> np.ndarray:
    """How far ``hits`` of ``n`` lie above the other share, as a normal deviate.

    It is the signed root of the G-test with Yates's correction. Its tails are close to those of
    Fisher's exact test, also for a few rows, and the counts need not be whole.
    """
    hits, other_hits = np.broadcast_arrays(np.asarray(hits, float), np.asarray(other_hits, float))
    pooled = (hits + other_hits) / (n + other_n)
    excess = hits - n * pooled
    excess = np.sign(excess) * np.maximum(abs(excess) - 0.5, 0)
    expected = np.array([n * pooled, n * (1 - pooled), other_n * pooled, other_n * (1 - pooled)])
    seen = expected + np.array([excess, -excess, -excess, excess])
    ratios = np.divide(seen, expected, np.ones_like(seen), where=(seen > 0) & (expected > 0))
    return np.sign(excess) * np.sqrt(np.maximum(2 * (seen * np.log(ratios)).sum(axis=0), 0))
