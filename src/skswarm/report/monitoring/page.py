"""The page of ``monitor``. Its bars are HTML, so that a user's text stays text."""

from collections.abc import Sequence

from skswarm.evaluation.monitoring.comparison import LEVEL, Comparison
from skswarm.report.monitoring import labels, tables, text
from skswarm.report.monitoring.alarms import Alarm
from skswarm.report.page import render
from skswarm.report.wording import percent
from skswarm.rules.formats.text import format_measure
from skswarm.rules.model.base import SingleWinner


def monitoring_page(
    found: Comparison, alarms: Sequence[Alarm], compared: str, source: str | None
) -> str:
    lines = tables.lines(found, alarms)
    calibrations = {str(each.label): each.calibration for each in found.classes}
    if found.values is not None:
        calibrations = {"": found.values.calibration}
    return render(
        "monitoring.html",
        source=source,
        compared=compared,
        verdict=text.verdict(alarms),
        alarms=alarms,
        remarks=tables.remarks(found),
        columns=[line for line in lines if line.part == "column"],
        outputs={line.name: line for line in lines if line.part == "output"},
        cells=text.column_cells,
        score_name=labels.score_name(found.reference),
        training_share=labels.training_share,
        rules=tables.rule_rows(found),
        has_winners=isinstance(found.reference.model, SingleWinner),
        figures=tables.figures(found),
        n_labelled=tables.n_labelled(found),
        calibrations=calibrations,
        show=percent if found.values is None else format_measure,
        n_tests=found.n_tests,
        level=LEVEL,
    )
