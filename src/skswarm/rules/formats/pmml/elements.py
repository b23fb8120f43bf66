"""PMML's small elements: values, expressions, predicates and fields."""

import re
from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element

Expression = Element | str | float  # text is the name of a field

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_OPERATORS = {
    "<": "lessThan",
    "<=": "lessOrEqual",
    ">": "greaterThan",
    ">=": "greaterOrEqual",
    "==": "equal",
    "!=": "notEqual",
}


def spelled(value: Any) -> str:
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if found := _NOT_XML.search(text):
        raise ValueError(f"PMML is XML, which cannot hold the character {found[0]!r} in {text!r}.")
    return text


def element(tag: str, *children: Element, text: Any = None, **attributes: Any) -> Element:
    made = Element(tag, {name: spelled(value) for name, value in attributes.items()})
    made.text = None if text is None else spelled(text)
    made.extend(children)
    return made


def constant(value: str | float) -> Element:
    """Not for users' text: pypmml drops what comes before a ``<``, ``&`` or ``]`` in one."""
    if isinstance(value, str):
        return element("Constant", text=value, dataType="string")
    return element("Constant", text=float(value), dataType="double")


def expression(value: Expression) -> Element:
    if isinstance(value, Element):
        return value
    return element("FieldRef", field=value) if isinstance(value, str) else constant(value)


def apply(function: str, *arguments: Expression) -> Element:
    return element("Apply", *map(expression, arguments), function=function)


def aggregate(function: str, arguments: Sequence[Expression]) -> Element:
    return apply(function, *arguments) if len(arguments) > 1 else expression(arguments[0])


def clipped(value: Expression, low: float, high: float) -> Element:
    return apply("min", apply("max", value, low), high)


def comparison(field: str, operator: str, value: Any) -> Element:
    return element("SimplePredicate", field=field, operator=_OPERATORS[operator], value=value)


def joined(operator: str, predicates: Sequence[Element]) -> Element:
    """Predicates under ``and`` or ``or``. A CompoundPredicate needs two or more."""
    if len(predicates) > 1:
        return element("CompoundPredicate", *predicates, booleanOperator=operator)
    return predicates[0] if predicates else element("True" if operator == "and" else "False")


def number_field(tag: str, name: str, *children: Element, **attributes: Any) -> Element:
    return element(tag, *children, name=name, optype="continuous", dataType="double", **attributes)


def derived_field(name: str, value: Expression) -> Element:
    return number_field("DerivedField", name, expression(value))


def derived_output(name: str, value: Expression) -> Element:
    return number_field("OutputField", name, expression(value), feature="transformedValue")
