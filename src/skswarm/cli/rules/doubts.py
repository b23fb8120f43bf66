"""Notes on what may make an estimate too good to be true."""

from skswarm.cli.shared.console import note
from skswarm.cli.shared.fitting.steps import note_giveaways, note_stacked
from skswarm.evaluation.rule_study import RuleStudy, ValueStudy


def note_doubts(study: RuleStudy | ValueStudy) -> None:
    sample, estimate = study.sample, study.estimate
    names = [column.name for column in study.rules.source_columns]
    if study.links is not None:  # No label reaches a link column, however well it predicts.
        own = {column.name for column in study.links.model.columns_}
        return note_giveaways(sample, [name for name in names if name in own])
    note_giveaways(sample, names)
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
