"""Putting any estimator on a study's terms: its seed, threads, budget and form of input."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, get_tags

from skswarm.core.data.appending import recoded
from skswarm.core.data.frames import as_table
from skswarm.core.data.table import MISSING_CODE, Column, Table
from skswarm.core.data.vectors import MAX_CATEGORIES, fit_encoding
from skswarm.core.progress import Callback, Progress
from skswarm.core.search import unseeded


@dataclass
class Budget:
    """A callback that ends a search with the iteration in which its evaluations run out."""

    max_evals: int
    callback: Callback | None
    reached: bool = False

    def __call__(self, progress: Progress) -> bool:
        spent = progress.n_evals >= self.max_evals
        self.reached |= spent
        return bool(self.callback and self.callback(progress)) or spent

    def __deepcopy__(self, memo: Any) -> Self:
        return self  # A wrapper clones its estimator, and the clones must report here.


def on_equal_terms(estimator: Any, seed: int) -> Any:
    """An unfitted copy that uses one thread, and ``seed`` wherever it has none."""
    model = clone(estimator).set_params(**dict.fromkeys(unseeded(estimator), seed))
    for name, value in model.get_params().items():
        if name.rpartition("__")[2] == "n_jobs" and value is not None:
            model.set_params(**{name: 1})
    return model


def last_step(model: Any) -> Any:
    return last_step(model[-1]) if isinstance(model, Pipeline) else model


def limited(model: Any, max_evals: int | None) -> list[Budget]:
    """Give a budget to each of our searches in a model."""
    if max_evals is None:
        return []
    searches = [found for found in our_estimators(model) if hasattr(found, "callback")]
    for search in searches:
        search.callback = Budget(max_evals, search.callback)
    return [search.callback for search in searches]


def our_estimators(model: Any) -> list[Any]:
    """The model if it is one of ours, or else those that it wraps."""
    return [model] if is_ours(model) else list(filter(is_ours, model.get_params().values()))


def is_ours(model: Any) -> bool:
    return isinstance(model, BaseEstimator) and any(
        cls.__module__.startswith("skswarm.") for cls in type(model).__mro__
    )


class _Reader(BaseEstimator):
    """An encoding records its columns on an estimator."""

    categorical_features = None


def inputs(model: Any, X: Any, *parts: np.ndarray) -> list[Any]:
    """Some rows of ``X`` for each part. Any encoding is learned from the first."""
    if _reads(model, X):
        return [taken(X, rows) for rows in parts]
    table, reader = as_table(X), _Reader()
    seen = table.take(parts[0])
    pairs = list(map(_commonest, seen.columns, seen.arrays))
    encoding = fit_encoding(reader, Table.of(pairs, len(seen)), None)[0]
    if get_tags(last_step(model)).input_tags.allow_nan:
        encoding = replace(encoding, means=encoding.means * np.nan)
    return [encoding.read(reader, table.take(rows)) for rows in parts]


def taken(X: Any, rows: np.ndarray) -> Any:
    return X.take(rows) if isinstance(X, Table) else _safe_indexing(X, rows)


def _reads(model: Any, X: Any) -> bool:
    if is_ours(model) or issparse(X):
        return True
    if isinstance(X, np.ndarray) and X.dtype.kind in "iuf" and np.isfinite(X).all():
        return True
    # The user has seen to a pipeline's input, but no other library knows a Table.
    has_pipeline = any(isinstance(v, Pipeline) for v in (model, *model.get_params().values()))
    return (has_pipeline or bool(our_estimators(model))) and not isinstance(X, Table)


def _commonest(column: Column, cells: np.ndarray) -> tuple[Column, np.ndarray]:
    """A column with no more categories than can be encoded. The rest will set no indicator."""
    if column.kind != "nominal" or len(column.categories) <= MAX_CATEGORIES:
        return column, cells
    counts = np.bincount(cells[cells != MISSING_CODE], minlength=len(column.categories))
    codes = np.sort(np.argsort(-counts, kind="stable")[:MAX_CATEGORIES])
    kept = replace(column, categories=tuple(column.categories[code] for code in codes))
    return kept, recoded(column, cells, kept)
