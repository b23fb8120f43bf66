"""ACOB and ACOE against the true networks and other libraries' searches, all under BDeu."""

import argparse
import gc
import gzip
import re
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyagrum as gum
from rounds import measured_rounds
from scipy.special import gammaln

from skswarm.bayes import ACOB, ACOE
from skswarm.bayes.search.graphs import equivalence_class

Edges = list[tuple[str, str]]
SAMPLED = ("child", "insurance", "alarm", "hailfinder", "win95pts")
# No default was tuned on these.
HELD_OUT = ("asia", "barley", "mildew")


def plain_states(listed: re.Match) -> str:
    return ", ".join("s" + state.strip().encode().hex() for state in listed[0].split(","))


def true_network(folder: Path, name: str) -> gum.BayesNet:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "network.bif")
        text = gzip.decompress((folder / f"{name}.bif.gz").read_bytes()).decode()
        # pyAgrum reads only states that are plain words.
        path.write_text(re.sub(r"(?<=\{)[^{};]*(?=\};)|(?<=\n  \()[^)]*", plain_states, text))
        return gum.loadBN(str(path))


def edges_of(network: gum.BayesNet) -> Edges:
    return [(network.variable(x).name(), network.variable(y).name()) for x, y in network.arcs()]


def draw(network: gum.BayesNet, n_rows: int, seed: int) -> pd.DataFrame:
    rng, codes = np.random.default_rng(seed), {}
    for node in network.topologicalOrder():
        table = network.cpt(node)
        child, *parents = table.names
        chances = table.toarray()[tuple(codes[parent] for parent in reversed(parents))]
        codes[child] = (chances.cumsum(-1)[..., :-1] <= rng.random((n_rows, 1))).sum(axis=1)
    return pd.DataFrame(codes).astype(str).astype("category")


