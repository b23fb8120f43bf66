"""Notes on what may make an estimate too good to be true."""

from skswarm.cli.shared.console import note
from skswarm.cli.shared.fitting.steps import note_giveaways, note_stacked
from skswarm.evaluation.rule_study import RuleStudy, ValueStudy


def note_doubts(study: RuleStudy | ValueStudy) -> None:
    sample, estimate = study.sample, study.estimate
    note_giveaways(sample, [column.name for column in study.rules.source_columns])
    # A cluster's sample has lost the distances between its rows.
    if estimate.source not in ("cross-validation", "holdout") or study.counted is not None:
        return
    if (time := estimate.time) is None:
        if estimate.group is None:
            note_stacked(sample, "give --group a column that names the subjects")
    elif sample.aside.roles.time is None and sample.X.column(time)[0].kind != "date":
        note(
            f"The model uses {time!r}, which is taken to say when a row was observed. If it says "
            "how long the row was followed, it is not known in advance: leave it out with --ignore."
        )
