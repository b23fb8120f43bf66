"""Lists and scorecards with and without a derived column: their size, and scores on unseen rows."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from skswarm.rules import SwarmRuleClassifier, SwarmScorecardClassifier

Rows = tuple[pd.DataFrame, np.ndarray]
Splits = list[tuple[Rows, Rows]]


def loans(n_rows: int, noise: float, rng: np.random.Generator) -> Rows:
    """A loan is bad if its debt is over 0.4 of its income. Five other columns are idle."""
    X = pd.DataFrame(rng.normal(size=(n_rows, 5)).round(2)).add_prefix("x")
    X["income"] = rng.lognormal(10.5, 0.6, n_rows).round()
    X["debt"] = rng.lognormal(9.2, 0.8, n_rows).round()
    return X, (X.debt / X.income > 0.4).to_numpy() ^ (rng.random(n_rows) < noise)


def folds(path: Path) -> Splits:
    X = pd.read_csv(path)
    y = X.pop("class").to_numpy()
    splits = StratifiedKFold(5, shuffle=True, random_state=0).split(X, y)
    return [((X.iloc[a], y[a]), (X.iloc[b], y[b])) for a, b in splits]


def tasks(n_seeds: int, data: Path | None, field: Path | None) -> Iterator[tuple[str, str, Splits]]:
    for noise in 0, 0.1:
        rngs = map(np.random.default_rng, range(n_seeds))
        splits = [(loans(2000, noise, rng), loans(20_000, noise, rng)) for rng in rngs]
        yield f"ratio, {noise:.0%} flipped", "debt / income", splits
    if data is not None:
        moments = "'left-weight' * 'left-distance' - 'right-weight' * 'right-distance'"
        yield "balance-scale", moments, folds(data / "balance-scale.csv")
    if field is not None:
        yield "card-default", "balance / income", folds(field / "card-default.csv.gz")


def scores(model: object, X: pd.DataFrame, y: np.ndarray) -> tuple[float, float]:
    chances = model.predict_proba(X)
    chances = chances[:, 1] if chances.shape[1] == 2 else chances
    return model.score(X, y), roc_auc_score(y, chances, multi_class="ovr")


def measured(learner: type, formula: str | None, splits: Splits) -> Iterator[tuple[float, ...]]:
    for training, test in splits:
        model = learner(derived_columns=formula, n_resamples=0, n_jobs=1, random_state=0)
        yield model.fit(*training).rules_.n_conditions, *scores(model, *test)


def of_tree(splits: Splits) -> Iterator[tuple[float, ...]]:
    for (X, y), (new, truth) in splits:
        tree = DecisionTreeClassifier(max_leaf_nodes=16, random_state=0).fit(pd.get_dummies(X), y)
        yield tree.get_n_leaves() - 1, *scores(tree, pd.get_dummies(new), truth)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--data", type=Path, help="the folder of the UCI sets")
    parser.add_argument("--field", type=Path, help="the folder of the field tables")
    options = parser.parse_args()
    for name, formula, splits in tasks(options.seeds, options.data, options.field):
        runs = {"tree, without": of_tree(splits)}
        for form, learner in ("list", SwarmRuleClassifier), ("card", SwarmScorecardClassifier):
            runs[f"{form}, without"] = measured(learner, None, splits)
            runs[f"{form}, with"] = measured(learner, formula, splits)
        for label, run in runs.items():
            sizes, accuracy, auc = np.array(list(run)).T
            print(
                f"{name:20}{label:15} conditions {sizes.astype(int).tolist()}; "
                f"accuracy {accuracy.mean():.1%}; AUC {auc.mean():.3f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
