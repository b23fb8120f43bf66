import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from skswarm.core.data.frames import as_table
from skswarm.core.data.validation import target_values
from skswarm.rules import RuleList, ValueList
from skswarm.rules.model.parsing import parse_value_rules

X = pd.DataFrame(
    {
        "age": [20, 40, None, 90, 50],
        "job": ["cook", "clerk", "clerk", "clerk", "cook"],
        "hours": [10, None, 30, 40, 20],
    }
)
PAY = pd.Series([7, 18, 16.5, 30, 8], name="pay")
TEXT = """\
0  IF job = clerk THEN 2 + 0.5 * age - 0.25 * hours WITHIN [0, 30]  # 3 rows (60.0%), RMSE 0.577
1  ELSE 7.5  # 2 rows (40.0%), RMSE 0.5
# What the formulas take in place of an empty cell:
MISSING age = 44
MISSING hours = 20"""


def test_a_worked_list():
    rules = ValueList.parse(TEXT, X, PAY)
    assert str(rules) == TEXT
    assert rules.predict(X).tolist() == [7.5, 17, 16.5, 30, 7.5]
    assert rules.apply(X).tolist() == [1, 0, 0, 0, 1]
    assert (len(rules), rules.n_conditions, rules.n_terms, rules.target) == (2, 1, 2, "pay")
    assert rules.score(X, PAY) == pytest.approx(1 - 1.5 / (5 * PAY.var(ddof=0)))
    assert pickle.loads(pickle.dumps(rules)) == rules
    first, default = rules.to_frame().to_dict("records")
    assert first["prediction"] == "2 + 0.5 * (age or 44) - 0.25 * (hours or 20) WITHIN [0, 30]"
    assert (first["coefficient_hours"], first["high"]) == (-0.25, 30)
    assert (default["coefficient_age"], default["intercept"], default["rmse"]) == (0, 7.5, 0.5)


def test_weights_count_as_repeated_rows():
    rules, repeats = ValueList.parse(TEXT), [1, 3, 0, 2, 1]
    rows = np.repeat(np.arange(5), repeats)
    assert rules.recount(X, PAY, repeats) == rules.recount(X.iloc[rows], PAY.iloc[rows])


def test_what_a_typed_list_leaves_out_comes_from_the_table():
    rules = ValueList.parse("if job = clerk then age", X, PAY, [3, 1, 1, 1, 1])
    assert rules.predict(X).tolist() == [7.25, 40, 40, 90, 7.25]


@pytest.mark.parametrize(
    "formula",
    [
        "-3+2*age-.5*hours",
        "2*age-3-hours*0.5",
        "pay = −3 + 2 × age − 5e-1 × 'hours'",
        "-1 + 2 * (age or 0) + -0.5 * hours - 2",
    ],
)
def test_other_spellings_of_a_formula(formula):
    assert str(ValueList.parse(f"else {formula}")) == str(
        ValueList.parse("0 ELSE -3 + 2 * age - 0.5 * hours")
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("else 1 + 2 * agee", "character 14: There is no column 'agee'. Did you mean 'age'"),
        ("else 2 * job", "'job' is a nominal column"),
        ("else 2 * age * hours", "A formula is linear"),
        ("else 2 * 3", "Expected a column"),
        ("else 2 +", "the text ends"),
        ("else 1e999", "finite"),
        ("else 1e308 + 1e308", "no finite sum"),
        ("else age within [3, 1]", "lower bound comes first"),
        ("else age missing age = 1, age = 2", "declared twice"),
        ("else age missing agee = 1", "no column 'agee'. Did you mean 'age'"),
        ("else 3,5", "decimal point"),
        ("if age > 3 then 1", "default rule is missing"),
    ],
)
def test_faults_are_named(text, message):
    with pytest.raises(ValueError, match=message):
        ValueList.parse(text, X)


def test_an_overflow_names_its_rule_and_row():
    with pytest.raises(ValueError, match=r"Rule 0 .* data row 2"):
        ValueList.parse("else 2 * x0", [[1], [1e300]], [1, 2])


def test_rule_list_parses_a_regression_too():
    assert RuleList.parse(TEXT) == ValueList.parse(TEXT)
    constants = "if age > 30 then 18 else 7"
    assert RuleList.parse(constants, X, PAY) == ValueList.parse(constants, X, PAY)
    assert RuleList.parse(constants, X, [7, 18, 7, 18, 7]).classes.tolist() == [7, 18]
    assert RuleList.parse('if age > 30 then "5*" else "2 * age"').classes[0] == "2 * age"


def test_starting_rules_need_no_default_and_may_name_an_absent_category():
    table = as_table(X)
    with pytest.warns(UserWarning, match="no category 'vet'"):
        [([condition], then)] = parse_value_rules("if job = vet then 1 + 2 * hours", table)
    assert condition.column == table.columns[1]
    assert then.evaluate(table).tolist() == [21, 41, 61, 81, 41]


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([1, np.nan], "missing .* in data row 2"),
        (pd.array([1, None], "Int64"), "missing .* in data row 2"),
        ([np.inf, 1], "too large in data row 1"),
        ([1, -1e200], "too large in data row 2"),
        (["1", "b"], "needs numbers .* row 1 holds '1'"),
        (np.array([1, 2], "datetime64[D]"), "needs numbers"),
        ([1, 2, 3], "has 3"),
    ],
)
def test_a_bad_target_is_refused(y, message):
    with pytest.raises(ValueError, match=message):
        target_values(y, 2)


def test_a_target_may_hold_any_kind_of_number():
    assert target_values(np.array([Decimal("1.5"), True, 2], object), 3).tolist() == [1.5, 1, 2]
