"""Clustering by an ant that follows fuzzy rules."""

from typing import Any, ClassVar

import numpy as np

from skswarm.cluster.base import CLUSTER_PARAMETERS, Clusterer, least_size, nearest
from skswarm.cluster.heaps import RULES, singletons, work
from skswarm.core.jit.random import root_seed, spawn_streams
from skswarm.core.jit.threads import Map
from skswarm.core.parameters import Allowed, number, optional, whole
from skswarm.core.progress import Callback, Monitor

_ROUNDS = 10
# Ctrl-C and max_time wait for one call, which compares about so many numbers.
_CALL_CELLS = 2**22


class FuzzyAnts(Clusterer):
    """Rows lie in heaps, which an ant lifts, thins and merges by fuzzy rules.

    After Schockaert, De Cock, Cornelis and Kerre (2004), "Fuzzy ant based clustering". There is no
    grid, and each row starts as a heap. The ant lifts a whole heap or its least typical row, and
    drops its load on another heap. Rules on the dissimilarities to the heaps' centres give a
    stimulus s, and it acts with probability sⁿ / (sⁿ + θⁿ). The number of clusters is found.

    Departures:

    - The paper's text was not at hand, so the rule tables, the Sugeno inference and all constants
      are ours. The unit of dissimilarity is the rows' root mean square distance to their mean.
    - A loaded ant tries the most similar of ``n_views`` random heaps. If it does not drop its load
      there, the load stays a heap. Trips follow each other, so the number of ants plays no part.
    - At the end small heaps are given up, and every row goes to the nearest centre of the others.

    Parameters
    ----------
    resolution : float, default=1
        Multiplies every dissimilarity, so a larger value gives more and smaller clusters.
    n_views : int, default=8
    min_cluster_size : int, optional
        A heap with fewer rows is given up, unless all are that small. By default 2% of the rows,
        but at least 10 or a tenth of them, whichever is less.
    scale : {"standard", "range"}, optional
        How numeric columns are scaled. By default they are taken as given.
    categorical_features : list of str, int or bool, optional
        The numeric columns that hold codes.
    max_iter : int, default=100
        The iterations, each of about ten trips for every heap.
    max_time : float, optional
        Seconds after which the ant stops. The result then depends on timing.
    callback : callable, optional
        Called after each iteration with its progress. Returning True stops the run.
    random_state : int, RandomState or Generator, optional
    n_jobs : int, default=-1
        Threads for labelling rows. The ant works on one.
    verbose : int, default=0

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Clusters, numbered from the largest to ``n_clusters_ - 1``.
    cluster_centers_ : ndarray of shape (n_clusters_, n_coordinates)
        The heaps' centres, which ``encoding_.unscaled`` puts in the columns' own units.
    history_ : ndarray
        The number of heaps after each iteration.
    n_iter_, n_evals_ : int
        An evaluation is one trip.
    stop_reason_ : {"max_iter", "max_time", "callback"}
    """

    _PARAMETERS: ClassVar[dict[str, Allowed]] = {
        **CLUSTER_PARAMETERS,
        "resolution": Allowed(
            "from 0.001 to 1000", lambda v: number(above=0).accepts(v) and 0.001 <= v <= 1000
        ),
        "n_views": whole(1, 1000),
        "min_cluster_size": optional(whole(1, 10**9)),
    }

    def __init__(
        self,
        *,
        resolution: float = 1.0,
        n_views: int = 8,
        min_cluster_size: int | None = None,
        scale: str | None = None,
        categorical_features: Any = None,
        max_iter: int = 100,
        max_time: float | None = None,
        callback: Callback | None = None,
        random_state: Any = None,
        n_jobs: int | None = -1,
        verbose: int = 0,
    ) -> None:
        self.resolution = resolution
        self.n_views = n_views
        self.min_cluster_size = min_cluster_size
        self.scale = scale
        self.categorical_features = categorical_features
        self.max_iter = max_iter
        self.max_time = max_time
        self.callback = callback
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _search(self, rows: np.ndarray, map_: Map) -> np.ndarray:
        monitor = Monitor(int(self.max_iter), self.max_time, self.callback, self.verbose)
        points, counts = np.unique(rows, axis=0, return_counts=True)
        unit = (np.sqrt(rows.var(axis=0).sum()) or 1) / self.resolution
        middle = rows.mean(axis=0)
        heaps = singletons(np.ascontiguousarray((points - middle) / unit), counts)
        n_heaps = len(points)
        stream, n_views = spawn_streams(root_seed(self.random_state), 1)[0], int(self.n_views)
        call_trips = max(1, _CALL_CELLS // (n_views * rows.shape[1]))
        while not monitor.stop_reason:
            n_trips = 0
            # Counting trips by the heaps that are left keeps an iteration linear in the rows.
            rounds = float(_ROUNDS)
            while rounds > 0 and not monitor.halted:
                trips = min(n_heaps, call_trips)
                rounds, n_trips = rounds - trips / n_heaps, n_trips + trips
                n_heaps = work(heaps, n_heaps, RULES, trips, n_views, stream)
            monitor.record(n_heaps, n_trips)

        slots = heaps.slots[:n_heaps]
        large = heaps.sizes[slots] >= least_size(self.min_cluster_size, len(rows))
        self.cluster_centers_ = heaps.centres[slots[large | ~large.any()]] * unit + middle
        self.history_, self.n_iter_ = monitor.history, monitor.n_iter
        self.n_evals_, self.stop_reason_ = monitor.n_evals, monitor.stop_reason
        return self._renumber(rows, map_, "cluster_centers_")

    def _label(self, rows: np.ndarray, map_: Map) -> np.ndarray:
        return nearest(rows, self.cluster_centers_, 1, map_)[1][:, 0]
