import pickle
import random

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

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
from skswarm.rules.model.scorecard_text import parse_terms

TERMS = """\
start                                        -31
debt_ratio, for each 0.1 from 0.2 to 0.7      +5
late_payments > 1                            +14
employment = temporary AND income <= 30000    +9
income is missing                             +4
"""
ODDS = "ODDS of bad against good are 1 to 1 at 0 points, and double every 10 points"
CARD = f"""{TERMS}
# total             -30    -25    -20    -15    -10     -5      0      5     10     15     20
# chance of bad   11.1%  15.0%  20.0%  26.1%  33.3%  41.4%  50.0%  58.6%  66.7%  73.9%  80.0%
# chance of good  88.9%  85.0%  80.0%  73.9%  66.7%  58.6%  50.0%  41.4%  33.3%  26.1%  20.0%
{ODDS}
PREDICT the likelier class  # bad from 0 points"""
SEVERAL = """\
CLASSES   high  low  middle
start        0   +2      +2
x0 > 5      +4   -2       0

ODDS double with every 2 points that one class has over another
PREDICT the class with the most points"""
LOANS = pd.DataFrame(
    {
        "debt_ratio": [0.1, 0.45, 0.9, None],
        "late_payments": [0, 2, 3, 2],
        "employment": ["temporary", "fixed", "temporary", "temporary"],
        "income": [20000, None, 30000, None],
    }
)
TOTALS = np.array([-31 + 9, -31 + 12.5 + 14 + 4, -31 + 25 + 14 + 9, -31 + 14 + 4])
X0 = Column("x0", "numeric")


def test_a_card_worked_by_hand():
    card = Scorecard.parse(CARD)
    assert str(card) == CARD
    assert card.points(LOANS).tolist() == TOTALS.tolist()
    odds = 2 ** (TOTALS / 10)
    np.testing.assert_allclose(
        card.predict_proba(LOANS), np.c_[odds, [1] * 4] / (1 + odds[:, None])
    )
    assert card.predict(LOANS).tolist() == ["good", "good", "bad", "good"]
    assert (len(card), card.n_conditions, card.size) == (5, 5, 5)
    assert pickle.loads(pickle.dumps(card)) == card != Scorecard.parse(CARD.replace("+9", "+8"))


def test_several_classes_worked_by_hand():
    card = Scorecard.parse(SEVERAL)
    assert str(card) == SEVERAL
    assert card.points([[0], [9]]).tolist() == [[0, 2, 2], [4, 0, 2]]
    np.testing.assert_allclose(
        card.predict_proba([[0], [9]]), [[0.2, 0.4, 0.4], [4 / 7, 1 / 7, 2 / 7]]
    )
    assert card.predict([[0], [9]]).tolist() == ["low", "high"]
    typed = "classes: low, middle, high\nstart 2 2 0\nx0 > 5: -2 0 4\nodds double each 2 points"
    assert Scorecard.parse(typed) == card


def test_the_credit_scale():
    odds = "ODDS of good against bad are 50 to 1 at 600 points, and double every 20 points"
    card = Scorecard.parse(f"x0, for each 1 from 0 to 700  +1\n{odds}")
    shares = card.predict_proba([[580], [600], [620]])
    np.testing.assert_allclose(shares[:, 1] / shares[:, 0], [25, 50, 100])
    assert card.predict([[487.12], [487.13]]).tolist() == ["bad", "good"]
    assert str(card).endswith("# good above about 487.12 points")
    table = card.risk_table()
    np.testing.assert_allclose(table.iloc[:, 1:], card.predict_proba(table[["points"]].to_numpy()))
    assert table.points.tolist() == list(range(300, 700, 50))


def test_a_long_term_is_wrapped_between_its_parts():
    text = """\
start                                                                 0
town in {"Aston, North", "Bristol, South", "Carlisle \\"Old, Town",
    "Dover, East", Exeter}
  AND age > 30                                                       +5

PREDICT the total"""
    assert str(Scorecard.parse(text)) == text


def test_any_order_of_the_terms_gives_the_same_card():
    lines = ["b > 10  +1", "b > 9  +2", "b is missing  +1", "b > 9 AND a > 1  +1", "a > 1  +4"]
    lines += ["b, for each 1 from 0 to 1  +1", "start  3"]
    cards = {
        Scorecard.parse("\n".join([*random.Random(seed).sample(lines, 7), "PREDICT the total"]))
        for seed in range(20)
    }
    [card] = cards
    assert card.to_frame().conditions.tolist() == [
        *("start", "b, for each 1 from 0 to 1", "b > 9", "b > 10", "b is missing"),
        *("b > 9 AND a > 1", "a > 1"),
    ]


