"""A whole PMML document: its fields, its target, and the models of which it is made."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, indent, tostring

from skswarm import __version__
from skswarm.rules.formats.pmml.dialect import PmmlDialect
from skswarm.rules.formats.pmml.elements import element, joined, number_field

_NAMESPACE = "http://www.dmg.org/PMML-4_4"
_OUTPUT = re.compile(r"rule|points|(points|probability)_.+")


class Partial(NamedTuple):
    """A part of a score, for the rows that pass all the tests."""

    tests: Sequence[Element]
    score: Element | float


class Document:
    """Predicts one of the ``classes`` or, without them, a number."""

    def __init__(
        self, dialect: PmmlDialect, target: str | None, classes: Sequence[Any] = ()
    ) -> None:
        self.new_name, self.classes = dialect.new_name, classes
        self.columns = [column.name for column in dialect.columns]
        self._dialect = dialect
        self._types = {"optype": "continuous", "dataType": "double"}
        if classes:
            self._types = {"optype": "categorical", "dataType": _data_type(classes)}
        self._prediction = self.new_name("prediction")
        # Programs ask for the outputs by name, so a target gives way to them.
        target = target or "target"
        self._target = self.new_name(f"{target}_" if _OUTPUT.fullmatch(target) else target)

    def prediction(self) -> Element:
        return element(
            "OutputField", name=self._prediction, **self._types, feature="predictedValue"
        )

    def passed_on(self, name: str) -> Element:
        """The number that a step of a chain gives to the later ones."""
        return number_field("OutputField", name, feature="predictedValue", isFinalResult=False)

    def model(
        self,
        tag: str,
        *content: Element,
        inputs: Sequence[str],
        outputs: Sequence[Element] = (),
        derived: Sequence[Element] = (),
        is_last: bool = True,
        **attributes: Any,
    ) -> Element:
        """A model of the target or, unless it ``is_last``, a step that gives a number."""
        fields = [element("MiningField", name=name) for name in inputs]
        if is_last or not fields:  # a MiningSchema cannot be empty
            usage = "target" if is_last else "supplementary"
            fields.append(element("MiningField", name=self._target, usageType=usage))
        return element(
            tag,
            element("MiningSchema", *fields),
            *_unless_empty("Output", outputs),
            *_unless_empty("LocalTransformations", derived),
            *content,
            functionName="classification" if self.classes and is_last else "regression",
            **attributes,
        )

    def first_match(self, nodes: Iterable[Element], **parts: Any) -> Element:
        """A tree of one level. Unlike a RuleSetModel, it has a probability for every class."""
        root = element("Node", element("True"), *nodes, id="root")
        return self.model("TreeModel", root, missingValueStrategy="none", **parts)

    def scorecard(self, terms: Iterable[tuple[str, Sequence[Partial]]], **parts: Any) -> Element:
        """The sum, over the named terms, of each one's first partial score that applies."""
        characteristics = (
            element("Characteristic", *map(_attribute, partials), name=name)
            for name, partials in terms
        )
        content = element("Characteristics", *characteristics)
        return self.model("Scorecard", content, useReasonCodes=False, **parts)

    def chain(self, *models: Element) -> Element:
        """Models that run in turn. The last one's outputs are the document's."""
        segments = (
            element("Segment", element("True"), model, id=number)
            for number, model in enumerate(models, 1)
        )
        content = element("Segmentation", *segments, multipleModelMethod="modelChain")
        return self.model("MiningModel", content, inputs=self.columns)

    def text(self, model: Element) -> str:
        """In ASCII, which is safe to save in any encoding."""
        values = (element("Value", value=label) for label in self.classes)
        fields = [
            *self._dialect.data_fields(),
            element("DataField", *values, name=self._target, **self._types),
        ]
        root = element(
            "PMML",
            element("Header", element("Application", name="scikit-swarm", version=__version__)),
            element("DataDictionary", *fields, numberOfFields=len(fields)),
            *_unless_empty("TransformationDictionary", self._dialect.transformations()),
            model,
            xmlns=_NAMESPACE,
            version="4.4",
        )
        indent(root)
        return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root).decode("ascii")}\n'


def node(tests: Sequence[Element], *content: Element, **attributes: Any) -> Element:
    return element("Node", joined("and", tests), *content, **attributes)


def _attribute(partial: Partial) -> Element:
    predicate = joined("and", partial.tests)
    if isinstance(partial.score, Element):
        return element("Attribute", predicate, element("ComplexPartialScore", partial.score))
    return element("Attribute", predicate, partialScore=partial.score)


def _data_type(labels: Sequence[Any]) -> str:
    if all(isinstance(label, bool) for label in labels):
        return "boolean"
    if all(isinstance(label, float) for label in labels):
        return "double"
    # Java's integers have 32 bits in some engines.
    is_small = all(isinstance(label, int) and abs(label) < 2**31 for label in labels)
    return "integer" if is_small else "string"


def _unless_empty(tag: str, children: Sequence[Element]) -> list[Element]:
    return [element(tag, *children)] if children else []
