"""The kernel functions of the support vector machines."""

import math
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances

from skswarm.core.data.vectors import LEAST_SPREAD, SCALES
from skswarm.core.parameters import Allowed, number, one_of, whole

KERNELS = ("linear", "rbf", "poly")
# Kernel values are multiplied together and summed, which must not overflow.
MAX_SIMILARITY = 1e100

SVM_PARAMETERS = {
    "C": number(above=0),
    "kernel": one_of(*KERNELS),
    "gamma": Allowed("'scale' or a number above 0", lambda v: v == "scale" or number(0).accepts(v)),
    "degree": whole(1, 20),
    "coef0": Allowed("a number from 0 up", lambda v: isinstance(v, Real) and 0 <= float(v) < 1e9),
    "scale": one_of(*SCALES),
}


class KernelFunction(NamedTuple):
    kind: int  # a position in KERNELS
    gamma: float
    degree: int
    coef0: float

    @classmethod
    def of(cls, model: Any) -> "KernelFunction":
        kind = KERNELS.index(model.kernel)
        return cls(kind, float(model.gamma_), int(model.degree), float(model.coef0))

    def between(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        if not len(others):
            return np.empty((len(rows), 0))
        if KERNELS[self.kind] == "rbf":
            # Distances come from dot products, which lose their digits far from the origin.
            centre = others.mean(axis=0)
            squares = euclidean_distances(rows - centre, others - centre, squared=True)
            return np.exp(-self.gamma * squares)
        products = rows @ others.T
        if KERNELS[self.kind] == "linear":
            return products
        most = MAX_SIMILARITY ** (1 / self.degree)
        return np.clip(self.gamma * products + self.coef0, -most, most) ** self.degree


def fit_gamma(model: Any, vectors: np.ndarray) -> float:
    """The kernel's coefficient, once it is known that the kernel cannot overflow."""
    variance = vectors.var(axis=0).sum()
    gamma = (
        model.gamma if model.gamma != "scale" else 1 / variance if variance > LEAST_SPREAD else 1
    )
    square = float(np.einsum("ij,ij->i", vectors, vectors).max())
    digits = {
        "linear": math.log10(square + 1),
        "rbf": 0,
        "poly": model.degree * math.log10(float(gamma) * square + model.coef0 + 1),
    }
    if digits[model.kernel] > math.log10(MAX_SIMILARITY):
        raise ValueError(
            f"The {model.kernel} kernel's values pass {MAX_SIMILARITY:g}, the limit. "
            "Use scale='standard', or a lower gamma or degree."
        )
    return float(gamma)
