"""Checkpoints. One seed gives one sequence of rounds, so a fit resumes by replaying the answers."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

import joblib

from skswarm import __version__
from skswarm.core.files import StrPath, write_files

Answer = TypeVar("Answer")

_FOLDER: ContextVar[Path | None] = ContextVar("checkpoint", default=None)


@contextmanager
def checkpoint(folder: StrPath) -> Iterator[None]:
    """Keep the answer to each round of the fits inside, and reuse those that are already there.

    A fit resumes if its data, its settings and its ``random_state`` are the same. The files are
    pickles, so use a folder that only you can write to.
    """
    Path(folder).mkdir(mode=0o700, parents=True, exist_ok=True)
    token = _FOLDER.set(Path(folder))
    try:
        yield
    finally:
        _FOLDER.reset(token)


class CheckpointStore:
    """One fit's rounds. The first, which surveys the data, always runs, and names the others."""

    def __init__(self) -> None:
        self._folder, self._data = _FOLDER.get(), ""

    def answer(self, question: Any, ask: Callable[[], Answer]) -> Answer:
        if self._folder is None:
            return ask()
        if not self._data:
            answer = ask()
            self._data = joblib.hash((__version__, answer))
            return answer
        path = self._folder / f"{joblib.hash((self._data, question))}.round"
        if path.exists():
            try:
                return pickle.loads(path.read_bytes())
            except (pickle.UnpicklingError, EOFError):
                pass  # cut short by a crash, so the round is asked again
        answer = ask()
        write_files({path: pickle.dumps(answer)}, private=[path])
        return answer
