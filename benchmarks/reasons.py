"""`skswarm predict --reasons 4` against plain `predict`, in CPU time, on generated loans."""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import skswarm
from skswarm.datasets import make_credit
from skswarm.rules import Scorecard, SwarmRuleClassifier, SwarmScorecardClassifier

N_TRAINING_ROWS = 20_000


def cpu_seconds(*arguments: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "skswarm", *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare(name: str, model: object, rows: pl.DataFrame, repeats: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        data, saved, output = (Path(folder, file) for file in ("new.csv", "model.json", "out.csv"))
        rows.write_csv(data)
        skswarm.save(model, saved)
        job = "predict", saved, data, "--output", output
        pairs = [(cpu_seconds(*job), cpu_seconds(*job, "--reasons", 4)) for _ in range(repeats)]
    plain, explained = np.median(pairs, axis=0)
    print(f"{name}: {plain:.2f} s; with 4 reasons {explained:.2f} s; {explained / plain:.2f} x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    loans = pl.DataFrame(make_credit(N_TRAINING_ROWS, random_state=0)).drop("id")
    # Each column is drawn apart, and the amounts are stirred, so that few rows share their reasons.
    rng = np.random.default_rng(0)
    new = pl.DataFrame([cells[rng.integers(len(loans), size=options.rows)] for cells in loans])
    stir = pl.Series(rng.uniform(0.95, 1.05, options.rows))
    new = new.with_columns(
        (pl.col("income", "amount") * stir).round(2), (pl.col("debt_ratio") * stir).round(6)
    )
    for learner in (SwarmRuleClassifier, SwarmScorecardClassifier):
        fitted = learner(random_state=0, n_resamples=0, max_iter=10)
        fitted.fit(loans.drop("outcome"), loans["outcome"])
        name = f"{learner.__name__}, {fitted.rules_.n_conditions} conditions"
        compare(name, fitted, new, options.repeats)

    noise = pl.DataFrame(rng.normal(size=(options.rows, 10)), [f"x{i}" for i in range(10)])
    slopes = [f"{name}, for each 1 from -3 to 3  +{3 + i}" for i, name in enumerate(noise.columns)]
    odds = "ODDS of 1 against 0 are 1 to 1 at 0 points, and double every 10 points"
    card = Scorecard.parse("\n".join([*slopes, odds]), noise, np.arange(options.rows) % 2)
    compare("Ten slopes, on numbers that never repeat", card, noise, options.repeats)


if __name__ == "__main__":
    main()
