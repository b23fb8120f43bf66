"""Each command's CPU time and peak memory at a usual size, and at ten times it (Linux).

The refusals run under a cap on memory and time. Run the script twice if kernels must compile.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

USUAL = {"rows": 2_000, "columns": 20, "categories": 10, "classes": 3}
FITS = {
    "rules": "rules data.csv --target y -o rules.json --report page.html --jobs 1",
    "predict rules": "predict rules.json data.csv -o out.csv",
    "map": "map data.csv --label y -o map.json --report page.html --jobs 1",
    "predict map": "predict map.json data.csv -o out.csv",
    "network": "network data.csv --report page.html --jobs 1",
    "associate": "associate data.csv --report page.html --jobs 1",
    "compare": "compare data.csv --target y --method swarm --method tree --folds 3 "
    "--report page.html --jobs 1",
}
CAP_BYTES, CAP_SECONDS = 2 * 2**30, 20


def write_table(rows: int, columns: int, categories: int, classes: int) -> None:
    """A quarter of the columns are nominal. Eight numbers and two of those depend on the class."""
    rng = np.random.default_rng(0)
    y, n_nominal = rng.integers(classes, size=rows), columns // 4
    values = rng.normal(size=(rows, columns - n_nominal))
    values[:, :8] += rng.normal(scale=2, size=(classes, 8))[y]
    codes = rng.integers(categories, size=(rows, n_nominal))
    codes[:, :2] = (codes[:, :2] // 2 + y[:, None]) % categories
    table = pd.DataFrame(values.round(3)).add_prefix("x")
    table = table.join(("c" + pd.DataFrame(codes).astype(str)).add_prefix("n"))
    table.assign(y=[f"class{label}" for label in y]).to_csv("data.csv", index=False)


def write_rules(n_rules: int) -> None:
    lines = (
        f"IF x0 > {k / n_rules} AND x1 < {k % 7} AND n2 in {{c1, c{k % 8 + 2}}} THEN class{k % 3}\n"
        for k in range(n_rules)
    )
    Path("rules.txt").write_text("".join(lines) + "ELSE class0\n")


def measure(line: str, capped: bool = False) -> str:
    """The figures of one run. A capped run must be refused."""

    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (CAP_SECONDS, CAP_SECONDS))

    with Path("errors.txt").open("w") as errors:
        process = subprocess.Popen(
            [sys.executable, "-m", "skswarm", *line.split()],
            stdout=subprocess.DEVNULL,
            stderr=errors,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            preexec_fn=cap if capped else None,
        )
        _, status, usage = os.wait4(process.pid, 0)
    last = Path("errors.txt").read_text().rpartition("Error: ")[2].partition("\n")[0]
    if os.waitstatus_to_exitcode(status) != capped or (capped and "limit" not in last):
        raise SystemExit(f"skswarm {line} ended with status {status}: {last}")
    figures = f"{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss / 1024:.0f} MB"
    return f"{figures}  {last}" if capped else figures


def tables() -> Iterator[tuple[str, str]]:
    for axis in (None, *USUAL):
        write_table(**{name: size * (10 if name == axis else 1) for name, size in USUAL.items()})
        for name, line in FITS.items():
            yield f"{name}, {f'10 × {axis}' if axis else 'usual'}", measure(line)


def grids() -> Iterator[tuple[str, str]]:
    write_table(**USUAL)
    numeric = "".join(f" --ignore n{k}" for k in range(USUAL["columns"] // 4))
    for method, shapes in {"swarm": ("100,100", "316,316"), "esom": ("50,80", "160,250")}.items():
        for shape in shapes:
            line = f"{FITS['map']} --method {method} --set grid_shape=({shape}){numeric}"
            yield f"{method} on {shape}", measure(line)


def matrices() -> Iterator[tuple[str, str]]:
    for n_rows in 500, 1_581, 5_000:  # ten times the cells, and ten times the rows
        write_table(**USUAL | {"rows": n_rows})
        distances = squareform(pdist(pd.read_csv("data.csv").select_dtypes("number")))
        np.savetxt("matrix.csv", distances, "%.3f", ",")
        line = "map matrix.csv --dissimilarities -o map.json --report page.html --jobs 1"
        yield f"map, a matrix of {n_rows:,} rows", measure(line)


def rule_files() -> Iterator[tuple[str, str]]:
    write_table(**USUAL)
    for n_rules in 500, 5_000:
        write_rules(n_rules)
        for line in (
            "rules data.csv --target y --score rules.txt -o rules.json",
            "predict rules.json data.csv -o out.csv",
            "show rules.json --format sql",
        ):
            figures = measure(line)
            size = Path("rules.json").stat().st_size / 1e6
            yield f"{line.split()[0]}, {n_rules:,} rules in {size:.1f} MB", figures


def refusals() -> Iterator[tuple[str, str]]:
    def refused(what: str, line: str) -> tuple[str, str]:
        return what, measure(line, capped=True)

    write_table(**USUAL | {"rows": 20, "columns": 20_001})
    yield refused("columns", FITS["rules"])
    write_table(**USUAL | {"rows": 50, "columns": 1_001})
    yield refused("a network's columns", FITS["network"])
    write_table(**USUAL | {"rows": 50, "columns": 1_400})
    yield refused("associations' columns", FITS["associate"])
    write_table(**USUAL | {"rows": 20_000, "classes": 2_100})
    yield refused("classes", FITS["rules"])
    write_table(**USUAL)
    yield refused("grid", f"{FITS['map']} --set grid_shape=(100000,100000)")
    write_rules(10_001)
    yield refused("rule text", "rules data.csv --target y --score rules.txt")
    Path("deep.json").write_text("[" * 10**7)
    yield refused("a model's nesting", "show deep.json")
    with Path("huge").open("wb") as file:
        file.truncate(8 * 2**30)
    yield refused("a model's size", "show huge")
    yield refused("a rule file's size", "rules data.csv --target y --score huge")


def main() -> None:
    parts = {part.__name__: part for part in (tables, grids, matrices, rule_files, refusals)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    chosen = parser.parse_args().parts
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in chosen:
            for what, figures in parts[name]():
                print(f"{what:36} {figures}", flush=True)


if __name__ == "__main__":
    main()
