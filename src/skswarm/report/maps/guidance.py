"""What a map was told, and how much of it holds, in words."""

from typing import Any

import numpy as np

from skswarm.core.messages import listing
from skswarm.report.wording import count

_NOUNS = {"partial_labels": "label", "must_link": "must-link", "cannot_link": "cannot-link"}


def cluster_classes(model: Any) -> dict[int, Any]:
    """The clusters that have a label."""
    classes = enumerate(getattr(model, "cluster_classes_", ()))
    return {cluster: label for cluster, label in classes if label is not None}


def cluster_sizes(model: Any) -> np.ndarray:
    """The number of outliers among the training rows, and then of rows in each cluster."""
    if hasattr(model, "hits_"):
        labels = model.atlas_.regions().ravel()
        return np.bincount(labels + 1, model.hits_.ravel(), 2).astype(np.int64)
    return np.bincount(model.labels_ + 1, minlength=2)


def knowledge(model: Any) -> list[str]:
    """No sentence at all for a map that was told nothing."""
    sentences, sizes = [], np.trim_zeros(cluster_sizes(model)[1:], "b")
    if tally := getattr(model, "constraints_kept_", None):
        kept = [f"{n:,} of {count(given, _NOUNS[name])}" for name, (n, given) in tally.items()]
        listed = " and ".join(filter(None, [", ".join(kept[:-1]), kept[-1]]))
        sentences.append(f"Kept {listed}, as {model.constraints} constraints.")
    if named := cluster_classes(model):
        sentences.append(f"The clusters' labels are {listing(named.values(), 12)}.")
        if others := [cluster for cluster in range(len(sizes)) if cluster not in named]:
            subject = "Cluster {} has" if len(others) == 1 else "Clusters {} have"
            sentences.append(f"{subject.format(listing(others))} no label.")
    if (ratio := getattr(model, "max_size_ratio", None)) and len(sizes):
        least = f"{sizes.min():,} to " * bool(np.ptp(sizes))
        sentences.append(
            f"Clusters have {least}{count(sizes.max(), 'row')} each; "
            f"a ratio of at most {ratio:g} was asked for."
        )
    if separation := getattr(model, "min_separation", None):
        sentences.append(f"Rows of different clusters are at least {separation:g} apart.")
    return sentences
