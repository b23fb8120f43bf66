"""The kernels that build and improve tours, against plain twins and brute force."""

import itertools

import numpy as np
import pytest
from scipy.spatial.distance import cdist, squareform

from skswarm.core.jit.random import randint, spawn_streams, uniform
from skswarm.optimize import AntQ, AntSystem, Beam, Choice, Colony, ColonySystem, HyperCube, Trail
from skswarm.optimize.colonies.graph import build_graph, find_neighbours
from skswarm.optimize.colonies.local_search import improve_tours, new_agenda
from skswarm.optimize.colonies.tour_ants import TourAnts

both_kinds = pytest.mark.parametrize("symmetric", [True, False])


def instance(n, symmetric, seed=0):
    d = np.random.default_rng(seed).uniform(1, 10, (n, n)) * (1 - np.eye(n))
    return d + d.T if symmetric else d


def length(d, tour):
    return d[tour, np.roll(tour, -1)].sum()


class Twin:
    """Ants as the papers write them, on a square trail. They draw the same random numbers."""

    def __init__(self, d, symmetric, trail, choice, n_candidates):
        self.d, self.symmetric, self.choice, self.trail = d, symmetric, choice, trail
        self.tau = squareform(trail.levels) if symmetric else trail.levels.copy()
        away = d + np.diag(np.full(len(d), np.inf))
        self.candidates = away.argsort(axis=1)[:, :n_candidates]
        self.reduced = away - away.min(axis=1, keepdims=True)
        self.reduced -= self.reduced.min(axis=0)
        self.half = away.min(axis=1) / 2

    def weight(self, i, j, share=None):
        level = (self.tau[i, j] / self.trail.initial) ** self.choice.alpha
        if share is None:
            return level / self.d[i, j] ** self.choice.beta
        best = self.reduced[i, self.candidates[i]].min()
        eta = (self.half[i] + best) / (self.half[i] + self.reduced[i, j])
        return share * level + (1 - share) * eta**self.choice.beta

    def options(self, tour):
        return [j for j in self.candidates[tour[-1]] if j not in tour]

    def rest(self, tour):
        return [j for j in range(len(self.d)) if j not in tour]

    def step(self, tour, stream):
        greedy = self.choice.greediness and uniform(stream) < self.choice.greediness
        if not (options := self.options(tour)):
            return max(self.rest(tour), key=lambda j: self.weight(tour[-1], j))
        weights = np.array([self.weight(tour[-1], j, self.choice.trail_share) for j in options])
        if greedy:
            return options[weights.argmax()]
        return options[np.searchsorted(weights.cumsum(), uniform(stream) * weights.sum())]

    def wear(self, i, j, ahead):
        rate, base, discount = self.trail.policy.local_update()
        target = base * self.trail.initial + discount * self.tau[j, ahead].max(initial=0)
        self.tau[i, j] += rate * (target - self.tau[i, j])
        if self.symmetric:
            self.tau[j, i] = self.tau[i, j]

    def tour(self, stream):
        tour = [randint(stream, len(self.d))]
        while self.rest(tour):
            tour.append(self.step(tour, stream))
            self.wear(*tour[-2:], self.options(tour) or self.rest(tour))
        self.wear(tour[-1], tour[0], [])
        return tour

    def beam(self, stream, width, n_draws):
        tours = [[randint(stream, len(self.d))]]
        while self.rest(tours[0]):
            children = [
                [*tour, city]
                for tour in tours
                for city in dict.fromkeys(self.step(tour, stream) for _ in range(n_draws))
            ]
            tours = sorted(children, key=lambda t: self.reduced[t[:-1], t[1:]].sum())[:width]
        return tours


def one_iteration(colony, symmetric, n_candidates):
    d = instance(14, symmetric)
    graph = build_graph(d, symmetric, n_candidates)
    ants = TourAnts(graph, colony, None, np.random.SeedSequence(1))
    trail = Trail(colony.policy, ants.shape, quality=0.01, n_steps=len(d))
    trail.levels *= np.random.default_rng(0).uniform(0.2, 5, ants.shape)
    twin = Twin(d, symmetric, trail, colony.choice, n_candidates)
    streams = spawn_streams(np.random.SeedSequence(1), colony.n_ants)
    return ants.send(trail, 100, lambda: False, map), twin, streams


