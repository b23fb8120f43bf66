"""Python and PMML compute derived columns as ``predict`` does. SQL is with its engines."""

import pytest

from .derived_cases import ROWS, assert_same, models
from .pmml_engine import Engine


@pytest.mark.parametrize("model", list(models()))
def test_python(model):
    exec(model.to_python(), module := {})
    assert_same(list(map(module["predict"], ROWS)), model)


@pytest.mark.parametrize("model", list(models()))
def test_pmml(model):
    engine = Engine(model.to_pmml())
    assert set(engine.fields) == {"target", *(column.name for column in model.source_columns)}
    assert_same([engine(row)["prediction"] for row in ROWS], model)
