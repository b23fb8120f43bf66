"""The sample settles the strong edges, and all rows the weak ones."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from skswarm.bayes.numeric.all_rows.lookup import Lookup
from skswarm.bayes.numeric.all_rows.strata import Candidate, confirmed
from skswarm.bayes.numeric.all_rows.sums import N_GROUPS, AdditiveScores, group_products
from skswarm.bayes.numeric.base import Scores
from skswarm.bayes.numeric.evidence import ScoredRows
from skswarm.bayes.numeric.families import Families
from skswarm.bayes.numeric.parents import parent_sets, reached
from skswarm.bayes.numeric.refining import THOROUGH, Effort, Refiner
from skswarm.bayes.numeric.screening import Screen
from skswarm.bayes.search.constraints import Constraints
from skswarm.core.progress import Monitor

# A sample's edge of less strength is a correlation below 0.07, which half the sample may miss.
_WEAK = 30.0
_MOST_FOR_A_CHILD, _MOST_CANDIDATES = 8, 256
_N_STEPS = 3


class _Combined(Scores):
    """The sample's score of the strong parents, scaled, and what the weak ones add on all rows."""

    def __init__(self, sample: Families, rows: "AllRows") -> None:
        whole = rows.scores(sample)
        super().__init__(whole.forms, whole.n_rows, whole.prices, whole.max_parents)
        self.covariances, self.sample, self.whole = whole.covariances, sample, whole
        self.weak, self.is_plain = parent_sets(rows.weak), rows.is_plain

    def allowance(self, n_families: int, least: int) -> int:
        return self.sample.allowance(n_families, least)

    def _gain(self, child: int, parents: list[int]) -> float:
        strong, started = frozenset(parents) - self.weak[child], self.sample.work + self.whole.work
        scale, more = self.n_rows / self.sample.n_rows, 0.0
        if len(strong) < len(parents):
            more = self.whole.score(child, frozenset(parents)) - self.whole.score(child, strong)
        # Turning edges can make a weak pair strong. The sample then scores it like its rivals.
        if not self.is_plain and more > 2 * _WEAK * scale:
            strong, more = frozenset(parents), 0.0
        gain = scale * self.sample.score(child, strong) + more
        self.work += self.sample.work + self.whole.work - started
        return gain + self.prices.edge * len(parents)


@dataclass(frozen=True)
class AllRows:
    lookup: Lookup
    products: np.ndarray  # [group, term, term]
    n_copies: int  # of every row
    weak: np.ndarray  # the pairs that these rows decide
    is_plain: bool  # whether they decide all: least squares are the whole score of straight lines

    def halves(self, rng: np.random.Generator) -> tuple["AllRows", "AllRows"]:
        one, other = (
            replace(self, products=self.products[groups].sum(axis=0, keepdims=True))
            for groups in rng.permutation(N_GROUPS).reshape(2, -1)
        )
        return one, other

    def refined(
        self,
        sample: Families,
        arcs: np.ndarray,
        constraints: Constraints,
        effort: Effort,
        monitor: Monitor,
    ) -> tuple[np.ndarray, Scores]:
        """The sample's graph after moves near the weak pairs, and the score of those."""
        scores = _Combined(sample, self)
        narrower = constraints._replace(allowed=constraints.allowed & (arcs | arcs.T | self.weak))
        near = np.flatnonzero(self.weak.any(axis=0)).tolist()
        found = Refiner(scores, narrower, monitor).refined(arcs, effort, near)
        if (arcs & ~self.weak & ~found & ~found.T).any():
            # Least squares may not outvote the sample's fuller score on whether an edge is there.
            fixed = narrower._replace(required=constraints.required | arcs & ~self.weak)
            found = Refiner(scores, fixed, monitor).refined(arcs, effort, near)
        return found, scores

    @cached_property
    def means(self) -> np.ndarray:
        totals = self.products[:, -1].sum(axis=0)
        return np.asarray(totals[:-1] / max(totals[-1], 1))

    def scores(self, sample: Families) -> AdditiveScores:
        total = self.products.sum(axis=0)
        covariances = total[:-1, :-1] / max(total[-1, -1], 1) - np.outer(self.means, self.means)
        n_rows = int(total[-1, -1]) // self.n_copies
        return AdditiveScores(
            self.lookup.forms, covariances, n_rows, sample.prices.edge, sample.max_parents
        )


