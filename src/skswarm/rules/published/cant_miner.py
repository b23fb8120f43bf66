"""The Ant-Miners that cut numbers as they build a rule."""

from typing import Any, ClassVar

from skswarm.core.parameters import one_of
from skswarm.core.progress import Callback
from skswarm.optimize.pheromone import MaxMin, Multiplicative
from skswarm.rules.parts import qualities
from skswarm.rules.parts.colony import AntColony
from skswarm.rules.parts.heuristics import DensityHeuristic, EntropyHeuristic
from skswarm.rules.parts.miner import Preset
from skswarm.rules.parts.pruners import LastTermPruner
from skswarm.rules.parts.stopping import ROWS_OR_SHARE, Uncovered
from skswarm.rules.parts.strategies import WholeList
from skswarm.rules.parts.term_colony.graph import EntropyCuts, MDLCuts, TermGraph
from skswarm.rules.published.ant_miner import ant_miner_parts

_CUTS = {"mdl": MDLCuts(), "entropy": EntropyCuts()}
# With the settings that MYRA gives them.
_PRUNING_MEASURES = (
    qualities.RuleAccuracy(),
    qualities.ConfidenceCoverage(),
    qualities.CostMeasure(0.437),
    qualities.FMeasure(0.5),
    qualities.Jaccard(),
    qualities.Klosgen(0.4323),
    qualities.MEstimate(22.466),
    qualities.PessimisticConfidence(),
    qualities.CostMeasure(0.342, relative=True),
    qualities.SensitivitySpecificity(),
)
# MYRA starts at 10 and deposits a fifth of the quality. Only their ratio matters.
_INITIAL_PHEROMONE = 50.0


class CAntMiner(Preset):
    """cAnt-Miner (Otero, Freitas and Johnson 2008, "cAnt-Miner: an ant colony classification
    algorithm to cope with continuous attributes"; 2009, "Handling continuous attributes in ant
    colony classification algorithms").

    This is :class:`AntMiner` with one vertex for each ordered column. An ant that takes it cuts
    the column on the rows that its rule covers so far. The default is cAnt-Miner2-MDL, which MYRA
    runs under this name; ``cuts="entropy", version=1`` is the algorithm of 2008.

    Departures: a column of more than 255 values is only cut near its quantiles and where the
    classes change sharply. The defaults, and the other departures of :class:`AntMiner`, are
    MYRA's. So is C4.5's demand that an interval hold a tenth of the mean class, up to 25 rows.

    Parameters
    ----------
    cuts : {"mdl", "entropy"}, default="mdl"
        Keep the purest of Fayyad and Irani's intervals, or the purer side of one cut.
    version : {2, 1}, default=2
        Version 1 has pheromone on vertices and prunes any term. Version 2 has it on edges, and
        prunes last terms only, since each cut depends on the terms before it.
    n_ants : int, default=60
    max_iter : int, default=1500
    patience : int or None, default=10
    convergence : {"ties", "repeats"}, default="ties"
    max_uncovered : int or float, default=10
        As for :class:`AntMiner`.
    min_samples_rule : int or float, default=10
        The fewest rows that a rule must cover; below one, a share of the table.
    costs, class_weight, weights_are_counts, categorical_features, max_time, callback, random_state
    n_jobs, verbose
        As for :class:`RuleMiner`, which also describes the attributes.

    Examples
    --------
    >>> X = [[age] for age in range(20, 60)]
    >>> y = ["young" if age < 35 else "old" for [age] in X]
    >>> CAntMiner(random_state=0).fit(X, y).predict([[34], [35]]).tolist()
    ['young', 'old']
    """

    _PARAMETERS: ClassVar = {
        "cuts": one_of(*_CUTS),
        "version": one_of(2, 1),
        "max_uncovered": ROWS_OR_SHARE,
    }

    def __init__(
        self,
        *,
        cuts: str = "mdl",
        version: int = 2,
        n_ants: int = 60,
        max_iter: int = 1500,
        patience: int | None = 10,
        convergence: str = "ties",
        max_uncovered: float = 10,
        min_samples_rule: float = 10,
        costs: Any = None,
        class_weight: Any = None,
        weights_are_counts: bool | str = "auto",
        categorical_features: Any = None,
        max_time: float | None = None,
        callback: Callback | None = None,
        random_state: Any = None,
        n_jobs: int | None = -1,
        verbose: int = 0,
    ) -> None:
        self.cuts = cuts
        self.version = version
        self.n_ants = n_ants
        self.max_iter = max_iter
        self.patience = patience
        self.convergence = convergence
        self.max_uncovered = max_uncovered
        self.min_samples_rule = min_samples_rule
        self.costs = costs
        self.class_weight = class_weight
        self.weights_are_counts = weights_are_counts
        self.categorical_features = categorical_features
        self.max_time = max_time
        self.callback = callback
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _parts(self) -> dict[str, Any]:
        parts = {**ant_miner_parts(self), "discretizer": _CUTS[self.cuts]}
        if self.version == 2:
            parts.update(
                graph=TermGraph("edges"),
                pruner=LastTermPruner(),
                pheromone=Multiplicative(by_row=True),
            )
        return parts


