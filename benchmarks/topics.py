"""SwarmMap's topics against UMAP with HDBSCAN, and against k-means, on corpora with known topics.

A corpus is a ``corpus.tsv`` of MIND-Lab/OCTIS: a text, a split and a label on each line.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.preprocessing import normalize

from skswarm.maps import SwarmMap

MIN_CLUSTER_SIZES = (5, 10, 15, 25, 50, 100, 150, 200, 300)


def read_corpus(path: Path, n_rows: int) -> pd.DataFrame:
    corpus = pd.read_csv(path, sep="\t", names=["text", "split", "label"]).dropna()
    return corpus.sample(n_rows, random_state=0) if len(corpus) > n_rows else corpus


def tf_idf(corpus: pd.DataFrame):
    return TfidfVectorizer(sublinear_tf=True, min_df=2).fit_transform(corpus.text)


def swarm_map(corpus: pd.DataFrame, seed: int) -> np.ndarray:
    model = SwarmMap(text_features=["text"], max_iter=0, random_state=seed)
    return model.fit_predict(corpus[["text"]])


def umap_hdbscan(corpus: pd.DataFrame, seed: int) -> np.ndarray:
    """The labels choose the minimum cluster size, which no user could do."""
    from umap import UMAP

    umap = UMAP(n_components=5, min_dist=0, metric="cosine", random_state=seed, n_jobs=1)
    # UMAP gives NaN to a text that shares no word with another.
    points = np.nan_to_num(umap.fit_transform(tf_idf(corpus)))
    found = (HDBSCAN(size, copy=True).fit_predict(points) for size in MIN_CLUSTER_SIZES)
    return max(found, key=lambda labels: adjusted_rand_score(corpus.label, labels))


def k_means(corpus: pd.DataFrame, seed: int) -> np.ndarray:
    """On 100 latent dimensions, with the best silhouette from 2 to 12 clusters."""
    points = normalize(TruncatedSVD(100, random_state=seed).fit_transform(tf_idf(corpus)))
    found = (KMeans(k, n_init=2, random_state=seed).fit_predict(points) for k in range(2, 13))
    return max(found, key=lambda c: silhouette_score(points, c, sample_size=1500, random_state=0))


METHODS = {"swarm": swarm_map, "umap": umap_hdbscan, "k-means": k_means}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, nargs="+", required=True)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--rows", type=int, default=4000, help="a larger corpus is sampled")
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    for path in args.corpus:
        corpus = read_corpus(path, args.rows)
        print(f"{path}: {len(corpus):,} texts on {corpus.label.nunique()} topics")
        for name in args.methods:
            runs = [METHODS[name](corpus, seed) for seed in range(args.seeds)]
            scores = [adjusted_rand_score(corpus.label, labels) for labels in runs]
            print(
                f"  {name:8} adjusted Rand index {np.mean(scores):.3f} "
                f"({min(scores):.3f} to {max(scores):.3f}), "
                f"clusters {[int(labels.max()) + 1 for labels in runs]}",
                flush=True,
            )


if __name__ == "__main__":
    main()
