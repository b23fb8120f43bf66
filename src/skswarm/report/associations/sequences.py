"""Sequence rules as an HTML report, and as CSV."""

from collections.abc import Iterator
from typing import Any

from skswarm.report.associations.page import rules_and_search, rules_csv
from skswarm.report.page import render
from skswarm.rules.associations.sequences.model import SequenceRules

_SETTINGS = (
    *("case", "event", "time", "consequent", "min_gap", "max_gap", "max_steps", "max_rules"),
    *("max_len", "min_support", "min_confidence", "max_overlap", "significance", "random_state"),
)


def sequence_page(model: Any, source: str) -> str:
    """``source`` is the log's name."""
    return render("sequences.html", source=source, **rules_and_search(model, _SETTINGS))


def page_of_rows(model: Any, X: Any, y: Any, name: str) -> str:
    """The rules hold their own counts, and need no rows."""
    return sequence_page(model, name)


def sequence_csv(rules: SequenceRules) -> Iterator[str]:
    """Several events are joined as they are printed."""
    left = [r.antecedent[0] if len(r.antecedent) == 1 else r.antecedent_text for r in rules]
    return rules_csv(left, [rule.consequent for rule in rules], rules.measures())
