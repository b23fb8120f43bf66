"""An exhaustive search for association rules, from the definitions in docs/associations.md.

It counts by matrix products and tests with SciPy. Of the library it uses only the cuts of numeric
columns, so that both searches have the same intervals to choose from.
"""

from collections import Counter
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import gammaln
from scipy.stats import hypergeom

from skswarm.core.data.binning import fit_bins
from skswarm.core.data.frames import as_table


class Found(NamedTuple):
    leverage: int  # times the square of the number of rows
    n_antecedent: int
    items: tuple[int, ...]  # the consequent last
    name: tuple


class Reference:
    def __init__(self, X: pd.DataFrame, max_len: int, max_bins: int, alpha: float) -> None:
        self.columns, self.names, masks = zip(*_items(X, max_bins), strict=True)
        self.masks, self.max_len = np.array(masks).T, max_len
        sets = [1] + [0] * max_len
        for size in Counter(self.columns).values():
            sets = [1] + [sets[k] + size * sets[k - 1] for k in range(1, max_len + 1)]
        self.n_rules = {k: k * sets[k] for k in range(2, max_len + 1) if sets[k]}
        self.critical = {k: alpha / len(self.n_rules) / n for k, n in self.n_rules.items()}

    def sound(self, floor: float) -> list[Found]:
        """The non-redundant rules with at least this leverage, the best first."""
        blocks = list(self._candidates(floor))
        leverage, n_left, items, tests = (np.concatenate(b) for b in zip(*blocks, strict=True))
        best: dict[tuple, Found] = {}
        for i in np.lexsort([n_left, (items >= 0).sum(axis=1), -leverage]):
            rule = tuple(items[i][items[i] >= 0].tolist())
            if (name := rule_name([self.names[item] for item in rule])) in best:
                continue
            if tests[i] or self._p_value(rule) <= self.critical[len(rule)]:
                best[name] = Found(int(leverage[i]), int(n_left[i]), rule, name)
        return list(best.values())

    def varied(self, rules: list[Found], n_rules: int, max_overlap: float) -> list[Found]:
        kept: list[tuple[Found, set, np.ndarray]] = []
        for rule in rules:
            rows = self.masks[:, rule.items].all(axis=1)
            columns = {self.columns[item] for item in rule.items}
            restates = max_overlap < 1 and any(
                len(columns) == 2 and (columns, rule.leverage) == (theirs, other.leverage)
                for other, theirs, _ in kept
            )
            if not restates and not any(
                columns & theirs and (rows & other).sum() > max_overlap * (rows | other).sum()
                for _, theirs, other in kept
            ):
                kept.append((rule, columns, rows))
                if len(kept) == n_rules:
                    break
        return [rule for rule, _, _ in kept]

    def _candidates(self, floor: float):
        """For each antecedent but its last item, all last items and consequents at once."""
        n, cells = len(self.masks), self.masks.astype(np.float32)
        column = pd.factorize(np.array(self.columns))[0]
        f = gammaln(np.arange(n + 1) + 1.0)

        def count(prefix):
            rows = cells[self.masks[:, prefix].all(axis=1)]
            return len(rows), (rows.T @ rows).astype(np.int32)

        kept_count = cache(count)
        totals = self.masks.sum(axis=0)
        for length in self.critical:
            for prefix in combinations(range(len(column)), length - 2):
                used = column[list(prefix)]
                if len(set(used)) < len(prefix):
                    continue
                if self.masks[:, prefix].all(axis=1).sum() < max(1, floor * n):
                    continue
                whole = _, pairs = count(prefix)
                leverage = pairs * np.int64(n) - np.outer(pairs.diagonal(), totals)
                i, j = np.nonzero(leverage >= max(1, floor * n * n))
                fit = (column[i] != column[j]) & (i > max(prefix, default=-1))
                fit &= ~np.isin(column[i], used) & ~np.isin(column[j], used)
                i, j = i[fit], j[fit]
                size, hits = pairs[i, i].astype(np.int64), pairs[i, j].astype(np.int64)
                fit, sure = np.ones((2, len(i)), bool)
                for subset in (s for k in range(length - 1) for s in combinations(prefix, k)):
                    rows, own = whole if subset == prefix else kept_count(subset)
                    shorter = [(rows, own[j, j])]
                    shorter += [(own[i, i], own[i, j])] if subset != prefix else []
                    for m, k in shorter:
                        # The tail is at least its first term, and at most n of them.
                        first = f[k] + f[m - k] + f[size] + f[m - size] - f[m] - f[hits]
                        first -= f[k - hits] + f[size - hits] + f[m - k - size + hits]
                        margin = np.log(self.critical[length]) - first
                        fit &= (hits * m > size * k) & (margin >= 0)
                        sure &= margin >= np.log(n)
                items = np.full((fit.sum(), self.max_len), -1, np.int32)
                items[:, : length - 2] = prefix
                items[:, length - 2], items[:, length - 1] = i[fit], j[fit]
                yield leverage[i, j][fit], size[fit], items, sure[fit]

    def _p_value(self, rule: tuple[int, ...]) -> float:
        *antecedent, consequent = rule
        subsets = [s for k in range(len(rule)) for s in combinations(antecedent, k)]
        rows = np.array([self.masks[:, subset].all(axis=1) for subset in subsets])
        sizes, hits = rows.sum(axis=1), (rows & self.masks[:, consequent]).sum(axis=1)
        return hypergeom.sf(hits[-1] - 1, sizes[:-1], hits[:-1], sizes[-1]).max()


def rule_name(names: list[str]) -> tuple:
    """What is left of a rule without its intervals' bounds, and of a pair without its direction."""
    return frozenset(names), names[-1] if len(names) > 2 else None


def _items(X: pd.DataFrame, max_bins: int):
    """Each item's column, name and rows."""
    table = as_table(X)
    for column, cells in zip(table.columns, table.arrays, strict=True):
        name, values = column.name, X[column.name]
        if (X.dtypes == "bool").all():
            yield name, name, values.to_numpy()
            continue
        if values.isna().any():
            yield name, f"{name} missing", values.isna().to_numpy()
        if column.kind == "nominal":
            for value in values.dropna().unique():
                yield name, f"{name}={value}", (values == value).to_numpy()
        else:
            edges = [-np.inf, *fit_bins(column, cells, None, max_bins).edges, np.inf]
            for low, high in combinations(edges, 2):
                yield name, name, (cells > low) & (cells <= high) & values.notna().to_numpy()
