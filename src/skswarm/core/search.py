"""The parameters that steer any search, and the record that it leaves on its estimator."""

from dataclasses import dataclass
from typing import Any

from sklearn.base import BaseEstimator

from skswarm.core.parameters import SEARCH_PARAMETERS
from skswarm.core.progress import Callback, Monitor

CONTROL_PARAMETERS = {
    name: SEARCH_PARAMETERS[name] for name in ("max_iter", "max_time", "callback", "n_jobs")
}
# For ``shared_docs``.
PROGRESS_DOC = """
    callback : callable, optional
        Called after each iteration with an object that has ``iteration``, ``max_iter``, ``best``
        (the latest of ``history_``), ``n_evals`` and ``seconds``. Returning True stops the search.
    verbose : int, default=0
        Print each iteration to standard error.
"""


@dataclass(kw_only=True, eq=False, repr=False)
class SearchEstimator(BaseEstimator):
    """A subclass's parameters are its fields, and these."""

    max_iter: int = 100
    max_time: float | None = None
    callback: Callback | None = None
    random_state: Any = None
    n_jobs: int | None = -1
    verbose: int = 0

    def _monitor(self, max_iter: int | None = None) -> Monitor:
        max_iter = self.max_iter if max_iter is None else max_iter
        return Monitor(int(max_iter), self.max_time, self.callback, self.verbose)


def leave_record(estimator: Any, monitor: Monitor) -> None:
    estimator.history_, estimator.n_iter_ = monitor.history, monitor.n_iter
    estimator.n_evals_, estimator.stop_reason_ = int(monitor.n_evals), monitor.stop_reason


def unseeded(estimator: Any) -> list[str]:
    """The parameters of any estimator, and of those inside it, that wait for a seed."""
    given = estimator.get_params().items()
    return sorted(n for n, v in given if n.split("__")[-1] == "random_state" and v is None)
