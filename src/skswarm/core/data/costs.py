"""The costs of errors, which move a classifier's decisions and leave its probabilities alone."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from skswarm.core.messages import suggestion
from skswarm.core.parameters import number


def class_costs(costs: Any, classes: np.ndarray) -> np.ndarray:
    """The cost of misjudging a row of each class, from None or a mapping."""
    if costs is None:
        return np.ones(len(classes))
    if not isinstance(costs, Mapping):
        raise ValueError(f"costs must be a dict from class to cost, or None, not {costs!r}.")
    labels = classes.tolist()
    # As with class_weight, a key too many is fine if each class has one: a fold may lack a class.
    unknown = [key for key in costs if key not in labels]
    if unknown and not all(label in costs for label in labels):
        raise ValueError(
            f"costs names the unknown class {unknown[0]!r}. {suggestion(unknown[0], labels)}"
        )
    if not all(number(above=0).accepts(cost) and cost < np.inf for cost in costs.values()):
        raise ValueError(f"costs must hold finite numbers above zero: {costs!r}.")
    return np.array([costs.get(label, 1) for label in labels], np.float64)
