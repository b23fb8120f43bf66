"""Fuzzy rules as text, as SQL and as Python."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from skswarm.core.data.table import plain_number
from skswarm.rules.formats import python as crisp_python
from skswarm.rules.formats import sql as crisp_sql
from skswarm.rules.formats import text as crisp_text
from skswarm.rules.formats.text import format_value
from skswarm.rules.model.contest import sql_aliases, sql_table
from skswarm.rules.model.fuzzy.terms import FULL, NUDGE, FuzzyCondition, Partition
from skswarm.rules.model.rule_list import RuleList

if TYPE_CHECKING:
    from skswarm.rules.model.fuzzy.rule_set import FuzzyRuleSet

POLICY = "the best match decides, and of equals the first. AND takes the lowest degree."
DEGREE_SOURCE = f'''\
def _degree(value, peaks, terms, negated=False):
    """How far a cell is one of the terms, in ten-thousandths. Each term is full at its peak."""
    number = _number(value)
    if number != number:
        return 0
    number = min(max(number, peaks[0]), peaks[-1])
    lower = sum(peak < number for peak in peaks[1:-1])
    share = (number - peaks[lower]) / (peaks[lower + 1] - peaks[lower])
    rise = int(share * {FULL} + {NUDGE} + 0.5)
    degree = max({FULL} - rise if lower in terms else 0, rise if lower + 1 in terms else 0)
    return {FULL} - degree if negated else degree
'''


def text(rules: "FuzzyRuleSet") -> str:
    total = sum(rule.consequent.coverage for rule in rules)
    labels, digits = rules.classes.tolist(), len(str(len(rules) - 1))
    lines = [f"# Fuzzy rules: {POLICY}"]
    for number, rule in enumerate(rules):
        then = format_value(labels[rule.consequent.prediction])
        comment = f"  # {crisp_text.format_statistics(rule.consequent, total)}" if total else ""
        lines.append(format_rule(f"{number:>{digits}}", "IF", rule.conditions, then) + comment)
    return "\n".join([*lines, *legend(rules), *crisp_text.format_missing_codes(rules.columns)])


def format_rule(number: str, keyword: str, conditions: Sequence[Any], then: str) -> str:
    tests = [f"{'AND' if i else keyword} {_format(test)}" for i, test in enumerate(conditions)]
    parts = [*tests, f"{'THEN' if tests else 'ELSE'} {then}"]
    if len(line := f"{number}  {' '.join(parts)}") <= crisp_text.WIDTH:
        return line
    return f"{number}  " + ("\n" + " " * (len(number) + 6)).join(parts)


def legend(rules: RuleList) -> list[str]:
    """The lines that define the orders and the terms that the rules use."""
    tests = [test for rule in rules for test in rule.conditions]
    lines = [
        f"ORDER {format_value(column.name)}: {' < '.join(map(format_value, column.categories))}"
        for column in dict.fromkeys(test.column for test in tests if test.uses_order)
    ]
    if fuzzy := dict.fromkeys(t.partition for t in tests if isinstance(t, FuzzyCondition)):
        lines.append("# A term is 1 at its peak, and falls in a straight line to 0 at the next.")
    return [*lines, *map(_format_partition, fuzzy)]


def format_conditions(conditions: Sequence[Any]) -> str:
    return " AND ".join(map(_format, conditions))


def _format(test: Any) -> str:
    if not isinstance(test, FuzzyCondition):
        return crisp_text.format_condition(test)
    terms = " or ".join(format_value(test.partition.names[term]) for term in test.terms)
    terms = f"({terms})" if len(test.terms) > 1 else terms
    return f"{format_value(test.column.name)} is {'not ' * test.negated}{terms}"


def _format_partition(partition: Partition) -> str:
    places = ["up to", *["at"] * (len(partition.peaks) - 2), "from"]
    terms = zip(partition.names, places, partition.peaks, strict=True)
    listed = (f"{format_value(name)} {place} {plain_number(peak)}" for name, place, peak in terms)
    return f"TERMS {format_value(partition.column.name)}: {', '.join(listed)}"


def sql(rules: "FuzzyRuleSet", results: Sequence[Any]) -> str:
    """The two engines share no name for the least of several values, but both have MIN of rows.

    DuckDB plans a join for each subquery that reads the row, and copies the operand of a CASE for
    each WHEN. So there is one subquery, with the CASE inside it.
    """
    number, test, degree = sql_aliases(rules, "rule_number", "test", "degree")
    tests: dict[Any, int] = {}
    rows = [(len(rules) - 1, 0)]
    for n, rule in enumerate(rules):
        rows += [(n, tests.setdefault(each, len(tests) + 1)) for each in rule.conditions]
    types = {column.name: crisp_sql.category_types(column.categories) for column in rules.columns}
    return "\n".join(
        [
            f"(SELECT CASE {number}",
            *(f"    WHEN {n} THEN {crisp_sql.literal(each)}" for n, each in enumerate(results)),
            "  END FROM (",
            f"    SELECT {number}, CASE {test}",
            "      WHEN 0 THEN 0.5e0",  # the default beats only a zero
            *(f"      WHEN {i} THEN {_sql_degree(each, types)}" for each, i in tests.items()),
            f"    END AS {degree} FROM {sql_table([number, test], rows, '    ')}",
            f"  ) GROUP BY {number} ORDER BY MIN({degree}) DESC, {number} LIMIT 1)",
        ]
    )


def _sql_degree(test: Any, types: dict[str, set[type]]) -> str:
    if not isinstance(test, FuzzyCondition):
        holds = crisp_sql.condition_test(test, types[test.column.name])
        return f"CASE WHEN {holds} THEN {FULL} ELSE 0 END"
    cell = crisp_sql.as_number(test.column)
    peaks = [crisp_sql.literal(plain_number(p), as_double=True) for p in test.partition.peaks]
    listed = [term in test.terms for term in range(len(peaks))]
    pieces = [str(FULL * listed[0])]
    for (low, high), (falls, rises) in zip(pairwise(peaks), pairwise(listed), strict=True):
        rise = f"ROUND(({cell} - {low}) / ({high} - {low}) * {FULL} + {NUDGE})"
        either = f"{FULL // 2} + ABS({rise} - {FULL // 2})"
        pieces.append([["0", rise], [f"{FULL} - {rise}", either]][falls][rises])
    pieces.append(str(FULL * listed[-1]))
    tests = [*(f"<= {peak}" for peak in peaks), "IS NOT NULL"]
    branches = [
        f"WHEN {cell} {where} THEN {piece}"
        for where, piece, after in zip(tests, pieces, [*pieces[1:], None], strict=True)
        if piece != after
    ]
    degree = f"CASE {' '.join(branches)} END"
    return f"COALESCE({f'{FULL} - ' * test.negated}{degree}, 0)"


def python_body(rules: "FuzzyRuleSet", results: Sequence[Any]) -> list[str]:
    """The lines of a function of ``row`` that returns the result of the rule that decides it."""
    lines = ["    matches = ["]
    for rule in rules.rules[:-1]:
        degrees = [f"            {_python_degree(test)}," for test in rule.conditions]
        lines += ["        min([", *degrees, "        ]),"]
    return [
        *lines,
        "        0.5,  # the default beats only a degree of zero",
        "    ]",
        f"    results = [{', '.join(map(crisp_python.literal, results))}]",
        "    return results[matches.index(max(matches))]",
    ]


def _python_degree(test: Any) -> str:
    if not isinstance(test, FuzzyCondition):
        return f"{FULL} if {crisp_python.condition_test(test)} else 0"
    cell, peaks = crisp_python.cell_of(test.column), list(test.partition.peaks)
    return f"_degree({cell}, {peaks}, {list(test.terms)}{', negated=True' * test.negated})"
