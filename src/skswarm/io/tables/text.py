"""Reading a user's file as bytes or as text."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf
from pathlib import Path
from typing import TextIO

from skswarm.core.files import StrPath

MAX_TYPED_BYTES = 4 * 2**20
FREE_BYTES = 256_000_000
MAX_RATIO = 200  # Tables shrink about tenfold, and a run of one byte a thousandfold.
_CHUNK = 2**20


def read_text(path: StrPath, encoding: str | None = None) -> str:
    """The text of a file that a person typed, such as rules, with ``\\n`` line ends."""
    data = _read_bytes(Path(path), 0, MAX_TYPED_BYTES + 1)
    if len(data) > MAX_TYPED_BYTES:
        raise ValueError(f"{path} is larger than {MAX_TYPED_BYTES >> 20} MiB, the limit for text.")
    return _decoded(data, path, encoding).read()


def open_text(path: StrPath, encoding: str | None = None, start: int = 0, size: int = -1) -> TextIO:
    """Open a file in UTF-8, UTF-16, Windows-1252 or a given encoding; ``.gz`` is unpacked."""
    return _decoded(_read_bytes(Path(path), start, size), path, encoding)


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedIOBase]:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path}: This is not a whole gzip file: {error}.") from None


def read_at_most(file: io.BufferedIOBase, size: int) -> bytes:
    """As ``read(size)``, which would set that much memory aside for the smallest file."""
    data = io.BytesIO()
    while data.write(file.read(min(_CHUNK, size - data.tell()))):
        pass
    return data.getvalue()


def check_unpacked(path: Path, n_bytes: int, n_packed: int) -> None:
    if n_bytes > max(FREE_BYTES, MAX_RATIO * n_packed):
        raise ValueError(
            f"{path}: It unpacks to more than {FREE_BYTES // 10**6} MB and {MAX_RATIO} times its "
            "size, which is the limit. If it is a table, save it as plain CSV."
        )


def note_encoding(text: TextIO, named: str | None, note: Callable[[str], None]) -> None:
    """Most bytes are text in Windows-1252, so show a word by which the user can judge it."""
    if named is None and text.encoding == "cp1252":
        line = next((line for line in text if not line.isascii()), "")
        word = next((word for word in re.split(r"[ -@|]", line) if not word.isascii()), "")
        note(
            f"The text is not UTF-8, and is read as Windows-1252. If {word.strip()[:40]!r} is "
            "misspelled, name the encoding, as in --encoding cp1250."
        )
        text.seek(0)


def _read_bytes(path: Path, start: int, size: int) -> bytes:
    with open_bytes(path) as file:
        if start:  # A pipe cannot seek.
            file.seek(start)
        if size >= 0 or not isinstance(file, gzip.GzipFile):
            return file.read(size)
        data = io.BytesIO()
        while data.write(file.read(_CHUNK)):  # The limit holds throughout, so it is felt early.
            check_unpacked(path, data.tell(), file.fileobj.tell())  # type: ignore[union-attr]
        return data.getvalue()


def _decoded(data: bytes, path: StrPath, encoding: str | None) -> TextIO:
    from charset_normalizer import from_bytes

    # The library judges whether text reads like prose, and so refuses or garbles short tables of
    # signs such as € and ±. Without a threshold, it takes the first encoding that fits.
    allowed = [encoding.lower().removesuffix("-sig")] if encoding else ["utf_8", "utf_16", "cp1252"]
    match = from_bytes(
        data, steps=1, chunk_size=1, threshold=inf, cp_isolation=allowed, preemptive_behaviour=False
    ).best()
    if match is None:
        raise ValueError(
            f"{path}: This is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. "
            "Save it as UTF-8 or, for a table, name its encoding with --encoding."
        )
    codec = "utf_8_sig" if match.encoding == "utf_8" else match.encoding
    return io.TextIOWrapper(io.BytesIO(data), codec)
