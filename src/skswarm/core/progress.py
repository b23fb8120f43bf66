"""Following a search, and deciding when it stops."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Progress:
    """What a callback is told after each iteration. It stops the search by returning True."""

    iteration: int
    max_iter: int
    best: float
    n_evals: int
    seconds: float


Callback = Callable[[Progress], bool | None]


class Monitor:
    """Keeps a search's history, and stops it by iterations, by time or at a callback's word."""

    def __init__(
        self, max_iter: int, max_time: float | None, callback: Callback | None, verbose: int
    ) -> None:
        self.max_iter, self.max_time = max_iter, max_time
        self.n_evals = 0
        self.stop_reason = None if max_iter else "max_iter"
        self._callback, self._verbose = callback, verbose
        self._bests: list[float] = []
        self._interrupted = False
        self._started = time.perf_counter()

    @property
    def n_iter(self) -> int:
        return len(self._bests)

    @property
    def history(self) -> np.ndarray:
        """The best objective found by the end of each iteration."""
        return np.array(self._bests)

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._started

    @property
    def out_of_time(self) -> bool:
        return self.max_time is not None and self.seconds >= self.max_time

    @property
    def halted(self) -> bool:
        """Whether work in the middle of an iteration should be cut short."""
        return self._interrupted or self.out_of_time

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Pass Ctrl-C, which only the main thread gets, on to threads that watch ``halted``."""
        try:
            yield
        except BaseException:
            self._interrupted = True
            raise

    def record(self, best: float, n_evals: int, converged: bool = False) -> None:
        """Close an iteration that spent ``n_evals`` evaluations."""
        self._bests.append(best)
        self.n_evals += n_evals
        progress = Progress(self.n_iter, self.max_iter, best, self.n_evals, self.seconds)
        if self._callback is not None and self._callback(progress):
            self.stop_reason = "callback"
        elif self.out_of_time:
            self.stop_reason = "max_time"
        elif converged:
            self.stop_reason = "converged"
        elif self.n_iter >= self.max_iter:
            self.stop_reason = "max_iter"
        if self._verbose:
            ending = f"; stopped by {self.stop_reason}" if self.stop_reason else ""
            print(
                f"iteration {self.n_iter}/{self.max_iter}: best {best:.6g}, "
                f"{self.n_evals:,} evaluations, {progress.seconds:.2f} s{ending}",
                file=sys.stderr,
            )


def may_resample(monitor: Monitor) -> bool:
    """Not after a search that was cut short, as its user wants the result now."""
    return monitor.stop_reason not in ("max_time", "callback") and monitor.max_iter > 0
