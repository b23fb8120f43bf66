"""The colony: ants build rules along the trail, and then search the pool for a better card."""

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
from skswarm.rules.swarm.scorecards.pool import Candidates, pooled
from skswarm.rules.swarm.scorecards.problem import Card, Problem
from skswarm.rules.swarm.scorecards.subsets import N_EVALS, NONE, Pool, Subset, walk

MAX_TERMS = 200
_ROWS_FOR_LEAST_EFFORT = 4000
_LEAST_LEVEL = 0.05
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
        effort = float(np.clip(n_rows / _ROWS_FOR_LEAST_EFFORT, 1, 4))
        return Budget(
            n_ants, round(4 * effort), round(8 * effort), round(60 * effort), 1 + round(effort)
        )


GREEDY = Budget(n_ants=0, n_rules=0, n_steps=0, pool_size=200, patience=1)


def run_colony(
    problem: Problem,
    start: list[Antecedent],
    budget: Budget,
    policy: MaxMin,
    monitor: Monitor,
    seed: np.random.SeedSequence,
    map_: Map,
) -> tuple[list[Card], np.ndarray]:
    """The best card followed by the ants' last ones, and the trail."""
    graph, rng = problem.graph, np.random.default_rng(seed)
    streams = spawn_streams(seed, max(1, budget.n_ants))
    trail = np.full(len(graph.allowed), _LEAST_LEVEL)
    cards = [problem.card_of(start)]

    def pheromone_of(term: Antecedent) -> float:
        levels = [trail[vertex] for vertex in build.vertices(graph, term)]
        return sum(levels) / len(levels) if levels else 1.0

    n_stale = 0
    while monitor.stop_reason is None:
        best = cards[0]
        derivatives = problem.loss.derivatives(best.scores)
        scanner = build.Scanner(problem, best, *derivatives)
        starts = _starts(scanner, best, trail, budget.n_ants * budget.n_rules, rng)
        proposed = chain(
            build.single_terms(scanner, best),
            *(build.neighbours(problem, term) for term in best.terms),
            build.grown(scanner, starts, map_),
        )
        carried = [term for card in cards for term in card.terms]
        candidates = pooled(
            problem, best, derivatives, carried, proposed, budget.pool_size, pheromone_of, map_
        )
        walks = list(map_(partial(_walk, candidates, len(best.terms), budget.n_steps), streams))
        found = dict.fromkeys(subset for subset, _ in walks)
        found.pop(own := tuple(range(len(best.terms))), None)
        refit = partial(_refit, problem, best, candidates)
        cards = [best, *map_(refit, found)]
        if (
            found
            and min(card.cost for card in cards) == best.cost
            and _has_room(problem, best, candidates)
        ):
            # Newton's approximation promised too much. It holds better for one step.
            cards.append(refit((*own, candidates.best_addition)))
        cards.sort(key=lambda card: card.cost)

        for card in cards[:1] if budget.n_ants else ():
            laid = [vertex for term in card.terms for vertex in build.vertices(graph, term)]
            policy.update(
                trail, np.unique(laid).astype(np.intp), policy.evaporation, (_LEAST_LEVEL, 1.0)
            )
        n_stale = 0 if cards[0].cost < best.cost - _LEAST_GAIN else n_stale + 1
        monitor.record(cards[0].cost, sum(n_evals for _, n_evals in walks))
        if n_stale >= budget.patience and monitor.stop_reason is None:
            monitor.stop_reason = "converged"
    return cards, trail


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
    appeal = np.where(
        trail > _LEAST_LEVEL,
        appeal,
        appeal / np.maximum(np.bincount(columns, graph.allowed), 1)[columns] * 4,
    )
    vertices = rng.choice(len(appeal), n_rules, p=appeal / appeal.sum()) if appeal.any() else ()
    drawn: list[Antecedent] = [(term_of(graph, vertex),) for vertex in vertices]
    outputs = rng.integers(len(card.weights), size=len(stems) + len(drawn)).tolist()
    reversals = rng.integers(2, size=(len(drawn), problem.limits.max_rule_length)).tolist()
    return list(map(build.Start, stems + drawn, outputs, [[0]] * len(stems) + reversals))


def _walk(
    candidates: Candidates, n_own: int, n_steps: int, stream: np.ndarray
) -> tuple[tuple[int, ...], int]:
    pool, is_member = candidates.pool, np.arange(len(candidates.terms)) < n_own
    n_evals = 0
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
    if candidates.best_addition == NONE or len(card.terms) >= MAX_TERMS:
        return False
    pool, new = candidates.pool, candidates.best_addition
    if pool.conflicts[new, : len(card.terms)].any():
        return False
    terms = *card.terms, candidates.terms[candidates.best_addition]
    return sum(map(len, terms)) <= problem.limits.max_conditions
