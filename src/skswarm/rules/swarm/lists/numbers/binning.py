"""The bins and blocks of a table with a numeric target."""

from collections.abc import Sequence

import numpy as np

from skswarm.core.data.binning import BinPlan, fit_bins
from skswarm.core.data.blocks import Blocks
from skswarm.core.data.table import Column, Table
from skswarm.core.data.value_counts import ValueCounts
from skswarm.core.jit.threads import Map
from skswarm.core.partitions.binning import AnyBlocks, PartitionedBlocks
from skswarm.core.partitions.table import PartitionedTable
from skswarm.rules.index.binning import fit_vocabulary, partitioned_vocabulary
from skswarm.rules.index.vocabulary import Vocabulary
from skswarm.rules.swarm.lists.numbers.constraints import RegressionConstraints
from skswarm.rules.training import RegressionData

# Thresholds are added where the share of these quantiles of the target changes sharply.
_TARGET_QUANTILES = 8


def bin_table(
    data: RegressionData | PartitionedTable,
    constraints: RegressionConstraints,
    numeric: Sequence[Column],
    map_: Map,
) -> tuple[Vocabulary, AnyBlocks]:
    """Blocks of one class, whose numbers are the ``numeric`` columns and then the target."""
    if isinstance(data, PartitionedTable):
        return _bin_partitions(data, constraints, numeric)
    table, one_class = data.table, np.zeros(len(data.table), np.intp)
    if constraints.usable:
        quantiles = fit_bins(Column("", "numeric"), data.values, data.weights, _TARGET_QUANTILES)
        labels = quantiles.encode(data.values).astype(np.intp)
        vocabulary = fit_vocabulary(table, labels, data.weights, constraints, map_)
    else:  # a block needs a column, and no condition divides this one
        table = Table.of([(Column("", "numeric"), np.zeros(len(table)))], len(table))
        vocabulary = Vocabulary([fit_bins(*table.column(""), None, 1)])
    numbers = [*(table.column(column.name)[1] for column in numeric), data.values]
    return vocabulary, Blocks.of(table, vocabulary.bins, one_class, 1, data.weights, map_, numbers)


def _bin_partitions(
    data: PartitionedTable, constraints: RegressionConstraints, numeric: Sequence[Column]
) -> tuple[Vocabulary, AnyBlocks]:
    if not constraints.usable:
        raise ValueError("Every column is forbidden, so there is nothing to learn from.")
    values = data.target_summary.values or ValueCounts.of(np.zeros(0))
    quantiles = BinPlan(_TARGET_QUANTILES).of_values(data.target, values, None)
    vocabulary = partitioned_vocabulary(data, quantiles, constraints)
    totals = np.array([data.total_weight], np.float64)
    return vocabulary, PartitionedBlocks.of(data, vocabulary.bins, totals, numeric)
