"""The terms that are tried in an iteration: a card's neighbours, and the rules that ants build."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from skswarm.core.jit.compiling import kernel
from skswarm.core.jit.threads import Map
from skswarm.rules.index.terms import (
    ABOVE,
    BINS,
    MAX_SET_SIZE,
    MISSING,
    NOT_IN,
    SIZE,
    Antecedent,
    Graph,
    Term,
    may_join,
    pack_terms,
)
from skswarm.rules.swarm.scorecards.problem import Card, Problem
from skswarm.rules.swarm.scorecards.scan import Workspace, scan
from skswarm.rules.swarm.scorecards.slopes import SLOPE, slope_term

_SHIFTS = (-4, -2, -1, 1, 2, 4)  # of a threshold, in bins
# A column that is not in use offers one in so many of its bent slopes.
_BEND_STRIDE = 4
# A wide table's rules are built from the columns in use and those that gain most alone.
_MAX_COLUMNS = 48
_BEST_EXTENSIONS = 2  # that each step of a growing rule proposes
_RULES_PER_TASK = 8
_RIDGE = 2.0  # about the prior's, for a weight of the usual size


class Start(NamedTuple):
    """A rule to grow."""

    rule: Antecedent
    output: int  # whose errors guide it
    reversals: Sequence[int]  # for each step, whether it goes on with the opposite condition


class Scanner:
    """Finds the conditions that best divide a rule's rows, given a card's errors."""

    def __init__(
        self, problem: Problem, card: Card, gradient: np.ndarray, curvature: np.ndarray
    ) -> None:
        self.problem = problem
        self._gradient, self._curvature = gradient, curvature
        self.columns = np.arange(len(problem.graph.n_bins))
        work, gains = self.workspace(), np.full(len(self.columns), -np.inf)
        self.singles: list[Term] = []
        for output in range(len(gradient)):
            self.singles += self.best((), output, _MAX_COLUMNS, work)
            gains = np.maximum(gains, work.gains)
        used = [column for term in card.terms for column in problem.facts(term).columns]
        promising = np.argsort(-gains, kind="stable")[:_MAX_COLUMNS]
        self.columns = np.union1d(promising, used).astype(np.int64)

    def workspace(self) -> Workspace:
        return Workspace.of(self.problem.graph, self._gradient.shape[1], BINS + MAX_SET_SIZE)

    def best(self, rule: Antecedent, output: int, count: int, work: Workspace) -> list[Term]:
        """The best condition of each of the ``count`` best columns."""
        problem, columns = self.problem, self.columns
        if problem.graph.n_together and rule:
            columns = _joining(problem.graph, pack_terms(rule), columns)
        scan(
            problem.graph,
            problem.block.codes,
            self._gradient[output],
            self._curvature[output],
            _RIDGE,
            pack_terms(rule),
            columns,
            work,
        )
        ranked = columns[np.argsort(-work.gains[columns], kind="stable")[:count]]
        found = work.best[ranked[work.gains[ranked] > -np.inf]].tolist()
        return [(*term[:BINS], *sorted(term[BINS : BINS + term[SIZE]])) for term in found]


def _joining(graph: Graph, terms: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Those of the columns that may share a rule with these terms."""
    is_open = np.empty(len(columns), bool)
    _mark_joining(graph, terms, columns, is_open)
    return columns[is_open]


@kernel
def _mark_joining(
    graph: Graph, terms: np.ndarray, columns: np.ndarray, is_open: np.ndarray
) -> None:
    for index in range(len(columns)):
        is_open[index] = may_join(graph, terms, len(terms), columns[index])


