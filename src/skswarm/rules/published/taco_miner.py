"""TACO-miner."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from skswarm.core.data.table import Table
from skswarm.core.data.validation import check_weights, encode_labels
from skswarm.core.fitting import unfitted_on_failure
from skswarm.core.messages import listing
from skswarm.core.parameters import Allowed, optional
from skswarm.rules import parts
from skswarm.rules.parameters import documented
from skswarm.rules.parts.covering.stopping import ROWS_OR_SHARE
from skswarm.rules.parts.miner import Preset
from skswarm.rules.training import ClassificationData

_CLASSIFIER = Allowed(
    "a classifier with predict", lambda v: hasattr(v, "predict") and not isinstance(v, type)
)


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class TACOMiner(Preset):
    """TACO-miner (Özbakir et al. 2009, "TACO-miner: an ant colony based
    algorithm for rule extraction from trained neural networks").

    A sigmoid network is trained on one input for each bin and category. For each class, Touring
    ACO seeks strings of input bits that raise the class's output. A string reads as a rule: OR
    within a column, AND across columns. The rules that are most accurate make the list.

    Departures:

    - Given an ``estimator``, the network and the rules learn its predictions in place of ``y``.
    - The network is trained by L-BFGS with weight decay, on Fayyad and Irani's bins.
    - A column whose bits are all alike sets no condition. Of an ordered column's set bits only
      the longest run counts, and a term that would leave too few rows is passed over.
    - Rules are pruned greedily, and chosen one after another by the m-estimate of their accuracy
      on the rows that remain.

    Parameters
    ----------
    estimator : classifier, optional
        The model to explain. It gets ``X`` as it was given. One that is fitted is used as it is,
        and ``y`` may then be left out; of any other, a clone is fitted first. A model file only
        names one from another library.
    n_hidden : int, default=16
        The network's hidden units.
    n_ants : int, default=100
    max_iter : int, default=30
    evaporation : float, default=0.1
        These three are of each class's colony.
    threshold : float, default=0.9
        A string is kept if its output is at least this share of the highest for its class.
    n_strings : int, default=500
        The most that are kept for a class.
    {max_uncovered}
    {discretizer}
    min_samples_rule : int or float, default=5
        The fewest rows that a rule must cover; below one, a share of the table.
    {shared}

    Attributes
    ----------
    fidelity_ : float
        The share of the training rows, by weight, on which the rules agree with the estimator or,
        without one, with the network.
    estimator_ : classifier or None
        The fitted estimator.

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> X = [[age] for age in range(20, 60)]
    >>> box = KNeighborsClassifier().fit(X, ["young" if age < 35 else "old" for [age] in X])
    >>> TACOMiner(estimator=box, random_state=0).fit(X).fidelity_
    1.0
    """

    _PARAMETERS: ClassVar = {"estimator": optional(_CLASSIFIER), "max_uncovered": ROWS_OR_SHARE}

    estimator: Any = None
    n_hidden: int = 16
    n_ants: int = 100
    max_iter: int = 30
    evaporation: float = 0.1
    threshold: float = 0.9
    n_strings: int = 500
    max_uncovered: float = 10
    discretizer: Any = None
    min_samples_rule: float = 5

    @unfitted_on_failure
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Extract the rules on an array, or a pandas or Polars frame, as it comes."""
        self._check_parameters()
        self.estimator_ = self._fitted_estimator(X, y, sample_weight)
        answers = None if self.estimator_ is None else self.estimator_.predict(X)
        self._answers = answers
        try:
            super().fit(X, answers if y is None else y, sample_weight)
        finally:
            del self._answers
        self.fidelity_ = self._agreement(X, answers, sample_weight)
        return self

    def fidelity(self, X: Any, sample_weight: Any = None) -> float:
        """As ``fidelity_``, on these rows."""
        check_is_fitted(self, "rules_")
        if not hasattr(self, "network_"):
            raise ValueError(
                "A model file holds the rules, but not the model that they explain. "
                "Use rules_.score(X, model.predict(X))."
            )
        answers = None if self.estimator_ is None else self.estimator_.predict(X)
        return self._agreement(X, answers, sample_weight)

    def _agreement(self, X: Any, answers: Any, sample_weight: Any) -> float:
        table = self._table(X)
        if answers is None:
            answers = self.classes_[vars(self)["network_"].labels(table)]
        weights = check_weights(sample_weight, len(table))
        return self.rules_.score(table, answers, weights / weights.max())

    def _fitted_estimator(self, X: Any, y: Any, sample_weight: Any) -> Any:
        if hasattr(self.estimator, "__sklearn_tags__"):
            try:
                check_is_fitted(self.estimator)
            except NotFittedError:
                if y is None:
                    raise ValueError("The estimator is not fitted: fit it, or pass y.") from None
                weights = {} if sample_weight is None else {"sample_weight": sample_weight}
                return clone(self.estimator).fit(X, y, **weights)
        return self.estimator

    def _weighted(
        self, table: Table, classes: np.ndarray, labels: np.ndarray, sample_weight: Any
    ) -> ClassificationData:
        # The classes stay those of y, even if the estimator never predicts one.
        if self._answers is not None:
            given, codes = encode_labels(self._answers, len(table))
            known = {label: index for index, label in enumerate(classes.tolist())}
            if unknown := [label for label in given.tolist() if label not in known]:
                raise ValueError(f"The estimator predicts {listing(unknown)}, which y lacks.")
            labels = np.array([known[label] for label in given.tolist()])[codes]
        return super()._weighted(table, classes, labels, sample_weight)

    def _parts(self) -> dict[str, Any]:
        colony = self.n_ants, self.max_iter, self.evaporation
        return {
            "strategy": parts.SequentialCovering(tidy=True),
            "search": parts.NetworkTour(self.n_hidden, *colony, self.threshold, self.n_strings),
            "discretizer": parts.FayyadIrani() if self.discretizer is None else self.discretizer,
            "stopping": parts.Uncovered(self.max_uncovered),
        }
