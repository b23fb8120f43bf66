"""Weighing conditions and terms against errors, so that nothing needs tuning."""

import math

import numpy as np

from skswarm.core.progress import Monitor
from skswarm.rules.swarm.lists.colony.ant import Problem
from skswarm.rules.swarm.lists.colony.colony import ObjectiveKernels, Scout
from skswarm.rules.swarm.lists.numbers.objective import (
    Formula,
    Objective,
    fit_coefficients,
    gram_matrix,
)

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


def priced(
    problem: Problem,
    kernels: ObjectiveKernels,
    complexity: float,
    seed: np.random.SeedSequence,
    monitor: Monitor,
) -> Problem:
    """Set the noise, and scale the prices: so far, the nats that name each condition or term.

    At full prices the objective is a description length, which finds no rule in noise. Real tables
    are predicted better at lower prices, so they fall as far as a scout finds structure. They grow
    with the nats at stake: many rows would support more rules than anyone reads.
    """
    scout = Scout(kernels, problem, seed)
    for _ in range(_SCOUT_ROUNDS):  # less noise makes more rules pay, so each estimates it again
        walks = problem.graph.allowed.any() and not monitor.halted
        _, tour = scout.walk(problem, _SCOUT_EVALS if walks else 0)
        noise = _unexplained(problem.objective, tour.counts, 2 * int(tour.lengths.sum()))
        problem = problem._replace(objective=problem.objective._replace(noise=noise))

    objective, total = problem.objective, tour.counts.sum(axis=0)
    explained = max(0.0, 1 - noise / max(_LEAST_NOISE, total[-1] / total[0]))
    n_rows, trust = total[0] * objective.likelihood_weight, 1 - math.exp(-explained / _WEAK)
    growth = max(1.0, -n_rows * math.log(1 - explained) / 2 / _FEW_NATS) ** _GROWTH
    share = _LINEAR_CONDITION_SHARE if objective.max_terms else _CONDITION_SHARE
    graph = problem.graph.with_prices_times((1 - trust * (1 - share)) * growth / complexity)
    term_price = (1 - trust * (1 - _TERM_SHARE)) * growth / complexity * objective.term_price
    return problem._replace(graph=graph, objective=objective._replace(term_price=term_price))


def _unexplained(objective: Objective, moments: np.ndarray, n_choices: int) -> float:
    """The variance of a list's residuals, allowing for the numbers that were fitted or chosen."""
    formula, squares = Formula.of(objective), 0.0
    for rule in moments:
        fit_coefficients(objective, rule, formula)
        residual = np.append(formula.coefficients, -1.0)
        squares += residual @ gram_matrix(rule) @ residual
        n_choices += formula.size[0]
    count = moments[:, 0].sum()
    free = max(_LEAST_FREE_SHARE, 1 - n_choices / (count * objective.likelihood_weight))
    return float(max(_LEAST_NOISE, squares / count / free))
