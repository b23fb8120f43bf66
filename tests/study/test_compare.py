from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.optimize import OptimizeResult
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_diabetes, load_iris, load_wine, make_blobs
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from skswarm.optimize import minimize
from skswarm.rules import AntMiner, RuleMiner, parts
from skswarm.study import compare, compare_optimizers, vary
from skswarm.study.estimators import fold_seed

SETS = {"iris": load_iris(return_X_y=True), "wine": load_wine(return_X_y=True, as_frame=True)}
TREE = DecisionTreeClassifier(max_depth=2, random_state=1)


def untimed(comparison):
    return [repr(replace(trial, seconds=0)) for trial in comparison.trials]


def test_scores_are_those_of_cross_val_score():
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    methods = [TREE, AntMiner(random_state=1)]
    found = compare(methods, SETS, cv=folds, scoring="balanced_accuracy", n_jobs=1)
    expected = [
        [cross_val_score(m, *data, cv=folds, scoring="balanced_accuracy").mean() for m in methods]
        for data in SETS.values()
    ]
    assert found.table() == pytest.approx(np.array(expected))
    # On iris a tree of depth 2 has one leaf at depth 1, and two at depth 2.
    assert found.table("size")[0, 0] == 5
    assert found.to_frame().shape == (12, 10)


def test_processes_change_nothing_but_the_times():
    methods = {"tree": DecisionTreeClassifier(max_features=1), "ants": AntMiner()}
    one, two = (compare(methods, SETS, cv=2, n_repeats=2, n_jobs=n) for n in (1, 2))
    assert untimed(one) == untimed(two)
    assert untimed(one) != untimed(
        compare(methods, SETS, cv=2, n_repeats=2, n_jobs=1, random_state=1)
    )
    assert methods["ants"].random_state is None


def test_a_budget_ends_our_searches_within_an_iteration():
    miner = RuleMiner(search=parts.AntColony(n_ants=10, max_iter=30, patience=None))
    methods = {"ants": miner, "tree": TREE}
    free, held = (compare(methods, SETS, cv=2, max_evals=n, n_jobs=1) for n in (None, 100))
    assert (free.table("n_evals")[:, 0] > 500).all()
    assert np.array_equal(held.table("n_evals"), [[100, np.nan]] * 2, equal_nan=True)
    assert held.table("cut_short").tolist() == [[1, 0]] * 2
    assert "Cut short" in str(held)


def test_a_budget_reaches_into_a_wrapper():
    grid = GridSearchCV(AntMiner(), {"n_ants": [5]}, cv=2)
    assert compare([grid], SETS, cv=2, max_evals=3, n_jobs=1).table("cut_short").all()


def test_every_data_set_gets_repeatable_folds():
    X, y = SETS["iris"]
    twice = {"one": (X, y), "two": (X, y)}
    assert len(compare([TREE], twice, cv=StratifiedKFold(2).split(X, y), n_jobs=1).trials) == 4
    one, two = (compare([TREE], SETS, cv=KFold(5, shuffle=True), n_jobs=1) for _ in range(2))
    assert untimed(one) == untimed(two)


def test_a_group_stays_in_one_fold():
    person = np.arange(200) // 10
    X, y = person[:, None], np.random.default_rng(0).permutation(20)[person] % 2
    sets = {"leaky": (X, y), "grouped": (X, y, person)}
    leaky, grouped = compare([DecisionTreeClassifier()], sets, cv=5, n_jobs=1).table()[:, 0]
    assert leaky == 1
    assert grouped < 0.8


@pytest.mark.filterwarnings("ignore:.*Only one class")
def test_a_fold_without_the_rare_class_is_left_out_for_all():
    y = np.arange(50) < 4
    with pytest.warns(UserWarning, match="Left out 1 of the folds of rare"):
        found = compare([TREE], {"rare": (y[:, None] * 1, y)}, cv=5, scoring="roc_auc", n_jobs=1)
    assert [trial.score for trial in found.trials] == [1] * 4


def test_a_column_of_many_categories_fails_no_other_library():
    town = np.r_[np.arange(1100), np.full(200, 2000)]
    sets = {"towns": (pd.DataFrame({"town": town.astype(str)}), town == 2000)}
    assert compare([TREE], sets, cv=2, n_jobs=1).table().item() == 1


def test_a_study_resumes_and_reruns_only_what_changed(tmp_path):
    def run(methods, sets=SETS, stop_at=None):
        ran = []

        def progress(done, total):
            ran.append(done)
            if done == stop_at:
                raise KeyboardInterrupt

        return compare(methods, sets, cv=3, checkpoint=tmp_path, progress=progress, n_jobs=1), ran

    with pytest.raises(KeyboardInterrupt):
        run([TREE], stop_at=4)
    resumed, ran = run([TREE])
    assert ran == [5, 6]
    assert untimed(resumed) == untimed(compare([TREE], SETS, cv=3, n_jobs=1))
    next(tmp_path.iterdir()).write_text('{"score": 0.')
    assert len(run({"renamed": TREE, "new": DummyClassifier()})[1]) == 1 + 6
    X, y = SETS["wine"]
    assert len(run([TREE], {"wine": (X.copy(), y), "moved": (X + 1, y)})[1]) == 3


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_other_libraries_get_text_and_gaps_as_numbers(frame):
    job = ["cook", "vet", "temp", None] * 15
    X = frame({"job": job, "age": [None if i % 7 == 0 else float(i) for i in range(60)]})
    y = ["bad" if cell == "temp" else "good" for cell in job]
    own = make_pipeline(make_column_transformer((OneHotEncoder(), ["job"])), TREE)
    methods = {"tree": TREE, "linear": LogisticRegression(C=100, max_iter=500), "own": own}
    assert compare(methods, {"loans": (X, y)}, cv=3, n_jobs=1).table().tolist() == [[1, 1, 1]]


