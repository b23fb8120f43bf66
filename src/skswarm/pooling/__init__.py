"""One model from the tables of several sites, each of which sends one private summary."""

from typing import TYPE_CHECKING

from skswarm.core.lazy import lazy_names

if TYPE_CHECKING:
    from skswarm.pooling.fitting import PooledFit, fit_pooled
    from skswarm.pooling.plan import Plan
    from skswarm.pooling.planning import make_plan
    from skswarm.pooling.sharing import share
    from skswarm.pooling.summary import Summary

__all__ = ["Plan", "PooledFit", "Summary", "fit_pooled", "make_plan", "share"]

# A site that only shares is spared the learners.
__getattr__, __dir__ = lazy_names(__name__)
