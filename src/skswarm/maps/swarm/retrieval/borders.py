"""The evidence that two groups of items which touch are different clusters.

There are four signs of it. Each is measured less its threshold, so that above zero means
different. The thresholds grow with the number of items, which offers more chance patterns.
"""

import math
from functools import cached_property

import numpy as np

from skswarm.maps.graph import Graph
from skswarm.maps.neighbours import nearest

# A threshold at 1,000 items, and its rise for each factor of e. See docs/swarm-map.md.
_WINDING_VALLEY = 5.3, 1.05
_STRAIGHT_VALLEY = 3.4, 0.15
_GAP = 8.0, 0.5
_STEP_IN_DENSITY = 10.5, 1.0
_FEW_ITEMS = 250  # the thresholds fall no further
# What a valley gains for each factor of e in density between its banks.
_UNEVEN_BANKS = 0.4
# Along a curve, gaps and steps in density come by chance.
_CURVE = 1.5
# The share of a band's width that its bend explains, and the logs of falls in density that are
# still level. They keep most rings whole, and change no shape of benchmarks/swarm_map.py.
_BEND, _LEVEL_AT_PLANE, _LEVEL_AT_BORDER = 0.15, 0.6, 0.4
_MOST_BENT_AXES = 3
_MOST_MARGINS = 1200
_N_MARGIN_NEIGHBOURS = 25
# Where a peak is looked for, in bandwidths from the valley.
_STEPS = np.array([1, 1.5, 2, 3, 4.5, 7])
_N_BANDWIDTHS = 9
# For a line on which the groups' centres are 0 and 1.
_PLACES = np.linspace(-0.5, 1.5, 161)
_BANDWIDTHS = np.array([0.03, 0.05, 0.08, 0.12, 0.17, 0.24, 0.33])


