"""Writing files that appear whole or not at all."""

import os
import secrets
import stat
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO

StrPath = str | os.PathLike[str]
OWNER_ONLY = 0o600


def write_files(
    contents: Mapping[Any, str | bytes | Iterable[str]], private: Collection[Any] = ()
) -> None:
    """Write several files. None is replaced until all have been written.

    ``private`` lists those that hold rows of data, which only their owner may read.
    """
    with ExitStack() as stack:
        handles = [stack.enter_context(atomic_write(path, path in private)) for path in contents]
        for handle, (path, text) in zip(handles, contents.items(), strict=True):
            write: Any = handle.buffer.write if isinstance(text, bytes) else handle.write
            for chunk in [text] if isinstance(text, str | bytes) else text:
                _writing(path, handle, write, chunk)
            _writing(path, handle, handle.close)  # A full disk may only show here.


def _writing(path: StrPath, handle: TextIO, step: Callable[..., object], *data: Any) -> None:
    """Say which file it is: the system's error for a full disk names none."""
    try:
        step(*data)
    except OSError as error:
        with suppress(OSError):  # It would try the buffered rest again, and hide this error.
            handle.close()
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def drafted(suffix: str, write: Callable[[Path], object]) -> bytes:
    """The bytes from a library that can only write to a path."""
    with TemporaryDirectory(prefix="skswarm-") as folder:
        try:
            write(draft := Path(folder, "draft" + suffix))
        except OSError as error:
            error.filename = error.filename or folder  # The full disk may not be the output's.
            raise
        return draft.read_bytes()


@contextmanager
def atomic_write(path: StrPath, private: bool = False) -> Iterator[TextIO]:
    """Open a UTF-8 text file that takes the place of ``path`` only if the block succeeds."""
    path = Path(path)
    if _is_stream(path):
        # Appending keeps what a redirected standard output already holds.
        with path.open("a", encoding="utf-8", newline="") as handle:
            yield handle
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        if replaces := target.exists():
            target.open("a").close()  # A rename would get past a read-only file's protection.
        # Whoever opens the draft before its mode is narrowed can go on reading it.
        opener = partial(os.open, mode=OWNER_ONLY if private or replaces else 0o666)
        with open(draft, "x", encoding="utf-8", newline="", opener=opener) as handle:
            if replaces and not private:
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            yield handle
        draft.replace(target)
    except OSError as error:
        if error.filename == str(draft):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
    finally:
        if draft.exists():
            draft.unlink()


def _is_stream(path: Path) -> bool:
    """Whether a path names a device, a pipe or an open descriptor, which cannot be replaced."""
    descriptor = path.absolute().parent in (Path("/dev/fd"), Path("/proc/self/fd"))
    standard = path in (Path("/dev/stdout"), Path("/dev/stderr"))
    return descriptor or standard or (path.exists() and not path.is_file())
