"""Scorecards: a PMML Scorecard for each total, and then a step that says what the totals mean."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from skswarm.rules.formats.pmml.document import Document, Partial, node
from skswarm.rules.formats.pmml.elements import (
    Expression,
    aggregate,
    apply,
    clipped,
    comparison,
    derived_field,
    derived_output,
    element,
    number_field,
)


class Line(NamedTuple):
    """A line of a card. Its ``points`` count once, or else for each of the ``units`` of a slope."""

    text: str
    tests: Sequence[Element]
    points: float
    units: Element | None


def value_card(document: Document, lines: Sequence[Line], largest_exponent: float | None) -> str:
    """With a ``largest_exponent``, the total is a logarithm."""
    name = document.new_name("points")
    if largest_exponent is None:
        points = number_field("OutputField", name, feature="predictedValue")
        return document.text(_sum(document, lines, [document.prediction(), points], is_last=True))
    total, exponent = document.new_name("sum(points)"), document.new_name("exponent")
    predictor = element("NumericPredictor", name=exponent, coefficient=1)
    power = document.model(
        "RegressionModel",
        element("RegressionTable", predictor, intercept=0),
        inputs=[total],
        outputs=[document.prediction(), derived_output(name, total)],
        derived=[derived_field(exponent, clipped(total, -largest_exponent, largest_exponent))],
        normalizationMethod="exp",
    )
    return document.text(document.chain(_sum(document, lines, [document.passed_on(total)]), power))


class ClassCard:
    """Named totals, rounded to any ``steps`` in a point, that tell the odds of the classes.

    The class is chosen by a tree. A logistic RegressionModel would know no cut-off or offsets.
    """

    def __init__(
        self,
        document: Document,
        totals: Mapping[str, Sequence[Line]],
        steps: float | None,
        nats_per_point: float,
    ) -> None:
        self._document, self._rate = document, nats_per_point
        self._chances = [document.new_name(f"probability_{label}") for label in document.classes]
        self._names = list(map(document.new_name, totals))
        self._sums = [document.new_name(f"sum({name})") for name in totals]
        self._cards = [
            _sum(document, lines, [document.passed_on(name)])
            for name, lines in zip(self._sums, totals.values(), strict=True)
        ]
        self._derived: list[Element] = []
        self._totals = self._sums
        if steps is not None:
            # The function `round` gives an integer, which these would overflow.
            self._totals = [
                self._derive(
                    f"rounded({name})", apply("/", apply("rint", apply("*", total, steps)), steps)
                )
                for name, total in zip(totals, self._sums, strict=True)
            ]

    def with_cutoff(self, position: int, even: float, operator: str, cutoff: float) -> str:
        """One total, which counts for the class at this position."""
        (total,), classes = self._totals, self._document.classes
        nodes = [
            node([comparison(total, operator, cutoff)], score=classes[position]),
            node([], score=classes[1 - position]),
        ]
        return self._text(nodes, [even, total] if position else [total, even])

    def with_offsets(self, offsets: Sequence[float] | None) -> str:
        """A total for each class. With its offset, the first that is highest wins."""
        scores = self._totals
        if offsets is not None:
            pairs = zip(self._names, self._totals, offsets, strict=True)
            scores = [self._derive(f"offset({name})", apply("+", t, by)) for name, t, by in pairs]
        best = self._derive("best", aggregate("max", scores))
        nodes = []
        for label, score in zip(self._document.classes, scores, strict=True):
            lead = self._derive(f"lead({label})", apply("-", score, best))
            nodes.append(node([comparison(lead, ">=", 0.0)], score=label))
        return self._text(nodes, self._totals)

    def _derive(self, wanted: str, value: Expression) -> str:
        name = self._document.new_name(wanted)
        self._derived.append(derived_field(name, value))
        return name

    def _text(self, nodes: Sequence[Element], totals: Sequence[Expression]) -> str:
        document = self._document
        # Odds against the likeliest class cannot overflow.
        top = self._derive("highest", aggregate("max", totals))
        odds = [
            self._derive(f"odds({label})", apply("exp", apply("*", apply("-", t, top), self._rate)))
            for label, t in zip(document.classes, totals, strict=True)
        ]
        whole = self._derive("sum(odds)", aggregate("sum", odds))
        outputs = [
            document.prediction(),
            *map(derived_output, self._chances, (apply("/", own, whole) for own in odds)),
            *map(derived_output, self._names, self._totals),
        ]
        tree = document.first_match(
            nodes, inputs=self._sums, outputs=outputs, derived=self._derived
        )
        return document.text(document.chain(*self._cards, tree))


def _sum(
    document: Document, lines: Sequence[Line], outputs: Sequence[Element], is_last: bool = False
) -> Element:
    """Lines overlap, so each is a Characteristic. So is the start, to be added first."""
    terms = []
    for text, tests, points, units in lines:
        earned = Partial(tests, points if units is None else apply("*", points, units))
        terms.append((text, [earned, Partial([], 0.0)] if tests else [earned]))
    return document.scorecard(terms, inputs=document.columns, outputs=outputs, is_last=is_last)
