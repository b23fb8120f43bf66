"""Sousa's particle swarm rule learner."""

from typing import Any, ClassVar

from skswarm.core.progress import Callback
from skswarm.rules.parts.miner import Preset
from skswarm.rules.parts.particles.swarm_search import SwarmSearch
from skswarm.rules.parts.stopping import ROWS_OR_SHARE, Uncovered
from skswarm.rules.parts.strategies import SequentialCovering


class PSOMiner(Preset):
    """The rule learner of Sousa, Silva and Neves (2004, "Particle swarm based data mining
    algorithms for classification tasks").

    A swarm finds one rule at a time, for the largest class among the remaining rows, by
    sensitivity × specificity. Terms that add nothing are pruned. In the end, rules that decide no
    row are dropped, and so are last rules that predict the default class.

    Departures: numbers are binned by Fayyad and Irani's method, and an interval is a run of bins.
    A term is skipped if it would leave the rule under ``min_samples_rule`` rows, or none of its
    class. Particles stop at the walls of their box, and a search has a last iteration.

    Parameters
    ----------
    optimizer : str or optimiser, default="cpso"
        The paper's variants are "cpso" (constricted), "ldpso" (linearly decreasing inertia) and
        "binary" (its discrete PSO). Any other of :mod:`skswarm.optimize` works too.
    n_particles : int, default=25
    max_iter : int, default=200
        The most iterations for one rule.
    patience : int or None, default=30
        A rule's search ends after this many iterations without gain.
    max_uncovered : int or float, default=0.1
        The rows that may be left to the default rule; below one, a share of the table.
    threshold : float, default=0.1
        The indifference threshold: a column has a term while its coordinate, from 0 to 1, is below
        this. A binary optimiser has a bit for that.
    discretizer : optional
        From :mod:`skswarm.rules.parts`; ``FayyadIrani()`` by default.
    min_samples_rule : int or float, default=10
        The fewest rows that a rule must cover; below one, a share of the table.
    costs, class_weight, weights_are_counts, categorical_features, max_time, callback, random_state
    n_jobs, verbose
        As for :class:`RuleMiner`, which also describes the attributes.

    Examples
    --------
    >>> from skswarm.rules import PSOMiner
    >>> X = [[age] for age in range(20, 60)]
    >>> y = ["young" if age < 35 else "old" for [age] in X]
    >>> PSOMiner(random_state=0).fit(X, y).predict([[30], [50]]).tolist()
    ['young', 'old']
    """

    _PARAMETERS: ClassVar = {"max_uncovered": ROWS_OR_SHARE}

    def __init__(
        self,
        *,
        optimizer: Any = "cpso",
        n_particles: int = 25,
        max_iter: int = 200,
        patience: int | None = 30,
        max_uncovered: float = 0.1,
        threshold: float = 0.1,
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
        self.optimizer = optimizer
        self.n_particles = n_particles
        self.max_iter = max_iter
        self.patience = patience
        self.max_uncovered = max_uncovered
        self.threshold = threshold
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
            "search": SwarmSearch(
                self.optimizer, self.n_particles, self.max_iter, self.patience, self.threshold
            ),
            "discretizer": self.discretizer,
            "stopping": Uncovered(self.max_uncovered),
        }
