"""How well a rule learner does on rows that its search did not see."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from threading import Event
from typing import Any, Generic, Literal, TypeVar

import numpy as np
from sklearn.base import clone

from skswarm.core.threads import thread_map
from skswarm.rules.ordered import OrderedRules
from skswarm.study.measures import Tally
from skswarm.study.residuals import Residuals
from skswarm.study.sample import Sample, ValueSample
from skswarm.study.sizes import rules_size

N_FOLDS = 5
# A large table has one fold held out, so that the estimate costs less than the fit itself.
_LARGE_ROWS = 5_000
_LARGE_CELLS = 500_000
_FEWEST_ROWS_TO_HOLD_OUT = 500
_COMPLEXITY_FACTORS = (1 / 2, 2, 1 / 4, 4, 1 / 10, 1 / 50)

Source = Literal["test", "cross-validation", "holdout", "training", "stream"]
Progress = Callable[[int, int], None]
AnySample = Sample | ValueSample
Scored = TypeVar("Scored", Tally, Residuals)


@dataclass(frozen=True)
class Estimate(Generic[Scored]):
    """Scored rows and where they come from. Those from "training" are not known to be unseen."""

    source: Source
    tally: Scored
    n_folds: int = 1


@dataclass(frozen=True)
class SizePoint:
    """The list that one ``complexity`` gives on all rows, and that setting's estimate."""

    complexity: float
    rules: OrderedRules
    estimate: Estimate

    @property
    def size(self) -> int:
        return rules_size(self.rules)


def stratified_folds(y: np.ndarray, n_folds: int, seed: int) -> np.ndarray:
    """Each row's fold. Unlike scikit-learn's splitter, this takes classes of any size."""
    shuffled = np.random.default_rng(seed).permutation(len(y))
    folds = np.empty(len(y), np.intp)
    folds[shuffled[np.argsort(y[shuffled], kind="stable")]] = np.arange(len(y)) % n_folds
    return folds


def score(rules: OrderedRules, sample: AnySample, test: AnySample | None) -> Estimate:
    """Score finished rules on the test rows or, without any, on their own."""
    if test is None:
        return Estimate("training", _scored(rules, sample, sample))
    return Estimate("test", _scored(rules, test, sample))


def estimate(
    model: Any,
    sample: AnySample,
    test: AnySample | None = None,
    progress: Progress = lambda done, total: None,
) -> Estimate:
    """Judge a model that was fitted on ``sample``: on ``test``, or else by refitting on parts."""
    if test is not None or len(sample) < 2:
        return score(model.rules_, sample, test)
    n_folds = min(N_FOLDS, len(sample))
    strata = sample.y if isinstance(sample, Sample) else np.zeros(len(sample))
    folds = stratified_folds(strata, n_folds, model.random_state or 0)
    interrupted = Event()

    def judge(fold: int, **settings: Any) -> Any:
        learner = clone(model).set_params(**settings)
        seen = _training_part(sample, folds != fold)
        learner.fit(seen.X, seen.labels, seen.weights)
        return _scored(learner.rules_, sample.take(folds == fold), seen)

    if _is_large(sample):
        return Estimate("holdout", judge(0, callback=lambda s: progress(s.iteration, s.max_iter)))

    tallies = []
    with thread_map(model.n_jobs) as map_:
        try:
            for tally in map_(
                lambda fold: judge(fold, n_jobs=1, callback=lambda _: interrupted.is_set()),
                range(n_folds),
            ):
                tallies.append(tally)
                progress(len(tallies), n_folds)
        finally:
            interrupted.set()  # Ctrl-C reaches the main thread only
    return Estimate("cross-validation", type(tallies[0]).pooled(tallies), n_folds)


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
            points[rules_size(rules)] = SizePoint(complexity, rules, estimate(other, sample, test))
    return list(points.values())


def _scored(rules: Any, rows: Any, training: AnySample) -> Any:
    if isinstance(training, ValueSample):
        return Residuals.of(rules, rows, training.mean)
    return Tally.of(rules, rows)


def _is_large(sample: AnySample) -> bool:
    n_rows = len(sample)
    n_classes = len(sample.classes) if isinstance(sample, Sample) else 1
    n_cells = n_rows * (len(sample.X.columns) + n_classes)  # Both slow a search.
    return n_rows >= _LARGE_ROWS or (n_cells >= _LARGE_CELLS and n_rows >= _FEWEST_ROWS_TO_HOLD_OUT)


def _training_part(sample: AnySample, seen: np.ndarray) -> AnySample:
    if isinstance(sample, ValueSample):
        return sample.take(seen)
    # Costs, constraints and starting rules may name a class that has no row in this part.
    # Its rows stay, with no weight, so that the class is known and nothing is learned from it.
    absent = ~np.isin(sample.y, sample.y[seen])
    if absent.any():
        weights = seen * (1.0 if sample.weights is None else sample.weights)
        sample = replace(sample, weights=weights)
    return sample.take(seen | absent)
