"""What a scorecard costs on the sample: its loss, and a price for each term and each column."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from skswarm.core.data.blocks import Block
from skswarm.rules.index.terms import ABOVE, SOFT_VIOLATION_COST, Antecedent, Graph
from skswarm.rules.swarm.scorecards import losses
from skswarm.rules.swarm.scorecards.design import Basis, Design
from skswarm.rules.swarm.scorecards.gaps import is_broken, projected
from skswarm.rules.swarm.scorecards.newton import fit_weights, grams_of
from skswarm.rules.swarm.scorecards.slopes import SLOPE
from skswarm.rules.swarm.scorecards.vocabulary import CardVocabulary

# Tuned on the 17 two-class field tables, for AUC and against shuffled columns, with
# benchmarks/scorecards.py: a term, each further condition, a threshold and a slope's inner bound.
_TERM, _CONJUNCT, _THRESHOLD, _BEND = 0.45, 3.0, 3.0, 2.5
# So that a last idle column is not nearly free.
_MORE_COLUMNS = 1
# Finer cuts than these are near copies of each other, and no further choice.
_MANY_CUTS = 16
# The rows of a class at which the prior and the data have equal say in a weight.
_EVEN_ROWS = 15
# Past so many nats in the target, prices rise with them: more rows make a card surer, not longer.
FULL_PRICE_NATS = 6000
# What it costs to break a hard constraint on order, in nats.
_HARD_VIOLATION = 1e7


class Limits(NamedTuple):
    max_conditions: int
    max_rule_length: int
    min_samples_rule: float


class Prices(NamedTuple):
    """In nats. Each stands for the choices that were open, and so for the chances of luck."""

    scale: float
    columns: np.ndarray  # [number of columns in use]

    @staticmethod
    def of(graph: Graph, scale: float) -> "Prices":
        """A new column costs the logarithm of the number still unused, as in Holm's test."""
        n_usable = int(np.count_nonzero(np.add.reduceat(graph.allowed, 2 * graph.first)))
        unused = np.maximum(n_usable - np.arange(len(graph.n_bins)), 1) + _MORE_COLUMNS
        return Prices(scale, scale * np.r_[0, np.cumsum(np.log(unused))])

    def on(self, graph: Graph) -> Graph:
        """The graph, with what each column's conditions cost beyond a flag."""
        n_cuts = np.clip(graph.n_bins - 1, 1, _MANY_CUTS)
        threshold = _THRESHOLD * np.log(n_cuts) / np.log(_MANY_CUTS)
        category = np.log(np.where(graph.n_bins > 3, graph.n_bins - 1, 1))
        price = self.scale * np.where(graph.ordered, threshold, category)
        return graph._replace(price=price, member_price=self.scale * graph.member_price)


class Card(NamedTuple):
    """Terms with their fitted weights."""

    terms: tuple[Antecedent, ...]
    weights: np.ndarray  # [output, 1 + term], the intercept first
    scores: np.ndarray  # [output, row]
    cost: float


class TermFacts(NamedTuple):
    price: float  # infinite for a term that may not be used
    sign: int  # the sign that constraints ask of its weight, or 0
    columns: tuple[int, ...]


