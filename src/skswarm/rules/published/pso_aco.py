"""Holden and Freitas's two hybrids of a particle swarm and an ant colony."""

from dataclasses import dataclass
from typing import Any

from skswarm.rules import parts
from skswarm.rules.parameters import documented
from skswarm.rules.parts.miner import Preset


@documented
@dataclass(kw_only=True, eq=False, repr=False)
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
    {max_uncovered}
    discretizer : optional
        Where bounds may lie. From :mod:`skswarm.rules.parts`; ``FineBins()`` by default.
    {min_samples_rule}
    {shared}

    Examples
    --------
    >>> from skswarm.rules import PSOACO
    >>> X = [[age] for age in range(20, 60)]
    >>> y = ["young" if age < 35 else "old" for [age] in X]
    >>> PSOACO(random_state=0).fit(X, y).predict([[30], [50]]).tolist()
    ['young', 'old']
    """

    n_particles: int = 100
    max_iter: int = 100
    patience: int | None = None
    max_uncovered: float = 10
    discretizer: Any = None
    min_samples_rule: float = 10

    def _parts(self) -> dict[str, Any]:
        return {
            "strategy": parts.SequentialCovering("largest", tidy=True),
            "search": parts.PheromoneSwarm(self.n_particles, self.max_iter, self.patience),
            "discretizer": self.discretizer,
            "stopping": parts.Uncovered(self.max_uncovered),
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
            "strategy": parts.PerClass(tidy=True),
            "search": parts.SeededSwarm(self.n_particles, self.max_iter, self.patience),
        }
