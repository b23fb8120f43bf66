"""The grammar of rules that predict numbers: ``THEN 2 + 0.5 * age WITHIN [0, 40]``."""

import math
import re
from dataclasses import dataclass, field

from skswarm.rules.formats.syntax import RESERVED_WORDS, Outline, Reader, Token, read_rules

MAX_TERMS = 20_000

_SIGNS = {"+": 1.0, "-": -1.0, "−": -1.0}
_TIMES = ("*", "×", "·")
_PIECE = re.compile(r"[-+−*×·]|(?>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?![^-+−*×·])|[^-+−*×·]+")
_FORMULA = re.compile(r"\d\s*[*×·]|\bwithin\s*\[", re.IGNORECASE)


@dataclass(frozen=True)
class Product:
    name: Token
    coefficient: float
    if_missing: float | None


@dataclass
class Formula:
    """A consequent as it was typed."""

    intercept: float = 0.0
    products: list[Product] = field(default_factory=list)
    bounds: tuple[float, float] | None = None


def read_value_rules(text: str) -> tuple[Outline, dict[str, tuple[Token, float]]]:
    """The rules, each with a ``Formula``, and the stand-ins that MISSING declares."""
    reader = _FormulaReader(text)
    outline = reader.rules()
    return outline, reader.stand_ins


def holds_formulas(text: str) -> bool:
    """Whether a text has the marks of a formula, and is no list of classes."""
    try:
        read_rules(text)
    except ValueError:
        return bool(_FORMULA.search(text))
    return False


class _FormulaReader(Reader):
    _PREDICTED = "a number or a formula"

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.stand_ins: dict[str, tuple[Token, float]] = {}
        self._ahead: list[Token] = []  # the tokens after the next, last first
        self._n_terms = 0

    def take(self) -> Token:
        if not self._ahead:
            return super().take()
        token, self.next = self.next, self._ahead.pop()
        return token

    def declaration(self, outline: Outline) -> bool:
        if not self.accept("missing"):
            return super().declaration(outline)
        while True:
            name = self.operand("a column")
            if self.next.key == "in":
                outline.missing_codes.append(self.missing_codes(name))
                return True
            if name.text in self.stand_ins:
                name.fail(f"The stand-in for {name.text!r} is declared twice.")
            self.expect("= and a number", "==", ":")
            self.stand_ins[name.text] = name, self._number()
            if not self.accept(","):
                return True

    def consequent(self, first: Token) -> Formula:
        self._ahead.append(self.next)
        self.next, formula = first, Formula()
        self._term(formula)
        while self._piece().key in _SIGNS:
            self._term(formula)
        if self.next.key in _TIMES:
            self.next.fail("A formula is linear: each term is a number times one column.")
        if self.next.key == ",":
            self.next.fail("Write a number with a decimal point, and no comma.")
        if not math.isfinite(formula.intercept):
            first.fail("The constants of this formula have no finite sum.")
        if within := self.accept("within"):
            self.expect("bounds such as [0, 100]", "[")
            low, _, high = self._number(), self.expect("a comma", ","), self._number()
            self.expect("a closing square bracket", "]")
            if low > high:
                within.fail("The lower bound comes first.")
            formula.bounds = low, high
        return formula

    def _piece(self) -> Token:
        """The next token, once a word such as ``-2*age`` is cut into its parts."""
        word = self.next
        if word.kind == "word" and len(pieces := list(_PIECE.finditer(word.text))) > 1:
            self.next, *rest = (
                Token("word", m[0], word.start + m.start(), word.source) for m in pieces
            )
            self._ahead += reversed(rest)
        return self.next

    def _term(self, formula: Formula) -> None:
        factor = 1.0
        while self._piece().key in _SIGNS:
            factor *= _SIGNS[self.take().key]
        has_coefficient = self.next.is_quantity
        if has_coefficient:
            factor *= self._number()
            if self._piece().key not in _TIMES:
                formula.intercept += factor
                return
            self.take()
        name, if_missing = self._column()
        if not has_coefficient and self._piece().key in _TIMES:
            self.take()
            factor *= self._number()
        self._n_terms += 1
        if self._n_terms > MAX_TERMS:
            name.fail(f"There are more than {MAX_TERMS:,} terms in formulas, the limit.")
        formula.products.append(Product(name, factor, if_missing))

    def _column(self) -> tuple[Token, float | None]:
        """A name, or ``(name or 12)`` with a stand-in of its own."""
        bracketed = self.accept("(")
        if self._piece().is_quantity or self.next.key in (*_SIGNS, *_TIMES, *RESERVED_WORDS):
            self.expected("a column")
        name = self.operand("a column")
        if not bracketed:
            return name, None
        self.expect("'or' and the number to take if it is missing", "or")
        if_missing = self._number()
        self.expect("a closing parenthesis", ")")
        return name, if_missing

    def _number(self) -> float:
        sign = _SIGNS[self.take().key] if self._piece().key in _SIGNS else 1.0
        number = self._piece().number if self.next.kind == "word" else None
        if number is None or math.isinf(number):
            self.next.fail(f"Expected a finite number, but found {self.next.text[:40]!r}.")
        self.take()
        return sign * number
