"""Sets of rules that vote, node by node, on the way down a tree of classes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from skswarm.core.data.table import Table
from skswarm.rules.formats.python import PythonDialect
from skswarm.rules.formats.sql.dialect import SqlDialect, Voting
from skswarm.rules.formats.text import commented, format_value
from skswarm.rules.model.class_rules import ClassRules
from skswarm.rules.model.consequents import ClassConsequent, class_consequents, class_probabilities
from skswarm.rules.model.policies import Answers, Clauses, Rule, WinnerPolicy
from skswarm.rules.model.reasons import Reasons
from skswarm.rules.model.rule_reasons import chained_reasons
from skswarm.rules.model.taxonomy import Branch, Path, Taxonomy

# Votes are summed as whole thousandths, so a tie is the same tie in NumPy, SQL and Python.
UNIT = 1000
_HEADING = (
    "# Hierarchical rules: a row starts at the top, and goes down until it reaches a class.\n"
    "# One rule of each set votes. The heaviest child with a vote wins; of equals, the first voted."
)
_PREDICT = [
    "    step = -1",
    "    while step < 0:",
    "        fired, totals = [rule_set(row) for rule_set in _NODES[step]], {}",
    "        for rule in fired:",
    "            step, weight, _ = _RULES[rule]",
    "            totals[step] = totals.get(step, 0) + weight",
    "        step, _, result = _RULES[max(fired, key=lambda rule: totals[_RULES[rule][0]])]",
    "    return result",
]


@dataclass(frozen=True)
class Voter:
    """A node's rules for one of the levels below it. Their classes are the names of nodes."""

    node: Path
    rules: ClassRules
    weights: tuple[float, ...]


class Ballot(NamedTuple):
    """One rule's part in its node's vote."""

    label: str
    branch: Branch
    thousandths: int

    def text(self, with_vote: bool) -> str:
        label, child = format_value(self.label), format_value(self.branch.node[-1])
        vote = f", VOTE {self.thousandths / UNIT:g}" + f" FOR {child}" * (child != label)
        return label + vote * with_vote


