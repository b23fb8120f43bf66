"""How unusual a row is: by its likelihood, or by how rare its cells are one by one.

A likelihood alone misses a small group of rows that are alike, since the network learns the group,
and within it each cell explains the others.
"""

import math

import numpy as np
from scipy.special import log_ndtr

from skswarm.bayes.densities.numbers import NumberDensity, extended
from skswarm.bayes.inference.evidence import log_likelihoods
from skswarm.bayes.inference.rows import row_evidence
from skswarm.bayes.network import Network
from skswarm.core.data.table import Table

_N_DRAWS = 2000
# One cell counts as no more than so many standard deviations; the likelihood sees the rest.
_FARTHEST = 8.0


class OutlierScorer:
    """Both measures are put on one scale by fixed draws from the network."""

    def __init__(self, network: Network) -> None:
        self.network, drawn = network, network.draw(_N_DRAWS, np.random.default_rng(0))
        self._shares = [self._own_shares(x, drawn) for x in range(len(network.nodes))]
        joint = [-local.log_density(drawn[x], drawn) for x, local in enumerate(network.locals)]
        alone = [self._rarity(x, drawn[x]) for x in range(len(network.nodes))]
        surprises = np.array([joint, alone])  # [measure, variable, draw]
        self._typical = surprises.mean(axis=2)
        low, self._middle, high = np.quantile(surprises.sum(axis=1), [0.1, 0.5, 0.9], axis=1)
        # That is a normal standard deviation. Below one nat, a difference says nothing.
        self._spread = np.maximum((high - low) / 2.56, 1.0)

    def scores(self, table: Table) -> np.ndarray:
        """An unknown cell counts as a typical one."""
        evidence = row_evidence(self.network, table)
        surprises = self._typical @ evidence.unknown
        surprises[0] -= log_likelihoods(self.network, evidence)
        for x, own in evidence.values.items():
            surprises[1] += np.where(evidence.unknown[x], 0.0, self._rarity(x, own))
        return np.asarray(((surprises.T - self._middle) / self._spread).max(axis=1))

    def _own_shares(self, x: int, drawn: dict[int, np.ndarray]) -> np.ndarray:
        """Of a category's states, or of a number's parts."""
        if isinstance(local := self.network.locals[x], NumberDensity):
            chances = local.parts.probabilities(drawn)
            return np.asarray(chances.reshape(-1, chances.shape[-1]).mean(axis=0))
        counts = self.network.nodes[x].counts
        totals = counts.reshape(-1, counts.shape[-1]).sum(axis=0) + 1
        return np.asarray(totals / totals.sum())

    def _rarity(self, x: int, own: np.ndarray) -> np.ndarray:
        """Minus the logarithm of the share of values that are the same, or as far out."""
        if (margin := self.network.nodes[x].margin) is None:
            return np.asarray(-np.log(self._shares[x])[own])
        parts = margin.parts(own)
        scores = extended(np.where(parts == 0, own, margin.knots[0]), margin.knots, margin.scores)
        tails = log_ndtr(-np.minimum(abs(scores), _FARTHEST)) + math.log(2)
        return np.asarray(-np.log(self._shares[x])[parts] - tails * (parts == 0))
