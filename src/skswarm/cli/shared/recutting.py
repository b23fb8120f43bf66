"""The option with which ``show`` and ``predict`` take a saved map at another number of clusters."""

from pathlib import Path
from typing import Annotated, Any

from skswarm.cli.shared.arguments.options import option
from skswarm.cli.shared.errors import blaming

Clusters = Annotated[
    int | None, option("--clusters", "N", "Join or split a map's clusters, without a refit.", min=1)
]


def with_clusters(model: Any, path: Path, n_clusters: int | None) -> Any:
    if n_clusters is None:
        return model
    if not hasattr(model, "recut"):
        raise ValueError(f"--clusters is for a SwarmMap, and {path} holds none. Leave it out.")
    with blaming("--clusters"):
        return model if n_clusters == model.n_clusters_ else model.recut(n_clusters)
