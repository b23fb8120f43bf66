"""How far each column and each output has moved, and the tests of whether that is chance.

Both tables are samples, so every test is of two. A p-value allows for the bins that its test
looks at, and is 1 for a change that is too slight to matter.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, ndtr

from skswarm.core.data.table import Category, Column
from skswarm.core.shares import share_z
from skswarm.evaluation.monitoring.counts import ColumnCounts, NewRows
from skswarm.rules.model.gross_changes import unit_factor
from skswarm.rules.model.profile import ColumnProfile, Moments, Profile

# Large tables differ surely and harmlessly. This index is a shift of 0.1 standard deviations.
_LEAST_PSI, _LEAST_SHIFT = 0.01, 0.1
_LEAST_ODDS_RATIO, _LEAST_DIFFERENCE = 1.2, 0.001
_MORE_NONZERO = 0.25
_FEWEST_RANKED = 20  # outside the largest bin, for a mean rank to be normal


class Sizes(NamedTuple):
    """The independent rows of each table, and how far a training share may be off besides.

    ``few`` is the largest share that a training count of zero may stand for.
    """

    before: float
    now: float
    few: float
    slack: float

    @staticmethod
    def of(profile: Profile, new: NewRows, n_fitted: int = 0) -> "Sizes":
        """Conditions are fitted round the training rows, and each may win a row or two by it."""
        slack = profile.tolerance + 2 * n_fitted / profile.n_effective
        return Sizes(profile.n_effective, new.n_effective, profile.few, slack)

    def nearest(self, before: np.ndarray, now: np.ndarray) -> np.ndarray:
        """Of the shares that the training rows may have had, those nearest to the new ones."""
        # The rows of up to two tiny bins were spread over the others.
        low = before * (1 - min(int((before == 0).sum()), 2) * self.few) - self.slack
        high = np.where(before > 0, before, self.few) + self.slack
        return now.clip(np.minimum(low, high), high).clip(0, 1)

    def p_values(self, before: np.ndarray, now: np.ndarray) -> np.ndarray:
        """For each share by itself. The training ones are exact."""
        now = now.clip(0, 1)
        z = share_z(now * self.now, self.now, before * self.before, self.before)
        more, less = np.maximum(before, now), np.minimum(before, now)
        matters = more * (1 - less) >= _LEAST_ODDS_RATIO * less * (1 - more)
        return np.where(matters & (more - less >= _LEAST_DIFFERENCE), 2 * ndtr(-abs(z)), 1.0)


@dataclass(frozen=True)
class Shift:
    """The shares of some bins, in training and now. A training zero stands for a few rows."""

    before: np.ndarray
    now: np.ndarray
    sizes: Sizes

    @cached_property
    def psi(self) -> float:
        """The population stability index. An empty bin counts as half a row."""
        before = np.where(self.before > 0, self.before, np.minimum(self.now, self.sizes.few))
        used = (before > 0) | (self.now > 0)
        before, now = before[used], self.now[used]
        now = np.where(now > 0, now, np.minimum(0.5 / self.sizes.now, before))
        return float(((now - before) * np.log(now / before)).sum())

    @property
    def chance_psi(self) -> float:
        """What the index stays below in 95% of such pairs of samples of one population."""
        freedom = max(np.count_nonzero(self.before) - 1, 1)
        return float(chdtri(freedom, 0.05) * (1 / self.sizes.before + 1 / self.sizes.now))

    @cached_property
    def p_values(self) -> np.ndarray:
        return self.sizes.p_values(self.sizes.nearest(self.before, self.now), self.now)

    def p_value(self, n_candidates: int = 0, bins: slice = slice(None)) -> float:
        """That some bin has changed. The bins may have been picked among more candidates."""
        tested = self.p_values[bins]
        return min(tested.min(initial=1.0) * max(len(tested), n_candidates, 1), 1.0)

    def ordered_p_value(self) -> float:
        """As ``p_value``, with a rank test too, which sees a shift that is spread over all bins."""
        if self.psi < _LEAST_PSI:
            return 1.0
        return min(2 * min(self.p_value(), self._rank_p_value()), 1.0)

    @property
    def gaps(self) -> np.ndarray:
        """At each cut, how much more of the rows lies above it than did."""
        return (self.before - self.now).cumsum()[:-1]

    def _rank_p_value(self) -> float:
        """Mann and Whitney's, with ties."""
        n_before, n_now, _, slack = self.sizes
        pooled = (n_before * self.before + n_now * self.now) / (n_before + n_now)
        if min(n_before, n_now) * (1 - pooled.max()) < _FEWEST_RANKED:
            return 1.0
        change = abs((self.now - self.before) @ (pooled.cumsum() - pooled / 2)) - slack
        variance = (1 - (pooled**3).sum()) / 12 * (1 / n_before + 1 / n_now)
        return float(2 * ndtr(-max(change, 0) / math.sqrt(variance)))


