"""What is known of a fitted map: its rows, and how its clusters agree with their labels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from skswarm.core.data.table import MISSING_CODE, Column, Table, numbers_as_categories

# More distinct whole numbers than this look like a measurement.
_MOST_CLASSES = 50


def as_classes(column: Column, cells: np.ndarray) -> tuple[Column, np.ndarray]:
    """A column of a few whole numbers as categories; any other as it is."""
    if column.kind == "numeric":
        distinct = np.unique(cells[~np.isnan(cells)])
        if len(distinct) <= _MOST_CLASSES and not (distinct % 1).any():
            return numbers_as_categories(column.name, cells)
    return column, cells


class Agreement(NamedTuple):
    """Over the rows that have a label. The outliers count as one more cluster."""

    counts: sparse.csr_array  # [cluster, label]; the outliers come last
    adjusted_rand: float
    purity: float

    @staticmethod
    def of(clusters: np.ndarray, codes: np.ndarray) -> "Agreement | None":
        n_groups, known = clusters.max() + 2, codes != MISSING_CODE
        if not known.any():
            return None
        groups, codes = clusters[known] % n_groups, codes[known]
        shape = n_groups, codes.max() + 1
        counts = sparse.csr_array((np.ones(len(codes), int), (groups, codes)), shape)
        purity = counts.max(axis=1).sum() / len(codes)
        return Agreement(counts, adjusted_rand_score(codes, groups), float(purity))


@dataclass(frozen=True, eq=False, kw_only=True)
class MapStudy:
    model: Any
    table: Table  # the columns that were mapped; none for a dissimilarity matrix
    texts: Table | None = None  # the mapped columns of free text, which are not in ``table``
    label: tuple[Column, np.ndarray] | None
    partial_labels: tuple[Column, np.ndarray] | None = None  # those that guided the map
    names: Table  # the columns that tell a reader which row is which
    data_name: str
    ignored: dict[str, str]
    settings: list[tuple[str, str]]

    @cached_property
    def agreement(self) -> Agreement | None:
        if self.label is None or not self.label[0].is_categorical:
            return None
        return Agreement.of(self.model.labels_, self.label[1])
