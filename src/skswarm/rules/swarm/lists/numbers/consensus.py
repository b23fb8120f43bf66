"""The regression list that is nearest to the average of the colony's lists, on new rows."""

from collections.abc import Sequence

import numpy as np

from skswarm.rules.swarm.lists.colony.ant import Problem
from skswarm.rules.swarm.lists.colony.consensus import (
    N_NEW_ROWS,
    N_PARTNERS,
    TRAINING_SHARE,
    deciding_rules,
)
from skswarm.rules.swarm.lists.colony.tour import Tour
from skswarm.rules.swarm.lists.numbers.objective import Formula, fit_coefficients

# The distance between rows is by at most so many columns.
_MAX_COLUMNS = 64


def most_typical(
    problem: Problem, fields: np.ndarray, near: Sequence[Tour], seed: np.random.SeedSequence
) -> Tour:
    objective, n_rows = problem.objective, fields.shape[1]
    codes, new_fields = _synthetic_rows(problem, fields, np.random.default_rng(seed))
    formula, predictions = Formula.of(objective), np.empty((len(near), N_NEW_ROWS))
    deciding = deciding_rules(problem.graph, codes, near)
    for tour, rules, predicted in zip(near, deciding, predictions, strict=True):
        coefficients = np.empty((len(tour.counts), len(new_fields)))
        for moments, row in zip(tour.counts, coefficients, strict=True):
            fit_coefficients(objective, moments, formula)
            row[:] = formula.coefficients
        np.einsum("ij,ji->i", coefficients[rules], new_fields, out=predicted)
    distances = ((predictions - predictions.mean(axis=0)) ** 2).mean(axis=1)
    nats = distances * n_rows * objective.likelihood_weight / (2 * objective.noise)
    return near[int(np.argmin(nats + TRAINING_SHARE * np.array([tour.cost for tour in near])))]


def _synthetic_rows(
    problem: Problem, fields: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Rows between a row and a near one: their codes, and their fields without the target."""
    graph, n_rows = problem.graph, fields.shape[1]
    rows = rng.integers(n_rows, size=N_NEW_ROWS)
    others = rng.integers(n_rows, size=(N_PARTNERS, N_NEW_ROWS))
    distances = np.zeros(others.shape)
    for column in rng.permutation(len(problem.codes))[:_MAX_COLUMNS]:
        gaps = np.abs(problem.codes[column, others].astype(np.int32) - problem.codes[column, rows])
        distances += gaps / graph.n_bins[column] if graph.ordered[column] else gaps > 0
    distances[distances == 0] = np.inf
    partners = others[distances.argmin(axis=0), np.arange(N_NEW_ROWS)]
    own = rng.random((len(problem.codes), N_NEW_ROWS)) < 0.5
    codes = np.where(own, problem.codes[:, rows], problem.codes[:, partners])
    return np.ascontiguousarray(codes), (fields[:-1, rows] + fields[:-1, partners]) / 2
