"""The candidates that are worth the ants' time, with the sums that stand for their rows."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from skswarm.core.jit.bits import WORD
from skswarm.core.jit.threads import Map
from skswarm.rules.index.terms import IN, NOT_IN, Antecedent
from skswarm.rules.swarm.scorecards import losses
from skswarm.rules.swarm.scorecards.design import Design, Products
from skswarm.rules.swarm.scorecards.problem import Card, Problem
from skswarm.rules.swarm.scorecards.slopes import SLOPE
from skswarm.rules.swarm.scorecards.subsets import NONE, Pool

# The products are summed in single precision, whose error this share of the diagonal exceeds.
_ROUNDING = 1e-5
# Plain ridges that stand in for the prior: to choose a term to replace, and to guess a weight.
_SWAP_RIDGE, _FIRST_RIDGE = 1.0, 0.5


class Candidates(NamedTuple):
    """The card's own terms come first."""

    terms: list[Antecedent]
    design: Design
    pool: Pool
    means: np.ndarray  # [output, term], weighted by the curvature
    best_addition: int  # the new term that saves most, or NONE
    ridges: np.ndarray  # [output, term]: the prior's part of the pool's Gram matrix


def pooled(
    problem: Problem,
    card: Card,
    derivatives: tuple[np.ndarray, np.ndarray],
    carried: Iterable[Antecedent],
    proposed: Iterable[Antecedent],
    size: int,
    pheromone_of: Callable[[Antecedent], float],
    map_: Map,
) -> Candidates:
    """The card's terms, the ``carried`` ones, and so many of the most promising others."""
    n_own, sure = len(card.terms), list(dict.fromkeys([*card.terms, *carried]))
    terms = [t for t in dict.fromkeys([*sure, *proposed]) if problem.facts(t).price < np.inf]
    design = Design.of(problem.basis, problem.block, terms)
    products = design.products(1 + n_own, *derivatives, map_)
    added, swapped, weights = _savings(problem, card, terms, products)
    # A term has the better of its two ranks: as an addition, and as a replacement.
    ranks = np.minimum(*(np.argsort(np.argsort(-each, kind="stable")) for each in (added, swapped)))
    ranks[: len(sure)] = -1
    is_supported = _is_supported(problem, design)[1:] | (ranks < 0)
    chosen = np.flatnonzero(is_supported)
    chosen = np.sort(chosen[np.argsort(ranks[chosen], kind="stable")[: len(sure) + size]])

    terms, design = [terms[i] for i in chosen], design.take(np.r_[0, 1 + chosen])
    products = design.products(1 + len(terms), *derivatives, map_)
    gram, _, gradient, means = products.centred()
    moments = gradient + np.einsum("kij,ki->kj", gram[:, :n_own], card.weights[:, 1:])
    # Each term gets the ridge that stands for its prior near its likely weight.
    likely, diagonal = weights[:, chosen], np.arange(len(terms))
    ridges = losses.ridge(likely)
    offsets = (losses.penalty(likely) - ridges * likely**2 / 2).sum(axis=0)
    gram[:, diagonal, diagonal] += ridges + _ROUNDING * products.squares[:, 1:]
    facts = list(map(problem.facts, terms))
    columns = np.full((len(terms), max([1, *map(len, terms)])), NONE)
    for row, fact in zip(columns, facts, strict=True):
        row[: len(fact.columns)] = fact.columns
    row_curvature = problem.loss.least_curvature(derivatives[1], problem.row_weights)
    pool = Pool(
        gram=gram,
        moments=moments,
        prices=np.array([fact.price for fact in facts]) + offsets,
        n_conditions=np.array(list(map(len, terms)), np.int64),
        columns=columns,
        signs=problem.priced_signs(terms),
        pheromone=np.array(list(map(pheromone_of, terms)), np.float64),
        conflicts=_conflicts(problem, terms, design),
        least_variance=row_curvature * problem.limits.min_samples_rule,
        column_prices=problem.prices.columns,
        violation_cost=problem.violation_cost,
        n_kept=problem.n_kept,
        max_conditions=problem.limits.max_conditions,
    )
    best = n_own + int(added[chosen[n_own:]].argmax()) if len(terms) > n_own else NONE
    return Candidates(terms, design, pool, means + design.offsets[1:], best, ridges)


