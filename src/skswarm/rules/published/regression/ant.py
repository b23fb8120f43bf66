"""One ant's rule: built along the edges' pheromone, cut by standard deviation, and pruned."""

import math
from typing import NamedTuple

import numpy as np

from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import uniform
from skswarm.rules.index.terms import ABOVE, AT_MOST, IN

CUT = -1


class Remaining(NamedTuple):
    """The rows that no rule covers yet."""

    codes: np.ndarray  # [column, row]
    n_bins: np.ndarray
    moments: np.ndarray  # [row, 3]: the weight, times 1, d and d², for d the value less the mean
    vertices: np.ndarray  # [vertex, 2]: a column, and a category's bin or CUT
    least: float  # the weight that a rule must cover
    error_weight: float


class Scratch(NamedTuple):
    rows: np.ndarray
    histogram: np.ndarray  # [bin, 3]: running sums of the moments
    is_open: np.ndarray  # [vertex]
    path: np.ndarray  # [step, 3]: the vertex, and its term's operator and bin
    qualities: np.ndarray  # [step]: that of the rule up to it

    @staticmethod
    def of(remaining: Remaining) -> "Scratch":
        n_columns, n_rows = remaining.codes.shape
        return Scratch(
            np.empty(n_rows, np.int64),
            np.empty((remaining.n_bins.max() + 2, 3)),
            np.empty(len(remaining.vertices), bool),
            np.empty((n_columns, 3), np.int64),
            np.empty(n_columns),
        )


@kernel
def build_rule(
    remaining: Remaining, levels: np.ndarray, stream: np.ndarray, scratch: Scratch
) -> int:
    """Fill the path, and give its length after pruning. The last row of ``levels`` is the start."""
    rows, sums, is_open, path, qualities = scratch
    n_rows, length, here, total = len(rows), 0, len(levels) - 1, 0.0
    for row in range(n_rows):
        rows[row] = row
        total += remaining.moments[row, 0]
    for vertex in range(len(is_open)):
        is_open[vertex] = True

    while True:
        vertex = _draw(levels[here], is_open, stream)
        if vertex < 0:
            break
        column, low = remaining.vertices[vertex, 0], remaining.vertices[vertex, 1]
        codes, n_bins = remaining.codes[column], remaining.n_bins[column]
        is_open[vertex] = False
        _accumulate(codes, remaining.moments, rows[:n_rows], sums[: n_bins + 2])
        operator, named, high = IN, low, low + 1
        if low == CUT:
            operator, named = _best_cut(sums, n_bins, remaining.least)
            low, high = (0, named + 1) if operator == AT_MOST else (named + 1, n_bins)
        weight = sums[high, 0] - sums[low, 0]
        if named == CUT or not remaining.least <= weight < sums[n_bins + 1, 0]:
            continue

        about_all, error = sums[high, 2] - sums[low, 2], _squared_error(sums, low, high)
        relative = math.sqrt(error / about_all) if about_all > 0 else 1.0
        share = remaining.error_weight
        qualities[length] = share * (1 - relative) + (1 - share) * weight / total
        path[length, 0], path[length, 1], path[length, 2] = vertex, operator, named
        length, here, n_before, n_rows = length + 1, vertex, n_rows, 0
        for row in rows[:n_before]:
            rows[n_rows] = row
            n_rows += low <= codes[row] < high
        for other in range(len(is_open)):
            is_open[other] &= remaining.vertices[other, 0] != column
        if relative < 1e-6:
            break

    while length > 1 and qualities[length - 2] >= qualities[length - 1]:
        length -= 1
    return length


@inline_kernel
def _draw(levels: np.ndarray, is_open: np.ndarray, stream: np.ndarray) -> int:
    total, drawn = 0.0, -1
    for vertex in range(len(is_open)):
        total += levels[vertex] * is_open[vertex]
    rest = total * uniform(stream)
    for vertex in range(len(is_open)):
        if is_open[vertex] and rest >= 0:
            rest, drawn = rest - levels[vertex], vertex
    return drawn


@inline_kernel
def _accumulate(codes: np.ndarray, moments: np.ndarray, rows: np.ndarray, sums: np.ndarray) -> None:
    for k in range(3):
        for place in range(len(sums)):
            sums[place, k] = 0
    for row in rows:
        for k in range(3):
            sums[codes[row] + 1, k] += moments[row, k]
    for place in range(1, len(sums)):
        for k in range(3):
            sums[place, k] += sums[place - 1, k]


@inline_kernel
def _squared_error(sums: np.ndarray, low: int, high: int) -> float:
    first = sums[high, 1] - sums[low, 1]
    return max(0.0, sums[high, 2] - sums[low, 2] - first**2 / (sums[high, 0] - sums[low, 0]))


@inline_kernel
def _best_cut(sums: np.ndarray, n_bins: int, least: float) -> tuple[int, int]:
    """The cut that most reduces the target's standard deviation, and its steadier side."""
    lowest, operator, best = np.inf, AT_MOST, CUT
    for cut in range(1, n_bins):
        left, right = sums[cut, 0], sums[n_bins, 0] - sums[cut, 0]
        if min(left, right) >= least and sums[cut, 0] > sums[cut - 1, 0]:
            below = math.sqrt(_squared_error(sums, 0, cut) / left)
            above = math.sqrt(_squared_error(sums, cut, n_bins) / right)
            spread = left * below + right * above
            if spread < lowest:
                lowest, best = spread, cut - 1
                operator = AT_MOST if below <= above else ABOVE
    return operator, best
