"""Stopping when more rules do harm on rows that the search has not seen."""

from dataclasses import dataclass

import numpy as np

from skswarm.core.parameters import PROPER_SHARE, check_parameters, optional, whole
from skswarm.rules.parts.protocol import Mined, StoppingRule
from skswarm.rules.parts.run import Run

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

    def __post_init__(self) -> None:
        counts = {"patience": whole(1), "min_samples": optional(whole(0))}
        check_parameters(self, {"validation_fraction": PROPER_SHARE, **counts})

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

    def enough(self, run: Run, mined: Mined) -> bool:
        return len(mined.rules) - self.keep(run, mined) >= self.patience

    def keep(self, run: Run, mined: Mined) -> int:
        if run.validation is None:
            return len(mined.rules)
        decided, ends = run.decided(mined, run.validation), np.arange(len(mined.rules) + 1)
        defaults = np.full(len(ends), mined.default)
        if getattr(run.parts.strategy, "rule_class", None) != "minority":
            defaults = _left_by_each_prefix(run.decided(mined, run.training)).argmax(axis=1)
            defaults[-1] = mined.default
        by_rules = np.cumsum([0, *(decided[i, rule.label] for i, rule in enumerate(mined.rules))])
        right = by_rules + _left_by_each_prefix(decided)[ends, defaults]
        return int(np.argmax(right >= right.max() * (1 - 1e-12)))


def _left_by_each_prefix(decided: np.ndarray) -> np.ndarray:
    return np.cumsum(decided[::-1], axis=0)[::-1]
