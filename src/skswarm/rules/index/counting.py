"""Batches of candidate lists: the rows that their rules decide in a block, and class counts."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from skswarm.core.data.blocks import PADDING, Block
from skswarm.core.jit.bits import ONE, WORD, lowest_bit, popcount, span
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.distributed.binning import AnyBlocks
from skswarm.rules.index.terms import COLUMN, Antecedent, Term, pack_terms, passes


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


def _block_counts(n_bins: np.ndarray, batch: Batch, block: Block) -> np.ndarray:
    counts = np.zeros((len(batch.rule_starts) - 1, len(block.class_words) - 1))
    _count(block.class_words, block.weights, batch, term_covers(block, n_bins, batch), counts)
    return counts


def term_covers(block: Block, n_bins: np.ndarray, batch: Batch) -> np.ndarray:
    """A bitset for each term of the batch, two of working space, and one of the block's rows."""
    covers = np.empty((len(batch.terms) + 3, block.class_words[-1]), np.uint64)
    _cover_terms(block.codes, n_bins, batch.terms, np.zeros(PADDING + 1, np.uint8), covers)
    return covers


@kernel
def _cover_terms(
    codes: np.ndarray,
    n_bins: np.ndarray,
    terms: np.ndarray,
    passing: np.ndarray,
    covers: np.ndarray,
) -> None:
    for index in range(len(terms)):
        column = terms[index, COLUMN]
        for code in range(n_bins[column] + 1):
            passing[code] = passes(terms[index], code, n_bins[column])
        _pack(codes[column], passing, covers[index])
    for code in range(n_bins[0] + 1):
        passing[code] = 1
    _pack(codes[0], passing, covers[-1])


@kernel
def _pack(codes: np.ndarray, passing: np.ndarray, cover: np.ndarray) -> None:
    for word in span(0, len(cover)):
        bits = np.uint64(0)
        for bit in span(0, WORD):
            bits |= np.uint64(passing[codes[word * np.uint64(WORD) + bit]]) << bit
        cover[word] = bits


@inline_kernel
def decide(batch: Batch, covers: np.ndarray, rule: int, is_first: bool) -> None:
    """Leave in ``covers[-3]`` the rows that a rule decides. Ask for a list's rules in order."""
    decided, undecided, everyone = covers[-3], covers[-2], covers[-1]
    for word in span(0, len(decided) if is_first else 0):
        undecided[word] = everyone[word]
    for word in span(0, len(decided)):
        decided[word] = undecided[word]
    for use in range(batch.rule_starts[rule], batch.rule_starts[rule + 1]):
        cover = covers[batch.uses[use]]
        for word in span(0, len(decided)):
            decided[word] &= cover[word]
    for word in span(0, len(decided)):
        undecided[word] ^= decided[word]


@kernel
def _count(
    class_words: np.ndarray,
    weights: np.ndarray,
    batch: Batch,
    covers: np.ndarray,
    counts: np.ndarray,
) -> None:
    for index in range(len(batch.list_starts) - 1):
        for rule in range(batch.list_starts[index], batch.list_starts[index + 1]):
            decide(batch, covers, rule, rule == batch.list_starts[index])
            decided = covers[-3]
            for k in range(counts.shape[1]):
                n_rows, weight = 0, 0.0
                for word in span(class_words[k], class_words[k + 1]):
                    n_rows += popcount(decided[word])
                if len(weights):
                    for at in range(class_words[k], class_words[k + 1]):
                        bits = decided[at]
                        while bits:
                            weight += weights[at * WORD + lowest_bit(bits)]
                            bits &= bits - ONE
                counts[rule, k] = weight if len(weights) else n_rows
