"""Fitted maps. Kernels check no index, so every one is checked here."""

import math
import sys
from typing import Annotated, Any, Literal, Self

import numpy as np
from msgspec import Meta
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from skswarm.core.data.table import Category
from skswarm.core.data.vectors import LEAST_SPREAD, MAX_VALUE
from skswarm.core.grid import Grid
from skswarm.core.parameters import check_parameters
from skswarm.io.model_file.arrays import Packed
from skswarm.io.model_file.codecs.map_scores import MapScores
from skswarm.io.model_file.codecs.topics import Text, Words
from skswarm.io.model_file.columns import ColumnRecord, Columns, without_categories
from skswarm.io.model_file.estimators import VectorEstimator
from skswarm.io.model_file.records import Count, Positive, Record
from skswarm.maps import items as kinds
from skswarm.maps.fitted_map import OUTLIER, FittedMap
from skswarm.maps.items import Items
from skswarm.maps.som.esom import ESOM
from skswarm.maps.space import Indicators, Space, Warp
from skswarm.maps.swarm.constrained.constraints import Kept
from skswarm.maps.swarm.constrained.estimator import ConstrainedMap
from skswarm.maps.swarm.scores.estimator import ScoredMap, needed_columns

_ITEM_KINDS = {
    "euclidean": kinds.EUCLIDEAN,
    "incomplete": kinds.INCOMPLETE,
    "gower": kinds.GOWER,
    "sparse_euclidean": kinds.SPARSE_EUCLIDEAN,
    "cosine": kinds.COSINE,
    "precomputed": kinds.PRECOMPUTED,
}
_USED_AFTER_FIT = (
    "n_jobs",
    "n_resamples",
    "scale",
    "constraints",
    "max_size_ratio",
    "min_separation",
)
_MOST_HITS = 2**40
# A stream uses no cluster's number twice, so its numbers can exceed its rows.
MOST_CLUSTERS = 2**22
# Room for a sum over the columns, such as a distance.
_LARGEST = 1e6 * MAX_VALUE


class _Warp(Record):
    log: tuple[float, ...] | None = None
    fences: tuple[float, ...] | None = None

    def decode(self) -> Warp:
        log, fences = self.log, self.fences
        if log and (len(log) != 2 or not 0 <= log[0] <= MAX_VALUE or log[1] <= 0):
            self.fail("log", "a shift from 0 up, and a floor above 0")
        if fences and (len(fences) != 2 or not LEAST_SPREAD < fences[1] - fences[0] < _LARGEST):
            self.fail("fences", "two numbers of moderate size, the lower first")
        return Warp((log[0], log[1]) if log else None, (fences[0], fences[1]) if fences else None)


class _Indicators(Record):
    categories: tuple[Category, ...]
    weight: Annotated[float, Meta(ge=0, le=MAX_VALUE)]


class _Space(Record):
    metric: str
    scale: Literal["standard", "range"] | None
    columns: tuple[ColumnRecord, ...] | None
    used: tuple[str, ...]
    offsets: tuple[float, ...]
    spreads: tuple[Annotated[float, Meta(ge=LEAST_SPREAD)], ...]
    unrelated: Annotated[float, Meta(ge=0, le=_LARGEST)]
    warps: tuple[_Warp, ...] = ()
    indicators: tuple[_Indicators, ...] = ()
    texts: tuple[Text, ...] = ()

    @classmethod
    def encode(cls, model: Any, /, **given: Any) -> Self:
        space, columns = model.space_, None
        if space.from_table:
            used = {column.name for column in needed_columns(model)}
            columns = [c if c.name in used else without_categories(c) for c in model.columns_]
        return super().encode(space, columns=columns, used=space.columns)

    def decode(self, columns: Columns | None) -> Space:
        from_table, known = columns is not None, columns or Columns(())
        metric = self.tag(
            "metric", ("euclidean", "cosine", "gower" if from_table else "precomputed")
        )
        if len(known.keys() & self.used) < len(self.used):
            self.fail("used", "some of the columns, each once")
        used = tuple(known[name] for name in self.used)
        n_ordered = sum(column.kind != "nominal" for column in used)
        n_plain = n_ordered if metric == "gower" or self.indicators or self.texts else len(used)
        if any(column.kind == "nominal" for column in used[:n_plain]):
            self.fail("used", "ordered columns, then nominal ones if the metric is gower")
        n_before_texts = len(used) - len(self.texts)
        if [text.name for text in self.texts] != list(self.used[max(n_before_texts, n_ordered) :]):
            self.fail("texts", "those of the last used columns, which are nominal")
        if self.warps or self.indicators or self.texts:
            if metric != "euclidean" or len(self.warps) != n_ordered:
                self.fail("warps", "one for each ordered column of a Euclidean space")
            sizes = [len(each.categories) for each in self.indicators]
            if len(sizes) != n_before_texts - n_ordered or not all(sizes):
                self.fail("indicators", "some categories for each nominal column")
        if len(self.spreads) != n_ordered:
            self.fail("spreads", "a number for each ordered column")
        if len(self.offsets) != n_ordered or any(
            abs(offset) > min(1, spread) * MAX_VALUE
            for offset, spread in zip(self.offsets, self.spreads, strict=True)
        ):
            self.fail("offsets", "a number of moderate size for each ordered column")
        return Space(
            metric,
            self.scale,
            used,
            self.offsets,
            self.spreads,
            self.unrelated,
            from_table,
            tuple(warp.decode() for warp in self.warps),
            tuple(Indicators(each.categories, each.weight) for each in self.indicators),
            tuple(text.decode() for text in self.texts),
        )


