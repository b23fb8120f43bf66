"""The decision tree, held as its root-to-leaf rules."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from skswarm.core.data.table import Table
from skswarm.core.data.validation import refuse_above
from skswarm.rules.formats.syntax import MAX_CHARACTERS
from skswarm.rules.formats.text import commented
from skswarm.rules.model.conditions import Condition
from skswarm.rules.model.policies import Answers, FirstMatch, Rule
from skswarm.rules.model.reasons import Reasons
from skswarm.rules.model.rule_list import RuleList
from skswarm.rules.model.rule_reasons import path_reasons

MAX_DEPTH = 1_000
_INDENT = "|   "
_BRANCH_LINE = re.compile(r"\s*+\d*+\s*+((?:\|\s*+)*+)(ELSE\s+IF|IF|ELSE)\b(.*)", re.IGNORECASE)


class _Branch(NamedTuple):
    depth: int
    keyword: str
    condition: Condition | None  # None for the branch that takes the remaining rows
    rules: range
    shared: int  # how many leading conditions its rules have in common


class TreeWalk(FirstMatch):
    """The first match, among rules that are a tree's leaves. A row tests only its own path."""

    name = "A tree"
    reading = (
        "A row follows one path from the root to a leaf, and each leaf is a rule. An ELSE branch "
        "takes the rows that the branches beside it do not, missing values among them."
    )
    rules_tell_all = False

    def __init__(self, rules: Sequence[Rule]) -> None:
        super().__init__(rules)
        self._branches = tuple(_outline([rule.conditions for rule in rules]))  # in printed order

    @property
    def n_conditions(self) -> int:
        return sum(branch.depth + 1 for branch in self._branches if len(branch.rules) == 1)

    def antecedents(self) -> list[list[str]]:
        """Each leaf's steps from the root, in words."""
        paths: list[list[str]] = []
        steps: list[str] = []
        tried: dict[int, list[Condition]] = {}
        for depth, keyword, condition, rules, _ in self._branches:
            if keyword == "IF":
                tried[depth] = []
            if condition is None:
                steps[depth:] = [_none_of(tried[depth])]
            else:
                steps[depth:] = [str(condition)]
                tried[depth].append(condition)
            if len(rules) == 1:
                paths.append(steps.copy())
        return paths or [[]]

    def tried(self) -> Iterator[list[Condition]]:
        """For each leaf, every condition that its rows pass or fail on the way."""
        nodes: list[list[Condition]] = []
        for depth, keyword, condition, rules, _ in self._branches:
            nodes[depth:] = [[] if keyword == "IF" else nodes[depth]]
            nodes[depth] += [condition] if condition else []
            if len(rules) == 1:
                yield [test for node in nodes for test in node]

    def winners(self, table: Table) -> np.ndarray:
        winners = np.zeros(len(table), np.intp)
        waiting = {0: np.arange(len(table))}
        for depth, _, condition, rules, _ in self._branches:
            rows = waiting[depth]
            if condition is not None and len(rows):
                passed = condition.holds(table.select([condition.column.name]).take(rows))
                rows, waiting[depth] = rows[passed], rows[~passed]
            if len(rules) == 1:
                winners[rows] = rules.start
            waiting[depth + 1] = rows
        return winners

    def lines(self, answers: Answers, comments: Sequence[str]) -> list[str]:
        if not self._branches:
            return super().lines(answers, comments)
        digits = len(str(len(self.rules) - 1))
        lines, beside = [], []
        for depth, keyword, condition, rules, _ in self._branches:
            test = "" if condition is None else f" {condition}"
            number, outcome, comment = "", "", ""
            if len(rules) == 1:
                number, comment = str(rules.start), comments[rules.start]
                outcome = f"{test and ' THEN'} {' '.join(answers[rules.start])}"
            lines.append([f"{number:>{digits}}  {_INDENT * depth}{keyword}{test}{outcome}"])
            beside.append(comment)
        return [*commented(lines, beside), *self.declarations()]


