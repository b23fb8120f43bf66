"""Building tours: by one ant after another, or by a beam."""

from typing import NamedTuple

import numpy as np

from skswarm.core.jit.bits import signed
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import randint
from skswarm.optimize.choice import choose, power
from skswarm.optimize.colonies.graph import CityGraph, edge
from skswarm.optimize.pheromone.arithmetic import blend


class TrailSnapshot(NamedTuple):
    """The trail, and how ants read and wear it. See `Choice` and `PheromonePolicy.local_update`."""

    levels: np.ndarray  # [edge]
    initial: float
    alpha: float
    beta: float
    greediness: float
    gain: np.ndarray  # [city, rank]
    offset: np.ndarray  # [city, rank]
    weights: np.ndarray  # [city, rank]
    rate: float
    base: float
    discount: float


class Walks(NamedTuple):
    """Tours under way. Each is a permutation throughout: the cities still to visit come last."""

    tours: np.ndarray  # [walk, step]
    positions: np.ndarray  # [walk, city]
    unvisited: np.ndarray  # [walk, city]; 1.0 or 0.0, since a product is quicker than a branch
    options: np.ndarray  # [rank]


class Offspring(NamedTuple):
    """A beam's bookkeeping. Children are kept in the order of their bounds."""

    bounds: np.ndarray  # [walk]; what the walk has added to the lower bound
    ranked: np.ndarray  # the walks, from the lowest bound up
    taken: np.ndarray  # [walk]; how many children claim its row
    child_bounds: np.ndarray  # [child]
    child_walks: np.ndarray  # [child]
    child_cities: np.ndarray  # [child]
    drawn: np.ndarray  # [sibling]


def new_walks(graph: CityGraph, count: int) -> Walks:
    n, n_candidates = graph.candidates.shape
    return Walks(
        np.empty((count, n), np.int32),
        np.empty((count, n), np.int32),
        np.empty((count, n)),
        np.empty(n_candidates),
    )


def new_offspring(width: int, n_draws: int) -> Offspring:
    return Offspring(
        np.zeros(width),
        np.zeros(width, np.int64),
        np.zeros(width, np.int64),
        np.zeros(width),
        np.zeros(width, np.int64),
        np.zeros(width, np.int64),
        np.zeros(n_draws, np.int64),
    )


@inline_kernel
def weigh(graph: CityGraph, snapshot: TrailSnapshot, start: int, stop: int) -> None:
    """Bring these cities' weights up to date with the trail."""
    unit = 1 / snapshot.initial
    for city in range(start, stop):
        edges, weights = graph.candidate_edges[city], snapshot.weights[city]
        gain, offset = snapshot.gain[city], snapshot.offset[city]
        for rank in range(len(edges)):
            level = power(snapshot.levels[edges[rank]] * unit, snapshot.alpha)
            weights[rank] = level * gain[rank] + offset[rank]


@kernel
def build_tours(
    graph: CityGraph, snapshot: TrailSnapshot, walks: Walks, streams: np.ndarray
) -> None:
    n = len(graph.distances)
    for walk in range(len(streams)):
        stream, tour, unvisited = streams[walk], walks.tours[walk], walks.unvisited[walk]
        city = randint(stream, n)
        _set_out(walks, walk, city)
        for step in range(1, n):
            if snapshot.rate > 0:
                weigh(graph, snapshot, city, city + 1)
            chosen = _draw(graph, snapshot, city, unvisited, walks.options, stream)
            if chosen < 0:
                chosen = _heaviest_left(graph, snapshot, tour, step)
            _visit(walks, walk, step, chosen)
            if snapshot.rate > 0:
                _wear(graph, snapshot, tour, step, unvisited)
            city = chosen
        if snapshot.rate > 0:
            closing = edge(graph, city, tour[0])
            snapshot.levels[closing] = blend(snapshot.levels[closing], snapshot.base, snapshot.rate)


@kernel
def extend_beam(
    graph: CityGraph,
    snapshot: TrailSnapshot,
    walks: Walks,
    offspring: Offspring,
    stream: np.ndarray,
    n_walks: int,
    start: int,
    stop: int,
) -> int:
    """Take steps ``start`` to ``stop`` of the first ``n_walks`` walks, and give their new count."""
    n = len(graph.distances)
    for step in range(start, stop):
        if step == 0:
            _set_out(walks, signed(0), randint(stream, n))
            offspring.bounds[0], offspring.ranked[0], n_walks = 0.0, 0, 1
            continue
        n_kept = signed(0)
        for walk in offspring.ranked[:n_walks]:
            tour, unvisited = walks.tours[walk], walks.unvisited[walk]
            city, n_drawn = signed(tour[step - 1]), 0
            for _ in range(len(offspring.drawn)):
                chosen = _draw(graph, snapshot, city, unvisited, walks.options, stream)
                if chosen < 0:
                    if n_drawn:
                        break
                    chosen = _heaviest_left(graph, snapshot, tour, step)
                offspring.drawn[n_drawn], sibling = chosen, 0
                while offspring.drawn[sibling] != chosen:
                    sibling += 1
                if sibling < n_drawn:
                    continue
                n_drawn += 1
                added = graph.distances[city, chosen] - graph.leaving[city] - graph.entering[chosen]
                n_kept = _offer(offspring, n_kept, offspring.bounds[walk] + added, walk, chosen)
        _house(walks, offspring, n_kept)
        for child in range(n_kept):
            walk = offspring.ranked[child] = offspring.child_walks[child]
            _visit(walks, walk, step, offspring.child_cities[child])
            offspring.bounds[walk] = offspring.child_bounds[child]
        n_walks = n_kept
    return n_walks


