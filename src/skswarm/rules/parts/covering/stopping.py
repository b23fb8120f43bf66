"""Stopping rules: when few rows are left, or when more rules do harm on held-out rows."""

from dataclasses import dataclass
from numbers import Real
from typing import ClassVar

import numpy as np

from skswarm.core.parameters import PROPER_SHARE, Allowed, optional, whole
from skswarm.rules.base import as_rows
from skswarm.rules.parts.protocol import Run, SearchResult, StoppingRule

ROWS_OR_SHARE = Allowed(
    "a number of rows, or a share below 1", lambda v: isinstance(v, Real) and 0 <= float(v) < 1e300
)


@dataclass(frozen=True)
class Uncovered(StoppingRule):
    """Stop once no more than ``most`` rows are uncovered; below one, it is a share of them."""

    most: float = 10

    _allowed: ClassVar = {"most": ROWS_OR_SHARE}

    def max_uncovered(self, run: Run, size: float) -> float:
        return as_rows(self.most, size)


_SMALL_TABLE_UNCOVERED = 0.01


@dataclass(frozen=True)
class EarlyStopping(StoppingRule):
    """Hold rows out, stop when rules no longer help on them, and keep the list that did best.

    Parameters
    ----------
    validation_fraction : float
        The share of each class that is held out.
    patience : int
        Stop after this many rules in a row that bring no new lowest error.
    min_samples : int or None
        A smaller table holds nothing out, and is covered until 1% of it is left. With None, no
        table does.
    """

    validation_fraction: float = 1 / 3
    patience: int = 5
    min_samples: int | None = 250

    _allowed: ClassVar = {
        "patience": whole(1),
        "min_samples": optional(whole(0)),
        "validation_fraction": PROPER_SHARE,
    }

    def max_uncovered(self, run: Run, size: float) -> float:
        return _SMALL_TABLE_UNCOVERED * size if run.validation is None else 0.0

    def hold_out(self, run: Run) -> np.ndarray | None:
        table, rng = run.table, run.rng()
        if self.min_samples is None or table.size(run.training) < self.min_samples:
            return None
        held = []
        for label in range(table.n_classes):
            rows = rng.permutation(table.positions(table.of_class(label, run.training)))
            held.append(rows[: int(len(rows) * self.validation_fraction)])
        return table.bitset(np.concatenate(held)) if any(map(len, held)) else None

    def enough(self, run: Run, result: SearchResult) -> bool:
        return len(result.rules) - self.keep(run, result) >= self.patience

    def keep(self, run: Run, result: SearchResult) -> int:
        if run.validation is None:
            return len(result.rules)
        decided, ends = run.decided(result, run.validation), np.arange(len(result.rules) + 1)
        defaults = np.full(len(ends), result.default)
        if getattr(run.parts.strategy, "rule_class", None) != "minority":
            defaults = _left_by_each_prefix(run.decided(result, run.training)).argmax(axis=1)
            defaults[-1] = result.default
        by_rules = np.cumsum([0, *(decided[i, rule.label] for i, rule in enumerate(result.rules))])
        right = by_rules + _left_by_each_prefix(decided)[ends, defaults]
        return int(np.argmax(right >= right.max() * (1 - 1e-12)))


def _left_by_each_prefix(decided: np.ndarray) -> np.ndarray:
    return np.cumsum(decided[::-1], axis=0)[::-1]
