"""The ask-and-tell protocol that every optimiser follows."""

import math
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy.optimize import Bounds, OptimizeResult

from skswarm.core.jit.compiling import kernel
from skswarm.core.parameters import Allowed, whole
from skswarm.optimize.continuous.draws import fill_uniform
from skswarm.optimize.settings import Settings
from skswarm.optimize.stopping import MESSAGES

POPULATION = whole(2, 10_000)
FLAG = Allowed("True or False", lambda v: isinstance(v, bool | np.bool_))


class Optimizer(Settings, ABC):
    """A method and its settings. It holds no state: each ``start`` gives a new search."""

    _size_field: ClassVar[str] = "n_particles"

    @property
    def is_binary(self) -> bool:
        """Whether each variable only ever takes its lower or its upper bound."""
        return False

    def start(
        self, bounds: Any, max_evals: int | None = None, x0: Any = None, rng: Any = None
    ) -> "Search":
        """Begin a search. The arguments mean what they do in ``minimize``."""
        lower, upper = read_bounds(bounds)
        if max_evals is None:
            max_evals = min(max(3_000 * len(lower), 10_000), 1_000_000)
        elif isinstance(max_evals, float) and max_evals % 1 == 0:
            max_evals = int(max_evals)
        if not whole(1).accepts(max_evals):
            raise ValueError(f"max_evals must be a whole number from 1 up, not {max_evals!r}.")
        starts = np.empty((0, len(lower))) if x0 is None else read_points(x0, lower, upper, "x0")
        return self._search()(
            self, lower, upper, int(max_evals), starts, np.random.default_rng(rng)
        )

    def _resized(self, size: int) -> Self:
        return replace(self, **{self._size_field: size})  # type: ignore[type-var]

    @abstractmethod
    def _search(self) -> type["Search"]: ...


@kernel
def lowest(values: np.ndarray) -> int:
    """Turn NaN into infinity, and find the first of the lowest values."""
    best = 0
    for i in range(len(values)):
        if math.isnan(values[i]):
            values[i] = np.inf
        if values[i] < values[best]:
            best = i
    return best


