"""A colony on a user's own discrete problem."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import OptimizeResult

from skswarm.core.jit.interrupts import reliable_interrupts
from skswarm.core.jit.random import randint, root_seed, spawn_streams
from skswarm.core.jit.threads import Map
from skswarm.optimize.choice import choose
from skswarm.optimize.colonies.methods import Beam, Colony, Method, resolve
from skswarm.optimize.colonies.search import Budget, search
from skswarm.optimize.pheromone import Solution, Trail
from skswarm.optimize.pheromone.arithmetic import blend
from skswarm.optimize.stopping import Callback

Path = tuple[int, ...]

MAX_STEPS = 100_000


class DiscreteProblem(ABC):
    """A problem whose solutions are built one component at a time.

    Number the components from 0: an item to pack, a job in a slot, a colour for a vertex. Each
    has its own pheromone. A ``path`` is the tuple of the components that an ant has taken so far.

    Attributes
    ----------
    shape : int or tuple of int
        The number of components, or the shape of an array of them, which is numbered row by row.
    lower_bound : float
        A cost that no solution can beat; 0 unless you set it. A solution deposits
        1 / (cost − lower_bound), and one that reaches the bound ends the search.
    """

    shape: int | tuple[int, ...]
    lower_bound: float = 0.0

    @abstractmethod
    def options(self, path: Path) -> ArrayLike:
        """The components that may come next. An empty list ends the path."""

    @abstractmethod
    def cost(self, path: Path) -> float:
        """What a finished path costs. Give infinity or NaN for a dead end."""

    def heuristic(self, path: Path, options: np.ndarray) -> ArrayLike:
        """How promising each option looks, from 0 up. By default all look alike."""
        return np.ones(len(options))

    def improve(self, path: Path) -> Sequence[int]:
        """Local search on a finished path. By default there is none."""
        return path

    def bound(self, path: Path) -> float | None:
        """For a beam: the least that any completion of ``path`` can cost, if you can tell."""
        return None


@reliable_interrupts()
def solve_discrete(
    problem: DiscreteProblem,
    method: Method = "mmas",
    *,
    n_ants: int | None = None,
    max_evals: int | None = None,
    max_time: float | None = None,
    callback: Callback | None = None,
    rng: Any = None,
    n_jobs: int | None = None,
) -> OptimizeResult:
    """Minimise the cost of a :class:`DiscreteProblem` with an ant colony.

    The parameters are those of :func:`solve_tsp`. ``max_evals`` counts calls of ``problem.cost``,
    10,000 by default. ``n_jobs`` threads call ``improve`` and ``cost``, which helps if those
    release the GIL. An exception in one of the problem's methods is passed on.

    Returns
    -------
    scipy.optimize.OptimizeResult
        ``x`` is the best path, as an array of components, and ``fun`` its cost. ``success`` is
        False if no path had a finite cost. ``pheromone`` has the problem's shape.
    """
    budget = Budget(max_evals, max_time, callback, n_jobs)
    colony = resolve(method, n_ants)
    ant_seed, trail_seed = root_seed(np.random.default_rng(rng)).spawn(2)
    return search(PathAnts(problem, colony, ant_seed), colony.policy, budget, 10_000, trail_seed)


class PathAnts:
    """A colony's ants on a user's problem, whose every answer they check."""

    def __init__(
        self, problem: DiscreteProblem, colony: Colony, seed: np.random.SeedSequence
    ) -> None:
        if not isinstance(problem, DiscreteProblem):
            raise TypeError(f"problem must be an instance of a DiscreteProblem, not {problem!r}.")
        sides = np.atleast_1d(getattr(problem, "shape", ()))
        if sides.dtype.kind not in "iu" or sides.min() < 1:
            raise ValueError("Set problem.shape to the number of components, or to their shape.")
        if not math.isfinite(problem.lower_bound):
            raise ValueError(f"problem.lower_bound must be finite, not {problem.lower_bound}.")
        self.shape, self.lower_bound = problem.shape, float(problem.lower_bound)
        self.n_ants, self.n_options = int(colony.n_ants or 1), 2.0
        self._problem, self._size = problem, int(sides.prod())
        self._choice, self._beam = colony.choice, colony.beam
        self._streams = spawn_streams(seed, self.n_ants)

    def scout(self) -> Solution:
        path: Path = ()
        counts = []
        while len(options := self._options(path)):
            counts.append(len(options))
            promise = self._heuristic(path, options)
            tied = options[promise == promise.max()]
            path += (int(tied[randint(self._streams[0], len(tied))]),)
        self.n_options = float(np.mean(counts or 1))
        return self._finish(path)

    def present(self, solution: Solution) -> np.ndarray:
        return solution.components.copy()

    def send(
        self, trail: Trail, budget: int, halted: Callable[[], bool], spread: Map
    ) -> list[Solution]:
        if self._beam:
            return self._run_beam(self._beam, trail, budget, halted, spread)
        paths = (self._walk(trail, (), stream) for stream in self._streams[:budget] if not halted())
        return self._finish_all(paths, halted, spread)

    def _walk(self, trail: Trail, path: Path, stream: np.ndarray) -> Path:
        rate, base, discount = trail.policy.local_update()
        levels, options = trail.flat, self._options(path)
        while len(options):
            taken = int(options[self._draw(self._weights(trail, path, options), stream)])
            path += (taken,)
            options = self._options(path)
            if rate:
                ahead = levels[options].max(initial=0) if discount else 0
                target = base * trail.initial + discount * ahead
                levels[taken] = blend(levels[taken], float(target), float(rate))
        return path

    def _run_beam(
        self, beam: Beam, trail: Trail, budget: int, halted: Callable[[], bool], spread: Map
    ) -> list[Solution]:
        """Every sampled completion is a solution too, and counts as an evaluation."""
        stream, found = self._streams[0], list[Solution]()
        paths: list[Path] = [()]
        while paths and len(found) < budget and not halted():
            children, finished = [], []
            for path in paths:
                drawn = self._children(trail, path, beam.n_draws, stream)
                children += drawn
                if not drawn:
                    finished.append(path)
            found += self._finish_all(finished[: budget - len(found)], halted, spread)
            if len(children) > self.n_ants:
                bounds = []
                for child in children:
                    if (bound := self._problem.bound(child)) is None:
                        count = 0 if halted() else min(beam.n_samples, budget - len(found))
                        samples = [self._walk(trail, child, stream) for _ in range(count)]
                        sampled = self._finish_all(samples, halted, spread)
                        found += sampled
                        bound = min((sample.cost for sample in sampled), default=math.inf)
                    bounds.append(bound)
                children = [children[i] for i in np.argsort(bounds, kind="stable")[: self.n_ants]]
            paths = children
        return found

    def _children(self, trail: Trail, path: Path, count: int, stream: np.ndarray) -> list[Path]:
        if not len(options := self._options(path)):
            return []
        weights = self._weights(trail, path, options)
        drawn = dict.fromkeys(self._draw(weights.copy(), stream) for _ in range(count))
        return [(*path, int(options[i])) for i in drawn]

    def _draw(self, weights: np.ndarray, stream: np.ndarray) -> int:
        drawn = choose(weights, float(self._choice.greediness), stream)
        return drawn if drawn >= 0 else randint(stream, len(weights))

    def _weights(self, trail: Trail, path: Path, options: np.ndarray) -> np.ndarray:
        gain, offset = self._choice.terms(self._heuristic(path, options))
        return (trail.flat[options] / trail.initial) ** self._choice.alpha * gain + offset

    def _options(self, path: Path) -> np.ndarray:
        if len(path) > MAX_STEPS:
            raise ValueError(f"problem.options has not ended a path in {MAX_STEPS:,} steps.")
        return self._components(self._problem.options(path), "options")

    def _heuristic(self, path: Path, options: np.ndarray) -> np.ndarray:
        promise = np.asarray(self._problem.heuristic(path, options), np.float64)
        top = promise.max(initial=0)
        if promise.shape != options.shape or not (promise.min() >= 0 and top < math.inf):
            raise ValueError(
                f"problem.heuristic must give a finite number from 0 up for each of the "
                f"{len(options)} options, not {promise}."
            )
        return promise / top if top else promise + 1

    def _components(self, given: Any, source: str) -> np.ndarray:
        components = np.asarray(sorted(given) if isinstance(given, set | frozenset) else given)
        if components.ndim != 1 or (
            len(components)
            and not (
                components.dtype.kind in "iu"
                and 0 <= components.min() <= components.max() < self._size
            )
        ):
            raise ValueError(
                f"problem.{source} must give a list of whole numbers from 0 to {self._size - 1}, "
                f"not {given!r}."
            )
        return components.astype(np.int64)

    def _finish_all(self, paths: Any, halted: Callable[[], bool], spread: Map) -> list[Solution]:
        finished = spread(lambda path: None if halted() else self._finish(path), paths)
        return [solution for solution in finished if solution is not None]

    def _finish(self, path: Path) -> Solution:
        components = self._components(self._problem.improve(path), "improve")
        cost = float(self._problem.cost(tuple(components.tolist())))
        if math.isnan(cost):
            cost = math.inf
        excess = cost - self.lower_bound
        if excess < -1e-9 * max(1, abs(self.lower_bound)):
            raise ValueError(
                f"problem.cost gave {cost}, which is below problem.lower_bound, "
                f"{self.lower_bound}. Set that to a cost that no solution can beat."
            )
        return Solution(components, cost, 1 / excess if excess > 0 else 1.0)
