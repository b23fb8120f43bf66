"""Weighing conditions against errors, adapted to the table so that nothing needs tuning."""

import math

import numpy as np

from skswarm.core.jit.random import spawn_streams
from skswarm.optimize import MaxMin
from skswarm.rules.index.terms import Graph
from skswarm.rules.swarm.lists.classes.ant import Problem, list_cost, load, new_ant
from skswarm.rules.swarm.lists.classes.objective import Objective
from skswarm.rules.swarm.lists.classes.walk import walk
from skswarm.rules.swarm.lists.colony.tour import Tour, pack_list
from skswarm.rules.swarm.lists.colony.trail import Trail

_SCOUT_EVALS = 600
# A scout that shortens the labels' code by less than about this share has found weak structure.
_WEAK = 0.08


def priced(
    problem: Problem, nats: float, complexity: float, seed: np.random.SeedSequence
) -> Problem:
    """Scale the costs of errors, and the prices: so far, the nats that name each condition.

    At full prices and without errors, the objective is a description length, which finds no rule
    in noise. Real tables are predicted better at half those prices and with errors counted, so the
    objective moves that way as far as a scout finds structure. Prices then grow with the errors at
    stake, which are few if a class is rare, and slowly with the labels' information, ``nats``:
    many rows would support more rules than anyone reads.
    """
    totals, compression = _scout(problem, seed)
    graph, objective = prices_for(
        problem.graph, problem.objective, totals, compression, nats, complexity
    )
    return problem._replace(graph=graph, objective=objective)


def prices_for(
    graph: Graph,
    objective: Objective,
    totals: np.ndarray,
    compression: float,
    nats: float,
    complexity: float,
) -> tuple[Graph, Objective]:
    trust = 1 - math.exp(-compression / _WEAK)
    error_cost = trust * objective.error_cost
    weighted_counts, nats = totals * error_cost, max(1.0, nats)
    errors = float(weighted_counts.sum() - weighted_counts.max())
    unit = (1 - trust / 2) * (1 + errors / nats) * (nats / 280) ** 0.21 / complexity
    return (
        graph._replace(price=unit * graph.price, member_price=unit * graph.member_price),
        objective._replace(error_cost=error_cost),
    )


def _scout(problem: Problem, seed: np.random.SeedSequence) -> tuple[np.ndarray, float]:
    """The class counts, and the share of the labels' code that one short walk saves."""
    objective = problem.objective._replace(error_cost=np.zeros_like(problem.objective.error_cost))
    strict = problem._replace(objective=objective, limits=problem.limits._replace(n_fixed=0))
    terms, lengths = pack_list([], problem.limits.max_rule_length)
    ant = new_ant(strict, terms.shape[1:], spawn_streams(seed, 1)[0])
    load(strict, ant, terms, lengths)
    totals, before = ant.counts[ant.order[0]].copy(), list_cost(objective, ant)
    unmarked = Trail(strict, MaxMin(), Tour.of(strict, ant))
    walk(strict, ant, unmarked.snapshot(), _SCOUT_EVALS, 0.1)
    return totals, max(0.0, 1 - list_cost(objective, ant) / before)
