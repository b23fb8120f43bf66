"""How unusual a row is: by its likelihood, or by how rare its cells are one by one.

A likelihood alone misses a small group of rows that are alike, since the network learns the group,
and within it each cell explains the others.
"""

import math
import warnings

import numpy as np
from scipy.special import log_ndtr

from skswarm.bayes.densities.numbers import NumberDensity, extended
from skswarm.bayes.inference.evidence import Evidence, log_likelihoods
from skswarm.bayes.inference.rows import row_evidence
from skswarm.bayes.network import Network
from skswarm.core.data.table import Table

_N_DRAWS, _FEW_DRAWS = 2000, 100
# One cell counts as no more than so many standard deviations; the likelihood sees the rest.
_FARTHEST = 8.0


class OutlierScorer:
    """Both measures are put on one scale by fixed draws from the network."""

    def __init__(self, network: Network) -> None:
        self.network, drawn = network, network.draw(_N_DRAWS, np.random.default_rng(0))
        self._shares = [self._own_shares(x, drawn) for x in range(len(network.nodes))]
        self._few = {x: own[:_FEW_DRAWS] for x, own in drawn.items()}
        logs = log_likelihoods(network, Evidence(drawn, np.zeros((len(drawn), _N_DRAWS), bool), {}))
        rarities = np.array([self._rarity(x, drawn[x]) for x in range(len(drawn))])
        self._mean_log, self._mean_rarities = logs[:_FEW_DRAWS].mean(), rarities.mean(axis=1)
        low, self._middle, high = np.quantile(
            [-logs, rarities.sum(axis=0)], [0.1, 0.5, 0.9], axis=1
        )
        # That is a normal standard deviation. Below one nat, a difference says nothing.
        self._spread = np.maximum((high - low) / 2.56, 1.0)

    def scores(self, table: Table, logs: np.ndarray | None = None) -> np.ndarray:
        """``logs`` are the rows' log-likelihoods. An unknown cell counts as a typical one."""
        evidence = row_evidence(self.network, table)
        joint = -(log_likelihoods(self.network, evidence) if logs is None else logs)
        alone = np.zeros(len(table))
        for x, is_unknown in enumerate(evidence.unknown):
            alone += np.where(
                is_unknown, self._mean_rarities[x], self._rarity(x, evidence.values[x])
            )
            if is_unknown.any():
                joint[is_unknown] += self._entropy(x)
        return np.asarray(((np.c_[joint, alone] - self._middle) / self._spread).max(axis=1))

    def _entropy(self, x: int) -> float:
        """Given all other variables: what summing this one out adds to a log-likelihood."""
        unknown = np.zeros((len(self._few), _FEW_DRAWS), bool)
        unknown[x] = True
        with warnings.catch_warnings(action="ignore"):  # A mean can bear rough answers.
            logs = log_likelihoods(self.network, Evidence(self._few, unknown, {}))
        return float(logs.mean() - self._mean_log)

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
