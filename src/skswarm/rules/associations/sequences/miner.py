"""The sequence rule miner."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np

from skswarm.core.data.table import Category
from skswarm.core.fitting import unfitted_on_failure
from skswarm.core.jit.random import root_seed
from skswarm.core.jit.threads import thread_map
from skswarm.core.messages import suggestion
from skswarm.core.parameters import (
    check_parameters,
    of_type,
    optional,
    whole,
)
from skswarm.core.search import SearchEstimator, leave_record
from skswarm.optimize import MaxMin
from skswarm.rules.associations.miner import MINER_PARAMETERS
from skswarm.rules.associations.sequences.archive import Archive, Find
from skswarm.rules.associations.sequences.chance import OrderTest, in_pieces
from skswarm.rules.associations.sequences.counting import (
    LogIndex,
    cases_with,
    followers,
    index_log,
)
from skswarm.rules.associations.sequences.gaps import Gaps
from skswarm.rules.associations.sequences.log import ROLES, Log, read_log
from skswarm.rules.associations.sequences.model import SequenceRule, SequenceRules
from skswarm.rules.associations.sequences.scan import Problem
from skswarm.rules.associations.sequences.search import Colony
from skswarm.rules.associations.significance import critical_values
from skswarm.rules.model.notebook import ShowsRules

MAX_LEN = 6
MAX_KINDS = 2048
MAX_SAMPLE_EVENTS = 1_000_000


@dataclass(kw_only=True, eq=False, repr=False)
class SequenceRuleMiner(ShowsRules, SearchEstimator):
    """A small, varied set of rules such as "alarm, then reset, is followed by failure".

    It reads a table with a row for each event, or a list of events for each case, in which a set
    or list stands for events at one time. Such events do not follow one another. Rules are ranked
    by leverage. Each must be significantly more confident than every shorter rule within it, and
    than it is with each case's events shuffled, at a level that is divided among all the rules
    that could have been found. The search, an ant colony with local search, is no published one.

    Parameters
    ----------
    case, event, time : str, optional
        A table's columns. Each defaults to the column of that name. Without a case, the log is
        one long case. Without a time, the rows are in order.
    min_gap, max_gap : number, str or timedelta, optional
        The least and most time from each event of a rule to the next: a duration such as
        ``"30min"`` or ``"1d"`` between dates, and else a number in the times' unit or of steps.
    max_steps : int, optional
        The same limit in positions, of which events at one time share one. 1 is the very next.
    consequent : str or int, optional
        The event that every rule must end in.
    max_rules : int, default=20
        The most rules to keep, up to 1,000.
    max_len : int, default=4
        The most events in a rule, the consequent included. From 2 to 6.
    min_support, min_confidence : float, default=0
        The least share of cases that hold a whole rule, and of its antecedent's occasions.
    significance : float or None, default=0.01
        The greatest chance of any rule in a log whose order means nothing. None turns the tests
        off: a rule need only be more confident than the shorter ones.
    max_overlap : float, default=0.5
        Skip a rule if the Jaccard index of the events that it and a stronger, kept rule foretell
        is above this, unless it adds events to that rule. At 1, the rules are the strongest.
    n_ants, max_iter : int, default=8 and 40
        Each ant makes 4 tours in an iteration.
    max_time : float, optional
        Stop after so many seconds.
    evaporation : float, default=0.2
        The share of the trail that an iteration renews. At 0, no event attracts ants.
    callback : callable, optional
        Gets a ``Progress`` after each iteration, and stops the search by returning True.
    random_state, n_jobs, verbose
        One seed gives one result on any number of threads.

    Attributes
    ----------
    rules_ : SequenceRules
        Prints as text, and has ``to_frame()`` and ``matches(X)``.
    n_candidates_, critical_values_ : ndarray
        For rules of 2, 3, … ``max_len`` events: how many there are, and the p-value to reach.
    history_ : ndarray
        The summed leverage of the chosen rules after each iteration.
    pheromone_ : dict
        Each event's level on the trail.
    n_evals_, n_iter_, stop_reason_
        The rules that were counted, the iterations, and what ended them: "converged" if no
        branch was left to search.

    Examples
    --------
    >>> from skswarm.rules import SequenceRuleMiner
    >>> cases = [["alarm", "reset", "failure"], ["reset", "alarm"], ["login", "logout"]] * 50
    >>> rule = SequenceRuleMiner(consequent="failure", random_state=0).fit(cases).rules_[0]
    >>> str(rule), rule.confidence, rule.lift
    ('alarm -> reset => failure', 1.0, 3.0)
    """

    _PARAMETERS: ClassVar = {
        **dict.fromkeys(ROLES, optional(of_type("the name of a column", str))),
        "max_steps": optional(whole(1, 2**31)),
        "consequent": optional(of_type("an event", str, Integral)),
        "max_len": whole(2, MAX_LEN),
        **MINER_PARAMETERS,
    }

    case: str | None = None
    event: str | None = None
    time: str | None = None
    min_gap: float | str | timedelta | None = None
    max_gap: float | str | timedelta | None = None
    max_steps: int | None = None
    consequent: str | int | None = None
    max_rules: int = 20
    max_len: int = 4
    min_support: float = 0.0
    min_confidence: float = 0.0
    significance: float | None = 0.01
    max_overlap: float = 0.5
    n_ants: int = 8
    max_iter: int = 40
    evaporation: float = 0.2

    @unfitted_on_failure
    def fit(self, X: Any, y: None = None) -> Self:
        """Find rules in a table of events, or in a list of events for each case."""
        check_parameters(self, self._PARAMETERS)
        monitor, random = self._monitor(), np.random.default_rng(root_seed(self.random_state))
        log = read_log(X, (self.case, self.event, self.time))
        gaps = Gaps.of(log.clock, self.min_gap, self.max_gap, self.max_steps)
        names = self._searched(log)
        goals = np.arange(len(names) if self.consequent is None else 1)
        self.n_candidates_ = len(goals) * float(len(names)) ** np.arange(1, self.max_len)
        self.critical_values_ = critical = critical_values(self.n_candidates_, self.significance)

        sample, index = log, (whole_index := index_log(log, names, gaps))
        n_wanted, min_cases = int(self.max_rules), self._min_cases(log)
        if len(log.events) > MAX_SAMPLE_EVENTS:
            sample = _sample(in_pieces(log, index.windows, gaps), random)
            # All cases may rank the rules otherwise, or fail some.
            index, n_wanted = index_log(sample, names, gaps), 2 * n_wanted
            min_cases = max(1, min_cases * len(sample.events) // len(log.events))
        min_hits = 1 if gaps.is_bounded else min_cases
        problem = Problem.of(index, goals, critical, min_hits, self.min_confidence, gaps.is_bounded)
        test = None if self.significance is None else OrderTest(sample, index, gaps)
        archive = Archive(
            index,
            sample.starts,
            test,
            critical=critical,
            min_cases=min_cases,
            max_rules=n_wanted,
            max_overlap=float(self.max_overlap),
        )
        with thread_map(self.n_jobs) as map_:
            index = index if test is None else test.index
            colony = Colony(index, problem, archive, n_ants=self.n_ants, monitor=monitor, map_=map_)
            colony.run(MaxMin(self.evaporation), sample.n_cases, random)

        rules = self._counted(log, whole_index, names, archive.chosen)
        self.rules_ = SequenceRules(
            tuple(sorted(rules, key=lambda rule: -rule.leverage)[: self.max_rules]),
            log.n_cases,
            len(log.events),
            gaps,
            log.roles,
            None if self.significance is None else float(self.significance),
        )
        self.pheromone_ = dict(zip(names, colony.trail.tolist(), strict=True))
        leave_record(self, monitor)
        return self

    def _searched(self, log: Log) -> list[Category]:
        """The consequent, if one is chosen, and then the commonest events."""
        counts = np.bincount(log.events, minlength=len(log.names))
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        names = [log.names[code] for code in order]
        if self.consequent is not None:
            if (goal := {str(name): name for name in names}.get(str(self.consequent))) is None:
                advice = suggestion(self.consequent, names)
                raise ValueError(f"The consequent {self.consequent!r} is in no case. {advice}")
            names.sort(key=lambda name: name != goal)
        if len(names) > MAX_KINDS:
            warnings.warn(
                f"The search took the {MAX_KINDS:,} commonest of {len(names):,} kinds of event. "
                f"The count of each of the others is {counts[order[MAX_KINDS - 1]]:,} or less.",
                stacklevel=4,
            )
        return names[:MAX_KINDS]

    def _min_cases(self, log: Log) -> int:
        return max(1, math.ceil(round(self.min_support * log.n_cases, 6)))

    def _counted(
        self, log: Log, index: LogIndex, names: list[Category], chosen: list[Find]
    ) -> Iterator[SequenceRule]:
        """The chosen rules in the log's terms, counted on all cases."""
        n_anywhere, anywhere = followers(index, [])
        for find in chosen:
            *antecedent, goal = find.rule
            n_occasions, hits = followers(index, antecedent)
            rule = SequenceRule(
                antecedent=tuple(names[event] for event in antecedent),
                consequent=names[goal],
                n_cases=log.n_cases,
                n_both=int(cases_with(index, log.starts, find.rule).sum()),
                n_occasions=n_occasions,
                n_hits=int(hits[goal]),
                base_rate=max(int(anywhere[goal]), 0.5) / n_anywhere,
                p_value=find.p_value,
            )
            is_common = rule.n_both >= self._min_cases(log)
            if is_common and rule.leverage > 0 and rule.confidence >= self.min_confidence:
                yield rule


def _sample(log: Log, random: np.random.Generator) -> Log:
    """Whole cases, drawn until they hold enough events."""
    order = random.permutation(log.n_cases)
    n_taken = np.searchsorted(np.cumsum(np.diff(log.starts)[order]), MAX_SAMPLE_EVENTS) + 1
    return log.take(np.isin(np.arange(log.n_cases), order[:n_taken]))
