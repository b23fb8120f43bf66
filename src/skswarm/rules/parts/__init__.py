"""The parts of :class:`~skswarm.rules.RuleMiner`. Pheromone policies are in ``skswarm.optimize``.

Each is a frozen dataclass of settings, so it can be cloned, compared and saved.
"""

from skswarm.rules.parts.covering.stopping import EarlyStopping, Uncovered
from skswarm.rules.parts.covering.strategies import (
    BestDefault,
    PerClass,
    SequentialCovering,
    WholeList,
)
from skswarm.rules.parts.discretizers import EqualFrequency, EqualWidth, FayyadIrani, FineBins
from skswarm.rules.parts.measures.heuristics import DensityHeuristic, EntropyHeuristic, NoHeuristic
from skswarm.rules.parts.measures.pruners import (
    GreedyPruner,
    LastTermPruner,
    NoPruner,
    PrefixPruner,
)
from skswarm.rules.parts.measures.qualities import (
    Confidence,
    ConfidenceCappedCoverage,
    ConfidenceCoverage,
    CorrectedConfidence,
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
    SupportedLaplace,
)
from skswarm.rules.parts.searches.acyclic_graph.graph import AcyclicGraph
from skswarm.rules.parts.searches.ant_colony import AntColony
from skswarm.rules.parts.searches.archive_colony.search import ArchiveColony
from skswarm.rules.parts.searches.extraction.search import NetworkTour
from skswarm.rules.parts.searches.hill_climbing import HillClimbing
from skswarm.rules.parts.searches.particles.hybrid import (
    PheromoneSwarm,
    SeededSwarm,
)
from skswarm.rules.parts.searches.particles.pareto import ParetoSwarm
from skswarm.rules.parts.searches.particles.swarm_search import SwarmSearch
from skswarm.rules.parts.searches.term_graph.graph import EntropyCuts, MDLCuts, TermGraph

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
