"""Sets of rules that vote, node by node, on the way down a tree of classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from skswarm.core.data.table import Column, Table
from skswarm.core.data.weights import row_weights
from skswarm.rules.model.consequents import ClassConsequent, class_consequents, class_probabilities
from skswarm.rules.model.contest import ContestedRules
from skswarm.rules.model.fuzzy.exports import format_conditions
from skswarm.rules.model.hierarchy import exports
from skswarm.rules.model.hierarchy.taxonomy import Branch, Path, Taxonomy
from skswarm.rules.model.matching import matched_table
from skswarm.rules.model.rule_list import Rule, RuleList
from skswarm.rules.training import ClassificationData

# Votes are summed as whole thousandths, so a tie is the same tie in NumPy, SQL and Python.
UNIT = 1000


@dataclass(frozen=True)
class Voter:
    """A node's rules for one of the levels below it. Their classes are the names of nodes."""

    node: Path
    rules: RuleList
    weights: tuple[float, ...]


class Ballot(NamedTuple):
    """One rule's part in its node's vote."""

    label: str
    branch: Branch
    thousandths: int


class HierarchicalRules(ContestedRules):
    """At each node of a tree of classes, rule sets vote on the child that a row goes to.

    In each set one rule fires, and gives its weight to the child above the class that it names.
    Of the children with a vote, the heaviest wins; of equals, that of the lowest rule number. The
    row goes on until it reaches a class, and the first rule that voted for that class decides it.

    Rules are numbered through all the sets. A rule's counts and probabilities are over the final
    classes, of the rows that it decides; those of its own level are in ``voters``. The methods
    are those of ``RuleList``, but for ``parse``.
    """

    taxonomy: Taxonomy
    voters: tuple[Voter, ...]
    ballots: tuple[Ballot, ...]
    nodes: dict[Path, list[tuple[int, RuleList]]]  # each set, after its first rule's number

    def __init__(
        self,
        voters: Sequence[Voter],
        paths: Sequence[Path],
        classes: np.ndarray,
        target: str | None = None,
        consequents: Sequence[ClassConsequent] | None = None,
    ) -> None:
        taxonomy, classes = Taxonomy(paths), np.array(classes)
        classes.flags.writeable = False
        if len(paths) != len(classes):
            raise ValueError("Every class needs a path.")
        children = {branch.node: taxonomy.split(branch) for branch in taxonomy.decisions()}
        ballots: list[Ballot] = []
        nodes: dict[Path, list[tuple[int, RuleList]]] = {}
        for voter in voters:
            nodes.setdefault(voter.node, []).append((len(ballots), voter.rules))
            ballots += _ballots(voter, taxonomy, children.get(voter.node, {}))
        reached = {ballot.branch.node for ballot in ballots if not ballot.branch.is_final}
        if not {taxonomy.root.node, *reached} <= set(nodes):
            raise ValueError("The root, and every node that a rule votes for, needs a rule set.")

        columns: dict[str, Column] = {}
        for column in (column for voter in voters for column in voter.rules.columns):
            if columns.setdefault(column.name, column) != column:
                raise ValueError(f"The rules disagree on what column {column.name!r} holds.")
        if consequents is None:
            counts = np.zeros((len(ballots), len(classes)))
            predictions = [ballot.branch.members[0] for ballot in ballots]
            consequents = class_consequents(class_probabilities(counts), counts, predictions)
        _check_consequents(consequents, ballots, len(classes))
        antecedents = [rule.conditions for voter in voters for rule in voter.rules]
        vars(self).update(
            rules=tuple(map(Rule, antecedents, consequents)),
            classes=classes,
            target=target,
            columns=tuple(columns.values()),
            taxonomy=taxonomy,
            voters=tuple(voters),
            ballots=tuple(ballots),
            nodes={node: nodes[node] for node in children if node in nodes},
        )

    def to_frame(self) -> Any:
        """A row for each rule, with its ``node``, the child that it ``votes_for`` and its weight.

        A rule that votes for a node decides no row, so its ``prediction`` only stands for it.
        """
        return self._frame(
            conditions=[format_conditions(rule.conditions) for rule in self],
            node=[(voter.node or [""])[-1] for voter in self.voters for _ in voter.rules],
            votes_for=[ballot.branch.node[-1] for ballot in self.ballots],
            weight=[weight for voter in self.voters for weight in voter.weights],
        )

    def _deciding(self, table: Table) -> np.ndarray:
        steps, weights = self._steps(), np.array([ballot.thousandths for ballot in self.ballots])
        deciding, at = np.empty(len(table), np.intp), np.full(len(table), -1)
        for position, sets in enumerate(self.nodes.values(), 1):
            if not len(rows := np.flatnonzero(at == -position)):
                continue
            part = table.take(rows)
            fired = np.array([first + rules.apply(part) for first, rules in sets])
            votes, given = steps[fired], weights[fired]
            totals = np.array([((votes == vote) * given).sum(axis=0) for vote in votes])
            deciding[rows] = fired[totals.argmax(axis=0), np.arange(len(rows))]
            at[rows] = steps[deciding[rows]]
        return deciding

    def _steps(self) -> np.ndarray:
        """Where each rule's vote leads: a class's index, or minus a node's place, from -1."""
        places = {node: -position for position, node in enumerate(self.nodes, 1)}
        branches = (ballot.branch for ballot in self.ballots)
        return np.array([b.members[0] if b.is_final else places[b.node] for b in branches])

    def _recount(self, X: Any, y: Any, sample_weight: Any, choose_default: bool) -> Self:
        table = matched_table(X, self.columns)
        classes, _, actual = self._encode(y, len(table))
        if len(classes) > len(self.classes):
            raise ValueError("The labels hold a class that has no place in the hierarchy.")
        actual = np.array([self.classes.tolist().index(c) for c in classes.tolist()])[actual]
        weights = row_weights(sample_weight, len(table))[0]
        counts = self._counts(table, actual, weights, len(self.classes))
        predictions = [rule.consequent.prediction for rule in self]
        return self._saying(class_consequents(class_probabilities(counts), counts, predictions))

    def _counted(self, data: ClassificationData, weights: np.ndarray) -> Self:
        counts = self._counts(data.table, data.labels, weights, len(self.classes))
        weighted_counts = class_probabilities(counts, data.class_weight)
        predictions = [
            max(ballot.branch.members, key=at_stake.__getitem__)
            for ballot, at_stake in zip(self.ballots, weighted_counts, strict=True)
        ]
        return self._saying(class_consequents(data.probabilities(counts), counts, predictions))

    def _saying(self, consequents: Sequence[ClassConsequent]) -> Self:
        return type(self)(self.voters, self.taxonomy.paths, self.classes, self.target, consequents)

    def _sql(self, results: Sequence[Any]) -> str:
        return exports.sql(self, results)

    def _python(self, results: Sequence[Any]) -> str:
        return exports.python(self, results)

    def __str__(self) -> str:
        return exports.text(self)

    def _value(self) -> tuple[Any, ...]:
        return *super()._value(), self.voters, self.taxonomy.paths

    def __reduce__(self) -> tuple[Any, ...]:
        consequents = [rule.consequent for rule in self]
        return type(self), (
            self.voters,
            self.taxonomy.paths,
            self.classes,
            self.target,
            consequents,
        )


