"""Reading the formula of a derived column: numbers, columns, + - * /, parentheses and days()."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from skswarm.core.data.table import Column
from skswarm.core.messages import suggestion
from skswarm.rules.formats.derived import (
    Days,
    DerivedColumn,
    Expression,
    Operation,
    cell_limit,
)
from skswarm.rules.formats.syntax import Derivation, Reader, Token, formula_parts, tokens_of

MAX_STEPS = 30  # operators in one formula
_MAX_DEPTH = 60  # of parentheses and signs


def read_derivation(text: str, name: str | None = None) -> Derivation:
    """``dti = debt / income``, or a formula alone, which is its own name if it is given none."""
    if not isinstance(text, str):
        raise ValueError(f"A formula must be text, such as 'debt / income', but got {text!r}.")
    Reader(text)  # refuses text past the limit
    *tokens, end = tokens_of(text)
    equals = next((n for n, token in enumerate(tokens) if token.key == "=="), 0)
    if name is None and equals:
        name = tokens[0].text if equals == 1 else text[: tokens[equals].start].strip()
        tokens = tokens[equals + 1 :]
    named = Token("quoted", text.strip() if name is None else name, 0, text)
    return Derivation(named, (*formula_parts(tokens), end))


def declared_in(text: str) -> Iterator[Derivation]:
    """The DERIVE lines of any model's text. Its own parser reports any faults."""
    for line in text.splitlines():
        if "derive" in line[:100].lower():
            with suppress(ValueError):
                if (reader := Reader(line)).accept("derive"):
                    yield reader.derivation()


def derived_column(derivation: Derivation, columns: Mapping[str, Column]) -> DerivedColumn:
    """The formula on these columns."""
    name, parts = derivation
    if not name.text:
        name.fail("A derived column needs a name and a formula.")
    expression = _Parser(parts, columns).whole()
    column = DerivedColumn(name.text, "numeric", expression=expression)
    if not column.sources:
        parts[0].fail("A formula needs a column.")
    if any(source.name == name.text for source in column.sources):
        parts[0].fail(f"The derived column {name.text!r} needs another name than its source.")
    if cell_limit(expression) is None:
        parts[0].fail("This formula could overflow: it has too many factors, or too large a one.")
    return column


class _Parser:
    def __init__(self, parts: Sequence[Token], columns: Mapping[str, Column]) -> None:
        self._ahead, self._columns = list(reversed(parts)), columns
        self._n_steps = 0

    def whole(self) -> Expression:
        expression = self._sum(0)
        if len(self._ahead) > 1:
            self._expected("+, -, * or /")
        return expression

    def _accept(self, *keys: str) -> Token | None:
        return self._ahead.pop() if self._ahead[-1].key in keys else None

    def _expected(self, what: str) -> None:
        token = self._ahead[-1]
        found = "the formula ends" if token.kind == "end" else f"found {token.text[:40]!r}"
        hint = " A name that holds spaces or signs needs quotes." * (token.kind == "word")
        token.fail(f"Expected {what}, but {found}.{hint}")

    def _sum(self, depth: int) -> Expression:
        place, left = self._ahead[-1], self._product(depth)
        while sign := self._accept("+", "-"):
            left = self._step(sign, sign.key, left, self._product(depth))
        return _checked(left, place)

    def _product(self, depth: int) -> Expression:
        left = self._factor(depth)
        while sign := self._accept("*", "/"):
            left = self._step(sign, sign.key, left, self._factor(depth))
        return left

    def _step(self, place: Token, operator: str, left: Expression, right: Expression) -> Expression:
        self._n_steps += 1
        if self._n_steps > MAX_STEPS:
            place.fail(f"A formula may have at most {MAX_STEPS} operators.")
        dates = [each for each in (left, right) if isinstance(each, Column) and each.kind == "date"]
        if operator == "-" and len(dates) == 2:
            return Days(*dates)
        return Operation(operator, _checked(left, place), _checked(right, place))

    def _factor(self, depth: int) -> Expression:
        token = self._ahead[-1]
        if depth > _MAX_DEPTH:
            token.fail("This formula is nested too deeply.")
        if self._accept("+", "-"):
            value = self._factor(depth + 1)
            if token.key == "+":
                return value
            return -value + 0.0 if isinstance(value, float) else self._step(token, "*", -1.0, value)
        if self._accept("("):
            inner = self._sum(depth + 1)
            if not self._accept(")"):
                self._expected("+, -, *, / or a closing parenthesis")
            return inner
        if token.kind not in ("word", "quoted"):
            self._expected("a column or a number")
        self._ahead.pop()
        if token.kind == "word" and self._ahead[-1].key == "(":
            if token.key != "days":
                token.fail("A formula has only + - * /, and days(end - start) for two dates.")
            if not isinstance(days := self._factor(depth + 1), Days):
                token.fail("days() takes one column of dates less another.")
            return days
        if token.kind == "word" and token.number is not None:
            if math.isinf(token.number):
                token.fail("The numbers in a formula must be finite.")
            return float(token.number)
        return self._column(token)

    def _column(self, name: Token) -> Column:
        if (column := self._columns.get(name.text)) is None:
            if self._ahead[-1].kind == "word":
                self._expected("+, -, * or /")
            name.fail(f"There is no column {name.text!r}. {suggestion(name.text, self._columns)}")
        if isinstance(column, DerivedColumn):
            name.fail(f"{name.text!r} is derived too. Write its formula here, in parentheses.")
        if column.is_categorical:
            name.fail(f"A formula needs numbers, but {name.text!r} is a {column.kind} column.")
        return column


def _checked(part: Expression, place: Token) -> Expression:
    if isinstance(part, Column) and part.kind == "date":
        place.fail(
            f"{part.name!r} holds dates, which a formula can only subtract from each other, as in "
            "(closed - opened) / 7."
        )
    return part
