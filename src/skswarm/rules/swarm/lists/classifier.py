"""The default rule learner: an ant colony that searches whole rule lists."""

import warnings
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from skswarm.core.data.table import Table
from skswarm.core.data.validation import prediction_table, refuse_above, target_name, training_table
from skswarm.core.fitting import unchanged_on_failure
from skswarm.core.jit.random import root_seed
from skswarm.core.jit.threads import thread_map
from skswarm.core.parameters import of_type, optional, whole
from skswarm.core.progress import Callback, Monitor
from skswarm.rules.base import MAX_CLASSES, MAX_COLUMNS, BaseRuleClassifier
from skswarm.rules.constraints import Constraints
from skswarm.rules.formats.text import format_conditions
from skswarm.rules.model.consequents import class_consequents
from skswarm.rules.model.rule_list import Rule, RuleList
from skswarm.rules.swarm.contrary import warn_of_contrary_data
from skswarm.rules.swarm.lists.classes.learn import learn_rules
from skswarm.rules.swarm.lists.colony.condition_pheromone import ConditionPheromone
from skswarm.rules.swarm.lists.colony.settings import Settings
from skswarm.rules.swarm.lists.limits import LIST_PARAMETERS
from skswarm.rules.swarm.streams.memory import MAX_MEMORY, Memory
from skswarm.rules.swarm.streams.state import Stream, resuming, with_classes
from skswarm.rules.training import ClassificationData, allowing_for_copies


