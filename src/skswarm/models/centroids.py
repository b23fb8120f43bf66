"""De Falco, Della Cioppa and Tarantino's classifier: one centroid for each class."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from scipy.spatial.distance import cdist

from skswarm.core.data.vectors import SCALES
from skswarm.core.jit.compiling import kernel
from skswarm.core.parameters import one_of, optional
from skswarm.models.base import SwarmClassifier, check_swarm, documented, workers
from skswarm.optimize.continuous.particle_swarm import ParticleSwarm
from skswarm.optimize.continuous.velocity import BestNeighbor, LinearInertia
from skswarm.optimize.training import CONTINUOUS_OPTIMIZER, TRAINING_PARAMETERS, train

# Each fitness is a mix of the share of rows misclassified and the mean distance.
FITNESSES = {"error": (100.0, 0.0), "distance": (0.0, 1.0), "combined": (0.5, 0.5)}
PAPER_SWARM = ParticleSwarm(50, BestNeighbor(), LinearInertia(0.9, 0.4), max_velocity=0.05)
BLOCK_ROWS = 256
# A kernel call covers about this many differences: enough to share out, yet soon over.
CALL_WORK = 2**23


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class PSOCentroidClassifier(SwarmClassifier):
    """Give each row the class of the nearest centroid, with centroids placed by a swarm.

    From De Falco, Della Cioppa and Tarantino (2007), "Facing classification problems with
    particle swarm optimization". A particle holds every class's centroid.

    Departures: a nominal column gives an indicator for each category, a missing number counts as
    its column's mean, and centroids are clamped to the range of the training rows.

    Parameters
    ----------
    fitness : {"combined", "error", "distance"}, default="combined"
        "error" (ψ₁) is the percentage of rows misclassified. "distance" (ψ₂) is the mean distance
        from a row to its own class's centroid, over the number of coordinates. "combined" (ψ₃) is
        (ψ₁ / 100 + ψ₂) / 2.
    optimizer : str or optimiser, default=None
        Any continuous one of ``skswarm.optimize``'s. None is 50 particles whose inertia falls from
        0.9 to 0.4, and whose speed is at most 0.05 of each range.
    n_particles : int, default=None
        None is the optimiser's own number.
    max_iter : int, default=1000
    max_time : float, default=None
        Seconds after which the search ends.
    scale : {"range", "standard"} or None, default="range"
    {categorical_features}
    random_state : int, RandomState or Generator, default=None
    n_jobs : int, default=-1
        Threads; -1 is all cores.
    {progress}

    Attributes
    ----------
    {encoding}
    centroids_ : ndarray of shape (n_classes, n_coordinates)
        ``encoding_.unscaled(centroids_)`` gives them in the columns' own units.
    history_ : ndarray
        The lowest fitness by the end of each iteration.
    n_iter_, n_evals_ : int
    stop_reason_ : {"max_iter", "max_time", "callback"}
    """

    fitness: str = "combined"
    max_iter: int = 1000
    scale: str | None = "range"

    _PARAMETERS: ClassVar = {
        **TRAINING_PARAMETERS,
        "optimizer": optional(CONTINUOUS_OPTIMIZER),
        "fitness": one_of(*FITNESSES),
        "scale": one_of(*SCALES),
    }

    def _learn(self, vectors: np.ndarray, labels: np.ndarray) -> None:
        monitor = self._monitor()
        n_rows, n_coordinates = vectors.shape
        shape = len(self.classes_), n_coordinates
        method = self.optimizer or PAPER_SWARM
        check_swarm(method, self.n_particles, shape[0] * shape[1])
        mix = np.array(FITNESSES[self.fitness]) / [n_rows, n_rows * n_coordinates]
        columns = np.ascontiguousarray(vectors.T)
        per_call = max(1, CALL_WORK // (vectors.size * shape[0]))

        def score(particles: np.ndarray, first: int) -> np.ndarray:
            part = particles[first : first + per_call]
            if first and monitor.halted:
                return np.full(len(part), np.inf)
            totals = np.zeros((len(part), 2))
            tally(part, columns, labels, np.empty((shape[0], BLOCK_ROWS)), totals)
            return totals @ mix

        def objective(points: np.ndarray, _: np.ndarray) -> np.ndarray:
            firsts = range(0, len(points), per_call)
            particles = np.array(points, order="C").reshape(-1, *shape)
            share = map_ if len(firsts) > 1 else map
            return np.concatenate(list(share(partial(score, particles), firsts)))

        bounds = np.tile(np.column_stack([vectors.min(axis=0), vectors.max(axis=0)]), (shape[0], 1))
        with workers(self.n_jobs, monitor) as map_:
            search = train(self, method, bounds, objective, monitor=monitor)
        self.centroids_ = search.best_x.reshape(shape).copy()

    def _scores(self, vectors: np.ndarray) -> np.ndarray:
        return -cdist(vectors, self.centroids_, "sqeuclidean")


@kernel
def tally(
    particles: np.ndarray,
    columns: np.ndarray,
    labels: np.ndarray,
    squares: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Add up each particle's misclassified rows, and the distances to their own centroids."""
    for first in range(0, len(labels), BLOCK_ROWS):
        own = labels[first : first + BLOCK_ROWS]
        for p in range(len(particles)):
            for k in range(len(squares)):
                sums = squares[k]
                for i in range(len(own)):
                    sums[i] = 0.0
                for c in range(len(columns)):
                    cells, centre = columns[c][first : first + BLOCK_ROWS], particles[p, k, c]
                    for i in range(len(cells)):
                        sums[i] += (cells[i] - centre) * (cells[i] - centre)
            errors, distance = 0, 0.0
            for i in range(len(own)):
                home, wrong = squares[own[i], i], False
                for k in range(len(squares)):
                    wrong |= (squares[k, i] < home) | ((squares[k, i] == home) & (k < own[i]))
                errors += wrong
                distance += np.sqrt(home)
            totals[p, 0] += errors
            totals[p, 1] += distance
