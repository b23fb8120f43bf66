"""What ants have already found out. A colony soon walks the same few paths again and again.

A node is a set of terms on a set of remaining rows, known by a 64-bit hash. For each vertex it
holds where the step leads and, for a column that is cut, where the cut fell.
"""

from typing import NamedTuple

import numpy as np

from skswarm.core.jit.bits import signed, span
from skswarm.core.jit.compiling import inline_kernel, kernel

# Where a step leads, if not to a node. What is BARRED stays so further down the path.
BARRED, NO_CUT, UNKNOWN, LEAF, FIRST_NODE = range(-2, 3)
_N_NODES, _N_ROOTS = range(2)
_MAX_STEPS, _MAX_NODES, _MAX_HEURISTICS = 2**22, 2**16, 2**19
_ODD = np.uint64(0x9E3779B97F4A7C15)


class Memo(NamedTuple):
    steps: np.ndarray  # [node, vertex]
    cuts: np.ndarray  # [node, vertex that is cut, start and stop]; a negative stop if unknown
    keys: np.ndarray  # [node]
    table: np.ndarray  # open addressing, from keys to nodes
    root_of: np.ndarray  # [node without terms]: its row of `heuristics`
    heuristics: np.ndarray  # [root, vertex]: the heuristic, scaled and raised to its power
    used: np.ndarray

    @staticmethod
    def room_for(n_vertices: int, n_cut: int, max_length: int) -> "Memo":
        n_nodes = max(min(_MAX_STEPS // n_vertices, _MAX_NODES), FIRST_NODE + max_length + 1)
        return Memo(
            steps=np.empty((n_nodes, n_vertices), np.int32),
            cuts=np.empty((n_nodes, n_cut, 2), np.int16),
            keys=np.empty(n_nodes, np.uint64),
            table=np.zeros(2 << (n_nodes - 1).bit_length(), np.uint16),
            root_of=np.empty(n_nodes, np.int64),
            heuristics=np.empty((max(2, min(_MAX_HEURISTICS // n_vertices, n_nodes)), n_vertices)),
            used=np.array([FIRST_NODE, 0]),
        )


@kernel
def forget(memo: Memo) -> None:
    for slot in range(len(memo.table)):
        memo.table[slot] = 0
    memo.used[_N_NODES], memo.used[_N_ROOTS] = FIRST_NODE, 0


@inline_kernel
def _mix(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> np.uint64(32))) * _ODD
    word = (word ^ (word >> np.uint64(29))) * _ODD
    return word ^ (word >> np.uint64(32))


@inline_kernel
def term_key(term: np.ndarray) -> np.uint64:
    """Keys add up, so the order of a rule's terms does not matter."""
    return _mix(np.uint64(term[0] << 32 | term[1] << 16 | term[2]) + _ODD)


@inline_kernel
def find_node(memo: Memo, key: np.uint64) -> tuple[int, bool]:
    """The node with a key, and whether it is new. A new one's steps are yet to be filled in."""
    mask = np.uint64(len(memo.table) - 1)
    slot = key & mask
    while memo.table[slot]:
        if memo.keys[memo.table[slot]] == key:
            return signed(memo.table[slot]), False
        slot = (slot + np.uint64(1)) & mask
    node = memo.used[_N_NODES]
    memo.used[_N_NODES] += 1
    memo.table[slot], memo.keys[node] = node, key
    for vertex in range(memo.cuts.shape[1]):
        memo.cuts[node, vertex, 1] = -1
    return node, True


@inline_kernel
def find_root(memo: Memo, remaining: np.ndarray, label: int, max_length: int) -> tuple[int, bool]:
    """The node where a rule starts. There is then room for all of that rule's nodes."""
    full = memo.used[_N_NODES] + max_length >= len(memo.keys)
    if full or memo.used[_N_ROOTS] == len(memo.heuristics):
        forget(memo)
    key = _mix(np.uint64(label + 2))
    for word in span(0, len(remaining)):
        key += _mix(remaining[word] ^ (word * _ODD + _ODD))
    node, new = find_node(memo, key)
    if new:
        memo.root_of[node] = memo.used[_N_ROOTS]
        memo.used[_N_ROOTS] += 1
    return node, new
