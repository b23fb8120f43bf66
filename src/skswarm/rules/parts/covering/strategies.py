"""List strategies: how the rules of a search become a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from skswarm.core.parameters import one_of
from skswarm.optimize.settings import SWITCH
from skswarm.rules.parts.covering.stopping import Uncovered
from skswarm.rules.parts.kernels.scoring import ANY_CLASS, rule_errors
from skswarm.rules.parts.measures.qualities import ConfidenceCappedCoverage
from skswarm.rules.parts.protocol import (
    Finder,
    ListGoal,
    Parts,
    Run,
    ScoredRule,
    SearchResult,
    StoppingRule,
    Strategy,
)


@dataclass(frozen=True)
class SequentialCovering(Strategy):
    """Find a rule, take out the rows that it covers, and repeat.

    Parameters
    ----------
    rule_class : {"any", "largest", "minority"}
        What a rule may predict: any class; only the largest among the remaining rows, as for
        Sousa; or any but the table's majority, as in AntMiner+. That class is then the default,
        and its rows do not count as uncovered.
    tidy : bool
        In the end, drop rules that decide no row, and last rules that predict the default class.
    """

    rule_class: str = "any"
    tidy: bool = False

    _allowed: ClassVar = {"rule_class": one_of("any", "largest", "minority"), "tidy": SWITCH}

    def mine(self, run: Run) -> SearchResult:
        find, is_minority = run.parts.search.start(run), self.rule_class == "minority"
        default = int(run.table.counts(run.training).argmax()) if is_minority else ANY_CLASS
        result = _cover(run, find, default, largest=self.rule_class == "largest")
        return tidied(run, result) if self.tidy else result


@dataclass(frozen=True)
class BestDefault(Strategy):
    """Sequential covering in which no rule predicts the default class, and that is the majority.

    With two classes, a second list is learned with the other as its default. It is taken if it
    makes fewer errors on the held-out rows or, without any, by C4.5's estimate.
    """

    rule_class: ClassVar = "minority"

    def defaults(self) -> dict[str, Any]:
        return {"quality": ConfidenceCappedCoverage()}

    def mine(self, run: Run) -> SearchResult:
        find, totals = run.parts.search.start(run), run.table.counts(run.training)
        defaults = np.argsort(-totals, kind="stable")[: 1 + (np.count_nonzero(totals) == 2)]
        lists = [_cover(run, find, default) for default in defaults.tolist()]
        return min(lists, key=lambda result: _errors(run, result))


@dataclass(frozen=True)
class PerClass(Strategy):
    """Cover each class in turn, against all the rows of the other classes.

    Parameters
    ----------
    ordered : bool
        Sort the rules by quality into a list, as PSO/ACO2 does. Otherwise they are a set, in which
        the most confident matching rule decides.
    tidy : bool
        Drop rules of the list that decide no row, and last rules that predict the default class.
    """

    ordered: bool = True
    tidy: bool = False

    _allowed: ClassVar = {"ordered": SWITCH, "tidy": SWITCH}

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.tidy and not self.ordered:
            raise ValueError("Only an ordered list can be tidied.")

    def check(self, parts: Parts) -> None:
        _refuse_validation(self, parts)

    def mine(self, run: Run) -> SearchResult:
        table, find, rules = run.table, run.parts.search.start(run), list[ScoredRule]()
        uncovered = {k: table.of_class(k, run.training) for k in range(table.n_classes)}
        others = {k: run.training ^ own for k, own in uncovered.items()}
        most = [run.parts.stopping.max_uncovered(run, table.size(uncovered[k])) for k in uncovered]
        # Classes take turns, so that a limit on rules or time does not fall on the last alone.
        while uncovered:
            for label, own in list(uncovered.items()):
                wanted = len(rules) < run.max_rules and table.size(own) > most[label]
                found = wanted and next_rule(run, find, others[label] | own, label, ANY_CLASS)
                if found and (own & found[1]).any():
                    rules.append(found[0])
                    uncovered[label] = own & ~found[1]
                else:
                    del uncovered[label]
        rules.sort(key=lambda rule: -rule.quality)
        result = SearchResult(rules, default_class(run, rules), self.ordered)
        return tidied(run, result) if self.tidy else result


@dataclass(frozen=True)
class WholeList(Strategy):
    """Each ant builds a whole model, and the colony learns from the best, as in cAnt-MinerPB.

    Parameters
    ----------
    ordered : bool
        Otherwise ants cover each class in turn, and the most confident matching rule decides.
    measure : {"pessimistic", "accuracy"}
        A model's quality: one less C4.5's estimate of its error rate, or its training accuracy.
    """

    ordered: bool = True
    measure: str = "pessimistic"

    _allowed: ClassVar = {"ordered": SWITCH, "measure": one_of("pessimistic", "accuracy")}

    def defaults(self) -> dict[str, Any]:
        return {"stopping": Uncovered(0.01)}

    def check(self, parts: Parts) -> None:
        _refuse_validation(self, parts)
        if not parts.search.builds_lists(parts):
            raise self.misfit(parts.graph or parts.search, "it finds one rule at a time")

    def mine(self, run: Run) -> SearchResult:
        if not run.max_rules or np.count_nonzero(run.table.counts(run.training)) < 2:
            return SearchResult([], default_class(run, []), self.ordered)
        most = run.parts.stopping.max_uncovered(run, run.table.size(run.training))
        goal = ListGoal(most, run.max_rules, self.measure == "pessimistic", bool(self.ordered))
        return run.parts.search.find_list(run, goal)


def default_class(run: Run, rules: Sequence[ScoredRule]) -> int:
    """The majority of the rows that no rule covers or, if there are none, of all."""
    counts = run.decided(SearchResult(rules, 0), run.training)[-1]
    return int((counts if counts.any() else run.table.counts(run.training)).argmax())


def tidied(run: Run, result: SearchResult) -> SearchResult:
    decides = run.decided(result, run.table.everyone).sum(axis=1)
    rules = [rule for rule, used in zip(result.rules, decides, strict=False) if used]
    while rules and rules[-1].label == result.default:
        rules.pop()
    return result._replace(rules=rules)


def next_rule(
    run: Run, find: Finder, remaining: np.ndarray, label: int, barred: int
) -> tuple[ScoredRule, np.ndarray] | None:
    """A usable rule and its cover. Rows of one class need none: the default rule takes them."""
    problem = run.problem(remaining, label, barred)
    if run.monitor.stopped or (np.count_nonzero(problem.totals) < 2 and barred < 0):
        return None
    rule = find(problem)
    if rule is None or not len(rule.terms):
        return None
    if run.parts.local_search:
        rule = run.parts.local_search.improve(run, problem, rule)
    cover = run.table.cover(rule.terms, remaining)
    return (rule, cover) if run.table.size(cover) >= run.min_size else None


def _refuse_validation(strategy: Strategy, parts: Parts) -> None:
    if type(parts.stopping).hold_out is not StoppingRule.hold_out:
        raise strategy.misfit(parts.stopping, "only sequential covering can stop early")


def _cover(run: Run, find: Finder, default: int, largest: bool = False) -> SearchResult:
    """Sequential covering. No rule predicts a ``default`` class, whose rows need no covering."""
    table, stopping, remaining, rules = (
        run.table,
        run.parts.stopping,
        run.training,
        list[ScoredRule](),
    )
    wanted = remaining if default == ANY_CLASS else remaining ^ table.of_class(default, remaining)

    def model(rules: Sequence[ScoredRule]) -> SearchResult:
        return SearchResult(rules, default_class(run, rules) if default == ANY_CLASS else default)

    most = stopping.max_uncovered(run, table.size(remaining))
    while len(rules) < run.max_rules and table.size(remaining & wanted) > most:
        label = int(table.counts(remaining).argmax()) if largest else ANY_CLASS
        if not (found := next_rule(run, find, remaining, label, default)):
            break
        rules.append(found[0])
        remaining = remaining ^ found[1]
        if run.validation is not None and stopping.enough(run, model(rules)):
            break
    return model(rules[: stopping.keep(run, model(rules))])


def _errors(run: Run, result: SearchResult) -> float:
    seen = run.validation is None
    decided = run.decided(result, run.training if run.validation is None else run.validation)
    labels = [*(rule.label for rule in result.rules), result.default]
    return sum(rule_errors(*pair, seen) for pair in zip(decided, labels, strict=True))
