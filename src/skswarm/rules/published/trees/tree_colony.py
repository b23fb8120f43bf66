"""The iterations of Ant-Tree-Miner: sending out the ants, and learning from the best tree."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skswarm.core.jit.bits import signed
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.threads import Map
from skswarm.optimize.pheromone.arithmetic import highest_level, lowest_level
from skswarm.optimize.pheromone.sparse import (
    SparseTrail,
    claim_edge,
    enlarged,
    update,
)
from skswarm.rules.parts.kernels.binned import BinnedTable
from skswarm.rules.parts.monitor import MiningMonitor
from skswarm.rules.published.trees.ant import TWIG, Ant, grow, prune
from skswarm.rules.published.trees.splits import FULL, Cache, Rows, forget

_P_BEST = 0.05
_DEPOSIT_PER_QUALITY = 0.1
_TINY = 1e-9
_WORK_PER_CALL = 30_000_000  # roughly in rows visited; Ctrl-C is not felt inside a kernel
_NODES_PER_ROW, _LEAST_NODES, _MOST_NODES = 64, 2**13, 2**19  # the first size of a cache
# Qualities are rounded to this, so that trees with the same leaves tie.
_GRAIN = 2.0**-40

# A finished tree, breadth first, which no longer depends on a cache.
FORK = np.dtype(
    [
        ("key", np.int64),
        *((name, np.int32) for name in ("branch", "column", "cut", "first", "n_branches")),
        ("heaviest", np.int32),
    ]
)


class Tree(NamedTuple):
    quality: float
    forks: np.ndarray

    @property
    def rank(self) -> tuple[float, int]:
        return self.quality, -len(self.forks)


class Team:
    """The ants of one thread, with their cache and working space."""

    def __init__(self, table: BinnedTable, streams: np.ndarray) -> None:
        n_nodes = min(max(_NODES_PER_ROW * table.index.codes.shape[1], _LEAST_NODES), _MOST_NODES)
        self.streams, self.cache = streams, Cache.new(table, n_nodes)
        weights = np.empty((2, len(table.bins)))
        self.ant = Ant(np.zeros(n_nodes, TWIG), np.zeros(n_nodes, np.int64), weights)
        self.forks = np.zeros(n_nodes, FORK)

    def best_tree(
        self, rows: Rows, trail: SparseTrail, gain_ratios: np.ndarray, monitor: MiningMonitor
    ) -> Tree | None:
        """The first of the best trees of one iteration, or None if the fit is halted in it."""
        progress, resumed = (0, -1.0, 0), False
        while True:
            arrays = rows, self.cache, trail, gain_ratios, self.ant, self.streams, self.forks
            status, progress = _send_ants(*arrays, progress, resumed, _WORK_PER_CALL)
            if progress[0] == len(self.streams):
                return Tree(progress[1], self.forks[: progress[2]])
            if monitor.halted:
                return None
            resumed = status < 0
            if status == FULL:
                self.cache = self.cache.doubled()
                twigs, stack, self.forks = (
                    enlarged(array, len(self.cache.nodes))
                    for array in (self.ant.twigs, self.ant.stack, self.forks)
                )
                self.ant = self.ant._replace(twigs=twigs, stack=stack)


@dataclass
class TreeColony:
    rows: Rows
    gain_ratios: np.ndarray
    teams: Sequence[Team]
    evaporation: float
    patience: int | None
    monitor: MiningMonitor
    map: Map

    def __post_init__(self) -> None:
        self.trail = SparseTrail.new(len(self.teams[0].cache.heads) // 8)
        self.best = Tree(-1.0, np.zeros(1, FORK))
        self._bounds, self._ties, self._restarted = (0.0, 0.0), 0, False

    def advance(self, bests: np.ndarray) -> tuple[int, int, bool]:
        """As ``MiningMonitor.iterate`` asks."""
        n_ants = sum(len(team.streams) for team in self.teams)
        for done in range(len(bests)):
            trees = list(filter(None, self.map(self._send, self.teams)))
            if len(trees) < len(self.teams):
                return done, done * n_ants, False
            self._learn(max(trees, key=lambda tree: tree.rank))
            bests[done] = self.best.quality
            if self.patience is not None and self._ties > self.patience:
                if self._restarted:
                    return done + 1, (done + 1) * n_ants, True
                self.trail = SparseTrail.new(len(self.trail.heads))
                self._ties, self._restarted = 0, True
        return len(bests), len(bests) * n_ants, False

    def _send(self, team: Team) -> Tree | None:
        return team.best_tree(self.rows, self.trail, self.gain_ratios, self.monitor)

    def _learn(self, tree: Tree) -> None:
        deposit = _DEPOSIT_PER_QUALITY * max(tree.quality, _TINY)
        if tree.quality > self.best.quality:
            high, n_columns = highest_level(deposit, self.evaporation), len(self.gain_ratios)
            low = lowest_level(high, _P_BEST, n_columns, n_columns / 2 * len(tree.forks))
            self._bounds = low, high
        if tree.rank > self.best.rank:
            self.best, self._ties = Tree(tree.quality, tree.forks.copy()), 0
        else:
            self._ties += tree.rank == self.best.rank
        self.trail = self.trail.with_room(2 * len(tree.forks))
        slots = np.empty(len(tree.forks), np.int64)
        reinforce(self.trail, tree.forks, slots, deposit, self.evaporation, *self._bounds)


@kernel
def reinforce(
    trail: SparseTrail,
    forks: np.ndarray,
    slots: np.ndarray,
    amount: float,
    rate: float,
    low: float,
    high: float,
) -> None:
    """Evaporate, and deposit on a tree's edges, within the bounds. A new edge starts at the top."""
    n_edges = 0
    for fork in forks:
        if fork.n_branches:
            slots[n_edges] = claim_edge(trail, fork.key, signed(fork.column), high)
            n_edges += 1
    update(trail, slots[:n_edges], amount, rate, low, high, 0.0)


