"""R², size and fit time of regression rules and their peers, on ten folds of each data set."""

import argparse
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from learners import timed, weka_instances, weka_java
from scorecards import DECOY, with_decoys
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeRegressor
from tables import DataSet, indexed, measured, small_names

from skswarm.rules import AntMinerReg, SwarmRuleRegressor

CLOCK = time.thread_time
KINDS = "constant", "linear"
# A number to predict in some of the two-class field tables. Only the first three guided the
# shrinking. The decoys of pension-plans and donors later showed a fault in the prices.
TUNED = {"wells": "arsenic", "recidivism": "tserved", "swiss-labour": "income"}
UNSEEN = {
    "pension-plans": "nettfa",
    "mortgage-denial": "lvrat",
    "lending-club": "annual_inc",
    "breast-recurrence": "pgr",
    "telco-churn": "tenure",
    "donors": "giftlast",
}
FIELD_ROWS, SMALL_RULE = 1200, 30


class Outcome(NamedTuple):
    predicted: np.ndarray
    rules: float
    conditions: float
    terms: float
    seconds: float
    objective: float = np.nan


def ours(cls: Any = SwarmRuleRegressor, **settings: Any) -> Any:
    def run(train: DataSet, test: DataSet) -> Outcome:
        model = cls(n_jobs=1, **settings)
        seconds = timed(model.fit, train.X, train.y, clock=CLOCK)
        rules, cost = model.rules_, model.history_[-1] if cls is SwarmRuleRegressor else np.nan
        sizes = len(rules), rules.n_conditions, rules.n_terms
        return Outcome(model.predict(test.X), *sizes, seconds, cost)

    return run


def tuned_tree(train: DataSet, test: DataSet) -> Outcome:
    """The size of its leaves is chosen by five inner folds. Its conditions are its paths'."""
    grid = {"min_samples_leaf": [1, 2, 5, 10, 20, 50, 100]}
    folds = KFold(5, shuffle=True, random_state=0)
    search = GridSearchCV(
        DecisionTreeRegressor(random_state=0), grid, cv=folds, scoring="neg_mean_squared_error"
    )
    seconds = timed(search.fit, pd.get_dummies(train.X), train.y, clock=CLOCK)
    tree = search.best_estimator_.tree_
    depths = tree.compute_node_depths()[tree.children_left < 0] - 1
    return Outcome(search.predict(pd.get_dummies(test.X)), len(depths), depths.sum(), 0, seconds)


def m5rules(weka: Path) -> Any:
    """Weka's M5Rules with its defaults. Its size is read from the rules that it prints."""
    java = weka_java(weka)

    def run(train: DataSet, test: DataSet) -> Outcome:
        model = java("weka.classifiers.rules.M5Rules")()
        rows = weka_instances(java, train.X.assign(target=train.y))
        seconds = timed(model.buildClassifier, rows, clock=CLOCK)
        unseen = weka_instances(java, test.X.assign(target=test.y))
        predicted = np.array([model.classifyInstance(row) for row in unseen])
        text = str(model.toString())
        n_conditions = text.count(" <= ") + text.count(" > ")
        return Outcome(predicted, text.count("Rule: "), n_conditions, text.count(" * "), seconds)

    return run


def learners(options: argparse.Namespace) -> dict[str, Any]:
    chosen = {}
    for kind in KINDS:
        settings = {"consequent": kind, "random_state": options.seed}
        chosen[kind] = ours(**settings)
        if options.ablations:
            chosen[f"{kind}, no pheromone"] = ours(**settings, evaporation=0)
            chosen[f"{kind}, one ant"] = ours(**settings, n_ants=1, max_iter=120, evaporation=0)
    if not options.no_peers:
        chosen["AntMinerReg"] = ours(AntMinerReg, random_state=options.seed)
        chosen["tuned tree"] = tuned_tree
    if options.weka:
        chosen["M5Rules"] = m5rules(options.weka)
    return chosen


def compare(options: argparse.Namespace) -> None:
    sets = [measured(options.data, name) for name in small_names(options.data)]
    records = []
    for name, learner in learners(options).items():
        smallest = min(sets, key=lambda data: len(data.y))
        learner(smallest, smallest)  # compile, or warm the JVM
        for data in sets:
            for rows in KFold(10, shuffle=True, random_state=0).split(data.X):
                train, test = map(data.take, rows)
                outcome = learner(train, test)._asdict()
                r2 = 1 - np.mean((outcome.pop("predicted") - test.y) ** 2) / test.y.var()
                records.append({"set": data.name, "learner": name, "r2": r2, **outcome})
    by_set = pd.DataFrame(records).groupby(["learner", "set"], sort=False).mean()
    print(by_set.round(3).to_string())
    print(by_set.groupby("learner", sort=False).mean().round(3).to_string())


