"""What the generators share: checking sizes, sharing rows out among classes, and shuffling them."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from skswarm.core.parameters import Allowed, check_parameters, whole


def class_sizes(n_samples: int, shares: Sequence[float]) -> np.ndarray:
    """Whole sizes near these shares, with at least one row in each class."""
    check_arguments(whole(len(shares)), n_samples=n_samples)
    wanted = n_samples * np.asarray(shares) / sum(shares)
    sizes = np.maximum(wanted.astype(np.int64), 1)
    while excess := np.sign(sizes.sum() - n_samples):
        furthest = np.where((sizes > 1) | (excess < 0), excess * (sizes - wanted), -np.inf)
        sizes[furthest.argmax()] -= excess
    return sizes


def shuffled(
    classes: Sequence[np.ndarray], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """All classes' rows in random order, and each row's class."""
    labels = np.repeat(np.arange(len(classes)), [len(rows) for rows in classes])
    order = rng.permutation(len(labels))
    return np.concatenate(classes)[order], labels[order]


def check_arguments(allowed: Allowed, **given: Any) -> None:
    check_parameters(SimpleNamespace(**given), dict.fromkeys(given, allowed))
