"""SwarmMap's clusters under what the user knows, step by step."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from skswarm.core.jit.threads import Map
from skswarm.maps.fitted_map import compact
from skswarm.maps.graph import Graph, components
from skswarm.maps.items import Items
from skswarm.maps.neighbours import nearest
from skswarm.maps.swarm.constrained import split_merge
from skswarm.maps.swarm.constrained.conflicts import (
    ConflictError,
    ConflictWarning,
    contradiction,
    to_first,
)
from skswarm.maps.swarm.constrained.constraints import MAX_CLASSES, Constraints
from skswarm.maps.swarm.constrained.enforcing import Enforcer
from skswarm.maps.swarm.constrained.label_spreading import are_outvoted, spread
from skswarm.maps.swarm.retrieval.choice import FindClusters


@dataclass(frozen=True, eq=False)
class ConstrainedClustering:
    find_clusters: FindClusters
    known: Constraints
    is_hard: bool
    n_clusters: int | None
    max_size_ratio: float | None
    min_separation: float | None

    @property
    def is_empty(self) -> bool:
        return not (len(self.known.named) or self.max_size_ratio or self.min_separation)

    def required(self, rows: Items, kind_of_row: np.ndarray, limit: int) -> np.ndarray:
        """The distinct rows that need a cell of their own. What can fail early does so here."""
        if self.is_empty:
            return np.zeros(0, int)
        needed = np.unique(kind_of_row[self.known.named])
        if self.min_separation:
            needed = np.union1d(needed, kind_of_row[~rows.blank])
        if len(needed) > limit:
            subject = "min_separation takes" if self.min_separation else "Labels and pairs can name"
            raise ValueError(f"{subject} at most {limit:,} distinct rows, not {len(needed):,}.")
        if (self.n_clusters or 1) > MAX_CLASSES:
            raise ValueError(f"With constraints, n_clusters is at most {MAX_CLASSES}.")
        if (n_classes := len(self.known.classes)) > (self.n_clusters or n_classes):
            raise ValueError(
                f"n_clusters is {self.n_clusters}, but each of the {n_classes} different labels "
                "needs a cluster."
            )
        self._check(kind_of_row, {})
        return needed

    def clusters(
        self, graph: Graph, rows: Items, kind_of_row: np.ndarray, chosen: np.ndarray, map_: Map
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each item's group, and whether it is an outlier. The items are the ``chosen`` kinds."""
        counts = np.bincount(kind_of_row)[chosen]
        if self.is_empty:
            return self.find_clusters(graph, counts, self.n_clusters)
        known = self.known.renumbered(np.searchsorted(chosen, kind_of_row))
        first = np.unique(kind_of_row, return_index=True)[1]
        ties = [np.zeros((0, 2), int)]
        if self.min_separation:
            ties.append(near := near_pairs(graph, self.min_separation, map_))
            if self.is_hard:
                self._check(kind_of_row, {"is within min_separation of": first[chosen][near]})
        if self.is_hard:
            ties += [known.must, to_first(known.labelled, known.codes)]
        units = components(len(chosen), *ties)
        if units.max() + 1 < (self.n_clusters or 1):
            raise ValueError(
                f"n_clusters is {self.n_clusters}, but the rows that have to stay together leave "
                f"room for only {units.max() + 1}."
            )
        weights = counts.astype(float)
        if self.max_size_ratio and len(rest := np.delete(np.arange(len(first)), chosen)):
            homes = nearest(rows.take(first[rest]), graph.items, 1, map_).indices[:, 0]
            weights += np.bincount(homes, np.bincount(kind_of_row)[rest], len(chosen))

        enforcer = Enforcer(graph, known, self.known, units, weights, self.is_hard, self.n_clusters)
        groups, outliers = self._groups(enforcer, counts, map_)
        groups = enforcer.place(groups, self.max_size_ratio)
        outliers[known.named] = False
        # Balance counts every row, and a cluster must not consist of outliers alone.
        return groups, outliers & np.isin(groups, groups[~outliers]) & (not self.max_size_ratio)

    def _groups(
        self, enforcer: Enforcer, counts: np.ndarray, map_: Map
    ) -> tuple[np.ndarray, np.ndarray]:
        """As many groups as are wanted, which keep all but a few of the constraints."""
        graph, known, wanted = enforcer.graph, enforcer.known, self.n_clusters
        if wanted is None:
            groups, outliers = self.find_clusters(graph, counts, None)
            return self._regroup(enforcer, groups, map_), outliers
        # Labels and must-links join groups, so more may be needed to start from.
        for n_groups in (wanted, wanted + 1, wanted + 2, 2 * wanted + 2, 4 * wanted + 4):
            groups, outliers = self.find_clusters(graph, counts, min(n_groups, len(counts)))
            if (groups := self._regroup(enforcer, groups, map_)).max() + 1 >= wanted:
                break
        for item in np.argsort(-graph.spacing, kind="stable"):
            if groups.max() + 1 >= wanted:
                break
            groups = compact(np.where(enforcer.units == enforcer.units[item], len(groups), groups))
        return split_merge.join_down(graph, groups, known, wanted), outliers

    def _regroup(self, enforcer: Enforcer, groups: np.ndarray, map_: Map) -> np.ndarray:
        graph, known = enforcer.graph, enforcer.known
        seeds, codes = known.labelled, known.codes
        if len(seeds):
            if not self.is_hard:
                trusted = ~are_outvoted(graph, groups, seeds, codes)
                seeds, codes = seeds[trusted], codes[trusted]
            groups = compact(spread(graph, groups, seeds, codes, map_))
        if len(ends := np.union1d(known.must, known.cannot)):
            least = 1 if self.is_hard else 2  # One soft pair may be a mistake.
            groups = split_merge.split(graph, groups, known, least)
            groups = split_merge.join(graph, groups, known, least)
            # Once the pairs' rows are placed, they teach their neighbours as labels would.
            ends = np.union1d(ends, seeds)
            placed = replace(enforcer, n_clusters=None).place(_gathered(groups, enforcer))
            groups = compact(spread(graph, groups, ends, compact(placed[ends]), map_))
        return split_merge.join_tied(_gathered(groups, enforcer), enforcer.units, known)

    def _check(self, kind_of_row: np.ndarray, bonds: dict[str, np.ndarray]) -> None:
        equal = to_first(np.arange(len(kind_of_row)), kind_of_row)
        bonds = {"has the same values as": equal, **bonds}
        if parts := contradiction(self.known, len(kind_of_row), bonds):
            if self.is_hard:
                raise ConflictError(*parts, " Correct them, or make the constraints soft.")
            warnings.warn(ConflictWarning(*parts), stacklevel=2)


