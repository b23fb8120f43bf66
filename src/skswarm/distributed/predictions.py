"""A fitted model's answers for a Dask frame, which stay lazy."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from skswarm.core.data.frames import Source
from skswarm.core.messages import listing
from skswarm.core.partitions import PartitionedSource
from skswarm.distributed.extra import import_dask
from skswarm.distributed.row_order import fix_row_order


def check_columns(estimator: Any, X: Any, needed: list[str] | None = None) -> None:
    """Before anything is computed: a Dask frame has the training columns, and may have more.

    ``needed`` names those that this call reads, if it does not read all.
    """
    if isinstance(X, PartitionedSource):
        raise ValueError("Files are for fitting. Predict on a frame, or a Dask frame.")
    present = set(Source(X._meta).names)
    needed = [column.name for column in estimator.columns_] if needed is None else needed
    if absent := [name for name in needed if name not in present]:
        raise ValueError(f"X lacks the training columns {listing(absent)}.")


def by_partition(X: Any, compute: Callable[[Any], np.ndarray], labels: Any, dtype: Any) -> Any:
    """A lazy Dask series or, with a list of ``labels``, a frame, with the index of ``X``."""
    fix_row_order(X)
    lazy = _Labelling(compute, labels, dtype)
    return X.map_partitions(lazy, meta=lazy(X._meta))


def computed_together(X: Any, *series: Any) -> list[Any]:
    """Lazy series or columns of ``X``, from one plan, so that their rows come in one order."""
    named = [X[each] if isinstance(each, str) else each for each in series]
    return list(import_dask("dask").compute(*named))


@dataclass(frozen=True)
class _Labelling:
    compute: Callable[[Any], np.ndarray]
    labels: Any
    dtype: Any

    def __call__(self, frame: Any) -> Any:
        pandas = import_dask("pandas")
        values = self.compute(frame) if len(frame) else None
        if isinstance(self.labels, list):
            return pandas.DataFrame(values, frame.index, self.labels, self.dtype)
        return pandas.Series(values, frame.index, self.dtype, self.labels)
