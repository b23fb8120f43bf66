"""Printing rules, in the form that the parser reads back."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from skswarm.core.data.table import Column, format_date, plain_number
from skswarm.rules.formats.syntax import RESERVED_WORDS, quote
from skswarm.rules.model.conditions import Condition
from skswarm.rules.model.consequents import ClassConsequent

if TYPE_CHECKING:
    from skswarm.rules.model.ordered import OrderedRules
    from skswarm.rules.model.rule_list import RuleList

WIDTH = 100  # a longer rule takes a line for each condition
COMMENT_COLUMN = 64  # a longer line does not push the other lines' comments to the right
_BARE = re.compile(r"[^\W\d]\w*(?:[-.]\w+)*")


def format_rule_list(rules: "RuleList") -> str:
    total = sum(rule.consequent.coverage for rule in rules)
    comments = [format_statistics(rule.consequent, total) if total else "" for rule in rules]
    return _format_rules(rules, "ELSE IF", comments)


def format_rule_set(rules: "RuleList", costs: Sequence[float] | None) -> str:
    *others, default = (rule.consequent for rule in rules)
    name = "confidence" if costs is None else "cost-weighted confidence"
    comments = [
        f"{name} {then.weighted_confidence(costs):.3f}; {format_statistics(then)}"
        for then in others
    ]
    comments.append(format_statistics(default))
    if not any(rule.consequent.coverage for rule in rules):
        comments = [""] * len(rules)
    heading = "# Unordered rules: of those that match a row, the most confident decides."
    return f"{heading}\n{_format_rules(rules, 'IF', comments)}"


def _format_rules(rules: "RuleList", joint: str, comments: Sequence[str]) -> str:
    labels = rules.classes.tolist()
    answers = [[format_value(labels[rule.consequent.prediction])] for rule in rules]
    return format_rules(rules, joint, answers, comments)


def format_rules(
    rules: "OrderedRules[Any]",
    joint: str,
    answers: Sequence[Sequence[str]],
    comments: Sequence[str],
) -> str:
    """Numbered rules. Each answer comes in the parts between which a line may break."""
    digits, blocks = len(str(len(rules) - 1)), []
    for number, (rule, answer) in enumerate(zip(rules, answers, strict=True)):
        keyword = "ELSE" if not rule.conditions else joint if number else "IF"
        blocks.append(_layout(f"{number:>{digits}}  {keyword}", rule.conditions, answer))

    widths = [len(block[-1]) for block in blocks]
    column = max((width for width in widths if width <= COMMENT_COLUMN), default=0)
    lines = []
    for comment, (*first, last) in zip(comments, blocks, strict=True):
        lines += [*first, f"{last:<{column}}  # {comment}" if comment else last]

    ranked = {c.column.name for rule in rules for c in rule.conditions if c.uses_order}
    for ordinal in (column for column in rules.columns if column.name in ranked):
        levels = " < ".join(map(format_value, ordinal.categories))
        lines.append(f"ORDER {format_value(ordinal.name)}: {levels}")
    return "\n".join([*lines, *format_missing_codes(rules.columns)])


def format_missing_codes(columns: Sequence[Column]) -> list[str]:
    return [
        f"MISSING {format_value(c.name)} in {{{', '.join(map(format_value, c.missing_codes))}}}"
        for c in columns
        if c.missing_codes
    ]


def format_conditions(conditions: Sequence[Condition]) -> str:
    return " AND ".join(map(format_condition, conditions))


def format_condition(condition: Condition) -> str:
    name, operator, value = format_value(condition.column.name), condition.operator, condition.value
    if condition.tests_missing:
        return f"{name} {operator}"
    if operator in ("in", "not in"):
        return f"{name} {operator} {{{', '.join(map(format_value, value))}}}"
    if condition.column.kind == "numeric":
        value = plain_number(float(value))
    return f"{name} {'=' if operator == '==' else operator} {format_value(value)}"


def format_value(value: Any) -> str:
    """A name, category, class or threshold. Text is bare only where it can be nothing else."""
    if isinstance(value, datetime):
        return format_date(value)
    if isinstance(value, int | float):
        return str(value)
    text = str(value)
    return text if _BARE.fullmatch(text) and text.lower() not in RESERVED_WORDS else quote(text)


def format_rows(rows: float, total: float | None) -> str:
    count = f"{rows:,.1f}".removesuffix(".0") if rows >= 1 else f"{rows:.2g}"
    noun = "row" if count == "1" else "rows"
    return f"{count} {noun}" + (f" ({rows / total:.1%})" if total else "")


def _layout(head: str, conditions: Sequence[Condition], answer: Sequence[str]) -> list[str]:
    indent = " " * (len(head.rstrip("ELSIF ")) + 6)
    if not conditions:
        return _wrapped(head, answer)
    first, *others = map(format_condition, conditions)
    parts = [f"{head} {first}", *(f"AND {test}" for test in others)]
    if len(line := " ".join([*parts, "THEN", *answer])) <= WIDTH:
        return [line]
    return [parts[0], *(indent + part for part in parts[1:]), *_wrapped(f"{indent}THEN", answer)]


def _wrapped(start: str, parts: Sequence[str]) -> list[str]:
    lines = [f"{start} {parts[0]}"]
    for part in parts[1:]:
        if len(lines[-1]) + len(part) >= WIDTH:
            lines.append(" " * len(start))
        lines[-1] += f" {part}"
    return lines


def format_statistics(consequent: ClassConsequent, total: float | None = None) -> str:
    if not consequent.coverage:
        return "0 rows"
    return f"{format_rows(consequent.coverage, total)}, {consequent.precision:.1%} correct"
