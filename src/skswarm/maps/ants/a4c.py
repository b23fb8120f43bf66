"""Xu and He's adaptive artificial ant clustering.

Equation numbers are those of Martens, Baesens and Fawcett (2011).
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np

from skswarm.core.grid import Grid
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import randint, uniform
from skswarm.core.parameters import SHARE, number, one_of
from skswarm.maps.ants.base import ANT_MAP_PARAMETERS, RADIUS, AntMap, documented
from skswarm.maps.ants.board import EMPTY, Board, lift, perceive, put, wrap
from skswarm.maps.ants.sorting import Sorter

_ALPHA_RATE = 0.5
_LEAST_FITNESS = 0.01
LAST_POWER = 2.0
FACTOR, POWER, FITNESS_SUM, LAST_FITNESS = range(4)


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class A4C(AntMap):
    """Each row is an ant, which sleeps among similar ones and wanders off from others.

    Xu and He (2007), as Martens, Baesens and Fawcett (2011) give it in algorithm 7 and equations
    17 and 18. Every ant starts with a label of its own, and a sleeping one takes the commonest
    label around it. Heaps that never touch keep different labels, so a cluster is often split.

    Parameters
    ----------
    alpha : float, default=0.7
        A neighbour repels an ant beyond this times the ant's mean dissimilarity to all others.
        Past 2,048 distinct rows, that mean is taken over a random sample. If nearly every row
        ends as its own cluster, as with many columns, raise it towards 1.
    beta : float, default=0.1
        The fitness at which an ant wakes half the time.
    radius : int, default=1
        An ant perceives a square of side ``2 * radius + 1``.
    greediness : float, default=0.9
        The chance that a waking ant moves to the fittest free cell beside it, not a random one.
    adaptive : bool, default=True
        With f the mean fitness after step t of T, the power λ is 2 + log10(T / t) / f, and alpha
        shrinks by half of each gain in f, as a share of itself. Otherwise λ is 2.
    grid_shape : (int, int), optional
        By default a square of about four cells for each distinct row.
    n_steps : int, optional
        By default 50, which makes 5,000 in the run.
    {shared}

    Notes
    -----
    Departures, and choices where the survey is silent:

    - Algorithm 7 moves at random, which is ``greediness=0``. Then no heaps form, and one label
      takes over.
    - The grid is not 100 × 100, on which ants would seldom meet.
    - The survey gives no constants and no schedules. These have not been checked against the
      paper, alpha's default is from our trials, and beta is not adapted.
    - An ant keeps its label in a tie.
    """

    alpha: float = 0.7
    beta: float = 0.1
    radius: int = 1
    greediness: float = 0.9
    adaptive: bool = True

    _PARAMETERS: ClassVar = {
        **ANT_MAP_PARAMETERS,
        **dict.fromkeys(("alpha", "beta"), number(above=0)),
        "radius": RADIUS,
        "greediness": SHARE,
        "adaptive": one_of(True, False),
    }

    def _side(self, n_items: int) -> int:
        return 2 * (math.isqrt(n_items) + 1)

    def _iteration_steps(self, n_items: int) -> int:
        return n_items * int(self.n_steps or 50)

    def _sorter(self, board: Board, n_steps: int, rng: np.random.Generator) -> Sorter:
        count = len(board.places)
        state = Sleepers(
            labels=np.arange(count),
            votes=np.zeros(count, np.int64),
            adapted=np.array([self.alpha, LAST_POWER, 0.0, 0.0], np.float64),
            radius=int(self.radius),
            beta=float(self.beta),
            greed=float(self.greediness),
            adaptive=bool(self.adaptive),
            n_rounds=n_steps // count,
        )
        return Sorter(partial(sleep_or_wander, board, state), labels=state.labels)

    def _clusters(self, grid: Grid, cells: np.ndarray, sorter: Sorter) -> np.ndarray:
        assert sorter.labels is not None
        return sorter.labels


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
def activation_probability(f: float, beta: float, power: float) -> float:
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
        if uniform(board.stream) < activation_probability(f, state.beta, state.adapted[POWER]):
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
