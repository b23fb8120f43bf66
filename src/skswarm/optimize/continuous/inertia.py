"""How much of its velocity a particle keeps."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from skswarm.core.parameters import FROM_ZERO, optional, whole
from skswarm.optimize.continuous.search import Settings

if TYPE_CHECKING:
    from skswarm.optimize.continuous.swarm import Swarm


@dataclass(frozen=True)
class LinearInertia(Settings):
    """From ``start`` to ``end`` over the budget, or over ``n_iter`` iterations if that is sooner.

    It falls in Shi and Eberhart 1998, and rises in Zheng et al. 2003.
    """

    start: float = 0.9
    end: float = 0.4
    n_iter: int | None = None

    _allowed: ClassVar = {"start": FROM_ZERO, "end": FROM_ZERO, "n_iter": optional(whole(1))}

    def __call__(self, swarm: "Swarm") -> float:
        share = swarm.progress
        if self.n_iter is not None:
            share = max(share, min(swarm.n_iter / self.n_iter, 1.0))
        return self.start + (self.end - self.start) * share
