"""Alatas and Akin's search: a chaotic swarm for rules that are both accurate and short."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy.spatial.distance import cdist

from skswarm.core.parameters import SHARE
from skswarm.optimize import LinearInertia, LogisticMap, ParticleSwarm
from skswarm.optimize.continuous.swarm import Swarm
from skswarm.optimize.continuous.velocity import accelerate
from skswarm.rules.model.conditions import format_conditions
from skswarm.rules.parts.kernels.scoring import Problem
from skswarm.rules.parts.measures.qualities import CorrectedConfidence
from skswarm.rules.parts.protocol import Finder, RuleSearch, Run, ScoredRule, pruned
from skswarm.rules.parts.searches.particles.boxes import BoxScorer

_PULL = 2.0


@dataclass(frozen=True)
class ParetoSwarm(RuleSearch):
    """A chaotic swarm with two objectives (Alatas and Akin 2009): the learner's quality measure,
    and comprehensibility, which is one less the share of the columns that a rule uses.

    A particle has two coordinates for each column: whether it has a term, and which bin that names.
    It follows the nearest rule on the Pareto front. The fitted learner gets ``pareto_front_``.

    Parameters
    ----------
    n_particles, max_iter : int
    patience : int or None
        A search has converged after this many iterations without gain in the weighted sum.
    accuracy_weight : float
        The first objective's share in the sum, which picks a search's rule from the front.
    """

    n_particles: int = 50
    max_iter: int = 100
    patience: int | None = 30
    accuracy_weight: float = 0.7

    unused: ClassVar = ("graph", "heuristic", "pheromone")

    _allowed: ClassVar = {"accuracy_weight": SHARE}

    def defaults(self) -> dict[str, Any]:
        return {"quality": CorrectedConfidence()}

    def start(self, run: Run) -> Finder:
        run.attributes["pareto_front_"] = []
        return partial(self._find, run, set())

    def _find(self, run: Run, reported: set[int], problem: Problem) -> ScoredRule | None:
        scorer = BoxScorer(run, problem, bounds=False)
        width, size, n_columns = len(scorer.columns), self.n_particles, len(run.table.bins)
        if not width:
            return None
        front = Front()
        method = ParticleSwarm(
            size, front.follow, LinearInertia(), max_velocity=1.0, draws=LogisticMap()
        )
        box = np.tile([0.0, 1.0], (2 * width, 1))
        search = method.start(box, size * max(self.max_iter, 1), rng=run.rng())

        def step() -> None:
            points = search.ask()
            qualities = scorer.judge(*decode(points, scorer.n_values))
            front.update(scorer, points, qualities)
            valid = scorer.lengths > 0
            qualities[valid] = self._sum(qualities[valid], scorer.lengths[valid] / n_columns)
            scorer.enter(qualities)
            search.tell(-qualities)

        scorer.iterate(step, self.max_iter, self.patience)
        rules = undominated([pruned(problem, rule.terms, rule.label) for rule in front.rules])
        if scorer.label not in reported:
            reported.add(scorer.label)
            run.attributes["pareto_front_"] += [_described(run, problem, rule) for rule in rules]
        sums = [r._replace(quality=self._sum(r.quality, len(r.terms) / n_columns)) for r in rules]
        return max(sums, key=lambda rule: rule.quality, default=None)

    def _sum(self, quality: Any, share_used: Any) -> Any:
        return self.accuracy_weight * quality + (1 - self.accuracy_weight) * (1 - share_used)


def decode(points: np.ndarray, n_values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    width = len(n_values)
    values = np.minimum((points[:, width:] * n_values).astype(np.int64), n_values - 1)
    return values, (values + 1) * (points[:, :width] > 0.5)


def undominated(rules: list[ScoredRule]) -> list[ScoredRule]:
    """From the shortest up, those that are better than every other of their length or less."""
    kept: list[ScoredRule] = []
    for rule in sorted(rules, key=lambda rule: (len(rule.terms), -rule.quality)):
        if not kept or rule.quality > kept[-1].quality:
            kept.append(rule)
    return kept


class Front:
    """The rules that no other has beaten in both objectives, and the points that gave them."""

    def __init__(self) -> None:
        self.rules: list[ScoredRule] = []
        self._points: dict[int, np.ndarray] = {}  # by length
        self._bars = np.array([-np.inf])  # [length]: what a rule must beat; the last is for longer

    def update(self, scorer: BoxScorer, points: np.ndarray, qualities: np.ndarray) -> None:
        for row in np.flatnonzero(qualities > self._bars.take(scorer.lengths, mode="clip")):
            length, quality = scorer.lengths[row], qualities[row]
            if quality > self._bars.take(length, mode="clip"):
                rule = ScoredRule(scorer.rule(int(row)), scorer.label, quality)
                self.rules, self._points[length] = undominated([*self.rules, rule]), points[row]
                self._bars = np.full(len(self.rules[-1].terms) + 1, -np.inf)
                for kept in self.rules:
                    self._bars[len(kept.terms) :] = kept.quality

    def follow(self, swarm: Swarm, inertia: float) -> np.ndarray:
        """A velocity rule. Until there is a front, a particle follows only its own best."""
        x, guides, leaders = swarm.positions, swarm.best_positions, np.arange(swarm.n_members)
        if self.rules:
            points = np.array([self._points[len(rule.terms)] for rule in self.rules])
            guides = np.concatenate([guides, points])
            leaders = len(x) + cdist(x, points, "sqeuclidean").argmin(axis=1)
        draws = swarm.random(2, *x.shape)
        accelerate(swarm.velocities, x, guides, leaders, draws, float(inertia), _PULL, _PULL)
        return swarm.velocities


def _described(run: Run, problem: Problem, rule: ScoredRule) -> dict[str, Any]:
    return {
        "prediction": run.classes.tolist()[rule.label],
        "conditions": format_conditions(run.table.conditions(rule.terms)),
        "accuracy": float(rule.quality),
        "comprehensibility": 1 - len(rule.terms) / len(run.table.bins),
        "coverage": float(run.table.size(run.table.cover(rule.terms, problem.remaining))),
    }
