"""Edges that only make up for what the regressions cannot follow.

If a child follows its parents in such a way, any column that tells of those parents improves the
fit. So does that column after its values are swapped between rows whose parents are nearly equal,
while a true parent then gains nothing: the local permutation test of Runge (2018).
"""

import math
from itertools import combinations

import numpy as np
from scipy.spatial import KDTree

from skswarm.bayes.numeric.families import Families
from skswarm.bayes.numeric.parents import equivalent_families
from skswarm.bayes.numeric.terms import Form, Terms
from skswarm.bayes.search.graphs import equivalence_class
from skswarm.core.progress import Monitor

# In more columns, no rows are near each other.
_MOST_MATCHED = 4
_N_SWAPS = 4
# The root of twice a gain has a standard deviation of about 1. Below the first figure, a swapped
# column has shown nothing. The others come from the irregular tables of
# benchmarks/numeric_networks.py: neighbours are not quite equal, so a swap loses a little.
_CHANCE, _LEAST_LEAD, _LOSS = 2.0, 2.5, 1.1
# A column that its swaps change by less of its variance is a function of the given ones.
_LEAST_CHANGE = 0.01
# Chi-square passes the second once in 15,000 times.
_FEWEST_WHOLE, _TELLING = 100, 16.0
# In a dense table, the tests end after the work of so many families a column.
_N_FAMILIES, _LEAST_WORK = 60, 150_000_000


class PermutationTest:
    def __init__(self, families: Families, is_drawn: np.ndarray, monitor: Monitor) -> None:
        """``is_drawn`` are the cells that were imputed, as [column, row]."""
        self.families, self.is_drawn, self.monitor = families, is_drawn, monitor
        self._leads: dict[tuple[int, int, frozenset[int]], float] = {}
        self._work_left = families.allowance(_N_FAMILIES, _LEAST_WORK)

    def needless(self, arcs: np.ndarray, required: np.ndarray) -> np.ndarray:
        """The arcs whose ends are independent, given the child's parents in this graph or in an
        equivalent one. Two edges may make each other needless, so only the clearer is given."""
        graph, gains, found = equivalence_class(arcs), self.families.gains(arcs), []
        for x, y in sorted(np.argwhere(arcs & ~required).tolist(), key=lambda e: -gains.T[*e]):
            own = frozenset(np.flatnonzero(arcs[:, y]).tolist()) - {x}
            options = dict.fromkeys([(x, y, own), *equivalent_families(graph, x, y)])
            for parent, child, given in options:
                lead = self._lead(parent, child, given)
                # Against the edge's direction, a regression may just fail to see the relation.
                if lead < np.inf and (child, given) != (y, own):
                    lead = max(lead, self._lead(child, parent, given))
                found.append((lead, x, y, sorted(given)))
        dropped = np.zeros_like(arcs)
        for lead, x, y, others in sorted(found):
            if lead < np.inf and not dropped[np.ix_([x, y], others)].any():
                dropped[x, y] = dropped[y, x] = True
        return arcs & dropped

    def _lead(self, x: int, y: int, given: frozenset[int]) -> float:
        """How far x does better than its swaps, or infinity if it is needed."""
        if (x, y, given) not in self._leads:
            if self.monitor.halted or self._work_left < 0:
                return np.inf
            started = self.families.work
            self._leads[x, y, given] = self._test(x, y, given)
            self._work_left -= self.families.work - started
        return self._leads[x, y, given]

    def _test(self, x: int, y: int, given: frozenset[int]) -> float:
        families = self.families
        before, after = families.score(y, given), families.score(y, given | {x})
        if not np.isfinite(after):
            return np.inf
        if after <= before:
            return 0.0
        if not given or not any(families.forms[each].is_number for each in (x, y, *given)):
            return np.inf
        columns = [y, x, *self._by_closeness(x, given)]
        terms = families.terms.of_columns(columns)
        is_whole = np.asarray(~self.is_drawn[columns].any(axis=0))
        if self._is_imputed(terms, is_whole, after - before):
            return 0.0
        swaps = _Swaps(terms)

        def root(score: float) -> float:
            return math.sqrt(2 * max(score - before + sum(families.prices), 0))

        def swapped(rows: np.ndarray) -> float:
            other = families.on(swaps.terms_from(rows))
            score = other.score(0, swaps.parents)
            families.work += other.work + 2 * other.terms.values.size
            return root(score)

        # Most edges are cleared by rough neighbours, which take no search.
        rough = swaps.rough_neighbours()
        if swapped(rough) < max(_CHANCE, root(after) / 3) or swaps.change(rough) < _LEAST_CHANGE:
            return np.inf
        usual = float(np.mean([*map(swapped, swaps.nearest_neighbours())]))
        lead = root(after) - _LOSS * usual
        return lead if usual > _CHANCE and lead < _LEAST_LEAD else np.inf

    def _is_imputed(self, terms: Terms, is_whole: np.ndarray, gain: float) -> bool:
        """Whether column 1 gains for column 0 only in rows with imputed cells, as it does where
        the imputation misses a curve. That a cell is blank may itself be the relation."""
        if is_whole.all() or is_whole.sum() < _FEWEST_WHOLE:
            return False
        for one, other in terms.forms[:2], terms.forms[1::-1]:
            marks = terms.values[one.indicators if one.is_number else range(0)]
            squares = np.square(marks @ terms.values[other.terms].T) / terms.n_rows
            if squares.max(initial=0) > _TELLING:
                return False
        whole, prices = self.families.on(terms.take(np.flatnonzero(is_whole))), self.families.prices
        left = whole.joining(1, 0, frozenset(range(2, len(terms.forms))))
        self.families.work += whole.work + 2 * whole.terms.values.size
        return bool(left < 0 and left + sum(prices) < (gain + sum(prices)) * is_whole.mean() / 4)

    def _by_closeness(self, x: int, given: frozenset[int]) -> list[int]:
        forms, own = self.families.forms, self.families.covariances[self.families.forms[x].terms]
        return sorted(given, key=lambda z: (-np.square(own[:, forms[z].terms]).sum(), z))


