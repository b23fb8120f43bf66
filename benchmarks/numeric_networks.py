"""ACOB and ACOE on tables with numbers, against bnlearn's tabu search and causal-learn's BOSS."""

import argparse
import contextlib
import hashlib
import io
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from skswarm.bayes import ACOB, ACOE
from skswarm.bayes.search.graphs import equivalence_class

Case = tuple[str, pd.DataFrame, np.ndarray]  # the true graph is a matrix [parent, child]
KINDS = (
    *("linear", "mixed", "skewed", "noisy", "curved", "logistic", "blanks", "outliers"),
    *("irregular", "weak"),
)
MIXED = ("mixed", "logistic", "irregular", "weak")
TEST_SETS = {
    "gaussian.test": "AC BC BD AF DF EF GF",
    "clgaussian.test": "AD HD BF CF BE DE AG DG EG FG",
}
CURVES = (np.square, np.abs, lambda x: np.sin(2 * x), lambda x: np.tanh(2 * x), lambda x: x)
IRREGULAR = (
    lambda numbers, cells, noise: 2 * np.logaddexp(0, numbers[0]) * noise,
    lambda numbers, cells, noise: 2 * np.tanh(numbers[0]) * np.sign(noise),
    lambda numbers, cells, noise: 2 * np.sin(2 * numbers[0] + 2 * cells),
    lambda numbers, cells, noise: 3 * (numbers > 0).all(axis=0),
    lambda numbers, cells, noise: 2 * np.sin(2 * numbers.sum(axis=0)),
)
TABU = """
library(bnlearn); files <- commandArgs(TRUE)
X <- read.csv(files[1], stringsAsFactors = TRUE)
seconds <- system.time(found <- tabu(X))[["user.self"]]
write(c(seconds, t(amat(found))), files[2])
"""


