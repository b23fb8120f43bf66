"""The space that a map's rows live in: its metric, and how its columns are read and scaled."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.preprocessing import normalize
from sklearn.utils.validation import validate_data

from skswarm.core.data.table import Category, Column, Table
from skswarm.core.data.validation import prediction_table, refuse_above, training_table
from skswarm.core.data.vectors import column_numbers, sparse_rows
from skswarm.core.messages import listing
from skswarm.maps.items import (
    COSINE,
    EUCLIDEAN,
    GOWER,
    INCOMPLETE,
    PRECOMPUTED,
    SPARSE_EUCLIDEAN,
    Items,
)
from skswarm.maps.topics.text_model import TextModel

METRICS = ("auto", "euclidean", "cosine", "gower", "precomputed")
SCALES = (None, "auto", "standard", "range")
# Columns whose ranges are within this ratio are taken to share a unit.
_ONE_UNIT = 4.0
MAX_MATRIX_ROWS = 50_000
_MATRIX_BLOCK_ROWS = 256


class Warp(NamedTuple):
    """What is done to a number before it is scaled. The order of its values stays."""

    log: tuple[float, float] | None = None  # ln(cell + the first), or of the second if that is more
    fences: tuple[float, float] | None = None  # beyond these, distances grow by their logarithm

    def __call__(self, cells: np.ndarray) -> np.ndarray:
        if self.log is not None:
            cells = np.log(np.maximum(cells + self.log[0], self.log[1]))
        if self.fences is None:
            return cells
        inside, unit = cells.clip(*self.fences), (self.fences[1] - self.fences[0]) / 10
        return inside + np.sign(cells - inside) * unit * np.log1p(np.abs(cells - inside) / unit)


class Indicators(NamedTuple):
    """A coordinate for each of these categories, which is ``weight`` in its rows and else 0."""

    categories: tuple[Category, ...]
    weight: float

    def __call__(self, table: Table, column: Column) -> np.ndarray:
        codes = column_numbers(table, replace(column, categories=self.categories))[:, None]
        return np.where(
            np.isnan(codes), np.nan, self.weight * (codes == range(len(self.categories)))
        )


@dataclass(frozen=True, eq=False)
class Space:
    """``columns`` are those that count, the ordered ones first; sparse data and matrices have none.

    An ordered column's cells, or ranks, are measured as ``(cell - offset) / spread``.
    A learned space is Euclidean. It has ``warps`` for those columns, which come before that, and
    ``indicators`` for the nominal ones. The columns of its ``texts`` come last.
    """

    metric: str
    scale: str | None = None
    columns: tuple[Column, ...] = ()
    offsets: tuple[float, ...] = ()
    spreads: tuple[float, ...] = ()
    unrelated: float = 1.0
    from_table: bool = False
    warps: tuple[Warp, ...] = ()
    indicators: tuple[Indicators, ...] = ()
    texts: tuple[TextModel, ...] = ()

    @property
    def is_learned(self) -> bool:
        return bool(self.warps or self.indicators or self.texts)

    @property
    def sources(self) -> np.ndarray:
        """For each coordinate of a table's items, its position in ``columns``."""
        widths = [len(each.categories) for each in self.indicators]
        widths += [text.width for text in self.texts]
        return np.repeat(
            np.arange(len(self.columns)), [1] * (len(self.columns) - len(widths)) + widths
        )

    def read(self, estimator: BaseEstimator, X: Any) -> Items:
        """New rows, checked against those that the estimator was fitted on."""
        if self.metric == "precomputed":
            return Items.dense(PRECOMPUTED, _dissimilarities(estimator, X, training=False))
        if not self.from_table:
            return self._sparse_items(sparse_rows(estimator, X, training=False))
        return self.table_items(self.table(estimator, X))

    def table(self, estimator: BaseEstimator, X: Any) -> Table:
        return prediction_table(estimator, X.toarray() if _is_sparse(X) else X)

    def table_items(self, table: Table) -> Items:
        sources, n_before_texts = self.sources, len(self.columns) - len(self.texts)
        n_plain = n_before_texts - len(self.indicators)
        values = np.empty((len(table), len(sources)))
        for position, column in enumerate(self.columns[:n_plain]):
            cells = column_numbers(table, column)
            values[:, position] = self.warps[position](cells) if self.warps else cells
        for position, indicators in enumerate(self.indicators, n_plain):
            values[:, sources == position] = indicators(table, self.columns[position])
        for position, text in enumerate(self.texts, n_before_texts):
            values[:, sources == position] = text.coordinates(table)
        ordered = values[:, : len(self.offsets)]
        ordered -= self.offsets
        ordered /= self.spreads
        values += 0.0  # -0.0 becomes 0.0, so that equal rows have equal bytes
        missing = np.isnan(values)
        values[missing] = np.nan
        if self.metric == "gower":
            return Items.dense(GOWER, values, len(self.offsets))
        if self.metric == "cosine":
            if missing.any():
                name = self.columns[missing.any(axis=0).argmax()].name
                raise ValueError(f"metric='cosine' needs every value, but {name!r} has NaN.")
            return self._sparse_items(sparse.csr_array(values))
        return Items.dense(INCOMPLETE if missing.any() else EUCLIDEAN, values, 0, self.unrelated)

    def _sparse_items(self, matrix: sparse.csr_array) -> Items:
        if self.metric == "euclidean":
            return Items.of_sparse(SPARSE_EUCLIDEAN, matrix)
        return Items.of_sparse(COSINE, normalize(matrix) if matrix.shape[1] else matrix)


