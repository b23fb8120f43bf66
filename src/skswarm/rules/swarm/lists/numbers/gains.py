"""The rows that a trial rule would decide, and what each would gain by it.

A row's gain is the squared error that it saves by moving from its present rule to the trial rule,
with both formulas held still. That ranks terms well enough; ``evaluate`` has the last word.
"""

import numpy as np

from skswarm.core.jit.bits import ONE, WORD, has_bit, lowest_bit, signed, span
from skswarm.core.jit.compiling import inner_inline_kernel, inner_kernel
from skswarm.core.jit.random import randint
from skswarm.rules.swarm.lists.classes.ant import DRAFT, N_RULES, NONE, Ant, Problem
from skswarm.rules.swarm.lists.classes.gains import PER_NAT, reaching_words
from skswarm.rules.swarm.lists.numbers.ant import add_scaled, sum_taken
from skswarm.rules.swarm.lists.numbers.objective import fit_coefficients

# More rows than about this are thinned.
_ENOUGH_ROWS = 1024


@inner_inline_kernel
def _residual(products: np.ndarray, row: int, coefficients: np.ndarray) -> float:
    residual = float(products[row, len(coefficients)])
    for field in span(0, len(coefficients)):
        residual -= coefficients[field] * products[row, field]
    return residual


@inner_kernel
def aim_at_rule(problem: Problem, ant: Ant, slot: int, position: int) -> None:
    """Aim at the formula that an evaluated scratch rule would have at a position."""
    space = ant.space
    sum_taken(ant, slot, position, space.taken)
    fit_coefficients(problem.objective, space.taken, space.formula)
    add_scaled(space.aim, space.formula.coefficients, space.aim, 0.0)


@inner_kernel
def aim_at_row(problem: Problem, ant: Ant, n_draws: int, ambition: float) -> tuple[int, int]:
    """Take the worst predicted of a few rows, and aim a share of the way from its rule to it.

    Returns that row and its rule's position, or NONE if kept rules decide all that were drawn.
    """
    space, worst, seed_row, owner = ant.space, -1.0, NONE, NONE
    for _ in range(n_draws):
        row, position = randint(ant.stream, len(space.products)), 0
        while position < ant.tally[N_RULES] - 1:
            if has_bit(ant.cover[ant.order[position]], row):
                break
            position += 1
        if position >= problem.limits.n_fixed:
            fit_coefficients(problem.objective, ant.counts[ant.order[position]], space.formula)
            residual = _residual(space.products, row, space.formula.coefficients)
            if abs(residual) > worst:
                worst, seed_row, owner = abs(residual), row, position
                add_scaled(space.aim, space.formula.coefficients, space.aim, 0.0)
                space.aim[0] += ambition * residual
    return seed_row, owner


@inner_kernel
def gather(problem: Problem, ant: Ant, position: int, ceded_from: int) -> int:
    """List the trial rule's rows at a position with their gains, and return their number.

    The rules from ``ceded_from`` on are taken to have given up the draft's rows.
    """
    objective, space, words, indices = problem.objective, ant.space, ant.words, ant.word_indices
    n_words, stands_for = reaching_words(ant, signed(0), len(words), position, signed(_ENOUGH_ROWS))
    scale = PER_NAT * stands_for * objective.evidence / (2 * objective.noise)
    n_rows, later = 0, position
    while n_words:
        rule, first_row, n_left = ant.order[later], n_rows, np.uint64(0)
        for i in span(0, n_words):
            word, bits = indices[i], words[i] & ant.cover[rule, indices[i]]
            words[n_left], indices[n_left] = words[i] ^ bits, word
            n_left += np.uint64(words[n_left] != 0)
            while bits:
                ant.rows[np.uint64(n_rows)] = signed(word) * WORD + lowest_bit(bits)
                n_rows += 1
                bits &= bits - ONE
        if n_rows > first_row:
            ceded = -1.0 if later >= ceded_from else 0.0
            add_scaled(space.kept, ant.counts[rule], ant.overlap[DRAFT, later], ceded)
            fit_coefficients(objective, space.kept, space.formula)
            for i in span(first_row, n_rows):
                now = _residual(space.products, ant.rows[i], space.formula.coefficients)
                aimed = _residual(space.products, ant.rows[i], space.aim)
                ant.true_gains[i] = int(scale * (now * now - aimed * aimed))
        n_words, later = signed(n_left), later + 1
    return n_rows
