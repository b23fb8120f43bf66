"""Runs a PMML document on a row, slowly, as the standard describes. None is a missing value."""

import math
import operator
import re
from functools import reduce
from xml.etree.ElementTree import fromstring

COMPARE = {
    "lessThan": operator.lt,
    "lessOrEqual": operator.le,
    "greaterThan": operator.gt,
    "greaterOrEqual": operator.ge,
    "equal": operator.eq,
    "notEqual": operator.ne,
}
FUNCTIONS = {
    **COMPARE,
    "abs": abs,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "sum": lambda *numbers: reduce(operator.add, numbers),
    "min": min,
    "max": max,
    "exp": math.exp,
    "floor": math.floor,
    "rint": round,
    "isNotIn": lambda value, *listed: value not in listed,
    "matches": lambda text, pattern: bool(re.search(pattern, text)),
    "replace": lambda text, pattern, by: re.sub(pattern, as_python(by), text),
}
TYPES = {"double": float, "integer": int, "string": str, "boolean": "true".__eq__}


def as_python(replacement):
    """Java's ``$1`` and backslash escapes."""
    return re.sub(r"\$(\d)|\\(.)", lambda m: m[2] or rf"\g<{m[1]}>", replacement)


def typed(value, field):
    return None if value is None else TYPES[field.get("dataType")](value)


class Engine:
    def __init__(self, text):
        self.root = fromstring(text.encode("ascii"))
        for each in self.root.iter():
            each.tag = each.tag.removeprefix("{http://www.dmg.org/PMML-4_4}")
        self.fields = {f.get("name"): f for f in self.root.find("DataDictionary")}
        self.functions = {f.get("name"): f for f in self.root.iter("DefineFunction")}
        tags = ("DataField", "DerivedField", "OutputField")
        names = [field.get("name") for tag in tags for field in self.root.iter(tag)]
        assert len(set(names)) == len(names)

    def __call__(self, row):
        model = self.root[-1]
        values = {name: self.cell(row[name], self.fields[name]) for name in self.inputs(model)}
        shared = {}
        for field in self.root.iterfind("TransformationDictionary/DerivedField"):
            shared[field.get("name")] = typed(self.value(field[0], values | shared), field)
        return self.run(model, values, shared)

    def inputs(self, model):
        fields = model.find("MiningSchema")
        assert len(fields)
        return [field.get("name") for field in fields if field.get("usageType") is None]

    def cell(self, cell, field):
        codes = [code.get("value") for code in field if code.get("property") == "missing"]
        if cell is None or str(cell) in codes or cell != cell:
            return None
        if field.get("dataType") == "string":
            return str(cell)
        numbers = [float(code) for code in codes if re.fullmatch(r"[-+\de.]+|-?Infinity", code)]
        return None if cell in numbers else float(cell)

    def run(self, model, values, shared):
        values = shared | {name: values[name] for name in self.inputs(model)}
        if model.tag == "MiningModel":
            for _, step in model.find("Segmentation[@multipleModelMethod='modelChain']"):
                values |= (outputs := self.run(step, values, shared))
            return outputs
        for field in model.iterfind("LocalTransformations/DerivedField"):
            values[field.get("name")] = typed(self.value(field[0], values), field)
        score, node = getattr(self, model.tag)(model, values)
        outputs = {}
        for field in model.find("Output"):
            match field.get("feature"):
                case "predictedValue":
                    result = score
                case "entityId":
                    result = node.get("id")
                case "probability":
                    shares = {share.get("value"): share.get("probability") for share in node[1:]}
                    result = shares[field.get("value")]
                case "transformedValue":
                    result = self.value(field[0], values)
            outputs[field.get("name")] = typed(result, field)
        return outputs

    def TreeModel(self, model, values):
        assert model.get("missingValueStrategy") == "none"
        node = self.first(model.findall("Node/Node"), values)
        return node.get("score"), node

    def Scorecard(self, model, values):
        total = float(model.get("initialScore", 0))
        for characteristic in model.find("Characteristics"):
            found = self.first(characteristic, values)
            total += float(found.get("partialScore") or self.value(found[1][0], values))
        return total, None

    def RegressionModel(self, model, values):
        table = model.find("RegressionTable")
        total = sum(float(term.get("coefficient")) * values[term.get("name")] for term in table)
        link = FUNCTIONS[model.get("normalizationMethod")]
        return link(float(table.get("intercept")) + total), None

    def first(self, candidates, values):
        return next(each for each in candidates if self.holds(each[0], values))

    def holds(self, predicate, values):
        """Unknown is not true, which is all that matters under ``and`` and ``or``."""
        how = predicate.get("operator") or predicate.get("booleanOperator")
        if how is None:
            return {"True": True, "False": False}[predicate.tag]
        if predicate.tag == "CompoundPredicate":
            assert len(predicate) > 1
            return {"and": all, "or": any}[how](self.holds(each, values) for each in predicate)
        cell = values[predicate.get("field")]
        if cell is None or how.endswith("Missing"):
            return how == ("isMissing" if cell is None else "isNotMissing")
        if predicate.tag == "SimplePredicate":
            return COMPARE[how](cell, type(cell)(predicate.get("value")))
        found = re.findall(r'"([^"]*)"|(\S+)', predicate[0].text)
        assert len(found) == int(predicate[0].get("n"))
        return (cell in [type(cell)(quoted or bare) for quoted, bare in found]) == (how == "isIn")

    def value(self, expression, values):
        if expression.tag == "Constant":
            return typed(expression.text, expression)
        if expression.tag == "FieldRef":
            return values[expression.get("field")]
        name = expression.get("function")
        if name == "if":
            test = self.value(expression[0], values)
            branch = [] if test is None else expression[1:2] if test else expression[2:]
            return self.value(branch[0], values) if branch else None
        arguments = [self.value(argument, values) for argument in expression]
        if name.endswith("Missing"):
            return (arguments[0] is None) == (name == "isMissing")
        if name in self.functions:
            *parameters, body = function = self.functions[name]
            pairs = zip(parameters, arguments, strict=True)
            return typed(self.value(body, {p.get("name"): typed(a, p) for p, a in pairs}), function)
        return None if None in arguments else FUNCTIONS[name](*arguments)
