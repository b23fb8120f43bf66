"""The terms that a sample has, as functions of any row's cells."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from skswarm.bayes.numeric import scales
from skswarm.bayes.numeric.terms import Form, Terms
from skswarm.core.data.table import Table

_N_KNOTS = 256
# The products of so many terms take 8 MB for each group of rows.
_MOST_TERMS = 1024
_CELLS_AT_ONCE = 2**21
# Sums of products of its multiples are exact up to 500 million rows, so their order is free.
_STEP = 2.0**-12


@dataclass(frozen=True)
class _Column:
    """``table`` has a row of terms for each knot, each state's value, a blank and an error."""

    knots: np.ndarray  # of ordinary numbers, between which terms are linear
    shares: np.ndarray  # of the ordinary numbers, below each knot
    values: np.ndarray  # ascending: the categories or point masses
    fences: tuple[float, float]
    error_share: float  # of the sample's cells
    table: np.ndarray

    @staticmethod
    def of(
        cells: np.ndarray,
        is_drawn: np.ndarray,
        states: np.ndarray,
        own: np.ndarray,
        is_number: bool,
    ) -> "_Column":
        """``own`` are the sample's terms, as [row, term]."""
        is_blank, is_ordinary = np.isnan(cells), (states == 0) & ~is_drawn & is_number
        rows = np.flatnonzero(is_ordinary)[np.argsort(cells[is_ordinary], kind="stable")]
        # Curves bend most in the tails, so knots lie at even normal scores.
        scores = np.linspace(-1, 1, _N_KNOTS) * -ndtri(0.5 / max(len(rows), 1))
        ranks = (ndtr(scores) * len(rows)).astype(int)[: _N_KNOTS * bool(len(rows))]
        knots, firsts = np.unique(cells[rows[ranks]], return_index=True)
        others = np.flatnonzero(~is_ordinary & ~is_drawn & ~is_blank)
        values, examples = np.unique(cells[others], return_index=True)
        usual = own[states == 0].mean(axis=0) if (states == 0).any() else own[0]
        blank = own[is_blank].mean(axis=0) if is_blank.any() else usual
        table = np.vstack([own[rows[ranks[firsts]]], own[others[examples]], blank, usual])
        error_share = float(np.mean(is_drawn & ~is_blank))
        fences = scales.fences(cells[rows]) if error_share and len(rows) else (-np.inf, np.inf)
        return _Column(knots, ranks[firsts] / max(len(rows), 1), values, fences, error_share, table)

    def places(self, cells: np.ndarray) -> np.ndarray:
        """In the table. Between two knots a place has a fraction."""
        last = len(self.table) - 1
        places = np.full(len(cells), float(last))
        if len(self.knots):
            # A power of two loses no digit, and keeps the slopes of huge or tiny numbers finite.
            power = -np.frexp(abs(self.knots).max())[1]
            inside = np.ldexp(np.clip(cells, self.knots[0], self.knots[-1]), power)
            places = np.interp(inside, np.ldexp(self.knots, power), np.arange(len(self.knots)))
            places[(cells < self.fences[0]) | (cells > self.fences[1])] = last
        if len(self.values):
            at = np.minimum(np.searchsorted(self.values, cells), len(self.values) - 1)
            places = np.where(self.values[at] == cells, len(self.knots) + at, places)
        places[np.isnan(cells)] = last - 1
        return places

    def terms(self, places: np.ndarray) -> np.ndarray:
        rows, steps = places.astype(np.intp), np.diff(self.table, axis=0, append=0)
        return np.asarray(self.table[rows] + (places - rows)[:, None] * steps[rows])

    def strata(self, places: np.ndarray, n_bins: int) -> np.ndarray:
        """Quantile bins and then the states. Where the terms hide a number, it is -1."""
        count = len(self.knots)
        if not count:
            return places.astype(np.intp)
        bins = np.interp(places, np.arange(count), self.shares) * n_bins
        strata = np.where(places < count, bins, places - count + n_bins).astype(np.intp)
        is_hidden = (places == 0) | (places == count - 1) | (places >= len(self.table) - 2)
        return np.where(is_hidden, -1, strata)


@dataclass(frozen=True)
class Lookup:
    """A wide table keeps only the first few terms of each column."""

    forms: tuple[Form, ...]
    places: list[int]  # of its terms among the sample's
    columns: tuple[_Column, ...]

    @staticmethod
    def of(cells: Sequence[np.ndarray], is_drawn: np.ndarray, terms: Terms) -> "Lookup":
        most = max(_MOST_TERMS // len(cells), 1)
        forms, places, columns = [], list[int](), []
        for x, form in enumerate(terms.forms):
            kept, start = form.terms[:most], len(places)
            run = range(start, start + len(kept))
            indicators = run[form.is_number :][: len(form.indicators)]
            line = tuple(run[: form.is_number])
            forms.append(Form(form.is_number, form.n_states, run, indicators, responses=line))
            places += kept
            own = cells[x].astype(float), is_drawn[x], terms.states[x], terms.values[kept].T
            columns.append(_Column.of(*own, form.is_number))
        return Lookup(tuple(forms), places, tuple(columns))

    def blocks(self, table: Table) -> Iterator[tuple[list[np.ndarray], np.ndarray]]:
        """For a few rows at a time: each column's places, and [row, term] with a constant last."""
        step = _CELLS_AT_ONCE // max(len(self.places), 128)
        for start in range(0, len(table), step):
            cells = (own[start : start + step].astype(float) for own in table.arrays)
            places = [*map(_Column.places, self.columns, cells)]
            terms = np.column_stack([*map(_Column.terms, self.columns, places), places[0] * 0 + 1])
            yield places, np.rint(terms / _STEP) * _STEP

    def error_share(self, given: Sequence[int]) -> float:
        """About the share of rows in which one of these columns is wrong."""
        return sum(self.columns[x].error_share for x in given)

    def strata(self, places: list[np.ndarray], given: Sequence[int], most: int) -> np.ndarray:
        """Cells in which the given columns are nearly equal, or ``most`` where one is unknown."""
        n_numbers = sum(self.forms[x].is_number for x in given)
        n_cells = np.prod([float(self.forms[x].n_states) for x in given])
        n_bins = max(int((most / n_cells) ** (1 / max(n_numbers, 1))), 2)
        cells, is_known = np.zeros(len(places[0]), np.intp), np.ones(len(places[0]), bool)
        for x in given:
            own, form = self.columns[x].strata(places[x], n_bins), self.forms[x]
            cells = (cells * (form.n_states + (n_bins - 1) * form.is_number) + own) % most
            is_known &= own >= 0
        return np.where(is_known, cells, most)
