"""Putting any estimator on a study's terms: its input, seed, threads and budget."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import get_tags

from skswarm.core.progress import Callback, Progress
from skswarm.core.table import Table
from skswarm.core.vectors import fit_encoding


@dataclass
class Budget:
    """A callback that ends a search with the iteration in which its evaluations run out."""

    max_evals: int
    callback: Callback | None
    reached: bool = False

    def __call__(self, progress: Progress) -> bool:
        self.reached |= progress.n_evals >= self.max_evals
        return bool(self.callback and self.callback(progress)) or self.reached


class Encoder(TransformerMixin, BaseEstimator):
    """Any table as numbers, with an indicator for each category."""

    categorical_features = None

    def __init__(self, keep_missing: bool = False) -> None:
        self.keep_missing = keep_missing

    def fit(self, X: Any, y: Any = None) -> Self:
        self.encoding_ = fit_encoding(self, X, None)[0]
        if self.keep_missing:
            self.encoding_ = replace(self.encoding_, means=self.encoding_.means * np.nan)
        return self

    def transform(self, X: Any) -> np.ndarray:
        return self.encoding_.read(self, X)


def on_equal_terms(estimator: Any, seed: int) -> Any:
    """An unfitted copy that uses one thread, and ``seed`` wherever it has none."""
    model = clone(estimator)
    for name, value in model.get_params().items():
        parameter = name.rpartition("__")[2]
        if parameter == "random_state" and value is None:
            model.set_params(**{name: seed})
        elif parameter == "n_jobs" and value is not None:
            model.set_params(**{name: 1})
    return model


def searcher(model: Any) -> Any:
    """The estimator whose evaluations count: the model, or a pipeline's last step."""
    return searcher(model[-1]) if isinstance(model, Pipeline) else model


def limited(model: Any, max_evals: int | None) -> Budget | None:
    """Give a budget to a model that searches as ours do."""
    model = searcher(model)
    if max_evals is None or not (_is_ours(model) and hasattr(model, "callback")):
        return None
    model.callback = Budget(max_evals, model.callback)
    return model.callback


def able_to_read(model: Any, X: Any) -> Any:
    """The model, behind an encoder if neither it nor the user has seen to its input."""
    steps = [model, *model.get_params().values()]
    reads_frames = any(isinstance(step, Pipeline) or _is_ours(step) for step in steps)
    # Of the others' code, none knows a Table.
    if _is_ours(model) or issparse(X) or (reads_frames and not isinstance(X, Table)):
        return model
    return make_pipeline(Encoder(get_tags(searcher(model)).input_tags.allow_nan), model)


def _is_ours(model: Any) -> bool:
    return isinstance(model, BaseEstimator) and any(
        cls.__module__.startswith("skswarm.") for cls in type(model).__mro__
    )
