"""What a command says: results on standard output, notes and progress on standard error."""

import io
import re
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import timedelta

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_COLLECTED: ContextVar[list[str] | None] = ContextVar("notes", default=None)
_QUIET_SECONDS = 20.0
# The steps under way, with the innermost last.
_steps: list[str] = []


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def print_result(chunks: Iterable[str]) -> None:
    on_terminal = sys.stdout.isatty()
    if not on_terminal and isinstance(sys.stdout, io.TextIOWrapper):
        # A redirected result is a file like any that we write, whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    for chunk in chunks:
        sys.stdout.write(printable(chunk) if on_terminal else chunk)
    sys.stdout.flush()  # A closed pipe shows here, where Typer exits quietly.


def print_message(kind: str, text: str) -> None:
    # One write, so that the lines of two threads do not mix.
    print(f"{kind}: {printable(text)}\n", end="", file=sys.stderr, flush=True)


class Notes:
    """Prints one-line notes, each only once in a run."""

    def __init__(self) -> None:
        self.said: set[str] = set()

    def __call__(self, text: str) -> None:
        line = " ".join(map(str.strip, text.splitlines()))
        if (collected := _COLLECTED.get()) is not None:
            collected.append(line)
        elif line not in self.said:
            self.said.add(line)
            print_message("Note", line)

    @contextmanager
    def collected(self) -> Iterator[list[str]]:
        """Keep this thread's notes instead, as a worker must."""
        token = _COLLECTED.set(lines := list[str]())
        try:
            yield lines
        finally:
            _COLLECTED.reset(token)


note = Notes()


@contextmanager
def signs_of_life() -> Iterator[None]:
    """Where no bar can be drawn, as in a log, say now and then what the command is doing."""
    if sys.stderr.isatty():
        yield
        return
    started, finished = time.monotonic(), threading.Event()

    def report() -> None:
        with suppress(OSError):  # A log that is closed or full is no reason to stop the work.
            while not finished.wait(_QUIET_SECONDS):
                elapsed = timedelta(seconds=round(time.monotonic() - started))
                print_message("Working", " ".join([f"{elapsed} so far.", *_steps[-1:]]))

    reporter = threading.Thread(target=report, daemon=True)
    reporter.start()
    try:
        yield
    finally:
        finished.set()
        reporter.join()


@contextmanager
def _logged_step(title: str) -> Iterator[Callable[[int, int], None]]:
    depth = len(_steps)

    def advance(done: int, total: int) -> None:
        _steps[depth:] = [f"{title}: {done:,} of {total:,}."]

    _steps.append(f"{title}.")
    try:
        yield advance
    finally:
        del _steps[depth:]


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Give a function of (done, total), which draws a passing bar if there is a terminal."""
    if not sys.stderr.isatty():
        with _logged_step(title) as advance:
            yield advance
        return
    from rich import progress
    from rich.console import Console

    name = progress.TextColumn("{task.description}", markup=False)
    columns = (name, progress.BarColumn(), progress.TimeElapsedColumn())
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(printable(title), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
