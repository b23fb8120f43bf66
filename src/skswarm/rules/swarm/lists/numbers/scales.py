"""The units in which a search sees numbers, from sums over the table's blocks."""

from functools import partial
from typing import NamedTuple

import numpy as np

from skswarm.core.data.blocks import Block
from skswarm.core.data.value_counts import ValueCounts
from skswarm.distributed.binning import AnyBlocks
from skswarm.rules.swarm.scorecards.noise import extreme_rows

# A spread below this share of the mean is the rounding of the mean itself.
_FLAT = 1e-14


class Scales(NamedTuple):
    """For each of a block's numbers, of which the target is the last.

    They are short, so the order in which rows were summed leaves no trace in them.
    """

    centre: np.ndarray  # near the mean; it also stands in for a missing cell
    spread: np.ndarray  # near the standard deviation
    lowest: float  # of the target
    highest: float
    bounds: tuple[float, float] | None = None  # a target beyond one counts as that bound

    @staticmethod
    def of(blocks: AnyBlocks) -> "Scales":
        weight = blocks.total(_present_weight)
        weight = np.where(weight > 0, weight, 1.0)
        zeros, ones = np.zeros(len(weight)), np.ones(len(weight))
        mean = blocks.total(partial(_mean_power, weight, zeros, ones, None))
        # Squares are taken in units of the mean deviation, where they cannot overflow.
        unit = blocks.total(partial(_mean_power, weight, mean, ones, 1))
        flat = unit <= _FLAT * np.abs(mean)
        unit = np.where(flat, np.where(mean == 0, 1.0, np.abs(mean)), unit)
        variance = blocks.total(partial(_mean_power, weight, mean, unit, 2))
        spread = unit * np.where(flat, 1.0, np.sqrt(variance))
        centre, spread = _short(mean, spread)
        target = blocks.total(_target_counts)
        return Scales(centre, spread, float(target.low[0]), float(target.high[-1]))

    def bounding_extremes(self, sample: Block, columns: list[int]) -> "Scales":
        """With bounds, if a few targets dwarf the rest and no formula of these columns says why.

        Otherwise they would set the noise for all rows, and hide what the others show.
        """
        fields, values = self.fields(sample, columns), _numbers(sample)[-1]
        if not (is_extreme := extreme_rows(fields[-1])).any():
            return self
        coefficients = np.linalg.lstsq(fields[:-1, ~is_extreme].T, fields[-1, ~is_extreme])[0]
        rest = values[~(is_extreme & extreme_rows(fields[-1] - coefficients @ fields[:-1]))]
        if len(rest) == len(values) or not np.ptp(rest):
            return self
        low, high = float(rest.min()), float(rest.max())
        shares = (values.clip(low, high) - low) / (high - low)
        own = _short(
            low + (high - low) * shares.mean(keepdims=True),
            (high - low) * shares.std(keepdims=True),
        )
        centre, spread = np.r_[self.centre[:-1], own[0]], np.r_[self.spread[:-1], own[1]]
        bounds = low if low > values.min() else -np.inf, high if high < values.max() else np.inf
        return self._replace(centre=centre, spread=spread, bounds=bounds)

    def fields(self, block: Block, columns: list[int]) -> np.ndarray:
        """A one, some of the numbers and the target, as ``[field, row]`` without the padding."""
        chosen = [*columns, -1]
        numbers = block.numbers[chosen, block.stretch(0)]
        if self.bounds:
            numbers[-1] = numbers[-1].clip(*self.bounds)
        scaled = (numbers - self.centre[chosen, None]) / self.spread[chosen, None]
        return np.vstack([np.ones(scaled.shape[1]), np.nan_to_num(scaled, copy=False)])


def _short(mean: np.ndarray, spread: np.ndarray) -> list[np.ndarray]:
    """Both, to two digits of the spread."""
    places = [1 - int(np.floor(np.log10(each) + 1e-9)) for each in spread]
    # The nudge keeps a mean such as 0.25 from rounding either way by its last bit.
    return [
        np.array([round(float(value), n) for value, n in zip(values, places, strict=True)])
        for values in (mean + 1e-7 * spread, spread * (1 + 1e-7))
    ]


def _present_weight(block: Block) -> np.ndarray:
    weights = block.rows_of(0)[1]
    return np.array([weights[~np.isnan(cells)].sum() for cells in _numbers(block)])


def _mean_power(
    weight: np.ndarray, centre: np.ndarray, unit: np.ndarray, power: int | None, block: Block
) -> np.ndarray:
    """The block's part of the mean of each number, or of a power of its deviation."""
    weights, parts = block.rows_of(0)[1], np.zeros(len(weight))
    for i, cells in enumerate(_numbers(block)):
        values = cells if power is None else np.abs((cells - centre[i]) / unit[i]) ** power
        parts[i] = np.nansum(values * (weights / weight[i]))
    return parts


def _target_counts(block: Block) -> ValueCounts:
    return ValueCounts.of(_numbers(block)[-1])


def _numbers(block: Block) -> np.ndarray:
    return block.numbers[:, block.stretch(0)]