@dataclass(frozen=True)
class Problem:
    vocabulary: CardVocabulary
    block: Block
    graph: Graph  # with the price of each column's conditions
    loss: losses.Loss
    row_weights: np.ndarray  # [row], in the table's rows
    prices: Prices
    limits: Limits
    _facts: dict[Antecedent, TermFacts] = field(default_factory=dict)

    @staticmethod
    def of(
        vocabulary: CardVocabulary,
        block: Block,
        loss: losses.Loss,
        row_weights: np.ndarray,
        limits: Limits,
        complexity: float,
    ) -> "Problem":
        scale = max(1.0, loss.information / FULL_PRICE_NATS) / complexity
        prices = Prices.of(vocabulary.graph, scale)
        graph = prices.on(vocabulary.graph)
        return Problem(vocabulary, block, graph, loss, row_weights, prices, limits)

    @property
    def basis(self) -> Basis:
        return self.vocabulary.basis

    @property
    def n_kept(self) -> int:
        """So many of the expert's terms come first in every card."""
        return self.vocabulary.n_kept

    @property
    def violation_cost(self) -> float:
        return _HARD_VIOLATION if self.vocabulary.constraints.hard else SOFT_VIOLATION_COST

    @property
    def half_price_share(self) -> float:
        """The share of these prices that half of the rows would pay."""
        nats = self.loss.information / FULL_PRICE_NATS
        return max(1.0, nats / 2) / max(1.0, nats)

    @cached_property
    def further_classes(self) -> float:
        """Chance gains half a nat for each further weight that the prior leaves free."""
        sizes = self.loss.targets @ self.loss.weights
        return max(0.0, (sizes / (sizes + _EVEN_ROWS)).sum() - 2) / 2 if len(sizes) > 2 else 0.0

    def facts(self, term: Antecedent) -> TermFacts:
        if (facts := self._facts.get(term)) is None:
            facts = self._facts[term] = self._work_out(term)
        return facts

    def priced_signs(self, terms: Sequence[Antecedent]) -> np.ndarray:
        """The signs whose violation costs. A kept term's is free, or any term that turned its
        weight round would be worth having."""
        signs = np.array([self.facts(term).sign for term in terms], np.int64)
        signs[: self.n_kept] = 0
        return signs

    def _work_out(self, term: Antecedent) -> TermFacts:
        graph, prices, signs = self.graph, self.prices, set()
        price = prices.scale * (_TERM + _CONJUNCT * (len(term) - 1))
        price += prices.scale * self.further_classes
        is_allowed = len(term) <= self.limits.max_rule_length
        is_allowed = is_allowed and all(map(self.vocabulary.allows, term))
        for column, operator, size, *named in term:
            direction = int(graph.monotone[column])
            if operator == SLOPE:
                knots, pair = self.basis.knots[column], tuple(named)
                price += prices.scale * _BEND * knots.n_bends[pair]
                is_allowed = is_allowed and knots.is_supported[pair]
                signs.add(direction)
            elif named[0] != graph.n_bins[column]:  # the bin of missing cells
                price += graph.price[column] + (size - 1) * graph.member_price[column]
                signs.add(direction if operator == ABOVE else -direction)
        constraints, columns = self.vocabulary.constraints, tuple({each[0] for each in term})
        if (written := self.vocabulary.given.get(term)) is not None:
            is_allowed, signs = True, constraints.signs(written)
        elif is_allowed and constraints.dominance:
            signs |= constraints.dominance_signs(self.vocabulary.written(term))
        if (interactions := constraints.interactions) is not None:
            names = (self.vocabulary.columns[column].name for column in columns)
            if not interactions.allows(names):
                price += math.inf if interactions.hard else SOFT_VIOLATION_COST
        price += self.violation_cost * (len(signs - {0}) > 1)  # it pulls both ways
        return TermFacts(float(price) if is_allowed else math.inf, sum(signs), columns)

    def at_prices_times(self, factor: float) -> "Problem":
        prices = Prices(factor * self.prices.scale, factor * self.prices.columns)
        return replace(self, graph=self.graph.with_prices_times(factor), prices=prices, _facts={})

    def card_of(self, terms: Sequence[Antecedent]) -> Card:
        weights = np.c_[self.loss.intercepts(), np.zeros((len(self.loss.targets), len(terms)))]
        return self.fit(terms, Design.of(self.basis, self.block, terms), weights)

    def fit(self, terms: Sequence[Antecedent], design: Design, weights: np.ndarray) -> Card:
        """The terms' card, from these weights."""
        weights, scores, cost = fit_weights(self.loss, design.values(), weights)
        facts = list(map(self.facts, terms))
        cost += sum(fact.price for fact in facts)
        cost += self.prices.columns[len({column for fact in facts for column in fact.columns})]
        cost += self.violation_cost * np.sum(self.priced_signs(terms) * weights[0, 1:] < 0)
        if (gaps := self.gaps(terms)) is not None:
            cost += self._closing_cost(gaps * design.highest_values, design, weights, scores)
        return Card(tuple(terms), weights, scores, float(cost))

    def gaps(self, terms: Sequence[Antecedent]) -> np.ndarray | None:
        """Those that a dominance of two columns asks the weights to keep, if there is one."""
        constraints, written = self.vocabulary.constraints, self.vocabulary.written
        return constraints.gaps(list(map(written, terms))) if constraints.has_gaps else None

    def _closing_cost(
        self, gaps: np.ndarray, design: Design, weights: np.ndarray, scores: np.ndarray
    ) -> float:
        """What the card will lose when its final weights have to keep the gaps."""
        if not is_broken(gaps, weights[0]):
            return 0.0
        [gram] = grams_of(design.values(), self.loss.derivatives(scores)[1])
        ridges = losses.ridge(weights[0]) * (np.arange(len(gram)) > 0) + 1e-6
        return min(projected(gaps, weights[0], gram + np.diag(ridges))[1], self.violation_cost)
