"""A colony's ants on a travelling salesman's problem."""

from collections.abc import Callable

import numpy as np

from skswarm.core.jit.random import spawn_streams
from skswarm.core.jit.threads import Map
from skswarm.optimize.colonies import construction
from skswarm.optimize.colonies.construction import TrailSnapshot, Walks
from skswarm.optimize.colonies.graph import CityGraph, find_neighbours, heuristic
from skswarm.optimize.colonies.local_search import improve_tours, new_agenda
from skswarm.optimize.colonies.methods import Colony
from skswarm.optimize.pheromone import Solution, Trail

# Cities visited in one kernel call, without and with local search: enough to hide the cost of the
# call, and few enough for threads to share an iteration and for Ctrl-C to be felt.
_BATCH_STEPS, _IMPROVED_BATCH_STEPS = 10_000, 2_500
_BEAM_BATCH_WORK = 20_000_000


class TourAnts:
    shape: int | tuple[int, ...]

    def __init__(
        self,
        graph: CityGraph,
        colony: Colony,
        local_search: str | None,
        seed: np.random.SeedSequence,
    ) -> None:
        n, n_candidates = graph.candidates.shape
        self.n_ants = int(colony.n_ants or 1)
        self.shape = n * (n - 1) // 2 if graph.symmetric else (n, n)
        self.lower_bound = float(graph.leaving.sum() + graph.entering.sum())
        self.n_options = n_candidates / 2 + 1

        self._graph, self._beam, self._three = graph, colony.beam, local_search == "3-opt"
        self._neighbours = find_neighbours(graph.distances) if local_search else None
        self._batch = max(1, (_IMPROVED_BATCH_STEPS if local_search else _BATCH_STEPS) // n)
        self._streams = spawn_streams(seed, self.n_ants)
        self._settled = np.full(n, -1, np.int32)
        self._choice = colony.choice
        self._terms = self._choice.terms(heuristic(graph, self._choice.trail_share is not None))
        self._weights = np.empty(graph.candidates.shape)

    def scout(self) -> Solution:
        """The nearest-neighbour tour, improved like any other."""
        graph = self._graph
        inverse = heuristic(graph, by_bound=False)
        levels = np.ones(np.prod(self.shape))
        snapshot = TrailSnapshot(
            levels, 1.0, 1.0, 1.0, 1.0, inverse, inverse, inverse, 0.0, 0.0, 0.0
        )
        walks = construction.new_walks(graph, 1)
        construction.build_tours(graph, snapshot, walks, self._streams[:1])
        # Empty calls compile the remaining kernels before the clock starts.
        construction.weigh(graph, snapshot, 0, 0)
        if self._beam:
            offspring = construction.new_offspring(1, 1)
            construction.extend_beam(graph, snapshot, walks, offspring, self._streams[0], 0, 0, 0)
        return self._finish(walks.tours, walks.positions)[0]

    def present(self, solution: Solution) -> np.ndarray:
        """From city 0, and the way round in which its length was summed."""
        tour = np.roll(solution.x, -solution.x.argmin()).astype(np.intp)
        return np.roll(tour[::-1], 1) if self._graph.symmetric and tour[-1] < tour[1] else tour

    def send(
        self, trail: Trail, budget: int, halted: Callable[[], bool], spread: Map
    ) -> list[Solution]:
        graph, snapshot, count = self._graph, self._snapshot(trail), min(self.n_ants, budget)
        if trail.best.x is not None and self._neighbours is not None:
            tour = trail.best.x
            self._settled[tour[:-1]], self._settled[tour[-1]] = tour[1:], tour[0]

        def build(start: int) -> Walks | None:
            if halted():
                return None
            streams = self._streams[start : min(start + self._batch, count)]
            walks = construction.new_walks(graph, len(streams))
            construction.build_tours(graph, snapshot, walks, streams)
            return walks

        def finish(walks: Walks | None) -> list[Solution]:
            return [] if walks is None or halted() else self._finish(walks.tours, walks.positions)

        starts = range(0, count, self._batch)
        if self._beam:
            batches = spread(finish, self._run_beam(snapshot, count, self._beam.n_draws, halted))
        elif snapshot.rate:  # each ant reads what the one before it wore away, so they take turns
            batches = spread(finish, map(build, starts))
        else:
            batches = spread(lambda start: finish(build(start)), starts)
        return [solution for batch in batches for solution in batch]

    def _snapshot(self, trail: Trail) -> TrailSnapshot:
        choice = self._choice
        rate, base, discount = map(float, trail.policy.local_update())
        snapshot = TrailSnapshot(
            trail.flat,
            trail.initial,
            float(choice.alpha),
            float(choice.beta),
            float(choice.greediness),
            *self._terms,
            self._weights,
            rate,
            base * trail.initial,
            discount,
        )
        if not rate:
            construction.weigh(self._graph, snapshot, 0, len(self._weights))
        return snapshot

    def _run_beam(
        self, snapshot: TrailSnapshot, width: int, n_draws: int, halted: Callable[[], bool]
    ) -> list[Walks]:
        graph, n, count = self._graph, len(self._weights), 0
        walks = construction.new_walks(graph, width)
        offspring = construction.new_offspring(width, n_draws)
        stride = max(1, _BEAM_BATCH_WORK // (width * n_draws * (width + n)))
        for step in range(0, n, stride):
            if halted():
                return []
            count = construction.extend_beam(
                graph,
                snapshot,
                walks,
                offspring,
                self._streams[0],
                count,
                step,
                min(step + stride, n),
            )
        rows = [slice(i, min(i + self._batch, count)) for i in range(0, count, self._batch)]
        return [walks._replace(tours=walks.tours[r], positions=walks.positions[r]) for r in rows]

    def _finish(self, tours: np.ndarray, positions: np.ndarray) -> list[Solution]:
        if self._neighbours is not None:
            agenda = new_agenda(tours.shape[1])
            improve_tours(
                self._graph, self._neighbours, self._three, self._settled, tours, positions, agenda
            )
        edges, lengths = np.empty(tours.shape, np.int64), np.empty(len(tours))
        construction.measure(self._graph, tours, edges, lengths)
        return [
            Solution(used, length, 1 / length if length else 1.0, tour)
            for used, length, tour in zip(edges, lengths.tolist(), tours, strict=True)
        ]
