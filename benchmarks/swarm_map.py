"""SwarmMap's clusters, maps and speed against HDBSCAN, t-SNE and UMAP, and its ablations."""

import argparse
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import sparse
from sklearn.cluster import HDBSCAN
from sklearn.datasets import load_digits, load_wine, make_blobs
from sklearn.manifold import TSNE
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from skswarm.maps import SwarmMap
from skswarm.maps.graph import Graph
from skswarm.maps.items import EUCLIDEAN, Items
from skswarm.maps.landscape.passes import DIP, GAP, joined_below
from skswarm.maps.swarm.layout.territories import strays
from skswarm.maps.swarm.retrieval.clusters import find_clusters
from skswarm.metrics import continuity, trustworthiness

SEEDS = range(5)
# Sets of deric/clustering-benchmark. They were not tuned on, but showed a fault that was mended.
SEEN_ONCE = """
    2sp2glob 3MC aml28 blobs complex8 complex9 cure-t0-2000n-2D cure-t1-2000n-2D cure-t2-4k curves1
    curves2 donutcurves dpb dpc elliptical_10_2 elly-2d10c13s fourty gaussians1 longsquare pmf
    shapes sizes1 sizes2 sizes3 sizes4 sizes5 spiral st900 triangle1 triangle2 twenty xclara
""".split()  # noqa: SIM905
# Sets of gagolews/clustering-data-v1, which were first run when the method was final.
HELD_OUT = ["wut/*", "graves/*", "sipu/a[123]", "sipu/s[34]", "sipu/unbalance"]


