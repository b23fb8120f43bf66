"""The colony: ants build rules along the trail, and then search the pool for a better card."""

from collections.abc import Iterable
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from skswarm.core.jit.random import spawn_streams, uniform
from skswarm.core.jit.threads import Map
from skswarm.core.progress import Monitor
from skswarm.optimize import MaxMin
from skswarm.rules.index.terms import Antecedent, term_of
from skswarm.rules.swarm.scorecards import candidates as build
from skswarm.rules.swarm.scorecards.losses import LogisticLoss
from skswarm.rules.swarm.scorecards.pool import Candidates, pooled
from skswarm.rules.swarm.scorecards.problem import Card, Problem
from skswarm.rules.swarm.scorecards.subsets import N_EVALS, NONE, Pool, Subset, walk

MAX_TERMS = 200
# Effort is the rows over this many, from 1 to the most. The budget is a multiple of it.
_ROWS_FOR_LEAST_EFFORT, _MOST_EFFORT = 4000, 4
_RULES, _STEPS, _POOL_SIZE = 4, 8, 60
_LEAST_LEVEL = 0.05  # of pheromone, whose most is 1
# A column's conditions without pheromone have together the appeal of so many of them.
_UNTRIED_CONDITIONS = 4
_SLOPE_LEVEL = 0.3  # a slope lies on no trail
# A card is crisp if it leaves less than this share of the nats. A very short one needs no restart.
_CRISP_SHARE, _CRISP_TERMS = 0.5, 6
_LEAST_GAIN = 0.05  # nats


class Budget(NamedTuple):
    """One iteration's work. Without ants, the search is greedy selection with swaps."""

    n_ants: int
    n_rules: int  # that each ant builds
    n_steps: int  # of each ant's walk
    pool_size: int
    patience: int  # iterations without a gain that end the search

    @staticmethod
    def of(n_ants: int, n_rows: float) -> "Budget":
        """More rows support more terms, and so repay a longer search."""
        if not n_ants:
            return GREEDY
        effort = float(np.clip(n_rows / _ROWS_FOR_LEAST_EFFORT, 1, _MOST_EFFORT))
        return Budget(
            n_ants,
            n_rules=round(_RULES * effort),
            n_steps=round(_STEPS * effort),
            pool_size=round(_POOL_SIZE * effort),
            patience=1 + round(effort),
        )


GREEDY = Budget(n_ants=0, n_rules=0, n_steps=0, pool_size=200, patience=1)
_RESTART = Budget(n_ants=1, n_rules=16, n_steps=30, pool_size=200, patience=1)


