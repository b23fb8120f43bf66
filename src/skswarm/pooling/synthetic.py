"""Rows drawn from a population, for the learners to search."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from skswarm.core.data.table import MISSING_CODE, Table, TypedCells
from skswarm.pooling.counts import Counts
from skswarm.pooling.latent_classes import fit_population
from skswarm.pooling.plan import PlannedColumn

_N_ROWS = 8000
_RIDGE = 1e-3
OTHER = " (other) "  # No cell is read with spaces round it.
_THINNING = 2.3  # A plan's end bin has a tenth of its rows beyond its end.


@dataclass(frozen=True)
class SyntheticRows:
    """No row is anyone's. Each stands for part of the population, with its outcomes' chances."""

    counts: Counts
    bins: np.ndarray  # [column, row]
    weights: np.ndarray  # [row], which add up to 1
    outcomes: np.ndarray  # [outcome, row], which add up to 1 in each row

    @classmethod
    def of(cls, counts: Counts, seed: int) -> Self:
        population = fit_population(counts, seed)
        bins = population.draw(_N_ROWS, np.random.default_rng(seed))
        weights = population.weights(bins)
        return cls(counts, bins, weights.sum(axis=0), weights / weights.sum(axis=0))._sloped()

    @cached_property
    def table(self) -> Table:
        firsts = np.flatnonzero(np.diff(self.counts.column_of, prepend=-1))
        cells = map(
            _cells,
            self.counts.plan.columns,
            self.bins - firsts[:, None],
            repeat(np.random.default_rng(0)),
        )
        return Table.of(list(cells), len(self.weights))

    @cached_property
    def one_hot(self) -> csr_array:
        """``[row, bin]``."""
        n_columns, n_rows = self.bins.shape
        places = np.tile(np.arange(n_rows), n_columns), self.bins.ravel()
        return csr_array((np.ones(self.bins.size), places), (n_rows, len(self.counts.column_of)))

    @property
    def rates(self) -> np.ndarray:
        """``[outcome, 1]``."""
        return (self.counts.outcome_totals / self.counts.n_rows)[:, None]

    @property
    def spread(self) -> float:
        """Of a number round each row's mean, as a share of its range."""
        explained = (self.outcomes[1] - self.rates[1]) ** 2 @ self.weights
        least = max(self.counts.variance / 100, min(self.counts.variance_error, explained / 4))
        return float(np.sqrt(max(self.counts.variance - explained, least)))

    def by_bin(self, scores: np.ndarray) -> np.ndarray:
        """``[outcome, bin]``: the amounts whose sum over a row's bins is nearest to its scores."""
        gram = (self.one_hot.T * self.weights @ self.one_hot).toarray()
        gram += np.diag(_RIDGE * gram.diagonal() + 1e-9)
        return np.linalg.solve(gram, (scores * self.weights @ self.one_hot).T).T

    def _sloped(self) -> Self:
        """Where neighbouring bins show a trend, it runs on inside each. A lone step stays sharp.

        Without this, every card would be a staircase. It is the minmod limiter of finite volumes.
        """
        has_classes = bool(self.counts.plan.target.classes)
        scores = np.log(self.outcomes.clip(min=1e-12)) if has_classes else self.outcomes.copy()
        effects = self.by_bin(scores - scores.mean(axis=0))
        for column, cells, bins in zip(
            self.table.columns, self.table.arrays, self.bins, strict=True
        ):
            if column.is_categorical:
                continue
            rows = np.flatnonzero(~np.isnan(cells))
            used, own = np.unique(bins[rows], return_inverse=True)
            if len(used) > 2:
                means = np.bincount(own, cells[rows]) / np.bincount(own)
                steps = np.pad(
                    np.diff(effects[:, used]) / np.diff(means), [(0, 0), (1, 1)], "reflect"
                )
                slopes = np.median([steps[:, :-1], steps[:, 1:], 0 * steps[:, 1:]], axis=0)
                scores[:, rows] += slopes[:, own] * (cells[rows] - means[own])
        return replace(self, outcomes=softmax(scores, axis=0) if has_classes else scores)

    def labelled(
        self, total_weight: float, noise_share: float = 0.0
    ) -> tuple[Table, np.ndarray, np.ndarray]:
        """For ``fit``: each row once with each class, or with a number to each side of its mean.

        Where noise has a share in an effect's error, that share does not fall as a card explains
        more, so the numbers lie further apart.
        """
        target, n_rows = self.counts.plan.target, len(self.weights)
        if target.classes:
            y, weights = np.repeat(target.labels, n_rows), (self.outcomes * self.weights).ravel()
        else:
            spread = np.sqrt(np.interp(noise_share, [0, 1], [self.spread**2, self.counts.variance]))
            y = target.numbers_at(self.outcomes[1] + [[-spread], [spread]]).ravel()
            weights = np.tile(self.weights / 2, 2)
        return self.table.take(np.arange(len(y)) % n_rows), y, weights * total_weight

    def counted_again(self, rng: np.random.Generator) -> Counts:
        """The counts, with as much noise and sampling error again as they have."""
        counts, one_hot = self.counts, self.one_hot
        luck = rng.standard_normal(self.outcomes.shape) * np.sqrt(self.weights * counts.n_rows)
        if counts.plan.target.classes:
            luck *= np.sqrt(self.outcomes)
        else:
            luck = luck[0] * self.outcomes + luck[1] * [[-self.spread], [self.spread]]
        joined = one_hot @ counts.joins
        noise = np.triu(rng.normal(0, counts.noise.pair, counts.pairs.shape))
        pairs = np.array([joined.T * own @ joined for own in luck]) + noise + noise.swapaxes(1, 2)
        singles = luck @ one_hot + rng.normal(0, counts.noise.single, counts.singles.shape)
        return replace(
            counts, singles=counts.singles + singles, pairs=counts.pairs + pairs * counts.is_counted
        )


def _cells(planned: PlannedColumn, bins: np.ndarray, rng: np.random.Generator) -> TypedCells:
    column = planned.column
    if not column.is_categorical:
        return column, _numbers(planned, bins, rng)
    if column.kind == "nominal" and (bins == planned.n_levels).any():
        column = replace(column, categories=(*column.categories, OTHER))
    return column, np.where(bins < len(column.categories), bins, MISSING_CODE).astype(np.int32)


def _numbers(planned: PlannedColumn, bins: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Spread over their bins, or a slope would be fitted to other values than it will meet."""
    edges, last, places = np.r_[planned.edges, np.nan], planned.n_levels - 1, rng.random(len(bins))
    if last:  # In the end bins, values thin out towards the ends.
        outwards = np.minimum(-np.log1p(-places) / _THINNING, 1)
        places = np.where(bins == last, outwards, np.where(bins == 0, 1 - outwards, places))
    if planned.whole:  # Each whole number takes the stretch up to it.
        edges = np.r_[np.ceil(edges[0]) - 1, np.floor(edges[1:])]
    lows, highs = edges[bins], edges[bins + 1]
    numbers = lows + places * (highs - lows)
    if planned.kind == "date":
        return np.floor(np.where(bins < last, np.minimum(numbers, highs - 1), numbers))
    if planned.whole:
        return np.maximum(np.ceil(numbers), lows + 1)
    return np.where(bins > 0, np.maximum(numbers, np.nextafter(lows, np.inf)), numbers)
