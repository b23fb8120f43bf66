import doctest
import math
from itertools import combinations, product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.special import gammaln
from scipy.stats import fisher_exact, hypergeom
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks
from sklearn.utils.validation import check_is_fitted

from skswarm.rules import AssociationRuleMiner
from skswarm.rules.associations import items, miner
from skswarm.rules.associations.model import Association
from skswarm.rules.associations.significance import count_rules, stands_out


def mine(X, **settings):
    return AssociationRuleMiner(**{"random_state": 0, "n_jobs": 1, "max_iter": 15} | settings).fit(
        X
    )


def lines(model):
    return list(map(str, model.rules_))


@pytest.fixture(scope="module")
def one_hot():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((700, 7)) < 0.45, columns=list("abcdefg"))
    X["c"] |= X.a & X.b
    X["e"] = X.e & (rng.random(700) < 0.3) | X.c & X.d
    X["g"] = X.e ^ (rng.random(700) < 0.2)
    return X


@pytest.fixture(scope="module")
def loans():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "age": rng.integers(20, 50, 900),
            "job": rng.choice(["clerk", "cook", "temp"], 900),
            "size": pd.Categorical(rng.choice(list("smlx"), 900), list("smlx"), ordered=True),
            "since": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 20, 900), "D"),
        }
    )
    X["risk"] = np.where(X.age.between(31, 40) & (X.job == "temp"), "bad", "good")
    X["fee"] = np.where(X["size"] == "m", np.nan, rng.random(900))
    X["new"] = X.since >= "2020-01-15"
    return X


@parametrize_with_checks([AssociationRuleMiner(n_ants=1, max_iter=1, max_bins=4, n_jobs=1)])
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)


def test_the_docstring_s_example():
    assert doctest.testmod(miner)[:2] == (0, 4)


def brute_force(X, significance, min_support, min_confidence, consequent):
    """Every sound rule of up to four items: its leverage, sides and rows."""
    masks, n, found = {name: X[name].to_numpy() for name in X}, len(X), []

    def rows(names):
        return np.all([np.ones(n, bool), *(masks[name] for name in names)], axis=0)

    for size in (1, 2, 3):
        goals = [consequent] if consequent else list(X)
        layer = [(a, c) for a, c in product(combinations(X, size), goals) if c not in a]
        for left, goal in layer:
            own, right = rows(left), masks[goal]
            hits = (own & right).sum()
            if hits < max(1, min_support * n) or hits / own.sum() < min_confidence:
                continue
            if size == 1 and not consequent and own.sum() > right.sum():
                continue
            for subset in (s for k in range(size) for s in combinations(left, k)):
                rest = rows(subset) & ~own
                table = [[hits, own.sum() - hits], [(rest & right).sum(), (rest & ~right).sum()]]
                if hits * rest.sum() <= own.sum() * table[1][0]:
                    break
                if significance and fisher_exact(table, "greater")[1] > significance / 3 / len(
                    layer
                ):
                    break
            else:
                found.append((hits * n - own.sum() * right.sum(), left, goal, own & right))
    return sorted(found, key=lambda rule: -rule[0])


@pytest.mark.parametrize(
    "limits",
    [(0.01, 0, 0, None), (0.01, 0.2, 0.7, None), (0.01, 0, 0, "e"), (None, 0.05, 0, "g")],
)
def test_the_rules_are_those_of_brute_force(one_hot, limits):
    settings = dict(
        zip(("significance", "min_support", "min_confidence", "consequent"), limits, strict=True)
    )
    expected = brute_force(one_hot, **settings)
    found = mine(one_hot, max_rules=100, max_overlap=1, **settings).rules_
    assert len(expected) > 3
    assert {(r.antecedent, r.consequent) for r in found} == {rule[1:3] for rule in expected}
    assert [r.leverage * 700**2 for r in found] == pytest.approx([rule[0] for rule in expected])


def test_variety_skips_rules_that_share_an_item_and_most_rows(one_hot):
    every, kept = brute_force(one_hot, 0.01, 0, 0, None), []
    for _, left, goal, rows in every:
        if all(
            {*left, goal}.isdisjoint({*a, c}) or (rows & other).sum() <= (rows | other).sum() / 2
            for a, c, other in kept
        ):
            kept.append((left, goal, rows))
    assert 2 < len(kept) < len(every)
    assert [(r.antecedent, r.consequent) for r in mine(one_hot).rules_] == [k[:2] for k in kept]


def test_intervals_dates_levels_and_missing_values(loans):
    model = mine(loans)
    assert lines(mine(loans, consequent="risk = bad"))[0] == (
        "30 < age <= 40 AND job = temp => risk = bad"
    )
    pairs = [set(line.split(" => ")) for line in lines(model)]
    assert {"size = m", "fee is missing"} in pairs
    # Its contrapositive says no more.
    assert [pair for pair in pairs if any(side.startswith("new") for side in pair)] == [
        {"since >= 2020-01-15", "new = True"}
    ]
    left, right = model.rules_.matches(loans.iloc[:, ::-1])
    assert [(r.n_antecedent, r.n_both) for r in model.rules_] == list(
        zip(left.sum(axis=0), (left & right).sum(axis=0), strict=True)
    )


