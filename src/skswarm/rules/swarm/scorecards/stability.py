"""The cards that halves of the sample would give, and how often they have each term of a card.

No half is searched afresh. All share one pool round the card, with half of its Gram matrix, and
differ only in their gradients. An ant then searches each on those sums.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import chain, starmap
from operator import add
from typing import NamedTuple

import numpy as np

from skswarm.core.jit.bits import WORD
from skswarm.core.jit.random import spawn_streams
from skswarm.core.jit.threads import Map, stop_if_cancelled
from skswarm.rules.dominance import WrittenTerm
from skswarm.rules.index.terms import Antecedent
from skswarm.rules.model.conditions import Condition
from skswarm.rules.model.scorecard import Scorecard, Slope
from skswarm.rules.swarm.resampling import LEAST_EFFECT
from skswarm.rules.swarm.scorecards.candidates import Scanner, neighbours, single_terms
from skswarm.rules.swarm.scorecards.colony import MAX_TERMS
from skswarm.rules.swarm.scorecards.design import Design
from skswarm.rules.swarm.scorecards.losses import HuberLoss
from skswarm.rules.swarm.scorecards.pool import Candidates, pooled
from skswarm.rules.swarm.scorecards.problem import Card, Problem
from skswarm.rules.swarm.scorecards.subsets import Pool, Subset, walk

# Chosen against real refits, with benchmarks/stability.py.
_POOL_SIZE, _STEPS = 40, 2
# A tempered card has at most this share of the weights, and this spread of its log-odds.
_MOST_SHARE, _MOST_SPREAD = 0.5, 1.0
_CHUNK_WORDS = 16


class Resampled(NamedTuple):
    terms: list[WrittenTerm]
    shares: np.ndarray  # [resample, term]: of the term's weight, in that half's card

    def shares_of(self, card: Scorecard) -> np.ndarray:
        """``[resample, rule]`` for the finished card, which has its own order. The start has 1."""
        known = dict(zip(starmap(_without_unit, self.terms), self.shares.T, strict=True))
        terms = (_without_unit(rule.conditions, rule.consequent.slope) for rule in list(card)[1:])
        return np.column_stack([np.ones(len(self.shares)), *(known[term] for term in terms)])

    def of_rules(self, card: Scorecard) -> np.ndarray:
        """The card's ``rule_stability_``."""
        return (self.shares_of(card) > LEAST_EFFECT).mean(axis=0)


def _without_unit(conditions: tuple[Condition, ...], slope: Slope | None) -> WrittenTerm:
    return conditions, slope and replace(slope, unit=1.0)


def resampled(
    problem: Problem,
    card: Card,
    drawn: np.ndarray,
    least_saving: float,
    seed: np.random.SeedSequence,
    map_: Map,
) -> Resampled:
    """``drawn`` marks each half's rows. One whose terms save less than ``least_saving`` gets none.

    An expert's terms are not kept, so their stability says whether the data alone finds them.
    """
    terms, weights = _cards(problem, _tempered(problem, card), drawn, least_saving, seed, map_)
    shares = _shares(problem, card, Design.of(problem.basis, problem.block, terms), weights, map_)
    return Resampled(list(map(problem.vocabulary.written, card.terms)), shares)


def _cards(
    problem: Problem,
    card: Card,
    drawn: np.ndarray,
    least_saving: float,
    seed: np.random.SeedSequence,
    map_: Map,
) -> tuple[list[Antecedent], np.ndarray]:
    """The terms that the card or any half has, and ``[resample, output, term]`` their weights."""
    block, n_own = problem.block, len(card.terms)
    gradient, curvature = derivatives = problem.loss.derivatives(card.scores)
    proposed = chain(
        single_terms(Scanner(problem, card, gradient, curvature), card),
        *(neighbours(problem, term) for term in card.terms),
    )
    candidates = pooled(problem, card, derivatives, (), proposed, _POOL_SIZE, lambda _: 1.0, map_)
    pool, means = _halved(problem, candidates), candidates.means

    step = range(0, block.class_words[-1], _CHUNK_WORDS)
    # What a half's gradient has beyond half of the whole's.
    luck = reduce(add, map_(partial(_gradients, candidates.design, gradient, drawn), step))
    moments = pool.moments + luck[..., 1:] - luck[..., :1] * means

    search = partial(_best_weights, pool, n_own, least_saving)
    streams = spawn_streams(seed, len(drawn))
    weights = np.array(list(map_(search, zip(moments, streams, strict=True))))
    used = np.flatnonzero(weights.any(axis=(0, 1)) | (np.arange(len(candidates.terms)) < n_own))
    return [candidates.terms[index] for index in used], weights[..., used]


