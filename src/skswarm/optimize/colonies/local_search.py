"""2-opt and 3-opt, over neighbour lists and with a queue of the cities worth another look.

Cities are named as by Lin and Kernighan: a move drops the edges t1–t2, t3–t4 and t5–t6, and adds
t2–t3, t4–t5 and t6–t1. The gain so far must stay positive, which keeps the search short.
"""

from typing import NamedTuple

import numpy as np

from skswarm.core.jit.bits import signed
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.optimize.colonies.graph import CityGraph, Neighbours

# A move must save this share of what it drops, or rounding could make the search go in circles.
_LEAST_GAIN = 1e-12


class Agenda(NamedTuple):
    queue: np.ndarray  # [place]; a ring
    queued: np.ndarray  # [city]
    moved: np.ndarray  # t1 to t6 of the last move


def new_agenda(n: int) -> Agenda:
    return Agenda(np.empty(n, np.int64), np.empty(n, np.bool_), np.empty(6, np.int64))


@kernel
def improve_tours(
    graph: CityGraph,
    neighbours: Neighbours,
    three: bool,
    settled: np.ndarray,
    tours: np.ndarray,
    positions: np.ndarray,
    agenda: Agenda,
) -> None:
    """Improve each tour in place, by moves of two edges or of up to ``three``.

    ``settled`` gives each city's successor in a tour that is already improved, or -1. The search
    starts only from the ends of edges that that tour lacks.
    """
    n, queue, queued = tours.shape[1], agenda.queue, agenda.queued
    for walk in range(len(tours)):
        tour, position = tours[walk], positions[walk]
        head, size, way = 0, 0, signed(1)
        for at in range(n):
            a, b, c = tour[at - 1], tour[at], tour[at + 1 - n]
            queued[b] = not (
                (settled[a] == b and settled[b] == c)
                or (graph.symmetric and settled[c] == b and settled[b] == a)
            )
            if queued[b]:
                queue[size] = b
                size += 1
        while size:
            t1 = queue[head]
            head, size, queued[t1] = (head + 1) % n, size - 1, False
            # Against the direction of travel, every edge that a move adds leaves its list's owner.
            if _move(graph, neighbours, three, tour, position, t1, -way, agenda.moved) or (
                graph.symmetric
                and _move(graph, neighbours, three, tour, position, t1, way, agenda.moved)
            ):
                if not graph.symmetric and _next(tour, position, t1, way) == agenda.moved[5]:
                    way = -way
                for city in agenda.moved:
                    if not queued[city]:
                        queue[(head + size) % n], queued[city] = city, True
                        size += 1
        if way < 0:
            _reverse(tour, position, signed(0), n - 1, n)


@kernel
def _move(
    graph: CityGraph,
    neighbours: Neighbours,
    three: bool,
    tour: np.ndarray,
    position: np.ndarray,
    t1: int,
    way: int,
    moved: np.ndarray,
) -> bool:
    """Make the first improving move that drops the edge from ``t1`` in direction ``way``.

    An asymmetric tour allows only the move that reverses nothing: two stretches change places.
    """
    d, width = graph.distances, neighbours.cities.shape[1]
    t2 = _next(tour, position, t1, way)
    first = d[t2, t1]
    for i in range(width):
        t3, added = signed(neighbours.cities[t2, i]), neighbours.distances[t2, i]
        if added >= first:
            break
        for side in range(0 if graph.symmetric else 1, 2 if three else 1):
            closes = side == 0  # whether joining t4 to t1 would give a tour
            t4 = _next(tour, position, t3, -way if closes else way)
            if t4 == t2:
                continue
            dropped = first + d[t4, t3]
            if closes and added + d[t4, t1] < dropped * (1 - _LEAST_GAIN):
                _exchange(tour, position, t1, t2, t4)
                _note(moved, t1, t2, t3, t4, t3, t4)
                return True
            for j in range(width if three else 0):
                t5 = signed(neighbours.cities[t4, j])
                both = added + neighbours.distances[t4, j]
                if both >= dropped:
                    break
                if t5 in (t3, t1):
                    continue
                inside = _between(position, t2, t5, t3, way)
                if not (closes or inside):
                    continue
                t6 = _next(tour, position, t5, way if inside else -way)
                if both + d[t6, t1] < (dropped + d[t6, t5]) * (1 - _LEAST_GAIN):
                    if closes:
                        _exchange(tour, position, t1, t2, t4)
                        _exchange(tour, position, t1, t4, t6)
                    else:
                        _exchange(tour, position, t1, t2, t3)
                        _exchange(tour, position, t1, t3, t6)
                        _exchange(tour, position, t3, t5, t2)
                    _note(moved, t1, t2, t3, t4, t5, t6)
                    return True
                if graph.symmetric and not closes and t5 != t2:
                    t6 = _next(tour, position, t5, -way)
                    if both + d[t6, t1] < (dropped + d[t6, t5]) * (1 - _LEAST_GAIN):
                        _exchange(tour, position, t1, t2, t6)
                        _exchange(tour, position, t2, t5, t3)
                        _note(moved, t1, t2, t3, t4, t5, t6)
                        return True
    return False


@inline_kernel
def _next(tour: np.ndarray, position: np.ndarray, city: int, way: int) -> int:
    at = position[city] + way
    return signed(tour[0 if at == len(tour) else at])


@inline_kernel
def _between(position: np.ndarray, a: int, b: int, c: int, way: int) -> bool:
    """Whether going ``way`` from ``a`` to ``c`` meets ``b``, the ends included."""
    to_b, to_c = (position[b] - position[a]) * way, (position[c] - position[a]) * way
    return to_b + len(position) * (to_b < 0) <= to_c + len(position) * (to_c < 0)


@kernel
def _note(moved: np.ndarray, t1: int, t2: int, t3: int, t4: int, t5: int, t6: int) -> None:
    moved[0], moved[1], moved[2], moved[3], moved[4], moved[5] = t1, t2, t3, t4, t5, t6


@kernel
def _exchange(tour: np.ndarray, position: np.ndarray, a: int, b: int, c: int) -> None:
    """Turn a b … c d into a c … b d, by reversing that stretch or the rest if that is shorter."""
    n = len(tour)
    if tour[position[b] - 1] != a:
        b, c = c, b
    start, end = signed(position[b]), signed(position[c])
    length = (end - start) % n + 1
    if 2 * length > n:
        start, end, length = (end + 1) % n, (start - 1) % n, n - length
    _reverse(tour, position, start, end, length)


@kernel
def _reverse(tour: np.ndarray, position: np.ndarray, start: int, end: int, length: int) -> None:
    for _ in range(length // 2):
        a, b = tour[start], tour[end]
        tour[start], tour[end], position[b], position[a] = b, a, start, end
        start = 0 if start + 1 == len(tour) else start + 1
        end = len(tour) - 1 if end == 0 else end - 1
