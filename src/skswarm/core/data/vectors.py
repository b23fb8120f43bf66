"""Any table as a matrix of finite numbers, for the models that compute on vectors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches
from sklearn.utils.validation import validate_data

from skswarm.core.data.frame_text import first_word
from skswarm.core.data.table import MISSING_CODE, Column, Table
from skswarm.core.data.validation import prediction_table, refuse_above, training_table

SCALES = (None, "standard", "range")
# Squares of larger numbers overflow.
MAX_VALUE = 1e140
# Dividing by less would turn ordinary values into ones whose squares overflow.
LEAST_SPREAD = 1e-100
MAX_CATEGORIES = 1000
# Indicators take 8 bytes for each row and category, where the table takes 4 for each row.
MAX_INDICATOR_CELLS = 250_000_000
# A model keeps a number or an index for each column, even an empty one.
MAX_SPARSE_COLUMNS = 2**24
_BLOCK_CELLS, _LEAST_BLOCK_ROWS = 2**23, 256
_UNSEEN = -2.0


@dataclass(frozen=True, eq=False)
class Encoding:
    """A nominal column gives an indicator for each category, and any other gives one coordinate.

    That coordinate is ``(cell - offset) / spread``, and a missing cell counts as the training mean.
    A missing or unseen category sets no indicator. The arrays have an entry for each coordinate.
    """

    columns: tuple[Column, ...]
    offsets: np.ndarray
    spreads: np.ndarray
    means: np.ndarray

    @property
    def owners(self) -> np.ndarray:
        """For each coordinate, the position of its column."""
        return np.repeat(np.arange(len(self.columns)), list(map(width, self.columns)))

    @property
    def names(self) -> list[str]:
        """For each coordinate, its column's name, or ``column=category``."""
        return [
            f"{column.name}={column.categories[code]}" if column.kind == "nominal" else column.name
            for column in self.columns
            for code in range(width(column))
        ]

    def read(self, estimator: Any, X: Any) -> np.ndarray:
        """New rows, checked against those that the estimator was fitted on."""
        return self.apply(lambda vectors: vectors, estimator, X)

    def apply(
        self, function: Callable[[np.ndarray], np.ndarray], estimator: Any, X: Any
    ) -> np.ndarray:
        """A function's answers for new rows, a block at a time: indicators can dwarf the table."""
        table = prediction_table(estimator, X)
        numbers = [column_numbers(table, column) for column in self.columns]
        blocks = gen_batches(len(table), max(_LEAST_BLOCK_ROWS, _BLOCK_CELLS // len(self.means)))
        vectors = (
            _coordinates([cells[rows] for cells in numbers], self.columns) for rows in blocks
        )
        return np.concatenate([function(self._scaled(block)) for block in vectors])

    def unscaled(self, vectors: np.ndarray) -> np.ndarray:
        """Vectors, such as centroids, in the columns' own units."""
        return vectors * self.spreads + self.offsets

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        np.copyto(values, self.means, where=np.isnan(values))
        values -= self.offsets
        values /= self.spreads
        return np.clip(values, -MAX_VALUE, MAX_VALUE, out=values)


def fit_encoding(estimator: Any, X: Any, scale: str | None) -> tuple[Encoding, np.ndarray]:
    """Read training data by an estimator's ``categorical_features``, and record its columns.

    ``scale`` applies to numbers. Dates and ranks have no unit to keep, so None puts them in [0, 1].
    """
    table = training_table(estimator, X, estimator.categorical_features)
    for column in table.columns:
        if width(column) > MAX_CATEGORIES:
            raise ValueError(
                f"Column {column.name!r} has {width(column):,} categories, and the limit is "
                f"{MAX_CATEGORIES:,}. If it is an identifier, leave it out."
            )
    n_indicators = sum(width(column) for column in table.columns if column.kind == "nominal")
    advice = "Fit a sample, or leave out the columns with the most categories."
    refuse_above(len(table) * n_indicators, MAX_INDICATOR_CELLS, "rows × categories", advice)
    values = _coordinates([column_numbers(table, c) for c in table.columns], table.columns)
    if not values.shape[1]:
        raise ValueError("The table has no values: all of its columns are empty.")
    kinds = [column.kind for column in table.columns for _ in range(width(column))]
    summaries = [_summary(cells, kind, scale) for cells, kind in zip(values.T, kinds, strict=True)]
    encoding = Encoding(table.columns, *np.array(summaries).T.copy())
    return encoding, encoding._scaled(values)


def width(column: Column) -> int:
    return len(column.categories) if column.kind == "nominal" else 1


def column_numbers(table: Table, trained: Column) -> np.ndarray:
    """A column's cells as floats: numbers, seconds, or the training column's category codes."""
    column, cells = table.column(trained.name)
    if table.missing(trained.name).all():
        return np.full(len(cells), np.nan)
    if trained.is_categorical != column.is_categorical or (
        not trained.is_categorical and trained.kind != column.kind
    ):
        word = None if trained.is_categorical else first_word(column.categories)
        example = "" if word is None else f" It holds {word!r}."
        raise ValueError(
            f"Column {column.name!r} was {trained.kind} in training, but is {column.kind}.{example}"
        )
    if not trained.is_categorical:
        if np.nanmax(np.abs(cells)) > MAX_VALUE:
            raise ValueError(f"Column {column.name!r} has values beyond {MAX_VALUE:g}, the limit.")
        return cells
    known = {category: float(code) for code, category in enumerate(trained.categories)}
    unseen = _UNSEEN if trained.kind == "nominal" else np.nan  # an unknown level has no rank
    codes = np.array([known.get(category, unseen) for category in column.categories])
    return np.where(cells == MISSING_CODE, np.nan, codes[cells])


def sparse_rows(estimator: Any, X: Any, training: bool) -> sparse.csr_array:
    """A checked copy of sparse vectors, which holds each value once and no zero."""
    if training:
        refuse_above(X.shape[-1], MAX_SPARSE_COLUMNS, "columns", "Hash them into fewer.")
    checked = validate_data(estimator, X, reset=training, accept_sparse="csr", dtype=np.float64)
    matrix = sparse.csr_array(checked, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if np.abs(matrix.data).max(initial=0) > MAX_VALUE:
        raise ValueError(f"The data has values beyond {MAX_VALUE:g}, the limit.")
    return matrix


def _coordinates(numbers: list[np.ndarray], columns: tuple[Column, ...]) -> np.ndarray:
    ends = np.cumsum(list(map(width, columns)))
    values = np.empty((len(numbers[0]), ends[-1]))
    for column, own, end in zip(columns, numbers, ends, strict=True):
        cells = own[:, None]
        is_nominal, size = column.kind == "nominal", width(column)
        values[:, end - size : end] = cells == np.arange(size) if is_nominal else cells
    return values


def _summary(cells: np.ndarray, kind: str, scale: str | None) -> tuple[float, float, float]:
    """A coordinate's offset, spread and mean."""
    cells = cells[~np.isnan(cells)]
    if not len(cells):
        return 0, 1, 0
    if kind == "nominal" or (kind == "numeric" and scale is None):
        return 0, 1, cells.mean()
    extent = np.ptp(cells)  # exact for a constant, whose deviation may be a rounding error
    offset, spread = (cells.mean(), cells.std()) if scale == "standard" else (cells.min(), extent)
    return offset, spread if min(extent, spread) >= LEAST_SPREAD else 1, cells.mean()
