"""The objects of a model file, declared as records, and complaints that name a fault's place."""

import json
import re
import reprlib
import sys
from collections.abc import Callable, Collection, Iterable
from dataclasses import fields
from functools import cache
from typing import Annotated, Any, NoReturn, Self, get_args, get_origin

import msgspec
import numpy as np
from msgspec import Meta
from msgspec.structs import astuple

from skswarm.core.data.table import Column
from skswarm.kinds import KINDS, has_kind, kind_of

Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(ge=1)]
Amount = Annotated[float, Meta(ge=0)]

_TYPE_NAMES = {
    "str": "text",
    "int": "an integer",
    "float": "a number",
    "bool": "a boolean",
    "array": "a list",
    "object": "an object",
    "bytes": "base64 text",
}


class NewerFileError(ValueError):
    """The file names something that a later release may know."""


class Record(msgspec.Struct, omit_defaults=True, dict=True):
    """A JSON object. Its fields give its keys, in order, and their types.

    A field with a default is left out while it has it. The record that a kind of model names as
    its codec also has ``decode(cls)`` or, for a stream, ``restore(model)``.
    """

    @classmethod
    def encode(cls, source: Any, /, **given: Any) -> Self:
        """The record of an object, with each field encoded as its type says.

        A field that is not given is the object's attribute of that name, or its fitted one.
        """
        values = {}
        for name, default, encoder in _encoders(cls):
            if name in given:
                value = given[name]
            else:
                value = getattr(source, f"{name}_", default)
                value = getattr(source, name, default) if value is default else value
            values[name] = None if value is None else encoder(value)
        return cls(**values)

    def build(self, cls: Any, **given: Any) -> Any:
        """A dataclass, whose fields are given or else are those of the same names here."""
        names = (field.name for field in fields(cls) if field.name not in given)
        return cls(**{name: getattr(self, name) for name in names}, **given)

    def place(self, key: str = "") -> str:
        """The path through the file to this record, or to one of its keys."""
        return f"{vars(self)['_place']}.{key}".strip(".")

    def fail(self, key: str, expected: str) -> NoReturn:
        data = to_data(self)
        fail(self.place(key), expected, data.get(key) if key else data)

    def need(self, key: str) -> Any:
        """A field that only some records may leave out."""
        if (value := getattr(self, key)) is None:
            raise ValueError(f"{self.place(key)} is absent")
        return value

    def read(self, key: str, declared: Any) -> Any:
        """A field whose type depends on the others."""
        value = self.need(key)
        return value if type(value) is declared else read(value, declared, self.place(key))

    def tag(self, key: str, known: Collection[Any]) -> Any:
        if (value := getattr(self, key)) not in known:
            raise _unknown(self.place(key), value)
        return value

    def distinct(self, key: str) -> tuple[Any, ...]:
        values = tuple(self.need(key))
        if len(set(values)) < len(values) or "" in values:
            self.fail(key, "distinct values, none of them empty")
        return values


class Model(Record):
    """Its kind only picks an entry of the table: nothing that a file says is imported."""

    kind: str
    model: Any

    @classmethod
    def encode(cls, model: Any, /, **given: Any) -> Self:
        if not has_kind(model):
            raise TypeError(
                "A model file can hold scikit-swarm's own estimators and rules, "
                f"but not {type(model).__name__!r}. Use pickle for a pipeline or a subclass."
            )
        kind = kind_of(model)
        return cls(kind.name, kind.codec.load().encode(model))

    def decode(self, rules_only: bool = False) -> Any:
        kind = KINDS[self.tag("kind", KINDS)]
        record = self.read("model", kind.codec.load())
        if rules_only and kind.learns_rules:
            return record.decode_rules()
        return record.decode(kind.cls.load())


def plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def to_data(value: Any) -> Any:
    """Records as what ``json`` can write. It makes subclasses of text and numbers plain."""
    return msgspec.to_builtins(value, enc_hook=lambda scalar: json.loads(json.dumps(plain(scalar))))


def read(data: Any, declared: Any, place: str) -> Any:
    """What ``json`` gave for a place in a file, as the declared type. All numbers are finite."""
    try:
        value = msgspec.convert(data, declared)
    except msgspec.ValidationError as error:
        _complain(str(error), data, place)
    _locate(value, place)
    return value


def fail(place: str, expected: str, value: Any) -> NoReturn:
    raise ValueError(f"{place} must be {expected}, but is {reprlib.repr(value)}") from None


@cache
def _encoders(record: type[Record]) -> list[tuple[str, Any, Callable[[Any], Any]]]:
    return [(f.name, f.default, _encoder(f.type)) for f in msgspec.structs.fields(record)]


def _encoder(declared: Any) -> Callable[[Any], Any]:
    origin, parts = get_origin(declared), get_args(declared)
    if origin is Annotated or parts[1:] == (type(None),):
        return _encoder(parts[0])
    if origin is tuple:
        each = _encoder(parts[0])
        return lambda items: tuple(map(each, items))
    if isinstance(declared, type) and issubclass(declared, Record):
        return declared.encode
    if declared is str:  # A record refers to a column by its name.
        return lambda value: value.name if isinstance(value, Column) else value
    return float if declared is float else plain


def _unknown(place: str, value: Any) -> NewerFileError:
    return NewerFileError(f"{place} is {reprlib.repr(value)}, which is unknown")


def _locate(value: Any, place: str) -> None:
    """Tell each record its place, and refuse a number that no float can hold."""
    members: Iterable[tuple[Any, Any]] = ()
    if is_list := type(value) is tuple:
        members = enumerate(value)
    elif isinstance(value, Record):
        vars(value)["_place"] = place
        members = zip(value.__struct_encode_fields__, astuple(value), strict=True)
    elif _is_too_large(value):
        fail(place.lstrip("."), "finite", value)
    for key, member in members:
        # Most are plain values, and spelling out a place for each would double the time.
        if member and (isinstance(member, (tuple, Record)) or _is_too_large(member)):
            _locate(member, f"{place}[{key}]" if is_list else f"{place}.{key}")


def _is_too_large(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) > sys.float_info.max


def _complain(message: str, data: Any, place: str) -> NoReturn:
    """Say in the file's terms what msgspec says as "Expected `int` >= 1 - at `$.n`"."""
    problem, *path = re.split(r" - at `\$([^`]*)`\Z", message)
    for step in re.finditer(r"\.(\w+)|\[(\d+)\]", "".join(path)):
        data, place = data[step[1] or int(step[2])], place + step[0]
    if absent := re.match(r"Object missing required field `(\w+)`", problem):
        raise ValueError(f"{place}.{absent[1]} is absent".lstrip("."))
    place = place.lstrip(".")
    if re.match("Invalid (enum )?value", problem):
        raise _unknown(place, data)
    if not (expected := re.match(r"Expected `([^`]*)`([^,]*)", problem)):
        raise ValueError(f"{place} cannot be read: {problem}")
    types = " or ".join(_TYPE_NAMES.get(name, name) for name in expected[1].split(" | "))
    bound = re.sub(r">= (.*?)(\.0)?$", r"\1 or more", expected[2]).replace("<=", "at most")
    fail(place, types + bound if not bound or "length" in bound else bound.strip(), data)
