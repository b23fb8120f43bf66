"""Class hierarchies, and the measures that give credit for a nearly right class."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.utils import check_consistent_length, column_or_1d

from skswarm.core.data.series import is_missing
from skswarm.core.data.validation import check_weights
from skswarm.core.messages import listing

MAX_DEPTH = 32

Hierarchy = str | Mapping[Any, Any]
Path = tuple[Any, ...]


def hierarchical_precision(
    y_true: Any, y_pred: Any, hierarchy: Hierarchy = "/", *, sample_weight: Any = None
) -> float:
    """The share of the predicted classes and their ancestors that are true. 1 is best.

    ``hierarchy`` is the separator in labels such as ``"animal/cat"``, or a mapping from a class
    to its parent. Classes are summed over all rows, and the root does not count.
    """
    shared, _, predicted = _overlap(y_true, y_pred, hierarchy, sample_weight)
    return shared / predicted


def hierarchical_recall(
    y_true: Any, y_pred: Any, hierarchy: Hierarchy = "/", *, sample_weight: Any = None
) -> float:
    """The share of the true classes and their ancestors that are predicted. 1 is best."""
    shared, true, _ = _overlap(y_true, y_pred, hierarchy, sample_weight)
    return shared / true


def hierarchical_f_measure(
    y_true: Any, y_pred: Any, hierarchy: Hierarchy = "/", *, sample_weight: Any = None
) -> float:
    """The harmonic mean of hierarchical precision and recall. For flat classes, the accuracy."""
    shared, true, predicted = _overlap(y_true, y_pred, hierarchy, sample_weight)
    return 2 * shared / (true + predicted)


def class_paths(labels: Sequence[Any], hierarchy: Hierarchy) -> list[Path]:
    """Each label's ancestors from the top, and then the label. The root is left out."""
    if isinstance(hierarchy, Mapping):
        if hierarchy and not {*hierarchy, *hierarchy.values()}.intersection(labels):
            raise ValueError(
                f"hierarchy names none of the classes: it has {listing(hierarchy)}, "
                f"and they are {listing(labels)}."
            )
        paths = [_ancestry(label, hierarchy) for label in labels]
    elif isinstance(hierarchy, str) and hierarchy:
        paths = [_prefixes(label, hierarchy) for label in labels]
    else:
        raise ValueError(
            "hierarchy must be a separator such as '/', or a dict from a class to its parent, "
            f"not {hierarchy!r}."
        )
    for label, path in zip(labels, paths, strict=True):
        if len(path) > MAX_DEPTH:
            raise ValueError(
                f"The class {label!r} is more than {MAX_DEPTH} levels deep, the limit."
            )
    return paths


def _prefixes(label: Any, separator: str) -> Path:
    if not isinstance(label, str):
        return (label,)
    parts = label.split(separator, MAX_DEPTH + 1)
    ancestors = [separator.join(parts[:depth]) for depth in range(1, len(parts))]
    return (*filter(None, ancestors), label)


def _ancestry(label: Any, parents: Mapping[Any, Any]) -> Path:
    path = [label]
    # A table of parents marks the top with None, NaN or a blank.
    while len(path) <= MAX_DEPTH and not is_missing(parent := parents.get(path[-1])):
        if parent in path:
            raise ValueError(f"hierarchy makes {parent!r} its own ancestor.")
        path.append(parent)
    return tuple(reversed(path))


def _overlap(
    y_true: Any, y_pred: Any, hierarchy: Hierarchy, sample_weight: Any
) -> tuple[float, float, float]:
    """The summed depths of what the labels share, of the true ones and of the predicted ones."""
    true, predicted = column_or_1d(y_true).tolist(), column_or_1d(y_pred).tolist()
    check_consistent_length(true, predicted)
    if not true:
        raise ValueError("There are no labels to compare.")
    labels = list(dict.fromkeys([*true, *predicted]))
    if any(map(is_missing, labels)):
        raise ValueError("A label is missing (NaN or blank).")
    if len({isinstance(label, str) for label in labels}) > 1:
        raise ValueError(f"The labels mix text with other types: {listing(labels)}.")
    nodes = dict(zip(labels, map(set, class_paths(labels, hierarchy)), strict=True))
    pairs = zip(map(nodes.__getitem__, true), map(nodes.__getitem__, predicted), strict=True)
    depths = np.array([(len(a & b), len(a), len(b)) for a, b in pairs])
    weights = check_weights(sample_weight, len(true))
    return tuple((weights / weights.max() @ depths).tolist())
