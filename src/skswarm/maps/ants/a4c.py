"""Xu and He's adaptive artificial ant clustering."""

import math
from functools import partial
from typing import Any, ClassVar

import numpy as np

from skswarm.core.grid import Grid
from skswarm.core.parameters import SHARE, number, one_of
from skswarm.core.progress import Callback
from skswarm.maps.ants.base import ANT_MAP_PARAMETERS, RADIUS, AntMap
from skswarm.maps.ants.board import Board
from skswarm.maps.ants.colony import Colony
from skswarm.maps.ants.sleeping import LAST_POWER, Sleepers, sleep_or_wander
from skswarm.maps.item_umatrix import relief
from skswarm.maps.items import Items


class A4C(AntMap):
    """Each row is an ant, which sleeps among similar ones and wanders off from others.

    Xu and He (2007), as Martens, Baesens and Fawcett (2011) give it in algorithm 7 and equations
    17 and 18. Every ant starts with a label of its own, and a sleeping one takes the commonest
    label around it. Heaps that never touch keep different labels, so a cluster is often split.

    Parameters
    ----------
    alpha : float, default=0.7
        A neighbour repels an ant beyond this times the ant's mean dissimilarity to all others.
        Past 2,048 distinct rows, that mean is taken over a random sample. If nearly every row
        ends as its own cluster, as with many columns, raise it towards 1.
    beta : float, default=0.1
        The fitness at which an ant wakes half the time.
    radius : int, default=1
        An ant perceives a square of side ``2 * radius + 1``.
    greediness : float, default=0.9
        The chance that a waking ant moves to the fittest free cell beside it, not a random one.
    adaptive : bool, default=True
        With f the mean fitness after step t of T, the power λ is 2 + log10(T / t) / f, and alpha
        shrinks by half of each gain in f, as a share of itself. Otherwise λ is 2.
    grid_shape : (int, int), optional
        By default a square of about four cells for each distinct row.
    n_steps : int, optional
        By default 50, which makes 5,000 in the run.
    {shared}

    Notes
    -----
    Departures, and choices where the survey is silent:

    - Algorithm 7 moves at random, which is ``greediness=0``. Then no heaps form, and one label
      takes over.
    - The grid is not 100 × 100, on which ants would seldom meet.
    - The survey gives no constants and no schedules. These have not been checked against the
      paper, alpha's default is from our trials, and beta is not adapted.
    - An ant keeps its label in a tie.
    """

    _PARAMETERS: ClassVar = {
        **ANT_MAP_PARAMETERS,
        **dict.fromkeys(("alpha", "beta"), number(above=0)),
        "radius": RADIUS,
        "greediness": SHARE,
        "adaptive": one_of(True, False),
    }

    def __init__(
        self,
        *,
        alpha: float = 0.7,
        beta: float = 0.1,
        radius: int = 1,
        greediness: float = 0.9,
        adaptive: bool = True,
        grid_shape: tuple[int, int] | None = None,
        n_steps: int | None = None,
        metric: str = "auto",
        scale: str | None = None,
        categorical_features: Any = None,
        max_iter: int = 100,
        max_time: float | None = None,
        callback: Callback | None = None,
        n_snapshots: int = 0,
        random_state: Any = None,
        n_jobs: int | None = -1,
        verbose: int = 0,
    ) -> None:
        self.alpha = alpha
        self.beta = beta
        self.radius = radius
        self.greediness = greediness
        self.adaptive = adaptive
        self.grid_shape = grid_shape
        self.n_steps = n_steps
        self.metric = metric
        self.scale = scale
        self.categorical_features = categorical_features
        self.max_iter = max_iter
        self.max_time = max_time
        self.callback = callback
        self.n_snapshots = n_snapshots
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _side(self, n_items: int) -> int:
        return 2 * (math.isqrt(n_items) + 1)

    def _iteration_steps(self, n_items: int) -> int:
        return n_items * int(self.n_steps or 50)

    def _colony(self, board: Board, n_steps: int, rng: np.random.Generator) -> Colony:
        count = len(board.places)
        state = Sleepers(
            labels=np.arange(count),
            votes=np.zeros(count, np.int64),
            adapted=np.array([self.alpha, LAST_POWER, 0.0, 0.0], np.float64),
            radius=int(self.radius),
            beta=float(self.beta),
            greed=float(self.greediness),
            adaptive=bool(self.adaptive),
            n_rounds=n_steps // count,
        )
        return Colony(partial(sleep_or_wander, board, state), labels=state.labels)

    def _retrieve(
        self, items: Items, grid: Grid, cells: np.ndarray, colony: Colony
    ) -> tuple[np.ndarray, np.ndarray]:
        assert colony.labels is not None
        return relief(items, grid, cells), colony.labels
