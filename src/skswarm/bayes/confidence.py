"""How sure each edge is: the share of searches on halves of the rows that find it again.

A bootstrap would not do. Its repeated rows look like dependence, so it finds too many edges, and
an edge of luck again as often as not. Halves come in complementary pairs (Shah and Samworth 2013).
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from skswarm.bayes.network import Confidence, Node
from skswarm.bayes.search.colony import NetworkColony, Settings, useful_threads
from skswarm.bayes.search.constraints import Constraints
from skswarm.bayes.search.family_scores import FamilyScores
from skswarm.bayes.search.graphs import equivalence_class
from skswarm.core.jit.threads import thread_map
from skswarm.core.progress import Monitor, may_resample

# A half's search takes about a third of the time of the whole table's.
_N_ANTS, _PATIENCE, _MAX_ITER = 3, 3, 10


class Shares(NamedTuple):
    """Of the resamples, as matrices [x, y]."""

    joined: np.ndarray
    directed: np.ndarray  # from x to y, in every graph that is equivalent to the resample's


def with_confidence(nodes: Sequence[Node], shares: Shares | None) -> tuple[Node, ...]:
    if shares is None:
        return tuple(nodes)
    joined, directed = (each.tolist() for each in shares)

    def of(x: int, y: int) -> Confidence:
        return Confidence(joined[x][y], directed[x][y], directed[y][x])

    return tuple(
        replace(node, confidence=tuple(of(x, y) for x in node.parents))
        for y, node in enumerate(nodes)
    )


class _Follower(Monitor):
    """A silent search that is halted with the fit's own."""

    def __init__(self, leader: Monitor) -> None:
        super().__init__(min(leader.max_iter, _MAX_ITER), None, None, 0)
        self._leader = leader

    @property
    def out_of_time(self) -> bool:
        return self._leader.halted


def resampled_shares(
    scores: FamilyScores,
    arcs: np.ndarray,
    constraints: Constraints,
    settings: Settings,
    n_resamples: int,
    monitor: Monitor,
    seed: np.random.SeedSequence,
) -> Shares | None:
    """None if the search was cut short, as its user wants the result now, or if time runs out.

    A half that started from ``arcs``, the graph of all rows, would keep it wherever it could not
    do better by a few moves. So it starts from no edges, and is then offered the parts of that
    graph that score better on its own rows, which saves it most of the long search.
    """
    if not n_resamples or not may_resample(monitor):
        return None
    cold = constraints._replace(initial=constraints.required)
    short = replace(
        settings,
        over_classes=False,  # the best class is the same, and is found sooner
        n_ants=min(settings.n_ants, _N_ANTS),
        n_rebuilds=None,
        patience=_PATIENCE,
        n_jobs=1,
    )

    def search(half: FamilyScores, own: np.random.SeedSequence) -> np.ndarray:
        follower = _Follower(monitor)
        found = NetworkColony(half, cold, short, follower).search(own, arcs).arcs
        return equivalence_class(half.refined(found, cold, follower))

    def search_pair(job: tuple[int, np.random.SeedSequence]) -> list[np.ndarray]:
        first, own = job
        halves = scores.halves(np.random.default_rng(own))[: n_resamples - first]
        return [search(half, own) for half in halves if not monitor.halted]

    firsts = range(0, n_resamples, 2)
    joined, directed = np.zeros((2, *arcs.shape))
    n_threads = useful_threads(scores, settings.n_jobs, len(firsts))
    with thread_map(n_threads) as map_, monitor.interruptible():
        for pair in map_(search_pair, zip(firsts, seed.spawn(len(firsts)), strict=True)):
            if monitor.halted:
                monitor.stop_reason = "max_time"
                return None
            for graph in pair:
                joined += graph | graph.T
                directed += graph & ~graph.T
    return Shares(joined / n_resamples, directed / n_resamples)
