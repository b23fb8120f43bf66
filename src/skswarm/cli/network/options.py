"""The options of ``skswarm network``."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from skswarm.cli import options as shared
from skswarm.cli.options import option

_EDGE = "PARENT,CHILD"


@dataclass(frozen=True, kw_only=True)
class NetworkOptions:
    data: shared.Data
    output: shared.ModelOutput = None
    report: shared.Report = None
    plot: Annotated[Path | None, option("--plot", "FILE", "Draw the graph as PNG, SVG or PDF.")] = (
        None
    )
    method: Annotated[
        str,
        option("--method", "NAME", "acob searches graphs, and acoe classes of equivalent ones."),
    ] = "acob"
    scoring: Annotated[
        Literal["bdeu", "bic", "k2"] | None,
        option("--scoring", "bdeu|bic|k2", "The default is bdeu.", case_sensitive=False),
    ] = None
    max_parents: Annotated[
        int | None, option("--max-parents", "N", "The most for one column.", min=0)
    ] = None
    require: Annotated[
        list[str] | None, option("--require", _EDGE, "An edge that must be there.")
    ] = None
    forbid: Annotated[
        list[str] | None, option("--forbid", _EDGE, "An edge that may not be; * is any column.")
    ] = None
    start_edge: Annotated[
        list[str] | None, option("--start-edge", _EDGE, "An edge to start from.")
    ] = None
    start: Annotated[
        Path | None, option("--start", "MODEL", "Start from a saved network's graph.")
    ] = None
    max_time: shared.MaxTime = None
    bins: Annotated[
        int | None, option("--bins", "N", "States for a column of numbers or dates.")
    ] = None
