"""The work of ``skswarm monitor``: a file at once, or many a part at a time."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from skswarm.cli.shared.console import note, progress_bar
from skswarm.cli.shared.errors import blaming
from skswarm.cli.shared.tables.labelled import column_weights
from skswarm.cli.shared.tables.memory import exceeds_memory
from skswarm.core.data.table import Column, Table
from skswarm.core.messages import listing
from skswarm.core.partitions import summed
from skswarm.evaluation.monitoring.comparison import Comparison
from skswarm.evaluation.monitoring.counts import NewRows, Reference, target_column
from skswarm.io.model_file.document import load_for_use
from skswarm.io.tables import header
from skswarm.io.tables.multifile.listing import is_several
from skswarm.io.tables.multifile.parts import Part
from skswarm.io.tables.reading import ReadOptions, read_present
from skswarm.kinds import kind_of
from skswarm.report.monitoring.result import Monitoring
from skswarm.rules.model.base import RuleModel


@dataclass(frozen=True)
class _Reader:
    """A ``target`` or a ``weight`` that is ``required`` must be in every file."""

    rules: Any
    options: ReadOptions
    target: str | None
    weight: str | None
    counted: bool
    required: tuple[str | None, ...]

    def read(self, path: Path | Part) -> tuple[Table, str | None, np.ndarray | None]:
        """The columns, the name of the outcomes if they are there, and the weights."""
        target, weight = self.target, self.weight
        like = list(self.rules.source_columns)
        like += [target_column(self.rules, target)] if target else []
        like += [Column(weight, "numeric")] if weight else []
        options = replace(self.options, labels=(target,) if target else ())
        table = read_present(path, options, like, {target, weight} - {*self.required}, note)
        target, weight = (name if name in table.names else None for name in (target, weight))
        if weight is None:
            return table, target, None
        with blaming(path):
            return table, target, column_weights(table, weight, np.True_, self.counted)  # type: ignore[arg-type]

    def count(self, reference: Reference, path: Path | Part) -> NewRows | None:
        rows = self.read(path)
        with blaming(path):
            return NewRows.of(reference, *rows, self.counted)


def monitor_files(
    model: Path,
    data: Path,
    options: ReadOptions,
    target: str | None,
    weight: str | None,
    counted: bool,
    reference: Path | None,
    scheduler: str | None,
) -> Monitoring:
    if not isinstance(rules := load_for_use(model), RuleModel):
        kind = kind_of(rules)
        why = "which cannot be monitored" if kind.takes_links else "and no rules that predict"
        raise ValueError(f"{model} holds {kind.noun}, {why}.")
    used = [column.name for column in rules.columns]
    if taken := header.match(list(filter(None, [target, weight])), used):
        raise ValueError(f"The rules use {listing(taken)}, so it is neither outcome nor weight.")
    named = target or (None if rules.target in (*used, weight) else rules.target)
    reader = _Reader(rules, options, named, weight, counted, (target, weight))
    if reference is not None:
        rows = replace(reader, required=()).read(reference)
        with blaming(reference):
            base = Reference.of_table(rules, *rows, counted)
    elif rules.profile is None:
        raise ValueError(
            f"{model} has no profile of a training table: its rules were typed, saved by an older "
            "release or fitted on very few rows. Give that table as --reference TABLE."
        )
    else:
        base = Reference(rules, rules.profile, rules.columns)
    if scheduler is not None or is_several(data) or exceeds_memory(data):
        new = summed(_count_parts(reader, base, data, scheduler))
    else:
        new = reader.count(base, data)
    if new is None:
        raise ValueError(
            f"The table is empty: {data} has no row{' with weight' if weight else ''}."
        )
    if new.labelled is None and target is not None:
        others = new.strangers.commonest() if new.strangers else []
        held = f"none of the model's classes, but {listing(others)}" if others else "no value"
        raise ValueError(f"--target: in {data}, {target!r} has {held}.")
    return Monitoring(Comparison(base, new), _name(data), _name(reference) if reference else None)


def _count_parts(
    reader: _Reader, base: Reference, data: Path, scheduler: str | None
) -> Iterator[NewRows | None]:
    from skswarm.cli.shared.tables.parts import each_part, parts_of
    from skswarm.distributed.cluster import Cluster

    parts = parts_of(data, reader.options)
    cluster = nullcontext() if scheduler is None else Cluster(scheduler).connected(note)
    with cluster as client, progress_bar("Counting") as advance:
        for done, counts in enumerate(each_part(parts, partial(reader.count, base), client), 1):
            advance(done, len(parts))
            yield counts


def _name(path: Path) -> str:
    """Without its folder, as a report is passed around."""
    return path.absolute().name
