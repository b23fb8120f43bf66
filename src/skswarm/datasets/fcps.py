"""Problems with the geometry of Ultsch's Fundamental Clustering Problems Suite."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from skswarm.core.jit.random import root_seed
from skswarm.datasets.mixing import class_sizes, shuffled

# Each problem is a function that draws n rows of class k.
Draw = Callable[[Generator, int, int], np.ndarray]

_TETRAHEDRON = np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)]) / np.sqrt(8)


def _shell(rng: Generator, n: int, dimensions: int, inner: float, outer: float) -> np.ndarray:
    """Uniform between two spheres."""
    directions = rng.normal(size=(n, dimensions))
    radii = rng.uniform(inner**dimensions, outer**dimensions, (n, 1)) ** (1 / dimensions)
    return radii * directions / np.linalg.norm(directions, axis=1, keepdims=True)


def _atom(rng: Generator, k: int, n: int) -> np.ndarray:
    return rng.normal(0, 3, (n, 3)) if k else _shell(rng, n, 3, 49, 51)


def _chainlink(rng: Generator, k: int, n: int) -> np.ndarray:
    tube = _shell(rng, n, 2, 0, 0.1)
    ring = np.column_stack([_shell(rng, n, 2, 1, 1) * (1 + tube[:, :1]), tube[:, 1]])
    return ring[:, ::-1] + (0, 1, 0) if k else ring


def _engytime(rng: Generator, k: int, n: int) -> np.ndarray:
    if k:
        return rng.normal(0.5, 1, (n, 2))
    return rng.multivariate_normal((2, 3), [(2, -1.6), (-1.6, 2)], n, method="cholesky")


def _golfball(rng: Generator, k: int, n: int) -> np.ndarray:
    """A Fibonacci spiral, which covers a sphere evenly."""
    heights = 1 - (2 * np.arange(n) + 1) / n
    angles = np.pi * (3 - np.sqrt(5)) * np.arange(n) + rng.uniform(0, 2 * np.pi)
    radii = np.sqrt(1 - heights**2)
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles), heights])


def _hepta(rng: Generator, k: int, n: int) -> np.ndarray:
    if k == 0:
        return _shell(rng, n, 3, 0, 0.1)
    return _shell(rng, n, 3, 0, 1) + 3 * (-1) ** k * np.eye(3)[(k - 1) // 2]


def _lsun(rng: Generator, k: int, n: int) -> np.ndarray:
    if k == 2:
        # Clipped, so that no stray row falls into a bar.
        sun = rng.normal(0, 0.38, (n, 2))
        return sun / np.maximum(np.linalg.norm(sun, axis=1, keepdims=True), 1) + (3, 2.6)
    return rng.uniform(*[((0, 0), (4, 1)), ((0.5, 1.5), (1.5, 5.5))][k], (n, 2))


def _target(rng: Generator, k: int, n: int) -> np.ndarray:
    if k < 2:
        return _shell(rng, n, 2, *[(0, 0.5), (1.5, 2)][k])
    return _shell(rng, n, 2, 0, 0.07) + [(3, 3), (-3, 3), (-3, -3), (3, -3)][k - 2]


def _tetra(rng: Generator, k: int, n: int) -> np.ndarray:
    return _shell(rng, n, 3, 0, 1) + 2.2 * _TETRAHEDRON[k]


def _twodiamonds(rng: Generator, k: int, n: int) -> np.ndarray:
    return rng.uniform(-0.5, 0.5, (n, 2)) @ [(1, 1), (1, -1)] + (1 + 2.09 * k, 0)


def _wingnut(rng: Generator, k: int, n: int) -> np.ndarray:
    """A rectangle that grows denser towards one corner at the gap; the other is its mirror."""
    even = rng.random((n, 2))
    wing = np.where(rng.random((n, 1)) < 0.5, even, 1 - np.sqrt(even)) * (2, 3) + (0.15, 0)
    return (0, 3) - wing if k else wing


_PROBLEMS: dict[str, tuple[Draw, list[int]]] = {
    "atom": (_atom, [400, 400]),
    "chainlink": (_chainlink, [500, 500]),
    "engytime": (_engytime, [2048, 2048]),
    "golfball": (_golfball, [4002]),
    "hepta": (_hepta, [32, 30, 30, 30, 30, 30, 30]),
    "lsun": (_lsun, [200, 100, 100]),
    "target": (_target, [395, 363, 3, 3, 3, 3]),
    "tetra": (_tetra, [100, 100, 100, 100]),
    "twodiamonds": (_twodiamonds, [400, 400]),
    "wingnut": (_wingnut, [508, 508]),
}
FCPS_NAMES = tuple(_PROBLEMS)


def make_fcps(
    name: str, n_samples: int | None = None, random_state: Any = None
) -> tuple[np.ndarray, np.ndarray]:
    """A fresh sample shaped like one of the ten FCPS problems. Returns X, y in random order.

    The suite is Ultsch's (2005, "Clustering with SOM: U*C"). These are not its data, so a score
    here cannot be compared with a published one.

    Parameters
    ----------
    name : str
        One of ``FCPS_NAMES``, in any letter case.
    n_samples : int, optional
        By default as many as the original has. The classes keep their shares.
    random_state : int, RandomState or Generator, optional
    """
    if (key := str(name).lower()) not in _PROBLEMS:
        raise ValueError(f"name must be one of {', '.join(FCPS_NAMES)}, not {name!r}.")
    draw, shares = _PROBLEMS[key]
    rng = np.random.default_rng(root_seed(random_state))
    sizes = class_sizes(sum(shares) if n_samples is None else n_samples, shares)
    return shuffled([draw(rng, k, n) for k, n in enumerate(sizes)], rng)
