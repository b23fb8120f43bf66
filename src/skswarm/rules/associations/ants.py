"""An ant's tours: it builds a rule along the trail, then searches the rules one item away.

A rule is an array of items with the consequent first. Its score is a whole number, so that ties
are exact: its leverage times the square of the number of rows, or its lift times ``LIFT_UNIT``.
"""

from typing import NamedTuple

import numpy as np

from skswarm.core.jit.bits import popcount, signed, span
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import randint, uniform
from skswarm.optimize.choice import choose
from skswarm.rules.associations.items import HIGH, LOW, SLOT, ItemIndex
from skswarm.rules.associations.significance import log_chance, stands_out

CONSEQUENT, ANTECEDENT = range(2)
N_FOUND, N_STEPS, N_EVALS = range(3)
KEY, SCORE, N_ANTECEDENT, LENGTH = range(4)
_BASE, _BOTH, _SCRATCH = range(3)
LIFT_UNIT = 2**20
TOURS = 12  # of each ant in an iteration
N_PATHS = 2**18
_MAX_ROUNDS = 3
_MEMO_SIZE = 2**16
_ROOM_FOR_FINDS = 4096
# What is left of an option's weight if it fails its own test: a later item may make it pass.
_FAILING_WEIGHT = 0.1
# The best interval may make another item needless. So some scans see only a few, at random.
_BLINKERED, _SEEN = 0.5, 0.125


class Limits(NamedTuple):
    min_rows: int
    min_confidence: float
    is_held: bool
    by_lift: bool
    log_critical: np.ndarray  # by a rule's number of items


class TrailSnapshot(NamedTuple):
    """What the colony knows at the start of an iteration."""

    trail: np.ndarray  # [role, slot]
    paths: np.ndarray  # by the hash of a partial rule: what earlier ants have left of its trail
    floor: int  # the score below which a rule is of no use
    keys: np.ndarray  # of the rules found so far, ascending
    scores: np.ndarray


class Ant(NamedTuple):
    stream: np.ndarray
    rule: np.ndarray  # [position, SLOT | LOW | HIGH]
    rows: np.ndarray  # [_BASE | _BOTH | _SCRATCH, word]
    counts: np.ndarray  # [_BASE | _BOTH, place]
    options: np.ndarray  # [slot, SLOT | LOW | HIGH]: its best item in the last scan
    weights: np.ndarray  # [slot]
    memo: np.ndarray  # hashes of the rules that it has tested
    found: np.ndarray  # [find, position, SLOT | LOW | HIGH]
    records: np.ndarray  # [find, KEY | SCORE | N_ANTECEDENT | LENGTH]
    steps: np.ndarray  # the paths that it took in this iteration
    tally: np.ndarray


def new_ant(index: ItemIndex, max_len: int, stream: np.ndarray) -> Ant:
    (n_places, n_words), n_slots = index.bits.shape, len(index.column)
    return Ant(
        stream=stream,
        rule=np.zeros((max_len, 3), np.int32),
        rows=np.zeros((3, n_words), np.uint64),
        counts=np.zeros((2, n_places), np.int64),
        options=np.zeros((n_slots, 3), np.int32),
        weights=np.zeros(n_slots),
        memo=np.zeros(_MEMO_SIZE, np.int64),
        found=np.zeros((_ROOM_FOR_FINDS, max_len, 3), np.int32),
        records=np.zeros((_ROOM_FOR_FINDS, 4), np.int64),
        steps=np.zeros(TOURS * max_len, np.int64),
        tally=np.zeros(3, np.int64),
    )


@inline_kernel
def _score(limits: Limits, n: int, size: int, n_goal: int, hits: int) -> int:
    if limits.by_lift:
        return hits * n * LIFT_UNIT // max(1, size * n_goal)
    return hits * n - size * n_goal


@kernel
def cover(bits: np.ndarray, rule: np.ndarray, positions: int, rows: np.ndarray) -> int:
    """Set ``rows`` to those with the items whose bits are in ``positions``, and count them."""
    for word in span(0, len(rows)):
        rows[word] = bits[1, word]
    for position in range(len(rule)):
        if positions >> position & 1:
            low, high = bits[rule[position, LOW]], bits[rule[position, HIGH]]
            for word in span(0, len(rows)):
                rows[word] &= high[word] & ~low[word]
    return count_shared(rows, rows)


@kernel
def count_shared(rows: np.ndarray, others: np.ndarray) -> int:
    total = 0
    for word in span(0, len(rows)):
        total += popcount(rows[word] & others[word])
    return total


