"""The parameters that rule learners share, and their docstring entries.

A learner is a dataclass with its own parameters as fields, and inherits these. Its signature then
names them all, as scikit-learn needs, and leaves ``repr`` and equality to scikit-learn.
"""

from dataclasses import dataclass
from typing import Any

from skswarm.core.docstrings import shared_docs
from skswarm.core.progress import Callback


@dataclass(kw_only=True, eq=False, repr=False)
class LearnerParameters:
    weights_are_counts: bool | str = "auto"
    categorical_features: Any = None
    max_time: float | None = None
    callback: Callback | None = None
    random_state: Any = None
    n_jobs: int | None = -1
    verbose: int = 0


@dataclass(kw_only=True, eq=False, repr=False)
class ClassifierParameters(LearnerParameters):
    costs: Any = None
    class_weight: Any = None


documented = shared_docs(
    max_uncovered="""
    max_uncovered : int or float, default=10
        The rows that may be left to the default rule; below one, a share of the table.""",
    discretizer="""
    discretizer : optional
        From :mod:`skswarm.rules.parts`; ``FayyadIrani()`` by default.""",
    min_samples_rule="""
    min_samples_rule : int or float, default=10
        The fewest rows that a rule must cover; below one, a share of the table.""",
    shared="""
    costs, class_weight, weights_are_counts, categorical_features, max_time, callback, \
random_state, n_jobs, verbose
        As for :class:`RuleMiner`, which also describes the shared attributes.""",
)
