"""Which columns are worth a full score as a further parent, as far as the covariances tell."""

from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dtrtri

from skswarm.bayes.numeric.base import MOST_TERMS, Scores, moments_of
from skswarm.bayes.search.moments import Factors, score_gaussian_family
from skswarm.bayes.search.sets import as_sets

_MOST_CANDIDATES, _MOST_PARTNERS = 64, 4


class Screen:
    def __init__(self, families: Scores) -> None:
        self.forms, self.prices = families.forms, families.prices
        self.n_rows, self.covariances = families.n_rows, families.covariances
        self.moments = moments_of(
            self.forms,
            lambda terms: self.covariances[np.ix_(terms, terms)],
            self.n_rows,
            families.max_parents,
            self.prices,
        )
        self._factors = Factors.of(self.moments)
        self.widths = np.array([len(form.terms) for form in self.forms])
        self.starts = np.array([form.terms.start for form in self.forms])
        # [column, place]: its terms. Past the last is a place that holds no term.
        places = np.arange(max(self.widths.max(), 1))
        self.places = np.where(places < self.widths[:, None], self.starts[:, None] + places, -1)
        self._candidates: dict[tuple[int, frozenset[int]], list[int]] = {}

    def candidates(self, child: int, parents: frozenset[int]) -> list[int]:
        """The best first, by partial correlations at about a third of the prices."""
        if (child, parents) not in self._candidates:
            promise = self._promise(child, sorted(parents))
            promise[[child, *parents]] = -np.inf
            order = np.argsort(-promise, kind="stable")[:_MOST_CANDIDATES]
            self._candidates[child, parents] = order[promise[order] > self.prices.edge / 3].tolist()
        return self._candidates[child, parents]

    def weakest(self, child: int, parents: frozenset[int]) -> list[int]:
        """The parents, from the one that the ants' score would miss least."""
        mask, gains = np.zeros(len(self.forms), bool), np.empty(len(self.forms))
        mask[list(parents)] = True
        score_gaussian_family(self.moments, self._factors, child, as_sets(mask), gains)
        return sorted(parents, key=lambda x: (-gains[x], x))

    def _promise(self, child: int, parents: list[int]) -> np.ndarray:
        form, most = self.forms[child], min(self.n_rows // 6, MOST_TERMS) // max(len(parents), 1)
        given = [term for x in parents for term in self.forms[x].first_terms(most)]
        responses = [*form.responses, *form.indicators]
        rows = self.covariances[given]
        if given:
            rows = (
                dtrtri(np.linalg.cholesky(rows[:, given] + 1e-6 * np.eye(len(given))), 1)[0] @ rows
            )
        variances = np.maximum(self.covariances.diagonal() - np.square(rows).sum(axis=0), 1e-5)
        shared = self.covariances[responses] - rows[:, responses].T @ rows
        gains = self.n_rows / 2 * shared**2 / variances / variances[responses, None]
        gains -= 0.5 + self.prices.coefficient / 3
        count = len(form.responses)
        parts = np.vstack([gains[:count], *[gains[count:].sum(axis=0)] * bool(form.indicators)])
        parts = np.c_[parts, np.full(len(parts), -np.inf)][:, self.places]
        return np.asarray(parts.cumsum(axis=2).max(axis=(0, 2), initial=-np.inf))

    @cached_property
    def partners(self) -> list[list[int]]:
        """For each column, the few others whose terms its own go with most.

        These show a parent that changes only a spread or a slope, and a curve's direction.
        """
        count = int(self.widths.sum())
        owns = np.repeat(np.eye(len(self.forms)), self.widths, axis=1)
        squares = self.n_rows * owns @ np.square(self.covariances[:count, :count]) @ owns.T
        freedom = np.outer(self.widths, self.widths)
        excess = squares - freedom - 4 * np.sqrt(2 * freedom)
        np.fill_diagonal(excess, 0)
        order = np.argsort(-excess, kind="stable")[:, :_MOST_PARTNERS]
        return [own[row[own] > 0].tolist() for own, row in zip(order, excess, strict=True)]
