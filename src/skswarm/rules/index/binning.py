"""A table's bins and blocks, and the sample of them that ants walk on."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from skswarm.core.data.binning import BinPlan, Bins, fit_bins
from skswarm.core.data.blocks import Blocks
from skswarm.core.data.sampling import Sample, draw_sample
from skswarm.core.data.table import Column, Table
from skswarm.core.jit.threads import Map
from skswarm.core.partitions.binning import AnyBlocks, PartitionedBlocks, partitioned_bins
from skswarm.core.partitions.table import PartitionedTable
from skswarm.rules.constraints import Constraints
from skswarm.rules.index.vocabulary import Vocabulary, required_edges
from skswarm.rules.training import ClassificationData, PartitionedClassificationData

MAX_BINS = 255
MAX_SAMPLE_ROWS = 2**16
# The sample has a bitset for each bin. A wide table gets fewer bins, and then fewer rows.
_MAX_INDEX_BITS = 2**30
_LEAST_BINS = 32


def bin_table(
    data: ClassificationData | PartitionedClassificationData, constraints: Constraints, map_: Map
) -> tuple[Vocabulary, AnyBlocks]:
    n_classes = len(data.class_weight)
    if isinstance(data, PartitionedClassificationData):
        classes = Bins(data.table.target, np.arange(n_classes))
        vocabulary = partitioned_vocabulary(data.table, classes, constraints)
        return vocabulary, PartitionedBlocks.of(data.table, vocabulary.bins, data.class_totals)
    vocabulary = fit_vocabulary(data.table, data.labels, data.weights, constraints, map_)
    blocks = Blocks.of(data.table, vocabulary.bins, data.labels, n_classes, data.weights, map_)
    return vocabulary, blocks


def fit_vocabulary(
    table: Table,
    labels: np.ndarray,
    weights: np.ndarray | None,
    constraints: Constraints,
    map_: Map,
) -> Vocabulary:
    def fit(pair: tuple[Column, BinPlan]) -> Bins:
        column, (max_bins, most_bins, edges) = pair
        cells = table.column(column.name)[1]
        return fit_bins(column, cells, weights, max_bins, edges, labels, most_bins)

    plans = _bin_plans(constraints, np.bincount(labels, weights).sum())
    return Vocabulary(
        list(map_(fit, zip(constraints.usable, plans, strict=True))), constraints.given
    )


def partitioned_vocabulary(
    table: PartitionedTable, strata: Bins, constraints: Constraints
) -> Vocabulary:
    plans = _bin_plans(constraints, table.total_weight)
    return Vocabulary(partitioned_bins(table, constraints.usable, plans, strata), constraints.given)


def _bin_plans(constraints: Constraints, total_weight: float) -> list[BinPlan]:
    required: dict[str, list[float]] = defaultdict(list)
    for condition in constraints.given:
        required[condition.column.name] += required_edges(condition)
    n_rows = min(MAX_SAMPLE_ROWS, total_weight)
    affordable = int(_MAX_INDEX_BITS / (n_rows * len(constraints.usable)))
    most_bins = min(MAX_BINS, affordable)
    max_bins = max(_LEAST_BINS, min(most_bins, int(2 * math.sqrt(n_rows))))
    return [BinPlan(max_bins, most_bins, required[column.name]) for column in constraints.usable]


def sample_for(
    vocabulary: Vocabulary,
    blocks: AnyBlocks,
    seed: np.random.SeedSequence,
    max_rows: int = MAX_SAMPLE_ROWS,
) -> Sample:
    n_places = sum(bins.n_bins + 2 for bins in vocabulary.bins)
    max_rows = min(max_rows, 2 * _MAX_INDEX_BITS // n_places)
    is_whole = True
    if isinstance(blocks, PartitionedBlocks):
        blocks, is_whole = blocks.gathered(max_rows, seed)
    sample = draw_sample(blocks, max_rows, np.random.default_rng(seed))
    return replace(sample, exact=sample.exact and is_whole)
