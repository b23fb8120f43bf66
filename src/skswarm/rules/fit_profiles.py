"""Giving each model of a fit the profile of its training rows, wherever those are."""

from typing import Any

from skswarm.distributed.table import drawn_rows
from skswarm.rules.model.path import other_models, restate_others
from skswarm.rules.profiling import MOST_PROFILED, Profiler
from skswarm.rules.training import ClassificationData, RegressionData

_MOST_CELLS = 5_000_000  # 40 MB, which may have to come from workers


def profiled(learner: Any, rules: Any, data: ClassificationData | RegressionData) -> Any:
    """The rules with their profile. The learner's alternatives and other sizes get theirs too."""
    models = [rules, *other_models(learner)]
    names = dict.fromkeys(column.name for model in models for column in model.columns)
    share = min(MOST_PROFILED, _MOST_CELLS // max(len(names), 1)) / data.n_rows
    table, y, weights = drawn_rows(data.pieces, data.table.select(names).columns, share, 0)
    if isinstance(data, ClassificationData):
        y = y.astype(int)
    whole = data.n_rows, data.total_weight
    are_counts = data.reliability == 1 and not (weights % 1).any()
    profiler = Profiler.of(table, y, weights, are_counts, data.copy_effect, whole)
    # By identity: a path holds the learner's own model too.
    done = {id(model): model for model in models}
    done = {key: profiler.profiled(model) for key, model in done.items()}
    restate_others(learner, lambda other: done[id(other)])
    return done[id(rules)]
