"""How well a rule learner does on rows that its search did not see."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from threading import Event
from typing import Any, Generic, Literal, TypeVar

import numpy as np
from scipy.special import stdtrit
from sklearn.base import clone

from skswarm.core.jit.threads import thread_map
from skswarm.evaluation.folds import Fold, forward_folds, shuffled_folds
from skswarm.evaluation.measures import Z_95, GroupedCounts
from skswarm.evaluation.residuals import Residuals
from skswarm.evaluation.sample import Sample, ValueSample
from skswarm.evaluation.sizes import rules_size
from skswarm.evaluation.times import time_columns
from skswarm.rules.model.ordered import OrderedRules

N_FOLDS = 5
# A large table has one fold held out, so that the estimate costs less than the fit itself.
_LARGE_ROWS = 5_000
_LARGE_CELLS = 500_000
_FEWEST_ROWS_TO_HOLD_OUT = 500
_COMPLEXITY_FACTORS = (1 / 2, 2, 1 / 4, 4, 1 / 10, 1 / 50)

Source = Literal["test", "cross-validation", "holdout", "training", "stream"]
Progress = Callable[[int, int], None]
AnySample = Sample | ValueSample
Scored = TypeVar("Scored", GroupedCounts, Residuals)


@dataclass(frozen=True)
class Estimate(Generic[Scored]):
    """Scored rows and where they come from. Those from "training" are not known to be unseen.

    With ``time``, each fold was judged by a search on the rows before it in that column.
    """

    source: Source
    tally: Scored
    n_folds: int = 1
    time: str | None = None
    has_copies: bool = False


@dataclass(frozen=True)
class SizePoint:
    """The list that one ``complexity`` gives on all rows, and that setting's estimate."""

    complexity: float
    rules: OrderedRules
    estimate: Estimate

    @property
    def size(self) -> int:
        return rules_size(self.rules)


def score(rules: OrderedRules, sample: AnySample, test: AnySample | None) -> Estimate:
    """Score finished rules on the test rows or, without any, on their own."""
    if test is None:
        return Estimate("training", _scored(rules, sample.with_copies(), sample))
    return Estimate("test", _scored(rules, test.with_copies(), sample))


def estimate(
    model: Any,
    sample: AnySample,
    test: AnySample | None = None,
    progress: Progress = lambda done, total: None,
    time: str | None = None,
) -> Estimate:
    """Judge a model that was fitted on ``sample``: on ``test``, or else by refitting on parts.

    The parts follow ``time``, which by default is any date or counter that the rules use.
    """
    if test is not None or sample.n_rows < 2:
        return score(model.rules_, sample, test)
    sample = sample.with_copies()
    if time is None:
        used = sample.X.select(column.name for column in model.rules_.columns)
        time = next(iter(time_columns(used, sample.counts)), None)
    if time is None:
        folds = shuffled_folds(sample, min(N_FOLDS, sample.n_rows), model.random_state or 0)
    else:
        folds = forward_folds(sample, time, N_FOLDS)
    has_copies, interrupted = sample.n_copies is not None, Event()

    def judge(fold: Fold, **settings: Any) -> Any:
        learner = clone(model).set_params(**settings)
        seen = _training_part(sample, fold.training)
        learner.fit(seen.X, seen.labels, seen.weights)
        return _scored(learner.rules_, sample.part(fold.test), seen)

    if time is None and _is_large(sample):
        tally = judge(folds[0], callback=lambda state: progress(state.iteration, state.max_iter))
        return Estimate("holdout", tally, has_copies=has_copies)

    tallies = []
    with thread_map(model.n_jobs) as map_:
        try:
            for tally in map_(
                lambda fold: judge(fold, n_jobs=1, callback=lambda _: interrupted.is_set()), folds
            ):
                tallies.append(tally)
                progress(len(tallies), len(folds))
        finally:
            interrupted.set()  # Ctrl-C reaches the main thread only
    pooled = type(tallies[0]).pooled(tallies)
    if time is not None:
        pooled = replace(pooled, variances=pooled.variances * _design_effect(pooled, tallies))
    return Estimate("cross-validation", pooled, len(folds), time, has_copies)


def size_curve(
    model: Any,
    chosen: Estimate,
    sample: AnySample,
    test: AnySample | None = None,
    progress: Progress = lambda done, total: None,
    factors: Sequence[float] = _COMPLEXITY_FACTORS,
) -> list[SizePoint]:
    """Refit at other complexities, judged on the same rows. The fitted model's point is first.

    Of the settings that give one size, the earliest is kept.
    """
    points = {rules_size(model.rules_): SizePoint(model.complexity, model.rules_, chosen)}
    for done, factor in enumerate(factors):
        progress(done, len(factors))
        complexity = float(f"{model.complexity * factor:.3g}")
        other = clone(model).set_params(complexity=complexity, callback=None)
        rules = other.fit(sample.X, sample.labels, sample.weights).rules_
        if rules_size(rules) not in points:
            judged = estimate(other, sample, test, time=chosen.time)
            points[rules_size(rules)] = SizePoint(complexity, rules, judged)
    return list(points.values())


def _scored(rules: Any, rows: Any, training: AnySample) -> Any:
    if isinstance(training, ValueSample):
        return Residuals.of(rules, rows, training.mean)
    return GroupedCounts.of(rules, rows)


def _design_effect(pooled: Any, periods: Sequence[Any]) -> float:
    """How much more the periods' results vary than independent rows would make them."""
    if (n := len(periods)) < 2:
        return 1.0
    if isinstance(pooled, GroupedCounts):
        share = pooled.accuracy.value
        sums = np.array([t.confusion.trace() - share * t.counts.sum() for t in periods])
        independent = share * (1 - share) * pooled.variances.sum()
    elif pooled.r2 is not None and pooled.errors.any():
        owners = np.repeat(np.arange(n), [len(period.actual) for period in periods])
        sums = np.bincount(owners, pooled.weights * pooled.influence)
        independent = pooled.variances @ pooled.influence**2
    else:
        return 1.0
    found = n * sums.var(ddof=1) * (stdtrit(n - 1, 0.975) / Z_95) ** 2
    return max(1.0, float(found / independent)) if independent > 0 else 1.0


def _is_large(sample: AnySample) -> bool:
    n_rows = sample.n_rows
    n_classes = len(sample.classes) if isinstance(sample, Sample) else 1
    n_cells = n_rows * (len(sample.X.columns) + n_classes)  # Both slow a search.
    return n_rows >= _LARGE_ROWS or (n_cells >= _LARGE_CELLS and n_rows >= _FEWEST_ROWS_TO_HOLD_OUT)


def _training_part(sample: AnySample, amounts: np.ndarray) -> AnySample:
    # Costs, constraints and starting rules may name a class that has no row in this part.
    # Its rows stay, with no weight, so that the class is known and nothing is learned from it.
    seen = amounts > 0
    if isinstance(sample, ValueSample) or np.isin(sample.y, sample.y[seen]).all():
        return sample.part(amounts)
    is_relative = sample.weights is not None and sample.counts is None
    weights = amounts * (sample.weights if is_relative else 1.0)
    return replace(sample, weights=weights).take(seen | ~np.isin(sample.y, sample.y[seen]))
