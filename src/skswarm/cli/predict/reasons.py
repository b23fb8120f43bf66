"""The columns that ``--reasons`` adds to a rule model's predictions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from skswarm.cli.shared.console import note
from skswarm.cli.shared.tables.row_output import refuse_clashes
from skswarm.core.data.table import Table, TypedCells
from skswarm.rules.model.base import RuleModel
from skswarm.rules.model.reasons import MAX_REASONS, reason_names
from skswarm.rules.model.scorecard import ClassScorecard, Scorecard

Explainer = Callable[[Table], list[TypedCells]]


def explainer(
    model: Any, n_reasons: int, typed_class: str | None, keep: Sequence[str]
) -> Explainer:
    """Check the options before any row is read."""
    if not isinstance(model, RuleModel):
        raise ValueError("--reasons is for rules and scorecards, and this model is neither.")
    if not 1 <= n_reasons <= MAX_REASONS:
        raise ValueError(f"--reasons must be from 1 to {MAX_REASONS}, not {n_reasons}.")
    refuse_clashes(keep, reason_names(n_reasons))
    options = {}
    if typed_class is not None:
        if not isinstance(model, ClassScorecard):
            raise ValueError("--reasons-for is for a scorecard of classes. Leave it out.")
        from skswarm.cli.shared.tables.labelled import find_class  # slow to import

        position = find_class(typed_class, model.classes, "--reasons-for")
        options["label"] = model.classes.tolist()[position]
    if isinstance(model, Scorecard) and model.policy.averages() is None and len(model) > 1:
        note(
            "This card has not been counted on any rows, so its reasons are not set against an "
            "average. Count it with skswarm scorecard --score, or recount(X, y) in Python."
        )
    return _Explainer(model, n_reasons, options)


@dataclass(frozen=True)
class _Explainer:
    model: RuleModel
    n_reasons: int
    options: dict[str, Any]

    def __call__(self, table: Table) -> list[TypedCells]:
        return self.model._explained(table, self.n_reasons, **self.options).columns()
