"""A fold's rows, in a form that its estimator can read."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, get_tags

from skswarm.core.data.frames import as_table
from skswarm.core.data.table import MISSING_CODE, Column, Table
from skswarm.core.data.vectors import MAX_CATEGORIES, fit_encoding
from skswarm.study.adapting import is_ours, last_step, our_estimators


class _Reader(BaseEstimator):
    """An encoding records its columns on an estimator."""

    categorical_features = None


def inputs(model: Any, X: Any, *parts: np.ndarray) -> list[Any]:
    """Some rows of ``X`` for each part. Any encoding is learned from the first."""
    if _reads(model, X):
        return [X.take(rows) if isinstance(X, Table) else _safe_indexing(X, rows) for rows in parts]
    table, reader = as_table(X), _Reader()
    seen = table.take(parts[0])
    pairs = list(map(_commonest, seen.columns, seen.arrays))
    encoding = fit_encoding(reader, Table.of(pairs, len(seen)), None)[0]
    if get_tags(last_step(model)).input_tags.allow_nan:
        encoding = replace(encoding, means=encoding.means * np.nan)
    return [encoding.read(reader, table.take(rows)) for rows in parts]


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
    kept = np.sort(np.argsort(-counts, kind="stable")[:MAX_CATEGORIES])
    codes = np.full(len(counts) + 1, MISSING_CODE, np.int32)
    codes[kept] = np.arange(len(kept))
    return replace(column, categories=tuple(column.categories[i] for i in kept)), codes[cells]
