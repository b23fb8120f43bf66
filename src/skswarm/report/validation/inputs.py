"""A user's frames and arrays as a sample, and whether a model learned from just those rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.base import clone

from skswarm.core.data.frames import Source
from skswarm.core.data.table import Table, TypedCells
from skswarm.core.data.validation import (
    check_weights,
    encode_labels,
    prediction_table,
    target_name,
    target_values,
)
from skswarm.core.data.vectors import fit_encoding
from skswarm.core.messages import listing, suggestion
from skswarm.evaluation.aside import Roles
from skswarm.evaluation.choice import OWN
from skswarm.evaluation.sample import Sample, ValueSample
from skswarm.rules.model.base import RuleModel
from skswarm.rules.model.matching import matched_table


@dataclass(frozen=True)
class Given:
    """What goes with the rows. Each is the name of a column of X, or a value for each row."""

    groups: Any = None
    time: Any = None
    audit: Any = None
    sample_weight: Any = None

    def sample(self, model: Any, X: Any, y: Any, known: Any = None) -> Sample | ValueSample:
        """The rows that have weight. ``known`` classes come first: by default, the model's."""
        source, rules = Source(X), OWN.of(model)
        source.refuse_empty()
        if y is None and (y := getattr(rules, "target", None)) not in source.positions:
            raise ValueError("Judging a model needs y: the labels, or their column's name in X.")
        if isinstance(y, str):
            y = _values(*read_column(source, y, "y"))
        table, weights = model_table(model, X), self.sample_weight
        if isinstance(weights, str):
            weights = _values(*read_column(source, weights, "sample_weight"))
        weights = None if weights is None else check_weights(weights, len(table))
        if known is None:
            known = getattr(rules, "classes", getattr(rules, "classes_", None))
        sample: Sample | ValueSample
        if known is None:
            sample = ValueSample(table, target_values(y, len(table)), weights)
        else:
            sample = Sample(table, *_coded(y, len(table), known), weights)
        sample = replace(sample, aside=self._aside(source, table))
        if weights is not None and not weights.all():
            sample = sample.take(weights > 0)
        return sample.reading_weights(getattr(model, "weights_are_counts", "auto"))

    def check_named(self, X: Any) -> None:
        """With a test table, one array cannot serve both."""
        given = [
            self.groups,
            self.time,
            self.sample_weight,
            *(a for _, a in self._audited(Source(X))),
        ]
        if not all(each is None or isinstance(each, str) for each in given):
            raise ValueError(
                "With test, groups, time, audit and sample_weight must name columns that both "
                "tables have. X may hold columns that the model does not."
            )

    def _audited(self, source: Source) -> list[tuple[str, Any]]:
        """Each audit, after a name for one that has none."""
        audit = self.audit
        if audit is None:
            return []
        if isinstance(audit, Mapping):
            return [(str(name), np.asarray(values, object)) for name, values in audit.items()]
        if nw.dependencies.is_into_dataframe(audit):
            frame = nw.from_native(audit, eager_only=True)
            return [(str(name), frame.get_column(name).to_native()) for name in frame.columns]
        are_texts = isinstance(audit, list | tuple) and all(isinstance(n, str) for n in audit)
        if are_texts and (len(audit) != source.n_rows or {*audit} <= {*source.names}):
            return [("audit", name) for name in audit]
        return [("audit", audit)]

    def _aside(self, source: Source, features: Table) -> Any:
        found: dict[str, TypedCells] = {}

        def named(parameter: str, given: Any) -> Any:
            if given is None:
                return None
            column, cells = read_column(source, given, parameter)
            name = column.name
            if name in found and not np.array_equal(found[name][1], cells, equal_nan=True):
                name = f"{name} ({parameter})"
            found[name] = replace(column, name=name), cells
            return name

        group, time = named("groups", self.groups), named("time", self.time)
        audits = dict.fromkeys(named(*pair) for pair in self._audited(source))
        others = [features.column(name) for name in features.names if name not in found]
        return Roles(group, time, tuple(audits)).read(
            Table.of([*found.values(), *others], len(features))
        )


def model_table(model: Any, X: Any) -> Table:
    """The model's columns: by name if X has them, and otherwise as ``predict`` takes them."""
    source = Source(X)
    if isinstance(model, RuleModel):
        if not model.columns:
            return Table.of([], source.n_rows)
        return matched_table(X, model.columns)
    names = [column.name for column in model.columns_]
    if hasattr(model, "feature_names_in_") and {*names} <= source.positions.keys():
        return source.read_as(model.columns_)
    return prediction_table(model, X)


def read_column(source: Source, given: Any, parameter: str) -> TypedCells:
    if isinstance(given, str):
        if given not in source.positions:
            raise ValueError(
                f"{parameter} names {given!r}, which X lacks. {suggestion(given, source.names)}"
            )
        return source.read([given]).column(given)
    if nw.dependencies.is_into_series(given):
        own = Source(nw.from_native(given, series_only=True).alias("x0").to_frame().to_native())
    else:
        values = np.asarray(given, None if isinstance(given, np.ndarray) else object)
        if values.ndim != 1:
            raise ValueError(f"{parameter} must name a column, or have one value for each row.")
        own = Source(values[:, None])
    if own.n_rows != source.n_rows:
        raise ValueError(f"X has {source.n_rows:,} rows, but {parameter} has {own.n_rows:,}.")
    column, cells = own.read(["x0"]).column("x0")
    return replace(column, name=target_name(given) or parameter), cells


def learned_from(model: Any, sample: Sample | ValueSample) -> bool:
    """Whether these are the training rows, by the counts or the means that the model keeps."""
    rules = OWN.of(model)
    if hasattr(rules, "encoding_"):
        means = fit_encoding(clone(model), sample.X, model.scale)[0].means
        return means.shape == model.encoding_.means.shape and np.allclose(
            means, model.encoding_.means, rtol=1e-9, atol=0
        )
    if isinstance(sample, Sample) and len(sample.classes) > len(rules.classes):
        return False
    X = sample.X if sample.X.columns else np.zeros((len(sample), 1))
    recounted = rules.recount(X, sample.labels, sample.weights_in_rows)
    own, found = (sorted(map(_counts, each)) for each in (rules, recounted))
    return bool(np.allclose(own, found, rtol=1e-6, atol=1e-6))


def _counts(rule: Any) -> tuple[float, ...]:
    """Rounded, so that they sort alike."""
    counts = getattr(rule.consequent, "counts", [rule.consequent.coverage])
    return tuple(float(f"{count:.7g}") for count in counts)


def _values(column: Any, cells: np.ndarray) -> np.ndarray:
    return np.array([*column.categories, None], object)[cells] if column.is_categorical else cells


def _coded(y: Any, n_rows: int, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's index into the classes, and the classes: the known ones, and then any others."""
    found, codes = encode_labels(y, n_rows)
    labels = list(dict.fromkeys([*known.tolist(), *found.tolist()]))
    if len(labels) == len(known) + len(found):
        raise ValueError(
            f"The model predicts {listing(known.tolist())}, but y holds {listing(found.tolist())}."
        )
    positions = {label: position for position, label in enumerate(labels)}
    classes = known if len(labels) == len(known) else np.array(labels, object)
    return np.array([positions[label] for label in found.tolist()])[codes], classes
