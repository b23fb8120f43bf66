"""Running kernels on threads."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event, local
from typing import Any

from joblib import effective_n_jobs

from skswarm.core.jit.interrupts import reliable_interrupts

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]

_worker = local()


@contextmanager
def thread_map(n_jobs: int | None) -> Iterator[Map]:
    """A ``map`` that runs on ``n_jobs`` threads and keeps its input's order.

    The pool lasts for one call of ours, since one that is inherited through a fork would hang.
    """
    n_threads = effective_n_jobs(n_jobs)
    with reliable_interrupts():
        if n_threads == 1:
            yield map
            return
        left = Event()
        pool = ThreadPoolExecutor(n_threads, initializer=lambda: setattr(_worker, "left", left))
        try:
            yield pool.map
        finally:
            left.set()
            pool.shutdown(cancel_futures=True)


def stop_if_cancelled() -> None:
    """End a long task of a ``thread_map`` that has been left, as Ctrl-C reaches no worker."""
    if hasattr(_worker, "left") and _worker.left.is_set():
        raise CancelledError
