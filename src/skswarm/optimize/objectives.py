"""Evaluating a user's objective on a batch of points."""

import time
from collections.abc import Callable
from functools import partial
from numbers import Number
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import intrinsic, is_jitted

from skswarm.core.jit.compiling import kernel

Batch = Callable[[np.ndarray], Any]

_POINTS, _VALUES = types.float64[:, ::1], types.float64[::1]
_SECONDS_PER_CALL = 0.05  # Ctrl-C is not felt inside a kernel


def batched(fun: Callable[..., Any], args: tuple, vectorized: bool) -> Batch:
    """A function from points, one a row, to their values."""
    if vectorized:
        return lambda points: fun(points, *args)
    if is_jitted(fun):
        return _Compiled(fun, args)
    return lambda points: _each(fun, args, points)


def _each(fun: Callable[..., Any], args: tuple, points: np.ndarray) -> np.ndarray:
    values = np.empty(len(points))
    for i, point in enumerate(points):
        value = fun(point, *args)
        values[i] = value if isinstance(value, float) else _number(value)
    return values


def _number(value: Any) -> float:
    array = np.asarray(value)
    if value is None or array.size != 1 or array.dtype.kind not in "fiubO":
        raise TypeError(f"The objective must return one real number, not {value!r}.")
    return float(array.item())


# Handing a compiled function to a kernel costs 30 microseconds, more than a swarm's iteration.
# So it is handed over once, and kept as its few addresses in an array.
def _slot_pointer(context: Any, builder: Any, signature: Any, slot: Any, kind: Any) -> Any:
    data = context.make_array(signature.args[1])(context, builder, slot).data
    return builder.bitcast(data, context.get_value_type(kind).as_pointer())


@intrinsic
def _store(typing: Any, fun: Any, slot: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        builder.store(given[0], _slot_pointer(context, builder, signature, given[1], fun))

    return types.void(fun, slot), generate


@intrinsic
def _load(typing: Any, kind: Any, slot: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.load(
            _slot_pointer(context, builder, signature, given[1], kind.instance_type)
        )

    return kind.instance_type(kind, slot), generate


@kernel
def keep_function(fun: Any, slot: np.ndarray) -> None:
    _store(fun, slot)  # type: ignore[call-arg]


@kernel
def evaluate_rows(
    kind: Any, slot: np.ndarray, args: tuple, points: np.ndarray, values: np.ndarray
) -> None:
    fun: Any = _load(kind, slot)  # type: ignore[call-arg]
    for i in range(len(points)):
        values[i] = fun(points[i], *args)


class _Compiled:
    """Calls a Numba function from a compiled loop, as many rows at a time as stay interruptible."""

    def __init__(self, fun: Any, args: tuple) -> None:
        self._fun, self._args = fun, args
        self._loop: Callable[..., None] | None = None
        self._rows_per_call = 0

    def __call__(self, points: np.ndarray) -> np.ndarray:
        if not self._rows_per_call:
            values = _each(self._fun, self._args, points)  # compiles it, and checks its answers
            self._loop, self._rows_per_call = self._find_loop(), 1
            return values
        if self._loop is None:
            return _each(self._fun, self._args, points)
        values, first = np.empty(len(points)), 0
        while first < len(points):
            last, started = min(first + self._rows_per_call, len(points)), time.perf_counter()
            self._loop(points[first:last], values[first:last])
            quick = time.perf_counter() - started < _SECONDS_PER_CALL
            self._rows_per_call = max(self._rows_per_call, 2 * (last - first)) if quick else 1
            first = last
        return values

    def _find_loop(self) -> Callable[..., None] | None:
        """The loop for the function's type, so one cached loop serves all such functions.

        There is none if it returns an array, or if any argument is left to its default or is
        neither a number nor an array.
        """
        if not all(isinstance(arg, Number | np.ndarray) for arg in self._args):
            return None
        for signature in self._fun.nopython_signatures:
            if (
                signature.args[:1] in ((_VALUES,), (types.float64[:],))
                and isinstance(signature.return_type, types.Float | types.Integer)
                and signature.args[1:] == tuple(map(numba.typeof, self._args))
            ):
                return _bound_loop(self._fun, types.FunctionType(signature), self._args)
        return None


def _bound_loop(fun: Any, kind: Any, args: tuple) -> Callable[..., None]:
    keep: Any = keep_function
    evaluate: Any = evaluate_rows
    slot = np.zeros(16, np.intp)
    keep.compile((kind, numba.typeof(slot)))(fun, slot)
    kinds = (types.TypeRef(kind), numba.typeof(slot), numba.typeof(args), _POINTS, _VALUES)
    return partial(evaluate.compile(kinds), kind, slot, args)
