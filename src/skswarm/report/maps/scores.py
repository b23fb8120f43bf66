"""A map's confidence, stability and outlier scores in words, for the terminal and the page."""

from typing import Any, NamedTuple

import numpy as np

from skswarm.core.data.table import Column, Table, format_date, from_seconds
from skswarm.core.data.vectors import column_numbers
from skswarm.core.messages import listing
from skswarm.maps.fitted_map import OUTLIER
from skswarm.maps.swarm.scores.estimator import NO_SCORES, ScoredMap
from skswarm.maps.swarm.scores.outliers import NO_REASON, TableScorer
from skswarm.report.wording import count, percent, shortened

# Hennig's guide: a valid cluster reaches 0.75, and one of 0.5 or less has dissolved.
STABLE = 0.75
_UNSURE = 0.8
_N_PRINTED, _N_ON_PAGE = 5, 10
_LONGEST_TEXT = 60


class Reason(NamedTuple):
    column: str
    value: str | None = None
    alike: str | None = None  # what the nearest rows typically hold instead


class UnusualRow(NamedTuple):
    number: int  # from 1
    names: list[str]
    cluster: int
    score: float
    reasons: list[Reason]


def has_scores(model: Any) -> bool:
    return hasattr(model, "_scores")


def cluster_trust(model: Any) -> dict[int, str]:
    """Each cluster's stability and its rows' mean confidence, if it has a rival."""
    if not has_scores(model) or model.n_clusters_ < 2:
        return {}
    groups, stability = model.labels_ - OUTLIER, model._scores.stability
    sizes, sums = np.bincount(groups)[1:], np.bincount(groups, model.probabilities_)[1:]
    return {
        cluster: ("" if stability is None else f"stability {stability[cluster]:.2f}, ")
        + f"mean confidence {sums[cluster] / sizes[cluster]:.2f}"
        for cluster in np.flatnonzero(sizes).tolist()
    }


def trust_sentences(model: Any) -> list[str]:
    if not has_scores(model):
        return [NO_SCORES] * isinstance(model, ScoredMap)
    if model.n_clusters_ < 2:
        return []
    sentences = []
    if (stability := model._scores.stability) is not None:
        if weak := np.flatnonzero(stability.round(2) < STABLE).tolist():
            subject = "Cluster {} does" if len(weak) == 1 else "Clusters {} do"
            sentences.append(
                f"{subject.format(listing(weak))} not come back reliably when half of the rows "
                f"are clustered again (stability below {STABLE})."
            )
        else:
            sentences.append(
                "Every cluster comes back when half of the rows are clustered again "
                f"(stability {stability.min():.2f} at the least)."
            )
    if n_unsure := np.count_nonzero((model.probabilities_ < _UNSURE) & (model.labels_ != OUTLIER)):
        sentences.append(
            f"The confidence is below {_UNSURE} for {count(n_unsure, 'row')} "
            f"({percent(n_unsure / len(model.labels_))})."
        )
    return sentences


def unusual_lines(model: Any) -> list[str]:
    """For ``skswarm show``, with a blank line before them."""
    if not (rows := unusual_rows(model, most=_N_PRINTED)):
        return []
    return ["", "The most unusual rows, by outlier score (1 is typical):"] + [
        f"Row {row.number:,}: {row.score:.3g}"
        + f", by {listing([reason.column for reason in row.reasons])}" * bool(row.reasons)
        for row in rows
    ]


def unusual_rows(
    model: Any, table: Table | None = None, names: Table | None = None, most: int = _N_ON_PAGE
) -> list[UnusualRow]:
    """The highest scores. With the training ``table``, the reasons have their values."""
    if not has_scores(model):
        return []
    scorer, (scores, reasons) = model._scores.scorer, model._scores.rows.unusual
    rows = np.argsort(-scores, kind="stable")[:most]
    if table is not None and isinstance(scorer, TableScorer):
        table = table.take(rows)
        why = [
            [_reason(scorer.columns[c], table, i, alike[:, c]) for c in own if c != NO_REASON]
            for i, (own, alike) in enumerate(zip(reasons[rows], scorer.alike(table), strict=True))
        ]
    else:
        why = [[Reason(name) for name in own if name] for own in model._names_of(reasons[rows])]
    return [
        UnusualRow(row + 1, _names(names, row), int(model.labels_[row]), float(scores[row]), own)
        for row, own in zip(rows.tolist(), why, strict=True)
    ]


def score_columns(model: Any) -> list[tuple[Column, np.ndarray]]:
    """What the page's rows can be coloured by."""
    if not has_scores(model):
        return []
    scores = {"confidence": model.probabilities_, "outlier score": model.outlier_scores_}
    return [(Column(name, "numeric"), cells.round(2)) for name, cells in scores.items()]


def _names(names: Table | None, row: int) -> list[str]:
    columns = () if names is None else names.columns
    return [
        _spelled(c, column_numbers(names.take(slice(row, row + 1)), c)[0]) for c in columns if names
    ]


def _reason(column: Column, table: Table, row: int, theirs: np.ndarray) -> Reason:
    found = table.column(column.name)[0]
    value = _spelled(found, column_numbers(table, found)[row])
    theirs = theirs[~np.isnan(theirs) & (theirs != column_numbers(table, column)[row])]
    if not len(theirs):
        return Reason(column.name, value)
    if column.kind == "nominal":
        codes, counts = np.unique(theirs, return_counts=True)
        return Reason(column.name, value, _spelled(column, codes[counts.argmax()]))
    return Reason(column.name, value, _spelled(column, np.quantile(theirs, 0.5, method="lower")))


def _spelled(column: Column, cell: float) -> str:
    if np.isnan(cell):
        return ""
    if column.is_categorical:
        return shortened(str(column.categories[int(cell)]), _LONGEST_TEXT)
    if column.kind == "date":
        return format_date(from_seconds(round(cell)))
    return f"{cell:,.0f}" if 1e5 <= abs(cell) < 1e15 else f"{cell:.6g}"
