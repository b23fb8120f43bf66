"""The emergent self-organizing map: a batch map with thousands of units."""

import math
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from skswarm.core.data.validation import refuse_above
from skswarm.core.fitting import forget, unfitted_on_failure
from skswarm.core.grid import Grid
from skswarm.core.jit.random import root_seed
from skswarm.core.jit.threads import Map, thread_map
from skswarm.core.parameters import (
    check_parameters,
    number,
    one_of,
    optional,
    whole,
)
from skswarm.core.search import CONTROL_PARAMETERS, SearchEstimator, leave_record
from skswarm.distributed.predictions import by_partition
from skswarm.distributed.table import PartitionedTable, is_partitioned
from skswarm.maps.base import MAP_PARAMETERS, BaseMap, documented
from skswarm.maps.fitted_map import FittedMap, by_size
from skswarm.maps.items import EUCLIDEAN, INCOMPLETE, Items, distinct
from skswarm.maps.landscape.umatrix import u_heights
from skswarm.maps.landscape.watershed import cluster_units
from skswarm.maps.neighbours import nearest
from skswarm.maps.som.batch import Training, train
from skswarm.maps.som.partitioned import PartitionedItems, frame_embedding, frame_labels

MAX_SIDE = 500
MAX_UNITS = 65_536
MAX_CODEBOOK_CELLS = 100_000_000
# Any narrower, and a unit no longer feels its neighbours.
_LEAST_SIGMA = 0.5
# The sample of a partitioned table. Past four distinct rows a unit, their number sets no width.
_SAMPLED_A_UNIT, _LEAST_SAMPLED = 8, 8192
_NUMBERS_ONLY = (
    "ESOM averages rows, so it needs a dense table of numbers: no sparse data, "
    "categories or dates. SwarmMap and UStarC take those."
)


