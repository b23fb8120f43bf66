"""Rules of which the first that matches decides a row."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from skswarm.rules.formats.pmml.document import Document, Partial, node
from skswarm.rules.formats.pmml.elements import comparison, element, expression, number_field

_INTEGER: dict[str, Any] = {"optype": "categorical", "dataType": "integer"}


class ClassRule(NamedTuple):
    tests: Sequence[Element]
    label: Any
    probabilities: Sequence[float]
    counts: Sequence[float]


def class_list(document: Document, rules: Sequence[ClassRule]) -> str:
    nodes = []
    for number, (tests, label, probabilities, counts) in enumerate(rules):
        shares = (
            element("ScoreDistribution", value=value, recordCount=count, probability=share)
            for value, count, share in zip(document.classes, counts, probabilities, strict=True)
        )
        nodes.append(node(tests, *shares, id=number, score=label))
    names = {label: document.new_name(f"probability_{label}") for label in document.classes}
    chances = (
        number_field("OutputField", name, feature="probability", value=label)
        for label, name in names.items()
    )
    return _one_tree(document, nodes, *chances)


def value_list(document: Document, rules: Sequence[Partial]) -> str:
    """A tree's leaves are constants, so formulas take a second step after it."""
    if not any(isinstance(rule.score, Element) for rule in rules):
        nodes = [node(rule.tests, id=n, score=rule.score) for n, rule in enumerate(rules)]
        return _one_tree(document, nodes)
    name, found = document.new_name("rule"), document.new_name("first_match")
    tree = document.first_match(
        (node(rule.tests, id=n, score=n) for n, rule in enumerate(rules)),
        inputs=document.columns,
        outputs=[document.passed_on(found)],
        is_last=False,
    )
    results = [Partial([comparison(found, "==", n)], rule.score) for n, rule in enumerate(rules)]
    # pypmml casts a derived field to its type, but not an output.
    whole = document.new_name("integer(first_match)")
    number = element(
        "OutputField", expression(whole), name=name, **_INTEGER, feature="transformedValue"
    )
    formulas = document.scorecard(
        [("formulas", results)],
        inputs=[*document.columns, found],
        outputs=[document.prediction(), number],
        derived=[element("DerivedField", expression(found), name=whole, **_INTEGER)],
    )
    return document.text(document.chain(tree, formulas))


def _one_tree(document: Document, nodes: Sequence[Element], *chances: Element) -> str:
    number = element("OutputField", name=document.new_name("rule"), **_INTEGER, feature="entityId")
    outputs = [document.prediction(), *chances, number]
    return document.text(document.first_match(nodes, inputs=document.columns, outputs=outputs))
