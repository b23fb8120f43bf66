"""The checks that every estimator makes of its data.

scikit-learn takes a second to import, so only the checks that need it do so.
"""

from dataclasses import replace
from decimal import Decimal
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from skswarm.core.data.frames import Source, as_table, positional_names
from skswarm.core.data.series import is_missing
from skswarm.core.data.table import Column, Table
from skswarm.core.messages import listing

MAX_TARGET = 1e100  # sums of squares stay far from overflow


def refuse_above(count: int, most: int, what: str, advice: str = "") -> None:
    """Hold a job to one of the limits in docs/limits.md."""
    if count > most:
        raise ValueError(f"There are {count:,} {what}, and the limit is {most:,}. {advice}".strip())


def training_table(estimator: Any, X: Any, categorical_features: Any) -> Table:
    """Read training data, and record its columns on the estimator."""
    table = as_table(X, categorical_features)
    if isinstance(X, Table):
        record_columns(estimator, table.columns)
    else:
        _check_features(estimator, X, reset=True)
        estimator.columns_ = table.columns
    return table


def record_columns(estimator: Any, columns: tuple[Column, ...]) -> None:
    """For training data that scikit-learn cannot read the names of."""
    estimator.columns_, estimator.n_features_in_ = columns, len(columns)
    estimator.feature_names_in_ = np.array([column.name for column in columns], dtype=object)


def prediction_table(estimator: Any, X: Any) -> Table:
    """Read new data, which must have the training columns in the training order."""
    columns = estimator.columns_
    if isinstance(X, Table):
        if X.names != (names := [column.name for column in columns]):
            raise ValueError(f"The columns must be {listing(names)}, but are {listing(X.names)}.")
        return Source(X).read_as(columns) if len(X) else as_table(X)
    if nw.dependencies.is_into_dataframe(X):
        _check_column_labels(estimator, nw.from_native(X, eager_only=True).columns)
    if nw.dependencies.is_into_dataframe(X) or getattr(X, "ndim", 0) == 2:
        _check_features(estimator, X, reset=False)
    source = Source(X)
    if len(source.names) != len(columns):
        _check_features(estimator, X, reset=False)
    source.refuse_empty()
    table = source.read_as(columns, source.names)
    renamed = tuple(
        replace(found, name=trained.name)
        for trained, found in zip(columns, table.columns, strict=True)
    )
    return Table(renamed, table.arrays, table.n_rows)


def _check_features(estimator: Any, X: Any, reset: bool) -> None:
    from sklearn.utils.validation import validate_data

    validate_data(estimator, X, reset=reset, skip_check_array=True)


def _check_column_labels(estimator: Any, labels: list[Any]) -> None:
    """scikit-learn compares only labels that are text, and would take the others by position."""
    trained, found = [column.name for column in estimator.columns_], list(map(str, labels))
    positions = [str(position) for position in range(len(trained))]
    if hasattr(estimator, "feature_names_in_"):
        if labels == found or (found == positions and set(trained) != set(positions)):
            return
    elif trained == positional_names(len(trained)):
        if labels == found or set(found).isdisjoint(positions):
            return
        trained = positions
    if found != trained:
        raise ValueError(f"The columns must be {listing(trained)}, but are {listing(found)}.")


