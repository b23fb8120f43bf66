"""One list of rules that gives every row a cluster, and how far it agrees with the clustering."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from skswarm.core.data.frames import as_table
from skswarm.core.data.table import Table
from skswarm.core.jit.random import root_seed
from skswarm.evaluation.folds import shuffled_folds
from skswarm.evaluation.sample import Sample
from skswarm.metrics.clusters import clustered_table
from skswarm.report.wording import count, percent
from skswarm.rules import RuleList, SwarmRuleClassifier

_N_FOLDS = 5
# So many held-out rows give the agreement to within two points.
_ENOUGH_ROWS = 2_500
_COMPLEXITY = 2.0
_MOST_NAMED = 5
_POOR_AGREEMENT = 0.8


@dataclass(frozen=True, repr=False)
class ClusterAssignment:
    """Rules that predict the clusters. Printing it gives them, with their agreement.

    Attributes
    ----------
    rules : RuleList
        Learned from all rows but the outliers. It has ``predict`` and ``to_sql``.
    agreement : float
        The share of the held-out rows that got their own cluster, from rules that were learned in
        the same way without them. It is NaN if no row could be held out.
    cluster_agreement : dict
        The same share for each cluster that had such rows.
    n_held_out, n_outliers : int
    """

    rules: RuleList
    agreement: float
    cluster_agreement: dict[int, float]
    n_held_out: int
    n_outliers: int

    def sentences(self) -> list[str]:
        said = ["There are too few rows to measure the rules' agreement with the clusters."]
        if self.n_held_out:
            said = [
                f"The rules give {percent(self.agreement)} of rows their own cluster, measured "
                f"on {count(self.n_held_out, 'row')} held out from learning."
            ]
        shares = self.cluster_agreement
        if poor := sorted(
            (c for c in shares if shares[c] < _POOR_AGREEMENT), key=shares.__getitem__
        ):
            named = [f"cluster {c} ({percent(shares[c])})" for c in poor[:_MOST_NAMED]]
            more = f", and {len(poor) - len(named):,} more" * (len(poor) > len(named))
            said.append(f"They agree least on {', '.join(named)}{more}.")
        if self.n_outliers:
            outliers = count(self.n_outliers, "outlier")
            said.append(f"They give every row a cluster, so this leaves out the {outliers}.")
        return said

    def __repr__(self) -> str:
        return "\n".join([str(self.rules), *(f"# {sentence}" for sentence in self.sentences())])


def cluster_rules(
    X: Any,
    labels: Any,
    *,
    complexity: float = _COMPLEXITY,
    categorical_features: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = -1,
) -> ClusterAssignment:
    """Learn one ``RuleList`` that gives any row a cluster, and measure its agreement.

    The agreement is cross-validated in five folds, or as many of them as hold 2,500 rows.

    Parameters
    ----------
    X : array, frame or table
    labels : array-like of int
        Each row's cluster, such as any clusterer's ``labels_``. Outliers, at -1, are left out.
    complexity : float, default=2.0
        Higher allows a longer list, which follows the clusters' borders more closely.
    categorical_features, random_state, n_jobs
        As in ``SwarmRuleClassifier``.

    Examples
    --------
    >>> X = [[age] for age in (*range(20, 30), *range(60, 75))]
    >>> found = cluster_rules(X, [0] * 10 + [1] * 15)
    >>> found.agreement, found.rules.predict([[18], [80]]).tolist()
    (1.0, [0, 1])
    """
    table, labels = clustered_table(as_table(X, categorical_features), labels)
    return assign(table, labels, random_state, n_jobs, complexity=complexity)


def assign(
    table: Table,
    labels: np.ndarray,
    random_state: Any,
    n_jobs: int | None,
    advance: Callable[[int, int], None] = lambda done, total: None,
    complexity: float = _COMPLEXITY,
) -> ClusterAssignment:
    if not (placed := labels >= 0).any():
        raise ValueError("Every row is an outlier, so there is no cluster to give rules for.")
    clusters, codes = np.unique(labels[placed], return_inverse=True)
    sample = Sample(table.take(placed), codes, clusters.astype(np.int64)).with_copies()
    seed = int(np.random.default_rng(root_seed(random_state)).integers(2**31))
    learner = SwarmRuleClassifier(
        complexity=complexity, teacher=None, n_resamples=0, random_state=seed, n_jobs=n_jobs
    )
    folds = [
        (fold.training, fold.test)
        for fold in shuffled_folds(sample, _N_FOLDS, seed)
        if fold.training.any() and fold.test.any()
    ][: -(-_ENOUGH_ROWS * _N_FOLDS // len(sample))]
    held_out, agreeing = np.zeros((2, len(clusters)), int)
    for done, (training, test) in enumerate(folds):
        advance(done, len(folds) + 1)
        seen, unseen = sample.take(training), sample.take(test)
        agrees = learner.fit(seen.X, seen.labels).rules_.predict(unseen.X) == unseen.labels
        held_out += np.bincount(unseen.y, minlength=len(clusters))
        agreeing += np.bincount(unseen.y[agrees], minlength=len(clusters))
    advance(len(folds), len(folds) + 1)
    return ClusterAssignment(
        learner.fit(sample.X, sample.labels).rules_.with_target("cluster"),
        float(agreeing.sum() / held_out.sum()) if folds else np.nan,
        {int(c): float(k / n) for c, k, n in zip(clusters, agreeing, held_out, strict=True) if n},
        int(held_out.sum()),
        int((~placed).sum()),
    )
