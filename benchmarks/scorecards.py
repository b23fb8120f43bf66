"""Scorecards against logistic or ridge regression, boosting and the rule list."""

import argparse
import json
import time
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from learners import memory, timed
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.metrics import log_loss, r2_score, roc_auc_score
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from tables import DataSet, generated, indexed, measured
from threadpoolctl import threadpool_limits

from skswarm.rules import SwarmRuleClassifier, SwarmScorecardClassifier, SwarmScorecardRegressor

# No default was tuned on these: two-class UCI sets, and sets of more classes.
UNSEEN = "australian breast-w breast-ljubljana credit-a credit-g heart-cleveland hepatitis pima"
SEVERAL = "balance-scale car cmc dermatology glass iris segment soybean vehicle wine zoo"
DECOY = " (shuffled)"


def linear(model: Any) -> Any:
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    return make_pipeline(columns, model)


def classifiers(options: argparse.Namespace) -> dict[str, Any]:
    peers = {
        "list": SwarmRuleClassifier(random_state=0, n_jobs=1),
        "logistic": linear(LogisticRegressionCV(cv=3, scoring="neg_log_loss", max_iter=300)),
        "boosting": HistGradientBoostingClassifier(random_state=0),
        "tuned boosting": HistGradientBoostingClassifier(
            learning_rate=0.05, max_depth=4, max_iter=1000, early_stopping=True, random_state=0
        ),
    }
    ours = {"scorecard": SwarmScorecardClassifier(random_state=options.seed, n_jobs=1)}
    return ours if options.no_peers else ours | peers


def judged(model: Any, train: DataSet, test: DataSet) -> dict[str, float]:
    """Seconds are one thread's CPU time."""
    with threadpool_limits(1):
        seconds = timed((model := clone(model)).fit, train.X, train.y, clock=time.process_time)
    said, labels = model.predict_proba(test.X), np.unique(train.y)
    rates = np.tile(np.bincount(train.y) / len(train.y), (len(said), 1))
    losses = [log_loss(test.y, each, labels=labels) for each in (said, rates)]
    found = {
        "skill": 1 - losses[0] / losses[1],
        "accuracy": np.mean(model.predict(test.X) == test.y),
    }
    if len(labels) == 2:
        found = {"AUC": roc_auc_score(test.y, said[:, 1]), **found}
    if hasattr(model, "rules_"):
        found["conditions"] = model.rules_.n_conditions
        if any(name.endswith(DECOY) for name in train.X):
            found["fooled"] = any(column.name.endswith(DECOY) for column in model.rules_.columns)
    return found | {"seconds": seconds}


def show(rows: list[dict[str, Any]], options: argparse.Namespace) -> None:
    frame = pd.DataFrame(rows)
    if options.verbose:
        print(frame.groupby(["set", "model"], sort=False).mean().round(3).to_string())
    print(frame.drop(columns="set").groupby("model", sort=False).mean().round(4).to_string())


def rank(sets: Iterable[DataSet], models: dict[str, Any], options: argparse.Namespace) -> None:
    rows = [
        {"set": data.name, "model": name, **judged(model, *fold)}
        for data in sets
        for fold in data.folds(3)
        for name, model in models.items()
    ]
    show(rows, options)


def field_tables(options: argparse.Namespace) -> Iterator[DataSet]:
    folder = options.data / "field"
    for name in json.loads((folder / "index.json").read_text()):
        if name != "ames" and (data := indexed(folder, name)).y.max() == 1:
            yield data


def unseen_tables(options: argparse.Namespace) -> Iterator[DataSet]:
    yield from (indexed(options.data / "classification", name) for name in UNSEEN.split())
    yield from more_tables(options)


def more_tables(options: argparse.Namespace) -> Iterator[DataSet]:
    for path in sorted(options.more.glob("*.csv")) if options.more else ():
        frame = pd.read_csv(path)
        labels = frame.pop(frame.columns[-1])
        yield DataSet(path.stem, frame, np.unique(labels, return_inverse=True)[1])


def with_decoys(data: DataSet, seed: int) -> DataSet:
    rng, X = np.random.default_rng(seed), data.X.reset_index(drop=True)
    decoys = {name + DECOY: X[name].array[rng.permutation(len(X))] for name in X}
    return DataSet(data.name, pd.concat([X, pd.DataFrame(decoys)], axis=1), data.y)


def field(options: argparse.Namespace) -> None:
    rank(field_tables(options), classifiers(options), options)


def unseen(options: argparse.Namespace) -> None:
    rank(unseen_tables(options), classifiers(options), options)


