"""Collective inference: ants carry what is known or believed of each row along the links.

The ants are so many that their shares are computed, one sparse product a step, and not drawn.
Labels are codes, of which a negative one is unknown.
"""

import math
from dataclasses import dataclass

import numpy as np

from skswarm.core.data.table import Table
from skswarm.rules.collective.local import Terms
from skswarm.rules.collective.network import Network
from skswarm.rules.model.scorecard import ClassScorecard

MAX_STEPS = 100
# These three come from trials on Cora and CiteSeer, where the accuracy is flat around them.
_GOES_ON = 0.9  # the share of the ants that take another step
_KNOWN_WEIGHT = 3  # a label, against a local model's belief
_LEANING = 0.2  # how far a centroid moves a belief
_USUAL_STEPS, _FAR_ENOUGH = 10, 100_000  # rows in reach
_FEW_LABELS, _FEW_SHARE = 2_000, 0.25
_LEAST_AGREEMENT = 0.05


@dataclass(frozen=True, eq=False)
class Inference:
    """What the labels teach, before any rules: the ``local`` model, the classes' ``shares``, and
    the ``compatibility`` by which an ant's class changes at each step, unless rows are alike."""

    local: ClassScorecard | None
    shares: np.ndarray
    compatibility: np.ndarray | None
    n_steps: int

    @staticmethod
    def learn(
        terms: Terms, network: Network, codes: np.ndarray, classes: np.ndarray, n_steps: int
    ) -> "Inference":
        counts = np.bincount(codes[codes >= 0], minlength=len(classes))
        shares = (counts + 1) / (counts + 1).sum()
        bare = Inference(None, shares, _compatibility(network, codes, len(classes)), n_steps)
        are_few = 0 < counts.sum() < min(_FEW_LABELS, _FEW_SHARE * len(codes))
        if are_few and terms.conditions and bare.compatibility is None:
            codes = bare._completed(terms, network, codes)
        return Inference(terms.card(codes, classes), shares, bare.compatibility, n_steps)

    def beliefs(self, table: Table) -> np.ndarray | None:
        return None if self.local is None else self.local.predict_proba(table)

    def inferred(
        self, network: Network, codes: np.ndarray, beliefs: np.ndarray | None
    ) -> np.ndarray:
        """[row, class]: the shares among the ants that end at each row, or NaN if none does."""
        # An ant carries how far its row is from the classes' shares. The last column counts ants.
        start = np.zeros((len(codes), len(self.shares) + 1), np.float32)
        if beliefs is not None:
            start[:, :-1], start[:, -1] = beliefs - self.shares, 1
        of_class = np.c_[np.eye(len(self.shares)) - self.shares, np.ones(len(self.shares))]
        start[codes >= 0] = _KNOWN_WEIGHT * of_class[codes[codes >= 0]]
        carried = start
        for _ in range(self.n_steps):
            carried = network.step(carried)
            if self.compatibility is not None:
                carried[:, :-1] = carried[:, :-1] @ self.compatibility.astype(np.float32)
            carried = _GOES_ON * carried + (1 - _GOES_ON) * start
        with np.errstate(invalid="ignore", divide="ignore"):
            return (self.shares + carried[:, :-1] / carried[:, -1:]).clip(0, 1)

    def _completed(self, terms: Terms, network: Network, codes: np.ndarray) -> np.ndarray:
        """A class for every row, so that few labels can teach the local model many words."""
        leanings = np.zeros((len(codes), len(self.shares)), np.float32)
        leanings[terms.rows] = terms.leanings(codes, len(self.shares))
        agreement = np.vdot(leanings, network.step(leanings))
        if not agreement > _LEAST_AGREEMENT * np.vdot(leanings, leanings):
            return codes  # Linked rows are no more alike than others, so links would add noise.
        inferred = self.inferred(network, codes, self.shares + _LEANING * leanings)
        # Otherwise the class of the best-connected labels would spread over the others.
        inferred += self.shares - inferred.mean(axis=0)
        return np.where(codes >= 0, codes, inferred.argmax(axis=1))


def usual_steps(network: Network) -> int:
    """Fewer where rows have many links, since ants are then soon everywhere."""
    spread = max(network.both.nnz / network.n_rows, 2)
    return min(max(math.ceil(math.log(_FAR_ENOUGH, spread)), 2), _USUAL_STEPS)


def class_pairs(network: Network, codes: np.ndarray, n_classes: int) -> np.ndarray:
    """[class, class]: the weight of the links between rows with labels, from both their ends."""
    members = memberships(codes, n_classes)
    return members.T.astype(float) @ (network.both @ members)


def memberships(codes: np.ndarray, n_classes: int) -> np.ndarray:
    return (codes[:, None] == np.arange(n_classes)).astype(np.float32)


def _compatibility(network: Network, codes: np.ndarray, n_classes: int) -> np.ndarray | None:
    """None unless linked rows share a class clearly less often than by chance."""
    pairs = class_pairs(network, codes, n_classes)
    if not (total := pairs.sum()):
        return None
    ends = pairs.sum(axis=1) / total
    chance, n_pairs = ends @ ends, total / 2 / network.both.data.mean(dtype=float)
    if pairs.trace() / total >= chance - 2 * math.sqrt(max(chance * (1 - chance), 0) / n_pairs):
        return None
    following = pairs / np.maximum(pairs.sum(axis=1, keepdims=True), 1e-300)
    following[ends == 0] = ends
    following -= following.mean(axis=0)
    return np.round(following / (np.linalg.norm(following, 2) or 1), 6)
