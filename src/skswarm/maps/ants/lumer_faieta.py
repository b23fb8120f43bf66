"""Lumer and Faieta's ant sorting, and its variants."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from skswarm.core.grid import Grid
from skswarm.core.parameters import SEARCH_PARAMETERS, number, one_of, optional, whole
from skswarm.maps.ants.base import ANT_MAP_PARAMETERS, RADIUS, AntMap, documented
from skswarm.maps.ants.board import Ants, Board
from skswarm.maps.ants.heaps import heaps
from skswarm.maps.ants.pick_drop import PickDrop, settle
from skswarm.maps.ants.sorting import Sorter
from skswarm.maps.ants.walking import Variants, walk


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class LumerFaieta(AntMap):
    """Ants walk at random, pick up items that lie among unlike ones, and drop them among like ones.

    Lumer and Faieta (1994, "Diversity and adaptation in populations of clustering ants"), as
    Martens, Baesens and Fawcett (2011) give it in algorithm 6 and equations 11 to 13. The defaults
    are the plain algorithm, which leaves more heaps than there are clusters. For a graph, give it
    ``kuntz_dissimilarity``, with ``metric="precomputed", probabilities="deneubourg", k2=0.3``.

    Parameters
    ----------
    alpha : float, default=0.5
        The dissimilarity beyond which a neighbour repels. If no groups form, as with many
        columns, raise it towards 1.
    k1, k2 : float, default=0.1, 0.15
        The constants of the chances to pick up and to drop.
    radius : int, default=1
        An ant perceives a square of side ``2 * radius + 1``.
    probabilities : {"lumer-faieta", "deneubourg"}, default="lumer-faieta"
        At fitness f, an ant drops with chance 2f below ``k2`` and always above it; or, after
        Deneubourg et al. (1990), with chance (f / (k2 + f))², for which ``k2=0.3`` is usual.
    normalize : {"max", "mean"} or None, default="mean"
        What dissimilarities are divided by. Past 2,048 distinct rows, it is estimated from every
        row's dissimilarity to a random sample.
    max_speed : int, default=1
        Each ant has a speed v from 1 to this: the most cells that it moves along either axis. Its
        alpha is multiplied by ``1 + (v - 1) / max_speed``, so fast ants sort coarsely.
    ant_memory : int, default=0
        How many drops an ant remembers; the paper has 8. It carries a new item towards the most
        similar of them.
    switch_after : int, optional
        An ant that has done nothing for so many steps lifts the next item, however well it fits.
    capacity : int, default=1
        How many items an ant can carry (Li et al. 2005).
    use_pheromone : bool, default=False
        Whether ants lay and follow pheromone (Ngenkaew et al. 2008).
    evaporation : float, default=0.5
        The share of the pheromone that is lost in each iteration.
    n_ants : int, default=10
    grid_shape : (int, int), optional
        By default a square of ten cells for each distinct row.
    n_steps : int, optional
        By default 10,000, which makes a million in the run, or 10 for each distinct row if more.
    {shared}
    pheromone_ : ndarray of shape (2, *grid_shape_), or None
        The trailing and the foraging pheromone.

    Notes
    -----
    Departures, and choices where the survey is silent:

    - Dissimilarities are divided by their mean. The survey scales them to [0, 1], which is
      ``normalize="max"``; with its alpha, that mixes neighbouring clusters in one heap.
    - The million steps are each ant's, not the colony's. The grid is sized as Handl, Knowles and
      Dorigo (2006) suggest, not 100 × 100.
    - An ant does not pick up in the step in which it drops.
    - The memory holds where items were dropped; the survey says picked up.
    - The switch watches an ant's idleness, not a heap's.
    - The survey only names several items and pheromone, so their rules are ours. An ant adds an
      item only if it is within ``alpha`` of all that it carries, and drops one at a time. Loaded
      ants lay trailing pheromone, which empty ones follow; each pick-up and drop lays foraging
      pheromone on nine cells, which loaded ones follow. An ant chooses between two random steps
      in proportion to one plus the pheromone.
    - Items still carried at the end are offered to 1,000 random cells by the chance to drop, and
      failing that go beside their most similar item.
    - The paper gives no labels. They come from ``ATTA``'s retrieval, with a reach of
      ``2 * radius + 1`` cells.
    """

    alpha: float = 0.5
    k1: float = 0.1
    k2: float = 0.15
    radius: int = 1
    probabilities: str = "lumer-faieta"
    normalize: str | None = "mean"
    max_speed: int = 1
    ant_memory: int = 0
    switch_after: int | None = None
    capacity: int = 1
    use_pheromone: bool = False
    evaporation: float = 0.5
    n_ants: int = 10

    _PARAMETERS: ClassVar = {
        **ANT_MAP_PARAMETERS,
        **dict.fromkeys(("alpha", "k1", "k2"), number(above=0)),
        "radius": RADIUS,
        "probabilities": one_of("lumer-faieta", "deneubourg"),
        "normalize": one_of("max", "mean", None),
        "max_speed": whole(1, 10_000),
        "ant_memory": whole(0, 1000),
        "switch_after": optional(whole(1, 2**60)),
        "capacity": whole(1, 1000),
        "use_pheromone": one_of(True, False),
        "evaporation": SEARCH_PARAMETERS["evaporation"],
        "n_ants": SEARCH_PARAMETERS["n_ants"],
    }

    def _iteration_steps(self, n_items: int) -> int:
        return int(self.n_ants) * int(self.n_steps or max(10_000, 10 * n_items))

    def _sorter(self, board: Board, n_steps: int, rng: np.random.Generator) -> Sorter:
        constants = float(self.alpha), int(self.radius), float(self.k1), float(self.k2)
        rule = PickDrop(
            *constants, counts_density=True, smooth_drop=self.probabilities == "deneubourg"
        )
        ants = Ants.scattered(board, self.n_ants, rng, self.capacity)
        speeds = rng.integers(1, int(self.max_speed) + 1, self.n_ants)
        variants = Variants.of(
            board, speeds, self.max_speed, self.ant_memory, self.switch_after, self.use_pheromone
        )
        trail = variants.pheromone
        self.pheromone_ = trail if self.use_pheromone else None
        return Sorter(
            partial(walk, board, ants, rule, variants),
            ants,
            settle=partial(settle, board, rule),
            start_iteration=partial(np.multiply, trail, 1 - self.evaporation, out=trail),
        )

    def _clusters(self, grid: Grid, cells: np.ndarray, sorter: Sorter) -> np.ndarray:
        return heaps(grid, cells, 2 * int(self.radius) + 1)
