"""A card's prediction, re-parsed text, saved file, SQL and Python agree on every row."""

import math
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import skswarm
from skswarm.core.data.table import Column
from skswarm.rules import Scorecard
from skswarm.rules.model.policies import Rule
from skswarm.rules.model.scorecard import (
    ERROR_LEVELS,
    ClassScorecard,
    Odds,
    Points,
    Slope,
    ValueScorecard,
)

from .test_exports import draw_column, in_duckdb, in_sqlite, passes, texts  # noqa: F401

# The words of a card's own grammar are not reserved, and the last is one of SQL's aliases.
WORDS = ["start", "odds", "PREDICT", "errors", "classes", "points", "for", "the", "of", "total_0"]
words = texts | st.sampled_from(WORDS)
# Few and small, so that totals often tie.
points = st.sampled_from([0, 1, -1, 2, -2, 5, 0.1, -0.3, 3000])
bounds = st.sampled_from([(0.2, 0.7, 0.1), (-3, 3, 2), (0, 1, 0.5), (-1e-5, 2e6, 1e6)])
ODDS = "ODDS of bad against good are 1 to 1 at 0 points, and double every 10 points"


@pytest.fixture
def databases(in_duckdb):  # noqa: F811
    def run(sql, frame):
        return in_duckdb(sql, frame.to_arrow()), in_sqlite(sql, frame.columns, frame.rows())

    return run


def draw_rules(draw, n_totals):
    sloped, *names = draw(st.lists(words, min_size=2, max_size=4, unique_by=str.lower))
    series, conditions = zip(*(draw_column(draw, name, 30) for name in names), strict=True)
    cells = [None, np.nan, -9.0, -3.0, 0.2, 0.3, 0.45, 0.7, 1.0, 1e30]
    frame = pl.DataFrame([*series, pl.Series(sloped, cells * 3, pl.Float64)])
    column = Column(sloped, "numeric", missing_codes=draw(st.sampled_from([(), (1,), (-9, 0.3)])))
    each = st.tuples(*[points] * n_totals)
    tests = st.lists(st.one_of(conditions), min_size=1, max_size=3).map(tuple)
    rules = [Rule((), Points(draw(each)))]
    rules += [Rule(term, Points(draw(each))) for term in draw(st.lists(tests, max_size=4))]
    for numbers in draw(st.lists(bounds, max_size=2)):
        rules.append(Rule((), Points(draw(each), Slope(column, *numbers))))
    return rules, frame


@st.composite
def class_cards(draw):
    labels = draw(st.sampled_from([words, st.integers(-9, 9), st.booleans()]))
    n_classes = draw(st.sampled_from([1, 2, 2, 2, 3, 4]))
    classes = sorted(draw(st.sets(labels, min_size=min(n_classes, 2), max_size=n_classes)))
    odds = Odds(draw(st.sampled_from([1, 2.5, 20])), None)
    if len(classes) == 2:
        base = draw(st.sampled_from([(0, 1), (0, 1), (2, 4), (3, 50)]))
        odds = Odds(odds.points_to_double, draw(st.integers(0, 1)), *base)
    rules, frame = draw_rules(draw, 1 if len(classes) == 2 else len(classes))
    costs = draw(st.none() | st.tuples(*[st.sampled_from([1, 2, 7])] * len(classes)))
    return ClassScorecard.of(rules, np.array(classes), odds, costs, draw(st.none() | words)), frame


@st.composite
def value_cards(draw):
    rules, frame = draw_rules(draw, 1)
    errors = draw(st.sampled_from([(), np.linspace(-1, 2, len(ERROR_LEVELS))]))
    return ValueScorecard(rules, draw(st.booleans()), errors, draw(st.none() | words)), frame


def by_hand(card, row):
    """Each total, in exact arithmetic on the printed decimals."""
    totals = np.zeros(len(card[0].consequent.points), object)
    for rule in card:
        times = all(passes(c, row[c.column.name]) for c in rule.conditions)
        if slope := rule.consequent.slope:
            cell = row[slope.column.name]
            if cell is None or cell != cell or cell in slope.column.missing_codes:
                continue
            cell, low, high, unit = (
                Fraction(str(n)) for n in (cell, slope.low, slope.high, slope.unit)
            )
            times = (sorted([cell, low, high])[1] - low) / unit
        totals += [Fraction(str(n)) * times for n in rule.consequent.points]
    return totals.astype(float)


def same_in_text_and_file(card, frame, folder):
    text = str(card)
    assert all(line.isprintable() for line in text.split("\n"))
    parsed = Scorecard.parse(text)
    assert (str(parsed), parsed.target) == (text, card.target)
    skswarm.save(card, folder / "card.json")
    loaded = skswarm.load(folder / "card.json")
    assert loaded == card
    for other in (parsed, loaded):
        assert other.points(frame).tolist() == card.points(frame).tolist()
        assert other.predict(frame).tolist() == card.predict(frame).tolist()
    return loaded


def exported(card, name, frame):
    namespace = {}
    exec(card.to_python(), namespace)
    return list(map(namespace[name], frame.to_dicts()))


