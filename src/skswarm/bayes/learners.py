"""ACO-B and ACO-E: one colony, over DAGs or over their equivalence classes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from threadpoolctl import threadpool_limits

from skswarm.bayes.base import NetworkModel
from skswarm.bayes.confidence import Shares, resampled_shares, with_confidence
from skswarm.bayes.contingency import Contingency, PartitionedStates
from skswarm.bayes.local_fit import tabled_families, with_densities
from skswarm.bayes.network import Network, Node, count_family
from skswarm.bayes.numeric.evidence import ScoredRows, is_number
from skswarm.bayes.numeric.scores import NumericScores
from skswarm.bayes.search.colony import NetworkColony, Outcome, Settings
from skswarm.bayes.search.constraints import Constraints, Edges, read_constraints
from skswarm.bayes.search.family_scores import DiscreteScores
from skswarm.bayes.search.graphs import equivalence_class
from skswarm.bayes.search.hill_climbing import HillClimber
from skswarm.bayes.search.moments import MAX_PARENTS
from skswarm.bayes.search.rows import distinct_rows, merge_copies
from skswarm.bayes.search.scores import SCORINGS, Scoring
from skswarm.bayes.variables import Variable, discrete
from skswarm.core.data.table import Table
from skswarm.core.data.validation import training_table
from skswarm.core.docstrings import shared_docs
from skswarm.core.fitting import unfitted_on_failure
from skswarm.core.jit.random import root_seed
from skswarm.core.parameters import (
    SEARCH_PARAMETERS,
    Allowed,
    check_parameters,
    one_of,
    optional,
    whole,
)
from skswarm.core.progress import Monitor
from skswarm.core.search import CONTROL_PARAMETERS, PROGRESS_DOC, SearchEstimator, leave_record
from skswarm.distributed.table import PartitionedTable, is_partitioned
from skswarm.optimize.choice import Choice
from skswarm.optimize.pheromone import ColonySystem

MAX_VARIABLES = 1_000
PRIOR_SIZE = Allowed(
    "a number from 1e-6 to 1e6", lambda v: isinstance(v, Real) and 1e-6 <= float(v) <= 1e6
)
_PARAMETERS = {
    **CONTROL_PARAMETERS,
    "n_ants": SEARCH_PARAMETERS["n_ants"],
    "scoring": one_of("auto", *SCORINGS),
    "equivalent_sample_size": PRIOR_SIZE,
    "max_parents": optional(whole(0)),
    "n_bins": whole(2, 64),
    "local_search_every": optional(whole(1)),
    "n_rebuilds": optional(whole(0)),
    "patience": optional(whole(1)),
    "n_resamples": whole(0, 1000),
}


@dataclass(kw_only=True, eq=False, repr=False)
class _StructureLearner(NetworkModel, SearchEstimator):
    scoring: str = "auto"
    equivalent_sample_size: float = 1.0
    max_parents: int | None = None
    required_edges: Edges | None = None
    forbidden_edges: Edges | None = None
    initial_edges: Edges | None = None
    n_bins: int = 4
    categorical_features: Any = None
    n_ants: int = 10
    evaporation: float = 0.4
    local_evaporation: float = 0.4
    beta: float = 2.0
    greediness: float = 0.8
    local_search_every: int | None = 10
    n_rebuilds: int | None = None
    patience: int | None = 20
    n_resamples: int = 20

    _OVER_CLASSES: ClassVar[bool]

    @unfitted_on_failure
    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the graph and its tables from an array, or a pandas, Polars or Dask frame."""
        settings = self._settings()
        monitor = self._monitor()
        learn = self._learn_partitions if is_partitioned(X) else self._learn
        with threadpool_limits(1, "blas"):  # The threads are ours, so each sum has one order.
            nodes, outcome = learn(X, settings, monitor)

        self._network = Network(nodes, float(self.equivalent_sample_size))
        self.columns_ = tuple(node.variable.column for node in nodes)
        self.score_ = float(np.trace(outcome.gains))
        self.pheromone_ = outcome.levels if self._OVER_CLASSES else outcome.levels[0]
        leave_record(self, monitor)
        return self

    def _learn(
        self, X: Any, settings: Settings, monitor: Monitor
    ) -> tuple[tuple[Node, ...], Outcome]:
        table = training_table(self, X, self.categorical_features)
        _check_width(len(table.columns))
        variables, codes = zip(
            *(discrete(*table.column(name), self.n_bins) for name in table.names), strict=True
        )
        seed, n_states = root_seed(self.random_state), [len(each.states) for each in variables]
        if self._scores_numbers(variables):
            outcome, shares = self._search_numbers(table, variables, settings, monitor, seed)
        else:
            rows = Contingency(*merge_copies(np.column_stack(codes)))
            outcome, shares = self._search_states(rows, variables, settings, monitor, seed)
        families = tabled_families(variables, outcome.arcs, -outcome.gains)
        counts = (
            count_family([codes[x] for x in family], [n_states[x] for x in family])
            for family in families
        )
        nodes = with_densities(_nodes(variables, families, counts, outcome), table, seed)
        return with_confidence(nodes, shares), outcome

    def _learn_partitions(
        self, X: Any, settings: Settings, monitor: Monitor
    ) -> tuple[tuple[Node, ...], Outcome]:
        table, seed = PartitionedTable.read(self, X), root_seed(self.random_state)
        _check_width(len(table.columns))
        data = PartitionedStates.of(table, self.n_bins)
        variables = data.variables
        try:
            if self._scores_numbers(variables):
                outcome, shares = self._search_numbers(table, variables, settings, monitor, seed)
            else:
                rows = data.gathered(seed)
                outcome, shares = self._search_states(
                    rows, variables, settings, monitor, seed, data
                )
            families = tabled_families(variables, outcome.arcs, -outcome.gains)
            nodes = _nodes(variables, families, data.count(families), outcome)
            return with_confidence(with_densities(nodes, table, seed), shares), outcome
        finally:
            data.parts.release()

    def _scores_numbers(self, variables: Sequence[Variable]) -> bool:
        return self.scoring == "auto" and any(map(is_number, variables))

    def _search_numbers(
        self,
        table: Table | PartitionedTable,
        variables: Sequence[Variable],
        settings: Settings,
        monitor: Monitor,
        seed: np.random.SeedSequence,
    ) -> tuple[Outcome, Shares | None]:
        max_parents = self._max_parents(min(len(variables), MAX_PARENTS))
        n_states = [1 if is_number(each) else len(each.states) for each in variables]
        constraints = self._constraints(variables, n_states, max_parents)
        evidence = ScoredRows.of(table, variables, seed)
        scores = NumericScores.of(evidence.terms, float(self.equivalent_sample_size), max_parents)
        ants = NetworkColony(scores, constraints, settings, monitor).search(seed)
        outcome, scores = scores.concluded(ants, evidence, constraints, monitor)
        return outcome, resampled_shares(
            scores, ants.arcs, constraints, settings, self.n_resamples, monitor, seed
        )

    def _search_states(
        self,
        rows: Contingency,
        variables: Sequence[Variable],
        settings: Settings,
        monitor: Monitor,
        seed: np.random.SeedSequence,
        data: PartitionedStates | None = None,
    ) -> tuple[Outcome, Shares | None]:
        """``rows`` may be a sample of ``data``."""
        n_states = [len(each.states) for each in variables]
        max_parents = self._max_parents(len(variables))
        constraints = self._constraints(variables, n_states, max_parents)
        is_sample = data is not None and rows.copies.sum() < data.n_rows
        if self.scoring == "auto" and not is_sample:
            rows = rows.without_copies()
        kind = SCORINGS.index("bdeu" if self.scoring == "auto" else self.scoring)
        prior = float(self.equivalent_sample_size)
        scoring = Scoring(kind, prior, int(rows.copies.sum()), max_parents)
        scores = DiscreteScores(distinct_rows(rows.codes, n_states, rows.copies), scoring)
        outcome = NetworkColony(scores, constraints, settings, monitor).search(seed)
        if data is not None and is_sample:
            whole = HillClimber(data.count, n_states, scoring._replace(n_rows=data.n_rows))
            arcs = whole.climb(outcome.arcs, constraints, self._OVER_CLASSES, monitor, seed)
            outcome = Outcome(arcs, whole.gains(arcs), outcome.levels)
        return outcome, resampled_shares(
            scores, outcome.arcs, constraints, settings, self.n_resamples, monitor, seed
        )

    def _max_parents(self, most: int) -> int:
        return most if self.max_parents is None else int(min(self.max_parents, most))

    def _constraints(
        self, variables: Sequence[Variable], n_states: list[int], max_parents: int
    ) -> Constraints:
        edges = self.required_edges, self.forbidden_edges, self.initial_edges
        return read_constraints([each.name for each in variables], n_states, max_parents, *edges)

    def _settings(self) -> Settings:
        check_parameters(self, _PARAMETERS)
        return Settings(
            self._OVER_CLASSES,
            ColonySystem(self.evaporation, self.local_evaporation),
            Choice(beta=self.beta, greediness=self.greediness),
            self.n_ants,
            self.n_rebuilds,
            self.local_search_every,
            self.n_jobs,
            self.patience,
        )


