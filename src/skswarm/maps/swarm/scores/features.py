"""Items of any metric as a few coordinates and some categories, for a mixture to be fitted to."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from skswarm.maps.fitted_map import members_of
from skswarm.maps.items import COSINE, EUCLIDEAN, GOWER, INCOMPLETE, Items, paired

NUMBER = -1
_N_LANDMARKS = 48
# A normal would shrink onto one step of a flag or a rating, and then be sure of every row.
_MOST_STEPS = 7
_MOST_LEVELS = 30


class Points(NamedTuple):
    coordinates: np.ndarray  # [row, axis]
    held: np.ndarray  # [row, level]: 1 for each level that the row has, and none for a blank
    owners: np.ndarray  # [level]: its variable


@dataclass(frozen=True, eq=False)
class Features:
    """The coordinates come from the distances to a few landmarks, over all but the categories."""

    variables: np.ndarray  # [column of dense items]: its categorical variable, or NUMBER
    means: np.ndarray  # [column of numbers], for blanks
    owners: np.ndarray  # [level]
    keys: np.ndarray  # [level]
    landmarks: np.ndarray  # positions among the map's items
    extent: float
    centre: np.ndarray  # [landmark]
    axes: np.ndarray  # [landmark, axis]

    @staticmethod
    def of(items: Items, sample: np.ndarray, sources: np.ndarray, most_axes: int) -> "Features":
        """``sample`` is in random order, and ``sources`` has each dense coordinate's column."""
        is_dense = items.kind in (EUCLIDEAN, INCOMPLETE, GOWER)
        values = items.values[sample] if is_dense else np.zeros((len(sample), 0))
        variables, levels = np.full(values.shape[1], NUMBER), [np.zeros(0)]
        for own in members_of(sources) if values.size else ():
            keys = _keys(values[:, own])
            distinct, counts = np.unique(keys[~np.isnan(keys)], return_counts=True)
            is_coded = items.kind == GOWER and own[0] >= items.n_numeric
            if is_coded or len(distinct) <= max(_MOST_STEPS, len(own) + 1):
                variables[own] = len(levels) - 1
                levels.append(distinct[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]])
        means = np.ma.masked_invalid(values[:, variables == NUMBER]).mean(axis=0).filled(0)
        owners = np.repeat(np.arange(len(levels)) - 1, list(map(len, levels)))
        landmarks, none = sample[:_N_LANDMARKS], np.zeros(0)
        draft = Features(variables, means, owners, np.hstack(levels), landmarks, 1, none, none)
        draft = replace(draft, extent=float(draft._apart(items, landmarks, items).max()) or 1.0)
        products = draft._products(items, sample, items)
        spreads, vectors = np.linalg.eigh(np.cov(products.T))
        kept = np.flatnonzero(spreads > 1e-10 * spreads[-1] + 1e-20)[::-1][:most_axes]
        axes = vectors[:, kept] / np.sqrt(spreads[kept])
        return replace(draft, centre=products.mean(axis=0), axes=axes)

    def points(self, rows: Items, asked: np.ndarray, items: Items) -> Points:
        held = np.zeros((len(asked), len(self.keys)))
        for variable in np.unique(self.owners):
            keys = _keys(rows.values[np.ix_(asked, self.variables == variable)])
            held[:, self.owners == variable] = keys[:, None] == self.keys[self.owners == variable]
        coordinates = (self._products(rows, asked, items) - self.centre) @ self.axes
        return Points(coordinates, held, self.owners)

    def _products(self, rows: Items, asked: np.ndarray, items: Items) -> np.ndarray:
        """``[row, landmark]``: centred squared distances, which are linear in the coordinates."""
        apart = self._apart(rows, asked, items).clip(max=1e6 * self.extent) / self.extent
        squares = apart if items.kind == COSINE else apart**2  # That one is a square already.
        return squares - squares.mean(axis=1, keepdims=True)

    def _apart(self, rows: Items, asked: np.ndarray, items: Items) -> np.ndarray:
        if not len(self.variables):
            return paired(rows, asked[:, None], items, self.landmarks)
        own, theirs = rows.values[asked], items.values[self.landmarks]
        own, theirs = (values[:, self.variables == NUMBER] for values in (own, theirs))
        return cdist(*(np.where(np.isnan(values), self.means, values) for values in (own, theirs)))


def _keys(block: np.ndarray) -> np.ndarray:
    """A number that tells apart the values of one coordinate, or the indicators of one column."""
    return (block * np.arange(1, block.shape[1] + 1)).sum(axis=1)