@both_kinds
@pytest.mark.parametrize(
    ("policy", "choice"),
    [
        (AntSystem(), Choice()),
        (AntSystem(), Choice(alpha=1.5, beta=3)),
        (AntSystem(), Choice(trail_share=0.3)),
        (ColonySystem(), Choice(greediness=0.5)),
        (AntQ(), Choice(greediness=0.9)),
    ],
)
def test_ants_walk_and_wear_the_trail_as_the_twin_does(policy, choice, symmetric):
    found, twin, streams = one_iteration(Colony(policy, choice, 12), symmetric, n_candidates=4)
    assert [ant.x.tolist() for ant in found] == [twin.tour(stream) for stream in streams]
    levels = twin.trail.levels
    assert (squareform(levels) if symmetric else levels) == pytest.approx(twin.tau)
    for ant in found:
        assert ant.cost == pytest.approx(length(twin.d, ant.x))
        used = twin.tau[ant.x, np.roll(ant.x, -1)]
        assert np.sort(levels.ravel()[ant.components]) == pytest.approx(np.sort(used))


@both_kinds
@pytest.mark.parametrize("n_candidates", [3, 13])
def test_the_beam_keeps_the_children_with_the_lowest_bounds(symmetric, n_candidates):
    colony = Colony(HyperCube(), Choice(), 6, Beam(n_draws=3))
    found, twin, streams = one_iteration(colony, symmetric, n_candidates)
    assert sorted(ant.x.tolist() for ant in found) == sorted(twin.beam(streams[0], 6, 3))


def rearrangements(tour, n_cuts, symmetric):
    for cuts in itertools.combinations(range(1, len(tour) + 1), n_cuts):
        head, *middle, tail = np.split(tour, cuts)
        for parts in itertools.permutations(middle):
            for ways in itertools.product([1, -1][: 1 + symmetric], repeat=len(parts)):
                turned = [part[::way] for part, way in zip(parts, ways, strict=True)]
                yield np.concatenate([head, *turned, tail])


def improve(d, symmetric, three, tour, settled=None):
    tours, n = np.array([tour], np.int32), len(d)
    positions = tours.argsort().astype(np.int32)
    settled = np.full(n, -1, np.int32) if settled is None else settled
    graph = build_graph(d, symmetric, 5)
    improve_tours(graph, find_neighbours(d), three, settled, tours, positions, new_agenda(n))
    assert tours[0, positions[0]].tolist() == list(range(n))
    return tours[0]


@pytest.mark.parametrize(("symmetric", "n_cuts"), [(True, 2), (True, 3), (False, 3)])
def test_local_search_ends_where_no_rearrangement_gains(symmetric, n_cuts):
    # Up to nine cities, the neighbour lists are complete.
    for seed in range(36):
        d = instance(4 + seed % 6, symmetric, seed)
        tour = np.random.default_rng(seed).permutation(len(d))
        while not np.array_equal(better := improve(d, symmetric, n_cuts == 3, tour), tour):
            assert length(d, better) < length(d, tour)
            tour = better
        least = min(length(d, other) for other in rearrangements(tour, n_cuts, symmetric))
        assert least == pytest.approx(length(d, tour))


def test_local_search_starts_only_from_new_edges():
    d, tour = instance(30, True), np.arange(30)
    settled = np.roll(tour, -1).astype(np.int32)
    assert improve(d, True, True, tour[::-1], settled).tolist() == tour[::-1].tolist()
    tour[[3, 17]] = 17, 3
    assert length(d, improve(d, True, True, tour, settled)) < length(d, tour)


def test_neighbour_lists_lead_out_of_a_cluster():
    cities = np.r_[np.arange(30.0), 1000 + np.arange(30.0)][:, None]
    neighbours = find_neighbours(cdist(cities, cities))
    assert neighbours.cities[29, :9].tolist() == [*range(28, 20, -1), 30]
