"""Exact sums over unknown states, by contracting tables in the order that opt_einsum finds."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from opt_einsum.paths import greedy

MAX_EXACT_CELLS = 2**22

Scope = tuple[int, ...]


class Elimination:
    """A plan to sum a product of factors over all the variables in their scopes."""

    def __init__(self, scopes: Sequence[Scope], sizes: Mapping[int, int]) -> None:
        self._scopes = list(dict.fromkeys(scopes))
        self._given, self._sizes = scopes, sizes
        self._steps: list[tuple[list[int], list[Scope], Scope]] = []
        live: list[Any] = list(self._scopes)
        path = [(0,)]
        if len(live) > 1:
            path = list(greedy(list(map(frozenset, live)), frozenset(), dict(sizes)))
        for step in path:
            places = sorted(step, reverse=True)
            taken = [live.pop(place) for place in places]
            live.append(tuple(sorted(set().union(*taken) & set().union(*live))))
            self._steps.append((places, taken, live[-1]))
        self.n_cells = max(
            math.prod(sizes[x] for x in set().union(*taken)) for _, taken, _ in self._steps
        )

    def log_total(self, log_factor: Callable[[int], np.ndarray], n_rows: int) -> np.ndarray:
        """``log_factor(i)`` broadcasts to an axis of rows, and then those of scope ``i``."""
        logs = {s: np.zeros((n_rows, *(self._sizes[x] for x in s))) for s in self._scopes}
        for i, scope in enumerate(self._given):
            logs[scope] += log_factor(i)
        peaks = [_peak(own) for own in logs.values()]
        live = [np.exp(own - peak) for own, peak in zip(logs.values(), peaks, strict=True)]
        total = np.sum([peak.ravel() for peak in peaks], axis=0)
        for places, taken, kept in self._steps:
            axes = {x: axis for axis, x in enumerate(set().union(*taken), 1)}
            operands: list[Any] = []
            for place, scope in zip(places, taken, strict=True):
                operands += [live.pop(place), [0, *map(axes.get, scope)]]
            product = np.einsum(*operands, [0, *map(axes.get, kept)])
            # Each product is scaled, or a long one would underflow.
            peak = np.maximum(_peak(product), 1e-300)
            live.append(product / peak)
            total += np.log(peak.ravel())
        return np.asarray(total)


def _peak(factor: np.ndarray) -> np.ndarray:
    return np.asarray(factor.max(axis=tuple(range(1, factor.ndim)), keepdims=True))
