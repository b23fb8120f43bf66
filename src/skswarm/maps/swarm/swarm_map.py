"""SwarmMap: a map and its clusters, with no setting to choose."""

import math
from copy import copy
from dataclasses import KW_ONLY, dataclass, replace
from types import SimpleNamespace
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from scipy.fft import next_fast_len
from sklearn.utils.validation import check_is_fitted

from skswarm.core.data.frames import Source, coded_names, column_positions
from skswarm.core.data.table import Table
from skswarm.core.grid import Grid
from skswarm.core.jit.random import root_seed, spawn_streams
from skswarm.core.jit.threads import Map
from skswarm.core.parameters import Allowed, check_parameters, optional, whole
from skswarm.core.progress import Monitor
from skswarm.core.search import leave_record
from skswarm.maps.base import SortingMap, documented
from skswarm.maps.fitted_map import OUTLIER, FittedMap, by_size
from skswarm.maps.graph import Graph
from skswarm.maps.items import Items, distinct
from skswarm.maps.landscape.passes import LEVEL
from skswarm.maps.space import Space
from skswarm.maps.streams.base import StreamingMap
from skswarm.maps.streams.batch import Batch
from skswarm.maps.streams.memory import Memory
from skswarm.maps.swarm.constrained.estimator import CONSTRAINT_PARAMETERS, ConstrainedMap
from skswarm.maps.swarm.incremental import update_map
from skswarm.maps.swarm.layout.gaps import Gaps, remeasured
from skswarm.maps.swarm.layout.references import references
from skswarm.maps.swarm.layout.steps import lay_out, n_states
from skswarm.maps.swarm.learned_space import learned_space
from skswarm.maps.swarm.retrieval.choice import Method, Retrieval
from skswarm.maps.swarm.retrieval.outliers import reach
from skswarm.maps.swarm.retrieval.recutting import recut
from skswarm.maps.swarm.scores.estimator import ScoredMap
from skswarm.maps.swarm.topic_space import topic_space, without_texts
from skswarm.maps.topics.regions import WordsOfRows, inherited_words

MAX_ITEMS = 20_000
_CELLS_PER_ITEM = 4
_N_VOTERS = 15


