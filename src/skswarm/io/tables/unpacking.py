"""The limit on what a packed file may unpack to."""

from pathlib import Path
from typing import Any

FREE_BYTES = 256_000_000
MAX_RATIO = 200  # Tables shrink about tenfold, and a run of one byte a thousandfold.
_CHUNK = 1 << 22


def check_unpacked(path: Path, n_bytes: int, n_packed: int) -> None:
    if n_bytes > max(FREE_BYTES, MAX_RATIO * n_packed):
        raise ValueError(
            f"{path} unpacks to more than {FREE_BYTES // 10**6} MB and {MAX_RATIO} times its "
            "size, which is the limit. If it is a table, save it as plain CSV."
        )


def read_unpacked(path: Path, file: Any) -> bytes:
    """A gzip file's bytes. The limit holds at each point, so that it is felt early."""
    chunks, n_bytes = [], 0
    while chunk := file.read(_CHUNK):
        chunks.append(chunk)
        check_unpacked(path, n_bytes := n_bytes + len(chunk), file.fileobj.tell())
    return b"".join(chunks)
