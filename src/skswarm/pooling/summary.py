"""The one file that leaves a site."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from msgspec.structs import replace

from skswarm.core.data.parse_numbers import as_typed
from skswarm.io.model_file.records import Record
from skswarm.pooling.counts import Counts
from skswarm.pooling.documents import Document, checksum
from skswarm.pooling.plan import Plan
from skswarm.pooling.privacy import Noise, deviations

MAX_SUMMARIES = 1000
_LARGEST_COUNT = 1e11


class Privacy(Record, forbid_unknown_fields=True):
    epsilon: float
    delta: float
    protects: str  # "each row" or "each person"
    noise_multiplier: float


class CountTable(Record, forbid_unknown_fields=True):
    """``counts`` has a level of lists for each of ``of``, whose entries ``bins`` names."""

    of: tuple[str, ...]
    bins: tuple[tuple[str, ...], ...]
    counts: Any


class Summary(Document):
    """A site's noisy counts, with the plan that they follow. ``share`` makes one.

    ``save`` writes it as JSON, and ``Summary.load`` reads and checks it.
    """

    noun: ClassVar[str] = "summary"
    max_bytes: ClassVar[int] = 32 * 2**20

    privacy: Privacy
    site: str  # random, and the same for all summaries of one table
    checksum: str
    plan: Plan
    tables: tuple[CountTable, ...]

    @classmethod
    def of(cls, plan: Plan, privacy: Privacy, site: str, noisy: Sequence[np.ndarray]) -> Self:
        tables = (
            CountTable(names, bins, (counts.round(1) + 0.0).tolist())
            for (names, bins), counts in zip(_headings(plan), noisy, strict=True)
        )
        summary = cls(privacy, site, "", plan, tuple(tables))
        return replace(summary, checksum=checksum(summary))

    @property
    def noise(self) -> Noise:
        return deviations(self.plan, self.privacy.noise_multiplier)

    def counts(self) -> Counts:
        return Counts.of(self.plan, [np.array(t.counts, float) for t in self.tables], self.noise)

    def about(self) -> list[str]:
        privacy, noise = self.privacy, self.noise
        return [
            "All that this file says of the site's rows is in 'counts'. Every count has random",
            f"noise, with a standard deviation of {noise.target:.3g} for the target, "
            f"{noise.single:.3g} for a column",
            f"and {noise.pair:.3g} for a pair. That gives {privacy.protects} differential privacy",
            f"with epsilon {privacy.epsilon:g} and delta {privacy.delta:g}. "
            "All names and bins come from the plan,",
            "'site' is random, and 'checksum' is of the rest of this file.",
        ]

    def check(self) -> None:
        if checksum(replace(self, checksum="")) != self.checksum:
            raise ValueError("its contents do not match its checksum")
        self.plan.check()
        privacy = self.privacy
        if not (1e-4 < privacy.noise_multiplier < 1e9 and privacy.epsilon > 0):
            raise ValueError("its privacy is out of range")
        try:
            arrays = [np.array(table.counts, float) for table in self.tables]
        except (ValueError, TypeError, OverflowError):
            arrays = []
        if [array.shape for array in arrays] != self.plan.shapes:
            raise ValueError("its tables do not fit its plan")
        if not all(np.abs(array).max() < _LARGEST_COUNT for array in arrays):
            raise ValueError("a count is out of range")


def check_together(summaries: Mapping[str, Summary]) -> None:
    """Refuse, by their names, summaries that cannot be added up."""
    if not 0 < len(summaries) <= MAX_SUMMARIES:
        raise ValueError(f"Give from 1 to {MAX_SUMMARIES:,} summaries, not {len(summaries):,}.")
    plans = {name: summary.plan.fingerprint for name, summary in summaries.items()}
    usual = max(plans, key=lambda name: list(plans.values()).count(plans[name]))
    sites: dict[str, str] = {}
    for name, summary in summaries.items():
        if plans[name] != plans[usual]:
            difference = _difference(summary.plan, summaries[usual].plan)
            raise ValueError(f"{name} follows another plan than {usual}: {difference}.")
        if (other := sites.setdefault(summary.site, name)) != name:
            is_copy = summary.checksum == summaries[other].checksum
            same = "are the same summary" if is_copy else "are summaries of the same table"
            raise ValueError(f"{other} and {name} {same}. Give each site's once.")


def _difference(one: Plan, other: Plan) -> str:
    if one.target != other.target:
        return "their targets differ"
    shared = [column for column in one.columns if column in other.columns]
    unshared = [column for column in (*one.columns, *other.columns) if column not in shared]
    return f"they differ in the column {unshared[0].name!r}" if unshared else "their columns differ"


def _headings(plan: Plan) -> list[tuple[tuple[str, ...], tuple[tuple[str, ...], ...]]]:
    target, columns = plan.target, plan.columns
    outcomes = tuple(map(as_typed, target.classes)) if target.classes else ("low", "high")
    own = outcomes if target.classes else ("low", "middle", "high")
    joined = [tuple(column.pair_bin_names()) for column in columns]
    return [
        ((target.name,), ((*own, "(other or missing)"),)),
        *(((target.name, c.name), (outcomes, tuple(c.bin_names()))) for c in columns),
        *(
            ((target.name, columns[i].name, columns[j].name), (outcomes, joined[i], joined[j]))
            for i, j in plan.pairs
        ),
    ]