@kernel
def walk(index: ItemIndex, limits: Limits, snapshot: TrailSnapshot, ant: Ant, n_tours: int) -> None:
    for _ in range(n_tours):
        if not _start(index, limits, snapshot, ant):
            return
        # Construction. Each scan also offers the colony every rule that it passes.
        length, wanted = signed(1), 2 + randint(ant.stream, len(ant.rule) - 1)
        goal = ant.rule[0]
        path = index.keys[CONSEQUENT, goal[SLOT]] + 509 * goal[LOW] + goal[HIGH]
        while length < wanted:
            _scan(index, limits, snapshot, ant, length + 1, length)
            for slot in range(len(ant.weights)):
                if ant.weights[slot]:
                    step = (path + index.keys[ANTECEDENT, slot]) % N_PATHS
                    ant.weights[slot] *= snapshot.paths[step]
            slot = choose(ant.weights, 0.0, ant.stream)
            if slot < 0:
                break
            _copy(ant.options[slot], ant.rule[length])
            length += 1
            path += index.keys[ANTECEDENT, slot]
            ant.steps[ant.tally[N_STEPS]] = path % N_PATHS
            ant.tally[N_STEPS] += 1
        # Local search: replace each item in turn, until a whole round changes nothing.
        position, n_settled = length - 1, signed(0)
        for _ in range(_MAX_ROUNDS * length if length > 1 else 0):
            position = (position + 1) % length
            slot = _scan(index, limits, snapshot, ant, length, position)
            n_settled += 1
            if slot >= 0 and _copy(ant.options[slot], ant.rule[position]):
                n_settled = signed(1)
            if n_settled == length:
                break


@inline_kernel
def _copy(source: np.ndarray, item: np.ndarray) -> bool:
    """Overwrite an item, and say whether it changed."""
    changed = False
    for field in range(3):
        changed |= item[field] != source[field]
        item[field] = source[field]
    return changed