class _Grid(Record):
    shape: tuple[Positive, ...]
    toroidal: bool
    hexagonal: bool


class _References(Record, kw_only=True):
    kind: str
    ids: Packed
    values: Packed | None = None
    indptr: Packed | None = None
    indices: Packed | None = None
    data: Packed | None = None
    cells: Packed
    labels: Packed
    reach: Packed | None
    n_voters: Annotated[int, Meta(ge=1, le=100)] = 1

    @classmethod
    def encode(cls, fitted: Any, /, **given: Any) -> Self:
        items = fitted.items
        kind = next(name for name, number in _ITEM_KINDS.items() if number == items.kind)
        # A new row brings its own dissimilarities, so the training matrix is not needed.
        dense = () if kind == "precomputed" else ("values",)
        held = ("ids", *(("indptr", "indices", "data") if items.is_sparse else dense))
        return super().encode(fitted, kind=kind, **{name: getattr(items, name) for name in held})

    def items(self, space: Space, n_items: int, n_features: int) -> Items:
        """References that are of the kind and the width of the rows that ``space`` reads."""
        kind, fitting = self.tag("kind", _ITEM_KINDS), [space.metric]
        if space.metric == "euclidean":
            fitting = ["euclidean", "incomplete"] if space.from_table else ["sparse_euclidean"]
        if kind not in fitting:
            self.fail("kind", " or ".join(map(repr, fitting)))
        width = len(space.sources) if space.from_table else n_features
        # Among dissimilarities, a reference's id is its column.
        ids = self.ids.integers((n_items,), 0, width if kind == "precomputed" else 2**63)
        if kind == "precomputed":
            items = Items.dense(kinds.PRECOMPUTED, np.zeros((n_items, 0)))
        elif kind in ("cosine", "sparse_euclidean"):
            items = Items.of_sparse(_ITEM_KINDS[kind], self._matrix(n_items, width))
        else:
            values = self.need("values").floats((n_items, width), _LARGEST, kind != "euclidean")
            n_numeric = len(space.offsets) if kind == "gower" else 0
            items = Items.dense(_ITEM_KINDS[kind], values, n_numeric, space.unrelated)
        return items._replace(ids=ids)

    def _matrix(self, n_items: int, width: int) -> sparse.csr_array:
        indices = self.need("indices").integers((None,), 0, width)
        indptr = self.need("indptr").integers((n_items + 1,), 0, len(indices) + 1)
        if indptr[0] != 0 or indptr[-1] != len(indices) or (np.diff(indptr) < 0).any():
            raise ValueError(f"{self.place('indptr')} must ascend from 0 to the number of values")
        values = self.need("data").floats(indices.shape, _LARGEST)
        matrix = sparse.csr_array((values, indices, indptr), (n_items, width))
        if not matrix.has_canonical_format:
            raise ValueError(f"{self.place('indices')} must ascend within each row")
        return matrix


