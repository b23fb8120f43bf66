"""PMML agrees with ``predict``, in a small engine. ``.ci/run_pmml.py`` runs it in a real one."""

from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.exceptions import NotFittedError

import skswarm
from skswarm.cli import main
from skswarm.core.data.table import Column
from skswarm.rules import AntMiner, RuleList, Scorecard, ValueList
from skswarm.rules.model.conditions import Condition
from skswarm.rules.model.consequents import LinearTerm, ValueConsequent
from skswarm.rules.model.policies import Rule
from skswarm.rules.model.rule_set import RuleSet
from skswarm.rules.model.rule_tree import RuleTree

from .pmml_engine import Engine
from .test_exports import cases
from .test_scorecard_exports import class_cards, value_cards

SAVED = Path(__file__).parents[2] / "io" / "saved_models"
quickly = settings(max_examples=60, derandomize=True, deadline=None, database=None)


@st.composite
def value_lists(draw):
    rules, frame = draw(cases())
    cells = [None, np.nan, -9.0, 0.1, 2.5, -4.0, 1e9, 0.0] * 5
    column = Column("linear term", "numeric", missing_codes=(-9,))
    numbers = st.sampled_from([0.1, -3, 2.45, 1e-7])
    terms = st.lists(st.builds(LinearTerm, st.just(column), numbers, numbers), max_size=3)
    said = st.builds(ValueConsequent, numbers, terms, st.sampled_from([None, (-1, 2)]))
    said = draw(st.sampled_from([said, numbers.map(ValueConsequent)]))
    model = ValueList([Rule(rule.conditions, draw(said)) for rule in rules])
    return model, frame.with_columns(pl.Series(column.name, cells, pl.Float64))


def expected(model, frame):
    """In the order of the document's outputs."""
    columns = [model.predict(frame)]
    if hasattr(model, "classes"):
        columns += list(model.predict_proba(frame).T)
    last = model.points(frame) if isinstance(model, Scorecard) else model.apply(frame)
    return [column.tolist() for column in (*columns, *last.reshape(len(frame), -1).T)]


def check(model, frame):
    engine = Engine(model.to_pmml())
    found = zip(*(engine(row).values() for row in frame.to_dicts()), strict=True)
    for column, wanted in zip(found, expected(model, frame), strict=True):
        assert type(column[0]) is type(wanted[0])
        is_float = isinstance(wanted[0], float)
        assert list(column) == (pytest.approx(wanted, rel=1e-12) if is_float else wanted)


@pytest.mark.parametrize("models", [cases, value_lists, class_cards, value_cards])
@quickly
@given(data=st.data())
def test_it_agrees_with_predict_on_every_row(models, data):
    model, frame = data.draw(models())
    try:
        model.to_pmml()
    except ValueError as error:
        if "cannot hold the character" not in str(error):
            raise
    else:
        check(model, frame)


def test_a_credit_scale_by_hand():
    card = Scorecard.parse("""
        start                            600
        age, for each 10 from 20 to 60   +10
        job = "<none> & co"              -40
        ODDS of good against bad are 4 to 1 at 600 points, and double every 20 points
    """)
    run = Engine(card.to_pmml())
    assert run({"age": 40, "job": "cook"}) == pytest.approx(
        {"prediction": "good", "probability_bad": 1 / 9, "probability_good": 8 / 9, "points": 620}
    )
    assert run({"age": None, "job": "<none> & co"}) == pytest.approx(
        {"prediction": "bad", "probability_bad": 0.5, "probability_good": 0.5, "points": 560}
    )


@pytest.mark.parametrize(
    ("cls", "text"),
    [
        (RuleSet, "if x < 35 then low if x > 25 then high else low"),
        (RuleTree, "IF x > 15\n|   IF x > 25 THEN high\n|   ELSE low\nELSE low"),
    ],
)
def test_sets_and_trees_keep_their_rule_numbers(cls, text):
    frame = pl.DataFrame({"x": [10, 20, 30, 40, 50, None]})
    check(cls.parse(text, frame, ["low", "low", "high", "high", "high", "low"]), frame)


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-02-29", "2024-02-29T00:00", "2024-02-29 00:00:00.000", "2024-02-29T00:00:00Z"),
        *("2024-02-29T05:30:00+05:30", "2024-02-28 20:30-0330", "1709164800000"),
    ],
)
def test_each_spelling_of_a_moment_is_that_moment(cell):
    assert datetime.fromtimestamp(1709164800, UTC) == datetime(2024, 2, 29, tzinfo=UTC)
    rules = "if day < 2024-02-29 then early if day < 2024-02-29T00:00:01 then right else late"
    assert Engine(RuleList.parse(rules).to_pmml())({"day": cell})["prediction"] == "right"


def test_a_flag_is_read_in_each_spelling():
    run = Engine(RuleList.parse("if f = true then a if f != true then b else c").to_pmml())
    cells = [True, "true", "TRUE", 1, 1.0, False, "false", 0, None, "", "NaN"]
    assert "".join(run({"f": cell})["prediction"] for cell in cells) == "aaaaabbbccc"


def test_outputs_give_way_to_columns_and_the_target_to_outputs():
    rules = RuleList.parse("if prediction > 1 then a else b").with_target("rule")
    outputs = Engine(rules.to_pmml())({"prediction": 2})
    assert outputs == {"prediction_": "a", "probability_a": 1, "probability_b": 0, "rule": 0}


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (Column("", "nominal", ("a",)), "name is empty"),
        (Column("x\0", "nominal", ("a",)), "cannot hold the character"),
        (Column("x", "nominal", ("\x1b[2J",)), "cannot hold the character"),
        (Column("x", "nominal", (1, "1")), "cannot tell 1 from '1'"),
    ],
)
def test_what_xml_cannot_say_is_refused(column, message):
    test = Condition(column, "==", column.categories[0])
    with pytest.raises(ValueError, match=message):
        ValueList([Rule((test,), ValueConsequent(1)), Rule((), ValueConsequent(0))]).to_pmml()


def show(name, capsys):
    with pytest.raises(SystemExit) as exit:
        main(["show", str(SAVED / f"{name}.json"), "--format", "pmml"])
    return exit.value.code, *capsys.readouterr()


@pytest.mark.parametrize(
    "name",
    [
        *("ant_miner_1", "ant_tree_miner_1", "swarm_rule_regressor_1"),
        *("swarm_scorecard_classifier_2", "swarm_scorecard_regressor_2"),
    ],
)
def test_the_command_prints_what_a_learner_gives(name, capsys):
    learner = skswarm.load(SAVED / f"{name}.json")
    code, out, _ = show(name, capsys)
    assert not code
    assert out == learner.to_pmml()
    ages, jobs = [25, 45, 65, None], ["cook", "new", None, "nurse"]
    check(learner.rules_, pl.DataFrame({"age": ages, "job": jobs}))


@pytest.mark.parametrize("name", ["fuzzy_ant_miner_1", "hehrs_1"])
def test_other_rules_are_refused(name, capsys):
    code, out, err = show(name, capsys)
    assert code
    assert not out
    assert "PMML is for lists, sets, trees and scorecards" in err


def test_an_unfitted_learner_says_so():
    with pytest.raises(NotFittedError):
        AntMiner().to_pmml()
