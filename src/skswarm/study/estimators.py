"""Comparing classifiers, regressors or clusterers over data sets."""

import inspect
import math
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from types import SimpleNamespace
from typing import Any

import joblib
import narwhals.stable.v2 as nw
import numpy as np
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import adjusted_rand_score, get_scorer, get_scorer_names
from sklearn.utils import get_tags

from skswarm.core.data.frames import as_table
from skswarm.core.data.table import Table
from skswarm.core.data.validation import encode_labels, target_values
from skswarm.core.messages import listing, suggestion
from skswarm.core.parameters import SEARCH_PARAMETERS, check_parameters, optional, whole
from skswarm.evaluation.estimates import Progress
from skswarm.evaluation.folds import Fold
from skswarm.evaluation.sizes import model_size
from skswarm.study.adapting import inputs, last_step, limited, on_equal_terms
from skswarm.study.comparison import Comparison, Task
from skswarm.study.folds import Splitting, check_size, checked_cv
from skswarm.study.trials import Folder, Job, Stopwatch, Trial, run_jobs
from skswarm.study.unlabelled import Judge
from skswarm.study.variants import by_name
from skswarm.study.weighting import Weighting

STUDY_PARAMETERS = {
    "n_repeats": optional(whole(1, 10_000)),
    "max_evals": optional(whole(1)),
    "random_state": whole(0, 2**32 - 1),
    "n_jobs": SEARCH_PARAMETERS["n_jobs"],
}
_TASKS: dict[str | None, Task] = {
    "classifier": "classification",
    "regressor": "regression",
    "clusterer": "clustering",
}
_SCORINGS = {"classification": "accuracy", "regression": "r2", "clustering": "adjusted_rand"}
_RUNS_OF_A_CLUSTERER = 5


