"""A SwarmMap's confidence, stability and outlier scores, and what gives them to new rows."""

import sys
from typing import Annotated, Any, Self

import numpy as np
from msgspec import Meta

from skswarm.core.data.vectors import LEAST_SPREAD, MAX_VALUE
from skswarm.io.model_file.arrays import Packed
from skswarm.io.model_file.records import Record
from skswarm.maps.fitted_map import FittedMap
from skswarm.maps.items import Items
from skswarm.maps.swarm.scores.confidence import Confidence, Gaussians
from skswarm.maps.swarm.scores.estimator import RowScores, Scores
from skswarm.maps.swarm.scores.features import NUMBER, Features
from skswarm.maps.swarm.scores.outliers import (
    N_REASONS,
    N_REFERENCES,
    NO_REASON,
    ItemScorer,
    TableScorer,
    Unusual,
)

# A product of a few such numbers is finite.
_MODERATE = 1e30


def _within(packed: Packed, shape: tuple[int | None, ...], low: float, high: float) -> np.ndarray:
    if ((array := packed.floats(shape, high)) < low).any():
        raise ValueError(f"{packed.place()} must hold numbers of {low:g} or more")
    return array


def _some(packed: Packed, most: int) -> int:
    if not packed.shape or not 0 < packed.shape[0] <= most:
        packed.fail("shape", f"from 1 to {most:,} long")
    return packed.shape[0]


class _Scorer(Record, kw_only=True):
    """Without ``columns``, the references are positions among the map's own."""

    columns: tuple[str, ...] | None = None
    centres: Packed | None = None
    spreads: Packed | None = None
    costs: tuple[Packed, ...] = ()
    usual: Packed | None = None
    references: Packed
    unit: Annotated[float, Meta(ge=LEAST_SPREAD)]

    def decode(self, model: Any) -> TableScorer | ItemScorer:
        n_references = _some(self.references, N_REFERENCES)
        if self.columns is None:
            n_items = model.fitted_map_.items.n_items
            return ItemScorer(self.references.integers((None,), 0, n_items), self.unit)
        known = {column.name: column for column in getattr(model, "columns_", ())}
        if not self.distinct("columns") or not known.keys() >= set(self.columns):
            self.fail("columns", "some of the map's columns")
        columns = tuple(known[name] for name in self.columns)
        nominal = [column for column in columns if column.kind == "nominal"]
        n_ordered = len(columns) - len(nominal)
        if [*columns[n_ordered:]] != nominal or len(self.costs) != len(nominal):
            self.fail("costs", "an array for each nominal column, and those must come last")
        costs = [
            _within(packed, (len(column.categories) + 1,), 0, _MODERATE)
            for column, packed in zip(nominal, self.costs, strict=True)
        ]
        return TableScorer(
            columns,
            self.need("centres").floats((n_ordered,), 2 * MAX_VALUE),
            _within(self.need("spreads"), (n_ordered,), LEAST_SPREAD, 2 * MAX_VALUE),
            tuple(costs),
            self.references.floats((n_references, len(columns)), MAX_VALUE, missing=True),
            _within(self.need("usual"), (len(columns),), 0, 4 * MAX_VALUE**2),
            self.unit,
        )


class _Features(Record):
    variables: Packed
    means: Packed
    owners: Packed
    keys: Packed
    landmarks: Packed
    extent: Annotated[float, Meta(gt=0)]
    centre: Packed
    axes: Packed

    def decode(self, items: Items) -> Features:
        width = items.values.shape[1]  # A matrix's references have none.
        variables = self.variables.integers((0 if items.is_sparse else width,), NUMBER, width)
        owners = self.owners.integers((None,), 0, len(variables))
        count = _some(self.landmarks, items.n_items)
        return Features(
            variables,
            self.means.floats((int((variables == NUMBER).sum()),), sys.float_info.max),
            owners,
            self.keys.floats(owners.shape, sys.float_info.max),
            self.landmarks.integers((count,), 0, items.n_items),
            self.extent,
            self.centre.floats((count,), _MODERATE),
            self.axes.floats((count, None), _MODERATE),
        )


class _Gaussians(Record):
    whitening: Packed
    means: Packed
    variances: Packed
    rates: Packed
    shares: Packed
    clusters: Packed

    def decode(self, features: Features, labels: np.ndarray) -> Gaussians:
        count, n_axes = _some(self.clusters, len(labels)), features.axes.shape[1]
        clusters = self.clusters.integers((count,), 0, labels.max() + 1)
        if (np.diff(clusters) < 0).any():
            raise ValueError(f"{self.clusters.place()} must ascend")
        return Gaussians(
            self.whitening.floats((n_axes, n_axes), _MODERATE),
            self.means.floats((count, n_axes), _MODERATE),
            _within(self.variances, (count,), 1 / _MODERATE, _MODERATE),
            _within(self.rates, (count, len(features.keys)), 1 / _MODERATE, 1),
            _within(self.shares, (count,), 1 / _MODERATE, 1),
            clusters,
        )


class _Confidence(Record):
    features: _Features
    gaussians: _Gaussians

    def decode(self, fitted: FittedMap) -> Confidence:
        features = self.features.decode(fitted.items)
        return Confidence(features, self.gaussians.decode(features, fitted.labels))


class MapScores(Record):
    scorer: _Scorer
    confidence: _Confidence | None
    probabilities: Packed
    outlier_scores: Packed
    reasons: Packed
    stability: Packed | None

    @classmethod
    def encode(cls, scores: Any, /, **given: Any) -> Self:
        probabilities, (found, reasons) = scores.rows
        return super().encode(
            scores, probabilities=probabilities, outlier_scores=found, reasons=reasons
        )

    def restore(self, model: Any) -> None:
        labels, shape = model.fitted_map_.labels, model.labels_.shape
        scorer = self.scorer.decode(model)
        n_named = len(self.scorer.columns or model.space_.columns) or model.n_features_in_
        unusual = Unusual(
            _within(self.outlier_scores, shape, 0, sys.float_info.max),
            self.reasons.integers((*shape, N_REASONS), NO_REASON, n_named),
        )
        model._scores = Scores(
            scorer,
            self.confidence.decode(model.fitted_map_) if self.confidence else None,
            RowScores(_within(self.probabilities, shape, 0, 1), unusual),
            _within(self.stability, (labels.max() + 1,), 0, 1) if self.stability else None,
        )