def run_colony(
    problem: Problem,
    start: list[Antecedent],
    budget: Budget,
    policy: MaxMin,
    monitor: Monitor,
    seed: np.random.SeedSequence,
    map_: Map,
) -> tuple[Card, np.ndarray]:
    """The best card, and the trail. The ants start from the card that greedy selection ends on.

    They move on from their own best card even if it is no better, and so leave a local optimum.
    """
    graph, rng = problem.graph, np.random.default_rng(seed)
    streams = spawn_streams(seed, max(1, budget.n_ants))
    trail = np.full(len(graph.allowed), _LEAST_LEVEL)

    def pheromone_of(term: Antecedent) -> float:
        levels = [trail[vertex] for vertex in build.vertices(graph, term)]
        return sum(levels) / len(levels) if levels else _SLOPE_LEVEL

    def iterate(stage: Budget, cards: list[Card], direction: int = 0) -> tuple[list[Card], int]:
        """New cards round the first of these, from the cheapest; and the evaluations spent.

        With a ``direction``, their rules all favour one class.
        """
        centre = cards[0]
        derivatives = problem.loss.derivatives(centre.scores)
        scanner = build.Scanner(problem, centre, *derivatives)
        starts = _starts(scanner, centre, trail, stage.n_ants * stage.n_rules, rng)
        proposed = chain(
            build.single_terms(scanner, centre),
            *(build.neighbours(problem, term) for term in centre.terms),
            build.grown(scanner, starts, map_),
        )
        carried = [term for card in cards for term in card.terms]
        candidates = pooled(
            problem, centre, derivatives, carried, proposed, stage.pool_size, pheromone_of, map_
        )
        if direction:
            pool = candidates.pool
            signs = np.where(
                pool.signs | (np.arange(len(pool.signs)) < pool.n_kept), pool.signs, direction
            )
            candidates = candidates._replace(pool=pool._replace(signs=signs))
        # The first ant only descends. Later ones walk further, where the approximation holds less.
        n_steps = np.linspace(0, 2 * stage.n_steps, max(1, stage.n_ants)).astype(int).tolist()
        ants = zip(n_steps, streams, strict=False)
        walks = list(map_(partial(_walk, candidates, len(centre.terms)), ants))
        subsets, n_evals = zip(*walks, strict=True)
        return _fitted(problem, centre, candidates, subsets, map_), sum(n_evals)

    def search(stage: Budget, card: Card, best: Card) -> Card:
        """Iterate from a card while that gains, and return the best that is known."""
        cards, lowest, n_stale = [card], card.cost, 0
        while monitor.stop_reason is None and n_stale < stage.patience:
            cards, n_evals = iterate(stage, [*cards, best])
            if stage.n_ants:
                terms = {term for card in cards for term in card.terms}
                laid = np.unique(
                    [vertex for term in terms for vertex in build.vertices(graph, term)]
                )
                policy.update(trail, laid.astype(np.intp), policy.evaporation, (_LEAST_LEVEL, 1.0))
            n_stale = 0 if cards[0].cost < lowest - _LEAST_GAIN else n_stale + 1
            lowest, best = min(lowest, cards[0].cost), min(best, cards[0], key=lambda c: c.cost)
            monitor.record(best.cost, n_evals)
        return best

    first = problem.card_of(start)
    best = search(GREEDY, first, first)
    if budget.n_ants:
        best = search(budget, best, best)
    if budget.n_ants and _may_be_crisp(problem, best):
        for direction in 1, -1:
            if monitor.stop_reason is None:
                cards, n_evals = iterate(
                    _RESTART._replace(n_ants=budget.n_ants), [first], direction
                )
                monitor.n_evals += n_evals
                best = search(budget, cards[0], best)
    monitor.stop_reason = monitor.stop_reason or "converged"
    return best, trail


def _may_be_crisp(problem: Problem, card: Card) -> bool:
    """Whether either of two classes may be a union of rules. Each is an optimum of its own."""
    loss = problem.loss
    is_sharp = isinstance(loss, LogisticLoss) and card.cost < _CRISP_SHARE * loss.information
    return is_sharp and problem.limits.max_rule_length > 1 and len(card.terms) >= _CRISP_TERMS


def _starts(
    scanner: build.Scanner, card: Card, trail: np.ndarray, n_rules: int, rng: np.random.Generator
) -> list[build.Start]:
    """The rules to grow: parts of the card's own, and conditions that ants draw by pheromone.

    An ant's first condition need gain nothing alone, unlike that of a greedy search.
    """
    problem, graph = scanner.problem, scanner.problem.graph
    if problem.limits.max_rule_length == 1:
        return []
    stems = build.stems(card.terms, problem.limits.max_rule_length)
    columns = graph.column_of.repeat(2)
    appeal = trail * graph.allowed * np.isin(columns, scanner.columns)
    # Each column starts with the same appeal, however many conditions it has.
    n_allowed = np.maximum(np.bincount(columns, graph.allowed), 1)[columns]
    appeal = np.where(trail > _LEAST_LEVEL, appeal, appeal / n_allowed * _UNTRIED_CONDITIONS)
    vertices = rng.choice(len(appeal), n_rules, p=appeal / appeal.sum()) if appeal.any() else ()
    drawn: list[Antecedent] = [(term_of(graph, vertex),) for vertex in vertices]
    outputs = rng.integers(len(card.weights), size=len(stems) + len(drawn)).tolist()
    reversals = rng.integers(2, size=(len(drawn), problem.limits.max_rule_length)).tolist()
    return list(map(build.Start, stems + drawn, outputs, [[0]] * len(stems) + reversals))


