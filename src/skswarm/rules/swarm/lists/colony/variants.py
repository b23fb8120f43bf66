"""Other lists round the one that a colony chose: shorter, longer, and on other columns."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from skswarm.core.jit.random import spawn_streams
from skswarm.core.jit.threads import Map
from skswarm.core.progress import Monitor
from skswarm.optimize import MaxMin
from skswarm.rules.index.terms import COLUMN, INFEASIBLE, Antecedent
from skswarm.rules.model.path import path_sizes
from skswarm.rules.swarm.lists.colony.ant import Problem
from skswarm.rules.swarm.lists.colony.colony import ObjectiveKernels
from skswarm.rules.swarm.lists.colony.idle_columns import columns_of, without_column
from skswarm.rules.swarm.lists.colony.revising import Reviser
from skswarm.rules.swarm.lists.colony.surrogates import with_surrogates
from skswarm.rules.swarm.lists.colony.tour import Tour, pack_list
from skswarm.rules.swarm.lists.colony.trail import Trail, TrailSnapshot

MAX_ALTERNATIVES = 3
# Shares of the colony's evaluations, for all shorter lists, the longer one, and all that avoid a
# column. Together they keep the cost near a tenth of a fit; see benchmarks/alternatives.py.
_SHORTER, _LONGER, _AVOIDING = 0.035, 0.006, 0.02
# The most columns to avoid by a walk or to replace without one, sizes to grow from nothing, and
# candidates to check for idle columns.
_MAX_AVOIDED, _MAX_REPLACED, _MOST_GROWN, _MAX_CHECKED = 4, 6, 8, 12
# The longer list is searched at this share of the prices, and may be so much longer.
_DISCOUNT, _MAX_GROWTH, _LEAST_ROOM = 0.3, 2, 4
# An alternative keeps at least this share of what the chosen list saves over the default rule.
_LEAST_SAVING = 0.85

Rules = list[Antecedent]


class Variants(NamedTuple):
    alternatives: list[Rules]  # the cheapest first
    path: list[Rules]


def search_variants(
    kernels: ObjectiveKernels,
    problem: Problem,
    tours: Sequence[Tour],
    snapshot: TrailSnapshot,
    chosen: Rules,
    n_evals: int,
    monitor: Monitor,
    seed: np.random.SeedSequence,
    map_: Map,
    column_price: float,
) -> Variants:
    """``tours`` are the colony's good lists, on which it spent ``n_evals`` evaluations."""
    first, second, *streams = spawn_streams(seed, 2 + _MAX_AVOIDED)
    search = _Search(kernels, problem, snapshot, chosen, n_evals, monitor, column_price)
    reviser = Reviser(kernels, problem, snapshot, first, monitor)
    cost, bare = reviser.cost(chosen), reviser.cost(chosen[: problem.limits.n_fixed])
    cost = cost if cost < INFEASIBLE else tours[0].cost  # the whole table may have moved it
    avoided = search.leading_columns(reviser)
    jobs: list[Callable[[], list[Tour]]] = [
        partial(search.shorter, reviser),
        partial(search.longer, second),
        *(
            partial(search.avoiding, column, stream, _AVOIDING / len(avoided))
            for column, stream in zip(avoided, streams, strict=False)
        ),
    ]
    with monitor.interruptible():
        shorter, longer, *others = map_(lambda job: job(), jobs)
    most = cost + _tolerance(cost, bare)
    near = _by_columns([*tours, *chain(*others)], most)
    lacking = [tour for columns, tour in near.items() if columns_of(chosen) - columns]
    near = _by_columns([search.supported(reviser, each) for each in lacking[:_MAX_CHECKED]], most)
    path = [tour.antecedents() for tour in (*shorter, *longer) if tour.cost < INFEASIBLE]
    return Variants([tour.antecedents() for tour in _most_different(chosen, near)], path)


def stand_ins(
    kernels: ObjectiveKernels,
    problem: Problem,
    chosen: Rules,
    monitor: Monitor,
    seed: np.random.SeedSequence,
) -> list[Tour]:
    """For a list that was found among few columns: its like, with another in place of one.

    The lists are as long as each other, so prices are left out.
    """
    problem = problem._replace(graph=problem.graph.with_prices_times(0.0))
    start = Tour(0.0, *pack_list(chosen, problem.limits.max_rule_length), np.zeros(0))
    snapshot = Trail(problem, MaxMin(), start).snapshot()
    reviser = Reviser(kernels, problem, snapshot, spawn_streams(seed, 1)[0], monitor)
    kept = chosen[: problem.limits.n_fixed]
    cost, bare = reviser.cost(chosen), reviser.cost(kept)
    if cost >= INFEASIBLE:  # these rows break its order, so its cost is no measure
        return []
    found = [
        reviser.tour(with_surrogates(_avoiding(problem, column), chosen, column))
        for column in _by_need(reviser, chosen, kept)[:_MAX_REPLACED]
    ]
    near = _by_columns(found, cost + _tolerance(cost, bare))
    return [tour for columns, tour in near.items() if columns - columns_of(chosen)]


def _by_need(reviser: Reviser, chosen: Rules, kept: Rules) -> list[int]:
    """The columns that no kept rule tests, from the one that the list needs most."""
    columns = sorted(columns_of(chosen) - columns_of(kept))
    return sorted(columns, key=lambda column: -reviser.cost(list(without_column(chosen, column))))


