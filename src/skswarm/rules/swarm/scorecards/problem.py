"""What a scorecard costs on the sample: its loss, and a price for each term and each column."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from skswarm.core.data.blocks import Block
from skswarm.rules.index.terms import ABOVE, Antecedent, Graph, Term
from skswarm.rules.swarm.scorecards import losses
from skswarm.rules.swarm.scorecards.design import Basis, Design
from skswarm.rules.swarm.scorecards.newton import fit_weights
from skswarm.rules.swarm.scorecards.slopes import SLOPE

# Tuned on the 17 two-class field tables, for AUC and against shuffled columns, with
# benchmarks/scorecards.py: a term, each further condition, a threshold and a slope's inner bound.
_TERM, _CONJUNCT, _THRESHOLD, _BEND = 0.7, 3.0, 3.0, 2.5
_COLUMN = 0.0
# So that a last idle column is not nearly free.
_MORE_COLUMNS = 2
# Finer cuts than these are near copies of each other, and no further choice.
_MANY_CUTS = 16
# The rows of a class at which the prior and the data have equal say in a weight.
_EVEN_ROWS = 15


class Limits(NamedTuple):
    max_conditions: int
    max_rule_length: int
    min_samples_rule: float
    n_kept: int  # of the expert's terms


class Prices(NamedTuple):
    """In nats. Each stands for the choices that were open, and so for the chances of luck."""

    scale: float
    columns: np.ndarray  # [number of columns in use]

    @staticmethod
    def of(graph: Graph, scale: float) -> "Prices":
        """A new column costs the logarithm of the number still unused, as in Holm's test."""
        n_usable = int(np.count_nonzero(np.add.reduceat(graph.allowed, 2 * graph.first)))
        unused = np.maximum(n_usable - np.arange(len(graph.n_bins)), 1) + _MORE_COLUMNS
        return Prices(scale, scale * np.r_[0, np.cumsum(_COLUMN + np.log(unused))])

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
    sign: int  # the sign that monotone columns ask of its weight, or 0
    columns: tuple[int, ...]


@dataclass(frozen=True)
class Problem:
    block: Block
    basis: Basis
    graph: Graph  # with the price of each column's conditions
    loss: losses.Loss
    row_weights: np.ndarray  # [row], in the table's rows
    prices: Prices
    violation_cost: float
    allows: Callable[[Term], bool]
    given: Mapping[
        Antecedent, set[int]
    ]  # the expert's terms, with the signs that are asked of each
    limits: Limits
    _facts: dict[Antecedent, TermFacts] = field(default_factory=dict)

    @cached_property
    def further_classes(self) -> float:
        """Chance gains half a nat for each further weight that the prior leaves free."""
        sizes = self.loss.targets @ self.loss.weights
        return max(0.0, (sizes / (sizes + _EVEN_ROWS)).sum() - 2) / 2 if len(sizes) > 2 else 0.0

    def facts(self, term: Antecedent) -> TermFacts:
        if (facts := self._facts.get(term)) is None:
            facts = self._facts[term] = self._work_out(term)
        return facts

    def _work_out(self, term: Antecedent) -> TermFacts:
        graph, prices, signs = self.graph, self.prices, set()
        price = prices.scale * (_TERM + _CONJUNCT * (len(term) - 1))
        price += prices.scale * self.further_classes
        for column, operator, size, *named in term:
            direction = int(graph.monotone[column])
            if operator == SLOPE:
                knots, pair = self.basis.knots[column], tuple(named)
                price += prices.scale * _BEND * knots.n_bends[pair]
                price += 0 if knots.is_supported[pair] or term in self.given else math.inf
                signs.add(direction)
            else:
                is_missing = named[0] == graph.n_bins[column]
                price += (
                    0
                    if is_missing
                    else graph.price[column] + (size - 1) * graph.member_price[column]
                )
                signs.add(0 if is_missing else direction if operator == ABOVE else -direction)
        signs = self.given.get(term, signs - {0})
        price += self.violation_cost * (len(signs) > 1)  # it pulls both ways
        is_allowed = all(map(self.allows, term)) and len(term) <= self.limits.max_rule_length
        if not is_allowed and term not in self.given:
            price = math.inf
        columns = tuple({condition[0] for condition in term})
        return TermFacts(float(price), sum(signs), columns)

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
        cost += self.violation_cost * sum(
            f.sign * w < 0 for f, w in zip(facts, weights[0, 1:], strict=True)
        )
        return Card(tuple(terms), weights, scores, float(cost))
