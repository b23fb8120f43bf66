"""The search for a scorecard: a colony on a sample, then the weights on the whole table."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from skswarm.core.data.blocks import Block
from skswarm.core.data.sampling import Sample
from skswarm.core.jit.threads import Map
from skswarm.core.progress import Monitor
from skswarm.distributed.binning import AnyBlocks, holding
from skswarm.optimize import MaxMin
from skswarm.rules.index.binning import allowed_graph, bin_table, sample_for
from skswarm.rules.index.terms import Antecedent, Term
from skswarm.rules.index.vocabulary import Vocabulary
from skswarm.rules.model.scorecard import Slope
from skswarm.rules.swarm.scorecards.colony import GREEDY, Budget, run_colony
from skswarm.rules.swarm.scorecards.constraints import ScorecardConstraints, WrittenTerm
from skswarm.rules.swarm.scorecards.design import Basis, Design
from skswarm.rules.swarm.scorecards.global_test import global_p_value
from skswarm.rules.swarm.scorecards.losses import HuberLoss
from skswarm.rules.swarm.scorecards.problem import Card, Limits, Prices, Problem
from skswarm.rules.swarm.scorecards.refitting import Fit, refit
from skswarm.rules.swarm.scorecards.responses import (
    ClassResponse,
    Response,
    ValueResponse,
    row_weights,
)
from skswarm.rules.swarm.scorecards.slopes import SLOPE, Knots, end_to_end
from skswarm.rules.training import ClassificationData, RegressionData

# Finer thresholds fitted chance on the field tables. A large table supports more.
_BINS_RANGE, _ROWS_PER_BIN = (24, 64), 250
_MAX_SAMPLE_ROWS, _MAX_SAMPLE_CELLS = 2**16, 2**18
# Past so many nats in the target, prices rise with them: more rows make a card surer, not longer.
_FULL_PRICE_NATS = 6000
# In nats, as for a list.
_SOFT_VIOLATION, _HARD_VIOLATION = 30.0, 1e7
# Prices let luck add a term now and then. A card that saves fewer nats than this may be all luck.
_LEAST_SAVING = 2.0
_SIGNIFICANCE, _WEAK_EFFECTS_PRICE = 0.02, 0.6
_SCOUT_ITERATIONS = 3
# The logarithm is harder to read, so it must save so many nats a row.
_LOG_MARGIN = 0.02


class Settings(NamedTuple):
    limits: Limits
    complexity: float
    slopes: bool
    n_ants: int
    policy: MaxMin
    log: bool | str = False  # of a regression


class SearchResult(NamedTuple):
    terms: list[WrittenTerm]
    fit: Fit  # a slope's weight is for each unit of its column
    signs: np.ndarray  # [1 + term]: those that the weights must keep
    response: Response
    errors: np.ndarray  # of a regression: on the sample, in the response's units
    column_pheromone: np.ndarray  # [column of the table]


def search_scorecard(
    data: ClassificationData | RegressionData,
    constraints: ScorecardConstraints,
    settings: Settings,
    monitor: Monitor,
    seed: np.random.SeedSequence,
    map_: Map,
) -> SearchResult:
    """``data`` has rows of two classes or more, or numbers."""
    sample_seed, scout_seed, colony_seed = seed.spawn(3)
    sloped = {slope.column.name for slope in constraints.slopes}
    numeric = [
        c
        for c in constraints.usable
        if c.kind == "numeric" and (settings.slopes or c.name in sloped)
    ]
    n_bins = int(np.clip(data.total_weight * data.reliability / _ROWS_PER_BIN, *_BINS_RANGE))
    vocabulary, blocks = bin_table(data, constraints, map_, max_bins=n_bins, numeric=numeric)
    with holding(blocks):
        n_outputs = int(np.count_nonzero(blocks.class_totals))
        max_rows = min(_MAX_SAMPLE_ROWS, _MAX_SAMPLE_CELLS // n_outputs)
        sample = sample_for(vocabulary, blocks, sample_seed, max_rows)
        basis = _basis(vocabulary, sample, [c.name for c in numeric], constraints, settings.limits)
        start = [_term(vocabulary, basis, written) for written in constraints.terms]
        responses = _responses(data, blocks, sample.block, settings.log)
        problem = _problem(
            data, vocabulary, sample, basis, responses[0], constraints, settings, start
        )
        response = responses[0]
        if len(responses) > 1:
            problem, response, start = _better_scale(
                problem, responses, start, monitor, scout_seed, map_
            )
        card, trail = _best_card(problem, start, settings, monitor, colony_seed, map_)
        if isinstance(problem.loss, HuberLoss) and isinstance(response, ValueResponse):
            response = replace(response, variance=problem.loss.variance(card.scores))
        terms, fit, signs = _fit_table(
            blocks, problem, response, card, constraints.hard, data.reliability
        )

    design = Design.of(basis, sample.block, terms)
    errors = np.zeros(0)
    if isinstance(response, ValueResponse):
        errors = (problem.loss.targets - fit.weights @ design.values())[0, sample.block.stretch(0)]
    scales = np.where(design.fields < 0, 1.0, design.slopes[:, 2])
    fit = Fit(fit.weights * scales, fit.hessian / scales / scales[:, None], fit.coverage)
    pheromone = np.zeros(len(data.table.columns))
    positions = [data.table.position(bins.column.name) for bins in vocabulary.bins]
    pheromone[positions] = np.maximum.reduceat(trail, 2 * problem.graph.first)
    as_given = dict(zip(start[: constraints.n_kept], constraints.terms, strict=False))
    written = [as_given.get(term) or _written(vocabulary, basis, term) for term in terms]
    return SearchResult(written, fit, signs, response, errors, pheromone)


def _basis(
    vocabulary: Vocabulary,
    sample: Sample,
    names: Sequence[str],
    constraints: ScorecardConstraints,
    limits: Limits,
) -> Basis:
    block, weights = sample.block, _table_weights(sample)
    columns = {bins.column.name: index for index, bins in enumerate(vocabulary.bins)}
    fields, knots = {columns[name]: field for field, name in enumerate(names)}, {}
    for column, field in fields.items():
        bins = vocabulary.bins[column]
        given = [(s.low, s.high) for s in constraints.slopes if s.column.name == bins.column.name]
        knots[column] = Knots.of(
            block.numbers[field],
            bins.edges,
            block.codes[column],
            weights,
            limits.min_samples_rule,
            given,
        )
    return Basis(np.array([bins.n_bins for bins in vocabulary.bins]), fields, knots)


def _table_weights(sample: Sample) -> np.ndarray:
    """The table's weight that each of the sample's rows stands for."""
    return np.repeat(sample.row_weight, np.diff(sample.block.class_words) * 64) * row_weights(
        sample.block
    )


def _responses(
    data: ClassificationData | RegressionData, blocks: AnyBlocks, sample: Block, log: bool | str
) -> list[Response]:
    """What may be predicted: the classes, or a number on each of its possible scales."""
    if isinstance(data, ClassificationData):
        present = np.flatnonzero(blocks.class_totals).tolist()
        return [ClassResponse(tuple(present[len(present) == 2 :]))]
    if log and blocks.total(_n_not_positive):
        if log is True:
            raise ValueError("log_target=True needs a target that is above zero in every row.")
        log = False
    if log == "auto" and not np.ptp(sample.numbers[-1, sample.stretch(0)]):
        log = False
    return [
        ValueResponse.of(sample, each) for each in ([False, True] if log == "auto" else [bool(log)])
    ]


def _n_not_positive(block: Block) -> int:
    return int(np.count_nonzero(block.numbers[-1, block.stretch(0)] <= 0))


def _problem(
    data: ClassificationData | RegressionData,
    vocabulary: Vocabulary,
    sample: Sample,
    basis: Basis,
    response: Response,
    constraints: ScorecardConstraints,
    settings: Settings,
    start: list[Antecedent],
) -> Problem:
    in_table = _table_weights(sample)
    # However many rows a drawn one stands for, it is one observation.
    weights = in_table * min(data.reliability, 1 / sample.row_weight[sample.row_weight > 0].min())
    loss = response.search_loss(sample.block, weights)
    graph = allowed_graph(vocabulary, sample.block, constraints)
    scale = max(1.0, loss.information / _FULL_PRICE_NATS) / settings.complexity
    violation_cost = _HARD_VIOLATION if constraints.hard else _SOFT_VIOLATION

    @cache
    def allows(condition: Term) -> bool:
        column, operator, _, *named = condition
        if operator == SLOPE:
            bounds = basis.knots[column].values[named]
            return settings.slopes and not constraints.forbids_slope(
                vocabulary.bins[column].column, *bounds
            )
        if not all(graph.allowed[2 * (graph.first[column] + b) + operator % 2] for b in named):
            return False
        return len(named) == 1 or not constraints.forbids(vocabulary.condition(condition))

    prices = Prices.of(graph, scale)
    given = {
        term: constraints.signs(written)
        for term, written in zip(start, constraints.terms, strict=True)
    }
    return Problem(
        sample.block,
        basis,
        prices.on(graph),
        loss,
        in_table,
        prices,
        violation_cost,
        allows,
        given,
        settings.limits,
    )


def _best_card(
    problem: Problem,
    start: list[Antecedent],
    settings: Settings,
    monitor: Monitor,
    seed: np.random.SeedSequence,
    map_: Map,
) -> tuple[Card, np.ndarray]:
    """The colony's best card, or a bare one if that may be all luck; and the trail."""
    budget, n_kept = Budget.of(settings.n_ants, problem.loss.weights.sum()), problem.limits.n_kept
    [card, *_], trail = run_colony(problem, start, budget, settings.policy, monitor, seed, map_)
    bare = problem.card_of(start[:n_kept])
    if bare.cost < card.cost + _LEAST_SAVING * (1 + problem.further_classes) / settings.complexity:
        card = bare
        if not n_kept and monitor.n_iter and global_p_value(problem, bare, map_) < _SIGNIFICANCE:
            # Many weak effects: the strongest few are worth having, though each is unsure.
            card = _greedy(problem.at_prices_times(_WEAK_EFFECTS_PRICE), [], monitor, seed, map_)
    terms, slopes = list(card.terms[:n_kept]), defaultdict[int, list[Antecedent]](list)
    for term in card.terms[n_kept:]:
        (slopes[term[0][0]] if term[0][1] == SLOPE else terms).append(term)
    terms += [piece for each in slopes.values() for piece in end_to_end(each) if piece not in terms]
    return card if {*terms} == {*card.terms} else problem.card_of(terms), trail