def given_sample(folder: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(folder / f"{name}_5000.csv.gz", dtype="category", keep_default_na=False)


def bdeu(X: pd.DataFrame, edges: Edges, children: Iterable[str] | None = None) -> float:
    """With an equivalent sample size of 1. It shares no code with the learners."""
    total, n_states = 0.0, X.nunique().astype(float)
    for child in X if children is None else children:
        parents = [x for x, y in edges if y == child]
        for columns, sign in ([*parents, child], 1), (parents, -1):
            counts = X.groupby(columns).size().to_numpy() if columns else len(X)
            prior = 1 / n_states[columns].prod()
            total += sign * np.sum(gammaln(counts + prior) - gammaln(prior))
    return total


def distance(X: pd.DataFrame, one: Edges, other: Edges) -> int:
    """The structural Hamming distance between two DAGs' equivalence classes."""
    graphs = np.zeros((2, X.shape[1], X.shape[1]), bool)
    for graph, edges in zip(graphs, (one, other), strict=True):
        for x, y in edges:
            graph[X.columns.get_loc(x), X.columns.get_loc(y)] = True
    differs = equivalence_class(graphs[0]) != equivalence_class(graphs[1])
    return int(np.triu(differs | differs.T).sum())


def ours(kind: type, X: pd.DataFrame, seed: int = 0, **settings: int) -> Edges:
    return kind(random_state=seed, **{"n_resamples": 0, **settings}).fit(X).edges_


def as_words(X: pd.DataFrame) -> pd.DataFrame:
    """pyAgrum would take some states for numbers."""
    return X.astype(str).radd("s")


def tabu(X: pd.DataFrame, n_threads: int) -> Edges:
    learner = gum.BNLearner(X)
    learner.setNumberOfThreads(n_threads)
    learner.useScoreBDeu()
    learner.useNoPrior()
    learner.useLocalSearchWithTabuList()
    if max(map(learner.domainSize, X)) > 20:
        learner.setMaxIndegree(2)  # or its tables take gigabytes
    return [(learner.nameFromId(x), learner.nameFromId(y)) for x, y in learner.learnDAG().arcs()]


def pgmpy_climbing(X: pd.DataFrame) -> Edges:
    from pgmpy.estimators import BDeu, HillClimbSearch

    score = BDeu(X, equivalent_sample_size=1)
    return list(HillClimbSearch(X).estimate(score, show_progress=False).edges())


def measured(X: pd.DataFrame, truth: Edges, learn: Callable[[], Edges]) -> dict[str, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    edges = learn()
    times = {"s": time.perf_counter() - wall, "cpu": time.process_time() - cpu}
    changed = {y for _, y in set(edges) ^ set(truth)}
    gain = bdeu(X, edges, changed) - bdeu(X, truth, changed)
    return {"gain": gain, "SHD": distance(X, edges, truth), **times}


def samples(folder: Path, fresh: bool) -> Iterator[tuple[str, pd.DataFrame, Edges]]:
    for name in SAMPLED + HELD_OUT * fresh:
        network = true_network(folder, name)
        X = draw(network, 5000, seed=1) if fresh else given_sample(folder, name)
        yield name, X, edges_of(network)


def quality(
    folder: Path, fresh: bool, n_seeds: int, n_threads: int, ablation: bool, pgmpy: bool
) -> None:
    """Each score is given less the true network's."""
    variants = {"": {}}
    if ablation:
        variants |= {", n_rebuilds=0": {"n_rebuilds": 0}, ", n_ants=1": {"n_ants": 1}}
    for name, X, truth in samples(folder, fresh):
        gc.freeze()  # or a pause to search the libraries' objects would fall on either side
        learners = {"pyAgrum tabu": [partial(tabu, as_words(X), n_threads)] * min(n_seeds, 3)}
        if pgmpy:
            learners["pgmpy climbing"] = [partial(pgmpy_climbing, X)]
        for kind in ACOB, ACOE:
            ours(kind, X, max_iter=1)  # compiles
            for suffix, settings in variants.items():
                fit = partial(ours, kind, X, n_jobs=n_threads, **settings)
                learners[kind.__name__ + suffix] = [partial(fit, seed) for seed in range(n_seeds)]
        resamples = {"n_resamples": ACOB().n_resamples, "n_jobs": n_threads}
        learners["ACOB, confidence"] = [partial(ours, ACOB, X, **resamples)]
        for label, runs in learners.items():
            table = pd.DataFrame([measured(X, truth, run) for run in runs])
            print(
                f"{name:11}{label:19} score {table.gain.median():+9.1f}, "
                f"worst {table.gain.min():+9.1f}; SHD {table.SHD.median():3.0f}, "
                f"worst {table.SHD.max():3}; {table.s.median():6.2f} s, "
                f"{table.cpu.median():6.2f} s of CPU",
                flush=True,
            )


def rows(folder: Path) -> None:
    network = true_network(folder, "alarm")
    for kind in ACOB, ACOE:
        ours(kind, draw(network, 100, 0), max_iter=1)  # compiles
        for n_rows in 50_000, 500_000:
            X = draw(network, n_rows, 0)
            result = measured(X, edges_of(network), partial(ours, kind, X))
            print(kind.__name__, f"{n_rows:,} rows:", {k: round(v, 2) for k, v in result.items()})


def partitions(
    folder: Path, name: str, n_rows: int, learner: str, max_iter: int, memory: bool
) -> None:
    """Scores are given less the true network's, in all rows."""
    network, kind = true_network(folder, name), {"ACOB": ACOB, "ACOE": ACOE}[learner]
    X, truth = draw(network, n_rows, 0), edges_of(network)
    frame, true_score = dd.from_pandas(X, chunksize=250_000), bdeu(X, truth)
    ours(kind, X[:100], max_iter=1)  # compiles
    print(f"{name}: {n_rows:,} rows, of which {n_rows - X.duplicated().sum():,} are distinct")
    for label, data in [("Dask", frame), *[("in memory", X)] * memory]:
        with measured_rounds() as cost:
            model = kind(max_iter=max_iter, n_resamples=0, random_state=0, n_jobs=1).fit(data)
        score = bdeu(X, model.edges_)
        print(
            f"{learner}, {label}: score {score - true_score:+.1f}, SHD "
            f"{distance(X, model.edges_, truth)}, score_ off by {model.score_ - score:.1g}; {cost}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data",
        dest="folder",
        type=Path,
        required=True,
        help="bnlearn's networks as NAME.bif.gz, with samples as NAME_5000.csv.gz",
    )
    parts = parser.add_subparsers(required=True)
    part = parts.add_parser("quality", help="score, distance from the true class and time")
    part.add_argument("--fresh", action="store_true", help="new samples, and held-out networks")
    part.add_argument("--seeds", dest="n_seeds", type=int, default=5)
    part.add_argument("--threads", dest="n_threads", type=int, default=1, help="for each side")
    part.add_argument("--ablation", action="store_true")
    part.add_argument("--pgmpy", action="store_true", help="needs pgmpy, and minutes")
    part.set_defaults(run=quality)
    parts.add_parser("rows", help="alarm with 50,000 and 500,000 rows").set_defaults(run=rows)
    part = parts.add_parser("partitions", help="a Dask frame against the same rows in memory")
    part.add_argument("--network", dest="name", default="alarm")
    part.add_argument("--rows", dest="n_rows", type=int, default=3_000_000)
    part.add_argument("--learner", choices=["ACOB", "ACOE"], default="ACOB")
    part.add_argument("--iterations", dest="max_iter", type=int, default=100)
    part.add_argument("--no-memory", dest="memory", action="store_false")
    part.set_defaults(run=partitions)
    options = vars(parser.parse_args())
    options.pop("run")(**options)


if __name__ == "__main__":
    main()
