"""How well a score without a target picks among clusterings of labelled tables.

    python benchmarks/ranking.py TABLE.csv...

A table's last column holds its classes. Each score picks one of 26 clusterings of at most 600 rows,
and the pick's adjusted Rand index is printed.
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.cluster import HDBSCAN, AgglomerativeClustering, KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import StandardScaler

from skswarm.io.tables.reading import ReadOptions, read_table
from skswarm.study.adapting import inputs
from skswarm.study.unlabelled import Judge


def clusterings(rows: np.ndarray) -> list[np.ndarray]:
    models = [KMeans(1), *(HDBSCAN(size, copy=True) for size in (5, 15))]
    models += [AgglomerativeClustering(k, linkage="single") for k in (2, 4)]
    for k in (2, 3, 4, 5, 7, 10, 20):
        mixture = GaussianMixture(k, covariance_type="diag", reg_covar=0.01, random_state=0)
        models += [KMeans(k, n_init=2, random_state=0), AgglomerativeClustering(k), mixture]
    return [model.fit_predict(rows) for model in models]


def picks(path: Path) -> list[float]:
    table = read_table(path, ReadOptions())
    table = table.take(np.random.default_rng(0).permutation(len(table))[:600])
    X, y, every = table.select(table.names[:-1]), table.arrays[-1], np.arange(len(table))
    rows = StandardScaler().fit_transform(inputs(KMeans(), X, every)[0])
    found = clusterings(rows)
    truth = np.array([adjusted_rand_score(y, labels) for labels in found])
    judged = [Judge.of(None).measures(X, every, labels) for labels in found]
    scores = [[each[name] for each in judged] for name in ("score", "silhouette", "bits_saved")]
    scores.append([silhouette_score(rows, labels) if np.ptp(labels) else 0 for labels in found])
    return [*truth[np.argmax(scores, axis=1)], truth.mean(), truth.max()]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path)
    print(f"{'':24} default, silhouette, bits, scikit-learn's silhouette, at random, the best")
    results = []
    for path in parser.parse_args().tables:
        results.append(picks(path))
        print(f"{path.name:24}", *(f"{value:5.2f}" for value in results[-1]), flush=True)
    print(f"{'Mean':24}", *(f"{value:5.2f}" for value in np.mean(results, axis=0)))
