"""Calling measures by address, so that one cached kernel serves them all, a user's too."""

from functools import cache
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_REAL = types.float64
# tp, fp, fn, tn, the number of classes, the rule's length, and two settings of the measure.
QUALITY = _REAL(*[_REAL] * 8)
# The class counts, how many there are, and the class in question.
HEURISTIC = _REAL(types.CPointer(_REAL), types.int64, types.int64)


def _caller(kind: Any) -> Any:
    def call(typing: Any, address: Any, arguments: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            wanted = [context.get_value_type(argument) for argument in kind.args]
            values = [builder.extract_value(given[1], i) for i in range(len(wanted))]
            if kind is HEURISTIC:
                values[0] = context.make_array(arguments[0])(context, builder, values[0]).data
            function = ir.FunctionType(ir.DoubleType(), wanted)
            return builder.call(builder.inttoptr(given[0], function.as_pointer()), values)

        return _REAL(types.int64, arguments), generate

    return intrinsic(call)


call_quality, call_heuristic = _caller(QUALITY), _caller(HEURISTIC)


@cache
def address_of(function: Any, kind: Any) -> int:
    """Where the C entry of a Numba function is. The cache keeps its code alive."""
    return int(types.CompileResultWAP(function.get_compile_result(kind)).__wrapper_address__())
