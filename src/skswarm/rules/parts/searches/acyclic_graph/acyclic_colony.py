"""AntMiner+'s search for one rule."""

import numpy as np

from skswarm.optimize.pheromone import MaxMin, Solution, Trail
from skswarm.rules.parts.kernels.coverage import COLUMN, TAG, cover_rule
from skswarm.rules.parts.kernels.scoring import Problem
from skswarm.rules.parts.protocol import Run, ScoredRule, pruned
from skswarm.rules.parts.searches.acyclic_graph.layers import (
    CLASS,
    FIRST_COLUMN,
    Layers,
    penalised_quality,
    walk,
)
from skswarm.rules.parts.searches.admission import batches
from skswarm.rules.parts.searches.ant_colony import AntColony

_DEPOSIT = 0.1  # of a rule's quality


class AcyclicColony:
    def __init__(self, run: Run, problem: Problem, layers: Layers) -> None:
        assert isinstance(run.parts.search, AntColony)
        assert run.parts.pheromone
        self.run, self.settings, self.problem, self.layers = run, run.parts.search, problem, layers
        sizes = np.diff(layers.first_vertex)
        self.trail = Trail(
            run.parts.pheromone,
            int(layers.first_edge[-1]),
            quality=_DEPOSIT,
            n_steps=len(sizes),
            n_options=sizes.mean(),
            rng=run.rng(),
        )
        self.stream, self.weights = run.streams(1)[0], np.empty(sizes.max())
        self.paths = np.zeros((2, len(sizes)), np.int64)
        self.n_iter = self.n_alike = 0
        self.last: Solution | None = None

    def search(self) -> ScoredRule | None:
        self.run.monitor.repeat(self._step, self.settings.max_iter)
        if self.trail.best.x is None:
            return None
        return self.trail.best.x._replace(pheromone=self._pheromone_by_column())

    def _step(self) -> tuple[float, int, bool]:
        quality, n_ants = self._send_ants()
        self.n_iter += 1
        done = quality == -np.inf and self.trail.best.x is None
        if quality > -np.inf:
            done = self._learn(self._pruned(self.paths[1]))
        return 0.0 if self.trail.best.x is None else -self.trail.best.cost, n_ants, done

    def _send_ants(self) -> tuple[float, int]:
        best, greediness = -np.inf, float(self.settings.choice.greediness)
        n_steps = self.trail.n_steps + len(self.layers.terms) // 8
        for lot in batches(self.problem, self.settings.n_ants, n_steps, self.run.monitor):
            scratch = self.stream, self.weights, self.paths
            n_ants = int(lot.stop - lot.start)
            best = walk(
                self.problem, self.layers, self.trail.flat, n_ants, greediness, *scratch, best
            )
        return best, int(lot.stop)

    def _pruned(self, path: np.ndarray) -> Solution:
        """The ant's pruned rule, on the path that leaves out what was pruned."""
        layers, problem = self.layers, self.problem
        terms, label, *_ = pruned(problem, layers.rule(path), layers.labels[path[CLASS]])
        vertices, path = terms[:, TAG], np.append(path[:FIRST_COLUMN], 0 * path[FIRST_COLUMN:])
        visited = np.searchsorted(layers.first_vertex, vertices, side="right") - 1
        path[visited] = vertices - layers.first_vertex[visited]
        cover_rule(problem.rows, problem.remaining, terms, len(terms), problem.work[0])
        n_against = int(layers.against[path[CLASS], vertices].sum())
        quality = penalised_quality(problem, label, len(terms), n_against)
        deposit = _DEPOSIT * max(quality, 0.0)
        return Solution(layers.edges(path), -quality, deposit, ScoredRule(terms, label, quality))

    def _learn(self, ant: Solution) -> bool:
        """Lay an ant's pheromone, and say whether the colony has converged."""
        trail, settings = self.trail, self.settings
        tied = ant.cost == trail.best.cost
        if tied:  # many paths give one quality, and a trail that they shared would never settle
            ant = trail.best
        if settings.convergence == "repeats":
            same = self.last is not None and np.array_equal(ant.x.terms, self.last.x.terms)
            self.n_alike, self.last = self.n_alike * same + 1, ant
        else:
            self.n_alike = 0 if ant.cost < trail.best.cost else self.n_alike + tied
        trail.learn([ant], self.n_iter / settings.max_iter)
        if settings.patience and self.n_alike >= settings.patience:
            return True
        return isinstance(trail.policy, MaxMin) and trail.policy.converged(trail)

    def _pheromone_by_column(self) -> np.ndarray:
        """Of the pheromone on the edges that lead to terms, each column's share."""
        layers, shares = self.layers, np.zeros(len(self.run.table.bins))
        for layer in range(FIRST_COLUMN, self.trail.n_steps):
            first, stop = layers.first_vertex[layer : layer + 2]
            levels = self.trail.flat[slice(*layers.first_edge[layer : layer + 2])]
            shares[layers.terms[first + 1, COLUMN]] += levels.reshape(-1, stop - first)[:, 1:].sum()
        return shares / (shares.sum() or 1)
