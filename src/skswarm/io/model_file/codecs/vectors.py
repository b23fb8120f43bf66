"""The estimators of ``skswarm.cluster`` and ``skswarm.models``, whose fits are a few arrays."""

import sys
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skswarm.core.data.vectors import LEAST_SPREAD, MAX_CATEGORIES, MAX_VALUE, Encoding, width
from skswarm.core.parameters import check_parameters
from skswarm.io.model_file.arrays import Listed, Packed
from skswarm.io.model_file.columns import ColumnRecord, Columns, without_categories
from skswarm.io.model_file.estimators import VectorEstimator
from skswarm.io.model_file.records import Record, read

_USED_IN_PREDICTION = ("n_jobs", "kernel", "degree", "coef0", "beta")
Sizes = dict[str, int]


class Array(NamedTuple):
    """The names of an attribute's axes. An axis has one size throughout a file."""

    axes: str
    dtype: type = float


class Layout(NamedTuple):
    arrays: dict[str, Array]
    is_consistent: Callable[[Any, Sizes], bool] = lambda model, sizes: True


def _planes_fit(model: Any, sizes: Sizes) -> bool:
    inputs = sizes["coordinates" if model.kernel == "linear" else "centres"]
    planes = 1 if sizes["classes"] == 2 else sizes["classes"]
    return (sizes["planes"], sizes["inputs"]) == (planes, inputs) and model.gamma_ > 0 < inputs


def _clusters_fit(model: Any, sizes: Sizes) -> bool:
    n_clusters = len(np.unique(model.labels_))
    if not n_clusters == model.labels_.max(initial=0) + 1 == sizes.get("clusters", n_clusters):
        return False
    if "references" in sizes:
        return sizes["references"] > 0 and model.reference_labels_.max() < n_clusters
    weights = getattr(model, "feature_weights_", np.ones((1, 1)))
    return bool((weights >= 0).all() and (weights <= 1).all() and weights.any(axis=1).all())


_LABELS = {"labels_": Array("rows", int)}
_CENTRES = {**_LABELS, "cluster_centers_": Array("clusters coordinates")}
_LAYOUTS = {
    "PSOClustering": Layout({**_CENTRES, "objective_": Array("")}, _clusters_fit),
    "FuzzyAnts": Layout(_CENTRES, _clusters_fit),
    "PSOVW": Layout(
        {**_CENTRES, "feature_weights_": Array("clusters coordinates"), "objective_": Array("")},
        _clusters_fit,
    ),
    "ACODF": Layout(
        {
            **_LABELS,
            "references_": Array("references coordinates"),
            "reference_labels_": Array("references", int),
            "threshold_": Array(""),
        },
        _clusters_fit,
    ),
    "PSOCentroidClassifier": Layout({"centroids_": Array("classes coordinates")}),
    "SwarmMLPClassifier": Layout(
        {
            "hidden_coef_": Array("hidden coordinates"),
            "hidden_intercept_": Array("hidden"),
            "output_coef_": Array("classes hidden"),
            "output_intercept_": Array("classes"),
            "alpha_": Array(""),
        }
    ),
    "ProximalSVC": Layout(
        {
            "coef_": Array("planes inputs"),
            "intercept_": Array("planes"),
            "centers_": Array("centres coordinates"),
            "gamma_": Array(""),
        },
        _planes_fit,
    ),
    "PSOSVC": Layout(
        {
            "support_": Array("support", int),
            "support_vectors_": Array("support coordinates"),
            "n_support_": Array("classes", int),
            "multipliers_": Array("support classes"),
            "intercept_": Array("classes classes"),
            "gamma_": Array(""),
        },
        lambda model, sizes: model.n_support_.sum() == sizes["support"] and model.gamma_ > 0,
    ),
    "SwarmFeatureSelector": Layout({"support_": Array("columns", bool)}),
}


class _Encoding(Record):
    columns: tuple[ColumnRecord, ...]
    offsets: Packed
    spreads: Packed
    means: Packed

    def decode(self) -> Encoding:
        columns = tuple(Columns(self.columns).values())
        widths = list(map(width, columns))
        if not widths or max(widths) > MAX_CATEGORIES:
            self.fail("columns", f"one column or more, each of at most {MAX_CATEGORIES} categories")
        offsets, spreads, means = (
            array.floats((sum(widths),), 2 * MAX_VALUE)
            for array in (self.offsets, self.spreads, self.means)
        )
        if spreads.min(initial=1) < LEAST_SPREAD:
            raise ValueError(f"{self.spreads.place()} must hold numbers from {LEAST_SPREAD:g} up")
        return Encoding(columns, offsets, spreads, means)


class VectorModel(VectorEstimator):
    encoding: _Encoding | None
    arrays: dict[str, Any]
    classes: Listed | None = None
    metric: Literal["euclidean", "jaccard"] | None = None

    @classmethod
    def encode(cls, model: Any, /, **given: Any) -> Self:
        names = _LAYOUTS[type(model).__name__].arrays
        check_is_fitted(model, ["encoding_", *names])
        encoding = model.encoding_
        if type(model).__name__ == "SwarmFeatureSelector":  # which passes columns on untouched
            encoding = _without_categories(encoding)
        arrays = {name[:-1]: Packed.encode(np.asarray(getattr(model, name))) for name in names}
        metric = getattr(model, "metric_", None)
        return super().encode(model, encoding=encoding, arrays=arrays, metric=metric)

    def decode(self, cls: Any) -> Any:
        model, layout = self.unfitted(cls), _LAYOUTS[cls.__name__]
        used = {name: rule for name, rule in cls._PARAMETERS.items() if name in _USED_IN_PREDICTION}
        check_parameters(model, used)
        is_sparse = cls.__name__ == "PSOVW" and self.encoding is None
        model.encoding_ = encoding = None if is_sparse else self.need("encoding").decode()
        self.set_features(model, encoding and encoding.columns)
        n_coordinates = len(encoding.means) if encoding else self.n_features
        sizes = {"columns": self.n_features, "coordinates": n_coordinates}
        if not n_coordinates and cls.__name__ != "SwarmFeatureSelector":
            self.need("encoding").fail("columns", "columns that give one coordinate or more")
        if cls.__name__ == "PSOVW":
            model.metric_ = self.need("metric")
        if hasattr(cls, "score"):
            model.classes_ = self.need("classes").classes()
            sizes["classes"] = len(model.classes_)
        for name, array in layout.arrays.items():
            packed = read(self.arrays.get(name[:-1]), Packed, self.place(f"arrays.{name[:-1]}"))
            setattr(model, name, _unpack(packed, array, sizes))
        if not layout.is_consistent(model, sizes):
            raise ValueError(f"{self.place('arrays')} do not fit together")
        if hasattr(model, "labels_"):
            model.n_clusters_ = int(model.labels_.max()) + 1
        return model


def _without_categories(encoding: Encoding) -> Encoding:
    kept = np.array([column.kind != "nominal" for column in encoding.columns])[encoding.owners]
    columns = tuple(map(without_categories, encoding.columns))
    return Encoding(columns, encoding.offsets[kept], encoding.spreads[kept], encoding.means[kept])


def _unpack(packed: Packed, array: Array, sizes: Sizes) -> Any:
    axes = array.axes.split()
    if not axes:
        return float(packed.floats((), np.inf))
    shape = tuple(map(sizes.get, axes))
    if array.dtype is float:
        values = packed.floats(shape, sys.float_info.max)
    else:
        values = packed.integers(shape, 0, 2 if array.dtype is bool else 2**40)
    sizes.update(zip(axes, values.shape, strict=True))
    return values.astype(array.dtype)