def _check_width(n_columns: int) -> None:
    if n_columns > MAX_VARIABLES:
        raise ValueError(f"There are {n_columns:,} columns, and the limit is {MAX_VARIABLES:,}.")


def _nodes(
    variables: Sequence[Variable],
    families: Sequence[tuple[int, ...]],
    tables: Iterable[np.ndarray],
    outcome: Outcome,
) -> tuple[Node, ...]:
    either_way, nodes = equivalence_class(outcome.arcs), []
    for y, (variable, counts) in enumerate(zip(variables, tables, strict=True)):
        parents = np.flatnonzero(outcome.arcs[:, y]).tolist()
        strengths, reversible = -outcome.gains[y, parents], either_way[y, parents]
        edges = tuple(strengths.tolist()), tuple(reversible.tolist())
        untabled = tuple(x for x in parents if x not in families[y])
        nodes.append(Node(variable, tuple(parents), counts, *edges, untabled=untabled))
    return tuple(nodes)


@shared_docs(progress=PROGRESS_DOC)
class ACOB(_StructureLearner):
    """Learns a Bayesian network by ACO-B: ants add arcs to a graph, and a hill climber ends it.

    L. M. de Campos, J. M. Fernández-Luna, J. A. Gámez and J. M. Puerta, "Ant colony optimization
    for learning Bayesian networks", Int. J. Approximate Reasoning 31 (2002). The defaults are
    those of its ACO-B2.

    Departures:

    - Each iteration also rebuilds regions of the best graph, or of an equivalent one: a few
      neighbouring variables lose their parents or have the arcs into them reversed, and an ant
      builds and climbs from there.
      The best graph then takes the parents of any few variables for which an ant or a rebuild
      found better ones, and not only a better whole graph. ``n_rebuilds=0`` does neither.
    - The search ends when ``patience`` iterations have gained little. ``patience=None`` and
      ``n_rebuilds=0`` together give the paper's search.
    - The default score of categories is BDeu, and not K2.
    - The paper knows no numbers. For a table that has some, the ants use the degenerate Gaussian
      score (Andrews, Ramsey and Cooper 2019), with each number raw, as its logarithm or as its
      normal scores. A local search then improves their graph under a fuller BIC: regressions with
      splines, with curves by category and with noise of any spread and shape, and logistic ones for
      categories. In both, an edge has a price beyond BIC's, and blank and wild cells are imputed.
      Edges that fail a local permutation test are dropped. A long table is searched on a sample,
      and its weak edges are then decided on all rows.
    - Ants run side by side, so their local updates are applied when the iteration ends.
    - The first best graph is K2SN's after a hill climb. An equally good graph replaces the best.
    - Equal gains are decided by lot.
    - If a Dask frame has more than 262,144 distinct rows, the colony searches a sample. Its graph
      is then improved by a hill climb on the scores of all rows.

    Parameters
    ----------
    scoring : {"auto", "bdeu", "k2", "bic"}, default="auto"
        "auto" scores numbers as numbers and categories by BDeu, and counts copied rows once. The
        others are the textbook scores of all rows' states, with numbers in bins.
    equivalent_sample_size : float, default=1.0
        The weight in rows of BDeu's prior. It also smooths the tables, under any score.
    max_parents : int, optional
        Whatever it is, the columns of a family that are scored as states have at most 65,536
        combinations, and where numbers are scored as numbers there are at most 24 parents.
    required_edges, forbidden_edges, initial_edges : list of (parent, child), optional
        Columns go by name or position. At either end of a forbidden edge, None is every column.
        The result scores at least as well as the initial graph.
    n_bins : int, default=4
        The quantile bins of dates, and of numbers other than up to 12 distinct whole ones.
    categorical_features : list of str or int, or boolean mask, optional
        Numeric columns whose every value is a state.
    n_ants : int, default=10
    max_iter : int, default=100
    evaporation, local_evaporation : float, default=0.4
        The rates of the global update, and of the wear by each ant.
    beta : float, default=2.0
        The power of a move's gain in its weight.
    greediness : float, default=0.8
        The chance that an ant takes the heaviest move, and does not draw one.
    local_search_every : int or None, default=10
        All ants climb in these iterations, and in the last. None is the paper's ACO-B1.
    n_rebuilds : int, optional
        The regions that are rebuilt in each iteration. By default, one for every three columns,
        and at least ten.
    patience : int or None, default=20
        The search has converged when so many iterations together have gained less than 1.
    n_resamples : int, default=20
        The halves of the rows that are searched for the confidence. They do not change the graph.
    max_time : float, optional
        Seconds, after which the best graph so far is kept.
    random_state : int, RandomState or Generator, optional
    n_jobs : int, default=-1
    {progress}

    Attributes
    ----------
    edges_ : list of (parent, child)
    reversible_edges_ : list of (parent, child)
        Those whose direction the data cannot decide.
    edge_confidence_ : dict
        For each edge, the share of resamples that join its ends. It is absent with
        ``n_resamples=0``, and if ``max_time`` or a callback stopped the fit.
    direction_confidence_ : dict
        For each edge and for its reverse, the share of resamples that direct it that way.
    strengths_ : dict
        For each edge, the score that would be lost without it.
    parents_, states_, tables_ : dict
        By column name. A table has an axis for each parent, and then one for the column.
    score_ : float
        The graph's score on the training rows, in natural logarithms. Where numbers are scored
        as numbers, it is the gain over a graph with no edges.
    pheromone_ : ndarray of shape (parent, child)
    history_ : ndarray
        The best score after each iteration; on the sample, if the colony searched one. Where
        numbers are scored as numbers, it is the ants' score.
    n_iter_, n_evals_ : int
        The iterations, and the graphs that ants built or rebuilt.
    stop_reason_ : {"converged", "max_iter", "max_time", "callback"}
    """

    _OVER_CLASSES = False


