"""Handl, Knowles and Dorigo's adaptive time-dependent transporter ants.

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
from skswarm.core.parameters import SEARCH_PARAMETERS, optional, whole
from skswarm.maps.ants.base import ANT_MAP_PARAMETERS, RADIUS, AntMap, documented
from skswarm.maps.ants.board import EMPTY, Ants, Board, lift, perceive, put_near, random_item, wrap
from skswarm.maps.ants.heaps import heaps
from skswarm.maps.ants.sorting import Sorter
from skswarm.maps.ants.walking import remember

LEAST_ALPHA = 0.01
_ALPHA_STEP = 0.01
_ADAPT_EVERY = 100
_MOST_FAILURES = 99
_FIRST_WINDOW = 9
_INTERLUDE = 0.45, 0.55


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class ATTA(AntMap):
    """Ant sorting that tunes itself, and finds the number of clusters.

    Handl, Knowles and Dorigo (2006, "Ant-based clustering and topographic mapping"), from
    equations 14 to 16 of Martens, Baesens and Fawcett (2011). ``embedding_`` is ATTA-M's map, and
    ``labels_`` are ATTA-C's clusters.

    Ants are always loaded: after a drop, one tries random items until it lifts one. The radius of
    perception grows in equal stages. Each ant raises its alpha by 0.01 after 100 moves without a
    drop, and otherwise lowers it. From 45% to 55% of the run, fitness is a mean over the
    neighbours, so that heaps spread and form anew. At the end, heaps merge by single link on the
    grid, times 1 + log10(1 + 9 small / large) for their sizes, up to ``max_radius``.

    Parameters
    ----------
    max_radius : int, default=5
        The last radius of perception; the first is 1.
    ant_memory : int, default=10
        How many drops an ant remembers. With a new item, it jumps to the fittest of those cells,
        with the chance that it would drop the item there.
    step_size : int, optional
        The most cells that an ant moves along either axis; by default √(20 n) for n distinct rows.
    n_ants : int, default=10
        No more than a quarter of the distinct rows are used, since each keeps one off the grid.
    grid_shape : (int, int), optional
        By default a square of ten cells for each distinct row.
    n_steps : int, optional
        By default so many that 100 iterations make 2,000 n steps of all ants together, and at
        least a million. The stages are spread over ``max_iter``: a run that is stopped misses some.
    {shared}

    Notes
    -----
    The survey gives the sizes, the radii and the three equations. The rest follows the paper in
    outline, and has not been checked against its text or its code. Departures and choices:

    - Equation 14 divides by 9 at every radius; otherwise fitness could never pass 1.
    - Dissimilarities are divided by their maximum, which past 2,048 distinct rows is estimated
      from every row's dissimilarity to a random sample. Columns are not scaled unless asked;
      for real data, try ``metric="cosine"`` with ``scale="standard"``.
    - Alpha stays between 0.01 and 1.
    - Items still carried at the end go beside their most similar item.
    - Heaps merge in rounds, not one pair at a time, by the same measure and to the same limit.
    """

    max_radius: int = 5
    ant_memory: int = 10
    step_size: int | None = None
    n_ants: int = 10

    _PARAMETERS: ClassVar = {
        **ANT_MAP_PARAMETERS,
        "max_radius": RADIUS,
        "ant_memory": whole(0, 1000),
        "step_size": optional(whole(1, 10_000)),
        "n_ants": SEARCH_PARAMETERS["n_ants"],
    }

    def _iteration_steps(self, n_items: int) -> int:
        return int(self.n_ants) * int(self.n_steps) if self.n_steps else max(10_000, 20 * n_items)

    def _sorter(self, board: Board, n_steps: int, rng: np.random.Generator) -> Sorter:
        n_items = len(board.places)
        count = min(int(self.n_ants), max(1, n_items // 4))
        loads = rng.choice(n_items, count, replace=False)
        ants = Ants(board.places[loads], loads.reshape(count, 1))
        board.occupants[tuple(ants.places.T)] = EMPTY
        state = Transporters(
            alphas=rng.uniform(LEAST_ALPHA, 1, count),
            moves=np.zeros(count, np.int64),
            failures=np.zeros(count, np.int64),
            memories=np.full((count, self.ant_memory, 3), EMPTY),
            recalled=np.zeros(count, bool),
            step_size=int(self.step_size or math.sqrt(20 * n_items)),
            max_radius=int(self.max_radius),
            n_steps=n_steps,
        )
        return Sorter(partial(transport, board, ants, state), ants)

    def _clusters(self, grid: Grid, cells: np.ndarray, sorter: Sorter) -> np.ndarray:
        return heaps(grid, cells, int(self.max_radius))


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
def pick_probability(f: float) -> float:
    return 1.0 if f <= 1 else 1 / f**2


@inline_kernel
def drop_probability(f: float) -> float:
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
        dropped = uniform(board.stream) < drop_probability(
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
        if uniform(board.stream) < pick_probability(
            fitness(board, stage, alpha, item, row, column)
        ):
            break
    lift(board, item)
    best, best_row, best_column = 0.0, row, column
    for slot in range(state.memories.shape[1]):
        if state.memories[ant, slot, 0] != EMPTY:
            r, c = state.memories[ant, slot, 1], state.memories[ant, slot, 2]
            f = fitness(board, stage, alpha, item, r, c)
            if f > best:
                best, best_row, best_column = f, r, c
    if uniform(board.stream) < drop_probability(best):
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
