"""``monitor`` for frames, arrays and Dask frames."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from skswarm.core.data.frames import Source, positional_names
from skswarm.core.data.table import Table
from skswarm.core.data.validation import check_weights, prediction_table
from skswarm.core.messages import suggestion
from skswarm.core.partitions import InMemory
from skswarm.distributed.frames import named_partitions
from skswarm.distributed.table import is_partitioned
from skswarm.evaluation.monitoring.comparison import Comparison
from skswarm.evaluation.monitoring.counts import NewRows, Reference, target_column
from skswarm.report.monitoring.result import Monitoring
from skswarm.rules.model.base import RuleModel
from skswarm.rules.model.matching import matched_table


def monitor(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    weights_are_counts: bool | str = "auto",
    reference: Any = None,
) -> Monitoring:
    """Compare new rows with those that a rule model was fitted on.

    Parameters
    ----------
    model : a fitted rule learner, or a rule model
    X : frame, array, Dask frame or ``Files``
        It needs the columns that the rules use, and may have others.
    y : array, series or str, optional
        The outcomes, or the name of their column; some may be missing. By default they are the
        column with the name of the model's target, if there is one.
    sample_weight : array, series or str, optional
    weights_are_counts : "auto", True or False, default="auto"
        Whether a weight is a number of rows. "auto" takes whole ones as such.
    reference : frame or array, optional
        The rows to compare with, in place of the model's profile. Rules that were typed, or saved
        by release 0.1.0, have none.

    Examples
    --------
    >>> from skswarm.report import monitor
    >>> from skswarm.rules import RuleList
    >>> rules = RuleList.parse("if x0 > 0.45 then bad else good")
    >>> rates = np.random.default_rng(0).beta(4, 8, (1000, 1))
    >>> monitor(rules, rates[500:], reference=rates[:500]).has_drift
    False
    >>> monitor(rules, 100 * rates[500:], reference=rates[:500]).alarms[0].message
    "Column 'x0' has values about 100 times as large as in training, as if in another unit."
    """
    rules = getattr(model, "rules_", model)
    if not isinstance(rules, RuleModel):
        raise ValueError(
            "monitor takes a rule model, or a fitted learner of one, but this "
            f"{type(model).__name__} has no rules that predict."
        )
    if weights_are_counts not in ("auto", True, False):
        raise ValueError(
            f"weights_are_counts is 'auto', True or False, not {weights_are_counts!r}."
        )
    target, weight = (each if isinstance(each, str) else None for each in (y, sample_weight))
    if reference is not None:
        if is_partitioned(reference):
            raise ValueError("The reference must be in memory. Pass a sample of it.")
        source = Source(reference := _named(model, reference))
        own = [name if name in source.positions else None for name in (target, weight)]
        rows = _read(rules, own[0], own[1], reference, None, None)
        base = Reference.of_table(rules, *rows, weights_are_counts)
    elif rules.profile is None:
        raise ValueError(
            "These rules have no profile of a training table, as they were typed, changed, saved "
            "by an older release or fitted on very few rows. Pass that table as reference."
        )
    else:
        base = Reference(rules, rules.profile, rules.columns)
    if is_partitioned(X):
        parts = named_partitions(X, y, sample_weight)
    else:
        apart = (None if isinstance(each, str) else each for each in (y, sample_weight))
        parts = InMemory(("X", _named(model, X), *apart))
    new = parts.total(partial(_counted, base, target, weight, weights_are_counts))
    if new is None:
        raise ValueError("The table is empty: it has no row with weight.")
    if y is not None and new.labelled is None and new.strangers and new.strangers.weights:
        found = new.strangers.commonest()[0]
        choice = suggestion(found, rules.classes.tolist())  # type: ignore[attr-defined]
        raise ValueError(f"y holds none of the model's classes, but {found!r}. {choice}")
    return Monitoring(Comparison(base, new), None, None if reference is None else "the reference")


def _named(model: Any, X: Any) -> Any:
    """A learner takes columns without names in the order that it was fitted on."""
    if hasattr(model, "feature_names_in_"):
        names = Source(X).names
        if names == positional_names(model.n_features_in_) != list(model.feature_names_in_):
            return prediction_table(model, X)
    return X


def _counted(
    base: Reference, target: str | None, weight: str | None, are_counts: Any, part: tuple
) -> NewRows | None:
    X, (y, weights) = part[1], part[2:] or (None, None)
    if not len(X):
        return None
    return NewRows.of(base, *_read(base.model, target, weight, X, y, weights), are_counts)


def _read(
    rules: Any, target: str | None, weight: str | None, X: Any, y: Any, weights: Any
) -> tuple[Table, str | None, np.ndarray | None]:
    """The rules' columns and any outcomes, the name of those, and the weights."""
    table, source = matched_table(X, rules.columns), Source(X)
    for name in (target, weight):
        if name is not None and name not in source.positions:
            raise ValueError(f"There is no column {name!r}. {suggestion(name, source.names)}")
    if weight is not None:
        column, weights = source.read([weight]).column(weight)
        if column.kind != "numeric":
            raise ValueError(f"The weights in {weight!r} must be numbers.")
    if weights is not None:
        is_void = not np.any(weights)  # Other partitions may have weight.
        weights = np.zeros(len(table)) if is_void else check_weights(weights, len(table))
    if y is not None:
        source, target = Source(_as_column(y)), None
        if source.n_rows != len(table):
            raise ValueError(f"The table has {len(table)} rows, but y has {source.n_rows}.")
    elif (target := target or rules.target) not in source.positions:
        return table, None, weights
    name = target or "y"
    while name in table.names:
        name += "_"
    outcomes = source.read_as([target_column(rules, name)], [target or source.names[0]])
    column = replace(outcomes.columns[0], name=name)
    return (
        Table((*table.columns, column), (*table.arrays, *outcomes.arrays), len(table)),
        name,
        weights,
    )


def _as_column(y: Any) -> Any:
    if hasattr(y, "to_frame"):
        return y.to_frame()
    cells = np.asarray(y, object if isinstance(y, list | tuple) else None)
    if cells.shape[1:] not in ((), (1,)):
        raise ValueError(f"y must be one column, but has the shape {cells.shape}.")
    return cells.reshape(-1, 1)
