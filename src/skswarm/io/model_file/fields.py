"""Checked access to a model file's data, and the encodings that all kinds of model share."""

import reprlib
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import MAXYEAR
from typing import Any, NoReturn, cast, get_args

import numpy as np

from skswarm.core.data.table import Category, Column, Kind

_MAX_ARRAY_CHARACTERS = 2**25
_DTYPES = {
    "bool": (bool,),
    "str": (str,),
    "object": (str, bool, int, float),
    **{f"{sign}int{bits}": (int,) for sign in ("", "u") for bits in (8, 16, 32, 64)},
    **{f"float{bits}": (int, float) for bits in (16, 32, 64)},
}


class NewerFileError(ValueError):
    """The file names something that a later release may know."""


class Field:
    """A value in a file, and the path to it, which every complaint about it gives."""

    def __init__(self, value: Any, path: str = "") -> None:
        self.value, self.path = value, path

    def fail(self, expected: str) -> NoReturn:
        raise ValueError(f"{self.path} must be {expected}, but is {reprlib.repr(self.value)}")

    def of_type(self, expected: str, *types: type) -> Any:
        return self.value if type(self.value) in types else self.fail(expected)

    def names(self) -> list[str]:
        return list(self.of_type("an object", dict))

    def __getitem__(self, key: str) -> "Field":
        path = f"{self.path}.{key}" if self.path else key
        if key not in self.of_type("an object", dict):
            raise ValueError(f"{path} is absent")
        return Field(self.value[key], path)

    def __iter__(self) -> Iterator["Field"]:
        items = self.of_type("a list", list)
        return (Field(item, f"{self.path}[{index}]") for index, item in enumerate(items))

    def text(self) -> str:
        return self.of_type("text", str)

    def boolean(self) -> bool:
        return self.of_type("true or false", bool)

    def tag(self, *known: str) -> str:
        if self.text() not in known:
            raise NewerFileError(f"{self.path} is {reprlib.repr(self.value)}, which is unknown")
        return self.value

    def integer(self, least: int = 0) -> int:
        if self.of_type("an integer", int) < least:
            self.fail(f"{least} or more")
        return self.value

    def number(self) -> float:
        if abs(self.of_type("a number", int, float)) > sys.float_info.max:
            self.fail("finite")
        return float(self.value)

    def category(self) -> Category:
        if type(self.value) in (int, float):
            self.number()
        return self.of_type("text, a number or a boolean", str, bool, int, float)

    def distinct(self) -> tuple[Category, ...]:
        values = tuple(item.category() for item in self)
        if len(set(values)) < len(values) or "" in values:
            self.fail("distinct values, none of them empty")
        return values


def plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def encode_array(array: np.ndarray) -> dict[str, Any]:
    """A short array of one dimension, such as a model's classes."""
    dtype = {"U": "str", "T": "object"}.get(array.dtype.kind, array.dtype.name)
    if dtype not in _DTYPES:
        raise ValueError(f"A model file cannot hold {dtype} values: make them text or numbers.")
    return {"dtype": dtype, "values": [plain(value) for value in array.tolist()]}


def decode_array(data: Field) -> np.ndarray:
    dtype, items = data["dtype"].tag(*_DTYPES), data["values"]
    values = [item.of_type(f"of type {dtype}", *_DTYPES[dtype]) for item in items]
    # NumPy gives every text the room of the longest.
    if dtype == "str" and len(values) * max(map(len, values), default=0) > _MAX_ARRAY_CHARACTERS:
        items.fail("fewer or shorter texts")
    try:
        with np.errstate(over="ignore"):
            array = np.array(values, dtype)
    except OverflowError:
        items.fail(f"within the range of {dtype}")
    return array if array.tolist() == values else items.fail(f"exact as {dtype}")


def decode_classes(data: Field) -> np.ndarray:
    if len({isinstance(label, str) for label in data["values"].distinct()}) != 1:
        data["values"].fail("one class or more, either all text or none")
    return decode_array(data)


def encode_search(model: Any) -> dict[str, Any]:
    return {
        "n_evals": int(model.n_evals_),
        "n_iter": int(model.n_iter_),
        "stop_reason": model.stop_reason_,
    }


def decode_search(model: Any, data: Field) -> None:
    model.n_evals_, model.n_iter_ = data["n_evals"].integer(), data["n_iter"].integer()
    model.stop_reason_ = data["stop_reason"].text()


def encode_column(column: Column) -> dict[str, Any]:
    data: dict[str, Any] = {"name": column.name, "kind": column.kind}
    if column.is_categorical:
        data["categories"] = list(map(plain, column.categories))
    if column.n_unlisted:
        data["n_unlisted"] = column.n_unlisted
    if column.unlisted_checksums:
        data["unlisted_checksums"] = list(column.unlisted_checksums)
    if column.missing_codes:
        data["missing_codes"] = list(column.missing_codes)
    if column.latest_year is not None:
        data["latest_year"] = column.latest_year
    return data


def decode_columns(data: Field) -> dict[str, Column]:
    """The columns in their order, by name."""
    columns: dict[str, Column] = {}
    for item in data:
        name, kind = item["name"].text(), cast(Kind, item["kind"].tag(*get_args(Kind)))
        if name in columns:
            item["name"].fail("a new name")
        categories = item["categories"].distinct() if Column(name, kind).is_categorical else ()
        columns[name] = _with_optional_keys(Column(name, kind, categories), item)
    return columns


def _with_optional_keys(column: Column, data: Field) -> Column:
    readers: dict[str, Callable[[Field], Any]] = {
        "missing_codes": _decode_codes,
        "latest_year": _decode_year,
        "n_unlisted": Field.integer,
        "unlisted_checksums": lambda items: tuple(item.integer() for item in items),
    }
    return replace(column, **{k: read(data[k]) for k, read in readers.items() if k in data.names()})


def _decode_year(data: Field) -> int:
    return data.value if data.integer(least=1) <= MAXYEAR else data.fail("a year")


def _decode_codes(data: Field) -> tuple[Category, ...]:
    for item in data:
        item.of_type("text or a number", str, int, float)
    return data.distinct()
