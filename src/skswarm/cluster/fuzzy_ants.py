"""Clustering by an ant that follows fuzzy rules."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from skswarm.cluster.base import CLUSTER_PARAMETERS, Clusterer, documented, least_size, nearest
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import randint, root_seed, spawn_streams, uniform
from skswarm.core.jit.threads import Map
from skswarm.core.parameters import Allowed, number, optional, whole
from skswarm.core.search import leave_record

_ROUNDS = 10
# Ctrl-C and max_time wait for one call, which compares about so many numbers.
_CALL_CELLS = 2**22
# A dissimilarity is a distance in the units of ``Heaps.rows``. It has seven fuzzy terms, triangles
# that peak at 0, 0.3, ... 1.8, and the last also takes in all that is larger.
TERM_STEP = 0.3
# A digit is one rule's stimulus, from 0 for none to 8 for the strongest. Down each table runs a
# heap's mean dissimilarity to its centre. Across runs its largest in the two tables for lifting,
# and the gap between the load's centre and the heap's in the two for dropping.
_TABLES = """
    lift item  lift heap  drop item  drop heap
    0246888    8864222    8865432    8100000
    0246888    8864222    8876432    8630000
    0024688    8886422    8887532    8841000
    0002468    6666642    8888642    8851000
    2222468    4444444    8888753    8851000
    6666668    4444444    8888864    8851000
    8888888    2222222    8888886    8851000
"""
LIFT_ITEM, LIFT_HEAP, DROP_ITEM, DROP_HEAP = range(4)
_DIGITS = [[list(word) for word in line.split()] for line in _TABLES.strip().splitlines()[1:]]
RULES = np.ascontiguousarray(np.array(_DIGITS, float).transpose(1, 0, 2) / 8)
_THRESHOLD = 0.5
# Lifting is undone by the next drop, so it may be careless. Two merged heaps never part again.
_LIFT_EXPONENT, _DROP_EXPONENT = 2, 10
_END = -1


@documented
@dataclass(kw_only=True, eq=False, repr=False)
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
    {columns}
    max_iter : int, default=100
        The iterations, each of about ten trips for every heap.
    max_time : float, optional
        Seconds after which the ant stops. The result then depends on timing.
    random_state : int, RandomState or Generator, optional
    n_jobs : int, default=-1
        Threads for labelling rows. The ant works on one.
    {progress}

    Attributes
    ----------
    {labels}
    cluster_centers_ : ndarray of shape (n_clusters_, n_coordinates)
        The heaps' centres, which ``encoding_.unscaled`` puts in the columns' own units.
    history_ : ndarray
        The number of heaps after each iteration.
    n_iter_, n_evals_ : int
        An evaluation is one trip.
    stop_reason_ : {"max_iter", "max_time", "callback"}
    """

    resolution: float = 1.0
    n_views: int = 8
    min_cluster_size: int | None = None

    _PARAMETERS: ClassVar[dict[str, Allowed]] = {
        **CLUSTER_PARAMETERS,
        "resolution": Allowed(
            "from 0.001 to 1000", lambda v: number(above=0).accepts(v) and 0.001 <= v <= 1000
        ),
        "n_views": whole(1, 1000),
        "min_cluster_size": optional(whole(1, 10**9)),
    }

    def _search(self, rows: np.ndarray, map_: Map) -> np.ndarray:
        monitor = self._monitor()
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
        leave_record(self, monitor)
        return self._renumber(rows, map_, "cluster_centers_")

    def _label(self, rows: np.ndarray, map_: Map) -> np.ndarray:
        return nearest(rows, self.cluster_centers_, 1, map_)[1][:, 0]


class Heaps(NamedTuple):
    """Each heap is a linked list of rows. There is a slot for a heap of every row."""

    rows: np.ndarray  # [row, coordinate]
    counts: np.ndarray  # [row]: how many equal rows it stands for
    following: np.ndarray  # [row]: the next in its heap
    first: np.ndarray  # [slot]
    centres: np.ndarray  # [slot, coordinate]
    sizes: np.ndarray  # [slot]
    mean: np.ndarray  # [slot]: the mean dissimilarity to the centre
    largest: np.ndarray  # [slot]
    oddest: np.ndarray  # [slot]: the row with the largest
    slots: np.ndarray  # those in use come first


def singletons(rows: np.ndarray, counts: np.ndarray) -> Heaps:
    n_rows = len(rows)
    first, oddest, slots = (np.arange(n_rows) for _ in range(3))
    mean, largest, following = np.zeros(n_rows), np.zeros(n_rows), np.full(n_rows, _END)
    return Heaps(
        rows, counts, following, first, rows.copy(), counts.copy(), mean, largest, oddest, slots
    )


