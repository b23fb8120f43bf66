"""Adding terms to the trial rule, with the pheromone trail as the guide."""

import numpy as np

from skswarm.core.jit.bits import signed
from skswarm.core.jit.compiling import inner_inline_kernel, inner_kernel
from skswarm.optimize.choice import roulette
from skswarm.rules.index.terms import ABOVE, AT_MOST, COLUMN, OPERATOR, copy_term, passes, term_at
from skswarm.rules.swarm.lists.classes.ant import N_CONDITIONS, NONE, TRIAL, Ant, Problem
from skswarm.rules.swarm.lists.classes.scan import best_term

_DRAWS = 8


@inner_inline_kernel
def room(problem: Problem, ant: Ant) -> int:
    """The most terms that a rule may have, if it is to join the list."""
    limits = problem.limits
    return min(limits.max_rule_length, limits.max_conditions - ant.tally[N_CONDITIONS])


@inner_inline_kernel
def keeps(problem: Problem, term: np.ndarray, row: int) -> bool:
    if row == NONE:
        return True
    column = term[COLUMN]
    return passes(term, signed(problem.codes[column, row]), problem.graph.n_bins[column])


@inner_inline_kernel
def drop_term(ant: Ant, i: int) -> None:
    ant.length[TRIAL] -= 1
    copy_term(ant.terms[TRIAL, ant.length[TRIAL]], ant.terms[TRIAL, i])


@inner_kernel
def add_term(ant: Ant, term: np.ndarray) -> None:
    """Add a term in place of any on its column, unless the two bound an interval."""
    terms = ant.terms[TRIAL]
    for i in range(ant.length[TRIAL] - 1, -1, -1):
        interval = terms[i, OPERATOR] + term[OPERATOR] == AT_MOST + ABOVE
        if terms[i, COLUMN] == term[COLUMN] and not interval:
            drop_term(ant, i)
    copy_term(term, terms[ant.length[TRIAL]])
    ant.length[TRIAL] += 1


@inner_kernel
def add_by_trail(problem: Problem, ant: Ant, trail: np.ndarray, seed_row: int) -> bool:
    """Add a term that is drawn by its pheromone, and that the seed row passes."""
    term = ant.spare_terms[0]
    for _ in range(_DRAWS):
        term_at(problem.graph, roulette(trail, ant.stream), term)
        if keeps(problem, term, seed_row):
            add_term(ant, term)
            return True
    return False


@inner_kernel
def add_by_scan(
    problem: Problem, ant: Ant, trail: np.ndarray, n_rows: int, column: int, seed_row: int
) -> bool:
    """Add the best term of one column or, with NONE, of a few that are drawn by their pheromone."""
    graph, best = problem.graph, -np.inf
    found, chosen = ant.spare_terms[0], ant.spare_terms[1]
    # Columns to pass over, modulo 64. A clash only costs a wide table one draw.
    done = 0
    for i in range(ant.length[TRIAL]):
        used = ant.terms[TRIAL, i, COLUMN]
        done |= (not graph.ordered[used]) << used % 64
    for _ in range(_DRAWS if column == NONE else 1):
        drawn = graph.column_of[roulette(trail, ant.stream) // 2] if column == NONE else column
        if not done >> drawn % 64 & 1:
            done |= 1 << drawn % 64
            score = best_term(problem, ant, n_rows, drawn, seed_row, found)
            if score > best:
                best = score
                copy_term(found, chosen)
    if best > -np.inf:
        add_term(ant, chosen)
    return best > -np.inf
