"""Rules from partitioned data: memory, speed, traffic and accuracy. Needs Dask."""

import argparse
import pickle
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

from skswarm.distributed import rounds as pooled
from skswarm.rules import SwarmRuleClassifier, SwarmRuleRegressor

FILE_ROWS = 250_000


def table(n_rows: int, seed: int) -> pd.DataFrame:
    """Eighteen numbers and two texts. The class follows a noisy score of seven of them."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 18)).round(4)).add_prefix("x")
    for name, values in ("job", "abcdef"), ("town", "klmnopqrstuv"):
        X[name] = pd.Categorical.from_codes(rng.integers(len(values), size=n_rows), [*values])
    score = X.x0 + 2 * (X.x1 > 0.5) * (X.x2 < 0) - 0.7 * X.x3.abs() + X.job.isin([*"ab"])
    score += 1.5 * (X.x4 > 1) * (X.x5 > -1) + rng.normal(0, 0.5, n_rows)
    return X.assign(score=score, risk=pd.Categorical.from_codes(1 * (score > 1), ["good", "bad"]))


def frame(folder: Path, n_rows: int, target: str) -> dd.DataFrame:
    folder.mkdir(exist_ok=True)
    paths = [folder / f"{index:04}.parquet" for index in range(n_rows // FILE_ROWS)]
    for index, path in enumerate(paths):
        if not path.exists():
            table(FILE_ROWS, index).to_parquet(path)
    whole = dd.read_parquet(list(map(str, paths)))
    return whole.drop(columns="score" if target == "risk" else "risk")


@contextmanager
def cluster(n_workers: int) -> Iterator[Client]:
    options = {"threads_per_worker": 1, "memory_limit": "1.5GB", "dashboard_address": None}
    with (
        LocalCluster(n_workers=n_workers, host="127.0.0.1", **options) as local,
        Client(local) as client,
    ):
        yield client


@contextmanager
def metered() -> Iterator[list[tuple[float, int, int]]]:
    """Each round's seconds, and the bytes that the coordinator sends and receives."""
    rounds, run = [], pooled.DaskPartitions._round

    def timed(self: pooled.DaskPartitions, steps: tuple) -> object:
        started = time.perf_counter()
        answer = run(self, steps)
        rounds.append(
            (time.perf_counter() - started, *(len(pickle.dumps(x)) for x in (steps, answer)))
        )
        return answer

    pooled.DaskPartitions._round = timed
    try:
        yield rounds
    finally:
        pooled.DaskPartitions._round = run


def peak_gb() -> float:
    [line] = [x for x in Path("/proc/self/status").read_text().splitlines() if "VmHWM" in x]
    return int(line.split()[1]) / 1e6


def scale(folder: Path, n_rows: int, workers: list[int], target: str, in_memory: bool) -> None:
    kind = SwarmRuleClassifier if target == "risk" else SwarmRuleRegressor
    data, test = frame(folder, n_rows, target), table(1_000_000, 10**6)
    names, models = [name for name in data.columns if name != target], []

    def told(model: object) -> str:
        score = model.score(test[names], test[target])
        return f"score {score:.4f}, {model.rules_.n_conditions} conditions"

    for n_workers in workers:
        with cluster(n_workers) as client:
            kind(max_iter=1).fit(data.partitions[:2], target)  # loads the kernels
            addresses, started = set(client.nthreads()), time.perf_counter()
            with metered() as rounds:
                models.append(kind(random_state=0).fit(data, target))
            seconds = time.perf_counter() - started
            print(
                f"{n_rows:,} rows, {n_workers} workers: {seconds:.0f} s, {told(models[-1])}; "
                f"peak {max(client.run(peak_gb).values()):.2f} GB a worker, "
                f"{len(addresses - set(client.nthreads()))} restarted"
            )
        print(
            "  rounds (s, kB out, kB in):",
            *(f"{s:.1f}/{o // 1000}/{i // 1000}" for s, o, i in rounds),
            flush=True,
        )
    print("the same model:", all(model.rules_ == models[0].rules_ for model in models))
    if in_memory:
        whole = data.compute()
        print("in memory:", told(kind(random_state=0).fit(whole[names], whole[target])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = parser.add_subparsers(required=True)
    part = parts.add_parser("scale", help="generated Parquet files, on workers of 1.5 GB (Linux)")
    part.add_argument("--data", dest="folder", type=Path, required=True, help="they are kept here")
    part.add_argument("--rows", dest="n_rows", type=int, default=30_000_000)
    part.add_argument("--workers", type=int, nargs="+", default=[2])
    part.add_argument("--target", choices=["risk", "score"], default="risk")
    part.add_argument("--in-memory", action="store_true", help="also fit the whole table")
    part.set_defaults(run=scale)
    options = vars(parser.parse_args())
    options.pop("run")(**options)


if __name__ == "__main__":
    main()