class _Rows(Record):
    """Each training row's cell and cluster, or only the number of rows in each cell."""

    cells: Packed | None = None
    labels: Packed | None = None
    hits: Packed | None = None

    @classmethod
    def encode(cls, model: Any, /, **given: Any) -> Self:
        if hasattr(model, "hits_"):
            return cls(hits=Packed.encode(model.hits_))
        return super().encode(model, cells=model.grid_.cells(model.embedding_))


class _Kept(Record):
    kept: Count
    given: Positive


class _Constraints(Record):
    partial_labels: _Kept | None = None
    must_link: _Kept | None = None
    cannot_link: _Kept | None = None


class _Known(Record):
    """Of a constrained map: its clusters' labels, and how many of its constraints it kept."""

    cluster_classes: tuple[Category | None, ...]
    constraints: _Constraints

    @classmethod
    def encode(cls, model: Any, /, **given: Any) -> Self:
        kept = {name: _Kept.encode(counts) for name, counts in model.constraints_kept_.items()}
        return cls(model.cluster_classes_.tolist(), _Constraints(**kept))

    def restore(self, model: Any) -> None:
        if len(labels := self.cluster_classes) > model.n_clusters_:
            self.fail("cluster_classes", "a label or null for each cluster")
        model.cluster_classes_[: len(labels)] = labels
        for name in _Constraints.__struct_fields__:
            if counts := getattr(self.constraints, name):
                if counts.kept > counts.given:
                    counts.fail("given", f"{counts.kept} or more")
                model.constraints_kept_[name] = Kept(counts.kept, counts.given)


class Map(VectorEstimator, kw_only=True):
    space: _Space
    grid: _Grid
    known: _Known | None = None
    words: Words | None = None
    heights: Packed
    shows_gaps: bool = False
    references: _References
    rows: _Rows
    scores: MapScores | None = None

    @classmethod
    def encode(cls, model: Any, /, **given: Any) -> Self:
        check_is_fitted(model, "fitted_map_")
        fitted, known = model.fitted_map_, model if getattr(model, "constraints_kept_", 0) else None
        return super().encode(
            model,
            space=model,
            known=known,
            words=model if model.space_.texts else None,
            heights=fitted.heights,
            shows_gaps=fitted.shows_gaps,
            references=fitted,
            rows=model,
            scores=getattr(model, "_scores", None),
        )

    def decode(self, cls: Any) -> Any:
        model, references, rows = self.unfitted(cls), self.references, self.rows
        check_parameters(model, {k: v for k, v in cls._PARAMETERS.items() if k in _USED_AFTER_FIT})
        columns = None if self.space.columns is None else Columns(self.space.columns)
        self.set_features(model, None if columns is None else [*columns.values()])
        model.space_ = space = self.space.decode(columns)
        grid = Grid.of(self.grid.shape, self.grid.toroidal, self.grid.hexagonal)
        cells = references.cells.integers((None,), 0, grid.n_cells)
        if cls is ESOM and rows.hits:
            model.hits_ = rows.hits.integers(grid.shape, 0, _MOST_HITS)
            row_cells = np.flatnonzero(model.hits_)
        else:
            row_cells = rows.need("cells").integers((None,), 0, grid.n_cells)
        if not len(cells) or not len(row_cells):
            raise ValueError("a map must have one reference and one row, or more")
        most = max(len(cells), len(row_cells), MOST_CLUSTERS * hasattr(model, "partial_fit"))
        model.fitted_map_ = FittedMap(
            grid,
            references.items(space, len(cells), self.n_features),
            cells,
            references.labels.integers(cells.shape, OUTLIER, most),
            self.heights.floats(grid.shape, sys.float_info.max),
            references.reach.floats(cells.shape, math.inf) if references.reach else None,
            references.n_voters,
            self.shows_gaps,
        )
        if space.texts:
            self.need("words").restore(model)
        if isinstance(model, ConstrainedMap):
            model.cluster_classes_, model.constraints_kept_ = np.full(model.n_clusters_, None), {}
            if self.known:
                self.known.restore(model)
        if not hasattr(model, "hits_"):
            model.embedding_ = grid.embedding(row_cells)
            model.labels_ = rows.need("labels").integers(row_cells.shape, OUTLIER, most)
        if self.scores and isinstance(model, ScoredMap):
            self.scores.restore(model)
        return model
