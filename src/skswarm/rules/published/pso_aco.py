"""Holden and Freitas's two hybrids of a particle swarm and an ant colony."""

from typing import Any, ClassVar

from skswarm.core.progress import Callback
from skswarm.rules.parts.miner import Preset
from skswarm.rules.parts.particles.hybrid import PheromoneSwarm, SeededSwarm
from skswarm.rules.parts.stopping import ROWS_OR_SHARE, Uncovered
from skswarm.rules.parts.strategies import PerClass, SequentialCovering


class PSOACO(Preset):
    """PSO/ACO (Holden and Freitas 2005, "A hybrid particle swarm/ant colony algorithm for the
    classification of hierarchical biological data").

    A swarm finds one rule at a time, by sensitivity × specificity. Each particle has pheromone on
    the values of every nominal column, which its own best rule and its best neighbour's reinforce,
    and a lower and an upper bound on every ordered column, which fly as in a constricted swarm.

    Departures: the classes are flat, and a rule predicts the largest that remains. Bounds move
    over a column's bins, so by rank and not by value. A term is skipped if it would leave the rule
    under ``min_samples_rule`` rows, or none of its class. Last rules that predict the default
    class are dropped.

    Parameters
    ----------
    n_particles : int, default=100
        They sit on a von Neumann grid.
    max_iter : int, default=100
        The most iterations of one swarm.
    patience : int or None, default=None
        A swarm ends after this many iterations without gain.
    max_uncovered : int or float, default=10
        The rows that may be left to the default rule; below one, a share of the table.
    discretizer : optional
        Where bounds may lie. From :mod:`skswarm.rules.parts`; ``FineBins()`` by default.
    min_samples_rule : int or float, default=10
        The fewest rows that a rule must cover; below one, a share of the table.
    costs, class_weight, weights_are_counts, categorical_features, max_time, callback, random_state
    n_jobs, verbose
        As for :class:`RuleMiner`, which also describes the attributes.

    Examples
    --------
    >>> from skswarm.rules import PSOACO
    >>> X = [[age] for age in range(20, 60)]
    >>> y = ["young" if age < 35 else "old" for [age] in X]
    >>> PSOACO(random_state=0).fit(X, y).predict([[30], [50]]).tolist()
    ['young', 'old']
    """

    _PARAMETERS: ClassVar = {"max_uncovered": ROWS_OR_SHARE}

    def __init__(
        self,
        *,
        n_particles: int = 100,
        max_iter: int = 100,
        patience: int | None = None,
        max_uncovered: float = 10,
        discretizer: Any = None,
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
        self.n_particles = n_particles
        self.max_iter = max_iter
        self.patience = patience
        self.max_uncovered = max_uncovered
        self.discretizer = discretizer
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
        return {
            "strategy": SequentialCovering("largest", tidy=True),
            "search": PheromoneSwarm(self.n_particles, self.max_iter, self.patience),
            "discretizer": self.discretizer,
            "stopping": Uncovered(self.max_uncovered),
        }


class PSOACO2(PSOACO):
    """PSO/ACO2 (Holden and Freitas 2008, "A hybrid PSO/ACO algorithm for discovering
    classification rules in data mining").

    Each class is covered in turn, against all the rows of the others. A first swarm, whose
    particles are seeded with rows of the class, chooses a rule's categories by pheromone. A
    constricted swarm then adds bounds on the ordered columns. Quality is Laplace-corrected
    precision, and the pruned rules are sorted by it.

    Departures: bounds move over a column's bins, so by rank and not by value. A term is skipped if
    it would leave the rule under ``min_samples_rule`` rows, or none of its class. Rules that decide
    no row are dropped, and so are last rules that predict the default class.

    The parameters are those of :class:`PSOACO`, but ``max_uncovered`` holds for each class.
    """

    def _parts(self) -> dict[str, Any]:
        return {
            **super()._parts(),
            "strategy": PerClass(tidy=True),
            "search": SeededSwarm(self.n_particles, self.max_iter, self.patience),
        }