def _greedy(
    problem: Problem,
    start: list[Antecedent],
    monitor: Monitor,
    seed: np.random.SeedSequence,
    map_: Map,
) -> Card:
    """A short search, beside the one that the monitor follows."""
    seconds = monitor.max_time and max(1e-9, monitor.max_time - monitor.seconds) / 4
    own = Monitor(min(monitor.max_iter, _SCOUT_ITERATIONS), seconds, None, 0)
    [card, *_], _ = run_colony(problem, start, GREEDY, MaxMin(), own, seed, map_)
    monitor.n_evals += own.n_evals
    return card


def _better_scale(
    problem: Problem,
    responses: Sequence[Response],
    start: list[Antecedent],
    monitor: Monitor,
    seed: np.random.SeedSequence,
    map_: Map,
) -> tuple[Problem, Response, list[Antecedent]]:
    """The scale on which a short greedy search finds the likelier card, and that card's terms."""
    found, block, weights = [], problem.block, problem.loss.weights
    for response in responses:
        assert isinstance(response, ValueResponse)
        scaled = replace(problem, loss=response.search_loss(block, weights))
        card = _greedy(scaled, start, monitor, seed, map_)
        cost = (
            card.cost
            + response.jacobian(block, weights)
            + response.log * _LOG_MARGIN * weights.sum()
        )
        found.append((cost, (scaled, response, list(card.terms))))
    return min(found, key=lambda pair: pair[0])[1]


