"""The rules that a colony has found, and the choice of a varied few."""

import numpy as np

from skswarm.core.jit.compiling import kernel
from skswarm.rules.associations.ants import (
    KEY,
    LENGTH,
    N_ANTECEDENT,
    SCORE,
    count_shared,
    cover,
)
from skswarm.rules.associations.items import SLOT, ItemIndex

_MAX_RULES = 100_000
# A new rule can push several similar ones out of the choice, which lets weaker ones in.
_RESERVE = 0.9


class Archive:
    """The best rule of each key, the best first. ``chosen`` are the places of the varied few."""

    def __init__(
        self, index: ItemIndex, max_len: int, max_rules: int, max_overlap: float, by_lift: bool
    ) -> None:
        self.rules = np.zeros((0, max_len, 3), np.int32)
        self.records = np.zeros((0, 4), np.int64)
        self.chosen = np.zeros(0, np.int64)
        self._index, self._max_rules, self._max_overlap = index, max_rules, max_overlap
        self._by_key, self._by_lift = np.zeros(0, np.int64), by_lift

    @property
    def floor(self) -> int:
        """The least score that could still earn a rule a place."""
        if len(self.chosen) < self._max_rules:
            return 1
        last = self.records[self.chosen[-1], SCORE]
        return max(1, int(last * _RESERVE if self._max_overlap < 1 else last))

    def known(self) -> tuple[np.ndarray, np.ndarray]:
        """The keys in order, closed by one above all others, and their scores."""
        keys, scores = self.records[self._by_key][:, [KEY, SCORE]].T
        return np.append(keys, np.iinfo(np.int64).max), np.append(scores, 0)

    def add(self, rules: np.ndarray, records: np.ndarray) -> None:
        if not len(rules):
            return
        rules, records = np.vstack([self.rules, rules]), np.vstack([self.records, records])
        # The shorter, and then at equal leverage the more confident, or at equal lift the wider.
        width = records[:, N_ANTECEDENT]
        ties = records[:, KEY], -width if self._by_lift else width, records[:, LENGTH]
        order = np.lexsort([*ties, -records[:, SCORE]])
        firsts = np.unique(records[order, KEY], return_index=True)[1]
        kept = order[np.sort(firsts)[:_MAX_RULES]]
        self.rules, self.records = rules[kept], records[kept]
        self._by_key = np.argsort(self.records[:, KEY])
        self.chosen = self._choose()

    def _choose(self) -> np.ndarray:
        most, index = min(self._max_rules, len(self.rules)), self._index
        if self._max_overlap >= 1:
            return np.arange(most)
        chosen, sizes = np.zeros((2, most), np.int64)
        rows = np.zeros((most, index.bits.shape[1]), np.uint64)
        n = _choose_varied(index, self.rules, self.records, self._max_overlap, rows, sizes, chosen)
        return chosen[:n]


@kernel
def _choose_varied(
    index: ItemIndex,
    rules: np.ndarray,
    records: np.ndarray,
    max_overlap: float,
    rows: np.ndarray,
    sizes: np.ndarray,
    chosen: np.ndarray,
) -> int:
    """Take rules in order, but none that is too like one already taken."""
    n = 0
    for candidate in range(len(rules)):
        rule, length = rules[candidate], records[candidate, LENGTH]
        size = cover(index.bits, rule, (1 << length) - 1, rows[n])
        is_new = True
        for other in range(n):
            n_common = 0
            for mine in range(length):
                for theirs in range(records[chosen[other], LENGTH]):
                    slot = rules[chosen[other], theirs, SLOT]
                    n_common += index.column[slot] == index.column[rule[mine, SLOT]]
            # `a => b` and `not b => not a` hold in different rows, but say the same.
            is_pair = n_common == length == records[chosen[other], LENGTH] == 2
            if is_pair and records[candidate, SCORE] == records[chosen[other], SCORE]:
                is_new = False
                break
            if n_common and min(size, sizes[other]) > max_overlap * max(size, sizes[other]):
                shared = count_shared(rows[n], rows[other])
                if shared > max_overlap * (size + sizes[other] - shared):
                    is_new = False
                    break
        if is_new:
            chosen[n], sizes[n] = candidate, size
            n += 1
            if n == len(chosen):
                break
    return n
