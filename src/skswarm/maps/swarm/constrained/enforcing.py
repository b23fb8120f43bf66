"""From groups that mostly agree with the constraints to clusters that keep them."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from skswarm.maps.fitted_map import compact
from skswarm.maps.graph import Graph
from skswarm.maps.swarm.constrained.assignment import NoAssignmentError, Sizes, assign, size_bounds
from skswarm.maps.swarm.constrained.conflicts import ConflictError
from skswarm.maps.swarm.constrained.constraints import Constraints
from skswarm.maps.swarm.constrained.label_spreading import centres
from skswarm.maps.swarm.constrained.split_merge import affinities

# Costs are logarithms of odds. A soft pair outweighs odds of about 20 to 1.
_SOFT_PAIR, _N_SOFT_ROUNDS = 3.0, 5
_NEW_CLUSTER = 100.0
_N_SIZE_TRIALS = 12
_MOST_NAMED = 6


@dataclass(frozen=True, eq=False)
class Enforcer:
    graph: Graph
    known: Constraints  # of items
    rows: Constraints  # the same, of rows, for messages
    units: np.ndarray  # [item]: the items of a unit cannot be parted
    weights: np.ndarray  # [item]: its rows
    is_hard: bool
    n_clusters: int | None

    def place(self, groups: np.ndarray, ratio: float | None = None) -> np.ndarray:
        """Each item's cluster. ``ratio`` bounds the largest cluster's size over the smallest's."""
        costs, weights = self._costs(groups), np.bincount(self.units, self.weights).astype(int)
        cannot = self.units[self.known.cannot] if self.is_hard else np.zeros((0, 2), int)
        sizes = None if self.n_clusters is None else Sizes(weights, 1, weights.sum())
        while True:
            try:
                found = assign(costs, cannot, sizes)
                break
            except NoAssignmentError as error:
                if self.n_clusters is not None:
                    raise self._too_few_clusters(error) from None
                costs = np.column_stack([costs, np.full(len(costs), _NEW_CLUSTER)])
        if ratio is not None:
            used, found = np.unique(found, return_inverse=True)
            found = _balance(costs[:, used], cannot, weights, np.bincount(found, weights), ratio)
        return compact(found)[self.units]

    def _costs(self, groups: np.ndarray) -> np.ndarray:
        """[unit, group]: least for an item's own, and rising with the way to another."""
        points, everyone = self.graph.coordinates, np.arange(len(groups))
        # Distance decides where no links lead.
        away = cdist(points, centres(points, groups))
        each = away / (away.mean() + 1e-300) - np.log(affinities(self.graph, groups) + 1e-12)
        each = np.maximum(each - each[everyone, groups, None], 0.01)
        each[everyone, groups] = 0
        costs = np.zeros((self.units.max() + 1, each.shape[1]))
        np.add.at(costs, self.units, each * self.weights[:, None])
        if not self.is_hard:
            return self._with_soft_pairs(costs)
        owners = self.known.owners(groups)
        is_own = owners == self.known.codes[:, None]
        pinned = self.units[self.known.labelled]
        costs[pinned] = np.where(is_own, 0, np.inf)
        return costs

    def _with_soft_pairs(self, costs: np.ndarray) -> np.ndarray:
        """Each unit in turn answers where its partners are, until none moves."""
        partners: dict[int, list[tuple[int, float]]] = {}
        for pairs, toll in ((self.known.must, -_SOFT_PAIR), (self.known.cannot, _SOFT_PAIR)):
            for first, second in self.units[np.vstack([pairs, pairs[:, ::-1]])].tolist():
                if first != second:
                    partners.setdefault(first, []).append((second, toll))
        found, swayed = costs.argmin(axis=1), costs.copy()
        doubt = np.sort(costs, axis=1)[:, :2].sum(axis=1)
        for _ in range(_N_SOFT_ROUNDS):
            before = found.copy()
            for unit in sorted(partners, key=doubt.__getitem__):
                swayed[unit] = costs[unit]
                for partner, toll in partners[unit]:
                    swayed[unit, found[partner]] += toll
                found[unit] = swayed[unit].argmin()
            if (found == before).all():
                break
        return swayed

    def _too_few_clusters(self, error: NoAssignmentError) -> ConflictError:
        verdict = "There is no way" if error.is_proved else "The search found no way"
        parts: list[str | int] = [f"{verdict} to keep these cannot-links"]
        parts += [" and the labels" * bool(len(self.known.codes))]
        parts += [f" with n_clusters={self.n_clusters}"]
        for place, (first, second) in enumerate(
            self.rows.cannot[error.pairs[:_MOST_NAMED]].tolist()
        ):
            parts += ["; " if place else ": ", first, " and ", second]
        more = f"; and {n:,} more" if (n := len(error.pairs) - _MOST_NAMED) > 0 else ""
        return ConflictError(*parts, f"{more}. Allow more clusters, or make the constraints soft.")


def _balance(
    costs: np.ndarray, cannot: np.ndarray, weights: np.ndarray, sizes: np.ndarray, ratio: float
) -> np.ndarray:
    bounds = [b for b in size_bounds(sizes.astype(int), ratio) if b[1] >= weights.max()]
    for least, most in bounds[:: len(bounds) // _N_SIZE_TRIALS + 1]:
        try:
            return assign(costs, cannot, Sizes(weights, least, most))
        except NoAssignmentError:
            continue
    raise ValueError(
        f"Found no way to share {weights.sum():,} rows among {len(sizes)} clusters within "
        f"max_size_ratio={ratio:g}. Equal rows, labels, must-links and min_separation keep rows "
        f"together, up to {weights.max():,} of them here"
        + (", and cannot-links keep others apart." if len(cannot) else ".")
    )
