"""Reasons, against cases worked by hand and against the model's own conditions and totals."""

import re
from html import escape

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn

import skswarm
from skswarm import rules
from skswarm.core.data.frames import as_table
from skswarm.datasets import make_credit
from skswarm.rules import RuleList, Scorecard, ValueList
from skswarm.rules.model.parsing import parse_conditions
from skswarm.rules.model.rule_tree import RuleTree

RISK = "ODDS of bad against good are 1 to 1 at 0 points, and double every 10 points"
PEOPLE = pd.DataFrame(
    {"age": [20, 30, 40, 70], "job": ["cook", "clerk", "clerk", None], "late": [2, 0, 0, 0]}
)
LABELS = ["bad", "good", "good", "good"]


def said(frame):
    return [list(filter(None, row)) for row in frame.to_numpy().tolist()]


@pytest.fixture(scope="module")
def loans():
    frame = pd.DataFrame(make_credit(600, random_state=0)).drop(columns="id")
    frame["customer_since"] = pd.to_datetime(frame.customer_since)
    return frame.drop(columns="outcome"), frame.outcome


class TestLists:
    LIST = RuleList.parse("""
        if late > 1 then bad
        if age > 25 and job in {clerk, nurse} and age <= 60 then good
        if income > 1000 then good
        else bad
    """)

    def explain(self, *cells, n_reasons=4):
        X = pd.DataFrame([cells], columns=["late", "age", "job", "income"])
        return said(self.LIST.explain(X, n_reasons))[0]

    def test_a_rule_gives_its_conditions_and_loses_none(self):
        both = ["age > 25 AND age <= 60", "job in {clerk, nurse}"]
        assert self.explain(0, 30, "clerk", 0) == both
        assert self.explain(0, 30, "clerk", 0, n_reasons=1) == [" AND ".join(both)]

    def test_else_gives_what_failed_in_the_nearest_rules_for_another_class(self):
        income = "income <= 1000 (a rule for good needs income > 1000)"
        age = "age > 60 (a rule for good needs age > 25 AND age <= 60)"
        assert self.explain(0, 61, "clerk", 200) == [age, income]
        assert self.explain(0, 90, "clerk", 990) == [income, age]
        assert self.explain(0, 61, "clerk", 200, n_reasons=1) == [age]
        assert self.explain(0, None, "new job", None) == [
            "income is missing (a rule for good needs income > 1000)",
            'age is missing AND job = "new job" '
            "(a rule for good needs age > 25 AND age <= 60 AND job in {clerk, nurse})",
        ]

    def test_rules_that_fail_alike_are_one_reason(self):
        model = RuleList.parse("if x0 > 1 and x1 > 1 then 1 if x0 > 1 and x1 > 2 then 1 else 0")
        assert said(model.with_target("paid").explain([[0, 5]])) == [
            ["x0 <= 1 (a rule for paid = 1 needs x0 > 1)"]
        ]

    def test_numbers_dates_and_a_lone_default(self):
        X = pd.DataFrame({"day": pd.to_datetime(["2024-01-01", "2025-01-01"])})
        assert said(ValueList.parse("if day >= 2024-06-01 then 5 else 7").explain(X)) == [
            ["day < 2024-06-01 (another rule needs day >= 2024-06-01)"],
            ["day >= 2024-06-01"],
        ]
        assert said(RuleList.parse("else good").explain(X)) == [[], []]

    def test_a_tree_gives_the_branches_that_it_failed_too(self):
        tree = RuleTree.parse("""
            IF age > 25
            |   IF age > 35
            |   |   IF job = clerk THEN good
            |   |   ELSE bad
            |   ELSE fair
            ELSE bad
        """)
        assert said(tree.explain(PEOPLE)) == [
            ["age <= 25"],
            ["age > 25 AND age <= 35"],
            ["age > 35", "job = clerk"],
            ["age > 35", "job is missing"],
        ]

    def test_frames(self):
        model = RuleList.parse("if age > 25 then good else bad")
        found = model.explain(PEOPLE.set_axis(list("abca")), 2)
        assert (list(found.index), list(found)) == (list("abca"), ["reason_1", "reason_2"])
        assert said(model.explain(pl.DataFrame({"age": PEOPLE.age.tolist()}))) == said(found)
        assert model.explain(PEOPLE[:0]).shape == (0, 4)
        for n_reasons in (0, 101, 1.5, True):
            with pytest.raises(ValueError, match="from 1 to 100"):
                model.explain(PEOPLE, n_reasons)


