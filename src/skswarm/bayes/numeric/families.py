"""The full score of a family: BIC of the best of a few regressions, less that of no parents."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skswarm.bayes.numeric.base import MOST_TERMS, OVERHEAD_ROWS, Scores
from skswarm.bayes.numeric.interactions import interaction
from skswarm.bayes.numeric.logistic import fit_logistic
from skswarm.bayes.numeric.negentropy import marginal_gains, residual_gain
from skswarm.bayes.numeric.regression import CURVE_PRICE, fit_cells, select_terms, subtract_fit
from skswarm.bayes.numeric.spread import Spread
from skswarm.bayes.numeric.tables import fit_table, log_likelihood
from skswarm.bayes.numeric.terms import Form, Terms, covariances
from skswarm.bayes.search.moments import LEAST_VARIANCE, Prices

# A logistic regression tells apart so many of the commonest states, and takes the rest as one.
_MOST_STATES = 8
_FEWEST_ROWS = 8
# For the choice among the products and ratios of a few parents.
_PAIR_PRICE = 4.0
# Each cell of categories may have so many of its own: one whole curve, or two rough ones.
_MOST_CELL_TERMS = 7


class _Design(NamedTuple):
    """The rows in which a child is an ordinary number."""

    values: np.ndarray  # [term, row]
    terms: np.ndarray  # in values: the parents' terms, and then the child's responses
    covariances: np.ndarray  # of those
    starts: np.ndarray  # [parent + 1], into terms
    fewest: np.ndarray  # [parent]: the terms that it has to pay for


class Families(Scores):
    def __init__(
        self, terms: Terms, prices: Prices, equivalent_sample_size: float, max_parents: int
    ) -> None:
        super().__init__(terms.forms, terms.n_rows, prices, max_parents)
        self.terms, self.equivalent_sample_size = terms, equivalent_sample_size
        self.covariances = covariances(terms.values)
        self._marginal_gains: dict[int, list[float]] = {}

    def on(self, terms: Terms) -> "Families":
        return Families(terms, self.prices, self.equivalent_sample_size, self.max_parents)

    def _gain(self, child: int, parents: list[int]) -> float:
        form = self.forms[child]
        self.work += (self.terms.n_rows + OVERHEAD_ROWS) * (1 + len(parents) * len(form.responses))
        if not form.is_number:
            return self._of_states(child, parents)
        if not form.indicators:
            return self._of_number(child, parents)
        # Whether a cell is blank or zero, and what it holds otherwise, may each be unrelated.
        gain = max(self._of_number(child, parents), 0.0)
        if self._additive_gain(form, parents) > 0:
            gain += max(self._of_states(child, parents), 0.0)
        return gain

    def _design(self, parents: list[int], responses: Sequence[int], most: int) -> _Design:
        """A number gives at most so many terms."""
        forms = [self.forms[x] for x in parents]
        runs = [form.first_terms(most) for form in forms]
        terms = np.array([term for run in (*runs, responses) for term in run], np.int64)
        return _Design(
            self.terms.values,
            terms,
            self.covariances[terms[:, None], terms],
            np.cumsum([0, *map(len, runs)]),
            np.array([1 if form.is_number else len(form.terms) for form in forms]),
        )

    def _cells(self, parents: list[int]) -> tuple[np.ndarray, int]:
        """Each row's combination of the categories among the parents, and their number."""
        cells, count = np.zeros(self.terms.n_rows, np.uint16), 1
        for x in parents:
            if not self.forms[x].is_number and self.forms[x].n_states > 1:
                cells += self.terms.states[x] * np.uint16(count)
                count *= self.forms[x].n_states
        return cells, count

    def _of_number(self, child: int, parents: list[int]) -> float:
        form, price = self.forms[child], self.prices.coefficient
        rows = np.flatnonzero(self.terms.states[child] == 0) if form.has_masses else slice(None)
        cells, n_cells = self._cells(parents)
        cells, numbers = cells[rows], [self.forms[x] for x in parents if self.forms[x].is_number]
        if (n_rows := len(cells)) < _FEWEST_ROWS:
            return -price * len(parents)
        if child not in self._marginal_gains:
            own = self.terms.values[list(form.dithered)][:, rows].astype(np.float64)
            self._marginal_gains[child] = marginal_gains(own, price)
        most = min(n_rows // 6, MOST_TERMS) // len(parents)
        design = self._design(parents, form.responses, most)
        lines = np.array([[each.raw, each.normal] for each in numbers], np.int64).reshape(-1, 2).T
        targets: Sequence[int] = form.dithered
        if form.has_masses:
            values = design.values[np.r_[design.terms, lines.ravel()]].take(rows, axis=1)
            count = len(design.terms)
            targets = range(count - len(targets), count)
            lines = count + np.arange(lines.size).reshape(lines.shape)
            design = _Design(values, np.arange(count), covariances(values[:count]), *design[3:])

        by_scale: list[tuple[float, np.ndarray]] = []
        n_indicators = int(design.fewest.sum()) - len(numbers)
        curves = self._curves(design, parents, min(n_rows // n_cells // 20, _MOST_CELL_TERMS))
        for scale, marginal in enumerate(self._marginal_gains[child]):
            own_lines, residuals = np.ascontiguousarray(lines[min(scale, 1)]), np.empty(n_rows)
            gain, is_curved = self._additive(design, scale, targets[scale], residuals)
            fits = [(gain, residuals)]
            if scale == 0 and len(numbers) > 1:
                zeros = np.array([each.zero for each in numbers], np.float32)
                terms = interaction(design.values[own_lines], zeros, residuals, price)
                if terms is not None:
                    wider = self._with_interaction(design, terms, targets[0])
                    other = np.empty(n_rows)
                    gain = self._additive(wider, 0, len(wider.terms), other)[0] - _PAIR_PRICE
                    fits = [max(fits[0], (gain, other), key=lambda fit: fit[0])]
            if 1 < n_cells <= n_rows:
                # A curve may only stand in for slopes that differ between the cells.
                if is_curved or not set(own_lines) <= {each.terms.start for each in numbers}:
                    straight = self._straight(design, parents, own_lines, scale)
                    other = np.empty(n_rows)
                    fits.append((self._additive(straight, 0, targets[scale], other)[0], other))
                trials = [(gain, own, own_lines) for gain, own in fits]
                if len(curves) > len(numbers):
                    cost = price * (len(curves) - len(numbers)) + CURVE_PRICE
                    trials.append((fits[0][0] - cost, fits[0][1].copy(), curves))
                fits = []
                for gain, own, varying in trials:
                    sums = np.zeros((3, n_cells, len(varying) + 2, len(varying) + 2))
                    gain += fit_cells(design.values, varying, cells, n_indicators, price, sums, own)
                    fits.append((gain, own))
            gain, own = max(fits, key=lambda fit: fit[0])
            by_scale.append((gain - marginal, own))
        totals = [gain + residual_gain(own, price) for gain, own in by_scale]
        return self._with_spread(design, by_scale, totals) if numbers else max(totals)

    def _curves(self, design: _Design, parents: list[int], count: int) -> np.ndarray:
        """At most so many terms of the numbers, in which each cell may have its own curves."""
        places = [place for place, x in enumerate(parents) if self.forms[x].is_number]
        runs = (design.terms[design.starts[place] : design.starts[place + 1]] for place in places)
        return np.array([term for run in runs for term in run[: count // len(places)]], np.int64)

    def _with_spread(
        self, design: _Design, fits: list[tuple[float, np.ndarray]], totals: list[float]
    ) -> float:
        """The best of the ``totals``, or of the same ``fits`` with a spread that varies."""
        count, price, best = int(design.starts[-1]), self.prices.coefficient, max(totals)
        terms = design.values[design.terms[:count]]
        spread = Spread(terms, design.covariances[:count, :count], design.starts, price)
        for total, (gain, residuals) in sorted(zip(totals, fits, strict=True), key=lambda t: -t[0]):
            promise, kept = spread.select(residuals)
            if promise > 0 and total + 2 * promise > best:
                self.work += len(residuals) * 4
                more, even = spread.fit(residuals, kept)
                best = max(best, gain + more + residual_gain(even, price))
        return best

    def _with_interaction(self, design: _Design, terms: np.ndarray, target: int) -> _Design:
        """The design for the raw response, with these terms as one more parent's. The last row of
        its values is the target."""
        count = int(design.starts[-1])
        own = design.values[[*design.terms[: count + 1], target]]
        values = np.vstack([own[:count], terms, own[count:]])
        self.work += values.size // 2
        starts, fewest = np.append(design.starts, count + len(terms)), [*design.fewest, len(terms)]
        places = np.arange(len(values) - 1)
        return _Design(values, places, covariances(values[:-1]), starts, np.array(fewest))

    def _straight(
        self, design: _Design, parents: list[int], lines: np.ndarray, scale: int
    ) -> _Design:
        """The design for one response, in which each number has only its line."""
        own = iter(lines.tolist())
        terms: list[int] = []
        for place, x in enumerate(parents):
            run = design.terms[design.starts[place] : design.starts[place + 1]].tolist()
            terms += [next(own)] if self.forms[x].is_number else run
        kept = np.array([*terms, design.terms[design.starts[-1] + scale]])
        is_whole = design.values is self.terms.values
        shared = (
            self.covariances[kept[:, None], kept] if is_whole else covariances(design.values[kept])
        )
        return _Design(design.values, kept, shared, np.cumsum([0, *design.fewest]), design.fewest)

    def _additive(
        self, design: _Design, scale: int, target: int, residuals: np.ndarray
    ) -> tuple[float, bool]:
        """The gain of a sum of the parents' curves, and whether one of them is more than a line."""
        count = int(design.starts[-1])
        places = np.append(np.arange(count), count + scale)
        products = design.covariances[places[:, None], places]
        weight, before = (len(residuals) - 3) / 2, max(products[-1, -1], LEAST_VARIANCE)
        kept = self._select(design, products, weight)
        subtract_fit(design.values, target, design.terms[:count], products[-1], residuals)
        residuals -= residuals.mean()
        n_curves = int(np.count_nonzero(kept > design.fewest))
        gain = weight * math.log(before / max(products[-1, -1], LEAST_VARIANCE))
        price = self.prices.coefficient * int(kept.sum()) + CURVE_PRICE * n_curves
        return gain - price, n_curves > 0

    def _select(self, design: _Design, products: np.ndarray, weight: float) -> np.ndarray:
        kept, price = np.empty_like(design.fewest), self.prices.coefficient
        room = np.empty_like(products)
        select_terms(products, design.starts, design.fewest, weight, price, room, kept)
        return kept

    def _linear_probabilities(self, form: Form, parents: list[int]) -> tuple[np.ndarray, float]:
        """Each parent's terms in a least-squares fit of the indicators, and that fit's gain."""
        responses, n_rows = form.indicators[: _MOST_STATES - 1], self.terms.n_rows
        most = min(n_rows // 10, MOST_TERMS // max(len(responses) // 2, 1)) // len(parents)
        design = self._design(parents, responses, most)
        kept = self._select(design, products := design.covariances.copy(), n_rows / 2)
        before, after = np.maximum([design.covariances.diagonal(), products.diagonal()], 1e-6)[
            :, design.starts[-1] :
        ]
        return kept, float(n_rows / 2 * np.log(before / after).sum())

    def _additive_gain(self, form: Form, parents: list[int]) -> float:
        """At half the price: where even that does not pay, no logistic regression is needed."""
        kept, gain = self._linear_probabilities(form, parents)
        return gain - self.prices.coefficient / 2 * int(kept.sum()) * len(form.indicators)

    def _of_states(self, child: int, parents: list[int]) -> float:
        """The gain from the table of the categories, and what slopes on the numbers add to it."""
        form, states = self.forms[child], self.terms.states[child]
        cells, n_cells = self._cells(parents)
        table = np.bincount(
            cells.astype(np.intp) * form.n_states + states, minlength=n_cells * form.n_states
        ).reshape(n_cells, -1)
        sizes = [self.forms[x].n_states for x in reversed(parents) if not self.forms[x].is_number]
        shape, prior = [size for size in sizes if size > 1], self.equivalent_sample_size
        gain, expected = fit_table(table, shape, prior, self.prices.coefficient)
        if len(sizes) == len(parents) or form.n_states == 1:
            return gain
        return gain + self._of_slopes(form, parents, states, cells, np.array([table, expected]))

    def _of_slopes(
        self,
        form: Form,
        parents: list[int],
        states: np.ndarray,
        cells: np.ndarray,
        tables: np.ndarray,
    ) -> float:
        """``tables`` are the counts, and those that the categories alone lead one to expect."""
        last = min(form.n_states, _MOST_STATES) - 1
        states = np.minimum(states, last)
        table, expected = np.add.reduceat(tables, range(last + 1), axis=2)
        plain = log_likelihood(table, expected)
        price = self.prices.coefficient * last
        if -plain < (least := price * sum(self.forms[x].is_number for x in parents)):
            return -least  # Even a perfect fit would not pay.
        logs = np.log(expected + 0.1).T.astype(np.float32)
        offsets = logs[1:] - logs[0]
        if len(table) > 1:
            offsets = offsets.take(cells, axis=1)
        # The categories' indicators cost nothing: they only put right the table's odds.
        forms = [self.forms[x] for x in parents]
        terms = [
            t for each in forms for t in each.terms[: 1 if each.is_number else _MOST_STATES - 1]
        ]
        kept = self._linear_probabilities(form, parents)[0]
        curves = [each.terms[1:n] for each, n in zip(forms, kept, strict=True) if each.is_number]
        extra = [term for curve in curves for term in curve]
        values = np.ones((1 + len(terms) + len(extra), len(states)), np.float32)
        self.terms.values.take(terms + extra, axis=0, out=values[1:], mode="clip")
        self.work += (len(states) + OVERHEAD_ROWS) * len(values) * (1 + last) // 2
        fit, slopes = fit_logistic(values[: 1 + len(terms)], states, offsets)
        if extra:
            curved = fit_logistic(values, states, offsets, slopes)[0] - price * len(extra)
            fit = max(fit, curved - CURVE_PRICE * sum(map(bool, curves)))
        return float(fit - plain - least)
