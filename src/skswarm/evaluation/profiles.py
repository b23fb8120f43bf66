"""Screening columns by sums over partitions, as ``screening`` does from the cells."""

from dataclasses import dataclass
from hashlib import blake2b

import numpy as np

from skswarm.core.data.table import Column
from skswarm.evaluation import screening

_N_HASHES = 4096


@dataclass(frozen=True)
class Profile:
    """A column's sums. The smallest hashes of its values tell how many are distinct."""

    n_rows: int
    n_present: int
    hashes: np.ndarray
    is_nominal: bool
    lowest: np.ndarray | None  # the smallest values, if all are whole numbers
    n_runs: float  # one for each partition, or infinity if one does not rise by 1 on every row

    @staticmethod
    def of(column: Column, cells: np.ndarray) -> "Profile":
        present = cells[cells >= 0 if column.is_categorical else ~np.isnan(cells)]
        hashes = np.unique(value_hashes(column, np.unique(present)))[:_N_HASHES]
        is_whole = not len(present) or (column.kind == "numeric" and not (present % 1).any())
        lowest = np.sort(present)[: screening.N_LOWEST] if is_whole else None
        n_runs = min(1, len(present)) if is_whole and (np.diff(present) == 1).all() else np.inf
        return Profile(len(cells), len(present), hashes, column.kind == "nominal", lowest, n_runs)

    def __add__(self, other: "Profile") -> "Profile":
        lowest = None
        if self.lowest is not None and other.lowest is not None:
            lowest = np.sort(np.r_[self.lowest, other.lowest])[: screening.N_LOWEST]
        return Profile(
            self.n_rows + other.n_rows,
            self.n_present + other.n_present,
            np.union1d(self.hashes, other.hashes)[:_N_HASHES],
            self.is_nominal or other.is_nominal,
            lowest,
            self.n_runs + other.n_runs,
        )

    @property
    def n_distinct(self) -> float:
        """Exact for few values, and otherwise within about 2%."""
        if len(self.hashes) < _N_HASHES:
            return len(self.hashes)
        return (_N_HASHES - 1) * 2.0**64 / float(self.hashes[-1])

    def reason(self, name: str, mean_count: float) -> str | None:
        """Why no model should learn from the column, if a row stands for so many on average."""
        if not self.n_present:
            return screening.EMPTY
        if self.n_distinct == 1:
            return screening.CONSTANT if self.n_present == self.n_rows else None
        if self.n_present < screening.FEWEST_ROWS:
            return None
        is_distinct = self.n_distinct >= screening.NEARLY_ALL * self.n_present * mean_count
        if self.is_nominal:
            return screening.DISTINCT if is_distinct else None
        if self.lowest is None:
            return None
        run = self.n_present / self.n_runs
        if run >= (screening.FEWEST_ROWS if self.lowest[0] in (0, 1) else screening.LONG_RUN):
            return screening.COUNTING
        reason = screening.identifier_reason(name, self.lowest, self.n_present, self.n_distinct)
        return None if reason == screening.NUMBERING and not is_distinct else reason


def value_hashes(column: Column, cells: np.ndarray) -> np.ndarray:
    """A hash of each cell's value, and 0 for a missing one."""
    if not column.is_categorical:
        return np.where(np.isnan(cells), np.uint64(0), _mixed(cells + 0.0))
    digests = b"".join(blake2b(str(v).encode(), digest_size=8).digest() for v in column.categories)
    return np.frombuffer(digests + bytes(8), np.uint64)[cells]


def _mixed(values: np.ndarray) -> np.ndarray:
    """SplitMix64's finaliser, which spreads neighbouring numbers evenly."""
    bits = values.view(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))
