"""How much there is to read in a fitted model."""

import math
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.pipeline import Pipeline


def model_size(model: Any) -> float:
    """Conditions and coefficients, or NaN for a model that is not made of them.

    A tree counts as its rules would: each leaf with every test on its path.
    """
    if isinstance(model, Pipeline):
        return model_size(model[-1])
    if hasattr(model, "best_estimator_"):
        return model_size(model.best_estimator_)
    if hasattr(getattr(model, "rules_", None), "size"):
        return model.rules_.size
    if hasattr(model, "tree_"):
        depths = model.tree_.compute_node_depths() - 1
        return float(depths[model.tree_.children_left < 0].sum())
    if hasattr(model, "estimators_"):
        members = model.estimators_
        return sum(map(model_size, members.flat if isinstance(members, np.ndarray) else members))
    if hasattr(model, "coef_"):
        return float((model.coef_ != 0).sum())
    return 0 if isinstance(model, DummyClassifier | DummyRegressor) else math.nan
