"""Alatas and Akin's multi-objective rule learner."""

from dataclasses import dataclass
from typing import Any

from skswarm.rules import parts
from skswarm.rules.parameters import documented
from skswarm.rules.parts.miner import Preset


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class ChaoticPSOMiner(Preset):
    """The rule learner of Alatas and Akin (2009, "Multi-objective rule mining using a chaotic
    particle swarm optimization algorithm").

    A swarm that draws its numbers from the logistic map seeks the rules of a class that no other
    beats in both accuracy, (tp − 0.5) / (tp + fp), and comprehensibility, one less the share of the
    columns that a rule uses. A term names one category or one bin.

    Departures: to make a classifier, each class is covered in turn with the rule of the front that
    has the best weighted sum, and the rules are sorted by that sum. Speeds, not velocities, lie
    from 0 to 1, since coordinates could otherwise only rise. A particle's leader is the nearest on
    the front, and its own best goes by the weighted sum. Numbers are binned by Fayyad and Irani's
    method. A term is skipped if it would leave the rule under ``min_samples_rule`` rows, or none of
    its class, and the front's rules are pruned.

    Parameters
    ----------
    n_particles : int, default=50
    max_iter : int, default=100
        The most iterations for one rule.
    patience : int or None, default=30
        A rule's search ends after this many iterations without gain in the weighted sum.
    max_uncovered : int or float, default=10
        The rows of each class that may be left to the default rule; below one, a share of them.
    accuracy_weight : float, default=0.7
        Accuracy's share in the weighted sum.
    {discretizer}
    {min_samples_rule}
    {shared}

    Attributes
    ----------
    pareto_front_ : list of dict
        The front of each class's first search, which sees all the rows, from the shortest rule up.
        The keys are ``prediction``, ``conditions``, ``accuracy``, ``comprehensibility`` and
        ``coverage``, so ``pandas.DataFrame`` makes a table of it. A model file does not keep it.

    Examples
    --------
    >>> from skswarm.rules import ChaoticPSOMiner
    >>> X = [[age] for age in range(20, 60)]
    >>> y = ["young" if age < 35 else "old" for [age] in X]
    >>> ChaoticPSOMiner(random_state=0).fit(X, y).predict([[30], [50]]).tolist()
    ['young', 'old']
    """

    n_particles: int = 50
    max_iter: int = 100
    patience: int | None = 30
    max_uncovered: float = 10
    accuracy_weight: float = 0.7
    discretizer: Any = None
    min_samples_rule: float = 10

    def _parts(self) -> dict[str, Any]:
        search = parts.ParetoSwarm(
            self.n_particles, self.max_iter, self.patience, self.accuracy_weight
        )
        return {
            "strategy": parts.PerClass(tidy=True),
            "search": search,
            "discretizer": self.discretizer,
            "stopping": parts.Uncovered(self.max_uncovered),
        }
