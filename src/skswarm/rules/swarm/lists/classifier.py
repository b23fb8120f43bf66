"""The default rule learner: an ant colony that searches whole rule lists."""

import math
import warnings
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from skswarm.core.data.table import Table
from skswarm.core.data.validation import prediction_table, refuse_above, target_name, training_table
from skswarm.core.fitting import unchanged_on_failure
from skswarm.core.jit.random import root_seed
from skswarm.core.parameters import of_type, optional, whole
from skswarm.core.progress import Monitor
from skswarm.rules.base import MAX_CLASSES, MAX_COLUMNS, BaseRuleClassifier
from skswarm.rules.derivation import extended
from skswarm.rules.fit_profiles import profiled
from skswarm.rules.formats.derived import DerivedColumn, source_columns
from skswarm.rules.list_constraints import ClassListConstraints
from skswarm.rules.model.base import Rule
from skswarm.rules.model.conditions import format_conditions
from skswarm.rules.model.rule_list import RuleList
from skswarm.rules.parameters import ClassifierParameters
from skswarm.rules.swarm.contrary import warn_of_contrary_data
from skswarm.rules.swarm.lists.classes.scorecard_teacher import taught_by_scorecard
from skswarm.rules.swarm.lists.classes.task import ClassificationTask
from skswarm.rules.swarm.lists.classes.taught import ExplainingTask
from skswarm.rules.swarm.lists.colony.condition_pheromone import ConditionPheromone
from skswarm.rules.swarm.lists.parameters import LIST_PARAMETERS, ListParameters, documented
from skswarm.rules.swarm.lists.search import SearchResult, search_list
from skswarm.rules.swarm.lists.streams.memory import MAX_MEMORY, Memory
from skswarm.rules.swarm.lists.streams.state import Stream, resuming, with_classes
from skswarm.rules.swarm.lists.task import Task
from skswarm.rules.swarm.lists.teachers import Teacher, check_teacher, teacher_seed
from skswarm.rules.swarm.resampling import note_stability
from skswarm.rules.training import ClassificationData, allowing_for_copies

