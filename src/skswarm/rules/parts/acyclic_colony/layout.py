"""Laying AntMiner+'s graph out for the rows that remain."""

from typing import Any

import numpy as np

from skswarm.rules.parts.coverage import COLUMN, START, TAG, count_bins
from skswarm.rules.parts.judging import Problem
from skswarm.rules.parts.layers import FIRST_COLUMN, N_EXPONENTS, Layers, fill_appeals
from skswarm.rules.parts.run import Run

MAX_EDGES = 2**25


def lay_out(run: Run, problem: Problem, signs: np.ndarray, damping: float) -> Layers | None:
    """The graph for the remaining rows, if they leave anything to choose."""
    labels = np.flatnonzero(problem.totals) if problem.label < 0 else np.array([problem.label])
    labels = labels[labels != problem.barred]
    groups = [g for column in range(len(signs)) for g in _column_layers(run, problem, column)]
    if not groups or not len(labels):
        return None
    sizes = np.array([N_EXPONENTS, N_EXPONENTS, len(labels), *(len(g[0]) for g in groups)])
    first_edge = np.cumsum([0, *(np.append(1, sizes[:-1]) * sizes)])
    if first_edge[-1] > MAX_EDGES:
        raise ValueError(
            f"The graph would have {first_edge[-1]:,} edges, and the limit is {MAX_EDGES:,}. "
            "Leave out columns with many categories, or raise min_samples_rule."
        )
    n_leading = sizes[:FIRST_COLUMN].sum()
    terms = np.vstack([np.full((n_leading, TAG + 1), -1), *(g[0] for g in groups)])
    terms[:, TAG] = np.arange(len(terms))
    counts = np.vstack([np.zeros((n_leading, len(problem.totals))), *(g[1] for g in groups)])
    appeals = np.empty((len(labels), len(terms)))
    for label, row in zip(labels, appeals, strict=True):
        fill_appeals(problem.heuristic, counts, label, row)
    # On a rising column, the second class may have lower bounds and the first class upper ones.
    trends = signs[terms[:, COLUMN]] * np.where(terms[:, START] > 0, 1, -1) * (terms[:, 0] >= 0)
    against = np.outer(np.where(labels == 1, 1, -1), trends) < 0
    appeals[against] *= damping
    return Layers(np.cumsum([0, *sizes]), first_edge, terms, labels, appeals, against)


def _column_layers(run: Run, problem: Problem, column: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each layer's terms and their class counts. Terms with too few rows get no vertex."""
    table = run.table
    n = table.n_values[column]
    counts = np.empty((table.index.n_bins[column] + 1, table.n_classes))
    count_bins(table.index, problem.remaining, column, counts)
    running = np.vstack([np.zeros(table.n_classes), np.cumsum(counts, axis=0)])
    rows_per_count = 1 / np.where(table.class_weight > 0, table.class_weight, np.inf)
    inner = np.arange(1, n)
    runs: list[tuple[Any, Any]] = [(np.arange(n), np.arange(n) + 1)]
    if table.ordered[column]:
        runs = [(inner, n), (0, inner)]
    layers = []
    for starts, stops in runs:
        terms = np.column_stack(np.broadcast_arrays(column, starts, stops, 0))
        passing = running[stops] - running[starts]
        kept = passing @ rows_per_count >= problem.min_size
        if kept.any():
            terms = np.vstack([np.full(TAG + 1, -1), terms[kept]])
            layers.append((terms, np.vstack([problem.totals, passing[kept]])))
    return layers
