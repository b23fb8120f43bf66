"""ATTA's loop: ants that are always loaded, and adapt their own alpha.

Equation numbers are those of Martens, Baesens and Fawcett (2011).
"""

from typing import NamedTuple

import numpy as np

from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import randint, uniform
from skswarm.maps.ants.board import EMPTY, Ants, Board, lift, perceive, put_near, random_item, wrap
from skswarm.maps.ants.walking import remember

LEAST_ALPHA = 0.01
_ALPHA_STEP = 0.01
_ADAPT_EVERY = 100
_MOST_FAILURES = 99
_FIRST_WINDOW = 9
_INTERLUDE = 0.45, 0.55


class Transporters(NamedTuple):
    alphas: np.ndarray  # [ant]
    moves: np.ndarray  # [ant]: since it last adapted
    failures: np.ndarray  # [ant]: those without a drop
    memories: np.ndarray  # [ant, slot, 3]: an item that it dropped, and the cell
    recalled: np.ndarray  # [ant]: whether its next step is a jump to one of those, already made
    step_size: int
    max_radius: int
    n_steps: int  # of the whole run


class Stage(NamedTuple):
    radius: int
    spreading: bool


@inline_kernel
def stage_at(step: int, n_steps: int, max_radius: int) -> Stage:
    share = step / n_steps
    return Stage(1 + int(share * max_radius), _INTERLUDE[0] <= share < _INTERLUDE[1])


@inline_kernel
def fitness(board: Board, stage: Stage, alpha: float, item: int, row: int, column: int) -> float:
    """Equation 14. The divisor does not grow with the radius, so it can exceed one."""
    count, total, worst = perceive(board, item, row, column, stage.radius)
    if count == 0 or worst >= alpha:
        return 0.0
    return (count - total / alpha) / (count if stage.spreading else _FIRST_WINDOW)


@inline_kernel
def pick_chance(f: float) -> float:
    return 1.0 if f <= 1 else 1 / f**2


@inline_kernel
def drop_chance(f: float) -> float:
    return 1.0 if f >= 1 else f**4


@kernel
def transport(board: Board, ants: Ants, state: Transporters, start: int, stop: int) -> None:
    n_rows, n_columns = board.occupants.shape
    for step in range(start, stop):
        stage = stage_at(step, state.n_steps, state.max_radius)
        ant = randint(board.stream, len(ants.places))
        item, alpha = ants.loads[ant, 0], state.alphas[ant]
        row, column = ants.places[ant, 0], ants.places[ant, 1]
        if state.recalled[ant]:
            state.recalled[ant] = False
        else:
            reach = state.step_size
            row = wrap(row + randint(board.stream, 2 * reach + 1) - reach, n_rows)
            column = wrap(column + randint(board.stream, 2 * reach + 1) - reach, n_columns)
        dropped = uniform(board.stream) < drop_chance(
            fitness(board, stage, alpha, item, row, column)
        )
        if dropped:
            put_near(board, item, row, column)
            remember(state.memories, ant, item, board.places[item, 0], board.places[item, 1])
            _reload(board, ants, state, stage, ant)
        else:
            ants.places[ant, 0], ants.places[ant, 1] = row, column
        adapt(state, ant, dropped)


@kernel
def _reload(board: Board, ants: Ants, state: Transporters, stage: Stage, ant: int) -> None:
    """Try random items until one is picked up, and look ahead to the remembered cells."""
    alpha = state.alphas[ant]
    while True:
        item, row, column = random_item(board)
        if uniform(board.stream) < pick_chance(fitness(board, stage, alpha, item, row, column)):
            break
    lift(board, item)
    best, best_row, best_column = 0.0, row, column
    for slot in range(state.memories.shape[1]):
        if state.memories[ant, slot, 0] != EMPTY:
            r, c = state.memories[ant, slot, 1], state.memories[ant, slot, 2]
            f = fitness(board, stage, alpha, item, r, c)
            if f > best:
                best, best_row, best_column = f, r, c
    if uniform(board.stream) < drop_chance(best):
        row, column, state.recalled[ant] = best_row, best_column, True
    ants.loads[ant, 0], ants.places[ant, 0], ants.places[ant, 1] = item, row, column


@inline_kernel
def adapt(state: Transporters, ant: int, dropped: bool) -> None:
    state.moves[ant] += 1
    state.failures[ant] += not dropped
    if state.moves[ant] == _ADAPT_EVERY:
        change = _ALPHA_STEP if state.failures[ant] > _MOST_FAILURES else -_ALPHA_STEP
        state.alphas[ant] = min(1.0, max(LEAST_ALPHA, state.alphas[ant] + change))
        state.moves[ant] = state.failures[ant] = 0