@kernel
def measure(graph: CityGraph, tours: np.ndarray, edges: np.ndarray, lengths: np.ndarray) -> None:
    """Fill in each tour's edges and length.

    The sum starts from city 0, and goes one fixed way round a symmetric tour, so that a tour
    cannot improve on itself by rounding.
    """
    n = tours.shape[1]
    for walk in range(len(tours)):
        tour, at, total = tours[walk], 0, 0.0
        while tour[at] != 0:
            at += 1
        stride = n - 1 if graph.symmetric and tour[at - 1] < tour[(at + 1) % n] else 1
        for step in range(n):
            a = tour[at]
            at += stride - n * (at + stride >= n)
            edges[walk, step] = edge(graph, a, tour[at])
            total += graph.distances[a, tour[at]]
        lengths[walk] = total


@kernel
def _set_out(walks: Walks, walk: int, city: int) -> None:
    for other in range(walks.tours.shape[1]):
        walks.tours[walk, other] = walks.positions[walk, other] = other
        walks.unvisited[walk, other] = 1.0
    _visit(walks, walk, signed(0), city)


@inline_kernel
def _visit(walks: Walks, walk: int, step: int, city: int) -> None:
    tour, position = walks.tours[walk], walks.positions[walk]
    displaced, vacated = tour[step], position[city]
    tour[vacated], position[displaced] = displaced, vacated
    tour[step], position[city] = city, step
    walks.unvisited[walk, city] = 0.0


@inline_kernel
def _draw(
    graph: CityGraph,
    snapshot: TrailSnapshot,
    city: int,
    unvisited: np.ndarray,
    options: np.ndarray,
    stream: np.ndarray,
) -> int:
    """One of the city's unvisited candidates, or -1."""
    candidates, weights = graph.candidates[city], snapshot.weights[city]
    for rank in range(len(options)):
        options[rank] = weights[rank] * unvisited[candidates[rank]]
    rank = choose(options, snapshot.greediness, stream)
    return -1 if rank < 0 else signed(candidates[rank])


@kernel
def _heaviest_left(graph: CityGraph, snapshot: TrailSnapshot, tour: np.ndarray, step: int) -> int:
    """Where an ant goes when its candidates are used up."""
    city, unit = tour[step - 1], 1 / snapshot.initial
    nearness, chosen, heaviest = graph.nearness[city], tour[step], 0.0
    for other in tour[step:]:
        weight = power(snapshot.levels[edge(graph, city, other)] * unit, snapshot.alpha)
        weight *= power(nearness / max(graph.distances[city, other], nearness), snapshot.beta)
        if weight > heaviest:
            chosen, heaviest = other, weight
    return chosen


@inline_kernel
def _wear(
    graph: CityGraph, snapshot: TrailSnapshot, tour: np.ndarray, step: int, unvisited: np.ndarray
) -> None:
    """The local update of the edge that led to ``step``."""
    city, ahead = tour[step], 0.0
    if snapshot.discount > 0:
        for rank in range(graph.candidates.shape[1]):
            level = snapshot.levels[graph.candidate_edges[city, rank]]
            ahead = max(ahead, level * unvisited[graph.candidates[city, rank]])
        if ahead == 0:
            for other in tour[step + 1 :]:
                ahead = max(ahead, snapshot.levels[edge(graph, city, other)])
    taken = edge(graph, tour[step - 1], city)
    target = snapshot.base + snapshot.discount * ahead
    snapshot.levels[taken] = blend(snapshot.levels[taken], target, snapshot.rate)


@kernel
def _offer(offspring: Offspring, n_kept: int, bound: float, walk: int, city: int) -> int:
    """Keep a child if it is among the best, and give the number kept."""
    bounds, walks, cities = offspring.child_bounds, offspring.child_walks, offspring.child_cities
    if n_kept == len(bounds):
        if bound >= bounds[-1]:
            return n_kept
        n_kept -= 1
    at = n_kept
    while at > 0 and bounds[at - 1] > bound:
        bounds[at], walks[at], cities[at] = bounds[at - 1], walks[at - 1], cities[at - 1]
        at -= 1
    bounds[at], walks[at], cities[at] = bound, walk, city
    return n_kept + 1


@kernel
def _house(walks: Walks, offspring: Offspring, n_kept: int) -> None:
    """Give each child a row: its parent's, or a copy of it in a row that no child descends from.

    Every walk has a child, so a beam never narrows, and the rows in use stay the first ones.
    """
    taken, free = offspring.taken, 0
    for row in range(len(taken)):
        taken[row] = 0
    for child in range(n_kept):
        taken[offspring.child_walks[child]] += 1
    for child in range(n_kept):
        parent = offspring.child_walks[child]
        if taken[parent] > 1:
            while taken[free]:
                free += 1
            taken[parent] -= 1
            taken[free], offspring.child_walks[child] = 1, free
            for i in range(walks.tours.shape[1]):
                walks.tours[free, i] = walks.tours[parent, i]
                walks.positions[free, i] = walks.positions[parent, i]
                walks.unvisited[free, i] = walks.unvisited[parent, i]
