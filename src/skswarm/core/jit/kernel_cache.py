"""Compiled kernels on disk, one file each, named by all that went into it.

Numba's own cache watches only a kernel's source file, so an edited callee leaves it stale. It also
needs a folder that it can write to, and never recovers from a damaged file.
"""

import hashlib
import os
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import caching, compiler, serialize, types
from numba.extending import _Intrinsic, is_jitted
from numba.misc.appdirs import user_cache_dir

from skswarm.core.files import write_files

_CONFIG: Any = numba.config  # It makes its attributes from the environment.
_PACKAGE = Path(__file__).parents[2]
_PIPELINE = hashlib.sha256(Path(__file__).with_name("pipeline.py").read_bytes()).hexdigest()
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def cache_folders() -> list[Path]:
    """Kernels are read from any of these, and written to the first that allows it."""
    chosen = _CONFIG.CACHE_DIR
    first = Path(chosen, "skswarm") if chosen else _PACKAGE / "__pycache__" / "kernels"
    return [first, Path(user_cache_dir("skswarm", appauthor=False))]


class KernelCache(caching.NullCache):
    """What a Numba dispatcher asks before it compiles, and tells afterwards."""

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        target_context.refresh()
        name = self._file_name(signature, target_context.codegen())
        for folder in cache_folders():
            with suppress(OSError):
                stored = (folder / name).read_bytes()
                checksum, data = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
                if hashlib.sha256(data).digest() == checksum:
                    return compiler.CompileResult._rebuild(target_context, *pickle.loads(data))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # It holds addresses of this process.
            return
        name, data = self._file_name(signature, result.codegen), serialize.dumps(result._reduce())
        for folder in cache_folders():
            with suppress(OSError):
                os.makedirs(folder, exist_ok=True)
                return write_files({folder / name: hashlib.sha256(data).digest() + data})

    def _file_name(self, signature: Any, codegen: Any) -> str:
        settings = _CONFIG.BOUNDSCHECK, int(_CONFIG.OPT), _PIPELINE
        toolchain = sys.implementation.cache_tag, numba.__version__, codegen.magic_tuple(), settings
        key = "\n".join(_described((toolchain, signature, self._dispatcher), set()))
        return f"{self._dispatcher.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:32]}.kernel"


def _described(value: Any, seen: set[int]) -> Iterator[str]:
    """All that Numba would compile into a kernel that uses ``value``, as text."""
    parts: list[Any] = []
    if is_jitted(value):
        parts = [sorted(value.targetoptions.items()), value.py_func]
    elif isinstance(value, _Intrinsic):
        parts = [value._defn]
    elif isinstance(value, FunctionType | type):
        yield f"{value.__module__}.{value.__qualname__}"
        if value.__module__.startswith("skswarm.") and id(value) not in seen:
            seen.add(id(value))
            parts = _of_class(value) if isinstance(value, type) else _of_function(value)
    elif isinstance(value, CodeType):
        parts = [value.co_code, value.co_names, value.co_varnames, value.co_consts]
    elif isinstance(value, types.BaseTuple):
        parts = [str(value), getattr(value, "instance_class", None), *value]  # type: ignore[misc]
    elif isinstance(value, tuple | list):
        parts = [type(value), len(value), *value]
    elif isinstance(value, np.ndarray):
        parts = [value.dtype, value.shape, value.tobytes()]
    elif isinstance(value, frozenset):
        parts = sorted(map(repr, value))
    else:
        yield value.__name__ if isinstance(value, ModuleType) else repr(value)
    for part in parts:
        yield from _described(part, seen)


def _of_class(kind: type) -> list[Any]:
    """A named tuple's fields, or an enumeration's members."""
    return [getattr(kind, name, None) for name in ("_fields", "_field_defaults", "__members__")]


def _of_function(function: FunctionType) -> list[Any]:
    names = list(_names(function.__code__))
    used = [function.__globals__[name] for name in names if name in function.__globals__]
    ours = [m for m in used if isinstance(m, ModuleType) and m.__name__.startswith("skswarm.")]
    used += [vars(module)[name] for module in ours for name in names if name in vars(module)]
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    return [function.__code__, function.__defaults__, used, enclosed]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
