"""Saying in a few short rules what each cluster is.

``SwarmRuleClassifier`` learns to tell one cluster from all other rows. Its list is ordered, and a
rule means little without those above it, so the list is unfolded into rules that stand alone.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice, product
from operator import and_
from typing import Any

import numpy as np

from skswarm.core.data.frames import as_table
from skswarm.core.data.table import Table
from skswarm.core.jit.random import root_seed
from skswarm.metrics.clusters import clustered_table
from skswarm.report.maps.profiles import Profile, profiles, telling_columns
from skswarm.report.wording import count, percent
from skswarm.rules import RuleList, SwarmRuleClassifier
from skswarm.rules.model.conditions import Condition, format_conditions
from skswarm.rules.model.flags import by_threshold, by_value, flag_names

_MOST_RULES = 3
_MOST_CONDITIONS = 4
# In F1: what a condition, and what a further rule, must add.
_CONDITION_PRICE, _RULE_PRICE = 0.004, 0.01
# Rules must pass a share of the cluster that is so much above their share of the other rows.
_LEAST_CONTRAST = 0.1
_MOST_PATHS = 100
_MOST_SEARCHES, _FEW_MISTAKES = 3, 0.05
# The searches share these rows, so that many clusters take little longer than a few.
_ROWS_FOR_ALL, _FEWEST_ROWS, _MOST_ROWS = 60_000, 400, 4_000
_OPPOSITES: dict[str, Any] = {"<": ">=", "<=": ">", "==": "!=", "in": "not in"}
_OPPOSITES |= {"is missing": "is not missing"}
_OPPOSITES |= {opposite: operator for operator, opposite in _OPPOSITES.items()}

Conditions = tuple[Condition, ...]


@dataclass(frozen=True)
class ClusterRule:
    """``coverage`` is the share of the cluster's rows that pass; ``precision``, the reverse."""

    conditions: Conditions
    coverage: float
    precision: float

    @property
    def text(self) -> str:
        return format_conditions(self.conditions)

    def __str__(self) -> str:
        return f"{self.text}  # {_figures(self.coverage, self.precision)}"


@dataclass(frozen=True, repr=False)
class ClusterDescription:
    """Rules in any order. ``coverage`` and ``precision`` are those of rows that pass any rule.

    ``profile`` sets the cluster against the whole table, with its most telling column first.
    """

    cluster: int
    n_rows: int
    rules: tuple[ClusterRule, ...]
    coverage: float
    precision: float
    profile: Profile = ()

    def __repr__(self) -> str:
        head = f"Cluster {self.cluster}, {count(self.n_rows, 'row')}"
        traits = "".join(f"\n   - {trait}" for trait in self.profile)
        if not self.rules:
            return f"{head}: no short rule sets it apart from other rows{traits}"
        lines = "\n  OR ".join(map(str, self.rules))
        return f"{head}: {_figures(self.coverage, self.precision)}\n     {lines}{traits}"


def describe_clusters(
    X: Any,
    labels: Any,
    *,
    categorical_features: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = -1,
) -> list[ClusterDescription]:
    """Describe each cluster in the columns' own units: by a profile, and by a few short rules.

    The profile has up to five columns in which the cluster differs most from the whole table.
    There are up to three rules, of up to four conditions.

    Parameters
    ----------
    X : array, frame or table
    labels : array-like of int
        Each row's cluster, such as any clusterer's ``labels_``. Outliers, at -1, get no rules.
    categorical_features, random_state, n_jobs
        As in ``SwarmRuleClassifier``.

    Examples
    --------
    >>> X = [[age] for age in (*range(20, 30), *range(60, 75))]
    >>> [young, old] = describe_clusters(X, [0] * 10 + [1] * 15)
    >>> young.n_rows, young.coverage, young.precision, young.rules[0].text[:4]
    (10, 1.0, 1.0, 'x0 <')
    >>> print(young.profile[0])
    x0 is lower: median 24.5, against 62 overall
    """
    table, labels = clustered_table(as_table(X, categorical_features), labels)
    return describe(table, labels, np.unique(labels[labels >= 0]).tolist(), random_state, n_jobs)