@kernel
def _start(index: ItemIndex, limits: Limits, snapshot: TrailSnapshot, ant: Ant) -> bool:
    """Draw a consequent by its trail and by the most leverage that it allows."""
    n = index.counts[1]
    for slot in range(len(ant.weights)):
        size = index.counts[index.first[slot + 1] - 1]
        if index.first[slot + 1] - index.first[slot] > 1:
            size = 1 if limits.by_lift else min(size, n // 2)
        most = _score(limits, n, size, size, size)
        usable = index.concludes[slot] and most >= snapshot.floor
        # The rarest items allow the most lift, but can prove the least.
        weight = 1 if limits.by_lift else most
        ant.weights[slot] = snapshot.trail[CONSEQUENT, slot] * weight if usable else 0.0
    slot = choose(ant.weights, 0.0, ant.stream)
    if slot < 0:
        return False
    first, last = index.first[slot], index.first[slot + 1] - 1
    low, high = signed(0), last
    if first < last:  # The bins below a cut, above it, or between two.
        cut, shape = first + randint(ant.stream, last - first), randint(ant.stream, 3)
        if shape == 0:
            high = cut
        else:
            low = cut
            high = last if shape == 1 else cut + 1 + randint(ant.stream, last - cut)
    ant.rule[0, SLOT], ant.rule[0, LOW], ant.rule[0, HIGH] = slot, low, high
    return True


@kernel
def _scan(
    index: ItemIndex, limits: Limits, snapshot: TrailSnapshot, ant: Ant, length: int, position: int
) -> int:
    """Try every item at one position of the ant's rule, and leave each slot's best and its weight.

    Gives the slot of the best new rule or, failing that, the present slot if an item of it passes.
    """
    bits, rule, n = index.bits, ant.rule, index.counts[1]
    base, both = ant.rows[_BASE], ant.rows[_BOTH]
    others = (1 << length) - 1 - (1 << position)
    # Leverage is symmetric, so a consequent is sought as the antecedent of the other items.
    n_base = cover(bits, rule, others & ~1 if position else 0, base)
    n_both = cover(bits, rule, others, both)
    n_goal = index.counts[rule[0, HIGH]] - index.counts[rule[0, LOW]] if position else n_both
    own, own_low, own_high = rule[position, SLOT], rule[position, LOW], rule[position, HIGH]
    log_critical, role = limits.log_critical[length], min(position, ANTECEDENT)
    turns = length == 2 and not limits.is_held
    sizes, hits = ant.counts[_BASE], ant.counts[_BOTH]
    move, best_new, own_passes = -1, 0, False
    blinkered = uniform(ant.stream) < _BLINKERED

    for slot in range(len(ant.weights)):
        ant.weights[slot] = 0.0
        first, stop = index.first[slot], index.first[slot + 1]
        most = min(index.counts[stop - 1], n_both)
        usable = _score(limits, n, most, n_goal, most) >= snapshot.floor
        for other in range(length):
            usable &= other == position or index.column[rule[other, SLOT]] != index.column[slot]
        if not usable or not (position or index.concludes[slot]):
            continue
        for place in range(first, stop):
            hits[place] = count_shared(both, bits[place])
            sizes[place] = count_shared(base, bits[place]) if n_base < n else index.counts[place]
        ant.tally[N_EVALS] += (stop - first) * (stop - first + 1) // 2

        # The best interval that passes its own test or, if none does, the best of all.
        best, best_low, best_high, passes = -n * n, 0, first, False
        for start in range(first, stop):
            low = start - 1 if start > first else 0
            for high in range(start, stop):
                size, hit = sizes[high] - sizes[low], hits[high] - hits[low]
                score = _score(limits, n, size, n_goal, hit)
                if hit < limits.min_rows or (passes and score <= best):
                    continue
                if blinkered and stop - first > 1 and uniform(ant.stream) > _SEEN:
                    continue
                left = min(size, n_goal) if turns else size if position else n_goal
                fit = (
                    hit * n_base > size * n_both
                    and hit / left >= limits.min_confidence
                    and log_chance(index.log_factorial, n_base, n_both, size, hit) <= log_critical
                )
                if fit or (not passes and score > best):
                    best, best_low, best_high, passes = score, low, high, fit
        size, hit = sizes[best_high] - sizes[best_low], hits[best_high] - hits[best_low]
        most = _score(limits, n, hit, n_goal, hit)
        if hit < limits.min_rows or most < snapshot.floor or size == n_base:
            continue
        option = ant.options[slot]
        option[SLOT], option[LOW], option[HIGH] = slot, best_low, best_high
        heuristic = max(hit * n - size * n_goal, hit * (n - n_goal) / 10)
        ant.weights[slot] = (
            snapshot.trail[role, slot] * heuristic**2 * (1.0 if passes else _FAILING_WEIGHT)
        )
        own_passes |= passes and slot == own
        if passes and best >= snapshot.floor:
            _copy(option, rule[position])
            n_left, n_right = (size, n_goal) if position else (n_goal, size)
            if (
                _offer(index, limits, snapshot, ant, length, n_left, n_right, hit)
                and best > best_new
            ):
                move, best_new = slot, best

    rule[position, SLOT], rule[position, LOW], rule[position, HIGH] = own, own_low, own_high
    return own if move < 0 and own_passes else move


@kernel
def _offer(
    index: ItemIndex,
    limits: Limits,
    snapshot: TrailSnapshot,
    ant: Ant,
    length: int,
    n_left: int,
    n_right: int,
    hits: int,
) -> bool:
    """Bring the ant's rule home if the colony lacks it and it beats every shorter rule."""
    rule, find = ant.rule, ant.tally[N_FOUND]
    score = _score(limits, index.counts[1], n_left, n_right, hits)
    # A pair is one rule, read in its more confident direction.
    turns = length == 2 and not limits.is_held
    key = signed(0)
    for position in range(length):
        key += index.keys[ANTECEDENT if position or turns else CONSEQUENT, rule[position, SLOT]]
    known = np.searchsorted(snapshot.keys, key)
    if snapshot.keys[known] == key and snapshot.scores[known] >= score:
        return False
    exact = key ^ (score * 1_000_003 + hits)
    if ant.memo[exact % _MEMO_SIZE] == exact or find == len(ant.found):
        return False
    ant.memo[exact % _MEMO_SIZE] = exact

    rows, goal = ant.rows[_SCRATCH], index.bits[rule[0, HIGH]]
    for kept in range((1 << length) - 4, -1, -2):
        size = cover(index.bits, rule, kept, rows)
        marked = count_shared(rows, goal) - count_shared(rows, index.bits[rule[0, LOW]])
        log_critical = limits.log_critical[length]
        if not stands_out(index.log_factorial, size, marked, n_left, hits, log_critical):
            return False

    is_tie = n_left == n_right and rule[0, SLOT] < rule[1, SLOT]
    turns &= n_left > n_right or is_tie
    for position in range(length):
        _copy(rule[position], ant.found[find, 1 - position if turns else position])
    record = ant.records[find]
    record[KEY], record[SCORE], record[LENGTH] = key, score, length
    record[N_ANTECEDENT] = n_right if turns else n_left
    ant.tally[N_FOUND] += 1
    return True
