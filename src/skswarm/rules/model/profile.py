"""A coarse profile of the training table, against which new rows are checked. It is plain data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skswarm.core.data.table import Category, Column, checksum
from skswarm.core.shares import share_z

# A profile holds no count below this. A zero stands for any smaller one.
FEWEST_ROWS = 10


@dataclass(frozen=True)
class Moments:
    """The rows that have a value, and those values' mean and standard deviation."""

    n_rows: float
    mean: float
    spread: float

    @staticmethod
    def sums(values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        values = values[present := ~np.isnan(values)]
        weighted = values if weights is None else values * weights[present]
        total = len(values) if weights is None else weights[present].sum()
        return np.array([total, weighted.sum(), (weighted * values).sum()])

    @staticmethod
    def of(sums: np.ndarray) -> "Moments":
        n_rows = float(sums[0])
        mean, square = (sums[1:] / (n_rows or 1)).tolist()
        return Moments(n_rows, mean, max(square - mean**2, 0) ** 0.5)


def magnitudes(cells: np.ndarray) -> np.ndarray:
    """ln |x|, with zeros as missing. Another unit moves their mean, and leaves their spread."""
    return np.log(np.where(cells == 0, np.nan, abs(cells)))


@dataclass(frozen=True)
class ColumnProfile:
    """``counts`` has the rows in each bin, and then those with a missing cell.

    Numbers and dates have bins between their ``cuts``. Otherwise there is a bin for each of the
    ``categories``, one for the other values with each of the ``checksums``, and one for the rest.
    Numbers also have the moments of their ``magnitudes`` and their ``positions``.
    """

    name: str
    counts: tuple[int, ...]
    cuts: tuple[float, ...] = ()
    categories: tuple[Category, ...] = ()
    checksums: tuple[int, ...] = ()
    magnitude: Moments | None = None
    position: Moments | None = None

    @property
    def n_bins(self) -> int:
        return len(self.cuts) + len(self.categories) + len(self.checksums) + 1

    def positions(self, cells: np.ndarray) -> np.ndarray:
        """Numbers on the scale of the cuts, and held near them, so that no outlier shows.

        Their mean sees a shift that leaves each value in its bin, as of a count by less than one.
        """
        first, last = self.cuts[0], self.cuts[-1]
        with np.errstate(over="ignore"):
            half_width = last / 2 - first / 2 or max(abs(first), 1) / 2
            return ((cells / 2 - first / 2) / half_width).clip(-1, 2)

    def bins_of(self, values: Sequence[Category]) -> np.ndarray:
        """The bin of each of these categories."""
        named = {value: position for position, value in enumerate(self.categories)}
        marked = {mark: position for position, mark in enumerate(self.checksums, len(named))}
        rest = self.n_bins - 1

        def other(value: Category) -> int:
            return marked.get(checksum(value), rest) if marked else rest

        return np.array([named[v] if v in named else other(v) for v in values], np.intp)

    def count(self, column: Column, cells: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        """As ``counts``, of other cells. A number at a cut is below it, and a date above."""
        if column.is_categorical:
            bins = np.r_[self.n_bins, self.bins_of(column.categories)]
            return np.bincount(bins, np.bincount(cells + 1, weights, len(bins)), self.n_bins + 1)
        # For so few cuts, comparing is several times quicker than searching.
        bins = np.zeros(len(cells), np.min_scalar_type(self.n_bins))
        for cut in self.cuts:
            bins += cells >= cut if column.kind == "date" else cells > cut
        bins[np.isnan(cells)] = self.n_bins
        return np.bincount(bins, weights, self.n_bins + 1).astype(float)


@dataclass(frozen=True)
class ClassOutcome:
    """A class's share of the rows, its mean probability, and the AUC against the others."""

    label: Category
    rate: float
    expected: float
    auc: float


@dataclass(frozen=True)
class ValueOutcome:
    """The mean of actual less predicted, and the sizes of those errors."""

    bias: float
    mae: float
    rmse: float


@dataclass(frozen=True)
class Profile:
    """The columns that a model uses and its outputs, on ``n_rows`` of the ``n_table`` rows.

    ``n_effective`` is how many independent rows of equal weight they are worth. ``tolerance`` is
    how far a share may be off besides, where the rows were not the real ones.
    ``label`` is the class that the ``score`` speaks of, if it is one of two.
    ``rules`` has the rows that each rule decides or, in a scorecard, that earn its points.
    """

    n_table: int
    n_rows: int
    n_effective: float
    columns: tuple[ColumnProfile, ...]
    score: ColumnProfile
    rules: tuple[int, ...]
    label: Category | None = None
    predictions: ColumnProfile | None = None
    classes: tuple[ClassOutcome, ...] = ()
    errors: ValueOutcome | None = None
    is_weighted: bool = False
    tolerance: float = 0.0

    @property
    def few(self) -> float:
        """The largest share that a count of zero may stand for."""
        return min((FEWEST_ROWS - 1) / self.n_effective, 1.0)

    def share_z(self, count: float, hits: float, n: float) -> float:
        """How far ``hits`` of ``n`` new rows lie above one of the counts, as a normal deviate."""
        share = min((count / self.n_rows or self.few) + self.tolerance, 1.0)
        return float(share_z(hits, n, share * self.n_effective, self.n_effective))


def unseen_codes(trained: Column, found: Column) -> list[int] | None:
    """Which of the categories that were found training did not see, if the model can tell."""
    if trained.n_unlisted != len(trained.unlisted_checksums):
        return None
    known, unlisted = set(trained.categories), set(trained.unlisted_checksums)
    return [
        code
        for code, value in enumerate(found.categories)
        if value not in known and not (unlisted and checksum(value) in unlisted)
    ]
