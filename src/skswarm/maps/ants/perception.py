"""Herrmann and Ultsch's Φ', an item's mean dissimilarity to a neighbourhood of any size.

A small neighbourhood is read cell by cell. Large ones are summed for the whole grid at once, as a
batch map does, and an ant then looks its own up.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from skswarm.core.jit.compiling import inline_kernel
from skswarm.maps.ants.board import Board, perceive
from skswarm.maps.items import paired
from skswarm.maps.landscape.umatrix import sample
from skswarm.maps.neighbours import nearest

_N_LANDMARKS = 512
# In the sums, a dissimilarity counts up to this share of an item's mean one, which keeps
# Chainlink's loops whole. In many dimensions few are so small, so it is at least this quantile.
_CEILING, _LEAST_QUANTILE = 0.75, 0.25
# Sums are kept for blocks of cells: a quarter as many a side as there are cells, within these.
_LEAST_BLOCKS, _MOST_BLOCKS = 32, 64
_TINY = 1e-30


class Landmarks(NamedTuple):
    """In the sums, an item counts as its nearest landmark. In a short table, that is itself."""

    of_item: np.ndarray
    apart: np.ndarray  # [other, landmark]: as a share of the landmark's ceiling, and at most 1
    chance: np.ndarray  # [landmark]: its Φ' among random items

    @staticmethod
    def of(board: Board) -> "Landmarks":
        items = board.items
        chosen, of_item = sample(items.n_items, _N_LANDMARKS), np.arange(items.n_items)
        if len(chosen) < items.n_items:
            of_item = nearest(items, items.take(chosen), 1).indices[:, 0].astype(np.int64)
        apart = paired(items, chosen[:, None], items, chosen) / board.unit
        np.fill_diagonal(apart, 0)  # not so for a row with no value
        least = np.quantile(apart, _LEAST_QUANTILE, axis=0).clip(_TINY)
        ceilings = np.maximum(_CEILING * board.typical[chosen], least)
        apart = np.minimum(apart / ceilings, 1).astype(np.float32)
        counts = np.bincount(of_item, minlength=len(chosen))
        return Landmarks(of_item, apart, counts @ apart / max(items.n_items - 1, 1))


class Neighbourhoods(NamedTuple):
    """The squares of one radius. Without sums, ants read them from the board as it is now."""

    radius: int
    landmarks: Landmarks = Landmarks(np.zeros(0, np.int64), np.zeros((0, 0), "f4"), np.zeros(0))
    totals: np.ndarray = np.zeros((0, 0, 0), "f4")  # [block row, block column, landmark]
    counts: np.ndarray = np.zeros((0, 0))  # [block row, block column]
    homes: np.ndarray = np.zeros((0, 2), np.int64)  # [item]: the block in which it was counted
    down: np.ndarray = np.zeros((0, 0))  # [block row, block row]: see _overlaps
    across: np.ndarray = np.zeros((0, 0))

    @staticmethod
    def summed(board: Board, landmarks: Landmarks, radius: float) -> "Neighbourhoods":
        sides = np.array(board.occupants.shape)
        shape = np.minimum(sides, np.clip(sides // 4, _LEAST_BLOCKS, _MOST_BLOCKS))
        down, across = (_overlaps(n, side, radius) for n, side in zip(shape, sides, strict=True))
        homes = board.places * shape // sides
        blocks = homes[:, 0] * shape[1] + homes[:, 1]
        members = sparse.csr_array(
            (np.ones(len(blocks), "f4"), (blocks, landmarks.of_item)),
            (shape.prod(), len(landmarks.apart)),
        )
        # A square is a product over the two axes, so its sums are two small matrix products.
        totals = across.astype("f4") @ (members @ landmarks.apart).reshape(*shape, -1)
        totals = np.tensordot(down.astype("f4"), totals, 1)
        counts = down @ np.bincount(blocks, minlength=shape.prod()).reshape(shape) @ across
        return Neighbourhoods(round(radius), landmarks, totals, counts, homes, down, across)


def _overlaps(n_blocks: int, side: int, radius: float) -> np.ndarray:
    """Along one axis, the share of each block that lies within the radius of each one's centre."""
    apart = np.abs(np.subtract.outer(np.arange(n_blocks), np.arange(n_blocks)))
    reach = (radius + 0.5) * n_blocks / side
    return np.clip(reach + 0.5 - np.minimum(apart, n_blocks - apart), 0, 1)


@inline_kernel
def local_stress(
    board: Board, around: Neighbourhoods, item: int, row: int, column: int
) -> tuple[float, float]:
    """Φ' of equation 4, and what it is by chance. A cell with no neighbours is as good as chance.

    Dissimilarities are shares of a ceiling, and count as 1 at most. Without sums, the ceiling is
    the item's mean dissimilarity, and chance is taken to be 1.
    """
    if not len(around.counts):
        mean = max(board.typical[item], _TINY)
        count, total, _ = perceive(board, item, row, column, around.radius, mean)
        return total / (count * mean) if count else 1.0, 1.0
    board.n_evals[0] += 1
    r = row * len(around.down) // board.occupants.shape[0]
    c = column * len(around.across) // board.occupants.shape[1]
    own = around.down[r, around.homes[item, 0]] * around.across[c, around.homes[item, 1]]
    others, landmark = around.counts[r, c] - own, around.landmarks.of_item[item]
    chance = around.landmarks.chance[landmark]
    return around.totals[r, c, landmark] / others if others > 0.5 else chance, chance
