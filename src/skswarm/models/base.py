"""What the classifiers share: tables read as vectors, and labels that come back as given."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, gen_batches
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import ThreadpoolController

from skswarm.core.data.validation import encode_labels, refuse_above
from skswarm.core.data.vectors import fit_encoding
from skswarm.core.docstrings import shared_docs
from skswarm.core.fitting import forget, unfitted_on_failure
from skswarm.core.jit.threads import Map, thread_map
from skswarm.core.parameters import Allowed, check_parameters
from skswarm.core.progress import Monitor
from skswarm.core.search import PROGRESS_DOC, SearchEstimator
from skswarm.optimize.training import first_round, sized

# A block of intermediate results holds about this many numbers.
BLOCK_CELLS = 2**22
MAX_CLASSES = 2_000
# A swarm keeps about ten arrays of this size.
MAX_SWARM_CELLS = 20_000_000

documented = shared_docs(
    categorical_features="""
    categorical_features : list of names or positions, or a mask, default=None
        Numeric columns that hold category codes.
    """,
    kernel_parameters="""
    gamma : float or "scale", default="scale"
        "rbf" is exp(−gamma ‖a − b‖²). "scale" is one over the coordinates' summed variance.
    degree : int, default=3
    coef0 : float, default=1.0
        "poly" is (gamma a·b + coef0) ** degree.
    """,
    encoding="""
    classes_ : ndarray
    encoding_ : Encoding
        How columns become scaled coordinates. ``encoding_.names`` names them.
    """,
    progress=PROGRESS_DOC,
)


@dataclass(kw_only=True, eq=False, repr=False)
class VectorClassifier(ClassifierMixin, BaseEstimator):
    """A subclass learns from vectors and class indices, and gives each class a score."""

    scale: str | None = "standard"
    categorical_features: Any = None
    random_state: Any = None

    _PARAMETERS: ClassVar[dict[str, Allowed]]

    @unfitted_on_failure
    def fit(self, X: Any, y: Any) -> Self:
        """Learn from an array, or a pandas or Polars frame, as it comes."""
        check_parameters(self, self._PARAMETERS)
        forget(self)
        encoding, vectors = fit_encoding(self, X, self.scale)
        self.classes_, labels = class_labels(y, len(vectors))
        self._learn(vectors, labels)
        self.encoding_ = encoding
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "encoding_")
        return self.classes_[self.encoding_.apply(self._winners, self, X)]

    def _learn(self, vectors: np.ndarray, labels: np.ndarray) -> None:
        raise NotImplementedError

    def _scores(self, vectors: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _winners(self, vectors: np.ndarray) -> np.ndarray:
        return in_blocks(lambda v: self._scores(v).argmax(axis=1), vectors, len(self.classes_))

    def _class_scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "encoding_")
        return self.encoding_.apply(self._scores, self, X)

    def _decisions(self, X: Any) -> np.ndarray:
        """Scores in scikit-learn's shape: of two classes, only the second one's."""
        scores = self._class_scores(X)
        return scores[:, 1] if scores.shape[1] == 2 else scores

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


@dataclass(kw_only=True, eq=False, repr=False)
class SwarmClassifier(VectorClassifier, SearchEstimator):
    """One that an optimiser trains."""

    optimizer: Any = None
    n_particles: int | None = None


def class_labels(y: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    classes, labels = encode_labels(y, n_rows)
    refuse_above(len(classes), MAX_CLASSES, "classes", "Is the target an identifier, or a number?")
    return classes, labels


def check_swarm(method: Any, n_particles: int | None, n_weights: int) -> None:
    n_members = first_round(sized(method, n_particles))
    advice = "Use fewer particles, or fewer columns and categories."
    refuse_above(n_members * n_weights, MAX_SWARM_CELLS, "particles × weights", advice)


@contextmanager
def workers(n_jobs: int | None, monitor: Monitor) -> Iterator[Map]:
    """Threads for a search. BLAS gets one each, since its own would fight with ours."""
    with _blas().limit(limits=1), thread_map(n_jobs) as map_, monitor.interruptible():
        yield map_


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def row_blocks(n_rows: int, cells_per_row: int) -> list[slice]:
    return list(gen_batches(n_rows, max(1, BLOCK_CELLS // max(1, cells_per_row))))


def in_blocks(
    function: Callable[[np.ndarray], np.ndarray], vectors: np.ndarray, cells_per_row: int
) -> np.ndarray:
    return np.concatenate([function(vectors[b]) for b in row_blocks(len(vectors), cells_per_row)])


def deal_folds(
    strata: np.ndarray, n_folds: int, rng: np.random.Generator
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Stratified training and test rows. Unlike scikit-learn's, they suit a class of one row."""
    order = np.lexsort((rng.random(len(strata)), strata))
    folds = np.argsort(order) % n_folds
    return [
        (np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
        for fold in range(min(n_folds, len(strata)))
    ]
