"""An audit as a table of text, for the printout and the page."""

from typing import NamedTuple

from skswarm.evaluation.audit import Audit
from skswarm.evaluation.audit_table import FEWEST_ROWS, AuditLine, audit_lines
from skswarm.evaluation.rule_study import RuleStudy, Study
from skswarm.report.wording import fine_percent, one_line, shortened
from skswarm.rules.formats.text import format_measure

_OF_NUMBERS = {
    "actual": "mean",
    "predicted": "mean prediction",
    "bias": "actual less predicted",
    "mae": "MAE",
}
_OF_CLASSES = {
    "error_rate": "errors",
    "expected": "expected",
    "observed_rate": "observed",
}
_OF_ONE_CLASS = {
    "predicted_rate": "predicted",
    "error_rate": "errors",
    "false_positive_rate": "false alarms",
    "false_negative_rate": "missed",
    "expected": "expected",
    "observed_rate": "observed",
}
_LONGEST_NAME = 40


class Cell(NamedTuple):
    value: str
    interval: str = ""
    differs: bool = False


class AuditTable(NamedTuple):
    name: str
    heads: list[str]
    lines: list[tuple[str, int, list[Cell]]]
    key: str
    findings: list[str]


def _heads(study: Study) -> dict[str, str]:
    if not isinstance(study, RuleStudy):
        return _OF_NUMBERS
    return _OF_CLASSES if study.positive is None else _OF_ONE_CLASS


def audit_tables(study: Study) -> list[AuditTable]:
    return [_table(study, audit) for audit in study.estimate.audits]


def audit_text(study: Study) -> list[str]:
    lines = []
    for table in audit_tables(study):
        rows = [["", "rows", *table.heads]]
        for name, n_rows, cells in table.lines:
            texts = (
                c.value + "*" * c.differs + f" ({c.interval})" * bool(c.interval) for c in cells
            )
            rows.append([shortened(one_line(name), _LONGEST_NAME), f"{n_rows:,}", *texts])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines += ["", f"Audit by {table.name!r}, on the same rows, with 95% intervals:"]
        for name, size, *rest in rows:
            start = "", name.ljust(widths[0]), size.rjust(widths[1])
            lines.append("  ".join([*start, *map(str.ljust, rest, widths[2:])]).rstrip())
        lines += table.findings
    return [*lines, _key(study)] if lines else []


def _table(study: Study, audit: Audit) -> AuditTable:
    heads = {name: head for name, head in _heads(study).items() if name in audit.measures}
    lines, of_numbers = audit_lines(audit), not isinstance(study, RuleStudy)
    findings = [
        "* differs from the other rows by more than chance, allowing for all these comparisons."
        if any(line.differs for line in lines)
        else "No group differs from the rest by more than chance. Wide intervals may hide a gap."
    ]
    if any("observed_rate" in line.differs for line in lines):
        findings.append("Beside observed, it marks the gap from expected.")
    if any(line.n_rows < FEWEST_ROWS for line in lines):
        findings.append(f"A group of under {FEWEST_ROWS} rows gets no figures.")
    shown = [(ln.name, ln.n_rows, [_cell(ln, m, of_numbers) for m in heads]) for ln in lines]
    return AuditTable(audit.name, list(heads.values()), shown, _key(study), findings)


def _cell(line: AuditLine, measure: str, of_numbers: bool) -> Cell:
    if (rate := line.measures[measure]) is None:
        return Cell("-")
    value, low, high = map(format_measure if of_numbers else fine_percent, rate)
    if measure in ("expected", "actual", "predicted"):
        return Cell(value, "", measure in line.differs)
    interval = f"{low} to {high}" if of_numbers else f"{low.removesuffix('%')}-{high}"
    return Cell(value, interval, measure in line.differs)


def _key(study: Study) -> str:
    if not isinstance(study, RuleStudy):
        return "Where actual less predicted is above zero, the model predicts too little."
    if study.positive is None:
        return (
            "Expected is the rate of errors that the probabilities foretell, beside the observed."
        )
    label = study.classes[study.positive]
    rates = (
        "Predicted, expected and observed are rates"
        if study.has_probabilities
        else "Predicted is the rate"
    )
    return (
        f"{rates} of {label!r}. "
        "False alarms are a share of the other rows, and missed a share of its own."
    )
