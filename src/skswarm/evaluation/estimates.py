"""How well a rule learner does on rows that its search did not see."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial, reduce
from operator import add
from threading import Event
from typing import Any, Generic, Literal, TypeVar

import numpy as np
from scipy.special import stdtrit
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from skswarm.core.jit.threads import thread_map
from skswarm.evaluation.choice import OWN, Choice
from skswarm.evaluation.folds import Fold, forward_folds, shuffled_folds
from skswarm.evaluation.measures import Z_95, ClassScores
from skswarm.evaluation.residuals import Residuals
from skswarm.evaluation.sample import Sample, ValueSample
from skswarm.evaluation.times import time_columns
from skswarm.rules.model.base import RuleModel
from skswarm.rules.model.path import at_size

N_FOLDS = 5
# A large table has one fold held out, so that the estimate costs less than the fit itself.
_LARGE_ROWS = 5_000
_LARGE_CELLS = 500_000
_FEWEST_ROWS_TO_HOLD_OUT = 500

Source = Literal["test", "cross-validation", "holdout", "training", "stream"]
Progress = Callable[[int, int], None]
AnySample = Sample | ValueSample
Scored = TypeVar("Scored", ClassScores, Residuals)


@dataclass(frozen=True)
class Estimate(Generic[Scored]):
    """Scored rows and where they come from. Those from "training" are not known to be unseen.

    With ``time``, each fold was judged by a search on the rows before it in that column.
    ``baseline`` and ``rival`` have other estimators' scores on the same rows, where there are any.
    ``by_size`` has those of each size in the model's ``rules_path_``, if they were asked for.
    """

    source: Source
    scores: Scored
    n_folds: int = 1
    time: str | None = None
    has_copies: bool = False
    baseline: Scored | None = None
    rival: Scored | None = None
    by_size: Sequence[Scored] = ()


@dataclass(frozen=True)
class SizePoint:
    """A model of the fit's path, and the scores of that size on unseen rows."""

    rules: RuleModel
    scores: ClassScores | Residuals


def score(rules: RuleModel, sample: AnySample, test: AnySample | None) -> Estimate:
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
    baseline: Any = None,
    rival: Any = None,
    choice: Choice = OWN,
    with_sizes: bool = False,
) -> Estimate:
    """Judge a model that was fitted on ``sample``: on ``test``, or else by refitting on parts.

    The parts follow ``time``, which by default is any date or counter that the rules use.
    ``baseline`` and ``rival`` are estimators that take a ``Table``, to be fitted and judged on the
    same parts. One that fails has no scores. ``choice`` says which model of a part's fit is judged,
    and ``with_sizes`` also judges that fit's own models at the sizes of ``model.rules_path_``.
    """
    sizes = [rules.size for rules in model.rules_path_] if with_sizes else []

    def by_size(fitted: Any, seen: AnySample, unseen: AnySample) -> list[Any]:
        scored = cache(partial(_scored, rows=unseen, training=seen))
        return [scored(at_size(fitted.rules_path_, size)) for size in sizes]

    def others(seen: AnySample, unseen: AnySample) -> list[Any]:
        return [
            None if other is None else unless_failing(partial(_refitted, other, seen, unseen))
            for other in (baseline, rival)
        ]

    if test is not None or sample.n_rows < 2:
        found = score(model.rules_, sample, test)
        if test is None:
            return replace(found, by_size=by_size(model, sample, sample))
        parts = sample, test.with_copies()
        of_baseline, of_rival = others(*parts)
        return replace(found, baseline=of_baseline, rival=of_rival, by_size=by_size(model, *parts))
    sample = sample.with_copies()
    if time is None:
        used = sample.X.select(column.name for column in model.rules_.columns)
        time = next(iter(time_columns(used, sample.counts)), None)
    if time is None:
        folds = shuffled_folds(sample, min(N_FOLDS, sample.n_rows), model.random_state or 0)
    else:
        folds = forward_folds(sample, time, N_FOLDS)
    has_copies, interrupted = sample.n_copies is not None, Event()
    is_holdout = time is None and _is_large(sample)

    def judge(fold: Fold) -> list[Any]:
        learner = for_part(model)
        if is_holdout:
            learner.set_params(callback=lambda state: progress(state.iteration, state.max_iter))
        else:
            learner.set_params(n_jobs=1, callback=lambda _: interrupted.is_set())
        seen, unseen = _training_part(sample, fold.training), sample.part(fold.test)
        fitted = fitted_on(learner, seen)
        own = _scored(choice.of(fitted), unseen, seen)
        return [own, *others(seen, unseen), *by_size(fitted, seen, unseen)]

    def estimated(source: Source, n_folds: int, found: list[Any]) -> Estimate:
        scores, of_baseline, of_rival, *sized = found
        return Estimate(source, scores, n_folds, time, has_copies, of_baseline, of_rival, sized)

    if is_holdout:
        return estimated("holdout", 1, judge(folds[0]))

    judged = []
    # BLAS's limit is the whole process's, and fits that overlap would set and lift each other's.
    with threadpool_limits(1, "blas"), thread_map(model.n_jobs) as map_:
        try:
            for each in map_(judge, folds):
                judged.append(each)
                progress(len(judged), len(folds))
        finally:
            interrupted.set()  # Ctrl-C reaches the main thread only
    pooled = [_pooled(each, time is not None) for each in zip(*judged, strict=True)]
    return estimated("cross-validation", len(folds), pooled)


