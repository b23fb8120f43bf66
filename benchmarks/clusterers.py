"""The clusterers against k-means and HDBSCAN: planted subspaces, text, tables and large data."""

import argparse
import inspect
import time
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.datasets import make_blobs
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from tables import indexed
from threadpoolctl import threadpool_limits

from skswarm.cluster import ACODF, PSOVW, FuzzyAnts, PSOClustering
from skswarm.core.data.vectors import fit_encoding
from skswarm.datasets import make_subspace_clusters
from skswarm.metrics import f_measure

PUBLISHED = {"max_ratio": None, "leave_one_out": False, "polish": False}
# No default was tuned on any of these.
SHAPES = "aggregation", "compound", "jain", "r15", "s-set2", "smile1"
TABLES = "breast-w", "dermatology", "segment", "soybean", "vote", "zoo"
TOPICS = "scipy.linalg", "scipy.ndimage", "scipy.signal", "scipy.special", "scipy.stats"


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def timed_fit(model, X, n_clusters: int, seed: int):
    """Each model takes those of the settings that it has."""
    settings = {"n_clusters": n_clusters, "random_state": seed, "n_jobs": 1}
    model = clone(model).set_params(**{k: v for k, v in settings.items() if hasattr(model, k)})
    started = time.process_time()
    return model.fit(X), time.process_time() - started


def weighting_models(**extra) -> dict:
    return {
        "k-means": KMeans(),
        "k-means, best of 10": KMeans(n_init=10),
        "PSOVW": PSOVW(),
        **extra,
        "equal weights": PSOVW(max_ratio=1, polish=False),
        "published": PSOVW(**PUBLISHED),
    }


def subspaces(options: argparse.Namespace) -> None:
    sizes = (100, 10), (100, 20), (1000, 45), (1000, 63), (2000, 63), (2000, 89)
    print_row("F (seconds), by columns / relevant ones", *(f"{m} / {r}" for m, r in sizes))
    recovered = []
    for name, model in weighting_models(unpolished=PSOVW(polish=False)).items():
        cells = []
        for n_features, n_relevant in sizes:
            runs, areas = [], []
            for seed in range(options.seeds):
                X, y, relevant = make_subspace_clusters(
                    n_features=n_features,
                    n_relevant=n_relevant,
                    return_subspaces=True,
                    random_state=seed,
                )
                fitted, seconds = timed_fit(model, X, 10, seed)
                runs.append((f_measure(y, fitted.labels_), seconds))
                for k, weights in enumerate(getattr(fitted, "feature_weights_", [])):
                    planted = relevant[np.bincount(y[fitted.labels_ == k]).argmax()]
                    areas.append(roc_auc_score(planted, weights))
            cells.append("{:.2f} ({:.2f})".format(*np.mean(runs, axis=0)))
            if areas:
                recovered.append((name, np.mean(areas)))
        print_row(name, *cells)
    print("Area under the ROC curve of the weights, against the planted columns:")
    print(pd.DataFrame(recovered).groupby(0)[1].agg(["min", "mean", "max"]).round(2))


def text(options: argparse.Namespace) -> None:
    """Real documents that need no download: SciPy's docstrings, labelled by their package."""
    documents = {
        (item.__doc__ or "").split("Examples\n")[0].replace(topic, ""): topic
        for topic in TOPICS
        for _, item in inspect.getmembers(import_module(topic), callable)
    }
    vectorizer = TfidfVectorizer(stop_words="english", min_df=3, sublinear_tf=True)
    X, y = vectorizer.fit_transform(documents), list(documents.values())
    print_row(f"{X.shape[0]} documents, {X.shape[1]} terms", "F", "Seconds")
    for name, model in weighting_models().items():
        fits = [timed_fit(model, X, len(TOPICS), seed) for seed in range(options.seeds)]
        means = np.mean([(f_measure(y, m.labels_), seconds) for m, seconds in fits], axis=0)
        print_row(name, *(f"{value:.2f}" for value in means))


def quality(options: argparse.Namespace) -> None:
    sets = {}
    for name in SHAPES:
        frame = pd.read_csv(options.data / "shapes" / f"{name}.csv")
        sets[name] = frame.drop(columns="class").to_numpy(), frame["class"].astype(str)
    for name in TABLES:
        table = indexed(options.data / "classification", name)
        sets[name] = fit_encoding(ACODF(), table.X, "range")[1], table.y
    models = {
        "k-means": KMeans(),
        "PSO": PSOClustering(),
        "PSO, seeded": PSOClustering(init="k-means"),
        "PSOVW": PSOVW(),
        "HDBSCAN": HDBSCAN(copy=True),
        "ACODF": ACODF(),
        "constant": ACODF(cooling=1),
        "by length": ACODF(cut="dissimilarity"),
        "no ants": ACODF(max_iter=0),
        "FuzzyAnts": FuzzyAnts(),
    }
    print_row("ARI", *models)
    results = []
    for name, (X, y) in sets.items():
        results.append([])
        for model in models.values():
            fits = [timed_fit(model, X, len(set(y)), seed) for seed in range(options.seeds)]
            runs = [(adjusted_rand_score(y, m.labels_), seconds) for m, seconds in fits]
            results[-1].append(np.mean(runs, axis=0))
        print_row(name, *(f"{score:.2f}" for score, _ in results[-1]))
    for name, means in zip(("Mean", "Seconds"), np.mean(results, axis=0).T, strict=True):
        print_row(name, *(f"{value:.2f}" for value in means))


def large(options: argparse.Namespace) -> None:
    sizes = 10_000, 100_000
    print_row("Seconds (ARI), 5 blobs in 5 columns", *sizes)
    for model in KMeans(), PSOClustering(), PSOVW(), ACODF(), FuzzyAnts():
        cells = []
        for n_rows in sizes:
            X, y = make_blobs(n_rows, 5, centers=5, random_state=0)
            fitted, seconds = timed_fit(model, X, 5, 0)
            cells.append(f"{seconds:.2f} ({adjusted_rand_score(y, fitted.labels_):.2f})")
        print_row(type(model).__name__, *cells)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (subspaces, text, quality, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--data", type=Path, help="the folder of shapes/ and classification/")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    if options.part == "quality" and options.data is None:
        parser.error("quality needs --data")
    for model in PSOClustering(2), PSOVW(2), ACODF(), FuzzyAnts():
        model.fit(make_blobs(random_state=0)[0])  # compile before timing
    with threadpool_limits(1):
        parts[options.part](options)
