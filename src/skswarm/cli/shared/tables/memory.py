"""Whether a table fits in this machine's memory."""

from pathlib import Path

from skswarm.io.tables.formats.endings import format_of
from skswarm.io.tables.multifile.listing import list_files

# Reading and fitting at their peak take about so many bytes.
_BYTES_PER_CELL = 24
_BYTES_PER_TEXT_BYTE = 6
_PACKING = 4
_SURELY_SMALL = 500_000_000


def exceeds_memory(data: Path) -> bool:
    """Whether reading a table whole, and learning from it, is likely to run out of memory."""
    files = [file for file in list_files(data).values() if file.is_file()]
    parquet = [file for file in files if format_of(file) == "parquet"]
    needed = sum(
        file.stat().st_size * _BYTES_PER_TEXT_BYTE * (_PACKING if file.suffix == ".gz" else 1)
        for file in {*files} - {*parquet}
    )
    if parquet:
        from skswarm.io.tables.formats.parquet import count_cells

        needed += _BYTES_PER_CELL * count_cells(parquet)
    if needed <= _SURELY_SMALL:
        return False
    from skswarm.distributed.cluster import machine_memory

    return needed > machine_memory()
