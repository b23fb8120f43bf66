"""U*C: the landscape and the clusters of any projection."""

from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn.base import clone

from skswarm.core.jit.random import root_seed
from skswarm.core.jit.threads import Map
from skswarm.core.parameters import one_of
from skswarm.core.search import unseeded
from skswarm.maps.base import MAP_PARAMETERS, BaseMap, documented
from skswarm.maps.fitted_map import FittedMap, by_size
from skswarm.maps.items import Items, distinct
from skswarm.maps.landscape.u_map import (
    coordinates,
    on_grid,
    u_star_c,
)
from skswarm.maps.som.esom import ESOM


@documented
@dataclass(eq=False, repr=False)
class UStarC(BaseMap):
    """Ultsch's U*C: the clusters of a projection, with no number of clusters given.

    Each cell descends the U-matrix, away from borders, and then ascends the densities to a
    cluster's core. The watersheds of the U*-matrix say which cores belong together (Ultsch,
    "Clustering with SOM: U*C", 2005). A projection without a codebook is first given one, which
    makes its U-Map (Ultsch and Mörchen, 2006).

    Departures, as neither paper's text was at hand:

    - A density is the distance to the nearest rows, and not a count within the Pareto radius.
    - Plain watersheds give many small basins. Ours are joined unless a narrow gap or a broad dip
      in density parts them. A dip must also show on the straight line between their cores.
    - A U-Map's cell is the Gaussian-weighted mean of the rows around it: one batch epoch.
    - Rows that are not complete numeric vectors are first given vectors by landmark MDS.
    - No row is marked as an outlier.

    Parameters
    ----------
    projection : estimator or array of shape (n_samples, 2), optional
        Each row's place, or an estimator whose ``fit_transform`` finds it, such as t-SNE or another
        map. A clone is fitted to the scaled rows. By default an ``ESOM``.
    grid_shape : (int, int), optional
        The grid of the default ``ESOM``, or that whose rows and columns ``projection`` gives.
        Without it, places are plain coordinates, and a planar grid is laid over them. A map brings
        its own grid.
    toroidal : bool, default=True
    hexagonal : bool, default=False
        The geometry of that grid.
    {space}
    random_state : int, RandomState or Generator, optional
        Seeds the projection, unless that has a seed of its own.
    n_jobs : int, default=-1
        Threads; -1 is all cores.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, 2)
        Each row's grid row and column. Equal rows take the place of the first.
    labels_ : ndarray
        Each row's cluster, numbered from the largest.
    umatrix_ : ndarray of shape grid_shape_
        The U-Map.

    Examples
    --------
    >>> from sklearn.decomposition import PCA
    >>> from skswarm.datasets import make_square
    >>> from skswarm.maps import UStarC
    >>> X, _ = make_square(side=16, random_state=0)
    >>> UStarC(PCA(2)).fit(X).n_clusters_
    4
    """

    projection: Any = None
    _: KW_ONLY
    grid_shape: tuple[int, int] | None = None
    toroidal: bool = True
    hexagonal: bool = False
    metric: str = "auto"
    scale: str | None = None
    categorical_features: Any = None
    random_state: Any = None
    n_jobs: int | None = -1

    _PARAMETERS: ClassVar = {
        **MAP_PARAMETERS,
        "toroidal": one_of(True, False),
        "hexagonal": one_of(True, False),
    }

    def _lay_out(self, rows: Items, map_: Map) -> tuple[FittedMap, np.ndarray, np.ndarray]:
        vectors, projector = coordinates(rows), self._projector()
        if not vectors.shape[1]:  # all rows are equal, and estimators refuse a table of no columns
            vectors = np.zeros((rows.n_items, 2))
        places = self.projection if projector is None else projector.fit_transform(vectors)
        if isinstance(projector, BaseMap):
            grid, cells = projector.grid_, projector.grid_.cells(places)
        else:
            grid, cells = on_grid(places, self.grid_shape, self.toroidal, self.hexagonal)
        if len(cells) != rows.n_items:
            raise ValueError(f"X has {rows.n_items:,} rows, but the projection {len(cells):,}.")

        first, copies = distinct(rows)
        cells = cells[first][copies]
        if isinstance(projector, ESOM) or getattr(projector, "_RUNS_U_STAR_C", False):
            heights, labels = projector.umatrix_, projector.labels_
        else:
            heights, labels = u_star_c(vectors, grid, cells)
        labels = by_size(labels[first][copies])
        fitted = FittedMap(grid, rows.take(first), cells[first], labels[first], heights)
        return fitted, cells, labels

    def _projector(self) -> Any:
        """The estimator that finds the rows' places; None if they are given."""
        if self.projection is None:
            projector = ESOM(toroidal=self.toroidal, hexagonal=self.hexagonal, n_jobs=self.n_jobs)
            if self.grid_shape is not None:
                projector.grid_shape = self.grid_shape
        elif hasattr(self.projection, "fit_transform"):
            projector = clone(self.projection)
        elif np.ndim(self.projection) == 2:
            return None
        else:
            raise ValueError(
                "projection must be an estimator with fit_transform, two coordinates for each "
                f"row, or None, not {self.projection!r}."
            )
        seed = self.random_state
        if not isinstance(seed, Integral):  # others' estimators take no Generator
            seed = int(root_seed(seed).generate_state(1)[0])
        return projector.set_params(**dict.fromkeys(unseeded(projector), seed))
