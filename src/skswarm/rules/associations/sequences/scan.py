"""One step of an ant: trying every next event after a prefix, with every consequent.

A rule's gain is its hits beyond those of the base rate: its leverage, times the number of cases.
"""

from typing import NamedTuple

import numpy as np

from skswarm.core.jit.bits import popcount, signed, span
from skswarm.core.jit.compiling import kernel
from skswarm.rules.associations.sequences.chance import evidence
from skswarm.rules.associations.sequences.counting import (
    START,
    STOP,
    LogIndex,
    count,
    followers,
    match,
    new_ends,
)

HEURISTIC, BOUND = range(2)
_ROOM_FOR_FINDS = 2**14
# A glance at one shuffled copy spares the full test most rules that come of long cases alone.
_GLANCE = 1.0
# An antecedent with no gain yet still attracts ants by so much of its count.
_BLIND_SHARE = 0.1


class Problem(NamedTuple):
    occasions: np.ndarray  # of each single event, and last of the empty antecedent
    hits: np.ndarray  # [the same, consequent]
    base_rates: np.ndarray
    goals: np.ndarray  # the events that may be consequents
    needed: np.ndarray  # the least evidence, by the antecedent's length less 1
    min_hits: int
    min_confidence: float
    is_bounded: bool

    @staticmethod
    def of(index: LogIndex, goals: np.ndarray, critical: np.ndarray, *limits: float) -> "Problem":
        singles = [followers(index, [event]) for event in range(len(index.first) - 2)]
        occasions, hits = map(np.array, zip(*singles, followers(index, []), strict=True))
        needed = np.maximum(-np.log(critical), 1e-12)
        min_hits, min_confidence, is_bounded = limits
        typed = int(min_hits), float(min_confidence), bool(is_bounded)
        return Problem(occasions, hits, hits[-1] / occasions[-1], goals, needed, *typed)


class Ant(NamedTuple):
    ends: np.ndarray
    next_ends: np.ndarray  # for each next event, from where the index has its places
    filled: np.ndarray
    counts: np.ndarray  # [the rule's hits | a rival's | scratch, event]
    alive: np.ndarray  # the consequents that have beaten every rival so far
    least: np.ndarray  # [consequent]: its least evidence so far
    found: np.ndarray  # [find, next event | consequent | gain | evidence]


def new_ant(index: LogIndex) -> Ant:
    n_kinds = len(index.first) - 1
    return Ant(
        ends=new_ends(index),
        next_ends=np.empty(len(index.windows), np.int32),
        filled=np.zeros(n_kinds, np.int64),
        counts=np.zeros((3, n_kinds), np.int32),
        alive=np.zeros(n_kinds, np.int64),
        least=np.zeros(n_kinds),
        found=np.empty((_ROOM_FOR_FINDS, 4)),
    )


@kernel
def scan(
    index: LogIndex, problem: Problem, ant: Ant, sequence: np.ndarray, floor: float, out: np.ndarray
) -> int:
    """Try each event in the last position of ``sequence``, and count the rules that are found.

    ``out`` gets each event's HEURISTIC, and a BOUND on the gain of longer rules that begin so.
    """
    last, real = len(sequence) - 1, signed(0)
    hits, n_found, seen = ant.counts[0], 0, 0
    for event in range(len(ant.filled)):
        ant.filled[event] = index.first[event + (last == 0)]
    for i in range(match(index, real, sequence, (1 << last) - 1, ant.ends) if last else 0):
        window = index.windows[ant.ends[0, i]]
        for place in span(max(seen, window[START]), window[STOP]):
            kind = index.events[0, place]
            ant.next_ends[ant.filled[kind]] = place
            ant.filled[kind] += 1
        seen = window[STOP]

    for event in range(out.shape[1]):
        ends = ant.next_ends[index.first[event] : ant.filled[event]]
        if len(ends) < max(floor, problem.min_hits):
            continue
        sequence[last] = event
        if last:
            n = count(index, real, ends, hits, ant.counts[2])
        else:
            n, hits = problem.occasions[event], problem.hits[event]
        n_alive, best, most = signed(0), 0.0, 0.0
        for goal in problem.goals:
            gain = hits[goal] - n * problem.base_rates[goal]
            best, most = max(best, gain), max(most, hits[goal] * (1 - problem.base_rates[goal]))
            is_strong = hits[goal] >= problem.min_hits and hits[goal] / n >= problem.min_confidence
            if gain >= floor and is_strong:
                ant.alive[n_alive], ant.least[goal] = goal, np.inf
                n_alive += 1
        # Under a limit on gaps, a further event opens a new window, with hits of its own.
        out[BOUND, event] = len(ends) if problem.is_bounded else most
        out[HEURISTIC, event] = max(best, _BLIND_SHARE * out[BOUND, event])
        n_alive = _beat_rivals(index, problem, ant, sequence, n, hits, n_alive)
        for i in range(min(n_alive, len(ant.found) - n_found)):
            goal, find = ant.alive[i], ant.found[n_found]
            find[0], find[1], find[3] = event, goal, ant.least[goal]
            find[2] = hits[goal] - n * problem.base_rates[goal]
            n_found += 1
    return n_found


@kernel
def _beat_rivals(
    index: LogIndex,
    problem: Problem,
    ant: Ant,
    sequence: np.ndarray,
    n: int,
    hits: np.ndarray,
    n_alive: int,
) -> int:
    """Keep the consequents that beat every shorter rule, the shortest first, and then a shuffle."""
    length = len(sequence)
    for size in range(length + (len(index.events) > 1)):
        is_shuffle = size == length
        is_nested = not (is_shuffle or problem.is_bounded)
        needed = _GLANCE if is_shuffle else problem.needed[length - 1]
        for kept in range(1 << length):
            if popcount(np.uint64(kept)) != size or not n_alive:
                continue
            if size > 1 or is_shuffle:
                copy, rival = signed(is_shuffle), ant.counts[1]
                ends = ant.ends[0, : match(index, copy, sequence, kept, ant.ends)]
                n_rival = count(index, copy, ends, rival, ant.counts[2])
            else:
                row = sequence[popcount(np.uint64(kept - 1))] if size else -1
                n_rival, rival = problem.occasions[row], problem.hits[row]
            n_left = 0
            for i in range(n_alive):
                goal = ant.alive[i]
                strength = evidence(n, hits[goal], n_rival, rival[goal], is_nested)
                if strength >= needed:
                    ant.alive[n_left] = goal
                    n_left += 1
                    if not is_shuffle:
                        ant.least[goal] = min(ant.least[goal], strength)
            n_alive = n_left
    return n_alive
