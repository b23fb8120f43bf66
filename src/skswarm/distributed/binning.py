"""A partitioned table's bins, from counts alone, and its rows as blocks that the workers hold."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from skswarm.core.data.binning import BinPlan, Bins, bucket_classes
from skswarm.core.data.blocks import Block, Blocks, Statistic
from skswarm.core.data.sampling import share_out
from skswarm.core.data.table import Column
from skswarm.core.data.value_counts import ValueCounts
from skswarm.core.jit.threads import Map
from skswarm.core.partitions import Partitions, summed
from skswarm.distributed.schema import Piece
from skswarm.distributed.table import PartitionedTable, piece_rng

# A class is asked for at least so many rows, so that chance cannot leave it none.
_LEAST_DRAWN = 64


def partitioned_bins(
    data: PartitionedTable, columns: Sequence[Column], plans: Sequence[BinPlan], strata: Bins
) -> list[Bins]:
    """As ``fit_bins``, where ``strata`` turns the target into the labels."""
    values = {c: data.summary(c).values or ValueCounts.of(np.zeros(0)) for c in columns}
    buckets = [
        Bins(column, values[column].high[:-1])
        for column, plan in zip(columns, plans, strict=True)
        if plan.wants_classes(values[column], strata.n_bins)
    ]
    counts = data.pieces.total(partial(_bucket_classes, buckets, strata)) if buckets else ()
    by_class = {bins.column: each for bins, each in zip(buckets, counts, strict=True)}
    return [
        plan.of_categories(c, np.array([data.summary(c).categories[v] for v in c.categories]))
        if c.is_categorical
        else plan.of_values(c, values[c], by_class.get(c))
        for c, plan in zip(columns, plans, strict=True)
    ]


def _bucket_classes(buckets: list[Bins], strata: Bins, piece: Piece) -> tuple[np.ndarray, ...]:
    labels, table = strata.encode(piece.cells), piece.table
    return tuple(
        bucket_classes(b, table.column(b.column.name)[1], piece.weights, labels, strata.n_bins)
        for b in buckets
    )


class Shard(NamedTuple):
    """One partition's blocks."""

    name: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class PartitionedBlocks:
    """What a search needs of ``Blocks``, for blocks that are elsewhere."""

    shards: Partitions[Shard]
    class_totals: np.ndarray
    n_rows: int

    @staticmethod
    def of(
        data: PartitionedTable,
        bins: Sequence[Bins],
        class_totals: np.ndarray,
        numeric: Sequence[Column] = (),
    ) -> "PartitionedBlocks":
        shards = data.pieces.map(partial(_shard, bins, len(class_totals), numeric)).held()
        return PartitionedBlocks(shards, class_totals, len(data))

    def total(self, statistic: Callable[[Block], Statistic]) -> Statistic:
        return self.shards.total(partial(_over_blocks, statistic))

    def gathered(self, max_rows: int, seed: np.random.SeedSequence) -> tuple[Blocks, bool]:
        """Enough rows for a sample, weighted to stand for all; and whether they are all."""
        is_whole = self.n_rows <= max_rows
        wanted = np.maximum(np.ceil(self.class_totals), _LEAST_DRAWN).astype(np.intp)
        quotas = np.maximum(share_out(wanted, max_rows), _LEAST_DRAWN)
        steps = self.class_totals / quotas * (not is_whole)
        drawn = self.shards.total(partial(_drawn, steps, seed.generate_state(2)))
        codes, labels, weights, numbers = (np.hstack(each) for each in zip(*drawn, strict=True))
        rows = np.argsort(labels, kind="stable")
        block = Block.of(codes[:, rows], labels[rows], len(steps), weights[rows], numbers[:, rows])
        return Blocks([block], self.class_totals, map), is_whole


AnyBlocks = Blocks | PartitionedBlocks


@contextmanager
def holding(blocks: AnyBlocks) -> Iterator[None]:
    """Afterwards the workers forget the blocks."""
    try:
        yield
    finally:
        if isinstance(blocks, PartitionedBlocks):
            blocks.shards.release()


def piece_blocks(
    bins: Sequence[Bins], n_classes: int, numeric: Sequence[Column], map_: Map, piece: Piece
) -> Blocks:
    """The blocks' numbers are the ``numeric`` columns, and then the target if it is a number."""
    table, labels = piece.table, piece.cells
    numbers = [table.column(column.name)[1] for column in numeric]
    if piece.target and not piece.target[0].is_categorical:
        labels, numbers = np.zeros(len(table), np.intp), [*numbers, piece.cells]
    return Blocks.of(table, bins, labels, n_classes, piece.weights, map_, numbers)


def _shard(bins: Sequence[Bins], n_classes: int, numeric: Sequence[Column], piece: Piece) -> Shard:
    return Shard(piece.name, piece_blocks(bins, n_classes, numeric, map, piece).blocks)


def _over_blocks(statistic: Callable[[Block], Statistic], shard: Shard) -> Statistic:
    return summed(map(statistic, shard.blocks))


def _drawn(steps: np.ndarray, seed: np.ndarray, shard: Shard) -> list[tuple[np.ndarray, ...]]:
    """A row lighter than its class's step is drawn by chance, and then weighs the step."""
    rng, drawn = piece_rng(shard.name, seed), []
    for block in shard.blocks:
        for label, step in enumerate(steps):
            weights = block.rows_of(label)[1]
            kept = np.flatnonzero(rng.random(len(weights)) * step < weights)
            rows, labels = block.stretch(label).start + kept, np.full(len(kept), label, np.int16)
            weights = np.maximum(weights[kept], step)
            drawn.append((block.codes[:, rows], labels, weights, block.numbers[:, rows]))
    return [tuple(map(np.hstack, zip(*drawn, strict=True)))] if drawn else []
