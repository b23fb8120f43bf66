"""Comparing methods on equal terms, and the estimates that the commands report."""

from typing import TYPE_CHECKING

from skswarm.io.lazy import lazy_names

if TYPE_CHECKING:
    from skswarm.study.comparing.comparison import Comparison
    from skswarm.study.comparing.estimators import compare
    from skswarm.study.comparing.optimizers import compare_optimizers
    from skswarm.study.comparing.trials import Trial
    from skswarm.study.comparing.variants import vary

__all__ = ["Comparison", "Trial", "compare", "compare_optimizers", "vary"]

__getattr__, __dir__ = lazy_names(
    __name__,
    **{
        "comparing.comparison": ["Comparison"],
        "comparing.estimators": ["compare"],
        "comparing.optimizers": ["compare_optimizers"],
        "comparing.trials": ["Trial"],
        "comparing.variants": ["vary"],
    },
)
