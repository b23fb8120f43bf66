"""What every rule learner promises, whatever its search. A new public learner joins by itself."""

import pickle
import sqlite3
from contextlib import closing
from functools import cache

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

import skswarm
from skswarm import rules
from skswarm.rules import parts

# CollectiveClassifier wraps these learners, and takes missing labels, which they refuse.
PUBLIC = [getattr(rules, name) for name in rules.__all__ if name != "CollectiveClassifier"]
BUDGET = {"n_ants": 10, "n_particles": 16, "max_iter": 8}


def small(cls, **parameters):
    defaults = cls().get_params(deep=False)
    budget = {
        name: min(most, defaults[name] or most) for name, most in BUDGET.items() if name in defaults
    }
    if cls is rules.HEHRS:
        budget["estimator"] = rules.SwarmRuleClassifier(n_ants=2, max_iter=2)
    if cls is rules.RuleMiner:
        budget["search"] = parts.AntColony(n_ants=10, max_iter=8)
    return cls(random_state=0, n_jobs=1, **{**budget, **parameters})


LEARNERS = {c.__name__: small(c) for c in PUBLIC if hasattr(c, "fit") and is_classifier(c())}
# Settings under which a learner runs another search, or makes another kind of model.
VARIANTS = {
    "AntMinerMA-list": small(rules.AntMinerMA, whole_list=True),
    "PSOMiner-binary": small(rules.PSOMiner, optimizer="binary"),
    "CAntMinerPB-unordered": small(rules.CAntMinerPB, ordered=False),
    "FuzzyAntMiner-iterative": small(rules.FuzzyAntMiner, strategy="iterative"),
}
EVERY = LEARNERS | VARIANTS
WITH_WINNERS = [name for name, learner in EVERY.items() if hasattr(learner, "apply")]


@pytest.fixture(params=EVERY)
def name(request):
    return request.param


@pytest.fixture
def learner(name):
    return clone(EVERY[name])


@pytest.fixture
def fit(learner):
    def fit(X, y, sample_weight=None, **parameters):
        return clone(learner).set_params(**parameters).fit(X, y, sample_weight)

    return fit


def mixed_table(seed, n_rows=400):
    """Every kind of column, each with gaps and a say in the class. The classes form a tree."""
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=n_rows)

    def noisy(scale):
        return np.where(rng.random(n_rows) < 0.6, y, rng.integers(3, size=n_rows)) * scale

    levels = ["low", "mid", "high"]
    X = pd.DataFrame(
        {
            "net pay": (noisy(1.0) + rng.random(n_rows)).round(2),
            "job": np.array(["cook", "o'brien", "IF"], object)[noisy(1)],
            "grade": pd.Categorical.from_codes(noisy(1), levels, ordered=True),
            "day": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(noisy(40) + rng.integers(40, size=n_rows), "D"),
            "owner": pd.array(noisy(1) == 1, "boolean"),
        }
    )
    labels = pd.Series(np.array(["bad", "ok/fair", "ok/good"])[y], name="risk")
    return X.mask(rng.random(X.shape) < 0.05), labels


X, Y = mixed_table(0)


@cache
def fitted(name):
    return clone(EVERY[name]).fit(X, Y)


@pytest.fixture
def model(name):
    return fitted(name)


def test_no_exported_learner_is_left_out():
    others = {cls for cls in PUBLIC if cls.__name__ not in LEARNERS}
    with_own_tests = {
        "SwarmRuleRegressor",
        "SwarmScorecardRegressor",
        "AntMinerReg",
        "AssociationRuleMiner",
        "SequenceRuleMiner",
    }
    assert {cls.__name__ for cls in others if hasattr(cls, "fit")} == with_own_tests


def expected_failures(estimator):
    if isinstance(estimator, rules.HEHRS):
        return {"check_non_transformer_estimators_n_iter": "flat classes leave nothing to weigh"}
    if isinstance(estimator, rules.PSOACO):
        return {"check_class_weight_classifiers": "bounds fence in a light class, if it is pure"}
    if isinstance(estimator, rules.FuzzyAntMiner):
        return {"check_class_weight_classifiers": "every class has a rule, however light"}
    return {}


@parametrize_with_checks(list(LEARNERS.values()), expected_failed_checks=expected_failures)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


