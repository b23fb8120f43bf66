"""The noise and its accounting, both from OpenDP.

The mechanism is the discrete Gaussian on whole numbers, so no rounding of floats can give a row
away. It is accounted for in zero-concentrated privacy, and then converted to (ε, δ).
"""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from skswarm.pooling.counting import UNIT
from skswarm.pooling.plan import Plan

# The tables of single columns get this share of the budget, and the pairs the rest. It was tuned
# with benchmarks/pooling.py.
_SINGLES_SHARE = 0.25
_PAIR_FACTOR = 16  # large enough for the other factors to be whole
_NUMBER_FACTOR = 3  # A number's variance is told by the target's table alone.


class Noise(NamedTuple):
    """Standard deviations in persons: on each count of the target, of a column and of a pair."""

    target: float
    single: float
    pair: float


def noisy_tables(plan: Plan, tables: Sequence[np.ndarray], multiplier: float) -> list[np.ndarray]:
    """``exact_tables`` in persons, with noise that takes no seed."""
    factors = _factors(plan)
    exact = np.concatenate([t.ravel() * f for t, f in zip(tables, factors, strict=True)])
    noisy = np.array(_gaussian(multiplier * _sensitivity(factors))(exact))
    parts = np.split(noisy, np.cumsum([table.size for table in tables])[:-1])
    return [p.reshape(t.shape) / (f * UNIT) for p, t, f in zip(parts, tables, factors, strict=True)]


def deviations(plan: Plan, multiplier: float) -> Noise:
    factors = _factors(plan)
    scale = multiplier * _sensitivity(factors) / UNIT
    return Noise(scale / factors[0], scale / factors[1], scale / _PAIR_FACTOR)


@lru_cache
def noise_multiplier(epsilon: float, delta: float) -> float:
    """The least standard deviation, over the sensitivity, that gives (ε, δ)-privacy."""

    dp = _opendp()

    def mechanism(scale: float) -> Any:
        return dp.c.make_fix_delta(dp.c.make_zCDP_to_approxDP(_gaussian(scale)), delta)

    return dp.binary_search_param(mechanism, d_in=1.0, d_out=(epsilon, delta), T=float)


def composed_epsilon(multipliers: Iterable[float], delta: float) -> float:
    """The ε of several summaries of the same people, taken together."""
    dp = _opendp()
    both = dp.c.make_composition([_gaussian(multiplier) for multiplier in multipliers])
    return dp.c.make_zCDP_to_approxDP(both).map(1.0).epsilon(delta)


def _opendp() -> Any:
    import opendp.prelude as dp  # slow, and the other commands do without it

    dp.enable_features("contrib")  # OpenDP lets no mechanism run without this.
    return dp


def _gaussian(scale: float) -> Any:
    dp = _opendp()
    space = dp.vector_domain(dp.atom_domain(T="i64")), dp.l2_distance(T="f64")
    return dp.m.make_gaussian(*space, float(scale))


def _factors(plan: Plan) -> list[int]:
    """What each table is multiplied by. All then get the same noise, so a larger one gets less."""
    n_singles, n_pairs = 1 + len(plan.columns), len(plan.pairs)
    ratio = _SINGLES_SHARE / (1 - _SINGLES_SHARE) * n_pairs / n_singles
    single = round(_PAIR_FACTOR * math.sqrt(max(1, ratio)))
    target = single if plan.target.classes else _NUMBER_FACTOR * single
    return [target] + [single] * len(plan.columns) + [_PAIR_FACTOR] * n_pairs


def _sensitivity(factors: Sequence[int]) -> int:
    """No person moves the tables further, in Euclidean distance: at worst, one count in each."""
    return math.isqrt(sum((factor * UNIT) ** 2 for factor in factors)) + 1
