"""Giraldo, Lozano and Quijano's map by foraging theory."""

import math
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np

from skswarm.core.grid import Grid
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.parameters import SEARCH_PARAMETERS, number, optional, whole
from skswarm.maps.ants.base import ANT_MAP_PARAMETERS, AntMap, documented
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
from skswarm.maps.ants.heaps import complete_link, heaps
from skswarm.maps.ants.sorting import Sorter

PICKING, DROPPING = 0, 1
# The share of a forager's estimate of the encounter rates that each encounter replaces.
_LEARNING_RATE = 0.005


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class PreyModel(AntMap):
    """Foragers move the items that optimal foraging theory says are worth their time.

    Giraldo et al. (2010), as section 4 of Martens, Baesens and Fawcett (2011) describes it. An
    empty forager jumps among items and a loaded one among free cells. Each encounter has a type,
    by how similar the item is to the neighbourhood: a poor fit is good prey to pick up, and a good
    fit to drop. By the zero-one rule of Stephens and Krebs (1986), a forager takes just those best
    types that raise its rate of gain.

    Parameters
    ----------
    n_clusters : int, optional
        Clusters come from complete link on the grid, as in the paper; past 2,000 distinct rows,
        from so many of them. Without it they come from ``ATTA``'s retrieval.
    n_types : int, default=100
    n_neighbors : int, default=9
        A neighbourhood is the smallest square that holds so many items.
    handling_time : float, default=1.0
        The steps that the best type takes to handle; the j-th takes j times as long. All yield the
        same energy, so a higher value makes foragers choosier.
    alpha : float, default=1.0
        Similarity is 1 − dissimilarity / alpha. Dissimilarities are first divided by their maximum,
        which past 2,048 distinct rows is estimated from every row's to a random sample.
    n_ants : int, default=3
        The foragers. No more than a quarter of the distinct rows are used.
    grid_shape : (int, int), optional
        By default a square of ten cells for each distinct row.
    n_steps : int, optional
        By default so many that 100 iterations make 2,000 steps for each distinct row, of all
        foragers together, and at least 500,000.
    {shared}

    Notes
    -----
    The survey gives no weights, handling times, encounter rates or length of run, so these are
    ours:

    - A neighbour's weight is one over its distance on the grid. The weighted sum is divided by the
      weight of a fully packed neighbourhood, so that sparse ones score low and heaps form.
    - Types are ranked by handling time, since equal gains cannot rank them.
    - Each forager estimates the rates from its last 200 or so encounters, in each mode apart. The
      handling time enters its decision, but is not spent.
    - Items still carried at the end go beside their most similar item.
    """

    n_clusters: int | None = None
    n_types: int = 100
    n_neighbors: int = 9
    handling_time: float = 1.0
    alpha: float = 1.0
    n_ants: int = 3

    _PARAMETERS: ClassVar = {
        **ANT_MAP_PARAMETERS,
        **dict.fromkeys(("alpha", "handling_time"), number(above=0)),
        "n_clusters": optional(whole(1, 2000)),
        "n_types": whole(2, 10_000),
        "n_neighbors": whole(1, 1000),
        "n_ants": SEARCH_PARAMETERS["n_ants"],
    }

    def _iteration_steps(self, n_items: int) -> int:
        return int(self.n_ants) * int(self.n_steps) if self.n_steps else max(5000, 20 * n_items)

    def _sorter(self, board: Board, n_steps: int, rng: np.random.Generator) -> Sorter:
        count = min(int(self.n_ants), max(1, len(board.places) // 4))
        ants = Ants.scattered(board, count, rng)
        n_neighbours = int(self.n_neighbors)
        offsets = np.arange(-n_neighbours, n_neighbours + 1)
        closest = np.sort(np.hypot(offsets, offsets[:, None]), None)[1 : n_neighbours + 1]
        state = Foragers(
            rates=np.zeros((count, 2, self.n_types)),
            handling=float(self.handling_time) * np.arange(1, int(self.n_types) + 1),
            n_neighbours=n_neighbours,
            full_weight=float(np.sum(1 / closest)),
            alpha=float(self.alpha),
        )
        return Sorter(partial(forage, board, ants, state), ants)

    def _clusters(self, grid: Grid, cells: np.ndarray, sorter: Sorter) -> np.ndarray:
        if self.n_clusters is None:
            return heaps(grid, cells, 5)
        return complete_link(grid, cells, int(self.n_clusters))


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
