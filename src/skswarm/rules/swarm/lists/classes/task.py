"""The search for class rules: the scale of its objective, its prices and its consequents."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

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
from skswarm.rules.swarm.lists.colony.tour import Tour
from skswarm.rules.swarm.lists.search import Task
from skswarm.rules.training import ClassificationData

# These were tuned on the UCI sets of benchmarks/rule_accuracy.py, and not on its KEEL sets.
# In nats, as is the code length.
_ERROR_COST = 2.5
_COLUMN_PRICE = 1.5
# A scout that shortens the labels' code by less than about this share has found weak structure.
_SCOUT_EVALS, _WEAK = 600, 0.08
# A table needs no teacher if the scout's list leaves less than this share of the labels' code.
_CRISP = 0.4
# Prices grow with this power of the labels' information, and are unscaled at so many nats.
_PRICE_EXPONENT, _REFERENCE_NATS = 0.21, 280
# An ant's evaluations in an iteration: so many, and so many more for each root of a nat.
_LEAST_EVALS, _EVALS_PER_ROOT = 100, 5


class ClassificationTask(Task):
    """A rule's sums are its class counts."""

    data: ClassificationData
    constraints: ClassListConstraints

    def __init__(
        self,
        data: ClassificationData,
        constraints: ClassListConstraints,
        find_teacher: Callable[[float, Monitor], Task | None] | None = None,
    ) -> None:
        """``find_teacher`` is told the nats that a scout's list saves, which it has to beat."""
        self.data, self.constraints, self._find_teacher = data, constraints, find_teacher
        self._scouted: tuple[Tour, Tour] | None = None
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
        return self._find_teacher(empty.cost - found.cost, monitor)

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
        objective, nats = problem.objective, max(1.0, self.data.information)
        empty, found = self._scout(problem, seed)
        trust = 1 - math.exp(-max(0.0, 1 - found.cost / empty.cost) / _WEAK)
        error_cost = trust * objective.error_cost
        at_stake = empty.counts[0] * error_cost
        errors = float(at_stake.sum() - at_stake.max())
        size_factor = (nats / _REFERENCE_NATS) ** _PRICE_EXPONENT
        unit = (1 - trust / 2) * (1 + errors / nats) * size_factor / complexity
        self._unit = unit
        graph = problem.graph.with_prices_times(unit)
        return problem._replace(graph=graph, objective=objective._replace(error_cost=error_cost))

    def most_typical(
        self, problem: Problem, near: list[Tour], seed: np.random.SeedSequence
    ) -> Tour:
        return most_typical(problem, near, seed)

    def column_price(self, problem: Problem, antecedents: list[Antecedent]) -> float:
        return _COLUMN_PRICE * self._unit * math.log(1 + sum(map(len, antecedents)))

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
        rates, predictions = self.constraints.enforce(conditions, rates, predictions)
        return class_consequents(rates, sums, predictions)

    def rates_and_decisions(
        self, antecedents: list[Antecedent], sums: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        return self.data.probabilities(sums), self.data.decisions(sums)
