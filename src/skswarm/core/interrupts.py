"""Making Ctrl-C arrive as ``KeyboardInterrupt``, also while Numba compiles."""

import _thread
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from traceback import walk_stack
from types import FrameType
from typing import Any

# An exception raised in these is lost in a callback from LLVM, or leaves a lock held.
_FRAGILE = ("llvmlite.", "numba.core.compiler_lock")
_RETRY_SECONDS = 0.01


class _Interrupts:
    def __init__(self, cleanup: ExitStack) -> None:
        self.came = self.is_pending = False
        self._cleanup = cleanup
        self._other_hook = sys.unraisablehook
        self._signal = signal.SIGINT
        self._retry: threading.Timer | None = None

    def on_signal(self, number: int, frame: FrameType | None) -> None:
        self._signal = signal.Signals(number)
        if not self.came:
            self.came = True
            if "numba.core.dispatcher" in sys.modules:
                self._cleanup.enter_context(_stopping_compilers())
        modules = (str(each.f_globals.get("__name__")) for each, _ in walk_stack(frame))
        if any(module.startswith(_FRAGILE) for module in modules):
            self._postpone()
        else:
            self.is_pending = False
            raise KeyboardInterrupt

    def on_unraisable(self, lost: Any) -> None:
        """Python drops what a finaliser or a callback from C raises."""
        if self.came and isinstance(lost.exc_value, KeyboardInterrupt):
            self._postpone()
        else:
            self._other_hook(lost)

    def cancel_retry(self) -> None:
        if self._retry is not None:
            self._retry.cancel()

    def _postpone(self) -> None:
        self.cancel_retry()
        self.is_pending = True
        self._retry = threading.Timer(_RETRY_SECONDS, _thread.interrupt_main, [self._signal])
        self._retry.start()


@contextmanager
def _stopping_compilers() -> Iterator[None]:
    """Signals reach only the main thread, which would wait for the others to finish compiling."""
    from numba.core import event

    class Listener(event.Listener):
        def on_start(self, started: event.Event) -> None:
            if threading.current_thread() is not threading.main_thread():
                raise KeyboardInterrupt

        def on_end(self, ended: event.Event) -> None:
            pass

    with event.install_listener("numba:run_pass", Listener()):
        yield


@contextmanager
def reliable_interrupts() -> Iterator[None]:
    """Ctrl-C ends the block with ``KeyboardInterrupt``: it is neither lost nor another error.

    A program's own signal handlers are left alone.
    """
    signals = [
        number
        for number in (signal.SIGINT, signal.SIGTERM)
        if signal.getsignal(number) is signal.default_int_handler
    ]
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
        cleanup.callback(interrupts.cancel_retry)
        try:
            yield
        except Exception:
            if not interrupts.came:
                raise
            raise KeyboardInterrupt from None
        if interrupts.is_pending:
            raise KeyboardInterrupt