class ACOE(_StructureLearner):
    """Learns a Bayesian network by ACO-E: ants move between classes of equivalent graphs.

    R. Daly and Q. Shen, "Learning Bayesian network equivalence classes with ant colony
    optimization", J. Artificial Intelligence Research 35 (2009). An ant starts from no edges, and
    makes Chickering's six moves while one improves the score. Pheromone lies on the moves.

    Parameters and attributes are those of :class:`ACOB`, except that K2 is refused, ``edges_`` is
    one graph of the best class, and ``pheromone_`` has a first axis for the moves: insert, delete
    and reverse an arc, insert and delete an undirected edge, and make a v-structure.

    Departures:

    - Regions of the best class are rebuilt, and better parts of other classes taken over, as in
      :class:`ACOB`, unless ``n_rebuilds=0``. The search also ends by ``patience``.
    - Numbers are scored as in :class:`ACOB`. The fuller score tells the graphs of a class apart, so
      the local search that uses it moves between graphs.
    - The defaults are ACO-B's, where the paper tries ranges.
    - A pair of variables offers only its best v-structure, and has one level of pheromone for it.
    - Ants run side by side, so their local updates are applied when the iteration ends.
    - An equally good class replaces the best, and equal gains are decided by lot.
    - A class meets the constraints if one of its graphs does. Since that bars some ways between
      classes, a constrained search rebuilds a region first by ACO-B's moves.
    """

    _OVER_CLASSES = True

    def _settings(self) -> Settings:
        if isinstance(self.scoring, str) and self.scoring == "k2":
            raise ValueError(
                "ACOE cannot use scoring='k2': it searches classes of equivalent graphs, and K2 "
                "gives the graphs of one class different scores. Use 'bdeu' or 'bic', or ACOB."
            )
        return super()._settings()
