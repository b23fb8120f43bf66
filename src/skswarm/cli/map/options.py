"""The options of ``skswarm map``."""

# ruff: noqa: RUF009  # `flag` makes a field

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from skswarm.cli.shared.arguments import options as shared
from skswarm.cli.shared.arguments.options import flag, repeated, switch
from skswarm.cli.shared.fitting.streams import Stream
from skswarm.kinds import methods


@dataclass(frozen=True, kw_only=True)
class MapOptions:
    data: shared.Data
    label: str | None = flag(
        "COLUMN", "Colour by this column, or by a .cls file; it is not mapped."
    )
    output: shared.ModelOutput = None
    report: shared.Report = None
    rows: Path | None = flag("FILE", "Write the rows' clusters to this CSV or .cls file.")
    rules: Sequence[Path] = repeated(
        "FILE", "Write rules that give rows their clusters: a model file, .sql or .txt."
    )
    animation: Path | None = flag("FILE", "Write the sorting as a GIF.")
    stream: Stream = None
    keep: Sequence[str] = repeated("COLUMN", "Copy this column to the output.")
    text: Sequence[str] = repeated("COLUMN", "Map the topics of this column of free text.")
    method: str = flag("NAME", f"One of {', '.join(methods('map'))}.", "swarm")
    clusters: int | None = flag("N", "How many; by default it is found.", min=1)
    dissimilarities: bool = switch("DATA is a square matrix of dissimilarities.")

    @property
    def label_file(self) -> Path | None:
        is_file = self.label and self.label.lower().endswith((".cls", ".cls.gz"))
        return Path(str(self.label)) if is_file else None


@dataclass(frozen=True, kw_only=True)
class ConstraintOptions:
    partial_labels: str | None = flag(
        "COLUMN", "Known labels, which guide the map; empty is unknown."
    )
    must_link: Path | None = flag("FILE", "Pairs of rows that share a cluster.")
    cannot_link: Path | None = flag("FILE", "Pairs of rows that are in different clusters.")
    id: str | None = flag("COLUMN", "Pairs name rows by this column, not by number from 1.")
    soft: bool = switch("The data may overrule labels and pairs.")
    max_size_ratio: float | None = flag(
        "RATIO", "Bound the largest cluster's size over the smallest's."
    )
    min_separation: float | None = flag(
        "DISTANCE", "Rows nearer than this, once scaled, share a cluster."
    )