class CAntMinerPB(Preset):
    """cAnt-MinerPB (Otero, Freitas and Johnson 2013, "A new sequential covering strategy for
    inducing classification rules with ant colony algorithms"), and its unordered version (Otero
    and Freitas 2013, "Improving the interpretability of classification rules discovered by an ant
    colony algorithm").

    Each ant builds a whole list of :class:`CAntMiner`'s rules, which is judged by C4.5's estimate
    of its errors. Pheromone lies on the edges of each position in the list, between MAX-MIN bounds.

    For an unordered set, an ant covers each class in turn against all other rows. The heuristic is
    a term's precision, cuts maximise Laplace's estimate, and pheromone also chooses which of ten
    measures prunes each rule. The set is judged by its accuracy.

    Departures: cuts are as in :class:`CAntMiner`. In a set, a rule's confidence counts all the
    rows that it matches, also those that earlier rules of its class had covered.

    Parameters
    ----------
    ordered : bool, default=True
        Otherwise ``rules_`` is a :class:`RuleSet`: the most confident matching rule decides.
    cuts : {"mdl", "entropy"}, default="mdl"
        For an ordered list, as in :class:`CAntMiner`.
    n_ants : int, default=5
    max_iter : int, default=500
    patience : int or None, default=40
        After more iterations than this that tie with the best, the pheromone is levelled. The
        second time, the search ends.
    evaporation : float, default=0.1
        The share that is lost. The papers' "evaporation factor" of 0.9 is the share that is kept.
    p_best : float, default=0.05
        Sets the lower bound, as in :class:`skswarm.optimize.MaxMin`.
    max_uncovered : int or float, default=0.01
        The rows that may be left to the default rule; below one, a share of the table.
    min_samples_rule : int or float, default=10
        The fewest rows that a rule must cover; below one, a share of the table.
    costs, class_weight, weights_are_counts, categorical_features, max_time, callback, random_state
    n_jobs, verbose
        As for :class:`RuleMiner`, which also describes the attributes.
    """

    _PARAMETERS: ClassVar = {"cuts": one_of(*_CUTS), "max_uncovered": ROWS_OR_SHARE}

    def __init__(
        self,
        *,
        ordered: bool = True,
        cuts: str = "mdl",
        n_ants: int = 5,
        max_iter: int = 500,
        patience: int | None = 40,
        evaporation: float = 0.1,
        p_best: float = 0.05,
        max_uncovered: float = 0.01,
        min_samples_rule: float = 10,
        costs: Any = None,
        class_weight: Any = None,
        weights_are_counts: bool | str = "auto",
        categorical_features: Any = None,
        max_time: float | None = None,
        callback: Callback | None = None,
        random_state: Any = None,
        n_jobs: int | None = -1,
        verbose: int = 0,
    ) -> None:
        self.ordered = ordered
        self.cuts = cuts
        self.n_ants = n_ants
        self.max_iter = max_iter
        self.patience = patience
        self.evaporation = evaporation
        self.p_best = p_best
        self.max_uncovered = max_uncovered
        self.min_samples_rule = min_samples_rule
        self.costs = costs
        self.class_weight = class_weight
        self.weights_are_counts = weights_are_counts
        self.categorical_features = categorical_features
        self.max_time = max_time
        self.callback = callback
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _parts(self) -> dict[str, Any]:
        strategy = WholeList(self.ordered, "pessimistic" if self.ordered else "accuracy")
        return {
            "strategy": strategy,
            "search": AntColony(self.n_ants, self.max_iter, self.patience, n_restarts=1),
            "graph": TermGraph("edges", measures=() if self.ordered else _PRUNING_MEASURES),
            "heuristic": EntropyHeuristic() if self.ordered else DensityHeuristic(),
            "quality": qualities.SensitivitySpecificity(),
            "pruner": LastTermPruner(),
            "pheromone": MaxMin(
                self.evaporation,
                self.p_best,
                best_every=None,
                patience=None,
                initial=_INITIAL_PHEROMONE,
            ),
            "discretizer": _CUTS[self.cuts],
            "stopping": Uncovered(self.max_uncovered),
        }
