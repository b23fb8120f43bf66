"""An estimator's parameters as plain data, so that a loaded model can be fitted again."""

import math
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, fields, is_dataclass
from importlib import import_module
from numbers import Real
from typing import Any

import numpy as np

from skswarm.io.model_file.document import class_of, decode_model, encode_model, has_kind
from skswarm.io.model_file.fields import Field, NewerFileError, decode_array, encode_array, plain

# The frozen dataclasses among these packages' public names are the parts that a file may name.
_PACKAGES_OF_PARTS = ("skswarm.optimize", "skswarm.rules.parts")
# Without these, a new fit still runs the same method.
_DISPENSABLE = ("callback", "random_state")


@dataclass(frozen=True, repr=False)
class Omitted:
    """Stands for a value that a file only names. A fit refuses it, where None would quietly
    bring in the default."""

    name: str

    def __repr__(self) -> str:
        return f"<{self.name}, which the model file only names: give it again with set_params>"


def encode_parameters(estimator: Any) -> dict[str, Any]:
    return {name: _encode(value) for name, value in estimator.get_params(deep=False).items()}


def new_estimator(cls: Any, data: Field) -> Any:
    """An unfitted estimator. A parameter that the file lacks takes its default."""
    known = cls().get_params(deep=False)
    for name in data.names():
        if name not in known:
            raise NewerFileError(f"{cls.__name__} has no parameter {name[:60]!r}")
    parameters = {name: _decode(data[name]) for name in data.names()}
    lost = [name for name in _DISPENSABLE if isinstance(parameters.get(name), Omitted)]
    return cls(**parameters | dict.fromkeys(lost))


def part_named(name: str) -> Any:
    """The class of that name among the parts, or None."""
    for package in map(import_module, _PACKAGES_OF_PARTS):
        cls: Any = getattr(package, name) if name in package.__all__ else None
        if hasattr(cls, "__dataclass_params__") and cls.__dataclass_params__.frozen:
            return cls
    return None


def _encode(value: Any) -> Any:
    """JSON's own values stand for themselves; any other is an object that names its type."""
    value = plain(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else {"type": "float", "value": str(value)}
    if has_kind(value) and _is_unfitted(value):
        kind = type(value).__name__
        return {"type": "estimator", "kind": kind, "parameters": encode_parameters(value)}
    if has_kind(value):
        return {"type": "model", **encode_model(value)}
    if is_dataclass(value) and part_named(kind := type(value).__name__) is type(value):
        settings = {field.name: _encode(getattr(value, field.name)) for field in fields(value)}
        if not _omits(list(settings.values())):
            return {"type": "part", "kind": kind, "settings": settings}
    if isinstance(value, Mapping):
        return {"type": "dict", "items": [[_encode(k), _encode(v)] for k, v in value.items()]}
    if isinstance(value, tuple):
        return {"type": "tuple", "items": list(map(_encode, value))}
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        is_finite = array.dtype.kind == "f" and np.isfinite(array).all()
        if array.ndim == 1 and (is_finite or array.dtype.kind in "biuU"):
            return {"type": "array", **encode_array(array)}
        return _encode(array.tolist())
    if isinstance(value, Sequence | Set):
        return list(map(_encode, sorted(value, key=repr) if isinstance(value, Set) else value))
    if isinstance(value, Omitted):
        return {"type": "omitted", "name": value.name}
    owner = value if hasattr(value, "__qualname__") else type(value)
    return {"type": "omitted", "name": owner.__qualname__}


def _omits(encoded: Any) -> bool:
    if isinstance(encoded, dict):
        return encoded["type"] == "omitted" or _omits(encoded.get("items"))
    return isinstance(encoded, list) and any(map(_omits, encoded))


def _new_part(data: Field) -> Any:
    cls, settings = part_named(data["kind"].text()), data["settings"]
    if cls is None:
        data["kind"].tag()
    if unknown := set(settings.names()) - {field.name for field in fields(cls)}:
        raise NewerFileError(f"{cls.__name__} has no setting {min(unknown)[:60]!r}")
    try:
        return cls(**{name: _decode(settings[name]) for name in settings.names()})
    except TypeError:
        settings.fail(f"those of {cls.__name__}")


def _is_unfitted(value: Any) -> bool:
    return hasattr(value, "get_params") and not any(name.endswith("_") for name in vars(value))


def _decode(data: Field) -> Any:
    if isinstance(data.value, list):
        return list(map(_decode, data))
    if not isinstance(data.value, dict):
        return None if data.value is None else data.category()
    types = "float", "model", "estimator", "part", "dict", "tuple", "array", "omitted"
    match data["type"].tag(*types):
        case "float":
            return float(data["value"].tag("inf", "-inf", "nan"))
        case "model":
            return decode_model(data)
        case "estimator":
            if not hasattr(cls := class_of(data["kind"]), "get_params"):
                data["kind"].fail("an estimator")
            return new_estimator(cls, data["parameters"])
        case "part":
            return _new_part(data)
        case "tuple":
            return tuple(map(_decode, data["items"]))
        case "array":
            return decode_array(data)
        case "dict":
            pairs = [list(map(_decode, pair)) for pair in data["items"]]
            try:
                return dict(pairs)
            except (TypeError, ValueError):
                data["items"].fail("pairs of a key and a value")
    return Omitted(data["name"].text())
