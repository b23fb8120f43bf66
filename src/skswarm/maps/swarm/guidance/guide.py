"""SwarmMap's clusters under what the user knows, step by step."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from skswarm.core.jit.threads import Map
from skswarm.maps.graph import Graph
from skswarm.maps.items import Items
from skswarm.maps.neighbours import nearest
from skswarm.maps.swarm.guidance import regrouping
from skswarm.maps.swarm.guidance.conflicts import (
    ConflictError,
    ConflictWarning,
    components,
    contradiction,
    to_first,
)
from skswarm.maps.swarm.guidance.knowledge import MAX_CLASSES, Constraints
from skswarm.maps.swarm.guidance.placing import Placing
from skswarm.maps.swarm.guidance.regrouping import compact
from skswarm.maps.swarm.guidance.separation import near_pairs
from skswarm.maps.swarm.guidance.spreading import are_outvoted, spread
from skswarm.maps.swarm.retrieval.clusters import find_clusters


@dataclass(frozen=True, eq=False)
class Guide:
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
            return find_clusters(graph, counts, self.n_clusters)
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

        placing = Placing(graph, known, self.known, units, weights, self.is_hard, self.n_clusters)
        groups, outliers = self._groups(placing, counts, map_)
        groups = placing.place(groups, self.max_size_ratio)
        outliers[known.named] = False
        # Balance counts every row, and a cluster must not consist of outliers alone.
        return groups, outliers & np.isin(groups, groups[~outliers]) & (not self.max_size_ratio)

    def _groups(
        self, placing: Placing, counts: np.ndarray, map_: Map
    ) -> tuple[np.ndarray, np.ndarray]:
        """As many groups as are wanted, which keep all but a few of the constraints."""
        graph, known, wanted = placing.graph, placing.known, self.n_clusters
        if wanted is None:
            groups, outliers = find_clusters(graph, counts, None)
            return self._regroup(placing, groups, map_), outliers
        # Labels and must-links join groups, so more may be needed to start from.
        for n_groups in (wanted, wanted + 1, wanted + 2, 2 * wanted + 2, 4 * wanted + 4):
            groups, outliers = find_clusters(graph, counts, min(n_groups, len(counts)))
            if (groups := self._regroup(placing, groups, map_)).max() + 1 >= wanted:
                break
        for item in np.argsort(-graph.spacing, kind="stable"):
            if groups.max() + 1 >= wanted:
                break
            groups = compact(np.where(placing.units == placing.units[item], len(groups), groups))
        return regrouping.join_down(graph, groups, known, wanted), outliers

    def _regroup(self, placing: Placing, groups: np.ndarray, map_: Map) -> np.ndarray:
        graph, known = placing.graph, placing.known
        seeds, codes = known.labelled, known.codes
        if len(seeds):
            if not self.is_hard:
                trusted = ~are_outvoted(graph, groups, seeds, codes)
                seeds, codes = seeds[trusted], codes[trusted]
            groups = compact(spread(graph, groups, seeds, codes, map_))
        if len(ends := np.union1d(known.must, known.cannot)):
            least = 1 if self.is_hard else 2  # One soft pair may be a mistake.
            groups = regrouping.split(graph, groups, known, least)
            groups = regrouping.join(graph, groups, known, least)
            # Once the pairs' rows are placed, they teach their neighbours as labels would.
            ends = np.union1d(ends, seeds)
            placed = replace(placing, n_clusters=None).place(_gathered(groups, placing))
            groups = compact(spread(graph, groups, ends, compact(placed[ends]), map_))
        return regrouping.join_tied(_gathered(groups, placing), placing.units, known)

    def _check(self, kind_of_row: np.ndarray, bonds: dict[str, np.ndarray]) -> None:
        equal = to_first(np.arange(len(kind_of_row)), kind_of_row)
        bonds = {"has the same values as": equal, **bonds}
        if parts := contradiction(self.known, len(kind_of_row), bonds):
            if self.is_hard:
                raise ConflictError(*parts, " Correct them, or make the constraints soft.")
            warnings.warn(ConflictWarning(*parts), stacklevel=2)


def _gathered(groups: np.ndarray, placing: Placing) -> np.ndarray:
    """Under hard constraints each class needs a group of its own, with all its labelled items."""
    known = placing.known
    if not placing.is_hard or not len(known.codes):
        return groups
    owners = known.owners(groups)
    homes = len(owners) + np.arange(len(known.classes))
    homes[owners[owners >= 0]] = np.flatnonzero(owners >= 0)
    groups = groups.copy()
    groups[known.labelled] = homes[known.codes]
    return compact(groups)