@settings(max_examples=120, derandomize=True, deadline=None)
@given(case=class_cards())
def test_every_form_gives_every_row_the_same_class(case, in_duckdb, tmp_path_factory):  # noqa: F811
    card, frame = case
    classes, labels = card.classes.tolist(), card.predict(frame).tolist()
    totals, shares = card.points(frame).reshape(len(frame), -1), card.predict_proba(frame)
    expected = [by_hand(card, row) for row in frame.to_dicts()]
    np.testing.assert_allclose(totals, expected, rtol=0, atol=1e-9)
    if card.cutoff is None and card.offsets is None:
        assert card.classes[shares.argmax(axis=1)].tolist() == labels
    loaded = same_in_text_and_file(card, frame, tmp_path_factory.getbasetemp())

    assert exported(card, "predict", frame) == labels
    found = exported(card, "points", frame)
    if len(classes) == 2:
        assert found == totals[:, 0].tolist()
    else:
        assert found == [dict(zip(classes, row, strict=True)) for row in totals.tolist()]

    for run in (
        lambda sql: in_duckdb(sql, frame.to_arrow()),
        lambda sql: in_sqlite(sql, frame.columns, frame.rows()),
    ):
        assert run(loaded.to_sql()) == labels
        label = None if len(classes) == 2 else classes[-1]
        assert run(loaded.to_sql("points", label)) == totals[:, -1].tolist()
        for position in (0, -1):
            found = run(loaded.to_sql("probability", classes[position]))
            np.testing.assert_allclose(found, shares[:, position], rtol=1e-12, atol=1e-300)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(case=value_cards())
def test_every_form_gives_every_row_the_same_number(case, in_duckdb, tmp_path_factory):  # noqa: F811
    card, frame = case
    totals, values = card.points(frame).tolist(), card.predict(frame).tolist()
    expected = [by_hand(card, row)[0] for row in frame.to_dicts()]
    assert totals == pytest.approx(expected, abs=1e-9)
    held = np.clip(expected, -700, 700)
    assert values == (pytest.approx(np.exp(held), rel=1e-9) if card.log else totals)
    loaded = same_in_text_and_file(card, frame, tmp_path_factory.getbasetemp())

    # Libraries may differ in the last bit of an exponential.
    values = pytest.approx(values, rel=1e-15, abs=0) if card.log else values
    for output, name, wanted in [("points", "points", totals), ("prediction", "predict", values)]:
        assert exported(card, name, frame) == wanted
        assert in_duckdb(loaded.to_sql(output), frame.to_arrow()) == wanted
        assert in_sqlite(loaded.to_sql(output), frame.columns, frame.rows()) == wanted


@pytest.mark.parametrize(("test", "label"), [(">= 25", "bad"), ("> 25", "good"), ("> 24.9", "bad")])
def test_a_row_on_the_cutoff_by_hand_is_on_it_everywhere(test, label, databases):
    assert 5 * ((0.7 - 0.2) / 0.1) < 25
    text = f"x, for each 0.1 from 0.2 to 0.7  +5\n{ODDS}\nPREDICT bad IF total {test} ELSE good"
    card, frame = Scorecard.parse(text), pl.DataFrame({"x": [0.7]})
    assert card.predict(frame).tolist() == exported(card, "predict", frame) == [label]
    assert databases(card.to_sql(), frame) == ([label], [label])


@pytest.mark.parametrize("kind", ["TINYINT", "FLOAT", "DECIMAL(4, 1)", "VARCHAR"])
def test_sql_adds_in_doubles(kind, in_duckdb):  # noqa: F811
    text = "x, for each 3 from -100 to 200  +2000000000\nx > 0  +2000000000\nx > 1  +0.1"
    sql = Scorecard.parse(f"{text}\nPREDICT the total").to_sql()
    source = f"(SELECT CAST(unnest([127, NULL]) AS {kind}) AS x)"
    assert in_duckdb(sql, source) == [2e9 * (227 / 3) + 2e9 + 0.1, 0]


def test_sql_of_several_classes_serves_in_any_clause(in_duckdb):  # noqa: F811
    card = Scorecard.parse("CLASSES a b c\nx > 1  0 +3 0\nx > 2  0 0 +5\nODDS double every 1")
    source = f"(SELECT unnest([1, 2, 3, 2, NULL]) AS x) WHERE {card.to_sql()} = 'b'"
    assert in_duckdb("x", source) == [2, 2]


def test_no_exponential_overflows(databases):
    card, frame = Scorecard.parse(f"x > 0  +1e6\nx < 0  -1e6\n{ODDS}"), pl.DataFrame({"x": [-1, 1]})
    assert card.predict_proba(frame).tolist() == [[0, 1], [1, 0]]
    for found in databases(card.to_sql("probability", "bad"), frame):
        assert found == pytest.approx([math.exp(-700), 1], rel=1e-12, abs=0)


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        (ODDS, ["rule"], "must be 'prediction' or 'probability' or 'points', as no one rule"),
        (ODDS, ["points", "good"], "one total, for 'bad'"),
        (ODDS, ["probability", "god"], "Did you mean 'good'"),
        ("CLASSES a b c\nODDS double every 2", ["points"], "Give a class as the label: 'a', 'b'"),
        ("PREDICT the total", ["probability"], "output must be 'prediction' or 'points'"),
        ("x > 1  +1\n" * 1000 + "PREDICT the total", [], "SQL can add 900 terms"),
    ],
    ids=range(6),
)
def test_sql_refuses_what_it_cannot_say(text, arguments, message):
    with pytest.raises(ValueError, match=message):
        Scorecard.parse(text).to_sql(*arguments)


def test_sql_adds_as_many_terms_as_it_allows():
    card = Scorecard.parse("x > 1  +1\n" * 899 + "PREDICT the total")
    assert in_sqlite(card.to_sql(), ["x"], [[2]]) == [899]  # DuckDB is slow to plan so long a sum
