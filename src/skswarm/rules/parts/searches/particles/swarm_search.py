"""Sousa's rule search: any optimiser, on a rule written as real numbers or as bits."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from skswarm.core.parameters import (
    SEARCH_PARAMETERS,
    SHARE,
    Allowed,
    optional,
)
from skswarm.optimize.training import ANY_OPTIMIZER, budget, sized
from skswarm.rules.parts.kernels.scoring import Problem
from skswarm.rules.parts.protocol import Finder, Parts, RuleSearch, Run, ScoredRule
from skswarm.rules.parts.searches.particles.boxes import BoxScorer

_THRESHOLD = Allowed("above 0, and 1 at most", lambda v: SHARE.accepts(v) and v > 0)


@dataclass(frozen=True)
class SwarmSearch(RuleSearch):
    """An optimiser searches for a rule, as in Sousa, Silva and Neves (2004).

    With real numbers, a column has a coordinate from 0 to 1. Its values share the stretch below
    ``threshold``, and the rest means no term. An ordered column has another, for the radius of an
    interval around that value. With a binary optimiser, a column has a bit that means no term, and
    the bits of one value or, if it is ordered, of an interval's two ends.

    Parameters
    ----------
    optimizer : str or optimiser
        Any of ``skswarm.optimize``'s.
    n_particles : int or None
        None is the optimiser's own number.
    max_iter : int
        The most rounds of ask and tell in one search.
    patience : int or None
        A search has converged after this many rounds without gain.
    threshold : float
    """

    optimizer: Any = "cpso"
    n_particles: int | None = 25
    max_iter: int = 200
    patience: int | None = 30
    threshold: float = 0.1

    unused: ClassVar = ("graph", "heuristic", "pheromone")

    _allowed: ClassVar = {
        "optimizer": ANY_OPTIMIZER,
        "n_particles": optional(SEARCH_PARAMETERS["n_particles"]),
        "threshold": _THRESHOLD,
    }

    def check(self, parts: Parts) -> None:
        sized(self.optimizer, self.n_particles)

    def start(self, run: Run) -> Finder:
        return partial(self._find, run)

    def _find(self, run: Run, problem: Problem) -> ScoredRule | None:
        scorer = BoxScorer(run, problem)
        if not len(scorer.columns):
            return None
        method, shape = sized(self.optimizer, self.n_particles), (scorer.n_values, scorer.bounded)
        code = BitCode(*shape) if method.is_binary else RealCode(*shape, self.threshold)
        box = np.tile([0.0, 1.0], (code.size, 1))
        search = method.start(box, budget(method, self.max_iter), rng=run.rng())

        def step() -> bool:
            qualities = scorer.judge(*code.boxes(search.ask()))
            scorer.enter(qualities)
            search.tell(-qualities)
            return search.done and search.n_iter < self.max_iter

        scorer.iterate(step, self.max_iter, self.patience)
        return scorer.winner()


class RealCode:
    """A centre for each column, and then a radius for each ordered one."""

    def __init__(self, n_values: np.ndarray, ordered: np.ndarray, threshold: float) -> None:
        self.n_values, self.ordered, self.threshold = n_values, ordered, float(threshold)
        self.size = len(ordered) + int(ordered.sum())

    def boxes(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        n, width = self.n_values, len(self.ordered)
        centres = np.minimum(points[:, :width], self.threshold) / self.threshold
        radii = np.zeros_like(centres)
        radii[:, self.ordered] = points[:, width:] / 2
        starts = (np.maximum(centres - radii, 0) * n).astype(np.int64)
        stops = np.minimum(((centres + radii) * n).astype(np.int64) + 1, n)
        return starts, stops * (centres < 1)


class BitCode:
    """A bit of indifference for each column, then a number for each, then another for each
    ordered one. Numbers have their lowest bit first, and wrap round past the last value."""

    def __init__(self, n_values: np.ndarray, ordered: np.ndarray) -> None:
        self.ordered, self.moduli = ordered, np.append(n_values, n_values[ordered])
        n_bits = np.ceil(np.log2(1 + self.moduli)).astype(np.int64)
        self.first_bits = np.cumsum(n_bits) - n_bits
        self.places = 2.0 ** (np.arange(n_bits.sum()) - np.repeat(self.first_bits, n_bits))
        self.size = len(ordered) + len(self.places)

    def boxes(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        width = len(self.ordered)
        numbers = np.add.reduceat(points[:, width:] * self.places, self.first_bits, axis=1)
        values = numbers.astype(np.int64) % self.moduli
        one, other = values[:, :width], values[:, :width].copy()
        other[:, self.ordered] = values[:, width:]
        return np.minimum(one, other), (np.maximum(one, other) + 1) * (points[:, :width] == 0)
