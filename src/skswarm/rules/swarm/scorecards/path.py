"""Cards of other sizes than the one that the colony chose."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from skswarm.rules.index.terms import Antecedent
from skswarm.rules.model.path import path_sizes
from skswarm.rules.swarm.scorecards import losses
from skswarm.rules.swarm.scorecards.design import Design
from skswarm.rules.swarm.scorecards.newton import grams_of
from skswarm.rules.swarm.scorecards.problem import Card, Problem

# Larger cards are searched at these shares of the prices.
_DISCOUNTS = 0.5, 0.25
# A card this small is better with terms of its own than with those left of a larger one.
_MOST_TO_SWAP = 6


def other_cards(
    problem: Problem, chosen: Card, greedy: Callable[[Problem, list[Antecedent]], Card]
) -> Iterator[Card]:
    """Smaller ones by backward elimination and swaps, and larger ones at lower prices."""
    card = chosen
    for size in reversed(path_sizes(_size(card, problem.n_kept), _size(card))):
        if _size(card) > size:
            card = _shortened(problem, card, size)
            if _size(chosen, problem.n_kept) < size <= _MOST_TO_SWAP:
                limits = problem.limits._replace(max_conditions=size)
                card = greedy(replace(problem, limits=limits), list(card.terms))
            yield card
    card = chosen
    for discount in _DISCOUNTS:
        larger = greedy(problem.at_prices_times(discount), list(card.terms))
        if _size(larger) > _size(card):
            yield (card := larger)


def _shortened(problem: Problem, card: Card, size: int) -> Card:
    """Without the terms that have the least Wald statistic for each of their conditions."""
    design, n_fixed = Design.of(problem.basis, problem.block, card.terms), 1 + problem.n_kept
    grams = grams_of(design.values(), problem.loss.derivatives(card.scores)[1])
    lengths = np.array([0, *map(len, card.terms)])
    ridges = losses.ridge(card.weights) * (lengths > 0) + 1e-6
    inverse = np.linalg.inv(grams + ridges[..., None] * np.eye(len(lengths)))
    weights, kept = card.weights.copy(), list(range(len(lengths)))
    while lengths[kept].sum() > size:
        free = kept[n_fixed:]
        wald = (weights[:, free] ** 2 / inverse[:, free, free]).sum(axis=0)
        kept.remove(least := free[(wald / lengths[free]).argmin()])
        # The other weights make up for it, as far as the quadratic approximation tells.
        shares = inverse[:, least] / inverse[:, least, least, None]
        weights -= shares * weights[:, least, None]
        inverse -= shares[:, :, None] * inverse[:, None, least]
    return problem.card_of([card.terms[index - 1] for index in kept[1:]])


def _size(card: Card, n_terms: int | None = None) -> int:
    return sum(map(len, card.terms[:n_terms]))