def test_a_consequent_may_be_a_column_or_a_condition(loans):
    assert {line.split(" => ")[1] for line in lines(mine(loans, consequent="risk"))} == {
        "risk = bad",
        "risk = good",
    }
    rule = mine(loans, consequent="30.5 < age <= 40.5").rules_[0]
    assert str(rule) == "risk = bad => 30.5 < age <= 40.5"


def test_shuffled_columns_give_no_rule_unless_the_test_is_off(loans):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        noise = pd.DataFrame({name: loans[name].array[rng.permutation(900)] for name in loans})
        model = mine(noise, max_iter=3)
        assert (len(model.rules_), model.rules_.to_frame().shape) == (0, (0, 15))
    assert len(mine(noise, max_iter=3, significance=None).rules_) == 20


def test_every_form_of_baskets_gives_the_same_rules(one_hot):
    baskets = [list(one_hot.columns[row]) for row in one_hot.to_numpy()]
    expected = mine(baskets).rules_
    for X in (
        one_hot,
        one_hot.astype(int),
        one_hot.astype(float).replace(0, np.nan),
        one_hot.astype(pd.SparseDtype(bool, False)),
        pl.from_pandas(one_hot),
        pd.Series(list(map(set, baskets))),
        ([*basket, *basket, None] for basket in baskets),
    ):
        assert mine(X).rules_ == expected
    assert mine(one_hot * 3, layout="one-hot").rules_ == expected
    assert [r.n_both for r in mine(sparse.csr_array(one_hot.to_numpy())).rules_] == [
        r.n_both for r in expected
    ]
    assert "False" in str(mine(one_hot, layout="table").rules_)
    left, right = expected.matches([["zebra"], [*expected[0].antecedent]])
    assert (left[:, 0].tolist(), right[:, 0].tolist()) == ([False, True], [False, False])


def test_baskets_in_the_cells_of_a_frame(one_hot):
    baskets = [list(one_hot.columns[row]) for row in one_hot.to_numpy()]
    expected, joined = mine(baskets).rules_, list(map(", ".join, baskets))
    padded = pd.DataFrame([dict(enumerate(basket)) for basket in baskets])
    for X in (
        padded,
        padded.fillna("").add_prefix("Item ").reset_index(),
        padded.to_numpy(),
        pd.Series(joined),
        pl.DataFrame({"order": range(700), "items": joined}),
    ):
        assert mine(X).rules_ == expected
        assert np.array_equal(expected.matches(X), expected.matches(baskets))
    with pytest.warns(UserWarning, match="'items' list items"):
        mine(pd.DataFrame({"till": [1, 2] * 350, "items": joined}), max_iter=1)
    numbered = pd.DataFrame([dict(enumerate(map(ord, basket))) for basket in baskets])
    with pytest.warns(UserWarning, match="padded with blanks"):
        assert not mine(numbered, max_iter=1).rules_.of_baskets
    assert [(r.consequent, r.n_both) for r in mine(numbered, layout="baskets").rules_] == [
        (ord(r.consequent), r.n_both) for r in expected
    ]


def test_two_letters_that_could_each_be_a_tick_are_categories():
    X = pd.DataFrame([["y", "x"]] * 30 + [["x", "y"]] * 40, columns=["first", "second"])
    assert {*lines(mine(X))[0].split(" => ")} in (
        {"first = y", "second = x"},
        {"first = x", "second = y"},
    )
    assert mine(X.replace("y", None)).rules_.of_baskets


@pytest.mark.parametrize("layout", ["table", "one-hot"])
@pytest.mark.parametrize("n_columns", [8, 30])
def test_copies_are_no_evidence_but_count_in_support(layout, n_columns):
    flips = np.random.default_rng(0).random((100, n_columns)) < 0.5
    with pytest.warns(UserWarning, match="400 of 500 rows repeat"):
        assert not lines(mine(np.tile(flips, (5, 1)), layout=layout))
    flips[:, 1] |= flips[:, 0]
    with pytest.warns(UserWarning, match="400 of 500 rows repeat"):
        copied = mine(np.tile(flips, (5, 1)), layout=layout).rules_[0]
    plain = mine(flips, layout=layout).rules_[0]
    assert (copied.n_both, copied.p_value) == (5 * plain.n_both, plain.p_value)


def test_a_noise_column_of_many_levels_adds_little_work_and_a_telling_level_is_kept():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.choice(list("abcde"), (20_000, 6))).add_prefix("c")
    X["size"] = rng.random(len(X))
    plain = mine(X, max_iter=3).n_evals_
    X["shop"] = np.char.add("s", rng.integers(0, 500, len(X)).astype(str))
    assert mine(X, max_iter=3).n_evals_ < 1.5 * plain
    X.loc[X.shop == "s7", "c0"] = "a"
    X.loc[X.shop == "s8", "size"] = rng.uniform(0.45, 0.6, (X.shop == "s8").sum())
    found = {line.split(" => ")[0] for line in lines(mine(X))}
    assert found == {"shop = s7", "shop = s8"}


