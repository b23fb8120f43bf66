"""The learner of scorecards for numbers."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import logsumexp

from skswarm.core.parameters import one_of
from skswarm.core.progress import Monitor
from skswarm.distributed.table import is_partitioned
from skswarm.rules.base import BaseRuleRegressor
from skswarm.rules.model.scorecard import ERROR_LEVELS, ValueScorecard
from skswarm.rules.swarm.contrary import warn_of_contrary_data
from skswarm.rules.swarm.resampling import note_stability
from skswarm.rules.swarm.scorecards.constraints import ScorecardConstraints
from skswarm.rules.swarm.scorecards.parameters import (
    SCORECARD_PARAMETERS,
    ScorecardParameters,
    documented,
)
from skswarm.rules.swarm.scorecards.responses import ValueResponse
from skswarm.rules.swarm.scorecards.rounding import short_amounts
from skswarm.rules.swarm.scorecards.search import SearchResult
from skswarm.rules.training import RegressionData, allowing_for_copies

_USUAL_SIZE = 30  # conditions
# A condition that was searched for uses up more than the one degree of freedom of its weight.
_FREEDOM_PER_CONDITION = 3.0
_MOST_FREEDOM = 0.6  # of the rows, at which the intervals are twice as wide as the errors


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class SwarmScorecardRegressor(ScorecardParameters, BaseRuleRegressor):
    """A scorecard for a number: a few terms whose amounts add up to it, or to its logarithm.

    The terms and their search are those of :class:`SwarmScorecardClassifier`, and ridge regression
    fits the amounts.

    Parameters
    ----------
    complexity : float, default=1.0
        Higher allows longer cards: every price is divided by it.
    max_conditions : int, optional
        The most conditions in the card, where a slope is one. The default is 30 × ``complexity``.
    {terms}
    log_target : bool or "auto", default="auto"
        Whether the amounts add up to the target's natural logarithm. "auto" takes that scale if
        the target is above zero and a short search finds it clearly likelier. Predictions are in
        the target's own units.
    monotonic_cst : dict or list of int, optional
        1 where a higher value of the column may never lower the prediction, -1 where it may never
        raise it, and 0 for no constraint.
    {relations}
    {constraints}
    {colony}

    Attributes
    ----------
    rules_ : Scorecard
    {attributes}

    Examples
    --------
    >>> from skswarm.rules import SwarmScorecardRegressor
    >>> X, y = [[area] for area in range(100)], [300 + 10 * area for area in range(100)]
    >>> model = SwarmScorecardRegressor(random_state=0).fit(X, y)
    >>> model.rules_.n_conditions, model.predict([[50]]).round(-1).tolist()
    (1, [800.0])
    """

    log_target: bool | str = "auto"

    _TAKES_PARTITIONS = True
    _HAS_WINNERS = False
    _PARAMETERS: ClassVar = {**SCORECARD_PARAMETERS, "log_target": one_of("auto", True, False)}

    def predict_interval(self, X: Any, coverage: float = 0.9) -> Any:
        """For each row, a low and a high bound that hold this share of new rows between them."""
        if is_partitioned(X):
            return self._lazily(X, "predict_interval", ["low", "high"], float, coverage=coverage)
        table = self._table(X)
        return self.rules_.predict_interval(table, coverage)

    def _learn(self, data: RegressionData, target: str | None, monitor: Monitor) -> ValueScorecard:
        data = allowing_for_copies(data)
        constraints = ScorecardConstraints.of(self, data.table.columns, None, data.flags)
        warn_of_contrary_data(
            constraints.monotone, data, stacklevel=6, dominance=constraints.dominance
        )
        found = self._search(data, constraints, monitor, _USUAL_SIZE, self.log_target)
        card, *others = (_card(each, data, target) for each in (found, *found.path))
        note_stability(self, found.resampled and found.resampled.of_rules(card))
        self._note_path(card, others)
        return card


def _card(found: SearchResult, data: RegressionData, target: str | None) -> ValueScorecard:
    response, slopes = found.response, [slope for _, slope in found.terms]
    assert isinstance(response, ValueResponse)
    fit, errors = found.fit, found.errors * response.spread
    # The exponential of a mean logarithm is below the mean (Duan's smearing estimate).
    bounded = found.bounded_errors * response.spread
    shift = float(logsumexp(bounded)) - math.log(len(errors)) if response.log else 0.0
    fit.weights[0, 0] += (response.centre + shift) / response.spread
    rounded = short_amounts(fit, slopes, response.spread)
    rules = rounded.rules(found.terms, fit, found.n_kept)

    n_conditions = sum(len(conditions) or 1 for conditions, _ in found.terms)
    quantiles = _new_errors(errors, data.total_weight * data.reliability, n_conditions) - shift
    if not np.diff(quantiles).all():
        quantiles = _around_ties(quantiles, ValueScorecard(rules, response.log), data)
    return ValueScorecard(rules, response.log, [float(f"{q:.3g}") for q in quantiles], target)


def _new_errors(errors: np.ndarray, n_rows: float, n_conditions: int) -> np.ndarray:
    """Quantiles of the errors on new rows, which exceed those on the rows that were fitted."""
    freedom = min(1 + _FREEDOM_PER_CONDITION * n_conditions, _MOST_FREEDOM * n_rows)
    optimism = math.sqrt((n_rows + freedom) / (n_rows - freedom))  # Akaike's final prediction error
    return np.quantile(errors, ERROR_LEVELS, method="weibull") * optimism


def _around_ties(quantiles: np.ndarray, card: ValueScorecard, data: RegressionData) -> np.ndarray:
    """The quantiles, widened to hold those of the rounded card's own errors.

    Where many rows have one error, as with a target that is mostly zero, an interval that is off
    by a last digit misses them all.
    """
    table, values, weights = data.sampled([c.name for c in card.columns or data.table.columns[:1]])
    errors = (np.log(values) if card.log else values) - card.points(table)
    own = np.quantile(errors, ERROR_LEVELS, weights=weights, method="inverted_cdf")
    margin = 0.01 * np.abs(own)  # more than three digits lose
    lows, highs = np.minimum(quantiles, own - margin), np.maximum(quantiles, own + margin)
    return np.where(np.less(ERROR_LEVELS, 0.5), lows, highs)