@kernel
def _send_ants(
    rows: Rows,
    cache: Cache,
    trail: SparseTrail,
    gain_ratios: np.ndarray,
    ant: Ant,
    streams: np.ndarray,
    forks: np.ndarray,
    progress: tuple[int, float, int],
    resumed: bool,
    work: int,
) -> tuple[int, tuple[int, float, int]]:
    """Go on from ``progress``: the ants that are done, and the quality and size of the best tree,
    which is in ``forks``. An ant that is cut short is ``resumed`` by retracing its cached steps."""
    done, best, size = progress
    use = cache.use[0]
    use.patience = work
    while done < len(streams) and use.patience >= 0:
        if not resumed and 4 * max(use.nodes, use.splits) > 3 * len(cache.nodes):
            forget(cache)
        stream, seed = streams[done], streams[done, 0]
        n_twigs = grow(rows, cache, trail, gain_ratios, ant, stream)
        status = n_twigs if n_twigs < 0 else prune(rows, cache, ant, n_twigs)
        if status < 0:
            stream[0] = seed
            return status, (done, best, size)
        use.patience -= n_twigs * (len(gain_ratios) + 32)
        root = ant.twigs[0]
        quality = np.rint(max(1 - root.errors / cache.nodes[0].count, 0.0) / _GRAIN) * _GRAIN
        if quality > best or (quality == best and root.size < size):
            best, size = quality, _finish(cache, ant, forks)
        done, resumed = done + 1, False
    return 0, (done, best, size)


@inline_kernel
def _finish(cache: Cache, ant: Ant, forks: np.ndarray) -> int:
    queue, end = ant.stack, 1
    queue[0] = 0
    for i in range(ant.twigs[0].size):
        twig, fork = ant.twigs[queue[i]], forks[i]
        node, made = cache.nodes[twig.node], cache.splits[twig.split]
        fork.key, fork.branch, fork.column, fork.cut = node.key, node.branch, made.column, made.cut
        fork.first, fork.n_branches, fork.heaviest = end, made.n_branches, made.heaviest
        for branch in range(made.n_branches):
            queue[end + branch] = twig.first + branch
        end += made.n_branches
    return end
