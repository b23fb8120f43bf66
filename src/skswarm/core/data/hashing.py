"""Hashes of rows: by their codes, or by their values, on which all partitions agree."""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np

from skswarm.core.data.table import Column

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def row_hashes(arrays: Iterable[np.ndarray], n_rows: int) -> np.ndarray:
    """64 bits for each row of one table."""
    hashes = np.zeros(n_rows, np.uint64)
    for cells in arrays:
        numbers = cells.astype(np.float64) + 0.0  # -0.0 becomes 0.0
        numbers[np.isnan(numbers)] = np.nan
        hashes += numbers.view(np.uint64) + _GOLDEN
        for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):  # SplitMix64's
            hashes ^= hashes >> np.uint64(shift)
            hashes *= np.uint64(factor)
    return hashes


def value_hashes(column: Column, cells: np.ndarray) -> np.ndarray:
    """A hash of each cell's value, and 0 for a missing one."""
    if not column.is_categorical:
        bits = row_hashes([cells], len(cells))
        return np.where(np.isnan(cells), np.uint64(0), bits ^ bits >> np.uint64(31))
    digests = b"".join(map(_digest, column.categories))
    return np.frombuffer(digests + bytes(8), np.uint64)[cells]


def row_value_hashes(
    columns: Iterable[tuple[Column, np.ndarray]], n_rows: int, seed: int = 0
) -> np.ndarray:
    """A hash of each row. Its high bits are the better ones."""
    hashes = np.full(n_rows, int.from_bytes(_digest(seed)), np.uint64)
    for column, cells in columns:
        hashes = hashes * _GOLDEN + value_hashes(column, cells)
    return hashes


def _digest(value: object) -> bytes:
    return blake2b(str(value).encode(errors="replace"), digest_size=8).digest()