def _savings(
    problem: Problem, card: Card, terms: Sequence[Antecedent], products: Products
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What each term saves if it is added, and in place of one of the card's; and its weights.

    It earns only what the card's other terms cannot explain.
    """
    gram, squares, gradient, _ = products.centred()
    n_own, own = len(card.terms), card.weights[:, 1:]
    ridges = losses.ridge(own) + _ROUNDING * products.squares[:, 1 : 1 + n_own]
    inverse = np.linalg.inv(gram[:, :, :n_own] + ridges[..., None] * np.eye(n_own))
    shared, pivots = inverse @ gram, inverse.diagonal(axis1=1, axis2=2)[..., None]
    variances = np.maximum(squares - (shared * gram).sum(axis=1), 0)
    facts = list(map(problem.facts, terms))
    used = {column for fact in facts[:n_own] for column in fact.columns}
    entry = np.diff(problem.prices.columns)[min(len(used), len(problem.prices.columns) - 2)]
    prices = np.array([f.price + entry * sum(c not in used for c in f.columns) for f in facts])

    added, weights = _gains(gradient, variances)
    if not n_own:
        return added - prices, added - prices, weights
    lost = (own[..., None] ** 2 / pivots).sum(axis=0) / 2 - prices[:n_own, None]

    def freed(output: int) -> tuple[np.ndarray, np.ndarray]:
        """``[own term, term]``: the gradients and the variances once that own term has gone."""
        part, pivot = shared[output], pivots[output]
        moved = gradient[output] + part * own[output, :, None] / pivot
        return moved, variances[output] + part**2 / pivot

    # One output at a time, as with many classes all would take gigabytes.
    outputs = range(len(own))
    regained = sum(g**2 / (v + _SWAP_RIDGE) for g, v in map(freed, outputs))
    slots = (regained / 2 - lost).argmax(axis=0)
    at = slots, np.arange(len(terms))
    swapped, in_place = _gains(*np.stack([(g[at], v[at]) for g, v in map(freed, outputs)], axis=1))
    swapped += (losses.penalty(own) - ridges * own**2 / 2).sum(axis=0)[slots] - lost[slots, 0]
    weights = np.where(swapped > added, in_place, weights)
    weights[:, :n_own] = own
    return added - prices, swapped - prices, weights


def _gains(gradients: np.ndarray, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What each term's best weights save under the prior, and those weights."""
    weights = gradients / (variances + _FIRST_RIDGE)
    for _ in range(2):
        weights = gradients / (variances + losses.ridge(weights))
    gains = gradients * weights - variances * weights**2 / 2 - losses.penalty(weights)
    return gains.sum(axis=0), weights


def _conflicts(problem: Problem, terms: Sequence[Antecedent], design: Design) -> np.ndarray:
    """The pairs that may not share a card.

    A reader could not add up sets of categories that partly overlap. Two slopes that differ only
    in where they cut off outliers would make a bend without paying for it. Two rules
    that divide the rows alike would share one effect, to escape its prior.
    """
    sets, twins = defaultdict(list), defaultdict[object, list[int]](list)
    for index, ((column, operator, size, *named), *rest) in enumerate(terms):
        if operator == SLOPE:
            is_inner = problem.basis.knots[column].n_bends.diagonal() > 0
            twins[column, *(knot * is_inner[knot] for knot in named)].append(index)
            continue
        cover = design.covers[1 + index]
        twins[min(cover.tobytes(), (cover ^ design.covers[0]).tobytes())].append(index)
        if operator in (IN, NOT_IN) and size > 1 and not rest:
            sets[column].append((index, frozenset(named)))
    conflicts = np.zeros((len(terms), len(terms)), bool)
    for i, j in (pair for alike in twins.values() for pair in combinations(alike, 2)):
        conflicts[i, j] = True
    for (i, one), (j, other) in (pair for each in sets.values() for pair in combinations(each, 2)):
        conflicts[i, j] = bool(one & other and one - other and other - one)
    return conflicts | conflicts.T


def _is_supported(problem: Problem, design: Design) -> np.ndarray:
    """Whether enough rows pass each rule, and enough fail it. Knots see to that for slopes."""
    # The rows of a word are of one class, and so of one weight.
    passing = np.bitwise_count(design.covers) @ problem.row_weights[::WORD]
    fewer = np.minimum(passing, passing[0] - passing)
    return (fewer >= problem.limits.min_samples_rule) | (design.fields >= 0)
