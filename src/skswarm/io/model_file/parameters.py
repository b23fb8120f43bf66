"""An estimator's parameters as plain data, so that a loaded model can be fitted again."""

import math
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, fields, is_dataclass
from importlib import import_module
from numbers import Real
from typing import Any

import numpy as np

from skswarm.core.data.table import Category
from skswarm.io.model_file.arrays import Listed
from skswarm.io.model_file.records import Model, NewerFileError, Record, plain, read
from skswarm.kinds import KINDS, has_kind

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
    parameters = estimator.get_params(deep=False)
    # Rules are passed on where their teacher may not be, as it can hold training rows.
    if not isinstance(teacher := parameters.get("teacher"), str | Omitted | None):
        parameters["teacher"] = Omitted(type(teacher).__qualname__)
    return {name: _encode(value) for name, value in parameters.items()}


def new_estimator(cls: Any, parameters: Mapping[str, Any], place: str) -> Any:
    """An unfitted estimator. A parameter that the file lacks takes its default."""
    if unknown := parameters.keys() - cls().get_params(deep=False):
        raise NewerFileError(f"{cls.__name__} has no parameter {min(unknown)[:60]!r}")
    values = _decode_each(parameters, place)
    lost = [name for name in _DISPENSABLE if isinstance(values.get(name), Omitted)]
    return cls(**values | dict.fromkeys(lost))


def part_named(name: str) -> Any:
    """The class of that name among the parts, or None."""
    for package in map(import_module, _PACKAGES_OF_PARTS):
        cls: Any = getattr(package, name) if name in package.__all__ else None
        if hasattr(cls, "__dataclass_params__") and cls.__dataclass_params__.frozen:
            return cls
    return None


# JSON's own values stand for themselves. Any other is an object that names its type.
class _Float(Record, tag="float"):
    value: str

    def decode(self) -> float:
        return float(self.tag("value", ("inf", "-inf", "nan")))


class _Fitted(Model, tag="model"):
    pass


class _Array(Listed, tag="array"):
    pass


class _Unfitted(Record, tag="estimator"):
    kind: str
    parameters: dict[str, Any]

    def decode(self) -> Any:
        if not hasattr(cls := KINDS[self.tag("kind", KINDS)].cls.load(), "get_params"):
            self.fail("kind", "an estimator")
        return new_estimator(cls, self.parameters, self.place("parameters"))


class _Part(Record, tag="part"):
    kind: str
    settings: dict[str, Any]

    def decode(self) -> Any:
        cls = part_named(self.kind) or self.tag("kind", ())
        if unknown := self.settings.keys() - {field.name for field in fields(cls)}:
            raise NewerFileError(f"{cls.__name__} has no setting {min(unknown)[:60]!r}")
        try:
            return cls(**_decode_each(self.settings, self.place("settings")))
        except TypeError:
            self.fail("settings", f"those of {cls.__name__}")


class _Tuple(Record, tag="tuple"):
    items: list[Any]

    def decode(self) -> Any:
        return tuple(_decode(self.items, self.place("items")))


class _Dict(Record, tag="dict"):
    items: list[list[Any]]

    def decode(self) -> Any:
        pairs = _decode(self.items, self.place("items"))
        try:
            return dict(pairs)
        except (TypeError, ValueError):
            self.fail("items", "pairs of a key and a value")


class _Named(Record, tag="omitted"):
    name: str

    def decode(self) -> Omitted:
        return Omitted(self.name)


_VALUE = Category | None | _Float | _Fitted | _Array | _Unfitted | _Part | _Tuple | _Dict | _Named


def _encode(value: Any) -> Any:
    value = plain(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else _Float(str(value))
    if has_kind(value) and _is_unfitted(value):
        return _Unfitted(type(value).__name__, encode_parameters(value))
    if has_kind(value):
        return _Fitted.encode(value)
    if is_dataclass(value) and part_named(kind := type(value).__name__) is type(value):
        settings = {field.name: _encode(getattr(value, field.name)) for field in fields(value)}
        if not _omits(list(settings.values())):
            return _Part(kind, settings)
    if isinstance(value, Mapping):
        return _Dict([[_encode(k), _encode(v)] for k, v in value.items()])
    if isinstance(value, tuple):
        return _Tuple(list(map(_encode, value)))
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        is_finite = array.dtype.kind == "f" and np.isfinite(array).all()
        if array.ndim == 1 and (is_finite or array.dtype.kind in "biuU"):
            return _Array.encode(array)
        return _encode(array.tolist())
    if isinstance(value, Sequence | Set):
        return list(map(_encode, sorted(value, key=repr) if isinstance(value, Set) else value))
    if isinstance(value, Omitted):
        return _Named(value.name)
    return _Named((value if hasattr(value, "__qualname__") else type(value)).__qualname__)


def _omits(encoded: Any) -> bool:
    items = encoded.items if isinstance(encoded, _Tuple | _Dict) else encoded
    return isinstance(encoded, _Named) or (isinstance(items, list) and any(map(_omits, items)))


def _is_unfitted(value: Any) -> bool:
    return hasattr(value, "get_params") and not any(name.endswith("_") for name in vars(value))


def _decode(data: Any, place: str) -> Any:
    if isinstance(data, list):
        return [_decode(item, f"{place}[{index}]") for index, item in enumerate(data)]
    value = read(data, _VALUE, place)
    return value.decode() if isinstance(data, dict) else value


def _decode_each(data: Mapping[str, Any], place: str) -> dict[str, Any]:
    return {name: _decode(value, f"{place}.{name}") for name, value in data.items()}
