"""The work of ``skswarm map --stream``, where it differs from that of one fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skswarm.cli.map.job import MapJob
from skswarm.cli.shared.errors import blaming
from skswarm.cli.shared.fitting.steps import fit
from skswarm.cli.shared.fitting.stream_tables import (
    read_next_batch,
    refuse_other_columns,
    screen_first_batch,
    screen_next_batch,
)
from skswarm.cli.shared.fitting.streams import refuse_other_settings
from skswarm.cli.shared.tables.row_output import row_note
from skswarm.core.data.table import Column, Table
from skswarm.io.tables.reading import ReadOptions


@dataclass(frozen=True, kw_only=True)
class FirstBatchJob(MapJob):
    stream: Path

    def _model(self) -> tuple[Any, dict[str, Any]]:
        model, settings = super()._model()
        if settings.get("metric") == "precomputed":
            raise ValueError("--stream needs the rows themselves, not their dissimilarities.")
        if given := self.constraints.described():
            flag = next(iter(given)).replace("_", "-")
            raise ValueError(f"A stream cannot keep constraints: leave out --{flag} or --stream.")
        if self.animation:
            raise ValueError("--animation shows a whole fit, so it does not go with --stream.")
        return model, settings

    def _screened(self, table: Table) -> dict[str, str]:
        return screen_first_batch(table, self._used(table))

    def _fit(self, model: Any, data: Any, **known: Any) -> None:
        with blaming(self.data):
            fit(model, data, is_batch=True, **known)

    def _described(self) -> list[tuple[str, str]]:
        return [("--stream", self.stream.name), *super()._described()]


@dataclass(frozen=True, kw_only=True)
class NextBatchJob(FirstBatchJob):
    """The columns and the settings are those of the stored model."""

    resumed: Any
    typed_seed: int | None

    def _model(self) -> tuple[Any, dict[str, Any]]:
        given = super()._model()[1]
        if self.typed_seed is not None:
            given.setdefault("random_state", self.typed_seed)
        refuse_other_settings(self.stream, self.resumed, given)
        return self.resumed.set_params(n_jobs=given.get("n_jobs", self.jobs)), {}

    def _table(self, options: ReadOptions, orders: Sequence[Column]) -> Table:
        remembered = self.resumed._memory.table
        if remembered is None:
            raise ValueError(f"The stream in {self.stream} is of sparse vectors, not of tables.")
        apart = {"--label": self.label}
        refuse_other_columns(self.stream, remembered, self.options, orders, self.use, apart)
        return read_next_batch(self.data, options, orders, remembered, note=row_note(self.keep))

    def _screened(self, table: Table) -> dict[str, str]:
        return screen_next_batch(table, self.resumed.columns_, self.use)


def batch_job(resumed: Any, typed_seed: int | None, **options: Any) -> MapJob:
    if resumed is None:
        return FirstBatchJob(**options)
    if isinstance(resumed.random_state, int):
        options["seed"] = resumed.random_state
    return NextBatchJob(resumed=resumed, typed_seed=typed_seed, **options)
