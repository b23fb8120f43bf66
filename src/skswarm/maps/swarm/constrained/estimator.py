"""The part of an estimator that takes labels and pairs, and reports on them."""

import math
from dataclasses import dataclass
from functools import cache, partial
from numbers import Real
from typing import Any, Self

import numpy as np

from skswarm.core.fitting import unfitted_on_failure
from skswarm.core.parameters import Allowed, number, one_of, optional
from skswarm.maps.base import SortingMap
from skswarm.maps.swarm.constrained.clustering import ConstrainedClustering
from skswarm.maps.swarm.constrained.constraints import Constraints
from skswarm.maps.swarm.retrieval.choice import FindClusters

CONSTRAINT_PARAMETERS = {
    "constraints": one_of("hard", "soft"),
    "max_size_ratio": optional(
        Allowed("a number from 1 up", lambda v: isinstance(v, Real) and 1 <= float(v) < math.inf)
    ),
    "min_separation": optional(number(above=0)),
}


@dataclass(kw_only=True, eq=False, repr=False)
class ConstrainedMap(SortingMap):
    """A subclass's ``_lay_out`` gets its clusters from ``_clustering``."""

    n_clusters: int | None = None
    constraints: str = "hard"
    max_size_ratio: float | None = None
    min_separation: float | None = None

    @unfitted_on_failure
    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        partial_labels: Any = None,
        must_link: Any = None,
        cannot_link: Any = None,
    ) -> Self:
        """Map and cluster an array, a frame, sparse vectors or a dissimilarity matrix.

        Parameters
        ----------
        y : ignored
        partial_labels : array-like of shape (n_rows,), optional
            Numbers or text, with -1, None or NaN where the label is unknown. Among only 1, -1 and
            None or NaN, -1 is a class. Rows with one label share a cluster, and rows with
            different labels do not.
        must_link, cannot_link : array-like of shape (n_pairs, 2), optional
            The positions, from 0, of rows that share a cluster, and of rows that do not.
        """
        # The rows are counted only once X is read, and a generator of pairs can be read only once.
        given = {
            "partial_labels": partial_labels,
            "must_link": must_link,
            "cannot_link": cannot_link,
        }
        self._known = cache(partial(Constraints.read, **given))
        try:
            super().fit(X)
            known = self._known(len(self.labels_))
        finally:
            del self._known
        self.cluster_classes_ = known.cluster_classes(self.labels_)
        self.constraints_kept_ = known.kept(self.labels_)
        return self

    @property
    def transduction_(self) -> np.ndarray:
        return self._classes_of(self.labels_)

    def predict_classes(self, X: Any) -> np.ndarray:
        """The label of each row's cluster, or None for an outlier and a cluster without one."""
        return self._classes_of(self.predict(X))

    def _classes_of(self, clusters: np.ndarray) -> np.ndarray:
        classes = np.full(max(len(self.cluster_classes_), clusters.max() + 1) + 1, None)
        classes[: len(self.cluster_classes_)] = self.cluster_classes_
        return classes[clusters]

    def _clustering(self, n_rows: int, find_clusters: FindClusters) -> ConstrainedClustering:
        return ConstrainedClustering(
            find_clusters,
            getattr(self, "_known", Constraints.read)(n_rows),
            self.constraints == "hard",
            None if self.n_clusters is None else int(self.n_clusters),
            self.max_size_ratio,
            self.min_separation,
        )
