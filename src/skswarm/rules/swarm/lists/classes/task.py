"""The search for class rules: the scale of its objective, its prices and its consequents."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from skswarm.core.data.sampling import Sample
from skswarm.core.progress import Monitor
from skswarm.distributed.binning import AnyBlocks
from skswarm.rules.index.counting import Batch, class_counts
from skswarm.rules.index.terms import Antecedent, rule_price
from skswarm.rules.list_constraints import ClassListConstraints
from skswarm.rules.model.conditions import Condition
from skswarm.rules.model.consequents import ClassConsequent, class_consequents
from skswarm.rules.swarm.lists.classes.ant import list_cost, load
from skswarm.rules.swarm.lists.classes.consensus import most_typical
from skswarm.rules.swarm.lists.classes.objective import Objective, list_costs
from skswarm.rules.swarm.lists.classes.walk import walk
from skswarm.rules.swarm.lists.colony.ant import Problem, new_ant
from skswarm.rules.swarm.lists.colony.colony import ObjectiveKernels, Scout
from skswarm.rules.swarm.lists.colony.monotone import violation_cost
from skswarm.rules.swarm.lists.colony.polishing import BatchObjective
from skswarm.rules.swarm.lists.colony.pruning import Strict
from skswarm.rules.swarm.lists.colony.tour import Tour
from skswarm.rules.swarm.lists.task import Task
from skswarm.rules.training import ClassificationData

# These were tuned on the UCI sets of benchmarks/rule_accuracy.py, and not on its KEEL sets.
# In nats, as is the code length.
_ERROR_COST = 2.5
# A column pays so many times the logarithm of a list's conditions beyond a few.
_COLUMN_PRICE, _FEW = 1.5, 3
# Strict prices rise between these shares of the full ones, as the noisiest rule's nats do.
_STRICT_SHARES, _NOISE_NATS = (0.4, 0.75), (20, 80)
# For each class beyond the first, the nats by which the scout's list must beat the colony's.
_SCOUT_MARGIN = 3.0
# In pure noise, each condition adds so many rows of the table's mix to a rule's stated rates.
_LUCK_ROWS = 3.0
_HIDDEN_NATS = 4.0  # by each condition: about what it costs to name one
# A scout that shortens the labels' code by less than about this share has found weak structure.
_SCOUT_EVALS, _WEAK = 600, 0.08
# A table needs no teacher if the scout's list leaves less than this share of the labels' code.
_CRISP = 0.4
# Prices grow with this power of the labels' information, and are unscaled at so many nats.
_PRICE_EXPONENT, _REFERENCE_NATS = 0.21, 280
# An ant's evaluations in an iteration: so many, and so many more for each root of a nat.
_LEAST_EVALS, _EVALS_PER_ROOT = 100, 5


class Scouted(NamedTuple):
    saving: float  # in nats
    n_conditions: int


class ClassificationTask(Task):
    """A rule's sums are its class counts."""

    data: ClassificationData
    constraints: ClassListConstraints

    def __init__(
        self,
        data: ClassificationData,
        constraints: ClassListConstraints,
        find_teacher: Callable[[Scouted, Monitor], Task | None] | None = None,
    ) -> None:
        """``find_teacher`` is told how a scout did, which a teacher has to beat."""
        self.data, self.constraints, self._find_teacher = data, constraints, find_teacher
        self._scouted: tuple[Tour, Tour] | None = None
        self._strict: Strict | None = None
        self._naming_price = 1.0  # of the first column's conditions
        self.kernels = ObjectiveKernels(new_ant, load, walk, list_cost)
        self.n_evals = _LEAST_EVALS + int(_EVALS_PER_ROOT * data.information**0.5)
        self.is_constant = not data.information

    def seeds(self, seed: np.random.SeedSequence) -> list[np.random.SeedSequence]:
        return seed.spawn(4)

    def sample_objective(self, blocks: AnyBlocks, sample: Sample) -> Objective:
        totals, class_weight = self.data.class_totals, self.data.class_weight
        # A class weight makes errors dearer, but it is no evidence: scale as Kish's effective size.
        error_weight = class_weight * (totals @ class_weight) / (totals @ class_weight**2)
        floor, ceiling = self.constraints.rate_bounds(class_weight)
        prior = 1 / np.count_nonzero(totals)
        return Objective(
            row_weight=np.ones(len(totals)),
            likelihood_weight=np.full(len(totals), self.data.likelihood_weight),
            error_cost=_ERROR_COST * self.data.likelihood_weight * error_weight,
            prior=prior,
            log_gamma_prior=math.lgamma(prior),
            positive_share=float(totals[-1] / totals.sum()),
            violation_cost=violation_cost(self.constraints),
            n_kept=self.constraints.n_kept,
            rate_floor=floor,
            rate_ceiling=ceiling,
        ).for_rows_of(np.where(sample.row_weight > 0, sample.row_weight, 1.0))

    def _scout(self, problem: Problem, seed: np.random.SeedSequence) -> tuple[Tour, Tour]:
        """The empty list, and what a scout makes of it by description length alone."""
        if self._scouted is None:
            objective = problem.objective._replace(error_cost=0 * problem.objective.error_cost)
            strict = problem._replace(objective=objective)
            self._scouted = Scout(self.kernels, strict, seed).walk(strict, _SCOUT_EVALS)
        return self._scouted

    def taught(
        self, problem: Problem, seed: np.random.SeedSequence, monitor: Monitor
    ) -> Task | None:
        if self._find_teacher is None:
            return None
        empty, found = self._scout(problem, seed)
        graph, rules = problem.graph, zip(found.terms, found.lengths, strict=True)
        code_length = found.cost - sum(rule_price(graph, *rule) for rule in rules)
        if code_length < _CRISP * empty.cost:
            return None
        return self._find_teacher(Scouted(empty.cost - found.cost, found.lengths.sum()), monitor)

    def priced(
        self, problem: Problem, complexity: float, seed: np.random.SeedSequence, monitor: Monitor
    ) -> Problem:
        """Scale the costs of errors, and the prices: so far, the nats that name each condition.

        At full prices and without errors, the objective is a description length, which finds no
        rule in noise. Real tables are predicted better at half those prices and with errors
        counted, so the objective moves that way as far as a scout finds structure. Prices then grow
        with the errors at stake, which are few if a class is rare, and slowly with the labels'
        information: many rows would support more rules than anyone reads.
        """
        if monitor.stop_reason == "converged":
            return problem
        self._strict = self._at_strict_prices(problem, seed, complexity)
        objective, nats = problem.objective, max(1.0, self.data.information)
        empty, found = self._scout(problem, seed)
        trust = 1 - math.exp(-max(0.0, 1 - found.cost / empty.cost) / _WEAK)
        error_cost = trust * objective.error_cost
        at_stake = empty.counts[0] * error_cost
        errors = float(at_stake.sum() - at_stake.max())
        size_factor = (nats / _REFERENCE_NATS) ** _PRICE_EXPONENT
        unit = (1 - trust / 2) * (1 + errors / nats) * size_factor / complexity
        graph = problem.graph.with_prices_times(unit)
        return problem._replace(graph=graph, objective=objective._replace(error_cost=error_cost))

    def most_typical(
        self, problem: Problem, near: list[Tour], seed: np.random.SeedSequence
    ) -> Tour:
        return most_typical(problem, near, seed)

    def _at_strict_prices(
        self, problem: Problem, seed: np.random.SeedSequence, complexity: float
    ) -> Strict:
        """Description length alone. Prices are highest where a rule holds much noise."""
        objective, self._naming_price = problem.objective, problem.graph.price[0]
        found = self._scout(problem, seed)[1]
        counts = found.counts * objective.likelihood_weight
        sizes = np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
        noise = (sizes * entr(counts / sizes)).sum(axis=1).max()
        share = np.interp(noise, _NOISE_NATS, _STRICT_SHARES)
        strict = problem._replace(
            graph=problem.graph.with_prices_times(share / complexity),
            objective=objective._replace(error_cost=0 * objective.error_cost),
        )
        margin = _SCOUT_MARGIN * (np.count_nonzero(self.data.class_totals) - 1)
        return Strict(strict, None if problem.limits.n_fixed else found.antecedents(), margin)

    def strict(self) -> Strict | None:
        return self._strict

    def column_price(self, problem: Problem, antecedents: list[Antecedent]) -> float:
        unit = problem.graph.price[0] / self._naming_price
        return _COLUMN_PRICE * unit * math.log(max(1, sum(map(len, antecedents)) / _FEW))

    def table_objective(self, blocks: AnyBlocks, problem: Problem, tour: Tour) -> BatchObjective:
        n_classes, limits = len(blocks.class_totals), problem.limits
        objective = problem.objective.for_rows_of(np.ones(n_classes))
        counts_of = partial(class_counts, blocks, problem.graph.n_bins)

        def fill_costs(batch: Batch, rules: np.ndarray, costs: np.ndarray) -> None:
            list_costs(objective, limits, batch.list_starts, counts_of(batch), rules, costs)

        return BatchObjective(problem.graph, n_classes, counts_of, fill_costs)

    def consequents(
        self,
        blocks: AnyBlocks,
        antecedents: list[Antecedent],
        conditions: list[tuple[Condition, ...]],
        sums: np.ndarray,
    ) -> Sequence[ClassConsequent]:
        rates, predictions = self.rates_and_decisions(antecedents, sums)
        kept = slice(self.constraints.n_kept)  # No search chose their rows.
        rates[kept] = self.data.probabilities(sums)[kept]
        rates, predictions = self.constraints.enforce(conditions, rates, predictions)
        return class_consequents(rates, sums, predictions)

    def rates_and_decisions(
        self, antecedents: list[Antecedent], sums: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The search chose each rule's rows, so their rates are shrunk towards the table's: the
        more, the more conditions it had to choose, and the noisier the labels are."""
        totals = sums.sum(axis=0, keepdims=True)
        noise = _impurity(sums) / max(_impurity(totals), 1e-300)
        lengths = np.array([*map(len, antecedents), 0])
        # In a small table, a few conditions can hide much of the noise.
        noise = min(1.0, noise + _HIDDEN_NATS * lengths.sum() / max(1.0, self.data.information))
        n_rows = _LUCK_ROWS * noise * lengths[:, None] / self.data.reliability
        counts = sums + n_rows * totals / totals.sum()
        return self.data.probabilities(counts), self.data.decisions(counts)


def _impurity(counts: np.ndarray) -> float:
    """Gini's, summed over the rows."""
    sizes = counts.sum(axis=1)
    return max(0.0, float((sizes - (counts**2).sum(axis=1) / np.maximum(sizes, 1e-300)).sum()))
