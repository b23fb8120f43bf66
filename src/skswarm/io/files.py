"""Reading a user's text, and writing files that appear whole or not at all."""

import gzip
import io
import os
import secrets
import shutil
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO

from skswarm.io.unpacking import read_unpacked

StrPath = str | os.PathLike[str]
MAX_TYPED_BYTES = 4 * 2**20
_CHUNK = 2**20


def read_text(path: StrPath, encoding: str | None = None) -> str:
    """The text of a file that a person typed, such as rules, with ``\\n`` line ends."""
    data = _read_bytes(path, 0, MAX_TYPED_BYTES + 1)
    if len(data) > MAX_TYPED_BYTES:
        raise ValueError(f"{path} is larger than {MAX_TYPED_BYTES >> 20} MiB, the limit for text.")
    with _decoded(data, path, encoding) as handle:
        return handle.read()


def read_at_most(file: io.BufferedIOBase, size: int) -> bytes:
    """As ``read(size)``, which would set that much memory aside for the smallest file."""
    data = io.BytesIO()
    while data.write(file.read(min(_CHUNK, size - data.tell()))):
        pass
    return data.getvalue()


def open_bytes(path: Path) -> io.BufferedIOBase:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def open_text(path: StrPath, encoding: str | None = None, start: int = 0, size: int = -1) -> TextIO:
    """Open a file in UTF-8, UTF-16, Windows-1252 or a given encoding; ``.gz`` is unpacked."""
    return _decoded(_read_bytes(path, start, size), path, encoding)


def _read_bytes(path: StrPath, start: int, size: int) -> bytes:
    try:
        with open_bytes(Path(path)) as file:
            if start:  # A pipe cannot seek.
                file.seek(start)
            is_packed = isinstance(file, gzip.GzipFile) and size < 0
            data = read_unpacked(Path(path), file) if is_packed else file.read(size)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is not a whole gzip file: {error}.") from None
    return data


def _decoded(data: bytes, path: StrPath, encoding: str | None) -> TextIO:
    from charset_normalizer import from_bytes

    # The library judges whether text reads like prose, which tables do not. With a sample of one
    # byte and no threshold, it takes the first encoding that decodes the whole file.
    match = from_bytes(
        data,
        cp_isolation=[encoding.lower().removesuffix("-sig")]
        if encoding
        else ["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=float("inf"),
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise ValueError(
            f"{path} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. "
            "Save it as UTF-8 or, for a table, name its encoding with --encoding."
        )
    codec = "utf_8_sig" if match.encoding == "utf_8" else match.encoding
    return io.TextIOWrapper(io.BytesIO(data), codec)


def write_files(contents: Mapping[Any, str | bytes | Iterable[str]]) -> None:
    """Write several files. None is replaced until all have been written."""
    with ExitStack() as stack:
        handles = [stack.enter_context(atomic_write(path)) for path in contents]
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
def atomic_write(path: StrPath) -> Iterator[TextIO]:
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
        if target.exists():
            target.open("a").close()  # A rename would get past a read-only file's protection.
        with draft.open("x", encoding="utf-8", newline="") as handle:
            if target.exists():
                shutil.copymode(target, draft)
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