def _walk(
    candidates: Candidates, n_own: int, ant: tuple[int, np.ndarray]
) -> tuple[tuple[int, ...], int]:
    """The subset that one ant reaches from the card's own terms, and its evaluations."""
    pool, is_member = candidates.pool, np.arange(len(candidates.terms)) < n_own
    (n_steps, stream), n_evals = ant, 0
    for each in [*_surcharged(pool, n_own, stream), pool] if len(is_member) else []:
        subset = Subset.empty(each, max(MAX_TERMS, n_own))
        walk(each, subset, is_member, n_steps, stream)
        n_evals += int(subset.counts[N_EVALS])
    return tuple(np.flatnonzero(is_member).tolist()), n_evals


def _surcharged(pool: Pool, n_own: int, stream: np.ndarray) -> list[Pool]:
    """For a card that is full, the pool with dearer conditions.

    At the limit, one swap cannot turn a long rule into several short ones. A walk here can, and the
    surcharge is about what the card's weaker conditions earn.
    """
    sizes = pool.n_conditions[:n_own]
    if not n_own or sizes.sum() + pool.columns.shape[1] <= pool.max_conditions:
        return []
    inverse = np.linalg.inv(pool.gram[:, :n_own, :n_own])
    weights = np.einsum("kij,kj->ki", inverse, pool.moments[:, :n_own])
    earned = (weights**2 / inverse.diagonal(axis1=1, axis2=2)).sum(axis=0) / 2 - pool.prices[:n_own]
    surcharge = max(0.0, np.quantile(earned / sizes, 0.5 * uniform(stream)))
    return [pool._replace(prices=pool.prices + surcharge * pool.n_conditions)]


def _fitted(
    problem: Problem,
    centre: Card,
    candidates: Candidates,
    subsets: Iterable[tuple[int, ...]],
    map_: Map,
) -> list[Card]:
    """The cards of the subsets that are new, from the cheapest; or the centre, if none is."""
    own, refit = tuple(range(len(centre.terms))), partial(_refit, problem, centre, candidates)
    cards = list(map_(refit, [subset for subset in dict.fromkeys(subsets) if subset != own]))
    in_vain = bool(cards) and not any(card.cost < centre.cost for card in cards)
    if in_vain and _has_room(problem, centre, candidates):
        # Newton's approximation promised too much. It holds better for one step.
        cards.append(refit((*own, candidates.best_addition)))
    return sorted(cards or [centre], key=lambda card: card.cost)


def _refit(problem: Problem, card: Card, candidates: Candidates, subset: tuple[int, ...]) -> Card:
    """The exact fit of a subset, which starts from its approximate one."""
    chosen, pool, means = np.array(subset, np.intp), candidates.pool, candidates.means
    gram = pool.gram[:, chosen[:, None], chosen]
    weights = np.linalg.solve(gram, pool.moments[:, chosen, None])[..., 0]
    level = card.weights[:, 0] + (card.weights[:, 1:] * means[:, : len(card.terms)]).sum(axis=1)
    weights = np.c_[level - (weights * means[:, chosen]).sum(axis=1), weights]
    terms = [candidates.terms[index] for index in subset]
    return problem.fit(terms, candidates.design.take(np.r_[0, 1 + chosen]), weights)


def _has_room(problem: Problem, card: Card, candidates: Candidates) -> bool:
    """Whether the card can take the best addition."""
    if candidates.best_addition == NONE or len(card.terms) >= MAX_TERMS:
        return False
    pool, new = candidates.pool, candidates.best_addition
    if pool.conflicts[new, : len(card.terms)].any():
        return False
    terms = *card.terms, candidates.terms[candidates.best_addition]
    return sum(map(len, terms)) <= problem.limits.max_conditions