def on_all_rows(
    evidence: ScoredRows,
    sample: Families,
    arcs: np.ndarray,
    constraints: Constraints,
    is_linear: bool,
    monitor: Monitor,
) -> tuple[np.ndarray, Scores, AllRows]:
    """From the sample's graph to that of all rows, with its score, in at most four rounds."""
    assert evidence.parts is not None
    lookup = Lookup.of(evidence.cells, evidence.is_drawn, evidence.terms)
    products = evidence.parts.total(partial(group_products, lookup))
    is_plain = is_linear and not evidence.is_drawn.any()
    weak = arcs if is_plain else _weak_edges(sample, lookup, arcs)
    rows = AllRows(lookup, products, evidence.n_copies, weak | weak.T, is_plain)
    whole, found = rows.scores(sample), arcs | arcs.T
    untried = (constraints.allowed | constraints.allowed.T) & ~found
    for step in range(_N_STEPS):
        # An edge that passed for its link to a true parent is tested again beside that parent.
        added = [
            Candidate(x, y, tuple(sorted(parents - {x})))
            for y, parents in enumerate(parent_sets(arcs))
            for x in sorted(parents)
            if not found[x, y]
        ]
        new = (
            _candidates(whole, arcs, untried) if step < _N_STEPS - 1 and not monitor.halted else []
        )
        if step and (monitor.halted or not added + new):
            break
        passed = confirmed(added + new, whole, rows.means, lookup, evidence.parts, rows.n_copies)
        joined, failed = (_pairs(each, len(arcs)) for each in (passed, added + new))
        untried, failed = untried & ~failed, failed & ~joined | _needless(whole, arcs, added)
        rows = replace(rows, weak=(rows.weak | joined) & ~failed)
        before = arcs
        arcs, scores = rows.refined(sample, arcs & ~failed, constraints, THOROUGH, monitor)
        if np.array_equal(arcs, before):
            break
    return arcs, scores, rows


def _needless(whole: AdditiveScores, arcs: np.ndarray, edges: list[Candidate]) -> np.ndarray:
    """Those that gain nothing without a fellow parent, which is then really a child of both."""
    needless = [
        Candidate(x, y, given)
        for x, y, given in edges
        for rest in (frozenset(given) - {z} for z in given if arcs[x, z] or arcs[z, x])
        if max(whole.joining(x, y, rest), whole.joining(y, x, rest)) < -whole.prices.edge / 2
    ]
    return _pairs(needless, len(arcs))


def _pairs(candidates: list[Candidate], n_columns: int) -> np.ndarray:
    pairs = np.zeros((n_columns, n_columns), bool)
    for x, y, _ in candidates:
        pairs[x, y] = pairs[y, x] = True
    return pairs


def _candidates(whole: AdditiveScores, arcs: np.ndarray, joinable: np.ndarray) -> list[Candidate]:
    """Pairs that the graph takes for independent, given the parents of one, and that are not."""
    screen, parents, children = Screen(whole), parent_sets(arcs), parent_sets(arcs.T)
    below, best = [reached(y, children) for y in range(len(arcs))], {}

    def offer(x: int, y: int, given: frozenset[int]) -> bool:
        gain = whole.joining(x, y, given)
        if pays := gain > 0 and joinable[x, y] and x not in below[y]:
            best[Candidate(x, y, tuple(sorted(given)))] = gain
        return bool(pays)

    for y, own in enumerate(parents):
        offered = [x for x in screen.candidates(y, own) if joinable[x, y] and x not in below[y]]
        for x in offered[:_MOST_FOR_A_CHILD]:
            if offer(x, y, own):
                # The sample may have an edge backwards, into y, that x and y both should enter.
                for z in sorted(own):
                    if own <= parents[z] | {z}:
                        offer(x, z, parents[z] | {y})
    return sorted(best, key=lambda each: -best[each])[:_MOST_CANDIDATES]


def _weak_edges(sample: Families, lookup: Lookup, arcs: np.ndarray) -> np.ndarray:
    """Of those whose strength least squares account for."""
    covariances = sample.covariances[np.ix_(lookup.places, lookup.places)]
    additive = AdditiveScores(
        lookup.forms, covariances, sample.n_rows, sample.prices.edge, sample.max_parents
    )
    full, plain = (np.where(arcs, -each.gains(arcs).T, 0) for each in (sample, additive))
    return np.asarray(arcs & (full < _WEAK) & (abs(plain - full) < sample.prices.edge + full / 4))