class Search(ABC):
    """One run of an optimiser: ``while not search.done: search.tell(f(search.ask()))``.

    Attributes
    ----------
    best_x, best_value
        The best point told so far, and its value.
    members
        For each row of the last ``ask``, the member of the population behind it.
    n_members
        The population's size, which every index in ``members`` is below.
    n_evals, max_evals
        The evaluations spent and allowed.
    progress
        The share of the budget that is spent, which schedules follow.
    """

    n_members: int

    def __init__(
        self,
        method: Any,
        lower: np.ndarray,
        upper: np.ndarray,
        max_evals: int,
        starts: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self.method, self.lower, self.upper, self.max_evals = method, lower, upper, max_evals
        self.width = upper - lower
        self.rng = rng
        self.stream = rng.bit_generator.random_raw(1)
        self.n_evals = 0
        self.progress = 0.0
        self.best_x = np.full(len(lower), np.nan)
        self.best_value = math.inf
        self._history: list[float] = []
        self._asked: np.ndarray | None = None
        self._first = self._begin(len(starts))
        self.n_members = len(self._first)
        if len(starts) > self.n_members:
            raise ValueError(
                f"x0 has {len(starts)} points, but the population has {self.n_members} members."
            )
        if len(starts):
            self._first[: len(starts)] = self._admit(starts)
        self.members = self._everyone = np.arange(self.n_members)

    @property
    def done(self) -> bool:
        return self.n_evals >= self.max_evals

    @property
    def n_iter(self) -> int:
        return len(self._history)

    def ask(self) -> np.ndarray:
        """The next points to evaluate, one a row. They stay the same until ``tell``."""
        if self._asked is None:
            left = self.max_evals - self.n_evals
            if left <= 0:
                raise RuntimeError(f"The search has spent its {self.max_evals} evaluations.")
            points, members = self._propose() if self._history else (self._first, self._everyone)
            if len(points) > left:
                points, members = points[:left], members[:left]
            self._asked, self.members = points, members
        return self._asked.copy()

    def tell(self, values: Any, X: Any = None) -> None:
        """Report one value for each point asked. NaN counts as worst.

        A caller that has improved the points passes the new ones as ``X``, with their values.
        """
        points = self._asked
        if points is None:
            raise RuntimeError("Call ask() before each tell().")
        values = read_values(values, len(points))
        if X is not None:
            moved = read_points(X, self.lower, self.upper, "X")
            if len(moved) != len(points):
                raise ValueError(f"X has {len(moved)} points, but {len(points)} were asked.")
            points = moved
        best = lowest(values)
        if values[best] < self.best_value or not self._history:
            self.best_x, self.best_value = points[best].copy(), float(values[best])
        self._asked = None
        self.n_evals += len(values)
        self.progress = max(self.progress, self.n_evals / self.max_evals)
        if self.n_evals < self.max_evals:  # so a round that the budget cut short is never learnt
            self._learn(points, values)
        self._history.append(self.best_value)

    def result(self) -> OptimizeResult:
        """The best point so far, with ``history``: the best value after each iteration."""
        found = self.best_value < math.inf
        message = MESSAGES["max_evals"] if self.done else "The search can go on."
        if self.n_evals and not found:
            message = "The objective was NaN or infinite at every point tried."
        return OptimizeResult(
            x=self.best_x.copy(),
            fun=self.best_value,
            nfev=self.n_evals,
            nit=self.n_iter,
            success=found,
            message=message,
            history=np.array(self._history),
        )

    def random(self, *shape: int) -> np.ndarray:
        """An array of numbers from 0 to 1."""
        out = np.empty(math.prod(shape))
        fill_uniform(self.stream, out)
        return out.reshape(shape)

    def _scatter(self, count: int) -> np.ndarray:
        """Points spread over the box."""
        return np.minimum(self.lower + self.random(count, len(self.lower)) * self.width, self.upper)

    def _admit(self, starts: np.ndarray) -> np.ndarray:
        """The caller's starting points, as the method can use them."""
        return starts

    @abstractmethod
    def _begin(self, n_starts: int) -> np.ndarray:
        """Set up the method's state, and return the first points."""

    @abstractmethod
    def _propose(self) -> tuple[np.ndarray, np.ndarray]:
        """The next points, at least one, and the member behind each."""

    @abstractmethod
    def _learn(self, points: np.ndarray, values: np.ndarray) -> None:
        """Take in the values of ``members``. None is NaN."""


def read_values(given: Any, count: int) -> np.ndarray:
    values = np.array(given)
    if values.dtype.kind not in "fiub":
        if values.dtype.kind != "O" or any(value is None for value in values.flat):
            raise TypeError(f"The objective must give real numbers, not {values.ravel()[:3]}.")
    elif values.shape == (count,):
        return values.astype(np.float64, copy=False)
    if values.size != count or (count > 1 and count not in values.shape):
        raise ValueError(
            f"Expected one value for each of {count} points, which are the rows, "
            f"but the values' shape is {values.shape}."
        )
    return values.astype(np.float64).reshape(count)


# Squared distances must not overflow.
LARGEST_BOUND = 1e150


def read_bounds(bounds: Any) -> tuple[np.ndarray, np.ndarray]:
    """The lower and the upper bounds, from SciPy's two ways of giving them."""
    if isinstance(bounds, Bounds):
        bounds = np.column_stack([bounds.lb, bounds.ub])
    expected = "bounds must hold one (lower, upper) pair of numbers for each variable"
    try:
        pairs = np.array(bounds, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{expected}.") from error
    if pairs.ndim != 2 or pairs.shape[1] != 2 or not len(pairs):
        two_rows = pairs.ndim == 2 and len(pairs) == 2
        hint = " For two arrays, pass scipy.optimize.Bounds(lower, upper)." if two_rows else ""
        raise ValueError(f"{expected}, but its shape is {pairs.shape}.{hint}")
    lower, upper = pairs.T.copy()
    if not (np.abs(pairs).max() <= LARGEST_BOUND and (lower <= upper).all()):
        for fault, found in [
            ("infinite or missing; a swarm needs a finite box", ~np.isfinite(pairs).all(axis=1)),
            ("reversed: the lower bound is above the upper", lower > upper),
            (f"too large; the limit is {LARGEST_BOUND:g}", abs(pairs).max(axis=1) > LARGEST_BOUND),
        ]:
            for j in np.flatnonzero(found):
                raise ValueError(
                    f"The bounds of variable {j}, ({lower[j]:g}, {upper[j]:g}), are {fault}."
                )
    return lower, upper


def read_points(given: Any, lower: np.ndarray, upper: np.ndarray, name: str) -> np.ndarray:
    """A copy of one point or of several, one a row, all inside the box."""
    points = np.array(given, dtype=np.float64, order="C", ndmin=2)
    if points.ndim != 2 or points.shape[1] != len(lower):
        raise ValueError(
            f"{name} must have {len(lower)} values a point, one for each pair of bounds, "
            f"but its shape is {np.shape(given)}."
        )
    inside = (lower <= points) & (points <= upper)
    if not inside.all():
        i, j = np.argwhere(~inside)[0]
        raise ValueError(
            f"{name} is outside the bounds: variable {j} is {points[i, j]}, "
            f"not from {lower[j]} to {upper[j]}."
        )
    return points
