"""--links: the network among a table's rows, which a column names."""

from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from skswarm.cli.shared.arguments.links import LinkOptions
from skswarm.cli.shared.console import note
from skswarm.cli.shared.errors import blaming
from skswarm.core.data.parse_numbers import tidy
from skswarm.core.messages import listing
from skswarm.io.tables.links import read_links
from skswarm.io.tables.reading import ReadOptions, read_table
from skswarm.report.wording import count
from skswarm.rules.collective.network import Network


def read_network(given: LinkOptions, data: Path, options: ReadOptions, directed: bool) -> Network:
    assert given.links is not None
    assert given.id is not None
    with blaming("--id"):
        table = read_table(data, options, only=[given.id], as_text=[given.id])
        column, codes = table.column(given.id)
        find = _finder(np.array([*map(tidy, column.categories), ""], object)[codes].tolist())
    file = read_links(given.links, find, given.link_weight, note)
    if n_loops := int((file.pairs[:, 0] == file.pairs[:, 1]).sum()):
        note(f"Left out {count(n_loops, 'link')} from a row to itself.")
    with blaming(given.links):
        starts, ends = file.pairs.T
        return Network.between(starts, ends, file.weights, len(table), directed)


def _finder(ids: list[str]) -> Callable[[str], int]:
    """A name in other letter case, or a number spelled otherwise, finds the one row that fits."""
    exact = {name: row for row, name in enumerate(ids) if name}
    if repeated := [name for row, name in enumerate(ids) if name and exact[name] != row]:
        raise ValueError(f"several rows are called {listing(dict.fromkeys(repeated))}.")

    @cache
    def folded() -> dict[Any, int]:
        rows: dict[Any, int] = {}
        for name, row in exact.items():
            key = _folded(name)
            rows[key] = -1 if key in rows else row
        return rows

    def find(text: str) -> int:
        if (row := exact.get(text)) is None:
            row = exact[text] if (text := tidy(text)) in exact else folded().get(_folded(text), -1)
        if row < 0:
            raise ValueError(f"no row is called {text!r}.")
        return row

    return find


def _folded(name: str) -> Any:
    with suppress(InvalidOperation):
        if (number := Decimal(name)).is_finite():
            return number
    return name.casefold()
