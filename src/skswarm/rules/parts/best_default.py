"""A list of exceptions to one class, where the data says which class."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from skswarm.core.jit.compiling import kernel
from skswarm.rules.parts.judging import ANY_CLASS, rule_errors
from skswarm.rules.parts.protocol import Finder, Found, Mined, Strategy
from skswarm.rules.parts.qualities import Formula, R
from skswarm.rules.parts.run import Run
from skswarm.rules.parts.strategies import next_rule


@kernel
def _capped_coverage(tp: R, fp: R, fn: R, tn: R, c: R, n: R, a: R, b: R) -> R:
    return tp / (tp + fp) + tp / (tp + fp + fn + tn) * min(1.0, (fp + tn) / (tp + fn))


@dataclass(frozen=True)
class ConfidenceCappedCoverage(Formula):
    """``ConfidenceCoverage``, for rules that may predict the majority.

    Coverage is scaled down where the rule's class outnumbers all others, so that it is worth no
    more than to the minority. It would otherwise pay for a rule that is barely above chance.
    """

    formula = _capped_coverage


@dataclass(frozen=True)
class BestDefault(Strategy):
    """Sequential covering in which no rule predicts the default class, and that is the majority.

    With two classes, a second list is learned with the other as its default. It is taken if it
    makes fewer errors on the held-out rows or, without any, by C4.5's estimate.
    """

    rule_class: ClassVar = "minority"

    def defaults(self) -> dict[str, Any]:
        return {"quality": ConfidenceCappedCoverage()}

    def mine(self, run: Run) -> Mined:
        find, totals = run.parts.search.start(run), run.table.counts(run.training)
        defaults = np.argsort(-totals, kind="stable")[: 1 + (np.count_nonzero(totals) == 2)]
        lists = [_cover(run, find, default) for default in defaults.tolist()]
        return min(lists, key=lambda mined: _errors(run, mined))


def _cover(run: Run, find: Finder, default: int) -> Mined:
    table, stopping, remaining, rules = run.table, run.parts.stopping, run.training, list[Found]()
    wanted = remaining ^ table.of_class(default, remaining)
    most = stopping.max_uncovered(run, table.size(remaining))
    while len(rules) < run.max_rules and table.size(remaining & wanted) > most:
        if not (found := next_rule(run, find, remaining, ANY_CLASS, default)):
            break
        rules.append(found[0])
        remaining = remaining ^ found[1]
        if run.validation is not None and stopping.enough(run, Mined(rules, default)):
            break
    return Mined(rules[: stopping.keep(run, Mined(rules, default))], default)


def _errors(run: Run, mined: Mined) -> float:
    seen = run.validation is None
    decided = run.decided(mined, run.training if run.validation is None else run.validation)
    labels = [*(rule.label for rule in mined.rules), mined.default]
    return sum(rule_errors(*pair, seen) for pair in zip(decided, labels, strict=True))
