"""Clusters that each show in a few columns of their own."""

from typing import Any

import numpy as np

from skswarm.core.jit.random import root_seed
from skswarm.core.parameters import number, whole
from skswarm.datasets.mixing import check_arguments, class_sizes, shuffled

_RANGE = 10


def make_subspace_clusters(
    n_samples: int = 500,
    *,
    n_features: int = 100,
    n_clusters: int = 10,
    n_relevant: int | None = None,
    spread: float = 1.0,
    return_subspaces: bool = False,
    random_state: Any = None,
) -> tuple[np.ndarray, ...]:
    """Clusters that are tight in some columns, and uniform noise from 0 to 10 in the others.

    Each cluster has ``n_relevant`` random columns, by default twice the root of ``n_features``.
    There it is normal with deviation ``spread``, around a random point of the same range.
    Returns X and y, and with ``return_subspaces`` a mask of each cluster's relevant columns.
    """
    check_arguments(whole(1), n_features=n_features, n_clusters=n_clusters)
    if n_relevant is None:
        n_relevant = min(n_features, round(2 * n_features**0.5))
    check_arguments(whole(1, n_features), n_relevant=n_relevant)
    check_arguments(number(above=0), spread=spread)
    rng = np.random.default_rng(root_seed(random_state))
    subspaces = rng.permuted(np.tile(np.arange(n_features) < n_relevant, (n_clusters, 1)), axis=1)
    groups = []
    for size, relevant in zip(class_sizes(n_samples, [1] * n_clusters), subspaces, strict=True):
        rows = rng.uniform(0, _RANGE, (size, n_features))
        centre = rng.uniform(0, _RANGE, n_relevant)
        rows[:, relevant] = rng.normal(centre, spread, (size, n_relevant))
        groups.append(rows)
    X, y = shuffled(groups, rng)
    return (X, y, subspaces) if return_subspaces else (X, y)