def decoy_sets(options: argparse.Namespace) -> dict[str, list[DataSet]]:
    def some(data: DataSet) -> DataSet:
        return data.take(np.random.default_rng(0).permutation(len(data.y))[:FIELD_ROWS])

    def numbers(targets: dict[str, str]) -> Iterator[DataSet]:
        for name, target in targets.items():
            X = indexed(options.decoys, name).X.dropna(subset=target)
            yield some(DataSet(name, X.drop(columns=target), X[target].to_numpy(float)))

    uci = [measured(options.data, name) for name in small_names(options.data)]
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    return {
        "tuned on": [*uci, some(measured(options.decoys, "ames")), *numbers(TUNED)],
        "unseen": [DataSet("diabetes", X, y.to_numpy()), *numbers(UNSEEN)],
    }


def is_fooled(model: SwarmRuleRegressor) -> bool:
    return any(column.name.endswith(DECOY) for column in model.rules_.columns)


def decoys(options: argparse.Namespace) -> None:
    """Each of three folds has its own shuffled copy of every column.

    ``delivered`` is the slope of new rows' targets on what rules of under 30 rows state, both as
    distances from the training mean in standard deviations. It is 1 if those values hold.
    """
    records = []
    for group, sets in decoy_sets(options).items():
        for data, kind in product(sets, KINDS):
            for fold, rows in enumerate(KFold(3, shuffle=True, random_state=0).split(data.X)):
                train, test = map(with_decoys(data, 3 * options.seed + fold).take, rows)
                model = SwarmRuleRegressor(consequent=kind, random_state=options.seed, n_jobs=1)
                model.fit(train.X, train.y)
                sizes = np.array([rule.consequent.coverage for rule in model.rules_])
                both = np.array([model.predict(test.X), test.y]) - train.y.mean()
                stated, actual = both[:, sizes[model.apply(test.X)] < SMALL_RULE] / train.y.std()
                found = {"r2": model.score(test.X, test.y), "conditions": model.rules_.n_conditions}
                found |= {"fooled": is_fooled(model), "delivered": stated @ actual}
                records.append({"sets": group, "kind": kind, "stated": stated @ stated, **found})
    means = pd.DataFrame(records).groupby(["sets", "kind"], sort=False).mean()
    print(means.assign(delivered=means.delivered / means.pop("stated")).round(3).to_string())


def noisy_tables(seed: int) -> Iterator[DataSet]:
    """A thousand rows of five normal columns, each with its shuffled copy."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(1000, 5)), columns=list("abcde"))
    step, errors = 2.0 * (X.a > 0.3), rng.normal(size=1000)
    targets = {
        "step": step + errors,
        "step, long tails": step + rng.standard_t(2.5, 1000),
        "step, noisy segment": step + errors * np.where(X.b > 1, 6, 1),
        "step, noisy side": step + errors * np.where(step, 4, 1),
        "weak slopes": 0.2 * X.a + 0.15 * X.b + 0.1 * X.c + errors,
    }
    for name, y in targets.items():
        yield with_decoys(DataSet(name, X, y.to_numpy()), seed)


def noisy(options: argparse.Namespace) -> None:
    records = []
    for seed, kind in product(range(100, 100 + options.samples), KINDS):
        for data in noisy_tables(seed):
            model = SwarmRuleRegressor(consequent=kind, random_state=options.seed, n_jobs=1)
            size = model.fit(data.X, data.y).rules_.n_conditions
            found = {"fooled": is_fooled(model), "one condition": size == 1}
            records.append({"table": data.name, "kind": kind, **found})
    print(pd.DataFrame(records).groupby(["table", "kind"], sort=False).mean().to_string())


def large(n_rows: int) -> None:
    """Friedman's first problem, with 5 columns that matter and 15 that do not."""
    X, y = make_friedman1(n_rows + 100_000, n_features=20, noise=1.0, random_state=0)
    for kind in KINDS:
        model = SwarmRuleRegressor(consequent=kind, random_state=0, n_jobs=1)
        model.fit(X[:100], y[:100])
        seconds = timed(model.fit, X[:n_rows], y[:n_rows], clock=CLOCK)
        print(
            f"{kind}: {seconds:.1f} s, R² {model.score(X[n_rows:], y[n_rows:]):.3f}, "
            f"{model.rules_.n_conditions} conditions, {model.rules_.n_terms} terms"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--data", type=Path, help="a folder of CSV files with index.json")
    source.add_argument("--rows", type=int, help="time one fit to so many generated rows")
    source.add_argument("--samples", type=int, help="fit so many samples of each noisy table")
    parser.add_argument("--decoys", type=Path, help="the field tables' folder, for decoys")
    parser.add_argument("--weka", type=Path, help="a folder of Weka's jar files, to run M5Rules")
    parser.add_argument("--ablations", action="store_true", help="also run parts of the colony off")
    parser.add_argument("--no-peers", action="store_true", help="skip AntMinerReg and the tree")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.rows:
        large(options.rows)
    elif options.samples:
        noisy(options)
    elif options.decoys:
        decoys(options)
    else:
        compare(options)


if __name__ == "__main__":
    main()