def _gathered(groups: np.ndarray, enforcer: Enforcer) -> np.ndarray:
    """Under hard constraints each class needs a group of its own, with all its labelled items."""
    known = enforcer.known
    if not enforcer.is_hard or not len(known.codes):
        return groups
    owners = known.owners(groups)
    homes = len(owners) + np.arange(len(known.classes))
    homes[owners[owners >= 0]] = np.flatnonzero(owners >= 0)
    groups = groups.copy()
    groups[known.labelled] = homes[known.codes]
    return compact(groups)


def near_pairs(graph: Graph, separation: float, map_: Map = map) -> np.ndarray:
    """Enough pairs less than ``separation`` apart to chain all such pairs together."""
    items = graph.items
    # The graph's lengths are rounded by their unit, and a pair at the very limit may be parted.
    indices, distances = nearest(items, items, graph.neighbours.shape[1] + 1, map_)
    is_near = distances < separation
    found = [np.column_stack([np.nonzero(is_near)[0], indices[is_near]])]
    # Only items whose listed neighbours are all near can have a near one that is not listed.
    waiting, sets = np.flatnonzero(is_near[:, -1]), components(items.n_items, found[0])
    while len(waiting):
        is_own = sets[waiting] == sets[waiting[0]]
        own, waiting = waiting[is_own], waiting[~is_own]
        if len(waiting):
            indices, distances = nearest(items.take(waiting), items.take(own), 1, map_)
            found.append(
                np.column_stack([waiting, own[indices[:, 0]]])[distances[:, 0] < separation]
            )
    return np.vstack(found)
