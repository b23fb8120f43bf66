"""The work of ``skswarm map``: from its options to a fitted map and what is known of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from skswarm import maps
from skswarm.cli.columns import find_column, read_ordered
from skswarm.cli.console import note
from skswarm.cli.errors import blaming
from skswarm.cli.fitting import fit, learnable, screen
from skswarm.cli.job import Job
from skswarm.cli.map.command import METHODS
from skswarm.cli.map.constraints import ConstraintOptions
from skswarm.cli.map.matrices import dissimilarity_matrix, matrix_options
from skswarm.cli.methods import find_method
from skswarm.cli.row_output import (
    CLUSTER_LABEL,
    PLACEMENT,
    cluster_labels,
    note_blank_rows,
    placement,
    refuse_clashes,
    row_keys,
    row_note,
)
from skswarm.cli.settings import (
    described,
    parse_settings,
    set_by_flag,
    trying_settings,
    without_ignored,
)
from skswarm.core.data.table import Column, Table, numbers_as_categories
from skswarm.core.messages import listing
from skswarm.evaluation.map_study import MapStudy, as_classes
from skswarm.io.tables import header
from skswarm.io.tables.reading import ReadOptions, read_table
from skswarm.report.maps.text import agreement_sentence, constraint_sentences, findings, scaling

_N_SNAPSHOTS = 40


@dataclass(frozen=True, kw_only=True)
class MapJob(Job[Path]):
    label: str | None
    label_file: Path | None
    keep: Sequence[str]
    method: str
    clusters: int | None
    dissimilarities: bool
    guidance: ConstraintOptions
    animated: bool

    def run(self) -> tuple[MapStudy, Table]:
        """The study, and the rows to write. What can fail quickly is checked before the fit."""
        model, settings = self._model()
        refuse_clashes(self.keep, PLACEMENT)
        refuse_clashes(self.keep, [CLUSTER_LABEL] if self.guidance.partial_labels else [])
        job = self
        if settings.get("metric") == "precomputed":
            job = replace(self, options=matrix_options(self.data, self.options))
        return job._run(model, settings)

    def _run(self, model: Any, settings: dict[str, Any]) -> tuple[MapStudy, Table]:
        table, label = self._read()
        known = self.guidance.read(self.data, self.options, len(table))
        table = self.guidance.without_columns(table, self.data)
        kept = self._as_typed(list(dict.fromkeys(self.keep)), len(table))
        ignored = dict.fromkeys(self.options.ignore, "named with --ignore")

        if settings.get("metric") == "precomputed":
            matrix, columns = dissimilarity_matrix(table, self.data, self.keep)
            unmapped = sorted({*table.names} - {*columns}, key=table.position)
            with trying_settings(self.settings), blaming(self.data), known.naming_rows():
                self._fit(model.set_params(**settings), matrix, **known.arguments)
            model.feature_names_in_ = np.array(columns, object)
            names, mapped = table.select(unmapped[:1]), table.select([])
            if not unmapped and self.options.header_row != 0:  # The header names the rows too.
                heads = Column("name", "nominal", tuple(columns))
                names = Table.of([(heads, np.arange(len(table), dtype=np.int32))], len(table))
        else:
            screened = self._screened(table)
            ignored |= screened
            columns = [name for name in table.names if name not in ignored]
            model.set_params(**without_ignored(settings, ignored, columns))
            with trying_settings(self.settings), known.naming_rows():
                self._fit(model, learnable(table, columns, "all rows are alike"), **known.arguments)
            used = {column.name for column in model.space_.columns}
            if blank := [name for name in columns if name not in used]:
                reason = "it has one value where it is not missing"
                ignored |= dict.fromkeys(blank, reason)
                note(f"Ignored {listing(blank)}: {reason}.")
            names = table.select([])  # Only --keep and --id put who a row is on the page.
            mapped = table.select(name for name in columns if name in used)
            note_blank_rows(mapped)

        study = MapStudy(
            model=model,
            table=mapped,
            label=label,
            partial_labels=known.labels,
            names=kept if self.keep else known.ids or names,
            data_name=self.data.name,
            ignored=ignored,
            settings=self._described(),
        )
        for sentence in (
            scaling(model),
            findings(model),
            *constraint_sentences(model),
            agreement_sentence(study),
        ):
            if sentence:
                note(sentence)
        answers = placement(model.embedding_, model.labels_) + cluster_labels(model, model.labels_)
        return study, Table.of([*map(kept.column, kept.names), *answers], len(table))

    def _model(self) -> tuple[Any, dict[str, Any]]:
        """The estimator with the command's defaults, and the parameters that the user gave."""
        model = getattr(maps, METHODS[find_method(self.method, METHODS)])()
        parameters = model.get_params(deep=False)
        defaults = {"scale": "auto", "random_state": self.seed, "n_jobs": self.jobs}
        model.set_params(**{key: defaults[key] for key in defaults.keys() & parameters})
        settings = parse_settings(self.settings, parameters)
        for flag, parameter, value in (
            ("--clusters", "n_clusters", self.clusters),
            ("--dissimilarities", "metric", "precomputed" if self.dissimilarities else None),
            ("--animation", "n_snapshots", self._n_snapshots(settings)),
        ):
            if value is not None and parameter not in parameters:
                raise ValueError(f"{flag} does not apply to --method {self.method}.")
            set_by_flag(settings, flag, parameter, value)
        self.guidance.apply(settings, parameters, self.method)
        return model, settings

    def _table(self, options: ReadOptions, orders: Sequence[Column]) -> Table:
        return read_ordered(self.data, options, orders, note=row_note(self.keep))

    def _screened(self, table: Table) -> dict[str, str]:
        return screen(table, self._used(table))

    def _fit(self, model: Any, data: Any, **known: Any) -> None:
        fit(model, data, **known)

    def _n_snapshots(self, settings: dict[str, Any]) -> int | None:
        return (settings.get("n_snapshots") or _N_SNAPSHOTS) if self.animated else None

    def _read(self) -> tuple[Table, tuple[Column, np.ndarray] | None]:
        """The columns that may be mapped, and the label."""
        orders = self._checked_orders()
        if self.label is None or self.label_file is not None:
            table = self._table(self.options, orders)
            return table, self._classes(self.label_file, len(table)) if self.label_file else None
        # Ignoring the label is no mistake: it is not mapped either way.
        same = header.match([self.label], self.options.ignore)
        ignore = tuple(name for name in self.options.ignore if name not in same)
        table = self._table(replace(self.options, ignore=ignore), orders)
        name = find_column(self.label, table, "--label")
        if table.names == [name]:
            raise ValueError(f"{self.data} has no column to map besides the label, {name!r}.")
        return table.select(n for n in table.names if n != name), as_classes(*table.column(name))

    def _classes(self, path: Path, n_rows: int) -> tuple[Column, np.ndarray]:
        """A .cls file's class for each row. Only an .lrn file has keys; other rows count from 1."""
        from skswarm.io.tables.formats.databionics import read_cls

        classes, keys = read_cls(path)
        own = row_keys(self.data)
        wanted = np.arange(1, n_rows + 1) if own is None else own
        by_key = dict(zip(keys.tolist(), classes.tolist(), strict=True))
        if len(strangers := np.setdiff1d(keys, wanted)):
            raise ValueError(
                f"{path} has keys that no row of {self.data} has: {listing(strangers.tolist(), 3)}."
                + (f" The rows' keys count from 1 to {n_rows}." if own is None else "")
            )
        if len(keys) < n_rows:
            note(f"{path} has a class for only {len(keys):,} of the {n_rows:,} rows.")
        found = np.array([by_key.get(key, np.nan) for key in wanted.tolist()], float)
        return numbers_as_categories(path.name, found)

    def _as_typed(self, names: Sequence[str], n_rows: int) -> Table:
        if not names:
            return Table.of([], n_rows)
        with blaming("--keep"):
            table = read_table(self.data, self.options, only=names, as_text=names, note=note)
        return table.select(names)

    def _described(self) -> list[tuple[str, str]]:
        given = {
            "label": self.label if self.label_file is None else self.label_file.name,
            "method": self.method,
            "seed": self.seed,
            "clusters": self.clusters,
            "dissimilarities": "" if self.dissimilarities else None,
            "set": self.settings,
            "use": self.use,
            "ordinal": self.ordinal,
        }
        return described(given | self.guidance.described() | vars(self.options))
