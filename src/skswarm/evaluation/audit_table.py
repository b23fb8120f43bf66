"""An audit's lines: each group's measures with their intervals, and which stand out."""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, bdtrc, ndtr, stdtr, stdtrit

from skswarm.core.partitions import summed
from skswarm.evaluation.audit import MISSING, Audit
from skswarm.evaluation.dependence import mean_effect
from skswarm.evaluation.measures import Rate, wilson

# The rates of fewer rows say next to nothing of a group, and too much of its members.
FEWEST_ROWS = 10
_MOST_GROUPS = 30
_SIGNIFICANCE = 0.05
# Where fewer events are expected, the normal curve understates their tail.
_FEWEST_EXPECTED = 25
# The measures that are tested, and those that get their marks. A group's own rate is no fault.
_TESTED = {
    **{name: name for name in ("predicted_rate", "error_rate", "predicted", "bias", "mae")},
    **{name: name for name in ("false_positive_rate", "false_negative_rate")},
    "gap": "observed_rate",
}


class AuditLine(NamedTuple):
    """``differs`` has the measures in which the group differs from the other rows beyond chance."""

    name: str
    n_rows: int
    measures: dict[str, Rate | None]
    differs: set[str]


class _Mean(NamedTuple):
    value: float
    n: float  # of independent rows that would be as sure
    spread: float  # one row's variance

    @staticmethod
    def of(sums: np.ndarray) -> "_Mean | None":
        if sums[0].sum() < 0.5:
            return None
        _, weight, total, variance, first, second = sums.sum(axis=1)
        mean = total / weight
        independent = max(second - 2 * mean * first + mean**2 * variance, 0.0)
        effect = mean_effect(sums[2], sums[1], independent)
        return _Mean(float(mean), weight**2 / variance / effect, independent / variance)

    @property
    def freedom(self) -> float:
        return max(self.n - 1, 1)

    def interval(self, is_rate: bool) -> Rate:
        if is_rate:
            return wilson(min(self.value, 1.0), self.n)
        reach = float(stdtrit(self.freedom, 0.975) * np.sqrt(self.spread / self.freedom))
        return Rate(self.value, self.value - reach, self.value + reach)


def audit_lines(audit: Audit) -> list[AuditLine]:
    """The groups, and then all rows. Small groups, and any past the largest, share a line."""
    levels = audit.sums or {}
    sizes = {level: round(sums[0, 0].sum()) for level, sums in levels.items()}
    ranked = sorted(levels, key=lambda level: (level != MISSING, -sizes[level], level))
    own = [level for level in ranked if sizes[level] >= FEWEST_ROWS][:_MOST_GROUPS]
    small = [level for level in ranked if level not in own]
    if len(small) == 1:
        own, small = ranked, []
    groups = [(level.name, levels[level]) for level in sorted(own)]
    if small:
        groups.append((f"({len(small):,} smaller groups)", summed(map(levels.get, small))))
    whole = summed(levels.values())
    n_compared = len(groups) if len(groups) > 2 else 1
    level = _SIGNIFICANCE / n_compared / len(_TESTED.keys() & {*audit.measures})
    return [
        _line(name, audit.measures, sums, whole - sums, level)
        for name, sums in [*groups, ("(all rows)", whole)]
    ]


def _line(
    name: str, measures: tuple[str, ...], sums: np.ndarray, rest: np.ndarray, level: float
) -> AuditLine:
    n_rows = round(sums[0, 0].sum())
    if n_rows < FEWEST_ROWS:
        return AuditLine(name, n_rows, dict.fromkeys(measures), set())
    own, others = (dict(zip(measures, map(_Mean.of, s), strict=True)) for s in (sums, rest))
    for means in own, others:
        # Without an event in it, a group's gaps hardly vary, and would seem sure.
        if (gap := means.get("gap")) and (spread := means["spread"]):
            means["gap"] = gap._replace(spread=max(gap.spread, spread.value))
    differs = {
        _TESTED[measure]
        for measure in _TESTED.keys() & own.keys()
        if (one := own[measure])
        and (other := others[measure])
        and (_rates_tail if measure.endswith("_rate") else _means_tail)(one, other) < level / 2
    }
    found = {m: mean and mean.interval(m.endswith("_rate")) for m, mean in own.items()}
    return AuditLine(name, n_rows, found, differs)


def _rates_tail(one: _Mean, other: _Mean) -> float:
    """The chance of a difference so large in its direction, if the two rates are the same."""
    n, hits = one.n + other.n, np.array([one.value * one.n, other.value * other.n])
    if hits.sum() > n / 2:
        hits = np.maximum([one.n, other.n] - hits, 0)
    if (rate := hits.sum() / n) * min(one.n, other.n) >= _FEWEST_EXPECTED:
        error = np.sqrt(rate * (1 - rate) * (1 / one.n + 1 / other.n))
        return float(ndtr(-abs(one.value - other.value) / error))
    # Given their number, rare events fall to each side as its rows do.
    own, events = round(hits[0]), round(hits[0]) + round(hits[1])
    return float(min(bdtr(own, events, one.n / n), bdtrc(own - 1, events, one.n / n)))


def _means_tail(one: _Mean, other: _Mean) -> float:
    """By Welch's test, with the freedom of the smaller side."""
    error = np.sqrt(one.spread / one.freedom + other.spread / other.freedom)
    if (difference := abs(one.value - other.value)) <= 1e-9 * abs(one.value):
        return 1.0
    return float(stdtr(min(one.freedom, other.freedom), -difference / error)) if error else 0.0
