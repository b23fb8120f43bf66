"""Compiling a user's own quality measure or heuristic, and reporting its faults."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from inspect import getclosurevars, isfunction, signature
from typing import Any

import joblib
import numba
import numpy as np
from numba import types
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.extending import intrinsic

from skswarm.rules.parts.kernels.pointers import QUALITY, address_of

# The functions of the fit under way, each with a count of the calls in which it raised.
_IN_USE: ContextVar[dict[Any, np.ndarray]] = ContextVar("functions_in_use")


def check_arguments(function: Callable[..., Any], role: str, names: tuple[str, ...]) -> None:
    if not isfunction(getattr(function, "py_func", function)):
        raise ValueError(f"A {role} function must be a plain def or lambda, not {function!r}.")
    try:
        signature(function).bind(*names)
    except (TypeError, ValueError):
        raise ValueError(f"A {role} function must take ({', '.join(names)}).") from None


def users_address(function: Any, kind: Any) -> int:
    """Compile a plain function behind the signature that kernels call."""
    function = getattr(function, "py_func", function)
    # Numba freezes the variables that a function reads, so a change in one means compiling again.
    seen = getclosurevars(function)
    values = [*seen.nonlocals.values(), *seen.globals.values()]
    constants = [v for v in values if isinstance(v, int | float | np.generic | np.ndarray | tuple)]
    address, n_failed = _compiled(function, kind, joblib.hash(constants) if constants else None)
    in_use = _IN_USE.get({})
    if function not in in_use:
        in_use[function], n_failed[0] = n_failed, 0
    return address


@contextmanager
def reporting_failures() -> Iterator[None]:
    """Raise in the end if a user's function did. An exception cannot pass through a kernel."""
    in_use: dict[Any, np.ndarray] = {}
    token = _IN_USE.set(in_use)
    try:
        yield
    finally:
        _IN_USE.reset(token)
    for function, n_failed in in_use.items():
        if n_failed[0]:
            raise ValueError(
                f"{function.__name__} raised an exception in {n_failed[0]:,} calls during the "
                "search. An index past the last class would do that."
            )


def _pointer(typing: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.inttoptr(given[0], context.get_value_type(signature.return_type))

    return types.CPointer(types.int64)(types.int64), generate


@lru_cache(maxsize=256)
def _compiled(function: Any, kind: Any, constants_hash: str | None) -> tuple[int, np.ndarray]:
    # Numba would freeze the array itself, so the code gets its address.
    n_failed = np.zeros(1, np.int64)
    pointer: Any = intrinsic(_pointer)
    counter = n_failed.ctypes.data
    try:
        inner = numba.njit(function, error_model="numpy", boundscheck=True)

        def quality(tp: Any, fp: Any, fn: Any, tn: Any, c: Any, n: Any, a: Any, b: Any) -> Any:
            try:
                return float(inner(tp, fp, fn, tn))
            except Exception:
                pointer(counter)[0] += 1
                return 0.0

        def heuristic(counts: Any, n_classes: Any, label: Any) -> Any:
            own_counts = numba.carray(counts, n_classes).copy()
            try:
                return float(inner(own_counts, label))
            except Exception:
                pointer(counter)[0] += 1
                return 0.0

        plain: Any = quality if kind is QUALITY else heuristic
        outer: Any = numba.njit(plain, error_model="numpy")
        outer.n_failed = n_failed  # alive for as long as the code is
        return address_of(outer, kind), n_failed
    except (NumbaError, UnsupportedBytecodeError, TypeError) as error:
        raise ValueError(
            f"Numba cannot compile {function.__name__}. It must be a plain function that returns "
            "one number, and uses only arithmetic, math and NumPy."
        ) from error