# A stream's search gets this share of the iterations when most of its rows were searched before.
# If no scorecard taught the present list, it also tries one only so often: that doubles its time.
_ROUTINE_SHARE = 0.25


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class SwarmRuleClassifier(ListParameters, ClassifierParameters, BaseRuleClassifier):
    """A short, ordered list of if-then rules, found by an ant colony with local search.

    Each ant holds a whole list. It builds new rules along a pheromone trail that the colony
    shares, and revises its rules by local search. Lists are judged as a whole, by the code length
    of the labels, their errors and a price for each condition. This combines the parts that
    Martens, Baesens and Fawcett (2011, "Editorial survey: swarm intelligence for data mining",
    sections 5.1.1, 5.2.3 and 5.3.1) call for; it is not one published algorithm.

    Parameters
    ----------
    complexity : float, default=1.0
        Higher allows longer lists: the price of a condition is divided by it.
    {limits}
    min_samples_rule : int or float, default=2
        The fewest rows, by weight, that a rule must decide; a float below one is a share of the
        table. It binds neither the default rule nor kept ones.
    costs : dict, optional
        The cost of misjudging a row of each class, such as ``{"bad": 10}``; the others cost 1.
        Each rule predicts the class that costs least, and its probabilities stay rates.
    class_weight : dict or "balanced", optional
        A weight for each class. It weighs errors as ``costs`` does, and tilts probabilities too.
    pos_label : optional
        Of two classes, the one whose probability each rule prints. By default it is the costlier,
        or else the rarer. It changes no prediction.
    teacher : "auto", None or a fitted classifier, default="auto"
        The model that labels rows drawn round the table. "auto" takes a scorecard where that
        describes the labels as briefly as a list, and the list learns from both kinds of row.
        With a model of yours, the rules explain its predictions; cloning leaves it fitted.
    {reading}
    monotonic_cst : dict or list of int, optional
        For two classes: 1 where a higher value of the column may never lower the probability of
        ``classes_[1]``, -1 where it may never raise it, and 0 for no constraint. A warning says
        when the data runs against a sign.
    monotonic_mode : {"hard", "soft"}, default="hard"
        A hard constraint holds for the whole list. A soft one yields to strong evidence.
    {relations}
    forbidden_columns : list of str, int or bool, optional
        Columns that no rule may use.
    forbidden_conditions : list of str, optional
        Such as ``"age > 60"``, which also forbids the higher lower bounds on age, or
        ``"job == cook"``, which forbids every condition on job that names or admits a cook.
    initial_rules : str or RuleList, optional
        Rules for the search to start from. A default rule among them is ignored.
    keep_initial_rules : bool, default=False
        Keep those rules at the top, with their order, conditions and classes, and learn the rest.
    memory_size : int, default=10_000
        The most rows that ``partial_fit`` remembers. ``fit`` keeps none.
    {colony}

    Attributes
    ----------
    rules_ : RuleList
    classes_ : ndarray
    {attributes}
    teacher_ : ClassScorecard, your model, or None
    fidelity_ : float or None
        The share of new generated rows on which the list predicts what its teacher does.
    pheromone_ : ndarray of shape (n_classes, n_features_in_)
        The pheromone on each column's conditions, for the rules of each class.
    n_iter_, n_evals_ : int
    stop_reason_ : {"max_iter", "max_time", "callback", "converged"}
        "converged" means that there was nothing to search, as with a single class.
    n_samples_seen_, n_remembered_, n_drifts_ : int
        The rows that ``partial_fit`` was given, those that it holds, and the drifts that it found.

    Examples
    --------
    >>> from skswarm.rules import SwarmRuleClassifier
    >>> X = [[age] for age in range(20, 60)]
    >>> y = ["young" if age < 35 else "old" for [age] in X]
    >>> model = SwarmRuleClassifier(random_state=0).fit(X, y)
    >>> model.rules_.n_conditions, model.predict([[30], [50]]).tolist()
    (1, ['young', 'old'])
    """

    initial_rules: RuleList | str | None = None
    pos_label: Any = None
    memory_size: int = 10_000

    _TAKES_PARTITIONS = True
    _LEARNED = ("_stream",)
    _PARAMETERS: ClassVar = {
        **LIST_PARAMETERS,
        "initial_rules": optional(of_type("rule text or a RuleList", str, RuleList)),
        "memory_size": whole(1, MAX_MEMORY),
    }

    @unchanged_on_failure
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Go on learning from the next batch of a stream, which may follow a ``fit``.

        New classes and categories may appear at any time; ``classes`` names some in advance. A
        batch that is refused leaves the model as it was.
        """
        self._check_parameters()
        rules: RuleList | None = getattr(self, "rules_", None)
        if rules is None:
            table = training_table(self, X, self.categorical_features)
        else:
            table = prediction_table(self, X)
        batch = Memory.of(table, y, classes, sample_weight)
        if rules is None:
            stream = Stream.new(table.columns, batch.classes, root_seed(self.random_state))
        else:
            stream = self._present_stream()
        stream = stream.after(batch, rules, self.memory_size)
        memory = stream.memory
        refuse_above(len(memory.classes), MAX_CLASSES, "classes")
        refuse_above(len(table.columns), MAX_COLUMNS, "columns")

        if rules is None or stream.is_due or _has_new_codes(memory.table, rules):
            table = extended(self, memory.table)
            data = self._weighted(table, memory.classes, memory.labels, memory.weights)
            is_routine = len(memory) > 2 * stream.n_unsearched
            max_iter = math.ceil(self.max_iter * _ROUTINE_SHARE) if is_routine else self.max_iter
            monitor = Monitor(max_iter, self.max_time, self.callback, self.verbose)
            seed = np.random.SeedSequence([stream.seed, stream.n_rows])
            target = target_name(y) if rules is None else rules.target
            past = None if rules is None else (rules, stream.pheromone)
            teacher = self._routine_teacher(seed) if is_routine else self.teacher
            found, result = self._search(
                data, memory.classes, target, monitor, seed, teacher, past, is_stream=True
            )
            found = found.with_positive(self._positive_class(memory.classes, data))
            self.rules_ = profiled(None, found, data)
            stream = replace(stream, pheromone=_lasting(result), n_unsearched=0)
            self._note_search(monitor)
        elif len(memory.classes) > len(rules.classes):
            self.rules_ = with_classes(rules, memory.classes).with_profile(rules.profile)
        for name in ("alternatives_", "rules_path_", "rule_stability_"):
            self.__dict__.pop(name, None)
        self._adopt(stream)
        return self

    def _routine_teacher(self, seed: np.random.SeedSequence) -> Any:
        was_taught = getattr(self, "fidelity_", None) is not None  # a model file has no `teacher_`
        tries = was_taught or np.random.default_rng(seed).random() < _ROUTINE_SHARE
        return self.teacher if tries or not isinstance(self.teacher, str) else None

    def _present_stream(self) -> Stream:
        """A model that was saved without its stream state goes on from its rules alone."""
        if hasattr(self, "_stream"):
            return self._stream
        return Stream.inheriting(self.rules_, self.columns_, root_seed(self.random_state))

    def _adopt(self, stream: Stream) -> None:
        self._stream, self.columns_ = stream, stream.memory.table.columns
        self.classes_, self.n_drifts_ = self.rules_.classes.copy(), stream.n_drifts
        self.n_samples_seen_, self.n_remembered_ = stream.n_rows, len(stream.memory)

    def _learn(
        self, data: ClassificationData, classes: np.ndarray, target: str | None, monitor: Monitor
    ) -> RuleList:
        seed = root_seed(self.random_state)
        rules, result = self._search(data, classes, target, monitor, seed, self.teacher)
        model_of = partial(RuleList, classes=classes, target=target)
        self.alternatives_, self.rules_path_ = result.others.models(rules, model_of)
        note_stability(self, result.stability)
        self._stream = replace(
            Stream.inheriting(rules, source_columns(data.table.columns), seed),
            pheromone=_lasting(result),
        )
        for name in ("n_drifts_", "n_samples_seen_", "n_remembered_"):
            self.__dict__.pop(name, None)
        return rules

    def _search(
        self,
        data: ClassificationData,
        classes: np.ndarray,
        target: str | None,
        monitor: Monitor,
        seed: np.random.SeedSequence,
        teacher: Any,
        past: tuple[RuleList, tuple[ConditionPheromone, ...]] | None = None,
        is_stream: bool = False,
    ) -> tuple[RuleList, SearchResult]:
        data = allowing_for_copies(data)
        constraints = ClassListConstraints.of(self, data.table.columns, classes, data.flags)
        settings, pheromone = self._settings(constraints, data.total_weight), None
        warn_of_contrary_data(constraints.monotone, data, classes, dominance=constraints.dominance)
        if past is not None:
            constraints = resuming(constraints, settings.limits, past[0], data.table)
            pheromone = past[1]
        if is_stream:
            settings = settings._replace(with_others=False, n_resamples=0)
        task = self._task(data, constraints, classes, target, seed, teacher, settings.n_resamples)
        result = search_list(task, settings, monitor, seed, self.n_jobs, pheromone)
        _warn_of_contradictions(result.rules, constraints.n_kept, data, classes)
        rules, task = RuleList(result.rules, classes, target), result.task
        self.pheromone_, self.teacher_, self.fidelity_ = result.column_pheromone, None, None
        if isinstance(task, ExplainingTask):
            self.teacher_, self.fidelity_ = task.teacher.model, task.fidelity(rules)
        return rules, result

    def _task(
        self,
        data: ClassificationData,
        constraints: ClassListConstraints,
        classes: np.ndarray,
        target: str | None,
        seed: np.random.SeedSequence,
        teacher: Any,
        n_resamples: int,
    ) -> Task:
        if teacher is None or not (self.max_iter and data.information):
            return ClassificationTask(data, constraints)
        seed = teacher_seed(seed)
        if isinstance(teacher, str):
            find = partial(
                taught_by_scorecard, self, data, constraints, classes, target, seed, n_resamples
            )
            return ClassificationTask(data, constraints, find)
        check_teacher(teacher, of_classes=True)
        written = [condition.column for condition in constraints.given]
        return ExplainingTask(data, constraints, Teacher.of(teacher, data, seed, written), classes)


def _has_new_codes(table: Table, rules: RuleList) -> bool:
    """Whether a batch brought a code for missing values, which the rules must take up at once."""
    used = rules.source_columns
    return any(c.missing_codes != table.column(c.name)[0].missing_codes for c in used)


def _lasting(result: SearchResult) -> tuple[ConditionPheromone, ...]:
    """The pheromone on the columns that a stream remembers, which are not the derived ones."""
    return tuple(p for p in result.pheromone if not isinstance(p.condition.column, DerivedColumn))


def _warn_of_contradictions(
    rules: list[Rule], n_kept: int, data: ClassificationData, classes: np.ndarray
) -> None:
    labels = classes.tolist()
    rates = data.probabilities(np.array([rule.consequent.counts for rule in rules]))
    for rule, own in zip(rules[:n_kept], rates, strict=False):
        label, shares = rule.consequent.prediction, rule.consequent.counts * data.class_weight
        if not np.allclose(stated := rule.consequent.probabilities, own, atol=5e-4):
            warnings.warn(
                f"The kept rule {format_conditions(rule.conditions)} gives {labels[label]!r} a "
                f"probability of {stated[label]:.3f}, as the {own[label]:.3f} of its own rows "
                "would break a hard monotone constraint or dominance. monotonic_mode='soft' "
                "keeps its own.",
                stacklevel=7,
            )
        if shares.max() > shares[label]:
            warnings.warn(
                f"The kept rule {format_conditions(rule.conditions)} predicts {labels[label]!r}, "
                f"although the data favours {labels[shares.argmax()]!r} there.",
                stacklevel=7,
            )
