"""The search for regression rules: the scale of its objective, and its formulas."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from skswarm.core.data.sampling import Sample
from skswarm.core.progress import Monitor
from skswarm.distributed.binning import AnyBlocks
from skswarm.rules.index.counting import Batch
from skswarm.rules.index.terms import Antecedent
from skswarm.rules.model.conditions import Condition
from skswarm.rules.model.consequents import LinearTerm, ValueConsequent
from skswarm.rules.swarm.lists.colony.ant import Problem
from skswarm.rules.swarm.lists.colony.colony import ObjectiveKernels
from skswarm.rules.swarm.lists.colony.monotone import violation_cost
from skswarm.rules.swarm.lists.colony.polishing import BatchObjective
from skswarm.rules.swarm.lists.colony.tour import Tour
from skswarm.rules.swarm.lists.numbers.ant import list_cost, load, regression_ant, row_products
from skswarm.rules.swarm.lists.numbers.consensus import most_typical
from skswarm.rules.swarm.lists.numbers.constraints import MAX_FORMULA_COLUMNS, RegressionConstraints
from skswarm.rules.swarm.lists.numbers.moments import block_histograms, decided_rows, rule_moments
from skswarm.rules.swarm.lists.numbers.objective import (
    Formula,
    Objective,
    fit,
    list_costs,
    n_moments,
)
from skswarm.rules.swarm.lists.numbers.pricing import priced
from skswarm.rules.swarm.lists.numbers.rounding import short_bounds, short_formula, target_edges
from skswarm.rules.swarm.lists.numbers.scales import Scales
from skswarm.rules.swarm.lists.numbers.shrinking import surrounding_means
from skswarm.rules.swarm.lists.numbers.support import moments_on, supported_fields
from skswarm.rules.swarm.lists.numbers.walk import walk
from skswarm.rules.swarm.lists.task import Task
from skswarm.rules.training import RegressionData

# These were tuned on the five UCI sets of benchmarks/regression.py.
# Formulas cost more to fit than constants, and need fewer rules.
_MAX_SAMPLE_ROWS, _MAX_LINEAR_SAMPLE_ROWS = 2**15, 2**14
# The precisions of the priors, in standard units.
_INTERCEPT_RIDGE, _TERM_RIDGE = 0.4, 4.0
# Luck buys more where the target varies more, so a rule pays these nats by its own variance.
_RULE_OPTIMISM, _TERM_OPTIMISM = 7.0, 2.0
# An ant's evaluations in an iteration: so many, and so many more for each root of a row.
_LEAST_EVALS, _EVALS_PER_ROOT = 100, 4
# Polishing ends after so much work for each row: a list counts its rules, and the moments of one.
_POLISHING_WORK = 60_000
# A rule explains its extreme targets if they are so many, and this share of its rows.
_LEAST_EXTREMES, _COMMON = 3, 0.1


class RegressionTask(Task):
    """A rule's sums are moments: of the one, the columns that formulas may use, and the target."""

    data: RegressionData
    constraints: RegressionConstraints
    _bounds_extremes = True

    def __init__(self, data: RegressionData, constraints: RegressionConstraints) -> None:
        self.data, self.constraints = data, constraints
        usable = constraints.usable if constraints.max_terms else []
        self.numeric = [column for column in usable if column.kind == "numeric"]
        self.max_sample_rows = _MAX_LINEAR_SAMPLE_ROWS if self.numeric else _MAX_SAMPLE_ROWS

    def seeds(self, seed: np.random.SeedSequence) -> list[np.random.SeedSequence]:
        sample_seed, search_seed = seed.spawn(2)
        return [sample_seed, *search_seed.spawn(3)]

    def sample_objective(self, blocks: AnyBlocks, sample: Sample) -> Objective:
        """Before the noise is known."""
        constraints, block, row_weight = self.constraints, sample.block, float(sample.row_weight[0])
        self.scales = scales = Scales.of(blocks)
        self.is_constant = scales.lowest == scales.highest
        # The places among `numeric` that formulas may use. `table_objective` narrows them.
        self._columns = _promising_columns(scales.fields(block, list(range(len(self.numeric)))))
        if self._bounds_extremes:
            self.scales = scales = scales.bounding_extremes(block, self._columns)
        self._block, self._fields = block, scales.fields(block, self._columns)
        ant = partial(regression_ant, row_products(self._fields))
        self.kernels = ObjectiveKernels(ant, load, walk, list_cost)
        self._likelihood_weight = weight = self._evidence_of(row_weight)
        self.n_evals = _LEAST_EVALS + int(
            _EVALS_PER_ROOT * math.sqrt(self._fields.shape[1] * weight)
        )

        bounds = np.array(constraints.later_range(constraints.n_kept))
        floor, ceiling = ((bounds - scales.centre[-1]) / scales.spread[-1]).tolist()
        signs = [constraints.monotone.get(self.numeric[c].name, 0) for c in self._columns]
        return Objective(
            row_weight=row_weight,
            likelihood_weight=weight,
            noise=1.0,
            ridge=np.array([_INTERCEPT_RIDGE, *[_TERM_RIDGE] * len(signs)]),
            rule_optimism=_RULE_OPTIMISM,
            term_optimism=_TERM_OPTIMISM,
            term_price=np.full(1 + len(signs), math.log(2 + len(self.numeric))),
            max_terms=int(min(constraints.max_terms, len(signs))),
            signs=np.array([0, *signs]),
            violation_cost=violation_cost(constraints),
            n_kept=constraints.n_kept,
            floor=floor,
            ceiling=ceiling,
        )

    def _evidence_of(self, row_weight: float) -> float:
        """However many rows a drawn one stands for, it is one observation at most."""
        return min(1.0, float(self.data.reliability) * row_weight)

    def priced(
        self, problem: Problem, complexity: float, seed: np.random.SeedSequence, monitor: Monitor
    ) -> Problem:
        def rows_of(tour: Tour) -> Iterator[np.ndarray]:
            batch = Batch.of([tour.antecedents()])
            return decided_rows(problem.graph.n_bins, self.scales, batch, self._block)

        return priced(problem, self.kernels, self._fields, rows_of, complexity, seed, monitor)

    def most_typical(
        self, problem: Problem, near: list[Tour], seed: np.random.SeedSequence
    ) -> Tour:
        return most_typical(problem, self._fields, near, seed)

    def table_objective(self, blocks: AnyBlocks, problem: Problem, tour: Tour) -> BatchObjective:
        """Each formula chooses its terms again, among the columns that the tour's formulas use."""
        used, formula = {0}, Formula.of(problem.objective)
        for moments in tour.counts:
            fit(problem.objective, moments, formula)
            used.update(formula.fields[: formula.size[0]].tolist())
        fields, self._n_bins = sorted(used), problem.graph.n_bins
        self._columns = [self._columns[field - 1] for field in fields[1:]]
        self._objective = objective = problem.objective.for_rows_of(1.0).on_fields(fields)
        self._known: dict[Hashable, ValueConsequent] = {}
        moments_of = partial(rule_moments, blocks, self._n_bins, self.scales, self._columns)
        budget, width, space = _POLISHING_WORK, n_moments(objective), Formula.of(objective)

        def fill_costs(batch: Batch, rules: np.ndarray, costs: np.ndarray) -> None:
            nonlocal budget
            starts, limits = batch.list_starts, problem.limits
            # The few lists that combine a round's best edits are always evaluated.
            if budget > 0 or len(starts) - 1 <= len(tour.lengths):
                budget -= len(rules) + (len(starts) - 1) * width
                list_costs(objective, limits, starts, moments_of(batch), rules, space, costs)

        return BatchObjective(problem.graph, width, moments_of, fill_costs)

    def consequents(
        self,
        blocks: AnyBlocks,
        antecedents: list[Antecedent],
        conditions: list[tuple[Condition, ...]],
        sums: np.ndarray,
    ) -> list[ValueConsequent]:
        batch = Batch.of([antecedents])
        sums = self._with_explained_extremes(blocks, batch, sums)
        found = (
            self._formulas(blocks, batch, sums) if self._columns else self._constants(batch, sums)
        )
        return self.constraints.enforced(conditions, found)

    def _with_explained_extremes(
        self, blocks: AnyBlocks, batch: Batch, sums: np.ndarray
    ) -> np.ndarray:
        """A rule in which extreme targets are common is fitted to them as they are."""
        if not self.scales.bounds:
            return sums
        scales = self.scales._replace(bounds=None)
        is_extreme = scales.fields(self._block, [])[-1] != self._fields[-1]
        masks = decided_rows(self._n_bins, scales, batch, self._block)
        explains = [is_extreme[m].sum() >= max(_LEAST_EXTREMES, _COMMON * m.sum()) for m in masks]
        if not any(explains):
            return sums
        unbounded = rule_moments(blocks, self._n_bins, scales, self._columns, batch)
        return np.where(np.c_[explains], unbounded, sums)

    def _constants(self, batch: Batch, sums: np.ndarray) -> list[ValueConsequent]:
        """The lists of one fit share most of their rules."""
        keys = list(zip(map(tuple, sums.tolist()), self._shrinks_towards(batch), strict=True))
        for moments, mean in set(keys) - self._known.keys():
            value, _ = short_formula(self._objective, self.scales, [], np.array(moments), mean)
            self._known[moments, mean] = ValueConsequent(value)
        return [self._known[key] for key in keys]

    def _shrinks_towards(self, batch: Batch) -> list[float | None]:
        return list(surrounding_means(self._n_bins, batch, self._block, self._fields[-1]))

    def _formulas(self, blocks: AnyBlocks, batch: Batch, sums: np.ndarray) -> list[ValueConsequent]:
        scales, edges, found = self.scales, target_edges(self.scales), []
        sample = scales.fields(self._block, self._columns).T
        masks = decided_rows(self._n_bins, scales, batch, self._block)
        histograms = blocks.total(partial(block_histograms, self._n_bins, scales, edges, batch))
        for moments, mask, histogram in zip(sums, masks, histograms, strict=True):
            # A fit's several lists share most of their rules.
            if (then := self._known.get(key := moments.tobytes())) is None:
                then = self._known[key] = self._formula(moments, sample, mask)
            bounds = short_bounds(scales, edges, histogram) if then.terms else None
            found.append(replace(then, bounds=bounds))
        return found

    def _formula(
        self, moments: np.ndarray, sample: np.ndarray, mask: np.ndarray
    ) -> ValueConsequent:
        """Without the terms that rest on a few of the sample's rows."""
        fields = supported_fields(self._objective, moments, sample, mask, self._likelihood_weight)
        columns = [self._columns[field - 1] for field in fields[1:]]
        objective, moments = self._objective.on_fields(fields), moments_on(moments, fields)
        intercept, slopes = short_formula(objective, self.scales, columns, moments)
        terms = [LinearTerm(self.numeric[c], slopes[c], self.scales.centre[c]) for c in slopes]
        return ValueConsequent(intercept, tuple(terms))


def _promising_columns(fields: np.ndarray) -> list[int]:
    """The numbers that formulas may use: in a wide table, the first of a forward selection."""
    if len(fields) - 2 <= MAX_FORMULA_COLUMNS:
        return list(range(len(fields) - 2))
    rest = fields[1:] - fields[1:].mean(axis=1, keepdims=True)
    chosen: list[int] = []
    for _ in range(MAX_FORMULA_COLUMNS):
        # The one is a ridge: a column of which little is left cannot gain by it.
        squares = np.einsum("ij,ij->i", rest[:-1], rest[:-1]) + 1.0
        gains = np.einsum("ij,j->i", rest[:-1], rest[-1]) ** 2 / squares
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        best = rest[chosen[-1]].copy()
        rest -= np.outer(np.einsum("ij,j->i", rest, best) / squares[chosen[-1]], best)
    return sorted(chosen)
