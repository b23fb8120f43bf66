import time
from datetime import date, datetime

import pandas as pd
import pytest

from skswarm.core import Column, as_table
from skswarm.rules.formats.text import format_value
from skswarm.rules.model.conditions import Condition, format_conditions
from skswarm.rules.model.parsing import parse_conditions, parse_rules
from skswarm.rules.model.rule_list import RuleList

X = pd.DataFrame(
    {
        "age": [25, 35, 45, 55],
        "job": ["part-time", "night nurse", "o'brien", "OR"],
        "zip": ["007", "1", "true", "missing"],
        "code": [1, 2, 3, 3],
        "flag": [True, False, True, False],
        "day": [date(2024, 1, day) for day in (1, 2, 3, 4)],
        "size": pd.Categorical(["low", "med", "high", "low"], ["low", "med", "high"], ordered=True),
    }
)
Y = ["bad", "good", "good", "bad"]
COLUMNS = as_table(X, ["code"]).columns


@pytest.mark.parametrize(
    ("value", "printed"),
    [
        *[(text, text) for text in ("age", "part-time", "Petal.Width", "größe", "default")],
        *[(text, f'"{text}"') for text in ("1", "True", "Then", "a b", "a=b", "#", "2nd", "")],
        (1, "1"),
        (True, "True"),
        (0.1 + 0.2, "0.30000000000000004"),
        ('a"\\\n\x1b\u202e', r'"a\"\\\n\x1b\u202e"'),
    ],
)
def test_values_are_bare_only_when_unambiguous(value, printed):
    assert format_value(value) == printed


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("age==30 aNd age<>4e1", "age = 30 AND age != 40"),
        ("age ≤ 30 and age ≥ −.5 and age ≠ 1", "age <= 30 AND age >= -0.5 AND age != 1"),
        ("30 < age <= 40", "age > 30 AND age <= 40"),
        ("40 >= age > 30", "age <= 40 AND age > 30"),
        ("30 < age", "age > 30"),
        ("age in (30, 40]", "age > 30 AND age <= 40"),
        ("age in [30,40)", "age >= 30 AND age < 40"),
        ("age in (30, 40)", "age > 30 AND age < 40"),
        ("age in (-inf, 40]", "age <= 40"),
        ("age in [30, +∞)", "age >= 30"),
        ("age in (-Infinity, inf)", "age is not missing"),
        ("age between 30 and 40", "age >= 30 AND age <= 40"),
        ("((age > 30) and (age IS NOT NULL))", "age > 30 AND age is not missing"),
        ("age\u00a0>\t30 # why\r\n  and flag = TRUE", "age > 30 AND flag = True"),
        ("job in {part-time, o'brien, OR}", 'job in {part-time, "o\'brien", "OR"}'),
        ("job NOT IN ('night nurse', 'OR')", 'job not in {"night nurse", "OR"}'),
        ("“job” = \u2018night nurse\u2019", 'job = "night nurse"'),
        ("code in {3, 1, 3.0}", "code in {3, 1}"),
        ("zip = 007", 'zip = "007"'),
        ("job in {}", "job in {}"),
        ("day <= 2024-02-28", "day < 2024-02-29"),
        ("day > '2024-12-31'", "day >= 2025-01-01"),
        ("day = 2024-01-02", "day >= 2024-01-02 AND day < 2024-01-03"),
        ("day <= 2024-01-02T10:30", "day < 2024-01-02 10:30:01"),
        ("day >= 2024-01-02 00:30:00+01:00", "day >= 2024-01-01 23:30:00"),
        ("day in (2024-01-01, 2024-01-31]", "day >= 2024-01-02 AND day < 2024-02-01"),
    ],
)
def test_reads_conditions_as_people_type_them(typed, meant):
    assert format_conditions(parse_conditions(typed, COLUMNS)) == meant
    for table in (None, X):
        rules = RuleList.parse(f"IF {typed} THEN good ELSE bad", table)
        assert format_conditions(rules[0].conditions) == meant


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ('zip in {1, true, "missing"}', 'zip in {"1", "true", "missing"}'),
        ('code = "2" and flag = 1', "code = 2 AND flag = True"),
        ("code in (1, 2)", "code in {1, 2}"),
        ("size in (low, high]", "size > low AND size <= high"),
    ],
)
def test_the_column_settles_what_a_literal_means(typed, meant):
    assert format_conditions(parse_conditions(typed, COLUMNS)) == meant


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff# policy\r\n\r\nif age > 50 then bad\r\nelif age > 30 then good\r\nelse bad\r\n",
        "1. IF age > 50 THEN bad;\n2) IF age > 30 THEN good\n7: ELSE bad",
        "If age > 50\n  Then bad\nElse\n  If age > 30 Then good Else 'bad'",
        "IF age > 50 THEN risk = bad ELSEIF age > 30 THEN risk = good ELSE risk = bad",
        "IF age > 50 THEN bad\rIF age > 30 THEN good",
    ],
)
def test_reads_lists_as_people_type_them(typed):
    clean = "0  IF age > 50 THEN bad\n1  ELSE IF age > 30 THEN good\n2  ELSE bad"
    assert RuleList.parse(typed, X, Y).rules == RuleList.parse(clean, X, Y).rules


def test_an_absent_default_takes_the_weighted_majority_of_the_rest():
    text = "IF age > 50 THEN bad"
    assert RuleList.parse(text, X, Y).predict(X)[0] == "good"
    assert RuleList.parse(text, X, Y, sample_weight=[3, 1, 1, 1]).predict(X)[0] == "bad"


