"""The scorecard learners. The classifier is in the battery too."""

import itertools
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

import skswarm
from skswarm.datasets import make_credit
from skswarm.rules import Scorecard, SwarmScorecardClassifier, SwarmScorecardRegressor

classifier = partial(SwarmScorecardClassifier, random_state=0, n_jobs=1)
regressor = partial(SwarmScorecardRegressor, random_state=0, n_jobs=1)


def loans(n_rows, seed=0):
    """The table, its labels and their true risks. Sex and height have no effect."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "late": rng.poisson(0.8, n_rows),
            "debt": rng.random(n_rows).round(3),
            "job": rng.choice(["temp", "staff", "own"], n_rows),
            "income": np.where(rng.random(n_rows) < 0.1, np.nan, rng.integers(10, 90, n_rows)),
            "sex": rng.choice(["f", "m"], n_rows),
            "height": rng.normal(170, 9, n_rows).round(),
        }
    )
    odds = 1.5 * (X.late > 1) + 2.5 * X.debt + 2 * ((X.job == "temp") & (X.income <= 40))
    risk = expit(odds + 1.2 * X.income.isna() - 3.5).to_numpy()
    return X, np.where(rng.random(n_rows) < risk, "bad", "good"), risk


X, Y, _ = loans(5000)
NEW, _, RISK = loans(4000, seed=1)


def used(model):
    return {column.name for column in model.rules_.columns}


@pytest.fixture(scope="module")
def model():
    return classifier().fit(X, Y)


class TestClasses:
    def test_it_finds_the_true_terms_and_risks(self, model):
        text = str(model.rules_)
        for term in "late > 1", "debt, for each", "job = temp", "income is missing":
            assert term in text
        assert used(model) == {"late", "debt", "job", "income"}
        assert model.rules_.n_conditions <= 8
        assert np.abs(model.predict_proba(NEW)[:, 0] - RISK).mean() < 0.02

    def test_points_are_whole_and_count_towards_the_rarer_class(self, model):
        assert all(points % 1 == 0 for rule in model.rules_ for points in rule.consequent.points)
        assert np.corrcoef(model.rules_.points(NEW).ravel(), RISK)[0, 1] > 0.9
        other = classifier(pos_label="good").fit(X, Y)
        np.testing.assert_allclose(other.rules_.points(NEW), -model.rules_.points(NEW))

    def test_kept_terms_get_the_weights_of_logistic_regression(self):
        terms = "late > 1\ndebt, for each 0.1 from 0.2 to 0.7\nsex = m AND job = temp"
        card = classifier(initial_rules=terms, keep_initial_rules=True, max_conditions=4).fit(X, Y)
        values = np.c_[X.late > 1, X.debt.clip(0.2, 0.7), (X.sex == "m") & (X.job == "temp")]
        expected = LogisticRegression(C=1e6).fit(values, Y).predict_proba(values)
        np.testing.assert_allclose(card.predict_proba(X), expected, atol=0.02)

    def test_starting_terms_may_go_and_kept_ones_stay(self, model):
        assert "sex" not in used(classifier(initial_rules="sex = m").fit(X, Y))
        assert "sex" in used(classifier(initial_rules="sex = m", keep_initial_rules=True).fit(X, Y))
        again = classifier(initial_rules=model.rules_).fit(X, Y)
        assert again.history_[0] <= model.history_[-1] + 0.5

    def test_noise_gives_no_terms(self):
        labels = np.random.default_rng(7).integers(2, size=(50, 400))
        assert sum(classifier().fit(X[:400], y).rules_.n_conditions > 0 for y in labels) <= 6

    def test_many_weak_effects_give_a_card_though_none_is_sure_alone(self):
        rng = np.random.default_rng(3)
        flags = rng.integers(2, size=(1000, 60))
        y = rng.logistic((flags - 0.5).sum(axis=1) * 0.2) > 0
        assert classifier(complexity=0.5).fit(flags, y).rules_.n_conditions > 0
        assert classifier(complexity=0.5).fit(flags, rng.permutation(y)).rules_.n_conditions == 0

    def test_a_condition_and_its_opposite_are_one_term(self):
        loans = pd.DataFrame(make_credit(4000, random_state=0))
        text = str(classifier().fit(loans.drop(columns=["id", "outcome"]), loans.outcome).rules_)
        assert (text.count("income is missing"), text.count("income is not missing")) == (1, 0)

    @pytest.mark.parametrize("seed", range(3))
    @pytest.mark.parametrize(("share", "term"), [(0.2, "x is missing"), (0.8, "x is not missing")])
    def test_a_test_for_missing_cells_names_the_rarer_side(self, share, term, seed):
        rng = np.random.default_rng(seed)
        is_missing = rng.random(600) < share
        X = pd.DataFrame({"x": np.where(is_missing, np.nan, rng.random(600))})
        card = classifier().fit(X, rng.random(600) < np.where(is_missing, 0.7, 0.2)).rules_
        assert [text for text in card.to_frame().conditions if "missing" in text] == [term]

    def test_one_column_s_slopes_do_not_overlap(self):
        x = np.random.default_rng(3).uniform(0, 100, 3000)
        card = regressor().fit(x[:, None], np.interp(x, [0, 50, 100], [0, 100, 125])).rules_
        slopes = [rule.consequent.slope for rule in card[1:] if rule.consequent.slope]
        assert len(slopes) > 1
        assert all(one.high <= other.low for one, other in itertools.pairwise(slopes))

    def test_ants_find_a_rule_whose_parts_gain_nothing_alone(self):
        flags = np.tile(np.indices([2] * 8).reshape(8, -1).T, (3, 1))
        y = flags[:, 2] != flags[:, 5]
        assert classifier().fit(flags, y).score(flags, y) == 1
        assert classifier(n_ants=0).fit(flags, y).score(flags, y) == 0.5

    def test_several_classes_get_points_each(self):
        def chances(rows):
            return softmax(np.c_[3 * rows.debt, 2 * (rows.late > 0), 2 * (rows.job == "own")], 1)

        y = np.random.default_rng(7).multinomial(1, chances(X)).argmax(axis=1)
        card = classifier().fit(X, y)
        assert {len(rule.consequent.points) for rule in card.rules_} == {3}
        assert np.abs(card.predict_proba(NEW) - chances(NEW)).mean() < 0.02

    def test_the_credit_scale(self, model):
        card = classifier(base_score=600, base_odds=50, points_to_double_odds=20).fit(X, Y)
        bad, good = card.predict_proba(NEW).T
        np.testing.assert_allclose(
            card.rules_.points(NEW).ravel(), 600 + 20 * np.log2(good / bad / 50)
        )
        np.testing.assert_allclose(bad, model.predict_proba(NEW)[:, 0], atol=0.05)

    def test_costs_move_the_decision_and_class_weight_the_odds(self, model):
        costly, rates = classifier(costs={"bad": 5}).fit(X, Y), model.predict_proba(NEW)
        np.testing.assert_array_equal(costly.predict_proba(NEW), rates)
        assert np.mean((costly.predict(NEW) == "bad") == (rates[:, 0] > 1 / 6)) > 0.99
        tilted = classifier(class_weight={"bad": 5}).fit(X, Y).predict_proba(NEW)
        np.testing.assert_allclose(tilted[:, 0], 5 * rates[:, 0] / (rates @ [5, 1]), atol=0.06)

    def test_counts_are_rows(self):
        counts = np.random.default_rng(7).integers(3, size=1500)
        rows = np.repeat(np.arange(1500), counts)
        counted = classifier().fit(X[:1500], Y[:1500], counts)
        assert counted.rules_ == classifier().fit(X.iloc[rows], Y[rows]).rules_

    def test_relative_weights_undo_sampling(self):
        kept = (Y == "bad") | (np.arange(len(Y)) % 4 == 0)
        weights = np.where(Y == "bad", 1, 4)[kept]
        card = classifier(weights_are_counts=False).fit(X[kept], Y[kept], weights)
        assert card.predict_proba(NEW)[:, 0].mean() == pytest.approx(RISK.mean(), abs=0.015)

    def test_a_table_larger_than_the_sample(self):
        rows, y, _ = loans(140_000)
        card = classifier(max_iter=4).fit(rows, y)
        assert np.abs(card.predict_proba(NEW)[:, 0] - RISK).mean() < 0.008
        assert card.rules_[0].consequent.coverage == 140_000


class TestSteering:
    @pytest.mark.parametrize("most", [0, 1, 3])
    def test_max_conditions(self, most):
        assert classifier(max_conditions=most).fit(X, Y).rules_.n_conditions == most

    def test_complexity(self, model):
        low, high = (classifier(complexity=c).fit(X, Y).rules_.n_conditions for c in (0.05, 10))
        assert low < model.rules_.n_conditions < high

    def test_a_card_to_add_up_by_hand(self):
        card = classifier(slopes=False, max_rule_length=1).fit(X, Y).rules_
        assert {len(rule.conditions) for rule in card[1:]} == {1}
        assert not (card.points(NEW) % 1).any()

    def test_forbidden_columns_and_conditions(self):
        bans = ["debt > 0.6", "job = temp", "income is missing"]
        card = classifier(forbidden_columns=["late"], forbidden_conditions=bans).fit(X, Y)
        assert "late" not in used(card)
        assert "temp" not in str(card.rules_)
        assert "income is missing" not in str(card.rules_)
        slopes = [rule.consequent.slope for rule in card.rules_ if rule.consequent.slope]
        assert max(slope.high for slope in slopes if slope.column.name == "debt") <= 0.6
        with pytest.raises(ValueError, match="forbidden"):
            classifier(forbidden_conditions=bans, initial_rules="debt, for each 1 from 0 to 1").fit(
                X, Y
            )

    @pytest.mark.filterwarnings("ignore:The data runs against")
    @pytest.mark.parametrize("seed", range(4))
    def test_a_hard_constraint_holds_everywhere_and_a_soft_one_yields(self, seed):
        rng = np.random.default_rng(seed)
        rows = rng.random((3000, 3))
        wave = 3 * np.sin(7 * rows[:, 0]) * (rows[:, 1] > 0.3) + 4 * rows[:, 0] - 3 * rows[:, 2]
        grid = np.stack(np.meshgrid(*[np.linspace(0, 1, 25)] * 3, indexing="ij"), -1).reshape(-1, 3)
        for mode in "hard", "soft":
            settings = {"monotonic_cst": [1, 0, -1], "monotonic_mode": mode, "max_iter": 5}
            if seed % 2:
                said = regressor(**settings).fit(rows, rng.normal(wave)).predict(grid)
            else:
                said = (
                    classifier(**settings)
                    .fit(rows, rng.logistic(wave) > 0)
                    .predict_proba(grid)[:, 1]
                )
            said = said.reshape(25, 25, 25)
            holds = min(np.diff(said, axis=0).min(), -np.diff(said, axis=2).max()) >= -1e-12
            assert holds == (mode == "hard")
            assert np.ptp(said) > 0.5

    @pytest.mark.parametrize(
        ("settings", "y", "message"),
        [
            ({"pos_label": "bda"}, Y, "pos_label='bda' is not a class"),
            ({"points_to_double_odds": 1e-9}, Y, "from 1 to 10,000"),
            ({"base_score": 600}, X.job, "two classes"),
            ({"initial_rules": "late > 1\nsex = m", "max_conditions": 1}, Y, "max_conditions=2"),
            ({}, np.arange(len(Y)) % 101, "101 classes"),
        ],
    )
    def test_refusals(self, settings, y, message):
        with pytest.raises(ValueError, match=message):
            classifier(**settings).fit(X, y)


class TestExpertTerms:
    def fit(self, terms, rows=X, y=Y, learner=classifier, **settings):
        return learner(initial_rules=terms, keep_initial_rules=True, **settings).fit(rows, y)

    def test_an_equality_on_a_number_starts_no_sets(self):
        card = self.fit("late = 1", y=X.late.isin([1, 3]))
        assert "late = 1" in str(card.rules_)
        assert card.score(X, X.late.isin([1, 3])) == 1

    @pytest.mark.filterwarnings("ignore:.*pilot")
    def test_a_category_without_rows_gets_no_points(self):
        card = self.fit("job = pilot", y=X.job == "own")
        assert card.rules_.to_frame().set_index("conditions").points["job = pilot"] == 0
        assert card.score(X, X.job == "own") == 1

    def test_an_equality_on_a_level_does_not_loosen_a_hard_constraint(self):
        levels = np.arange(3000) % 6
        rows = pd.DataFrame({"grade": pd.Categorical.from_codes(levels, [*"ABCDEF"], True)})
        y = np.random.default_rng(0).normal(np.array([0, 0, 3, 1, 1, 4])[levels])
        said = self.fit("grade = F", rows, y, regressor, monotonic_cst=[1]).predict(rows[:6])
        np.testing.assert_allclose(said, [0, 0, 5 / 3, 5 / 3, 5 / 3, 4], atol=0.1)

    def test_terms_that_say_the_same_are_kept_once(self):
        twice = self.fit("late > 1 AND debt > 0.5\ndebt > 0.5 AND late > 1")
        assert twice.rules_ == self.fit("late > 1 AND debt > 0.5").rules_

    @pytest.mark.parametrize("sign", [-1, 1])
    def test_an_idle_term_s_sign_does_not_steer_the_search(self, sign):
        card = self.fit("height > 170", monotonic_cst={"height": sign})
        assert used(card) == {"late", "debt", "job", "income", "height"}
        assert np.abs(card.predict_proba(NEW)[:, 0] - RISK).mean() < 0.02

    @pytest.mark.filterwarnings("ignore:The data runs against")
    def test_a_term_that_is_held_at_zero_leaves_the_rate(self):
        card = self.fit("debt > 0.2", X[["debt"]], X.debt > 0.2, monotonic_cst=[-1])
        np.testing.assert_allclose(card.predict_proba(X[["debt"]])[:, 1], 0.8, atol=0.02)

    @pytest.mark.parametrize("bounds", ["-1000 to 1000", "-1e30 to -5", "5 to 9", "0 to 1e12"])
    def test_a_slope_far_beyond_the_data(self, bounds):
        card = self.fit(f"debt, for each 1 from {bounds}", X, rents(X, 0, False), regressor)
        assert card.score(NEW, rents(NEW, 1, False)) > 0.84  # of 0.855 at best


@pytest.mark.parametrize("unit", [1e-300, 1e300])
def test_a_column_s_unit_does_not_matter(unit):
    card = classifier().fit(X[["debt"]] * unit, Y)
    expected = LogisticRegression(C=1e6).fit(X[["debt"]], Y).predict_proba(X[["debt"]])
    np.testing.assert_allclose(card.predict_proba(X[["debt"]] * unit), expected, atol=0.02)


def test_a_class_of_next_to_no_weight():
    card = classifier().fit(X, Y, np.where(Y == "bad", 1e-18, 1))
    assert card.predict_proba(X)[:, 0].max() < 1e-15


def rents(rows, seed, log):
    mean = 2 * rows.debt + 0.8 * (rows.job == "own") - 0.5 * (rows.late > 0)
    noisy = np.random.default_rng(10 + seed).normal(mean, 0.3)
    return np.exp(noisy) if log else 500 + 100 * noisy


class TestNumbers:
    @pytest.mark.parametrize("log", [False, True])
    def test_it_finds_the_scale_and_its_intervals_hold(self, log, tmp_path):
        card, y = regressor().fit(X[:800], rents(X[:800], 0, log)), rents(NEW, 1, log)
        assert card.rules_.log == log
        assert used(card) == {"debt", "job", "late"}
        assert card.predict(NEW).mean() == pytest.approx(y.mean(), rel=0.03)
        for coverage in 0.5, 0.9:
            low, high = card.predict_interval(NEW, coverage).T
            assert np.mean((low <= y) & (y <= high)) == pytest.approx(coverage, abs=0.04)
        skswarm.save(card, tmp_path / "card.json")
        assert skswarm.load(tmp_path / "card.json").rules_ == card.rules_
        np.testing.assert_array_equal(
            Scorecard.parse(str(card.rules_)).predict(NEW), card.predict(NEW)
        )

    @pytest.mark.parametrize("unit", [1e-9, 1, 1e12])
    def test_amounts_are_in_the_target_s_units(self, unit):
        y = unit * (30 * (X.job == "own") - 12 * X.late)
        np.testing.assert_allclose(regressor().fit(X, y).predict(X), y, atol=0.1 * unit)

    @pytest.mark.parametrize("value", [0, -3.25, 1234567.891])
    def test_a_constant_target(self, value):
        card = regressor().fit(X[:50], np.full(50, value))
        assert (card.rules_.n_conditions, card.predict(X[:1]).tolist()) == (0, [value])

    def test_no_term_rests_on_a_few_rows(self):
        rows, y = X[:600].assign(pool=np.r_[500, 700, np.zeros(598)]), rents(X[:600], 0, False)
        y[:2] += 5000
        assert "pool" not in used(regressor().fit(rows, y))

    @pytest.mark.parametrize("share", [0.03, 0.15 * (X.job == "own")])
    def test_intervals_hold_a_target_that_is_mostly_zero(self, share):
        rng = np.random.default_rng(7)
        y = (rng.random(len(X)) < share) * rng.gamma(2, 500, len(X))
        low, high = regressor(max_conditions=1).fit(X[:1000], y[:1000]).predict_interval(X).T
        assert np.mean((low <= y) & (y <= high)) > 0.88

    def test_a_log_scale_needs_positive_targets(self):
        with pytest.raises(ValueError, match="above zero"):
            regressor(log_target=True).fit(X, X.late)


@parametrize_with_checks([regressor(max_iter=4)])
def test_scikit_learn_contract(estimator, check):
    check(estimator)
