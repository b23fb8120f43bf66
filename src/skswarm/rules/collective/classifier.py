"""The learner for rows that are linked."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from skswarm.core.data.frames import new_frame
from skswarm.core.data.table import MISSING_CODE, Table
from skswarm.core.data.validation import (
    check_weights,
    encode_labels,
    known_labels,
    prediction_table,
    record_columns,
    refuse_above,
    target_name,
    training_table,
)
from skswarm.core.fitting import unfitted_on_failure
from skswarm.core.messages import listing
from skswarm.core.parameters import check_parameters, of_type, one_of, optional, whole
from skswarm.core.progress import Callback
from skswarm.rules.base import BaseRuleClassifier
from skswarm.rules.collective.columns import MAX_CELLS, LinkColumns
from skswarm.rules.collective.constraints import free_columns
from skswarm.rules.collective.inference import MAX_STEPS, Inference, usual_steps
from skswarm.rules.collective.local import Terms
from skswarm.rules.collective.network import Network
from skswarm.rules.model.notebook import ShowsRules
from skswarm.rules.model.path import restate_others
from skswarm.rules.model.reasons import N_REASONS
from skswarm.rules.swarm.scorecards.classifier import MAX_CLASSES, SwarmScorecardClassifier

_WIDE = 100  # columns; more than a card could name
_PASSED_ON = "max_iter", "max_time", "callback", "random_state", "n_jobs"
_PARAMETERS = {
    "estimator": optional(of_type("a classifier of skswarm.rules", BaseRuleClassifier)),
    "directed": one_of(True, False),
    "max_steps": optional(whole(1, MAX_STEPS)),
}


@dataclass(eq=False, repr=False)
class CollectiveClassifier(ShowsRules, ClassifierMixin, BaseEstimator):
    """Rules or a scorecard for linked rows, as in "over 60% of its neighbours left".

    It has the three parts of Macskassy and Provost (2007), for which Martens, Baesens and Fawcett
    (2011, section 5.4.3) ask. A *local model* judges a row by its own columns. In *collective
    inference*, ants carry its beliefs and the known labels along the links. The *relational
    model* is the ``estimator``'s rules, on the row's own columns and on link columns that describe
    its neighbourhoods. No row's label reaches its own link columns. This is a hybrid, and not one
    published algorithm.

    Parameters
    ----------
    estimator : classifier of ``skswarm.rules``, optional
        The default is ``SwarmScorecardClassifier()``. Its constraints may name link columns.
    directed : bool, default=False
        Whether a link runs from its first row to its second. The rules may then tell the links
        out of a row from those into it.
    max_steps : int, optional
        How far the ants walk. The default is from 2 to 10: the more links, the fewer steps. With
        1, there are no ants and no local model, and rules see only direct neighbours.
    categorical_features, max_iter, max_time, callback, random_state, n_jobs, verbose
        As for :class:`SwarmRuleClassifier`. If given, they replace the ``estimator``'s.

    Attributes
    ----------
    rules_ : Scorecard, RuleList or another rule model
    estimator_ : the fitted ``estimator``
    local_ : Scorecard or None
        The local model, if the rules need one.
    transduction_ : ndarray of shape (n_rows,)
        Each training row's label if it was given, and otherwise its prediction.
    label_distributions_ : ndarray of shape (n_rows, n_classes)
        Likewise, its probabilities.
    link_columns_ : frame
        The link columns of the training rows. A model file keeps none of these three.
    classes_, columns_, history_, n_iter_, n_evals_, stop_reason_

    Examples
    --------
    >>> from skswarm.rules import CollectiveClassifier
    >>> pairs = [(row, row + step) for row in range(56) for step in (2, 4)]
    >>> y = ["even", "odd"] * 29 + [None, None]
    >>> model = CollectiveClassifier(random_state=0).fit(None, y, links=pairs)
    >>> model.transduction_[-2:].tolist()
    ['even', 'odd']
    """

    estimator: Any = None
    _: KW_ONLY
    directed: bool = False
    max_steps: int | None = None
    categorical_features: Any = None
    max_iter: int | None = None
    max_time: float | None = None
    callback: Callback | None = None
    random_state: Any = None
    n_jobs: int | None = None
    verbose: int = 0

    _LEARNED = "_links", "_inference", "_training"

    @unfitted_on_failure
    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, links: Any = None, ids: Any = None
    ) -> Self:
        """Learn from the rows with a label, and predict the others.

        Parameters
        ----------
        X : array, frame, sparse matrix or None
            Every row of the network. None stands for rows that have no columns.
        y : array
            None or NaN where the label is unknown.
        sample_weight : array, optional
            How much each row counts in the rules. A label of weight 0 is unknown.
        links : array, frame or list of pairs, or a square sparse matrix
            The positions of two rows, from 0, and perhaps a weight. Repeated pairs count once,
            but their weights add up. Without links, this is the ``estimator`` alone.
        ids : array, optional
            The rows' names, if ``links`` uses those.
        """
        check_parameters(self, _PARAMETERS)
        if links is not None and _has_no_columns(X):
            table = Table((), (), len(known_labels(y)[0]) if X is None else len(X))
            record_columns(self, ())
        else:
            coded = self.categorical_features
            coded = (
                getattr(self.estimator, "categorical_features", None) if coded is None else coded
            )
            table = training_table(self, _dense(X), coded)
        cells, is_known = _labels(y, len(table))
        if not is_known.any():
            raise ValueError("No row has a label to learn from.")
        codes = np.full(len(table), MISSING_CODE)
        self.classes_, codes[is_known] = encode_labels(cells[is_known], is_known.sum())
        weights = None if sample_weight is None else check_weights(sample_weight, len(table))
        if weights is not None:
            codes[weights == 0] = MISSING_CODE
        network = None if links is None else Network.of(links, len(table), self.directed, ids)
        self._links = None if network is None else self._planned(table, network, codes)
        self._learn(table, network, codes, weights)
        self.estimator_.rules_ = self.rules_.with_target(target := target_name(y))
        restate_others(self.estimator_, lambda rules: rules.with_target(target))
        return self

    def predict(self, X: Any, y: Any = None, *, links: Any = None, ids: Any = None) -> np.ndarray:
        """Each row's class in this network, given any labels ``y`` of the other rows.

        For the whole table of the fit, the labels and the links default to those of the fit.
        """
        table = self._table(X, y, links, ids)
        return self.rules_.predict(table)

    def predict_proba(self, X: Any, y: Any = None, *, links: Any = None, ids: Any = None) -> Any:
        """As ``predict``, the probabilities in the order of ``classes_``."""
        table = self._table(X, y, links, ids)
        return self.rules_.predict_proba(table)

    def explain(
        self,
        X: Any,
        y: Any = None,
        *,
        links: Any = None,
        ids: Any = None,
        n_reasons: int = N_REASONS,
    ) -> Any:
        """As ``predict``, each row's reasons in words."""
        table = self._table(X, y, links, ids)
        return self.rules_._explained(table, n_reasons).frame(table if X is None else X)

    def score(
        self, X: Any, y: Any, sample_weight: Any = None, *, links: Any = None, ids: Any = None
    ) -> float:
        """The accuracy on the rows with a label, each of which is predicted without its own."""
        predicted = self.predict(X, y, links=links, ids=ids)
        cells, known = _labels(y, len(predicted))
        classes, codes = encode_labels(cells[known], known.sum())
        weights = check_weights(sample_weight, len(known))[known]
        return float(accuracy_score(classes[codes], predicted[known], sample_weight=weights))

    @property
    def rules_(self) -> Any:
        return self.estimator_.rules_

    @property
    def local_(self) -> Any:
        if self._links is None or self._inference is None:
            return None
        used = [column.name for column in self.rules_.source_columns]
        return self._inference.local if self._links.need_beliefs(used) else None

    @property
    def transduction_(self) -> np.ndarray:
        table, codes = self._fitted_rows()
        return np.where(codes >= 0, self.classes_[codes], self.rules_.predict(table))

    @property
    def label_distributions_(self) -> np.ndarray:
        table, codes = self._fitted_rows()
        given = codes[:, None] == np.arange(len(self.classes_))
        return np.where(codes[:, None] >= 0, given, self.rules_.predict_proba(table))

    @property
    def link_columns_(self) -> Any:
        table, n_own = self._fitted_rows()[0], len(self.columns_)
        return new_frame(
            {
                c.name: np.array([*c.categories, None], object)[cells] if c.categories else cells
                for c, cells in zip(table.columns[n_own:], table.arrays[n_own:], strict=True)
            }
        )

    def _fitted_rows(self) -> tuple[Table, np.ndarray]:
        if not hasattr(self, "_training"):
            raise AttributeError("Only a fit keeps its rows, and no model file does. Use predict.")
        return self._training

    def _planned(self, table: Table, network: Network, codes: np.ndarray) -> LinkColumns:
        refuse_above(len(self.classes_), MAX_CLASSES, "classes", "Merge rare ones.")
        totals = np.bincount(codes[codes >= 0], minlength=len(self.classes_))
        links = link_columns(self.classes_, totals, network, self.max_steps, len(table.columns))
        if taken := [c.name for c in links.columns if c.name in table.names]:
            raise ValueError(f"Link columns are called {listing(taken)}, so rename the table's.")
        return links

    def _learn(
        self, table: Table, network: Network | None, codes: np.ndarray, weights: np.ndarray | None
    ) -> None:
        """Given ``classes_`` and the plan of the link columns."""
        self._inference: Inference | None = None
        if network is not None and self._links is not None:
            table = self._learn_links(table, network, codes, self._links)
        learner = fitted_on_known(self._learner(), table, self.classes_, codes, weights)
        self._adopt(learner.set_params(callback=None))
        self._training = table, codes

    def _adopt(self, learner: Any) -> None:
        self.estimator_ = learner
        for name in {"history_", "n_iter_", "n_evals_", "stop_reason_"} & vars(learner).keys():
            setattr(self, name, getattr(learner, name))

    def _learn_links(
        self, table: Table, network: Network, codes: np.ndarray, links: LinkColumns
    ) -> Table:
        names = free_columns(self._learner(), table, links.columns) if links.walks else []
        terms = Terms.of(table.select(names), codes >= 0)
        n_steps = self.max_steps or usual_steps(network)

        def learned(visible: np.ndarray) -> Inference:
            if visible is codes and self._inference is not None:
                return self._inference
            return Inference.learn(terms, network, visible, self.classes_, n_steps)

        with threadpool_limits(1, "blas"):  # which fixes the order of each sum
            self._inference = learned(codes)
            return _joined(table, links.computed(table, network, codes, learned))

    def _learner(self) -> Any:
        learner = SwarmScorecardClassifier() if self.estimator is None else clone(self.estimator)
        given = {name: value for name in _PASSED_ON if (value := getattr(self, name)) is not None}
        given |= {"verbose": self.verbose} if self.verbose else {}
        return learner.set_params(categorical_features=None, **given)

    def _hiding(
        self,
        learner: Any,
        table: Table,
        network: Network,
        codes: np.ndarray,
        weights: np.ndarray | None,
    ) -> Self:
        """A fit of another learner from fewer labels, with the same classes and link columns."""
        other = type(self)(learner, directed=self.directed, max_steps=self.max_steps)
        other.classes_, other.columns_, other._links = self.classes_, self.columns_, self._links
        other._learn(table, network, codes, weights)
        return other

    def _read(self, X: Any, y: Any, links: Any, ids: Any) -> tuple[Table, Any, np.ndarray]:
        """A user's rows as their own columns, their network and their codes."""
        check_is_fitted(self, "estimator_")
        if self._links is None and links is not None:
            raise ValueError("This model was fitted without links, so it takes none.")
        if self._links is not None and links is None:
            raise ValueError(
                "This model needs the rows' links: give links, and as y any labels that are "
                "known. The predictions for the rows of the fit are in transduction_."
            )
        if self.columns_:
            table = prediction_table(self, _dense(X))
        elif X is None and y is None:
            raise ValueError("Rows without columns need labels: give y.")
        else:
            table = Table((), (), len(y if X is None else X))
        codes = np.full(len(table), MISSING_CODE)
        if self._links is None:
            return table, None, codes
        if y is not None:
            cells, is_known = _labels(y, len(table))
            codes[is_known] = _codes(cells[is_known], self.classes_)
        return table, Network.of(links, len(table), self._links.directed, ids), codes

    def _table(self, X: Any, y: Any, links: Any, ids: Any) -> Table:
        if y is None and self._are_rows_of_fit(X):
            table, codes = self._training
            if links is None:
                return table
            y = np.where(codes >= 0, self.classes_.astype(object)[codes], None)
        return self._with_link_columns(*self._read(X, y, links, ids))

    def _are_rows_of_fit(self, X: Any) -> bool:
        if not (hasattr(self, "_training") and self._links and self.columns_):
            return False
        found, own = prediction_table(self, _dense(X)), self._training[0]
        return found.columns == self.columns_ and all(
            np.array_equal(*pair, equal_nan=True)
            for pair in zip(found.arrays, own.arrays, strict=False)
        )

    def _with_link_columns(self, table: Table, network: Network | None, codes: np.ndarray) -> Table:
        """``table`` need only have the columns of the rules and the local model."""
        if network is None or self._links is None or (inference := self._inference) is None:
            return table
        if network.is_weighted != self._links.weighted and network.n_links:
            had, has = ("", "no ") if self._links.weighted else ("no ", "")
            raise ValueError(f"The model's links had {had}weights, and these have {has}weights.")
        used = [column.name for column in self.rules_.source_columns]
        if (codes < 0).all() and self._links.need_labels(used, self.local_ is not None):
            raise ValueError(
                "The rules judge a row by the known classes of others, but no row has one."
            )
        needed = replace(inference, local=self.local_)
        return _joined(table, self._links.computed(table, network, codes, lambda _: needed))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