@kernel
def stimulus(table: np.ndarray, down: float, across: float) -> float:
    """Sugeno inference: the rules' stimuli, averaged by the product of their two memberships."""
    last = len(table) - 1
    down, across = min(down / TERM_STEP, last), min(across / TERM_STEP, last)
    i, j = min(int(down), last - 1), min(int(across), last - 1)
    u, v = down - i, across - j
    upper = (1 - v) * table[i, j] + v * table[i, j + 1]
    return (1 - u) * upper + u * ((1 - v) * table[i + 1, j] + v * table[i + 1, j + 1])


@inline_kernel
def response(strength: float, exponent: int) -> float:
    """The chance of acting on a stimulus."""
    return strength**exponent / (strength**exponent + _THRESHOLD**exponent)


@kernel
def work(
    heaps: Heaps, n_heaps: int, rules: np.ndarray, n_trips: int, n_views: int, stream: np.ndarray
) -> int:
    """Let the ant make some trips, and return how many heaps there are then.

    On a trip it may lift something from a random heap. If it does not drop that load on another
    heap, the load stays a heap of its own.
    """
    slots = heaps.slots
    for _ in range(n_trips):
        place = randint(stream, n_heaps)
        load = slots[place]
        if heaps.following[heaps.first[load]] != _END:
            one = stimulus(rules[LIFT_ITEM], heaps.mean[load], heaps.largest[load])
            whole = stimulus(rules[LIFT_HEAP], heaps.mean[load], heaps.largest[load])
            takes_one = uniform(stream) * (one + whole) < one
            if uniform(stream) >= response(one if takes_one else whole, _LIFT_EXPONENT):
                continue
            if takes_one:
                place, n_heaps = n_heaps, n_heaps + 1
                _split_off(heaps, load, slots[place])
                load = slots[place]
        if n_heaps == 1:
            continue

        target, gap = load, np.inf
        for _ in range(n_views):
            other = slots[(place + 1 + randint(stream, n_heaps - 1)) % n_heaps]
            distance = _distance(heaps.centres[load], heaps.centres[other])
            if distance < gap:
                target, gap = other, distance
        if heaps.following[heaps.first[load]] == _END and heaps.sizes[load] <= heaps.sizes[target]:
            strength = stimulus(rules[DROP_ITEM], heaps.mean[target], gap)
        else:
            strength = stimulus(rules[DROP_HEAP], (heaps.mean[load] + heaps.mean[target]) / 2, gap)
        if uniform(stream) < response(strength, _DROP_EXPONENT):
            _merge(heaps, load, target)
            n_heaps -= 1
            slots[place], slots[n_heaps] = slots[n_heaps], load
    return n_heaps


@inline_kernel
def _split_off(heaps: Heaps, heap: int, free: int) -> None:
    """Move a heap's least typical row to a free slot."""
    odd, row = heaps.oddest[heap], heaps.first[heap]
    if row == odd:
        heaps.first[heap] = heaps.following[odd]
    else:
        while heaps.following[row] != odd:
            row = heaps.following[row]
        heaps.following[row] = heaps.following[odd]
    heaps.first[free], heaps.following[odd] = odd, _END
    _measure(heaps, heap)
    _measure(heaps, free)


@inline_kernel
def _merge(heaps: Heaps, load: int, heap: int) -> None:
    row = heaps.first[load]
    while heaps.following[row] != _END:
        row = heaps.following[row]
    heaps.following[row], heaps.first[heap] = heaps.first[heap], heaps.first[load]
    _measure(heaps, heap)


@kernel
def _measure(heaps: Heaps, heap: int) -> None:
    centre, size, row = heaps.centres[heap], 0, heaps.first[heap]
    for j in range(len(centre)):
        centre[j] = 0
    while row != _END:
        size += heaps.counts[row]
        share = heaps.counts[row] / size
        for j in range(len(centre)):
            centre[j] += share * (heaps.rows[row, j] - centre[j])
        row = heaps.following[row]
    total, largest, row = 0.0, -1.0, heaps.first[heap]
    while row != _END:
        distance = _distance(heaps.rows[row], centre)
        total += heaps.counts[row] * distance
        if distance > largest:
            largest, heaps.oddest[heap] = distance, row
        row = heaps.following[row]
    heaps.sizes[heap], heaps.mean[heap], heaps.largest[heap] = size, total / size, largest


@inline_kernel
def _distance(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for j in range(len(a)):
        total += (a[j] - b[j]) ** 2
    return np.sqrt(total)
