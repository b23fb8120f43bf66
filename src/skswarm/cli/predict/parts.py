"""``skswarm predict`` for several files or a large one, in bounded memory."""

import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile

from skswarm.cli.shared.console import note, print_result, progress_bar
from skswarm.cli.shared.tables.parts import each_part, parts_of
from skswarm.core.data.table import Table
from skswarm.core.files import write_files
from skswarm.distributed.cluster import Cluster, handling
from skswarm.io.tables.multifile.parts import Part
from skswarm.io.tables.options import ReadOptions
from skswarm.io.tables.writing.csv_output import csv_chunks

_CHUNK = 1 << 20


def predict_parts(
    answer: Callable[[Part], Table],
    data: Path,
    options: ReadOptions,
    output: Path | None,
    scheduler: str | None,
) -> None:
    """Nothing is written until every part has its answer."""
    if output is not None and output.suffix.lower() == ".cls":
        raise ValueError(f"Cannot write {output}: a .cls file is for one small table. Use .csv.")
    parts = parts_of(data, options)
    cluster = nullcontext() if scheduler is None else Cluster(scheduler).connected(note)
    with (
        handling(signal.SIGTERM, signal.default_int_handler),
        cluster as client,
        progress_bar("Predicting") as advance,
    ):

        def text() -> Iterator[str]:
            done = 0
            for done, lines in enumerate(each_part(parts, partial(_csv, answer), client), 1):
                yield from lines[done > 1 :]  # Only the first keeps its header.
                advance(done, len(parts))
            if not done:
                raise ValueError(f"The table is empty: no file at {data} has a row.")

        if output is not None and (output.is_file() or not output.exists()):
            write_files({output: text()})
            return
        spooled = _spooled(text())
        next(spooled)
    if output is None:
        print_result(spooled)
    else:
        write_files({output: spooled})


def _csv(answer: Callable[[Part], Table], part: Part) -> list[str]:
    return list(csv_chunks(answer(part)))


def _spooled(text: Iterable[str]) -> Iterator[str]:
    """Empty text once all is at hand, and then the text: a pipe cannot take back what it got."""
    with TemporaryFile("w+", encoding="utf-8", newline="") as spool:
        spool.writelines(text)
        spool.seek(0)
        yield ""
        yield from iter(partial(spool.read, _CHUNK), "")
