"""A table in files that every worker can read."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from skswarm.core.data.table import Table
from skswarm.core.files import StrPath
from skswarm.core.partitions import PartitionedSource, Partitions
from skswarm.distributed.extra import import_dask
from skswarm.distributed.rounds import DaskPartitions
from skswarm.io.tables.multifile.parts import Part, split, whole_files
from skswarm.io.tables.multifile.schema_merge import MergedSchema
from skswarm.io.tables.options import ReadOptions
from skswarm.io.tables.source import Note


@dataclass(frozen=True)
class Files(PartitionedSource):
    """Parquet or CSV files as one table, which ``fit(files, "target")`` reads on the workers.

    Large files are split. Rows without a target are left out, with a warning.

    Parameters
    ----------
    pattern : str or path
        A file, a folder or a glob. The workers must find the files at the same path.
    options : ReadOptions, optional
        How the files are read, and which of their columns are ignored.
    """

    pattern: StrPath
    options: ReadOptions = field(default_factory=ReadOptions)

    def partitions(self) -> Partitions[tuple[str, Table]]:
        return agreed_parts(Path(self.pattern), self.options, warnings.warn).partitions()


@dataclass(frozen=True)
class AgreedParts(PartitionedSource):
    """Files that have been split and compared, for as many fits and counts as are needed."""

    parts: Sequence[Part]
    options: ReadOptions
    agreement: MergedSchema

    def partitions(self) -> Partitions[tuple[str, Table]]:
        return pooled(self.parts).map(partial(self.agreement.read, self.options))


def agreed_parts(pattern: Path, options: ReadOptions, note: Note) -> AgreedParts:
    parts = pooled(whole_files(pattern, note)).total(partial(split, options))
    agreement = pooled(parts).total(partial(MergedSchema.of, options))
    agreement.tell(pattern, note)
    return AgreedParts(parts, options, agreement)


def pooled(parts: Sequence[Part]) -> Partitions[Part]:
    delayed = import_dask("dask").delayed
    return DaskPartitions.of([p.name for p in parts], [delayed(p, traverse=False) for p in parts])
