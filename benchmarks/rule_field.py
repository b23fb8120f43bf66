"""Rule lists on noisy tables: ranking, shuffled columns, planted truths and stated rates."""

import argparse
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scorecards import classifiers, field_tables, more_tables, rank, with_decoys
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier
from tables import DataSet, generated

from skswarm.datasets import make_credit
from skswarm.rules import SwarmRuleClassifier

SMALL = 30
PEERS = "logistic", "boosting"
IDLE_CREDIT_COLUMNS = "age", "sex", "housing", "purpose", "amount"


def lists(options: argparse.Namespace) -> dict[str, Any]:
    default = {"list": SwarmRuleClassifier(random_state=options.seed, n_jobs=1)}
    untaught = SwarmRuleClassifier(teacher=None, random_state=options.seed, n_jobs=1)
    return default if options.no_peers else default | {"list, teacher=None": untaught}


def with_peers(options: argparse.Namespace) -> dict[str, Any]:
    peers = classifiers(options)
    return lists(options) | {name: peers[name] for name in PEERS if name in peers}


def field(options: argparse.Namespace) -> None:
    rank(field_tables(options), with_peers(options), options)


def unseen(options: argparse.Namespace) -> None:
    rank(more_tables(options), with_peers(options), options)


def decoys(options: argparse.Namespace) -> None:
    seeds = range(options.seed, options.seed + options.shuffles)
    for tables in field_tables(options), more_tables(options):
        if sets := [with_decoys(data, seed) for data in tables for seed in seeds]:
            rank(sets, lists(options), options)


def step(options: argparse.Namespace) -> None:
    """The label is rare below a threshold, and nearly even above it."""
    for n_rows in 300, 3000, 30_000:
        sizes = []
        for seed in range(30):
            rng = np.random.default_rng(seed)
            X = rng.uniform(0, 100, (n_rows, 1 + 4 * (seed % 2))).round(1)
            y = rng.random(n_rows) < np.where(X[:, 0] > rng.uniform(20, 60), 0.48, 0.05)
            sizes.append(SwarmRuleClassifier(random_state=seed).fit(X, y).rules_.n_conditions)
        print(f"{n_rows} rows: exactly one condition in {sizes.count(1)} of {len(sizes)}")


def credit(options: argparse.Namespace) -> None:
    idle = []
    for seed in range(40):
        X = pd.DataFrame(make_credit(4000, random_state=seed)).drop(columns="id")
        y = X.pop("outcome")
        used = SwarmRuleClassifier(random_state=seed).fit(X, y).rules_.columns
        idle.append([column.name for column in used if column.name in IDLE_CREDIT_COLUMNS])
    print(f"{sum(map(bool, idle))} of {len(idle)} fits use a column with no effect")


def _small_rules(sets: Iterable[DataSet], model: SwarmRuleClassifier) -> np.ndarray:
    """Their number, new rows, and the stated and true counts of the class that each favours."""
    sums = np.zeros(4)
    for train, test in (fold for data in sets for fold in data.folds(3)):
        deciding = model.fit(train.X, train.y).apply(test.X)
        for number, rule in enumerate(model.rules_[:-1]):
            if rule.consequent.coverage < SMALL:
                rates, labels = rule.consequent.probabilities, test.y[deciding == number]
                label = int(rates[1] > train.y.mean())
                sums += 1, len(labels), len(labels) * rates[label], np.sum(labels == label)
    return sums


def small_rules(options: argparse.Namespace) -> None:
    for name, model in lists(options).items():
        seeds = range(options.seed, options.seed + options.shuffles)
        n_rules, n_rows, stated, found = sum(
            _small_rules(field_tables(options), model.set_params(random_state=seed))
            for seed in seeds
        )
        print(
            f"{name}: {n_rules:.0f} rules of under {SMALL} rows state {stated / n_rows:.1%}, "
            f"and deliver {found / n_rows:.1%} on {n_rows:.0f} new rows"
        )


def explaining(options: argparse.Namespace) -> None:
    """Agreement with a forest on held-out rows, beside a tree with as many leaves as rules."""
    rows = []
    for data in field_tables(options):
        X = pd.get_dummies(data.X, dtype=float)
        train, test = DataSet(data.name, X.fillna(X.median()), data.y).folds(3)[0]
        forest = RandomForestClassifier(min_samples_leaf=10, random_state=0).fit(train.X, train.y)
        ours = SwarmRuleClassifier(teacher=forest, random_state=options.seed).fit(train.X, train.y)
        tree = DecisionTreeClassifier(max_leaf_nodes=max(2, len(ours.rules_)), random_state=0)
        tree.fit(train.X, forest.predict(train.X))
        said = forest.predict(test.X)
        agreements = {
            name: np.mean(model.predict(test.X) == said)
            for name, model in (("list", ours), ("tree", tree))
        }
        rows.append({"fidelity_": ours.fidelity_, **agreements, "size": ours.rules_.n_conditions})
    print(pd.DataFrame(rows).mean().round(4).to_string())


def main() -> None:
    every = field, decoys, unseen, step, credit, small_rules, explaining
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds field/")
    parser.add_argument("--more", type=Path, help="two-class CSV files, with the target last")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--shuffles", type=int, default=2, help="sets of decoys, and seeds")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--verbose", action="store_true", help="print each table's figures")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    warm = generated(500, seed=0)
    for model in with_peers(options).values():
        model.fit(warm.X, warm.y)
    for name in options.only:
        if name != "unseen" or options.more:
            print(f"\n{name}")
            parts[name](options)


if __name__ == "__main__":
    main()
