"""Holden and Freitas's hybrids: pheromone for the categories, and flying bounds for the rest."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from skswarm.core.jit.compiling import kernel
from skswarm.optimize.choice import choose
from skswarm.optimize.continuous.particle_swarm import ParticleSwarm
from skswarm.optimize.continuous.swarm import find_leaders, read_neighbours
from skswarm.optimize.continuous.topology import VonNeumann
from skswarm.rules.parts.discretizers import FineBins
from skswarm.rules.parts.kernels.coverage import START, TAG
from skswarm.rules.parts.kernels.scoring import Problem, fill_heuristics
from skswarm.rules.parts.measures.heuristics import DensityHeuristic
from skswarm.rules.parts.measures.qualities import SupportedLaplace
from skswarm.rules.parts.protocol import Finder, RuleSearch, Run, ScoredRule
from skswarm.rules.parts.searches.particles.boxes import BoxScorer

OFF = -1
_FIRST_OFF_LEVEL = 0.1
_LEAST_LEVEL = 0.01


@dataclass(frozen=True)
class _Hybrid(RuleSearch):
    n_particles: int = 100
    max_iter: int = 100
    patience: int | None = None

    def start(self, run: Run) -> Finder:
        return partial(self._find, run)

    def _find(self, run: Run, problem: Problem) -> ScoredRule | None:
        scorer = BoxScorer(run, problem)
        if not len(scorer.columns) or not problem.totals[scorer.label]:
            return None
        levels, shares = self._search(scorer), np.zeros(len(run.table.bins))
        shares[scorer.columns[: len(levels)]] = levels / (levels.sum() or 1)
        found = scorer.winner()
        return found and found._replace(pheromone=shares)

    def _search(self, scorer: BoxScorer) -> np.ndarray:
        """Gives the pheromone on each nominal column's terms."""
        raise NotImplementedError


@dataclass(frozen=True)
class PheromoneSwarm(_Hybrid):
    """PSO/ACO's search (Holden and Freitas 2005), on a von Neumann grid.

    For each nominal column a particle has pheromone on every value and on "no term", and draws
    one in proportion to pheromone × heuristic. The choices of its own best rule and of its best
    neighbour's gain by those rules' quality. For each ordered column the same particle has a lower
    and an upper bound, which fly as in a constricted swarm.

    Parameters
    ----------
    n_particles, max_iter : int
    patience : int or None
        A search has converged after this many iterations without gain.
    """

    unused: ClassVar = ("graph", "pheromone")
    has_pheromone: ClassVar = True

    def defaults(self) -> dict[str, Any]:
        return {"heuristic": DensityHeuristic(), "discretizer": FineBins()}

    def _search(self, scorer: BoxScorer) -> np.ndarray:
        trails = ValueTrails(_heuristics(scorer), self.n_particles, scorer.run.streams(1)[0])
        bounds = _Bounds(scorer, self, scorer.problem.remaining) if scorer.bounded.any() else None

        def step() -> None:
            values = trails.draw()
            if bounds is None:
                qualities = scorer.judge(values, stops := values + 1)
            else:
                qualities, stops = bounds.judge(values)
            scorer.enter(qualities)
            trails.learn(stops - 1, qualities)

        scorer.iterate(step, self.max_iter, self.patience)
        return 1 - trails.levels[:, trails.first[:-1]].mean(axis=0)


@dataclass(frozen=True)
class SeededSwarm(_Hybrid):
    """PSO/ACO2's search (Holden and Freitas 2008), on a von Neumann grid.

    Each particle is seeded with a row of the class, and its pheromone says for each nominal column
    whether to ask for the seed's value. Then a constricted swarm, started around rows that the best
    rule covers, adds bounds on the ordered columns.

    Parameters
    ----------
    n_particles, max_iter : int
        Of each of the two swarms.
    patience : int or None
        A swarm has converged after this many iterations without gain.
    """

    unused: ClassVar = ("graph", "heuristic", "pheromone")
    has_pheromone: ClassVar = True

    def defaults(self) -> dict[str, Any]:
        return {"quality": SupportedLaplace(), "discretizer": FineBins()}

    def _search(self, scorer: BoxScorer) -> np.ndarray:
        run, remaining, nominal = scorer.run, scorer.problem.remaining, ~scorer.bounded
        seeds = _seed_rows(scorer, remaining, self.n_particles)[:, nominal]
        trails = SeedTrails(seeds, run.rng())

        def choose_categories() -> None:
            values = trails.draw()
            qualities = scorer.judge(values, stops := values + 1)
            scorer.enter(qualities)
            trails.learn(stops - 1, qualities)

        if nominal.any():
            scorer.iterate(choose_categories, self.max_iter, self.patience)
        if scorer.bounded.any() and not run.monitor.stopped:
            terms, values = scorer.best.terms, np.full(seeds.shape, OFF)
            values[:, terms[:, TAG]] = terms[:, START]
            bounds = _Bounds(scorer, self, run.table.cover(terms, remaining))
            scorer.iterate(
                lambda: scorer.enter(bounds.judge(values)[0]), self.max_iter, self.patience
            )
        return trails.on.mean(axis=0)


class _Memory:
    """Each particle's best categories, with ``OFF`` for no term, and who informs it."""

    def __init__(self, bests: np.ndarray) -> None:
        n = len(bests)
        self.bests, self.costs = bests, np.full(n, np.inf)
        self.neighbours = read_neighbours(VonNeumann().layout(n), n)
        self.leaders = np.empty(n, np.int64)

    def remember(self, values: np.ndarray, qualities: np.ndarray) -> np.ndarray:
        """Update the bests and the leaders. Gives a column of what each best may deposit."""
        improved = -qualities < self.costs
        self.bests[improved], self.costs[improved] = values[improved], -qualities[improved]
        find_leaders(self.neighbours, self.costs, self.leaders)
        return np.maximum(-self.costs, 0)[:, None]


