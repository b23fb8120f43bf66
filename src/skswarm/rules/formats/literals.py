"""What a word of rule text stands for: a column, a known value or a new one."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from skswarm.core.data.table import Category, Column, plain_number
from skswarm.core.messages import suggestion
from skswarm.rules.formats.syntax import MISSING_WORDS, Token

_BOOLEANS = {"true": True, "false": False}


def check_name(name: Token, names: Iterable[str]) -> None:
    if name.text not in names:
        name.fail(f"There is no column {name.text!r}. {suggestion(name.text, names)}")


def refuse_missing(token: Token) -> None:
    if not token.text or token.key in MISSING_WORDS:
        token.fail("No value equals a missing one: write 'is missing' or 'is not missing'.")


def lookup(values: Iterable[Any]) -> dict[Any, Any]:
    """Maps any equal value to the one that the data holds: 1.0 to 1, say."""
    return {value: value for value in values}


def find(token: Token, known: Mapping[Any, Any]) -> Any:
    """The known value that a token spells, or None. Its quotes matter only if both would fit."""
    spellings = (literal(token), token.text, token.number, _BOOLEANS.get(token.text.lower()))
    return next((known[spelling] for spelling in spellings if spelling in known), None)


def literal(token: Token) -> Category:
    """A token's value, by its spelling alone."""
    if token.key in _BOOLEANS:
        return _BOOLEANS[token.key]
    number = None if token.kind == "quoted" else token.number
    is_padded = token.text[:1] == "0" and token.text[1:2].isdigit()  # a code, such as 007
    return token.text if number is None or math.isinf(number) or is_padded else number


def new_category(token: Token, column: Column | None = None) -> Category:
    # Nominal categories are sorted with text last, so the first tells whether all are text.
    if column and column.categories and isinstance(column.categories[0], str):
        return token.text
    value = literal(token)
    return plain_number(value) if isinstance(value, float) else value
