"""The proximal support vector machine."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from skswarm.core.data.validation import refuse_above
from skswarm.core.jit.random import root_seed
from skswarm.core.parameters import whole
from skswarm.models.base import VectorClassifier, documented, in_blocks, row_blocks
from skswarm.models.kernel_functions import SVM_PARAMETERS, KernelFunction, fit_gamma

MAX_UNKNOWNS = 10_000
MAX_TARGET_CELLS = 250_000_000


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class ProximalSVC(VectorClassifier):
    """A support vector machine that is trained by one linear solve.

    With E = [X, 1] and targets y of ±1, the weights are (I / C + EᵀE)⁻¹ Eᵀy, so the intercept is
    penalised too. A kernel replaces X by K(X, centres). This is Fung and Mangasarian's proximal
    SVM, the classifier of Samanta and Nataraj (2009), "Application of particle swarm optimization
    and proximal support vector machines for fault detection". ``C`` is their nu.

    Departures: more than two classes are each set against the rest, and columns are standardised.

    Parameters
    ----------
    C : float, default=1.0
        The weight of the errors. A lower one gives a smoother model.
    kernel : {"linear", "rbf", "poly"}, default="linear"
    {kernel_parameters}
    max_centers : int, default=2000
        A kernel is centred on every row, or on this many random ones. At most 10,000.
    scale : {"standard", "range"} or None, default="standard"
    {categorical_features}
    random_state : int, RandomState or Generator, default=None
        Draws the centres.

    Attributes
    ----------
    {encoding}
    coef_ : ndarray of shape (n_planes, n_coordinates), or (n_planes, n_centers) with a kernel
        Two classes have one plane, whose positive side is the second class.
    intercept_ : ndarray of shape (n_planes,)
    centers_ : ndarray of shape (n_centers, n_coordinates)
        Encoded training rows. A linear model has none.
    gamma_ : float
    """

    C: float = 1.0
    kernel: str = "linear"
    gamma: float | str = "scale"
    degree: int = 3
    coef0: float = 1.0
    max_centers: int = 2000

    _PARAMETERS: ClassVar = {**SVM_PARAMETERS, "max_centers": whole(1, MAX_UNKNOWNS)}

    def decision_function(self, X: Any) -> np.ndarray:
        """Each class's plane at each row; of two classes, only the second one's."""
        return self._decisions(X)

    def _learn(self, vectors: np.ndarray, labels: np.ndarray) -> None:
        n_rows, n_inputs = vectors.shape
        self.gamma_ = fit_gamma(self, vectors)
        if self.kernel == "linear":
            refuse_above(min(vectors.shape), MAX_UNKNOWNS, "or more of both rows and coordinates")
            self.centers_ = np.empty((0, n_inputs))
        else:
            order = np.random.default_rng(root_seed(self.random_state)).permutation(n_rows)
            self.centers_ = vectors[np.sort(order[: self.max_centers])]
            n_inputs = len(self.centers_)

        targets = signed_targets(labels, len(self.classes_))
        if n_inputs > n_rows:  # the same weights, from the smaller system
            design = with_ones(vectors)
            weights = design.T @ np.linalg.solve(penalised(design @ design.T, self.C), targets)
        else:
            gram = np.zeros((n_inputs + 1, n_inputs + 1))
            moments = np.zeros((n_inputs + 1, targets.shape[1]))
            for block in row_blocks(n_rows, n_inputs):
                design = with_ones(self._inputs(vectors[block]))
                gram += design.T @ design
                moments += design.T @ targets[block]
            weights = np.linalg.solve(penalised(gram, self.C), moments)
        self.coef_, self.intercept_ = weights[:-1].T.copy(), weights[-1].copy()

    def _inputs(self, vectors: np.ndarray) -> np.ndarray:
        if self.kernel == "linear":
            return vectors
        return KernelFunction.of(self).between(vectors, self.centers_)

    def _scores(self, vectors: np.ndarray) -> np.ndarray:
        planes = in_blocks(lambda v: self._inputs(v) @ self.coef_.T, vectors, self.coef_.shape[1])
        planes += self.intercept_
        return np.hstack([-planes, planes]) if len(self.classes_) == 2 else planes


def signed_targets(labels: np.ndarray, n_classes: int) -> np.ndarray:
    """A column of ±1 for each plane."""
    refuse_above(len(labels) * n_classes, MAX_TARGET_CELLS, "rows × classes", "Fit a sample.")
    planes = np.array([1]) if n_classes == 2 else np.arange(n_classes)
    return np.where(labels[:, None] == planes, 1.0, -1.0)


def with_ones(vectors: np.ndarray) -> np.ndarray:
    return np.column_stack([vectors, np.ones(len(vectors))])


def penalised(gram: np.ndarray, C: float) -> np.ndarray:
    """Add I / C in place, to one Gram matrix or a stack of them."""
    diagonal = np.einsum("...ii->...i", gram)
    # Beside huge values 1 / C is rounded away, and copies of a column would make this singular.
    diagonal += np.maximum(1 / C, 1e-14 * diagonal)
    return gram
