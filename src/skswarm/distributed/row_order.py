"""Keeping a Dask frame's rows in one order, however often and in whatever parts it is computed."""

import warnings
from typing import Any

from skswarm.distributed.extra import import_dask


def fix_row_order(frame: Any) -> None:
    """After a merge or a sort, two of Dask's defaults let the order of the rows vary.

    Predictions and labels that are computed apart would then belong to different rows. The caller
    computes both, so only Dask's own settings can reach them.
    """
    config = import_dask("dask").config
    steps = " ".join(type(step).__name__ for step in frame.optimize(fuse=False).expr.walk())
    changes: dict[str, Any] = {}
    # It writes the rows in the order that threads finish.
    if "DiskShuffle" in steps and config.get("dataframe.shuffle.method", None) != "tasks":
        changes["dataframe.shuffle.method"] = "tasks"
    # It joins small files by the size of the columns that are read.
    is_tuned = "Parquet" in steps or "FusedIO" in steps
    moves_rows = any(word in steps for word in ("Shuffle", "Join", "Merge"))
    if is_tuned and moves_rows and config.get("optimization.tune.active", True):
        changes["optimization.tune.active"] = False
    if changes:
        config.set(changes)
        warnings.warn(
            f"Dask's settings now include {changes}. Otherwise this frame's rows come in another "
            "order each time, which would part them from their labels and predictions.",
            stacklevel=2,
        )
