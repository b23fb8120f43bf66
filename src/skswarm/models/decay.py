"""Choosing a network's weight decay by cross-validation."""

from functools import partial

import numpy as np
from scipy.stats import entropy

from skswarm.core.jit.threads import Map
from skswarm.core.progress import Monitor
from skswarm.models.base import deal_folds
from skswarm.models.network import Network, Step, levenberg_marquardt, relaxed

ALPHAS = 27.0 / 3.0 ** np.arange(9)
UNTESTED_ALPHA = 1.0
# So few rows cannot be split, and are only worth fitting closely.
FEW_ROWS, FEW_ROWS_ALPHA = 20, 0.03
N_FOLDS = 5
# Folds are used until they hold this many test rows.
ENOUGH_ROWS = 1000
STEPS = 12
# Of ``max_time``, the search keeps the rest.
TIME_SHARE = 0.5


def choose_alpha(
    network: Network, labels: np.ndarray, rng: np.random.Generator, monitor: Monitor, map_: Map
) -> float:
    """Weaken the decay, from each fold's last weights, until unseen rows stop gaining."""
    if network.n_rows < FEW_ROWS:
        return FEW_ROWS_ALPHA
    folds = deal_folds(labels, N_FOLDS, rng)
    folds = folds[: -(-ENOUGH_ROWS // len(folds[0][1]))]
    trainers, judges = ([network.on(fold[side]) for fold in folds] for side in (0, 1))
    guessing = entropy(np.bincount(labels)) * sum(judge.n_rows for judge in judges)
    starts = network.starts(len(folds), rng)

    def hurried() -> bool:
        return monitor.halted or monitor.seconds > TIME_SHARE * (monitor.max_time or np.inf)

    def settle(alpha: float, weights: np.ndarray, fold: int) -> np.ndarray:
        trainers[fold].alpha = alpha
        # Strong decay zeroes whole units, and they have no gradient to bring them back.
        step = Step(np.inf, weights[fold] + starts[fold] / 2, 10.0)
        for _ in range(STEPS):
            if not hurried():
                step = levenberg_marquardt(trainers[fold], step.weights, relaxed(step.damping))
        return step.weights

    weights = np.zeros_like(starts)
    losses: list[float] = []
    for alpha in ALPHAS:
        weights = np.array(list(map_(partial(settle, alpha, weights), range(len(folds)))))
        if hurried():
            return float(ALPHAS[np.argmin(losses)]) if len(losses) > 3 else UNTESTED_ALPHA
        losses.append(sum(map(Network.cross_entropy, judges, weights)))
        # A rise may be a plateau, before the decay is weak enough for a curved border, or for any.
        if np.argmin(losses) < len(losses) - 2 and min(losses) < 0.95 * guessing:
            break
    return float(ALPHAS[np.argmin(losses)])
