"""Sousa's particle swarm rule learner."""

from dataclasses import dataclass
from typing import Any

from skswarm.rules import parts
from skswarm.rules.parameters import documented
from skswarm.rules.parts.miner import Preset


@documented
@dataclass(kw_only=True, eq=False, repr=False)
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
    {discretizer}
    {min_samples_rule}
    {shared}

    Examples
    --------
    >>> from skswarm.rules import PSOMiner
    >>> X = [[age] for age in range(20, 60)]
    >>> y = ["young" if age < 35 else "old" for [age] in X]
    >>> PSOMiner(random_state=0).fit(X, y).predict([[30], [50]]).tolist()
    ['young', 'old']
    """

    optimizer: Any = "cpso"
    n_particles: int = 25
    max_iter: int = 200
    patience: int | None = 30
    max_uncovered: float = 0.1
    threshold: float = 0.1
    discretizer: Any = None
    min_samples_rule: float = 10

    def _parts(self) -> dict[str, Any]:
        return {
            "strategy": parts.SequentialCovering("largest", tidy=True),
            "search": parts.SwarmSearch(
                self.optimizer, self.n_particles, self.max_iter, self.patience, self.threshold
            ),
            "discretizer": self.discretizer,
            "stopping": parts.Uncovered(self.max_uncovered),
        }
