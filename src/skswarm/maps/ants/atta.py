"""Handl, Knowles and Dorigo's adaptive time-dependent transporter ants."""

import math
from functools import partial
from typing import Any, ClassVar

import numpy as np

from skswarm.core.grid import Grid
from skswarm.core.parameters import SEARCH_PARAMETERS, optional, whole
from skswarm.core.progress import Callback
from skswarm.maps.ants.base import ANT_MAP_PARAMETERS, RADIUS, AntMap
from skswarm.maps.ants.board import EMPTY, Ants, Board
from skswarm.maps.ants.colony import Colony
from skswarm.maps.ants.heaps import heaps
from skswarm.maps.ants.transport import LEAST_ALPHA, Transporters, transport
from skswarm.maps.item_umatrix import relief
from skswarm.maps.items import Items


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

    _PARAMETERS: ClassVar = {
        **ANT_MAP_PARAMETERS,
        "max_radius": RADIUS,
        "ant_memory": whole(0, 1000),
        "step_size": optional(whole(1, 10_000)),
        "n_ants": SEARCH_PARAMETERS["n_ants"],
    }

    def __init__(
        self,
        *,
        max_radius: int = 5,
        ant_memory: int = 10,
        step_size: int | None = None,
        n_ants: int = 10,
        grid_shape: tuple[int, int] | None = None,
        n_steps: int | None = None,
        metric: str = "auto",
        scale: str | None = None,
        categorical_features: Any = None,
        max_iter: int = 100,
        max_time: float | None = None,
        callback: Callback | None = None,
        n_snapshots: int = 0,
        random_state: Any = None,
        n_jobs: int | None = -1,
        verbose: int = 0,
    ) -> None:
        self.max_radius = max_radius
        self.ant_memory = ant_memory
        self.step_size = step_size
        self.n_ants = n_ants
        self.grid_shape = grid_shape
        self.n_steps = n_steps
        self.metric = metric
        self.scale = scale
        self.categorical_features = categorical_features
        self.max_iter = max_iter
        self.max_time = max_time
        self.callback = callback
        self.n_snapshots = n_snapshots
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _iteration_steps(self, n_items: int) -> int:
        return int(self.n_ants) * int(self.n_steps) if self.n_steps else max(10_000, 20 * n_items)

    def _colony(self, board: Board, n_steps: int, rng: np.random.Generator) -> Colony:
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
        return Colony(partial(transport, board, ants, state), ants)

    def _retrieve(
        self, items: Items, grid: Grid, cells: np.ndarray, colony: Colony
    ) -> tuple[np.ndarray, np.ndarray]:
        return relief(items, grid, cells), heaps(grid, cells, int(self.max_radius))
