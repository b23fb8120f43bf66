"""K2SN (de Campos and Puerta 2001): K2, with the order of the variables found as it goes."""

import numpy as np

from skswarm.bayes.search.walker import Walker


def k2sn(walker: Walker, allowed: np.ndarray, required: np.ndarray) -> np.ndarray:
    """Place next the variable that scores best with parents among those already placed.

    All three matrices are [parent, child].
    """
    n, monitor = len(allowed), walker.problem.monitor
    arcs, placed = required.copy(), np.zeros(n, bool)
    scores = np.full(n, -np.inf)
    # Whether placing a variable would change the parents that K2 takes for another.
    upsets, upset = np.zeros((n, n), bool), np.ones(n, bool)
    # A variable that is upset takes most of its parents again.
    known: list[dict[bytes, np.ndarray]] = [{} for _ in range(n)]
    for _ in range(n):
        for child in np.flatnonzero(upset & ~placed).tolist():
            if monitor.halted:
                return arcs
            arcs[:, child], scores[child], upsets[:, child] = _k2(
                walker, child, required[:, child], allowed[:, child] & placed, known[child]
            )
        is_ready = ~placed & ~required[~placed].any(axis=0)
        chosen = np.where(is_ready, scores, -np.inf).argmax()
        placed[chosen], upset = True, upsets[chosen].copy()
        known[chosen].clear()
    return arcs


def _k2(
    walker: Walker,
    child: int,
    required: np.ndarray,
    offered: np.ndarray,
    known: dict[bytes, np.ndarray],
) -> tuple[np.ndarray, float, np.ndarray]:
    parents, rivals = required.copy(), np.zeros_like(required)
    tolerance = walker.problem.space.tolerance
    while True:
        if (key := parents.tobytes()) not in known:
            known[key] = walker.gains(child, parents)
        gains = known[key]
        best = np.where(offered & ~parents, gains, -np.inf).argmax()
        gain = gains[best] if offered[best] and not parents[best] else -np.inf
        rivals |= gains >= max(gain, tolerance)
        if gain <= tolerance:
            return parents, gains[child], rivals
        parents[best] = True
