"""Association rules as an HTML report, and as CSV."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from skswarm.core.data.table import Column, Table
from skswarm.io.tables.writing.csv_output import csv_chunks
from skswarm.report.page import render
from skswarm.rules.associations.model import AssociationRules, Item, format_item, label

_SETTINGS = (
    *("consequent", "max_rules", "max_len", "min_support", "min_confidence", "max_overlap"),
    *("rank_by", "significance", "max_bins", "random_state"),
)


def association_page(model: Any, source: str, ignored: Mapping[str, str]) -> str:
    """``source`` is the data file's name, and ``ignored`` says why columns were left out."""
    found = rules_and_search(model, _SETTINGS)
    return render("associations.html", source=source, label=label, ignored=ignored, **found)


def rules_and_search(model: Any, settings: Sequence[str]) -> dict[str, Any]:
    """What a page shows of a miner, or of its rules, whose search is then not known.

    ``levels`` has each length of rule, how many there are, and the p-value that they must reach.
    """
    if not hasattr(model, "rules_"):
        return {"model": None, "rules": model, "settings": [], "levels": []}
    parameters = model.get_params()
    levels = enumerate(zip(model.n_candidates_, model.critical_values_, strict=True), 2)
    return {
        "model": model,
        "rules": model.rules_,
        "settings": [(name, parameters[name]) for name in settings if parameters[name] is not None],
        "levels": [(length, _rounded(n), critical) for length, (n, critical) in levels if n],
    }


def page_of_rows(model: Any, X: Any, y: Any, name: str) -> str:
    """The rules hold their own counts, and need no rows."""
    return association_page(model, name, {})


def association_csv(rules: AssociationRules) -> Iterator[str]:
    """The frame's columns. Several items are joined as they are printed."""

    def joined(items: Sequence[Item]) -> Any:
        return label(items[0]) if len(items) == 1 else " AND ".join(map(format_item, items))

    left = [joined(rule.antecedent) for rule in rules]
    return rules_csv(left, [joined([rule.consequent]) for rule in rules], rules.measures())


def rules_csv(left: list[Any], right: list[Any], measures: dict[str, np.ndarray]) -> Iterator[str]:
    sides = {"antecedents": tuple(left), "consequents": tuple(right)}
    columns = [(Column(n, "nominal", texts), np.arange(len(left))) for n, texts in sides.items()]
    columns += [(Column(n, "numeric"), values.astype(float)) for n, values in measures.items()]
    return csv_chunks(Table.of(columns, len(left)))


def _rounded(number: float) -> str:
    return f"{number:,.0f}" if number < 1e12 else f"{number:.2e}"