class _Swaps:
    """The columns of ``terms`` are a child, the one to swap, and those given, closest first."""

    def __init__(self, terms: Terms) -> None:
        self.terms, self.parents = terms, frozenset(range(1, len(terms.forms)))
        self.form, matched = terms.forms[1], terms.forms[2 : 2 + _MOST_MATCHED]
        lines = terms.values[[form.normal for form in matched if form.is_number]]
        # Other states are farther than any number.
        points = np.vstack([lines, 100.0 * terms.states[2 : 2 + _MOST_MATCHED]])
        points = points[np.ptp(points, axis=1) > 0] if np.ptp(points, axis=1).any() else points
        # Ties would give many rows the same few neighbours.
        self.tree = KDTree(points.T + 1e-6 * np.random.default_rng(0).random(points.T.shape), 2)
        self.own = terms.values[self.form.terms]
        self.fitted = self._fitted(terms.forms[2:], lines)

    def _fitted(self, given: tuple[Form, ...], lines: np.ndarray) -> np.ndarray:
        """What a regression knows of a number stays in its row, so neighbours need not be equal."""
        if not self.form.is_number:
            return np.zeros_like(self.own)
        values, n_rows = self.terms.values, self.terms.n_rows
        most = max(n_rows // 20 // len(given), 1)
        products = (one * other for one, other in combinations(lines, 2))
        design = np.vstack([np.ones(n_rows), *(values[f.terms[:most]] for f in given), *products])
        fitted = np.linalg.lstsq(design @ design.T, design @ self.own.T, 1e-6)[0].T @ design
        fitted[1 : 1 + len(self.form.indicators)] = 0
        return np.asarray(fitted)

    def rough_neighbours(self) -> np.ndarray:
        rows = np.empty(self.tree.n, np.intp)
        rows[self.tree.indices] = np.roll(self.tree.indices, 1)
        return rows

    def nearest_neighbours(self) -> np.ndarray:
        """[rank, row]"""
        rows = self.tree.query(self.tree.data, min(_N_SWAPS + 1, self.tree.n), eps=0.5)[1]
        return np.asarray(rows.T[1:])

    def change(self, rows: np.ndarray) -> float:
        left = (self.own - self.fitted)[: len(self.form.indicators) + self.form.is_number]
        return float(np.square(left[:, rows] - left).mean() / 2)

    def terms_from(self, rows: np.ndarray) -> Terms:
        values, states = self.terms.values.copy(), self.terms.states.copy()
        ends = self.own.min(axis=1, keepdims=True), self.own.max(axis=1, keepdims=True)
        values[self.form.terms] = np.clip(self.fitted + (self.own - self.fitted)[:, rows], *ends)
        states[1] = states[1, rows]
        return Terms(self.terms.forms, values, states)