def _shares(
    problem: Problem, card: Card, design: Design, theirs: np.ndarray, map_: Map
) -> np.ndarray:
    """For each resample and each of the card's terms, the share of its weight that it gets there.

    A resample's totals are regressed on the card's terms, so a term is also found in other words,
    such as a threshold for a slope, as far as those say the same beside the other terms.
    """
    n_own, rows = len(card.terms), problem.row_weights[None]
    [gram], *_ = design.products(len(design.covers), 0 * rows, rows, map_).centred()
    own = card.weights[:, 1:]
    if len(own) > 1:  # only differences between classes matter
        own, theirs = own - own.mean(axis=0), theirs - theirs.mean(axis=1, keepdims=True)
    # Where classes part sharply, fewer rows shrink all weights alike. That loses no term.
    shared = np.einsum("rkj,kj->r", theirs, own @ gram[:n_own])
    scales = np.maximum(1, shared / (np.einsum("rkj,rkj->r", theirs, theirs @ gram) + 1e-12))
    projection = np.linalg.lstsq(gram[:n_own, :n_own], gram[:n_own])[0]
    theirs = scales[:, None, None] * theirs @ projection.T
    return (theirs * own).sum(axis=1) / ((own**2).sum(axis=0) + 1e-12)


def _tempered(problem: Problem, card: Card) -> Card:
    """A less certain card, round which to approximate the loss of classes.

    Rows that are nearly certain have no curvature, so round the card itself its surest terms would
    seem idle (Hauck and Donner 1977).
    """
    if isinstance(problem.loss, HuberLoss):
        return card
    scores = card.scores[:, problem.row_weights > 0]
    if len(scores) > 1:  # as the log-odds between two classes
        scores = (scores - scores.mean(axis=0)) * 2**0.5
    share = _MOST_SPREAD / max(scores.var(axis=1).mean() ** 0.5, _MOST_SPREAD / _MOST_SHARE)
    bare, weights = (1 - share) * problem.loss.intercepts(), share * card.weights
    weights[:, 0] += bare
    return card._replace(weights=weights, scores=share * card.scores + bare[:, None])


def _halved(problem: Problem, candidates: Candidates) -> Pool:
    """The pool of a half that has no luck of its own. The prior weighs as much as before."""
    pool, diagonal = candidates.pool, np.arange(len(candidates.terms))
    gram, share = pool.gram / 2, problem.half_price_share
    gram[:, diagonal, diagonal] += candidates.ridges / 2
    listed = np.array([problem.facts(term).price for term in candidates.terms])
    prices = pool.prices - (1 - share) * listed
    return pool._replace(
        gram=gram,
        moments=pool.moments / 2,
        prices=prices,
        column_prices=share * pool.column_prices,
        n_kept=0,
    )


def _gradients(design: Design, gradient: np.ndarray, drawn: np.ndarray, word: int) -> np.ndarray:
    """``[resample, output, 1 + term]``, on some words: each half's gradient less the mean one."""
    stop_if_cancelled()
    rows = slice(word * WORD, (word + _CHUNK_WORDS) * WORD)
    values, signs = design.values(word, word + _CHUNK_WORDS), drawn[:, rows] - 0.5
    return np.stack([(signs * each) @ values.T for each in gradient[:, rows]], axis=1)


def _best_weights(
    pool: Pool, n_own: int, least_saving: float, half: Sequence[np.ndarray]
) -> np.ndarray:
    """``[output, term]``: the card that an ant reaches on a half's moments."""
    moments, stream = half
    pool, weights = pool._replace(moments=moments), np.zeros_like(moments)
    is_member = np.arange(moments.shape[1]) < n_own
    subset = Subset.empty(pool, max(MAX_TERMS, n_own))
    if len(is_member) and walk(pool, subset, is_member, _STEPS, stream) < -least_saving:
        chosen = np.flatnonzero(is_member)
        gram = pool.gram[:, chosen[:, None], chosen]
        weights[:, chosen] = np.linalg.solve(gram, moments[:, chosen, None])[..., 0]
    return weights
