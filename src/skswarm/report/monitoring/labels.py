"""What the bins, the score and the rules are called."""

from itertools import pairwise
from typing import Any

from skswarm.core.data.table import format_date, from_seconds
from skswarm.evaluation.monitoring.counts import Reference
from skswarm.evaluation.monitoring.shifts import ColumnShift
from skswarm.report.wording import percent
from skswarm.rules.formats.text import format_number
from skswarm.rules.model.base import ClassModel, SingleWinner
from skswarm.rules.model.profile import FEWEST_ROWS
from skswarm.rules.profiling import has_points

UNNAMED = "(a category that the model does not name)"
FEW = f"<{FEWEST_ROWS} rows"


def training_share(share: float) -> str:
    return percent(share) if share else FEW


def cut_labels(shift: ColumnShift) -> list[str]:
    if shift.column.kind == "date":
        return [format_date(from_seconds(cut)) for cut in shift.own.cuts]
    return list(map(format_number, shift.own.cuts))


def above(shift: ColumnShift, cut: str) -> str:
    return f"{cut} or later" if shift.column.kind == "date" else f"above {cut}"


def bin_labels(shift: ColumnShift) -> list[str]:
    """The last is that of the missing cells."""
    if shift.column.is_categorical:
        values = (UNNAMED if value is None else str(value) for value in shift.bin_values)
        return [*values, "(rare or new)", "(missing)"]
    if not (cuts := cut_labels(shift)):
        return ["any value", "(missing)"]
    first = f"before {cuts[0]}" if shift.column.kind == "date" else f"up to {cuts[0]}"
    form = "[{}, {})" if shift.column.kind == "date" else "({}, {}]"
    middle = (form.format(*ends) for ends in pairwise(cuts))
    return [first, *middle, above(shift, cuts[-1]), "(missing)"]


def score_name(reference: Reference) -> str:
    if not isinstance(reference.model, ClassModel):
        return "prediction"
    if has_points(reference.model):
        return "points"
    label = reference.profile.label
    return "highest probability" if label is None else f"probability of {label}"


def rule_labels(model: Any) -> list[str]:
    tests = [" AND ".join(each) for each in model.policy.antecedents()]
    if not isinstance(model, SingleWinner):
        return tests
    answers = (" ".join(parts) for parts in model.plain_answers())
    return [
        f"IF {test} THEN {answer}" if test else f"ELSE {answer}"
        for test, answer in zip(tests, answers, strict=True)
    ]
