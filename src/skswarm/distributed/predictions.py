"""A fitted model's answers for a Dask frame, which stay lazy."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from skswarm.core.data.frames import Source
from skswarm.core.messages import listing
from skswarm.core.partitions import PartitionedSource
from skswarm.distributed.extra import import_dask
from skswarm.distributed.row_order import fix_row_order


def by_partition(
    X: Any, needed: Iterable[str], compute: Callable[[Any], np.ndarray], labels: Any, dtype: Any
) -> Any:
    """A lazy Dask series or, with a list of ``labels``, a frame, with the index of ``X``.

    That ``X`` has the ``needed`` columns is checked before anything is computed.
    """
    if isinstance(X, PartitionedSource):
        raise ValueError("Files are for fitting. Predict on a frame, or a Dask frame.")
    present = set(Source(X._meta).names)
    if absent := [name for name in needed if name not in present]:
        raise ValueError(f"X lacks the training columns {listing(absent)}.")
    fix_row_order(X)
    lazy = partial(_labelled, compute, labels, dtype)
    return X.map_partitions(lazy, meta=lazy(X._meta))


def computed_together(X: Any, *series: Any) -> list[Any]:
    """Lazy series or columns of ``X``, from one plan, so that their rows come in one order."""
    named = [X[each] if isinstance(each, str) else each for each in series]
    return list(import_dask("dask").compute(*named))


def _labelled(compute: Callable[[Any], np.ndarray], labels: Any, dtype: Any, frame: Any) -> Any:
    pandas = import_dask("pandas")
    values = compute(frame) if len(frame) else None
    if isinstance(labels, list):
        return pandas.DataFrame(values, frame.index, labels, dtype)
    return pandas.Series(values, frame.index, dtype, labels)
