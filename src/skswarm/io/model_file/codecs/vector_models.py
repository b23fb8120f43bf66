"""The estimators of ``skswarm.cluster`` and ``skswarm.models``, whose fits are a few arrays."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skswarm.core.data.vectors import (
    LEAST_SPREAD,
    MAX_CATEGORIES,
    MAX_SPARSE_COLUMNS,
    MAX_VALUE,
    Encoding,
    width,
)
from skswarm.core.parameters import check_parameters
from skswarm.io.model_file.codecs.needed_columns import without_categories
from skswarm.io.model_file.document import Codec
from skswarm.io.model_file.fields import (
    Field,
    decode_classes,
    decode_columns,
    encode_array,
    encode_column,
)
from skswarm.io.model_file.packed import pack, unpack_floats, unpack_integers
from skswarm.io.model_file.parameters import encode_parameters, new_estimator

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


def _encode(model: Any) -> dict[str, Any]:
    arrays = _LAYOUTS[type(model).__name__].arrays
    check_is_fitted(model, ["encoding_", *arrays])
    encoding, names = model.encoding_, getattr(model, "feature_names_in_", None)
    if type(model).__name__ == "SwarmFeatureSelector":  # which passes columns on untouched
        encoding = _without_categories(encoding)
    data = {
        "parameters": encode_parameters(model),
        "n_features": int(model.n_features_in_),
        "feature_names": None if names is None else names.tolist(),
        "encoding": encoding
        and {
            "columns": list(map(encode_column, encoding.columns)),
            **{name: pack(getattr(encoding, name)) for name in ("offsets", "spreads", "means")},
        },
        "arrays": {name[:-1]: pack(np.asarray(getattr(model, name))) for name in arrays},
    }
    if hasattr(model, "classes_"):
        data["classes"] = encode_array(model.classes_)
    if hasattr(model, "metric_"):
        data["metric"] = model.metric_
    return data


def _without_categories(encoding: Encoding) -> Encoding:
    kept = np.array([column.kind != "nominal" for column in encoding.columns])[encoding.owners]
    columns = tuple(map(without_categories, encoding.columns))
    return Encoding(columns, encoding.offsets[kept], encoding.spreads[kept], encoding.means[kept])


def _decode(cls: Any, data: Field) -> Any:
    model, layout = new_estimator(cls, data["parameters"]), _LAYOUTS[cls.__name__]
    check_parameters(model, {k: v for k, v in cls._PARAMETERS.items() if k in _USED_IN_PREDICTION})
    sizes = _decode_input(model, data, may_be_sparse=cls.__name__ == "PSOVW")
    if not sizes["coordinates"] and cls.__name__ != "SwarmFeatureSelector":
        data["encoding"]["columns"].fail("columns that give one coordinate or more")
    if cls.__name__ == "PSOVW":
        model.metric_ = data["metric"].tag("euclidean", "jaccard")
    if hasattr(cls, "score"):
        model.classes_ = decode_classes(data["classes"])
        sizes["classes"] = len(model.classes_)
    for name, array in layout.arrays.items():
        setattr(model, name, _decode_array(data["arrays"][name[:-1]], array, sizes))
    if not layout.is_consistent(model, sizes):
        raise ValueError(f"{data['arrays'].path} do not fit together")
    if hasattr(model, "labels_"):
        model.n_clusters_ = int(model.labels_.max()) + 1
    return model


def _decode_input(model: Any, data: Field, may_be_sparse: bool) -> Sizes:
    """Set what the model knows of its columns."""
    model.n_features_in_ = n_features = data["n_features"].integer(least=1)
    if may_be_sparse and data["encoding"].value is None:
        if n_features > MAX_SPARSE_COLUMNS:
            data["n_features"].fail(f"at most {MAX_SPARSE_COLUMNS:,}")
        model.encoding_ = None
        return {"coordinates": n_features}
    model.encoding_ = encoding = _decode_encoding(data["encoding"])
    model.columns_ = encoding.columns
    if len(encoding.columns) != n_features:
        data["n_features"].fail("the number of columns")
    if data["feature_names"].value is not None:
        names = [column.name for column in encoding.columns]
        if data["feature_names"].value != names:
            data["feature_names"].fail("the name of each column")
        model.feature_names_in_ = np.array(names, dtype=object)
    return {"columns": n_features, "coordinates": len(encoding.means)}


def _decode_encoding(data: Field) -> Encoding:
    columns = tuple(decode_columns(data["columns"]).values())
    widths = list(map(width, columns))
    if not widths or max(widths) > MAX_CATEGORIES:
        data["columns"].fail(f"one column or more, each of at most {MAX_CATEGORIES} categories")
    offsets, spreads, means = (
        unpack_floats(data[name], (sum(widths),), 2 * MAX_VALUE)
        for name in ("offsets", "spreads", "means")
    )
    if spreads.min(initial=1) < LEAST_SPREAD:
        raise ValueError(f"{data['spreads'].path} must hold numbers from {LEAST_SPREAD:g} up")
    return Encoding(columns, offsets, spreads, means)


def _decode_array(data: Field, array: Array, sizes: Sizes) -> Any:
    axes = array.axes.split()
    if not axes:
        return float(unpack_floats(data, (), np.inf))
    shape = tuple(map(sizes.get, axes))
    if array.dtype is float:
        values = unpack_floats(data, shape, sys.float_info.max)
    else:
        values = unpack_integers(data, shape, 0, 2 if array.dtype is bool else 2**40)
    sizes.update(zip(axes, values.shape, strict=True))
    return values.astype(array.dtype)


VECTOR_MODEL = Codec(_encode, _decode)
