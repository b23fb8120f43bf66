"""The rows of the tables that the printout, the frame and the page share."""

from collections.abc import Sequence
from typing import NamedTuple

from skswarm.core.messages import listing
from skswarm.evaluation.monitoring.comparison import Comparison
from skswarm.evaluation.monitoring.shifts import ColumnShift, Shift
from skswarm.report.monitoring import labels
from skswarm.report.monitoring.alarms import Alarm, changed_rules
from skswarm.report.wording import count, percent
from skswarm.rules.formats.text import format_measure
from skswarm.rules.model.base import SingleWinner


class Bin(NamedTuple):
    label: str
    before: float
    now: float


class Line(NamedTuple):
    """A column or an output. A figure that does not apply is None."""

    part: str
    name: str
    psi: float | None
    chance_psi: float | None
    missing_before: float | None
    missing: float | None
    unseen: float | None
    alarm: str
    bins: list[Bin]


def lines(found: Comparison, alarms: Sequence[Alarm]) -> list[Line]:
    def line(part: str, name: str, shift: Shift | None, own: ColumnShift | None) -> Line:
        causes = ", ".join(a.cause for a in alarms if (a.part, a.name) == (part, name))
        psi, chance_psi = (shift.psi, shift.chance_psi) if shift else (None, None)
        before, now = own.missing if own and part == "column" else (None, None)
        unseen, bins = (own.unseen, _bins(own)) if own else (None, [])
        return Line(part, name, psi, chance_psi, before, now, unseen, causes, bins)

    outputs = {"score": found.score, "predictions": found.predictions}
    has_winners = isinstance(found.reference.model, SingleWinner)
    return [
        *(line("column", each.own.name, each.whole, each) for each in found.columns),
        *(line("output", name, each.whole, each) for name, each in outputs.items() if each),
        line("output", "rules", found.rules if has_winners else None, None),
    ]


def _bins(shift: ColumnShift) -> list[Bin]:
    every = map(
        Bin, labels.bin_labels(shift), shift.whole.before.tolist(), shift.whole.now.tolist()
    )
    return [each for each in every if each.before or each.now]


def rule_rows(found: Comparison) -> list[tuple[int, Bin, bool]]:
    """Each rule's number and shares, and whether they changed. A card's start has every row."""
    model, rules = found.reference.model, found.rules
    bins = map(Bin, labels.rule_labels(model), rules.before.tolist(), rules.now.tolist())
    rows = list(zip(range(len(model)), bins, changed_rules(found), strict=True))
    return rows if isinstance(model, SingleWinner) else rows[1:]


def figures(found: Comparison) -> list[tuple[str, str, str]]:
    """Of the outcomes: each measure's name, its value, and what to hold it against."""
    rows = []
    for each in found.classes:
        if (auc := each.auc) is not None:
            remark = f"95% interval {auc.low:.3f} to {auc.high:.3f}"
            remark += f"; {each.before.auc:.3f} on the training rows" if each.before else ""
            rows.append((f"AUC of {each.label}", f"{auc.value:.3f}", remark))
        expected = f"the model expects {percent(each.expected)}"
        rows.append((f"Rate of {each.label}", percent(each.rate.value), expected))
    if (values := found.values) is None:
        return rows
    measures = {"RMSE": "rmse", "Mean absolute error": "mae", "Actual less predicted": "bias"}
    for name, key in measures.items():
        now = values.bias if key == "bias" else getattr(values.errors, key)
        before = values.before and format_measure(getattr(values.before, key))
        rows.append((name, format_measure(now), f"{before} on the training rows" if before else ""))
    return rows if (r2 := values.errors.r2) is None else [*rows, ("R²", f"{r2:.3f}", "")]


def n_labelled(found: Comparison) -> int:
    labelled = found.new.labelled
    measured = labelled and (labelled.scores or labelled.errors)
    return measured.n_rows if measured else 0


def compared(found: Comparison, source: str | None, reference: str | None) -> str:
    """Which rows are held against which."""
    profile, new = found.reference.profile, count(found.new.n_rows, "row")
    old = f"{profile.n_table:,} " + (f"rows of {reference}" if reference else "training rows")
    if profile.n_rows < profile.n_table:
        old = f"a sample of the {old}"
    elif profile.tolerance:
        old = f"an estimate of the {old}"
    return f"{new} of {source}, against {old}." if source else f"{new}, against {old}."


def remarks(found: Comparison) -> list[str]:
    new, said = found.new, []
    if new.strangers and (strangers := new.strangers.commonest()):
        said.append(
            f"Outcomes that are none of the model's classes are left out: {listing(strangers)}."
        )
    if found.reference.profile.is_weighted and not new.n_weighted:
        said.append(
            "The training rows were weighted, and these are not. If they too stand for unequal "
            "amounts, give their weights."
        )
    return said
