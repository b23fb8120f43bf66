"""Following a fit that is made of many searches."""

import sys
import time
from collections.abc import Callable, Sequence

import numpy as np

from skswarm.core.progress import Callback, Monitor, Progress

_SECONDS_PER_CALL = 0.02  # Ctrl-C is not felt inside a kernel
_MOST_ITERATIONS_PER_CALL = 4096

# Runs at most an iteration for each place in its array, and writes there the best quality so far.
# Gives the iterations that it finished, the rules that it scored, and whether it has converged.
Advance = Callable[[np.ndarray], tuple[int, int, bool]]


class MiningMonitor(Monitor):
    """The history runs on through all the searches, and ``max_iter`` holds for each."""

    def __init__(self, max_time: float | None, callback: Callback | None, verbose: int) -> None:
        super().__init__(sys.maxsize, max_time, callback, verbose)
        self._batch = 1

    @property
    def stopped(self) -> bool:
        """Whether the whole fit is to end with what it has."""
        if self.stop_reason != "callback" and self.out_of_time:
            self.stop_reason = "max_time"
        return self.stop_reason in ("callback", "max_time")

    def iterate(self, advance: Advance, max_iter: int) -> None:
        """Run one search, in calls that are short enough to be interrupted."""
        watched = self._callback is not None or self._verbose
        done = 0
        while done < max_iter:
            bests = np.empty(1 if watched else min(self._batch, max_iter - done))
            started = time.perf_counter()
            n_iter, n_evals, converged = advance(bests)
            pace = (time.perf_counter() - started) / max(n_iter, 1)
            affordable = int(_SECONDS_PER_CALL / (pace + 1e-9))
            self._batch = max(1, min(affordable, 16 * self._batch, _MOST_ITERATIONS_PER_CALL))
            done += n_iter
            self._close(bests[:n_iter].tolist(), n_evals, done, max_iter)
            if self.stopped or converged:
                return
        self.stop_reason = "max_iter"

    def repeat(self, step: Callable[[], tuple[float, int, bool]], max_iter: int) -> None:
        """``iterate`` for an iteration in Python. It gives the best quality so far, the rules that
        it scored, and whether the search has converged."""

        def advance(bests: np.ndarray) -> tuple[int, int, bool]:
            n_evals = 0
            for i in range(len(bests)):
                bests[i], n_scored, converged = step()
                n_evals += n_scored
                if converged or self.halted:
                    break
            return i + 1, n_evals, converged

        self.iterate(advance, max_iter)

    def _close(self, bests: Sequence[float], n_evals: int, done: int, max_iter: int) -> None:
        self._bests += bests
        self.n_evals += n_evals
        if not bests:
            return
        progress = Progress(done, max_iter, bests[-1], self.n_evals, self.seconds)
        if self._callback is not None and self._callback(progress):
            self.stop_reason = "callback"
        if self._verbose:
            print(
                f"iteration {done}/{max_iter}: best {progress.best:.6g}, "
                f"{self.n_evals:,} evaluations, {progress.seconds:.2f} s",
                file=sys.stderr,
            )
