"""The optimisers that have names."""

from skswarm.core.messages import listing
from skswarm.optimize.continuous.archive import ContinuousACO
from skswarm.optimize.continuous.default import SwarmOptimizer
from skswarm.optimize.continuous.gravity import GravitationalSearch
from skswarm.optimize.continuous.group import GroupSearch
from skswarm.optimize.continuous.particle_swarm import LogisticMap, ParticleSwarm
from skswarm.optimize.continuous.search import Optimizer
from skswarm.optimize.continuous.topology import Hierarchy, Thinning, VonNeumann
from skswarm.optimize.continuous.touring import TouringACO
from skswarm.optimize.continuous.velocity import (
    BestNeighbor,
    ComprehensiveLearning,
    FullyInformed,
    LinearInertia,
    TimeVarying,
)

METHODS: dict[str, Optimizer] = {
    "default": SwarmOptimizer(),
    "pso": ParticleSwarm(velocity=BestNeighbor(), max_velocity=0.1),
    "binary": ParticleSwarm(velocity=BestNeighbor(), max_velocity=6.0, binary=True),
    "ldpso": ParticleSwarm(velocity=BestNeighbor(), inertia=LinearInertia(), max_velocity=0.2),
    "lipso": ParticleSwarm(
        velocity=BestNeighbor(least=0.5), inertia=LinearInertia(0.4, 0.9), max_velocity=0.2
    ),
    "cpso": ParticleSwarm(),
    "fips": ParticleSwarm(velocity=FullyInformed(), topology=VonNeumann(include_self=False)),
    "hpso-tvac": ParticleSwarm(velocity=TimeVarying(), inertia=0.0),
    "ahpso": ParticleSwarm(
        velocity=BestNeighbor(1.494, 1.494), inertia=0.729, topology=Hierarchy()
    ),
    "clpso": ParticleSwarm(
        velocity=ComprehensiveLearning(),
        inertia=LinearInertia(0.9, 0.2),
        max_velocity=0.2,
        boundary="skip",
    ),
    "chaotic": ParticleSwarm(
        velocity=BestNeighbor(), inertia=LinearInertia(), max_velocity=0.2, draws=LogisticMap()
    ),
    "frankenstein": ParticleSwarm(
        velocity=FullyInformed(4.0, constricted=False),
        inertia=LinearInertia(n_iter=1600),
        topology=Thinning(),
    ),
    "acor": ContinuousACO(),
    "touring": TouringACO(),
    "gsa": GravitationalSearch(),
    "gso": GroupSearch(),
}


def optimizer(method: str | Optimizer = "default", n_particles: int | None = None) -> Optimizer:
    """The optimiser that a name stands for, or the one given.

    ``n_particles`` replaces its population size, which for a colony is the number of ants.
    """
    found = METHODS.get(method.lower()) if isinstance(method, str) else method
    if not isinstance(found, Optimizer):
        raise ValueError(
            f"Unknown optimiser {method!r}. Give an object such as ParticleSwarm(), "
            f"or one of {listing(METHODS, most=len(METHODS))}."
        )
    return found if n_particles is None else found._resized(n_particles)
