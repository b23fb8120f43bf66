"""Ant colony optimisation for real variables: the pheromone is an archive of good points."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.parameters import number, whole
from skswarm.optimize.choice import roulette
from skswarm.optimize.continuous.draws import normal
from skswarm.optimize.continuous.search import FLAG, POPULATION, Optimizer, Search


@dataclass(frozen=True)
class ContinuousACO(Optimizer):
    """ACO_R (Socha and Dorigo 2008).

    Each ant picks one guide from a ranked archive, and draws a point from normal distributions
    around it. The first iteration fills the archive.

    Parameters
    ----------
    n_ants
        The points drawn in each later iteration.
    archive_size
        The points kept.
    q
        The spread of the guides' ranks, as a share of the archive. Near 0, the best always guides.
    xi
        A draw's standard deviation, over the mean distance from the guide to the other points.
    rotate
        Draw along axes that each ant fits to the archive, so that it follows slanted valleys. This
        needs more points in the archive than there are variables, and its time grows with the
        square of their number.

    Notes
    -----
    Departures: the paper always rotates, and here a draw outside the box is clamped.
    """

    n_ants: int = 2
    archive_size: int = 50
    q: float = 0.1
    xi: float = 0.85
    rotate: bool = False

    _size_field: ClassVar = "n_ants"
    _allowed: ClassVar = {
        "n_ants": whole(1, 10_000),
        "archive_size": POPULATION,
        "q": number(above=0),
        "xi": number(above=0),
        "rotate": FLAG,
    }

    def _search(self) -> type[Search]:
        return ArchiveSearch


def archive_weights(size: int, q: float) -> np.ndarray:
    """The chance that each rank, best first, is an ant's guide."""
    weights = np.exp(-0.5 * (np.arange(size) / (q * size)) ** 2)
    return weights / weights.sum()


@kernel
def sample_around(
    archive: np.ndarray, guide: int, xi: float, stream: np.ndarray, point: np.ndarray
) -> None:
    """Draw ``point`` around one row of an archive."""
    centre = archive[guide]
    for j in range(len(point)):
        point[j] = 0.0
    for other in archive:
        for j in range(len(point)):
            point[j] += abs(other[j] - centre[j])
    for j in range(len(point)):
        point[j] = centre[j] + normal(stream) * xi * point[j] / (len(archive) - 1)


@kernel
def send_ants(
    archive: np.ndarray,
    cumulative: np.ndarray,
    xi: float,
    lower: np.ndarray,
    upper: np.ndarray,
    stream: np.ndarray,
    points: np.ndarray,
) -> None:
    for point in points:
        sample_around(archive, roulette(cumulative, stream), xi, stream, point)
        for j in range(len(point)):
            point[j] = min(max(point[j], lower[j]), upper[j])


@kernel
def step_along_new_axis(
    offsets: np.ndarray,
    xi: float,
    stream: np.ndarray,
    cumulative: np.ndarray,
    axis: np.ndarray,
    point: np.ndarray,
) -> None:
    """Choose an axis, move ``point`` along it, and take that direction out of the offsets.

    ``offsets`` is the archive less the guide. The axis points at one of its rows, drawn by the
    fourth power of its length.
    """
    size, longest = len(offsets), 0.0
    for i in range(size):
        squared = 0.0
        for part in offsets[i]:
            squared += part * part
        cumulative[i], longest = squared, max(longest, squared)
    if longest < 1e-300:
        return
    total = 0.0
    for i in range(size):
        total += (cumulative[i] / longest) ** 2
        cumulative[i] = total
    chosen, squared = offsets[roulette(cumulative, stream)], 0.0
    for part in chosen:
        squared += part * part
    for j in range(len(axis)):
        axis[j] = chosen[j] / math.sqrt(squared)
    spread = 0.0
    for offset in offsets:
        along = 0.0
        for j in range(len(axis)):
            along += offset[j] * axis[j]
        for j in range(len(axis)):
            offset[j] -= along * axis[j]
        spread += abs(along)
    step = normal(stream) * xi * spread / (size - 1)
    for j in range(len(axis)):
        point[j] += step * axis[j]


@inline_kernel
def _put(
    archive: np.ndarray, archive_values: np.ndarray, rank: int, point: np.ndarray, value: float
) -> None:
    archive_values[rank] = value
    for j in range(len(point)):
        archive[rank, j] = point[j]


@kernel
def admit(
    archive: np.ndarray, archive_values: np.ndarray, points: np.ndarray, values: np.ndarray
) -> None:
    """Insert points into a sorted archive. A newcomer wins a tie, so a plateau can be crossed."""
    for i in range(len(points)):
        rank = len(archive) - 1
        if values[i] <= archive_values[rank]:
            while rank and values[i] <= archive_values[rank - 1]:
                _put(archive, archive_values, rank, archive[rank - 1], archive_values[rank - 1])
                rank -= 1
            _put(archive, archive_values, rank, points[i], values[i])


class ArchiveSearch(Search):
    method: ContinuousACO

    def _begin(self, n_starts: int) -> np.ndarray:
        size = self.method.archive_size
        if self.method.rotate and size <= len(self.lower):
            raise ValueError(
                f"To rotate, archive_size must be above the number of variables, "
                f"{len(self.lower)}, not {size}."
            )
        self._cumulative = archive_weights(size, self.method.q).cumsum()
        return self._scatter(max(size, self.method.n_ants))

    def _propose(self) -> tuple[np.ndarray, np.ndarray]:
        points, xi = np.empty((self.method.n_ants, len(self.lower))), float(self.method.xi)
        if self.method.rotate:
            points[:] = [self._sample_rotated(xi) for _ in points]
        else:
            box = self.lower, self.upper
            send_ants(self.archive, self._cumulative, xi, *box, self.stream, points)
        return points, self._everyone[: len(points)]

    def _sample_rotated(self, xi: float) -> np.ndarray:
        point = self.archive[roulette(self._cumulative, self.stream)].copy()
        offsets, chances = self.archive - point, np.empty(len(self.archive))
        axis = np.empty(len(point))
        for _ in range(len(point)):
            step_along_new_axis(offsets, xi, self.stream, chances, axis, point)
        return np.clip(point, self.lower, self.upper)

    def _learn(self, points: np.ndarray, values: np.ndarray) -> None:
        if self.n_iter:
            admit(self.archive, self.archive_values, points, values)
        else:
            kept = np.argsort(values, kind="stable")[: self.method.archive_size]
            self.archive: np.ndarray = points[kept]
            self.archive_values: np.ndarray = values[kept]
