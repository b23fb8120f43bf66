"""From the sites' summaries to a scorecard, or a rule list that it teaches."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import ndtri
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from skswarm.core.jit.random import root_seed
from skswarm.pooling.calibration import calibrated
from skswarm.pooling.counts import Counts
from skswarm.pooling.estimate import PooledEstimate, estimate
from skswarm.pooling.plan import Plan
from skswarm.pooling.profiling import with_profile
from skswarm.pooling.restating import at_cuts, check_dominance, on_real_rows
from skswarm.pooling.summary import Summary, check_together
from skswarm.pooling.synthetic import SyntheticRows
from skswarm.rules import (
    SwarmRuleClassifier,
    SwarmRuleRegressor,
    SwarmScorecardClassifier,
    SwarmScorecardRegressor,
)
from skswarm.rules.constraints import SHARED_CONSTRAINTS
from skswarm.rules.model.scorecard import ERROR_LEVELS, ValueScorecard

_LEAST_ERRORS = 3  # that the rows must be above zero
# A teacher's labels hold no luck, so a list may follow it on so many rows, however few there are.
_LEAST_TAUGHT_ROWS = 2000
_FLAT = 1e-9
_SHARED = *SHARED_CONSTRAINTS, "random_state", "n_jobs"
# A search gives plain rates on a fine scale. Only the final card is rounded, and takes decisions.
_SEARCHING = {"costs": None, "class_weight": None, "base_score": None, "points_to_double_odds": 200}
_REFITTING = {"keep_initial_rules": True, "max_iter": 0}


@dataclass(frozen=True)
class PooledFit:
    """What ``fit_pooled`` found.

    Attributes
    ----------
    rules : Scorecard, RuleList or ValueList
        An ordinary model, for ``predict`` and ``skswarm.save``. Its counts of rows are estimates.
    estimate : PooledEstimate
        The ``measure``, its ``value`` on new rows, and an interval from ``low`` to ``high``.
    n_rows, n_effective_rows : float
        About how many rows the summaries count, and how many without noise they are worth.
    site_weights : ndarray
        How much each summary's rows count: 1, unless it is far noisier than the others.
    """

    rules: Any
    estimate: PooledEstimate
    n_rows: float
    n_effective_rows: float
    site_weights: np.ndarray


def fit_pooled(
    summaries: Sequence[Summary] | Mapping[str, Summary], learner: Any = None
) -> PooledFit:
    """Fit one model to the summaries of one plan. It spends no budget, however often it is run.

    Parameters
    ----------
    summaries : list of Summary, or dict from name to Summary
        A message calls a summary by its name, or else by its position.
    learner : optional
        A ``SwarmScorecard…`` or ``SwarmRule…`` classifier or regressor, whose constraints, costs
        and ``random_state`` are used. It is not changed. The default is a scorecard.
    """
    if not isinstance(summaries, Mapping):
        summaries = {f"summary {place}": each for place, each in enumerate(summaries, 1)}
    check_together(summaries)
    counts, weights = Counts.pooled([summary.counts() for summary in summaries.values()])
    if counts.n_rows < _LEAST_ERRORS * counts.total_error * counts.plan.target.n_outcomes**0.5:
        raise ValueError(
            "The summaries count next to no rows beside their noise. Check that the sites' "
            "targets are spelled as in the plan, or pool more rows."
        )
    with threadpool_limits(1, "blas"):
        rules, found = fit_counts(
            counts, default_learner(counts.plan) if learner is None else learner
        )
    return PooledFit(rules, found, counts.n_rows, counts.n_rows * counts.reliability, weights)


def default_learner(plan: Plan, as_list: bool = False) -> Any:
    if plan.target.classes:
        return (SwarmRuleClassifier if as_list else SwarmScorecardClassifier)(random_state=0)
    return (SwarmRuleRegressor if as_list else SwarmScorecardRegressor)(random_state=0)


def fit_counts(counts: Counts, learner: Any) -> tuple[Any, PooledEstimate]:
    """Choose terms, take the luck out of their points, and state the result as the learner asks."""
    card_learner = _card_learner(counts.plan, learner)
    seed = int(root_seed(learner.random_state).generate_state(1)[0])
    rows, searcher = SyntheticRows.of(counts, seed), _searcher(card_learner)
    check_dominance(learner, rows)
    card = at_cuts(_searched(searcher, rows), searcher, rows)
    greedy = partial(_searched, clone(searcher).set_params(n_ants=0))
    rows, like_real = calibrated(card, rows, greedy, seed)
    if learner is card_learner:
        rules = _fitted(learner, rows, counts.n_rows, **_REFITTING, **_kept(card, learner, rows))
    else:
        n_rows = max(counts.n_rows * counts.reliability, _LEAST_TAUGHT_ROWS)
        unread = {*rows.table.names} - {column.name for column in card.columns}
        rules = _fitted(learner, rows, n_rows, teacher=None, forbidden_columns=sorted(unread))
    if isinstance(rules, ValueScorecard):
        rules = _with_errors(rules, like_real)
    return with_profile(on_real_rows(rules, rows), rows), estimate(rules, like_real)


def _kept(card: Any, learner: Any, rows: SyntheticRows) -> dict[str, Any]:
    """The card's terms stay, unless they were all luck. An expert's kept ones stay even then."""
    if np.ptp(rows.outcomes, axis=1).max() > _FLAT:
        return {"initial_rules": card}
    return {} if learner.keep_initial_rules else {"initial_rules": None}


def _card_learner(plan: Plan, learner: Any) -> Any:
    """The learner itself or, for a list, its teacher under the same constraints."""
    if getattr(learner, "derived_columns", None):
        raise ValueError(
            "The summaries hold no counts of a derived column. Have each site compute it, and "
            "list it in the plan."
        )
    card, rule_list = default_learner(plan), default_learner(plan, as_list=True)
    if isinstance(learner, type(card)):
        return learner
    if not isinstance(learner, type(rule_list)):
        raise ValueError(
            f"For this plan, the learner must be a {type(card).__name__} or a "
            f"{type(rule_list).__name__}, not {type(learner).__name__}."
        )
    if learner.initial_rules is not None or learner.teacher not in ("auto", None):
        raise ValueError("A pooled list is taught by its scorecard: it takes no rules or teacher.")
    return card.set_params(**{name: getattr(learner, name) for name in _SHARED})


def _searcher(learner: Any) -> Any:
    """Its terms read one column, unless more are asked for: the counts say little of more."""
    settings = {name: value for name, value in _SEARCHING.items() if hasattr(learner, name)}
    if learner.max_rule_length is None and learner.initial_rules is None:
        settings["max_rule_length"] = 1
    return clone(learner).set_params(**settings)


def _searched(searcher: Any, rows: SyntheticRows) -> Any:
    """The rows count for what the noise leaves of them, and for up to twice that.

    The population's priors have already taken about half of what noise alone would gain.
    """
    share = rows.counts.reliability
    return _fitted(searcher, rows, rows.counts.n_rows * share * (2 - share), 1 - share)


def _fitted(
    learner: Any,
    rows: SyntheticRows,
    total_weight: float,
    noise_share: float = 0.0,
    **settings: Any,
) -> Any:
    if hasattr(learner, "log_target"):
        settings["log_target"] = rows.counts.plan.target.log
    if hasattr(learner, "fit_path"):
        settings["fit_path"] = False
    own = clone(learner).set_params(
        **settings, weights_are_counts=True, categorical_features=None, n_resamples=0
    )
    return own.fit(*rows.labelled(total_weight, noise_share)).rules_


def _with_errors(card: ValueScorecard, rows: SyntheticRows) -> ValueScorecard:
    """The summaries tell the errors' variance but not their shape, so that is taken as normal."""
    low, high = rows.counts.plan.target.bounds
    mean = low + rows.rates[1, 0] * (high - low) - card.points(rows.table) @ rows.weights
    errors = mean + ndtri(ERROR_LEVELS) * rows.spread * (high - low)
    return ValueScorecard(card.rules, card.log, [float(f"{error:.3g}") for error in errors])
