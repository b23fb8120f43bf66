"""Herrmann and Ultsch's emergent ant colony clustering."""

import math
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from skswarm.core.grid import Grid
from skswarm.core.jit.threads import Map
from skswarm.core.parameters import SEARCH_PARAMETERS, number, one_of, optional, whole
from skswarm.core.progress import Monitor
from skswarm.maps.ants.base import ANT_MAP_PARAMETERS, RADIUS, AntMap, documented
from skswarm.maps.ants.board import Ants, Board
from skswarm.maps.ants.cooling import Cooling
from skswarm.maps.ants.incremental import place_batch, retrieve_batch
from skswarm.maps.ants.pick_drop import PickDrop, settle, sort_without_ants
from skswarm.maps.ants.sorting import Sorter, run, set_out
from skswarm.maps.ants.walking import Variants, walk
from skswarm.maps.fitted_map import FittedMap
from skswarm.maps.items import Items
from skswarm.maps.landscape.u_map import coordinates, retrieve
from skswarm.maps.placement import UNKNOWN
from skswarm.maps.streams.base import StreamingMap
from skswarm.maps.streams.batch import Batch
from skswarm.maps.streams.memory import Memory

# A batch starts beside its like, and gets this share of the steps that a fit has for as many items.
_BATCH_EFFORT = 0.25
_SMALL_RADIUS = 2  # section 6's σ² = 25


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class EmergentACC(AntMap, StreamingMap):
    """Ant sorting that heeds only how alike an item's neighbours are, not how many there are.

    Herrmann and Ultsch, "Clustering with Swarm Algorithms compared to Emergent SOM". The items
    spread over the grid as on an emergent SOM, and U*C reads the clusters off the U-Map. By
    default an ant's neighbourhood starts large and shrinks, as section 4 advises. ``radius=2``
    gives the settings of the experiment in section 6.

    Parameters
    ----------
    objective : {"emergent", "traditional"}, default="emergent"
        The topographic term of equation 4 alone, or times the output density. With the same
        ``radius``, nothing else differs between the two.
    use_ants : bool, default=True
        Without ants (section 3), a step takes a random item and a random free cell, and moves the
        item there with the chance to pick up times the chance to drop. The steps are as many.
    alpha : float, default=0.5
        With a fixed radius, the dissimilarity beyond which a neighbour repels. If no groups form,
        as with many columns or a larger ``radius``, raise it towards 1. While the radius shrinks,
        the ants set their own.
    k1, k2 : float, default=0.3, 0.1
        The constants of the chances to pick up and to drop.
    radius : int, optional
        An ant perceives a square of side σ = ``2 * radius + 1`` throughout. By default the radius
        shrinks geometrically, from 3/8 of the grid's side to 2.5 times the rows' spacing, or to a
        sixth of the side if that is less. The traditional objective has a default of 2.
    normalize : {"max", "mean"} or None, default="mean"
        With a fixed radius, what dissimilarities are divided by. Past 2,048 distinct rows, it is
        estimated from every row's dissimilarity to a random sample.
    n_ants : int, default=100
    grid_shape : (int, int), optional
        By default 64 × 64, or a square of four cells for each distinct row if that is larger.
    n_steps : int, optional
        By default 1,000, which makes 100,000 in the run, or one for each distinct row if more.
    memory_size : int, default=20_000
        How many of the latest rows ``partial_fit`` keeps on the map. ``fit`` maps all.
    {shared}

    Notes
    -----
    Departures, and choices where the paper is silent:

    - Dissimilarities are normalised, since one alpha cannot suit data in any unit.
    - One of the paper's 100,000 iterations is read as one step for each ant, in random order.
    - The objective is never below zero, and is zero where there are no neighbours.
    - The grid grows with the rows: 4,096 of them would fill 64 × 64.
    - Items still carried at the end go beside their most similar item. With a fixed radius, they
      are first offered to 1,000 random cells by the chance to drop.
    - The paper has no streams. In ``partial_fit``, new items start beside their most similar one,
      or together in a clearing, and the ants carry only those. See docs/streams.md.

    The paper points to cooling, but gives no scheme. Ours keeps its Φ', its square neighbourhood
    and its two chances, and departs in these ways:

    - One alpha cannot suit every radius, so each item has its own. For picking up, it is the
      item's Φ' among random items. For dropping, it is Φ' where the item lay, plus a margin that
      falls over the run from 150% to 4% of the difference between those two, and grows with each
      refused drop. The topographic term is scaled to be 0.05 where the item lay.
    - Dissimilarities have a ceiling, or far items would outweigh near ones and tear loops. In the
      sums below it is 3/4 of the item's mean dissimilarity, or its lower quartile if that is more.
      Elsewhere it is the mean.
    - A step is up to three radii long. A loaded ant takes each from where its item lay, and so
      does a move without ants.
    - Neighbourhoods of a radius above 6, or above a tenth of the side, are summed for blocks of
      cells about 200 times in a run, so ants see the map as it last was. Past 512 distinct
      rows, an item counts in those sums as the nearest of 512.
    - The U-Map's Gaussian is 1.4 times the rows' spacing on an even map, whatever heaps they form.
    """

    objective: str = "emergent"
    use_ants: bool = True
    alpha: float = 0.5
    k1: float = 0.3
    k2: float = 0.1
    radius: int | None = None
    normalize: str | None = "mean"
    n_ants: int = 100
    memory_size: int = 20_000

    _RUNS_U_STAR_C: ClassVar = True  # so UStarC takes this map's landscape and clusters
    _PARAMETERS: ClassVar = {
        **ANT_MAP_PARAMETERS,
        **dict.fromkeys(("alpha", "k1", "k2"), number(above=0)),
        "objective": one_of("emergent", "traditional"),
        "use_ants": one_of(True, False),
        "radius": optional(RADIUS),
        "normalize": one_of("max", "mean", None),
        "n_ants": SEARCH_PARAMETERS["n_ants"],
        "memory_size": whole(1, 500_000),
    }

    def _side(self, n_items: int) -> int:
        return max(64, math.ceil(2 * math.sqrt(n_items)))

    def _iteration_steps(self, n_items: int) -> int:
        return int(self.n_ants) * int(self.n_steps or max(1000, n_items))

    @property
    def _cools(self) -> bool:
        return self.radius is None and self.objective == "emergent"

    def _sorter(
        self, board: Board, n_steps: int, rng: np.random.Generator, is_cold: bool = False
    ) -> Sorter:
        radius = int(self.radius or _SMALL_RADIUS)
        constants = float(self.alpha), radius, float(self.k1), float(self.k2)
        rule = PickDrop(
            *constants, counts_density=self.objective == "traditional", smooth_drop=True
        )
        if not self.use_ants:
            if self._cools:
                return Sorter(Cooling(board, None, rule, n_steps, is_cold))
            return Sorter(partial(sort_without_ants, board, rule))
        ants = Ants.scattered(board, self.n_ants, rng)
        if self._cools:
            return Sorter(Cooling(board, ants, rule, n_steps, is_cold), ants)
        variants = Variants.of(board, speeds=np.ones(self.n_ants, np.int64))
        return Sorter(
            partial(walk, board, ants, rule, variants), ants, settle=partial(settle, board, rule)
        )

    def _retrieve(
        self, items: Items, grid: Grid, cells: np.ndarray, sorter: Sorter
    ) -> tuple[np.ndarray, np.ndarray]:
        return retrieve(items, grid, cells, is_even=self._cools)

    def _begin_stream(
        self, seed: np.random.SeedSequence, counts: np.ndarray, labels: np.ndarray
    ) -> None:
        self._memory = Memory.begin(seed, counts, labels, self.memory_size)

    def _follow(
        self, batch: Batch, monitor: Monitor, rng: np.random.Generator, map_: Map
    ) -> tuple[FittedMap, None]:
        items, grid, vectors = batch.items, batch.grid, coordinates(batch.items)
        cells, hosts, parties = place_batch(batch, vectors, rng, map_)
        board = set_out(items, grid, self.normalize, rng, cells)._replace(n_fixed=batch.n_old)
        if not (n_new := items.n_items - batch.n_old):
            monitor.stop_reason = "converged"
        n_steps = self._iteration_steps(items.n_items) * int(self.max_iter)
        n_steps = math.ceil(n_steps * _BATCH_EFFORT * n_new / items.n_items)
        is_cold = bool((batch.cells != UNKNOWN).any())  # or else the batch lies at random
        # A last load goes beside its like, where a random cell would tear it from its cluster.
        sorter = self._sorter(board, n_steps, rng, is_cold)._replace(settle=lambda item: False)
        run(board, sorter, math.ceil(n_steps / max(monitor.max_iter, 1)), monitor, 0)
        cells = grid.cells(board.places)
        heights, labels = retrieve_batch(batch, vectors, cells, hosts, parties, self._cools)
        return FittedMap(grid, items, cells, labels, heights), None
