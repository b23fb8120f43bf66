"""The products of all terms, summed over all rows, and the score of a family that they give."""

import math
from dataclasses import dataclass

import numpy as np

from skswarm.bayes.numeric.all_rows.lookup import Lookup
from skswarm.bayes.numeric.base import MOST_TERMS, Scores
from skswarm.bayes.numeric.regression import CURVE_PRICE, select_terms
from skswarm.bayes.numeric.terms import Form
from skswarm.bayes.search.moments import LEAST_VARIANCE, Prices
from skswarm.core.data.hashing import row_hashes
from skswarm.core.data.table import Table

# Rows fall into so many groups by their hashes. These make 35 pairs of halves.
N_GROUPS = 8
_MOST_RESPONSES = 8


def group_products(lookup: Lookup, table: Table) -> np.ndarray:
    """[group, term, term], where the last term is a constant."""
    products = np.zeros((N_GROUPS, len(lookup.places) + 1, len(lookup.places) + 1))
    for places, terms in lookup.blocks(table):
        groups = (row_hashes(places, len(terms)) >> np.uint64(32)) % np.uint64(N_GROUPS)
        for group, own in enumerate(products):
            rows = terms[groups == group]
            own += rows.T @ rows
    return products


@dataclass(frozen=True)
class Fit:
    """Of a sum of the parents' curves, to a number's line and to the indicators of states."""

    gain: float  # after the prices of its coefficients
    terms: list[int]  # those of the parents that it keeps
    responses: list[int]


class AdditiveScores(Scores):
    """BIC of least squares. For a weak edge, that is what a fuller model gains too."""

    def __init__(
        self,
        forms: tuple[Form, ...],
        covariances: np.ndarray,
        n_rows: int,
        edge_price: float,
        max_parents: int,
    ) -> None:
        super().__init__(forms, n_rows, Prices.of(n_rows, edge_price), max_parents)
        self.covariances = covariances

    def fit(self, child: int, parents: list[int]) -> Fit:
        form, forms = self.forms[child], [self.forms[x] for x in parents]
        responses = [*form.responses, *form.indicators][:_MOST_RESPONSES]
        if not parents:
            return Fit(0.0, [], responses)
        runs = [each.first_terms(MOST_TERMS // len(parents)) for each in forms]
        places = np.array([term for run in (*runs, responses) for term in run], np.int64)
        products = self.covariances[places[:, None], places]
        starts, before = np.cumsum([0, *map(len, runs)]), products.diagonal().copy()
        fewest = np.array([1 if each.is_number else len(each.terms) for each in forms])
        kept, price, weight = np.empty_like(fewest), self.prices.coefficient, (self.n_rows - 3) / 2
        select_terms(products, starts, fewest, weight, price, np.empty_like(products), kept)
        before, after = np.maximum([before, products.diagonal()], LEAST_VARIANCE)[:, starts[-1] :]
        cost = price * kept.sum() * len(responses) + CURVE_PRICE * np.count_nonzero(kept > fewest)
        terms = [term for run, count in zip(runs, kept, strict=True) for term in run[:count]]
        return Fit(math.fsum(weight * np.log(before / after)) - float(cost), terms, responses)

    def _gain(self, child: int, parents: list[int]) -> float:
        self.work += 10_000
        return self.fit(child, parents).gain
