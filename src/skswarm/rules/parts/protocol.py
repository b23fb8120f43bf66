"""The kinds of part, and what each must do.

A part is a frozen dataclass of plain data. It holds settings only; a fit's state is in a ``Run``.
A new one subclasses its kind here, and is listed in ``skswarm.rules.parts``.

A fit goes: the discretizer bins the table, the stopping rule may hold rows out, and the strategy
asks the search for rules until the stopping rule has had enough. The search reads the graph and
the pheromone policy from ``run.parts``, and reaches the heuristic, the quality measure and the
pruner through the kernels of ``kernels.scoring``.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np

from skswarm.core.data.binning import Bins
from skswarm.core.data.table import Column
from skswarm.core.jit.random import spawn_streams
from skswarm.core.jit.threads import Map
from skswarm.core.parameters import SEARCH_PARAMETERS, check_parameters, optional, whole
from skswarm.optimize.pheromone import PheromonePolicy
from skswarm.optimize.settings import Settings
from skswarm.rules.parts.kernels.binned import BinnedTable
from skswarm.rules.parts.kernels.pointers import HEURISTIC, address_of
from skswarm.rules.parts.kernels.scoring import ANY_CLASS, Measure, Problem, assess, prune
from skswarm.rules.parts.monitor import MiningMonitor
from skswarm.rules.training import ClassificationData

_SHARED = {**SEARCH_PARAMETERS, "patience": optional(whole(1))}


class ScoredRule(NamedTuple):
    """A rule that a search found."""

    terms: np.ndarray  # as in `coverage`, and exactly as long as the rule
    label: int
    quality: float
    pheromone: np.ndarray | None = None  # [column]: the trail's share on each, from a colony


class SearchResult(NamedTuple):
    """A whole model. If it is not ordered, the most confident matching rule decides."""

    rules: Sequence[ScoredRule]
    default: int
    ordered: bool = True


class ListGoal(NamedTuple):
    """What a search for whole lists is asked for. Kernels can take it."""

    max_uncovered: float  # a list is complete once the remaining rows are no larger
    max_rules: int  # without the default rule
    pessimistic: bool  # for `scoring.rule_errors`
    ordered: bool


ONE_RULE = ListGoal(0.0, 1, False, True)
Finder = Callable[["Problem"], ScoredRule | None]


class Parts(NamedTuple):
    """A learner's parts. Those that its search has no use for are None."""

    strategy: Strategy
    search: RuleSearch
    graph: ConstructionGraph | None
    heuristic: Heuristic | None
    quality: Quality
    pruner: Pruner
    pheromone: PheromonePolicy | None
    discretizer: Discretizer
    stopping: StoppingRule
    local_search: LocalSearch | None


@dataclass(frozen=True)
class Part(Settings):
    """Settings with the searches' shared names are checked here, and others as in ``_allowed``."""

    def __post_init__(self) -> None:
        shared = {name: allowed for name, allowed in _SHARED.items() if hasattr(self, name)}
        check_parameters(self, {**shared, **self._allowed})

    def defaults(self) -> dict[str, Any]:
        """Parts for the places that the user left empty, by their names in ``Parts``.

        The strategy is asked first, then the graph, then the search.
        """
        return {}

    def check(self, parts: Parts) -> None:
        """Raise ``misfit`` if this cannot work with the others. No data has been read yet."""

    def misfit(self, other: Any, reason: str) -> ValueError:
        return ValueError(f"{type(self).__name__} does not fit {type(other).__name__}: {reason}.")


@dataclass(frozen=True)
class Strategy(Part, ABC):
    """How rules make a model."""

    @abstractmethod
    def mine(self, run: Run) -> SearchResult: ...


@dataclass(frozen=True)
class RuleFinder(Part, ABC):
    """What a search does, or the graph that an ant colony hands its work to."""

    @abstractmethod
    def start(self, run: Run) -> Finder:
        """A function, for this fit, from a problem to its best pruned rule or else None.

        The strategy ends at a rule without terms, or one that covers less than ``min_size``.
        """

    def builds_lists(self, parts: Parts) -> bool:
        """Whether ``find_list`` works with these parts."""
        return False

    def find_list(self, run: Run, goal: ListGoal) -> SearchResult:
        """The best whole model for ``run.problem(run.training)``."""
        raise NotImplementedError


@dataclass(frozen=True)
class RuleSearch(RuleFinder):
    """How a rule is found. It reports its iterations through ``run.monitor``."""

    # Of "graph", "heuristic" and "pheromone". A user who gives one of these is refused.
    unused: ClassVar[tuple[str, ...]] = ()
    # With pheromone of its own, it leaves `pheromone_` even where it finds no rule.
    has_pheromone: ClassVar[bool] = False