@documented
@dataclass(eq=False, repr=False)
class ESOM(BaseMap, SearchEstimator):
    """An emergent self-organizing map: Kohonen's batch map on a grid of thousands of units.

    In each epoch every row finds its best-matching unit, and every unit becomes the mean of all
    rows, weighted by a Gaussian of their grid distance (Herrmann and Ultsch, "Clustering with
    swarm algorithms compared to emergent SOM", equation 2). The Gaussian narrows geometrically.
    Clusters are read from the finished map as ``UStarC`` describes.

    Departures: the paper gives no widths and no start. Ours are below, and the units start at
    random rows. A row with missing values is matched, and counted, in its observed columns only.

    On a Dask frame, every epoch sums all partitions, and a sample starts the units and gives the
    densities. The model then has ``hits_`` in place of ``embedding_`` and ``labels_``.

    Parameters
    ----------
    grid_shape : (int, int), default=(50, 80)
        Grid rows and columns: at most 500 of each, and 65,536 units.
    toroidal : bool, default=True
        Whether opposite borders are joined.
    hexagonal : bool, default=False
        Whether each unit has six neighbours. A hexagonal toroid needs an even number of rows.
    sigma_start : float, optional
        The Gaussian's first deviation, in cells. By default 0.4 of the shorter side.
    sigma_end : float, optional
        Its last. By default the spacing of the distinct rows if they were spread evenly, from
        0.5 to an eighth of the shorter side. A smaller one lowers the quantisation error, but
        roughens the landscape and splits clusters.
    scale : {"standard", "range", "auto"}, optional
        How to scale the columns. By default they are taken as given.
    max_iter : int, default=20
        Epochs, which are its iterations.
    max_time : float, optional
        Seconds after which no epoch is begun. The map then stays as smooth as it was.
    random_state : int, RandomState or Generator, optional
        One seed gives one map, at any ``n_jobs``.
    n_jobs : int, default=-1
        Threads; -1 is all cores.
    {progress}

    Attributes
    ----------
    codebook_ : ndarray of shape (grid rows, grid columns, n_features_in_)
    embedding_ : ndarray of shape (n_samples, 2)
        The grid row and column of each row's best-matching unit.
    labels_ : ndarray
        Each row's cluster, numbered from the largest.
    hits_ : ndarray of shape (grid rows, grid columns)
        After a fit on partitions, the number of training rows at each unit.
    umatrix_ : ndarray of shape (grid rows, grid columns)
    history_ : ndarray
        The quantisation error at the start of each epoch, in scaled units.
    n_iter_, n_evals_ : int
        Epochs, and searches for a best match.
    stop_reason_ : {"max_iter", "max_time", "callback"}

    Examples
    --------
    >>> from skswarm.datasets import make_fcps
    >>> from skswarm.maps import ESOM
    >>> X, _ = make_fcps("hepta", random_state=0)
    >>> model = ESOM(random_state=0).fit(X)
    >>> model.n_clusters_, model.codebook_.shape
    (7, (50, 80, 3))
    """

    grid_shape: tuple[int, int] = (50, 80)
    _: KW_ONLY
    toroidal: bool = True
    hexagonal: bool = False
    sigma_start: float | None = None
    sigma_end: float | None = None
    scale: str | None = None
    max_iter: int = 20

    # A unit is a mean of rows, which only numbers have.
    metric = "auto"
    categorical_features = None

    _PARAMETERS: ClassVar = {
        **MAP_PARAMETERS,
        **CONTROL_PARAMETERS,
        "toroidal": one_of(True, False),
        "hexagonal": one_of(True, False),
        "sigma_start": optional(number(above=0)),
        "sigma_end": optional(number(above=0)),
        "max_iter": whole(1, 1_000_000),
    }

    @property
    def codebook_(self) -> np.ndarray:
        """Each unit's vector in the columns' own units; NaN in a constant or empty column."""
        space, units = self.space_, self.fitted_map_.items.values
        position = {column.name: index for index, column in enumerate(self.columns_)}
        codebook = np.full((len(units), len(position)), np.nan)
        codebook[:, [position[c.name] for c in space.columns]] = (
            units * space.spreads + space.offsets
        )
        return codebook.reshape(*self.grid_shape_, -1)

    # A fit in memory sets these two on the instance, which then hides the properties.
    @cached_property
    def labels_(self) -> np.ndarray:  # type: ignore[override]
        raise self._absence("labels_", "predict")

    @cached_property
    def embedding_(self) -> np.ndarray:  # type: ignore[override]
        raise self._absence("embedding_", "transform")

    @unfitted_on_failure
    def fit(self, X: Any, y: Any = None) -> Self:
        """Map and cluster an array, or a pandas, Polars or Dask frame."""
        forget(self)
        if not is_partitioned(X):
            return super().fit(X)
        check_parameters(self, self._PARAMETERS)
        grid = _checked_grid(self.grid_shape, self.toroidal, self.hexagonal)
        table, seed = PartitionedTable.read(self, X), root_seed(self.random_state)
        data = PartitionedItems.of(table, self.metric, self.scale)
        if data.space.metric != "euclidean":
            raise ValueError(_NUMBERS_ONLY)
        sample = table.sample(max(_SAMPLED_A_UNIT * grid.n_cells, _LEAST_SAMPLED), seed)
        rows, training = data.space.table_items(sample), Training(data.statistics, len(table))
        try:
            with thread_map(self.n_jobs) as map_:
                fitted, _ = self._trained(training, rows, data.means, grid, seed, map_)
            hits = data.hits(fitted)
        finally:
            data.parts.release()
        self.space_, self.hits_ = data.space, hits.reshape(grid.shape)
        self.fitted_map_ = replace(fitted, labels=by_size(fitted.labels, hits))
        return self

    def predict(self, X: Any) -> Any:
        """Each row's cluster: an array or, for a Dask frame, a lazy series."""
        if is_partitioned(X):
            return self._lazily(X, frame_labels, "cluster")
        return super().predict(X)

    def transform(self, X: Any) -> Any:
        """Each row's grid row and column: an array or, for a Dask frame, a lazy frame."""
        if is_partitioned(X):
            return self._lazily(X, frame_embedding, self.get_feature_names_out().tolist())
        return super().transform(X)

    def fit_predict(self, X: Any, y: Any = None) -> Any:
        return self.fit(X).predict(X) if is_partitioned(X) else super().fit_predict(X)

    def fit_transform(self, X: Any, y: Any = None) -> Any:  # type: ignore[override]
        return self.fit(X).transform(X) if is_partitioned(X) else super().fit_transform(X)

    def _lazily(self, X: Any, place: Any, labels: Any) -> Any:
        check_is_fitted(self, "fitted_map_")
        needed = [column.name for column in self.columns_]
        return by_partition(
            X, needed, partial(place, self.space_, self.fitted_map_), labels, np.int64
        )

    def _absence(self, name: str, method: str) -> AttributeError:
        if not hasattr(self, "hits_"):
            return AttributeError(f"This ESOM is not fitted, so it has no {name}.")
        return AttributeError(
            f"This ESOM was fitted on partitions, so it keeps no {name} for their rows. "
            f"Call {method}(X), which is lazy for a Dask frame."
        )

    def _lay_out(self, rows: Items, map_: Map) -> tuple[FittedMap, np.ndarray, np.ndarray]:
        if rows.kind not in (EUCLIDEAN, INCOMPLETE):
            raise ValueError(_NUMBERS_ONLY)
        grid = _checked_grid(self.grid_shape, self.toroidal, self.hexagonal)
        means = np.nanmean(rows.values, axis=0) if rows.kind == INCOMPLETE else 0.0
        training, seed = Training.of(rows.values, map_), root_seed(self.random_state)
        fitted, cells = self._trained(training, rows, means, grid, seed, map_)
        return fitted, cells, fitted.labels[cells]

    def _trained(
        self,
        training: Training,
        rows: Items,
        means: np.ndarray | float,
        grid: Grid,
        seed: np.random.SeedSequence,
        map_: Map,
    ) -> tuple[FittedMap, np.ndarray]:
        """The fitted map, and the cells of ``rows``, which are all training rows or a sample."""
        n_values = grid.n_cells * rows.values.shape[1]
        refuse_above(n_values, MAX_CODEBOOK_CELLS, "units × columns", "Use a smaller grid_shape.")
        monitor = self._monitor()
        values, sigmas = rows.values, self._sigmas(grid, len(distinct(rows)[0]))
        units = values[np.random.default_rng(seed).integers(len(values), size=grid.n_cells)]
        units = np.where(np.isnan(units), means, units)

        # The products are too small to share out, and BLAS's threads would fight with ours.
        with threadpool_limits(1, "blas"):
            units = train(training, units, grid, sigmas, monitor)
            references = Items.dense(EUCLIDEAN, units, unrelated=rows.unrelated)
            cells = nearest(rows, references, 1, map_).indices[:, 0]
            if rows.kind == INCOMPLETE:
                values = np.where(np.isnan(values), units[cells], values)
            heights = u_heights(units, grid)
            labels = cluster_units(units, heights, grid, values, cells)
        leave_record(self, monitor)
        return FittedMap(
            grid, references, references.ids, labels, heights.reshape(grid.shape)
        ), cells

    def _sigmas(self, grid: Grid, n_distinct: int) -> np.ndarray:
        # A single line of units has only one side to go by.
        side = min(grid.shape) if min(grid.shape) > 1 else grid.n_cells
        start = self.sigma_start or max(0.4 * side, self.sigma_end or _LEAST_SIGMA)
        spacing = min(math.sqrt(grid.n_cells / n_distinct), side / 8)
        end = self.sigma_end or min(start, max(spacing, _LEAST_SIGMA))
        if end > start:
            raise ValueError(f"sigma_end must not exceed sigma_start, but {end:g} > {start:g}.")
        return np.geomspace(end, start, self.max_iter)[::-1]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = False
        return tags


def _checked_grid(shape: Any, toroidal: bool, hexagonal: bool) -> Grid:
    grid = Grid.of(shape, toroidal, hexagonal)
    if max(grid.shape) > MAX_SIDE or grid.n_cells > MAX_UNITS:
        raise ValueError(
            f"An ESOM has at most {MAX_SIDE} units a side and {MAX_UNITS:,} in all, "
            f"not {grid.n_rows} by {grid.n_columns}."
        )
    return grid
