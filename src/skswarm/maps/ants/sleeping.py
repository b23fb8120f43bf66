"""A4C's loop: each item is an ant, which sleeps among its like and wanders otherwise.

Equation numbers are those of Martens, Baesens and Fawcett (2011).
"""

import math
from typing import NamedTuple

import numpy as np

from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import randint, uniform
from skswarm.maps.ants.board import EMPTY, Board, lift, perceive, put, wrap

_ALPHA_RATE = 0.5
_LEAST_FITNESS = 0.01
LAST_POWER = 2.0
FACTOR, POWER, FITNESS_SUM, LAST_FITNESS = range(4)


class Sleepers(NamedTuple):
    labels: np.ndarray  # [ant]
    votes: np.ndarray  # [label]: zero between uses
    adapted: np.ndarray  # [FACTOR on each alpha, POWER lambda, FITNESS_SUM, LAST_FITNESS]
    radius: int
    beta: float
    greed: float
    adaptive: bool
    n_rounds: int


@inline_kernel
def fitness(board: Board, state: Sleepers, ant: int, row: int, column: int) -> float:
    """Equation 17."""
    count, total, _ = perceive(board, ant, row, column, state.radius)
    alpha = state.adapted[FACTOR] * max(board.typical[ant], 1e-12)
    return max(0.0, (count - total / alpha) / (2 * state.radius + 1) ** 2)


@inline_kernel
def waking_chance(f: float, beta: float, power: float) -> float:
    """Equation 18, in a form that a large power cannot turn into 0 / 0."""
    return 1 / (1 + (f / beta) ** power)


@kernel
def sleep_or_wander(board: Board, state: Sleepers, start: int, stop: int) -> None:
    """Algorithm 7."""
    n_ants = len(state.labels)
    for step in range(start, stop):
        ant = step % n_ants
        row, column = board.places[ant, 0], board.places[ant, 1]
        f = fitness(board, state, ant, row, column)
        state.adapted[FITNESS_SUM] += f
        if uniform(board.stream) < waking_chance(f, state.beta, state.adapted[POWER]):
            _wander(board, state, ant, row, column)
        else:
            state.labels[ant] = majority(board, state, ant, row, column)
        if state.adaptive and ant == n_ants - 1:
            _adapt(state, step // n_ants + 1)


@inline_kernel
def _wander(board: Board, state: Sleepers, ant: int, row: int, column: int) -> None:
    """Move to a free cell that touches this one: the fittest, or any. Ties are broken evenly."""
    n_rows, n_columns = board.occupants.shape
    greedy = uniform(board.stream) < state.greed
    best, n_best, best_row, best_column = -1.0, 0, row, column
    for down in range(-1, 2):
        for across in range(-1, 2):
            r, c = wrap(row + down, n_rows), wrap(column + across, n_columns)
            if board.occupants[r, c] == EMPTY:
                f = fitness(board, state, ant, r, c) if greedy else 0.0
                if f > best:
                    best, n_best = f, 0
                if f == best:
                    n_best += 1
                    if randint(board.stream, n_best) == 0:
                        best_row, best_column = r, c
    lift(board, ant)
    put(board, ant, best_row, best_column)


@inline_kernel
def majority(board: Board, state: Sleepers, ant: int, row: int, column: int) -> int:
    """The commonest label among an ant's neighbours. Its own wins a tie."""
    n_rows, n_columns = board.occupants.shape
    label, most = state.labels[ant], 0
    for counting in (True, False):
        for r in range(row - state.radius, row + state.radius + 1):
            for c in range(column - state.radius, column + state.radius + 1):
                other = board.occupants[wrap(r, n_rows), wrap(c, n_columns)]
                if other in (EMPTY, ant):
                    continue
                theirs = state.labels[other]
                state.votes[theirs] = state.votes[theirs] + 1 if counting else 0
                if (state.votes[theirs], theirs == state.labels[ant]) > (most, False):
                    label, most = theirs, state.votes[theirs]
    return label


@inline_kernel
def _adapt(state: Sleepers, n_done: int) -> None:
    adapted = state.adapted
    mean = adapted[FITNESS_SUM] / len(state.labels)
    if n_done > 1:
        adapted[FACTOR] *= math.exp(-_ALPHA_RATE * (mean - adapted[LAST_FITNESS]))
    adapted[POWER] = LAST_POWER + math.log10(state.n_rounds / n_done) / max(mean, _LEAST_FITNESS)
    adapted[FITNESS_SUM], adapted[LAST_FITNESS] = 0.0, mean