class TestTheModel:
    def test_it_learns(self, model):
        assert model.score(*mixed_table(1)) > 0.5  # a third by chance
        assert model.rules_.target == "risk"

    def test_text_sql_python_and_predict_agree_on_every_row(self, model):
        new = mixed_table(1)[0]
        new.loc[::7, "job"] = "never seen"
        new.loc[::11, "net pay"] *= -1e6
        new = pd.concat([X, new, X[:1].mask(np.ones((1, 5), bool))], ignore_index=True)
        found, expected = model.rules_, model.predict(new).tolist()
        assert len(set(expected)) > 1

        if hasattr(found, "parse"):  # the others' text is for reading only
            assert type(found).parse(str(found)).predict(new).tolist() == expected
        exec(found.to_python(), scope := {})
        assert list(map(scope["predict"], new.to_dict("records"))) == expected
        outputs = {"prediction": expected}
        if hasattr(model, "apply"):
            outputs["rule"] = model.apply(new).tolist()
        query = f"SELECT {', '.join(map(found.to_sql, outputs))} FROM rows ORDER BY position"
        answers = list(zip(*outputs.values(), strict=True))
        rows = new.rename_axis("position").reset_index()
        with duckdb.connect() as database:
            assert database.register("rows", rows).sql(query).fetchall() == answers
        with closing(sqlite3.connect(":memory:")) as database:
            rows.to_sql("rows", database)
            assert database.execute(query).fetchall() == answers

    @pytest.mark.parametrize("name", WITH_WINNERS)
    def test_probabilities_sum_to_one_and_are_the_rates_of_their_rules(self, model):
        probabilities = model.predict_proba(X)
        np.testing.assert_allclose(probabilities.sum(axis=1), 1)
        counts = np.array([rule.consequent.counts for rule in model.rules_])[model.apply(X)]
        totals = counts.sum(axis=1, keepdims=True)
        # Smoothing adds at most a row of each class.
        assert (np.abs(probabilities * totals - counts) <= len(model.classes_)).all()

    @pytest.mark.parametrize("name", WITH_WINNERS)
    def test_the_counts_are_those_of_the_training_rows(self, model):
        def counts(found):
            return sorted(rule.consequent.counts for rule in found)

        assert counts(model.rules_) == counts(model.rules_.recount(X, Y))
        assert len(model.rules_.to_frame()) == len(model.rules_)

    def test_pickle_and_a_model_file_keep_it_whole(self, model, tmp_path):
        skswarm.save(model, tmp_path / "model.json")
        loaded = skswarm.load(tmp_path / "model.json")
        for other in (loaded, pickle.loads(pickle.dumps(model))):
            assert (type(other), repr(other)) == (type(model), repr(model))
            assert other.rules_ == model.rules_
            np.testing.assert_array_equal(other.predict_proba(X), model.predict_proba(X))
        assert clone(loaded).fit(X, Y).rules_ == model.rules_

    def test_columns_must_be_the_training_ones(self, model):
        with pytest.raises(ValueError, match="same order"):
            model.predict(X[X.columns[::-1]])
        with pytest.raises(ValueError, match="net pay"):
            model.predict(X.drop(columns="net pay"))
        with pytest.raises(ValueError, match="extra"):
            model.predict(X.assign(extra=1))