def encode_labels(y: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, in the labels' own type, and each row's index into them."""
    from sklearn.utils.multiclass import check_classification_targets

    labels = _target_cells(y)
    if len(labels) != n_rows:
        raise ValueError(f"The table has {n_rows} rows, but there are {len(labels)} labels.")
    if labels.dtype == object:
        # Hashing is far quicker than sorting a Python object for each row.
        index: dict[Any, int] = {}
        codes = np.array([index.setdefault(label, len(index)) for label in labels.tolist()])
        distinct = np.fromiter(index, object)
    else:
        distinct, codes = np.unique(labels, return_inverse=True)

    unlabelled = np.array([is_missing(label) for label in distinct.tolist()])[codes]
    if unlabelled.any():
        raise ValueError(
            f"The target is missing (NaN or blank) in {unlabelled.sum()} of {n_rows} rows, first "
            f"in data row {unlabelled.argmax() + 1}. Label those rows, or leave them out."
        )
    is_text = [isinstance(label, str) for label in distinct]
    if any(is_text) and not all(is_text):
        raise ValueError(f"The labels mix text with other types: {listing(distinct)}.")
    if not any(is_text):
        if labels.dtype == object:
            _refuse_objects(distinct)
            distinct = np.array(distinct.tolist())
        check_classification_targets(distinct[codes])
    classes, rank = np.unique(distinct, return_inverse=True)
    return classes, rank[codes]


def known_labels(y: Any) -> tuple[np.ndarray, np.ndarray]:
    """The cells of a target that may have gaps, and which of them hold a label."""
    # In a list of text, NumPy would spell NaN as a label.
    has_text = isinstance(y, list | tuple) and any(isinstance(label, str) for label in y)
    cells = _target_cells(np.array(y, object) if has_text else y)
    if cells.dtype.kind in "biuf":
        return cells, cells == cells
    return cells, ~np.fromiter(map(is_missing, cells.tolist()), bool, len(cells))


def target_name(y: Any) -> str | None:
    name = getattr(y, "name", None)
    return name if isinstance(name, str) and name else None


def target_values(y: Any, n_rows: int) -> np.ndarray:
    """The target of a regression, as finite floats."""
    cells = _target_cells(y)
    if len(cells) != n_rows:
        raise ValueError(f"The table has {n_rows} rows, but the target has {len(cells)}.")
    if cells.dtype.kind not in "biuf":
        cells = np.array([_target_value(cell, row) for row, cell in enumerate(cells)], np.float64)
    values = cells.astype(np.float64)
    if (missing := np.isnan(values)).any():
        raise ValueError(
            f"The target is missing (NaN or blank) in {missing.sum()} of {n_rows} rows, first "
            f"in data row {missing.argmax() + 1}. Fill those rows in, or leave them out."
        )
    if (huge := abs(values) > MAX_TARGET).any():
        raise ValueError(
            f"The target is infinite or too large in data row {huge.argmax() + 1}: it holds "
            f"{values[huge.argmax()]:g}, and the limit is {MAX_TARGET:g}."
        )
    return values


def _target_value(cell: Any, row: int) -> float:
    if is_missing(cell):
        return np.nan
    if isinstance(cell, np.timedelta64) or not isinstance(cell, Real | Decimal | np.bool_):
        raise ValueError(
            f"A regression needs numbers as its target, but data row {row + 1} holds "
            f"{str(cell)!r}. Convert the target to numbers, or use a classifier."
        )
    return float(cell)


def _target_cells(y: Any) -> np.ndarray:
    from sklearn.utils import column_or_1d

    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if nw.dependencies.is_pandas_dataframe(y):
        dtypes = list(y.dtypes)
    else:
        dtypes = [getattr(y, "dtype", None)]
    pandas = nw.dependencies.get_pandas()
    if pandas and any(isinstance(dtype, pandas.api.extensions.ExtensionDtype) for dtype in dtypes):
        y = np.asarray(y.astype(object))  # scikit-learn would turn their integers into floats.
    return column_or_1d(y, warn=True)


def _refuse_objects(labels: np.ndarray) -> None:
    for label in labels:
        if not isinstance(label, int | float | np.number | np.bool_):
            raise ValueError(
                f"Unknown label type: the target holds {type(label).__name__} objects, such as "
                f"{label}, but classes must be text, integers or booleans. "
                "Convert it, as with y.astype(str)."
            )


def check_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}; expected ({n_rows},).")
    invalid = ~(np.isfinite(weights) & (weights >= 0))
    if invalid.any():
        row = invalid.argmax()
        raise ValueError(
            f"A weight must be a finite number, zero or more, but data row {row + 1} "
            f"has {weights[row]}."
        )
    if not weights.any():
        raise ValueError("Every weight is zero: at least one must be a non-zero number.")
    return weights
