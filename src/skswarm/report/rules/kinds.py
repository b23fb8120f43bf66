"""How to speak of each kind of rule model, and how to show its rules one by one."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from skswarm.rules.formats.text import format_value
from skswarm.rules.model.fuzzy.exports import format_conditions
from skswarm.rules.model.fuzzy.rule_set import FuzzyRuleSet
from skswarm.rules.model.hierarchy.rule_model import HierarchicalRules
from skswarm.rules.model.ordered import OrderedRules
from skswarm.rules.model.rule_list import RuleList
from skswarm.rules.model.rule_set import RuleSet
from skswarm.rules.model.rule_tree import RuleTree

Clauses = list[tuple[str, str]]  # a word such as "if", and what follows it


def _joined(tests: Sequence[str]) -> Clauses:
    return [("and" if position else "if", test) for position, test in enumerate(tests)]


def own_conditions(rules: OrderedRules[Any]) -> list[Clauses]:
    return [_joined([format_conditions([test]) for test in rule.conditions]) for rule in rules]


def _paths(tree: RuleTree) -> list[Clauses]:
    return list(map(_joined, tree.paths()))


def _at_nodes(model: HierarchicalRules) -> list[Clauses]:
    nodes = [voter.node for voter in model.voters for _ in voter.rules]
    top = model.taxonomy.root.node
    return [
        [("at", "the top" if node == top else format_value(node[-1])), *clauses]
        for node, clauses in zip(nodes, own_conditions(model), strict=True)
    ]


class Kind(NamedTuple):
    """``printed`` says that single rules do not tell the whole model, so its text is shown too."""

    name: str
    reading: str
    clauses: Callable[[Any], list[Clauses]] = own_conditions
    printed: bool = False
    only_deciding_rules: bool = False


KINDS = {
    RuleList: Kind("A list", "Read from the top: the first rule that a row meets decides it."),
    RuleSet: Kind(
        "An unordered set",
        "A row may meet several rules, and the most confident of them decides it, with any costs "
        "weighed in. They are shown from the most to the least confident, and the last takes the "
        "rows that meet no other.",
    ),
    RuleTree: Kind(
        "A tree",
        "A row follows one path from the root to a leaf, and each leaf is a rule. An ELSE branch "
        "takes the rows that the branches beside it do not, missing values among them.",
        _paths,
        printed=True,
    ),
    FuzzyRuleSet: Kind(
        "A fuzzy set",
        "A row matches each rule to a degree, that of the rule's weakest condition, and the best "
        "match decides it. The last rule takes the rows that match no other at all.",
        printed=True,
    ),
    HierarchicalRules: Kind(
        "A hierarchy",
        "A row starts at the top of the tree of classes. At each node, one rule of each set votes "
        "on the child that the row goes to. The first rule to vote for the class that it reaches "
        "decides it; only such rules are shown singly.",
        _at_nodes,
        printed=True,
        only_deciding_rules=True,
    ),
}
