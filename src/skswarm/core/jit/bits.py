"""Bit tricks on 64-bit words. LLVM vectorises a loop over these where the processor can."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from skswarm.core.jit.compiling import inline_kernel

WORD = 64
ONE = np.uint64(1)
# Numba compiles a kernel again for each integer type, and each plain constant, that it is given.
signed: Any = np.int64


def _popcount(typing_context: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), emit


def _lowest_bit(typing_context: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, False))

    return types.int64(types.uint64), emit


popcount: Any = intrinsic(_popcount)
lowest_bit: Any = intrinsic(_lowest_bit)


@inline_kernel
def span(start: Any, stop: Any) -> range:
    """A range of unsigned indices: Numba's check for negative ones would block vectorising."""
    return range(np.uint64(start), np.uint64(stop))


@inline_kernel
def has_bit(bits: np.ndarray, index: int) -> bool:
    return (bits[index // WORD] >> np.uint64(index % WORD)) & ONE != 0


@inline_kernel
def set_bit(bits: np.ndarray, index: int) -> None:
    bits[index // WORD] |= ONE << np.uint64(index % WORD)
