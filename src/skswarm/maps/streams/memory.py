"""The rows that a map remembers, and how a batch joins them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from skswarm.core.data.appending import appended, remove_unused_categories, retyped
from skswarm.core.data.table import Table
from skswarm.core.data.vectors import column_numbers
from skswarm.maps.items import Items
from skswarm.maps.space import Space

# A column's spread may change by this factor before the rows are scaled anew.
_MOST_RESCALING = 2


@dataclass(frozen=True, eq=False)
class Memory:
    """What a stream needs beyond the fitted map, whose references are the items here."""

    seed: int
    window: np.ndarray  # [remembered row]: its item; the oldest first
    next_label: int
    neighbours: np.ndarray | None = None  # [item, rank], for SwarmMap
    table: Table | None = None  # the items before scaling; None for sparse vectors
    n_batches: int = 1
    n_unreviewed: int = 0  # the rows that came since all clusters were last judged

    @staticmethod
    def begin(
        root: np.random.SeedSequence,
        counts: np.ndarray,
        labels: np.ndarray,
        size: int,
        neighbours: np.ndarray | None = None,
    ) -> "Memory":
        """After a fit. Tables are often sorted, so its rows are forgotten in random order."""
        seed = int(root.generate_state(1)[0])
        rows = np.repeat(np.arange(len(counts)), counts)
        window = np.random.default_rng([seed, 0]).permutation(rows)[:size].copy()
        return Memory(seed, window, int(labels.max()) + 1, neighbours)


def stacked_tables(old: Table, new: Table) -> Table:
    """The rows of both. A nominal column keeps only the categories that they hold."""
    old = retyped(old, [new.column(c.name)[0] for c in old.columns if not c.is_categorical])
    for column in old.columns:
        column_numbers(new, column)  # refuses values of another kind
    new = retyped(new, [c for c in old.columns if c.kind != new.column(c.name)[0].kind])
    return remove_unused_categories(appended(old, new))


def stacked_vectors(old: Items, new: Items) -> Items:
    return Items.of_sparse(old.kind, sparse.vstack([old.matrix(), new.matrix()], "csr"))


def continued_space(old: Space, table: Table, fit: Callable[[Table], Space]) -> Space | None:
    """A space for the table in which old rows are as far apart as before, if one will do.

    ``fit`` gives the space that a fit would choose. A learned one stays until the next review.
    """
    columns = tuple(table.column(column.name)[0] for column in old.columns)
    if columns[: len(old.spreads)] != old.columns[: len(old.spreads)]:
        return None
    if old.is_learned:
        return replace(old, columns=columns)
    fitting = fit(table)
    if old.metric != fitting.metric or fitting.is_learned:
        return None
    if old.scale is None and fitting.scale is None:
        return fitting
    if not set(fitting.columns) <= set(columns):
        return None
    spreads = dict(zip(columns, old.spreads, strict=False))
    if old.scale == fitting.scale:
        for column, spread in zip(fitting.columns, fitting.spreads, strict=False):
            if spread > _MOST_RESCALING * spreads[column]:
                return None
    return replace(old, columns=columns)
