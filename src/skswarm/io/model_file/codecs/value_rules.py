"""Rules that predict numbers, as plain data."""

from collections.abc import Mapping
from typing import Any

from skswarm.core.data.table import Column
from skswarm.io.model_file.codecs.rule_models import decode_ordered, encode_ordered
from skswarm.io.model_file.document import Codec
from skswarm.io.model_file.fields import Field
from skswarm.rules.model.consequents import LinearTerm, ValueConsequent


def _encode_consequent(then: ValueConsequent) -> dict[str, Any]:
    return {
        "intercept": then.intercept,
        "terms": [
            {"column": t.column.name, "coefficient": t.coefficient, "if_missing": t.if_missing}
            for t in then.terms
        ],
        "bounds": None if then.bounds is None else list(then.bounds),
        "coverage": then.coverage,
        "error": then.error,
    }


def _decode_consequent(data: Field, columns: Mapping[str, Column]) -> ValueConsequent:
    for name in ("coverage", "error"):
        if data[name].number() < 0:
            data[name].fail("zero or more")
    return ValueConsequent(
        data["intercept"].number(),
        tuple(_decode_term(term, columns) for term in data["terms"]),
        None if data["bounds"].value is None else _decode_bounds(data["bounds"]),
        data["coverage"].number(),
        data["error"].number(),
    )


def _decode_term(data: Field, columns: Mapping[str, Column]) -> LinearTerm:
    column = columns.get(data["column"].text())
    if column is None or column.kind != "numeric":
        data["column"].fail("one of the numeric columns")
    return LinearTerm(column, data["coefficient"].number(), data["if_missing"].number())


def _decode_bounds(data: Field) -> tuple[float, float]:
    ends = [end.number() for end in data]
    if len(ends) != 2 or ends[0] > ends[1]:
        data.fail("null, or a lower and an upper bound")
    return ends[0], ends[1]


VALUE_RULES = Codec(
    lambda rules: encode_ordered(rules, _encode_consequent),
    lambda cls, data: cls(*decode_ordered(data, _decode_consequent)),
)
