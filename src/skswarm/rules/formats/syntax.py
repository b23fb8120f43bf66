"""The grammar of rule text. It knows no table: ``binding`` gives the words their meaning."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple, NoReturn, cast

MAX_CHARACTERS = 1_000_000
MAX_RULES = 10_000
MAX_CONDITIONS = 20_000
MAX_LEVELS = 10_000
MAX_TERMS = 20_000
MAX_DERIVED = 1_000

ORDERINGS = ("<", "<=", ">", ">=")
_ELSE_IF = ("elif", "elsif", "elseif")
_STRUCTURE = ("if", "then", "else", "and", *_ELSE_IF)
MISSING_WORDS = ("missing", "null", "nan")
RESERVED_WORDS = frozenset(
    (*_STRUCTURE, *MISSING_WORDS, "or", "not", "in", "is", "between", "order")
) | {"true", "false", "inf", "infinity"}

_OPERATORS = {"=": "==", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_HEX = "[0-9a-fA-F]"
_ESCAPE = re.compile(rf"""\\([nrt\\"'`]|x{_HEX}{{2}}|(?:u|U0010|U000{_HEX}){_HEX}{{4}})""")

# Curly quotes come from word processors, which do not always pair them well.
_QUOTES = [('"', '"'), ("'", "'"), ("`", "`"), ("“”„", "“”"), ("\u2018\u2019", "\u2018\u2019")]
_QUOTED = "|".join(rf"[{start}](?:[^{end}\\\r\n]|\\.)*+[{end}]" for start, end in _QUOTES)
_LETTER = r"""[^\s\ufeff"“”„`{}()\[\],:;<>=!≤≥≠\#]"""
DATE = re.compile(
    r"\d{4}-\d\d-\d\d(?P<time>[T ]\d\d:\d\d(?::\d\d(?P<fraction>\.\d+)?)?"
    r"(?:Z|[+-]\d\d(?::?\d\d)?)?)?"
)
_TOKEN = re.compile(
    rf"""(?P<space>[\s\ufeff;]+|\#[^\r\n]*)
    |(?P<quoted>{_QUOTED})
    |(?P<operator><=|>=|==|!=|<>|[<>=≤≥≠])
    |(?P<mark>[{{}}()\[\],:])
    |(?P<word>(?-x:{DATE.pattern})(?!{_LETTER})|(?!['\u2018\u2019]){_LETTER}+)
    |(?P<stray>.)""",
    re.VERBOSE,
)
_LINE = re.compile(r"[^\r\n]{0,1000}")
_NUMBER = re.compile(r"[-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?|inf|infinity)", re.I | re.A)

SIGNS = {"+": 1.0, "-": -1.0, "−": -1.0}
_TIMES = ("*", "×", "·")
_PIECE = re.compile(r"[-+−*×·]|(?>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?![^-+−*×·])|[^-+−*×·]+")
_ARITHMETIC = {"+": "+", "-": "-", "−": "-", "/": "/", "÷": "/"} | dict.fromkeys(_TIMES, "*")
_PART = re.compile(
    r"[-+−*×·/÷]|(?>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?![^-+−*×·/÷])|[^-+−*×·/÷]+"
)
_LINE_BREAK = re.compile(r"[\r\n]")
_FORMULA = re.compile(r"\d\s*[*×·]|\bwithin\s*\[", re.IGNORECASE)


def quote(text: str) -> str:
    """Quoted text that holds no control, direction or other invisible character."""
    escaped = ('\\"' if letter == '"' else repr(letter)[1:-1] for letter in text)
    return f'"{"".join(escaped)}"'


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPES.get(code, code)


@dataclass(frozen=True, slots=True)
class Token:
    kind: str
    text: str
    start: int
    source: str = field(repr=False)

    @property
    def key(self) -> str:
        """What the grammar matches: quoted text is never a keyword."""
        return "" if self.kind == "quoted" else self.text.lower()

    @property
    def number(self) -> int | float | None:
        """The number that the text spells, quoted or not."""
        text = self.text.replace("−", "-").replace("∞", "inf")
        if not _NUMBER.fullmatch(text):
            return None
        return int(text) if text.lstrip("+-").isdigit() and len(text) < 300 else float(text)

    @property
    def is_quantity(self) -> bool:
        return self.kind == "word" and (self.number is not None or bool(DATE.fullmatch(self.text)))

    def fail(self, problem: str) -> NoReturn:
        """Raise an error that shows this token in its line."""
        lines = re.split(r"\r\n?|\n", self.source[: self.start].removeprefix("\ufeff"))
        after = re.split(r"[\r\n]", self.source[self.start : self.start + 40])[0]
        left, right = (
            "".join(letter if letter.isprintable() else " " for letter in part)
            for part in (lines[-1][-60:], after)
        )
        raise ValueError(
            f"Line {len(lines)}, character {len(lines[-1]) + 1}: {problem}\n"
            f"    {left}{right}\n    {' ' * len(left)}^"
        )


@dataclass(frozen=True)
class Clause:
    """One test as it was typed. ``brackets`` are those around a set or an interval."""

    name: Token
    operator: str
    values: tuple[Token, ...] = ()
    brackets: str = ""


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


class Derivation(NamedTuple):
    """A derived column as it was typed. The last of its formula's ``parts`` marks the end."""

    name: Token
    parts: tuple[Token, ...]

    def sources(self) -> Iterator[tuple[Token, bool]]:
        """Each place where it names a column, and whether that is within ``days()``."""
        is_date = False
        for part, after in pairwise(self.parts):
            if part.kind == "word" and after.key == "(":
                is_date = True
            elif part.kind == "quoted" or (part.kind == "word" and part.number is None):
                yield part, is_date
            elif part.key == ")":
                is_date = False


def formula_parts(tokens: Iterable[Token]) -> Iterator[Token]:
    """The tokens, once a word such as ``debt/income`` is cut at its operators."""
    for token in tokens:
        if token.kind != "word":
            yield token
            continue
        if DATE.fullmatch(token.text):
            token.fail("A formula takes no typed date: compare the column of dates itself.")
        for found in _PART.finditer(token.text):
            kind = "mark" if found[0] in _ARITHMETIC else "word"
            text = _ARITHMETIC.get(found[0], found[0])
            yield Token(kind, text, token.start + found.start(), token.source)


@dataclass
class Outline:
    """Each rule's clauses and consequent, what is declared, and any target that is named."""

    end: Token
    rules: list[tuple[list[Clause], Any]] = field(default_factory=list)
    orders: list[Clause] = field(default_factory=list)
    missing_codes: list[Clause] = field(default_factory=list)
    fill_values: dict[str, tuple[Token, float]] = field(default_factory=dict)
    derivations: dict[str, Derivation] = field(default_factory=dict)
    target: str | None = None
    labels: tuple[Token, ...] = ()  # of a CLASSES line

    @property
    def products(self) -> list[Product]:
        formulas = [then for _, then in self.rules if isinstance(then, Formula)]
        return [product for formula in formulas for product in formula.products]

    @property
    def clauses(self) -> list[Clause]:
        """The orders, and then every rule's tests."""
        return [*self.orders, *(clause for clauses, _ in self.rules for clause in clauses)]

    def column_names(self) -> list[Token]:
        """Every place where the text names a column of the table."""
        named: list[Clause | Product] = [*self.clauses, *self.missing_codes, *self.products]
        names = [each.name for each in named] + [name for name, _ in self.fill_values.values()]
        names += [name for each in self.derivations.values() for name, _ in each.sources()]
        return [name for name in names if name.text not in self.derivations]


def read_rules(text: str) -> Outline:
    return Reader(text).rules()


def read_value_rules(text: str) -> Outline:
    """Rules that each end in a ``Formula``."""
    return _FormulaReader(text).rules()


def holds_formulas(text: str) -> bool:
    """Whether a text has the marks of a formula, and is no list of classes."""
    try:
        read_rules(text)
    except ValueError:
        return bool(_FORMULA.search(text))
    return False


def read_clauses(text: str) -> list[Clause]:
    reader = Reader(text)
    clauses = reader.clauses()
    if reader.next.kind != "end":
        reader.expected("AND or the end of the text")
    return clauses


def rest_of_line(token: Token) -> str:
    """What follows a token, up to the length of any printed comment."""
    end = cast(re.Match[str], _TOKEN.match(token.source, token.start)).end()
    return cast(re.Match[str], _LINE.match(token.source, end))[0]


def tokens_of(text: str) -> Iterator[Token]:
    end = 0
    for match in _TOKEN.finditer(text):
        kind, spelling = str(match.lastgroup), match[0]
        if kind == "space":
            continue
        if kind == "quoted":
            spelling = _ESCAPE.sub(_unescape, spelling[1:-1])
        elif kind == "operator":
            spelling = _OPERATORS.get(spelling, spelling)
        token, end = Token(kind, spelling, match.start(), text), match.end()
        if kind == "stray":
            token.fail("Write != for 'is not'." if spelling == "!" else "This quote is not closed.")
        yield token
    yield Token("end", "", end, text)


class Reader:
    """Reads tokens from left to right. Line breaks mean nothing, so a rule may wrap anywhere."""

    _PREDICTED = "a class"

    def __init__(self, text: str) -> None:
        if not isinstance(text, str):
            raise TypeError(f"Rules must be given as text, not as {type(text).__name__}.")
        if len(text) > MAX_CHARACTERS:
            raise ValueError(
                f"The rule text has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}."
            )
        self._tokens = tokens_of(text)
        self._n_clauses = 0
        self.next = next(self._tokens)

    def take(self) -> Token:
        token, self.next = self.next, next(self._tokens, self.next)
        return token

    def accept(self, *keys: str) -> Token | None:
        return self.take() if self.next.key in keys else None

    def expect(self, what: str, *keys: str) -> Token:
        return self.accept(*keys) or self.expected(what)

    def expected(self, what: str) -> NoReturn:
        token = self.next
        endings = {"end": "the text ends", "line end": "the line ends"}
        found = endings.get(token.kind, f"found {token.text[:40]!r}")
        hint = ""
        if token.key == "or":
            hint = " Write a rule for each alternative, or use a set such as {a, b}."
        elif token.kind == "word" and token.key not in RESERVED_WORDS:
            hint = " A name or value that holds spaces needs quotes."
        token.fail(f"Expected {what}, but {found}.{hint}")

    def operand(self, what: str) -> Token:
        if self.next.kind not in ("word", "quoted") or self.next.key in _STRUCTURE:
            self.expected(what)
        return self.take()

    def rules(self) -> Outline:
        outline = Outline(self.next)
        while self.next.kind != "end":
            if self.declaration(outline):
                continue
            if self.accept("classes"):
                self.expect("the classes in braces, such as {bad, good}", "{")
                outline.labels = self.operands(",")
                self.expect("a comma or a closing brace", "}")
                continue
            if outline.rules and not outline.rules[-1][0]:
                self.next.fail("No rule can follow the default rule, which takes every row.")
            if len(outline.rules) == MAX_RULES:
                self.next.fail(f"There are more than {MAX_RULES:,} rules, which is the limit.")
            if self.next.is_quantity:  # the rule's number
                self.take()
                self.accept(":", ")")
            clauses = []
            keyword = self.expect("IF, ELSE or ORDER", "if", "else", *_ELSE_IF)
            if keyword.key != "else" or self.accept("if"):
                clauses = self.clauses()
                self.expect("AND or THEN", "then")
            first = self.operand(self._PREDICTED)
            if self.accept("=="):
                if outline.target not in (None, first.text):
                    first.fail(f"An earlier rule predicts {outline.target!r}, not {first.text!r}.")
                outline.target, first = first.text, self.operand(self._PREDICTED)
            outline.rules.append((clauses, self.consequent(first)))
        outline.end = self.next
        return outline

    def declaration(self, outline: Outline) -> bool:
        """Read what stands between rules, if the next token starts any."""
        if found := self.accept("order"):
            outline.orders.append(self.order())
        elif found := self.accept("missing"):
            outline.missing_codes.append(self.missing_codes(self.operand("a column")))
        elif found := self.accept("derive"):
            derivation = self.derivation()
            if outline.derivations.setdefault(derivation.name.text, derivation) is not derivation:
                derivation.name.fail(f"{derivation.name.text!r} is derived twice.")
            if len(outline.derivations) > MAX_DERIVED:
                found.fail(f"There are more than {MAX_DERIVED:,} derived columns, the limit.")
        return bool(found)

    def derivation(self) -> Derivation:
        """What follows DERIVE. Unlike a rule, its formula ends with the line."""
        name, equals = self.operand("a name"), self.expect("= and a formula", "==")
        line_break = _LINE_BREAK.search(equals.source, equals.start)
        end, tokens = line_break.start() if line_break else len(equals.source), []
        while self.next.kind != "end" and self.next.start < end:
            tokens.append(self.take())
        return Derivation(name, (*formula_parts(tokens), Token("end", "", end, equals.source)))

    def missing_codes(self, name: Token) -> Clause:
        self.expect("'in' and the codes that mean missing", "in")
        self.expect("codes in braces, such as {-9}", "{")
        codes = self.operands(",")
        self.expect("a comma or a closing brace", "}")
        return Clause(name, "missing", codes)

    def consequent(self, first: Token) -> Any:
        """The rest of what follows THEN. A class is a single token."""
        return first

    def order(self) -> Clause:
        name = self.operand("a column")
        self.expect("a colon", ":")
        levels = self.operands("<")
        if len(levels) > MAX_LEVELS:
            name.fail(f"This order has {len(levels):,} levels; the limit is {MAX_LEVELS:,}.")
        return Clause(name, "order", levels)

    def operands(self, separator: str) -> tuple[Token, ...]:
        values = [self.operand("a value")]
        while self.accept(separator):
            values.append(self.operand("a value"))
        return tuple(values)

    def clauses(self) -> list[Clause]:
        clauses: list[Clause] = []
        depth = 0  # with AND alone, parentheses change nothing and need only balance
        while not clauses or self.accept("and"):
            while self.accept("("):
                depth += 1
            clauses += (tests := self.test())
            self._n_clauses += len(tests)
            if self._n_clauses > MAX_CONDITIONS:
                tests[0].name.fail(f"There are more than {MAX_CONDITIONS:,} conditions, the limit.")
            while depth and self.accept(")"):
                depth -= 1
        if depth:
            self.expected("a closing parenthesis")
        return clauses

    def test(self) -> list[Clause]:
        first = self.operand("a column")
        if self.accept("is"):
            operator = "is not missing" if self.accept("not") else "is missing"
            self.expect("'missing'", *MISSING_WORDS)
            return [Clause(first, operator)]
        if self.accept("between"):
            low, _, high = (
                self.operand("a value"),
                self.expect("AND", "and"),
                self.operand("a value"),
            )
            return [Clause(first, ">=", (low,)), Clause(first, "<=", (high,))]
        if self.next.key in ("not", "in"):
            operator = "not in" if self.accept("not") else "in"
            self.expect("'in'", "in")
            start = self.expect("an opening bracket", "{", "(", "[").text
            values = () if self.next.key == "}" else self.operands(",")
            ends = "}" if start == "{" else ")]"
            end = self.expect("a comma or a closing bracket", *ends).text
            return [Clause(first, operator, values, start + end)]

        operator = self.expect("a comparison, 'in' or 'is missing'", *_MIRRORED).text
        second = self.operand("a value")
        if self.next.kind == "operator":  # 30 < age <= 40
            other = self.take()
            if {operator[0], other.text[0]} not in ({"<"}, {">"}):
                other.fail("Both comparisons of a range point the same way, as in 30 < age <= 40.")
            last = self.operand("a value")
            return [
                Clause(second, _MIRRORED[operator], (first,)),
                Clause(second, other.text, (last,)),
            ]
        if first.is_quantity and not second.is_quantity:  # 30 < age
            return [Clause(second, _MIRRORED[operator], (first,))]
        return [Clause(first, operator, (second,))]


class _FormulaReader(Reader):
    """Reads rules that predict numbers: ``THEN 2 + 0.5 * age WITHIN [0, 40]``."""

    _PREDICTED = "a number or a formula"

    def __init__(self, text: str) -> None:
        super().__init__(text)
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
            if name.text in outline.fill_values:
                name.fail(f"The stand-in for {name.text!r} is declared twice.")
            self.expect("= and a number", "==", ":")
            outline.fill_values[name.text] = name, self._number()
            if not self.accept(","):
                return True

    def consequent(self, first: Token) -> Formula:
        self._ahead.append(self.next)
        self.next, formula = first, Formula()
        self._term(formula)
        while self._piece().key in SIGNS:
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
        while self._piece().key in SIGNS:
            factor *= SIGNS[self.take().key]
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
        if self._piece().is_quantity or self.next.key in (*SIGNS, *_TIMES, *RESERVED_WORDS):
            self.expected("a column")
        name = self.operand("a column")
        if not bracketed:
            return name, None
        self.expect("'or' and the number to take if it is missing", "or")
        if_missing = self._number()
        self.expect("a closing parenthesis", ")")
        return name, if_missing

    def _number(self) -> float:
        sign = SIGNS[self.take().key] if self._piece().key in SIGNS else 1.0
        number = self._piece().number if self.next.kind == "word" else None
        if number is None or math.isinf(number):
            self.next.fail(f"Expected a finite number, but found {self.next.text[:40]!r}.")
        self.take()
        return sign * number
