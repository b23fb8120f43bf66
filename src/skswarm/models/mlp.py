"""A neural network whose weights are found by a swarm."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy.special import softmax

from skswarm.core.data.vectors import SCALES
from skswarm.core.data.weights import class_costs
from skswarm.core.jit.random import root_seed
from skswarm.core.parameters import Allowed, number, one_of, optional, whole
from skswarm.models.base import (
    SwarmClassifier,
    check_swarm,
    documented,
    in_blocks,
    workers,
)
from skswarm.models.decay import choose_alpha
from skswarm.models.network import (
    MAX_WEIGHT,
    Network,
    Step,
    backpropagate,
    levenberg_marquardt,
    relaxed,
)
from skswarm.optimize.continuous.archive import ContinuousACO
from skswarm.optimize.continuous.particle_swarm import ParticleSwarm
from skswarm.optimize.continuous.search import Optimizer
from skswarm.optimize.training import (
    CONTINUOUS_OPTIMIZER,
    TRAINING_PARAMETERS,
    first_round,
    sized,
    train,
)

STEPS = {"lm": levenberg_marquardt, "backprop": backpropagate, None: None}
COLONIES = {
    "lm": ContinuousACO(n_ants=2, archive_size=4, q=0.1, xi=0.2),
    "backprop": ContinuousACO(n_ants=2, archive_size=8, q=0.1, xi=0.3),
    None: ContinuousACO(n_ants=10, archive_size=50, q=0.3, xi=0.5),
}
# A better step costs more, and needs fewer iterations.
ITERATIONS = {"lm": 60, "backprop": 500, None: 2000}
# As a share of a weight's range. At their usual speeds, particles overshoot every good network.
MAX_VELOCITY = 0.005
# On less work than this, rows times weights, threads would only wait for each other.
THREADED_WORK = 500_000


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class SwarmMLPClassifier(SwarmClassifier):
    """A network with one hidden layer, trained by a swarm whose members also step downhill.

    The default is the hybrid of Socha and Blum (2007), "An ant colony optimization algorithm for
    continuous optimization: application to feed-forward neural network training": each network
    that ACO_R samples takes one Levenberg–Marquardt step before it enters the archive. The rest
    is ours: ReLU units, softmax outputs, cross-entropy, weight decay chosen by cross-validation,
    and a step that is solved without forming a matrix. Weights stay within ±10.

    Parameters
    ----------
    n_hidden : int, default=None
        None is twice the number of classes, but from 24 to 64.
    alpha : float or "auto", default="auto"
        The search minimises the summed cross-entropy plus alpha / 2 times the squared weights.
        "auto" cross-validates networks that Levenberg–Marquardt alone trains, before the search.
    costs : dict, default=None
        The cost of misjudging a row of each class; the others cost 1. ``predict`` gives the class
        that costs least. The network and its probabilities are the same as without costs.
    optimizer : str or optimiser, default=None
        Any continuous one of ``skswarm.optimize``'s, such as "pso" or "acor". None is ACO_R with
        settings that suit ``local_search``. A named particle swarm moves a weight by at most 0.1.
    local_search : {"lm", "backprop"} or None, default="lm"
        The one step that each candidate takes: Levenberg–Marquardt, backpropagation or none.
    n_particles : int, default=None
        Particles or ants. None is the optimiser's own number.
    max_iter : int, default=None
        None is 60 with "lm", 500 with "backprop" and 2,000 with neither.
    max_time : float, default=None
        Seconds after which the search ends. Choosing ``alpha`` takes at most half.
    scale : {"standard", "range"} or None, default="standard"
    {categorical_features}
    random_state : int, RandomState or Generator, default=None
    n_jobs : int, default=-1
        Threads; -1 is all cores.
    {progress}

    Attributes
    ----------
    {encoding}
    hidden_coef_ : ndarray of shape (n_hidden, n_coordinates)
    hidden_intercept_ : ndarray of shape (n_hidden,)
    output_coef_ : ndarray of shape (n_classes, n_hidden)
    output_intercept_ : ndarray of shape (n_classes,)
    alpha_ : float
    history_ : ndarray
        The lowest objective, per row, by the end of each iteration.
    n_iter_, n_evals_ : int
        A candidate and its step count as one evaluation.
    stop_reason_ : {"max_iter", "max_time", "callback"}
    """

    n_hidden: int | None = None
    alpha: float | str = "auto"
    costs: Any = None
    local_search: str | None = "lm"
    max_iter: int | None = None  # type: ignore[assignment]

    _PARAMETERS: ClassVar = {
        **TRAINING_PARAMETERS,
        "optimizer": optional(CONTINUOUS_OPTIMIZER),
        "max_iter": optional(whole(1)),
        "n_hidden": optional(whole(1, 4096)),
        "alpha": Allowed(
            "'auto' or a number above 0", lambda v: v == "auto" or number(0).accepts(v)
        ),
        "local_search": one_of(*STEPS),
        "scale": one_of(*SCALES),
    }

    def predict_proba(self, X: Any) -> np.ndarray:
        return softmax(self._class_scores(X), axis=1)

    def _winners(self, vectors: np.ndarray) -> np.ndarray:
        shift = np.log(class_costs(self.costs, self.classes_))
        return in_blocks(lambda v: (self._scores(v) + shift).argmax(axis=1), vectors, len(shift))

    def _learn(self, vectors: np.ndarray, labels: np.ndarray) -> None:
        class_costs(self.costs, self.classes_)  # refuse bad ones before the search
        max_iter = self.max_iter or ITERATIONS[self.local_search]
        monitor = self._monitor(max_iter)
        rng = np.random.default_rng(root_seed(self.random_state))
        method = self._method()
        n_classes, order = len(self.classes_), rng.permutation(len(labels))
        n_hidden = self.n_hidden or min(max(24, 2 * n_classes), 64)
        network = Network(vectors[order], labels[order], n_hidden, n_classes, alpha=1.0)
        check_swarm(method, self.n_particles, network.n_weights)
        take_step, damping = STEPS[self.local_search], 10.0

        def improve(points: np.ndarray, row: int) -> Step:
            if row and monitor.halted:
                return Step(np.inf, points[row], damping)
            if take_step is None:
                return Step(network.loss(points[row]), points[row], damping)
            return take_step(network, points[row], damping)

        def objective(points: np.ndarray, _: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            nonlocal damping
            steps = map_(partial(improve, points), range(len(points)))
            losses, moved, dampings = map(np.array, zip(*steps, strict=True))
            damping = relaxed(dampings[losses.argmin()])
            return losses / network.n_rows, moved

        bounds = np.tile([-MAX_WEIGHT, MAX_WEIGHT], (network.n_weights, 1))
        threaded = network.n_rows * network.n_weights > THREADED_WORK
        with workers(self.n_jobs if threaded else 1, monitor) as map_:
            self.alpha_ = network.alpha = (
                choose_alpha(network, labels[order], rng, monitor, map_)
                if self.alpha == "auto"
                else float(self.alpha)
            )
            x0 = network.starts(first_round(method), rng)
            search = train(self, method, bounds, objective, x0, monitor=monitor, rng=rng)
        first, second = network.layers(search.best_x)
        self.hidden_coef_, self.hidden_intercept_ = first[:, :-1].copy(), first[:, -1].copy()
        self.output_coef_, self.output_intercept_ = second[:, :-1].copy(), second[:, -1].copy()

    def _method(self) -> Optimizer:
        method = sized(self.optimizer or COLONIES[self.local_search], self.n_particles)
        if isinstance(self.optimizer, str) and isinstance(method, ParticleSwarm):
            return replace(method, max_velocity=MAX_VELOCITY)
        return method

    def _scores(self, vectors: np.ndarray) -> np.ndarray:
        def logits(block: np.ndarray) -> np.ndarray:
            hidden = np.maximum(block @ self.hidden_coef_.T + self.hidden_intercept_, 0)
            return hidden @ self.output_coef_.T + self.output_intercept_

        return in_blocks(logits, vectors, len(self.hidden_coef_))


N_DECAY_STEPS = 12