@dataclass(frozen=True)
class ColumnShift:
    """A column, or a model's score or predictions."""

    column: Column
    own: ColumnProfile
    counts: ColumnCounts
    profile: Profile
    sizes: Sizes

    @cached_property
    def whole(self) -> Shift:
        """With a last bin for the missing cells."""
        before = np.array(self.own.counts, float)
        now = self.counts.counts
        return Shift(before / (before.sum() or 1), now / now.sum(), self.sizes)

    @cached_property
    def present(self) -> Shift | None:
        """Without the missing cells, so that an emptied column is not also a shifted one."""
        before, now, sizes = self.whole.before[:-1], self.whole.now[:-1], self.sizes
        then, part = before.sum(), now.sum()
        if not (then and part):
            return None
        few, slack = min(sizes.few / then, 1), sizes.slack / then
        return Shift(
            before / then, now / part, Sizes(sizes.before * then, sizes.now * part, few, slack)
        )

    @property
    def missing(self) -> tuple[float, float]:
        return float(self.whole.before[-1]), float(self.whole.now[-1])

    @property
    def unseen(self) -> float | None:
        """The share of the rows whose categories training did not see, if the model can tell."""
        return None if self.counts.unseen is None else self.counts.unseen / self.counts.counts.sum()

    @property
    def missing_p_value(self) -> float:
        return float(self.whole.p_values[-1]) if self.whole.before.any() else 1.0

    @cached_property
    def values_p_value(self) -> float:
        if self.present is None:
            return 1.0
        if not self.column.is_categorical:
            return min(2 * min(self.present.ordered_p_value(), self._mean_p_value()), 1.0)
        # The common categories were picked for being so, which left too few rows for the rest.
        n_categories = len(self.column.categories) + self.column.n_unlisted
        return self.present.p_value(n_categories, slice(-1))

    @cached_property
    def unseen_p_value(self) -> float:
        """New categories are to be expected as often as training had rare ones."""
        rare = max(self.whole.before[-2], self.sizes.few) + self.sizes.slack
        if self.unseen is None or self.unseen <= rare or not self.whole.before.any():
            return 1.0
        return float(self.sizes.p_values(np.array([rare]), np.array([self.unseen]))[0])

    @cached_property
    def mean_shift(self) -> float:
        """In the larger of the two standard deviations, which keeps a skewed column's test safe."""
        before, sums = self.own.position, self.counts.position
        if before is None or sums is None or not (now := Moments.of(sums)).n_rows:
            return 0.0
        return (now.mean - before.mean) / (max(before.spread, now.spread) or math.inf)

    def _mean_p_value(self) -> float:
        if self.present is None or abs(self.mean_shift) < _LEAST_SHIFT:
            return 1.0
        n_before, n_now, *_ = self.present.sizes
        if min(n_before, n_now) < _FEWEST_RANKED:
            return 1.0
        return float(2 * ndtr(-abs(self.mean_shift) / math.sqrt(1 / n_before + 1 / n_now)))

    def unit_factor(self, is_shifted: bool) -> float | None:
        if self.own.magnitude is None or self.counts.magnitude is None:
            return None
        now = Moments.of(self.counts.magnitude * self.sizes.now / self.counts.counts.sum())
        if self.present is not None:  # In another unit a zero is still one, so they get no fewer.
            before = self.own.magnitude.n_rows / sum(self.own.counts[:-1])
            if now.n_rows / self.present.sizes.now > before + _MORE_NONZERO:
                return None
        return unit_factor(self.profile, self.own.magnitude, now, is_shifted)

    @cached_property
    def bin_values(self) -> list[Category | None]:
        """The category of each bin but the last, as far as the model or the new rows tell it."""
        found = self.counts.values.commonest() if self.counts.values else []
        unseen = set(self.counts.unseen_values.weights if self.counts.unseen_values else ())
        values = [*(value for value in found if value not in unseen), *self.column.categories]
        firsts = dict(zip(self.own.bins_of(values).tolist()[::-1], values[::-1], strict=True))
        unnamed = range(len(self.own.categories), self.own.n_bins - 1)
        return [*self.own.categories, *map(firsts.get, unnamed)]

    def vanished(self) -> list[int]:
        """The bins of categories that are all but gone, though several rows were expected."""
        if (present := self.present) is None:
            return []
        before, now = present.before[:-1], present.now[:-1]
        return np.flatnonzero((now < before / 10) & (before * present.sizes.now >= 5)).tolist()

    def newcomers(self) -> tuple[list[Category], float]:
        """The values that training did not see or else saw seldom, and their share of the rows."""
        if self.counts.unseen_values is not None:
            return self.counts.unseen_values.commonest(), self.unseen or 0.0
        values = self.counts.values.commonest() if self.counts.values else []
        rare = self.own.bins_of(values) == self.own.n_bins - 1
        growth = self.whole.now[-2] - self.whole.before[-2]
        return [value for value, is_rare in zip(values, rare, strict=True) if is_rare], growth
