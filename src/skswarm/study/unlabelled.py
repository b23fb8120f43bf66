"""Judging clusterings of a table that has no target."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.stats import entropy
from sklearn.base import BaseEstimator, ClusterMixin, clone
from sklearn.metrics import silhouette_score
from sklearn.pipeline import Pipeline

from skswarm.core.data.frames import as_table
from skswarm.core.data.table import Table
from skswarm.core.messages import listing
from skswarm.maps.fitted_map import MIN_CLUSTER
from skswarm.metrics.compression import bits_saved
from skswarm.metrics.silhouettes import sampled_widths, silhouette
from skswarm.study.adapting import inputs, last_step, taken

SCORINGS = "silhouette_bits", "silhouette", "bits_saved"
MOST_CLUSTERS = 10
_MOST_MEASURED_ROWS = 2_000
# Kaufman and Rousseeuw see no substantial structure in a silhouette up to this.
_CLEAR = 0.25
_DISTINCT_SHARE = 0.2


@dataclass(frozen=True)
class Judge:
    """``scoring`` is one of ``SCORINGS``, or a function of the rows and their clusters."""

    scoring: Any

    @staticmethod
    def of(scoring: Any) -> "Judge":
        if not (scoring is None or callable(scoring) or scoring in SCORINGS):
            raise ValueError(f"Without a target, the scoring is one of {listing(SCORINGS)}.")
        return Judge(scoring or SCORINGS[0])

    @property
    def name(self) -> str:
        own = getattr(self.scoring, "__name__", "score")
        return own if callable(self.scoring) else self.scoring

    def measures(self, X: Any, rows: np.ndarray, labels: np.ndarray) -> dict[str, float]:
        if callable(self.scoring):
            return {"score": float(self.scoring(taken(X, rows), labels))}
        table = as_table(X).take(rows)
        width = max(silhouette(table, labels, along_paths=paths) for paths in (False, True))
        bits = bits_saved(table, labels)
        # The silhouette alone favours crumbs, and the bits alone many slices. Of the powers 1 and
        # 1/2 for the bits, the root chose the better clusterings of 14 labelled tables.
        worth = max(bits, _bits_of_gaps(table, labels))
        both = width * math.sqrt(worth) if worth > 0 else worth
        measures = {"silhouette": width, "bits_saved": bits}
        return measures | {"score": measures.get(self.scoring, both)}


def _bits_of_gaps(table: Table, labels: np.ndarray) -> float:
    """What clusters are worth that gaps part, though no one column shows it, as with rings.

    It is their names' entropy, as far as the gaps are clear, and less for a crumb beside the rest.
    Only measurements count, since there is a gap between any two categories or ratings.
    """
    measured = table.select(
        column.name
        for column, cells in zip(table.columns, table.arrays, strict=True)
        if not column.is_categorical and len(np.unique(cells)) > len(table) * _DISTINCT_SHARE
    )
    widths, clusters = sampled_widths(measured, labels, along_paths=True)
    numbers, sizes = np.unique(clusters[clusters >= 0], return_counts=True)
    if np.count_nonzero(sizes >= MIN_CLUSTER) < 2:
        return -math.inf
    # Each must stand clear: the dense part of a skewed cloud does, but its tail does not.
    if min(widths[clusters == number].mean() for number in numbers) <= _CLEAR:
        return -math.inf
    names = entropy(sizes, base=2)
    return float(widths.mean() * names * min(names, 1))


class CountBySilhouette(ClusterMixin, BaseEstimator):
    """A pipeline's clusterer at the ``n_clusters`` with the best silhouette in its own space."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline

    def fit(self, X: Any, y: None = None) -> Self:
        [rows] = inputs(self.pipeline, X, np.arange(len(X)))
        rows = clone(self.pipeline[:-1]).fit_transform(rows)
        measured = np.random.default_rng(0).permutation(len(rows))[:_MOST_MEASURED_ROWS]
        n_distinct = len(np.unique(rows[measured], axis=0))
        self.labels_, best = np.zeros(len(rows), int), -math.inf
        for n_clusters in range(2, min(MOST_CLUSTERS, n_distinct, len(rows) - 1) + 1):
            model = clone(last_step(self.pipeline)).set_params(n_clusters=n_clusters)
            labels = model.fit_predict(rows)
            if np.ptp(labels[measured]) and (
                (score := silhouette_score(rows[measured], labels[measured])) > best
            ):
                self.labels_, best = labels, score
        return self
