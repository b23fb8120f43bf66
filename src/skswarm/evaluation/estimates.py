"""How well a rule learner does on rows that its search did not see."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial, reduce
from numbers import Integral
from operator import add
from threading import Event
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import threadpool_limits

from skswarm.core.jit.threads import thread_map
from skswarm.core.partitions import summed
from skswarm.evaluation.aside import NOTHING_ASIDE
from skswarm.evaluation.audit import Audit, audited, planned
from skswarm.evaluation.choice import OWN, Choice
from skswarm.evaluation.cutoffs import AS_LEARNED, Decision
from skswarm.evaluation.folds import Fold, forward_folds, grouped_folds, shuffled_folds
from skswarm.evaluation.measures import ClassScores, Histogram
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

Source = Literal["test", "cross-validation", "holdout", "training", "stream", "unseen"]
Progress = Callable[[int, int], None]
AnySample = Sample | ValueSample
Scored = TypeVar("Scored", ClassScores, Residuals)


@dataclass(frozen=True)
class Estimate(Generic[Scored]):
    """Scored rows and where they come from. Those from "training" are not known to be unseen,
    and those from "unseen" are so by the user's word.

    With ``time``, each fold was judged by a search on the rows before it in that column, and with
    ``group`` by one on other groups. Of a test file, the rows that fall short of that are counted.
    For two classes, ``fits`` has each search's scores of the positive one on its two sides.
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
    group: str | None = None
    n_in_seen_groups: int | None = None
    n_not_later: int | None = None
    audits: Sequence[Audit] = ()
    fits: Sequence[tuple[Histogram, Histogram]] = ()


@dataclass(frozen=True)
class SizePoint:
    """A model of the fit's path, and the scores of that size on unseen rows."""

    rules: RuleModel
    scores: ClassScores | Residuals


def score(rules: Any, sample: AnySample, test: AnySample | None, label: Any = None) -> Estimate:
    """Score a finished model on the test rows or, without any, on its own.

    ``label`` is the positive class, for any audits.
    """
    rows = (sample if test is None else test).with_copies()
    found = Estimate(
        "training" if test is None else "test",
        _scored(rules, rows, sample),
        group=rows.aside.roles.group,
        audits=audited(planned(rows.aside.audited), rules, rows, label),
    )
    if test is None:
        return found
    own, its = sample.aside, test.aside
    counts = np.ones(len(test)) if test.counts is None else test.counts
    if own.groups is not None and its.groups is not None:
        found = replace(
            found, n_in_seen_groups=round(counts[np.isin(its.groups, own.groups)].sum())
        )
    if own.moments is not None and its.moments is not None:
        last = np.nanmax(own.moments, initial=-np.inf)
        found = replace(
            found, time=own.roles.time, n_not_later=round(counts @ ~(its.moments > last))
        )
    return found


