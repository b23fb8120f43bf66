import multiprocessing
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.metrics import recall_score, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

from skswarm.rules import RuleList, SwarmRuleClassifier
from skswarm.rules.model.conditions import format_conditions


def counts(rules):
    return [rule.consequent.counts for rule in rules]


def fit(X, y, sample_weight=None, **parameters):
    return SwarmRuleClassifier(**{"random_state": 0, **parameters}).fit(X, y, sample_weight)


def only_rule(model):
    assert len(model.rules_) == 2, model.rules_
    return format_conditions(model.rules_[0].conditions)


@pytest.fixture(scope="module")
def cancer():
    return load_breast_cancer(return_X_y=True, as_frame=True)


@parametrize_with_checks([SwarmRuleClassifier(max_iter=5)])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


class TestLearning:
    def test_finds_the_eight_lines_of_noughts_and_crosses(self):
        boards = np.array(list(product("xo", repeat=9)))
        grid = boards.reshape(-1, 3, 3) == "x"
        lines = [grid, grid.transpose(0, 2, 1), grid[:, None, [0, 1, 2], [0, 1, 2]]]
        lines.append(grid[:, None, [0, 1, 2], [2, 1, 0]])
        won = np.concatenate(lines, axis=1).all(axis=2).any(axis=1)
        model = fit(boards, won, np.full(len(won), 4))
        assert model.score(boards, won) == 1
        assert model.rules_.n_conditions <= 24

    @pytest.mark.parametrize(("n_rows", "share"), [(300, 0.5), (2000, 0.5), (2000, 0.3)])
    def test_noise_gets_no_rules(self, n_rows, share):
        rng = np.random.default_rng(0)
        assert len(fit(rng.normal(size=(n_rows, 10)), rng.random(n_rows) < share).rules_) == 1

    def test_a_value_set(self):
        X = pd.DataFrame({"job": list("abcdefghij") * 30})
        assert only_rule(fit(X, X.job.isin(["b", "e", "h"]))) in {
            "job in {b, e, h}",
            "job not in {b, e, h}",
        }

    def test_an_ordinal_threshold(self):
        levels = ["none", "low", "mid", "high", "top"]
        X = pd.DataFrame({"risk": pd.Categorical(levels * 30, levels, ordered=True)})
        assert only_rule(fit(X, X.risk >= "mid")) in {"risk >= mid", "risk <= low"}

    def test_a_date(self):
        X = pd.DataFrame({"day": pd.date_range("2021-06-01", periods=24, freq="SMS").repeat(9)})
        assert only_rule(fit(X, X.day.dt.year == 2022)) in {"day >= 2022-01-01", "day < 2022-01-01"}

    @pytest.mark.parametrize("cells", [[1.0, 2.0, np.nan], ["a", "b", None], ["a", "b", ""]])
    def test_missing_is_a_condition_of_its_own(self, cells):
        model = fit(pd.DataFrame({"x": cells * 30}), [0, 0, 1] * 30)
        assert only_rule(model) in {"x is missing", "x is not missing"}

    def test_declared_codes_have_no_order(self):
        X = np.tile(np.arange(8), 30)[:, None]
        model = fit(X, X[:, 0] == 3, categorical_features=[0])
        assert only_rule(model) in {"x0 = 3", "x0 != 3"}
        assert model.predict([[3.0], [99]]).tolist() == [True, False]

    def test_a_threshold_sits_in_the_gap_of_the_rows_that_reach_it(self):
        # Rows of the third class fill the gap, but an earlier rule takes them.
        x = np.r_[np.arange(10).repeat(6), np.arange(90, 100).repeat(6), np.arange(100)]
        X = pd.DataFrame({"x": x, "other": np.arange(220) >= 120})
        model = fit(X, [0] * 60 + [1] * 60 + [2] * 100)
        assert model.predict(pd.DataFrame({"x": [35, 65], "other": False})).tolist() == [0, 1]

    def test_hundreds_of_classes(self):
        y = np.arange(200).repeat(12)
        X = pd.DataFrame({"a": y // 20, "b": y % 20})
        assert fit(X, y).score(X, y) > 0.9

    def test_a_rare_class_is_ranked(self):
        rng = np.random.default_rng(0)
        X = rng.normal(size=(60_000, 4))
        risk = 1 / (1 + np.exp(5.5 - 1.2 * X[:, 0] - X[:, 1]))
        y = rng.random(len(X)) < risk
        found = fit(X[:30_000], y[:30_000]).predict_proba(X[30_000:])[:, 1]
        assert roc_auc_score(y[30_000:], found) > roc_auc_score(y[30_000:], risk[30_000:]) - 0.07

    def test_a_table_of_many_blocks_is_counted_whole(self):
        rng = np.random.default_rng(0)
        X = rng.integers(100, size=(150_000, 3))
        y = ((X[:, 0] > 70) & (X[:, 1] <= 20)) ^ (rng.random(len(X)) < 0.1)
        one, two = (fit(X, y, n_jobs=n_jobs, max_iter=3) for n_jobs in (1, 2))
        assert one.rules_ == two.rules_
        assert counts(one.rules_) == counts(one.rules_.recount(X, y))
        assert one.rules_.n_conditions == 2
        assert (one.predict(X) == ((X[:, 0] > 70) & (X[:, 1] <= 20))).all()

    def test_the_printed_list_counts_as_the_fitted_one(self, cancer):
        rules = fit(*cancer).rules_
        parsed = RuleList.parse(str(rules), *cancer)
        assert counts(parsed) == counts(rules)
        assert str(parsed) == str(rules)


class TestTablesAsTheyCome:
    @pytest.mark.parametrize("labels", [["no", "yes"], [-5, 40], [False, True], [1.0, 2.0]])
    def test_labels_come_back_as_given(self, labels):
        predicted = fit([[0], [1]] * 20, labels * 20).predict([[0], [1]]).tolist()
        assert [(type(p), p) for p in predicted] == [(type(label), label) for label in labels]

    def test_pandas_and_polars_give_one_model(self, cancer):
        X, y = cancer
        X = X.assign(size=np.where(X["mean area"] > 700, "big", "small"))
        assert fit(X, y).rules_ == fit(pl.from_pandas(X), pl.from_pandas(y)).rules_

    def test_columns_must_be_the_training_ones(self, cancer):
        X, y = cancer
        model = fit(X, y, max_iter=2)
        with pytest.raises(ValueError, match="same order"):
            model.predict(X[X.columns[::-1]])
        with pytest.raises(ValueError, match="mean radius"):
            model.predict(X.drop(columns="mean radius"))
        with pytest.raises(ValueError, match="extra"):
            model.predict(X.assign(extra=1))

    def test_one_class(self):
        model = fit([[1], [2]], ["a", "a"])
        assert (len(model.rules_), model.predict_proba([[9]]).tolist()) == (1, [[1.0]])

    def test_constant_and_empty_columns_keep_their_places(self):
        X = np.c_[np.ones(40), np.full(40, np.nan), np.arange(40) % 2]
        model = fit(X, X[:, 2])
        assert only_rule(model) in {"x2 = 1", "x2 = 0"}
        assert fit(X[:, :2], X[:, 2]).predict_proba(X[:1, :2]).tolist() == [[0.5, 0.5]]

    def test_fitting_changes_no_input_and_keeps_no_state(self, cancer):
        X, y = cancer
        copy, model = X.copy(), SwarmRuleClassifier(random_state=0, class_weight={0: 2})
        first = model.fit(X, y).rules_
        model.fit(*load_wine(return_X_y=True))
        assert not hasattr(model, "feature_names_in_")
        assert model.fit(X, y).rules_ == first == pickle.loads(pickle.dumps(model)).rules_
        assert X.equals(copy)
        assert model.class_weight == {0: 2}

    def test_grid_search(self, cancer):
        search = GridSearchCV(SwarmRuleClassifier(random_state=0), {"max_rules": [1, 3]}, cv=2)
        assert search.fit(*cancer).best_params_ == {"max_rules": 3}

    @pytest.mark.parametrize(
        ("y", "weights", "message"),
        [
            (["a", None, "b"], None, "missing .* first in data row 2"),
            ([0.5, 1.5, 2.5], None, "continuous"),
            ([0, 1], None, "3 rows, but there are 2 labels"),
            ([0, 1, 0], [1, 1e15, 1], "weights_are_counts=False"),
            ([0, 1, 0], [1, -1, 1], "data row 2 has -1"),
        ],
    )
    def test_bad_labels_and_weights(self, y, weights, message):
        with pytest.raises(ValueError, match=message):
            fit([[1], [2], [3]], y, weights)


class TestWeights:
    def test_zero_means_absent(self, cancer):
        X, y = cancer
        kept = np.arange(len(y)) % 3 > 0
        assert fit(X, y, kept * 1.0).rules_ == fit(X[kept], y[kept]).rules_

    def test_the_unit_of_relative_weights_does_not_matter(self, cancer):
        weights = np.random.default_rng(0).integers(20, 90, len(cancer[1]))
        relative = fit(*cancer, weights, weights_are_counts=False)
        assert relative.rules_ == fit(*cancer, weights / 1024).rules_

    def test_a_recount_reads_weights_as_a_fit_does(self, cancer):
        weights = np.random.default_rng(0).random(len(cancer[1])) / 1000
        rules = fit(*cancer, weights).rules_
        assert np.allclose(counts(rules.recount(*cancer, weights)), counts(rules))

    def test_weights_decide_between_rival_rules(self):
        X = np.tile([[0], [1]], (200, 1))
        y = np.r_[X[:200, 0], 1 - X[200:, 0]]
        weights = np.r_[np.full(200, 0.9), np.full(200, 0.1)]
        assert fit(X, y, weights).predict([[0], [1]]).tolist() == [0, 1]
        assert fit(X, y, 1 - weights).predict([[0], [1]]).tolist() == [1, 0]

    def test_a_table_of_counts(self):
        model = fit([["m"], ["m"], ["f"], ["f"]], [0, 1, 0, 1], [1_400_000, 3, 100, 300])
        assert sorted(rule.consequent.counts for rule in model.rules_) == [(100, 300), (1.4e6, 3)]

    def test_class_weight_buys_recall(self):
        rng = np.random.default_rng(0)
        X = rng.normal(size=(3000, 2))
        y = X[:, 0] + rng.normal(size=3000) > 2
        plain, balanced = fit(X, y), fit(X, y, class_weight="balanced")
        assert recall_score(y, balanced.predict(X)) > recall_score(y, plain.predict(X)) + 0.3
        assert (balanced.predict_proba(X).argmax(axis=1) == balanced.predict(X)).all()


class TestControls:
    @pytest.mark.parametrize("most", [1, 2, 4])
    def test_size_limits(self, cancer, most):
        loose = {"complexity": 10, "max_iter": 5}
        assert len(fit(*cancer, max_rules=most, **loose).rules_) == most
        assert fit(*cancer, max_conditions=most, **loose).rules_.n_conditions == most
        rules = fit(*cancer, max_rule_length=most, **loose).rules_
        assert 1 <= max(len(rule.conditions) for rule in rules) <= most

    @pytest.mark.parametrize(("least", "rows"), [(60, 60), (0.2, 113.8)])
    def test_min_samples_rule(self, cancer, least, rows):
        model = fit(*cancer, min_samples_rule=least, complexity=5)
        assert np.bincount(model.apply(cancer[0]))[:-1].min() >= rows

    def test_complexity(self, cancer):
        short, usual, long = (fit(*cancer, complexity=c).rules_.n_conditions for c in (0.2, 1, 5))
        assert short < usual < long

    def test_a_callback_sees_the_history_and_stops_it(self, cancer):
        seen = []
        model = fit(*cancer, callback=lambda state: seen.append(state.best) or state.iteration == 3)
        assert (model.history_.tolist(), model.stop_reason_, model.n_iter_) == (seen, "callback", 3)
        assert seen == sorted(seen, reverse=True)

    def test_max_time_ends_an_endless_search(self, cancer, capsys):
        model = fit(*cancer, max_iter=10**9, max_time=0.2, verbose=1)
        assert model.stop_reason_ == "max_time"
        assert capsys.readouterr().err.endswith("stopped by max_time\n")

    def test_pheromone_gathers_on_the_useful_column(self):
        X = np.random.default_rng(0).normal(size=(500, 8))
        assert fit(X, X[:, 5] > 0).pheromone_.sum(axis=0).argmax() == 5
        assert np.ptp(fit(X, X[:, 5] > 0, evaporation=0).pheromone_) < 1e-9

    @pytest.mark.parametrize(
        "parameters",
        [
            {"complexity": 0},
            {"max_rules": 2.5},
            {"n_ants": 0},
            {"evaporation": 85},
            {"n_jobs": 0},
            {"class_weight": {7: 2}},
            {"monotonic_mode": "firm"},
            {"monotonic_cst": 5},
            {"forbidden_columns": 1.5},
            {"forbidden_conditions": 5},
        ],
    )
    def test_a_bad_parameter_is_named(self, parameters):
        with pytest.raises(ValueError, match=next(iter(parameters))):
            fit([[0], [1]], [0, 1], **parameters)


class TestRepeatability:
    def test_threads_do_not_change_the_model(self, cancer):
        one, many = fit(*cancer, n_jobs=1), fit(*cancer, n_jobs=3)
        assert (one.rules_, one.n_evals_) == (many.rules_, many.n_evals_)
        np.testing.assert_array_equal(one.pheromone_, many.pheromone_)

    def test_nor_does_the_order_of_the_rows(self, cancer):
        X, y = cancer
        assert fit(X, y).rules_ == fit(X[::-1], y[::-1]).rules_

    def test_nor_does_the_hash_seed(self):
        program = (
            "import numpy as np; from skswarm.rules import SwarmRuleClassifier as S;"
            "X = np.random.default_rng(0).choice(list('abcdefg'), (300, 4));"
            "print(S(random_state=0).fit(X, np.sort(X)[:, 0]).rules_)"
        )
        printed = {
            subprocess.check_output(
                [sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed}
            )
            for seed in "12"
        }
        assert len(printed) == 1

    @pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")
    def test_fitting_from_threads_and_after_a_fork(self, cancer):
        model = fit(*cancer, n_jobs=2)
        with ThreadPoolExecutor(3) as pool:
            fits = list(pool.map(lambda _: clone(model).fit(*cancer), range(3)))
        with multiprocessing.get_context("fork").Pool(1) as pool:
            fits.append(pool.apply_async(clone(model).fit, cancer).get(120))
        assert [other.rules_ for other in fits] == [model.rules_] * 4


@pytest.mark.parametrize("case", ["rare tail", "whole numbers", "sharp cut-off", "many classes"])
def test_thresholds_between_the_quantiles_are_found(case):
    rng = np.random.default_rng(0)
    if case == "rare tail":
        X = rng.lognormal(3, 1.7, (20_000, 1))
        y = X[:, 0] > 5000
    elif case == "whole numbers":
        X = rng.integers(0, 200, (1500, 2)).astype(float)
        y = (X[:, 0] >= 67) & (X[:, 1] >= 121)
    elif case == "sharp cut-off":
        X = rng.integers(300, 851, (5000, 1)).astype(float)
        y = X[:, 0] >= 661
    else:
        y = np.repeat(np.arange(60), 10)
        X = y[:, None] + rng.uniform(0, 0.5, (600, 1))
    assert SwarmRuleClassifier(random_state=0).fit(X, y).score(X, y) == 1


def test_copies_of_coin_flips_give_no_rules():
    rng = np.random.default_rng(0)
    X, y = rng.random((100, 5)), rng.integers(2, size=100)
    model = SwarmRuleClassifier(weights_are_counts=True, random_state=0)
    copied = model.fit(np.repeat(X, 5, axis=0), np.repeat(y, 5)).rules_
    assert [rule.consequent.coverage for rule in copied] == [500]
    assert model.fit(X, y, np.full(100, 5)).rules_ == copied
