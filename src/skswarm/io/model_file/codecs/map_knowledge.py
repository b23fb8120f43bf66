"""What a guided map's file holds beyond any map's: its clusters' labels, and a tally."""

from typing import Any

import numpy as np

from skswarm.io.model_file.fields import Field
from skswarm.maps.swarm.guidance.estimator import GuidedMap
from skswarm.maps.swarm.guidance.knowledge import Kept

_ARGUMENTS = "partial_labels", "must_link", "cannot_link"


def encode_knowledge(model: Any) -> dict[str, Any]:
    if not (tally := getattr(model, "constraints_kept_", None)):
        return {}
    kept = {name: counts._asdict() for name, counts in tally.items()}
    return {"known": {"cluster_classes": model.cluster_classes_.tolist(), "constraints": kept}}


def decode_knowledge(model: Any, data: Field) -> None:
    if not isinstance(model, GuidedMap):
        return
    model.cluster_classes_, model.constraints_kept_ = np.full(model.n_clusters_, None), {}
    if "known" not in data.names():
        return
    classes, tally = data["known"]["cluster_classes"], data["known"]["constraints"]
    labels = [None if label.value is None else label.category() for label in classes]
    if len(labels) > model.n_clusters_:
        classes.fail("a label or null for each cluster")
    model.cluster_classes_[: len(labels)] = labels
    for name in _ARGUMENTS:
        if name in tally.names():
            kept = tally[name]["kept"].integer()
            model.constraints_kept_[name] = Kept(kept, tally[name]["given"].integer(max(kept, 1)))
