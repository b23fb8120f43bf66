"""Sequence rules as an HTML report, and as CSV."""

from collections.abc import Iterator
from typing import Any

from skswarm.report.associations.page import rules_csv, tested_levels
from skswarm.report.page import render
from skswarm.rules.associations.sequences.model import SequenceRules

_SETTINGS = (
    *("case", "event", "time", "consequent", "min_gap", "max_gap", "max_steps", "max_rules"),
    *("max_len", "min_support", "min_confidence", "max_overlap", "significance", "random_state"),
)


def sequence_page(model: Any, source: str) -> str:
    """``source`` is the log's name."""
    if isinstance(model, SequenceRules):  # Without their miner, the search is not known.
        search: dict[str, Any] = {"model": None, "settings": [], "levels": []}
        return render("sequences.html", rules=model, source=source, **search)
    parameters = model.get_params()
    return render(
        "sequences.html",
        model=model,
        rules=model.rules_,
        source=source,
        settings=[(name, parameters[name]) for name in _SETTINGS if parameters[name] is not None],
        levels=tested_levels(model),
    )


def page_of_rows(model: Any, X: Any, y: Any, name: str) -> str:
    """The rules hold their own counts, and need no rows."""
    return sequence_page(model, name)


def sequence_csv(rules: SequenceRules) -> Iterator[str]:
    """Several events are joined as they are printed."""
    left = [r.antecedent[0] if len(r.antecedent) == 1 else r.antecedent_text for r in rules]
    return rules_csv(left, [rule.consequent for rule in rules], rules.measures())
