"""Touring ant colony optimisation: ants choose the bits of a string."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from skswarm.core.parameters import SHARE, whole
from skswarm.optimize.continuous.search import Optimizer, Search


@dataclass(frozen=True)
class TouringACO(Optimizer):
    """Touring ACO (Hiroyasu et al. 2000).

    Each bit has a trail for 0 and one for 1, and an ant chooses in proportion to them. After
    evaporation every ant adds 1 / cost to the trails that it took.

    Parameters
    ----------
    n_ants
        The strings built in each iteration.
    n_bits
        The bits of each variable, which divide its range evenly. With 1, the search is binary.
    evaporation
        The share of each trail that an iteration loses.

    Notes
    -----
    Departures: the trails start at the level that the first iteration's deposits would sustain, so
    the objective's unit does not matter. The method needs positive costs; once a value is not, an
    ant's cost is its gap to the best value so far, plus the median of those gaps.
    """

    n_ants: int = 30
    n_bits: int = 18
    evaporation: float = 0.1

    _size_field: ClassVar = "n_ants"
    _allowed: ClassVar = {"n_ants": whole(1, 10_000), "n_bits": whole(1, 52), "evaporation": SHARE}

    @property
    def is_binary(self) -> bool:
        return self.n_bits == 1

    def _search(self) -> type[Search]:
        return TouringSearch


class TouringSearch(Search):
    """``trails[b, j, k]`` is the pheromone for the value b at bit k of variable j."""

    method: TouringACO

    def _begin(self, n_starts: int) -> np.ndarray:
        n_bits = self.method.n_bits
        self.trails = np.ones((2, len(self.lower), n_bits))
        self._places = 2 ** np.arange(n_bits - 1, -1, -1)
        self._top = 2**n_bits - 1
        self._regime: bool | None = None
        return self._tour()

    def _admit(self, starts: np.ndarray) -> np.ndarray:
        return self._decode(self._encode(starts)) if self.method.is_binary else starts

    def _decode(self, bits: np.ndarray) -> np.ndarray:
        share = bits @ self._places / self._top
        return np.clip((1 - share) * self.lower + share * self.upper, self.lower, self.upper)

    def _encode(self, points: np.ndarray) -> np.ndarray:
        share = (points - self.lower) / np.where(self.width > 0, self.width, 1)
        return np.rint(share * self._top).astype(np.int64)[..., np.newaxis] & self._places > 0

    def _tour(self) -> np.ndarray:
        zeros, ones = self.trails
        return self._decode(self.random(self.method.n_ants, *ones.shape) * (zeros + ones) < ones)

    def _propose(self) -> tuple[np.ndarray, np.ndarray]:
        return self._tour(), self._everyone

    def _learn(self, points: np.ndarray, values: np.ndarray) -> None:
        usable = values < np.inf
        if not usable.any():
            return
        costs, shifted = np.clip(values[usable], -1e300, 1e300), self.best_value <= 0
        if shifted:
            costs = costs - max(self.best_value, -1e300)
            costs += np.median(costs) or costs.mean() or 1.0
        deposits, evaporation = 1 / np.maximum(costs, 1e-290), self.method.evaporation
        if shifted != self._regime:  # the costs are on a new scale
            level = deposits.sum() / (evaporation or 1)
            self.trails = self.trails / self.trails.sum(axis=0) * level
            self._regime = shifted
        bits = self._encode(points[usable])
        self.trails *= 1 - evaporation
        self.trails += np.einsum("a,bajk->bjk", deposits, np.array([~bits, bits]))
