"""The planted groups on which ant clusterings were first shown."""

from typing import Any

import numpy as np

from skswarm.core.jit.random import root_seed
from skswarm.core.parameters import SHARE, number, whole
from skswarm.datasets.mixing import check_arguments, class_sizes, shuffled

_CORNERS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)])


def make_four_gaussians(
    n_samples: int = 800, random_state: Any = None
) -> tuple[np.ndarray, np.ndarray]:
    """Four Gaussians after Lumer and Faieta: means (±0.2, ±0.2) and deviation 0.1. Returns X, y."""
    X, y = make_square(n_samples, side=8, random_state=random_state)
    return X / 20 - 0.2, y


def make_square(
    n_samples: int = 1000, *, side: float = 10, size_ratio: float = 1, random_state: Any = None
) -> tuple[np.ndarray, np.ndarray]:
    """Four Gaussians of deviation 2 on a square's corners, after Handl et al. Returns X, y.

    A shorter ``side`` gives the Square family, whose groups overlap more and more. A larger
    ``size_ratio`` gives the Sizes family: the first group is so many times as large as each other.
    """
    check_arguments(number(above=0), side=side, size_ratio=size_ratio)
    rng = np.random.default_rng(root_seed(random_state))
    sizes = class_sizes(n_samples, [size_ratio, 1, 1, 1])
    groups = [rng.normal(side * at, 2, (n, 2)) for at, n in zip(_CORNERS, sizes, strict=True)]
    return shuffled(groups, rng)


def make_planted_graph(
    n_samples: int = 100,
    *,
    n_groups: int = 4,
    p_inside: float = 0.8,
    p_between: float = 0.01,
    random_state: Any = None,
) -> tuple[np.ndarray, np.ndarray]:
    """A random graph with planted groups, after Kuntz, Layzell and Snyers.

    Two vertices are joined with probability ``p_inside`` within a group, else ``p_between``.
    Returns the symmetric adjacency matrix of zeros and ones, and each vertex's group.
    """
    check_arguments(whole(1), n_groups=n_groups)
    check_arguments(SHARE, p_inside=p_inside, p_between=p_between)
    rng = np.random.default_rng(root_seed(random_state))
    y = rng.permutation(np.repeat(np.arange(n_groups), class_sizes(n_samples, [1] * n_groups)))
    probabilities = np.where(y[:, None] == y, p_inside, p_between)
    edges = np.triu(rng.random(probabilities.shape) < probabilities, 1)
    return (edges | edges.T).astype(np.int64), y
