"""Compiling kernels with Numba: lazily, without the GIL, and cached on disk."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from numba.core import event
from numba.core.registry import CPUDispatcher

from skswarm.core.jit.kernel_cache import KernelCache
from skswarm.core.jit.pipeline import CalleeCompiler, KernelCompiler

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile a function that allocates nothing: its caller passes every array.

    Numba then counts no references, which would cost more than a small kernel's work.
    """
    return _compile(function, _nrt=False)


def inline_kernel(function: F) -> F:
    """A kernel small or hot enough to be merged into its callers."""
    return _compile(function, _nrt=False, forceinline=True)


def pasted_kernel(function: F) -> F:
    """A step that one kernel calls in one place, and that is compiled only as a part of it.

    Each compiled level of calls optimises all the levels below it again.
    """
    return _compile(function, _nrt=False, inline="always")


class _Kernel(CPUDispatcher):
    """Python calls this, and other kernels call its ``callee``, which needs no wrapper."""

    callee: Any

    @property
    def _numba_type_(self) -> Any:
        return self.callee._numba_type_


def _compile(function: Any, **options: Any) -> Any:
    options = {**options, "nopython": True, "nogil": True, "error_model": "numpy"}
    dispatcher: Any = _Kernel(function, {}, options, KernelCompiler)
    dispatcher._cache = KernelCache(dispatcher)
    dispatcher.callee = CPUDispatcher(function, {}, options, CalleeCompiler)
    return dispatcher


@contextmanager
def on_first_compile(notify: Callable[[], None]) -> Iterator[None]:
    """Call ``notify`` once, as the first kernel that is not in the cache starts to compile."""

    class Listener(event.Listener):
        notified = False

        def on_start(self, started: event.Event) -> None:
            if not self.notified:
                self.notified = True
                notify()

        def on_end(self, ended: event.Event) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
