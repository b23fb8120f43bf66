"""The work of ``skswarm map``: from its options to its map, rows and files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from skswarm.cli.map.constraints import ConstraintReader
from skswarm.cli.map.matrices import dissimilarity_matrix, matrix_options
from skswarm.cli.map.options import MapOptions
from skswarm.cli.map.placement import (
    CLUSTER_LABEL,
    PLACEMENT,
    SCORES,
    cluster_labels,
    note_blank_rows,
    placement,
    row_scores,
)
from skswarm.cli.map.segments import learn_rules, print_profiles, rules_file
from skswarm.cli.map.texts import set_texts
from skswarm.cli.shared.arguments.methods import new_estimator
from skswarm.cli.shared.arguments.paths import contents
from skswarm.cli.shared.arguments.settings import (
    described,
    set_by_flag,
    trying_settings,
    without_ignored,
)
from skswarm.cli.shared.console import note, print_result, progress_bar
from skswarm.cli.shared.errors import blaming
from skswarm.cli.shared.fitting.job import Job
from skswarm.cli.shared.fitting.steps import fit, learnable, noting_compilation, screen
from skswarm.cli.shared.fitting.streams import stream_file
from skswarm.cli.shared.tables.columns import find_column, read_ordered
from skswarm.cli.shared.tables.row_output import refuse_clashes, row_keys, row_note, row_text
from skswarm.core.data.table import Column, Table, numbers_as_categories
from skswarm.core.files import drafted, write_files
from skswarm.core.messages import listing
from skswarm.evaluation.map_study import MapStudy, as_classes
from skswarm.io.model_file.document import dumps
from skswarm.io.tables import header
from skswarm.io.tables.reading import ReadOptions, read_table
from skswarm.kinds import kind_of, methods
from skswarm.maps.swarm.scores.estimator import ScoredMap
from skswarm.report.maps.assignment import ClusterAssignment
from skswarm.report.maps.borders import border_sentences
from skswarm.report.maps.scores import trust_sentences
from skswarm.report.maps.text import (
    agreement_sentence,
    column_sentences,
    constraint_sentences,
    findings,
    method_sentence,
    scaling,
    word_sentences,
)

_N_SNAPSHOTS = 40


@dataclass(frozen=True, kw_only=True)
class MapJob(MapOptions, Job[Path]):
    constraints: ConstraintReader

    def run(self) -> None:
        study, placed = self._fitted()
        assignment = learn_rules(study, self.seed, self.jobs) if self.rules else None
        files = stream_file(self.stream, study.model) | contents(
            (self.output, lambda: dumps(study.model)),
            (self.report, lambda: self._page(study, assignment)),
            (self.animation, lambda: _animation(study)),
            (self.rows, lambda: row_text(placed, self.rows, self.data)),
        )
        if assignment is not None:
            files |= {path: rules_file(assignment, path) for path in self.rules}
        write_files(files, private=[self.stream, self.output, self.report])
        if self.rows is None:
            print_result(row_text(placed, None, self.data))

    def _page(self, study: MapStudy, assignment: ClusterAssignment | None) -> str:
        with noting_compilation(), progress_bar("Describing the clusters") as advance:
            return kind_of(study.model).report(study, self.seed, self.jobs, advance, assignment)

    def _fitted(self) -> tuple[MapStudy, Table]:
        """The study, and the rows to write. What can fail quickly is checked before the fit."""
        model, settings = self._model()
        refuse_clashes(self.keep, PLACEMENT + SCORES * isinstance(model, ScoredMap))
        refuse_clashes(self.keep, [CLUSTER_LABEL] if self.constraints.partial_labels else [])
        job = self
        if settings.get("metric") == "precomputed":
            job = replace(self, options=matrix_options(self.data, self.options))
        return job._run(model, settings)

    def _run(self, model: Any, settings: dict[str, Any]) -> tuple[MapStudy, Table]:
        table, label = self._read()
        known = self.constraints.read(self.data, self.options, len(table))
        table = self.constraints.without_columns(table, self.data)
        kept = self._as_typed(list(dict.fromkeys(self.keep)), len(table))
        ignored = dict.fromkeys(self.options.ignore, "named with --ignore")

        worded = table.select([])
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
            texts = set_texts(self, table, model, settings)
            screened = replace(self, use=[*self.use, *texts])._screened(table)
            ignored |= screened
            columns = [name for name in table.names if name not in ignored]
            model.set_params(**without_ignored(settings, ignored, columns))
            with trying_settings(self.settings), known.naming_rows():
                self._fit(model, learnable(table, columns, "all rows are alike"), **known.arguments)
            used = {column.name for column in model.space_.columns}
            idle = [
                n
                for n in columns
                if n not in used and model.space_.is_learned and _varies(table, n)
            ]
            if blank := [name for name in columns if name not in used and name not in idle]:
                reason = "it has one value where it is not missing"
                ignored |= dict.fromkeys(blank, reason)
                note(f"Ignored {listing(blank)}: {reason}.")
            names = table.select([])  # Only --keep and --id put who a row is on the page.
            mapped = table.select(name for name in columns if name in used)
            note_blank_rows(mapped)
            # Texts get words in place of rules, and the page shows how each begins.
            worded = mapped.select(name for name in mapped.names if name in texts)
            mapped = table.select(
                name for name in columns if name not in texts and name not in blank
            )

        study = MapStudy(
            model=model,
            table=mapped,
            label=label,
            partial_labels=known.labels,
            names=kept if self.keep else known.ids or names,
            texts=worded,
            data_name=self.data.name,
            ignored=ignored,
            settings=self._described(),
        )
        for sentence in (
            scaling(model),
            *column_sentences(model),
            findings(model),
            method_sentence(model),
            *border_sentences(model),
            *trust_sentences(model),
            *word_sentences(model),
            *constraint_sentences(model),
            agreement_sentence(study),
        ):
            if sentence:
                note(sentence)
        print_profiles(study)
        answers = placement(model.embedding_, model.labels_) + cluster_labels(model, model.labels_)
        answers += row_scores(model)
        return study, Table.of([*map(kept.column, kept.names), *answers], len(table))

    def _model(self) -> tuple[Any, dict[str, Any]]:
        """The estimator with the command's defaults, and the parameters that the user gave."""
        model = new_estimator(self.method, methods("map")).set_params(scale="auto")
        parameters = model.get_params(deep=False)
        settings = self._parameters(model, {})
        n_snapshots = settings.get("n_snapshots") or _N_SNAPSHOTS
        for flag, parameter, value in (
            ("--clusters", "n_clusters", self.clusters),
            ("--text", "text_features", list(self.text) or None),
            ("--dissimilarities", "metric", "precomputed" if self.dissimilarities else None),
            ("--animation", "n_snapshots", n_snapshots if self.animation else None),
        ):
            if value is not None and parameter not in parameters:
                raise ValueError(f"{flag} does not apply to --method {self.method}.")
            set_by_flag(settings, flag, parameter, value)
        self.constraints.apply(settings, parameters, self.method)
        return model, settings

    def _table(self, options: ReadOptions, orders: Sequence[Column]) -> Table:
        return read_ordered(self.data, options, orders, note=row_note(self.keep))

    def _screened(self, table: Table) -> dict[str, str]:
        return screen(table, self._used(table))

    def _fit(self, model: Any, data: Any, **known: Any) -> None:
        fit(model, data, **known)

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
            "text": self.text,
            "use": self.use,
            "ordinal": self.ordinal,
        }
        return described(given | self.constraints.described() | vars(self.options))


def _varies(table: Table, name: str) -> bool:
    cells = table.column(name)[1][~table.missing(name)]
    return bool((cells != cells[:1]).any())


def _animation(study: MapStudy) -> bytes:
    from matplotlib.figure import Figure

    from skswarm.report.maps.colours import by_column
    from skswarm.report.maps.plots import animate_sorting

    color = None if study.label is None else by_column(*study.label)
    ax = Figure(figsize=(8.2, 6.4), layout="constrained").add_subplot()
    return drafted(".gif", lambda path: animate_sorting(study.model, color, path=path, ax=ax))
