"""The tests of a sequence rule: against shorter rules, and against shuffled cases."""

import math
from collections.abc import Sequence

import numpy as np

from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.rules.associations.sequences.counting import (
    NEXT_OCCASION,
    START,
    STOP,
    LogIndex,
    match,
    new_ends,
    windows_of,
    with_shuffles,
)
from skswarm.rules.associations.sequences.gaps import Gaps
from skswarm.rules.associations.sequences.log import Log

# A case can then make a rule at most 16 times less likely to be chance.
_N_SHUFFLES = 15
# So a log of a few long cases is cut into about so many, which each hold several windows.
_N_PIECES, _WINDOWS_IN_PIECE, _SHORTEST_PIECE = 200, 8, 32
# Multiples of the tilt that is best for a normal sum. Any tilt gives a valid bound.
_TILTS = (0.5, 1, 2, 8)


@inline_kernel
def _deviance(n: int, hits: int, rate: float) -> float:
    """Half the binomial deviance."""
    misses = (n - hits) * math.log((n - hits) / (n * (1 - rate))) if hits < n else 0.0
    return misses + (hits * math.log(hits / (n * rate)) if hits else 0.0)


@inline_kernel
def evidence(n: int, hits: int, n_other: int, hits_other: int, is_nested: bool) -> float:
    """Minus the log of Chernoff's bound on so many hits at another rule's confidence.

    It is 0 unless the rule is the more confident. Under a limit on gaps, a shorter rule may be far
    rarer than the rule itself, and is then no rival. Without one, the rule's occasions are nested
    in the other's, and the bound is on Fisher's test, in which the rest of those count too.
    """
    if 2 * n_other < n:
        return math.inf
    rate = max(hits_other, 0.5) / n_other
    if hits * n_other <= hits_other * n or hits <= rate * n:
        return 0.0
    rest = _deviance(n_other - n, hits_other - hits, rate) if is_nested else 0.0
    return _deviance(n, hits, rate) + rest


def in_pieces(log: Log, windows: np.ndarray, gaps: Gaps) -> Log:
    if not gaps.is_bounded:
        return log
    several = _WINDOWS_IN_PIECE * float(np.mean(windows[:, STOP] - windows[:, START]))
    return log.cut(int(max(_SHORTEST_PIECE, len(windows) / _N_PIECES, several)))


class OrderTest:
    """Whether a rule is more confident than it is with each case's events shuffled.

    If order means nothing, each case is as likely to be any of its copies as the real one,
    whatever its length and its events. So the test needs no model of either.
    """

    def __init__(self, log: Log, index: LogIndex, gaps: Gaps) -> None:
        pieces = in_pieces(log, index.windows, gaps)
        self.index = with_shuffles(index, pieces.starts, _N_SHUFFLES)
        self._cut = self.index._replace(windows=windows_of(pieces, gaps))
        self._piece = np.repeat(np.arange(pieces.n_cases), np.diff(pieces.starts))
        self._ends, self._is_bounded = new_ends(index), gaps.is_bounded

    def has_filler(self, rule: Sequence[int], level: float) -> bool:
        """Whether an inner event only bridges a gap, as any other would.

        It does unless the rule has more hits, or is more confident, than with that event alone at
        its shuffled places.
        """
        index, needed = self._cut, -math.log(level)
        for position in range(1, len(rule) - 1 if self._is_bounded else 0):
            parts = [index.places[:, index.first[e] : index.first[e + 1]] for e in rule]
            first = np.cumsum([0, *(part.shape[1] for part in parts)])
            places = np.tile(np.concatenate([part[0] for part in parts]), (len(index.places), 1))
            places[:, first[position] : first[position + 1]] = parts[position]
            moved = index._replace(places=places, first=first)
            (n, *others), (hits, *other_hits) = self._counts(moved, range(len(rule))).sum(axis=2)
            usual = max(sum(other_hits), 0.5) / _N_SHUFFLES
            if hits > usual and hits * math.log(hits / usual) - hits + usual >= needed:
                continue
            if not hits or evidence(n, hits, sum(others), sum(other_hits), False) < needed:
                return True
        return False

    def _counts(self, index: LogIndex, rule: Sequence[int]) -> np.ndarray:
        counts = np.zeros((2, _N_SHUFFLES + 1, self._piece[-1] + 1), np.int32)
        _count_pieces(index, np.array(rule), self._piece, self._ends, counts)
        return counts

    def p_value(self, rule: Sequence[int]) -> float:
        counts = self._counts(self._cut, rule)
        occasions, hits = counts[:, :, counts[0].any(axis=0)]
        surplus = hits - occasions * (hits.sum() / max(1, occasions.sum()))
        behind = surplus - surplus[0]
        behind = behind[:, behind.any(axis=0)]
        if (lead := -behind.mean(axis=0).sum()) <= 0:
            return 1.0
        tilt, top = lead / behind.var(axis=0).sum(), behind.max(axis=0)
        bounds = (
            np.sum(np.log(np.exp(t * tilt * (behind - top)).mean(axis=0)) + t * tilt * top)
            for t in _TILTS
        )
        return math.exp(min(0, *bounds))


@kernel
def _count_pieces(
    index: LogIndex, rule: np.ndarray, piece: np.ndarray, ends: np.ndarray, counts: np.ndarray
) -> None:
    """``counts`` is [occasions | hits, copy, piece]."""
    for copy in range(len(index.events)):
        goals = index.places[copy, index.first[rule[-1]] : index.first[rule[-1] + 1]]
        seen = free = 0
        for i in range(match(index, copy, rule, (1 << len(rule) - 1) - 1, ends)):
            end = ends[0, i]
            if end >= free:
                free = index.windows[end, NEXT_OCCASION]
                while seen < len(goals) and goals[seen] < index.windows[end, START]:
                    seen += 1
                counts[0, copy, piece[end]] += 1
                if seen < len(goals) and goals[seen] < index.windows[end, STOP]:
                    counts[1, copy, piece[end]] += 1
