"""``monitor``: its false alarms, the faults that it names, and its time against ``predict``.

python benchmarks/monitoring.py alarms|faults|time
python benchmarks/monitoring.py tables --data FOLDER
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

import skswarm
from skswarm.core import as_table
from skswarm.datasets import make_credit
from skswarm.io.model_file.document import dumps, loads
from skswarm.report import monitor
from skswarm.rules import (
    CAntMiner,
    DriftWarning,
    SwarmRuleClassifier,
    SwarmRuleRegressor,
    SwarmScorecardClassifier,
    SwarmScorecardRegressor,
)

SIZES = 100, 1000, 10_000, 100_000
# A fit's random state is also its sample's. Stability changes no rule, and takes time.
QUICK = {"n_resamples": 0, "n_jobs": 1}
LEARNERS = {
    "card": (lambda seed: SwarmScorecardClassifier(random_state=seed, **QUICK), "outcome"),
    "list": (lambda seed: SwarmRuleClassifier(random_state=seed, **QUICK), "outcome"),
    "cAnt-Miner": (lambda seed: CAntMiner(random_state=seed, n_jobs=1), "outcome"),
    "card of a number": (
        lambda seed: SwarmScorecardRegressor(random_state=seed, **QUICK),
        "amount",
    ),
    "list of a number": (lambda seed: SwarmRuleRegressor(random_state=seed, **QUICK), "amount"),
}


def loans(n_rows: int, seed: int) -> pd.DataFrame:
    frame = pd.DataFrame(make_credit(n_rows, random_state=seed)).drop(columns="id")
    return frame.assign(customer_since=pd.to_datetime(frame.customer_since))


def fitted(name: str, rows: pd.DataFrame, seed: int):
    make, target = LEARNERS[name]
    return make(seed).fit(rows.drop(columns=target), rows[target])


def warns(model, rows) -> bool:
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always", DriftWarning)
        model.predict(rows)
    return any(each.category is DriftWarning for each in said)


def false_alarms(n_fits: int) -> None:
    """Training tables and new files are independent draws from one population of loans."""
    population, rng = loans(300_000, 0), np.random.default_rng(0)
    table, causes = as_table(population), Counter()
    print("Files with an alarm, by training rows (down) and new rows", *SIZES)
    for n_training in 100, 300, 4000:
        alarms, trials = Counter(), Counter()
        for name in LEARNERS:
            for seed in range(n_fits if n_training < 1000 else -(-n_fits // 3)):
                model = fitted(
                    name, population.sample(n_training, replace=True, random_state=rng), seed
                )
                for size, repeats in zip(SIZES, (8, 6, 3, 1), strict=True):
                    for _ in range(repeats):
                        found = monitor(model, table.take(rng.integers(len(table), size=size)))
                        alarms[size] += found.has_drift
                        trials[size] += 1
                        causes.update((name, n_training, a.name, a.cause) for a in found.alarms)
        print(f"{n_training:>6}", *(f"{alarms[size]:>3} of {trials[size]:<4}" for size in SIZES))
    print(causes.most_common())


def faults(rows: pd.DataFrame, model, rng):
    """Each fault in each used column: its cause, the column, and the spoiled rows."""
    for column in model.rules_.columns:
        name, cells = column.name, rows[column.name]
        yield "emptied", name, rows.assign(**{name: None})
        if column.kind == "numeric":
            yield "unit", name, rows.assign(**{name: cells * rng.choice([100, 1 / 100, 1 / 12])})
        if column.is_categorical:
            old = rng.choice(cells.dropna().unique())
            yield "renamed", name, rows.assign(**{name: cells.replace(old, f"new {old}")})
        else:
            yield (
                "shift",
                name,
                rows.assign(**{name: cells + rng.choice([-1, 1]) * cells.std() / 2}),
            )


def named_faults(n_fits: int) -> None:
    population, rng = loans(100_000, 1), np.random.default_rng(1)
    for n_training in 300, 4000:
        tried, found, named, warned = (Counter() for _ in range(4))
        for seed in range(n_fits):
            name = list(LEARNERS)[seed % len(LEARNERS)]
            model = fitted(name, population.sample(n_training, random_state=rng), seed)
            saved = loads(dumps(model))
            for cause, column, rows in faults(
                population.sample(2000, random_state=rng), model, rng
            ):
                alarms = [a for a in monitor(saved, rows).alarms if a.part == "column"]
                tried[cause] += 1
                found[cause] += column in {alarm.name for alarm in alarms}
                named[cause] += (column, cause) in {(alarm.name, alarm.cause) for alarm in alarms}
                warned[cause] += warns(saved.rules_, rows)
        for cause, n in tried.items():
            print(
                f"{n_training} training rows, {cause}: of {n}, {found[cause]} found, "
                f"{named[cause]} with that cause, {warned[cause]} warned of by predict"
            )


def real_tables(folder: Path) -> None:
    """A random part is learned from. The rest is monitored, and predicted in ordinary batches."""
    rng, totals = np.random.default_rng(0), Counter()
    for path in sorted(folder.glob("*.csv*")):
        rows = pd.read_csv(path, keep_default_na=False, na_values=[""]).sample(
            frac=1, random_state=0
        )
        target = "class" if "class" in rows else "target"
        rows = rows.astype(
            dict.fromkeys(rows.select_dtypes(exclude=["number", "bool"]), "category")
        )
        half = min(len(rows) // 2, 1000)
        training, rest = rows.iloc[:half], rows.iloc[half:]
        for name in ("card", "list"):
            learner = LEARNERS[name + " of a number" * (target == "target")][0](0)
            model = learner.fit(training.drop(columns=target), training[target]).rules_
            for new in rest, rest.iloc[:100]:
                found = monitor(model, new)
                totals.update(files=1, alarms=found.has_drift)
                for alarm in found.alarms:
                    print(path.name, name, alarm.message)
            batches = {"random": [rest.sample(n, random_state=rng) for n in (1, 10, 10, 30, 100)]}
            batches["segment"] = [
                part
                for column in model.columns
                if column.is_categorical
                for _, part in rest.groupby(column.name, observed=True)
            ]
            ordered = (
                rest.sort_values(c.name).dropna(subset=c.name)
                for c in model.columns
                if c.kind == "numeric"
            )
            batches["sorted tenth"] = [
                each.iloc[ends]
                for each in ordered
                for ends in (slice(len(each) // 10), slice(-(len(each) // 10) or -1, None))
            ]
            for kind, parts in batches.items():
                totals[f"{kind} batches"] += len(parts)
                totals[f"{kind} warned"] += sum(warns(model, part) for part in parts if len(part))
    print(dict(totals))


def cpu_seconds(*arguments: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        [sys.executable, "-m", "skswarm", *map(str, arguments)], check=True, capture_output=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def times(repeats: int) -> None:
    import duckdb

    from skswarm.rules import base

    rows = loans(100_000, 2).sample(1_000_000, replace=True, random_state=0)
    rows["income"] += np.random.default_rng(0).integers(
        100, size=len(rows)
    )  # so that scores differ
    with tempfile.TemporaryDirectory() as folder:
        data, model, output = (Path(folder, name) for name in ("new.csv", "model.json", "out.csv"))
        duckdb.from_df(rows).write_csv(str(data))
        for name in ("list", "card"):
            fitted(name, loans(300, 0), 0)  # loads the kernels
            profiled, spent = base.profiled, []

            def timed(*arguments, profiled=profiled, spent=spent):
                start, rules = time.process_time(), profiled(*arguments)
                spent.append(time.process_time() - start)
                return rules

            base.profiled, training, start = timed, loans(4000, 3), time.process_time()
            skswarm.save(learner := fitted(name, training, 0), model)
            base.profiled, whole = profiled, time.process_time() - start
            print(f"{name}: the profile takes {sum(spent):.3f} s of a fit's {whole:.2f} s")
            jobs = (
                ("predict", model, data, "-o", output),
                ("monitor", model, data, "--report", output),
            )
            plain, ours = np.median(
                [[cpu_seconds(*job) for job in jobs] for _ in range(repeats)], 0
            )
            print(f"{name}: predict {plain:.2f} s, monitor {ours:.2f} s, {ours / plain:.2f} x")
            for n_rows in 1000, 1_000_000:
                X, seconds = rows.iloc[:n_rows], []
                for rules in learner.rules_.with_profile(None), learner.rules_:
                    start = time.process_time()
                    for _ in range(n_runs := 3 if n_rows > 1000 else 50):
                        rules.predict(X)
                    seconds.append(1000 * (time.process_time() - start) / n_runs)
                print(f"{name}: {n_rows:,} rows, unchecked and checked: {np.round(seconds, 1)} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["alarms", "faults", "tables", "time"])
    parser.add_argument("--data", type=Path, help="a folder of tables, for `tables`")
    parser.add_argument("--repeats", type=int, help="fits of each learner, or timed runs")
    given = parser.parse_args()
    if given.part == "alarms":
        false_alarms(given.repeats or 9)
    elif given.part == "faults":
        named_faults(given.repeats or 10)
    elif given.part == "tables":
        real_tables(given.data or parser.error("tables needs --data"))
    else:
        times(given.repeats or 3)


if __name__ == "__main__":
    main()
