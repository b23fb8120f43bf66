"""Reading a user's file as bytes or as text."""

import gzip
import io
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import TextIO

from skswarm.core.files import StrPath
from skswarm.io.tables.unpacking import read_unpacked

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
