"""Running kernels on threads."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from joblib import effective_n_jobs

from skswarm.core.jit.interrupts import reliable_interrupts

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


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
        pool = ThreadPoolExecutor(n_threads)
        try:
            yield pool.map
        finally:
            pool.shutdown(cancel_futures=True)
