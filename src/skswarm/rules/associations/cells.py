"""Baskets that were saved as a table: an item in each cell, or a whole basket in one."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from skswarm.core.data.table import Column, Table, numbers_as_categories

# Fewer rows may all differ in a column by chance.
FEWEST_ROWS = 10
_SAMPLE_ROWS = 1000
_BRACKETS = ("[]", "{}")


def split_cells(cells: Sequence[str]) -> list[list[str]]:
    """The items that each cell lists, as ``milk, tea``, ``milk|tea`` or ``['milk', 'tea']``."""
    texts = [cell.strip() for cell in cells]
    texts = [text[1:-1] if text[:1] + text[-1:] in _BRACKETS else text for text in texts]
    mark = next((m for m in "\n\t;|" if sum(m in text for text in texts) > len(texts) / 5), ",")
    item = re.compile(rf""" *(?:"([^"]*)"|'([^']*)'|([^{mark}]*)) *(?:[{mark}]|\Z)""")
    return [
        [found for groups in item.findall(t) if (found := "".join(groups).strip())] for t in texts
    ]


def items_move(lists: Sequence[Sequence[Any]]) -> bool:
    """Whether the same items turn up at different places, which a table's values seldom do."""
    # A table's rows also repeat values, and have gaps.
    untidy = sum("" in cells or len(set(cells)) < len(cells) for cells in lists)
    firsts = {cells[0] for cells in lists if cells}
    shared = [cells[1] in firsts for cells in lists if len(cells) > 1]
    return bool(shared) and untidy <= 0.2 * len(lists) and sum(shared) >= 0.2 * len(shared)


def look_like_baskets(lists: Sequence[Sequence[Any]]) -> bool:
    lengths = Counter(map(len, lists))
    return items_move(lists) and max(lengths.values()) <= 0.9 * len(lists)


def lists_items(table: Table, name: str) -> bool:
    """Whether the cells of a column are baskets."""
    column, cells = table.column(name)
    if column.kind != "nominal":
        return False
    lists = split_cells(list(map(str, _values(column, cells[:_SAMPLE_ROWS]))))
    return sum(len(items) > 1 for items in lists) > len(lists) / 10 and items_move(lists)


def is_padded(table: Table) -> bool:
    """Whether the rows are baskets that blanks fill to one length."""
    head = table.take(slice(_SAMPLE_ROWS))
    names = _item_columns(head)
    if len(names) < 2 or not head.missing(names[-1]).any():
        return False
    for column, cells in map(head.column, names):
        if column.kind == "date" or (cells % 1 > 0).any():
            return False
    return look_like_baskets(_rows(head, names))


def holds_baskets(table: Table) -> bool:
    """Whether a table is surely baskets. Ranked choices and repeated measures are padded too, but
    their columns have names or hold numbers."""
    names = _item_columns(table)
    if len(names) == 1:
        return lists_items(table, names[0])
    is_numbered = all(name[-1:].isdigit() for name in names[1:])
    return is_numbered and table.column(names[0])[0].kind == "nominal" and is_padded(table)


def basket_lists(table: Table) -> list[list[Any]]:
    """Each row's items. A first column that names the baskets is left out."""
    names = _item_columns(table)
    if len(names) == 1 and table.column(names[0])[0].is_categorical:
        return split_cells(list(map(str, _values(*table.column(names[0])))))
    return _rows(table, names)


def _item_columns(table: Table) -> list[str]:
    (first, *others), cells = table.columns, table.arrays[0]
    if not others or len(np.unique(cells[:_SAMPLE_ROWS])) < len(cells[:_SAMPLE_ROWS]):
        return table.names
    own = set(first.categories)
    is_apart = first.is_categorical != others[0].is_categorical or (
        len(table) >= FEWEST_ROWS and all(own.isdisjoint(other.categories) for other in others)
    )
    return table.names[is_apart:]


def _rows(table: Table, names: Sequence[str]) -> list[list[Any]]:
    """Each row's cells, up to the last that is filled."""
    columns = [_values(*table.column(name)) for name in names]
    if any(table.column(name)[0].is_categorical for name in names):
        # A short last column may hold only items that look like numbers.
        columns = [[str(value).strip() for value in values] for values in columns]
    rows = list(map(list, zip(*columns, strict=True)))
    for row in rows:
        while row and row[-1] == "":
            row.pop()
    return rows


def _values(column: Column, cells: np.ndarray) -> list[Any]:
    if not column.is_categorical:
        column, cells = numbers_as_categories(column.name, cells)
    return np.array([*column.categories, ""], object)[cells].tolist()
