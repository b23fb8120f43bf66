"""Linked rows: CollectiveClassifier beside columns alone and a neighbours' vote, and its speed.

    python benchmarks/links.py accuracy FOLDER [--sets cora citeseer] [--splits 3] [--ablations]
    python benchmarks/links.py scale [--rows 1000000]

FOLDER holds cora.npz and citeseer.npz of shchur/gnn-benchmark, polblogs.npz of
danielzuegner/nettack, and the files of yandex-research/heterophilous-graphs.
"""

import argparse
import resource
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler

from skswarm.rules import CollectiveClassifier, SwarmRuleClassifier, SwarmScorecardClassifier

SETS = "cora", "citeseer", "polblogs", "tolokers", "texas", "cornell", "wisconsin"
LABELS_PER_CLASS = 20


def load(path):
    """The columns, the labels, the pairs, and any published masks of the rows with a label."""
    data = np.load(path)
    if "edges" in data:
        return data["node_features"], data["node_labels"], data["edges"], data["train_masks"]

    def matrix(name):
        parts = (data[f"{name}_{part}"] for part in ("data", "indices", "indptr"))
        return sparse.csr_array(tuple(parts), shape=data[f"{name}_shape"])

    X = (matrix("attr") > 0).toarray().astype(float) if "attr_data" in data else None
    return X, data["labels"], np.transpose(matrix("adj").nonzero()), None


def few_labels(y, seed):
    rng, known = np.random.default_rng(seed), np.zeros(len(y), bool)
    for label in np.unique(y):
        known[rng.permutation(np.flatnonzero(y == label))[:LABELS_PER_CLASS]] = True
    return known


def vote(y, known, pairs):
    """The known neighbours' shares. The classes' own shares settle ties."""
    links = sparse.csr_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(y), len(y)))
    members = np.eye(y.max() + 1)[y] * known[:, None]
    votes = ((links + links.T) > 0) @ members + 1e-3 * members.mean(axis=0)
    return votes / votes.sum(axis=1, keepdims=True)


def accuracy(options):
    for name in options.sets:
        X, y, pairs, masks = load(options.folder / f"{name}.npz")
        found, sizes = defaultdict(list), []
        for split in range(options.first, options.first + options.splits):
            known = few_labels(y, split) if masks is None else masks[split]
            given = np.where(known, y, None)
            card = SwarmScorecardClassifier(n_resamples=0, random_state=0, n_jobs=1)
            models = {"card": CollectiveClassifier(card)}
            if options.ablations:
                greedy = SwarmScorecardClassifier(**card.get_params() | {"n_ants": 0})
                listed = SwarmRuleClassifier(n_resamples=0, random_state=0, n_jobs=1)
                models["no walks"] = CollectiveClassifier(card, max_steps=1)
                models["no colony"] = CollectiveClassifier(greedy)
                models["list"] = CollectiveClassifier(listed)
            answers = {}
            for key, model in models.items():
                model.fit(X, given, links=pairs)
                answers[key] = model.classes_, model.label_distributions_
            own = models["card"]
            sizes.append((own.rules_.n_conditions, own.local_.n_conditions if own.local_ else 0))
            answers["vote"] = np.arange(y.max() + 1), vote(y, known, pairs)
            if X is not None:
                card.fit(X[known], y[known])
                answers["columns"] = card.classes_, card.rules_.predict_proba(X)
                scaled = X if X.shape[1] > len(X) / 10 else StandardScaler().fit_transform(X)
                linear = LogisticRegression(max_iter=1000).fit(scaled[known], y[known])
                answers["logistic"] = linear.classes_, linear.predict_proba(scaled)
            for key, (classes, chances) in answers.items():
                found[key].append(np.mean((classes[chances.argmax(axis=1)] == y)[~known]))
                if y.max() == 1:
                    found[f"{key} AUC"].append(roc_auc_score(y[~known], chances[~known, 1]))
        figures = ", ".join(f"{key} {100 * np.mean(each):.1f}" for key, each in found.items())
        print(f"{name}: {figures}; conditions, and local ones {np.mean(sizes, 0).round()}")


def scale(options):
    rng, n = np.random.default_rng(0), options.rows
    X = rng.normal(size=(10, n)).T
    y = (X[:, 0] + X[:, 1] * (X[:, 2] > 0) + rng.logistic(size=n) > 1).astype(int)
    pairs = rng.integers(n, size=(10 * n, 2), dtype=np.int32)
    for label in (0, 1):  # A fifth of the links seek a row of their own class.
        own = np.flatnonzero(y[pairs[: 2 * n, 0]] == label)
        pairs[own, 1] = rng.choice(np.flatnonzero(y == label), len(own))
    card = SwarmScorecardClassifier(random_state=0, n_jobs=1)
    card.fit(X[:5000], y[:5000])  # loads the kernels
    seconds = []
    for model, links in ((card, {}), (CollectiveClassifier(card), {"links": pairs})):
        start = time.process_time()
        model.fit(X, y, **links)
        seconds.append(time.process_time() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(
        f"CPU seconds: {seconds[0]:.1f} without links, {seconds[1]:.1f} with them "
        f"({seconds[1] / seconds[0]:.1f} times); peak memory {peak:.2f} GB"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    first = commands.add_parser("accuracy")
    first.add_argument("folder", type=Path)
    first.add_argument("--sets", nargs="+", default=SETS)
    first.add_argument("--splits", type=int, default=5)
    first.add_argument("--first", type=int, default=5, help="the splits before it were for tuning")
    first.add_argument("--ablations", action="store_true")
    first.set_defaults(run=accuracy)
    second = commands.add_parser("scale")
    second.add_argument("--rows", type=int, default=1_000_000)
    second.set_defaults(run=scale)
    options = parser.parse_args()
    options.run(options)
