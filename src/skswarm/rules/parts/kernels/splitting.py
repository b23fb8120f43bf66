"""Cutting an ordered column by class entropy, once or as Fayyad and Irani (1993) do.

``running[i, class]`` is the count below place ``i``, so any interval's counts are a difference.
"""

import math
from functools import cache

import numpy as np
from scipy.special import xlogy

from skswarm.core.jit.bits import signed
from skswarm.core.jit.compiling import inline_kernel, kernel

# Sums of logarithms that differ by less than this share are equal but for rounding.
TIE = 1e-11
# C4.5 asks each side of a cut for this share of the rows per class, up to a limit.
_SIDE_SHARE, _MOST_ASKED_OF_A_SIDE = 0.1, 25.0


@cache
def x_log_x_table() -> np.ndarray:
    whole = np.arange(2**14, dtype=np.float64)
    return xlogy(whole, whole)


@inline_kernel
def side_minimum(least: float, count: float, n_classes: int) -> float:
    return max(least, min(_SIDE_SHARE * count / n_classes, _MOST_ASKED_OF_A_SIDE))


@inline_kernel
def _x_log_x(x: float, table: np.ndarray) -> float:
    whole = np.uint64(signed(x))
    if whole < np.uint64(len(table)) and signed(x) == x:
        return table[whole]
    return x * math.log(x) if x > 0 else 0.0


@inline_kernel
def describe(
    running: np.ndarray, start: int, stop: int, table: np.ndarray
) -> tuple[float, float, int]:
    """An interval's count, that times its entropy in nats, and the classes present."""
    total, parts, n_present = 0.0, 0.0, 0
    for k in range(running.shape[1]):
        count = running[np.uint64(stop), np.uint64(k)] - running[np.uint64(start), np.uint64(k)]
        total += count
        parts += _x_log_x(count, table)
        n_present += count > 0
    return total, _x_log_x(total, table) - parts, n_present


@kernel
def split(
    running: np.ndarray,
    n_places: int,
    least: float,
    force_first: bool,
    recursive: bool,
    table: np.ndarray,
    stops: np.ndarray,
) -> int:
    """Write where each interval stops, ascending, and give their number. Each counts ``least``.

    A cut must pay for its description, unless it is the first and that is forced. ``stops`` needs
    ``n_places`` entries; its far end is the stack of intervals that wait.
    """
    start, n_done, top = signed(0), 0, n_places - 1
    stops[top] = n_places
    while top < n_places:
        stop, cut, first = stops[top], signed(-1), n_done == 0 and top == n_places - 1
        total, nats, n_present = describe(running, start, stop, table)
        if n_present > 1 and total >= 2 * least and (recursive or first):
            shortest = nats
            for place in range(start + 1, stop):
                left, left_nats, _ = describe(running, start, place, table)
                if total - left < least:
                    break
                if left >= least:
                    both = left_nats + describe(running, place, stop, table)[1]
                    if both < shortest - TIE * total:
                        shortest, cut = both, place
            if cut >= 0 and not (force_first and first):
                left, left_nats, left_present = describe(running, start, cut, table)
                right, right_nats, right_present = describe(running, cut, stop, table)
                price = math.log(max(total - 1, 1.0)) - n_present * nats / total
                price += n_present * math.log(3.0) + math.log1p(-2 * 3.0 ** -float(n_present))
                price += left_present * left_nats / left + right_present * right_nats / right
                if nats - shortest <= price:
                    cut = -1
        if cut >= 0:
            top -= 1
            stops[top] = cut
        else:
            top += 1
            stops[n_done], start = stop, stop
            n_done += 1
    return n_done
