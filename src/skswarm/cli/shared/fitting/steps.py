"""The steps that every command takes to fit a model."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from skswarm.cli.shared.console import note, progress_bar
from skswarm.core.data.table import Column, Table
from skswarm.core.jit.compiling import on_first_compile
from skswarm.core.messages import listing
from skswarm.evaluation.giveaways import giveaways
from skswarm.evaluation.panels import stacked_subjects
from skswarm.evaluation.sample import Sample, ValueSample
from skswarm.evaluation.screening import unusable_columns


def screen(
    table: Table, wanted: Collection[str], counts: np.ndarray | None = None
) -> dict[str, str]:
    """The columns to ignore, with the reasons, which are also noted. ``wanted`` ones stay."""
    others = table.select(name for name in table.names if name not in wanted)
    ignored = unusable_columns(others, counts)
    note_ignored(ignored)
    return ignored


def note_ignored(ignored: dict[str, str]) -> None:
    for reason in dict.fromkeys(ignored.values()):
        names = [name for name in ignored if ignored[name] == reason]
        note(f"Ignored {listing(names)}: {reason}. To overrule this, pass --use COLUMN.")


def note_giveaways(sample: Sample | ValueSample, names: Sequence[str], where: str = "") -> None:
    for name in giveaways(sample, names):
        note(
            f"{name!r} alone gives the target away{where}. If it is not known until the target "
            "is, the result is too good to be true: leave it out with --ignore."
        )


def note_stacked(sample: Sample | ValueSample, remedy: str, where: str = "") -> None:
    if n := stacked_subjects(sample):
        note(
            f"Rows that are {n:,} apart{where} are much alike, as if the same {n:,} subjects were "
            f"listed again and again. If so, random folds flatter any model: {remedy}."
        )


def learnable(table: Table, names: Sequence[str], otherwise: str) -> Table:
    """The named columns. ``otherwise`` says what follows if there are none."""
    if names:
        return table.select(names)
    note(f"No column is left to learn from, so {otherwise}.")
    # A learner refuses a table without columns, and can make nothing of a blank one.
    blank = Column(table.names[0], "numeric"), np.full(len(table), np.nan)
    return Table.of([blank], len(table))


def noting_compilation() -> AbstractContextManager[None]:
    return on_first_compile(
        lambda: note("Compiling the search. Only the first run waits for this.")
    )


def fit(model: Any, *data: Any, is_batch: bool = False, **known: Any) -> None:
    """Fit in view of the user, who also learns of a first compilation and of a search cut short."""
    reports = "callback" in model.get_params(deep=False)
    with noting_compilation(), progress_bar("Searching") as advance:
        if reports:
            model.set_params(callback=lambda state: advance(state.iteration, state.max_iter))
        (model.partial_fit if is_batch else model.fit)(*data, **known)
    if reports:
        model.set_params(callback=None)
    if getattr(model, "stop_reason_", None) == "max_time":
        note(
            f"The search stopped at its time limit (max_time={model.max_time:g} seconds), "
            "so another run may give another result."
        )