@pytest.mark.parametrize("label", [0, 1])
@pytest.mark.parametrize("start", [0, 1e-9, -1e-9])
def test_the_likeliest_class_is_predicted_however_slight_its_lead(label, start):
    card = ClassScorecard([Rule((), Points((start,)))], np.array([0, 1]), Odds(1e12, label))
    expected = 0 if not start else label if start > 0 else 1 - label
    assert card.predict([[0]])[0] == card.predict_proba([[0]]).argmax() == expected


@pytest.mark.parametrize("label", [0, 1])
@pytest.mark.parametrize("costs", [(1, 5), (7, 2), (1, 4), (4, 1)])
@pytest.mark.parametrize("whole", [True, False])
def test_costs_move_the_cutoff_and_no_probability(label, costs, whole):
    terms = (
        [f"x0 >= {n}  +1" for n in range(1, 61)] if whole else ["x0, for each 1 from 0 to 60  +1"]
    )
    rules = Scorecard.parse("\n".join(["start -30", *terms, "PREDICT the total"])).rules
    plain = ClassScorecard.of(rules, np.array([0, 1]), Odds(10, label))
    card = ClassScorecard.of(rules, plain.classes, plain.odds, costs)
    X = np.arange(600)[:, None] / 10
    shares = card.predict_proba(X)
    assert shares.tolist() == plain.predict_proba(X).tolist()
    assert card.predict(X).tolist() == (shares * costs).round(12).argmax(axis=1).tolist()
    assert card.cutoff.total == round(card.cutoff.total, 0 if whole else 1)
    assert Scorecard.parse(str(card)) == card


def test_costs_add_points_to_several_classes():
    plain = Scorecard.parse(SEVERAL)
    card = ClassScorecard.of(plain.rules, plain.classes, plain.odds, [1, 1, 3])
    assert str(card).endswith("the most points, after adding 3.17 to middle")
    assert card.predict([[0], [9]]).tolist() == ["middle", "middle"]
    assert card.predict_proba([[9]]).tolist() == plain.predict_proba([[9]]).tolist()


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("coverage", [0.1, 0.5, 0.85, 0.9, 0.99])
def test_intervals_of_normal_errors(log, coverage):
    card = ValueScorecard([Rule((), Points((3,)))], log, norm.ppf(ERROR_LEVELS, scale=0.5))
    expected = np.array([norm.interval(coverage, 3, 0.5)])
    found = card.predict_interval([[0]], coverage)
    np.testing.assert_allclose(found, np.exp(expected) if log else expected)


def test_a_typed_regression_measures_its_errors():
    text = "x0, for each 1 from 0 to 1000  +2\nPREDICT the total"
    X = np.arange(1000)[:, None]
    with pytest.raises(ValueError, match="no ERRORS"):
        Scorecard.parse(text).predict_interval(X)
    card = Scorecard.parse(text, X, 3 * X[:, 0] + 1)
    assert card.predict_interval([[10]]).tolist() == [[20 + 50, 20 + 950]]
    assert card.recount(X, X[:, 0]).errors == card.errors
    for coverage in (0, 0.995, 90, "0.9", np.nan):
        with pytest.raises(ValueError, match=r"coverage must be above 0 and at most 0\.99,"):
            card.predict_interval(X, coverage)


def test_labels_recount_the_rows_and_change_no_points():
    y = pd.Series(["good", "bad", "bad", "good"], name="status")
    card = Scorecard.parse(CARD, LOANS, y, sample_weight=[1, 2, 3, 4])
    frame = card.to_frame()
    assert frame.coverage.tolist() == [10, 5, 9, 4, 6]
    assert frame.points.tolist() == [-31, 5, 14, 9, 4]
    assert frame.loc[1, ["unit", "low", "high"]].tolist() == [0.1, 0.2, 0.7]
    assert "+14  # 9 rows (90.0%)" in str(card)
    assert "PREDICT status = the likelier class" in str(card)
    with pytest.raises(ValueError, match="the class 'fair', which the card lacks"):
        Scorecard.parse(CARD, LOANS, ["good", "bad", "fair", "bad"])


def test_classes_take_the_type_of_the_labels():
    text = "x0 > 1  +5\nODDS of 1 against 0 are 1 to 1 at 0 points, and double every 5 points"
    assert Scorecard.parse(text, [[0], [2]], ["0", "1"]).predict([[2]]).tolist() == ["1"]


def test_a_card_as_a_person_types_it():
    text = """\ufeff# Agreed in March\r
        Income is null: 4 points\r
        IF employment = 'temporary'
            and Income ≤ 30000 + 9
        debt_ratio for each .1 from .2 to .7\t5

        1 < late_payments +14
        Start: −31
        odds of bad against good 2:2 at 0, double every 10
    """.replace("Income", "income")
    assert str(Scorecard.parse(text, LOANS)) == CARD


