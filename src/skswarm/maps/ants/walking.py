"""Lumer and Faieta's loop: ants walk, pick up and drop. Its variants share the loop."""

from typing import NamedTuple

import numpy as np

from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import randint, uniform
from skswarm.maps.ants.board import EMPTY, Ants, Board, apart, put, wrap
from skswarm.maps.ants.pick_drop import PickDrop, drop_probability, fitness, pick_probability

TRAILING, FORAGING = 0, 1
NEVER = 2**62


class Variants(NamedTuple):
    """A variant that is not in use has an empty array."""

    speeds: np.ndarray  # [ant]
    tolerances: np.ndarray  # [ant]: a factor on alpha
    memories: np.ndarray  # [ant, slot, 3]: an item that it dropped, and the cell; the latest first
    goals: np.ndarray  # [ant]: the slot of the memory that it heads for, or EMPTY
    idle: np.ndarray  # [ant]: its steps since it last picked up or dropped
    switch_after: int
    pheromone: np.ndarray  # [TRAILING or FORAGING, grid row, grid column]

    @staticmethod
    def of(
        board: Board,
        speeds: np.ndarray,
        max_speed: int = 1,
        memory: int = 0,
        switch_after: int | None = None,
        pheromone: bool = False,
    ) -> "Variants":
        return Variants(
            speeds,
            1 + (speeds - 1) / max_speed,
            np.full((len(speeds), memory, 3), EMPTY),
            np.full(len(speeds), EMPTY),
            np.zeros(len(speeds), np.int64),
            NEVER if switch_after is None else int(switch_after),
            np.zeros((2 * bool(pheromone), *board.occupants.shape)),
        )


@kernel
def walk(
    board: Board, ants: Ants, rule: PickDrop, variants: Variants, start: int, stop: int
) -> None:
    """Algorithm 6 of Martens, Baesens and Fawcett (2011)."""
    for _ in range(start, stop):
        ant = randint(board.stream, len(ants.places))
        row, column = _step(board, ants, variants, ant)
        ants.places[ant, 0], ants.places[ant, 1] = row, column
        variants.idle[ant] += 1
        if board.occupants[row, column] == EMPTY:
            acted = _try_drop(board, ants, rule, variants, ant, row, column)
        else:
            acted = _try_pick(board, ants, rule, variants, ant, row, column)
        if acted:
            variants.idle[ant] = 0
            variants.goals[ant] = _recall(board, variants, ant, ants.loads[ant, 0])
        if len(variants.pheromone):
            _mark(variants.pheromone, row, column, ants.loads[ant, 0] != EMPTY, acted)


@inline_kernel
def _try_pick(
    board: Board, ants: Ants, rule: PickDrop, variants: Variants, ant: int, row: int, column: int
) -> bool:
    item = board.occupants[row, column]
    if item < board.n_fixed:
        return False
    for slot in range(ants.loads.shape[1]):
        if ants.loads[ant, slot] == EMPTY:
            if variants.idle[ant] <= variants.switch_after:
                f = fitness(board, rule, variants.tolerances[ant], item, row, column)
                if uniform(board.stream) >= pick_probability(rule, f):
                    return False
            ants.loads[ant, slot], board.occupants[row, column] = item, EMPTY
            return True
        if apart(board, item, ants.loads[ant, slot]) >= rule.alpha:
            return False
    return False


@inline_kernel
def _try_drop(
    board: Board, ants: Ants, rule: PickDrop, variants: Variants, ant: int, row: int, column: int
) -> bool:
    capacity = ants.loads.shape[1]
    for slot in range(capacity):
        item = ants.loads[ant, slot]
        if item == EMPTY:
            break
        f = fitness(board, rule, variants.tolerances[ant], item, row, column)
        if uniform(board.stream) < drop_probability(rule, f):
            put(board, item, row, column)
            remember(variants.memories, ant, item, row, column)
            for later in range(slot + 1, capacity):
                ants.loads[ant, later - 1] = ants.loads[ant, later]
            ants.loads[ant, capacity - 1] = EMPTY
            return True
    return False


@inline_kernel
def _step(board: Board, ants: Ants, variants: Variants, ant: int) -> tuple[int, int]:
    row, column, speed = ants.places[ant, 0], ants.places[ant, 1], variants.speeds[ant]
    goal = variants.goals[ant]
    if goal != EMPTY:
        goal_row, goal_column = variants.memories[ant, goal, 1], variants.memories[ant, goal, 2]
        row = _towards(row, goal_row, speed, board.occupants.shape[0])
        column = _towards(column, goal_column, speed, board.occupants.shape[1])
        if row == goal_row and column == goal_column:
            variants.goals[ant] = EMPTY
        return row, column
    r, c = _random_step(board, row, column, speed)
    if len(variants.pheromone):
        kind = TRAILING if ants.loads[ant, 0] == EMPTY else FORAGING
        other_r, other_c = _random_step(board, row, column, speed)
        pull = 1 + variants.pheromone[kind, r, c]
        other_pull = 1 + variants.pheromone[kind, other_r, other_c]
        if uniform(board.stream) * (pull + other_pull) < other_pull:
            return other_r, other_c
    return r, c


@inline_kernel
def _random_step(board: Board, row: int, column: int, speed: int) -> tuple[int, int]:
    n_rows, n_columns = board.occupants.shape
    while True:
        down = randint(board.stream, 2 * speed + 1) - speed
        across = randint(board.stream, 2 * speed + 1) - speed
        if down | across:
            return wrap(row + down, n_rows), wrap(column + across, n_columns)


@inline_kernel
def _towards(index: int, goal: int, speed: int, side: int) -> int:
    shortest = (goal - index + side // 2) % side - side // 2
    return wrap(index + max(-speed, min(speed, shortest)), side)


@inline_kernel
def remember(memories: np.ndarray, ant: int, item: int, row: int, column: int) -> None:
    if memories.shape[1]:
        for slot in range(memories.shape[1] - 1, 0, -1):
            for field in range(3):
                memories[ant, slot, field] = memories[ant, slot - 1, field]
        memories[ant, 0, 0], memories[ant, 0, 1], memories[ant, 0, 2] = item, row, column


@inline_kernel
def _recall(board: Board, variants: Variants, ant: int, item: int) -> int:
    """The slot of the remembered item that is most like this one."""
    best, least = EMPTY, np.inf
    for slot in range(variants.memories.shape[1]):
        other = variants.memories[ant, slot, 0]
        # An ant that recalled the item itself would only carry it back.
        if item != EMPTY and other != EMPTY and other != item:
            distance = apart(board, item, other)
            if distance < least:
                best, least = slot, distance
    return best


@inline_kernel
def _mark(pheromone: np.ndarray, row: int, column: int, loaded: bool, acted: bool) -> None:
    pheromone[TRAILING, row, column] += loaded
    if acted:
        for r in range(row - 1, row + 2):
            for c in range(column - 1, column + 2):
                pheromone[FORAGING, wrap(r, pheromone.shape[1]), wrap(c, pheromone.shape[2])] += 1
