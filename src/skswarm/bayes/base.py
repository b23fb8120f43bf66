"""What a fitted network can do, whichever colony found it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skswarm.bayes import exports
from skswarm.bayes.inference.outliers import OutlierScorer
from skswarm.bayes.inference.query import query
from skswarm.bayes.inference.rows import row_log_likelihoods, row_posteriors
from skswarm.bayes.network import Confidence, Network
from skswarm.core.data.frames import Source, column_position, new_frame
from skswarm.core.data.table import Category, Column, Table
from skswarm.core.data.validation import prediction_table
from skswarm.core.jit.random import root_seed
from skswarm.core.parameters import check_parameters, whole
from skswarm.distributed.predictions import by_partition
from skswarm.distributed.table import is_partitioned


class NetworkModel(DensityMixin, BaseEstimator):
    _network: Network
    _LEARNED = ("_network",)

    @property
    def edges_(self) -> list[tuple[str, str]]:
        return list(self.strengths_)

    @property
    def strengths_(self) -> dict[tuple[str, str], float]:
        names = self._fitted().names
        return {(names[x], names[y]): value for x, y, value, _ in exports.edges(self._network)}

    @property
    def reversible_edges_(self) -> list[tuple[str, str]]:
        names = self._fitted().names
        return [(names[x], names[y]) for x, y, _, either in exports.edges(self._network) if either]

    @property
    def edge_confidence_(self) -> dict[tuple[str, str], float]:
        return {edge: own.joined for edge, own in self._confidences().items()}

    @property
    def direction_confidence_(self) -> dict[tuple[str, str], float]:
        shares = {}
        for (parent, child), own in self._confidences().items():
            shares[parent, child], shares[child, parent] = own.forward, own.backward
        return shares

    def _confidences(self) -> dict[tuple[str, str], Confidence]:
        names, shares = self._fitted().names, exports.confidences(self._network)
        if self.edges_ and not shares:
            raise AttributeError(
                "This network has no confidence: it was fitted without resamples, or max_time or "
                "a callback stopped its search."
            )
        return {(names[x], names[y]): own for (x, y), own in shares.items()}

    @property
    def parents_(self) -> dict[str, tuple[str, ...]]:
        names = self._fitted().names
        return {n.variable.name: tuple(names[x] for x in n.parents) for n in self._network.nodes}

    @property
    def states_(self) -> dict[str, tuple[Category, ...]]:
        return {node.variable.name: node.variable.states for node in self._fitted().nodes}

    @property
    def tables_(self) -> dict[str, np.ndarray]:
        network = self._fitted()
        return {name: network.table_of_all_parents(x) for x, name in enumerate(network.names)}

    def score_samples(self, X: Any) -> Any:
        """Each row's log-likelihood: an array or, for a Dask frame, a lazy series.

        A number counts by its density. A blank is summed out, unless ``(missing)`` is one of its
        column's states. A category that training did not see is an error.
        """
        return self._by_row(X, partial(row_log_likelihoods, self._fitted()), "log_likelihood")

    def outlier_scores(self, X: Any) -> Any:
        """How unusual each row is, in standard deviations above a typical row of the network.

        It is the greater of two: by the row's likelihood, and by the rarity of its cells one by
        one. The rows are read as in :meth:`score_samples`.
        """
        return self._by_row(X, OutlierScorer(self._fitted()).scores, "outlier_score")

    def _by_row(self, X: Any, measure: Callable[[Table], np.ndarray], name: str) -> Any:
        if is_partitioned(X):
            of_frame = partial(_of_partition, measure, self.columns_)
            return by_partition(X, self._network.names, of_frame, name, float)
        return measure(prediction_table(self, X))

    def score(self, X: Any, y: Any = None) -> float:
        """The rows' mean log-likelihood."""
        mean = self.score_samples(X).mean()
        return float(mean.compute() if is_partitioned(X) else mean)

    def conditional(self, X: Any, column: str | int) -> Any:
        """For each row, the probabilities of a column's ``states_`` given all the other columns.

        A frame needs only the column's parents, its children and their parents. An array needs
        every column, and the cells of this one are not read. Blanks are as in
        :meth:`score_samples`. A Dask frame gives a lazy frame.
        """
        network = self._fitted()
        asked = column_position(column, network.names, "column")
        if not is_partitioned(X):
            return row_posteriors(network, asked, X)
        needed = [network.names[x] for x in network.blanket(asked)]
        states = list(network.nodes[asked].variable.states)
        return by_partition(X, needed, partial(row_posteriors, network, asked), states, float)

    def query(
        self, column: str | int, given: Mapping[Any, Any] | None = None
    ) -> dict[Category, float]:
        """The probability of each of a column's ``states_``, with all that is not given summed out.

        ``given`` maps columns to real values, or to states such as a bin. The answer is exact
        unless numbers must be summed out or the graph is too dense: then fixed draws estimate it.
        """
        network = self._fitted()
        asked = column_position(column, network.names, "column")
        return query(network, asked, {} if given is None else given)

    def sample(self, n_samples: int = 1, random_state: Any = None) -> Any:
        """Draw rows: a frame if the training columns had names, and otherwise an array.

        Numbers keep their column's range, step and point masses. The seed defaults to the model's.
        """
        network = self._fitted()
        check_parameters(SimpleNamespace(n_samples=n_samples), {"n_samples": whole(1)})
        seed = root_seed(self.random_state if random_state is None else random_state)
        rng = np.random.default_rng(seed)
        columns = dict(zip(network.names, network.sample(n_samples, rng), strict=True))
        if hasattr(self, "feature_names_in_"):
            return new_frame(
                {k: v.tolist() if v.dtype == object else v for k, v in columns.items()}
            )
        rows = np.column_stack([values.astype(object) for values in columns.values()])
        is_numeric = all(
            isinstance(category, int | float) and not isinstance(category, bool)
            for column in self.columns_
            for category in column.categories
        ) and not any(
            n.variable.has_other or n.variable.column.kind == "date" for n in network.nodes
        )
        return rows.astype(float) if is_numeric else rows

    def to_bif(self) -> str:
        """The network in the Bayesian Interchange Format. Names are respelt as plain words, and
        variables and states keep their order."""
        return exports.bif(self._fitted())

    def to_dot(self) -> str:
        """The graph for Graphviz. An edge is labelled with its confidence, and dashed if its
        direction is undecided or unsure."""
        return exports.dot(self._fitted())

    def to_networkx(self) -> Any:
        """A ``DiGraph``. Nodes have ``states``; edges have ``strength``, ``reversible``,
        ``direction`` and, after resamples, ``confidence`` and ``direction_confidence``."""
        return exports.networkx_graph(self._fitted())

    def _fitted(self) -> Network:
        check_is_fitted(self)
        return self._network

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_network")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _of_partition(
    measure: Callable[[Table], np.ndarray], columns: Sequence[Column], frame: Any
) -> np.ndarray:
    return measure(Source(frame).read_as(columns))
