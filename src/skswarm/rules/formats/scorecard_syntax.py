"""The grammar of a scorecard's text, in which each term or declaration has a line."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import NamedTuple

from skswarm.rules.formats.syntax import (
    MAX_RULES,
    ORDERINGS,
    SIGNS,
    Clause,
    Formula,
    Outline,
    Product,
    Reader,
    Token,
)

_LINE_BREAK = re.compile(r"[\r\n]")
_AFTER_COLUMN = (",", "is", "in", "not", "between")


class TypedSlope(NamedTuple):
    name: Token
    low: float
    high: float
    unit: float


class TypedTerm(NamedTuple):
    """The start has neither clauses nor a slope. ``end`` is where the points are, or should be."""

    clauses: list[Clause]
    slope: TypedSlope | None
    points: list[float]
    end: Token


class TypedOdds(NamedTuple):
    """``labels`` are the class that the points count for and the other, if there is one total."""

    place: Token
    labels: tuple[Token, ...]
    points_to_double: float
    base_score: float = 0.0
    base_odds: float = 1.0


class TypedCutoff(NamedTuple):
    label: Token
    operator: str
    total: float
    other: Token | None


@dataclass
class CardOutline(Outline):
    """``rules`` tell ``binding`` what the ``terms`` ask of their columns."""

    start: TypedTerm | None = None
    terms: list[TypedTerm] = field(default_factory=list)
    classes: list[Token] = field(default_factory=list)
    odds: TypedOdds | None = None
    cutoff: TypedCutoff | None = None
    offsets: list[tuple[Token, float]] = field(default_factory=list)
    predicts_number: bool = False
    log: bool = False
    errors: list[tuple[Token, float, float]] = field(default_factory=list)
    keywords: dict[str, Token] = field(default_factory=dict)  # where each was first used


def read_card(text: str) -> CardOutline:
    return _CardReader(text).card()


def _with_line_ends(tokens: Iterable[Token]) -> Iterator[Token]:
    """A line goes on after a comma, and before or after AND."""
    for token, after in pairwise(tokens):
        yield token
        found = _LINE_BREAK.search(token.source, token.start, after.start)
        if found and token.key not in (",", "and") and after.key != "and":
            yield Token("line end", "", found.start(), token.source)
        if after.kind == "end":
            yield after


class _CardReader(Reader):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        if self.next.kind != "end":
            self._tokens = _with_line_ends(chain([self.next], self._tokens))
            self.next = next(self._tokens)
        self._after = next(self._tokens, self.next)
        self._outline = CardOutline(self.next)

    def take(self) -> Token:
        token, self.next = self.next, self._after
        self._after = next(self._tokens, self._after)
        return token

    def card(self) -> CardOutline:
        while self.next.kind != "end":
            self._line()
            if not self._at_line_end:
                self.expected("the end of the line")
            self.take()
        self._outline.end = self.next
        return self._outline

    @property
    def _at_line_end(self) -> bool:
        return self.next.kind in ("line end", "end")

    def _line(self) -> None:
        readers = {
            "start": self._start,
            "classes": self._classes,
            "odds": self._odds,
            "predict": self._prediction,
            "errors": self._errors,
        }
        # These words are not reserved: what follows tells a column of such a name.
        is_column = self._after.kind == "operator" or self._after.key in _AFTER_COLUMN
        if is_column or not (self.next.key in readers or self.declaration(self._outline)):
            self._term()
        elif keyword := self.accept(*readers):
            first = self._outline.keywords.setdefault(keyword.key, keyword)
            if first is not keyword and keyword.key != "errors":
                keyword.fail(f"A card has one {keyword.text} line, and this is the second.")
            self.accept(":")
            readers[keyword.key]()

    def _term(self) -> None:
        if len(self._outline.terms) == MAX_RULES:
            self.next.fail(f"There are more than {MAX_RULES:,} terms, which is the limit.")
        clauses, slope = [], None
        if self._after.key in (",", "for"):
            name = self.operand("a column")
            self.accept(",")
            self._words("for each")
            unit = 1.0 if self.next.key == "from" else self._number()
            slope = TypedSlope(name, *self._range(), unit)
        else:
            self.accept("if")
            clauses = self.clauses()
            if then := self.accept("then"):
                then.fail("A card has no THEN: write the points after the conditions, as +5.")
        self._outline.terms.append(self._with_points(clauses, slope))
        products = [] if slope is None else [Product(slope.name, 1.0, None)]
        self._outline.rules.append((clauses, Formula(products=products)))

    def _start(self) -> None:
        self._outline.start = self._with_points([], None)

    def _with_points(self, clauses: list[Clause], slope: TypedSlope | None) -> TypedTerm:
        self.accept(":")
        points, end = [], self.next
        while not self._at_line_end and not self.accept("points", "point"):
            points.append(self._number("the points, such as +5"))
            if self.next.key == ",":
                self.next.fail("Write points with a decimal point, and no comma.")
        return TypedTerm(clauses, slope, points, end)

    def _classes(self) -> None:
        while not self._outline.classes or not self._at_line_end:
            self._outline.classes.append(self.operand("a class"))
            self.accept(",")

    def _odds(self) -> None:
        place = self._outline.keywords["odds"]
        if not self.accept("of"):
            self._outline.odds = TypedOdds(place, (), self._doubling())
            if not self._at_line_end:
                self._words("that one class has over another")
            return
        label, _, other = self.operand("a class"), self._words("against"), self.operand("a class")
        self.accept("are")
        wins, _, losses = self._number(), self.expect("'to'", "to", ":"), self._number()
        if min(wins, losses) <= 0:
            place.fail("Both sides of the odds must be above zero, as in 50 to 1.")
        self._words("at")
        score = self._number()
        for optional in ("points", "point", ",", "and"):
            self.accept(optional)
        self._outline.odds = TypedOdds(
            place, (label, other), self._doubling(), score, wins / losses
        )

    def _doubling(self) -> float:
        self._words("double")
        self.accept("with")
        self.expect("'every'", "every", "each")
        points = self._number()
        self.accept("points", "point")
        return points

    def _prediction(self) -> None:
        outline = self._outline
        if self._after.key == "==":
            outline.target, _ = self.operand("the target").text, self.take()
        if self._after.key == "if":
            outline.cutoff = self._cutoff()
            return
        self.accept("the")
        what = "the total, exp(total), the likelier class, or a class and IF"
        word = self.expect(what, "total", "exp", "likelier", "likeliest", "class").key
        outline.predicts_number, outline.log = word in ("total", "exp"), word == "exp"
        self._words(
            {"total": "", "exp": "( total )", "class": "with the most points"}.get(word, "class")
        )
        if word == "class" and not self._at_line_end:
            self.accept(",")
            self._words("after adding")
            while not outline.offsets or self.accept(",", "and"):
                offset, _, label = self._number(), self._words("to"), self.operand("a class")
                outline.offsets.append((label, offset))

    def _cutoff(self) -> TypedCutoff:
        label, _ = self.operand("a class"), self.take()
        self.expect("'total'", "total", "points")
        operator, total = self.expect("<, <=, > or >=", *ORDERINGS).text, self._number()
        self.accept(",")
        other = self.operand("a class") if self.accept("else", "otherwise") else None
        return TypedCutoff(label, operator, total, other)

    def _errors(self) -> None:
        while True:
            self._outline.errors.append((self.operand("a share, such as 90%"), *self._range()))
            if not self.accept(","):
                return

    def _range(self) -> tuple[float, float]:
        self._words("from")
        low, _, high = self._number(), self._words("to"), self._number()
        return low, high

    def _words(self, phrase: str) -> str:
        for word in phrase.split():
            self.expect(repr(phrase), word)
        return phrase

    def _number(self, what: str = "a number") -> float:
        sign = SIGNS[self.take().key] if self.next.key in SIGNS else 1.0
        number = self.next.number if self.next.kind == "word" else None
        if number is None:
            self.expected(what)
        if math.isinf(number):
            self.next.fail("The numbers in a card must be finite.")
        self.take()
        return sign * number