def _fit_table(
    blocks: AnyBlocks,
    problem: Problem,
    response: Response,
    card: Card,
    hard: bool,
    reliability: float,
) -> tuple[list[Antecedent], Fit, np.ndarray]:
    """The terms with their weights and signs. One whose sign breaks a hard constraint goes."""
    terms, weights = list(card.terms), card.weights
    while True:
        fit = refit(blocks, problem.basis, response, terms, weights, reliability)
        signs = np.array([0, *(problem.facts(term).sign * hard for term in terms)])
        # A kept term stays, and its points are rounded to zero.
        wrong = (signs * fit.weights[0] < 0) & (np.arange(len(signs)) > problem.limits.n_kept)
        if not wrong.any():
            return terms, fit, signs
        del terms[wrong.argmax() - 1]
        weights = np.delete(fit.weights, wrong.argmax(), axis=1)


def _term(vocabulary: Vocabulary, basis: Basis, written: WrittenTerm) -> Antecedent:
    conditions, slope = written
    if slope is None:
        return tuple(sorted(map(vocabulary.term, conditions)))
    column = [bins.column.name for bins in vocabulary.bins].index(slope.column.name)
    bounds = np.searchsorted(basis.knots[column].values, [slope.low, slope.high]).tolist()
    return ((column, SLOPE, 2, *bounds),)


def _written(vocabulary: Vocabulary, basis: Basis, term: Antecedent) -> WrittenTerm:
    column, operator, _, *bounds = term[0]
    if operator != SLOPE:
        return tuple(map(vocabulary.condition, term)), None
    low, high = basis.knots[column].values[bounds].tolist()
    return (), Slope(vocabulary.bins[column].column, low, high, 1.0)
