"""Taking out of a list the columns that chance could have put there.

A condition's price allows for the conditions that could have stood in its place, but not for the
many places in a list. So each column must also save, in all, a price of its own.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from skswarm.core.progress import Monitor
from skswarm.rules.index.terms import COLUMN, Antecedent
from skswarm.rules.swarm.lists.colony.ant import Problem
from skswarm.rules.swarm.lists.colony.colony import ObjectiveKernels
from skswarm.rules.swarm.lists.colony.revising import Reviser
from skswarm.rules.swarm.lists.colony.trail import TrailSnapshot

# A list is mended after the loss of a column only if that loss is within so many of its prices.
_DOUBTFUL = 8
_MAX_TRIALS, _N_EVALS = 12, 300


def without_idle_columns(
    kernels: ObjectiveKernels,
    problem: Problem,
    snapshot: TrailSnapshot,
    rules: list[Antecedent],
    price: float,
    stream: np.ndarray,
    monitor: Monitor,
) -> list[Antecedent]:
    """Try the weakest columns in turn: a short walk mends the list from the others."""
    graph, limits = problem.graph, problem.limits
    judge, tried = Reviser(kernels, problem, snapshot, stream, monitor), set[int]()
    tried |= columns_of(rules[: limits.n_fixed])
    for _ in range(_MAX_TRIALS):
        cost, used = judge.cost(rules), columns_of(rules)
        losses = {
            c: judge.cost(list(without_column(rules, c))) - cost for c in sorted(used - tried)
        }
        column = min(losses, key=losses.__getitem__, default=None)
        if column is None or losses[column] > _DOUBTFUL * price or monitor.halted:
            break
        tried.add(column)
        narrow = graph.without_columns(set(graph.column_of.tolist()) - used | {column})
        reviser = Reviser(
            kernels, problem._replace(graph=narrow), snapshot.within(narrow), stream, monitor
        )
        rest = list(without_column(rules, column))
        mended = reviser.walked(rest, _N_EVALS * bool(narrow.allowed.any()), limits.max_conditions)
        if mended.cost < cost + price:
            rules = mended.antecedents()
    return rules


def columns_of(rules: Sequence[Antecedent]) -> set[int]:
    return {term[COLUMN] for rule in rules for term in rule}


def without_column(rules: Sequence[Antecedent], column: int) -> Iterator[Antecedent]:
    for rule in rules:
        if rest := tuple(term for term in rule if term[COLUMN] != column):
            yield rest
