"""Comparing methods on equal terms."""

from typing import TYPE_CHECKING

from skswarm.core.lazy import lazy_names

if TYPE_CHECKING:
    from skswarm.study.comparison import Comparison
    from skswarm.study.estimators import compare
    from skswarm.study.optimizers import compare_optimizers
    from skswarm.study.trials import Trial
    from skswarm.study.variants import vary

__all__ = ["Comparison", "Trial", "compare", "compare_optimizers", "vary"]

__getattr__, __dir__ = lazy_names(__name__)
