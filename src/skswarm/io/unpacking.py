"""The limit on what a packed file may unpack to."""

from io import BufferedIOBase
from pathlib import Path

FREE_BYTES = 256_000_000
MAX_RATIO = 200  # Tables shrink about tenfold, and a run of one byte a thousandfold.
_CHUNK = 1 << 22


def check_unpacked(path: Path, n_bytes: int) -> None:
    if n_bytes > FREE_BYTES and n_bytes > MAX_RATIO * path.stat().st_size:
        raise ValueError(
            f"{path} unpacks to more than {FREE_BYTES // 10**6} MB and {MAX_RATIO} times its "
            "size, which is the limit. If it is a table, save it as plain CSV."
        )


def read_unpacked(path: Path, file: BufferedIOBase) -> bytes:
    chunks, n_bytes = [], 0
    while chunk := file.read(_CHUNK):
        chunks.append(chunk)
        check_unpacked(path, n_bytes := n_bytes + len(chunk))
    return b"".join(chunks)
