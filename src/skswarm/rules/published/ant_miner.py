"""Ant-Miner and its two successors for discrete data."""

from dataclasses import dataclass
from typing import Any, ClassVar

from skswarm.core.parameters import SHARE
from skswarm.optimize.choice import Choice
from skswarm.optimize.pheromone import Multiplicative
from skswarm.rules import parts
from skswarm.rules.parameters import documented
from skswarm.rules.parts.miner import Preset


def ant_miner_parts(learner: Any, greediness: float = 0.0) -> dict[str, Any]:
    """The parts that the whole line starts from."""
    choice = Choice(beta=1.0, greediness=greediness)
    return {
        "strategy": parts.SequentialCovering(tidy=True),
        "search": parts.AntColony(
            learner.n_ants, learner.max_iter, learner.patience, learner.convergence, choice
        ),
        "graph": parts.TermGraph(),
        "heuristic": parts.EntropyHeuristic(),
        "quality": parts.SensitivitySpecificity(),
        "pruner": parts.GreedyPruner(),
        "pheromone": Multiplicative(),
        "stopping": parts.Uncovered(learner.max_uncovered),
    }


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class AntMiner(Preset):
    """Ant-Miner (Parpinelli, Lopes and Freitas 2002, "Data mining with an ant colony optimization
    algorithm").

    A colony finds one rule at a time. An ant adds terms by pheromone × an entropy heuristic, and
    its rule is pruned greedily. The rule's terms then gain pheromone by its sensitivity ×
    specificity.

    Departures: numbers are binned by Fayyad and Irani's method, where the paper uses C4.5-Disc. As
    in MYRA, an ant skips terms that change nothing and stops at a pure rule, the shorter of two
    equal rules wins, and last rules that predict the default class are dropped.

    Parameters
    ----------
    n_ants : int, default=1
        The ants between two updates of the pheromone, of which the best deposits.
    max_iter : int, default=3000
        The most updates for one rule. The paper, with one ant each, calls this the number of ants.
    patience : int or None, default=10
        A rule's search ends after this many iterations, as ``convergence`` counts them.
    convergence : {"repeats", "ties"}, default="repeats"
        Count iterations in a row that give the same rule, or those that tie with the best so far.
        MYRA runs ``n_ants=60, max_iter=1500, convergence="ties"``.
    {max_uncovered}
    {discretizer}
    {min_samples_rule}
    {shared}

    Examples
    --------
    >>> from skswarm.rules import AntMiner
    >>> X = [[age] for age in range(20, 60)]
    >>> y = ["young" if age < 35 else "old" for [age] in X]
    >>> AntMiner(random_state=0).fit(X, y).predict([[30], [50]]).tolist()
    ['young', 'old']
    """

    n_ants: int = 1
    max_iter: int = 3000
    patience: int | None = 10
    convergence: str = "repeats"
    max_uncovered: float = 10
    discretizer: Any = None
    min_samples_rule: float = 10

    def _parts(self) -> dict[str, Any]:
        discretizer = parts.FayyadIrani() if self.discretizer is None else self.discretizer
        return {**ant_miner_parts(self), "discretizer": discretizer}


class AntMiner2(AntMiner):
    """AntMiner2 (Liu, Abbass and McKay 2002, "Density-based heuristic for rule discovery with
    Ant-Miner"): a term's heuristic is the share of its rows that their majority class has.

    The parameters and departures are those of :class:`AntMiner`.
    """

    def _parts(self) -> dict[str, Any]:
        return {**super()._parts(), "heuristic": parts.DensityHeuristic()}


@dataclass(kw_only=True, eq=False, repr=False)
class AntMiner3(AntMiner2):
    """AntMiner3 (Liu, Abbass and McKay 2003, "Classification rule discovery with ant colony
    optimization"): :class:`AntMiner2` with another update and another choice of terms.

    A used term's pheromone is multiplied by 1 − ``evaporation`` + Q / (1 + Q). Q is sensitivity ×
    specificity, as in Table 1 of Martens, Baesens and Fawcett (2011), whose text has their sum.

    The departures and the other parameters are those of :class:`AntMiner`.

    Parameters
    ----------
    evaporation : float, default=0.1
    greediness : float, default=0.6
        The chance that an ant takes the likeliest term, and does not draw one.
    """

    _PARAMETERS: ClassVar = {**Preset._PARAMETERS, "greediness": SHARE}

    evaporation: float = 0.1
    greediness: float = 0.6

    def _parts(self) -> dict[str, Any]:
        return {
            **super()._parts(),
            "search": ant_miner_parts(self, self.greediness)["search"],
            "pheromone": Multiplicative(self.evaporation, saturate=True),
        }
