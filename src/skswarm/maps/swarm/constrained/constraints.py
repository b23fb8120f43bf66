"""The labels and pairs that a fit is given, and how far its clusters keep them."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from skswarm.core.data.series import is_missing
from skswarm.maps.fitted_map import OUTLIER

UNKNOWN = -1
MAX_CLASSES = 256


class Kept(NamedTuple):
    kept: int
    given: int


@dataclass(frozen=True, eq=False)
class Constraints:
    """Labels and pairs, of rows or of the items that stand for them."""

    classes: np.ndarray
    labelled: np.ndarray  # [label]: its row
    codes: np.ndarray  # [label]: its place in ``classes``
    must: np.ndarray  # [pair, end]
    cannot: np.ndarray  # [pair, end]

    @staticmethod
    def read(
        n_rows: int, partial_labels: Any = None, must_link: Any = None, cannot_link: Any = None
    ) -> "Constraints":
        return Constraints(
            *_labels(partial_labels, n_rows),
            _pairs("must_link", must_link, n_rows),
            _pairs("cannot_link", cannot_link, n_rows),
        )

    @property
    def named(self) -> np.ndarray:
        """The rows of which anything is known."""
        return np.unique(np.concatenate([self.labelled, self.must.ravel(), self.cannot.ravel()]))

    def renumbered(self, numbers: np.ndarray) -> "Constraints":
        labelled, must, cannot = (numbers[a] for a in (self.labelled, self.must, self.cannot))
        return Constraints(self.classes, labelled, self.codes, must, cannot)

    def owners(self, clusters: np.ndarray) -> np.ndarray:
        """Each cluster's class, or UNKNOWN. A class has one cluster, so the largest claims win."""
        owners = np.full(clusters.max() + 1, UNKNOWN)
        claims = np.column_stack([clusters[self.labelled], self.codes])
        claims, counts = np.unique(claims, axis=0, return_counts=True)
        for cluster, code in claims[np.argsort(-counts, kind="stable")]:
            if cluster != OUTLIER and owners[cluster] == UNKNOWN and code not in owners:
                owners[cluster] = code
        return owners

    def cluster_classes(self, clusters: np.ndarray) -> np.ndarray:
        """Each cluster's label as it was given, or None."""
        return np.array([*self.classes.tolist(), None], object)[self.owners(clusters)]

    def kept(self, clusters: np.ndarray) -> dict[str, Kept]:
        """A row with a label or a pair is never an outlier."""
        held = {
            "partial_labels": self.owners(clusters)[clusters[self.labelled]] == self.codes,
            "must_link": np.equal(*clusters[self.must.T]),
            "cannot_link": np.not_equal(*clusters[self.cannot.T]),
        }
        return {name: Kept(int(each.sum()), len(each)) for name, each in held.items() if len(each)}


def are_unknown(labels: Sequence[Any]) -> list[bool]:
    """-1 marks an unknown label too, unless blanks do that beside the classes -1 and 1."""
    blank = list(map(is_missing, labels))
    given = [label for label, is_blank in zip(labels, blank, strict=True) if not is_blank]
    # In an array of text, NumPy turns -1 into "-1".
    minus, plus = (UNKNOWN, "-1"), (1, "1", "+1")
    others = [label for label in given if label not in minus]
    if any(blank) and others and all(label in plus for label in others):
        return blank
    return [is_blank or label in minus for label, is_blank in zip(labels, blank, strict=True)]


def _labels(given: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    if given is None:
        return np.zeros(0, object), np.zeros(0, int), np.zeros(0, int)
    # Polars would turn whole numbers beside a null into floats.
    cells = np.asarray(given.to_list() if hasattr(given, "to_list") else given, object)
    if cells.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(
            f"partial_labels needs one entry for each of the {n_rows:,} rows, with -1 or None "
            f"where the label is unknown, but its shape is {cells.shape}."
        )
    values = [cell.item() if isinstance(cell, np.generic) else cell for cell in cells.ravel()]
    rows = [row for row, is_unknown in enumerate(are_unknown(values)) if not is_unknown]
    for row in rows:
        if not isinstance(value := values[row], str | Real) or value in (np.inf, -np.inf):
            raise ValueError(f"A label is text or a finite number, but row {row} has {value!r}.")
    classes = sorted({values[row] for row in rows}, key=lambda v: (isinstance(v, str), v))
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"There are {len(classes):,} different labels, and the limit is {MAX_CLASSES}. "
            "A label names a cluster, so it cannot be a measurement or an identifier."
        )
    code_of = {label: code for code, label in enumerate(classes)}
    codes = [code_of[values[row]] for row in rows]
    return np.array(classes, object), np.array(rows, int), np.array(codes, int)


def _pairs(name: str, given: Any, n_rows: int) -> np.ndarray:
    """Each pair once, the lower row first."""
    expected = f"{name} must hold pairs of row positions, such as [(0, 5), (2, 7)]"
    if given is None:
        return np.zeros((0, 2), int)
    try:
        pairs = np.asarray(given if hasattr(given, "__array__") else list(given))
    except (TypeError, ValueError):
        raise ValueError(f"{expected}.") from None
    if not pairs.size:
        return np.zeros((0, 2), int)
    if pairs.dtype == object:  # as from a frame of nullable integers
        pairs = np.array(pairs.tolist())
    if pairs.shape[1:] != (2,):
        raise ValueError(f"{expected}, but its shape is {pairs.shape}.")
    if pairs.dtype.kind not in "iuf" or (pairs != pairs.round()).any():
        raise ValueError(f"{expected}, but not all of its entries are whole numbers.")
    if len(outside := pairs[(pairs < 0) | (pairs >= n_rows)]):
        raise ValueError(f"{name} names row {outside[0]}, but the rows are 0 to {n_rows - 1}.")
    return np.unique(np.sort(pairs.astype(int), axis=1), axis=0)
