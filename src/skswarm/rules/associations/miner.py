"""The association rule miner."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import Tags

from skswarm.core.data.binning import BLOCK_ROWS
from skswarm.core.data.duplicates import find_copies
from skswarm.core.data.table import Table
from skswarm.core.data.validation import training_table
from skswarm.core.fitting import unfitted_on_failure
from skswarm.core.jit.random import root_seed
from skswarm.core.jit.threads import thread_map
from skswarm.core.parameters import (
    PROPER_SHARE,
    SEARCH_PARAMETERS,
    SHARE,
    check_parameters,
    of_type,
    one_of,
    optional,
    whole,
)
from skswarm.core.search import SearchEstimator, leave_record
from skswarm.optimize import MaxMin
from skswarm.rules.associations.ants import LENGTH, Limits
from skswarm.rules.associations.archive import Archive
from skswarm.rules.associations.baskets import (
    Baskets,
    listed_baskets,
    sparse_baskets,
    table_baskets,
)
from skswarm.rules.associations.cells import is_padded, lists_items
from skswarm.rules.associations.items import MAX_ITEMS, ItemIndex, Items
from skswarm.rules.associations.model import Association, AssociationRules, Rows, holds
from skswarm.rules.associations.search import run_colony
from skswarm.rules.associations.significance import critical_values, largest_p_value
from skswarm.rules.model.notebook import ShowsRules

MAX_RULES = 1000
MAX_LEN = 8
MAX_SAMPLE_ROWS = BLOCK_ROWS
# The sequence miner takes these too.
MINER_PARAMETERS = {
    "max_rules": whole(1, MAX_RULES),
    **dict.fromkeys(("min_support", "min_confidence", "max_overlap"), SHARE),
    "significance": optional(PROPER_SHARE),
    **{name: allowed for name, allowed in SEARCH_PARAMETERS.items() if name != "n_particles"},
}


@dataclass(kw_only=True, eq=False, repr=False)
class AssociationRuleMiner(ShowsRules, SearchEstimator):
    """A small, varied set of strong association rules, found by an ant colony with local search.

    It reads a table, whose intervals it finds, or baskets. Rules have one item as their
    consequent, and are ranked by leverage or lift. Each must be significantly more confident than
    every shorter rule that it contains, by Fisher's exact test, at a level that is divided among
    all the rules that could have been found. That is the direct adjustment of Webb (2007,
    "Discovering significant patterns"), with an equal share for each length. Rows that are copies
    of one another count once in the test. The search is no published one.

    Parameters
    ----------
    max_rules : int, default=20
        The most rules to keep, up to 1,000.
    max_len : int, default=4
        The most items in a rule, the consequent included, as in mlxtend. From 2 to 8.
    min_support, min_confidence : float, default=0
        The least share of all rows in which a rule holds, and of its antecedent's rows.
    significance : float or None, default=0.01
        The greatest chance that any rule is a chance finding. None turns the test off: a rule
        need only be more confident than the shorter ones.
    max_overlap : float, default=0.5
        Skip a rule that shares a column (in baskets, an item) with a stronger, kept rule, if the
        Jaccard index of their rows is above this. Below 1, a kept pair's contrapositive is skipped
        too. At 1, the rules are simply the strongest.
    consequent : str or int, optional
        Hold every rule to this column, to a condition such as ``"age > 60"``, or to this item.
    rank_by : "leverage" or "lift", default="leverage"
        Leverage favours rules that hold in many rows, and lift those of rare items.
    max_bins : int, default=32
        The bins of a numeric, date or ordinal column. An interval is any run of them.
    layout : "auto", "table", "baskets" or "one-hot", default="auto"
        "auto" reads lists of items as baskets, and a sparse matrix or a table of only truth values
        as one-hot baskets, in which absence is no item. It also knows baskets that are padded
        with blanks, or each written in one cell.
    categorical_features : list of str, int or bool, optional
        The numeric columns that hold codes.
    n_ants, max_iter : int, default=8 and 60
        Each ant makes 12 tours in an iteration.
    max_time : float, optional
        Stop after so many seconds.
    evaporation : float, default=0.2
        The share of the trail that an iteration renews. At 0, no item attracts ants.
    local_evaporation : float, default=0.8
        The share of a partial rule's trail that an ant wears away by building it.
    callback : callable, optional
        Gets a ``Progress`` after each iteration, and stops the search by returning True.
    random_state, n_jobs, verbose
        One seed gives one result on any number of threads.

    Attributes
    ----------
    rules_ : AssociationRules
        Prints as text, and has ``to_frame()`` and ``matches(X)``.
    n_candidates_, critical_values_ : ndarray
        For rules of 2, 3, … ``max_len`` items: how many there are, and the p-value to reach.
    history_ : ndarray
        The summed leverage or lift of the chosen rules after each iteration.
    pheromone_ : ndarray of shape (2, n_columns or n_items)
        The highest level on each column's items: as the consequent, and in the antecedent.
    n_evals_, n_iter_, stop_reason_
        The rules that were counted, the iterations, and what ended them.

    Examples
    --------
    >>> from skswarm.rules import AssociationRuleMiner
    >>> baskets = [["tea", "milk"]] * 30 + [["milk", "bread"]] * 10 + [["bread"], ["jam"]] * 20
    >>> rule = AssociationRuleMiner(random_state=0).fit(baskets).rules_[0]
    >>> str(rule), rule.confidence, rule.lift
    ('tea => milk', 1.0, 2.0)
    """

    _PARAMETERS: ClassVar = {
        "max_len": whole(2, MAX_LEN),
        "local_evaporation": SHARE,
        "consequent": optional(of_type("a column, a condition or an item", str, Integral)),
        "rank_by": one_of("leverage", "lift"),
        "max_bins": whole(2, 255),
        "layout": one_of("auto", "table", "baskets", "one-hot"),
        **MINER_PARAMETERS,
    }

    max_rules: int = 20
    max_len: int = 4
    min_support: float = 0.0
    min_confidence: float = 0.0
    significance: float | None = 0.01
    max_overlap: float = 0.5
    consequent: str | int | None = None
    rank_by: str = "leverage"
    max_bins: int = 32
    layout: str = "auto"
    categorical_features: Any = None
    n_ants: int = 8
    max_iter: int = 60
    evaporation: float = 0.2
    local_evaporation: float = 0.8

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    @unfitted_on_failure
    def fit(self, X: Any, y: None = None) -> Self:
        """Find rules in a table, a list of baskets, a one-hot table or a sparse matrix."""
        check_parameters(self, self._PARAMETERS)
        monitor = self._monitor()
        seed, data, max_len = root_seed(self.random_state), self._read(X), int(self.max_len)
        originals = self._originals(data)
        tested = data if isinstance(originals, slice) else data.take(originals)
        items = Items.of(
            tested,
            self.consequent,
            int(self.max_bins),
            self._min_rows(tested),
            max_len,
            self.significance,
        )
        self.n_candidates_ = items.n_candidates
        self.critical_values_ = critical_values(self.n_candidates_, self.significance)

        sample, n_wanted = tested, int(self.max_rules)
        if len(tested) > MAX_SAMPLE_ROWS:
            rows = np.random.default_rng(seed).choice(len(tested), MAX_SAMPLE_ROWS, replace=False)
            # All rows may rank the rules otherwise, or fail some.
            sample, n_wanted = tested.take(np.sort(rows)), 2 * n_wanted
        index = items.index(sample)
        limits = Limits(
            min_rows=self._min_rows(sample),
            min_confidence=float(self.min_confidence),
            is_held=items.held is not None,
            by_lift=self.rank_by == "lift",
            log_critical=np.log([1, 1, *self.critical_values_]),
        )
        archive = Archive(index, max_len, n_wanted, float(self.max_overlap), limits.by_lift)
        with thread_map(self.n_jobs) as map_:
            trail = run_colony(
                index,
                limits,
                archive,
                n_ants=self.n_ants,
                policy=MaxMin(self.evaporation),
                local_evaporation=self.local_evaporation,
                monitor=monitor,
                seed=seed,
                map_=map_,
            )

        counted = self._counted(data, originals, items, index, archive)
        rules = sorted(counted, key=lambda rule: -getattr(rule, self.rank_by))
        significance = None if self.significance is None else float(self.significance)
        is_baskets = isinstance(data, Baskets)
        self.rules_ = AssociationRules(
            tuple(rules[: self.max_rules]), len(data), is_baskets, significance, self.rank_by
        )
        self.pheromone_ = np.zeros((2, len(items.n_items)))
        np.maximum.at(self.pheromone_.T, index.column, trail.T)
        leave_record(self, monitor)
        self._warn_of_left_out(items.n_left_out, len(tested))
        return self

    def _read(self, X: Any) -> Rows:
        for name in ("n_features_in_", "feature_names_in_", "columns_"):
            self.__dict__.pop(name, None)
        if (baskets := listed_baskets(X, self.layout)) is not None:
            return _not_empty(baskets)
        if self.layout != "table" and (baskets := sparse_baskets(X)) is not None:
            self.n_features_in_ = len(baskets.items)
            if hasattr(X, "columns"):
                self.feature_names_in_ = np.array(baskets.items, object)
            return baskets
        table = training_table(self, X, self.categorical_features)
        if (baskets := table_baskets(table, self.layout)) is not None:
            return _not_empty(baskets)
        if self.layout == "auto" and is_padded(table):
            warnings.warn(
                "This is read as a table, though its rows look like baskets padded with blanks. "
                "To say which it is, set the layout to baskets or to table.",
                stacklevel=4,
            )
        # The command line, which passes a Table, has its own advice.
        if self.layout == "auto" and not isinstance(X, Table):
            for name in filter(partial(lists_items, table), table.names):
                warnings.warn(
                    f"The cells of {name!r} list items, but are read as categories. To read them "
                    "as baskets, pass that column alone.",
                    stacklevel=4,
                )
        return table

    def _originals(self, data: Rows) -> np.ndarray | slice:
        """The rows that are evidence: all but the copies."""
        if self.significance is None:
            return slice(None)
        copies = find_copies(data.folded() if isinstance(data, Baskets) else data)
        if copies is None:
            return slice(None)
        warnings.warn(
            f"{len(data) - len(copies.originals):,} of {len(data):,} rows repeat others beyond "
            "what chance explains. They count in support and confidence, but not as evidence.",
            stacklevel=4,
        )
        return copies.originals

    def _min_rows(self, data: Rows) -> int:
        return max(1, math.ceil(round(self.min_support * len(data), 6)))

    def _counted(
        self,
        data: Rows,
        originals: np.ndarray | slice,
        items: Items,
        index: ItemIndex,
        archive: Archive,
    ) -> Iterator[Association]:
        """The chosen rules in the columns' terms, counted on all rows and tested on originals."""
        for place in archive.chosen:
            last, *others = archive.rules[place, : archive.records[place, LENGTH]].tolist()
            *antecedent, consequent = (items.item(index, *i) for i in (*sorted(others), last))
            masks, goal = [holds(item, data) for item in antecedent], holds(consequent, data)
            left = np.logical_and.reduce(masks)
            counts = (int(np.count_nonzero(rows)) for rows in (left, goal, left & goal))
            n_left, n_right, n_both = counts
            p_value = largest_p_value([mask[originals] for mask in masks], goal[originals])
            if (
                p_value <= self.critical_values_[len(others) - 1]
                and n_both * len(data) > n_left * n_right
                and n_both >= self._min_rows(data)
                and n_both / n_left >= self.min_confidence
            ):
                yield Association(
                    tuple(antecedent), consequent, len(data), n_left, n_right, n_both, p_value
                )

    def _warn_of_left_out(self, n_rows: int, n_tested: int) -> None:
        """An item's support bounds the leverage of its rules, so rare ones are seldom a loss."""
        is_bound = len(self.rules_) == self.max_rules and self.rank_by == "leverage"
        least = self.rules_[-1].leverage if is_bound else 0
        if n_rows / n_tested > least:
            warnings.warn(
                f"The search took the {MAX_ITEMS:,} commonest items. Those left out are each in "
                f"{n_rows:,} {self.rules_.unit}s or fewer.",
                stacklevel=4,
            )


def _not_empty(baskets: Baskets) -> Baskets:
    if not baskets.items:
        raise ValueError("The baskets are empty: there is no item in any.")
    return baskets
