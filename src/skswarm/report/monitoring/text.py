"""The printout of ``monitor``."""

from collections.abc import Callable, Iterator, Sequence

from skswarm.evaluation.monitoring.comparison import Comparison
from skswarm.report.monitoring import labels, tables
from skswarm.report.monitoring.alarms import Alarm
from skswarm.report.wording import count, one_line, percent, shortened
from skswarm.rules.formats.text import format_measure

_WIDEST_LABEL = 64
_PREDICTIONS = "output", "predictions"


def verdict(alarms: Sequence[Alarm]) -> str:
    return count(len(alarms), "alarm") if alarms else "No alarm"


def monitoring_text(found: Comparison, alarms: Sequence[Alarm], compared: str) -> str:
    lines = tables.lines(found, alarms)
    heading = f"{verdict(alarms)}: {compared}"
    blocks = [
        [heading, *(f"- {alarm.message}" for alarm in alarms), *tables.remarks(found)],
        _aligned(
            ["Column", "PSI", "By chance", "Missing", "In training", "Unseen", "Alarm"],
            [column_cells(line) for line in lines if line.part == "column"],
        ),
        _aligned(
            ["Output", "PSI", "By chance", "Alarm"],
            [
                [_output_name(found, line), *column_cells(line)[1:3], line.alarm]
                for line in lines
                if line.part == "output" and line.psi is not None
            ],
        ),
        _shares("Prediction", [b for line in lines if line[:2] == _PREDICTIONS for b in line.bins]),
        _aligned(
            ["Rule", "Rows", "In training", "Alarm"],
            [
                [f"{number} {own.label}", *_share_cells(own), "changed" * is_changed]
                for number, own, is_changed in tables.rule_rows(found)
            ],
        ),
        *_outcomes(found),
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def column_cells(line: tables.Line) -> list[str]:
    return [
        line.name,
        *("" if index is None else f"{index:.3f}" for index in (line.psi, line.chance_psi)),
        "" if line.missing is None else percent(line.missing),
        "" if line.missing_before is None else labels.training_share(line.missing_before),
        "" if line.unseen is None else percent(line.unseen),
        line.alarm,
    ]


def _output_name(found: Comparison, line: tables.Line) -> str:
    return f"score ({labels.score_name(found.reference)})" if line.name == "score" else line.name


def _share_cells(own: tables.Bin) -> list[str]:
    return [percent(own.now), labels.training_share(own.before)]


def _shares(title: str, bins: Sequence[tables.Bin]) -> list[str]:
    rows = [[each.label, *_share_cells(each), ""] for each in bins]
    return _aligned([title, "Rows", "In training", ""], rows)


def _outcomes(found: Comparison) -> Iterator[list[str]]:
    if not (figures := tables.figures(found)):
        return
    yield [
        f"Outcomes of {count(tables.n_labelled(found), 'row')}",
        *(f"{name}: {value}{f' ({other})' if other else ''}" for name, value, other in figures),
    ]
    show: Callable[[float], str]
    if found.values is not None:
        bins, show = found.values.calibration, format_measure
    else:  # The page has the calibration of several classes.
        bins, show = found.classes[0].calibration * (len(found.classes) == 1), percent
    rows = [
        [show(expected), show(seen.value), f"{show(seen.low)} to {show(seen.high)}", ""]
        for expected, seen in bins
    ]
    yield _aligned(["Predicted", "Observed", "95% interval", ""], rows)


def _aligned(header: list[str], rows: list[list[str]]) -> list[str]:
    """The first and the last cells are text, and the others numbers."""
    if not rows:
        return []
    cells = [header, *([shortened(one_line(row[0]), _WIDEST_LABEL), *row[1:]] for row in rows)]
    first, *widths, _ = (max(map(len, column)) for column in zip(*cells, strict=True))
    return [
        "  ".join([name.ljust(first), *map(str.rjust, numbers, widths), last]).rstrip()
        for name, *numbers, last in cells
    ]
