"""Weighing conditions and terms against errors, so that nothing needs tuning."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from skswarm.core.progress import Monitor
from skswarm.rules.index.terms import COLUMN
from skswarm.rules.swarm.lists.colony.ant import Problem
from skswarm.rules.swarm.lists.colony.colony import ObjectiveKernels, Scout
from skswarm.rules.swarm.lists.colony.tour import Tour
from skswarm.rules.swarm.lists.numbers.objective import Formula, Objective, fit_coefficients
from skswarm.rules.swarm.lists.numbers.relevance import code_groups, number_groups, related

# These were tuned on the five UCI sets of benchmarks/regression.py.
_SCOUT_ROUNDS, _SCOUT_EVALS = 4, 200
# As a share of the target's variance. No list is made longer to explain the last of it.
_LEAST_NOISE = 1e-3
# A scout that explains less than about this share of the variance has found weak structure.
_WEAK = 0.1
# What is left of the prices where structure is strong. Beside formulas, a condition buys less.
_CONDITION_SHARE, _LINEAR_CONDITION_SHARE, _TERM_SHARE = 0.35, 0.8, 0.3
# Past so many nats saved, prices grow with this power of them.
_FEW_NATS, _GROWTH = 300, 0.4
# However many numbers were fitted, this share of the rows counts as degrees of freedom.
_LEAST_FREE_SHARE = 0.25
# The further nats of a column in doubt, checked against the decoys of benchmarks/regression.py.
_DOUBT = 1.0
# An error counts as so many standard deviations at most, or one outlier would hide interactions.
_FAR = 5.0


class _Findings(NamedTuple):
    """What a scout's list shows."""

    residuals: np.ndarray  # [row]
    noise: float
    n_places: int  # at which one more condition could stand
    columns: list[int]  # that its conditions test
    fields: list[int]  # that its formulas use

    @property
    def unevenness(self) -> float:
        """The variance of the rows that hold the error, over that of all: a third of the kurtosis.

        Luck gains so many times more among the rows of a long tail or of a noisy segment.
        """
        squares = np.minimum(self.residuals**2, _FAR**2 * self.noise)
        return max(1.0, float(np.mean(squares**2) / (3 * self.noise * (squares.mean() or 1.0))))


def priced(
    problem: Problem,
    kernels: ObjectiveKernels,
    fields: np.ndarray,
    rows_of: Callable[[Tour], Iterable[np.ndarray]],
    complexity: float,
    seed: np.random.SeedSequence,
    monitor: Monitor,
) -> Problem:
    """Set the noise, and scale the prices: so far, the nats that name each condition or term.

    At full prices the objective is a description length, which finds no rule in noise. Real tables
    are predicted better at lower prices, so they fall as far as a scout finds structure. They grow
    with the nats at stake: many rows would support more rules than anyone reads.

    They fall only for a column that bears on the target, or on the scout's errors, or that the
    scout used twice. Any other is in doubt, and pays more than luck is likely to gain anywhere.
    ``rows_of`` gives a mask of the sample's rows for each rule of a list.
    """
    graph, objective, weight = problem.graph, problem.objective, problem.objective.likelihood_weight
    codes, scout = problem.codes[:, : fields.shape[1]], Scout(kernels, problem, seed)
    sure_columns = np.zeros(len(codes), bool)
    sure_fields = np.zeros(len(objective.signs), bool)

    def test_columns(values: np.ndarray) -> None:
        sure_columns[:] = related(code_groups(graph, codes), values, weight, sure_columns)
        sure_fields[1:] = related(number_groups(fields[1:-1]), values, weight, sure_fields[1:])

    def at_prices(found: _Findings, share: float, term_share: float, scale: float) -> Problem:
        def prices(full: np.ndarray, is_sure: np.ndarray, share: float) -> np.ndarray:
            in_doubt = (full + math.log(found.n_places) + _DOUBT) * found.unevenness
            return scale * np.where(is_sure, share * full, np.maximum(in_doubt, share * full))

        members = np.where(sure_columns, share, max(share, found.unevenness)) * graph.member_price
        return problem._replace(
            graph=graph._replace(
                price=prices(graph.price, sure_columns, share), member_price=scale * members
            ),
            objective=objective._replace(
                noise=found.noise, term_price=prices(objective.term_price, sure_fields, term_share)
            ),
        )

    test_columns(fields[-1])
    found = _Findings(fields[-1], 1.0, 1, [], [])
    for _ in range(_SCOUT_ROUNDS):  # less noise makes more rules pay, so each estimates it again
        scouted, walks = at_prices(found, 1, 1, 1), graph.allowed.any() and not monitor.halted
        _, tour = scout.walk(scouted, _SCOUT_EVALS if walks else 0)
        found = _findings(scouted.objective, fields, tour, rows_of(tour))
    # One use may be luck, and a column that is needed once can pay the higher price.
    sure_columns |= np.bincount(found.columns, minlength=len(sure_columns)) > 1
    sure_fields |= np.bincount(found.fields, minlength=len(sure_fields)) > 1
    test_columns(found.residuals)

    explained = max(0.0, 1 - found.noise / max(_LEAST_NOISE, np.mean(fields[-1] ** 2)))
    n_rows, trust = fields.shape[1] * weight, 1 - math.exp(-explained / _WEAK)
    growth = max(1.0, -n_rows * math.log(1 - explained) / 2 / _FEW_NATS) ** _GROWTH
    share = _LINEAR_CONDITION_SHARE if objective.max_terms else _CONDITION_SHARE
    shares = [(1 - trust * (1 - each)) * growth for each in (share, _TERM_SHARE)]
    return at_prices(found, shares[0], shares[1], 1 / complexity)


def _findings(
    objective: Objective, fields: np.ndarray, tour: Tour, masks: Iterable[np.ndarray]
) -> _Findings:
    """The noise allows for the numbers that were fitted or chosen."""
    formula, residuals, used = Formula.of(objective), fields[-1].copy(), []
    for moments, mask in zip(tour.counts, masks, strict=True):
        fit_coefficients(objective, moments, formula)
        residuals[mask] -= np.einsum("i,ij->j", formula.coefficients, fields[:-1, mask])
        used += formula.fields[: formula.size[0]].tolist()
    columns = [term[COLUMN] for rule in tour.antecedents() for term in rule]
    n_choices, n_rows = 2 * len(columns) + len(used), len(residuals) * objective.likelihood_weight
    free = max(_LEAST_FREE_SHARE, 1 - n_choices / n_rows)
    noise = max(_LEAST_NOISE, float(np.mean(residuals**2)) / free)
    return _Findings(residuals, noise, 1 + len(columns), columns, used)