class RuleTree(RuleList):
    """A decision tree. A node's branches are tried in order, and the last, ``ELSE``, takes every
    other row: so it also takes missing values and unseen categories.

    Its rules are its leaves, from the top of the printed tree. Each has the conditions on its path
    from the root, less the ``ELSE`` steps, so the first rule that matches a row is that row's leaf.
    ``n_conditions`` sums the paths' lengths, ``ELSE`` steps included, and ``to_frame`` spells
    those steps out.

    Examples
    --------
    >>> tree = RuleTree.parse('''
    ...     IF x0 > 30
    ...     |   IF x1 = owner THEN good
    ...     |   ELSE fair
    ...     ELSE bad
    ... ''')
    >>> tree.predict(np.array([[45, "owner"], [45, None], [None, "owner"]], object)).tolist()
    ['good', 'fair', 'bad']
    >>> len(tree), tree.n_conditions
    (3, 5)
    """

    policy: TreeWalk

    def _policy(self, rules: Sequence[Rule]) -> TreeWalk:
        return TreeWalk(rules)

    @classmethod
    def parse(cls, text: str, X: Any = None, y: Any = None, sample_weight: Any = None) -> Self:
        """Read a tree as it is printed. The other arguments are as for a list."""
        return super().parse(_as_list(text), X, y, sample_weight)

    def paths(self) -> list[list[str]]:
        """Each leaf's steps from the root, in words. They hold for no other leaf."""
        return self.policy.antecedents()

    def _reasons(self, table: Table, n_reasons: int) -> Reasons:
        return path_reasons(self.policy.tried(), self.policy.winners(table), table, n_reasons)


def _outline(paths: Sequence[Sequence[Condition]]) -> Iterator[_Branch]:
    """The branches that rules in a tree's order stand for."""
    stack = [_Branch(-1, "", None, range(len(paths)), 0)]
    while stack:
        above = stack.pop()
        if above.depth >= 0:
            yield above
        if above.depth == MAX_DEPTH:
            raise ValueError(f"The tree is more than {MAX_DEPTH:,} deep, which is the limit.")
        others, last = above.rules[:-1], above.rules[-1]
        unchecked = () if above.keyword == "ELSE" else others  # ELSE adds no condition
        if len(paths[last]) != above.shared or above.shared in (len(paths[i]) for i in unchecked):
            raise ValueError(
                f"The rules are no tree: rules {above.rules.start} to {last} begin alike, so the "
                "last of them, and no other, must take the rest of their rows."
            )
        if others:
            stack += reversed(list(_branches_below(above, paths)))


def _branches_below(above: _Branch, paths: Sequence[Sequence[Condition]]) -> Iterator[_Branch]:
    depth, shared = above.depth + 1, above.shared
    start, last = above.rules.start, above.rules[-1]
    first = paths[start][shared]
    keyword, condition = "IF", first
    # Only a nominal column has more than two branches at a node.
    while keyword == "IF" or (condition.column == first.column and first.column.kind == "nominal"):
        stop = start + 1
        while stop < last and paths[stop][shared] == condition:
            stop += 1
        yield _Branch(depth, keyword, condition, range(start, stop), shared + 1)
        keyword, start = "ELSE IF", stop
        if start == last:
            break
        condition = paths[start][shared]
    yield _Branch(depth, "ELSE", None, range(start, last + 1), shared)


def _none_of(conditions: Sequence[Condition]) -> str:
    """An ``ELSE`` step in words that stand alone."""
    return f"NOT ({' OR '.join(map(str, conditions))})"


def _as_list(text: str) -> str:
    """A printed tree as the text of its rules, each on its leaf's line."""
    refuse_above(len(text), MAX_CHARACTERS, "characters of rule text")
    lines, n_repeated = text.split("\n"), 0
    found = [(i, match) for i, line in enumerate(lines) if (match := _BRANCH_LINE.match(line))]
    depths = [match[1].count("|") for _, match in found]
    path: list[str] = []
    for (i, match), depth, next_depth in zip(found, depths, [*depths[1:], 0], strict=False):
        if depth > len(path):
            raise ValueError(f"Line {i + 1} is indented below no branch: {lines[i].strip()}")
        rest, is_else = match[3].strip(), match[2].upper() == "ELSE"
        if next_depth > depth:
            path[depth:], lines[i] = ["" if is_else else rest], ""
            continue
        del path[depth:]
        tests = " AND ".join(filter(None, path))
        n_repeated += len(tests)
        refuse_above(n_repeated, MAX_CHARACTERS, "characters or more in the paths to the leaves")
        if is_else:
            lines[i] = f"IF {tests} THEN {rest}" if tests else f"ELSE {rest}"
        else:
            lines[i] = f"IF {tests} AND {rest}" if tests else f"IF {rest}"
    return "\n".join(lines)
