"""The Ant-Miners that cut numbers as they build a rule."""

from dataclasses import dataclass
from typing import Any, ClassVar

from skswarm.core.parameters import one_of
from skswarm.optimize.pheromone import MaxMin, Multiplicative
from skswarm.rules import parts
from skswarm.rules.parameters import documented
from skswarm.rules.parts.covering.stopping import ROWS_OR_SHARE
from skswarm.rules.parts.miner import Preset
from skswarm.rules.published.ant_miner import ant_miner_parts

_CUTS = {"mdl": parts.MDLCuts(), "entropy": parts.EntropyCuts()}
# With the settings that MYRA gives them.
_PRUNING_MEASURES = (
    parts.RuleAccuracy(),
    parts.ConfidenceCoverage(),
    parts.CostMeasure(0.437),
    parts.FMeasure(0.5),
    parts.Jaccard(),
    parts.Klosgen(0.4323),
    parts.MEstimate(22.466),
    parts.PessimisticConfidence(),
    parts.CostMeasure(0.342, relative=True),
    parts.SensitivitySpecificity(),
)
# MYRA starts at 10 and deposits a fifth of the quality. Only their ratio matters.
_INITIAL_PHEROMONE = 50.0


@documented
@dataclass(kw_only=True, eq=False, repr=False)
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
    {min_samples_rule}
    {shared}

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

    cuts: str = "mdl"
    version: int = 2
    n_ants: int = 60
    max_iter: int = 1500
    patience: int | None = 10
    convergence: str = "ties"
    max_uncovered: float = 10
    min_samples_rule: float = 10

    def _parts(self) -> dict[str, Any]:
        chosen = {**ant_miner_parts(self), "discretizer": _CUTS[self.cuts]}
        if self.version == 2:
            chosen.update(
                graph=parts.TermGraph("edges"),
                pruner=parts.LastTermPruner(),
                pheromone=Multiplicative(by_row=True),
            )
        return chosen


@documented
@dataclass(kw_only=True, eq=False, repr=False)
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
    {min_samples_rule}
    {shared}
    """

    _PARAMETERS: ClassVar = {"cuts": one_of(*_CUTS), "max_uncovered": ROWS_OR_SHARE}

    ordered: bool = True
    cuts: str = "mdl"
    n_ants: int = 5
    max_iter: int = 500
    patience: int | None = 40
    evaporation: float = 0.1
    p_best: float = 0.05
    max_uncovered: float = 0.01
    min_samples_rule: float = 10

    def _parts(self) -> dict[str, Any]:
        strategy = parts.WholeList(self.ordered, "pessimistic" if self.ordered else "accuracy")
        return {
            "strategy": strategy,
            "search": parts.AntColony(self.n_ants, self.max_iter, self.patience, n_restarts=1),
            "graph": parts.TermGraph("edges", measures=() if self.ordered else _PRUNING_MEASURES),
            "heuristic": parts.EntropyHeuristic() if self.ordered else parts.DensityHeuristic(),
            "quality": parts.SensitivitySpecificity(),
            "pruner": parts.LastTermPruner(),
            "pheromone": MaxMin(
                self.evaporation,
                self.p_best,
                best_every=None,
                patience=None,
                initial=_INITIAL_PHEROMONE,
            ),
            "discretizer": _CUTS[self.cuts],
            "stopping": parts.Uncovered(self.max_uncovered),
        }
