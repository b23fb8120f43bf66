"""What the clusterers share: reading rows, and finding the nearest of a set of points."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.spatial import KDTree
from sklearn.base import ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skswarm.core.data.vectors import SCALES, Encoding, fit_encoding
from skswarm.core.docstrings import shared_docs
from skswarm.core.fitting import forget, unfitted_on_failure
from skswarm.core.jit.threads import Map, thread_map
from skswarm.core.parameters import Allowed, check_parameters, one_of
from skswarm.core.search import CONTROL_PARAMETERS, PROGRESS_DOC, SearchEstimator

CLUSTER_PARAMETERS = {"scale": one_of(*SCALES), **CONTROL_PARAMETERS}
POSITIVE_SHARE = Allowed(
    "above 0 and at most 1", lambda v: isinstance(v, Real) and 0 < float(v) <= 1
)
# A query that no tree can prune reads so many numbers between two chances for Ctrl-C.
_BLOCK_CELLS = 2**27

documented = shared_docs(
    columns="""
    scale : {"standard", "range"}, optional
        How numeric columns are scaled. By default they are taken as given.
    categorical_features : list of str, int or bool, optional
        The numeric columns that hold codes.
    """,
    labels="""
    labels_ : ndarray of shape (n_rows,)
        Clusters, numbered from the largest to ``n_clusters_ - 1``.
    """,
    progress=PROGRESS_DOC,
)


@dataclass(kw_only=True, eq=False, repr=False)
class Clusterer(ClusterMixin, SearchEstimator):
    """A subclass searches on vectors, and labels vectors by what it has found."""

    scale: str | None = None
    categorical_features: Any = None

    _PARAMETERS: ClassVar[dict[str, Allowed]]

    def _search(self, rows: Any, map_: Map) -> np.ndarray:
        """Set the fitted attributes, and return each row's cluster."""
        raise NotImplementedError

    def _label(self, rows: Any, map_: Map) -> np.ndarray:
        raise NotImplementedError

    @unfitted_on_failure
    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of an array or a frame. ``y`` is ignored."""
        check_parameters(self, self._PARAMETERS)
        forget(self)
        rows = self._training_rows(X)
        with thread_map(self.n_jobs) as map_:
            self.labels_ = self._search(rows, map_)
        self.n_clusters_ = int(self.labels_.max()) + 1
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Each row's cluster. The training rows get ``labels_``."""
        check_is_fitted(self, "n_clusters_")
        with thread_map(self.n_jobs) as map_:
            return self._label_new(X, map_)

    def _renumber(self, rows: Any, map_: Map, *attributes: str) -> np.ndarray:
        """Sort attributes with an entry a cluster by its size, drop empty ones, and label rows."""
        labels = self._label(rows, map_)
        while True:  # a tied row goes to the first of its clusters, so sorting can empty another
            order = largest_first(labels)[0]
            for name in attributes:
                setattr(self, name, getattr(self, name)[order])
            labels = self._label(rows, map_)
            if len(np.unique(labels)) == len(order):
                return labels

    def _training_rows(self, X: Any) -> Any:
        encoding, rows = fit_encoding(self, X, self.scale)
        self.encoding_: Encoding | None = encoding
        return rows

    def _label_new(self, X: Any, map_: Map) -> np.ndarray:
        assert self.encoding_ is not None
        return self.encoding_.apply(lambda rows: self._label(rows, map_), self, X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def nearest(
    rows: np.ndarray, points: np.ndarray, count: int, map_: Map
) -> tuple[np.ndarray, np.ndarray]:
    """The distances to each row's ``count`` nearest points, and their indices."""
    tree, size = KDTree(points), max(16, _BLOCK_CELLS // points.size)
    blocks = (rows[start : start + size] for start in range(0, len(rows), size))
    found = map_(lambda block: tree.query(block, range(1, count + 1)), blocks)
    distances, indices = map(np.concatenate, zip(*found, strict=True))
    return distances, indices


def largest_first(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The clusters that have rows, from the largest down, and the labels in that numbering."""
    used, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    order = np.argsort(-sizes, kind="stable")
    return used[order], np.argsort(order)[codes]


def least_size(min_cluster_size: int | None, n_rows: int) -> int:
    if min_cluster_size is None:
        return max(n_rows // 50, min(10, n_rows // 10))
    return int(min_cluster_size)