def generated(kind: str, n_columns: int, n_rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """A random graph of 1.5 edges a column, in which none has more than four parents.

    linear    normal noise
    mixed     conditional linear Gaussian, with a third categories: bnlearn's own model
    skewed    linear, and then each column is bent by a rising function
    noisy     linear, with skewed or long-tailed noise
    curved    sums of curves, of which three in five are not monotone
    logistic  mixed, with sharp categories that depend on numbers
    blanks    linear, with a tenth of the cells missing
    outliers  linear, with a hundredth of the cells replaced by errors
    irregular logistic, but half of the numbers follow their parents as no regression of ours does
    weak      logistic, with a third of the slopes between numbers thirty times smaller
    """
    rng = np.random.default_rng([seed, n_columns, n_rows, KINDS.index(kind)])
    is_category = (rng.random(n_columns) < 1 / 3) & (kind in MIXED)
    possible = np.triu(np.ones((n_columns, n_columns), bool), 1)
    if kind == "mixed":
        possible &= is_category[:, None] | ~is_category
    arcs = possible & (rng.random(possible.shape) < 1.5 * n_columns / possible.sum())
    arcs &= arcs.cumsum(axis=0) <= 4
    sizes, values = rng.integers(2, 5, n_columns), np.zeros((n_columns, n_rows))

    def slopes(*shape: int) -> np.ndarray:
        return rng.uniform(0.4, 1.2, shape) * rng.choice([-1, 1], shape)

    for y in range(n_columns):
        cells, n_cells = np.zeros(n_rows, int), 1
        for x in np.flatnonzero(arcs[:, y] & is_category):
            cells, n_cells = cells * sizes[x] + values[x].astype(int), n_cells * sizes[x]
        numbers = values[arcs[:, y] & ~is_category]
        if is_category[y]:
            odds = np.log(rng.dirichlet(np.ones(sizes[y]), n_cells))[cells]
            odds += numbers.T @ rng.normal(0, 2, (len(numbers), sizes[y]))
            values[y] = (odds + rng.gumbel(size=odds.shape)).argmax(axis=1)
            continue
        noise = rng.normal(size=n_rows)
        if kind == "noisy":
            shapes = rng.exponential(size=n_rows), rng.standard_t(3, n_rows), np.exp(noise)
            noise = shapes[y % 3] / shapes[y % 3].std()
        if kind == "curved" and len(numbers):
            numbers = np.array([CURVES[rng.integers(len(CURVES))](x) for x in numbers])
            numbers /= numbers.std(axis=1, keepdims=True)
        if kind == "weak":
            numbers = numbers / np.where(rng.random((len(numbers), 1)) < 1 / 3, 30, 1)
        own = (slopes(n_cells, len(numbers))[cells] * numbers.T).sum(axis=1)
        own += rng.normal(size=n_cells)[cells] + rng.uniform(0.4, 1, n_cells)[cells] * noise
        if kind == "irregular" and len(numbers) and rng.random() < 0.5:
            own = own + IRREGULAR[rng.integers(len(IRREGULAR))](numbers, cells, noise)
        values[y] = (own - own.mean()) / own.std()
    if kind == "skewed":
        bends = np.exp, np.sinh, lambda x: np.exp(1.5 * x), lambda x: np.logaddexp(0, 2 * x)
        values = np.array([bends[y % 4](own) for y, own in enumerate(values)])
    if kind == "blanks":
        values[rng.random(values.shape) < 0.1] = np.nan
    if kind == "outliers":
        values = np.where(rng.random(values.shape) < 0.01, rng.normal(0, 30, values.shape), values)
    order = rng.permutation(n_columns)
    columns = {
        f"v{place}": [f"s{k:.0f}" for k in values[y]] if is_category[y] else values[y]
        for place, y in enumerate(order)
    }
    return pd.DataFrame(columns), arcs[np.ix_(order, order)]


def matrix(X: pd.DataFrame, edges: list) -> np.ndarray:
    arcs = np.zeros((X.shape[1], X.shape[1]), bool)
    for x, y in edges:
        arcs[X.columns.get_loc(x), X.columns.get_loc(y)] = True
    return arcs


def test_sets(rscript: Path) -> Iterator[Case]:
    for name, edges in TEST_SETS.items():
        program = f"write.csv(bnlearn::{name}, stdout(), row.names = FALSE)"
        text = subprocess.run([rscript, "-e", program], capture_output=True, check=True).stdout
        X = pd.read_csv(io.BytesIO(text))
        yield name, X, matrix(X, edges.split())


def tabu(X: pd.DataFrame, rscript: Path, cache: Path | None) -> tuple[np.ndarray, float]:
    """With its default score, BIC. It takes no blanks, so they get their column's mean."""
    text = X.fillna(X.mean(numeric_only=True)).to_csv(index=False)
    with tempfile.TemporaryDirectory() as scratch:
        result = Path(cache or scratch, hashlib.sha256(text.encode()).hexdigest())
        if not result.exists():
            (data := Path(scratch, "table.csv")).write_text(text)
            subprocess.run([rscript, "-e", TABU.strip(), data, result], check=True)
        seconds, *cells = map(float, result.read_text().split())
    return equivalence_class(np.reshape(cells, (X.shape[1], -1)) > 0), seconds


def boss(X: pd.DataFrame) -> tuple[np.ndarray, float]:
    from causallearn.search.PermutationBased.BOSS import boss as search

    started = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        marks = search(X.fillna(X.mean()).to_numpy(), verbose=False).graph
    return marks == -1, time.process_time() - started


def ours(kind: type, X: pd.DataFrame, **settings: object) -> tuple[np.ndarray, float]:
    started = time.process_time()
    model = kind(random_state=0, n_jobs=1, **settings).fit(X)
    return equivalence_class(matrix(X, model.edges_)), time.process_time() - started


def errors(found: np.ndarray, arcs: np.ndarray) -> tuple[int, int, int]:
    """False links, missed links, and the structural Hamming distance between the classes."""
    links, true_links, differs = found | found.T, arcs | arcs.T, found != equivalence_class(arcs)
    counts = links & ~true_links, true_links & ~links, differs | differs.T
    false, missed, distance = (int(each.sum()) // 2 for each in counts)
    return false, missed, distance


def gaussian_bic(X: pd.DataFrame, graph: np.ndarray) -> float:
    """Of a class, by taking sinks from it. It shares no code with the learners."""
    covariances, graph, total = np.cov(X.T, bias=True), graph.copy(), 0.0
    left = set(range(len(graph)))
    while left:
        linked = graph | graph.T | np.eye(len(graph), dtype=bool)
        y = next(
            y
            for y in left
            if not (graph[y] & ~graph[:, y]).any() and linked[np.ix_(graph[y], graph[:, y])].all()
        )
        family = [*np.flatnonzero(graph[:, y]), y]
        variance = 1 / np.linalg.inv(covariances[np.ix_(family, family)])[-1, -1]
        total -= (len(X) * np.log(variance) + len(family) * np.log(len(X))) / 2
        graph[y], graph[:, y] = False, False
        left.remove(y)
    return total


def compare(cases: list[Case], options: argparse.Namespace) -> None:
    """Sums over the cases."""
    name, first, _ = cases[0]
    learners = {"ACOB": lambda X: ours(ACOB, X, n_resamples=options.resamples)}
    if options.acoe:
        learners["ACOE"] = lambda X: ours(ACOE, X, n_resamples=options.resamples)
    if options.bins:
        learners["bins"] = lambda X: ours(ACOB, X, n_resamples=0, scoring="bdeu")
    if options.rscript:
        learners["tabu"] = lambda X: tabu(X, options.rscript, options.cache)
    are_numbers = all(X.select_dtypes("number").shape == X.shape for _, X, _ in cases)
    if are_numbers and first.shape[1] <= options.boss:
        learners["BOSS"] = boss
    line = f"{name:22}{sum(arcs.sum() for *_, arcs in cases):4} edges"
    for label, learn in learners.items():
        runs = [(X, arcs, *learn(X)) for _, X, arcs in cases]
        false, missed, distance = np.sum(
            [errors(found, arcs) for _, arcs, found, _ in runs], axis=0
        )
        line += f" | {label} +{false} -{missed} SHD {distance}, {sum(r[3] for r in runs):.1f} s"
        if name.startswith("linear") and label != "BOSS":
            gain = sum(
                gaussian_bic(X, found) - gaussian_bic(X, equivalence_class(arcs))
                for X, arcs, found, _ in runs
            )
            line += f", BIC {gain:+.0f}"
    print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", type=Path, help="an Rscript that has bnlearn")
    parser.add_argument("--cache", type=Path, help="a folder that keeps bnlearn's results")
    parser.add_argument("--kinds", nargs="*", choices=KINDS, default=KINDS[:-1])
    parser.add_argument("--sizes", nargs="+", default=["20x1000", "50x2000"], help="COLUMNSxROWS")
    parser.add_argument("--seeds", nargs="+", type=int, default=[11, 12], help="0 to 9 tuned it")
    parser.add_argument("--boss", type=int, default=0, help="BOSS takes up to so many columns")
    parser.add_argument("--resamples", type=int, default=0)
    parser.add_argument("--acoe", action="store_true")
    parser.add_argument("--bins", action="store_true", help='also scoring="bdeu"')
    parser.add_argument("--test-sets", action="store_true", help="bnlearn's two")
    options = parser.parse_args()
    for kind in ACOB, ACOE:
        ours(kind, generated("logistic", 8, 100, 0)[0], n_resamples=2)  # compiles
    print("False (+) and missed (-) links, CPU seconds, and BIC less the true graph's")
    for case in test_sets(options.rscript) if options.test_sets else ():
        compare([case], options)
    for size in options.sizes:
        n_columns, n_rows = map(int, size.split("x"))
        for kind in options.kinds:
            tables = [generated(kind, n_columns, n_rows, seed) for seed in options.seeds]
            compare([(f"{kind} {size}", *table) for table in tables], options)


if __name__ == "__main__":
    main()
