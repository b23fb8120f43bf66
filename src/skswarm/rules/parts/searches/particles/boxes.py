"""What the particle swarms share: a particle stands for a box, which is a run of bins by column."""

import math
from collections.abc import Callable

import numpy as np

from skswarm.core.jit.compiling import kernel
from skswarm.rules.parts.kernels.coverage import TAG, copy_rows, count_classes, set_term
from skswarm.rules.parts.kernels.scoring import Problem, majority, score
from skswarm.rules.parts.protocol import Run, ScoredRule, pruned
from skswarm.rules.parts.searches.admission import admit, batches


def _usable_columns(run: Run) -> np.ndarray:
    """The columns that can divide rows: nominal ones first, and each kind in a new random order.

    Earlier terms are admitted first, and this keeps that from favouring any column for long.
    """
    table = run.table
    columns = run.rng().permutation(np.flatnonzero(table.n_values > table.ordered))
    return columns[np.argsort(table.ordered[columns], kind="stable")]


@kernel
def judge_boxes(
    problem: Problem,
    label: int,
    columns: np.ndarray,
    bounded: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    terms: np.ndarray,
    lengths: np.ndarray,
    qualities: np.ndarray,
) -> None:
    """Build and score a rule for each row of ``starts`` and ``stops``.

    An empty run sets no term. On a ``bounded`` column each end that cuts bins off is a term; on
    another the run is one, and is emptied if it is not admitted.
    """
    for i in range(len(starts)):
        copy_rows(problem.remaining, problem.work[0])
        length = 0
        for j, column in enumerate(columns):
            start, stop, n_bins = max(starts[i, j], 0), stops[i, j], problem.rows.n_bins[column]
            if stop <= start:
                continue
            for side in range(1 + bounded[j]):
                low, high = (0, stop) if side else (start, n_bins if bounded[j] else stop)
                if low == 0 and high >= n_bins:
                    continue
                if length < problem.max_length:
                    set_term(terms[i, length], column, low, high, j)
                    if admit(problem, terms[i, length], label):
                        length += 1
                        continue
                if not bounded[j]:
                    stops[i, j] = 0
        lengths[i], qualities[i] = length, -math.inf
        if length:
            count_classes(problem.rows, problem.work[0], problem.counts)
            qualities[i] = score(problem.quality, problem.counts, problem.totals, label, length)


class BoxScorer:
    """The search for one rule: it scores boxes, and keeps the best.

    A swarm works for one class. If the strategy leaves that open, it is the largest that remains.
    """

    def __init__(self, run: Run, problem: Problem, bounds: bool = True) -> None:
        self.run, self.problem, self.columns = run, problem, _usable_columns(run)
        self.label = int(problem.label)
        if self.label < 0:
            self.label = majority(problem.totals, problem.barred)
        self.n_values = run.table.n_values[self.columns]
        self.bounded = run.table.ordered[self.columns] & bounds
        self.best = ScoredRule(np.empty((0, TAG + 1), np.int64), self.label, -math.inf)
        self._n_evals = self._n_stale = 0

    def judge(self, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """Each box's quality, or -inf if it sets no term. ``terms`` and ``lengths`` get the rules.

        Boxes with fewer columns than the search are of its first ones.
        """
        n, width = starts.shape
        self.terms = np.empty((n, self.problem.max_length, TAG + 1), np.int64)
        self.lengths, qualities = np.zeros(n, np.int64), np.full(n, -math.inf)
        shared = self.problem, self.label, self.columns[:width], self.bounded
        for lot in batches(self.problem, n, width, self.run.monitor):
            arrays = starts, stops, self.terms, self.lengths, qualities
            judge_boxes(*shared, *(array[lot] for array in arrays))
            self._n_evals += lot.stop - lot.start
        return qualities

    def rule(self, row: int) -> np.ndarray:
        return self.terms[row, : self.lengths[row]].copy()

    def enter(self, qualities: np.ndarray) -> None:
        """Keep the best of the boxes last judged, if it is the best so far."""
        row = int(qualities.argmax())
        if qualities[row] > self.best.quality:
            self.best, self._n_stale = ScoredRule(self.rule(row), self.label, qualities[row]), -1

    def iterate(self, step: Callable[[], bool | None], max_iter: int, patience: int | None) -> None:
        """Repeat a step until it returns True, or ``patience`` in a row have brought no gain."""

        def counted() -> tuple[float, int, bool]:
            self._n_evals = 0
            done = bool(step())
            self._n_stale += 1
            done |= self._n_stale >= (patience or math.inf)
            return self.best.quality if len(self.best.terms) else 0.0, self._n_evals, done

        self._n_stale = 0
        self.run.monitor.repeat(counted, max_iter)

    def winner(self) -> ScoredRule | None:
        return pruned(self.problem, self.best.terms, self.label) if len(self.best.terms) else None
