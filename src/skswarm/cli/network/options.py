"""The options of ``skswarm network``."""

# ruff: noqa: RUF009  # `flag` makes a field

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from skswarm.cli.shared.arguments import options as shared
from skswarm.cli.shared.arguments.options import flag, repeated

_EDGE = "PARENT,CHILD"


@dataclass(frozen=True, kw_only=True)
class NetworkOptions:
    data: shared.Data
    output: shared.ModelOutput = None
    report: shared.Report = None
    plot: Path | None = flag("FILE", "Draw the graph as PNG, SVG or PDF.")
    method: str = flag("NAME", "acob searches graphs, and acoe classes of equivalent ones.", "acob")
    scoring: Literal["auto", "bdeu", "bic", "k2"] | None = flag(
        "NAME", "auto scores numbers as numbers; bdeu, bic and k2 score bins.", case_sensitive=False
    )
    max_parents: int | None = flag("N", "The most for one column.", min=0)
    require: Sequence[str] = repeated(_EDGE, "An edge that must be there.")
    forbid: Sequence[str] = repeated(_EDGE, "An edge that may not be; * is any column.")
    start_edge: Sequence[str] = repeated(_EDGE, "An edge to start from.")
    start: Path | None = flag("MODEL", "Start from a saved network's graph.")
    resamples: int | None = flag("N", "Halves to search for the confidence; 0 for none.", min=0)
    max_time: shared.MaxTime = None
    bins: int | None = flag("N", "States for a column of numbers or dates.")
