"""Making Ctrl-C arrive as ``KeyboardInterrupt``, also while Numba compiles.

An exception at an arbitrary line of Numba is lost in a callback from LLVM, or leaves a registry
half filled so that nothing compiles again. So it is raised between two of the compiler's passes.
"""

import _thread
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from traceback import walk_stack
from types import FrameType
from typing import Any, NoReturn

# The command treats the last two as Ctrl-C. Windows lacks SIGHUP.
_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_RETRY_SECONDS = 0.01


class _Interrupts:
    def __init__(self, cleanup: ExitStack) -> None:
        self.came = self.is_pending = self._watches_passes = False
        self._cleanup = cleanup
        self._other_hook = sys.unraisablehook
        self._signal = signal.SIGINT
        self._retry: threading.Timer | None = None

    def on_signal(self, number: int, frame: FrameType | None) -> None:
        self.came, self._signal = True, signal.Signals(number)
        if not self._watches_passes and hasattr(sys.modules.get("numba"), "njit"):
            self._watches_passes = True
            self._cleanup.enter_context(_before_each_pass(self._on_pass))
        if not _compiler_functions(frame):
            self._deliver()
        self._postpone()

    def on_unraisable(self, lost: Any) -> None:
        """Python drops what a finaliser or a callback from C raises."""
        if self.came and isinstance(lost.exc_value, KeyboardInterrupt):
            self._postpone()
        else:
            self._other_hook(lost)

    def cancel_retry(self) -> None:
        if self._retry is not None:
            self._retry.cancel()

    def _on_pass(self) -> None:
        if _compiler_functions(sys._getframe()) & {"<module>", "refresh"}:
            return  # Numba is setting itself up, and cannot do so twice.
        # Signals reach only the main thread, which would wait for the others to finish compiling.
        if threading.current_thread() is not threading.main_thread():
            raise KeyboardInterrupt
        if self.is_pending:
            self._deliver()

    def _deliver(self) -> NoReturn:
        self.cancel_retry()
        self.is_pending = False
        raise KeyboardInterrupt

    def _postpone(self) -> None:
        self.cancel_retry()
        self.is_pending = True
        self._retry = threading.Timer(_RETRY_SECONDS, _thread.interrupt_main, [self._signal])
        self._retry.start()


def _compiler_functions(frame: FrameType | None) -> set[str]:
    """The names of Numba's and LLVM's functions among the calls that lead to a frame."""
    return {
        each.f_code.co_name
        for each, _ in walk_stack(frame)
        if str(each.f_globals.get("__name__")).partition(".")[0] in ("numba", "llvmlite")
    }


@contextmanager
def _before_each_pass(call: Callable[[], None]) -> Iterator[None]:
    from numba.core import event

    class Listener(event.Listener):
        def on_start(self, started: event.Event) -> None:
            call()

        def on_end(self, ended: event.Event) -> None:
            pass

    with event.install_listener("numba:run_pass", Listener()):
        yield


@contextmanager
def reliable_interrupts() -> Iterator[None]:
    """Ctrl-C ends the block with ``KeyboardInterrupt``: it is neither lost nor another error.

    A program's own signal handlers are left alone.
    """
    signals = [each for each in _SIGNALS if signal.getsignal(each) is signal.default_int_handler]
    if not signals or threading.current_thread() is not threading.main_thread():
        yield
        return
    with ExitStack() as cleanup:
        interrupts = _Interrupts(cleanup)
        cleanup.callback(setattr, sys, "unraisablehook", sys.unraisablehook)
        sys.unraisablehook = interrupts.on_unraisable
        for number in signals:
            cleanup.callback(signal.signal, number, signal.default_int_handler)
            signal.signal(number, interrupts.on_signal)
        try:
            yield
        except Exception:
            if not interrupts.came:
                raise
            raise KeyboardInterrupt from None
        finally:
            interrupts.cancel_retry()
        if interrupts.is_pending:
            raise KeyboardInterrupt