def _ballots(voter: Voter, taxonomy: Taxonomy, children: dict[Path, Branch]) -> list[Ballot]:
    if isinstance(voter.rules, HierarchicalRules):
        raise ValueError("A node's rules cannot be hierarchical themselves.")
    if len(voter.weights) != len(voter.rules):
        raise ValueError("Every rule needs a weight.")
    ballots = []
    for label, weight in zip(voter.rules._predictions().tolist(), voter.weights, strict=True):
        start = (
            taxonomy.by_name[label][: len(voter.node) + 1] if label in taxonomy.by_name else None
        )
        if start is None or start not in children:
            raise ValueError(f"A rule names {label!r}, which is not below its node.")
        if not abs(weight) <= 1 or round(weight * UNIT) / UNIT != weight:
            raise ValueError(f"A weight must be from -1 to 1 with three decimals, not {weight}.")
        ballots.append(Ballot(label, children[start], round(weight * UNIT)))
    return ballots


def _check_consequents(
    consequents: Sequence[ClassConsequent], ballots: Sequence[Ballot], n_classes: int
) -> None:
    sizes = {len(each) for then in consequents for each in (then.probabilities, then.counts)}
    if len(consequents) != len(ballots) or sizes != {n_classes}:
        raise ValueError("Every rule needs a probability and a count for each class.")
    for then, ballot in zip(consequents, ballots, strict=True):
        if then.prediction not in ballot.branch.members:
            raise ValueError("A rule's class must be one that it votes for.")