def single_terms(scanner: Scanner, card: Card) -> Iterator[Antecedent]:
    """Each column's best condition and plain slopes; for a column in use, its bent ones too."""
    problem = scanner.problem
    used = {column for term in card.terms for column in problem.facts(term).columns}
    for condition in scanner.singles:
        yield from _both_sides((), condition)
    for column in scanner.columns.tolist():
        yield from _both_sides((), (column, MISSING, 1, int(problem.graph.n_bins[column])))
        if (knots := problem.basis.knots.get(column)) is not None:
            pairs = np.argwhere((knots.is_supported) & (knots.n_bends <= 1))
            if column not in used:
                pairs = pairs[
                    (knots.n_bends[*pairs.T] == 0) | (pairs.sum(axis=1) % _BEND_STRIDE == 0)
                ]
            yield from (slope_term(column, low, high) for low, high in pairs.tolist())


def neighbours(problem: Problem, term: Antecedent) -> Iterator[Antecedent]:
    """The term with a bound moved, or with a condition or a member dropped or reversed."""
    for index, (column, operator, size, *named) in enumerate(term):
        rest = term[:index] + term[index + 1 :]
        if operator == SLOPE:
            n_knots, (low, high) = len(problem.basis.knots[column].values), named
            pairs = [(other, high) for other in range(high)]
            pairs += [(low, other) for other in range(low + 1, n_knots)]
            yield from (slope_term(column, *pair) for pair in pairs)
            continue
        changed = [(column, operator ^ 1, size, *named)]
        if operator <= ABOVE:
            cuts = (named[0] + shift for shift in _SHIFTS)
            changed += [
                (column, operator, 1, cut)
                for cut in cuts
                if 0 <= cut < problem.graph.n_bins[column] - 1
            ]
        elif operator <= NOT_IN:
            others = range(problem.graph.n_bins[column] - 1)[: 2 * MAX_SET_SIZE]
            sets = (sorted({*named} ^ {other}) for other in sorted({*named, *others}))
            changed += [(column, operator, len(s), *s) for s in sets if 0 < len(s) <= MAX_SET_SIZE]
        yield from (joined(rest, condition) for condition in changed)
        if rest:
            yield rest


def stems(terms: Iterable[Antecedent], max_length: int) -> list[Antecedent]:
    """The rules that one more condition may improve: these, and each less a condition."""
    rules = [term for term in terms if term[0][1] != SLOPE]
    parts = (rule[:i] + rule[i + 1 :] for rule in rules for i in range(len(rule)))
    return [rule for rule in dict.fromkeys(chain(rules, parts)) if 0 < len(rule) < max_length]


def grown(scanner: Scanner, starts: Sequence[Start], map_: Map) -> Iterator[Antecedent]:
    """Each step adds the best condition, or its opposite.

    A rule at full length gives up its oldest condition, so a poor first choice is made again.
    """
    max_length = scanner.problem.limits.max_rule_length

    def grow(first: int) -> list[Antecedent]:
        work, found = scanner.workspace(), []
        for rule, output, reversals in starts[first : first + _RULES_PER_TASK]:
            for is_reversed in reversals:
                rule = rule[1:] if len(rule) == max_length else rule
                if not (best := scanner.best(rule, output, _BEST_EXTENSIONS, work)):
                    break
                found += [each for condition in best for each in _both_sides(rule, condition)]
                column, operator, *rest = best[0]
                rule = (*rule, (column, operator ^ is_reversed, *rest))
        return found

    return chain.from_iterable(map_(grow, range(0, len(starts), _RULES_PER_TASK)))


def vertices(graph: Graph, term: Antecedent) -> list[int]:
    """Where a rule's conditions lie on the construction graph."""
    return [
        2 * (graph.first[column] + bin_) + operator % 2
        for column, operator, _, *named in term
        for bin_ in named
        if operator != SLOPE and bin_ >= 0
    ]


def joined(rule: Antecedent, condition: Term) -> Antecedent:
    """In order, and with the new condition in place of any like it on the same column."""
    column, operator = condition[:2]
    other_bound = operator ^ 1 if operator <= ABOVE else None
    others = (each for each in rule if each[0] != column or each[1] == other_bound)
    return tuple(sorted([*others, condition]))


def _both_sides(rule: Antecedent, condition: Term) -> tuple[Antecedent, Antecedent]:
    column, operator, *rest = condition
    return joined(rule, condition), joined(rule, (column, operator ^ 1, *rest))
