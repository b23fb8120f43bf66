import ctypes
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numba
import pytest
from llvmlite.binding import ExecutionEngine
from numba.core import event

from skswarm.core.jit.interrupts import reliable_interrupts


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


def wait():
    for _ in range(2000):
        time.sleep(0.005)


def interrupted(*steps):
    with pytest.raises(KeyboardInterrupt), reliable_interrupts():
        [step() for step in steps]


def test_ctrl_c_in_a_callback_from_llvm_lets_the_callback_finish(monkeypatch, capfd):
    find, finished = ExecutionEngine._find_module_ptr, []

    def find_interrupted(self, pointer):
        if not finished:
            ctrl_c()
            finished.append(True)
        return find(self, pointer)

    monkeypatch.setattr(ExecutionEngine, "_find_module_ptr", find_interrupted)
    double = numba.njit(lambda x: 2 * x)
    interrupted(lambda: double(1))
    assert finished
    assert double(2) == 4
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("goes_on", [False, True])
def test_ctrl_c_that_python_drops_comes_again(goes_on, capfd):
    reached = []
    rest = [wait, lambda: reached.append(True)] if goes_on else []
    interrupted(ctypes.CFUNCTYPE(None)(ctrl_c), *rest)
    assert not reached
    assert capfd.readouterr().err == ""


def test_an_error_that_ctrl_c_caused_is_ctrl_c():
    def library():
        try:
            ctrl_c()
        except KeyboardInterrupt:
            raise RuntimeError("no compiled object yet") from None

    interrupted(library)


def test_another_thread_stops_compiling():
    double, heard = numba.njit(lambda x: 2 * x), threading.Event()

    class Listener(event.Listener):
        def on_start(self, started):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            heard.wait(10)

        def on_end(self, ended):
            pass

    def compile_in_thread():
        with event.install_listener("numba:compile", Listener()), ThreadPoolExecutor(1) as pool:
            try:
                pool.submit(time.sleep, 0).result()
                pool.submit(double, 1)
                wait()
            finally:
                heard.set()

    interrupted(compile_in_thread)
    assert not double.signatures
    assert double(2) == 4


def test_other_errors_and_a_programs_own_handler_are_left_alone():
    hook, heard = sys.unraisablehook, []
    with pytest.raises(ZeroDivisionError), reliable_interrupts():
        divmod(1, 0)
    assert sys.unraisablehook is hook
    before = signal.signal(signal.SIGINT, lambda *_: heard.append(True))
    try:
        with reliable_interrupts():
            ctrl_c()
    finally:
        signal.signal(signal.SIGINT, before)
    assert heard
    assert before is signal.default_int_handler


def test_ctrl_c_while_numba_sets_itself_up_leaves_it_working():
    program = """
import signal, numba
from numba.core import pythonapi
from skswarm.core.jit.interrupts import reliable_interrupts

class Registry(dict):
    def __setitem__(self, key, value):
        super().__setitem__(key, value)
        if not sent:
            sent.append(True)
            signal.raise_signal(signal.SIGINT)

sent = []
pythonapi._unboxers.functions = Registry(pythonapi._unboxers.functions)
double = numba.njit(lambda x: 2 * x)
try:
    with reliable_interrupts():
        double(1)
except KeyboardInterrupt:
    print("stopped", len(double.signatures), double(2))
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("stopped 0 4\n", "")
