"""Kohonen's batch map: rows are summed at their best-matching units, and the sums are blurred."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from skswarm.core.grid import Grid
from skswarm.core.jit.threads import Map
from skswarm.core.progress import Monitor
from skswarm.maps.landscape.u_map import local_means, membership

BLOCK_ROWS = 4096
# The scores of so many pairs are searched while they are still in the processor's cache.
_CACHED_PAIRS = 2**18
# Single precision ranks units whose squared step is at least this share of their squared length.
_SINGLE_RESOLUTION = 1e-5
# Unless so many of them are, double precision is used.
_RESOLVED_SHARE = 0.97


class Statistics(NamedTuple):
    """What an epoch needs to know of some rows. Those of two blocks add up."""

    sums: np.ndarray  # [unit, column]
    counts: np.ndarray  # [unit, column]; one column serves for all if no value is missing
    error: float  # the sum of the rows' distances to their units

    def plus(self, other: "Statistics") -> "Statistics":
        return Statistics(
            self.sums + other.sums, self.counts + other.counts, self.error + other.error
        )


class Matcher(NamedTuple):
    """A codebook laid out so that one matrix product ranks its units for many rows."""

    codebook: np.ndarray
    centre: np.ndarray
    spread: float
    complete: np.ndarray  # -2w and the sum of w², to be multiplied by a row and a one
    incomplete: np.ndarray  # -2w and w², to be multiplied by a row and its observed flags

    @staticmethod
    def of(codebook: np.ndarray) -> "Matcher":
        centre = np.median(codebook[:: 1 + len(codebook) // 256], axis=0)
        spread = float(np.abs(codebook - centre).max(initial=0)) or 1.0
        units = (codebook - centre) / spread
        squares = units**2
        lengths, steps = squares.sum(axis=1), np.sum(np.diff(units, axis=0) ** 2, axis=1)
        resolved = np.count_nonzero(steps > _SINGLE_RESOLUTION * lengths[1:] + 1e-25)
        dtype = np.float32 if resolved > _RESOLVED_SHARE * len(steps) else np.float64
        complete = np.vstack([-2 * units.T, lengths]).astype(dtype, order="C")
        incomplete = np.vstack([-2 * units.T, squares.T]).astype(dtype, order="C")
        return Matcher(codebook, centre, spread, complete, incomplete)

    def best(self, rows: np.ndarray, observed: np.ndarray | None) -> np.ndarray:
        """Each row's nearest unit over its observed columns; None means all of them."""
        # A row that far out has the same best match further in, and does not overflow there.
        scaled = np.clip((rows - self.centre) / self.spread, -1e30, 1e30)
        if observed is None:
            weights, parts = self.complete, [scaled, np.ones((len(rows), 1))]
        else:
            weights, parts = self.incomplete, [np.where(observed, scaled, 0), observed]
        terms = np.hstack(parts, dtype=weights.dtype)
        size = max(16, len(weights), _CACHED_PAIRS // len(self.codebook))
        scores = np.empty((min(size, len(rows)), len(self.codebook)), weights.dtype)
        units = np.empty(len(rows), np.intp)
        for start in range(0, len(rows), size):
            some = terms[start : start + size]
            ranked = np.matmul(some, weights, out=scores[: len(some)])
            units[start : start + size] = ranked.argmin(axis=1)
        return units


def block_statistics(matcher: Matcher, rows: np.ndarray) -> Statistics:
    """One block's part in an epoch. It depends on no other block and on no earlier epoch."""
    n_units, observed = len(matcher.codebook), ~np.isnan(rows)
    if observed.all():
        units = matcher.best(rows, None)
        apart, counted = rows - matcher.codebook[units], np.ones((len(rows), 1))
        squares = np.einsum("ij,ij->i", apart, apart)
    else:
        units = matcher.best(rows, observed)
        squares = np.nansum((rows - matcher.codebook[units]) ** 2, axis=1)
        squares *= rows.shape[1] / np.maximum(observed.sum(axis=1), 1)
        rows, counted = np.where(observed, rows, 0), observed.astype(np.float64)
    members = membership(units, n_units)
    return Statistics(members @ rows, members @ counted, float(np.sqrt(squares).sum()))


def row_statistics(rows: np.ndarray, map_: Map, codebook: np.ndarray) -> Statistics:
    blocks = [rows[start : start + BLOCK_ROWS] for start in range(0, len(rows), BLOCK_ROWS)]
    return reduce(Statistics.plus, map_(partial(block_statistics, Matcher.of(codebook)), blocks))


class Training(NamedTuple):
    """What training needs of the rows, wherever they are."""

    statistics: Callable[[np.ndarray], Statistics]  # of all of them, under a codebook
    n_rows: int

    @staticmethod
    def of(rows: np.ndarray, map_: Map) -> "Training":
        return Training(partial(row_statistics, rows, map_), len(rows))


def train(
    data: Training,
    codebook: np.ndarray,
    grid: Grid,
    sigmas: Sequence[float] | np.ndarray,
    monitor: Monitor,
) -> np.ndarray:
    """The codebook after an epoch at each neighbourhood width."""
    for sigma in sigmas:
        total = data.statistics(codebook)
        codebook = local_means(grid, total.sums, total.counts, sigma, codebook)
        monitor.record(total.error / data.n_rows, data.n_rows)
        if monitor.stop_reason:
            break
    return codebook
