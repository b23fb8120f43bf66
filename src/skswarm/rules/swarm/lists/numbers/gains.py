"""The squared error that rows would save by moving to the trial rule, and its aimed formula."""

import numpy as np

from skswarm.core.jit.bits import has_bit, signed, span
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import randint
from skswarm.rules.swarm.lists.colony.ant import (
    DRAFT,
    N_RULES,
    NONE,
    Ant,
    Problem,
    add_scaled,
    sum_taken,
)
from skswarm.rules.swarm.lists.colony.gains import PER_NAT, list_rows, reaching_words
from skswarm.rules.swarm.lists.numbers.objective import fit_coefficients

# More rows than about this are thinned.
_ENOUGH_ROWS = 1024


@inline_kernel
def _residual(products: np.ndarray, row: int, coefficients: np.ndarray) -> float:
    residual = float(products[row, len(coefficients)])
    for field in span(0, len(coefficients)):
        residual -= coefficients[field] * products[row, field]
    return residual


@kernel
def aim_at_rule(problem: Problem, ant: Ant, slot: int, position: int) -> None:
    """Aim at the formula that an evaluated scratch rule would have at a position."""
    space = ant.space
    sum_taken(ant, slot, position, space.taken)
    fit_coefficients(problem.objective, space.taken, space.formula)
    add_scaled(space.aim, space.formula.coefficients, space.aim, 0.0)


@kernel
def aim_at_row(problem: Problem, ant: Ant, n_draws: int, step_size: float) -> tuple[int, int]:
    """Take the worst predicted of a few rows, and aim a share of the way from its rule to it.

    Returns that row and its rule's position, or NONE if kept rules decide all that were drawn.
    """
    space, worst, seed_row, owner = ant.space, -1.0, NONE, NONE
    for _ in range(n_draws):
        row, position = randint(ant.stream, len(space.products)), 0
        while position < ant.counters[N_RULES] - 1:
            if has_bit(ant.cover[ant.order[position]], row):
                break
            position += 1
        if position >= problem.limits.n_fixed:
            fit_coefficients(problem.objective, ant.counts[ant.order[position]], space.formula)
            residual = _residual(space.products, row, space.formula.coefficients)
            if abs(residual) > worst:
                worst, seed_row, owner = abs(residual), row, position
                add_scaled(space.aim, space.formula.coefficients, space.aim, 0.0)
                space.aim[0] += step_size * residual
    return seed_row, owner


@kernel
def gather(problem: Problem, ant: Ant, position: int, ceded_from: int) -> int:
    """List the trial rule's rows at a position with their gains, and return their number.

    The rules from ``ceded_from`` on are taken to have given up the draft's rows.
    """
    objective, space = problem.objective, ant.space
    n_words, stands_for = reaching_words(
        ant, signed(0), len(ant.words), position, signed(_ENOUGH_ROWS)
    )
    scale = PER_NAT * stands_for * objective.likelihood_weight / (2 * objective.noise)
    n_rows, later = signed(0), position
    while n_words:
        rule, first_row = ant.order[later], n_rows
        n_words, n_rows = list_rows(ant, later, n_words, n_rows)
        if n_rows > first_row:
            ceded = -1.0 if later >= ceded_from else 0.0
            add_scaled(space.kept, ant.counts[rule], ant.overlap[DRAFT, later], ceded)
            fit_coefficients(objective, space.kept, space.formula)
            for i in span(first_row, n_rows):
                now = _residual(space.products, ant.rows[i], space.formula.coefficients)
                aimed = _residual(space.products, ant.rows[i], space.aim)
                ant.true_gains[i] = int(scale * (now * now - aimed * aimed))
        later += 1
    return n_rows