class SwarmRuleClassifier(BaseRuleClassifier):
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
    max_rules : int, optional
        The most rules, counting the default rule. There are never more than 500.
    max_conditions : int, optional
        The most conditions in the whole list.
    max_rule_length : int, optional
        The most conditions in one rule. The search builds none longer than 12.
    min_samples_rule : int or float, default=2
        The fewest rows, by weight, that a rule must decide; a float below one is a share of the
        table. It binds neither the default rule nor kept ones.
    costs : dict, optional
        The cost of misjudging a row of each class, such as ``{"bad": 10}``; the others cost 1.
        Each rule predicts the class that costs least, and its probabilities stay rates.
    class_weight : dict or "balanced", optional
        A weight for each class. It weighs errors as ``costs`` does, and tilts probabilities too.
    weights_are_counts : bool or "auto", default="auto"
        Whether a ``sample_weight`` of 3 means three rows. Otherwise only the weights' ratios
        matter. "auto" takes them as counts if all are whole, and warns if they then more than
        triple the rows.
    categorical_features : list of str, int or bool, optional
        The numeric columns that hold codes. Text, categories and booleans need no declaring.
    monotonic_cst : dict or list of int, optional
        For two classes: 1 where a higher value of the column may never lower the probability of
        ``classes_[1]``, -1 where it may never raise it, and 0 for no constraint. A warning says
        when the data runs against a sign.
    monotonic_mode : {"hard", "soft"}, default="hard"
        A hard constraint holds for the whole list. A soft one yields to strong evidence.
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
    n_ants : int, default=6
        The lists that are improved side by side; no more threads than this are used for them.
    max_iter : int, default=20
        The colony's iterations. In each, every ant spends a number of evaluations that grows with
        the table, and the local search cools from the first to the last.
    max_time : float, optional
        Seconds after which the best list so far is returned. The result then depends on timing.
    evaporation : float, default=0.3
        The share of the pheromone that is replaced in each iteration. Zero turns learning off.
    callback : callable, optional
        Called after each iteration with an object that has ``iteration``, ``max_iter``, ``best``,
        ``n_evals`` and ``seconds``. Returning True stops the search.
    random_state : int, RandomState or Generator, optional
        One seed gives one model, at any ``n_jobs``.
    n_jobs : int, default=-1
        Threads; -1 is all cores.
    verbose : int, default=0
        Print each iteration to standard error.

    Attributes
    ----------
    rules_ : RuleList
    classes_ : ndarray
    columns_ : tuple of Column
        The name and kind of each training column.
    weights_are_counts_ : bool
        The reading that was taken; set by a fit with weights.
    history_ : ndarray
        The colony's lowest objective by the end of each iteration, in nats.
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

    _TAKES_PARTITIONS = True
    _LEARNED = ("_stream",)
    _PARAMETERS: ClassVar = {
        **LIST_PARAMETERS,
        "initial_rules": optional(of_type("rule text or a RuleList", str, RuleList)),
        "memory_size": whole(1, MAX_MEMORY),
    }

    def __init__(
        self,
        *,
        complexity: float = 1.0,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        max_rule_length: int | None = None,
        min_samples_rule: float = 2,
        costs: Any = None,
        class_weight: Any = None,
        weights_are_counts: bool | str = "auto",
        categorical_features: Any = None,
        monotonic_cst: Any = None,
        monotonic_mode: str = "hard",
        forbidden_columns: Any = None,
        forbidden_conditions: Any = None,
        initial_rules: RuleList | str | None = None,
        keep_initial_rules: bool = False,
        memory_size: int = 10_000,
        n_ants: int = 6,
        max_iter: int = 20,
        max_time: float | None = None,
        evaporation: float = 0.3,
        callback: Callback | None = None,
        random_state: Any = None,
        n_jobs: int | None = -1,
        verbose: int = 0,
    ) -> None:
        self.complexity = complexity
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.max_rule_length = max_rule_length
        self.min_samples_rule = min_samples_rule
        self.costs = costs
        self.class_weight = class_weight
        self.weights_are_counts = weights_are_counts
        self.categorical_features = categorical_features
        self.monotonic_cst = monotonic_cst
        self.monotonic_mode = monotonic_mode
        self.forbidden_columns = forbidden_columns
        self.forbidden_conditions = forbidden_conditions
        self.initial_rules = initial_rules
        self.keep_initial_rules = keep_initial_rules
        self.memory_size = memory_size
        self.n_ants = n_ants
        self.max_iter = max_iter
        self.max_time = max_time
        self.evaporation = evaporation
        self.callback = callback
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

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
            data = self._weighted(memory.table, memory.classes, memory.labels, memory.weights)
            is_routine = len(memory) > 2 * stream.n_unsearched
            max_iter = -(-self.max_iter // 4) if is_routine else self.max_iter
            monitor = Monitor(max_iter, self.max_time, self.callback, self.verbose)
            seed = np.random.SeedSequence([stream.seed, stream.n_rows])
            target = target_name(y) if rules is None else rules.target
            past = None if rules is None else (rules, stream.marks)
            self.rules_, marks = self._search(data, memory.classes, target, monitor, seed, past)
            stream = replace(stream, marks=marks, n_unsearched=0)
            self._note_search(monitor)
        elif len(memory.classes) > len(rules.classes):
            self.rules_ = with_classes(rules, memory.classes)
        self._adopt(stream)
        return self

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
        rules, marks = self._search(data, classes, target, monitor, seed, None)
        self._stream = replace(Stream.inheriting(rules, data.table.columns, seed), marks=marks)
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
        past: tuple[RuleList, tuple[ConditionPheromone, ...]] | None,
    ) -> tuple[RuleList, tuple[ConditionPheromone, ...]]:
        if isinstance(data, ClassificationData):
            data = allowing_for_copies(data)
        table = data.table
        constraints = Constraints.of(self, table.columns, classes)
        settings = Settings.of(self, constraints, data.class_totals.sum())
        warn_of_contrary_data(constraints.monotone, data, classes)
        if past is not None:
            constraints = resuming(constraints, settings.limits, past[0], table)
            settings = replace(settings, constraints=constraints)
        marks = None if past is None else past[1]
        with thread_map(self.n_jobs) as map_:
            learned = learn_rules(data, settings, monitor, seed, map_, marks)

        counts = learned.counts
        _warn_of_contradictions(constraints, counts * data.class_weight, classes)
        rates, predictions = constraints.enforce(
            learned.antecedents, data.probabilities(counts), data.decisions(counts)
        )
        consequents = class_consequents(rates, counts, predictions)
        self.pheromone_ = np.zeros((len(classes), len(table.columns)))
        self.pheromone_[:, [table.position(c.name) for c in constraints.usable]] = learned.pheromone
        rules = list(map(Rule, [*learned.antecedents, ()], consequents))
        return RuleList(rules, classes, target), learned.marks


def _has_new_codes(table: Table, rules: RuleList) -> bool:
    """Whether a batch brought a code for missing values, which the rules must take up at once."""
    return any(c.missing_codes != table.column(c.name)[0].missing_codes for c in rules.columns)


def _warn_of_contradictions(
    constraints: Constraints, weighted_counts: np.ndarray, classes: np.ndarray
) -> None:
    labels = classes.tolist()
    for antecedent, label, shares in zip(
        constraints.antecedents, constraints.fixed_labels, weighted_counts, strict=False
    ):
        if shares.max() > shares[label]:
            warnings.warn(
                f"The kept rule {format_conditions(antecedent)} predicts {labels[label]!r}, "
                f"although the data favours {labels[shares.argmax()]!r} there.",
                stacklevel=7,
            )
