"""The other models of one fit: their scores on held-out rows, and what they and a report cost."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from learners import timed
from scorecards import field_tables
from sklearn.base import clone, is_classifier
from sklearn.datasets import make_classification
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from tables import DataSet, indexed, measured

from skswarm.rules import SwarmRuleClassifier, SwarmRuleRegressor, SwarmScorecardClassifier
from skswarm.rules.model.path import at_size
from skswarm.rules.swarm.lists.alternatives import Unfinished

SEVERAL = "balance-scale car cmc dermatology glass segment soybean vehicle"
NUMBERS = "abalone auto-mpg concrete cpu wine-quality-red"
SIZES = 2, 4, 8


def jobs(options: argparse.Namespace) -> Iterator[tuple[str, Any, DataSet]]:
    given = {"random_state": options.seed, "n_jobs": 1}
    for data in field_tables(options):
        yield "field", SwarmRuleClassifier(**given), data
        yield "cards", SwarmScorecardClassifier(**given), data
    for name in SEVERAL.split():
        yield (
            "several",
            SwarmRuleClassifier(**given),
            indexed(options.data / "classification", name),
        )
    for name in NUMBERS.split():
        data = measured(options.data / "regression", name)
        yield "numbers", SwarmRuleRegressor(**given), data


def quality(rules: Any, test: DataSet) -> float:
    """AUC for two classes, accuracy for more, and R² for a number."""
    if len(getattr(rules, "classes", ())) == 2:
        return roc_auc_score(test.y, rules.predict_proba(test.X)[:, 1])
    return rules.score(test.X, test.y)


def seconds_to_fit(model: Any, train: DataSet) -> float:
    return timed(model.fit, train.X, train.y, clock=time.process_time)


def judged(model: Any, train: DataSet, test: DataSet) -> dict[str, float]:
    with patch("skswarm.rules.swarm.lists.search.search_others", return_value=Unfinished()):
        alone = seconds_to_fit(clone(model), train)
    whole = clone(model).set_params(**{"fit_path": True} if hasattr(model, "fit_path") else {})
    found = {"seconds": seconds_to_fit(whole, train), "without": alone}
    found["own"] = own = quality(whole.rules_, test)
    if hasattr(whole, "alternatives_"):
        found["alternatives"] = len(whole.alternatives_)
        found["their loss"] = np.mean([own - quality(each, test) for each in whole.alternatives_])
    for size in SIZES:
        if size < whole.rules_.size:
            searched = clone(model).set_params(max_conditions=size).fit(train.X, train.y)
            found[f"path {size}"] = quality(at_size(whole.rules_path_, size), test)
            found[f"search {size}"] = quality(searched.rules_, test)
    return found


def sizes(options: argparse.Namespace) -> None:
    """A third of each table is held out. A size counts where the fit's own model is larger."""
    rows, compiled = [], set()
    for group, model, data in jobs(options):
        if group not in options.groups:
            continue
        strata = data.y if is_classifier(model) else None
        parts = train_test_split(
            np.arange(len(data.y)), test_size=1 / 3, stratify=strata, random_state=options.seed
        )
        train, test = map(data.take, parts)
        if group not in compiled:
            compiled.add(group)
            clone(model).fit(train.X, train.y)
        rows.append({"group": group, "set": data.name, **judged(model, train, test)})
    frame = pd.DataFrame(rows)
    if options.verbose:
        print(frame.round(3).to_string())
    print(frame.drop(columns="set").groupby("group", sort=False).mean().round(4).T.to_string())


def report(options: argparse.Namespace) -> None:
    """``skswarm rules`` with and without --report, on 3,000 rows of 30 classes."""
    X, y = make_classification(
        3000,
        20,
        n_informative=10,
        n_classes=30,
        n_clusters_per_class=1,
        class_sep=2,
        random_state=0,
    )
    with tempfile.TemporaryDirectory() as folder:
        frame = pd.DataFrame(X.round(3)).add_prefix("x").assign(kind=[f"k{k}" for k in y])
        frame.to_csv(Path(folder, "table.csv"), index=False)

        def run(*arguments: str) -> tuple[float, float]:
            command = [sys.executable, "-m", "skswarm", "rules", "table.csv", "--target", "kind"]
            before = os.times()
            subprocess.run([*command, *arguments], cwd=folder, check=True, capture_output=True)
            spent = np.subtract(os.times(), before)
            return spent[4], spent[2] + spent[3]

        run("--set", "max_iter=1")  # compiles
        pairs = [(run(), run("--report", "page.html")) for _ in range(options.repeats)]
    for name, (plain, full) in zip(("clock", "CPU"), np.median(pairs, axis=0).T, strict=True):
        print(f"{name}: {full:.1f} s with the report, {plain:.1f} s without; {full / plain:.2f} x")


def main() -> None:
    parts = {part.__name__: part for part in (sizes, report)}
    groups = "field", "several", "numbers", "cards"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="holds field/, classification/ and regression/")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--groups", nargs="+", choices=groups, default=groups)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=3, help="of the report")
    parser.add_argument("--verbose", action="store_true", help="print each table's figures")
    options = parser.parse_args()
    if "sizes" in options.only and options.data is None:
        parser.error("the part sizes needs --data")
    warnings.simplefilter("ignore")
    for name in options.only:
        print(f"\n{name}")
        parts[name](options)


if __name__ == "__main__":
    main()
