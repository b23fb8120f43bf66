"""The lists that halves of the sample would give, and how often they have each rule of a list.

The halves share the sample's bins, prices and trail. On each, one ant drops the list's rules that
do not pay there, and then takes a short walk.
"""

from collections.abc import Callable, Sequence

import numpy as np

from skswarm.core.data.blocks import PADDING
from skswarm.core.jit.bits import WORD
from skswarm.core.jit.random import spawn_streams
from skswarm.core.jit.threads import Map
from skswarm.core.progress import Monitor
from skswarm.rules.index.terms import COLUMN, Antecedent
from skswarm.rules.swarm.lists.colony.ant import Problem
from skswarm.rules.swarm.lists.colony.colony import ObjectiveKernels
from skswarm.rules.swarm.lists.colony.consensus import deciding_rule
from skswarm.rules.swarm.lists.colony.revising import Reviser
from skswarm.rules.swarm.lists.colony.tour import Tour
from skswarm.rules.swarm.lists.colony.trail import TrailSnapshot
from skswarm.rules.swarm.resampling import LEAST_EFFECT

# These were chosen against real refits, with benchmarks/stability.py.
# A half's walk gets this share of the colony's evaluations, and at least so many.
_WALK_SHARE, _LEAST_EVALS = 0.01, 200
# The list's rules were fitted to all rows, and so do better on a half than its own search would
# find. Higher prices make up for that.
_SURCHARGE = 1.3
# Trying a list without a rule takes an evaluation for each rule, so only the weakest are tried.
_MOST_TRIED = 32

# A half is made when it is searched, since its bitsets may be large.
Half = Callable[[], Problem]


def on_rows(problem: Problem, rows: np.ndarray) -> Problem:
    """The problem where only the marked rows pass any condition."""
    words = np.packbits(rows, bitorder="little").view(np.uint64)
    return problem._replace(cumulative_bitsets=problem.cumulative_bitsets & words)


def rule_stability(
    kernels: ObjectiveKernels,
    problem: Problem,
    snapshot: TrailSnapshot,
    rules: list[Antecedent],
    halves: Sequence[Half],
    n_evals: int,
    seed: np.random.SeedSequence,
    map_: Map,
) -> np.ndarray | None:
    """For each rule, the share of the halves that find it again; and 1 for the default rule.

    The colony spent ``n_evals``. An expert's rules are not kept, so their stability says whether
    the data alone supports them.
    """
    if not halves:
        return None
    if not rules:
        return np.ones(1)
    monitor, (first, *streams) = Monitor(1, None, None, 0), spawn_streams(seed, 1 + len(halves))
    own = Reviser(kernels, problem, snapshot, first, monitor).tour(rules)
    effects = _Effects(problem, own)
    weakest = np.argsort(effects.own[:-1], kind="stable")[:_MOST_TRIED].tolist()
    budget = max(_LEAST_EVALS, int(_WALK_SHARE * n_evals))

    def effects_on(make: Half, stream: np.ndarray) -> np.ndarray:
        half = make()
        limits, graph = half.limits._replace(n_fixed=0), half.graph.with_prices_times(_SURCHARGE)
        half = half._replace(limits=limits, graph=graph)
        reviser = Reviser(kernels, half, snapshot.within(graph), stream, monitor)
        closed = set(graph.column_of.repeat(2)[problem.graph.allowed & ~graph.allowed].tolist())
        start = [tuple(term for term in rule if term[COLUMN] not in closed) for rule in rules]
        start = _paying(reviser, start, weakest, monitor)
        tour = reviser.walked(start, budget * bool(graph.allowed.any()), limits.max_conditions)
        return effects.of(tour, _predictions(half, tour))

    with monitor.interruptible():
        found = list(map_(lambda job: effects_on(*job), zip(halves, streams, strict=True)))
    return np.r_[(np.array(found) > LEAST_EFFECT * effects.own).mean(axis=0)[:-1], 1.0]


def _paying(
    reviser: Reviser, rules: list[Antecedent], tried: list[int], monitor: Monitor
) -> list[Antecedent]:
    """The rules with conditions, less those at the ``tried`` positions that do not pay."""
    kept = {position: rule for position, rule in enumerate(rules) if rule}
    lowest = reviser.cost(list(kept.values()))
    for position in tried:
        if monitor.halted:
            break
        rest = {other: rule for other, rule in kept.items() if other != position}
        if (cost := reviser.cost(list(rest.values()))) < lowest:
            kept, lowest = rest, cost
    return list(kept.values())


class _Effects:
    """A rule's effect is the gap in prediction between its rows and those of the later rules that
    would take them in its absence. It can be measured in any list, whatever its rules and order.

    Rows are grouped by the rule that decides them, and the one that would otherwise.
    """

    def __init__(self, problem: Problem, tour: Tour) -> None:
        self._problem, self._is_row = problem, problem.codes[0] != PADDING
        sizes, n_rules = np.diff(problem.class_words) * WORD, len(tour.counts)
        by_class = np.broadcast_to(problem.objective.row_weight, len(sizes))
        self._weights = np.repeat(by_class, sizes)[self._is_row]
        deciding = self._deciding(tour)
        otherwise = deciding.copy()
        for rule in range(n_rules - 1):
            rows = deciding == rule
            otherwise[rows] = rule + 1 + self._deciding(tour, rule + 1)[rows]
        pairs, self._groups = np.unique(deciding * n_rules + otherwise, return_inverse=True)
        self._rules, self._later = np.divmod(pairs, n_rules)
        self._sizes, self._n_rules = np.bincount(self._groups, self._weights), n_rules
        self._own_gaps = self._gaps(tour, _predictions(problem, tour))
        self.own = self._along_own(self._own_gaps)

    def of(self, tour: Tour, predictions: np.ndarray) -> np.ndarray:
        """``[rule]``: their effects in another list, in the units of ``own``."""
        return self._along_own(self._gaps(tour, predictions))

    def _along_own(self, gaps: np.ndarray) -> np.ndarray:
        products = self._sizes * (gaps * self._own_gaps).sum(axis=1)
        return np.bincount(self._rules, products, self._n_rules)

    def _gaps(self, tour: Tour, predictions: np.ndarray) -> np.ndarray:
        """``[group, output]``: its mean prediction, less that on its later rule's rows."""
        shape = len(self._sizes), len(predictions)
        cells = self._groups * shape[1] + self._deciding(tour)
        sums = np.bincount(cells, self._weights, shape[0] * shape[1]).reshape(shape) @ predictions
        by_rule = np.zeros((self._n_rules, sums.shape[1]))
        np.add.at(by_rule, self._rules, sums)
        totals = np.bincount(self._rules, self._sizes, self._n_rules)[self._later, None]
        # A later rule that decides no row of the sample gives nothing to compare with.
        gaps = sums / self._sizes[:, None] - by_rule[self._later] / np.where(totals, totals, 1)
        return gaps * (totals > 0)

    def _deciding(self, tour: Tour, first: int = 0) -> np.ndarray:
        graph, index = self._problem.graph, self._problem.cumulative_bitsets
        return deciding_rule(graph, index, tour.terms[first:], tour.lengths[first:])[self._is_row]


def _predictions(problem: Problem, tour: Tour) -> np.ndarray:
    """``[rule, output]``: each rule's class rates or, from a constant's three moments, its mean."""
    n_classes, sums = len(problem.class_words) - 1, tour.counts * problem.objective.row_weight
    sizes = sums[:, :n_classes].sum(axis=1, keepdims=True)
    return (sums if sums.shape[1] == n_classes else sums[:, 1:2]) / np.where(sizes, sizes, 1)