def compare(
    methods: Mapping[str, Any] | Iterable[Any],
    datasets: Mapping[str, Any],
    *,
    counts: Mapping[str, Any] | None = None,
    weights: Mapping[str, Any] | None = None,
    cv: Any = 10,
    n_repeats: int | None = None,
    scoring: Any = None,
    max_evals: int | None = None,
    checkpoint: Folder = None,
    progress: Progress | None = None,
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
        With ``(X, y, groups)``, the rows of a group stay in one fold. Clusterers also take
        ``X`` alone, or ``(X, None)``, and are then judged without a target.
    counts, weights : dict, optional
        Under a data set's name, how many rows each of its rows stands for, or their relative
        weights. Both hold for fitting and for scoring.
    cv : int or splitter, default=10
        The number of shuffled folds, which are stratified for classes, a scikit-learn splitter,
        or pairs of training and test rows. Given a number, folds split counts and keep copies of
        a row together. If the target moves with a date or a counter, they are later rows instead.
    n_repeats : int, optional
        Repeats, each with new seeds and, unless ``cv`` fixes them, new folds. The default is 1,
        and 5 for clusterers.
    scoring : str or callable, optional
        A scikit-learn scorer or its name; higher is better. By default accuracy or R². For
        clusterers it is a function of ``(y, labels)``, by default the adjusted Rand index.
        Without a target it is "silhouette", "bits_saved", a function of ``(X, labels)`` or, by
        default, "silhouette_bits": the silhouette times the root of the bits saved.
    max_evals : int, optional
        Each of our searches ends, with what it has, in the iteration that reaches this many
        evaluations; so does each inside a wrapper. Other estimators count none.
    checkpoint : path, optional
        A folder that keeps each finished trial, and from which trials with the same method, data
        and fold are reused. A function is recognised by its name and its own source.
    progress : callable, optional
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
    named, data, cv = by_name(methods), _checked(datasets), checked_cv(cv)
    made = {
        name: {who: _made(who, method, X, y) for who, method in named.items()}
        for name, (X, y, _) in data.items()
    }
    task = _shared_task(made.values())
    if unlabelled := [name for name, (_, y, _) in data.items() if y is None]:
        _check_unlabelled(unlabelled[0], data, task, scoring)
        scorer: Any = Judge.of(scoring)
        scoring_name, judged_by = scorer.name, scorer
    else:
        (scorer, scoring_name), judged_by = _scorer(scoring, task), scoring
    repeats = range(n_repeats or (_RUNS_OF_A_CLUSTERER if task == "clustering" else 1))
    jobs, remarks = [], list[str]()
    weightings = Weighting.by_name(list(data), counts or {}, weights or {})
    for name, (X, y, groups) in data.items():
        try:
            n_rows = X.shape[0] if issparse(X) else len(X)
            y = np.zeros(n_rows) if unlabelled else _target(y, n_rows, task, scoring)
            weighting = weightings[name].checked(len(y), task)
            folds: list[Fold | None] = [None] * len(repeats)
            if task != "clustering":
                check_size(len(y), cv, len(repeats))
                splitting = Splitting(X, y, groups, weighting.counts, task == "classification", cv)
                seeds = ((random_state + repeat) % 2**32 for repeat in repeats)
                folds = [fold for seed in seeds for fold in splitting.folds(seed)]
                remarks += filter(None, [splitting.remark(name)])
            digest = None if checkpoint is None else (_digest(X, y), joblib.hash(weighting))
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
        for fold, split in enumerate(folds):
            seed = fold_seed(random_state, fold)
            terms = digest and (digest, joblib.hash(split), judged_by, max_evals)
            for who, estimator in made[name].items():
                model = on_equal_terms(estimator, seed)
                run = partial(_trial, model, X, y, weighting, split, scorer, max_evals)
                sources = digest and _sources(
                    [scoring if unlabelled else scorer, *model.get_params().values()]
                )
                jobs.append(Job(who, name, fold, run, (model, terms, sources)))
    jobs.sort(key=lambda job: job.fold)  # A method's fault then shows early.
    trials = run_jobs(jobs, n_jobs, checkpoint, progress)
    return Comparison(_scorable(trials, scoring_name), task, scoring_name, remarks)


def fold_seed(random_state: int, fold: int) -> int:
    return int(np.random.SeedSequence([random_state, fold]).generate_state(1)[0])


def task_of(estimator: Any) -> Task | None:
    if not hasattr(estimator, "get_params"):
        return None
    kind = get_tags(estimator).estimator_type
    is_mixture = kind == "density_estimator" and hasattr(estimator, "fit_predict")
    return "clustering" if is_mixture else _TASKS.get(kind)


def _trial(
    unfitted: Any,
    X: Any,
    y: np.ndarray,
    weighting: Weighting,
    split: Fold | None,
    scorer: Any,
    max_evals: int | None,
) -> dict[str, Any]:
    model = clone(unfitted)  # The job outlives the trial, and must not hold a fitted model.
    budgets = limited(model, max_evals)
    if split is None:
        rows = weighting.repeated(len(y))
        [table] = inputs(model, X, rows)
        with Stopwatch().running() as watch:
            labels = np.asarray(model.fit_predict(table))
        size = float(len(np.unique(labels[labels >= 0])))
        if isinstance(scorer, Judge):
            measures = scorer.measures(X, rows, labels)
        else:
            measures = {"score": float(scorer(y[rows], labels))}
    else:
        seen, fit_weights = weighting.for_fitting(model, split.training)
        unseen, score_weights = weighting.for_scoring(split.test)
        training, test = inputs(model, X, seen, unseen)
        with Stopwatch().running() as watch:
            model.fit(training, y[seen], **fit_weights)
        size = model_size(model)
        measures = {
            "score": float(scorer(model, test, y[unseen], **score_weights)),
            "test_ratio": weighting.n_rows(split.test) / weighting.n_rows(split.training),
        }
    return measures | {
        "size": float(size),
        "seconds": watch.seconds,
        "n_evals": float(getattr(last_step(model), "n_evals_", math.nan)),
        "cut_short": any(budget.reached for budget in budgets),
    }


def _scorable(trials: list[Trial], scoring: str) -> list[Trial]:
    """Without the folds that give no method a score, as one that lacks a class gives no AUC."""
    undefined = {(t.dataset, t.fold) for t in trials if math.isnan(t.score) and t.error is None}
    undefined -= {(t.dataset, t.fold) for t in trials if not math.isnan(t.score)}
    kept = [trial for trial in trials if (trial.dataset, trial.fold) not in undefined]
    if not kept:
        raise ValueError(f"The score {scoring} is defined on no fold. Try fewer folds.")
    for dataset, count in sorted(Counter(dataset for dataset, _ in undefined).items()):
        message = f"Left out {count} of the folds of {dataset}, where {scoring} is not defined."
        warnings.warn(f"{message} Try fewer folds.", stacklevel=3)
    return kept


def _checked(datasets: Any) -> dict[str, tuple[Any, Any, Any]]:
    if not isinstance(datasets, Mapping) or not datasets:
        raise ValueError('datasets must be a dict of at least one, such as {"iris": (X, y)}.')
    checked = {}
    for name, data in datasets.items():
        if not isinstance(data, tuple | list) and (hasattr(data, "shape") or type(data) is Table):
            data = data, None
        if not isinstance(data, tuple | list) or len(data) not in (2, 3):
            raise ValueError(f"The data set {name!r} must be (X, y) or (X, y, groups).")
        X, y, groups = data[0], data[1], data[2] if len(data) == 3 else None
        checked[str(name)] = X.tocsr() if issparse(X) else X, y, groups
    return checked


def _check_unlabelled(name: str, data: Mapping[str, tuple], task: Task, scoring: Any) -> None:
    if task != "clustering":
        raise ValueError(f"For {task}, the data set {name!r} must be (X, y) or (X, y, groups).")
    for other, (X, y, _) in data.items():
        if y is not None:
            raise ValueError(f"{other!r} has a target and {name!r} has none. Compare them apart.")
        if issparse(X) and not callable(scoring):
            raise ValueError(f"{other!r} is sparse, so scoring must be a function of (X, labels).")


def _made(name: str, method: Any, X: Any, y: Any) -> Any:
    if isinstance(method, type):
        raise ValueError(f"{name} is a class. Give an estimator, such as {method.__name__}().")
    estimator = method(X, y) if callable(method) and not hasattr(method, "fit") else method
    if task_of(estimator) is None:
        raise ValueError(f"{name} is no classifier, regressor or clusterer.")
    return estimator


def _shared_task(methods: Iterable[Mapping[str, Any]]) -> Task:
    tasks = {task: name for made in methods for name in made if (task := task_of(made[name]))}
    if len(tasks) > 1:
        said = ", and ".join(f"{name} is for {task}" for task, name in tasks.items())
        raise ValueError(f"The methods must be of one kind, but {said}.")
    return next(iter(tasks))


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


def _target(y: Any, n_rows: int, task: Task, scoring: Any) -> np.ndarray:
    """The target, once a named score has shown that it can judge a constant guess of it."""
    if task == "regression":
        y, guess = target_values(y, n_rows), DummyRegressor()
    else:
        classes, codes = encode_labels(y, n_rows)
        y, guess = classes[codes], DummyClassifier()
    if isinstance(scoring, str):
        try:
            with warnings.catch_warnings(action="ignore"):
                get_scorer(scoring)(guess.fit(rows := np.zeros((n_rows, 1)), y), rows, y)
        except (ValueError, TypeError, AttributeError) as error:
            kin = [name for name in get_scorer_names() if name.startswith(f"{scoring}_")]
            hint = f" Try one of {listing(kin)}." if kin else ""
            reason = str(error).rstrip(".")
            raise ValueError(f"{scoring} cannot score this target: {reason}.{hint}") from None
    return y


def _sources(values: Iterable[Any]) -> list[str]:
    """The text of the functions among some settings, which a pickle only names."""
    sources = []
    for value in values:
        function = getattr(value, "_score_func", getattr(value, "func", value))
        if inspect.isfunction(function):
            with suppress(OSError):  # One that was typed at a prompt has none.
                sources.append(inspect.getsource(function))
    return sources


def _digest(X: Any, y: np.ndarray) -> str:
    """By value: a frame's pickle depends on how it was put together."""
    if nw.dependencies.is_into_dataframe(X):
        X = as_table(X)
    parts = (X.columns, list(map(np.ascontiguousarray, X.arrays))) if isinstance(X, Table) else X
    return str(joblib.hash((parts, y)))
