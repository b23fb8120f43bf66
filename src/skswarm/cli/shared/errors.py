"""Turning a user's mistake into one message, and a library's warnings into notes."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import typer

from skswarm.cli.shared.console import note, print_message, signs_of_life


def guarded(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command. Typer itself keeps Ctrl-C and a closed pipe quiet."""

    @wraps(command)
    def run(**options: Any) -> None:
        from skswarm.core.jit.interrupts import reliable_interrupts

        note.said.clear()
        try:
            with signs_of_life(), reliable_interrupts(), warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: note(str(message))
                command(**options)
        except BrokenPipeError:
            raise
        except (ValueError, OSError, MemoryError) as error:
            print_message("Error", _explain(error))
            raise typer.Exit(1) from None

    return run


@contextmanager
def blaming(source: object) -> Iterator[None]:
    """Name the file or option that a mistake is in, unless the message already does."""
    try:
        yield
    except ValueError as error:
        if str(source) in str(error):
            raise
        raise ValueError(f"{source}: {error}") from None


def _explain(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "There is not enough memory for this job."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)