def link_columns(
    classes: np.ndarray, totals: np.ndarray, network: Network, max_steps: int | None, n_columns: int
) -> LinkColumns:
    """Of two classes, the rarer has columns, as the other's would say the same."""
    shown = (int(totals[1] <= totals[0]),) if len(classes) == 2 else tuple(range(len(classes)))
    traits = network.out is not None, network.is_weighted, max_steps != 1, n_columns > _WIDE
    return LinkColumns(tuple(classes.tolist()), shown, *traits)


def fitted_on_known(
    learner: Any, table: Table, classes: np.ndarray, codes: np.ndarray, weights: np.ndarray | None
) -> Any:
    """A class without a row gets one of no weight, since costs or rules may name it."""
    rows = np.flatnonzero(codes >= 0)
    labels, weights = codes[rows], None if weights is None else weights[rows]
    if len(absent := np.setdiff1d(np.arange(len(classes)), labels)):
        weights = np.r_[np.ones(len(rows)) if weights is None else weights, 0 * absent]
        rows, labels = np.r_[rows, 0 * absent], np.r_[labels, absent]
    elif len(rows) == len(table):
        return learner.fit(table, classes[labels], weights)
    return learner.fit(table.take(rows), classes[labels], weights)


def _has_no_columns(X: Any) -> bool:
    return X is None or (not X.columns if isinstance(X, Table) else np.shape(X)[1:] == (0,))


def _dense(X: Any) -> Any:
    if not sparse.issparse(X):
        return X
    refuse_above(X.shape[0] * X.shape[-1], MAX_CELLS, "cells in X", "Keep the commoner words.")
    return X.toarray(order="F")


def _labels(y: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    cells, is_known = known_labels(y)
    if len(cells) != n_rows:
        raise ValueError(f"The table has {n_rows} rows, but there are {len(cells)} labels.")
    return cells, is_known


def _codes(labels: np.ndarray, classes: np.ndarray) -> list[int]:
    positions: Mapping[Any, int] = {label: k for k, label in enumerate(classes.tolist())}
    if others := [label for label in dict.fromkeys(labels.tolist()) if label not in positions]:
        raise ValueError(f"The classes are {listing(positions)}, and not {listing(others)}.")
    return [positions[label] for label in labels.tolist()]


def _joined(own: Table, links: Table) -> Table:
    return Table(own.columns + links.columns, own.arrays + links.arrays, len(own))
