"""Alatas and Akin's search: a chaotic swarm for rules that are both accurate and short."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy.spatial.distance import cdist

from skswarm.core.jit.compiling import kernel
from skswarm.core.parameters import SHARE, check_parameters
from skswarm.optimize import LinearInertia, LogisticMap, ParticleSwarm
from skswarm.optimize.continuous.swarm import Swarm
from skswarm.optimize.continuous.velocity import accelerate
from skswarm.rules.formats.text import format_conditions
from skswarm.rules.parts.judging import Problem
from skswarm.rules.parts.particles.boxes import Contest, usable_columns
from skswarm.rules.parts.particles.swarm_search import SWARM_SETTINGS
from skswarm.rules.parts.protocol import Finder, Found, RuleSearch
from skswarm.rules.parts.qualities import Formula, R
from skswarm.rules.parts.run import Run, pruned

_PULL = 2.0


@kernel
def _corrected_confidence(tp: R, fp: R, fn: R, tn: R, c: R, n: R, a: R, b: R) -> R:
    return (tp - 0.5) / (tp + fp)


@dataclass(frozen=True)
class CorrectedConfidence(Formula):
    """(tp − 0.5) / (tp + fp), which Alatas and Akin call accuracy."""

    formula = _corrected_confidence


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

    def __post_init__(self) -> None:
        check_parameters(self, {**SWARM_SETTINGS, "accuracy_weight": SHARE})

    def defaults(self) -> dict[str, Any]:
        return {"quality": CorrectedConfidence()}

    def start(self, run: Run) -> Finder:
        run.attributes["pareto_front_"] = []
        return partial(self._find, run, set())

    def _find(self, run: Run, reported: set[int], problem: Problem) -> Found | None:
        contest = Contest(run, problem, usable_columns(run), bounds=False)
        width, size, n_columns = len(contest.columns), self.n_particles, len(run.table.bins)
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
            qualities = contest.judge(*decode(points, contest.n_values))
            front.update(contest, points, qualities)
            valid = contest.lengths > 0
            qualities[valid] = self._sum(qualities[valid], contest.lengths[valid] / n_columns)
            contest.enter(qualities)
            search.tell(-qualities)

        contest.iterate(step, self.max_iter, self.patience)
        rules = undominated([pruned(problem, rule.terms, rule.label) for rule in front.rules])
        if contest.label not in reported:
            reported.add(contest.label)
            run.attributes["pareto_front_"] += [_described(run, problem, rule) for rule in rules]
        sums = [r._replace(quality=self._sum(r.quality, len(r.terms) / n_columns)) for r in rules]
        return max(sums, key=lambda rule: rule.quality, default=None)

    def _sum(self, quality: Any, share_used: Any) -> Any:
        return self.accuracy_weight * quality + (1 - self.accuracy_weight) * (1 - share_used)


def decode(points: np.ndarray, n_values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    width = len(n_values)
    values = np.minimum((points[:, width:] * n_values).astype(np.int64), n_values - 1)
    return values, (values + 1) * (points[:, :width] > 0.5)


def undominated(rules: list[Found]) -> list[Found]:
    """From the shortest up, those that are better than every other of their length or less."""
    kept: list[Found] = []
    for rule in sorted(rules, key=lambda rule: (len(rule.terms), -rule.quality)):
        if not kept or rule.quality > kept[-1].quality:
            kept.append(rule)
    return kept


class Front:
    """The rules that no other has beaten in both objectives, and the points that gave them."""

    def __init__(self) -> None:
        self.rules: list[Found] = []
        self._points: dict[int, np.ndarray] = {}  # by length
        self._bars = np.array([-np.inf])  # [length]: what a rule must beat; the last is for longer

    def update(self, contest: Contest, points: np.ndarray, qualities: np.ndarray) -> None:
        for row in np.flatnonzero(qualities > self._bars.take(contest.lengths, mode="clip")):
            length, quality = contest.lengths[row], qualities[row]
            if quality > self._bars.take(length, mode="clip"):
                rule = Found(contest.rule(int(row)), contest.label, quality)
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


def _described(run: Run, problem: Problem, rule: Found) -> dict[str, Any]:
    return {
        "prediction": run.classes.tolist()[rule.label],
        "conditions": format_conditions(run.table.conditions(rule.terms)),
        "accuracy": float(rule.quality),
        "comprehensibility": 1 - len(rule.terms) / len(run.table.bins),
        "coverage": float(run.table.size(run.table.cover(rule.terms, problem.remaining))),
    }