def describe(
    table: Table,
    labels: np.ndarray,
    clusters: Sequence[int],
    random_state: Any,
    n_jobs: int | None,
    advance: Callable[[int, int], None] = lambda done, total: None,
) -> list[ClusterDescription]:
    n_rows = int(np.clip(_ROWS_FOR_ALL // max(1, len(clusters)), _FEWEST_ROWS, _MOST_ROWS))
    rng = np.random.default_rng(root_seed(random_state))
    learner = SwarmRuleClassifier(
        teacher=None,
        n_resamples=0,
        complexity=2,
        max_rules=_MOST_RULES + 2,
        max_rule_length=_MOST_CONDITIONS,
        n_ants=2,
        max_iter=10 if n_rows > _FEWEST_ROWS else 4,
        random_state=int(rng.integers(2**31)),
        n_jobs=n_jobs,
    )
    order, descriptions = rng.permutation(len(table)), []
    telling = telling_columns(table, labels, clusters)
    for (cluster, columns), profile in zip(
        telling.items(), profiles(table, labels, telling), strict=True
    ):
        found = _describe_one(cluster, learner, columns, labels == cluster, order, n_rows)
        descriptions.append(replace(found, profile=profile))
        advance(len(descriptions), len(clusters))
    return descriptions


def _describe_one(
    cluster: int,
    learner: SwarmRuleClassifier,
    table: Table,
    inside: np.ndarray,
    order: np.ndarray,
    n_rows: int,
) -> ClusterDescription:
    """Search on a sample: about the first ``n_rows`` of ``order``."""
    if inside.all():
        return _Choice(table, inside, []).description(cluster)
    # In proportion, but a small cluster gets enough rows to be seen.
    n_inside = int(np.clip(inside.mean(), 0.15, 0.85) * n_rows)
    members, others = order[inside[order]][:n_inside], order[~inside[order]]
    rows, unseen = np.r_[members, others[: n_rows - n_inside]], others[n_rows - n_inside :]
    paths: list[Conditions] = []
    for _ in range(_MOST_SEARCHES):
        learner.fit(table.take(rows), inside[rows])
        paths += islice(_paths(learner.rules_, table), _MOST_PATHS)
        found = _Choice(table, inside, paths).description(cluster)
        # A sample misses most of a small cluster's neighbours, so those let in by mistake join it.
        passes = np.zeros(len(table), bool)
        for rule in found.rules:
            passes |= reduce(and_, (condition.holds(table) for condition in rule.conditions))
        mistaken = passes[unseen]
        if mistaken.sum() <= _FEW_MISTAKES * found.n_rows:
            break
        rows, unseen = np.r_[rows, unseen[mistaken][: n_rows // 2]], unseen[~mistaken]
    if found.coverage - passes[~inside].mean() < _LEAST_CONTRAST:
        return _Choice(table, inside, []).description(cluster)
    return found


def _paths(rules: RuleList, table: Table) -> Iterator[Conditions]:
    """Each way in which a row can fail the rules against the cluster and pass one for it."""
    escapes: list[list[Condition]] = []
    numeric = {column.name for column in rules.columns if column.kind == "numeric"}
    flags = flag_names(table.select(numeric))  # A count may have passed for one in the sample.
    for rule in rules:
        tests = [by_threshold(test, numeric) for test in rule.conditions]
        if rules.classes[rule.consequent.prediction]:
            for escape in product(*escapes):
                yield tuple(dict.fromkeys(by_value(test, flags) for test in (*escape, *tests)))
        else:
            escapes.append([way for test in tests for way in _failures(test, table)])


def _failures(test: Condition, table: Table) -> Iterator[Condition]:
    opposite = replace(test, operator=_OPPOSITES[test.operator])
    if test.column.kind == "nominal" and opposite.operator in ("!=", "not in"):
        excluded = set(opposite.listed()[0])
        rest = tuple(value for value in test.column.categories if value not in excluded)
        if len(rest) == 1:
            opposite = Condition(test.column, "==", rest[0])
        elif 1 < len(rest) <= len(excluded):
            opposite = Condition(test.column, "in", rest)
    yield opposite
    if not test.tests_missing and table.missing(test.column.name).any():
        yield Condition(test.column, "is missing")


class _Choice:
    """Picks and shortens rules by the F1 of their union, on all rows. A set of rows is an int."""

    def __init__(self, table: Table, inside: np.ndarray, paths: Sequence[Conditions]) -> None:
        self._paths, self._inside = [path for path in paths if path], _as_set(inside)
        self._n_inside = int(inside.sum())
        self._passing = {c: _as_set(c.holds(table)) for c in {c for path in paths for c in path}}

    def description(self, cluster: int) -> ClusterDescription:
        rules: list[ClusterRule] = []
        covered = 0
        while self._paths and len(rules) < _MOST_RULES:
            candidates = (self._shortened(path, covered) for path in self._paths)
            best = max(candidates, key=lambda rule: self._worth(rule, covered))
            if self._worth(best, covered) < self._f1(covered) + _RULE_PRICE:
                break
            first = {c.column.name: i for i, c in reversed(list(enumerate(best)))}
            ordered = sorted(best, key=lambda c: (first[c.column.name], c.operator[0] != ">"))
            rules.append(ClusterRule(tuple(ordered), *self._shares(self._rows(best))))
            covered |= self._rows(best)
        return ClusterDescription(cluster, self._n_inside, tuple(rules), *self._shares(covered))

    def _shortened(self, rule: Conditions, covered: int) -> Conditions:
        while len(rule) > 1:
            shorter = max(
                (rule[:i] + rule[i + 1 :] for i in range(len(rule))),
                key=lambda candidate: self._worth(candidate, covered),
            )
            is_worse = self._worth(shorter, covered) < self._worth(rule, covered)
            if is_worse and len(rule) <= _MOST_CONDITIONS:
                break
            rule = shorter
        return rule

    def _rows(self, rule: Conditions) -> int:
        return reduce(and_, map(self._passing.__getitem__, rule))

    def _worth(self, rule: Conditions, covered: int) -> float:
        return self._f1(covered | self._rows(rule)) - _CONDITION_PRICE * len(rule)

    def _f1(self, rows: int) -> float:
        return 2 * (rows & self._inside).bit_count() / (rows.bit_count() + self._n_inside)

    def _shares(self, rows: int) -> tuple[float, float]:
        hits = (rows & self._inside).bit_count()
        return hits / self._n_inside, hits / max(1, rows.bit_count())


def _as_set(mask: np.ndarray) -> int:
    return int.from_bytes(np.packbits(mask).tobytes())


def _figures(coverage: float, precision: float) -> str:
    return f"coverage {percent(coverage)}, precision {percent(precision)}"
