"""Finding and counting a sequence of events in a log, and in its shuffled copies.

A place is an event's position in the whole log. A sequence is known by its ends: the places of
its last event. An end's window holds the places that may come next. An occasion is an end that
comes after the window of the occasion before it, so that no event is foretold twice.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skswarm.core.data.table import Category
from skswarm.core.jit.bits import popcount, span
from skswarm.core.jit.compiling import kernel
from skswarm.core.jit.random import randint, spawn_streams
from skswarm.rules.associations.sequences.gaps import Gaps
from skswarm.rules.associations.sequences.log import Log

START, STOP, NEXT_OCCASION = range(3)
_ROUNDING = 4e-16  # Or 0.4 would be more than 0.3 after 0.1.


class LogIndex(NamedTuple):
    """Copy 0 is the log itself. Its last kind of event stands for all that are not searched."""

    events: np.ndarray  # [copy, place]
    places: np.ndarray  # [copy]: all places, in order of their events
    first: np.ndarray  # event e has places[copy, first[e] : first[e + 1]]
    windows: np.ndarray  # [place, START | STOP | NEXT_OCCASION]


def index_log(log: Log, names: Sequence[Category], gaps: Gaps) -> LogIndex:
    codes = {name: code for code, name in enumerate(names)}
    events = np.array([codes.get(name, len(names)) for name in log.names], np.uint16)[log.events]
    first = np.append(0, np.cumsum(np.bincount(events, minlength=len(names) + 1)))
    return LogIndex(events[None], _places(events[None]), first, windows_of(log, gaps))


def with_shuffles(index: LogIndex, starts: np.ndarray, n_shuffles: int) -> LogIndex:
    """Add copies in which each case has the same events and times, paired at random."""
    events = np.repeat(index.events, n_shuffles + 1, axis=0)
    # Fixed, so that a rule's p-value does not depend on the seed of the search.
    _shuffle(events[1:], starts, spawn_streams(np.random.SeedSequence(0), 1)[0])
    return index._replace(events=events, places=_places(events))


def _places(events: np.ndarray) -> np.ndarray:
    return np.array([np.argsort(copy, kind="stable").astype(np.int32) for copy in events])


@kernel
def _shuffle(copies: np.ndarray, starts: np.ndarray, stream: np.ndarray) -> None:
    for events in copies:
        for case in range(len(starts) - 1):
            for place in range(starts[case], starts[case + 1] - 1):
                other = place + randint(stream, starts[case + 1] - place)
                events[place], events[other] = events[other], events[place]


def windows_of(log: Log, gaps: Gaps) -> np.ndarray:
    windows, steps = np.empty((len(log.times), 3), np.int32), np.zeros(len(log.times), np.int32)
    np.cumsum(log.times[1:] != log.times[:-1], out=steps[1:])
    limits = gaps.min_gap or 0, gaps.max_gap or np.inf, gaps.max_steps or np.inf
    _fill_windows(log.times, steps, log.starts, np.array(limits, float), windows)
    return windows


@kernel
def _fill_windows(
    times: np.ndarray, steps: np.ndarray, starts: np.ndarray, limits: np.ndarray, out: np.ndarray
) -> None:
    least, most, most_steps = limits[0], limits[1], limits[2]
    for case in range(len(starts) - 1):
        end = starts[case + 1]
        start = stop = free = starts[case]
        for place in range(starts[case], end):
            now, last_step = times[place], steps[place] + most_steps
            slack = _ROUNDING * (abs(now) + abs(times[end - 1]))
            while start < end and (times[start] <= now or times[start] - now < least - slack):
                start += 1
            while stop < end and times[stop] - now <= most + slack and steps[stop] <= last_step:
                stop += 1
            while free < end and (
                times[free] <= now or (times[free] - now < most - slack and steps[free] < last_step)
            ):
                free += 1
            out[place, START], out[place, STOP] = start, max(start, stop)
            out[place, NEXT_OCCASION] = free


def new_ends(index: LogIndex) -> np.ndarray:
    """Room for ``match``."""
    return np.empty((2, np.diff(index.first[:-1]).max()), np.int32)


@kernel
def match(index: LogIndex, copy: int, sequence: np.ndarray, kept: int, ends: np.ndarray) -> int:
    """Put in ``ends[0]`` those of the events whose bits are in ``kept``, and say how many."""
    n, side = -1, popcount(np.uint64(kept)) % 2
    for position in range(len(sequence)):
        if not kept >> position & 1:
            continue
        event = sequence[position]
        places = index.places[copy, index.first[event] : index.first[event + 1]]
        before, after, side = ends[side], ends[1 - side], 1 - side
        if n < 0:
            n = len(places)
            for i in span(0, n):
                after[i] = places[i]
            continue
        seen = found = 0
        for i in range(n):
            start, stop = index.windows[before[i], START], index.windows[before[i], STOP]
            while seen < len(places) and places[seen] < stop:
                after[found] = places[seen]
                found += places[seen] >= start
                seen += 1
        n = found
    return n


def ends_of(index: LogIndex, sequence: Sequence[int]) -> np.ndarray:
    ends = new_ends(index)
    return ends[0, : match(index, 0, np.array(sequence), (1 << len(sequence)) - 1, ends)].copy()


@kernel
def count(index: LogIndex, copy: int, ends: np.ndarray, hits: np.ndarray, last: np.ndarray) -> int:
    """Count the occasions, and in ``hits`` those that each event follows. ``last`` is scratch."""
    for event in span(0, len(hits)):
        hits[event] = last[event] = 0
    events, n, free = index.events[copy], 0, 0
    for end in ends:
        if end >= free:
            n, free = n + 1, index.windows[end, NEXT_OCCASION]
            for place in span(index.windows[end, START], index.windows[end, STOP]):
                event = events[place]
                hits[event] += last[event] != n
                last[event] = n
    return n


def followers(index: LogIndex, sequence: Sequence[int]) -> tuple[int, np.ndarray]:
    """A sequence's occasions, and how many each event follows. The empty one ends anywhere."""
    n_places = len(index.windows)
    ends = ends_of(index, sequence) if sequence else np.arange(n_places, dtype=np.int32)
    hits, last = np.empty((2, len(index.first) - 1), np.int32)
    return count(index, 0, ends, hits, last), hits


def cases_with(index: LogIndex, starts: np.ndarray, sequence: Sequence[int]) -> np.ndarray:
    """The cases that hold a sequence, as a mask."""
    return np.diff(np.searchsorted(ends_of(index, sequence), starts)) > 0
