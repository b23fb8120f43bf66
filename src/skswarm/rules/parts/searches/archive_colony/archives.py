"""Archives of the conditions that good rules had, from which ants draw new ones.

A column has a variable for its category or threshold and, if it is ordered, one for its side. Each
position in a list has its own. A variable is drawn uniformly until its archive is full, and then as
by ACO_MV (Liao, Socha, Montes de Oca, Stützle and Dorigo 2014).
"""

import math
from typing import NamedTuple

import numpy as np

from skswarm.core.jit.bits import signed
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import randint, uniform
from skswarm.optimize.choice import roulette
from skswarm.optimize.continuous.archive import archive_weights
from skswarm.optimize.continuous.draws import normal
from skswarm.optimize.pheromone.sparse import SparseTrail, claim_slot, enlarged, find_slot

VALUE, SIDE = 0, 1
REAL = 0  # as a variable's number of categories
# What an archive holds for each rank. A threshold's AID is the deviation of the draws around it. A
# category's is the running sum of the weights that the archive gives to categories.
QUALITY, ENTRY, AID = range(3)


class Archives(NamedTuple):
    lookup: SparseTrail  # a variable's slot; its level is the weight of a uniformly drawn category
    ranks: np.ndarray  # [slot, QUALITY or ENTRY or AID, rank]; a free rank has no quality
    weights: np.ndarray  # [rank]
    cumulative: np.ndarray  # their running sum
    q: float
    xi: float

    @staticmethod
    def new(size: int, q: float, xi: float) -> "Archives":
        lookup, weights = SparseTrail.new(), archive_weights(size, q)
        # They are added to q, so they need the normal density's own scale.
        weights /= weights[0] * q * size * math.sqrt(2 * math.pi)
        ranks = np.zeros((len(lookup.slots), 3, size))
        return Archives(lookup, ranks, weights, weights.cumsum(), q, xi)

    def with_room(self, n_more: int) -> "Archives":
        lookup = self.lookup.with_room(n_more)
        return self._replace(lookup=lookup, ranks=enlarged(self.ranks, len(lookup.slots)))


@inline_kernel
def draw(
    archives: Archives, key: int, variable: int, n_categories: int, stream: np.ndarray
) -> float:
    """A category, or a threshold from 0 to 1."""
    slot = find_slot(archives.lookup, key, variable)
    ranks = archives.ranks[slot]
    is_full = ranks[QUALITY, -1] > 0
    if n_categories == REAL:
        if not is_full:
            return uniform(stream)
        guide = roulette(archives.cumulative, stream)
        return min(max(ranks[ENTRY, guide] + normal(stream) * ranks[AID, guide], 0.0), 1.0)
    point = uniform(stream) * (ranks[AID, -1] + archives.lookup.levels[slot])
    if not is_full or point >= ranks[AID, -1]:
        return float(randint(stream, n_categories))
    rank = 0
    while ranks[AID, rank] <= point:
        rank += 1
    return ranks[ENTRY, rank]


@kernel
def admit(
    archives: Archives, key: int, variable: int, n_categories: int, entry: float, quality: float
) -> None:
    """Offer an archive an entry, of a quality above 0. Of equals, the older ranks higher."""
    slot = claim_slot(archives.lookup, key, variable, 0.0)
    ranks, size = archives.ranks[slot], len(archives.weights)
    if quality <= ranks[QUALITY, -1]:
        return
    rank = size - 1
    while rank and ranks[QUALITY, rank - 1] < quality:
        ranks[QUALITY, rank], ranks[ENTRY, rank] = ranks[QUALITY, rank - 1], ranks[ENTRY, rank - 1]
        rank -= 1
    ranks[QUALITY, rank], ranks[ENTRY, rank] = quality, entry
    if ranks[QUALITY, -1] == 0:
        return

    total, n_unused = 0.0, signed(n_categories)
    for rank in range(size):
        distance, n_users, is_best_user = 0.0, 0, True
        for other in range(size):
            distance += abs(ranks[ENTRY, other] - ranks[ENTRY, rank])
            if ranks[ENTRY, other] == ranks[ENTRY, rank]:
                n_users += 1
                is_best_user &= other >= rank
        if is_best_user:
            total += archives.weights[rank] / n_users
            n_unused -= 1
        ranks[AID, rank] = archives.xi * distance / (size - 1) if n_categories == REAL else total
    # While some are unused, every category weighs q / n_unused more.
    archives.lookup.levels[slot] = n_categories * archives.q / n_unused if n_unused > 0 else 0.0
