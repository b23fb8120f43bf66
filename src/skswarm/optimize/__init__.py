"""The search engines and their parts. Nothing here knows about tables."""

from skswarm.optimize.choice import Choice
from skswarm.optimize.colonies.discrete import DiscreteProblem, solve_discrete
from skswarm.optimize.colonies.methods import Beam, Colony
from skswarm.optimize.colonies.tsp import solve_tsp
from skswarm.optimize.continuous.archive import ContinuousACO
from skswarm.optimize.continuous.default import SwarmOptimizer
from skswarm.optimize.continuous.gravity import GravitationalSearch
from skswarm.optimize.continuous.group import GroupSearch
from skswarm.optimize.continuous.particle_swarm import LogisticMap, ParticleSwarm
from skswarm.optimize.continuous.topology import (
    FullyConnected,
    Hierarchy,
    Ring,
    Thinning,
    VonNeumann,
)
from skswarm.optimize.continuous.touring import TouringACO
from skswarm.optimize.continuous.velocity import (
    BestNeighbor,
    ComprehensiveLearning,
    Constricted,
    FullyInformed,
    LinearInertia,
    TimeVarying,
)
from skswarm.optimize.methods import optimizer
from skswarm.optimize.minimizing import minimize
from skswarm.optimize.pheromone import (
    AntQ,
    AntSystem,
    BestWorst,
    ColonySystem,
    Elitist,
    HyperCube,
    MaxMin,
    MovingMean,
    Multiplicative,
    PheromonePolicy,
    PopulationBased,
    Solution,
    Trail,
)

__all__ = [
    "AntQ",
    "AntSystem",
    "Beam",
    "BestNeighbor",
    "BestWorst",
    "Choice",
    "Colony",
    "ColonySystem",
    "ComprehensiveLearning",
    "Constricted",
    "ContinuousACO",
    "DiscreteProblem",
    "Elitist",
    "FullyConnected",
    "FullyInformed",
    "GravitationalSearch",
    "GroupSearch",
    "Hierarchy",
    "HyperCube",
    "LinearInertia",
    "LogisticMap",
    "MaxMin",
    "MovingMean",
    "Multiplicative",
    "ParticleSwarm",
    "PheromonePolicy",
    "PopulationBased",
    "Ring",
    "Solution",
    "SwarmOptimizer",
    "Thinning",
    "TimeVarying",
    "TouringACO",
    "Trail",
    "VonNeumann",
    "minimize",
    "optimizer",
    "solve_discrete",
    "solve_tsp",
]