def test_a_failed_fit_leaves_no_model(loans):
    model = mine(loans, max_iter=1)
    with pytest.raises(ValueError, match="unknown column"):
        model.set_params(consequent="none").fit(loans)
    with pytest.raises(NotFittedError):
        check_is_fitted(model)


def test_whole_numbers_are_items_and_fractions_make_a_table():
    frame = mine([[7, 8]] * 30 + [[5, 6]] * 40).rules_.to_frame()
    assert {a | c for a, c in zip(frame.antecedents, frame.consequents, strict=True)} == {
        frozenset({7, 8}),
        frozenset({5, 6}),
    }
    assert not mine([[7.5, 8]] * 30 + [[5, 6]] * 40).rules_.of_baskets


def test_the_measures_of_a_hand_worked_rule():
    assert Association(("a",), "b", 100, 40, 50, 30, 0.5).measures() == pytest.approx(
        {"antecedent support": 0.4, "consequent support": 0.5, "support": 0.3}
        | {"confidence": 0.75, "lift": 1.5, "representativity": 1, "leverage": 0.1}
        | {"conviction": 2, "zhangs_metric": 0.1 / 0.18, "jaccard": 0.5, "certainty": 0.5}
        | {"kulczynski": 0.675, "p_value": 0.5}
    )


def test_the_kernel_s_test_is_fisher_s():
    rng, table = np.random.default_rng(0), gammaln(np.arange(301) + 1.0)
    for _ in range(200):
        k, size = rng.integers(2, 290, 2).tolist()
        hits = int(rng.integers(k * size // 300 + 1, min(k, size) + 1))
        log_p = math.log(hypergeom.sf(hits - 1, 300, k, size))
        assert stands_out(table, 300, k, size, hits, log_p + 1e-6)
        assert not stands_out(table, 300, k, size, hits, log_p - 1e-6)


def test_the_search_space_is_counted():
    # Pairs of items: 2·3 + 2·3 + 3·3 = 21. Triples: 18.
    assert count_rules(np.array([2, 3, 3]), None, 4).tolist() == [42, 54, 0]
    assert count_rules(np.array([2, 3, 3]), 2, 4).tolist() == [16, 42, 36]


def test_one_seed_gives_one_result_on_any_threads(loans):
    one, two = (mine(loans, n_jobs=n_jobs, max_iter=4) for n_jobs in (1, 3))
    assert (one.rules_, one.n_evals_) == (two.rules_, two.n_evals_)
    assert np.array_equal(one.pheromone_, two.pheromone_)
    assert one.n_evals_ != mine(loans, max_iter=4, random_state=1).n_evals_


def test_the_trail_marks_the_items_of_rules_and_a_callback_stops_it(one_hot):
    model = mine(one_hot, callback=lambda progress: progress.iteration == 12)
    assert (model.n_iter_, model.stop_reason_) == (12, "callback")
    assert model.pheromone_[:, 5].max() == 0.1  # f is noise
    assert model.pheromone_[:, 4].max() == 1


def test_a_long_table_is_sampled_but_counted_whole(one_hot, monkeypatch):
    monkeypatch.setattr(miner, "MAX_SAMPLE_ROWS", 400)
    assert mine(one_hot).rules_[0] == mine(one_hot.iloc[::-1]).rules_[0]
    rule = mine(one_hot).rules_[0]
    assert rule.n_both == one_hot[[*rule.antecedent, rule.consequent]].all(axis=1).sum()


def test_rare_items_that_find_no_room_are_reported(one_hot, monkeypatch):
    monkeypatch.setattr(items, "MAX_ITEMS", 3)
    with pytest.warns(UserWarning, match="commonest items"):
        mine(one_hot)


@pytest.mark.parametrize(
    ("X", "settings", "message"),
    [
        ([], {}, "empty"),
        (["milk", "tea"], {}, "Basket 1 must be a list"),
        ([["a", ["b"]], ["c"]], {}, "items of basket 1"),
        ([["milk"], ["a", "b"]], {"consequent": "Milk"}, "Did you mean 'milk'"),
        ([["a"]], {"min_support": 5}, "min_support must be from 0 to 1"),
        ([["a"]], {"max_len": 9}, "from 2 to 8"),
        (np.eye(2) / 2, {"consequent": "x0 > 3"}, "holds in no row"),
        (np.eye(2) / 2, {"consequent": "x0 > 0 and x1 > 0"}, "one column"),
        (np.eye(2) / 2, {"consequent": "x"}, "unknown column"),
        (np.full((2, 1025), 0.5), {}, "limit is 1,024"),
        (np.array([["a"]]), {"layout": "one-hot"}, "holds 'a'"),
    ],
)
def test_bad_input_is_named(X, settings, message):
    with pytest.raises(ValueError, match=message):
        mine(X, **settings)
