"""The estimators that ``skswarm compare`` is asked to run."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import all_estimators

from skswarm import kinds
from skswarm.cli.shared.arguments.methods import find_method
from skswarm.cli.shared.arguments.settings import build, parse_settings
from skswarm.cli.shared.console import note
from skswarm.cli.shared.errors import blaming
from skswarm.core.messages import suggestion
from skswarm.io.model_file.parameters import part_named
from skswarm.study.adapting import is_ours, last_step
from skswarm.study.comparison import Task
from skswarm.study.estimators import task_of
from skswarm.study.unlabelled import MOST_CLUSTERS, CountBySilhouette
from skswarm.study.variants import vary

_REGRESSORS = {"swarm": "SwarmRuleRegressor", "ant-miner-reg": "AntMinerReg"}
_NAMED: dict[str, dict[str, str]] = {
    "classification": {
        **{
            name: k.name
            for name, k in kinds.methods("rules").items()
            if k.name not in _REGRESSORS.values()
        },
        "scorecard": "SwarmScorecardClassifier",
        "tree": "DecisionTreeClassifier",
        "forest": "RandomForestClassifier",
        "boosting": "HistGradientBoostingClassifier",
        "linear": "LogisticRegression",
        "knn": "KNeighborsClassifier",
        "svm": "SVC",
        "baseline": "DummyClassifier",
    },
    "regression": {
        **_REGRESSORS,
        "swarm-regressor": "SwarmRuleRegressor",
        "scorecard": "SwarmScorecardRegressor",
        "tree": "DecisionTreeRegressor",
        "forest": "RandomForestRegressor",
        "boosting": "HistGradientBoostingRegressor",
        "linear": "Ridge",
        "knn": "KNeighborsRegressor",
        "svm": "SVR",
        "baseline": "DummyRegressor",
    },
    "clustering": {
        **{name: kind.name for name, kind in kinds.methods("map").items()},
        "k-means": "KMeans",
        "ward": "AgglomerativeClustering",
        "hdbscan": "HDBSCAN",
    },
}
_USUAL = {
    "classification": ["swarm", "scorecard", "tree", "linear", "boosting", "baseline"],
    "regression": ["swarm", "scorecard", "tree", "linear", "boosting", "baseline"],
    "clustering": ["swarm", "k-means", "ward", "hdbscan"],
}
_SETTINGS: dict[str, dict[str, Any]] = {
    # Early stopping refuses a class of one row, and rare classes diverge without the penalty.
    "HistGradientBoostingClassifier": {"early_stopping": False, "l2_regularization": 1},
    "LogisticRegression": {"max_iter": 1000},
    "KMeans": {"n_init": 10},
    "HDBSCAN": {"copy": True},
}
_STANDARDISED = {"linear", "knn", "svm", "k-means", "ward", "hdbscan"}
_TOLD_THE_COUNT = {"k-means", "ward"}


def choose_methods(
    typed: Sequence[str],
    task: Task,
    settings: Sequence[str],
    changes: Sequence[str],
    has_target: bool = True,
) -> dict[str, Any]:
    """The methods by their names. ``changes`` are the items of --vary."""
    if changes and len(typed) > 1:
        raise ValueError("--vary changes one method, so give one --method.")
    usual = ["rule-miner" if task == "classification" else "swarm"] if changes else _USUAL[task]
    methods = dict(_method(text.strip(), task) for text in typed or usual)
    own = [last_step(method) for method in methods.values()]
    known = dict.fromkeys(name for model in own for name in model.get_params(deep=False))
    given = parse_settings(settings, known)
    for model in own:
        model.set_params(**{name: given[name] for name in given.keys() & model.get_params()})
        if is_ours(model) and hasattr(model, "_check_parameters"):
            model._check_parameters()
    told = set() if "n_clusters" in given else _TOLD_THE_COUNT & methods.keys()
    if who := " and ".join(sorted(told)):
        note(
            f"The number of classes is given to {who}."
            if has_target
            else f"For {who}, the number of clusters is the best by silhouette, from 2 to "
            f"{MOST_CLUSTERS}. To fix it, pass --set n_clusters=N."
        )
    if changes:
        methods = _varied(next(iter(methods.values())), changes)
        told = {name for name in methods if told and not name.startswith("n_clusters=")}
    for name in told:
        method = methods[name]
        methods[name] = (
            partial(_told_the_count, method) if has_target else CountBySilhouette(method)
        )
    return methods


def _method(text: str, task: Task) -> tuple[str, Any]:
    if "(" not in text:
        try:
            name = find_method(text, _NAMED[task])
        except ValueError as error:
            if text not in _our_estimators() and text not in _their_estimators():
                raise ValueError(f"For {task}: {error}") from None
        else:
            cls = _class_named(_NAMED[task][name])
            model = cls(**_SETTINGS.get(cls.__name__, {}))
            return name, make_pipeline(StandardScaler(), model) if name in _STANDARDISED else model
    with blaming("--method"):
        model = build(text if "(" in text else f"{text}()", _class_named)
    if task_of(model) != task:
        raise ValueError(f"--method {text} is no method for {task}. Is --task right?")
    return text, model


def _varied(method: Any, changes: Sequence[str]) -> dict[str, Any]:
    if isinstance(method, Pipeline):
        variants = _varied(method[-1], changes)
        return {name: Pipeline([*method.steps[:-1], ("model", m)]) for name, m in variants.items()}
    known = dict.fromkeys(method.get_params())
    if hasattr(method, "to_miner"):
        known |= method.to_miner().get_params()
    alternatives: dict[str, dict[str, Any]] = {}
    for item in changes:
        [(name, value)] = parse_settings([item], known, "--vary").items()
        alternatives.setdefault(name, {})[item.partition("=")[2].strip()] = value
    with blaming("--vary"):
        return vary(method, **alternatives)


def _told_the_count(method: Any, X: Any, y: np.ndarray) -> Any:
    method = clone(method)
    last_step(method).set_params(n_clusters=len(np.unique(y)))
    return method


def _class_named(name: str) -> Any:
    if cls := _our_estimators().get(name) or part_named(name) or _their_estimators().get(name):
        return cls
    hint = suggestion(name, [*_our_estimators(), *_their_estimators()])
    raise ValueError(f"There is no estimator or part {name!r}. {hint}")


@cache
def _our_estimators() -> dict[str, Any]:
    named = {name: kind.cls.load() for name, kind in kinds.KINDS.items()}
    return {name: cls for name, cls in named.items() if hasattr(cls, "fit")}


@cache
def _their_estimators() -> dict[str, Any]:
    return dict(all_estimators())
