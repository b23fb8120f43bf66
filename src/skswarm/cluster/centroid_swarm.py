"""What the two particle swarms share: a given number of centroids, and a named optimiser."""

import warnings
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from skswarm.cluster.base import CLUSTER_PARAMETERS, Clusterer
from skswarm.core.fitting import unfitted_on_failure
from skswarm.core.parameters import whole
from skswarm.optimize.continuous.search import Optimizer
from skswarm.optimize.training import TRAINING_PARAMETERS, first_round, sized

SWARM_PARAMETERS = {**CLUSTER_PARAMETERS, **TRAINING_PARAMETERS, "n_clusters": whole(1)}
# A swarm keeps about ten arrays of this size.
MAX_SWARM_CELLS = 20_000_000


class CentroidSwarm(Clusterer):
    n_clusters: int
    n_particles: int | None

    @unfitted_on_failure
    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of X. ``y`` is ignored."""
        super().fit(X)
        if self.n_clusters_ < self.n_clusters:
            warnings.warn(
                f"Only {self.n_clusters_} of the {self.n_clusters} clusters have rows. "
                "There may be too few distinct rows.",
                ConvergenceWarning,
                stacklevel=3,
            )
        return self

    def _prepare(self, rows: Any, method: str | Optimizer) -> tuple[Optimizer, np.ndarray, int]:
        """The optimiser, the positions of distinct rows, and how many clusters they can fill."""
        n_rows, n_coordinates = rows.shape
        if n_rows < self.n_clusters:
            raise ValueError(
                f"n_clusters={self.n_clusters} needs as many rows, but n_samples={n_rows}."
            )
        method = sized(method, self.n_particles)
        n_members = first_round(method)
        if n_members * int(self.n_clusters) * n_coordinates > MAX_SWARM_CELLS:
            raise ValueError(
                f"{n_members:,} particles × {self.n_clusters:,} clusters × {n_coordinates:,} "
                f"coordinates is more than the limit of {MAX_SWARM_CELLS:,}. Lower one of them."
            )
        # Only equal sparse rows have the same product with an arbitrary vector.
        keys = rows @ np.sin(np.arange(1, n_coordinates + 1)) if sparse.issparse(rows) else rows
        distinct = np.unique(keys, axis=0, return_index=True)[1]
        return method, distinct, min(int(self.n_clusters), len(distinct))