class Vote(WinnerPolicy):
    """The rules of all the voters, in their order, with consequents on the final classes."""

    name = "A hierarchy"
    reading = (
        "A row starts at the top of the tree of classes. At each node, one rule of each set votes "
        "on the child that the row goes to. The first rule to vote for the class that it reaches "
        "decides it; only such rules are shown singly."
    )
    all_can_win = False

    def __init__(
        self,
        rules: Sequence[Rule],
        voters: Sequence[Voter],
        taxonomy: Taxonomy,
        ballots: Sequence[Ballot],
    ) -> None:
        super().__init__(rules)
        self._ballots, self._top = ballots, taxonomy.root.node
        self._homes = [voter.node for voter in voters for _ in voter.rules]
        # Each node's sets, from the top down, each after the numbers of its rules.
        sets: dict[Path, list[tuple[range, ClassRules]]] = {}
        first = 0
        for voter in voters:
            numbers = range(first, first := first + len(voter.rules))
            sets.setdefault(voter.node, []).append((numbers, voter.rules))
        self.nodes = {b.node: sets[b.node] for b in taxonomy.decisions() if b.node in sets}
        branches = [ballot.branch for ballot in ballots]
        if not {self._top, *(b.node for b in branches if not b.is_final)} <= set(sets):
            raise ValueError("The root, and every node that a rule votes for, needs a rule set.")
        # Where each rule's vote leads: a class's index, or minus a node's place, from -1.
        places = {node: -position for position, node in enumerate(self.nodes, 1)}
        self._steps = [b.members[0] if b.is_final else places[b.node] for b in branches]

    def winners(self, table: Table) -> np.ndarray:
        winners = np.empty(len(table), np.intp)
        for _, rows, own in self.descent(table):
            winners[rows] = own
        return winners

    def descent(self, table: Table) -> Iterator[tuple[Path, np.ndarray, np.ndarray]]:
        """From the top down: a node, the rows that reach it, and the rule that sends each on."""
        steps, weights = np.array(self._steps), np.array([b.thousandths for b in self._ballots])
        at = np.full(len(table), -1)
        for position, (node, sets) in enumerate(self.nodes.items(), 1):
            if not len(rows := np.flatnonzero(at == -position)):
                continue
            part = table.take(rows)
            fired = np.array([numbers.start + rules.apply(part) for numbers, rules in sets])
            votes, given = steps[fired], weights[fired]
            totals = np.array([((votes == vote) * given).sum(axis=0) for vote in votes])
            winners = fired[totals.argmax(axis=0), np.arange(len(rows))]
            at[rows] = steps[winners]
            yield node, rows, winners

    def clauses(self) -> list[Clauses]:
        return [
            [("at", "the top" if node == self._top else format_value(node[-1])), *clauses]
            for node, clauses in zip(self._homes, super().clauses(), strict=True)
        ]

    def lines(self, answers: Answers, comments: Sequence[str]) -> list[str]:
        """Each set shows the answers and statistics of its own level."""
        lines, digits = [_HEADING], len(str(len(self.rules) - 1)) + 2
        for position, (node, sets) in enumerate(self.nodes.items()):
            lines.append(f"AT {format_value(node[-1])}" if position else "AT THE TOP")
            for count, (numbers, rules) in enumerate(sets, 1):
                if (remark := rules.policy.remark) or len(sets) > 1:
                    lines.append(f"  SET {count} OF {len(sets)}" + (remark and f"  # {remark}"))
                said = [[self._ballots[n].text(with_vote=len(sets) > 1)] for n in numbers]
                blocks = rules.policy.numbered(said, numbers.start, digits)
                lines += commented(blocks, rules.level_comments(), False)
                lines += [f"  {line}" for line in rules.policy.declarations()]
        return lines

    def sql(self, dialect: SqlDialect, results: Sequence[str]) -> str:
        """A ``CASE`` for each node, on the rule that decides or the node to which the row goes."""
        nodes = list(self.nodes.values())
        outcomes = [min(step, 0) or n for n, step in enumerate(self._steps)]

        def expression(place: int) -> str:
            sets = nodes[-place - 1]
            own = [n for numbers, _ in sets for n in numbers]
            if len(sets) == 1 and min(outcomes[n] for n in own) >= 0:
                return sets[0][1].policy.sql(dialect, [results[n] for n in own])
            places = {end: k for k, end in enumerate(dict.fromkeys(outcomes[n] for n in own))}
            votes = [
                Voting(
                    partial(rules.policy.sql, dialect),
                    [self._steps[n] for n in numbers],
                    [self._ballots[n].thousandths for n in numbers],
                    [places[outcomes[n]] for n in numbers],
                )
                for numbers, rules in sets
            ]
            return dialect.vote(votes, [expression(n) if n < 0 else results[n] for n in places])

        return expression(-1)

    def python(
        self, dialect: PythonDialect, results: Sequence[str], nested: bool = False
    ) -> list[str]:
        nodes = []
        for position, sets in enumerate(self.nodes.values(), 1):
            names = [f"_from_rule_{numbers.start}" for numbers, _ in sets]
            for name, (numbers, rules) in zip(names, sets, strict=True):
                body = rules.policy.python(dialect, list(map(str, numbers)), nested=True)
                dialect.define(f"def {name}(row):", *body)
            nodes.append(f"    {-position}: [{', '.join(names)}],")
        votes = zip(self._steps, self._ballots, results, strict=True)
        dialect.define(
            "# The rule sets of each node.",
            *("_NODES = {", *nodes, "}"),
            "# Each rule's vote (a node if negative, else a class), its weight, and its result.",
            "_RULES = [",
            *(f"    ({step}, {ballot.thousandths}, {result})," for step, ballot, result in votes),
            "]",
        )
        return _PREDICT


