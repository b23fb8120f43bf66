"""The several models of one fit. A path has them by size, from the smallest."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from skswarm.rules.model.base import RuleModel

# Up to the first, a path has every size. Each later size is about so many times the last.
_EVERY_SIZE, _GROWTH = 8, 1.5
_OTHERS = "alternatives_", "rules_path_"

Model = TypeVar("Model", bound=RuleModel)


def path_sizes(least: int, stop: int) -> list[int]:
    """The sizes from ``least`` and below ``stop``. All fits share them, so that folds agree."""
    sizes, size = [least], 0
    while (size := size + 1 if size < _EVERY_SIZE else round(size * _GROWTH)) < stop:
        sizes += [size] * (size > least)
    return sizes if least < stop else []


def as_path(chosen: Model, others: Iterable[Model]) -> tuple[Model, ...]:
    """One model of each size: the chosen one, or else the last."""
    by_size = {model.size: model for model in (*others, chosen)}
    return tuple(by_size[size] for size in sorted(by_size))


def at_size(path: Sequence[Model], size: int) -> Model:
    """The largest model that is no larger or, if there is none, the smallest."""
    return next((model for model in reversed(path) if model.size <= size), path[0])


def other_models(learner: Any) -> list[Any]:
    return [model for name in _OTHERS for model in getattr(learner, name, ())]


def restate_others(learner: Any, stated: Callable[[Any], Any]) -> None:
    """Change how a fitted learner's other models are stated, as is done to its own."""
    for name in _OTHERS:
        if hasattr(learner, name):
            setattr(learner, name, tuple(map(stated, getattr(learner, name))))


def lacking(model: RuleModel, other: RuleModel) -> list[str]:
    """The columns of a model that another does without."""
    names = {column.name for column in other.columns}
    return [column.name for column in model.columns if column.name not in names]
