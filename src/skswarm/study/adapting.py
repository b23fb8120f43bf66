"""Putting any estimator on a study's terms: its seed, threads and budget."""

from dataclasses import dataclass
from typing import Any, Self

from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from skswarm.core.progress import Callback, Progress


@dataclass
class Budget:
    """A callback that ends a search with the iteration in which its evaluations run out."""

    max_evals: int
    callback: Callback | None
    reached: bool = False

    def __call__(self, progress: Progress) -> bool:
        spent = progress.n_evals >= self.max_evals
        self.reached |= spent
        return bool(self.callback and self.callback(progress)) or spent

    def __deepcopy__(self, memo: Any) -> Self:
        return self  # A wrapper clones its estimator, and the clones must report here.


def on_equal_terms(estimator: Any, seed: int) -> Any:
    """An unfitted copy that uses one thread, and ``seed`` wherever it has none."""
    model = clone(estimator)
    for name, value in model.get_params().items():
        parameter = name.rpartition("__")[2]
        if parameter == "random_state" and value is None:
            model.set_params(**{name: seed})
        elif parameter == "n_jobs" and value is not None:
            model.set_params(**{name: 1})
    return model


def last_step(model: Any) -> Any:
    return last_step(model[-1]) if isinstance(model, Pipeline) else model


def limited(model: Any, max_evals: int | None) -> list[Budget]:
    """Give a budget to each of our searches in a model."""
    if max_evals is None:
        return []
    searches = [found for found in our_estimators(model) if hasattr(found, "callback")]
    for search in searches:
        search.callback = Budget(max_evals, search.callback)
    return [search.callback for search in searches]


def our_estimators(model: Any) -> list[Any]:
    """The model if it is one of ours, or else those that it wraps."""
    return [model] if is_ours(model) else list(filter(is_ours, model.get_params().values()))


def is_ours(model: Any) -> bool:
    return isinstance(model, BaseEstimator) and any(
        cls.__module__.startswith("skswarm.") for cls in type(model).__mro__
    )