class HierarchicalRules(ClassRules):
    """At each node of a tree of classes, rule sets vote on the child that a row goes to.

    In each set one rule fires, and gives its weight to the child above the class that it names.
    Of the children with a vote, the heaviest wins; of equals, that of the lowest rule number. The
    row goes on until it reaches a class, and the first rule that voted for that class decides it.

    Rules are numbered through all the sets. A rule's counts and probabilities are over the final
    classes, of the rows that it decides; those of its own level are in ``voters``. The methods
    are those of ``RuleList``, but for ``parse``.
    """

    policy: Vote
    taxonomy: Taxonomy
    voters: tuple[Voter, ...]
    ballots: tuple[Ballot, ...]

    def __init__(
        self,
        voters: Sequence[Voter],
        paths: Sequence[Path],
        classes: np.ndarray,
        target: str | None = None,
        consequents: Sequence[ClassConsequent] | None = None,
    ) -> None:
        taxonomy = Taxonomy(paths)
        if len(paths) != len(classes):
            raise ValueError("Every class needs a path.")
        children = {branch.node: taxonomy.split(branch) for branch in taxonomy.decisions()}
        ballots = [b for v in voters for b in _ballots(v, taxonomy, children.get(v.node, {}))]
        vars(self).update(taxonomy=taxonomy, voters=tuple(voters), ballots=tuple(ballots))
        if consequents is None:
            counts = np.zeros((len(ballots), len(classes)))
            predictions = [ballot.branch.members[0] for ballot in ballots]
            consequents = class_consequents(class_probabilities(counts), counts, predictions)
        if len(consequents) != len(ballots):
            raise ValueError("Every rule needs a probability and a count for each class.")
        antecedents = [rule.conditions for voter in voters for rule in voter.rules]
        super().__init__(list(map(Rule, antecedents, consequents)), classes, target)
        for then, ballot in zip(consequents, ballots, strict=True):
            if then.prediction not in ballot.branch.members:
                raise ValueError("A rule's class must be one that it votes for.")

    @property
    def nodes(self) -> dict[Path, list[tuple[int, ClassRules]]]:
        """Each node's sets, each after the number of its first rule."""
        nodes = self.policy.nodes.items()
        return {node: [(numbers.start, rules) for numbers, rules in sets] for node, sets in nodes}

    def fitted_to(
        self,
        table: Table,
        labels: np.ndarray,
        weights: np.ndarray,
        class_weight: np.ndarray,
        probabilities: Callable[[np.ndarray], np.ndarray],
    ) -> Self:
        """For a learner: each rule takes the heaviest of the classes that it votes for, and the
        ``probabilities`` of its counts."""
        counts = self.policy.class_counts(table, labels, weights, len(self.classes))
        weighted = class_probabilities(counts, class_weight)
        predictions = [
            max(ballot.branch.members, key=shares.__getitem__)
            for ballot, shares in zip(self.ballots, weighted, strict=True)
        ]
        consequents = class_consequents(probabilities(counts), counts, predictions)
        return type(self)(self.voters, self.taxonomy.paths, self.classes, self.target, consequents)

    def _policy(self, rules: Sequence[Rule]) -> Vote:
        return Vote(rules, self.voters, self.taxonomy, self.ballots)

    def _reasons(self, table: Table, n_reasons: int) -> Reasons:
        """One for each node on a row's way down, from the set whose rule sent it on."""

        def steps() -> Iterator[tuple[np.ndarray, Reasons]]:
            for node, rows, winners in self.policy.descent(table):
                for numbers, rules in self.policy.nodes[node]:
                    if len(own := rows[(numbers.start <= winners) & (winners < numbers.stop)]):
                        yield own, rules._reasons(table.take(own), 1)

        return chained_reasons(steps(), len(table), n_reasons)

    def _other_columns(self) -> dict[str, Any]:
        """A rule that votes for a node decides no row, so its prediction only stands for it."""
        return {
            "node": [(voter.node or [""])[-1] for voter in self.voters for _ in voter.rules],
            "votes_for": [ballot.branch.node[-1] for ballot in self.ballots],
            "weight": [weight for voter in self.voters for weight in voter.weights],
        }

    def _with(self, rules: Sequence[Rule], classes: np.ndarray) -> Self:
        if len(classes) > len(self.classes):
            raise ValueError("The labels hold a class that has no place in the hierarchy.")
        consequents = [rule.consequent for rule in rules]
        return type(self)(self.voters, self.taxonomy.paths, classes, self.target, consequents)

    def _arguments(self) -> tuple[Any, ...]:
        consequents = tuple(rule.consequent for rule in self)
        return self.voters, self.taxonomy.paths, self.classes, self.target, consequents


def _ballots(voter: Voter, taxonomy: Taxonomy, children: dict[Path, Branch]) -> list[Ballot]:
    if isinstance(voter.rules, HierarchicalRules):
        raise ValueError("A node's rules cannot be hierarchical themselves.")
    if len(voter.weights) != len(voter.rules):
        raise ValueError("Every rule needs a weight.")
    ballots = []
    for label, weight in zip(voter.rules.labels(), voter.weights, strict=True):
        start = (
            taxonomy.by_name[label][: len(voter.node) + 1] if label in taxonomy.by_name else None
        )
        if start is None or start not in children:
            raise ValueError(f"A rule names {label!r}, which is not below its node.")
        if not abs(weight) <= 1 or round(weight * UNIT) / UNIT != weight:
            raise ValueError(f"A weight must be from -1 to 1 with three decimals, not {weight}.")
        ballots.append(Ballot(label, children[start], round(weight * UNIT)))
    return ballots
