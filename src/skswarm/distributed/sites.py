"""Sites that pool what they learn, but not their rows."""

import logging
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from skswarm.core.files import StrPath
from skswarm.core.parameters import check_parameters, whole
from skswarm.core.partitions.base import Dispersed, LayoutError, Partitions, import_dask, summed
from skswarm.core.partitions.sites import AtSites
from skswarm.core.partitions.waiting import current_client
from skswarm.core.table import Table
from skswarm.io.agreement import Agreement
from skswarm.io.options import ReadOptions
from skswarm.io.parts import Part, split, whole_files

_LOG = logging.getLogger("skswarm.site")


@dataclass(frozen=True)
class Sites(Dispersed):
    """Tables that only their own workers read. ``fit(sites, "target")`` learns from all of them.

    The coordinator gets counts and lists of rules, and no row. This is not differential privacy.

    Parameters
    ----------
    paths : dict
        For the name of each site's worker, a file, folder or glob on that worker's machine.
    min_group_size : int, default=5
        A site withholds every count below this.
    options : ReadOptions, optional
        How the files are read, and which of their columns are ignored.
    """

    paths: Mapping[str, StrPath]
    min_group_size: int = 5
    options: ReadOptions = field(default_factory=ReadOptions)

    def __post_init__(self) -> None:
        check_parameters(self, {"min_group_size": whole(1)})
        if not isinstance(self.paths, Mapping) or not self.paths:
            raise ValueError("paths must be a dict from each site's name to its files.")

    def partitions(self) -> Partitions[tuple[str, Table]]:
        import_dask("distributed")
        if (client := current_client()) is None:
            raise ValueError("Sites need a scheduler: connect with distributed.Client(ADDRESS).")
        readers = {
            site: partial(_tables, site, str(path), self.options)
            for site, path in self.paths.items()
        }
        return AtSites(client, readers, self.min_group_size)


def _tables(
    site: str, pattern: str, options: ReadOptions
) -> Iterator[tuple[str, Callable[[], Table]]]:
    try:
        files = whole_files(Path(pattern))
    except FileNotFoundError:
        raise LayoutError(f"It has no file at {pattern}.") from None
    named = tuple(replace(file, name=_name(site, n, file)) for n, file in enumerate(files, 1))
    stamps = tuple((s.st_size, s.st_mtime_ns) for s in (file.path.stat() for file in files))
    parts, agreement = _agreed_parts(pattern, named, options, stamps)
    for part in parts:
        yield part.name, partial(_table, agreement, options, part)


def _name(site: str, number: int, file: Part) -> str:
    """A folder such as ``job=cook`` holds a cell in its name."""
    name = re.sub(r"=[^/]*/", "=*/", file.name)
    return f"{name} at {site}" if name == file.name else f"file {number}, {name}, at {site}"


@lru_cache(maxsize=4)
def _agreed_parts(
    pattern: str, files: tuple[Part, ...], options: ReadOptions, stamps: object
) -> tuple[list[Part], Agreement]:
    """``stamps`` tell a changed file from the one that an earlier round compared."""
    parts = [part for file in files for part in _quietly(split, options, file)]
    agreement = summed(_quietly(Agreement.of, options, part) for part in parts)
    agreement.tell(Path(pattern), _LOG.info)
    return parts, agreement


def _table(agreement: Agreement, options: ReadOptions, part: Part) -> Table:
    return agreement.read(options, part)[1]


def _quietly(step: Callable[[ReadOptions, Part], Any], options: ReadOptions, part: Part) -> Any:
    try:
        return step(options, part)
    except LayoutError:
        raise
    except (ValueError, OSError) as error:
        _LOG.error("%s", error)  # It may quote a cell, so it stays here.
        raise LayoutError(f"It failed on {part}. The cause is in its worker's output.") from None
