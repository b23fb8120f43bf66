"""Pheromone, for any problem whose solutions are made of numbered components.

A policy is settings and a trail is one run's state. A learner whose iterations are too short for
Python calls ``arithmetic`` from its own kernels instead. ``evaporation`` is always the share that
is lost.
"""

from skswarm.optimize.pheromone.ant_systems import AntQ, AntSystem, BestWorst, ColonySystem, Elitist
from skswarm.optimize.pheromone.bounded import HyperCube, MaxMin
from skswarm.optimize.pheromone.lasting import MovingMean, Multiplicative, PopulationBased
from skswarm.optimize.pheromone.trail import PheromonePolicy, Solution, Trail

__all__ = [
    "AntQ",
    "AntSystem",
    "BestWorst",
    "ColonySystem",
    "Elitist",
    "HyperCube",
    "MaxMin",
    "MovingMean",
    "Multiplicative",
    "PheromonePolicy",
    "PopulationBased",
    "Solution",
    "Trail",
]
