"""Terms as the columns of a design matrix on one block, and the sums of their products."""

from collections.abc import Mapping, Sequence
from functools import partial, reduce
from operator import add
from typing import NamedTuple

import numpy as np

from skswarm.core.data.blocks import Block
from skswarm.core.jit.bits import ONE, WORD, span
from skswarm.core.jit.compiling import kernel
from skswarm.core.jit.threads import Map, stop_if_cancelled
from skswarm.rules.index.counting import Batch, term_covers
from skswarm.rules.index.terms import Antecedent
from skswarm.rules.swarm.scorecards.slopes import SLOPE, Knots

# So many words of rows are spelled out at a time, which keeps them in the processor's cache.
_CHUNK_WORDS = 8
_CHUNKS_PER_TASK = 8


class Basis(NamedTuple):
    """What gives terms their values on any block of the table."""

    n_bins: np.ndarray  # [column]
    fields: Mapping[int, int]  # a numeric column's place among a block's numbers
    knots: Mapping[int, Knots]


class Design(NamedTuple):
    """Some terms on one block. The first is the intercept."""

    covers: np.ndarray  # [term, word]: the rows of a rule
    fields: np.ndarray  # [term]: the numbers of a slope, or -1
    slopes: np.ndarray  # [term, 4]: its low bound, its high bound, its scale and its offset
    numbers: np.ndarray

    @staticmethod
    def of(basis: Basis, block: Block, terms: Sequence[Antecedent]) -> "Design":
        fields, slopes = np.full(1 + len(terms), -1), np.zeros((1 + len(terms), 4))
        rules: list[Antecedent] = [(), *terms]
        for index, ((column, operator, _, *bounds), *_) in enumerate(terms, start=1):
            if operator == SLOPE:
                (low, high), knots = bounds, basis.knots[column]
                slopes[index, :2] = knots.values[bounds]
                slopes[index, 2:] = knots.scales[low, high], knots.offsets[low, high]
                fields[index], rules[index] = basis.fields[column], ()
        batch = Batch.of([rules])
        conditions = term_covers(block, basis.n_bins, batch)
        covers = np.empty((len(rules), conditions.shape[1]), np.uint64)
        _intersect(conditions, batch.uses, batch.rule_starts, covers)
        return Design(covers, fields, slopes, block.numbers)

    @property
    def highest_values(self) -> np.ndarray:
        """[term]: 1 for a rule, and a slope's value at its high bound."""
        low, high, scale, _ = self.slopes.T
        return np.where(self.fields < 0, 1.0, (high - low) * scale)

    @property
    def offsets(self) -> np.ndarray:
        return self.slopes[:, 3]

    def take(self, terms: np.ndarray) -> "Design":
        return Design(self.covers[terms], self.fields[terms], self.slopes[terms], self.numbers)

    def values(
        self, start: int = 0, stop: int | None = None, dtype: type = np.float64
    ) -> np.ndarray:
        """``[term, row]``, for the rows of some words."""
        n_words = self.covers[:, start:stop].shape[1]
        values = np.empty((len(self.covers), n_words * WORD), dtype)
        _spell_out(self, start, values)
        return values

    def products(
        self, n_first: int, gradient: np.ndarray, curvature: np.ndarray, map_: Map
    ) -> "Products":
        """The sums that Newton's method needs, of the first so many terms with all.

        The values are less their ``offsets``, as single precision cannot hold a large mean.
        """
        step = _CHUNK_WORDS * _CHUNKS_PER_TASK
        gradient, curvature = gradient.astype(np.float32), curvature.astype(np.float32)
        task = partial(_products, self, n_first, gradient, curvature)
        return reduce(add, map_(task, range(0, self.covers.shape[1], step)))


class Products(NamedTuple):
    gram: np.ndarray  # [output, one of the first terms, term], weighted by the curvature
    squares: np.ndarray  # [output, term]: the whole Gram matrix's diagonal
    gradient: np.ndarray  # [output, term]

    def __add__(self, other: "Products") -> "Products":  # type: ignore[override]
        return Products(*map(add, self, other))

    def centred(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The three, for the terms less their means, which the intercept takes up; the means."""
        sums = self.gram[:, 0, 1:]
        means = sums / (self.gram[:, :1, 0] + 1e-12)
        gram = self.gram[:, 1:, 1:] - self.gram[:, 1:, :1] * means[:, None]
        gradient = self.gradient[:, 1:] - self.gradient[:, :1] * means
        return gram, self.squares[:, 1:] - sums * means, gradient, means


def _products(
    design: Design, n_first: int, gradient: np.ndarray, curvature: np.ndarray, first_word: int
) -> Products:
    shape = len(gradient), len(design.covers)
    sums = Products(np.zeros((shape[0], n_first, shape[1])), np.zeros(shape), np.zeros(shape))
    last_word = min(design.covers.shape[1], first_word + _CHUNK_WORDS * _CHUNKS_PER_TASK)
    for word in range(first_word, last_word, _CHUNK_WORDS):
        values = design.values(word, word + _CHUNK_WORDS, np.float32)
        if design.offsets.any():
            values -= design.offsets[:, None]
        rows = slice(word * WORD, (word + _CHUNK_WORDS) * WORD)
        for gram, weights in zip(sums.gram, curvature[:, rows], strict=True):
            stop_if_cancelled()
            if n_first == len(values):
                rooted = values * np.sqrt(weights)
                gram += rooted @ rooted.T  # BLAS halves the work of a symmetric product
            else:
                gram += (values[:n_first] * weights) @ values.T
        sums.gradient[...] += gradient[:, rows] @ values.T
        sums.squares[...] += curvature[:, rows] @ np.square(values, out=values).T
    return sums


@kernel
def _intersect(
    conditions: np.ndarray, uses: np.ndarray, starts: np.ndarray, covers: np.ndarray
) -> None:
    for rule in range(len(covers)):
        cover, everyone = covers[rule], conditions[-1]
        for word in span(0, len(cover)):
            cover[word] = everyone[word]
        for use in range(starts[rule], starts[rule + 1]):
            passing = conditions[uses[use]]
            for word in span(0, len(cover)):
                cover[word] &= passing[word]


@kernel
def _spell_out(design: Design, first_word: int, values: np.ndarray) -> None:
    for term in range(len(values)):
        row = values[term]
        if design.fields[term] >= 0:
            cells = design.numbers[design.fields[term], first_word * WORD :]
            low, high, scale = (
                design.slopes[term, 0],
                design.slopes[term, 1],
                design.slopes[term, 2],
            )
            for i in span(0, len(row)):
                cell = cells[i] if cells[i] > low else low  # as is a missing one
                row[i] = ((cell if cell < high else high) - low) * scale
        else:
            for word in range(len(row) // WORD):
                bits, part = design.covers[term, first_word + word], row[word * WORD :]
                for bit in span(0, WORD):
                    part[bit] = np.int32((bits >> bit) & ONE)
