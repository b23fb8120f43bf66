"""skswarm compile: build the default methods' kernels ahead of time, by running small jobs."""

import os
import shlex
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from skswarm.cli.shared.arguments import options as shared
from skswarm.cli.shared.console import print_result, progress_bar

_QUICK = "--set max_iter=2"
_LIBRARY = """
from sklearn.datasets import load_iris
from skswarm.models import SwarmFeatureSelector, SwarmMLPClassifier
from skswarm.optimize import minimize, solve_tsp
X, y = load_iris(return_X_y=True)
SwarmMLPClassifier(max_iter=2).fit(X, y).predict(X)
SwarmFeatureSelector(max_iter=2).fit(X, y)
minimize(sum, [(0, 1)] * 2, max_evals=100)
solve_tsp(abs(X[:20, :1] - X[:20, 0]), max_evals=100)
"""
# Each list shares its kernels, and so runs in order. The slowest come first. Uneven weights send a
# search to a sample, as a large table does.
_JOBS = [
    [
        f"rules loans.csv --target outcome {_QUICK} --stream rules.json",
        f"rules loans.csv --target outcome {_QUICK} --stream rules.json --report rules.html",
        f"rules loans.csv --target purpose {_QUICK} --weight debt_ratio",
        f"rules loans.csv --target age {_QUICK}",
        f"rules loans.csv --target age {_QUICK} --linear --weight debt_ratio",
    ],
    [
        f"scorecard loans.csv --target outcome {_QUICK}",
        f"scorecard loans.csv --target outcome {_QUICK} --set max_conditions=2",  # a full card
        f"scorecard loans.csv --target purpose {_QUICK} --weight debt_ratio",
        f"scorecard loans.csv --target age {_QUICK} --weight debt_ratio",
    ],
    [
        f"network loans.csv {_QUICK} -o network.json",
        "predict network.json loans.csv",
    ],
    [
        "map loans.csv --stream map.json",
        "map loans.csv --stream map.json",
        "map points.csv --label group -o points.json --report map.html",
        "predict points.json points.csv",
    ],
    [f"associate loans.csv {_QUICK}"],
    [f"sequences log.csv {_QUICK} --max-steps 1"],
]


def compile_(jobs: shared.Jobs = -1) -> None:
    """Compile the default methods now, so that no first run waits, as in a container's image."""
    from skswarm.core.jit.threads import thread_map

    folder = _writable_cache()
    commands = [[["-m", "skswarm", *shlex.split(line)] for line in lines] for lines in _JOBS]
    commands.append([["-c", _LIBRARY]])
    with TemporaryDirectory(prefix="skswarm-") as scratch:
        _write_tables(Path(scratch))
        with thread_map(jobs) as map_, progress_bar("Compiling") as advance:
            for done, _ in enumerate(map_(partial(_run, scratch), commands), start=1):
                advance(done, len(commands))
    print_result([f"The kernels are in {folder}\n"])


def _writable_cache() -> Path:
    from skswarm.core.jit.kernel_cache import cache_folders

    for folder in cache_folders():
        try:
            folder.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=folder).close()
        except OSError:
            continue
        return folder
    raise ValueError("No folder for the kernels can be written. Name one in NUMBA_CACHE_DIR.")


def _write_tables(folder: Path) -> None:
    import csv

    from sklearn.datasets import make_blobs

    from skswarm.datasets import make_credit

    points, groups = make_blobs(400, 3, random_state=0)
    named = [
        dict(zip("xyz", point, strict=True), group=g)
        for point, g in zip(points, groups, strict=True)
    ]
    # Only a log with a rule of three events reaches all the tests.
    log = [{"case": n // 3, "event": event, "time": n} for n, event in enumerate("abcdbe" * 100)]
    tables = {"loans.csv": make_credit(600, random_state=0), "points.csv": named, "log.csv": log}
    for name, rows in tables.items():
        with (folder / name).open("w", newline="", encoding="utf-8") as handle:
            writer = csv.DictWriter(handle, rows[0])
            writer.writeheader()
            writer.writerows(rows)


def _run(folder: str, commands: list[list[str]]) -> None:
    """In processes of their own, since Numba compiles on one thread."""
    # The jobs run in another folder, where a relative path would mean something else.
    chosen = {n: os.path.abspath(v) for n, v in os.environ.items() if n == "NUMBA_CACHE_DIR" and v}
    for command in commands:
        done = subprocess.run(
            [sys.executable, *command],
            cwd=folder,
            env=os.environ | chosen,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            cause = done.stderr.strip().rpartition("\n")[2] or f"status {done.returncode}"
            raise ValueError(f"A job that compiles the kernels failed: {cause}")