@documented
@dataclass(eq=False, repr=False)
class SwarmMap(ConstrainedMap, ScoredMap, StreamingMap):
    """Lay rows out on a landscape whose valleys are their clusters.

    A table's columns count as far as they go with the others. Clusters are the valleys of the rows'
    density or, where groups overlap, the classes of a mixture that ants search; data without
    structure gives one cluster. The rows then sort themselves on a toroid, as a swarm, until each
    sits beside its neighbours.

    Parameters
    ----------
    n_clusters : int, optional
        By default, as many as the data shows. Outliers are marked in either case.
    metric : {"auto", "euclidean", "cosine", "gower", "precomputed"}, default="auto"
        "auto" learns how much each column of a table counts, and is cosine for sparse vectors. With
        the others, every column counts.
    scale : {"auto", "standard", "range"} or None, default="auto"
        How numeric columns are scaled. "auto" standardises them unless they share a unit; with
        ``metric="auto"`` it also takes logarithms of skewed amounts, and draws in wild cells.
    categorical_features : list of str, int or bool, optional
        The numeric columns that hold codes.
    text_features : list of str, int or bool, optional
        The columns of free text, in any language. Their topics are mapped.
    constraints : {"hard", "soft"}, default="hard"
        Whether the labels and pairs given to ``fit`` must hold, or the data may overrule them.
    max_size_ratio : float, optional
        The largest cluster has at most so many times the rows of the smallest, or one row more.
        No row is then an outlier.
    min_separation : float, optional
        The least dissimilarity, after scaling, between two rows of different clusters.
    grid_shape : (int, int), optional
        By default a square with about four cells for each row.
    memory_size : int, default=20_000
        How many of the latest rows ``partial_fit`` keeps on the map; at most 20,000.
    n_resamples : int, default=10
        The halves of the rows on which ``cluster_stability_`` is measured; 0 for none. They change
        no cluster.
    max_iter : int, default=100
        The iterations of the final sorting. The clusters do not depend on it.
    max_time : float, optional
        Seconds after which the sorting stops. The steps before it always finish.
    n_snapshots : int, default=0
        How many states of the map to keep for an animation. The result does not depend on it.
    random_state : int, RandomState or Generator, optional
    n_jobs : int, default=-1
        Threads for finding neighbours. The result does not depend on it.
    {progress}

    Attributes
    ----------
    embedding_ : ndarray of shape (n_rows, 2)
        Each row's grid row and column. Equal rows share a cell. Beyond 20,000 distinct rows a
        random 20,000 are sorted, and each of the rest shares the cell of the nearest of them.
        So does a row with gaps that agrees with a fuller row, or has few values and lies near one.
    labels_ : ndarray of shape (n_rows,)
        Clusters, numbered from the largest; -1 marks an outlier, such as a row without any value
        or an empty document.
    n_clusters_ : int
    method_ : {"valleys", "mixture", "centroids"}
        What found the clusters.
    cluster_words_ : list of list of str
        If text counts, up to ten words for each cluster, the most distinctive first.
    region_words_ : dict
        If text counts, the grid row and column of parts of the clusters, each with up to three
        words that set it apart from the rest of its cluster.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's share of the squared distances between rows; 0 for an idle one.
    probabilities_ : ndarray of shape (n_rows,)
        The chance that each row's cluster is the right one of the map's; 0 for an outlier.
    cluster_stability_ : ndarray of shape (n_clusters_,)
        Each cluster's mean Jaccard index with its best match when half of the rows are clustered
        again. Below 0.75, do not rely on it. A stream has none after its first batch.
    outlier_scores_ : ndarray of shape (n_rows,)
        How far each row is from its nearest rows, in all columns, as a multiple of a typical
        row's distance. Higher is more unusual.
    outlier_columns_ : ndarray of shape (n_rows, 3)
        The names of up to three columns that add most to each row's score, and then None.
    new_clusters_, vanished_clusters_, n_batches_, n_remembered_
        See ``partial_fit``, after which ``embedding_`` and ``labels_`` are the batch's.
    cluster_classes_ : ndarray of shape (n_clusters_,)
        Each cluster's label from ``partial_labels``, as it was given, or None.
    transduction_ : ndarray of shape (n_rows,)
        The label of each row's cluster, or None.
    constraints_kept_ : dict
        For each argument of ``fit`` that held constraints, how many were ``kept`` and ``given``.
    grid_shape_ : (int, int)
    umatrix_ : ndarray of shape grid_shape_
        On a border, how many times sparser the rows are than in the clusters beside it, from 1 to
        10. Below 2 is level ground, and 6 or more is a gap.
    snapshots_ : ndarray of shape (n_snapshots, n_rows, 2)
        Evenly spaced from the first scatter to the final map; fewer if the run was stopped.
    history_ : ndarray
        The sorting's cost for an item, after each iteration. It can rise.
    n_iter_, n_evals_ : int
        An evaluation judges one move of one item.
    stop_reason_ : {"max_iter", "max_time", "callback", "converged"}
        "converged" means that there was nothing to sort: all rows are equal.

    Examples
    --------
    >>> from skswarm.datasets import make_fcps
    >>> X, _ = make_fcps("chainlink", random_state=0)
    >>> SwarmMap(random_state=0).fit(X).n_clusters_
    2
    """

    n_clusters: int | None = None
    _: KW_ONLY
    scale: str | None = "auto"
    text_features: Any = None
    memory_size: int = MAX_ITEMS

    _LEARNED = (*StreamingMap._LEARNED, "_scores")
    _PARAMETERS: ClassVar[dict[str, Allowed]] = {
        **SortingMap._PARAMETERS,
        **CONSTRAINT_PARAMETERS,
        "max_iter": whole(0, 10**6),
        "n_clusters": optional(whole(1)),
        "n_resamples": whole(0, 1000),
        "memory_size": whole(1, MAX_ITEMS),
    }

    def _lay_out(self, rows: Items, map_: Map) -> tuple[FittedMap, np.ndarray, np.ndarray]:
        monitor = self._monitor()
        seed = root_seed(self.random_state)
        rng = np.random.default_rng(seed)
        first, kind_of_row = distinct(rows)
        retrieval = Retrieval(self.space_, np.random.default_rng(seed.generate_state(2)))
        clustering = self._clustering(rows.n_items, retrieval)
        required = clustering.required(rows, kind_of_row, MAX_ITEMS)
        chosen = np.union1d(references(rows.take(first), MAX_ITEMS, rng, map_), required)
        items = rows.take(first[chosen])
        grid = self._grid(items.n_items)
        if (self.n_clusters or 1) > items.n_items:
            raise ValueError(
                f"n_clusters is {self.n_clusters}, but there are only {items.n_items} distinct "
                f"rows to sort (n_samples={rows.n_items})."
            )

        counts, heights = np.bincount(kind_of_row)[chosen], np.full(grid.shape, LEVEL)
        if items.n_items == 1:
            cells = labels = np.zeros(1, np.int64)
            shots, reaches, monitor.stop_reason = [cells] * self.n_snapshots, None, "converged"
        else:
            graph = Graph.of(items, rng, map_)
            groups, outliers = clustering.clusters(graph, rows, kind_of_row, chosen, map_)
            labels, reaches = np.where(outliers, OUTLIER, groups), reach(graph, groups) * graph.unit
            stream = spawn_streams(seed, 1)[0]
            gaps = Gaps.of(graph, groups, counts)
            states = lay_out(graph, groups, outliers, grid, monitor, rng, stream, gaps)
            due = np.linspace(n_states(self.max_iter) - 1, 0, self.n_snapshots).round()
            shots = []
            for step, cells in enumerate(states):
                shots += [cells.copy()] * np.count_nonzero(due == step)
            shots += [cells] * (len(shots) < len(due))
            heights = gaps.heights(grid, cells)

        reaches = None if self.max_size_ratio else reaches
        fitted = FittedMap(grid, items, cells, labels, heights, reaches, shows_gaps=True)
        fitted = self._found_by(fitted, retrieval.method)
        row_cells, row_labels = np.zeros((2, len(first)), np.int64)
        row_cells[chosen], row_labels[chosen] = cells, labels
        if len(rest := np.delete(np.arange(len(first)), chosen)):
            row_cells[rest], row_labels[rest] = fitted.place(rows.take(first[rest]), map_)
        row_labels = by_size(row_labels, np.bincount(kind_of_row))
        fitted = replace(fitted, labels=row_labels[chosen])
        neighbours = graph.neighbours if items.n_items > 1 else None
        self._memory = Memory.begin(seed, counts, fitted.labels, self.memory_size, neighbours)

        row_cells = row_cells[kind_of_row]
        moves = np.array(shots, np.int64).reshape(-1, len(cells))
        self.snapshots_ = grid.embedding(moves)[:, fitted.items_at(row_cells)]
        leave_record(self, monitor)
        return fitted, row_cells, row_labels[kind_of_row]

    def _check_stream(self) -> None:
        super()._check_stream()
        if self._has_text_features:
            raise ValueError(
                "A stream cannot take text_features, as it would keep the documents. "
                "Use fit, and place later rows with predict."
            )
        limits = [name for name in ("max_size_ratio", "min_separation") if getattr(self, name)]
        if held := [*getattr(self, "constraints_kept_", ()), *limits]:
            raise ValueError(
                f"A stream cannot keep constraints, and this map has {' and '.join(held)}. "
                "Use fit on all the rows, or start a stream without them."
            )

    def _references(
        self, items: Items, n_settled: int, rng: np.random.Generator, map_: Map
    ) -> np.ndarray:
        return references(items, MAX_ITEMS, rng, map_, n_settled)

    def _follow(
        self, batch: Batch, monitor: Monitor, rng: np.random.Generator, map_: Map
    ) -> tuple[FittedMap, np.ndarray]:
        retrieval = Retrieval(self.space_, rng, self.method_)
        fitted, neighbours = update_map(
            batch, self._memory.neighbours, retrieval, self.n_clusters, monitor, rng, map_
        )
        return self._found_by(fitted, retrieval.method), neighbours

    def _found_by(self, fitted: FittedMap, method: Method) -> FittedMap:
        return replace(fitted, n_voters=1 if method == "valleys" else _N_VOTERS)

    def _table_space(self, table: Table) -> Space:
        if self.metric != "auto":
            return super()._table_space(table)
        if texts := self._text_names(table.names):
            return topic_space(table, texts, self.scale)
        return learned_space(table, self.scale)

    @property
    def _has_text_features(self) -> bool:
        return self.text_features is not None and np.size(self.text_features) > 0

    def _text_names(self, names: list[str]) -> list[str]:
        positions = column_positions(self.text_features, names, "text_features")
        return [names[position] for position in sorted(positions)]

    def _coded_columns(self, X: Any) -> Any:
        if not self._has_text_features:
            return self.categorical_features
        if self.metric != "auto" or sparse.issparse(X):
            raise ValueError("text_features needs a table of texts, and metric='auto'.")
        names = Source(X).names
        return [*coded_names(self.categorical_features, names), *self._text_names(names)]

    def _remember(self, table: Table | None) -> None:
        for name in ("cluster_words_", "region_words_"):
            self.__dict__.pop(name, None)
        if table is None or not (texts := self._text_names(table.names)):
            return super()._remember(table)
        super()._remember(None)
        self.columns_ = tuple(without_texts(c) if c.name in texts else c for c in self.columns_)
        if self.space_.texts:
            words, cells = (
                WordsOfRows.of(table, self.space_.texts),
                self.grid_.cells(self.embedding_),
            )
            self.cluster_words_ = words.of_clusters(self.labels_)
            self.region_words_ = words.of_regions(self.labels_, self.grid_, cells)

    @property
    def method_(self) -> Method:
        if self.fitted_map_.n_voters == 1:
            return "valleys"
        return "centroids" if self.space_.texts else "mixture"

    @property
    def feature_importances_(self) -> np.ndarray:
        space, items = self.space_, self.fitted_map_.items
        if not space.from_table:
            raise AttributeError("Only a map of a table has feature_importances_.")
        spreads = np.ones(len(space.sources))
        if space.metric == "euclidean":
            spreads = np.ma.masked_invalid(items.values).var(axis=0).filled(0)
        by_column = np.bincount(space.sources, spreads, len(space.columns))
        shares = dict(
            zip((c.name for c in space.columns), by_column / (by_column.sum() or 1), strict=True)
        )
        return np.array([shares.get(column.name, 0.0) for column in self.columns_])

    def recut(self, n_clusters: int) -> Self:
        """A copy of the fitted map with so many clusters, of which these are parts or unions.

        The layout stays. The copy keeps no constraints, and cannot go on as a stream.
        """
        check_is_fitted(self, "fitted_map_")
        check_parameters(SimpleNamespace(n_clusters=n_clusters), {"n_clusters": whole(1)})
        fitted, twin = self.fitted_map_, copy(self)
        item_of_row = fitted.items_at(fitted.grid.cells(self.embedding_))
        counts = np.maximum(np.bincount(item_of_row, minlength=len(fitted.cells)), 1)
        labels = recut(self.space_, fitted, counts, int(n_clusters))
        twin.n_clusters, twin.fitted_map_ = (
            n_clusters,
            remeasured(replace(fitted, labels=labels), counts),
        )
        twin.labels_ = np.where(self.labels_ == OUTLIER, OUTLIER, labels[item_of_row])
        twin.cluster_classes_, twin.constraints_kept_ = np.full(n_clusters, None), {}
        if self.space_.texts:
            words = self.cluster_words_, self.region_words_
            twin.cluster_words_ = inherited_words(fitted, labels, *words)
        for name in ("_memory", "new_clusters_", "vanished_clusters_"):
            twin.__dict__.pop(name, None)
        twin._score_other_clusters()
        return twin

    def _grid(self, n_items: int) -> Grid:
        side = next_fast_len(math.ceil(math.sqrt(_CELLS_PER_ITEM * n_items)) + 8, real=True)
        grid = Grid.of((side, side) if self.grid_shape is None else self.grid_shape)
        if grid.n_cells < 2 * n_items:
            raise ValueError(
                f"A grid of {grid.n_rows} × {grid.n_columns} is too small for {n_items:,} distinct "
                "rows: each needs a cell of its own, and another for the ridges between clusters. "
                "Enlarge grid_shape."
            )
        return grid
