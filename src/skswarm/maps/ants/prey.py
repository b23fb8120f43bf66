"""Giraldo, Lozano and Quijano's map by foraging theory."""

from functools import partial
from typing import Any, ClassVar

import numpy as np

from skswarm.core.grid import Grid
from skswarm.core.parameters import SEARCH_PARAMETERS, number, optional, whole
from skswarm.core.progress import Callback
from skswarm.maps.ants.base import ANT_MAP_PARAMETERS, AntMap
from skswarm.maps.ants.board import Ants, Board
from skswarm.maps.ants.colony import Colony
from skswarm.maps.ants.foraging import Foragers, forage
from skswarm.maps.ants.heaps import complete_link, heaps
from skswarm.maps.item_umatrix import relief
from skswarm.maps.items import Items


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

    _PARAMETERS: ClassVar = {
        **ANT_MAP_PARAMETERS,
        **dict.fromkeys(("alpha", "handling_time"), number(above=0)),
        "n_clusters": optional(whole(1, 2000)),
        "n_types": whole(2, 10_000),
        "n_neighbors": whole(1, 1000),
        "n_ants": SEARCH_PARAMETERS["n_ants"],
    }

    def __init__(
        self,
        *,
        n_clusters: int | None = None,
        n_types: int = 100,
        n_neighbors: int = 9,
        handling_time: float = 1.0,
        alpha: float = 1.0,
        n_ants: int = 3,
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
        self.n_clusters = n_clusters
        self.n_types = n_types
        self.n_neighbors = n_neighbors
        self.handling_time = handling_time
        self.alpha = alpha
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
        return int(self.n_ants) * int(self.n_steps) if self.n_steps else max(5000, 20 * n_items)

    def _colony(self, board: Board, n_steps: int, rng: np.random.Generator) -> Colony:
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
        return Colony(partial(forage, board, ants, state), ants)

    def _retrieve(
        self, items: Items, grid: Grid, cells: np.ndarray, colony: Colony
    ) -> tuple[np.ndarray, np.ndarray]:
        if self.n_clusters is None:
            return relief(items, grid, cells), heaps(grid, cells, 5)
        return relief(items, grid, cells), complete_link(grid, cells, int(self.n_clusters))
