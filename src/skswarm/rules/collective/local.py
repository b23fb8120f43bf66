"""The local model: a short scorecard on a row's own columns.

It is fitted again for each part of the labels that is hidden, so it takes no search: the terms that
go with each class most are weighed by linear discriminant analysis.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import solve

from skswarm.core.data.table import Column, Table
from skswarm.rules.model.conditions import Condition
from skswarm.rules.model.points import Points
from skswarm.rules.model.policies import Rule
from skswarm.rules.model.scorecard import ClassScorecard, Odds

_MOST_ROWS = 10_000  # with a label, and as many without
_MOST_TERMS = 60  # about a page; 300 gained one or two points on WebKB
_MOST_CATEGORIES = 20
_FEWEST_ROWS = 5  # on each side of a term, as on any card
_LEAST_Z = 2.5
_RIDGE = 40.0  # in rows; of 2, 5, 15 and 40, the best on two WebKB tables
_POINTS_TO_DOUBLE = 5
_ABSENT = 1e-6  # the share of a class that has no row


@dataclass(frozen=True, eq=False)
class Terms:
    """Conditions that were chosen without any label, and which of some ``rows`` pass each."""

    conditions: list[Condition]
    rows: np.ndarray
    passes: sparse.csr_array

    @staticmethod
    def of(table: Table, is_known: np.ndarray) -> "Terms":
        sides = map(np.flatnonzero, (is_known, ~is_known))
        rows = np.sort(np.concatenate([s[:: len(s) // _MOST_ROWS + 1] for s in sides]))
        sample = table if len(rows) == len(table) else table.take(rows)
        conditions, passing = [], [np.zeros(0, np.intp)]
        for column, cells in zip(sample.columns, sample.arrays, strict=True):
            for condition in _conditions(column, cells):
                found = np.flatnonzero(condition.holds(sample))
                if _FEWEST_ROWS <= len(found) <= len(rows) - _FEWEST_ROWS:
                    conditions.append(condition)
                    passing.append(found)
        ends, members = np.cumsum([len(each) for each in passing]), np.concatenate(passing)
        shape = len(rows), len(conditions)
        passes = sparse.csc_array((np.ones(len(members)), members, ends), shape=shape)
        return Terms(conditions, rows, passes.tocsr())

    def leanings(self, codes: np.ndarray, n_classes: int) -> np.ndarray:
        """[row, class]: how near each of ``rows`` is to the class's centroid, by all the terms."""
        passes, members = self._labelled(codes, n_classes)
        centroids = passes.T @ (members / np.maximum(members.sum(axis=0), 1))
        rates = self.passes.mean(axis=0)
        weights = centroids - centroids.mean(axis=1, keepdims=True)
        weights /= np.sqrt(rates * (1 - rates) + 0.01)[:, None]  # A rare term is not yet sure.
        scores = self.passes @ weights - rates @ weights
        return scores / (scores.std() or 1)

    def card(self, codes: np.ndarray, classes: np.ndarray) -> ClassScorecard | None:
        """None if no term goes with a class. A row with a negative code has no label."""
        passes, members = self._labelled(codes, len(classes))
        if not (n_rows := len(members)):
            return None
        rates, shares = passes.mean(axis=0), members.mean(axis=0)
        products = passes.T @ (members - shares)
        spreads = np.sqrt(n_rows * np.outer(rates * (1 - rates), shares * (1 - shares)))
        if not len(chosen := _strongest(abs(products) / np.maximum(spreads, 1e-9))):
            return None
        centred = passes[:, chosen].toarray() - rates[chosen]
        gram = centred.T @ centred + _RIDGE * np.eye(len(chosen))
        weights = solve(gram, products[chosen], assume_a="pos")
        # Least squares gives the discriminant's direction, and its errors give the scale.
        errors = np.mean((members - shares - centred @ weights) ** 2)
        weights *= (1 - 1 / len(classes)) / max(errors, 0.25 * np.mean(shares * (1 - shares)))
        start = np.log(np.maximum(shares, _ABSENT))
        nats = np.vstack([start, weights - np.median(weights, axis=1, keepdims=True)])
        label = 1 if len(classes) == 2 else None
        nats = nats if label is None else nats[:, 1:] - nats[:, :1]
        points = np.round(nats * _POINTS_TO_DOUBLE / math.log(2))
        points[0] -= np.round(rates[chosen] @ points[1:])
        rules = [Rule((), Points(tuple(points[0]), coverage=n_rows))]
        rules += [
            Rule((self.conditions[k],), Points(tuple(own), coverage=round(n_rows * rates[k])))
            for k, own in zip(chosen, points[1:], strict=True)
            if own.any()
        ]
        return ClassScorecard(rules, classes, Odds(_POINTS_TO_DOUBLE, label)) if rules[1:] else None

    def _labelled(self, codes: np.ndarray, n_classes: int) -> tuple[sparse.csr_array, np.ndarray]:
        own = codes[self.rows]
        return self.passes[np.flatnonzero(own >= 0)], np.eye(n_classes)[own[own >= 0]]


def _conditions(column: Column, cells: np.ndarray) -> list[Condition]:
    if column.is_categorical:
        counts = np.bincount(cells[cells >= 0], minlength=len(column.categories))
        commonest = np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]
        return [Condition(column, "==", column.categories[code]) for code in commonest]
    if column.kind != "numeric" or not len(numbers := np.sort(cells[np.isfinite(cells)])):
        return []
    quartiles = numbers[len(numbers) * np.arange(1, 4) // 4]
    cuts = quartiles if numbers[0] != 0 else np.r_[0, quartiles]  # A word is there, or is not.
    # Three digits of the spread, so that a cut is short.
    digits = 2 - math.floor(math.log10(min(numbers[-1] / 2 - numbers[0] / 2, 1e300) or 1))
    return [
        Condition(column, ">", cut) for cut in sorted({round(c, digits) for c in cuts.tolist()})
    ]


def _strongest(z: np.ndarray) -> np.ndarray:
    """The terms that go with each class most, taken by the classes in turn."""
    best = np.argsort(-z, axis=0, kind="stable")[:_MOST_TERMS]
    sure = best[np.take_along_axis(z, best, axis=0) > _LEAST_Z]
    return np.sort(np.array(list(dict.fromkeys(sure.tolist()))[:_MOST_TERMS], np.intp))