def test_one_failure_is_reported_and_costs_no_other_result():
    picky = make_pipeline(make_column_transformer(("passthrough", ["proline"])), TREE)
    with pytest.warns(UserWarning, match="picky failed on iris"):
        found = compare({"picky": picky, "tree": TREE}, SETS, cv=2, n_jobs=1)
    assert np.isnan(found.table()).tolist() == [[True, False], [False, False]]
    assert "picky failed on iris, and ranks last" in str(found)
    with pytest.warns(UserWarning, match="failed"), pytest.raises(ValueError, match="Every run"):
        compare([DecisionTreeClassifier(max_depth=-1)], SETS, cv=2, n_jobs=1)


def test_regressors_and_clusterers():
    found = compare([Ridge()], {"diabetes": load_diabetes(return_X_y=True)}, cv=3, n_jobs=1)
    assert (found.scoring, found.table("size").item()) == ("r2", 10)
    blobs = {k: make_blobs(60, centers=k, cluster_std=0.01, random_state=0) for k in (2, 4)}
    methods = {"told": lambda X, y: KMeans(len(set(y))), "two": KMeans(2)}
    found = compare(methods, blobs, n_jobs=1)
    assert found.table("size").tolist() == [[2, 2], [4, 2]]
    assert found.record("told", "two") == (1, 1, 0)
    assert len(found.trials) == 2 * 2 * 5


@pytest.mark.parametrize(
    ("methods", "sets", "settings", "message"),
    [
        ([TREE, Ridge()], SETS, {}, "must be of one kind"),
        ([TREE, TREE], SETS, {}, "Two methods are both called"),
        ([DummyClassifier], SETS, {}, "is a class"),
        ([OneHotEncoder()], SETS, {}, "no classifier, regressor or clusterer"),
        ([TREE], SETS["iris"], {}, "datasets must be a dict"),
        ([TREE], {"short": ([[1], [2]], [0])}, {}, "short: The table has 2 rows"),
        ([TREE], SETS, {"cv": 151}, "iris: The number of folds"),
        ([TREE], SETS, {"scoring": "acuracy"}, "Did you mean 'accuracy'"),
        ([TREE], SETS, {"scoring": "f1"}, "iris: f1 cannot score.*'f1_macro'"),
        ([TREE], {"long": (np.ones((10**5, 1)), [0] * 10**5)}, {"cv": 10**5}, "the limit is"),
        ([TREE], SETS, {"cv": []}, "no folds"),
        ([TREE], SETS, {"max_evals": 0}, "max_evals must be"),
    ],
)
def test_mistakes_are_refused_before_any_fit(methods, sets, settings, message):
    with pytest.raises(ValueError, match=message):
        compare(methods, sets, progress=pytest.fail, n_jobs=1, **settings)


def test_optimisers_get_one_budget_and_the_same_seeds():
    def centre(fun, bounds, args, **options):
        return OptimizeResult(fun=fun(np.zeros(2), *args), nfev=1)

    problem = lambda x, shift: float(((x - shift) ** 2).sum()), [(-5, 5)] * 2, (3,)
    found = compare_optimizers(["pso", centre], {"bowl": problem}, max_evals=300, n_jobs=1)
    alone = minimize(*problem[:2], "pso", args=(3,), max_evals=300, rng=fold_seed(0, 0))
    assert [(t.score, t.n_evals) for t in found.trials[:2]] == [(alone.fun, 300), (18, 1)]
    assert found.ranks == {"pso": 1, "centre": 2}


def raised(x, by):
    return by


def test_a_checkpoint_tells_a_problem_s_arguments_apart(tmp_path):
    for by in (0, 100):
        problems = {"flat": (partial(raised, by=by), [(0, 1)])}
        settings = {"max_evals": 50, "n_repeats": 1, "checkpoint": tmp_path, "n_jobs": 1}
        assert compare_optimizers(["pso"], problems, **settings).table().item() == by


def test_a_variant_differs_from_its_base_in_one_part():
    methods = vary(AntMiner(), search={"archive": parts.ArchiveColony()}, pruner=[parts.NoPruner()])
    base = vary(methods.pop("base").to_miner())["base"].get_params(deep=False)
    changed = {
        name: {key for key, value in miner.get_params(deep=False).items() if value != base[key]}
        for name, miner in methods.items()
    }
    # The archive would bring its own pruner and bins, and has no use for the other three.
    assert changed == {
        "search=archive": {"search", "graph", "heuristic", "pheromone"},
        "pruner=NoPruner()": {"pruner"},
    }
    assert vary(AntMiner(), n_ants=[5], quality=[parts.Laplace()])["n_ants=5"].n_ants == 5
    assert vary(GridSearchCV(TREE, {}), estimator=[Ridge()]).keys() == {"base", "estimator=Ridge()"}
    with pytest.raises(ValueError, match="does not fit"):
        vary(RuleMiner(), discretizer=[parts.FineBins()])
    with pytest.raises(ValueError, match="Did you mean 'quality'"):
        vary(RuleMiner(), qualty=[parts.Laplace()])
