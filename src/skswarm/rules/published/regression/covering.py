"""Sequential covering, with a colony for each rule."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from skswarm.core.data.binning import fit_bins
from skswarm.core.jit.random import spawn_streams
from skswarm.core.jit.threads import Map
from skswarm.optimize.pheromone import Multiplicative, Solution, Trail
from skswarm.rules.base import MAX_RULES
from skswarm.rules.index.binning import MAX_BINS
from skswarm.rules.index.vocabulary import Vocabulary
from skswarm.rules.model.conditions import Condition
from skswarm.rules.parts.monitor import MiningMonitor
from skswarm.rules.published.regression.ant import CUT, Remaining, Scratch, build_rule
from skswarm.rules.training import RegressionData

# The trail has an entry for each pair.
MAX_VERTICES = 3_000


@dataclass(frozen=True)
class CoveringSettings:
    n_ants: int
    max_iter: int
    patience: int | None
    error_weight: float
    min_rows: float
    max_uncovered: float


def cover(
    data: RegressionData,
    settings: CoveringSettings,
    monitor: MiningMonitor,
    seed: np.random.SeedSequence,
    map_: Map,
) -> tuple[list[tuple[tuple[Condition, ...], float]], np.ndarray]:
    """Each rule's conditions and mean, with the default last; and the others' pheromone."""
    table = data.table
    weights = np.ones(len(table)) if data.weights is None else data.weights
    bins = [fit_bins(*table.column(name), data.weights, MAX_BINS) for name in table.names]
    codes = np.array([b.encode(cells) for b, cells in zip(bins, table.arrays, strict=True)])
    vocabulary, n_bins = Vocabulary(bins, flags=data.flags), np.array([b.n_bins for b in bins])
    vertices = _vertices(vocabulary, codes, weights, settings.min_rows)
    streams, rows = spawn_streams(seed, settings.n_ants), np.arange(len(table))
    rules: list[tuple[tuple[Condition, ...], float]] = []
    pheromone = []

    def mean(rows: np.ndarray) -> float:
        return float(np.average(data.values[rows], weights=weights[rows]))

    while len(vertices) and len(rules) < MAX_RULES - 1 and not monitor.stopped:
        spread = np.ptp(data.values[rows])
        if weights[rows].sum() < settings.max_uncovered or spread == 0:
            break
        deviations = (data.values[rows] - mean(rows)) / spread
        moments = weights[rows, None] * deviations[:, None] ** np.arange(3)
        left = np.ascontiguousarray(codes[:, rows])
        remaining = Remaining(
            left, n_bins, moments, vertices, settings.min_rows, settings.error_weight
        )
        path, levels = _best_path(remaining, settings, monitor, streams, map_)
        conditions = tuple(
            vocabulary.condition((int(vertices[vertex, 0]), operator, 1, named))
            for vertex, operator, named in path
        )
        covered = np.ones(len(rows), bool)
        for condition in conditions:
            covered &= condition.holds(table)[rows]
        if covered.all():
            break
        rules.append((conditions, mean(rows[covered])))
        pheromone.append(np.bincount(vertices[:, 0], levels / levels.sum(), len(bins)))
        rows = rows[~covered]
    return [*rules, ((), mean(rows))], np.reshape(pheromone, (len(rules), len(bins)))


def _vertices(
    vocabulary: Vocabulary, codes: np.ndarray, weights: np.ndarray, least: float
) -> np.ndarray:
    vertices = []
    for column, bins in enumerate(vocabulary.bins):
        sizes = np.bincount(codes[column], weights, bins.n_bins)[: bins.n_bins - 1]
        named = np.flatnonzero(sizes >= least) if bins.column.kind == "nominal" else [CUT]
        vertices += [(column, name) for name in named]
    if len(vertices) > MAX_VERTICES:
        raise ValueError(
            f"The table has {len(vertices):,} ordered columns and common categories, and "
            f"AntMinerReg's limit is {MAX_VERTICES:,}. SwarmRuleRegressor has none."
        )
    return np.array(vertices, np.int64).reshape(-1, 2)


def _best_path(
    remaining: Remaining,
    settings: CoveringSettings,
    monitor: MiningMonitor,
    streams: np.ndarray,
    map_: Map,
) -> tuple[list[list[int]], np.ndarray]:
    """The best ant's steps, and the pheromone on the edges into each vertex."""
    n = len(remaining.vertices)
    trail = Trail(Multiplicative(by_row=True), (n + 1, n), rng=0)
    best = last = Solution(np.zeros(0, np.intp), np.inf, 0.0, [])
    n_ties = n_repeats = 0

    def step() -> tuple[float, int, bool]:
        nonlocal best, last, n_ties, n_repeats
        leader = min(map_(partial(_send, remaining, trail.levels), streams), key=lambda a: a.cost)
        trail.learn([leader])
        if leader.cost < best.cost:
            best, n_ties = leader, 0
        else:
            n_ties += leader.cost == best.cost
        last, n_repeats = leader, (n_repeats + 1) * (leader.cost == last.cost)
        converged = settings.patience is not None and max(n_ties, n_repeats) > settings.patience
        return best.quality, len(streams), converged

    monitor.repeat(step, settings.max_iter)
    return best.x, trail.levels.sum(axis=0)


def _send(remaining: Remaining, levels: np.ndarray, stream: np.ndarray) -> Solution:
    scratch = Scratch.of(remaining)
    length = build_rule(remaining, levels, stream, scratch)
    visited, n = scratch.path[:length, 0], levels.shape[1]
    quality = float(scratch.qualities[length - 1]) if length else 0.0
    edges = np.append(n, visited)[:-1] * n + visited
    return Solution(edges, -quality, quality, scratch.path[:length].tolist())