class TestTablesAsTheyCome:
    @pytest.mark.parametrize("labels", [["no", "yes"], [-5, 40], [False, True], [1.0, 2.0]])
    def test_labels_come_back_as_given(self, fit, labels):
        predicted = fit([["a"], ["b"]] * 40, labels * 40).predict([["a"], ["b"]]).tolist()
        assert [(type(p), p) for p in predicted] == [(type(label), label) for label in labels]

    def test_pandas_and_polars_give_one_model(self, fit):
        plain = X.drop(columns="grade")
        assert fit(plain, Y).rules_ == fit(pl.from_pandas(plain), pl.from_pandas(Y)).rules_

    @pytest.mark.parametrize("n_rows", [1, 2, 30])
    def test_one_class(self, fit, n_rows):
        model = fit(np.arange(n_rows)[:, None], ["a"] * n_rows)
        assert (len(model.rules_), model.predict_proba([[9]]).tolist()) == (1, [[1.0]])

    def test_a_row_for_each_class(self, fit):
        assert fit([[1], [2], [3]], list("abc")).predict_proba([[2]]).sum() == pytest.approx(1)

    def test_constant_and_empty_columns_keep_their_places(self, fit):
        X = np.c_[np.ones(80), np.full(80, np.nan), np.arange(80) % 2]
        model = fit(X, X[:, 2])
        assert [column.name for column in model.rules_.columns] == ["x2"]
        assert model.score(X, X[:, 2]) == 1
        blind = fit(X[:, :2], np.arange(80) < 60)
        assert (len(blind.rules_), blind.predict(X[:1, :2]).tolist()) == (1, [True])

    def test_a_date(self, fit):
        X = pd.DataFrame({"day": pd.to_datetime(["2021-06-01", "2022-06-01"] * 40)})
        model = fit(X, X.day.dt.year)
        assert model.score(X, X.day.dt.year) == 1
        assert "day" in str(model.rules_)

    def test_declared_codes_have_no_order(self, fit):
        X = np.tile(np.arange(3), 40)[:, None]
        model = fit(X, X[:, 0] == 1, categorical_features=[0])
        assert model.predict([[0], [1.0], [2]]).tolist() == [False, True, False]
        assert [column.kind for column in model.rules_.columns] == ["nominal"]

    def test_the_largest_and_smallest_numbers(self, fit):
        X = np.tile([[-1.7e308, 5e-324], [1.7e308, 0]], (40, 1))
        assert fit(X, [0, 1] * 40).score(X, [0, 1] * 40) == 1

    def test_a_column_of_thousands_of_categories(self, fit):
        X = pd.DataFrame({"id": [f"row {n}" for n in range(3000)], "side": ["l", "r"] * 1500})
        model = fit(X, X.side)
        assert model.predict_proba(X.assign(id="new")).sum() == pytest.approx(3000)

    def test_a_hundred_classes(self, fit):
        y = np.arange(100).repeat(3)
        X = pd.DataFrame({"a": y // 10, "b": (y % 10).astype(str)})
        probabilities = fit(X, y).predict_proba(X)
        assert probabilities.shape == (300, 100)
        np.testing.assert_allclose(probabilities.sum(axis=1), 1)

    def test_fitting_changes_no_input_and_keeps_no_state(self, learner, model):
        copy = X.copy()
        learner.fit(X, Y).fit([[0, 1], [1, 0]] * 20, [0, 1] * 20)
        assert not hasattr(learner, "feature_names_in_")
        assert learner.fit(X, Y).rules_ == model.rules_
        assert X.equals(copy)

    def test_grid_search(self, learner):
        grid = {"class_weight": [{"bad": 1, "ok/fair": 0, "ok/good": 0}, None]}
        assert GridSearchCV(learner, grid, cv=2).fit(X, Y).best_params_ == {"class_weight": None}


class TestRefusals:
    @pytest.mark.parametrize(
        ("X", "y", "weights", "message"),
        [
            (np.zeros((0, 2)), [], None, "0 sample|no rows"),
            (np.zeros((2, 0)), [0, 1], None, "0 feature|no columns"),
            ([[1], [np.inf], [3]], [0, 1, 0], None, "infinit"),
            ([[1], [2], [3]], ["a", None, "b"], None, "missing .* first in data row 2"),
            ([[1], [2], [3]], [0.5, 1.5, 2.5], None, "continuous"),
            ([[1], [2], [3]], [0, 1], None, "3 rows, but there are 2 labels"),
            ([[1], [2], [3]], [0, 1, 0], [1, 1e15, 1], "weights_are_counts=False"),
            ([[1], [2], [3]], [0, 1, 0], [1, -1, 1], "data row 2 has -1"),
            ([[1], [2], [3]], [0, 1, 0], [0, 0, 0], "zero"),
            (np.zeros((2001, 1)), np.arange(2001), None, "2,001 classes, and the limit"),
        ],
    )
    def test_bad_data_is_named_and_leaves_no_model(self, model, X, y, weights, message):
        learner = pickle.loads(pickle.dumps(model))
        with pytest.raises(ValueError, match=message):
            learner.fit(X, y, weights)
        with pytest.raises(NotFittedError):
            learner.predict([[1]])

    def test_every_parameter_is_checked_and_named(self, learner, fit):
        unchecked = []
        for parameter in learner.get_params(deep=False).keys() - {"verbose"}:
            try:
                fit([[0], [1]] * 20, [0, 1] * 20, **{parameter: object()})
                unchecked.append(parameter)
            except (ValueError, TypeError) as error:
                if parameter not in str(error):
                    unchecked.append((parameter, error))
        assert unchecked == []

    def test_values_out_of_range(self, learner, fit):
        bad = {
            "n_ants": -1,
            "n_particles": 0,
            "max_iter": -1,
            "max_time": 0,
            "max_rules": 2.5,
            "min_samples_rule": -1,
            "evaporation": 85,
            "n_jobs": 0,
            "class_weight": {7: 2},
        }
        for parameter in bad.keys() & learner.get_params():
            with pytest.raises(ValueError, match=parameter):
                fit([[0], [1]], [0, 1], **{parameter: bad[parameter]})


class TestWeights:
    def test_zero_means_absent(self, fit):
        kept = np.arange(len(Y)) % 3 > 0
        assert fit(X, Y, kept * 1.0).rules_ == fit(X[kept], Y[kept]).rules_

    def test_a_class_without_weight_is_never_predicted(self, fit):
        model = fit(X, Y, (Y != "ok/good") * 1.0)
        assert len(model.classes_) == 3
        assert set(model.predict(X)) == {"bad", "ok/fair"}

    def test_the_unit_of_relative_weights_does_not_matter(self, fit):
        weights = np.random.default_rng(0).integers(20, 90, len(Y))
        assert fit(X, Y, weights / 128).rules_ == fit(X, Y, weights / 1024).rules_

    def test_weights_decide_between_rival_rules(self, fit):
        X = np.tile([["a"], ["b"]], (200, 1))
        y = np.r_[[0, 1] * 100, [1, 0] * 100]
        weights = np.r_[np.full(200, 0.95), np.full(200, 0.05)]
        assert fit(X, y, weights).predict(X[:2]).tolist() == [0, 1]
        assert fit(X, y, 1 - weights).predict(X[:2]).tolist() == [1, 0]

    def test_class_weight_decides_where_the_columns_cannot(self, fit):
        X, y = [["a"]] * 100, [0] * 80 + [1] * 20
        assert fit(X, y).predict(X[:1]).tolist() == [0]
        assert fit(X, y, class_weight={1: 9}).predict(X[:1]).tolist() == [1]


class TestControls:
    def test_one_seed_gives_one_model_on_any_number_of_threads(self, learner, fit):
        # Some learners start threads only for a table of this size.
        X, y = mixed_table(2, 21_000)
        brief = {name: 3 for name in ("max_iter", "max_rules") if hasattr(learner, name)}
        one, many = (fit(X, y, n_jobs=n_jobs, **brief) for n_jobs in (1, 3))
        assert (one.rules_, one.n_evals_) == (many.rules_, many.n_evals_)
        np.testing.assert_array_equal(one.history_, many.history_)
        assert one.rules_.n_conditions

    def test_a_callback_sees_the_history_and_changes_nothing(self, fit, model):
        seen = []
        watched = fit(X, Y, callback=lambda state: seen.append(state.best))
        assert watched.rules_ == model.rules_
        assert seen == model.history_.tolist()
        assert model.n_evals_ >= model.n_iter_ == len(seen) > 0

    def test_a_callback_stops_the_fit(self, fit):
        model = fit(X, Y, callback=lambda state: True)
        assert (model.stop_reason_, model.n_iter_) == ("callback", 1)
        assert len(model.predict(X)) == len(X)

    def test_max_time_stops_the_fit(self, learner, fit):
        endless = {"max_iter": 10**9} if hasattr(learner, "max_iter") else {}
        model = fit(X, Y, max_time=1e-9, **endless)
        assert model.stop_reason_ == "max_time"
        assert model.n_iter_ <= 1
        assert len(model.predict(X)) == len(X)

    def test_only_verbose_prints_and_to_standard_error(self, fit, capsys):
        fit(X[:100], Y[:100])
        assert capsys.readouterr() == ("", "")
        fit(X[:100], Y[:100], verbose=1)
        out, err = capsys.readouterr()
        assert (out, err[:12]) == ("", "iteration 1/")
