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
from skswarm.rules import SwarmRuleClassifier, SwarmScorecardClassifier

N_TRAINING_ROWS = 20_000


def cpu_seconds(*arguments: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "skswarm", *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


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
    with tempfile.TemporaryDirectory() as folder:
        data, model, output = (Path(folder, name) for name in ("new.csv", "model.json", "out.csv"))
        new.write_csv(data)
        for learner in (SwarmRuleClassifier, SwarmScorecardClassifier):
            fitted = learner(random_state=0, n_resamples=0, max_iter=10)
            skswarm.save(fitted.fit(loans.drop("outcome"), loans["outcome"]), model)
            job = "predict", model, data, "--output", output
            pairs = [
                (cpu_seconds(*job), cpu_seconds(*job, "--reasons", 4))
                for _ in range(options.repeats)
            ]
            plain, explained = np.median(pairs, axis=0)
            print(
                f"{learner.__name__}, {fitted.rules_.n_conditions} conditions: {plain:.2f} s; "
                f"with 4 reasons {explained:.2f} s; {explained / plain:.2f} x"
            )


if __name__ == "__main__":
    main()
