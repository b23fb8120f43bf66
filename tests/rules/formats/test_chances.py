"""Each rule prints its probability of the class that matters, and text gives that back."""

import pickle

import numpy as np
import pandas as pd
import pytest

import skswarm
from skswarm.rules import AntMiner, RuleList
from skswarm.rules.formats.chances import format_probability
from skswarm.rules.model.rule_set import RuleSet
from skswarm.rules.model.rule_tree import RuleTree

X = pd.DataFrame({"age": np.arange(100)})
Y = np.array(["bad"] * 3 + ["good"] * 7 + ["bad"] * 9 + ["good"] * 81)
# Counting alone would give 28.4% and 10.0%.
SHRUNK = """\
0  IF age < 10 THEN bad  # 10 rows (10.0%), 21.5% chance of bad (3 seen)
1  ELSE good             # 90 rows (90.0%), 10.9% chance of bad (9 seen)"""


def risks(rules):
    return [rule.consequent.probabilities[0] for rule in rules]


@pytest.mark.parametrize(
    ("probability", "text"),
    [(0.5, "50.0%"), (0.00996, "1.0%"), (0.00031, "0.031%"), (0.9997, "99.970%"), (1, "100.0%")],
)
def test_a_small_risk_is_not_printed_as_none(probability, text):
    assert format_probability(probability) == text


@pytest.mark.parametrize("kind", [RuleList, RuleTree])
def test_text_alone_gives_the_printed_probabilities(kind):
    rules = kind.parse(SHRUNK)
    assert rules.predict_proba(X)[[0, 99]].ravel() == pytest.approx([0.215, 0.785, 0.109, 0.891])
    assert rules.predict(X)[[0, 99]].tolist() == ["bad", "good"]
    assert kind.parse(str(rules)) == rules


def test_a_probability_stands_while_its_counts_do():
    assert str(RuleList.parse(SHRUNK, X, Y)) == SHRUNK
    edited = RuleList.parse(SHRUNK.replace("< 10", "< 11"), X, Y)
    assert risks(edited) == pytest.approx([4.12 / 12, 8.12 / 90])
    relabelled = RuleList.parse(SHRUNK, X, np.r_[Y[:-1], ["bad"]])
    assert risks(relabelled) == pytest.approx([0.215, 10.13 / 91])
    assert risks(RuleList.parse(SHRUNK).recount(X, Y)) == pytest.approx([3.12 / 11, 9.12 / 91])


@pytest.mark.parametrize(
    ("old", "new"),
    [("\n", "\r\n"), (" ", "  "), (", ", "\t"), ("# ", "#"), ("seen)", "seen), checked in May")],
)
def test_spacing_and_a_note_lose_no_probability(old, new):
    assert str(RuleList.parse(SHRUNK.replace(old, new), X, Y)) == SHRUNK


@pytest.mark.parametrize(
    "comment", ["10 rows (10.0%), 30.0% correct", "30% chance of bad", "12.5% chance of rain"]
)
def test_other_comments_mean_nothing(comment):
    plain = "IF age < 10 THEN bad {}\nELSE good"
    assert RuleList.parse(plain.format(f"# {comment}")) == RuleList.parse(plain.format(""))


@pytest.mark.parametrize("labels", [("a b", 'say "no" # 1'), (0, 1), (False, True), (-1.5, 2.0)])
@pytest.mark.parametrize("positive", [0, 1])
def test_a_class_that_no_rule_predicts_comes_back(labels, positive):
    y = np.array(labels)[(Y == "good").astype(int)]
    counted = RuleList.parse("IF age < 10 THEN bad ELSE good", X, Y)
    default = counted[1].consequent
    rules = RuleList([type(counted[0])(r.conditions, default) for r in counted], np.unique(y))
    rules = rules.with_positive(labels[positive])
    read = RuleList.parse(str(rules))
    assert (read.classes.tolist(), read.pos_label) == (list(labels), labels[positive])
    assert read.predict_proba(X) == pytest.approx(rules.predict_proba(X), abs=5e-4)
    assert RuleList.parse(str(read)) == read


def test_of_more_classes_a_rule_prints_its_own():
    rules = RuleList.parse("IF age < 10 THEN bad ELSE good", X, np.r_[Y[:-1], ["odd"]])
    assert rules.with_positive("bad").pos_label is None
    read = RuleList.parse(str(rules))
    assert str(read).split("\n") == [
        "0  IF age < 10 THEN bad  # 28.4% chance of bad",
        "1  ELSE good             # 88.9% chance of good",
        "CLASSES {bad, good, odd}",
    ]
    assert read[0].consequent.probabilities == pytest.approx((0.284, 0.358, 0.358))


def test_a_set_keeps_its_order_and_probabilities():
    rules = RuleSet.parse("IF age < 10 THEN bad IF age > 5 THEN good ELSE good", X, Y)
    read = RuleSet.parse(str(rules))
    assert read.labels() == ["good", "bad", "good"]
    assert risks(read) == pytest.approx(risks(rules), abs=5e-4)


@pytest.mark.parametrize(
    ("costs", "label"), [(None, "bad"), ({"good": 3}, "good"), ({"good": 2, "bad": 2}, "bad")]
)
def test_a_learner_prints_the_costlier_class_or_else_the_rarer(costs, label, tmp_path):
    model = AntMiner(costs=costs, random_state=0).fit(X, Y)
    skswarm.save(model, tmp_path / "model.json")
    rules, flipped = model.rules_, np.where(Y == "bad", "good", "bad")
    copies = skswarm.load(tmp_path / "model.json").rules_, pickle.loads(pickle.dumps(rules))
    assert copies == (rules, rules)
    for each in *copies, rules.with_target("risk"), rules.recount(X, flipped):
        assert str(each).count(f"chance of {label}") == len(rules)
    assert rules != rules.with_positive({"bad": "good", "good": "bad"}[label])
