"""Which items are sorted. The others are placed on the finished map."""

import numpy as np

from skswarm.core.jit.threads import Map
from skswarm.maps.items import Items
from skswarm.maps.neighbours import are_far, nearest

# A row with fewer values than this share of the upper quartile could link unrelated rows.
_WELL_OBSERVED = 0.8


def references(
    items: Items, limit: int, rng: np.random.Generator, map_: Map = map, n_settled: int = 0
) -> np.ndarray:
    """The positions of at most ``limit`` of these distinct items, in order.

    The first ``n_settled`` have been chosen before, and their gaps are not judged again.
    """
    filled = np.flatnonzero(~items.blank | items.blank.all())
    chosen = np.sort(rng.permutation(filled)[:limit])
    if len(chosen) == 1 or not np.isnan(items.values).any():
        return chosen
    n_observed = np.count_nonzero(~np.isnan(items.values[chosen]), axis=1)
    fullest_first = np.argsort(-n_observed, kind="stable")
    chosen, n_observed = chosen[fullest_first], n_observed[fullest_first]
    kept = ~_are_copies(items.take(chosen), chosen >= n_settled, map_)
    scant = kept & (n_observed < _WELL_OBSERVED * np.quantile(n_observed, 0.75))
    scant &= chosen >= n_settled
    if scant.any():
        # Those that are far from all fuller rows link none, and may be a cluster of their own.
        fuller = items.take(chosen[kept & ~scant])
        kept[scant] = are_far(nearest(items.take(chosen[scant]), fuller, 1, map_), fuller, map_)
    return np.sort(chosen[kept])


def _are_copies(items: Items, is_judged: np.ndarray, map_: Map) -> np.ndarray:
    """Which items with gaps agree with an earlier one wherever both have a value.

    A clump of them has no spacing at all, so that the rows next to it would seem to be outliers.
    """
    copies = np.isnan(items.values).any(axis=1) & is_judged
    if len(asked := np.flatnonzero(copies)):
        copies[asked] = nearest(items.take(asked), items, 1, map_).indices[:, 0] < asked
    return copies
