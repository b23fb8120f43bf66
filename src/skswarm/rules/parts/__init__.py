"""The parts of :class:`~skswarm.rules.RuleMiner`. Pheromone policies are in ``skswarm.optimize``.

Each is a frozen dataclass of settings, so it can be cloned, compared and saved.
"""

from skswarm.rules.parts.acyclic_colony.graph import AcyclicGraph
from skswarm.rules.parts.archive_colony.search import ArchiveColony
from skswarm.rules.parts.best_default import BestDefault, ConfidenceCappedCoverage
from skswarm.rules.parts.climbing import HillClimbing
from skswarm.rules.parts.colony import AntColony
from skswarm.rules.parts.discretizers import EqualFrequency, EqualWidth, FayyadIrani, FineBins
from skswarm.rules.parts.early_stopping import EarlyStopping
from skswarm.rules.parts.extraction.search import NetworkTour
from skswarm.rules.parts.heuristics import DensityHeuristic, EntropyHeuristic, NoHeuristic
from skswarm.rules.parts.particles.hybrid import PheromoneSwarm, SeededSwarm, SupportedLaplace
from skswarm.rules.parts.particles.pareto import CorrectedConfidence, ParetoSwarm
from skswarm.rules.parts.particles.swarm_search import SwarmSearch
from skswarm.rules.parts.pruners import GreedyPruner, LastTermPruner, NoPruner, PrefixPruner
from skswarm.rules.parts.qualities import (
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
from skswarm.rules.parts.stopping import Uncovered
from skswarm.rules.parts.strategies import PerClass, SequentialCovering, WholeList
from skswarm.rules.parts.term_colony.graph import EntropyCuts, MDLCuts, TermGraph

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
