"""Baskets of items, from lists, one-hot tables and sparse matrices."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from numbers import Integral
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from skswarm.core.data.frames import positional_names
from skswarm.core.data.series import is_missing
from skswarm.core.data.table import Category, Column, Table, categorical, plain_number
from skswarm.rules.associations.cells import basket_lists, holds_baskets, split_cells

_TRUTHS = {"true": True, "1": True, "false": False, "0": False}
# A column has one kind of tick. With both x and y, they are two categories.
_TICKS = ({"yes", "y"}, {"t"}, {"x"})
_MARKS = (
    _TRUTHS | dict.fromkeys(set().union(*_TICKS), True) | dict.fromkeys(("no", "n", "f"), False)
)
_FOLDED_COLUMNS = 16


@dataclass(frozen=True, eq=False)
class Baskets:
    """Which baskets (rows) hold which items (columns)."""

    items: tuple[Category, ...]
    matrix: sparse.csc_array

    def __len__(self) -> int:
        return self.matrix.shape[0]

    @cached_property
    def positions(self) -> dict[Category, int]:
        return {item: position for position, item in enumerate(self.items)}

    def holding(self, item: Any) -> np.ndarray:
        """The baskets that hold an item, as a mask."""
        mask = np.zeros(len(self), bool)
        if (position := self.positions.get(item)) is not None:
            start, stop = self.matrix.indptr[position : position + 2]
            mask[self.matrix.indices[start:stop]] = True
        return mask

    def take(self, rows: np.ndarray) -> "Baskets":
        return Baskets(self.items, self.matrix[rows])

    def folded(self) -> Table:
        """A narrow table whose rows are equal where the baskets are: each column sums the random
        keys of some items."""
        n_items = len(self.items)
        ranks = np.argsort(np.argsort(-np.diff(self.matrix.indptr), kind="stable"))
        keys = np.random.default_rng(0).integers(1, 2**40, n_items).astype(float)
        fold = sparse.csc_array((keys[ranks], (np.arange(n_items), ranks % _FOLDED_COLUMNS)))
        sums = (self.matrix @ fold).toarray(order="F").T
        return Table.of([(Column(str(n), "numeric"), s) for n, s in enumerate(sums)], len(self))

    @staticmethod
    def of_pairs(items: Sequence[Any], rows: Any, codes: Any, n_rows: int) -> "Baskets":
        """Basket ``rows[i]`` holds ``items[codes[i]]``. Repeats count once, and -1 is no item."""
        rows, codes = np.asarray(rows, np.intp), np.asarray(codes, np.intp)
        places = rows[codes >= 0], codes[codes >= 0]
        matrix = sparse.csc_array((np.ones(len(places[0]), bool), places), (n_rows, len(items)))
        return Baskets(tuple(items), matrix)

    @staticmethod
    def of_lists(lists: Iterable[Any]) -> "Baskets":
        index: defaultdict[Any, int] = defaultdict(count().__next__)
        codes: list[int] = []
        sizes = []
        for number, basket in enumerate(lists, 1):
            if not _is_basket(basket):
                raise ValueError(f"Basket {number} must be a list of items, but is {basket!r:.60}.")
            try:
                codes += map(index.__getitem__, basket)
            except TypeError:
                raise ValueError(f"The items of basket {number} must be text or numbers.") from None
            sizes.append(len(basket))
        column, recoded = categorical("", list(map(plain_item, index)), np.array(codes, np.intp))
        rows = np.repeat(np.arange(len(sizes)), sizes)
        return Baskets.of_pairs(column.categories, rows, recoded, len(sizes))

    @staticmethod
    def of_one_hot(table: Table) -> "Baskets":
        """Each column is an item. A missing cell is an absence."""
        rows = [np.flatnonzero(_present(*table.column(name))) for name in table.names]
        codes = np.repeat(np.arange(len(rows)), list(map(len, rows)))
        return Baskets.of_pairs(table.names, np.concatenate(rows), codes, len(table))


def listed_baskets(X: Any, layout: str) -> Baskets | None:
    """The baskets of a list or series of lists. None for anything that is a table."""
    if isinstance(X, Baskets):
        return X
    if nw.dependencies.is_into_series(X):
        X = nw.from_native(X, series_only=True).to_list()
    elif isinstance(X, np.ndarray) and X.ndim == 1 and X.dtype == object:
        X = X.tolist()
    if layout in ("table", "one-hot") or not isinstance(X, list | tuple | Iterator):
        return None
    if layout == "auto" and not isinstance(X, Iterator) and _are_rows(X):
        return None
    if not isinstance(X, Iterator) and all(isinstance(x, str) or is_missing(x) for x in X):
        lists = split_cells([x if isinstance(x, str) else "" for x in X])
        if layout == "baskets" or any(len(items) > 1 for items in lists):
            return Baskets.of_lists(lists)
    return Baskets.of_lists(X)


def table_baskets(table: Table, layout: str) -> Baskets | None:
    """The baskets of a table whose columns are items, or whose cells are. None for any other."""
    if layout == "table":
        return None
    if layout == "one-hot" or is_one_hot(table):
        return Baskets.of_one_hot(table)
    if layout == "baskets" or holds_baskets(table):
        return Baskets.of_lists(basket_lists(table))
    return None


def sparse_baskets(X: Any) -> Baskets | None:
    """The baskets of a sparse matrix, or of a pandas frame whose columns are all sparse."""
    names = None
    if nw.dependencies.is_pandas_dataframe(X) and X.shape[1] and hasattr(X, "sparse"):
        if any(dtype.fill_value == 1 for dtype in X.dtypes) or not X.columns.is_unique:
            return None
        X, names = X.sparse.to_coo(), list(map(str, X.columns))
    if not sparse.issparse(X):
        return None
    matrix = check_array(X, accept_sparse="csc", dtype=None, ensure_all_finite=False)
    return Baskets(tuple(names or positional_names(X.shape[1])), sparse.csc_array(matrix > 0))


def is_one_hot(table: Table) -> bool:
    """Whether every column holds only truth values, 0 and 1, or ticks beside blanks."""

    def fits(column: Column, cells: np.ndarray) -> bool:
        if not column.is_categorical:
            return column.kind == "numeric" and not ((cells != 0) & (abs(cells - 1) > 0)).any()
        marks = {str(category).lower() for category in column.categories}
        return marks <= _TRUTHS.keys() or any(marks <= ticks for ticks in _TICKS)

    return all(map(fits, table.columns, table.arrays))


def _present(column: Column, cells: np.ndarray) -> np.ndarray:
    if column.kind == "numeric":
        return cells > 0
    marks = [_MARKS.get(str(category).lower()) for category in column.categories]
    if column.kind == "date" or None in marks:
        held = "dates" if column.kind == "date" else repr(column.categories[marks.index(None)])
        raise ValueError(
            f"Column {column.name!r} holds {held}, but a one-hot table holds only truth values, "
            "yes and no, or counts."
        )
    return np.array([*marks, False])[cells]


def _are_rows(lists: Sequence[Any]) -> bool:
    """Whether lists are of one length, and hold what baskets do not: fractions, text beside
    numbers, or only truth values."""
    if not all(isinstance(row, list | tuple | np.ndarray) for row in lists):
        return False
    if len(set(map(len, lists))) != 1:
        return False
    types = {type(cell) for row in lists for cell in row if not is_missing(cell)}
    if all(issubclass(kind, str) for kind in types):
        return False
    if all(issubclass(kind, Integral) for kind in types):
        return all(is_missing(cell) or cell in (0, 1) for row in lists for cell in row)
    return True


def _is_basket(value: Any) -> bool:
    return isinstance(value, list | tuple | Set | np.ndarray)


def plain_item(value: Any) -> Category:
    """An item as plain data, or empty text for a missing one."""
    if is_missing(value):
        return ""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and np.isfinite(value):
        return plain_number(value)
    return value if isinstance(value, int) else str(value)