def size_curve(model: Any, found: Estimate) -> list[SizePoint]:
    """The points of an estimate that was made ``with_sizes``. The model's own is first."""
    path = zip(model.rules_path_, found.by_size, strict=True)
    others = [SizePoint(rules, scores) for rules, scores in path if rules != model.rules_]
    return [SizePoint(model.rules_, found.scores), *others]


def for_part(model: Any) -> Any:
    """The learner anew, for a fit whose model is only scored."""
    learner = clone(model)
    return learner.set_params(n_resamples=0) if hasattr(learner, "n_resamples") else learner


def unless_failing(score: Callable[[], Any]) -> Any:
    """A baseline's scores, or None: it is a courtesy, and must not cost the user their model."""
    try:
        with np.errstate(all="ignore"):
            return score()
    except (ValueError, ArithmeticError, MemoryError):
        return None


def fitted_on(estimator: Any, seen: AnySample) -> Any:
    weights = {} if seen.weights is None else {"sample_weight": seen.weights}
    fitted = clone(estimator)
    fitted.fit(seen.X, seen.labels, **weights)
    return fitted


def _refitted(estimator: Any, seen: AnySample, unseen: AnySample) -> Any:
    return _scored(OWN.of(fitted_on(estimator, seen)), unseen, seen)


def _scored(model: Any, rows: Any, training: AnySample) -> Any:
    if isinstance(training, ValueSample):
        return Residuals.of(model, rows, training.mean)
    return ClassScores.of(model, rows)


def _pooled(folds: Sequence[Any], are_periods: bool) -> Any:
    if any(scores is None for scores in folds):
        return None
    pooled = reduce(add, (scores.without_rules() for scores in folds))
    effect = _design_effect(pooled, folds) if are_periods else 1.0
    if isinstance(pooled, ClassScores):
        return replace(pooled, design_effect=effect)
    return replace(pooled, variances=pooled.variances * effect)


def _design_effect(pooled: Any, periods: Sequence[Any]) -> float:
    """How much more the periods' results vary than independent rows would make them."""
    if (n := len(periods)) < 2:
        return 1.0
    if isinstance(pooled, ClassScores):
        share = pooled.accuracy.value
        sums = np.array([t.confusion.trace() - share * t.total for t in periods])
        independent = share * (1 - share) * pooled.variance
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
