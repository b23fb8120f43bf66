"""A colony as a combination of parts, and the published combinations by name."""

from dataclasses import dataclass, replace
from typing import ClassVar

from skswarm.core.parameters import SEARCH_PARAMETERS, of_type, optional, whole
from skswarm.optimize.choice import Choice
from skswarm.optimize.pheromone import (
    AntQ,
    AntSystem,
    BestWorst,
    ColonySystem,
    Elitist,
    HyperCube,
    MaxMin,
    MovingMean,
    PheromonePolicy,
    PopulationBased,
)
from skswarm.optimize.settings import Settings


@dataclass(frozen=True)
class Beam(Settings):
    """Ants that build together, as a probabilistic beam search (Blum 2005).

    At each step every partial solution draws ``n_draws`` options, and the colony's ``n_ants``
    distinct children with the lowest bounds go on. Where a problem has no bound, the best of
    ``n_samples`` sampled completions stands in for one, as in López-Ibáñez and Blum's version.

    Departure: options are drawn with replacement, equally often at every step. If children had to
    differ, a weak bound such as a tour's would overrule whatever the trail had learnt.
    """

    n_draws: int = 5
    n_samples: int = 1

    _allowed: ClassVar = {"n_draws": whole(1, 100), "n_samples": whole(1)}


@dataclass(frozen=True)
class Colony(Settings):
    """An ant colony, to pass as ``method``.

    Parameters
    ----------
    policy : PheromonePolicy
        How the trail learns.
    choice : Choice
        How an ant takes a step.
    n_ants : int, optional
        The default is 25, but one for each city, up to 1,024, on tours without local search.
    beam : Beam, optional
        Makes the ants a beam search.
    """

    policy: PheromonePolicy
    choice: Choice = Choice()  # noqa: RUF009 (frozen)
    n_ants: int | None = None
    beam: Beam | None = None

    _allowed: ClassVar = {
        "policy": of_type("a pheromone policy such as MaxMin()", PheromonePolicy),
        "choice": of_type("a Choice", Choice),
        "n_ants": optional(SEARCH_PARAMETERS["n_ants"]),
        "beam": optional(of_type("a Beam", Beam)),
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.beam and self.policy.local_update()[0]:
            raise ValueError(
                f"{type(self.policy).__name__} changes the trail at every step, "
                "which a beam cannot do."
            )


Method = str | PheromonePolicy | Colony

_GREEDY = Choice(greediness=0.9)
METHODS = {
    "as": Colony(AntSystem()),
    "elitist": Colony(Elitist()),
    "acs": Colony(ColonySystem(), _GREEDY, n_ants=10),
    "ant-q": Colony(AntQ(), _GREEDY),
    "mmas": Colony(MaxMin()),
    "ants": Colony(MovingMean(), Choice(trail_share=0.5), n_ants=25),
    "best-worst": Colony(BestWorst(), n_ants=25),
    "p-aco": Colony(PopulationBased(), _GREEDY, n_ants=10),
    "beam": Colony(HyperCube(), _GREEDY, n_ants=10, beam=Beam()),
}
# MAX-MIN's paper gives it other settings when local search does the fine work.
_WITH_LOCAL_SEARCH = METHODS | {"mmas": Colony(MaxMin(0.2, p_best=None, tighten=True))}


def resolve(
    method: Method, n_ants: int | None, *, local_search: bool = False, default_ants: int = 25
) -> Colony:
    """The colony that a ``method`` argument means, with its number of ants settled."""
    if isinstance(method, Colony):
        colony = method
    elif isinstance(method, PheromonePolicy):
        colony = Colony(method)
    elif isinstance(method, str) and method.lower() in METHODS:
        colony = (_WITH_LOCAL_SEARCH if local_search else METHODS)[method.lower()]
    else:
        raise ValueError(
            f"method must be one of {', '.join(map(repr, METHODS))}, a pheromone policy such as "
            f"MaxMin(), or a Colony, not {method!r}."
        )
    return replace(colony, n_ants=(colony.n_ants or default_ants) if n_ants is None else n_ants)
