"""The changes that are beyond chance, each with its likeliest cause."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from skswarm.core.messages import listing
from skswarm.evaluation.monitoring.comparison import Comparison
from skswarm.evaluation.monitoring.shifts import ColumnShift, Shift
from skswarm.report.monitoring import labels
from skswarm.report.wording import percent, shortened
from skswarm.rules.formats.text import format_measure
from skswarm.rules.model.base import SingleWinner
from skswarm.rules.model.gross_changes import unit_change

_EMPTIED = 0.99
_CLEAR_SHIFT = 0.25  # standard deviations


class Alarm(NamedTuple):
    """``part`` is "column", "output" or "outcome", and ``name`` says which one."""

    part: str
    name: str
    cause: str
    message: str


def alarms(found: Comparison) -> Iterator[Alarm]:
    for shift in found.columns:
        for cause, text in _of_column(found, shift):
            yield Alarm("column", shift.own.name, cause, f"Column {shift.own.name!r} {text}")
    yield from _of_outputs(found)
    yield from _of_outcomes(found)


def changed_rules(found: Comparison) -> list[bool]:
    return [found.is_alarm(p_value * len(found.rules.now)) for p_value in found.rules.p_values]


def _against(before: float, now: float, of: str = "the rows") -> str:
    then = percent(before) if before else "few or none"
    return f"{percent(now)} of {of}, against {then} in training."


def _of_column(found: Comparison, shift: ColumnShift) -> Iterator[tuple[str, str]]:
    if found.is_alarm(shift.missing_p_value):
        before, now = shift.missing
        yield "emptied" if now >= _EMPTIED else "missing", f"is empty in {_against(before, now)}"
    is_shifted = found.is_alarm(shift.values_p_value)
    if shift.column.is_categorical:
        yield from _of_categories(shift, is_shifted, found.is_alarm(shift.unseen_p_value))
    elif (factor := shift.unit_factor(is_shifted)) is not None:
        yield "unit", unit_change(factor)
    elif is_shifted:
        yield _of_numbers(shift)


def _of_categories(
    shift: ColumnShift, is_shifted: bool, has_unseen: bool
) -> Iterator[tuple[str, str]]:
    if not (is_shifted or has_unseen):
        return
    (newcomers, share), gone = shift.newcomers(), shift.vanished()
    lost = float(shift.whole.before[gone].sum())
    if gone and newcomers and share >= lost / 2:
        known = [value for position in gone if (value := shift.bin_values[position]) is not None]
        old = "a category" if len(gone) == 1 else f"{len(gone)} categories"
        text = (
            f"has {listing(newcomers, 4)} in {percent(share)} of the rows, and has lost "
            f"{listing(known, 4) if len(known) == len(gone) else old}, which had {percent(lost)} "
            "in training. It looks renamed."
        )
        yield "renamed", text
    elif has_unseen:
        text = f"has values that training did not see, in {percent(share)} of the rows"
        yield "unseen", f"{text}: {listing(newcomers, 4)}."
    else:
        yield "mix", f"has another mix: {_category_change(shift, 'the values')}"


def _category_change(shift: ColumnShift, of: str) -> str:
    present = _present(shift)
    position = _most_changed(present, slice(-1))
    value = shift.bin_values[position]
    name = "one category" if value is None else repr(value)
    return f"{name} is {_against(present.before[position], present.now[position], of)}"


def _of_numbers(shift: ColumnShift) -> tuple[str, str]:
    present = _present(shift)
    gaps, position = present.gaps, _most_changed(present)
    cut, mean = int(abs(gaps).argmax()), shift.mean_shift
    way = ("down", "up") if shift.column.kind != "date" else ("earlier", "later")
    crosses = gaps.max() * gaps.min() < -(gaps[cut] ** 2) / 3
    if (crosses and abs(mean) >= _CLEAR_SHIFT) or abs(gaps[cut]) < abs(mean) / 10:
        return "shift", f"has shifted {way[mean > 0]} by about {abs(mean):.1f} standard deviations."
    if crosses:
        shares = _against(present.before[position], present.now[position], "the values")
        label = labels.bin_labels(shift)[position]
        return "shape", f"has another shape: the bin {label} has {shares}"
    before, now = (float(shares[cut + 1 :].sum()) for shares in (present.before, present.now))
    where = labels.above(shift, labels.cut_labels(shift)[cut])
    text = f"{percent(now)} of the values are {where}, against {percent(before)} in training."
    return "shift", f"has shifted {way[int(gaps[cut] > 0)]}: {text}"


def _present(shift: ColumnShift) -> Shift:
    assert shift.present is not None
    return shift.present


def _most_changed(shift: Shift, bins: slice = slice(None)) -> int:
    """The surest change or, of those that are as sure as can be, the largest."""
    sureness = np.maximum(shift.p_values[bins], 1e-12)
    return int(np.lexsort((-abs(shift.now - shift.before)[bins], sureness))[0])


def _of_outputs(found: Comparison) -> Iterator[Alarm]:
    if found.is_alarm(found.score.values_p_value):
        cause, text = _of_numbers(found.score)
        name = labels.score_name(found.reference)
        yield Alarm("output", "score", cause, f"The score ({name}) {text}")
    if (predictions := found.predictions) and found.is_alarm(predictions.values_p_value):
        text = f"The prediction {_category_change(predictions, 'the rows')}"
        yield Alarm("output", "predictions", "mix", text)
    if n_changed := sum(changed_rules(found)):
        model, rules = found.reference.model, found.rules
        worst = _most_changed(rules)
        shares = _against(rules.before[worst], rules.now[worst])
        if isinstance(model, SingleWinner):
            text = f"Rule {worst} decides {shares}"
        else:
            text = (
                f"The line ({shortened(labels.rule_labels(model)[worst], 80)}) scores in {shares}"
            )
        others = {1: "", 2: " Another has changed too."}
        text += others.get(n_changed, f" {n_changed - 1} others have changed too.")
        yield Alarm("output", "rules", "mix", text)


def _of_outcomes(found: Comparison) -> Iterator[Alarm]:
    for each in found.classes:
        name = str(each.label)
        if found.is_alarm(each.calibration_p_value):
            text = f"The class {each.label!r} is {percent(each.rate.value)} of the outcomes"
            text += f", where the model expects {percent(each.expected)}."
            yield Alarm("outcome", name, "calibration", text)
        if each.before and each.auc and found.is_alarm(each.auc_p_value):
            text = f"has fallen to {each.auc.value:.3f}, from {each.before.auc:.3f} in training."
            yield Alarm("outcome", name, "auc", f"The AUC of {each.label!r} {text}")
    if (values := found.values) is None or values.before is None:
        return
    if found.is_alarm(values.calibration_p_value):
        way = "above" if values.bias > 0 else "below"
        text = f"The outcomes are {format_measure(abs(values.bias))} {way} the predictions"
        yield Alarm("outcome", "errors", "calibration", f"{text}, on average.")
    if found.is_alarm(values.error_p_value):
        now, before = map(format_measure, (values.errors.mae, values.before.mae))
        text = f"The mean absolute error has grown to {now}, from {before} on the training rows."
        yield Alarm("outcome", "errors", "error", text)
