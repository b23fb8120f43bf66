"""A particle swarm that weights each cluster's features."""

from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.utils import Tags
from threadpoolctl import threadpool_limits

from skswarm.cluster.base import documented
from skswarm.cluster.centroid_swarm import SWARM_PARAMETERS, CentroidSwarm
from skswarm.cluster.weighting import Partition, WeightedRows
from skswarm.core.data.vectors import sparse_rows
from skswarm.core.jit.random import root_seed
from skswarm.core.jit.threads import Map
from skswarm.core.parameters import Allowed, one_of, optional
from skswarm.core.progress import Monitor
from skswarm.optimize.continuous.search import FLAG, Optimizer
from skswarm.optimize.training import CONTINUOUS_OPTIMIZER, first_round, train

# An evaluation holds a few numbers for each pair of a row and a cluster.
MAX_PAIRS = 20_000_000
_BLOCK_ROWS = 4096
_POLISHING_STEPS = 30
# Weights that are all zero could not be normalised.
_LEAST_WEIGHT = 1e-12


@documented
@dataclass(eq=False, repr=False)
class PSOVW(CentroidSwarm):
    """Soft subspace clustering: a swarm searches for the weights of each cluster's features.

    After Lu, Wang, Li and Zhou's particle swarm optimiser for variable weighting, as Martens,
    Baesens and Fawcett (2011) describe it. A particle is a matrix of weights, and keeps centroids
    of its own, which start on random rows. An evaluation assigns the rows, moves the centroids to
    the means, and sums the squared differences, each times its normalised weight to the power β.
    For text, it sums one less the extended Jaccard similarity.

    Departures, the first three of which can be turned off:

    - ``max_ratio`` keeps the swarm's weights close together. Among weights from 0 to 1, one
      cluster is by chance the cheapest for all rows, and takes them all.
    - ``leave_one_out`` compares a row with its own cluster as that would be without it.
    - ``polish`` ends with exact weights, since a few hundred evaluations cannot find thousands.
    - An empty cluster takes the worst-fitting row, and a constant feature has no weight.
    - For text, the weight to the power β stands inside all three products of the similarity.

    Parameters
    ----------
    n_clusters : int, default=8
    metric : {"auto", "euclidean", "jaccard"}, default="auto"
        "auto" is extended Jaccard for a sparse matrix, such as of tf-idf, and otherwise Euclidean.
    beta : float, default=8
        Above 1 and at most 32. The larger it is, the less the best weights differ.
    max_ratio : float or None, default=2
        The swarm's weights range from max_ratio^(-1 / (β - 1)) to 1, which suits dispersions that
        differ by this factor. None gives the paper's range, and 1 makes all weights equal.
    leave_one_out : bool, default=True
    polish : bool, default=True
        From the swarm's best result, alternate between the best weights for the partition and a
        new assignment, up to 30 times. Jaccard has no formula for them, and keeps its weights.
    optimizer : str or optimiser, default="clpso"
        Any optimiser of real numbers.
    n_particles : int or None, default=10
        None takes the optimiser's own number.
    {columns}
        A sparse matrix takes neither this nor ``scale``.
    max_iter : int, default=50
        The iterations, each of one evaluation for every particle.
    max_time : float, optional
        Seconds after which no further iteration starts, and polishing makes only one step.
    random_state : int, RandomState or Generator, optional
    n_jobs : int, default=-1
        Threads that evaluate particles. The result does not depend on it.
    {progress}

    Attributes
    ----------
    {labels}
    cluster_centers_, feature_weights_ : ndarray of shape (n_clusters_, n_coordinates)
        Each cluster's weights sum to 1. ``encoding_.names`` names the coordinates; after a fit on
        a sparse matrix they are its columns, and ``encoding_`` is None.
    metric_ : {"euclidean", "jaccard"}
    objective_ : float
        The final sum. Weights are divided by their mean, so equal ones give k-means' inertia.
    history_ : ndarray
        The swarm's least sum by the end of each iteration.
    n_iter_, n_evals_ : int
        The swarm's, without polishing.
    stop_reason_ : {"max_iter", "max_time", "callback"}
    """

    n_clusters: int = 8
    _: KW_ONLY
    metric: str = "auto"
    beta: float = 8.0
    max_ratio: float | None = 2.0
    leave_one_out: bool = True
    polish: bool = True
    optimizer: str | Optimizer = "clpso"
    n_particles: int | None = 10
    max_iter: int = 50

    _PARAMETERS: ClassVar[dict[str, Allowed]] = {
        **SWARM_PARAMETERS,
        "metric": one_of("auto", "euclidean", "jaccard"),
        "beta": Allowed(
            "above 1 and at most 32", lambda v: isinstance(v, Real) and 1 < float(v) <= 32
        ),
        "max_ratio": optional(
            Allowed("a number from 1 up", lambda v: isinstance(v, Real) and float(v) >= 1)
        ),
        "leave_one_out": FLAG,
        "polish": FLAG,
        "optimizer": CONTINUOUS_OPTIMIZER,
    }

    def _search(self, rows: Any, map_: Map) -> np.ndarray:
        monitor = self._monitor()
        if rows.shape[0] * int(self.n_clusters) > MAX_PAIRS:
            raise ValueError(
                f"{rows.shape[0]:,} rows × {self.n_clusters:,} clusters is more than the limit of "
                f"{MAX_PAIRS:,}. Fit a sample, and predict the rest."
            )
        automatic = "jaccard" if sparse.issparse(rows) else "euclidean"
        self.metric_ = automatic if self.metric == "auto" else self.metric
        data, origin = self._weighted(rows, rows.mean(axis=0))
        features = data.informative()
        with threadpool_limits(1, "blas"):  # the threads are ours, and must not change a sum
            best = self._fly(data, features, monitor, map_)
            if self.polish:
                best = self._polished(best, data, features, monitor)
        self.cluster_centers_, self.objective_ = best.centroids + origin, best.cost
        self.feature_weights_ = best.weights / best.weights.sum(axis=1, keepdims=True)
        return self._renumber(rows, map_, "cluster_centers_", "feature_weights_")

    def _fly(
        self, data: WeightedRows, features: np.ndarray, monitor: Monitor, map_: Map
    ) -> Partition:
        method, distinct, k = self._prepare(data.rows, self.optimizer)
        rng = np.random.default_rng(root_seed(self.random_state))
        least = max((self.max_ratio or np.inf) ** (-1 / (self.beta - 1)), _LEAST_WEIGHT)
        unweighted, states = np.ones((k, len(features))), []
        for _ in range(first_round(method)):
            chosen = data.rows[rng.choice(distinct, k, replace=False)]
            states.append(
                Partition(unweighted, chosen.toarray() if sparse.issparse(chosen) else chosen)
            )
        best = states[0]

        def evaluate(job: tuple[np.ndarray, int]) -> Partition:
            position, member = job
            weights = (least + (1 - least) * position.reshape(k, -1)) * features
            return data.step(states[member], weights, self.leave_one_out)

        def objective(positions: np.ndarray, members: np.ndarray) -> np.ndarray:
            nonlocal best
            # A member can stand behind several points, so no state changes until all are done.
            results = list(map_(evaluate, zip(positions, members, strict=True)))
            for member, result in zip(members, results, strict=True):
                states[member] = result
            best = min(best, *results, key=lambda p: (p.labels is None, p.cost))
            return np.array([result.cost for result in results])

        bounds = np.tile([0.0, 1.0], (unweighted.size, 1))
        train(self, method, bounds, objective, monitor=monitor, rng=rng)
        return best

    def _polished(
        self, best: Partition, data: WeightedRows, features: np.ndarray, monitor: Monitor
    ) -> Partition:
        current = best
        for _ in range(_POLISHING_STEPS):
            weights = data.best_weights(current, features) if data.is_euclidean else best.weights
            last, current = current, data.step(current, weights, self.leave_one_out)
            best = min(best, current, key=lambda p: p.cost)
            if np.all(last.labels == current.labels) or monitor.out_of_time:
                break
        return best

    def _label(self, rows: Any, map_: Map) -> np.ndarray:
        centres = self.cluster_centers_

        def label(start: int) -> np.ndarray:
            data, origin = self._weighted(rows[start : start + _BLOCK_ROWS], centres.mean(axis=0))
            return data.nearest(self.feature_weights_, centres - origin)

        return np.concatenate(list(map_(label, range(0, rows.shape[0], _BLOCK_ROWS))))

    def _weighted(self, rows: Any, middle: np.ndarray) -> tuple[WeightedRows, np.ndarray | float]:
        """The rows, and their new origin: distances from products lose digits far from it."""
        if self.metric_ == "euclidean" and not sparse.issparse(rows):
            return WeightedRows(rows - middle, self.metric_, self.beta), middle
        return WeightedRows(rows, self.metric_, self.beta), 0.0

    def _training_rows(self, X: Any) -> Any:
        if not sparse.issparse(X):
            return super()._training_rows(X)
        if self.scale is not None or self.categorical_features is not None:
            raise ValueError(
                "A sparse matrix is taken as given: leave scale and categorical_features None."
            )
        self.encoding_ = None
        return sparse_rows(self, X, training=True)

    def _label_new(self, X: Any, map_: Map) -> np.ndarray:
        if self.encoding_ is None:
            return self._label(sparse_rows(self, X, training=False), map_)
        return super()._label_new(X.toarray() if sparse.issparse(X) else X, map_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.scale is None and self.categorical_features is None
        return tags