def several(options: argparse.Namespace) -> None:
    sets = (indexed(options.data / "classification", name) for name in SEVERAL.split())
    rank(sets, classifiers(options), options)


def decoys(options: argparse.Namespace) -> None:
    model = {"scorecard": classifiers(options)["scorecard"]}
    for tables in (field_tables, unseen_tables)[: 1 + bool(options.more)]:
        seeds = range(options.seed, options.seed + options.shuffles)
        rank(
            (with_decoys(data, seed) for data in tables(options) for seed in seeds), model, options
        )


def large(options: argparse.Namespace) -> None:
    for name in "adult", "magic":
        rows = [
            {"set": f"fold {number}", "model": label, **judged(model, *fold)}
            for number, fold in enumerate(indexed(options.data / "classification", name).folds())
            for label, model in classifiers(options).items()
        ]
        print(name)
        show(rows, options)


def regression(options: argparse.Namespace) -> None:
    models = {"scorecard": SwarmScorecardRegressor(random_state=options.seed, n_jobs=1)}
    if not options.no_peers:
        models["ridge"] = linear(RidgeCV(np.logspace(-2, 4, 13)))
        models["boosting"] = HistGradientBoostingRegressor(random_state=0)
    folder, rows = options.data / "regression", []
    sets = [measured(folder, name) for name in json.loads((folder / "index.json").read_text())]
    for data in *sets, measured(options.data / "field", "ames"):
        for sides in KFold(options.folds, shuffle=True, random_state=0).split(data.X):
            train, test = map(data.take, sides)
            for name, model in models.items():
                with threadpool_limits(1):
                    seconds = timed(model.fit, train.X, train.y, clock=time.process_time)
                row = {
                    "set": data.name,
                    "model": name,
                    "R2": r2_score(test.y, model.predict(test.X)),
                }
                if name == "scorecard":
                    low, high = model.predict_interval(test.X).T
                    row["covered"] = np.mean((low <= test.y) & (test.y <= high))
                    row |= {"conditions": model.rules_.n_conditions, "log": model.rules_.log}
                rows.append(row | {"seconds": seconds})
    show(rows, options)


def colony(options: argparse.Namespace) -> None:
    """Greedy selection may go on for as long as the colony took."""
    for name in "adult", "magic", "tic-tac-toe":
        train, test = indexed(options.data / "classification", name).folds()[0]
        rows = []
        for seed in range(5):
            seconds = None
            for label, settings in (
                ("colony", {}),
                ("no pheromone", {"evaporation": 0}),
                ("greedy with swaps", {"n_ants": 0, "max_iter": 1000}),
            ):
                limit = {"max_time": seconds} if "n_ants" in settings else {}
                model = SwarmScorecardClassifier(random_state=seed, **settings, **limit)
                taken = timed(model.fit, train.X, train.y)
                seconds = seconds or taken
                area = roc_auc_score(test.y, model.predict_proba(test.X)[:, 1])
                found = {"nats": model.history_[-1], "AUC": area, "seconds": taken}
                rows.append({"set": f"seed {seed}", "model": label, **found})
        print(name)
        show(rows, options)


def million(options: argparse.Namespace) -> None:
    for model in SwarmScorecardClassifier, HistGradientBoostingClassifier:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            print(model.__name__, pool.submit(_fit_million, model(random_state=0)).result())


def _fit_million(model: Any) -> str:
    train, test = generated(1_000_000, seed=0), generated(50_000, seed=1)
    before = memory("VmRSS")
    clone(model).fit(test.X[:2000], test.y[:2000])
    seconds = timed(model.fit, train.X, train.y)
    area, used = roc_auc_score(test.y, model.predict_proba(test.X)[:, 1]), memory("VmHWM") - before
    size = f", {model.rules_.n_conditions} conditions" if hasattr(model, "rules_") else ""
    return f"AUC {area:.4f}{size}, {seconds:.1f} s, {used:.0f} MB beyond the data"


def main() -> None:
    every = field, decoys, unseen, several, large, regression, colony, million
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, required=True, help="holds field/, classification/ and regression/"
    )
    parser.add_argument("--more", type=Path, help="two-class CSV files, with the target last")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--shuffles", type=int, default=2, help="sets of decoys for each table")
    parser.add_argument("--folds", type=int, default=10, help="for the regressions")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--verbose", action="store_true", help="print each table's figures")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    warm = generated(500, seed=0)
    for model in classifiers(options).values():
        model.fit(warm.X, warm.y)
    for name in options.only:
        print(f"\n{name}")
        parts[name](options)


if __name__ == "__main__":
    main()
