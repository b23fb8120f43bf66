"""Comparing classifiers, regressors or clusterers over data sets."""

import math
from collections.abc import Iterable, Mapping
from functools import partial
from numbers import Integral
from types import SimpleNamespace
from typing import Any

import joblib
import narwhals.stable.v2 as nw
import numpy as np
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score, get_scorer, get_scorer_names
from sklearn.model_selection import check_cv
from sklearn.utils import _safe_indexing, get_tags

from skswarm.core.frames import as_table
from skswarm.core.messages import suggestion
from skswarm.core.parameters import SEARCH_PARAMETERS, check_parameters, optional, whole
from skswarm.core.table import Table
from skswarm.core.validation import encode_labels, target_values
from skswarm.study.comparing.adapting import able_to_read, limited, on_equal_terms, searcher
from skswarm.study.comparing.comparison import Comparison, Task
from skswarm.study.comparing.trials import Callback, Folder, Job, Stopwatch, run_jobs
from skswarm.study.comparing.variants import by_name
from skswarm.study.estimates import stratified_folds
from skswarm.study.sizes import model_size

Split = tuple[np.ndarray, np.ndarray] | None
STUDY_PARAMETERS = {
    "n_repeats": optional(whole(1, 10_000)),
    "max_evals": optional(whole(1)),
    "random_state": whole(0, 2**32 - 1),
    "n_jobs": SEARCH_PARAMETERS["n_jobs"],
}
TASKS: dict[str | None, Task] = {
    "classifier": "classification",
    "regressor": "regression",
    "clusterer": "clustering",
}
_SCORINGS = {"classification": "accuracy", "regression": "r2", "clustering": "adjusted_rand"}
_RUNS_OF_A_CLUSTERER = 5


def compare(
    methods: Mapping[str, Any] | Iterable[Any],
    datasets: Mapping[str, tuple[Any, Any]],
    *,
    cv: Any = 10,
    n_repeats: int | None = None,
    scoring: Any = None,
    max_evals: int | None = None,
    checkpoint: Folder = None,
    callback: Callback | None = None,
    random_state: int = 0,
    n_jobs: int | None = -1,
) -> Comparison:
    """Run every method on the same folds of every data set, each fit on one thread.

    Parameters
    ----------
    methods : list or dict of estimators
        All classifiers, all regressors or all clusterers, ours or any others. In place of one,
        a function of a data set's ``X`` and ``y`` may make it, as k-means needs for its k.
        Another library's estimator gets indicators for categories and, unless it takes missing
        values, the training mean for those. A pipeline gets a frame or an array as it is.
    datasets : dict
        ``(X, y)`` under each name. A clusterer is fitted on all of ``X``, and never sees ``y``.
    cv : int or splitter, default=10
        The number of shuffled folds, which are stratified for classes, or anything that
        ``cross_validate`` takes.
    n_repeats : int, optional
        Repeats, each with new seeds and, if ``cv`` is a number, new folds. The default is 1, and
        5 for clusterers.
    scoring : str or callable, optional
        A scikit-learn scorer or its name; higher is better. By default accuracy or R². For
        clusterers it is a function of ``(y, labels)``, by default the adjusted Rand index.
    max_evals : int, optional
        Each of our searches ends, with what it has, in the iteration that reaches this many
        evaluations. Other estimators count none, and run to their end.
    checkpoint : path, optional
        A folder that keeps each finished trial, and from which trials with the same method, data
        and fold are reused. A function is recognised by its name alone.
    callback : callable, optional
        Called after each trial with the numbers of finished and of all trials.
    random_state : int, default=0
        Fixes the folds, and seeds each estimator that has no seed of its own.
    n_jobs : int, default=-1
        Processes; -1 is one for each core. Only the times depend on it.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> methods = {"majority": DummyClassifier(), "tree": DecisionTreeClassifier()}
    >>> compare(methods, {"iris": load_iris(return_X_y=True)}, n_jobs=1).ranks
    {'tree': 1.0, 'majority': 2.0}
    """
    check_parameters(SimpleNamespace(**locals()), STUDY_PARAMETERS)
    named, data = by_name(methods), _checked(datasets)
    made = {name: {who: _made(who, m, *data[name]) for who, m in named.items()} for name in data}
    task = _task(made.values())
    scorer, scoring_name = _scorer(scoring, task)
    n_repeats = n_repeats or (_RUNS_OF_A_CLUSTERER if task == "clustering" else 1)
    jobs = []
    for name, (X, y) in data.items():
        try:
            y = _target(y, _n_rows(X), task)
            splits = _splits(X, y, task, cv, n_repeats, random_state)
            digest = checkpoint and _digest(X, y)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
        for fold, split in enumerate(splits):
            seed = fold_seed(random_state, fold)
            terms = checkpoint and (digest, joblib.hash(split), scoring, max_evals)
            for who, estimator in made[name].items():
                model = on_equal_terms(estimator, seed)
                run = partial(_trial, model, X, y, split, scorer, max_evals)
                jobs.append(Job(who, name, fold, run, (model, terms)))
    jobs.sort(key=lambda job: job.fold)  # A method's fault then shows early.
    return Comparison(run_jobs(jobs, n_jobs, checkpoint, callback), task, scoring_name)