class Border:
    """``members`` are the items of both groups, and ``side`` is True for those of the second."""

    def __init__(self, graph: Graph, first: np.ndarray, second: np.ndarray) -> None:
        self.graph, self.groups = graph, (first, second)
        self.members = np.concatenate(self.groups)
        self.side = np.arange(len(self.members)) >= len(first)
        self.n_smaller = min(len(first), len(second))
        self.dimension = graph.dimension(self.members)
        rows = graph.links[self.members]
        self._links, volumes = rows[:, self.members], rows.sum(axis=1)
        self._crossing = np.where(self.side, self._links @ ~self.side, self._links @ self.side)
        smaller_volume = min(volumes[self.side].sum(), volumes[~self.side].sum())
        self._conductance = self._crossing[self.side].sum() / smaller_volume

    def has_evidence_above(self, bar: float) -> bool:
        """The cheap signs come first. A dip cannot be deeper than the smaller group can fill."""
        if self.sharpness > bar:
            return True
        if self.dimension > _CURVE:
            bar -= self._density_ratio(self._within(1)) * min(self.dimension, 4) * _UNEVEN_BANKS
        deepest = math.sqrt(2 * self.n_smaller + 0.5)
        # With more dimensions to turn in, a plane finds more by chance.
        freedom = math.log(np.clip(self.dimension / 4, 1, 2))
        if (
            self._excess(deepest - freedom, _STRAIGHT_VALLEY) > bar
            and self._excess(self._straight_dip() - freedom, _STRAIGHT_VALLEY) > bar
            and self.is_between_blobs
            and not (self._is_bent and self._is_level_at_plane())
        ):
            return True
        may_wind = self._excess(deepest, _WINDING_VALLEY) > bar
        if not (may_wind and self._excess(self._winding_dip(), _WINDING_VALLEY) > bar):
            return False
        if self.dimension <= _CURVE or not len(self.touching) or not self._is_bent:
            return True
        return self._fall([~self.side, self.side], self.touching) > _LEVEL_AT_BORDER

    @cached_property
    def sharpness(self) -> float:
        """The evidence of a gap, or of a step in density."""
        if self.dimension <= _CURVE:
            return -math.inf
        n_counted = min(self.n_smaller, 50)
        step = self._density_ratio(np.ones_like(self.side)) * self.dimension * n_counted**0.5 / 2
        gap = -math.log(max(self._conductance, 1e-300))
        return max(self._excess(gap, _GAP), self._excess(step, _STEP_IN_DENSITY))

    @cached_property
    def is_between_blobs(self) -> bool:
        """Whether there are items at each group's centre, and where the two meet on that line.

        Otherwise the groups are bent, and a line through them shows dips where there are none.
        """
        points, spacing = self.graph.coordinates[self.members], self.graph.spacing[self.members]
        meeting = _meeting(discriminant(points, self.side), self.side)
        # Bends show on the widest axes. On all of them, no yes-or-no row is near any centre.
        points = points - points.mean(axis=0)
        points = points @ np.linalg.eigh(points.T @ points)[1][:, -3:]
        sides = ~self.side, self.side
        centres = [points[side].mean(axis=0) for side in sides]
        for centre, side in zip(centres, sides, strict=True):
            if _emptiness(centre, points[side]) > 1.5 * np.median(spacing[side]):
                return False
        usual = np.exp(np.average(np.log(spacing), weights=self._crossing))
        between = centres[0] + meeting * (centres[1] - centres[0])
        return bool(_emptiness(between, points) < 3 * usual)

    @cached_property
    def _is_bent(self) -> bool:
        """Whether the groups lie along one bend of a shape. A bend piles up at both ends of its
        chord, so its middle passes for a valley. In more dimensions, all groups look bent."""
        points = self.graph.coordinates[self.members]
        if points.shape[1] > _MOST_BENT_AXES:
            return False
        if not self.is_between_blobs:
            return True
        positions = discriminant(points, self.side)
        if _is_curved(points, positions):
            return True
        # The halves of a closed ring bend both ways from its chord, and touch round a hole.
        distances = np.linalg.norm(_residuals(points, positions, 1), axis=1, keepdims=True)
        hole = _emptiness(points[self.touching].mean(axis=0), points)
        usual = np.median(self.graph.spacing[self.members])
        return bool(hole > usual) and _is_curved(distances, positions)

    def _is_level_at_plane(self) -> bool:
        positions = discriminant(self.graph.coordinates[self.members], self.side)
        valley = np.argsort(abs(positions - deepest_dip(positions)[1]))[
            : max(self.n_smaller // 6, 8)
        ]
        ranks = (np.quantile(positions[side], [0.25, 0.75]) for side in (~self.side, self.side))
        banks = [(low <= positions) & (positions <= high) for low, high in ranks]
        return self._fall(banks, valley) < _LEVEL_AT_PLANE

    def _fall(self, banks: list[np.ndarray], valley: np.ndarray) -> float:
        """The log of the density from item to item on the lower bank, over that in the valley."""
        logs = -self.dimension * np.log(self.graph.distances[self.members].mean(axis=1))
        return float(min(np.median(logs[bank]) for bank in banks) - np.median(logs[valley]))

    def margins(self, asked: np.ndarray, count: int) -> np.ndarray:
        """[asked member, rank]: its distance to the first group, less that to the second."""
        items, found = self.graph.items, []
        queries = items.take(self.members[asked])
        for side, group in enumerate(self.groups):
            distances = nearest(queries, items.take(group), count + 1).distances
            own = self.side[asked, None] == side  # its nearest there is itself
            found.append(np.where(own, distances[:, 1:], distances[:, :-1]))
        return (found[0] - found[1]) / self.graph.unit

    @property
    def touching(self) -> np.ndarray:
        return np.flatnonzero(self._crossing)

    def _winding_dip(self) -> float:
        """The dip across the border, wherever it runs."""
        asked = np.flatnonzero(self._within(3))
        count = min(_N_MARGIN_NEIGHBOURS, self.n_smaller - 1)
        return dip(self.margins(asked[:: len(asked) // _MOST_MARGINS + 1], count).mean(axis=1))

    def _straight_dip(self) -> float:
        """The dip across a plane. It needs less depth, as a plane cannot follow chance gaps.

        It is the mean for the plane that fits the groups, and for that plane once it has settled.
        """
        points, side, depths = self.graph.coordinates[self.members], self.side, []
        for _ in range(3):
            positions = discriminant(points, side)
            depth, place = deepest_dip(positions)
            depths.append(depth)
            side = positions > place
            if min(side.sum(), (~side).sum()) < 5:
                break
        return (depths[0] + depths[-1]) / 2

    def _within(self, n_links: int) -> np.ndarray:
        """The members that are at most so many links from one which touches the other group."""
        reached = self._crossing > 0
        for _ in range(n_links):
            reached |= self._links @ reached > 0
        return reached

    def _density_ratio(self, among: np.ndarray) -> float:
        """The log of the ratio between the sides' distances from item to item."""
        logs = np.log(self.graph.distances[self.members, :3].mean(axis=1))
        first, second = (np.median(logs[among & (self.side == side)]) for side in (False, True))
        return float(abs(first - second))

    def _excess(self, measured: float, threshold: tuple[float, float]) -> float:
        n_items = max(self.graph.items.n_items, _FEW_ITEMS)
        return measured - threshold[0] - threshold[1] * math.log(n_items / 1000)


def discriminant(points: np.ndarray, side: np.ndarray) -> np.ndarray:
    """Positions on Fisher's axis, shrunk for few points, with the centres at 0 and 1."""
    first, second = points[~side].mean(axis=0), points[side].mean(axis=0)
    residuals = points - np.where(side[:, None], second, first)
    covariance, n_axes = residuals.T @ residuals / len(points), points.shape[1]
    shrinkage = min(1, 3 * n_axes / len(points))
    ridge = (shrinkage + 1e-6) * np.trace(covariance) / n_axes + 1e-18
    axis = np.linalg.solve((1 - shrinkage) * covariance + ridge * np.eye(n_axes), second - first)
    return (points - first) @ axis / max((second - first) @ axis, 1e-18)


def _residuals(values: np.ndarray, positions: np.ndarray, degree: int) -> np.ndarray:
    powers = np.vander(positions, degree + 1)
    return np.asarray(values - powers @ np.linalg.lstsq(powers, values)[0])


def _is_curved(values: np.ndarray, positions: np.ndarray) -> bool:
    """Whether a parabola fits [item, axis] much better than a line, on the axis where it bends."""
    line, parabola = (_residuals(values, positions, degree) for degree in (1, 2))
    axis = np.linalg.svd(line - parabola, full_matrices=False)[2][0]
    return bool((parabola @ axis).var() < (1 - _BEND) * (line @ axis).var())


def _meeting(positions: np.ndarray, side: np.ndarray) -> float:
    return float(np.quantile(positions[~side], 0.95) + np.quantile(positions[side], 0.05)) / 2


def _emptiness(place: np.ndarray, points: np.ndarray) -> float:
    return float(np.sort(np.linalg.norm(points - place, axis=1))[:3].mean())


def dip(positions: np.ndarray) -> float:
    """How far the density at zero lies below the lower of the peaks on its two sides.

    The answer is in standard errors, at the bandwidth that shows it best.
    """
    ranks = np.unique(np.geomspace(1, max(1, 0.6 * len(positions)), _N_BANDWIDTHS).astype(int))
    bandwidths = np.maximum(np.sort(np.abs(positions))[ranks], grain(positions, 0) + 1e-12)
    counts = _weights(positions / bandwidths[:, None, None] - np.r_[0, -_STEPS, _STEPS][:, None])
    counts = counts.sum(axis=2)
    peaks = counts[:, 1:].reshape(len(counts), 2, -1).max(axis=2).min(axis=1)
    return float(_depth(peaks, counts[:, 0]).max())


def deepest_dip(positions: np.ndarray) -> tuple[float, float]:
    """The depth and the place of the deepest dip between two groups centred at 0 and 1."""
    half = (_PLACES[1] - _PLACES[0]) / 2
    histogram = np.histogram(positions, len(_PLACES), (_PLACES[0] - half, _PLACES[-1] + half))[0]
    bandwidths = _BANDWIDTHS[min(grain(positions, 0.5), _BANDWIDTHS[-1]) <= _BANDWIDTHS]
    counts = _weights((_PLACES[:, None] - _PLACES) / bandwidths[:, None, None]) @ histogram
    before = np.maximum.accumulate(counts, axis=1)
    after = np.maximum.accumulate(counts[:, ::-1], axis=1)[:, ::-1]
    between = np.abs(_PLACES - 0.5) <= 0.35
    depths = _depth(np.minimum(before, after), counts).max(axis=0)[between]
    return float(depths.max()), float(_PLACES[between][depths.argmax()])


def _weights(offsets: np.ndarray) -> np.ndarray:
    return np.maximum(1 - offsets**2, 0)


def _depth(peaks: np.ndarray, valleys: np.ndarray) -> np.ndarray:
    # The root of a Poisson count has a variance of a quarter, whatever its mean.
    return np.sqrt(2 * peaks + 0.5) - np.sqrt(2 * valleys + 0.5)


def grain(positions: np.ndarray, middle: float) -> float:
    """The gaps that both sides have anyway, as whole numbers do. A valley has to be wider."""
    gaps = []
    for side in (positions[positions < middle], positions[positions >= middle]):
        tail = len(side) // 10
        gaps.append(np.diff(np.sort(side)[tail : len(side) - tail]).max(initial=0))
    return float(min(gaps))
