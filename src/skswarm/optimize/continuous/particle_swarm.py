"""The particle swarm as a choice of parts, and the chaotic source of its draws."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from skswarm.core.jit.compiling import kernel
from skswarm.core.jit.random import uniform
from skswarm.core.parameters import FROM_ZERO, Allowed, number, one_of, optional
from skswarm.optimize.continuous.search import FLAG, POPULATION, Optimizer, Search
from skswarm.optimize.continuous.swarm import Swarm
from skswarm.optimize.continuous.topology import FullyConnected
from skswarm.optimize.continuous.velocity import Constricted

_PART = Allowed(
    "a part (an instance, not its class) or a function",
    lambda v: callable(v) and not isinstance(v, type),
)


@dataclass(frozen=True)
class ParticleSwarm(Optimizer):
    """A particle swarm made of parts. As it stands, it is Clerc and Kennedy's constricted one.

    Any part may be a plain function that reads the running ``Swarm``.

    Parameters
    ----------
    n_particles
        The swarm's size.
    velocity
        ``velocity(swarm, inertia)`` gives the new velocities, one row a particle.
    inertia
        A number, or ``inertia(swarm)`` gives one.
    topology
        ``topology(swarm)`` gives, for each particle, the indices of those that inform it.
    max_velocity
        The top speed along each variable, as a share of its range. None sets no limit.
    boundary
        A particle that leaves the box stops at the wall ("clamp"), bounces off it ("reflect"), or
        flies on and is not evaluated until it is back ("skip"). If all are outside, they are
        clamped.
    binary
        Each variable takes its upper bound with chance 1 / (1 + exp(-velocity / range)), and
        otherwise its lower bound (Kennedy and Eberhart 1997). Bits settle only with an inertia of
        1 and a ``max_velocity`` of about 4 to 6, as in the method named "binary".
    draws
        ``draws(swarm, count)`` gives numbers from 0 to 1, in place of uniform random ones.

    Notes
    -----
    Departures from the papers, most of which leave these open: the whole swarm moves before any
    particle is evaluated, and a clamped particle loses its speed along that variable.
    """

    n_particles: int = 40
    velocity: Callable[[Swarm, float], Any] = field(default_factory=Constricted)
    inertia: float | Callable[[Swarm], float] = 1.0
    topology: Callable[[Swarm], Any] = field(default_factory=FullyConnected)
    max_velocity: float | None = 0.5
    boundary: str = "clamp"
    binary: bool = False
    draws: Callable[[Swarm, int], Any] | None = None

    _allowed: ClassVar = {
        "n_particles": POPULATION,
        "velocity": _PART,
        "inertia": Allowed(
            f"{FROM_ZERO.description}, {_PART.description}",
            lambda v: FROM_ZERO.accepts(v) or _PART.accepts(v),
        ),
        "topology": _PART,
        "max_velocity": optional(number(above=0)),
        "boundary": one_of("clamp", "reflect", "skip"),
        "binary": FLAG,
        "draws": optional(_PART),
    }

    @property
    def is_binary(self) -> bool:
        return self.binary

    def _search(self) -> type[Search]:
        return Swarm


@kernel
def fill_logistic(z: float, stream: np.ndarray, out: np.ndarray) -> float:
    """Continue the orbit from ``z``, and return where it ends."""
    for i in range(len(out)):
        z = 4.0 * z * (1.0 - z)
        # Rounding can land the orbit on a fixed point: 3/4, or 0 by way of 1.
        while z <= 0.0 or z >= 1.0 or z == 0.75:
            z = uniform(stream)
        out[i] = z
    return z


@dataclass(frozen=True)
class LogisticMap:
    """Chaos in place of chance: z <- 4z(1 - z) (Alatas, Akin and Ozer 2009).

    One orbit gives the starting positions and velocities and every multiplier. Departures: of the
    paper's maps and of its ways to use them, this is the one; and an orbit that rounding brings to
    a fixed point starts again at random.
    """

    def __call__(self, swarm: Swarm, count: int) -> np.ndarray:
        out = np.empty(count)
        swarm.memory["orbit"] = fill_logistic(swarm.memory.get("orbit", 0.0), swarm.stream, out)
        return out