@kernel
def draw_values(
    weights: np.ndarray, first: np.ndarray, stream: np.ndarray, values: np.ndarray
) -> None:
    for i in range(len(values)):
        for j in range(values.shape[1]):
            values[i, j] = max(choose(weights[i, first[j] : first[j + 1]], 0.0, stream), 0) - 1


class ValueTrails(_Memory):
    """``levels[particle]`` holds, from ``first[column]``, the pheromone of OFF and each value."""

    def __init__(self, heuristics: list[np.ndarray], n_particles: int, stream: np.ndarray) -> None:
        super().__init__(np.full((n_particles, len(heuristics)), OFF))
        self.sizes = np.array(list(map(len, heuristics)), np.int64)
        self.first = np.append(0, np.cumsum(self.sizes))
        self.heuristics, self.stream = np.concatenate([[], *heuristics]), stream
        levels = np.repeat((1 - _FIRST_OFF_LEVEL) / (self.sizes - 1), self.sizes)
        levels[self.first[:-1]] = _FIRST_OFF_LEVEL
        self.levels = np.tile(levels, (n_particles, 1))

    def draw(self) -> np.ndarray:
        values = np.empty_like(self.bests)
        draw_values(self.levels * self.heuristics, self.first, self.stream, values)
        return values

    def learn(self, values: np.ndarray, qualities: np.ndarray) -> None:
        if not len(self.sizes):
            return
        gains, own = 1 + self.remember(values, qualities), np.arange(len(values))
        for guides in own, self.leaders:
            self.levels[own[:, None], self.first[:-1] + 1 + self.bests[guides]] *= gains[guides]
        totals = np.add.reduceat(self.levels, self.first[:-1], axis=1)
        self.levels /= np.repeat(totals, self.sizes, axis=1)


class SeedTrails(_Memory):
    """``on[particle, column]`` is the pheromone of the seed's value, and the rest is OFF's."""

    def __init__(self, seeds: np.ndarray, rng: np.random.Generator) -> None:
        self.seeds, self.rng = np.ascontiguousarray(seeds), rng
        super().__init__(self.seeds.copy())
        self.on = rng.uniform(_LEAST_LEVEL, 1 - _LEAST_LEVEL, seeds.shape)

    def draw(self) -> np.ndarray:
        return np.where(self.rng.random(self.on.shape) < self.on, self.seeds, OFF)

    def learn(self, values: np.ndarray, qualities: np.ndarray) -> None:
        deposits = self.remember(values, qualities)
        led = self.bests[self.leaders]
        for_on = (led != OFF) & ((self.bests != OFF) | (led == self.seeds))
        on = (self.on + deposits * for_on) / (1 + deposits)
        self.on = np.clip(on, _LEAST_LEVEL, 1 - _LEAST_LEVEL)


class _Bounds:
    """A constricted swarm of lower and upper bounds, in bins. One beyond the range sets no term."""

    def __init__(self, scorer: BoxScorer, settings: _Hybrid, rows: np.ndarray) -> None:
        self.scorer, self.n_bins = scorer, scorer.n_values[scorer.bounded]
        rng, n, size = scorer.run.rng(), self.n_bins, int(settings.n_particles)
        seeds = _seed_rows(scorer, rows, size)[:, scorer.bounded]
        below, above = np.where(seeds == OFF, 1.0, rng.random((2, *seeds.shape))) * n
        middles = np.where(seeds == OFF, 0, seeds + 0.5)
        self.search = ParticleSwarm(size, topology=VonNeumann()).start(
            np.column_stack([np.append(-n, 0 * n), np.append(n, 2 * n)]),
            max_evals=size * max(settings.max_iter, 1),
            x0=np.hstack([middles - below, middles + above]),
            rng=rng,
        )

    def judge(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Fly, and score the bounds with these categories. Also gives the categories' stops."""
        points, width = self.search.ask().astype(np.int64), len(self.n_bins)
        starts = np.concatenate([values, points[:, :width]], axis=1)
        stops = np.concatenate([values + 1, np.minimum(points[:, width:] + 1, self.n_bins)], axis=1)
        qualities = self.scorer.judge(starts, stops)
        self.search.tell(-qualities)
        return qualities, stops[:, : values.shape[1]]


def _seed_rows(scorer: BoxScorer, rows: np.ndarray, count: int) -> np.ndarray:
    """The bins of random rows of the class, with OFF where no term could name a cell."""
    table = scorer.run.table
    drawn = scorer.run.rng().choice(table.positions(table.of_class(scorer.label, rows)), count)
    codes = table.index.codes[np.ix_(scorer.columns, drawn)].T.astype(np.int64)
    return np.where(codes < scorer.n_values, codes, OFF)


def _heuristics(scorer: BoxScorer) -> list[np.ndarray]:
    """For each nominal column, the heuristic value of no term and of each value."""
    problem, heuristics = scorer.problem, []
    for column in scorer.columns[~scorer.bounded]:
        counts = np.vstack([problem.totals, scorer.run.table.bin_counts(problem.remaining, column)])
        heuristics.append(np.empty(len(counts) - 2))
        fill_heuristics(problem.heuristic, counts[:-2], scorer.label, heuristics[-1])
    return heuristics