def estimate(
    model: Any,
    sample: AnySample,
    test: AnySample | None = None,
    progress: Progress = lambda done, total: None,
    baseline: Any = None,
    rival: Any = None,
    choice: Choice = OWN,
    with_sizes: bool = False,
    decision: Decision = AS_LEARNED,
) -> Estimate:
    """Judge a model that was fitted on ``sample``: on ``test``, or else by refitting on parts.

    The parts keep the sample's groups whole, and follow its time or else any date or counter that
    the rules use. ``baseline`` and ``rival`` are estimators that take a ``Table``, to be fitted and
    judged on the same parts. One that fails has no scores. ``choice`` says which model of a part's
    fit is judged, and ``with_sizes`` also judges that fit's own models at the sizes of
    ``model.rules_path_``. All of them take the ``decision``'s cut-off, which ``model`` has already.
    """
    sizes = [rules.size for rules in model.rules_path_] if with_sizes else []

    def by_size(fitted: Any, seen: AnySample, unseen: AnySample) -> list[Any]:
        scored = cache(lambda rules: _scored(decision.applied(rules, seen), unseen, seen))
        return [scored(at_size(fitted.rules_path_, size)) for size in sizes]

    def others(seen: AnySample, unseen: AnySample) -> list[Any]:
        def refitted(other: Any) -> Any:
            return _scored(decision.applied(OWN.of(fitted_on(other, seen)), seen), unseen, seen)

        return [
            None if other is None else unless_failing(partial(refitted, other))
            for other in (baseline, rival)
        ]

    if test is not None or sample.n_rows < 2:
        found = score(OWN.of(model), sample, test, decision.label)
        if test is None:
            return replace(found, by_size=by_size(model, sample, sample))
        parts = sample, test.with_copies()
        of_baseline, of_rival = others(*parts)
        return replace(found, baseline=of_baseline, rival=of_rival, by_size=by_size(model, *parts))
    sample = sample.with_copies()
    time, folds = _folds(model, sample)
    interrupted, audits = Event(), planned(sample.aside.audited)
    is_holdout = time is None and is_large(sample)

    def judge(fold: Fold) -> _Judged:
        learner = for_part(model)
        settings: dict[str, Any] = {"n_jobs": 1, "callback": lambda _: interrupted.is_set()}
        if is_holdout:
            settings = {"callback": lambda state: progress(state.iteration, state.max_iter)}
        learner.set_params(**{k: value for k, value in settings.items() if hasattr(learner, k)})
        seen, unseen = _training_part(sample, fold.training), sample.part(fold.test)
        fitted = fitted_on(learner, seen)
        rules = decision.applied(choice.of(fitted), seen)
        own, fits = _scored(rules, unseen, seen), []
        if isinstance(seen, Sample) and len(seen.classes) == 2 and decision.label is not None:
            position = seen.classes.tolist().index(decision.label)
            training = ClassScores.of(rules, replace(seen, aside=NOTHING_ASIDE))
            fits = [(training.histograms[position], own.histograms[position])]
        scores = [own, *others(seen, unseen), *by_size(fitted, seen, unseen)]
        return _Judged(scores, audited(audits, rules, unseen, decision.label), fits)

    def estimated(source: Source, judged: list[_Judged], found: list[Any]) -> Estimate:
        scores, of_baseline, of_rival, *sized = found
        has_copies = sample.n_copies is not None and sample.aside.groups is None
        return Estimate(
            *(source, scores, len(judged), time, has_copies, of_baseline, of_rival, sized),
            group=sample.aside.roles.group,
            audits=summed(each.audits for each in judged),
            fits=summed(each.fits for each in judged),
        )

    if is_holdout:
        return estimated("holdout", [only := judge(folds[0])], only.scores)

    judged = []
    # BLAS's limit is the whole process's, and fits that overlap would set and lift each other's.
    with threadpool_limits(1, "blas"), thread_map(getattr(model, "n_jobs", 1)) as map_:
        try:
            for each in map_(judge, folds):
                judged.append(each)
                progress(len(judged), len(folds))
        finally:
            interrupted.set()  # Ctrl-C reaches the main thread only
    by_model = zip(*(each.scores for each in judged), strict=True)
    return estimated("cross-validation", judged, [pooled(s, time is not None) for s in by_model])


class _Judged(NamedTuple):
    scores: list[Any]  # of the model, the baseline, the rival and each size
    audits: tuple[Audit, ...]
    fits: list[tuple[Histogram, Histogram]]


def _folds(model: Any, sample: AnySample) -> tuple[str | None, list[Fold]]:
    """The time that the folds follow, if any, and the folds."""
    sample.aside.check_splits()
    seed = int(model.random_state) if isinstance(model.random_state, Integral) else 0
    if (time := sample.aside.roles.time) is None:
        columns = model.rules_.source_columns if hasattr(model, "rules_") else model.columns_
        used = sample.X.select(column.name for column in columns)
        time = next(iter(time_columns(used, sample.counts)), None)
    if time is not None:
        return time, forward_folds(sample, time, N_FOLDS, seed)
    split = shuffled_folds if sample.aside.groups is None else grouped_folds
    return None, split(sample, min(N_FOLDS, sample.n_rows), seed)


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
    if seen.weights is not None and not has_fit_parameter(estimator, "sample_weight"):
        seen = replace(seen.take(seen.weights > 0), weights=None)  # Only an absent class has 0.
    weights = {} if seen.weights is None else {"sample_weight": seen.weights}
    fitted = clone(estimator)
    fitted.fit(seen.X, seen.labels, **weights)
    return fitted


def _scored(model: Any, rows: Any, training: AnySample) -> Any:
    if isinstance(training, ValueSample):
        return Residuals.of(model, rows, training.mean)
    return ClassScores.of(model, rows)


def pooled(folds: Sequence[Any], are_periods: bool) -> Any:
    if any(scores is None for scores in folds):
        return None
    pooled = reduce(add, (scores.without_rules() for scores in folds))
    return pooled.in_periods(folds) if are_periods else pooled


def is_large(sample: AnySample) -> bool:
    groups = sample.aside.groups
    if groups is not None and len(np.unique(groups)) < _FEWEST_ROWS_TO_HOLD_OUT:
        return False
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
