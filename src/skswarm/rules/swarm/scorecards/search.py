"""The search for a scorecard: a colony on a sample, then the weights on the whole table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from skswarm.core.jit.threads import Map
from skswarm.core.progress import Monitor, may_resample
from skswarm.distributed.binning import AnyBlocks, holding
from skswarm.optimize import MaxMin
from skswarm.rules.dominance import WrittenTerm
from skswarm.rules.index.binning import bin_table, sample_for
from skswarm.rules.index.terms import Antecedent
from skswarm.rules.swarm.resampling import halves
from skswarm.rules.swarm.scorecards.colony import GREEDY, Budget, run_colony
from skswarm.rules.swarm.scorecards.constraints import ScorecardConstraints
from skswarm.rules.swarm.scorecards.design import Design
from skswarm.rules.swarm.scorecards.global_test import global_p_value
from skswarm.rules.swarm.scorecards.losses import HuberLoss
from skswarm.rules.swarm.scorecards.noise import evidence_shares, extreme_rows
from skswarm.rules.swarm.scorecards.path import other_cards
from skswarm.rules.swarm.scorecards.problem import Card, Limits, Problem
from skswarm.rules.swarm.scorecards.refitting import Fit, fit_table
from skswarm.rules.swarm.scorecards.responses import (
    Response,
    ValueResponse,
    possible_responses,
    sample_weights,
)
from skswarm.rules.swarm.scorecards.slopes import end_to_end
from skswarm.rules.swarm.scorecards.stability import Resampled, resampled
from skswarm.rules.swarm.scorecards.vocabulary import CardVocabulary
from skswarm.rules.training import ClassificationData, RegressionData

# Finer thresholds fitted chance on the field tables. A large table supports more.
_BINS_RANGE, _ROWS_PER_BIN = (24, 64), 250
# An iteration's time grows with the sample's rows times its classes.
_MAX_SAMPLE_ROWS, _MAX_SAMPLE_CELLS = 2**16, 2**18
# Prices let luck add a term now and then. A card that saves fewer nats than this may be all luck.
_LEAST_SAVING = 2.0
# The global test's level, and the share of their prices that terms pay once it has been passed.
_SIGNIFICANCE, _WEAK_EFFECTS_PRICE = 0.02, 0.6
# A greedy search beside the colony gets so many iterations, and this share of the time left.
_GREEDY_ITERATIONS, _GREEDY_TIME = 3, 0.25
# The logarithm is harder to read, so it must save so many nats a row.
_LOG_MARGIN = 0.02


class Settings(NamedTuple):
    limits: Limits
    complexity: float
    n_ants: int
    policy: MaxMin
    log: bool | str = False  # of a regression
    n_resamples: int = 0
    fit_path: bool = False


class SearchResult(NamedTuple):
    terms: list[WrittenTerm]
    n_kept: int  # the first terms, which stay even without points
    fit: Fit  # a slope's weight is for its whole range
    response: Response
    errors: np.ndarray  # of a regression: on the sample, in the response's units
    bounded_errors: np.ndarray  # the same, where extreme targets count as the response's bounds
    column_pheromone: np.ndarray  # [column of the table]
    resampled: Resampled | None = None
    path: Sequence[Any] = ()  # the results of other sizes


def search_scorecard(
    data: ClassificationData | RegressionData,
    constraints: ScorecardConstraints,
    settings: Settings,
    monitor: Monitor,
    seed: np.random.SeedSequence,
    map_: Map,
) -> SearchResult:
    """``data`` has rows of two classes or more, or numbers."""
    sample_seed, scale_seed, colony_seed, resample_seed, path_seed = seed.spawn(5)
    numeric, limits = constraints.sloped_columns, settings.limits
    n_bins = int(np.clip(data.total_weight * data.reliability / _ROWS_PER_BIN, *_BINS_RANGE))
    conditions, blocks = bin_table(data, constraints, map_, max_bins=n_bins, numeric=numeric)
    with holding(blocks):
        n_classes = int(np.count_nonzero(blocks.class_totals))
        max_rows = min(_MAX_SAMPLE_ROWS, _MAX_SAMPLE_CELLS // n_classes)
        sample = sample_for(conditions, blocks, sample_seed, max_rows)
        block, (in_table, observations) = sample.block, sample_weights(sample, data.reliability)
        vocabulary = CardVocabulary(
            conditions, constraints, block, in_table, numeric, limits.min_samples_rule
        )
        responses = possible_responses(data, blocks, block, settings.log)
        response, start = responses[0], list(vocabulary.given)
        loss = response.search_loss(block, observations)
        problem = Problem.of(vocabulary, block, loss, in_table, limits, settings.complexity)
        if isinstance(response, ValueResponse):
            scout = _Searcher(monitor, scale_seed, map_)
            problem, response, start = scout.fitted_to_noise(problem, responses, start)
        card, trail = _Searcher(monitor, colony_seed, map_).best_card(problem, start, settings)
        pheromone = np.zeros(len(data.table.columns))
        positions = [data.table.position(column.name) for column in vocabulary.columns]
        pheromone[positions] = np.maximum.reduceat(trail, 2 * problem.graph.first)
        finished = partial(_finished, blocks, problem, response, data.reliability, pheromone)
        terms, result = finished(card)
        if settings.fit_path and monitor.stop_reason != "callback":
            own = Monitor(min(monitor.max_iter, 1), monitor.max_time, None, 0)
            path = other_cards(problem, card, _Searcher(own, path_seed, map_).greedy_card)
            result = result._replace(path=[finished(_tidied(problem, each))[1] for each in path])

    if not settings.n_resamples or not may_resample(monitor):
        return result
    card = card if tuple(terms) == card.terms else problem.card_of(terms)
    drawn = halves(sample, data.reliability, settings.n_resamples, resample_seed)
    others = resampled(problem, card, drawn, _least_saving(problem, settings), resample_seed, map_)
    return result._replace(resampled=others)


def _finished(
    blocks: AnyBlocks,
    problem: Problem,
    response: Response,
    reliability: float,
    pheromone: np.ndarray,
    card: Card,
) -> tuple[list[Antecedent], SearchResult]:
    """The terms that stay once a card is fitted on the whole table, and that fit."""
    block, vocabulary = problem.block, problem.vocabulary
    if isinstance(problem.loss, HuberLoss) and isinstance(response, ValueResponse):
        response = replace(response, variance=problem.loss.variance(card.scores))
    terms, fit = fit_table(blocks, problem, response, card, reliability)
    design, errors = Design.of(problem.basis, block, terms), [np.zeros(0)] * 2
    if isinstance(response, ValueResponse):
        scores, both = fit.weights @ design.values(), (response.unbounded(), response)
        errors = [(each.targets(block) - scores)[0, block.stretch(0)] for each in both]
    written, fit = list(map(vocabulary.written, terms)), fit.for_values(design.highest_values)
    return terms, SearchResult(
        written, vocabulary.n_kept, fit, response, errors[0], errors[1], pheromone
    )


def _tidied(problem: Problem, card: Card) -> Card:
    n_kept = problem.n_kept
    learned = map(problem.vocabulary.on_rarer_side, end_to_end(card.terms[n_kept:]))
    terms = list(dict.fromkeys([*card.terms[:n_kept], *learned]))
    return card if {*terms} == {*card.terms} else problem.card_of(terms)


def _balanced(problem: Problem, card: Card) -> Card:
    """Ants do not see that one column's term may be worth having only to outweigh another's."""
    for own in problem.vocabulary.compared():
        new = [t for t in own if t not in card.terms and problem.facts(t).price < np.inf]
        tried = [[*card.terms, *more] for more in (new[:1], new[1:], new) if more]
        columns = {term[0][0] for term in own}
        for term in card.terms[problem.n_kept :]:
            if columns.intersection(problem.facts(term).columns):
                tried.append([other for other in card.terms if other != term])
        fitting = (t for t in tried if sum(map(len, t)) <= problem.limits.max_conditions)
        card = min([card, *map(problem.card_of, fitting)], key=lambda each: each.cost)
    return card


def _least_saving(problem: Problem, settings: Settings) -> float:
    return _LEAST_SAVING * (1 + problem.further_classes) / settings.complexity


@dataclass(frozen=True)
class _Searcher:
    monitor: Monitor
    seed: np.random.SeedSequence
    map_: Map

    def best_card(
        self, problem: Problem, start: list[Antecedent], settings: Settings
    ) -> tuple[Card, np.ndarray]:
        """The colony's best card, or a bare one if that may be all luck; and the trail."""
        budget, n_kept = Budget.of(settings.n_ants, problem.loss.weights.sum()), problem.n_kept
        card, trail = run_colony(
            problem, start, budget, settings.policy, self.monitor, self.seed, self.map_
        )
        card = _balanced(problem, card) if self.monitor.n_iter else card
        bare = problem.card_of(start[:n_kept])
        if bare.cost < card.cost + _least_saving(problem, settings):
            card = bare
            may_add = not n_kept and self.monitor.n_iter > 0
            if may_add and global_p_value(problem, bare, self.map_) < _SIGNIFICANCE:
                # Many weak effects: the strongest few are worth having, though each is unsure.
                card = self.greedy_card(problem.at_prices_times(_WEAK_EFFECTS_PRICE), [])
        return _tidied(problem, card), trail

    def greedy_card(self, problem: Problem, start: list[Antecedent]) -> Card:
        """A short search, beside the one that the monitor follows."""
        monitor = self.monitor
        seconds = monitor.max_time and _GREEDY_TIME * max(0, monitor.max_time - monitor.seconds)
        own = Monitor(min(monitor.max_iter, _GREEDY_ITERATIONS), seconds, None, 0)
        card, _ = run_colony(problem, start, GREEDY, MaxMin(), own, self.seed, self.map_)
        monitor.n_evals += own.n_evals
        return card

    def fitted_to_noise(
        self, problem: Problem, responses: Sequence[Response], start: list[Antecedent]
    ) -> tuple[Problem, Response, list[Antecedent]]:
        """The scale on which a greedy search finds the likelier card, and the terms to start from.

        Rows count for less in the segments where that card's errors are far larger.
        """
        found, block, weights = [], problem.block, problem.loss.weights
        for response in responses:
            assert isinstance(response, ValueResponse)
            card, errors = self._pilot(problem, response, start)
            if (is_extreme := extreme_rows(errors)).any():
                bounded = response.within_range_of(block, ~is_extreme)
                held = self._pilot(problem, bounded, start)
                # The terms that then come to light may explain those rows after all.
                card, errors = self._pilot(problem, response, list(held[0].terms))
                if extreme_rows(errors).any():
                    response, (card, errors) = bounded, held
            margin = _LOG_MARGIN * weights.sum() if response.log else 0.0
            cost = card.cost + response.jacobian(block, weights) + margin
            found.append((cost, response, card, errors))
        _, response, card, errors = min(found, key=lambda each: each[0])
        rows, weights = block.stretch(0), weights.copy()
        weights[rows] *= evidence_shares(
            block.codes[:, rows], card.scores[0, rows], errors, weights[rows].mean()
        )
        problem = replace(problem, loss=response.search_loss(block, weights))
        return problem, response, list(card.terms)

    def _pilot(
        self, problem: Problem, response: ValueResponse, start: list[Antecedent]
    ) -> tuple[Card, np.ndarray]:
        """A greedy card on this scale, and its errors."""
        loss = response.search_loss(problem.block, problem.loss.weights)
        card = self.greedy_card(replace(problem, loss=loss), start)
        return card, (loss.targets - card.scores)[0, problem.block.stretch(0)]
