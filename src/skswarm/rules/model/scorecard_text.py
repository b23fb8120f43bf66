"""A scorecard's text: the lines that say what its total means, and reading all of it back."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from skswarm.core.data.table import Column
from skswarm.core.messages import suggestion
from skswarm.rules.formats.binding import (
    check_declared,
    find,
    inferred_classes,
    lookup,
    named_columns,
)
from skswarm.rules.formats.scorecard_syntax import CardOutline, TypedTerm, read_card
from skswarm.rules.formats.syntax import Token
from skswarm.rules.formats.text import format_number, format_points, format_value, listed_lines
from skswarm.rules.model.conditions import Condition
from skswarm.rules.model.odds import Cutoff, Odds
from skswarm.rules.model.parsing import Scope
from skswarm.rules.model.points import Points, Slope
from skswarm.rules.model.policies import Rule

# The central intervals that a regression keeps, in percent. Model files rely on them.
_INTERVALS = (20, 50, 70, 80, 90, 95, 99)
ERROR_LEVELS = tuple(sorted((100 + side * share) / 200 for share in _INTERVALS for side in (-1, 1)))

_ODDS_EXAMPLE = "ODDS of bad against good are 1 to 1 at 0 points, and double every 10 points"

Term = tuple[tuple[Condition, ...], Slope | None]
Part = TypeVar("Part")


def risk_lines(
    labels: Sequence[str], odds: Odds, totals: np.ndarray, probabilities: np.ndarray
) -> list[str]:
    rows = [["total", *map(format_number, totals.tolist())]]
    for position in (1, 0) if odds.label else (0, 1):
        shares = (f"{share:.1%}" for share in probabilities[:, position])
        rows.append([f"chance of {labels[position]}", *shares])
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [
        "  ".join([f"# {name:<{first}}", *map(str.rjust, cells, widths)]) for name, *cells in rows
    ]


def two_class_lines(
    labels: Sequence[str], odds: Odds, cutoff: Cutoff | None, target: str | None
) -> list[str]:
    label, other = labels[::-1] if odds.label else labels
    base, score, step = map(format_number, (odds.base_odds, odds.base_score, odds.points_to_double))
    if cutoff is None:
        even = format_number(round(odds.even, 2))
        even = even if float(even) == odds.even else f"about {even}"
        side = "above" if odds.label else "from"
        decision = f"the likelier class  # {label} {side} {even} points"
    else:
        decision = f"{label} IF total {cutoff.operator} {format_number(cutoff.total)} ELSE {other}"
    return [
        f"ODDS of {label} against {other} are {base} to 1 at {score} points, "
        f"and double every {step} points",
        _prediction(target, decision),
    ]


def several_class_lines(
    labels: Sequence[str], odds: Odds, offsets: Sequence[float] | None, target: str | None
) -> list[str]:
    step = format_number(odds.points_to_double)
    decision = _prediction(target, "the class with the most points")
    pairs = zip(labels, offsets or (), strict=False)
    added = [f"{format_number(offset)} to {label}" for label, offset in pairs if offset]
    return [
        f"ODDS double with every {step} points that one class has over another",
        *(listed_lines(f"{decision}, after adding", added) if added else [decision]),
    ]


def value_lines(log: bool, errors: Sequence[float], target: str | None) -> list[str]:
    decision = "exp(total)  # so +0.1 is about 10% more" if log else "the total"
    if not errors:
        return [_prediction(target, decision)]
    middle = len(_INTERVALS)
    lows, highs = map(format_points, errors[middle - 1 :: -1]), map(format_points, errors[middle:])
    actual = "the logarithm of the actual value" if log else "the actual value"
    return [
        _prediction(target, decision),
        f"# How far {actual} lies from the total, in these shares of new rows:",
        *listed_lines("ERRORS", list(map("{}% from {} to {}".format, _INTERVALS, lows, highs))),
    ]


def _prediction(target: str | None, decision: str) -> str:
    return (
        f"PREDICT {decision}" if target is None else f"PREDICT {format_value(target)} = {decision}"
    )


def parse_terms(text: str, columns: Sequence[Column]) -> list[Term]:
    """An expert's terms, one a line, on these very columns. Any points, and the start, are ignored.

    A category that its column lacks is kept, with a warning: a fold of the data may lack it.
    """
    outline = read_card(text)
    check_declared(outline, columns)
    scope = Scope(columns, outline.orders, given=True)
    return [_term(typed, scope) for typed in outline.terms]


def parse_card(text: str, X: Any) -> tuple[CardOutline, list[Rule[Points]]]:
    """What the text declares, and its rules, whose points are in the order that was typed."""
    outline = read_card(text)
    _check_meaning(outline)
    scope = Scope(named_columns(outline, X), outline.orders, given=False)
    n_totals = len(outline.classes) or 1
    rules = []
    for typed in [
        outline.start or TypedTerm([], None, [0] * n_totals, outline.end),
        *outline.terms,
    ]:
        conditions, slope = _term(typed, scope)
        if len(typed.points) != n_totals:
            wanted = f"points for each of {n_totals} classes" if n_totals > 1 else "one number"
            hint = "" if outline.classes or not typed.points else " Name several with CLASSES."
            typed.end.fail(
                f"Expected {wanted} at the end of the line, such as +5, "
                f"but found {len(typed.points) or 'none'}.{hint}"
            )
        rules.append(Rule(conditions, Points(tuple(typed.points), slope)))
    return outline, rules


def errors_of(outline: CardOutline) -> list[float]:
    """A regression's quantiles at ``ERROR_LEVELS``, or none."""
    if not outline.errors:
        return []
    shares = [f"{share}%" for share in _INTERVALS]
    if sorted(token.text for token, _, _ in outline.errors) != shares:
        outline.keywords["errors"].fail(
            f"ERRORS needs each of {', '.join(shares)} once. Delete it to have no intervals."
        )
    errors: list[float] = []
    for token, low, high in sorted(outline.errors, key=lambda each: each[0].text):
        if (errors := [low, *errors, high]) != sorted(errors):
            token.fail("Each range of errors rises, and holds those of the smaller shares.")
    return errors


