"""The toroid on which ants sort: one item a cell, and what an ant perceives there."""

from typing import NamedTuple

import numpy as np

from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import randint
from skswarm.maps.items import Items, dissimilarity

EMPTY = -1


class Board(NamedTuple):
    """At least one cell is always free. Ants act in turn, so they share one random stream."""

    items: Items
    unit: float  # what dissimilarities are divided by
    known: np.ndarray  # [item, item]: the quotients; empty if there are too many items
    typical: np.ndarray  # [item]: the mean of its quotients
    occupants: np.ndarray  # [grid row, grid column]: an item, or EMPTY
    places: np.ndarray  # [item, 2]: where it lies, or last lay
    stream: np.ndarray
    n_evals: np.ndarray  # [1]: the neighbourhoods that have been judged
    n_fixed: int = 0  # the first so many items are never picked up


class Ants(NamedTuple):
    places: np.ndarray  # [ant, 2]
    loads: np.ndarray  # [ant, slot]: items, filled from the first slot; the rest are EMPTY

    @staticmethod
    def scattered(board: Board, count: int, rng: np.random.Generator, capacity: int = 1) -> "Ants":
        places = rng.integers(board.occupants.shape, size=(count, 2))
        return Ants(places, np.full((count, capacity), EMPTY))


@inline_kernel
def apart(board: Board, item: int, other: int) -> float:
    if len(board.known):
        return float(board.known[item, other])
    return dissimilarity(board.items, item, board.items, other) / board.unit


@inline_kernel
def wrap(index: int, side: int) -> int:
    return index if 0 <= index < side else index % side


@inline_kernel
def perceive(
    board: Board, item: int, row: int, column: int, radius: int, ceiling: float = np.inf
) -> tuple[int, float, float]:
    """How many other items lie in the square around a cell; their total and worst dissimilarity.

    None counts for more than the ``ceiling``.
    """
    n_rows, n_columns = board.occupants.shape
    board.n_evals[0] += 1
    count, total, worst = 0, 0.0, 0.0
    r, left = wrap(row - radius, n_rows), wrap(column - radius, n_columns)
    # A square wider than the grid must not meet an item twice.
    for _ in range(min(2 * radius + 1, n_rows)):
        c = left
        for _ in range(min(2 * radius + 1, n_columns)):
            other = board.occupants[r, c]
            if other != EMPTY and other != item:
                distance = min(apart(board, item, other), ceiling)
                count, total, worst = count + 1, total + distance, max(worst, distance)
            c = c + 1 if c + 1 < n_columns else 0
        r = r + 1 if r + 1 < n_rows else 0
    return count, total, worst


@inline_kernel
def put(board: Board, item: int, row: int, column: int) -> None:
    board.occupants[row, column] = item
    board.places[item, 0], board.places[item, 1] = row, column


@inline_kernel
def lift(board: Board, item: int) -> None:
    board.occupants[board.places[item, 0], board.places[item, 1]] = EMPTY


@inline_kernel
def random_item(board: Board) -> tuple[int, int, int]:
    """An item that no ant carries, with its row and column. There must be one."""
    while True:
        item = board.n_fixed + randint(board.stream, len(board.places) - board.n_fixed)
        row, column = board.places[item, 0], board.places[item, 1]
        if board.occupants[row, column] == item:
            return item, row, column


@inline_kernel
def random_free_cell(board: Board) -> tuple[int, int]:
    n_rows, n_columns = board.occupants.shape
    while True:
        row, column = randint(board.stream, n_rows), randint(board.stream, n_columns)
        if board.occupants[row, column] == EMPTY:
            return row, column


@kernel
def put_near(board: Board, item: int, row: int, column: int) -> None:
    """Put an item on the first free cell of a random walk from this one."""
    n_rows, n_columns = board.occupants.shape
    while board.occupants[row, column] != EMPTY:
        row = wrap(row + randint(board.stream, 3) - 1, n_rows)
        column = wrap(column + randint(board.stream, 3) - 1, n_columns)
    put(board, item, row, column)


@kernel
def stress(board: Board, stride: int) -> float:
    """The mean dissimilarity of an item to those that touch it; to all others, if none does."""
    total, n_items = 0.0, 0
    for item in range(0, len(board.places), stride):
        count, summed, _ = perceive(board, item, board.places[item, 0], board.places[item, 1], 1)
        total += summed / count if count else board.typical[item]
        n_items += 1
    board.n_evals[0] -= n_items  # watching is no part of the search
    return total / n_items * board.unit