@dataclass(frozen=True)
class ConstructionGraph(RuleFinder):
    """What ants walk on. It finds the colony's settings in ``run.parts.search``."""


@dataclass(frozen=True)
class Quality(Part, ABC):
    """How good a rule is; higher is better."""

    @abstractmethod
    def measure(self) -> Measure:
        """``Measure(address_of(a kernel, QUALITY), its settings)``."""


@dataclass(frozen=True)
class Heuristic(Part):
    """How much a term appeals to an ant, before any pheromone."""

    # Whether no term appeals more than one whose rows are all of the class, however few they are.
    highest_when_pure: ClassVar[bool] = False
    formula: ClassVar[Any]  # a kernel with the signature HEURISTIC

    def address(self) -> int:
        return address_of(type(self).formula, HEURISTIC)


@dataclass(frozen=True)
class Pruner(Part):
    """How a rule is shortened, by its own ``quality`` or else the learner's."""

    kind: ClassVar[int]
    quality: Any = None


@dataclass(frozen=True)
class LocalSearch(Part, ABC):
    """How the best rule of a search is improved, before the strategy takes it."""

    @abstractmethod
    def improve(self, run: Run, problem: Problem, rule: ScoredRule) -> ScoredRule:
        """A rule that is no worse, and has at least one term."""


@dataclass(frozen=True)
class Discretizer(Part, ABC):
    """How a column of numbers or dates is binned."""

    # Whether the bins are only the places where a search may cut, and too fine to be terms.
    fine: ClassVar[bool] = False

    @abstractmethod
    def bins(self, column: Column, cells: np.ndarray, data: ClassificationData) -> Bins: ...


@dataclass(frozen=True)
class StoppingRule(Part, ABC):
    """When there are enough rules. Only sequential covering calls ``enough`` and ``keep``."""

    @abstractmethod
    def max_uncovered(self, run: Run, size: float) -> float:
        """How much may stay uncovered, of rows of this size."""

    def hold_out(self, run: Run) -> np.ndarray | None:
        """Rows to move from ``run.training`` to ``run.validation``, before the search."""
        return None

    def enough(self, run: Run, result: SearchResult) -> bool:
        """Asked after each rule."""
        return False

    def keep(self, run: Run, result: SearchResult) -> int:
        """How many of the first rules stay in the end."""
        return len(result.rules)


@dataclass
class Run:
    """One fit: what its parts share."""

    data: ClassificationData
    classes: np.ndarray
    table: BinnedTable
    parts: Parts
    quality: Measure  # these three are parts as kernels hold them
    pruning: Measure
    heuristic: int
    min_size: float
    max_rules: int  # without the default rule
    max_length: int  # in terms
    monitor: MiningMonitor
    seed: np.random.SeedSequence
    map: Map
    training: np.ndarray
    validation: np.ndarray | None = None
    attributes: dict[str, Any] = field(default_factory=dict)  # to be set on the estimator

    def streams(self, count: int) -> np.ndarray:
        """New random streams for kernels, one a row."""
        return spawn_streams(self.seed, count)

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed.spawn(1)[0])

    def problem(
        self, remaining: np.ndarray, label: int = ANY_CLASS, barred: int = ANY_CLASS
    ) -> Problem:
        """A problem with its own copy of the rows, and its own working space."""
        return Problem(
            rows=self.table.index,
            remaining=remaining.copy(),
            totals=self.table.counts(remaining),
            label=int(label),
            barred=int(barred),
            min_size=self.min_size,
            max_length=self.max_length,
            quality=self.quality,
            pruner=self.parts.pruner.kind,
            pruning=self.pruning,
            heuristic=self.heuristic,
            work=np.empty((3, len(remaining)), np.uint64),
            counts=np.empty(self.table.n_classes),
        )

    def decided(self, result: SearchResult, rows: np.ndarray) -> np.ndarray:
        """The class counts of those of ``rows`` that each rule of a list decides, default last."""
        counts = []
        for rule in result.rules:
            cover = self.table.cover(rule.terms, rows)
            counts.append(self.table.counts(cover))
            rows = rows ^ cover
        return np.array([*counts, self.table.counts(rows)])


def pruned(problem: Problem, terms: np.ndarray, label: int) -> ScoredRule:
    """Prune and score a copy of a rule, from Python."""
    terms = np.array(terms, np.int64, order="C")
    length = prune(problem, terms, len(terms), int(label))
    quality, label, _ = assess(problem, terms, length, int(label))
    return ScoredRule(terms[:length], label, quality)
