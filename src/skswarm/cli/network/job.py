"""The work of ``skswarm network``: from its options to a fitted network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skswarm import bayes
from skswarm.cli.columns import find_column, read_ordered, refuse_ignored
from skswarm.cli.console import note
from skswarm.cli.errors import blaming
from skswarm.cli.fitting import fit, screen
from skswarm.cli.job import Job
from skswarm.cli.methods import find_method
from skswarm.cli.models import is_network, load_model
from skswarm.cli.network.command import METHODS
from skswarm.cli.settings import (
    parse_edge,
    parse_settings,
    set_by_flag,
    trying_settings,
    without_ignored,
)
from skswarm.core.data.table import Table
from skswarm.core.files import drafted
from skswarm.core.messages import listing
from skswarm.io.tables import header
from skswarm.report.wording import count

Edge = tuple[str | None, str | None]
_EDGE_PARAMETERS = {
    "--require": "required_edges",
    "--forbid": "forbidden_edges",
    "--start-edge": "initial_edges",
}
_ANY = "*"


@dataclass(frozen=True, kw_only=True)
class NetworkJob(Job[Path]):
    """``flags`` gives each flag's parameter and value, and ``edges`` each flag's edges as typed."""

    method: str
    flags: Mapping[str, tuple[str, Any]]
    edges: Mapping[str, Sequence[str]]
    start: Path | None

    def run(self) -> Any:
        model = getattr(bayes, METHODS[find_method(self.method, METHODS)])()
        model.set_params(random_state=self.seed, n_jobs=self.jobs)
        settings = parse_settings(self.settings, model.get_params(deep=False))
        for flag, (parameter, value) in self.flags.items():
            set_by_flag(settings, flag, parameter, value)
        typed = {flag: [parse_edge(e, flag) for e in own] for flag, own in self.edges.items()}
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
            if not is_network(saved := load_model(self.start)):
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


def picture(model: Any, suffix: str) -> bytes:
    import matplotlib.pyplot as plt

    from skswarm.report import plot_network

    figure: Any = plot_network(model).figure
    try:
        return drafted(suffix, figure.savefig)
    finally:
        plt.close(figure)