def test_a_long_rule_wraps_and_an_order_is_declared():
    text = """\
0  IF size >= med
       AND job not in {part-time, "o'brien"}
       AND code in {2, 3}
       AND day < 2024-01-03 12:00:00
       THEN good  # 1 row (25.0%), 75.0% chance of good (1 seen)
1  ELSE bad       # 3 rows (75.0%), 37.5% chance of good (1 seen)
ORDER size: low < med < high"""
    for table in (X, X.astype({"size": str, "day": str})):
        assert str(RuleList.parse(text, table, Y)) == text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# none", "holds no rules"),
        ("IF age > 1 THEN bad\r\nIF agee > 1 THEN bad", "Line 2, character 4: .* mean 'age'"),
        ("IF job = parttime THEN bad", "character 10: .* mean 'part-time'"),
        ("IF code in {1, 9} THEN bad", "no category '9'"),
        ("IF age > 1 THEN god", "no class 'god'. Did you mean 'good'"),
        ("IF age > old THEN bad", "holds numbers, but 'old'"),
        ("IF age > 1,000 THEN bad", "Expected AND or THEN, but found ','"),
        ("IF age > 1 OR age < 0 THEN bad", "a rule for each alternative"),
        ("IF job = night nurse THEN bad", "needs quotes"),
        ('IF job = "night THEN bad\nELSE "good"', "Line 1, character 10: This quote is not closed"),
        ("IF job = missing THEN bad", "write 'is missing'"),
        ("IF job > OR THEN bad", "have no order"),
        ("IF size in [low, high] THEN bad", "a set or a range"),
        ("IF age in (40, 30] THEN bad", "lower end"),
        ("IF age not in (30, 40] THEN bad", "each side"),
        ("IF 30 < age > 40 THEN bad", "the same way"),
        ("IF age > inf THEN bad", "open end"),
        ("IF age > 1 AND age in {25} THEN bad", "A set needs categories"),
        ("IF day != 2024-01-01 THEN bad", "one rule for the dates before"),
        ("IF day < 01/02/2024 THEN bad", "write one as 2024-01-31"),
        ("IF day < 2024-02-30 THEN bad", "not a usable date"),
        ("IF day <= 9999-12-31 THEN bad", "not a usable date"),
        ("ELSE bad\nIF age > 1 THEN good", "Line 2, .* follow the default"),
        ("IF age > 1 THEN", "Expected a class, but the text ends"),
        ("IF size > low THEN bad\nORDER size: low < med < hgh", "Did you mean 'high'"),
        ("IF size > low THEN bad\nORDER size: low < med < low", "comes twice"),
    ],
)
def test_errors_point_at_the_fault(text, message):
    with pytest.raises(ValueError, match=message):
        RuleList.parse(text, X, Y)


def test_an_error_shows_its_line_without_control_characters():
    with pytest.raises(ValueError, match="Line 1") as raised:
        RuleList.parse("IF age > \x1b[2J THEN bad")
    assert str(raised.value).split("\n")[1:] == ["    IF age >  [2J THEN bad", " " * 14 + "^"]


def test_without_labels_the_default_is_required():
    with pytest.raises(ValueError, match="default rule is missing"):
        RuleList.parse("IF age > 1 THEN bad", X)


def test_rules_for_an_estimator_use_its_columns():
    age, job, *_, day, size = COLUMNS
    text = """IF age > 30 AND day > 2024-01-01 THEN good
              IF size < high THEN bad ELSE good ORDER size: med < high < low"""
    assert parse_rules(text, COLUMNS, ["bad", "good"]) == [
        ((Condition(age, ">", 30), Condition(day, ">=", datetime(2024, 1, 2))), 1),
        ((Condition(size, "in", ("med",)),), 0),
        ((), 1),
    ]
    with pytest.warns(UserWarning, match="'job' has no category '12'"):
        assert parse_conditions("job = 12", COLUMNS) == (Condition(job, "==", "12"),)
    with pytest.warns(UserWarning, match="no category '12'"):
        assert parse_conditions("code = 12", COLUMNS)[0].value == 12
    with pytest.raises(ValueError, match="no category 'huge'"):
        parse_conditions("size < huge", COLUMNS)


def test_a_category_that_was_let_through_still_has_no_rank():
    with pytest.warns(UserWarning, match="huge"), pytest.raises(ValueError, match="huge"):
        parse_conditions("size = huge AND size < huge", COLUMNS)


def test_an_order_may_hold_levels_that_the_data_lacks():
    grades = Column("grade", "nominal", ("1", "2"))
    text = "IF grade > 1 THEN a ORDER grade: 1 < 2 < 3"
    assert parse_rules(text, [grades], ["a"]) == [((Condition(grades, "in", ("2", "3")),), 0)]


@pytest.mark.parametrize(
    "text",
    [
        " " * 1_000_001,
        "IF a > 1 THEN b\n" * 10_001,
        "IF " + "a > 1 AND " * 20_001,
        "ORDER a: " + " < ".join(map(str, range(10_001))),
        "".join(f"IF a > 1 THEN c{i}\n" for i in range(1500)) + "ELSE b",
    ],
    ids=["characters", "rules", "conditions", "levels", "classes"],
)
def test_refuses_text_past_a_limit(text):
    with pytest.raises(ValueError, match="limit"):
        RuleList.parse(text)


@pytest.mark.parametrize("filler", ["(", '"\\', "1", "“", "2024-01-01 ", "1e"])
def test_time_is_linear_on_repetitive_text(filler):
    start = time.process_time()
    with pytest.raises(ValueError, match="Line 1"):
        RuleList.parse("IF " + filler * (200_000 // len(filler)) + "x")
    assert time.process_time() - start < 5
