"""The options of ``skswarm map``."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from skswarm.cli import options as shared
from skswarm.cli.options import option
from skswarm.cli.streams import Stream
from skswarm.kinds import methods


@dataclass(frozen=True, kw_only=True)
class MapOptions:
    data: shared.Data
    label: Annotated[
        str | None,
        option("--label", "COLUMN", "Colour by this column, or by a .cls file; it is not mapped."),
    ] = None
    output: shared.ModelOutput = None
    report: shared.Report = None
    rows: Annotated[
        Path | None, option("--rows", "FILE", "Write the rows' clusters to this CSV or .cls file.")
    ] = None
    animation: Annotated[
        Path | None, option("--animation", "FILE", "Write the sorting as a GIF.")
    ] = None
    stream: Stream = None
    keep: shared.Keep = None
    method: Annotated[str, option("--method", "NAME", f"One of {', '.join(methods('map'))}.")] = (
        "swarm"
    )
    clusters: Annotated[
        int | None, option("--clusters", "N", "How many; by default it is found.", min=1)
    ] = None
    dissimilarities: Annotated[
        bool, typer.Option("--dissimilarities", help="DATA is a square matrix of dissimilarities.")
    ] = False

    @property
    def label_file(self) -> Path | None:
        is_file = self.label and self.label.lower().endswith((".cls", ".cls.gz"))
        return Path(str(self.label)) if is_file else None


@dataclass(frozen=True, kw_only=True)
class ConstraintOptions:
    partial_labels: Annotated[
        str | None,
        option(
            "--partial-labels", "COLUMN", "Known labels, which guide the map; empty is unknown."
        ),
    ] = None
    must_link: Annotated[
        Path | None, option("--must-link", "FILE", "Pairs of rows that share a cluster.")
    ] = None
    cannot_link: Annotated[
        Path | None,
        option("--cannot-link", "FILE", "Pairs of rows that are in different clusters."),
    ] = None
    id: Annotated[
        str | None,
        option("--id", "COLUMN", "Pairs name rows by this column, not by number from 1."),
    ] = None
    soft: Annotated[
        bool, typer.Option("--soft", help="The data may overrule labels and pairs.")
    ] = False
    max_size_ratio: Annotated[
        float | None,
        option(
            "--max-size-ratio", "RATIO", "Bound the largest cluster's size over the smallest's."
        ),
    ] = None
    min_separation: Annotated[
        float | None,
        option(
            "--min-separation", "DISTANCE", "Rows nearer than this, once scaled, share a cluster."
        ),
    ] = None
