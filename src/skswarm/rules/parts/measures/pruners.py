"""The pruners. Their kernels are in ``scoring``."""

from dataclasses import dataclass

from skswarm.rules.parts.kernels import scoring
from skswarm.rules.parts.protocol import Pruner


@dataclass(frozen=True)
class GreedyPruner(Pruner):
    """Drop the term without which the rule is best, for as long as its quality does not fall."""

    kind = scoring.GREEDY


@dataclass(frozen=True)
class LastTermPruner(Pruner):
    """Drop the last term, for as long as the rule's quality does not fall."""

    kind = scoring.LAST_TERM


@dataclass(frozen=True)
class PrefixPruner(Pruner):
    """Keep the best of the rule's beginnings that cover enough rows; of equals, the shortest.
    First terms that cover too few by themselves are dropped."""

    kind = scoring.BEST_PREFIX


@dataclass(frozen=True)
class NoPruner(Pruner):
    """Leave rules as they are built."""

    kind = scoring.NO_PRUNING
