"""Stopping a solver in SciPy's manner: its callback, and the message that says why it ended."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import OptimizeResult

Callback = Callable[[OptimizeResult], bool | None]

MESSAGES = {
    "max_evals": "The budget of evaluations is spent.",
    "max_time": "The time is up.",
    "callback": "The callback stopped the search.",
    "optimal": "No solution can be better.",
}


def asks_to_stop(callback: Callback, x: np.ndarray, fun: float, spent: Any) -> bool:
    """``spent`` is a search or a monitor, which counts the evaluations and iterations."""
    try:
        return bool(callback(OptimizeResult(x=x, fun=fun, nfev=spent.n_evals, nit=spent.n_iter)))
    except StopIteration:
        return True