class TestCards:
    TERMS = "age, for each 10 from 20 to 60  -4\nlate > 1  +10\njob = clerk  -6\n"

    def test_against_the_average(self):
        """On average, age has 1.75 units, and a quarter are late and half are clerks."""
        card = Scorecard.parse(self.TERMS + RISK, PEOPLE, LABELS)
        assert said(card.explain(PEOPLE)) == [
            [
                "late > 1 (7.5 points towards bad)",
                "age = 20 (7 points towards bad)",
                "job = cook (3 points towards bad)",
            ],
            ["age = 30 (3 points towards bad)"],
            [],
            ["job is missing (3 points towards bad)"],
        ]
        assert said(card.explain(PEOPLE[3:], 1, label="good")) == [
            ["age = 70 (9 points towards good)"]
        ]

    def test_a_long_number_is_said_to_be_rounded(self):
        card = Scorecard.parse(self.TERMS + RISK, PEOPLE, LABELS)
        X = pd.DataFrame({"age": [30.25, 30.2501, None], "job": "clerk", "late": 0})
        assert said(card.explain(X)) == [
            ["age = 30.25 (2.9 points towards bad)"],
            ["age is about 30.25 (2.9 points towards bad)"],
            ["age is missing (7 points towards bad)"],
        ]

    def test_on_the_credit_scale_lost_points_are_the_reasons(self):
        turned = self.TERMS.translate(str.maketrans("+-", "-+"))
        odds = "ODDS of good against bad are 50 to 1 at 600 points, and double every 10 points"
        credit = Scorecard.parse(f"start 500\n{turned}{odds}", PEOPLE, LABELS)
        risk = Scorecard.parse(self.TERMS + RISK, PEOPLE, LABELS)
        assert said(credit.explain(PEOPLE)) == said(risk.explain(PEOPLE))

    def test_a_term_of_two_columns_blames_those_that_fail_it(self):
        card = Scorecard.parse(f"age > 25 and job = clerk  -8\n{RISK}", PEOPLE, LABELS)
        assert said(card.explain(PEOPLE)) == [
            ["age <= 25 (2 points towards bad)", "job = cook (2 points towards bad)"],
            [],
            [],
            ["job is missing (4 points towards bad)"],
        ]

    def test_an_uncounted_card_sets_each_column_against_its_best(self):
        card = Scorecard.parse(f"{self.TERMS}job = nurse  -7\n{RISK}")
        assert said(card.explain(PEOPLE[2:3])) == [
            ["age = 40 (8 points towards bad)", "job = clerk (1 point towards bad)"]
        ]

    def test_several_classes(self):
        text = "CLASSES a b c\nlate > 1  0 +8 +4\nage > 50  0 0 +12\nODDS double every 10 points"
        card = Scorecard.parse(text, PEOPLE, list("baac"))
        assert said(card.explain(PEOPLE[::3])) == [
            [f"{fact} (3 points towards b rather than c)" for fact in ("age <= 50", "late > 1")],
            ["age > 50 (9 points towards c rather than a)"],
        ]

    def test_numbers_take_both_signs(self):
        card = Scorecard.parse(self.TERMS + "PREDICT the total", PEOPLE, [1, 2, 3, 4.5])
        assert said(card.explain(PEOPLE[3:], 2)) == [
            ["age = 70 (-9 against the average)", "job is missing (+3 against the average)"]
        ]
        card = Scorecard.parse("late > 1  +0.4\nPREDICT exp(total)", PEOPLE, [1, 2, 3, 4.5])
        assert said(card.explain(PEOPLE[:1])) == [["late > 1 (+35% against the average)"]]

    @pytest.mark.parametrize("base_score", [None, 600])
    def test_a_fitted_average_is_exact_and_is_saved(self, base_score, loans, tmp_path):
        (X, y), weights = loans, np.arange(600) % 3 + 1
        terms = (
            "debt_ratio, for each 0.1 from 0.1 to 0.6\nage < 40 and housing = rent\nincome > 30000"
        )
        learner = rules.SwarmScorecardClassifier(
            initial_rules=terms, keep_initial_rules=True, max_iter=0, base_score=base_score
        )
        learner.set_params(class_weight="balanced").fit(X, y, weights)
        skswarm.save(learner, tmp_path / "card.json")
        card = skswarm.load(tmp_path / "card.json").rules_
        assert card == learner.rules_
        totals = card.points(X) * (-1 if base_score else 1)
        mean = np.average(totals, weights=weights)
        points = [rule.consequent.points[0] for rule in card]
        assert np.dot([1, *card.policy.averages()], points) == pytest.approx(
            mean * (-1 if base_score else 1), abs=1e-7
        )

        def sums(label):
            found = said(card.explain(X, 9, label=label))
            return np.array([sum(float(re.search(r"\((\S+)", r)[1]) for r in row) for row in found])

        assert sums(None) - sums("repaid") == pytest.approx(totals - mean, abs=0.16)


