"""The rule learner that is built from parts, and the base of its presets."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar

import numpy as np

from skswarm.core.jit.random import root_seed
from skswarm.core.jit.threads import thread_map
from skswarm.core.parameters import Allowed, check_parameters, optional, whole
from skswarm.core.progress import Monitor
from skswarm.rules.base import MAX_RULES, BaseRuleClassifier, as_rows
from skswarm.rules.model.base import Rule
from skswarm.rules.model.consequents import class_consequents
from skswarm.rules.model.rule_list import RuleList
from skswarm.rules.model.rule_set import RuleSet
from skswarm.rules.parameters import ClassifierParameters
from skswarm.rules.parts.assembly import assemble
from skswarm.rules.parts.covering.stopping import ROWS_OR_SHARE
from skswarm.rules.parts.kernels.binned import BinnedTable, scaled_weights
from skswarm.rules.parts.measures.heuristics import NoHeuristic
from skswarm.rules.parts.measures.qualities import as_quality
from skswarm.rules.parts.measures.user_functions import reporting_failures
from skswarm.rules.parts.monitor import MiningMonitor
from skswarm.rules.parts.protocol import Parts, Run, SearchResult
from skswarm.rules.training import ClassificationData

MAX_TERMS = 128
_LEAST_CELLS_FOR_THREADS = 100_000
_ROUNDING = 1e-9


@dataclass(kw_only=True, eq=False, repr=False)
class RuleMiner(ClassifierParameters, BaseRuleClassifier):
    """A rule learner made of parts from :mod:`skswarm.rules.parts`.

    A part that is None is chosen to suit the others; with none given, this is Ant-Miner as MYRA
    runs it. Parts that do not fit together are refused before the data is read.

    Parameters
    ----------
    strategy : optional
        How rules make a model: ``SequentialCovering``, ``PerClass`` or ``WholeList``.
    search : optional
        How a rule is found, with its number of ants or particles and its iterations.
    graph : optional
        What ants walk on.
    heuristic : part or callable, optional
        A function takes ``(counts, label)``: the class counts of a term's rows, and the index of
        the rule's class or, while that is open, of their majority. Numba compiles it.
    quality : part or callable, optional
        A function takes ``(tp, fp, fn, tn)``, and higher is better. Numba compiles it.
    pruner, discretizer, stopping : optional
    pheromone : skswarm.optimize.PheromonePolicy, optional
    local_search : optional
        ``HillClimbing`` improves the best rule of each search. By default there is none.
    min_samples_rule : int or float, default=10
        The fewest rows, by weight, that a rule must cover; below one, a share of the table.
    max_rules : int, optional
        The most rules, counting the default rule. There are never more than 500.
    max_rule_length : int, optional
        The most terms in a rule, and never more than 128. An interval is one term, although it
        prints as two conditions.
    costs, class_weight, weights_are_counts, categorical_features, max_time, random_state, verbose
        As for :class:`SwarmRuleClassifier`.
    callback : callable, optional
        Called after each iteration of each search, with an object that has ``iteration``,
        ``max_iter``, ``best``, ``n_evals`` and ``seconds``. Returning True ends the fit.
    n_jobs : int, default=-1
        Threads for binning a large table, and for searches that use them.

    Attributes
    ----------
    rules_ : RuleList or RuleSet
    classes_ : ndarray
    columns_ : tuple of Column
    history_ : ndarray
        The best quality so far after each iteration, of one search after another.
    pheromone_ : ndarray of shape (len(rules_) - 1, n_features_in_)
        From a colony: the share of the pheromone on each column, as each rule's search ended.
    n_iter_, n_evals_ : int
        Of all the searches together.
    stop_reason_ : {"converged", "max_iter", "max_time", "callback"}
        "max_iter" if any search ran out of iterations.
    """

    _PARAMETERS: ClassVar = {"max_rules": optional(whole(1)), "max_rule_length": optional(whole(1))}

    strategy: Any = None
    search: Any = None
    graph: Any = None
    heuristic: Any = None
    quality: Any = None
    pruner: Any = None
    pheromone: Any = None
    discretizer: Any = None
    stopping: Any = None
    local_search: Any = None
    min_samples_rule: float = 10
    max_rules: int | None = None
    max_rule_length: int | None = None

    def _assembled(self) -> Parts:
        return assemble({name: getattr(self, name) for name in Parts._fields})

    def _check_parameters(self) -> None:
        super()._check_parameters()
        self._assembled()

    def _monitor(self) -> Monitor:
        return MiningMonitor(self.max_time, self.callback, self.verbose)

    def _learn(
        self, data: ClassificationData, classes: np.ndarray, target: str | None, monitor: Monitor
    ) -> RuleList:
        return self._mine(self, data, classes, target, monitor)

    @reporting_failures()
    def _mine(
        self,
        owner: Any,
        data: ClassificationData,
        classes: np.ndarray,
        target: str | None,
        monitor: Any,
    ) -> RuleList:
        """The model. What else the search leaves is set on ``owner``."""
        parts, seed = self._assembled(), root_seed(self.random_state)
        n_columns = len(data.table.columns)
        large = len(data.table) * n_columns >= _LEAST_CELLS_FOR_THREADS
        with thread_map(self.n_jobs if large else 1) as map_, monitor.interruptible():
            table = BinnedTable(data, parts.discretizer.bins, seed.spawn(1)[0], map_)
            run = Run(
                data,
                classes,
                table,
                parts,
                quality=parts.quality.measure(),
                pruning=as_quality(parts.pruner.quality or parts.quality).measure(),
                heuristic=(parts.heuristic or NoHeuristic()).address(),
                min_size=as_rows(self.min_samples_rule, data.class_totals.sum()) * (1 - _ROUNDING),
                max_rules=int(min(self.max_rules or MAX_RULES, MAX_RULES)) - 1,
                max_length=int(min(self.max_rule_length or MAX_TERMS, MAX_TERMS, 2 * n_columns)),
                monitor=monitor,
                seed=seed,
                map=map_,
                training=table.everyone,
            )
            if (held_out := parts.stopping.hold_out(run)) is not None:
                run.training, run.validation = table.everyone & ~held_out, held_out
            result = parts.strategy.mine(run)
        model, pheromone = _rule_model(run, result, target)
        vars(owner).pop("pheromone_", None)
        is_colony = parts.pheromone or parts.graph or parts.search.has_pheromone
        if is_colony or any(r.pheromone is not None for r in result.rules):
            owner.pheromone_ = pheromone
        vars(owner).update(run.attributes)
        return model


class Preset(ClassifierParameters, BaseRuleClassifier):
    """A named learner: flat parameters, and ``_parts``, which turns them into parts.

    Its parameters that are named as one of ``RuleMiner``'s, but for the parts, are passed on.
    """

    _PARAMETERS: ClassVar[Mapping[str, Allowed]] = {"max_uncovered": ROWS_OR_SHARE}

    def to_miner(self) -> RuleMiner:
        """The unfitted :class:`RuleMiner` that learns the same rules, so a part can be swapped."""
        names = {field.name for field in fields(RuleMiner)} - set(Parts._fields)
        shared = {name: getattr(self, name) for name in names if hasattr(self, name)}
        return RuleMiner(**shared | self._parts())

    def _parts(self) -> dict[str, Any]:
        """Arguments for ``RuleMiner``."""
        raise NotImplementedError

    def _check_parameters(self) -> None:
        super()._check_parameters()
        miner = self.to_miner()
        check_parameters(miner, miner._PARAMETERS)
        miner._assembled()

    def _monitor(self) -> Monitor:
        return MiningMonitor(self.max_time, self.callback, self.verbose)

    def _learn(
        self, data: ClassificationData, classes: np.ndarray, target: str | None, monitor: Monitor
    ) -> RuleList:
        return self.to_miner()._mine(self, data, classes, target, monitor)


def _rule_model(run: Run, result: SearchResult, target: str | None) -> tuple[RuleList, np.ndarray]:
    """The model, and each of its rules' pheromone by column.

    Rules keep the classes that the search gave them, and are counted on the whole table.
    """
    data, n_classes = run.data, len(run.classes)
    antecedents = [*(run.table.conditions(rule.terms) for rule in result.rules), ()]
    labels = [*(rule.label for rule in result.rules), result.default]
    counts, undecided = np.zeros((len(labels), n_classes)), np.ones(len(data.table), bool)
    for row, conditions in zip(counts, antecedents, strict=True):
        covered = undecided.copy() if result.ordered or not conditions else np.ones_like(undecided)
        for condition in conditions:
            covered &= condition.holds(data.table)
        undecided &= ~covered
        weights = None if data.weights is None else data.weights[covered]
        row[:] = np.bincount(data.labels[covered], weights, n_classes)
    if result.ordered:
        rates = data.probabilities(counts)
    else:  # Laplace's estimate, which settles conflicts in the papers
        tilt = scaled_weights(data.without_costs(data.class_weight), data.class_totals)
        weighted = counts * tilt + (data.class_totals > 0)
        rates = weighted / weighted.sum(axis=1, keepdims=True)
    consequents = class_consequents(rates, counts, labels)
    rules = list(map(Rule, antecedents, consequents))
    if result.ordered:
        model = RuleList(rules, run.classes, target)
    else:
        model = RuleSet(rules, run.classes, target, data.costs)
    # A set sorts its rules.
    trails = {id(rule): found.pheromone for rule, found in zip(rules, result.rules, strict=False)}
    pheromone = np.zeros((len(result.rules), len(run.table.bins)))
    for row, rule in zip(pheromone, model, strict=False):
        if trails[id(rule)] is not None:
            row[:] = trails[id(rule)]
    return model, pheromone
