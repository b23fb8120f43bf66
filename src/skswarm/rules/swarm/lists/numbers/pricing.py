"""Weighing conditions and terms against errors, so that nothing needs tuning."""

import math

import numpy as np

from skswarm.core.progress import Monitor
from skswarm.optimize import MaxMin
from skswarm.rules.index.terms import Graph
from skswarm.rules.swarm.lists.classes.ant import Problem
from skswarm.rules.swarm.lists.colony.colony import ObjectiveKernels
from skswarm.rules.swarm.lists.colony.tour import pack_list
from skswarm.rules.swarm.lists.colony.trail import Trail
from skswarm.rules.swarm.lists.numbers.objective import (
    Formula,
    Objective,
    fit_coefficients,
    gram_matrix,
)

_SCOUT_ROUNDS, _SCOUT_EVALS = 4, 200
# As a share of the target's variance. No list is made longer to explain the last of it.
_LEAST_NOISE = 1e-3
# A scout that explains less than about this share of the variance has found weak structure.
_WEAK = 0.1
# What is left of the prices where structure is strong. Beside formulas, a condition buys less.
_CONDITION_SHARE, _LINEAR_CONDITION_SHARE, _TERM_SHARE = 0.35, 0.8, 0.3
# Past so many nats saved, prices grow with this power of them.
_FEW_NATS, _GROWTH = 300, 0.4


def priced(
    problem: Problem,
    species: ObjectiveKernels,
    complexity: float,
    stream: np.ndarray,
    monitor: Monitor,
) -> Problem:
    """Set the noise, and scale the prices: so far, the nats that name each condition or term.

    At full prices the objective is a description length, which finds no rule in noise. Real tables
    are predicted better at lower prices, so they fall as far as a scout finds structure. They grow
    with the nats at stake: many rows would support more rules than anyone reads.
    """
    found = _scout(problem, species, stream, monitor)
    graph, objective = prices_for(problem.graph, problem.objective, *found, complexity)
    return problem._replace(graph=graph, objective=objective)


def prices_for(
    graph: Graph,
    objective: Objective,
    noise: float,
    explained: float,
    n_rows: float,
    complexity: float,
) -> tuple[Graph, Objective]:
    trust = 1 - math.exp(-explained / _WEAK)
    growth = max(1.0, -n_rows * math.log(1 - explained) / 2 / _FEW_NATS) ** _GROWTH
    discount = _LINEAR_CONDITION_SHARE if objective.max_terms else _CONDITION_SHARE
    unit = (1 - trust * (1 - discount)) * growth / complexity
    term_unit = (1 - trust * (1 - _TERM_SHARE)) * growth / complexity
    return (
        graph._replace(price=unit * graph.price, member_price=unit * graph.member_price),
        objective._replace(noise=noise, term_price=term_unit * objective.term_price),
    )


def _scout(
    problem: Problem, species: ObjectiveKernels, stream: np.ndarray, monitor: Monitor
) -> tuple[float, float, float]:
    """The findings of a short walk.

    Less noise makes more rules pay, so the walk is in rounds that each estimate it again.
    """
    problem = problem._replace(limits=problem.limits._replace(n_fixed=0))
    terms, lengths = pack_list([], problem.limits.max_rule_length)
    ant = species.new_ant(problem, terms.shape[1:], stream)
    for _ in range(_SCOUT_ROUNDS):
        species.load(problem, ant, terms, lengths)
        if problem.graph.allowed.any() and not monitor.halted:
            unmarked = Trail(problem, MaxMin(), species.tour(problem, ant))
            species.walk(problem, ant, unmarked.snapshot(), _SCOUT_EVALS, 0.1)
        tour = species.tour(problem, ant)
        terms, lengths = tour.terms, tour.lengths
        noise = unexplained(problem.objective, tour.counts, 2 * int(lengths.sum()))
        problem = problem._replace(objective=problem.objective._replace(noise=noise))
    return findings(problem.objective, tour.counts, noise)


def findings(objective: Objective, moments: np.ndarray, noise: float) -> tuple[float, float, float]:
    """The noise that a list leaves, the share that it explains, and the independent rows."""
    total = moments.sum(axis=0)
    variance = max(_LEAST_NOISE, total[-1] / total[0])
    return noise, max(0.0, 1 - noise / variance), total[0] * objective.evidence


def unexplained(objective: Objective, moments: np.ndarray, n_choices: int) -> float:
    """The variance of a list's residuals, allowing for the numbers that were fitted or chosen."""
    formula, squares = Formula.of(objective), 0.0
    for rule in moments:
        fit_coefficients(objective, rule, formula)
        residual = np.append(formula.coefficients, -1.0)
        squares += residual @ gram_matrix(rule) @ residual
        n_choices += formula.size[0]
    count = moments[:, 0].sum()
    free = max(0.25, 1 - n_choices / (count * objective.evidence))
    return float(max(_LEAST_NOISE, squares / count / free))