@pytest.mark.parametrize(
    ("line", "labels"),
    [
        ("bad IF total > -13 ELSE good", "good bad bad good"),
        ("bad if points >= -13", "good bad bad bad"),
        ("status = good IF total < -13, otherwise bad", "good bad bad bad"),
        ("good IF total <= -13 ELSE bad", "good bad bad good"),
    ],
)
def test_a_typed_cutoff(line, labels):
    assert (
        Scorecard.parse(f"{TERMS}{ODDS}\nPREDICT {line}").predict(LOANS).tolist() == labels.split()
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("+14", "", "Line 3, .* one number at the end of the line, such as \\+5, but found none"),
        ("+14", "+14 +2", "but found 2. Name several with CLASSES"),
        ("+14", "1,5", "decimal point"),
        ("+14", "many", "Expected the points, such as \\+5, but found 'many'"),
        ("+14", "inf", "must be finite"),
        ("+14", "1e300", "too large"),
        ("+14", "THEN bad", "A card has no THEN"),
        ("> 1 ", "> \n", "Expected a value, but the line ends"),
        ("late_payments", "late_payment", "Line 3, .* Did you mean 'late_payments'"),
        ("temporary", "temporay", "Did you mean 'temporary'"),
        ("debt_ratio,", "employment,", "Line 2, .* A slope needs numbers"),
        ("0.2 to 0.7", "0.7 to 0.2", "Line 2, .* from a lower number to a higher"),
        ("each 0.1", "each 0", "unit must be above zero"),
        (" from 0.2 to 0.7", "", "Expected 'from'"),
        ("income is missing", "start", "Line 5, .* this is the second"),
        (ODDS, "", "does not say what its total means"),
        ("against good", "against bad", "comes twice"),
        ("1 to 1", "1 to 0", "above zero"),
        ("every 10", "every -10", "Line 10, .* above zero"),
        ("start", "CLASSES a b\nstart", "Either name two classes here"),
        ("the likelier class", "the total", "for a card that predicts a number"),
        ("the likelier class", "good IF total > 3", "Points count for 'bad'"),
        ("the likelier class", "bad IF total > 3 ELSE god", "Did you mean 'good'"),
        ("likelier class", "class with the most points after adding 1 to bad", "takes a cut-off"),
    ],
)
def test_a_faulty_edit_is_explained(old, new, message):
    with pytest.raises(ValueError, match=message):
        Scorecard.parse(CARD.replace(old, new), LOANS)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("90%", "91%", "needs each of 20%, 50%"), ("+6", "+60", "holds those of the smaller")],
)
def test_faulty_errors_are_explained(old, new, message):
    text = str(ValueScorecard([Rule((), Points((3,)))], False, range(-6, 8)))
    with pytest.raises(ValueError, match=message):
        Scorecard.parse(text.replace(old, new))


def test_damaged_text_is_refused_or_works():
    value = ValueScorecard(Scorecard.parse(CARD).rules, True, range(14), "y")
    texts = [
        CARD,
        f"{SEVERAL}, after adding 2 to low",
        str(value),
        f"{TERMS}{ODDS}\nPREDICT bad IF total > 3",
    ]
    rng, n_refused = random.Random(0), 0
    odd = [*" ".join(texts).split(), "\n", "", ",", "0", "1e308", "5e-324", "-1e308", '"']
    for _ in range(1500):
        parts = rng.choice(texts).replace("\n", " \n ").split(" ")
        parts = [part for part in parts if part]
        parts[rng.randrange(len(parts))] = rng.choice(rng.choice([odd, odd[-8:]]))
        try:
            card = Scorecard.parse(" ".join(parts))
        except ValueError:
            n_refused += 1
        else:
            assert str(Scorecard.parse(str(card))) == str(card)
    assert 500 < n_refused < 1400


def test_an_experts_terms_need_no_points():
    columns = [X0, Column("start", "numeric")]
    text = "start -3\n2 < x0 <= 4\nx0, for each 2 from 0 to 8  +1 -1\nstart > 1\nPREDICT the total"
    terms = parse_terms(text, columns)
    assert [list(map(str, tests)) for tests, _ in terms] == [
        ["x0 > 2", "x0 <= 4"],
        [],
        ["start > 1"],
    ]
    assert [slope for _, slope in terms] == [None, Slope(X0, 0, 8, 2), None]
    assert parse_terms(" # none", columns) == []


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ([], "must be the start"),
        ([Rule((), Points((1,), Slope(X0, 0, 1, 1)))], "must be the start"),
        ([Rule((), Points((1,)))] * 2, "either conditions or a slope"),
        ([Rule((), Points((1, 2)))], "points for 1 total"),
    ],
)
def test_rules_that_make_no_card(rules, message):
    with pytest.raises(ValueError, match=message):
        ValueScorecard(rules)
