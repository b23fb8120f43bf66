"""List strategies: how the rules of a search become a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from skswarm.core.parameters import check_parameters, one_of
from skswarm.rules.parts.judging import ANY_CLASS
from skswarm.rules.parts.protocol import (
    Finder,
    Found,
    ListGoal,
    Mined,
    Parts,
    StoppingRule,
    Strategy,
)
from skswarm.rules.parts.run import Run
from skswarm.rules.parts.stopping import Uncovered

SWITCH = one_of(True, False)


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

    def __post_init__(self) -> None:
        allowed = {"rule_class": one_of("any", "largest", "minority"), "tidy": SWITCH}
        check_parameters(self, allowed)

    def mine(self, run: Run) -> Mined:
        table, stopping, remaining = run.table, run.parts.stopping, run.training
        find, rules = run.parts.search.start(run), list[Found]()
        barred, wanted = ANY_CLASS, remaining
        if self.rule_class == "minority":
            barred = int(table.counts(remaining).argmax())
            wanted = remaining ^ table.of_class(barred, remaining)

        def model(rules: Sequence[Found]) -> Mined:
            return Mined(rules, default_class(run, rules) if barred < 0 else barred)

        most = stopping.max_uncovered(run, table.size(remaining))
        while len(rules) < run.max_rules and table.size(remaining & wanted) > most:
            largest = int(table.counts(remaining).argmax())
            label = largest if self.rule_class == "largest" else ANY_CLASS
            if not (found := next_rule(run, find, remaining, label, barred)):
                break
            rules.append(found[0])
            remaining = remaining ^ found[1]
            if run.validation is not None and stopping.enough(run, model(rules)):
                break
        mined = model(rules[: stopping.keep(run, model(rules))])
        return tidied(run, mined) if self.tidy else mined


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

    def __post_init__(self) -> None:
        check_parameters(self, {"ordered": SWITCH, "tidy": SWITCH})
        if self.tidy and not self.ordered:
            raise ValueError("Only an ordered list can be tidied.")

    def check(self, parts: Parts) -> None:
        _refuse_validation(self, parts)

    def mine(self, run: Run) -> Mined:
        table, find, rules = run.table, run.parts.search.start(run), list[Found]()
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
        mined = Mined(rules, default_class(run, rules), self.ordered)
        return tidied(run, mined) if self.tidy else mined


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

    def __post_init__(self) -> None:
        check_parameters(self, {"ordered": SWITCH, "measure": one_of("pessimistic", "accuracy")})

    def defaults(self) -> dict[str, Any]:
        return {"stopping": Uncovered(0.01)}

    def check(self, parts: Parts) -> None:
        _refuse_validation(self, parts)
        if not parts.search.builds_lists(parts):
            raise self.misfit(parts.graph or parts.search, "it finds one rule at a time")

    def mine(self, run: Run) -> Mined:
        if not run.max_rules or np.count_nonzero(run.table.counts(run.training)) < 2:
            return Mined([], default_class(run, []), self.ordered)
        most = run.parts.stopping.max_uncovered(run, run.table.size(run.training))
        goal = ListGoal(most, run.max_rules, self.measure == "pessimistic", bool(self.ordered))
        return run.parts.search.find_list(run, goal)


def default_class(run: Run, rules: Sequence[Found]) -> int:
    """The majority of the rows that no rule covers or, if there are none, of all."""
    counts = run.decided(Mined(rules, 0), run.training)[-1]
    return int((counts if counts.any() else run.table.counts(run.training)).argmax())


def tidied(run: Run, mined: Mined) -> Mined:
    decides = run.decided(mined, run.table.everyone).sum(axis=1)
    rules = [rule for rule, used in zip(mined.rules, decides, strict=False) if used]
    while rules and rules[-1].label == mined.default:
        rules.pop()
    return mined._replace(rules=rules)


def next_rule(
    run: Run, find: Finder, remaining: np.ndarray, label: int, barred: int
) -> tuple[Found, np.ndarray] | None:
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