def read_training(estimator: Any, X: Any) -> tuple[Space, Items, Table | None]:
    """Read training data by an estimator's ``metric``, ``scale`` and ``categorical_features``.

    The table that the rows were read from comes too, if there was one.
    """
    metric = estimator.metric
    estimator.__dict__.pop("columns_", None)
    coded = estimator._coded_columns(X)
    if metric == "precomputed":
        return Space(metric), Items.dense(PRECOMPUTED, _dissimilarities(estimator, X, True)), None
    if _is_sparse(X):
        if metric == "gower" or estimator.scale not in (None, "auto"):
            raise ValueError(
                "Sparse data is not scaled, and its metric is 'cosine' or 'euclidean'."
            )
        space = Space("cosine" if metric == "auto" else metric)
        return space, space._sparse_items(sparse_rows(estimator, X, training=True)), None
    table = training_table(estimator, X, coded)
    space = estimator._table_space(table)
    return space, space.table_items(table), table


def table_space(table: Table, metric: str, scale: str | None) -> Space:
    summaries = {}
    for column in table.columns:
        cells = column_numbers(table, column)
        cells = cells[~np.isnan(cells)]
        # A constant tells no rows apart, but it does turn the angle between them.
        if len(cells) and (np.ptp(cells) > 0 or metric == "cosine"):
            summaries[column] = cells.min(), np.ptp(cells), cells.mean(), cells.std()
    return summarised_space(summaries, metric, scale)


def summarised_space(summaries: Mapping[Column, tuple], metric: str, scale: str | None) -> Space:
    """From the least value, range, mean and deviation of each column that counts."""
    ordered = [column for column in summaries if column.kind != "nominal"]
    nominal = [column for column in summaries if column.kind == "nominal"]
    if metric == "auto":
        metric = "euclidean" if all(c.kind == "numeric" for c in summaries) else "gower"
    if nominal and metric != "gower":
        raise ValueError(
            f"metric={metric!r} needs numbers, but {listing([c.name for c in nominal])} "
            "holds categories. Use metric='gower'."
        )

    lows, ranges, means, deviations = np.reshape([summaries[c] for c in ordered], (-1, 4)).T
    if metric == "gower":
        scale = "range"
    elif scale == "auto":
        scale = None if share_a_unit(ranges) or metric == "cosine" else "standard"
    offsets, spreads = {
        None: (np.zeros(len(ordered)), np.ones(len(ordered))),
        "standard": (means, deviations),
        "range": (lows, ranges),
    }[scale]
    spreads = np.where(spreads > 0, spreads, 1.0)
    unrelated = (
        1.0 if metric == "gower" else float(np.sqrt(2 * np.sum((deviations / spreads) ** 2)))
    )
    offsets, spreads = tuple(offsets.tolist()), tuple(spreads.tolist())
    return Space(metric, scale, (*ordered, *nominal), offsets, spreads, unrelated, from_table=True)


def share_a_unit(ranges: np.ndarray) -> bool:
    return not len(ranges) or ranges.max() <= _ONE_UNIT * np.quantile(ranges, 0.25, method="lower")


def _is_sparse(X: Any) -> bool:
    return bool(sparse.issparse(X))


def _dissimilarities(estimator: BaseEstimator, X: Any, training: bool) -> np.ndarray:
    if _is_sparse(X):
        raise ValueError("A dissimilarity matrix must be dense: a sparse one leaves pairs unknown.")
    if training and len(getattr(X, "shape", ())) == 2:
        advice = "Map a sample, and place the rest with transform."
        refuse_above(X.shape[0], MAX_MATRIX_ROWS, "rows of dissimilarities", advice)
    matrix = validate_data(estimator, X, reset=training, dtype=np.float64, order="C")
    rounding = 1e-6 * abs(matrix.max())
    if matrix.min() < -rounding:
        row, column = np.unravel_index(matrix.argmin(), matrix.shape)
        raise ValueError(
            f"Negative values in data: the dissimilarity at [{row}, {column}] is {matrix.min():g}."
        )
    if training:
        _check_pairwise(matrix, rounding)
    return np.maximum(matrix, 0) if matrix.min() < 0 else matrix


def _check_pairwise(matrix: np.ndarray, rounding: float) -> None:
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"A dissimilarity matrix must be square, but its shape is {matrix.shape}.")
    for start in range(0, len(matrix), _MATRIX_BLOCK_ROWS):
        rows = slice(start, start + _MATRIX_BLOCK_ROWS)
        if len(uneven := np.argwhere(np.abs(matrix[rows] - matrix[:, rows].T) > rounding)):
            i, j = uneven[0] + (start, 0)
            raise ValueError(
                f"The dissimilarity matrix is asymmetric: [{i}, {j}] is {matrix[i, j]:g}, but "
                f"[{j}, {i}] is {matrix[j, i]:g}. Average it with its transpose."
            )
    if matrix[i := matrix.diagonal().argmax(), i] > rounding:
        raise ValueError(
            f"A row's dissimilarity to itself must be 0, but [{i}, {i}] is {matrix[i, i]:g}. "
            "If these are similarities, subtract them from their maximum."
        )
