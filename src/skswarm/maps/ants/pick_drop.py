"""The chances of picking up and dropping in Lumer and Faieta's family, and sorting by them alone.

Equation numbers are those of Martens, Baesens and Fawcett (2011).
"""

from typing import NamedTuple

from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import uniform
from skswarm.maps.ants.board import Board, lift, perceive, put, random_free_cell, random_item

_MOST_TRIES = 1000


class PickDrop(NamedTuple):
    alpha: float
    radius: int
    k1: float
    k2: float
    counts_density: bool  # or else only the topographic term of Herrmann and Ultsch
    smooth_drop: bool  # Deneubourg's, or else equation 12


@inline_kernel
def fitness(
    board: Board, rule: PickDrop, tolerance: float, item: int, row: int, column: int
) -> float:
    """Equation 13, with alpha multiplied by an ant's ``tolerance``."""
    count, total, _ = perceive(board, item, row, column, rule.radius)
    divisor = (2 * rule.radius + 1) ** 2 if rule.counts_density else max(count, 1)
    return max(0.0, (count - total / (rule.alpha * tolerance)) / divisor)


@inline_kernel
def pick_probability(rule: PickDrop, f: float) -> float:
    return (rule.k1 / (rule.k1 + f)) ** 2


@inline_kernel
def drop_probability(rule: PickDrop, f: float) -> float:
    if rule.smooth_drop:
        return (f / (rule.k2 + f)) ** 2
    return 2 * f if f < rule.k2 else 1.0


@kernel
def sort_without_ants(board: Board, rule: PickDrop, start: int, stop: int) -> None:
    """Move a random item to a random free cell, if an ant would both lift it and drop it there."""
    for _ in range(start, stop):
        item, row, column = random_item(board)
        if uniform(board.stream) < pick_probability(
            rule, fitness(board, rule, 1.0, item, row, column)
        ):
            row, column = random_free_cell(board)
            f = fitness(board, rule, 1.0, item, row, column)
            if uniform(board.stream) < drop_probability(rule, f):
                lift(board, item)
                put(board, item, row, column)


@kernel
def settle(board: Board, rule: PickDrop, item: int) -> bool:
    """Offer a carried item to random free cells, and say whether one took it."""
    for _ in range(_MOST_TRIES):
        row, column = random_free_cell(board)
        if uniform(board.stream) < drop_probability(
            rule, fitness(board, rule, 1.0, item, row, column)
        ):
            put(board, item, row, column)
            return True
    return False
