"""The first stage: the colony's search, on one sample that is in memory."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from skswarm.core.data.blocks import Block
from skswarm.core.jit.random import spawn_streams
from skswarm.core.jit.threads import Map
from skswarm.core.partitions.binning import AnyBlocks
from skswarm.core.progress import Monitor
from skswarm.rules.index.binning import sample_for
from skswarm.rules.index.terms import Antecedent, Graph
from skswarm.rules.index.vocabulary import Vocabulary
from skswarm.rules.swarm.lists.colony.centring import centre_thresholds
from skswarm.rules.swarm.lists.colony.colony import ObjectiveKernels, run_colony
from skswarm.rules.swarm.lists.colony.problem import indexed_problem
from skswarm.rules.swarm.lists.colony.settings import Settings
from skswarm.rules.swarm.lists.numbers.ant import load, new_ant, row_products, tour_of
from skswarm.rules.swarm.lists.numbers.consensus import most_typical
from skswarm.rules.swarm.lists.numbers.objective import Formula, Objective, fit
from skswarm.rules.swarm.lists.numbers.pricing import priced
from skswarm.rules.swarm.lists.numbers.problem import MAX_FORMULA_COLUMNS
from skswarm.rules.swarm.lists.numbers.scales import Scales
from skswarm.rules.swarm.lists.numbers.walk import walk

# Formulas cost more to fit than constants, and need fewer rules.
_MAX_SAMPLE_ROWS, _MAX_LINEAR_SAMPLE_ROWS = 2**15, 2**14


@dataclass(frozen=True)
class Found:
    antecedents: list[Antecedent]  # without the default rule
    formulas: list[list[int]]  # with it: each rule's columns, among a block's numbers
    graph: Graph  # with the prices that the search used
    objective: Objective  # likewise, for the table's weights
    pheromone: np.ndarray  # [usable column]
    sample: Block  # the rows that the list was judged on
    evidence: float  # the independent rows that one of those is worth
    exact: bool  # whether they are all rows


@dataclass(frozen=True)
class Search:
    """What is the same wherever the rows are."""

    vocabulary: Vocabulary
    settings: Settings
    scales: Scales
    objective: Objective  # for the table's weights, with a field for each of a block's numbers

    def run(
        self,
        blocks: AnyBlocks,
        start: list[Antecedent],
        monitor: Monitor,
        seed: np.random.SeedSequence,
        map_: Map,
    ) -> Found:
        vocabulary, settings, scales = self.vocabulary, self.settings, self.scales
        objective, limits = self.objective, settings.limits
        sample_seed, search_seed = seed.spawn(2)
        colony_seed, scout_seed, choice_seed = search_seed.spawn(3)
        max_rows = _MAX_LINEAR_SAMPLE_ROWS if len(objective.signs) > 1 else _MAX_SAMPLE_ROWS
        sample = sample_for(vocabulary, blocks, sample_seed, max_rows)
        block, graph = sample.block, settings.graph(vocabulary, vocabulary.bin_counts(sample.block))
        columns = promising_columns(scales.fields(block, list(range(len(block.numbers) - 1))))
        fields = scales.fields(block, columns)
        n_rows = fields.shape[1]
        on_sample = objective.on_fields([0, *(1 + c for c in columns)])
        on_sample = on_sample.for_rows_of(float(sample.row_weight[0]))
        # However many rows a drawn one stands for, it is one observation.
        on_sample = on_sample._replace(evidence=min(1.0, on_sample.evidence))

        species = ObjectiveKernels(partial(new_ant, row_products(fields)), load, walk, tour_of)
        problem = indexed_problem(block, graph, on_sample, limits)
        if scales.lowest == scales.highest or not graph.allowed.any():
            monitor.stop_reason = "converged"
        problem = priced(
            problem, species, settings.complexity, spawn_streams(scout_seed, 1)[0], monitor
        )
        _, tours, trail = run_colony(
            problem,
            start,
            n_ants=settings.n_ants,
            n_evals=100 + int(4 * math.sqrt(n_rows * on_sample.evidence)),
            policy=settings.policy,
            monitor=monitor,
            seed=colony_seed,
            map_=map_,
            species=species,
        )
        tour = most_typical(problem, fields, tours, choice_seed)
        antecedents = tour.antecedents()
        if monitor.n_iter and sample.exact:
            edges = [bins.edges for bins in vocabulary.bins]
            antecedents = centre_thresholds(problem, edges, antecedents, limits.n_fixed)

        on_table = problem.objective.for_rows_of(1.0)._replace(
            ridge=objective.ridge, signs=objective.signs
        )
        pheromone = np.add.reduceat(trail.vertices[0], 2 * graph.first)
        formulas = _formula_columns(problem.objective, tour.counts, columns)
        return Found(
            antecedents,
            formulas,
            problem.graph,
            on_table,
            pheromone,
            block,
            on_sample.evidence,
            sample.exact,
        )


def _formula_columns(
    objective: Objective, rule_moments: np.ndarray, columns: list[int]
) -> list[list[int]]:
    formula, formulas = Formula.of(objective), []
    for moments in rule_moments:
        fit(objective, moments, formula)
        formulas.append([columns[field - 1] for field in formula.fields[1 : formula.size[0]]])
    return formulas


def promising_columns(fields: np.ndarray) -> list[int]:
    """The numbers that formulas may use: in a wide table, the first of a forward selection."""
    if len(fields) - 2 <= MAX_FORMULA_COLUMNS:
        return list(range(len(fields) - 2))
    rest = fields[1:] - fields[1:].mean(axis=1, keepdims=True)
    chosen: list[int] = []
    for _ in range(MAX_FORMULA_COLUMNS):
        # The one is a ridge: a column of which little is left cannot gain by it.
        squares = np.einsum("ij,ij->i", rest[:-1], rest[:-1]) + 1.0
        gains = np.einsum("ij,j->i", rest[:-1], rest[-1]) ** 2 / squares
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        best = rest[chosen[-1]].copy()
        rest -= np.outer(np.einsum("ij,j->i", rest, best) / squares[chosen[-1]], best)
    return sorted(chosen)
