"""The part of an estimator that says how far to trust its clusters, and which rows are odd."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skswarm.core.data.table import Column, Table
from skswarm.core.jit.threads import Map, thread_map
from skswarm.maps.base import SortingMap
from skswarm.maps.fitted_map import OUTLIER, FittedMap
from skswarm.maps.items import Items
from skswarm.maps.streams.memory import Memory
from skswarm.maps.swarm.scores.confidence import Confidence
from skswarm.maps.swarm.scores.outliers import NO_REASON, ItemScorer, TableScorer, Unusual
from skswarm.maps.swarm.scores.stability import cluster_stability

NO_SCORES = (
    "This map was saved by an earlier release, so it has no confidence, stability or outlier "
    "scores. Fit it again to get them."
)


class RowScores(NamedTuple):
    probabilities: np.ndarray
    unusual: Unusual


@dataclass(frozen=True, eq=False)
class Scores:
    """What a fitted map holds for new rows, and what it found for its own."""

    scorer: TableScorer | ItemScorer
    confidence: Confidence | None  # None if there is one cluster
    rows: RowScores
    stability: np.ndarray | None


@dataclass(kw_only=True, eq=False, repr=False)
class ScoredMap(SortingMap):
    """A subclass gives each item a cell of its own, and has ``method_`` and ``_memory``."""

    n_resamples: int = 10

    @property
    def probabilities_(self) -> np.ndarray:
        return self._held().rows.probabilities

    @property
    def outlier_scores_(self) -> np.ndarray:
        return self._held().rows.unusual.scores

    @property
    def outlier_columns_(self) -> np.ndarray:
        return self._names_of(self._held().rows.unusual.reasons)

    @property
    def cluster_stability_(self) -> np.ndarray:
        if (stability := self._held().stability) is None:
            raise AttributeError(
                "This map has no cluster_stability_. There is none with n_resamples=0, after "
                "max_time or a callback stopped the fit, or after a stream's first batch."
            )
        return stability

    def predict_confidence(self, X: Any) -> np.ndarray:
        """For each row, the chance that the cluster from ``predict`` is right; 0 for an outlier."""
        confidence = self._held(ValueError).confidence
        rows = self.space_.read(self, X)
        with thread_map(self.n_jobs) as map_:
            labels = self.fitted_map_.place(rows, map_)[1]
        return _probabilities(confidence, self.fitted_map_, rows, labels)

    def predict_outlier_scores(self, X: Any) -> np.ndarray:
        """How unusual each row is among the training rows: 1 is typical, and higher is odder."""
        return self._unusual(X).scores

    def predict_outlier_columns(self, X: Any) -> np.ndarray:
        """For each row, up to three columns that add most to its outlier score, and then None."""
        return self._names_of(self._unusual(X).reasons)

    def _held(self, error: type[Exception] = AttributeError) -> Scores:
        check_is_fitted(self, "fitted_map_")
        if not hasattr(self, "_scores"):
            raise error(NO_SCORES)
        return self._scores

    def _unusual(self, X: Any) -> Unusual:
        scorer = self._held(ValueError).scorer
        with thread_map(self.n_jobs) as map_:
            if isinstance(scorer, TableScorer):
                return scorer.score(self.space_.table(self, X), map_)
            return scorer.score(self.space_.read(self, X), self.fitted_map_.items, map_)

    def _names_of(self, reasons: np.ndarray) -> np.ndarray:
        scorer = self._scores.scorer
        columns = scorer.columns if isinstance(scorer, TableScorer) else self.space_.columns
        named, codes = np.unique(reasons, return_inverse=True)
        names = [
            None if each == NO_REASON else columns[each].name if columns else f"x{each}"
            for each in named.tolist()
        ]
        return np.array(names, object)[codes].reshape(reasons.shape)

    def _score(self, rows: Items, table: Table | None, map_: Map) -> None:
        memory: Memory = vars(self)["_memory"]
        fitted, is_fit = self.fitted_map_, memory.n_batches == 1
        rng = np.random.default_rng([memory.seed, memory.n_batches, 1])
        counts = self._counts() if is_fit else np.bincount(memory.window)
        known = table if is_fit or memory.table is None else memory.table.take(memory.window)
        by_columns = None
        # Under the cosine, a row's size says nothing; and a text is known only by its place.
        if known is not None and self.space_.metric != "cosine" and not self.space_.texts:
            listed = set(vars(self)["columns_"])  # A column of texts is there without them.
            kept = (column.name for column in known.columns if column in listed)
            by_columns = TableScorer.of(known.select(kept), rng)
        scorer = by_columns or ItemScorer.of(fitted.items, counts, rng)
        confidence = Confidence.of(fitted.items, self.space_.sources, fitted.labels, counts)
        found = _row_scores(scorer, confidence, fitted, rows, table, self.labels_, map_)
        is_stopped = self.stop_reason_ in ("max_time", "callback")
        stability = self._stability(counts) if is_fit and not is_stopped else None
        self._scores = Scores(scorer, confidence, found, stability)

    def _score_new_rows(
        self, rows: Items, table: Table, labels: np.ndarray, map_: Map
    ) -> RowScores:
        """All at once, for rows that have been read and placed."""
        held = self._scores
        return _row_scores(
            held.scorer, held.confidence, self.fitted_map_, rows, table, labels, map_
        )

    def _score_other_clusters(self) -> None:
        """The rows are gone, so each takes the confidence of the item in its cell."""
        if not hasattr(self, "_scores"):
            return
        fitted, counts = self.fitted_map_, self._counts()
        confidence = Confidence.of(fitted.items, self.space_.sources, fitted.labels, counts)
        by_item = _probabilities(confidence, fitted, fitted.items, fitted.labels)
        found = by_item[self._item_of_row()] * (self.labels_ != OUTLIER)
        rows = self._scores.rows._replace(probabilities=found)
        stability = self._stability(counts)
        self._scores = replace(self._scores, confidence=confidence, rows=rows, stability=stability)

    def _stability(self, counts: np.ndarray) -> np.ndarray | None:
        if not self.n_resamples:
            return None
        method, n_resamples = self.method_, int(self.n_resamples)
        return cluster_stability(self.space_, self.fitted_map_, counts, method, n_resamples)

    def _item_of_row(self) -> np.ndarray:
        return self.fitted_map_.items_at(self.grid_.cells(self.embedding_))

    def _counts(self) -> np.ndarray:
        """How many rows each item stands for."""
        return np.bincount(self._item_of_row(), minlength=len(self.fitted_map_.cells)).clip(1)


def needed_columns(model: Any) -> list[Column]:
    """Those that any map places new rows by, and then those that only count in an outlier score."""
    scorer = getattr(getattr(model, "_scores", None), "scorer", None)
    scored = scorer.columns if isinstance(scorer, TableScorer) else ()
    return list({column.name: column for column in (*model.space_.columns, *scored)}.values())


def _row_scores(
    scorer: TableScorer | ItemScorer,
    confidence: Confidence | None,
    fitted: FittedMap,
    rows: Items,
    table: Table | None,
    labels: np.ndarray,
    map_: Map,
) -> RowScores:
    if isinstance(scorer, TableScorer):
        assert table is not None
        unusual = scorer.score(table, map_)
    else:
        unusual = scorer.score(rows, fitted.items, map_)
    return RowScores(_probabilities(confidence, fitted, rows, labels), unusual)


def _probabilities(
    confidence: Confidence | None, fitted: FittedMap, rows: Items, labels: np.ndarray
) -> np.ndarray:
    if confidence is None:
        return (labels != OUTLIER).astype(float)
    return confidence.probabilities(rows, fitted.items, labels)