def fold_seed(random_state: int, fold: int) -> int:
    return int(np.random.SeedSequence([random_state, fold]).generate_state(1)[0])


def _trial(
    unfitted: Any, X: Any, y: np.ndarray, split: Split, scorer: Any, max_evals: int | None
) -> dict[str, Any]:
    model = clone(unfitted)  # The job outlives the trial, and must not hold a fitted model.
    budget, model = limited(model, max_evals), able_to_read(model, X)
    if split is None:
        with Stopwatch().running() as watch:
            labels = np.asarray(model.fit_predict(X))
        score, size = scorer(y, labels), float(len(np.unique(labels[labels >= 0])))
    else:
        training, test = ((_rows(X, rows), y[rows]) for rows in split)
        with Stopwatch().running() as watch:
            model.fit(*training)
        score, size = scorer(model, *test), float(model_size(model))
    if math.isnan(score):
        raise ValueError("The score is not defined on this fold.")
    return {
        "score": float(score),
        "size": size,
        "seconds": watch.seconds,
        "n_evals": float(getattr(searcher(model), "n_evals_", math.nan)),
        "cut_short": bool(budget and budget.reached),
    }


def _checked(datasets: Any) -> dict[str, tuple[Any, Any]]:
    if not isinstance(datasets, Mapping) or not datasets:
        raise ValueError('datasets must be a dict of at least one, such as {"iris": (X, y)}.')
    for name, pair in datasets.items():
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise ValueError(f"The data set {name!r} must be a pair (X, y).")
    return {str(name): (X.tocsr() if issparse(X) else X, y) for name, (X, y) in datasets.items()}


def _made(name: str, method: Any, X: Any, y: Any) -> Any:
    if isinstance(method, type):
        raise ValueError(f"{name} is a class. Give an estimator, such as {method.__name__}().")
    estimator = method(X, y) if callable(method) and not hasattr(method, "fit") else method
    if not hasattr(estimator, "get_params") or get_tags(estimator).estimator_type not in TASKS:
        raise ValueError(f"{name} is no classifier, regressor or clusterer.")
    return estimator


def _task(methods: Iterable[Mapping[str, Any]]) -> Task:
    kinds = {get_tags(m).estimator_type: name for made in methods for name, m in made.items()}
    if len(kinds) > 1:
        said = ", and ".join(f"{name} is a {kind}" for kind, name in kinds.items())
        raise ValueError(f"The methods must be of one kind, but {said}.")
    return TASKS[next(iter(kinds))]


def _scorer(scoring: Any, task: Task) -> tuple[Any, str]:
    if task == "clustering" and not (scoring is None or callable(scoring)):
        raise ValueError("For clusterers, scoring is a function of the classes and the clusters.")
    if callable(scoring):
        return scoring, getattr(scoring, "__name__", "score")
    name = _SCORINGS[task] if scoring is None else scoring
    if task == "clustering":
        return adjusted_rand_score, name
    if name not in (names := get_scorer_names()):
        raise ValueError(f"There is no scoring {name!r}. {suggestion(name, names)}")
    return get_scorer(name), name


def _target(y: Any, n_rows: int, task: Task) -> np.ndarray:
    if task == "regression":
        return target_values(y, n_rows)
    classes, codes = encode_labels(y, n_rows)
    return classes[codes]


def _splits(X: Any, y: np.ndarray, task: Task, cv: Any, n_repeats: int, seed: int) -> list[Split]:
    if task == "clustering":
        return [None] * n_repeats
    if not isinstance(cv, Integral):
        rows = np.zeros(len(y)) if isinstance(X, Table) else X
        return [*check_cv(cv, y, classifier=task == "classification").split(rows, y)] * n_repeats
    if not 2 <= int(cv) <= len(y):
        raise ValueError(f"The number of folds must be from 2 to the {len(y):,} rows, not {cv}.")
    strata = y if task == "classification" else np.zeros(len(y))
    repeats = (stratified_folds(strata, int(cv), seed + repeat) for repeat in range(n_repeats))
    return [(folds != fold, folds == fold) for folds in repeats for fold in range(int(cv))]


def _n_rows(X: Any) -> int:
    return X.shape[0] if issparse(X) else len(X)


def _rows(X: Any, rows: np.ndarray) -> Any:
    return X.take(rows) if isinstance(X, Table) else _safe_indexing(X, rows)


def _digest(X: Any, y: np.ndarray) -> str:
    """By value: a frame's pickle depends on how it was put together."""
    if nw.dependencies.is_into_dataframe(X):
        X = as_table(X)
    parts = (X.columns, list(map(np.ascontiguousarray, X.arrays))) if isinstance(X, Table) else X
    return str(joblib.hash((parts, y)))
