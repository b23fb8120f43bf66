"""Choosing a table's columns with a swarm."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any, ClassVar, Self

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone, is_classifier
from sklearn.feature_selection import SelectorMixin
from sklearn.model_selection import check_cv
from sklearn.utils import Tags, check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from skswarm.core.data.validation import prediction_table, refuse_above
from skswarm.core.data.vectors import SCALES, fit_encoding
from skswarm.core.fitting import forget, unfitted_on_failure
from skswarm.core.jit.random import root_seed
from skswarm.core.parameters import (
    Allowed,
    check_parameters,
    number,
    of_type,
    one_of,
    optional,
    whole,
)
from skswarm.core.search import SearchEstimator, unseeded
from skswarm.models.base import class_labels, deal_folds, documented, workers
from skswarm.models.proximal import signed_targets
from skswarm.models.screening import screen
from skswarm.models.subsets import (
    EstimatorLoss,
    Folds,
    ProximalLoss,
    decode,
    starting_points,
)
from skswarm.optimize.training import ANY_OPTIMIZER, TRAINING_PARAMETERS, first_round, sized, train

PROXIMAL_ITERATIONS = 300
ESTIMATOR_ITERATIONS = 30
N_PARTICLES = 20
# With the size given, spare bits change no subset. This price clears them, to make room.
SPARE_BIT_PRICE = 1e-12


@documented
@dataclass(eq=False, repr=False)
class SwarmFeatureSelector(SelectorMixin, MetaEstimatorMixin, SearchEstimator):
    """Select the columns on which a model cross-validates best, by a swarm's search of subsets.

    The search minimises a loss plus a price for each column. It starts from small subsets that
    favour the columns most correlated with the target. A nominal column is kept or dropped whole.
    The pairing of PSO with a proximal SVM is from Samanta and Nataraj (2009); the rest is ours.

    Parameters
    ----------
    estimator : classifier or regressor, default=None
        The loss is minus its cross-validated score, on the encoded columns. None is a linear
        proximal SVM, for classes, whose loss is the logarithm of its cross-validated squared
        error. It is far faster. To see curves and interactions, it also gets the few squares and
        products of columns that clearly matter.
    n_features_to_select : int, default=None
        None lets the search find the number.
    complexity : float, default=1.0
        Higher keeps more columns: the price of one, log(n_columns) / n_rows, is divided by it.
    scoring : str or callable, default=None
        For ``estimator``; None is its own ``score``. The price suits scores that range over about
        1, such as accuracy and R².
    cv : int, splitter or list of splits, default=5
        A number gives shuffled folds, which are stratified for classes.
    max_candidates : int or None, default=500
        Only this many columns, the most correlated with the target, are searched. It is raised to
        twice ``n_features_to_select``.
    optimizer : str or optimiser, default="binary"
        Any of ``skswarm.optimize``'s, binary or continuous.
    n_particles : int, default=None
        None is 20 for a named optimiser.
    max_iter : int, default=None
        None is 300, or 30 with an ``estimator``.
    max_time : float, default=None
        Seconds after which the search ends.
    scale : {"standard", "range"} or None, default="standard"
    {categorical_features}
    random_state : int, RandomState or Generator, default=None
        Also seeds an ``estimator`` that has no seed of its own.
    n_jobs : int, default=None
        Threads that score subsets.
    {progress}

    Attributes
    ----------
    support_ : ndarray of bool, of shape (n_features_in_,)
    encoding_ : Encoding
    history_ : ndarray
        The lowest loss plus price by the end of each iteration.
    n_iter_, n_evals_ : int
        A subset that comes up again is counted, but not scored again.
    stop_reason_ : {"max_iter", "max_time", "callback"}
    """

    estimator: Any = None
    _: KW_ONLY
    n_features_to_select: int | None = None
    complexity: float = 1.0
    scoring: Any = None
    cv: Any = 5
    max_candidates: int | None = 500
    optimizer: Any = "binary"
    n_particles: int | None = None
    max_iter: int | None = None  # type: ignore[assignment]
    scale: str | None = "standard"
    categorical_features: Any = None
    n_jobs: int | None = None

    _PARAMETERS: ClassVar = {
        **TRAINING_PARAMETERS,
        "optimizer": ANY_OPTIMIZER,
        "max_iter": optional(whole(1)),
        "estimator": optional(of_type("a scikit-learn estimator, such as SVC()", BaseEstimator)),
        "n_features_to_select": optional(whole(1)),
        "complexity": number(above=0),
        "cv": Allowed(
            "a whole number from 2 up, a splitter or a list of splits",
            lambda v: whole(2).accepts(v) or hasattr(v, "get_n_splits") or _is_splits(v),
        ),
        "max_candidates": optional(whole(1)),
        "scale": one_of(*SCALES),
    }

    @unfitted_on_failure
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Search an array, or a pandas or Polars frame. ``groups`` goes to a ``cv`` splitter."""
        check_parameters(self, self._PARAMETERS)
        proximal, size = self.estimator is None, self.n_features_to_select
        if proximal and self.scoring is not None:
            raise ValueError("scoring needs an estimator, such as estimator=ProximalSVC().")
        max_iter = self.max_iter or (PROXIMAL_ITERATIONS if proximal else ESTIMATOR_ITERATIONS)
        monitor = self._monitor(max_iter)
        rng = np.random.default_rng(root_seed(self.random_state))
        forget(self)
        encoding, vectors = fit_encoding(self, X, self.scale)
        n_rows, n_columns = len(vectors), len(encoding.columns)
        refuse_above(size or 1, n_columns, "columns to select", "The table has no more.")
        y, targets, strata = self._targets(y, n_rows)
        folds = self._folds(y, strata, groups, rng)

        most = max(self.max_candidates or n_columns, 2 * (size or 0))
        candidates = screen(vectors, encoding.owners, targets, size or 1, most, products=proximal)
        vectors = candidates.terms

        price = np.log(n_columns) / n_rows / self.complexity
        loss: ProximalLoss | EstimatorLoss
        if proximal:
            loss = ProximalLoss(vectors, targets, folds)
            price /= max(1, targets.shape[1] - 1)  # the error is a mean over the planes
        else:
            loss = EstimatorLoss(_seeded(self.estimator, rng), self.scoring, vectors, y, folds)
        known: dict[bytes, float] = {}

        def score(mask: np.ndarray) -> float:
            late = known and monitor.halted
            return np.inf if late else loss(candidates.terms_of(mask))

        def objective(points: np.ndarray, _: np.ndarray) -> np.ndarray:
            masks = decode(points, size)
            keys = list(map(bytes, np.packbits(masks, axis=1)))
            new = {key: mask for key, mask in zip(keys, masks, strict=True) if key not in known}
            known.update(zip(new, map_(score, new.values()), strict=True))
            prices = SPARE_BIT_PRICE * points.sum(axis=1) if size else price * masks.sum(axis=1)
            return np.array([known[key] for key in keys]) + prices

        named = isinstance(self.optimizer, str)
        method = sized(self.optimizer, self.n_particles or (N_PARTICLES if named else None))
        x0 = starting_points(
            first_round(method), len(candidates.columns), size, method.is_binary, rng
        )
        bounds = np.tile([0.0, 1.0], (len(candidates.columns), 1))
        with workers(self.n_jobs, monitor) as map_:
            search = train(self, method, bounds, objective, x0, monitor=monitor, rng=rng)
        if not np.isfinite(search.best_value):
            raise ValueError("No subset got a finite score. Check scoring, and the folds' sizes.")
        chosen = candidates.columns[decode(search.best_x[None], size)[0]]
        self.support_ = np.isin(np.arange(n_columns), chosen)
        self.encoding_ = encoding
        return self

    def transform(self, X: Any) -> Any:
        """The selected columns, untouched. A frame stays a frame, and so keeps its types."""
        positions = self.get_support(indices=True)
        prediction_table(self, X)
        if nw.dependencies.is_into_dataframe(X):
            return nw.from_native(X, eager_only=True)[:, positions.tolist()].to_native()
        rows = np.asarray(X)
        # NumPy would turn the numbers of mixed rows into text.
        mixed = isinstance(X, list | tuple) and rows.dtype.kind in "US"
        return (np.array(X, dtype=object) if mixed else rows)[:, positions]

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "support_")
        return self.support_

    def _targets(self, y: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The target for the estimator, as columns of numbers, and as strata for the folds."""
        if self.estimator is None or y is None or is_classifier(self.estimator):
            classes, labels = class_labels(y, n_rows)
            return classes[labels], signed_targets(labels, len(classes)), labels
        y = check_array(y, ensure_2d=False, dtype=float, input_name="y")
        check_consistent_length(np.empty(n_rows), y)
        return y, y.reshape(n_rows, -1), np.zeros(n_rows)

    def _folds(
        self, y: np.ndarray, strata: np.ndarray, groups: Any, rng: np.random.Generator
    ) -> Folds:
        if len(y) < 2:
            raise ValueError("Cross-validation needs two rows or more, but there is 1 sample.")
        if not isinstance(self.cv, Integral):
            if not (folds := list(check_cv(self.cv).split(np.empty((len(y), 1)), y, groups))):
                raise ValueError("cv gave no folds. A generator of splits serves only one fit.")
            return folds
        if groups is not None:
            raise ValueError("groups needs a splitter that uses it, such as cv=GroupKFold().")
        return deal_folds(strata, int(self.cv), rng)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _is_splits(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _seeded(estimator: Any, rng: np.random.Generator) -> Any:
    """A copy that gives a subset the same score every time, on any thread."""
    seeds = {name: int(rng.integers(2**31)) for name in unseeded(estimator)}
    return clone(estimator).set_params(**seeds)
