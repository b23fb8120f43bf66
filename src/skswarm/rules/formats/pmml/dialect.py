"""A model's columns as PMML fields, and its conditions and formulas on them."""

import math
import re
from collections.abc import Iterable, Sequence
from copy import deepcopy
from datetime import datetime
from typing import Any
from xml.etree.ElementTree import Element

from skswarm.core.data.missing_codes import code_moments, code_numbers
from skswarm.core.data.table import MAX_EXACT, SECONDS_PER_DAY, Category, Column, to_seconds
from skswarm.rules.formats.derived import derived_among, source_columns
from skswarm.rules.formats.dialect import Term
from skswarm.rules.formats.pmml import dates
from skswarm.rules.formats.pmml.elements import (
    Expression,
    aggregate,
    apply,
    clipped,
    comparison,
    constant,
    derived_field,
    element,
    expression,
    joined,
    number_field,
)

# Engines differ on the escapes and line ends in an Array.
_FITS_AN_ARRAY = re.compile(r'[^"\\\s]+( [^"\\\s]+)*')
_INFINITIES = {math.inf: "Infinity", -math.inf: "-Infinity"}  # as Java reads them


class PmmlDialect:
    """Writes predicates and expressions on these columns, and keeps all field names apart.

    A predicate on a missing cell is unknown. Nothing is ever negated, so that acts as false.
    """

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = source_columns(columns)
        self._taken = {column.name for column in columns}
        if "" in self._taken:
            raise ValueError("PMML cannot name a column whose name is empty: rename it.")
        self._texts = {c.name: _own_texts(c) for c in columns if not _holds_numbers(c)}
        self._seconds = {
            column.name: self.new_name(f"seconds({column.name})")
            for column in columns
            if column.kind == "date"
        }
        self._derived: list[Element] = []  # each field comes after those that it reads
        for column in derived_among(columns):
            value = column.computed(self)
            self._derived.append(derived_field(column.name, value))

    def new_name(self, wanted: str) -> str:
        while wanted in self._taken:
            wanted += "_"
        self._taken.add(wanted)
        return wanted

    def data_fields(self) -> list[Element]:
        """No categories are listed as valid, since an unseen one would then be invalid."""
        return list(map(self._data_field, self.columns))

    def transformations(self) -> list[Element]:
        fields = [self._date_field(column) for column in self.columns if column.kind == "date"]
        return [*dates.date_functions(), *fields, *self._derived] if fields else self._derived

    def literal(self, value: Any) -> Element:
        return constant(value)

    def operand(self, column: Column, limit: float) -> Element:
        name = column.name
        large = apply("if", apply("lessOrEqual", apply("abs", name), limit), name)
        value = apply("if", apply("lessThan", apply("abs", name), 1 / limit), 0.0, large)
        return self._step(f"operand({name})", value, name)

    def days(self, end: Column, start: Column) -> Element:
        def whole(column: Column) -> Element:  # `floor` gives an integer, which these may overflow
            name = self._seconds[column.name]
            is_above = apply("greaterThan", apply("rint", name), name)
            value = apply("-", apply("rint", name), apply("if", is_above, 1.0, 0.0))
            return self._step(f"whole({name})", value, name)

        seconds = self.operation("-", whole(end), whole(start))
        return self.operation("/", seconds, constant(SECONDS_PER_DAY))

    def operation(self, operator: str, left: Element, right: Element) -> Element:
        value = apply(operator, left, right)
        if operator == "/":
            value = apply("if", apply("notEqual", right, 0.0), value)
        return self._step(f"step({len(self._derived)})", value, left, right)

    def _step(self, wanted: str, value: Element, *needed: Expression) -> Element:
        """A field of its own, which is missing if any that it needs is."""
        for each in needed:
            value = apply("if", apply("isNotMissing", each), value)
        self._derived.append(derived_field(name := self.new_name(wanted), deepcopy(value)))
        return expression(name)

    def is_missing(self, column: Column, negated: bool) -> Element:
        field = self._seconds.get(column.name, column.name)
        operator = "isNotMissing" if negated else "isMissing"
        return element("SimplePredicate", field=field, operator=operator)

    def is_among(self, column: Column, members: Sequence[Category], negated: bool) -> Element:
        if column.name in self._texts:
            kind, values = "string", self._spellings(column, members)
        else:
            kind, values = "real", [str(m + 0) for m in members if not isinstance(m, str)]
        if negated and not values:
            return self.is_missing(column, negated=True)
        if len(values) < 2 or not all(map(_FITS_AN_ARRAY.fullmatch, values)):
            tests = [comparison(column.name, "!=" if negated else "==", v) for v in values]
            return joined("and" if negated else "or", tests)
        listed = " ".join(f'"{value}"' if kind == "string" else value for value in values)
        return element(
            "SimpleSetPredicate",
            element("Array", text=listed, n=len(values), type=kind),
            field=column.name,
            booleanOperator="isNotIn" if negated else "isIn",
        )

    def compare_number(self, column: Column, operator: str, value: float) -> Element:
        return comparison(column.name, operator, value)

    def compare_date(self, column: Column, operator: str, value: datetime) -> Element:
        return comparison(self._seconds[column.name], operator, to_seconds(value))

    def formula(
        self, intercept: float, terms: Sequence[Term], bounds: tuple[float, float] | None
    ) -> Element:
        products = (apply("*", by, _filled(column, fill)) for by, column, fill in terms)
        total = aggregate("sum", [intercept, *products])
        return total if bounds is None else clipped(total, *bounds)

    def slope(self, column: Column, low: float, high: float, unit: float) -> Element:
        return apply("/", apply("-", clipped(_filled(column, low), low, high), low), unit)

    def _data_field(self, column: Column) -> Element:
        name, codes = column.name, column.missing_codes
        if name not in self._texts:
            numbers = (_INFINITIES.get(number, number) for number in code_numbers(codes))
            words = (code for code in codes if isinstance(code, str))
            return number_field("DataField", name, *_missing(["NaN", *numbers, *words]))
        # Java turns a frame's NaN into this text.
        forms = ["", *(["NaN"] if "NaN" not in self._texts[name] else []), *map(str, codes)]
        if not self._texts[name]:  # it may hold numbers
            forms += self._spellings(column, codes)
        if column.kind == "date":
            forms.append("NaT")
        values = _missing(forms)
        return element("DataField", *values, name=name, optype="categorical", dataType="string")

    def _date_field(self, column: Column) -> Element:
        name = column.name
        seconds = apply(dates.SECONDS, name)
        if codes := code_moments(column.missing_codes):
            seconds = apply("if", apply("isNotIn", apply(dates.SECONDS, name), *codes), seconds)
        return derived_field(self._seconds[name], apply("if", apply("isNotMissing", name), seconds))

    def _spellings(self, column: Column, values: Iterable[Category]) -> list[str]:
        """Each text that an engine may make of these values, unless it is another category."""
        found = []
        for value in values:
            first, *others = _forms(value)
            found += [first, *(form for form in others if form not in self._texts[column.name])]
        return list(dict.fromkeys(found))


def _holds_numbers(column: Column) -> bool:
    """Flags are text, as pypmml reads a frame's 1 as false in a boolean field.

    Numbers that are categories are continuous, as it compares them wrongly in any other field.
    """
    if not column.categories:
        return column.kind == "numeric"
    return all(not isinstance(c, str | bool) and abs(c) < MAX_EXACT for c in column.categories)


def _own_texts(column: Column) -> set[str]:
    texts = {category for category in column.categories if isinstance(category, str)}
    for other in column.categories:
        if not isinstance(other, str) and str(other) in texts:
            raise ValueError(f"PMML cannot tell {other} from '{other}' in column {column.name!r}.")
    return texts


def _forms(value: Category) -> list[str]:
    text = str(value)
    if isinstance(value, bool):
        return [text, text.lower(), text.upper(), *_forms(int(value))]
    return [text, f"{text}.0"] if isinstance(value, int) else [text]


def _missing(values: Iterable[Any]) -> list[Element]:
    return [element("Value", value=value, property="missing") for value in dict.fromkeys(values)]


def _filled(column: Column, stand_in: float) -> Element:
    """JPMML takes a FieldRef's ``mapMissingTo`` for text."""
    return apply("if", apply("isMissing", column.name), stand_in, column.name)
