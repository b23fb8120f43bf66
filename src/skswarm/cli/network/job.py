"""The work of ``skswarm network``: from its options to its network and files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skswarm.cli.network.options import NetworkOptions
from skswarm.cli.shared.arguments.methods import new_estimator
from skswarm.cli.shared.arguments.paths import contents
from skswarm.cli.shared.arguments.settings import (
    parse_edge,
    set_by_flag,
    trying_settings,
    without_ignored,
)
from skswarm.cli.shared.console import note, print_result
from skswarm.cli.shared.errors import blaming
from skswarm.cli.shared.fitting.job import Job
from skswarm.cli.shared.fitting.steps import fit, screen
from skswarm.cli.shared.tables.columns import find_column, read_ordered, refuse_ignored
from skswarm.core.data.table import Table
from skswarm.core.files import drafted, write_files
from skswarm.core.messages import listing
from skswarm.io.model_file.document import dumps, load
from skswarm.io.tables import header
from skswarm.kinds import kind_of, methods
from skswarm.report.networks.text import network_text
from skswarm.report.wording import count

Edge = tuple[str | None, str | None]
_EDGE_PARAMETERS = {
    "--require": "required_edges",
    "--forbid": "forbidden_edges",
    "--start-edge": "initial_edges",
}
_ANY = "*"


@dataclass(frozen=True, kw_only=True)
class NetworkJob(NetworkOptions, Job[Path]):
    def run(self) -> None:
        model = self._fitted()
        files = contents(
            (self.output, lambda: dumps(model)),
            (self.report, lambda: kind_of(model).report(model, self.data.name)),
        )
        if self.plot is not None:
            files[self.plot] = _picture(model, self.plot.suffix.lower())
        write_files(files, private=[self.output])  # An exact count can be one row.
        print_result([network_text(model).rstrip("\n"), "\n"])

    def _fitted(self) -> Any:
        model = new_estimator(self.method, methods("network"))
        flags = {
            "--scoring": ("scoring", self.scoring),
            "--max-parents": ("max_parents", self.max_parents),
            "--resamples": ("n_resamples", self.resamples),
            "--max-time": ("max_time", self.max_time),
            "--bins": ("n_bins", self.bins),
        }
        settings = self._parameters(model, flags)
        given = {
            "--require": self.require,
            "--forbid": self.forbid,
            "--start-edge": self.start_edge,
        }
        typed = {flag: [parse_edge(e, flag) for e in own] for flag, own in given.items()}
        saved = self._saved_edges()
        table = read_ordered(self.data, self.options, self._checked_orders())

        edges = {flag: self._found(own, flag, table) for flag, own in typed.items()}
        wanted = {end for flag in ("--require", "--start-edge") for e in edges[flag] for end in e}
        ignored = screen(table, [n for n in table.names if n in wanted] + self._stay(table))
        if not (names := [name for name in table.names if name not in ignored]):
            raise ValueError(f"No column of {self.data} is left to learn a network from.")
        edges["--forbid"] = [edge for edge in edges["--forbid"] if ignored.keys().isdisjoint(edge)]
        edges["--start-edge"] += self._among(saved, names)
        for flag, own in edges.items():
            set_by_flag(settings, flag, _EDGE_PARAMETERS[flag], own or None)

        model.set_params(**without_ignored(settings, [*ignored, *self.options.ignore], names))
        with trying_settings(self.settings):
            fit(model, table.select(names))
        if model.stop_reason_ == "max_iter":
            note(
                f"The search ended at its limit of {count(model.n_iter_, 'iteration')} (max_iter)."
            )
        return model

    def _stay(self, table: Table) -> list[str]:
        """The columns of --use, and the constant ones: they are variables without edges."""
        return self._used(table) + [
            name
            for name, cells in zip(table.names, table.arrays, strict=True)
            if cells.min() == cells.max() and not table.missing(name).any()
        ]

    def _found(self, typed: Sequence[tuple[str, str]], flag: str, table: Table) -> list[Edge]:
        """The edges under the table's own names. None is any column."""

        def find(name: str) -> str | None:
            if flag == "--forbid" and name == _ANY and name not in table.names:
                return None
            refuse_ignored(flag, [name], self.options)
            return find_column(name, table, flag)

        if flag == "--forbid":  # An ignored column gets no edge anyway.
            typed = [edge for edge in typed if not header.match(edge, self.options.ignore)]
        return [(find(parent), find(child)) for parent, child in typed]

    def _saved_edges(self) -> list[tuple[str, str]]:
        if self.start is None:
            return []
        with blaming("--start"):
            if kind_of(saved := load(self.start)).command != "network":
                raise ValueError(f"{self.start} holds no network.")
        return list(saved.edges_)

    def _among(self, saved: Sequence[tuple[str, str]], names: Sequence[str]) -> list[Edge]:
        """The saved edges between columns that this table has too."""
        ends = list(dict.fromkeys(end for edge in saved for end in edge))
        own = {theirs: ours for ours, theirs in header.match(ends, names).items()}
        if absent := [end for end in ends if end not in own]:
            note(
                f"Left out the edges of {listing(absent)} in {self.start}: no such column is used."
            )
        return [(own[x], own[y]) for x, y in saved if x in own and y in own]


def _picture(model: Any, suffix: str) -> bytes:
    import matplotlib.pyplot as plt

    from skswarm.report import plot_network

    figure: Any = plot_network(model).figure
    try:
        return drafted(suffix, figure.savefig)
    finally:
        plt.close(figure)