def _avoiding(problem: Problem, column: int) -> Problem:
    return problem._replace(graph=problem.graph.without_columns([column]))


def _tolerance(cost: float, bare: float) -> float:
    """In nats. The difference of two lists' likelihoods varies about as the root of what is at
    stake: the nats that they explain or, if those are fewer, the nats that they leave."""
    saving = max(0.0, bare - cost)
    at_stake = max(0.0, min(saving, cost))
    return min(math.sqrt(at_stake) + 0.03 * at_stake, (1 - _LEAST_SAVING) * saving)


def _by_columns(tours: Sequence[Tour], max_cost: float) -> dict[frozenset[int], Tour]:
    """The cheapest list on each set of columns, from the cheapest."""
    cheapest: dict[frozenset[int], Tour] = {}
    for tour in sorted((t for t in tours if t.cost <= max_cost), key=lambda tour: tour.cost):
        cheapest.setdefault(_columns(tour), tour)
    return cheapest


def _most_different(chosen: Rules, cheapest: dict[frozenset[int], Tour]) -> list[Tour]:
    """Each in turn lacks the most columns of the list that it is most like, and at least one."""
    taken = [frozenset(columns_of(chosen))]

    def n_lacking(columns: frozenset[int]) -> int:
        return min(len(other - columns) for other in taken)

    while len(taken) <= MAX_ALTERNATIVES and any(map(n_lacking, cheapest)):
        taken.append(max(cheapest, key=n_lacking))
    return [tour for columns, tour in cheapest.items() if columns in taken[1:]]


@dataclass(frozen=True)
class _Search:
    kernels: ObjectiveKernels
    problem: Problem
    snapshot: TrailSnapshot
    chosen: Rules
    n_evals: int
    monitor: Monitor
    column_price: float

    def supported(self, reviser: Reviser, tour: Tour) -> Tour:
        """Without the columns that are new and do not save their price, as the chosen list's do."""
        for column in sorted(_columns(tour) - columns_of(self.chosen)) if self.column_price else ():
            rest = reviser.tour(list(without_column(tour.antecedents(), column)))
            tour = rest if rest.cost < tour.cost + self.column_price else tour
        return tour

    def shorter(self, reviser: Reviser) -> list[Tour]:
        """Each is the next longer one, shortened, and then improved within its size.

        What is left of a long list makes a poor short one, so those are also grown from nothing.
        """
        kept = self.chosen[: self.problem.limits.n_fixed]
        sizes = path_sizes(_size(kept), _size(self.chosen))
        n_walks = len(sizes[1:]) + len(sizes[1 : _MOST_GROWN + 1])
        n_evals = int(_SHORTER * self.n_evals / max(1, n_walks))
        rules, found = self.chosen, {}
        for size in reversed(sizes):
            if (shortened := reviser.shortened(rules, size)) is None:
                break
            found[size] = reviser.walked(shortened, n_evals * (size > sizes[0]), size)
            rules = found[size].antecedents()
        for smaller, size in pairwise(sizes[: _MOST_GROWN + 1]):
            if smaller in found:
                grown = reviser.walked(found[smaller].antecedents(), n_evals, size)
                found[size] = min(found[size], grown, key=lambda tour: tour.cost)
        # Of two lists of one size, the later stands.
        return sorted(map(partial(self.supported, reviser), found.values()), key=lambda t: -t.cost)

    def longer(self, stream: np.ndarray) -> list[Tour]:
        problem = self.problem._replace(graph=self.problem.graph.with_prices_times(_DISCOUNT))
        reviser = Reviser(self.kernels, problem, self.snapshot, stream, self.monitor)
        size = _size(self.chosen)
        most = max(int(_MAX_GROWTH * size), size + _LEAST_ROOM)
        tour = reviser.walked(self.chosen, int(_LONGER * self.n_evals), most)
        return [tour] if tour.lengths.sum() > size else []

    def leading_columns(self, reviser: Reviser) -> list[int]:
        """Those to try to do without: spread from the one that the list needs most to the least.

        A stand-in for the first would be the best find, and one for the last is the likeliest.
        """
        columns = _by_need(reviser, self.chosen, self.chosen[: self.problem.limits.n_fixed])
        places = np.linspace(0, len(columns) - 1, min(len(columns), _MAX_AVOIDED))
        return [columns[round(place)] for place in places]

    def avoiding(self, column: int, stream: np.ndarray, share: float) -> list[Tour]:
        problem = _avoiding(self.problem, column)
        if not problem.graph.allowed.any():
            return []
        snapshot = self.snapshot.within(problem.graph)
        reviser = Reviser(self.kernels, problem, snapshot, stream, self.monitor)
        starts = (
            list(without_column(self.chosen, column)),
            with_surrogates(problem, self.chosen, column),
        )
        rules = min(starts, key=reviser.cost)
        return [reviser.walked(rules, int(share * self.n_evals), problem.limits.max_conditions)]


def _columns(tour: Tour) -> frozenset[int]:
    in_use = np.arange(tour.terms.shape[1]) < tour.lengths[:, None]
    return frozenset(tour.terms[in_use, COLUMN].tolist())


def _size(rules: Rules) -> int:
    return sum(map(len, rules))
