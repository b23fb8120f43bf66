"""The parts of :class:`~skswarm.rules.RuleMiner`. Pheromone policies are in ``skswarm.optimize``.

Each is a frozen dataclass of settings, so it can be cloned, compared and saved.
"""

from skswarm.rules.mining.acyclic_colony.graph import AcyclicGraph
from skswarm.rules.mining.archive_colony.search import ArchiveColony
from skswarm.rules.mining.best_default import BestDefault, ConfidenceCappedCoverage
from skswarm.rules.mining.climbing import HillClimbing
from skswarm.rules.mining.colony import AntColony
from skswarm.rules.mining.discretizers import EqualFrequency, EqualWidth, FayyadIrani, FineBins
from skswarm.rules.mining.early_stopping import EarlyStopping
from skswarm.rules.mining.extraction.search import NetworkTour
from skswarm.rules.mining.heuristics import DensityHeuristic, EntropyHeuristic, NoHeuristic
from skswarm.rules.mining.particles.hybrid import PheromoneSwarm, SeededSwarm, SupportedLaplace
from skswarm.rules.mining.particles.pareto import CorrectedConfidence, ParetoSwarm
from skswarm.rules.mining.particles.swarm_search import SwarmSearch
from skswarm.rules.mining.pruners import GreedyPruner, LastTermPruner, NoPruner, PrefixPruner
from skswarm.rules.mining.qualities import (
    Confidence,
    ConfidenceCoverage,
    CostMeasure,
    FMeasure,
    Formula,
    Jaccard,
    Klosgen,
    Laplace,
    MEstimate,
    PessimisticConfidence,
    RuleAccuracy,
    SensitivitySpecificity,
)
from skswarm.rules.mining.stopping import Uncovered
from skswarm.rules.mining.strategies import PerClass, SequentialCovering, WholeList
from skswarm.rules.mining.term_colony.graph import EntropyCuts, MDLCuts, TermGraph

__all__ = [
    "AcyclicGraph",
    "AntColony",
    "ArchiveColony",
    "BestDefault",
    "Confidence",
    "ConfidenceCappedCoverage",
    "ConfidenceCoverage",
    "CorrectedConfidence",
    "CostMeasure",
    "DensityHeuristic",
    "EarlyStopping",
    "EntropyCuts",
    "EntropyHeuristic",
    "EqualFrequency",
    "EqualWidth",
    "FMeasure",
    "FayyadIrani",
    "FineBins",
    "Formula",
    "GreedyPruner",
    "HillClimbing",
    "Jaccard",
    "Klosgen",
    "Laplace",
    "LastTermPruner",
    "MDLCuts",
    "MEstimate",
    "NetworkTour",
    "NoHeuristic",
    "NoPruner",
    "ParetoSwarm",
    "PerClass",
    "PessimisticConfidence",
    "PheromoneSwarm",
    "PrefixPruner",
    "RuleAccuracy",
    "SeededSwarm",
    "SensitivitySpecificity",
    "SequentialCovering",
    "SupportedLaplace",
    "SwarmSearch",
    "TermGraph",
    "Uncovered",
    "WholeList",
]
