"""The problem that ants solve: the objective's scale, and the sample's bitsets."""

import math
from typing import Any

import numpy as np

from skswarm.core.data.blocks import Block
from skswarm.core.data.sampling import Sample
from skswarm.rules.constraints import Constraints
from skswarm.rules.index.terms import Graph, index_rows
from skswarm.rules.swarm.lists.classes.ant import Problem
from skswarm.rules.swarm.lists.classes.objective import INFEASIBLE, Limits, Objective
from skswarm.rules.training import ClassMix

# In nats, as is the code length.
_ERROR_COST = 2.5
SOFT_VIOLATION_COST = 30.0


def table_objective(data: ClassMix, constraints: Constraints) -> Objective:
    """The objective for weighted counts of the whole table."""
    totals, class_weight = data.class_totals, data.class_weight
    evidence = data.evidence
    # A class weight makes errors dearer, but it is no evidence: scale as Kish's effective size.
    weighted_counts = class_weight * (totals @ class_weight) / (totals @ class_weight**2)
    violation_cost = INFEASIBLE if constraints.hard else SOFT_VIOLATION_COST
    floor, ceiling = constraints.rate_bounds(class_weight)
    prior = 1 / np.count_nonzero(totals)
    return Objective(
        row_weight=np.ones(len(totals)),
        evidence=np.full(len(totals), evidence),
        error_cost=_ERROR_COST * evidence * weighted_counts,
        prior=prior,
        log_gamma_prior=math.lgamma(prior),
        positive_share=float(totals[-1] / totals.sum()),
        violation_cost=violation_cost if constraints.monotone else 0.0,
        n_kept=len(constraints.fixed_labels),
        rate_floor=floor,
        rate_ceiling=ceiling,
    )


def sample_problem(sample: Sample, graph: Graph, objective: Objective, limits: Limits) -> Problem:
    """The same problem as the ants see it, where a row of the sample stands for several."""
    scale = np.where(sample.row_weight > 0, sample.row_weight, 1.0)
    return indexed_problem(sample.block, graph, objective.for_rows_of(scale), limits)


def indexed_problem(block: Block, graph: Graph, objective: Any, limits: Limits) -> Problem:
    below = np.zeros((len(graph.column_of), block.class_words[-1]), np.uint64)
    index_rows(block.codes, graph.first, graph.n_bins, below)
    return Problem(block.codes, block.class_words, below, graph, objective, limits)
