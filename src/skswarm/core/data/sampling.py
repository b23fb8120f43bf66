"""One unweighted block that stands for a whole table, for work that needs single rows."""

from dataclasses import dataclass

import numpy as np

from skswarm.core.data.blocks import Block, Blocks

# Uneven weights become repeated rows, at this many rows for the mean weight.
_WEIGHT_RESOLUTION = 4


@dataclass(frozen=True)
class Sample:
    block: Block
    row_weight: np.ndarray  # by class: the table's weight that one row of the block stands for
    exact: bool  # whether counts on the block, times row_weight, are the table's own


def draw_sample(blocks: Blocks, max_rows: int, rng: np.random.Generator) -> Sample:
    """Draw rows in proportion to their weights, and more densely from rare classes.

    A table that fits is taken whole, and a whole weight becomes that many rows. Rows are sorted,
    so the result depends neither on their order nor on whether repeats were given as weights.
    """
    n_classes = len(blocks.class_totals)
    parts = [[block.rows_of(k) for block in blocks.blocks] for k in range(n_classes)]
    weights = [np.concatenate([part[1] for part in class_parts]) for class_parts in parts]
    copies = [_exact_copies(class_weights, max_rows) for class_weights in weights]
    wanted = np.array(
        [
            len(w) * _WEIGHT_RESOLUTION if c is None else c.sum()
            for w, c in zip(weights, copies, strict=True)
        ]
    )
    sizes = share_out(wanted, max_rows)

    exact, drawn, drawn_numbers = True, [], []
    for k, repeats in enumerate(copies):
        if repeats is None or sizes[k] < wanted[k]:
            exact = False
            repeats = _systematic_sample(weights[k], sizes[k], rng)
        stops = np.cumsum([len(part[1]) for part in parts[k]])
        picks = [
            (block, block.stretch(k).start + np.repeat(np.arange(len(times)), times))
            for block, times in zip(blocks.blocks, np.split(repeats, stops[:-1]), strict=True)
        ]
        codes = np.hstack([block.codes[:, rows] for block, rows in picks])
        numbers = np.hstack([block.numbers[:, rows] for block, rows in picks])
        order = np.lexsort((*numbers, *codes))
        drawn.append(codes[:, order])
        drawn_numbers.append(numbers[:, order])
    labels = np.repeat(np.arange(n_classes), sizes)
    block = Block.of(np.hstack(drawn), labels, n_classes, numbers=np.hstack(drawn_numbers))
    return Sample(block, blocks.class_totals / np.maximum(sizes, 1), exact)


def _exact_copies(weights: np.ndarray, max_rows: int) -> np.ndarray | None:
    """How often to repeat each row so that all weigh the same, where that can be done."""
    if np.all(weights % 1 == 0) and weights.sum() <= max_rows:
        return weights.astype(np.intp)
    return np.ones(len(weights), np.intp) if np.ptp(weights) == 0 else None


def share_out(wanted: np.ndarray, max_rows: int) -> np.ndarray:
    """Share rows between classes by the roots of their sizes; none gets more than it wants."""
    sizes, whole = wanted.astype(np.float64), np.zeros(len(wanted), bool)
    while wanted.sum() > max_rows:
        roots = np.sqrt(wanted[~whole])
        sizes[~whole] = (max_rows - wanted[whole].sum()) * roots / roots.sum()
        filled = ~whole & (sizes >= wanted)
        if not filled.any():
            break
        whole |= filled
    return np.minimum(np.ceil(sizes), wanted).astype(np.intp)


def _systematic_sample(weights: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """How often each row is drawn: always within one of its expected number of draws."""
    order = rng.permutation(len(weights))  # or a period in the file could alias with the stride
    ends = np.cumsum(weights[order])
    drawn = np.floor(ends / ends[-1] * size + rng.random()).astype(np.intp)
    repeats = np.empty(len(weights), np.intp)
    repeats[order] = np.diff(np.minimum(drawn, size), prepend=0)
    return repeats
