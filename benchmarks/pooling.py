"""Pooled scorecards against one on all rows, a private booster and a site alone; and the noise."""

import argparse
import os
import subprocess
import sys
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit
from scipy.stats import beta
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from tables import DataSet, generated, indexed, measured

from skswarm.pooling import PooledFit, fit_pooled, make_plan, share
from skswarm.rules import SwarmRuleClassifier, SwarmScorecardClassifier, SwarmScorecardRegressor

TUNED = "adult magic telco-churn crash-deaths"
UNSEEN = "health-insurance pension-plans arrests donors"
# The first three guided the defaults.
RARE = "crash-deaths card-default lending-club email-spam callbacks"
EXAMPLE_ROWS = 300
CARD = SwarmScorecardClassifier(random_state=0, n_jobs=1, n_resamples=0)


def split(data: DataSet, seed: int) -> tuple[DataSet, DataSet, DataSet]:
    """The rows that a plan is made from, the sites' rows, and a fifth to test on."""
    order = np.random.default_rng(seed).permutation(len(data.y))
    example, test, train = np.split(order, [EXAMPLE_ROWS, EXAMPLE_ROWS + len(order) // 5])
    return data.take(example), data.take(train), data.take(test)


def loaded(folder: Path, name: str) -> DataSet:
    return indexed(folder / ("classification" if name in ("adult", "magic") else "field"), name)


def summaries(example: DataSet, train: DataSet, n_sites: int, epsilon: float) -> list[Any]:
    plan = make_plan(example.X, example.y, regression=example.y.dtype.kind == "f")
    table = train.X.assign(target=train.y)
    with TemporaryDirectory() as folder:
        return [
            share(plan, table[site::n_sites], epsilon=epsilon, ledger=Path(folder, str(site)))
            for site in range(n_sites)
        ]


def auc(model: Any, test: DataSet) -> float:
    return roc_auc_score(test.y, model.predict_proba(test.X)[:, 1])


def judged(found: PooledFit, test: DataSet) -> dict[str, float]:
    said, own = found.rules.predict_proba(test.X)[:, 1], auc(found.rules, test)
    slope = LogisticRegression(C=1e6).fit(logit(said)[:, None], test.y).coef_[0, 0]
    return {
        "pooled": own,
        "estimate": found.estimate.value,
        "covered": found.estimate.low <= own <= found.estimate.high,
        "slope": slope if found.rules.n_conditions else np.nan,
        "rate error": abs(said.mean() - test.y.mean()),
        "conditions": found.rules.n_conditions,
    }


def private_booster(train: DataSet, test: DataSet, epsilon: float) -> float:
    """It is given the joined table, and each column's exact range and median for free."""
    from interpret.privacy import DPExplainableBoostingClassifier

    numbers = train.X.select_dtypes("number")
    model = DPExplainableBoostingClassifier(
        epsilon=epsilon,
        delta=1e-6,
        feature_types=["continuous" if name in numbers else "nominal" for name in train.X],
        privacy_bounds={name: (numbers[name].min(), numbers[name].max()) for name in numbers},
        n_jobs=1,
    )

    def filled(data: DataSet) -> DataSet:  # It takes no missing cells.
        texts = data.X.drop(columns=numbers.columns).astype(object).fillna("missing")
        X = pd.concat([data.X[numbers.columns].fillna(numbers.median()), texts], axis=1)
        return DataSet(data.name, X[data.X.columns], data.y)

    return auc(model.fit(filled(train).X, train.y), filled(test))


def ten_sites(folder: Path, name: str, seed: int) -> list[dict[str, Any]]:
    example, train, test = split(loaded(folder, name), seed)
    whole, rows = auc(CARD.fit(train.X, train.y), test), []
    for epsilon in (3.0, 1.0):
        shared = summaries(example, train, 10, epsilon)
        row = {"case": f"epsilon {epsilon:g}", "table": name, "all rows": whole}
        row |= {"DP-EBM": private_booster(train, test, epsilon)}
        row |= judged(fit_pooled(shared, CARD), test)
        if not seed:
            taught = fit_pooled(shared, SwarmRuleClassifier(random_state=0, n_jobs=1))
            row["list"] = auc(taught.rules, test)
        rows.append(row)
    return rows


def small_sites(folder: Path, name: str, seed: int) -> list[dict[str, Any]]:
    """Twenty sites of 300 rows, or as many such sites as the table has rows for."""
    example, train, test = split(loaded(folder, name), seed)
    n_sites = min(20, len(train.y) // 300)
    train = train.take(np.arange(300 * n_sites))
    own = (train.take(np.arange(site, len(train.y), n_sites)) for site in range(n_sites))
    alone = np.mean([auc(CARD.fit(site.X, site.y), test) for site in own])
    found = judged(fit_pooled(summaries(example, train, n_sites, 3.0), CARD), test)
    return [{"case": "epsilon 3", "table": name, "sites": n_sites, "alone": alone, **found}]


def numbers(folder: Path, name: str, seed: int) -> list[dict[str, Any]]:
    example, train, test = split(measured(folder / "regression", name), seed)
    learner = SwarmScorecardRegressor(random_state=0, n_jobs=1, n_resamples=0)
    found = fit_pooled(summaries(example, train, 3, 3.0), learner)
    low, high = found.rules.predict_interval(test.X).T
    row = {"all rows": learner.fit(train.X, train.y).score(test.X, test.y)}
    row |= {"pooled": found.rules.score(test.X, test.y), "estimate": found.estimate.value}
    row["in the 90% interval"] = np.mean((low <= test.y) & (test.y <= high))
    return [{"case": "3 sites, epsilon 3", "table": name, **row}]


def audit(n_summaries: int) -> Iterator[str]:
    """The likelihood ratio between a table, and the same with one more person of 50 rows."""
    table = pd.DataFrame({"a": [0, 1] * 20, "b": [0, 0, 1, 1] * 10, "target": [0, 1] * 20})
    plan, table = make_plan(table[["a", "b"]], table.target), table.assign(id=range(40))
    other = pd.concat([table, table[:1].assign(id=-1).loc[[0] * 50]])
    for epsilon in (1.0, 3.0):
        scores = []
        for frame in (table, other):
            with TemporaryDirectory() as folder:
                ledgers = (Path(folder, str(n)) for n in range(n_summaries))
                made = [share(plan, frame, epsilon=epsilon, group="id", ledger=n) for n in ledgers]
            # The person falls in the first count of every table.
            precisions = [made[0].noise[len(table.of) - 1] ** -2 for table in made[0].tables]
            scores.append(
                [[np.ravel(t.counts)[0] for t in s.tables] for s in made] @ np.array(precisions)
            )
        cuts = np.quantile(scores[0], [0.5, 0.8, 0.9, 0.95, 0.99])
        false, true = ((each[:, None] > cuts).sum(axis=0) for each in scores)
        level = 0.025 / len(cuts)  # Clopper and Pearson's bounds
        most_false = beta.ppf(1 - level, false + 1, n_summaries - false)
        shown = np.log((beta.ppf(level, true, n_summaries - true + 1) - 1e-6) / most_false).max()
        shift = (scores[1].mean() - scores[0].mean()) / scores[0].std()
        yield (
            f"epsilon {epsilon:g}: the test shows {shown:.2f}; the person shifts it by {shift:.3f} "
            f"deviations, and {1 / made[0].privacy.noise_multiplier:.3f} are allowed"
        )


def write_table(path: Path, n_rows: int) -> None:
    import duckdb

    data = generated(n_rows, 0)
    duckdb.from_df(data.X.round(4).assign(target=data.y)).write_csv(str(path))


def scale() -> Iterator[str]:
    example = generated(1000, 1)
    for n_rows in (10_000, 1_000_000):
        with TemporaryDirectory() as folder:
            plan, data, summary = (Path(folder, n) for n in ("plan.json", "rows.csv", "out.json"))
            make_plan(example.X, example.y).save(plan)
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:  # A child's peak is its own.
                pool.submit(write_table, data, n_rows).result()
            command = [sys.executable, "-m", "skswarm", "pool", "share", plan, data, "-o", summary]
            start, child = time.perf_counter(), subprocess.Popen(command, stderr=subprocess.DEVNULL)
            peak = os.wait4(child.pid, 0)[2].ru_maxrss / 1024
            seconds, size = time.perf_counter() - start, summary.stat().st_size / 1000
            yield f"{n_rows:,} × 30: {seconds:.1f} s, {peak:.0f} MB; the summary has {size:.0f} kB"


def quietly(work: Any, *arguments: Any) -> Any:
    with warnings.catch_warnings(action="ignore"):
        return work(*arguments)


def main() -> None:
    parts = {
        "tuned": (ten_sites, TUNED),
        "unseen": (ten_sites, UNSEEN),
        "rare": (small_sites, RARE),
        "numbers": (numbers, "abalone wine-quality-red"),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=[*parts, "audit", "scale"])
    parser.add_argument("--data", type=Path, help="holds classification/, field/ and regression/")
    parser.add_argument("--repeats", type=int, default=3, help="each has its own split and noise")
    parser.add_argument("--summaries", type=int, default=1000, help="of each table in the audit")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    if options.part not in parts:
        return print(*(audit(options.summaries) if options.part == "audit" else scale()), sep="\n")
    work, names = parts[options.part]
    with ProcessPoolExecutor(options.jobs, get_context("spawn")) as pool:
        cases = [(name, seed) for name in names.split() for seed in range(options.repeats)]
        runs = [pool.submit(quietly, work, options.data, *case) for case in cases]
        frame = pd.DataFrame([row for run in runs for row in run.result()])
    means = (
        frame.groupby(["case", "table"], sort=False)
        .mean()
        .sort_index(level=0, sort_remaining=False)
    )
    print(means.round(3).to_string(), means.groupby("case").mean().round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main()
