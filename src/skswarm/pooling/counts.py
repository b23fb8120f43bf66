"""Noisy counts, of one site or of all, as matrices over the bins of all columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import block_diag

from skswarm.pooling.plan import Plan
from skswarm.pooling.privacy import Noise

# A site whose rows say less than this share of the typical row's counts for less in proportion.
# Up to there all rows count alike, so that rates are those of the joined table.
_FULL_WEIGHT = 0.5
_LEAST_VARIANCE = 1e-4  # of a number's shares of its range


@dataclass(frozen=True)
class Counts:
    plan: Plan
    target: np.ndarray  # [bin of the target]
    singles: np.ndarray  # [outcome, bin]
    pairs: np.ndarray  # [outcome, pair bin, pair bin]: symmetric, and zero within a column
    noise: Noise

    @classmethod
    def of(cls, plan: Plan, tables: Sequence[np.ndarray], noise: Noise) -> Self:
        """From the tables of ``plan.shapes``."""
        n_columns = len(plan.columns)
        ends = np.cumsum([0, *(column.n_pair_bins for column in plan.columns)])
        pairs = np.zeros((plan.target.n_outcomes, ends[-1], ends[-1]))
        for (i, j), table in zip(plan.pairs, tables[1 + n_columns :], strict=True):
            pairs[:, ends[i] : ends[i + 1], ends[j] : ends[j + 1]] = table
        singles = np.hstack(tables[1 : 1 + n_columns])
        return cls(plan, tables[0], singles, pairs + pairs.swapaxes(1, 2), noise)

    @classmethod
    def pooled(cls, sites: Sequence["Counts"]) -> tuple[Self, np.ndarray]:
        """The sum, and the weight that each site has in it."""
        worth = np.array([site.reliability_at(0.5, 0.25) for site in sites])
        sizes = [site.n_rows for site in sites]
        typical = np.quantile(worth, 0.5, weights=sizes * worth, method="inverted_cdf")
        weights = np.minimum(1, worth / (_FULL_WEIGHT * typical))
        target, singles, pairs = (
            np.tensordot(weights, [getattr(site, name) for site in sites], 1)
            for name in ("target", "singles", "pairs")
        )
        noise = np.sqrt(weights**2 @ np.square([site.noise for site in sites]))
        return cls(sites[0].plan, target, singles, pairs, Noise(*noise)), weights

    @cached_property
    def column_of(self) -> np.ndarray:
        """For each bin, its column."""
        sizes = [column.n_bins for column in self.plan.columns]
        return np.repeat(np.arange(len(sizes)), sizes)

    @cached_property
    def joins(self) -> np.ndarray:
        """``[bin, pair bin]``: 1 where the bin is part of the other."""
        return block_diag(*(np.eye(c.n_pair_bins)[c.pair_bins] for c in self.plan.columns))

    @cached_property
    def is_counted(self) -> np.ndarray:
        """``[pair bin, pair bin]``: whether they are of two columns."""
        columns = self.column_of[self.joins.argmax(axis=0)]
        return columns[:, None] != columns

    @cached_property
    def outcome_totals(self) -> np.ndarray:
        """Each outcome's rows, which every table tells. None is put below its standard error."""
        singles, pairs, own = self._precisions
        sums = self.singles @ singles + (self.pairs * pairs).sum(axis=(1, 2))
        if own:
            sums += own * self.target[:-1]
        return np.maximum(sums * self.total_error**2, self.total_error)

    @cached_property
    def total_error(self) -> float:
        """The standard error of an outcome's rows."""
        singles, pairs, own = self._precisions
        in_singles = singles / np.bincount(self.column_of)[self.column_of]
        in_pairs = pairs / np.outer(*[(~self.is_counted).sum(axis=0)] * 2)
        return float((in_singles.sum() + in_pairs.sum() + own) ** -0.5)

    @cached_property
    def margins(self) -> np.ndarray:
        """``singles``, corrected by what the pairs tell of each column. Nothing is shrunk."""
        sizes = (~self.is_counted).sum(axis=0)
        of_pairs = self.is_counted / (sizes * self.noise.pair**2)
        n_joined = self.joins.sum(axis=0)
        precision = (of_pairs / sizes).sum(axis=1)
        errors = (self.pairs * of_pairs).sum(axis=2) - self.singles @ self.joins * precision
        precision += 1 / (n_joined * self.noise.single**2)
        return self.singles + errors / (precision * n_joined) @ self.joins.T

    @property
    def n_rows(self) -> float:
        return float(self.outcome_totals.sum())

    @property
    def variance(self) -> float:
        """Of a target of numbers, as shares of its range."""
        mean = self.outcome_totals[1] / self.n_rows
        most = mean * (1 - mean)
        least = min(most, max(self.variance_error, _LEAST_VARIANCE))
        return float(np.clip(most - self.target[1] / (2 * self.n_rows), least, most))

    @property
    def variance_error(self) -> float:
        return self.noise.target / (2 * self.n_rows)

    @property
    def reliability(self) -> float:
        """How many rows without noise one of these is worth."""
        shares = self.outcome_totals / self.n_rows
        if not self.plan.target.classes:
            return self.reliability_at(shares[1], self.variance)
        rate = (1 - shares.max()) / (len(shares) - 1)
        return self.reliability_at(rate, rate * (1 - rate))

    def reliability_at(self, mean: float, variance: float) -> float:
        """The share of sampling in the error of a typical column's effect on such an outcome."""
        fine, joined = np.array(
            [(c.n_levels, c.pair_bins[c.n_levels - 1] + 1) for c in self.plan.columns]
        ).T
        from_pairs = ((1 / joined).sum() - 1 / joined) / (joined * self.noise.pair**2)
        noise = 1 / np.median(1 / (fine * self.noise.single**2) + from_pairs)
        sampling = self.n_rows * variance
        return float(sampling / (sampling + noise * (mean**2 + (1 - mean) ** 2)))

    @cached_property
    def _precisions(self) -> tuple[np.ndarray, np.ndarray, float]:
        """For each count, the precision of its table's sum. A pair's counts stand twice."""
        sizes, pair_sizes = np.bincount(self.column_of), (~self.is_counted).sum(axis=0)
        return (
            1 / (sizes[self.column_of] * self.noise.single**2),
            self.is_counted / (2 * np.outer(pair_sizes, pair_sizes) * self.noise.pair**2),
            self.noise.target**-2 if self.plan.target.classes else 0.0,
        )
