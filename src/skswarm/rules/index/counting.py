"""The class counts of a batch of candidate lists, summed over a table's blocks."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from skswarm.core.data.blocks import PADDING, Block
from skswarm.core.jit.bits import ONE, WORD, lowest_bit, popcount, span
from skswarm.core.jit.compiling import kernel
from skswarm.core.partitions.binning import AnyBlocks
from skswarm.rules.index.terms import COLUMN, Antecedent, Term, pack_terms, passes
from skswarm.rules.swarm.lists.classes.objective import Limits


class Batch(NamedTuple):
    """Lists as flat arrays. Each ends with its default rule, and shared terms stand once."""

    terms: np.ndarray  # [distinct term, field]
    uses: np.ndarray  # the terms of every rule, as indices into `terms`
    rule_starts: np.ndarray  # into `uses`
    list_starts: np.ndarray  # into `rule_starts`

    @staticmethod
    def of(lists: Sequence[Sequence[Antecedent]]) -> "Batch":
        index: dict[Term, int] = {}
        rules = [rule for antecedents in lists for rule in (*antecedents, ())]
        uses = [index.setdefault(term, len(index)) for rule in rules for term in rule]
        return Batch(
            pack_terms(list(index)),
            np.array(uses, np.int64),
            np.cumsum([0, *map(len, rules)]),
            np.cumsum([0, *(len(antecedents) + 1 for antecedents in lists)]),
        )


def class_counts(blocks: AnyBlocks, n_bins: np.ndarray, batch: Batch) -> np.ndarray:
    """The weight of each class among the rows that each rule of the batch decides."""
    return blocks.total(partial(_block_counts, n_bins, batch))


def without_small_rules(
    antecedents: list[Antecedent],
    limits: Limits,
    sums_of: Callable[[Batch], np.ndarray],
    sizes_of: Callable[[np.ndarray], np.ndarray],
) -> tuple[list[Antecedent], np.ndarray]:
    """The final list and its sums. A sample or a starting list can leave a rule too few rows."""
    while True:
        sums = sums_of(Batch.of([antecedents]))
        small = np.flatnonzero(sizes_of(sums)[limits.n_fixed : -1] < limits.min_samples_rule)
        if not len(small):
            return antecedents, sums
        first = limits.n_fixed + small[0]
        antecedents = antecedents[:first] + antecedents[first + 1 :]


def _block_counts(n_bins: np.ndarray, batch: Batch, block: Block) -> np.ndarray:
    counts = np.zeros((len(batch.rule_starts) - 1, len(block.class_words) - 1))
    _count(block, batch, term_covers(block, n_bins, batch), counts)
    return counts


def term_covers(block: Block, n_bins: np.ndarray, batch: Batch) -> np.ndarray:
    """A bitset for each term of the batch, two of working space, and one of the block's rows."""
    covers = np.empty((len(batch.terms) + 3, block.class_words[-1]), np.uint64)
    passing = np.zeros(PADDING + 1, np.uint8)
    for term, cover in zip(batch.terms, covers, strict=False):
        _tabulate(term, n_bins[term[COLUMN]], passing)
        _pack(block.codes[term[COLUMN]], passing, cover)
    passing[:PADDING] = 1
    _pack(block.codes[0], passing, covers[-1])
    return covers


@kernel
def _tabulate(term: np.ndarray, n_bins: int, passing: np.ndarray) -> None:
    for code in range(n_bins + 1):
        passing[code] = passes(term, code, n_bins)


@kernel
def _pack(codes: np.ndarray, passing: np.ndarray, cover: np.ndarray) -> None:
    for word in span(0, len(cover)):
        bits = np.uint64(0)
        for bit in span(0, WORD):
            bits |= np.uint64(passing[codes[word * np.uint64(WORD) + bit]]) << bit
        cover[word] = bits


@kernel
def _count(block: Block, batch: Batch, covers: np.ndarray, counts: np.ndarray) -> None:
    decided, undecided, everyone = covers[-3], covers[-2], covers[-1]
    for index in range(len(batch.list_starts) - 1):
        for word in span(0, len(everyone)):
            undecided[word] = everyone[word]
        for rule in range(batch.list_starts[index], batch.list_starts[index + 1]):
            for word in span(0, len(decided)):
                decided[word] = undecided[word]
            for use in range(batch.rule_starts[rule], batch.rule_starts[rule + 1]):
                cover = covers[batch.uses[use]]
                for word in span(0, len(decided)):
                    decided[word] &= cover[word]
            for k in range(counts.shape[1]):
                n_rows, weight = 0, 0.0
                for word in span(block.class_words[k], block.class_words[k + 1]):
                    undecided[word] ^= decided[word]
                    n_rows += popcount(decided[word])
                if len(block.weights):
                    for at in range(block.class_words[k], block.class_words[k + 1]):
                        bits = decided[at]
                        while bits:
                            weight += block.weights[at * WORD + lowest_bit(bits)]
                            bits &= bits - ONE
                counts[rule, k] = weight if len(block.weights) else n_rows
