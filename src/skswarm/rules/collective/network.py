"""The links between a table's rows, checked and held as sparse matrices."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from skswarm.core.messages import listing

MAX_WEIGHT = 1e15  # sums of weights stay far from a float32's limit


@dataclass(frozen=True, eq=False)
class Network:
    """``both`` joins two rows whichever way their link runs, and ``out`` is None without
    directions. No row is linked to itself, as that would show it its own label."""

    both: sparse.csr_array
    out: sparse.csr_array | None
    is_weighted: bool

    @staticmethod
    def of(links: Any, n_rows: int, directed: bool, ids: Any = None) -> "Network":
        """The arguments are those of ``CollectiveClassifier``."""
        if isinstance(links, Network):
            return links
        return Network.between(*_read(links, n_rows, ids), n_rows, directed)

    @staticmethod
    def between(
        starts: np.ndarray, ends: np.ndarray, weights: Any, n_rows: int, directed: bool
    ) -> "Network":
        amounts = np.ones(len(starts), np.float32) if weights is None else _checked(weights)
        amounts[starts == ends] = 0
        out = sparse.csr_array((amounts, (starts, ends)), shape=(n_rows, n_rows))
        out.eliminate_zeros()
        if weights is None:
            out.data[:] = 1
        # A link that is listed from both its ends is still one link.
        return Network(out.maximum(out.T), out if directed else None, weights is not None)

    @property
    def n_rows(self) -> int:
        return self.both.shape[0]

    @property
    def n_links(self) -> int:
        return self.both.nnz // 2 if self.out is None else self.out.nnz

    @cached_property
    def degrees(self) -> np.ndarray:
        return self.both.sum(axis=1)

    def step(self, carried: np.ndarray) -> np.ndarray:
        """What arrives at each row in one step. As in label spreading, a link counts for less
        the better connected either of its ends is."""
        scale = np.where(self.degrees > 0, self.degrees, 1)[:, None] ** np.float32(-0.5)
        return scale * (self.both @ (scale * carried))


def _read(links: Any, n_rows: int, ids: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    if sparse.issparse(links):
        if links.shape != (n_rows, n_rows):
            raise ValueError(f"A matrix of links must be {n_rows} by {n_rows}, not {links.shape}.")
        cells = sparse.coo_array(links)
        return cells.row, cells.col, None if (cells.data == 1).all() else cells.data
    if nw.dependencies.is_into_dataframe(links):
        columns = [each.to_numpy() for each in nw.from_native(links).iter_columns()]
    else:
        lines = links if isinstance(links, np.ndarray) else np.array(list(links), object)
        lines = lines if len(lines) else np.zeros((0, 2), int)
        columns = list(lines.T) if lines.ndim == 2 else []
    if len(columns) not in (2, 3):
        raise ValueError(
            "links must have a line for each link: its two rows, and perhaps its weight."
        )
    if ids is None:
        starts, ends = _by_position(columns[:2], n_rows)
    else:
        starts, ends = _by_id(columns[:2], np.asarray(ids, object), n_rows)
    return starts, ends, columns[2] if len(columns) == 3 else None


def _by_position(sides: list[np.ndarray], n_rows: int) -> list[np.ndarray]:
    unknown: list[Any] = []
    for side in sides:
        if side.dtype.kind in "iuf":
            unknown += side[~((side >= 0) & (side < n_rows) & (side % 1 == 0))].tolist()
        else:
            unknown += [end for end in side.tolist() if not _is_position(end, n_rows)]
    if unknown:
        raise ValueError(
            f"links name rows that X does not have: {listing(dict.fromkeys(unknown))}. Rows count "
            f"from 0 to {n_rows - 1}. If they have names, give those as ids."
        )
    return [side.astype(np.int32) for side in sides]


def _is_position(end: Any, n_rows: int) -> bool:
    return isinstance(end, Real) and 0 <= float(end) < n_rows and float(end).is_integer()


def _by_id(sides: list[np.ndarray], ids: np.ndarray, n_rows: int) -> list[np.ndarray]:
    if ids.shape != (n_rows,):
        raise ValueError(f"ids must name each of the {n_rows} rows, but has shape {ids.shape}.")
    rows = {name: row for row, name in enumerate(ids.tolist())}
    if repeated := [name for row, name in enumerate(ids.tolist()) if rows[name] != row]:
        raise ValueError(f"Several rows share these ids: {listing(dict.fromkeys(repeated))}.")
    found = [np.fromiter((rows.get(end, -1) for end in side), np.int32) for side in sides]
    if unknown := [end for s, at in zip(sides, found, strict=True) for end in s[at < 0].tolist()]:
        raise ValueError(f"links name rows that ids lacks: {listing(dict.fromkeys(unknown))}.")
    return found


def _checked(weights: np.ndarray) -> np.ndarray:
    try:
        numbers = weights.astype(np.float64)
    except (TypeError, ValueError):
        raise ValueError("The third column of links holds weights, so it needs numbers.") from None
    if (bad := ~((numbers >= 0) & (numbers <= MAX_WEIGHT))).any():
        raise ValueError(
            f"A link's weight must be a number from 0 to {MAX_WEIGHT:g}, but link "
            f"{bad.argmax() + 1:,} has {numbers[bad.argmax()]:g}."
        )
    return numbers.astype(np.float32)
