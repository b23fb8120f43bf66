"""Merging the graphs of several resamples at once."""

import numpy as np
from scipy import sparse

from skswarm.maps.swarm.retrieval.merging import (
    _indicator,
    _joined,
    _reciprocal,
    _strength,
)


def merge_down_each(links: sparse.csr_array, blocks: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """For graphs side by side: merge linked groups until each graph has its ``wanted`` number."""
    groups = joined = np.arange(len(blocks))
    while True:
        links = (indicator := _indicator(joined)).T @ (links @ indicator)
        blocks = blocks[np.unique(joined, return_index=True)[1]]
        between, volumes = links.tocoo(), links.sum(axis=1)
        excess = np.bincount(blocks) - wanted
        is_open = (between.row < between.col) & (excess[blocks[between.row]] > 0)
        if not is_open.any():
            return groups
        first, second, cut = between.row[is_open], between.col[is_open], between.data[is_open]
        chosen = _reciprocal(first, second, _strength(cut, volumes[first], volumes[second]))
        chosen = chosen[np.argsort(blocks[first[chosen]], kind="stable")]
        own = blocks[first[chosen]]
        ranks = np.arange(len(own)) - np.searchsorted(own, own)
        chosen = chosen[ranks <= excess[own] // 4]
        joined = _joined(np.arange(len(blocks)), first[chosen], second[chosen])
        groups = joined[groups]
