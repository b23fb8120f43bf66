"""AntMiner+."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from skswarm.core.parameters import PROPER_SHARE, one_of
from skswarm.core.progress import Monitor
from skswarm.rules import parts
from skswarm.rules.model.base import Rule
from skswarm.rules.model.consequents import class_consequents
from skswarm.rules.model.rule_list import RuleList
from skswarm.rules.parameters import documented
from skswarm.rules.parts.miner import Preset
from skswarm.rules.parts.searches.acyclic_graph.graph import max_min
from skswarm.rules.swarm.contrary import warn_of_contrary_data
from skswarm.rules.training import ClassificationData


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class AntMinerPlus(Preset):
    """AntMiner+ (Martens et al. 2007, "Classification with ant colony optimization"), with the
    domain constraints of Martens et al. (2006).

    Ants cross an acyclic graph: they choose the exponents α and β, a class other than the default,
    and then a value or an interval of each column, or none. Each iteration's best rule, by
    confidence + coverage, is pruned by confidence and lays MAX-MIN pheromone. Rules are added
    until they no longer help on held-out rows.

    Departures:

    - With two classes the minority is tried as the default too; see ``default_class``.
    - An ant passes over a term that would leave too few rows, or none of its class.
    - Pheromone starts at 1 and its bounds are those of :class:`~skswarm.optimize.MaxMin`. A search
      also ends by ``patience`` and ``max_iter``. An ant that ties with the best so far reinforces
      that one's path.
    - Covering goes on for five rules past the lowest validation error, and is cut back to it.
    - A soft constraint lowers a rule's quality as well as a term's heuristic value.

    Parameters
    ----------
    n_ants : int, default=1000
    max_iter : int, default=200
        The most iterations for one rule.
    patience : int or None, default=20
        A rule's search ends when one path alone has pheromone, or after this many iterations in a
        row with the same best rule.
    evaporation : float, default=0.15
    default_class : {"best", "majority"}, default="best"
        "majority" is the paper's. "best" also learns rules for the larger of two classes, and
        keeps the list with fewer errors. It scores rules by ``ConfidenceCappedCoverage``.
    early_stopping : bool or "auto", default="auto"
        Whether to hold rows out; "auto" does from 250 rows. Otherwise rules are added until only
        1% of the table is uncovered and not of the default class.
    validation_fraction : float, default=1/3
    monotonic_cst : dict or list of int, optional
        For two classes: 1 where a higher value of the column may never lower the second class's
        probability, -1 where it may never raise it.
    monotonic_mode : {"hard", "soft"}, default="hard"
        A soft constraint gives way to strong evidence.
    {discretizer}
    min_samples_rule : int or float, default=2
        The fewest rows that a rule must cover; below one, a share of the table.
    {shared}

    Examples
    --------
    >>> X = [[age] for age in range(90)]
    >>> y = ["middle" if 40 <= age < 60 else "other" for [age] in X]
    >>> AntMinerPlus(random_state=0).fit(X, y).predict([[30], [50], [70]]).tolist()
    ['other', 'middle', 'other']
    """

    _PARAMETERS: ClassVar = {
        "default_class": one_of("best", "majority"),
        "early_stopping": one_of("auto", True, False),
        "validation_fraction": PROPER_SHARE,
    }

    n_ants: int = 1000
    max_iter: int = 200
    patience: int | None = 20
    evaporation: float = 0.15
    default_class: str = "best"
    early_stopping: bool | str = "auto"
    validation_fraction: float = 1 / 3
    monotonic_cst: Any = None
    monotonic_mode: str = "hard"
    discretizer: Any = None
    min_samples_rule: float = 2

    def _parts(self) -> dict[str, Any]:
        least = {"auto": parts.EarlyStopping.min_samples, True: 0, False: None}[self.early_stopping]
        best = self.default_class == "best"
        return {
            "strategy": parts.BestDefault() if best else parts.SequentialCovering("minority"),
            "search": parts.AntColony(self.n_ants, self.max_iter, self.patience, "repeats"),
            "graph": parts.AcyclicGraph(self.monotonic_cst, self.monotonic_mode),
            "pheromone": max_min(self.evaporation),
            "discretizer": parts.FayyadIrani() if self.discretizer is None else self.discretizer,
            "stopping": parts.EarlyStopping(self.validation_fraction, min_samples=least),
        }

    def _learn(
        self, data: ClassificationData, classes: np.ndarray, target: str | None, monitor: Monitor
    ) -> RuleList:
        constraints = self._parts()["graph"].constraints(data.table.columns, classes)
        warn_of_contrary_data(constraints.monotone, data, classes, stacklevel=6)
        rules = super()._learn(data, classes, target, monitor)
        # The graph keeps the predictions in order, and this keeps the probabilities.
        antecedents = [rule.conditions for rule in rules]
        rates = np.array([rule.consequent.probabilities for rule in rules])
        counts = np.array([rule.consequent.counts for rule in rules])
        predictions = np.array([rule.consequent.prediction for rule in rules])
        rates, predictions = constraints.enforce(antecedents, rates, predictions)
        consequents = class_consequents(rates, counts, predictions)
        return RuleList(list(map(Rule, antecedents, consequents)), classes, target)
