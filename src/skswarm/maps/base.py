"""What every map estimator shares: reading rows, its fitted attributes and placing new rows."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skswarm.core.data.table import Table
from skswarm.core.data.validation import refuse_above
from skswarm.core.docstrings import shared_docs
from skswarm.core.fitting import unfitted_on_failure
from skswarm.core.grid import Grid
from skswarm.core.jit.threads import Map, thread_map
from skswarm.core.parameters import SEARCH_PARAMETERS, Allowed, check_parameters, one_of, whole
from skswarm.core.search import CONTROL_PARAMETERS, PROGRESS_DOC, SearchEstimator
from skswarm.maps.fitted_map import FittedMap
from skswarm.maps.items import Items
from skswarm.maps.space import METRICS, SCALES, Space, read_training, table_space

MAX_SNAPSHOT_ROWS = 100_000_000
MAP_PARAMETERS = {
    "metric": one_of(*METRICS),
    "scale": one_of(*SCALES),
    "n_jobs": SEARCH_PARAMETERS["n_jobs"],
}
SPACE_DOC = """
    metric : {"auto", "euclidean", "cosine", "gower", "precomputed"}, default="auto"
        "auto" is Euclidean for numbers, Gower's for mixed tables and cosine for sparse vectors.
    scale : {"auto", "standard", "range"}, optional
        How numeric columns are scaled. By default they are taken as given.
    categorical_features : list of str, int or bool, optional
        The numeric columns that hold codes.
"""
documented = shared_docs(space=SPACE_DOC, progress=PROGRESS_DOC)


class BaseMap(ClusterMixin, TransformerMixin, BaseEstimator):
    """A subclass has ``metric``, ``scale``, ``categorical_features`` and ``n_jobs``."""

    _PARAMETERS: ClassVar[dict[str, Allowed]] = MAP_PARAMETERS
    metric: str
    scale: str | None
    categorical_features: Any
    n_jobs: int | None

    def _lay_out(self, rows: Items, map_: Map) -> tuple[FittedMap, np.ndarray, np.ndarray]:
        """The fitted map, and each row's cell and cluster."""
        raise NotImplementedError

    @unfitted_on_failure
    def fit(self, X: Any, y: Any = None) -> Self:
        """Map and cluster an array, a frame, sparse vectors or a dissimilarity matrix."""
        check_parameters(self, self._PARAMETERS)
        self.space_, rows, table = read_training(self, X)
        n_kept = rows.n_items * int(getattr(self, "n_snapshots", 0))
        refuse_above(n_kept, MAX_SNAPSHOT_ROWS, "rows × n_snapshots", "Animate a sample.")
        with thread_map(self.n_jobs) as map_:
            fitted, cells, self.labels_ = self._lay_out(rows, map_)
            self.fitted_map_, self.embedding_ = fitted, fitted.grid.embedding(cells)
            self._remember(table)
            self._score(rows, table, map_)
        return self

    def _coded_columns(self, X: Any) -> Any:
        """The columns whose cells are taken as they are typed."""
        return self.categorical_features

    def _table_space(self, table: Table) -> Space:
        return table_space(table, self.metric, self.scale)

    def _remember(self, table: Table | None) -> None:
        """A map that follows a stream keeps some of the training table."""

    def _score(self, rows: Items, table: Table | None, map_: Map) -> None:
        """A map may say more of the rows that it has just fitted, or taken in as a batch."""

    def fit_transform(self, X: Any, y: Any = None, **known: Any) -> np.ndarray:
        return self.fit(X, **known).embedding_.copy()

    def transform(self, X: Any) -> np.ndarray:
        """Each row's grid row and column.

        With ``metric="precomputed"``, X holds each new row's dissimilarity to every training row.
        """
        cells = self._place(X)[0]
        return self.fitted_map_.grid.embedding(cells)

    def predict(self, X: Any) -> np.ndarray:
        """Each row's cluster; -1 marks an outlier."""
        return self._place(X)[1]

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self, "fitted_map_")
        return np.array(["grid_row", "grid_column"], object)

    @property
    def grid_(self) -> Grid:
        return self.fitted_map_.grid

    @property
    def grid_shape_(self) -> tuple[int, int]:
        return self.fitted_map_.grid.shape

    @property
    def umatrix_(self) -> np.ndarray:
        """The landscape: for each cell, the dissimilarity of what lies around it."""
        return self.fitted_map_.heights

    @property
    def n_clusters_(self) -> int:
        return int(self.fitted_map_.labels.max()) + 1

    def _place(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        check_is_fitted(self, "fitted_map_")
        rows = self.space_.read(self, X)
        with thread_map(self.n_jobs) as map_:
            return self.fitted_map_.place(rows, map_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        precomputed = self.metric == "precomputed"
        tags.input_tags.pairwise = tags.input_tags.positive_only = precomputed
        tags.input_tags.allow_nan = self.metric not in ("precomputed", "cosine")
        tags.input_tags.sparse = self.metric not in ("precomputed", "gower")
        tags.transformer_tags.preserves_dtype = []
        return tags


@dataclass(kw_only=True, eq=False, repr=False)
class SortingMap(BaseMap, SearchEstimator):
    """A map on which a swarm sorts the rows themselves, each distinct one on a cell of its own."""

    metric: str = "auto"
    scale: str | None = None
    categorical_features: Any = None
    grid_shape: tuple[int, int] | None = None
    n_snapshots: int = 0

    _PARAMETERS: ClassVar[dict[str, Allowed]] = {
        **MAP_PARAMETERS,
        **CONTROL_PARAMETERS,
        "n_snapshots": whole(0, 10_000),
    }

    def _grid(self, n_items: int) -> Grid:
        raise NotImplementedError