@pytest.mark.parametrize(
    "name",
    [
        *("SwarmRuleClassifier", "SwarmScorecardClassifier", "SwarmRuleRegressor"),
        *("SwarmScorecardRegressor", "AntTreeMiner", "CAntMinerPB"),
    ],
)
def test_every_reason_is_true_of_its_row(name, loans):
    X, y = loans
    X, y = (X.drop(columns="amount"), X.amount) if "Reg" in name else (X, y)
    options = {"ordered": False} if name == "CAntMinerPB" else {}
    model = getattr(rules, name)(random_state=0, max_iter=3, **options).fit(X, y)
    found, table = model.explain(X), as_table(X)
    assert (found.reason_1 != "").mean() > 0.5
    for text in set(found.to_numpy().ravel()) - {""}:
        rows = (found == text).any(axis=1).to_numpy()
        for condition in parse_conditions(text.partition(" (")[0], table.columns):
            assert condition.holds(table)[rows].all()
    assert said(model.explain(X[7:8])) == said(found[7:8])
    if "Classifier" in name:
        assert said(model.explain(dd.from_pandas(X, 2)).compute(scheduler="sync")) == said(found)


def test_fuzzy_rules():
    X, y = pd.DataFrame({"age": np.arange(20.0, 80)}), np.arange(60) >= 40
    model = rules.FuzzyAntMiner(random_state=0, max_iter=3).fit(X, y)
    winners = [str(model.rules_[n].conditions[0]) for n in model.apply(X[::59])]
    assert said(model.explain(X[::59])) == [[text] for text in winners]
    [[first, *_]] = said(model.explain(X[:1] * np.nan))
    assert re.fullmatch(r"age is missing \(a rule for (True|False) needs age is .+\)", first)


def test_a_hierarchy_gives_a_reason_for_each_node():
    from skswarm.rules.model.hierarchical_rules import HierarchicalRules, Voter

    top = RuleList.parse("if x0 > 0 then pet else wolf")
    pets = RuleList.parse("if x1 > 0 and x0 > 1 then cat else dog")
    model = HierarchicalRules(
        [Voter((), top, (1.0, 1.0)), Voter(("pet",), pets, (1.0, 1.0))],
        [("pet", "cat"), ("pet", "dog"), ("wolf",)],
        np.array(["cat", "dog", "wolf"]),
    )
    assert said(model.explain([[2, 1], [2, 0], [0, 0]])) == [
        ["x0 > 0", "x1 > 0 AND x0 > 1"],
        ["x0 > 0", "x1 <= 0 (a rule for cat needs x1 > 0)"],
        ["x0 <= 0 (a rule for pet needs x0 > 0)"],
    ]


def test_a_notebook_shows_the_rules_as_text():
    X = pd.DataFrame({"<b>": ["<script>alert(1)</script>", "&"] * 20})
    model = rules.SwarmRuleClassifier(random_state=0, max_iter=1)
    assert "ELSE" not in model._repr_html_()
    text = escape(str(model.fit(X, [0, 1] * 20).rules_))
    assert "&lt;b&gt;" in text
    assert text in model.rules_._repr_html_()
    for page in (model._repr_html_(), model._repr_mimebundle_()["text/html"]):
        assert text in page
        assert "SwarmRuleClassifier" in page
        assert "<script>alert" not in page
    with sklearn.config_context(display="text"):
        assert not hasattr(model, "_repr_html_")
        assert list(model._repr_mimebundle_()) == ["text/plain"]