def with_classes(
    outline: CardOutline, rules: Sequence[Rule[Points]], known: np.ndarray | None
) -> tuple[list[Rule[Points]], np.ndarray, Odds, Cutoff | None, list[float] | None]:
    """The parts of a card of classes, which are the ``known`` ones if it names just those."""
    assert outline.odds is not None
    place, pair, step, base_score, base_odds = outline.odds
    tokens = pair or outline.classes
    classes = inferred_classes(tokens)
    if known is not None:
        labels = lookup(known.tolist())
        classes = known if {find(token, labels) for token in tokens} == set(labels) else classes
    labels = lookup(classes.tolist())
    positions = {label: position for position, label in enumerate(labels)}

    def position_of(token: Token) -> int:
        if (label := find(token, labels)) is None:
            token.fail(f"There is no class {token.text!r}. {suggestion(token.text, labels)}")
        return positions[label]

    def distinct_positions(named: Sequence[Token]) -> list[int]:
        found: dict[int, Token] = {}
        for token in named:
            if found.setdefault(position_of(token), token) is not token:
                token.fail(f"The class {token.text!r} comes twice in this line.")
        return list(found)

    typed = distinct_positions(tokens)
    odds = _made(place, Odds, step, typed[0] if pair else None, base_score, base_odds)
    if not pair:
        order, offsets = np.argsort(typed).tolist(), np.zeros(len(classes))
        offset_classes = distinct_positions([token for token, _ in outline.offsets])
        offsets[offset_classes] = [offset for _, offset in outline.offsets]
        return [_reordered(rule, order) for rule in rules], classes, odds, None, offsets.tolist()
    if outline.cutoff is None:
        return list(rules), classes, odds, None, None
    token, operator, total, other = outline.cutoff
    is_counted = distinct_positions([token, other] if other else [token])[0] == odds.label
    if is_counted != (operator[0] == ">"):
        token.fail(f"Points count for {pair[0].text!r}, so it is the class of the higher totals.")
    return list(rules), classes, odds, Cutoff(total, operator in (">=", "<")), None


def _check_meaning(outline: CardOutline) -> None:
    """The declarations must all be those of a number, of two classes, or of several."""
    places, odds = outline.keywords, outline.odds
    if odds is None:
        if outline.classes:
            places["classes"].fail("CLASSES needs a line such as ODDS double every 10 points.")
        if not outline.predicts_number:
            outline.end.fail(
                "The card does not say what its total means. For a number, add the line "
                f"'PREDICT the total'; for classes, one such as '{_ODDS_EXAMPLE}'."
            )
    elif outline.predicts_number or outline.errors:
        places["errors" if outline.errors else "predict"].fail(
            "This line is for a card that predicts a number, but ODDS is for one of classes."
        )
    elif bool(odds.labels) == bool(outline.classes):
        odds.place.fail(
            f"Either name two classes here, as in '{_ODDS_EXAMPLE}', or give each class its points "
            "under a line such as 'CLASSES low middle high', and name none here."
        )
    elif outline.offsets if odds.labels else outline.cutoff:
        places["predict"].fail("One total takes a cut-off, and several CLASSES take added points.")


def _term(typed: TypedTerm, scope: Scope) -> Term:
    if typed.slope is None:
        return scope.conditions(typed.clauses), None
    name, *numbers = typed.slope
    return (), _made(name, Slope, scope.column(name), *numbers)


def _reordered(rule: Rule[Points], order: Sequence[int]) -> Rule[Points]:
    points = tuple(rule.consequent.points[position] for position in order)
    return Rule(rule.conditions, replace(rule.consequent, points=points))


def _made(place: Token, cls: Callable[..., Part], *arguments: Any) -> Part:
    """A part's own complaint is shown at its place in the text."""
    try:
        return cls(*arguments)
    except ValueError as error:
        problem = str(error)
    place.fail(problem)
