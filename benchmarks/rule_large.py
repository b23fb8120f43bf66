"""The rule learner on large tables: adult, a rare class, pheromone, threads, a million rows."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from learners import Outcome, boosting, jrip, memory, swarm, timed
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from tables import generated, indexed

from skswarm.rules import SwarmRuleClassifier

SEEDS = range(5)


def adult(options: argparse.Namespace) -> None:
    train, test = indexed(options.data, "adult").folds()[0]
    runs = {f"swarm, seed {seed}": swarm(random_state=seed)(train, test) for seed in SEEDS}
    runs["swarm, mean"] = Outcome(*np.mean(list(runs.values()), axis=0))
    runs["boosting"] = boosting()(train, test)
    if options.weka:
        peer = jrip(options.weka)
        peer(test, test)  # warm the JVM
        runs["JRip, median of 3"] = Outcome(*np.median([peer(train, test) for _ in range(3)], 0))
    print(pd.DataFrame(runs, index=Outcome._fields).T.round(2))


def rare(options: argparse.Namespace) -> None:
    data = indexed(options.data, "adult")
    negatives, positives = np.flatnonzero(data.y == 0), np.flatnonzero(data.y == 1)
    kept = np.random.default_rng(0).choice(positives, len(negatives) * 3 // 97, replace=False)
    folds = data.take(np.sort(np.concatenate([negatives, kept]))).folds()
    for model in (
        SwarmRuleClassifier(random_state=0),
        HistGradientBoostingClassifier(random_state=0),
    ):
        areas = [
            roc_auc_score(test.y, model.fit(train.X, train.y).predict_proba(test.X)[:, 1])
            for train, test in folds
        ]
        print(f"{type(model).__name__}: AUC {np.mean(areas):.4f} over ten folds")


def pheromone(options: argparse.Namespace) -> None:
    for name in ("adult", "letter", "magic"):
        train, _ = indexed(options.data, name).folds()[0]
        for label, settings in (("with", {}), ("without", {"evaporation": 0})):
            fits = [
                SwarmRuleClassifier(random_state=seed, **settings).fit(train.X, train.y)
                for seed in SEEDS
            ]
            costs = np.array([fit.history_[-1] for fit in fits])
            evaluations = np.mean([fit.n_evals_ for fit in fits])
            print(
                f"{name}, {label}: {costs.mean():.0f} nats {costs.round()}, {evaluations:.0f} evals"
            )


def threads(options: argparse.Namespace) -> None:
    train, _ = indexed(options.data, "adult").folds()[0]
    models = [SwarmRuleClassifier(random_state=0, n_jobs=n_jobs) for n_jobs in (1, 2)]
    times = [[timed(model.fit, train.X, train.y) for model in models] for _ in range(7)]
    one, two = np.median(times, axis=0)
    same = models[0].rules_ == models[1].rules_
    print(f"one thread {one:.2f} s, two {two:.2f} s: {one / two:.2f} x; the same model: {same}")


def million(options: argparse.Namespace) -> None:
    for name in ("swarm", "boosting"):
        # A process of its own, since peak memory never falls.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            outcome, megabytes = pool.submit(_fit_million, name).result()
        print(f"{name}: {outcome}, {megabytes:.0f} MB beyond the data")


def _fit_million(name: str) -> tuple[Outcome, float]:
    learner = {"swarm": swarm, "boosting": boosting}[name]()
    train, test = generated(1_000_000, seed=0), generated(50_000, seed=1)
    before = memory("VmRSS")
    learner(test, test)
    outcome = learner(train, test)
    return outcome, memory("VmHWM") - before


def main() -> None:
    parts = {part.__name__: part for part in (adult, rare, pheromone, threads, million)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="CSV files with index.json")
    parser.add_argument("--weka", type=Path, help="a folder of Weka's jar files, to run JRip")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    SwarmRuleClassifier().fit(np.arange(40.0)[:, None], np.arange(40) > 9, np.linspace(1, 2, 40))
    for name in options.only:
        print(f"\n{name}")
        parts[name](options)


if __name__ == "__main__":
    main()
