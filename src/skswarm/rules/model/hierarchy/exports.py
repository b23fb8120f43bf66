"""Hierarchical rules as text, as SQL and as Python."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from skswarm.rules.formats import python as crisp_python
from skswarm.rules.formats import sql as crisp_sql
from skswarm.rules.formats.text import format_missing_codes, format_statistics, format_value
from skswarm.rules.model.contest import python_module, sql_aliases, sql_table
from skswarm.rules.model.fuzzy import exports as fuzzy
from skswarm.rules.model.fuzzy.rule_set import FuzzyRuleSet
from skswarm.rules.model.rule_list import RuleList

if TYPE_CHECKING:
    from skswarm.rules.model.hierarchy.rule_model import HierarchicalRules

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


def text(model: "HierarchicalRules") -> str:
    lines, digits = [_HEADING], len(str(len(model) - 1)) + 2
    for position, (node, sets) in enumerate(model.nodes.items()):
        lines.append(f"AT {format_value(node[-1])}" if position else "AT THE TOP")
        for count, (first, rules) in enumerate(sets, 1):
            is_fuzzy = isinstance(rules, FuzzyRuleSet)
            if len(sets) > 1 or is_fuzzy:
                lines.append(f"  SET {count} OF {len(sets)}" + f"  # {fuzzy.POLICY}" * is_fuzzy)
            for number, rule in enumerate(rules, first):
                label, branch, thousandths = model.ballots[number]
                then, child = format_value(label), format_value(branch.node[-1])
                if len(sets) > 1:
                    then += f", VOTE {thousandths / 1000:g}" + f" FOR {child}" * (child != then)
                keyword = "IF" if is_fuzzy or number == first else "ELSE IF"
                line = fuzzy.format_rule(f"{number:>{digits}}", keyword, rule.conditions, then)
                lines.append(f"{line}  # {format_statistics(rule.consequent)}")
            lines += [f"  {line}" for line in fuzzy.legend(rules)]
    return "\n".join([*lines, *format_missing_codes(model.columns)])


def sql(model: "HierarchicalRules", results: Sequence[Any]) -> str:
    """A ``CASE`` for each node, on the rule that decides or on the node to which the row goes."""
    number, child, weight, outcome = aliases = sql_aliases(
        model, "rule_number", "child", "weight", "outcome"
    )
    steps, nodes = model._steps().tolist(), list(model.nodes.values())
    outcomes = [min(step, 0) or n for n, step in enumerate(steps)]

    def expression(place: int) -> str:
        sets = nodes[-place - 1]
        numbers = [range(first, first + len(rules)) for first, rules in sets]
        own = [n for each in numbers for n in each]
        if len(sets) == 1 and min(outcomes[n] for n in own) >= 0:
            return _sql_of(sets[0][1], [results[n] for n in own])
        rows = [(n, steps[n], model.ballots[n].thousandths, outcomes[n]) for n in own]
        fired = [_sql_of(rules, each) for (_, rules), each in zip(sets, numbers, strict=True)]
        branches = [
            f"WHEN {n} THEN {expression(n) if n < 0 else crisp_sql.literal(results[n])}"
            for n in dict.fromkeys(outcomes[n] for n in own)
        ]
        # Nothing is indented, since a quoted name or category may hold a line break.
        return "\n".join(
            [
                *(f"(SELECT CASE {outcome}", *branches, "END FROM ("),
                f"SELECT MIN({outcome}) AS {outcome} FROM {sql_table(aliases, rows, '')}",
                *(f"WHERE {number} IN (", ",\n".join(fired)),
                f") GROUP BY {child} ORDER BY SUM({weight}) DESC, MIN({number}) LIMIT 1))",
            ]
        )

    return expression(-1)


def _sql_of(rules: RuleList, results: Sequence[Any]) -> str:
    if isinstance(rules, FuzzyRuleSet):
        return fuzzy.sql(rules, results)
    return crisp_sql.case_expression([rule.conditions for rule in rules], results)


def python(model: "HierarchicalRules", results: Sequence[Any]) -> str:
    functions, nodes = [], []
    for position, sets in enumerate(model.nodes.values(), 1):
        for first, rules in sets:
            body = _python_of(rules, range(first, first + len(rules)))
            functions.append("\n".join([f"def _from_rule_{first}(row):", *body, ""]))
        nodes.append(f"    {-position}: [{', '.join(f'_from_rule_{n}' for n, _ in sets)}],")
    votes = zip(model._steps().tolist(), model.ballots, results, strict=True)
    tables = [
        "# The rule sets of each node.",
        *("_NODES = {", *nodes, "}"),
        "# Each rule's vote (a node if negative, else a class), its weight, and its result.",
        "_RULES = [",
        *(
            f"    ({step}, {ballot.thousandths}, {crisp_python.literal(result)}),"
            for step, ballot, result in votes
        ),
        "]\n",
    ]
    if any(isinstance(voter.rules, FuzzyRuleSet) for voter in model.voters):
        functions.append(fuzzy.DEGREE_SOURCE)
    return python_module(_PREDICT, *functions, "\n".join(tables))


def _python_of(rules: RuleList, numbers: range) -> list[str]:
    if isinstance(rules, FuzzyRuleSet):
        return fuzzy.python_body(rules, numbers)
    lines = []
    for number, rule in zip(numbers, rules.rules[:-1], strict=False):
        test = " and ".join(map(crisp_python.condition_test, rule.conditions))
        lines += [f"    if {test}:", f"        return {number}"]
    return [*lines, f"    return {numbers[-1]}"]
