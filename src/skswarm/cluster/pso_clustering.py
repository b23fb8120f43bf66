"""A particle swarm that moves centroids."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from skswarm.cluster.base import documented, nearest
from skswarm.cluster.centroid_swarm import SWARM_PARAMETERS, CentroidSwarm
from skswarm.core.jit.compiling import kernel
from skswarm.core.jit.random import root_seed
from skswarm.core.jit.threads import Map
from skswarm.core.parameters import Allowed, one_of, optional
from skswarm.optimize.continuous.particle_swarm import ParticleSwarm
from skswarm.optimize.continuous.search import Optimizer
from skswarm.optimize.continuous.velocity import BestNeighbor
from skswarm.optimize.training import CONTINUOUS_OPTIMIZER, first_round, train

PAPER_SWARM = ParticleSwarm(n_particles=10, velocity=BestNeighbor(1.49, 1.49), inertia=0.72)


@documented
@dataclass(eq=False, repr=False)
class PSOClustering(CentroidSwarm):
    """Each particle is a set of centroids, and the swarm minimises their quantisation error.

    After van der Merwe and Engelbrecht (2003), "Data clustering using particle swarm
    optimization". The error is the mean, over clusters, of the mean distance from a cluster's rows
    to its centroid. Every cluster counts alike, so the error favours tiny clusters.

    Departures:

    - Centroids that leave a cluster empty count as worst. Scored as zero, they would win.
    - Particles start on random distinct rows, and stay within the rows' bounding box.

    Parameters
    ----------
    n_clusters : int, default=8
    init : {"random", "k-means"}, default="random"
        "k-means" is the paper's hybrid: one particle starts at the result of one run of k-means.
    optimizer : str or optimiser, optional
        Any optimiser of real numbers. By default the paper's swarm: ten particles, a global best,
        inertia 0.72 and accelerations of 1.49.
    n_particles : int, optional
        By default the optimiser's own number.
    {columns}
    max_iter : int, default=100
        The iterations, each of one evaluation for every particle.
    max_time : float, optional
        Seconds after which no further iteration starts. The result then depends on timing.
    random_state : int, RandomState or Generator, optional
    n_jobs : int, default=-1
        Threads that evaluate particles. The result does not depend on it.
    {progress}

    Attributes
    ----------
    {labels}
    cluster_centers_ : ndarray of shape (n_clusters_, n_coordinates)
        ``encoding_.unscaled`` puts them in the columns' own units.
    objective_ : float
        Their quantisation error.
    history_ : ndarray
        The least error by the end of each iteration.
    n_iter_, n_evals_ : int
    stop_reason_ : {"max_iter", "max_time", "callback"}
    """

    n_clusters: int = 8
    _: KW_ONLY
    init: str = "random"
    optimizer: str | Optimizer | None = None
    n_particles: int | None = None

    _PARAMETERS: ClassVar[dict[str, Allowed]] = {
        **SWARM_PARAMETERS,
        "init": one_of("random", "k-means"),
        "optimizer": optional(CONTINUOUS_OPTIMIZER),
    }

    def _search(self, rows: np.ndarray, map_: Map) -> np.ndarray:
        monitor = self._monitor()
        method, distinct, k = self._prepare(rows, self.optimizer or PAPER_SWARM)
        rng = np.random.default_rng(root_seed(self.random_state))
        lower, upper = rows.min(axis=0), rows.max(axis=0)
        starts = rows[
            [rng.choice(distinct, k, replace=False) for _ in range(first_round(method))], :
        ]
        if self.init == "k-means":
            with threadpool_limits(1):  # its sums depend on the number of threads
                seed = KMeans(k, n_init=1, random_state=rng.integers(2**31)).fit(rows)
            starts[0] = np.clip(seed.cluster_centers_, lower, upper)

        def error(position: np.ndarray) -> float:
            return quantization_error(rows, position.reshape(k, -1))

        search = train(
            self,
            method,
            np.tile(np.column_stack([lower, upper]), (k, 1)),
            lambda positions, _: np.array(list(map_(error, positions))),
            starts.reshape(len(starts), -1),
            monitor=monitor,
            rng=rng,
        )
        self.cluster_centers_, self.objective_ = search.best_x.reshape(k, -1), search.best_value
        return self._renumber(rows, map_, "cluster_centers_")

    def _label(self, rows: np.ndarray, map_: Map) -> np.ndarray:
        return nearest(rows, self.cluster_centers_, 1, map_)[1][:, 0]


def quantization_error(rows: np.ndarray, centroids: np.ndarray) -> float:
    """Infinite if a centroid is no row's nearest."""
    sums, sizes = np.zeros((2, len(centroids)))
    _add_distances(rows, centroids, sums, sizes)
    return float(np.mean(sums / sizes)) if sizes.all() else np.inf


@kernel
def _add_distances(
    rows: np.ndarray, centroids: np.ndarray, sums: np.ndarray, sizes: np.ndarray
) -> None:
    for i in range(len(rows)):
        best, least = 0, np.inf
        for cluster in range(len(centroids)):
            square = 0.0
            for j in range(rows.shape[1]):
                square += (rows[i, j] - centroids[cluster, j]) ** 2
            if square < least:
                best, least = cluster, square
        sums[best] += np.sqrt(least)
        sizes[best] += 1
