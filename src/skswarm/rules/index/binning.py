"""From training data to what any search needs: bins, blocks, a sample and the allowed terms."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from skswarm.core.data.binning import BinPlan, Bins, fit_bins
from skswarm.core.data.blocks import Block
from skswarm.core.data.sampling import Sample, draw_sample
from skswarm.core.data.table import Column
from skswarm.core.data.value_counts import ValueCounts
from skswarm.core.jit.threads import Map
from skswarm.distributed.binning import AnyBlocks, PartitionedBlocks, partitioned_bins, piece_blocks
from skswarm.rules.constraints import Constraints
from skswarm.rules.index.knowledge import with_knowledge
from skswarm.rules.index.terms import Graph
from skswarm.rules.index.vocabulary import Vocabulary, required_edges
from skswarm.rules.model.conditions import Condition
from skswarm.rules.model.flags import by_threshold
from skswarm.rules.training import ClassificationData, RegressionData, TrainingData

MAX_BINS = 255
MAX_SAMPLE_ROWS = 2**16
# The sample has a bitset for each bin. A wide table gets fewer bins, and then fewer rows.
_MAX_INDEX_BITS = 2**30
_LEAST_BINS = 32
# A numeric target's quantiles stand in for classes: a bin is split where their shares change.
_TARGET_QUANTILES = 8


def bin_table(
    data: ClassificationData | RegressionData,
    constraints: Constraints,
    map_: Map,
    *,
    max_bins: int = MAX_BINS,
    numeric: Sequence[Column] = (),
) -> tuple[Vocabulary, AnyBlocks]:
    """Bin the usable columns, in memory or on workers. Search the blocks inside ``holding``.

    The blocks' ``numbers`` are the ``numeric`` columns, and then the target if it is a number, in
    which case there is one class. Given conditions and sharp changes of the target add bins beyond
    ``max_bins``.
    """
    if constraints.usable:
        plans = _bin_plans(constraints, data.total_weight, max_bins)
        bins = _fit_bins(data, constraints.usable, plans, map_)
    else:  # a block needs a column, and `allowed_graph` allows no term on this one
        bins = [Bins(data.table.columns[0], np.zeros(0))]
    vocabulary = Vocabulary(bins, constraints.given, constraints.flags)
    totals = (
        data.class_totals if isinstance(data, ClassificationData) else np.array([data.total_weight])
    )
    if data.partitioned is not None:
        return vocabulary, PartitionedBlocks.of(data.partitioned, bins, totals, numeric)
    return vocabulary, data.pieces.total(partial(piece_blocks, bins, len(totals), numeric, map_))


def _bin_plans(constraints: Constraints, total_weight: float, max_bins: int) -> list[BinPlan]:
    required: dict[str, list[float]] = defaultdict(list)
    for condition in constraints.stated:
        required[condition.column.name] += required_edges(
            by_threshold(condition, constraints.flags)
        )
    n_rows = min(MAX_SAMPLE_ROWS, total_weight)
    most = min(max_bins, int(_MAX_INDEX_BITS / (n_rows * len(constraints.usable))))
    usual = max(min(max_bins, _LEAST_BINS), min(most, int(2 * math.sqrt(n_rows))))
    return [BinPlan(usual, most, required[column.name]) for column in constraints.usable]


def _fit_bins(
    data: TrainingData, columns: list[Column], plans: list[BinPlan], map_: Map
) -> list[Bins]:
    target, labels = data.target
    if (table := data.partitioned) is not None:
        if target.is_categorical:
            strata = Bins(table.target, np.arange(len(target.categories)))
        else:
            values = table.target_summary.values or ValueCounts.of(np.zeros(0))
            strata = BinPlan(_TARGET_QUANTILES).of_values(target, values, None)
        return partitioned_bins(table, columns, plans, strata)
    if not target.is_categorical:
        quantiles = fit_bins(target, labels, data.weights, _TARGET_QUANTILES)
        labels = quantiles.encode(labels).astype(np.intp)

    def fit(pair: tuple[Column, BinPlan]) -> Bins:
        column, (usual, most, edges) = pair
        cells = data.table.column(column.name)[1]
        return fit_bins(column, cells, data.weights, usual, edges, labels, most)

    return list(map_(fit, zip(columns, plans, strict=True)))


def allowed_graph(vocabulary: Vocabulary, block: Block, constraints: Constraints) -> Graph:
    """The terms that divide a block's rows, and that the constraints allow."""
    graph = vocabulary.graph(vocabulary.bin_counts(block), constraints.monotone)
    if not constraints.usable:
        return graph._replace(allowed=np.zeros_like(graph.allowed))
    graph = with_knowledge(graph, vocabulary.bins, constraints)
    untestable = set(constraints.untestable)

    def forbids(condition: Condition) -> bool:
        tests_value = condition.column.name in untestable and not condition.tests_missing
        return tests_value or constraints.forbids(condition)

    return vocabulary.without(graph, forbids) if untestable or constraints.forbidden else graph


def sample_for(
    vocabulary: Vocabulary,
    blocks: AnyBlocks,
    seed: np.random.SeedSequence,
    max_rows: int = MAX_SAMPLE_ROWS,
) -> Sample:
    """One block that stands for all, and whose cumulative bitsets fit in memory."""
    n_places = sum(bins.n_bins + 2 for bins in vocabulary.bins)
    max_rows = min(max_rows, 2 * _MAX_INDEX_BITS // n_places)
    is_whole = True
    if isinstance(blocks, PartitionedBlocks):
        blocks, is_whole = blocks.gathered(max_rows, seed)
    sample = draw_sample(blocks, max_rows, np.random.default_rng(seed))
    return replace(sample, exact=sample.exact and is_whole)
