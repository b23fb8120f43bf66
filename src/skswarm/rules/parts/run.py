"""One fit: what its parts share."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from skswarm.core.jit.random import spawn_streams
from skswarm.core.jit.threads import Map
from skswarm.rules.parts.binned import BinnedTable
from skswarm.rules.parts.heuristics import NoHeuristic
from skswarm.rules.parts.judging import ANY_CLASS, Problem, assess, prune
from skswarm.rules.parts.monitor import MiningMonitor
from skswarm.rules.parts.protocol import Found, Mined, Parts
from skswarm.rules.parts.qualities import as_quality
from skswarm.rules.training import ClassificationData


@dataclass
class Run:
    data: ClassificationData
    classes: np.ndarray
    table: BinnedTable
    parts: Parts
    min_size: float
    max_rules: int  # without the default rule
    max_length: int  # in terms
    monitor: MiningMonitor
    seed: np.random.SeedSequence
    map: Map
    training: np.ndarray
    validation: np.ndarray | None = None
    attributes: dict[str, Any] = field(default_factory=dict)  # to be set on the estimator

    def streams(self, count: int) -> np.ndarray:
        """New random streams for kernels, one a row."""
        return spawn_streams(self.seed, count)

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed.spawn(1)[0])

    def problem(
        self, remaining: np.ndarray, label: int = ANY_CLASS, barred: int = ANY_CLASS
    ) -> Problem:
        """A problem with its own copy of the rows, and its own working space."""
        parts = self.parts
        return Problem(
            rows=self.table.index,
            remaining=remaining.copy(),
            totals=self.table.counts(remaining),
            label=int(label),
            barred=int(barred),
            min_size=self.min_size,
            max_length=self.max_length,
            quality=parts.quality.measure(),
            pruner=parts.pruner.kind,
            pruning=as_quality(parts.pruner.quality or parts.quality).measure(),
            heuristic=(parts.heuristic or NoHeuristic()).address(),
            work=np.empty((3, len(remaining)), np.uint64),
            counts=np.empty(self.table.n_classes),
        )

    def decided(self, mined: Mined, rows: np.ndarray) -> np.ndarray:
        """The class counts of those of ``rows`` that each rule of a list decides, default last."""
        counts = []
        for rule in mined.rules:
            cover = self.table.cover(rule.terms, rows)
            counts.append(self.table.counts(cover))
            rows = rows ^ cover
        return np.array([*counts, self.table.counts(rows)])


def pruned(problem: Problem, terms: np.ndarray, label: int) -> Found:
    """Prune and score a copy of a rule, from Python."""
    terms = np.array(terms, np.int64, order="C")
    length = prune(problem, terms, len(terms), int(label))
    quality, label, _ = assess(problem, terms, length, int(label))
    return Found(terms[:length], label, quality)
