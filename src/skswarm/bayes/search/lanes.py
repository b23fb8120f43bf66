"""Counting the states of many rows at once, in the lanes of the processor's vectors."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from skswarm.core.jit.compiling import inline_kernel

LANES = 32
_MOST_COPIES, _ROWS_AT_ONCE = 255, 256  # so that a sum fits in 16 bits
_MOST_BYTES = 2**26


def as_lanes(codes: np.ndarray, copies: np.ndarray, first: np.ndarray, n_marks: int) -> np.ndarray:
    """[run of states, row, lane]: a row's copies at each of its states, and zero at the others.

    It is empty if the copies do not fit, or if counting the rows' marks one by one is quicker.
    """
    n_runs, n_rows = -(-int(first[-1]) // LANES), len(copies)
    n_vectors = n_runs * n_rows
    if n_vectors > min(n_marks, _MOST_BYTES // LANES) or copies.max(initial=0) > _MOST_COPIES:
        return np.zeros((0, 0, LANES), np.uint8)
    lanes, small = np.zeros(n_vectors * LANES, np.uint8), copies.astype(np.uint8)
    runs, within = np.divmod(np.arange(first[-1]), LANES)
    places, starts = runs * n_rows * LANES + within, np.arange(n_rows) * LANES
    for own, start in zip(codes, first.tolist(), strict=False):
        lanes[places[start:].take(own) + starts] = small
    return lanes.reshape(n_runs, n_rows, LANES)


@inline_kernel
def add_rows(lanes: np.ndarray, members: np.ndarray, counts: np.ndarray) -> None:
    """``counts`` has room for whole runs."""
    for run in range(len(lanes)):
        for start in range(0, len(members), _ROWS_AT_ONCE):
            _add_run(lanes[run], members[start : start + _ROWS_AT_ONCE], counts[run * LANES :])


def _vector_sum(typing_context: Any, run: Any, members: Any, counts: Any) -> Any:
    """Numba would not keep the sums in registers."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        run, members, counts = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, arguments, strict=True)
        )
        small, sum_, wide = (ir.VectorType(ir.IntType(bits), LANES) for bits in (8, 16, 64))
        rows, out = (
            builder.bitcast(array.data, kind.as_pointer())
            for array, kind in ((run, small), (counts, wide))
        )
        total = cgutils.alloca_once_value(builder, ir.Constant(sum_, None))
        with cgutils.for_range(builder, builder.extract_value(members.shape, 0)) as loop:
            row = builder.zext(
                builder.load(builder.gep(members.data, [loop.index])), ir.IntType(64)
            )
            added = builder.zext(builder.load(builder.gep(rows, [row]), align=1), sum_)
            builder.store(builder.add(builder.load(total), added), total)
        added = builder.zext(builder.load(total), wide)
        builder.store(builder.add(builder.load(out, align=8), added), out, align=8)
        return context.get_dummy_value()

    return types.none(run, members, counts), emit


_add_run: Any = intrinsic(_vector_sum)
