"""What the published ant maps share: their parameters, and a fit from scatter to fitted map."""

import math
from dataclasses import dataclass
from inspect import cleandoc

import numpy as np

from skswarm.core.docstrings import shared_docs
from skswarm.core.grid import MAX_CELLS, Grid
from skswarm.core.jit.random import root_seed
from skswarm.core.jit.threads import Map
from skswarm.core.parameters import optional, whole
from skswarm.core.search import PROGRESS_DOC, leave_record
from skswarm.maps.ants.board import Board
from skswarm.maps.ants.sorting import Sorter, run, set_out
from skswarm.maps.base import SPACE_DOC, SortingMap
from skswarm.maps.fitted_map import FittedMap, by_size
from skswarm.maps.items import Items, distinct
from skswarm.maps.landscape.item_umatrix import item_umatrix

ANT_MAP_PARAMETERS = {**SortingMap._PARAMETERS, "n_steps": optional(whole(1, 10**9))}
# ATTA's tries for one pick-up grow as the radius to the fourth, and Ctrl-C has to wait for them.
RADIUS = whole(1, 20)
_MOST_STEPS = 2**62  # kernels count in 64 bits

_SHARED_DOC = """
    max_iter : int, default=100
        The iterations, each of ``n_steps`` steps for every ant.
    max_time : float, optional
        Seconds after which the sorting stops. The result then depends on timing.
    n_snapshots : int, default=0
        How many states of the map to keep for an animation. The result does not depend on it.
    random_state : int, RandomState or Generator, optional
    n_jobs : int, default=-1
        Threads for placing new rows. The ants act in turn, on one.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_rows, 2)
        Each row's grid row and column, on a toroid. Equal rows are one item, and share a cell.
    labels_ : ndarray of shape (n_rows,)
        Clusters, numbered from the largest.
    umatrix_ : ndarray of shape grid_shape_
    snapshots_ : ndarray of shape (n_snapshots, n_rows, 2)
        Evenly spaced from the first scatter to the final map; fewer if the run was stopped. A
        carried item is at its ant's cell.
    history_ : ndarray
        After each iteration, the mean dissimilarity of an item to those that touch it, or to all
        others if none does. It can rise.
    n_iter_, n_evals_ : int
        An evaluation judges one item at one cell.
    stop_reason_ : {"max_iter", "max_time", "callback", "converged"}
        "converged" means that there was nothing to sort: all rows are equal.
"""
documented = shared_docs(shared="\n".join(map(cleandoc, [SPACE_DOC, PROGRESS_DOC, _SHARED_DOC])))


@dataclass(kw_only=True, eq=False, repr=False)
class AntMap(SortingMap):
    """A subclass says how large its grid is, sets up its colony, and reads clusters off the map."""

    n_steps: int | None = None

    def _side(self, n_items: int) -> int:
        """The default grid's side, as Handl, Knowles and Dorigo (2006) suggest it."""
        return math.ceil(math.sqrt(10 * n_items))

    def _iteration_steps(self, n_items: int) -> int:
        """The steps of all ants together in one iteration."""
        raise NotImplementedError

    def _sorter(self, board: Board, n_steps: int, rng: np.random.Generator) -> Sorter:
        """Ants that will take ``n_steps`` steps in all."""
        raise NotImplementedError

    def _retrieve(
        self, items: Items, grid: Grid, cells: np.ndarray, sorter: Sorter
    ) -> tuple[np.ndarray, np.ndarray]:
        """The landscape, and each item's cluster."""
        return item_umatrix(items, grid, cells), self._clusters(grid, cells, sorter)

    def _clusters(self, grid: Grid, cells: np.ndarray, sorter: Sorter) -> np.ndarray:
        raise NotImplementedError

    def _begin_stream(
        self, seed: np.random.SeedSequence, counts: np.ndarray, labels: np.ndarray
    ) -> None:
        """A map with ``partial_fit`` starts its memory here."""

    def _lay_out(self, rows: Items, map_: Map) -> tuple[FittedMap, np.ndarray, np.ndarray]:
        monitor = self._monitor()
        first, item_of_row = distinct(rows)
        items = rows.take(first)
        grid = self._grid(items.n_items)
        seed = root_seed(self.random_state)
        rng = np.random.default_rng(seed)
        board = set_out(items, grid, getattr(self, "normalize", "max"), rng)
        steps = self._iteration_steps(items.n_items)
        sorter = self._sorter(board, min(steps * monitor.max_iter, _MOST_STEPS), rng)
        if items.n_items == 1:
            monitor.stop_reason = "converged"
        snapshots = run(board, sorter, steps, monitor, int(self.n_snapshots))

        cells = grid.cells(board.places)
        heights, labels = self._retrieve(items, grid, cells, sorter)
        labels = by_size(labels, np.bincount(item_of_row))
        self._begin_stream(seed, np.bincount(item_of_row), labels)
        self.snapshots_ = snapshots[:, item_of_row]
        leave_record(self, monitor)
        fitted = FittedMap(grid, items, cells, labels, heights)
        return fitted, cells[item_of_row], labels[item_of_row]

    def _grid(self, n_items: int) -> Grid:
        side = min(self._side(n_items), math.isqrt(MAX_CELLS))
        grid = Grid.of((side, side) if self.grid_shape is None else self.grid_shape)
        if grid.n_cells <= n_items:
            raise ValueError(
                f"A grid of {grid.n_rows} × {grid.n_columns} is too small for {n_items:,} distinct "
                "rows: each needs a cell of its own, and the ants need free cells besides. "
                + ("Map a sample." if self.grid_shape is None else "Enlarge grid_shape.")
            )
        return grid
