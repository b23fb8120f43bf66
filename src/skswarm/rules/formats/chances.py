"""The comment in which a rule states a probability: writing it, and reading it back."""

import math
import re
from typing import Any, NamedTuple

from skswarm.rules.formats.syntax import Token, rest_of_line, tokens_of
from skswarm.rules.formats.text import format_count, format_value

_MOST_DECIMALS = 8
_COUNT = r"\d(?:[\d.e-]|,\d)*+"
_COMMENT = re.compile(
    rf"""\#\ ?(?:[a-z -]++[\d.]++;\ )?  # a set's confidence
    (?:(?P<rows>{_COUNT})\ rows?(?:\ \([\d.]++%\))?\ ?[,;]?\ ?)?
    (?P<percent>\d\d?\.\d++|100\.0++)%\ chance\ of\ (?P<label>"(?:[^"\\]|\\.)*+"|[\w.+-]++)
    (?:\ \((?P<seen>{_COUNT})\ seen\).*)?  # a person's note may follow
    """,
    re.VERBOSE,
)


class Chance(NamedTuple):
    """A class's probability, and as they were printed, the rule's rows and those of that class."""

    label: Token
    probability: float
    rows: str | None
    seen: str | None

    def rests_on(self, rows: float, seen: float) -> bool:
        return (self.rows, self.seen or "0") == (format_count(rows), format_count(seen))


def format_probability(probability: float) -> str:
    """A percentage with one decimal, or near either end, with two digits of what is left."""
    left = float(f"{100 * min(probability, 1 - probability):.2g}")
    decimals = 1 - math.floor(math.log10(left)) if 0 < left < 1 else 1
    return f"{probability:.{min(decimals, _MOST_DECIMALS)}%}"


def format_chance(label: Any, probability: float, seen: float | None = None) -> str:
    chance = f"{format_probability(probability)} chance of {format_value(label)}"
    return chance if seen is None else f"{chance} ({format_count(seen)} seen)"


def read_chance(prediction: Token) -> Chance | None:
    """What the comment after a rule's class states, if it is in the printed form."""
    if not (found := _COMMENT.fullmatch(" ".join(rest_of_line(prediction).split()))):
        return None
    probability = float(f"{found['percent']}e-2")
    return Chance(next(tokens_of(found["label"])), probability, found["rows"], found["seen"])
