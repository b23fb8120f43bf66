"""How an ant chooses its next step."""

from dataclasses import dataclass
from numbers import Real
from typing import ClassVar

import numpy as np

from skswarm.core.jit.compiling import inline_kernel
from skswarm.core.jit.random import uniform
from skswarm.core.parameters import SHARE, Allowed, optional
from skswarm.optimize.settings import Settings

_EXPONENT = Allowed("from 0 to 20", lambda v: isinstance(v, Real) and 0 <= float(v) <= 20)


@dataclass(frozen=True)
class Choice(Settings):
    """An ant takes an option in proportion to level^``alpha`` × heuristic^``beta``.

    Parameters
    ----------
    alpha, beta : float
    greediness : float
        The chance of simply taking the heaviest option: q₀ of the Ant Colony System.
    trail_share : float or None
        If given, the two terms are added as in ANTS, with this weight on the trail's and the rest
        on the heuristic's. Levels count relative to the initial one, and heuristics relative to
        the best.
    """

    alpha: float = 1.0
    beta: float = 2.0
    greediness: float = 0.0
    trail_share: float | None = None

    _allowed: ClassVar = {
        "alpha": _EXPONENT,
        "beta": _EXPONENT,
        "greediness": SHARE,
        "trail_share": optional(SHARE),
    }

    def terms(self, heuristic: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """``(gain, offset)``, such that an option weighs level^``alpha`` × gain + offset."""
        powered = heuristic ** float(self.beta)
        if self.trail_share is None:
            return powered, np.zeros_like(powered)
        return np.full_like(powered, self.trail_share), (1 - self.trail_share) * powered


@inline_kernel
def power(base: float, exponent: float) -> float:
    """``base ** exponent``, quick for the usual exponents."""
    if exponent == 1:
        return base
    return base * base if exponent == 2 else base**exponent


@inline_kernel
def choose(weights: np.ndarray, greediness: float, stream: np.ndarray) -> int:
    """The heaviest option with chance ``greediness``, and otherwise one drawn by weight.

    Gives -1 if nothing has weight. ``weights`` is overwritten.
    """
    if greediness > 0 and uniform(stream) < greediness:
        chosen, heaviest = -1, 0.0
        for i in range(len(weights)):
            if weights[i] > heaviest:
                chosen, heaviest = i, weights[i]
        return chosen
    total = 0.0
    for i in range(len(weights)):
        total += weights[i]
        weights[i] = total
    # A subnormal total could round a draw up to itself, and so onto an option with no weight.
    return roulette(weights, stream) if total > 1e-300 else -1


@inline_kernel
def roulette(cumulative: np.ndarray, stream: np.ndarray) -> int:
    """Draw an index in proportion to its weight, given the running sum of the weights."""
    point = uniform(stream) * cumulative[-1]
    low, size = 0, len(cumulative)
    while size > 1:
        half = size // 2
        low += half * (cumulative[low + half - 1] <= point)
        size -= half
    return low
