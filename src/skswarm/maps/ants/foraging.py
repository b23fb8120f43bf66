"""The prey model's loop: foragers take a type of prey always or never, by the zero-one rule."""

import math
from typing import NamedTuple

import numpy as np

from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.maps.ants.board import (
    EMPTY,
    Ants,
    Board,
    apart,
    lift,
    put,
    random_free_cell,
    random_item,
    wrap,
)

PICKING, DROPPING = 0, 1
# The share of a forager's estimate of the encounter rates that each encounter replaces.
_LEARNING_RATE = 0.005


class Foragers(NamedTuple):
    rates: np.ndarray  # [ant, PICKING or DROPPING, type]: encounters a step
    handling: np.ndarray  # [type]: rising. Every type yields one unit of energy.
    n_neighbours: int
    full_weight: float  # of so many neighbours, packed as closely as they can be
    alpha: float


@inline_kernel
def diet(rates: np.ndarray, handling: np.ndarray) -> int:
    """How many of the best types are worth taking (Stephens and Krebs 1986)."""
    energy, time = 0.0, 1.0
    for kind in range(len(rates) - 1):
        energy += rates[kind]
        time += rates[kind] * handling[kind]
        if energy * handling[kind + 1] > time:
            return kind + 1
    return len(rates)


@inline_kernel
def similarity(board: Board, state: Foragers, item: int, row: int, column: int) -> float:
    """From 0 to 1, over the smallest square around a cell that holds enough other items."""
    n_rows, n_columns = board.occupants.shape
    board.n_evals[0] += 1
    count, total = 0, 0.0
    for radius in range(1, (min(n_rows, n_columns) + 1) // 2):
        for down in range(-radius, radius + 1):
            r = wrap(row + down, n_rows)
            for across in range(-radius, radius + 1, 1 if abs(down) == radius else 2 * radius):
                other = board.occupants[r, wrap(column + across, n_columns)]
                if other != EMPTY:
                    likeness = 1 - apart(board, item, other) / state.alpha
                    total += likeness / math.sqrt(down**2 + across**2)
                    count += 1
        if count >= state.n_neighbours:
            # The last ring may bring more than were asked for, which must not count as likeness.
            total *= state.n_neighbours / count
            break
    return max(0.0, min(1.0, total / state.full_weight))


@kernel
def forage(board: Board, ants: Ants, state: Foragers, start: int, stop: int) -> None:
    n_types = len(state.handling)
    for step in range(start, stop):
        ant = step % len(ants.places)
        item = ants.loads[ant, 0]
        if item == EMPTY:
            mode = PICKING
            item, row, column = random_item(board)
        else:
            mode = DROPPING
            row, column = random_free_cell(board)
        ants.places[ant, 0], ants.places[ant, 1] = row, column
        alike = similarity(board, state, item, row, column)
        kind = min(n_types - 1, int(n_types * (alike if mode == PICKING else 1 - alike)))

        rates = state.rates[ant, mode]
        for other in range(n_types):
            # The floor keeps a type that is never met from decaying into slow, subnormal floats.
            rates[other] = max(rates[other] * (1 - _LEARNING_RATE), 1e-30)
        rates[kind] += _LEARNING_RATE
        if kind < diet(rates, state.handling):
            if mode == PICKING:
                lift(board, item)
                ants.loads[ant, 0] = item
            else:
                put(board, item, row, column)
                ants.loads[ant, 0] = EMPTY
