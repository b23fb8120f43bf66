"""Arrays in a model file: short ones as lists, and large ones as base64 text."""

import math
from typing import Any, Self

import numpy as np

from skswarm.core.data.table import Category
from skswarm.io.model_file.records import Count, Record, plain, to_data

_MAX_CHARACTERS = 2**25
_DTYPES = {
    "bool": (bool,),
    "str": (str,),
    "object": (str, bool, int, float),
    **{f"{sign}int{bits}": (int,) for sign in ("", "u") for bits in (8, 16, 32, 64)},
    **{f"float{bits}": (int, float) for bits in (16, 32, 64)},
}
_INTEGERS = ("int8", "int16", "int32", "int64")
_FLOATS = ("float32", "float64")

Shape = tuple[int | None, ...]  # None is any length


class Listed(Record):
    """A short array of one dimension, such as a model's classes."""

    dtype: str
    values: tuple[Category, ...]

    @classmethod
    def encode(cls, array: Any, /, **given: Any) -> Self:
        dtype = {"U": "str", "T": "object"}.get(array.dtype.kind, array.dtype.name)
        values = tuple(map(plain, array.tolist()))
        # msgspec would write a date or a Decimal as text, and it would come back as text.
        if dtype not in _DTYPES or not all(isinstance(value, Category) for value in values):
            raise ValueError(f"A model file cannot hold {dtype} values: make them text or numbers.")
        return cls(dtype, values)

    def decode(self) -> np.ndarray:
        dtype = self.tag("dtype", _DTYPES)
        values: list[Any] = list(self.values)
        if any(type(value) not in _DTYPES[dtype] for value in values):
            self.fail("values", f"of type {dtype}")
        # NumPy gives every text the room of the longest.
        if dtype == "str" and len(values) * max(map(len, values), default=0) > _MAX_CHARACTERS:
            self.fail("values", "fewer or shorter texts")
        try:
            with np.errstate(over="ignore"):
                array = np.array(values, dtype)
        except OverflowError:
            self.fail("values", f"within the range of {dtype}")
        return array if array.tolist() == values else self.fail("values", f"exact as {dtype}")

    def classes(self) -> np.ndarray:
        if len({isinstance(label, str) for label in self.distinct("values")}) != 1:
            self.fail("values", "one class or more, either all text or none")
        return self.decode()


class Packed(Record):
    """A large array of numbers, in the narrowest type that loses nothing."""

    dtype: str
    shape: tuple[Count, ...]
    base64: bytes

    @classmethod
    def encode(cls, array: Any, /, **given: Any) -> Self:
        for dtype in (*_INTEGERS[:3], *_FLOATS) if array.dtype.kind == "f" else _INTEGERS:
            with np.errstate(over="ignore", invalid="ignore"):
                narrow = array.astype(np.dtype(dtype).newbyteorder("<"))
            if np.array_equal(narrow, array, equal_nan=True):
                break
        return cls(dtype, array.shape, narrow.tobytes())

    def integers(self, shape: Shape, low: int, stop: int) -> np.ndarray:
        """Integers from ``low`` up to, but without, ``stop``."""
        array = self._unpack(shape, _INTEGERS).astype(np.int64)
        if array.size and (array.min() < low or array.max() >= stop):
            raise ValueError(f"{self.place()} must hold integers from {low} to {stop - 1}")
        return array

    def floats(self, shape: Shape, largest: float, missing: bool = False) -> np.ndarray:
        """Numbers up to a magnitude, and NaN if values may be missing."""
        with np.errstate(invalid="ignore"):  # A signalling NaN.
            array = self._unpack(shape, _INTEGERS + _FLOATS).astype(np.float64)
        if (np.abs(array) > largest).any() or (not missing and np.isnan(array).any()):
            raise ValueError(f"{self.place()} must hold numbers of at most {largest:g} in size")
        return array

    def _unpack(self, shape: Shape, dtypes: tuple[str, ...]) -> np.ndarray:
        dtype = np.dtype(self.tag("dtype", dtypes)).newbyteorder("<")
        if len(self.shape) != len(shape) or any(
            wanted not in (None, side) for wanted, side in zip(shape, self.shape, strict=True)
        ):
            self.fail("shape", str(["any" if side is None else side for side in shape]))
        if (size := len(self.base64)) != math.prod(self.shape) * dtype.itemsize:
            raise ValueError(f"{self.place()} holds {size:,} bytes, which does not fit its shape")
        return np.frombuffer(self.base64, dtype).reshape(self.shape)


def pack(array: np.ndarray) -> dict[str, Any]:
    """As plain data, which is how a page carries its arrays too."""
    return to_data(Packed.encode(array))