def labelled(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    return table.iloc[:, :-1].to_numpy(float), pd.factorize(table.iloc[:, -1].astype(str))[0]


def read_arff(path: Path) -> pd.DataFrame:
    lines = [line.strip().lower() for line in path.read_text().splitlines()]
    return pd.read_csv(path, skiprows=lines.index("@data") + 1, header=None, comment="%")


def data_sets(data: Path, deric: Path | None = None, gagolewski: Path | None = None) -> dict:
    sets = {
        (group, path.stem): labelled(pd.read_csv(path))
        for group in ("fcps", "shapes")
        for path in sorted((data / group).glob("*.csv"))
    }
    wine, cultivars = load_wine(return_X_y=True)
    sets["real", "digits"] = load_digits(return_X_y=True)
    sets["real", "wine"] = scale(wine), cultivars
    for name in SEEN_ONCE if deric else ():
        sets["seen once", name] = labelled(read_arff(deric / f"{name}.arff"))
    for pattern in HELD_OUT if gagolewski else ():
        for path in sorted(gagolewski.glob(f"{pattern}.data.gz")):
            name = path.name.removesuffix(".data.gz")
            y = pd.factorize(np.loadtxt(path.with_name(f"{name}.labels0.gz")))[0]
            sets["held out", name] = np.loadtxt(path), y
    return sets


def labels_read_off_a_map(X: np.ndarray, seed: int) -> np.ndarray:
    """The same retrieval, after a map made without clusters has weakened the links it stretches."""
    X, row_item = np.unique(X, axis=0, return_inverse=True)
    free = SwarmMap(n_clusters=1, random_state=seed, n_jobs=1).fit(X)
    graph = Graph.of(Items.dense(EUCLIDEAN, X), np.random.default_rng(seed))
    links, cells = graph.links.tocoo(), free.grid_.cells(free.embedding_)
    apart = free.grid_.distances(cells[links.row], cells[links.col])
    weights = links.data / (1 + (apart / 6) ** 2)
    graph = replace(graph, links=sparse.csr_array((weights, links.coords), links.shape))
    groups, outliers = find_clusters(graph, np.bincount(row_item), None)
    return np.where(outliers, -1, groups)[row_item]


def cluster_scores(X: np.ndarray, y: np.ndarray) -> dict:
    models = [SwarmMap(random_state=seed, n_jobs=1).fit(X) for seed in SEEDS]
    n_strays = 0
    for fitted in (model.fitted_map_ for model in models):
        lost = strays(fitted.grid, fitted.labels + 1, fitted.cells)
        n_strays += np.count_nonzero(fitted.labels[lost] >= 0)
    return {
        "SwarmMap": np.mean([adjusted_rand_score(y, model.labels_) for model in models]),
        "through a map": adjusted_rand_score(y, labels_read_off_a_map(X, 0)),
        "HDBSCAN": adjusted_rand_score(y, HDBSCAN(copy=True).fit_predict(X)),
        "found": np.mean([model.n_clusters_ for model in models]),
        "true": y.max() + 1,
        "rows cut off": n_strays,
    }


def map_scores(X: np.ndarray, y: np.ndarray) -> dict:
    scores = {}
    for name, settings in (("SwarmMap", {}), ("unsorted", {"max_iter": 0})):
        models = [SwarmMap(random_state=seed, n_jobs=1, **settings).fit(X) for seed in SEEDS]
        for measure in (trustworthiness, continuity):
            values = [measure(X, model.embedding_, model.grid_shape_) for model in models]
            scores[f"{name} {measure.__name__[:5]}"] = np.mean(values)
    plane = TSNE(random_state=0).fit_transform(X)
    return {**scores, "t-SNE trust": trustworthiness(X, plane), "t-SNE conti": continuity(X, plane)}


def table(score, sets: dict) -> None:
    rows = Parallel(-1)(delayed(score)(*data) for data in sets.values())
    scores = pd.DataFrame(rows, pd.MultiIndex.from_tuples(sets))
    print(scores.round(4).to_string())
    print(scores.groupby(level=0).mean().round(4).to_string())


def border_scores(draw: str, apart: float, n_columns: int) -> pd.Series:
    """Noise cut in four, or two blobs so many standard deviations apart."""
    rng, scores = np.random.default_rng(2027), []
    for n_rows in (200, 600) * 5:
        X = getattr(rng, draw)((n_rows, n_columns))
        X[::2] += apart / n_columns**0.5
        model = SwarmMap(2 if apart else 4, max_iter=10, random_state=0).fit(X)
        regions, heights = model.fitted_map_.regions(), model.umatrix_
        border = (regions != np.roll(regions, 1, 0)) | (regions != np.roll(regions, 1, 1))
        relief = np.median(heights[border]) / np.median(heights[*model.embedding_.T])
        dip, gap = (len(joined_below(model.fitted_map_, level)) > 1 for level in (DIP, GAP))
        scores.append({"relief": relief, "cut": not dip, "thin": dip and not gap, "gap": gap})
    return pd.DataFrame(scores).mean()


def false_splits(draw: str, n_columns: int) -> int:
    rng = np.random.default_rng(2026)
    samples = [getattr(rng, draw)((n, n_columns)) for n in (100, 300, 1000, 3000) * 25]
    return sum(SwarmMap(max_iter=0, random_state=0).fit(X).n_clusters_ > 1 for X in samples)


def split_rings(turn: float, n_columns: int) -> int:
    """An even ring, or a part of one: wide in a plane, and thin and tall in space."""
    rng, count = np.random.default_rng(2026), 0
    for n in (200, 500, 2000) * 10:
        angles, (radii, heights) = rng.uniform(0, 2 * np.pi * turn, n), rng.normal(size=(2, n))
        radii = 1 + radii * (0.2 if n_columns == 2 else 0.05)
        X = np.c_[radii * np.cos(angles), radii * np.sin(angles), 0.7 * heights][:, :n_columns]
        count += SwarmMap(max_iter=0, random_state=0).fit(X).n_clusters_ > 1
    return count


def large(method: str) -> str:
    X, y = make_blobs(100_000, 16, centers=10, random_state=0)
    if method == "UMAP":
        from umap import UMAP

        model = UMAP()
    else:
        model = SwarmMap(random_state=0)
    model.fit(X[:5000])  # compiles
    started = time.perf_counter()
    model.fit(X)
    seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    found = f", ARI {adjusted_rand_score(y, model.labels_):.4f}" if method == "SwarmMap" else ""
    return f"{method}: {seconds:.1f} s, {peak / 1024:.0f} MB{found}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["clusters", "maps", "borders", "nulls", "speed"])
    parser.add_argument("--data", type=Path, help="the folder that holds fcps/ and shapes/")
    parser.add_argument("--deric", type=Path, help="that collection's folder of artificial sets")
    parser.add_argument("--gagolewski", type=Path, help="a copy of clustering-data-v1")
    arguments = parser.parse_args()
    if arguments.part == "clusters":
        table(cluster_scores, data_sets(arguments.data, arguments.deric, arguments.gagolewski))
    elif arguments.part == "maps":
        sets = data_sets(arguments.data)
        table(map_scores, {k: v for k, v in sets.items() if k[0] == "fcps" or k[1] == "digits"})
    elif arguments.part == "borders":
        cases = [("random", 0), *(("standard_normal", apart) for apart in (0, 3, 4, 8))]
        found = {(*case, d): border_scores(*case, d) for case in cases for d in (2, 8)}
        print(pd.DataFrame(found).T.round(2).to_string())
    elif arguments.part == "nulls":
        cases = [(draw, d) for draw in ("random", "standard_normal") for d in (1, 2, 3, 10)]
        counts = Parallel(-1)(delayed(false_splits)(*case) for case in cases)
        print("samples split, of 100:", dict(zip(cases, counts, strict=True)))
        rings = {(turn, d): split_rings(turn, d) for turn in (1, 0.75) for d in (2, 3)}
        print("rings split, of 30:", rings)
    else:
        for method in ("SwarmMap", "UMAP"):  # a process each, for its own peak of memory
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                print(pool.submit(large, method).result())


if __name__ == "__main__":
    main()
