"""Local search against the whole table, for a list that was found on a sample of it.

It asks only for the sums of batches of candidate lists, in few rounds.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from skswarm.core.progress import Monitor
from skswarm.rules.index.counting import Batch
from skswarm.rules.index.terms import ABOVE, Antecedent, Graph, pack_terms, rule_price, rule_trend
from skswarm.rules.swarm.lists.colony.ant import Limits

# Each round reads the whole table. A threshold is tried so many bins away.
_MAX_ROUNDS = 8
_SHIFTS = (-6, -2, -1, 1, 2, 6)
# Batches stay small enough that Ctrl-C and the time limit are felt.
_MAX_BATCH_RULES = 2**14
_MAX_BATCH_COUNTS = 2**21

# A rule's position, and the antecedents that replace it.
Edit = tuple[int, tuple[Antecedent, ...]]


@dataclass
class BatchObjective:
    """What lists cost on the whole table, from ``width`` sums for each rule.

    ``fill_costs`` gets a batch and its rules' prices and trends, and writes its lists' costs.
    """

    graph: Graph
    width: int
    sums: Callable[[Batch], np.ndarray]
    fill_costs: Callable[[Batch, np.ndarray, np.ndarray], None]

    def __post_init__(self) -> None:
        self._price_and_trend = cache(partial(_price_and_trend, self.graph))

    def costs(self, lists: Sequence[Sequence[Antecedent]], monitor: Monitor) -> np.ndarray:
        """Those that the monitor leaves no time for cost infinity."""
        n_rules = min(_MAX_BATCH_RULES, _MAX_BATCH_COUNTS // self.width)
        size, found = max(1, n_rules // (len(lists[0]) + 1)), np.full(len(lists), np.inf)
        for start in range(0, len(lists), size):
            if monitor.out_of_time:
                break
            batch = lists[start : start + size]
            rules = [self._price_and_trend(rule) for each in batch for rule in (*each, ())]
            self.fill_costs(Batch.of(batch), np.array(rules), found[start:])
            monitor.n_evals += len(batch)
        return found


def _price_and_trend(graph: Graph, antecedent: Antecedent) -> tuple[float, int]:
    terms = pack_terms(antecedent)
    return rule_price(graph, terms, len(terms)), rule_trend(graph, terms, len(terms))


def descend(
    objective: BatchObjective, n_fixed: int, antecedents: list[Antecedent], monitor: Monitor
) -> list[Antecedent]:
    """Shift thresholds, and drop conditions and rules, while that pays."""

    def costs(edit_sets: Sequence[Sequence[Edit]]) -> np.ndarray:
        return objective.costs([_edited(antecedents, edits) for edits in edit_sets], monitor)

    for _ in range(_MAX_ROUNDS):
        edits = list(_edits(objective.graph, antecedents, n_fixed))
        present, *edited = costs([[], *([edit] for edit in edits)])
        best_of_rule: dict[int, tuple[Antecedent, ...]] = {}
        for index in np.argsort(edited, kind="stable"):
            if edited[index] < present - 1e-6:
                best_of_rule.setdefault(*edits[index])
        if not best_of_rule:
            break
        # Edits that help alone may clash, so take as many of the best as help together.
        ranked = list(best_of_rule.items())
        prefixes = [ranked[: count + 1] for count in range(len(ranked))]
        antecedents = _edited(antecedents, prefixes[costs(prefixes).argmin() if ranked[1:] else 0])
    if monitor.out_of_time:
        monitor.stop_reason = "max_time"
    return antecedents


def without_small_rules(
    objective: BatchObjective, limits: Limits, n_classes: int, antecedents: list[Antecedent]
) -> tuple[list[Antecedent], np.ndarray]:
    """The final list and its sums. A sample or a starting list can leave a rule too few rows."""
    return each_without_small_rules(objective, limits, n_classes, [antecedents])[0]


def each_without_small_rules(
    objective: BatchObjective, limits: Limits, n_classes: int, lists: Sequence[list[Antecedent]]
) -> list[tuple[list[Antecedent], np.ndarray]]:
    """The same for several lists, which share the rounds."""
    pending, done = dict(enumerate(lists)), {}
    while pending:
        batch = Batch.of(list(pending.values()))
        all_sums = np.split(objective.sums(batch), batch.list_starts[1:-1])
        for (index, antecedents), sums in zip(list(pending.items()), all_sums, strict=True):
            sizes = sums[limits.n_fixed : -1, :n_classes].sum(axis=1)
            if len(small := np.flatnonzero(sizes < limits.min_samples_rule)):
                pending[index] = _edited(antecedents, [(limits.n_fixed + small[0], ())])
            elif len(sizes) and not sums[-1, :n_classes].any():  # The last rule is the default.
                pending[index] = antecedents[:-1]
            else:
                done[index] = pending.pop(index), sums
    return [done[index] for index in range(len(lists))]


def _edits(graph: Graph, antecedents: Sequence[Antecedent], n_fixed: int) -> Iterator[Edit]:
    for position, rule in list(enumerate(antecedents))[n_fixed:]:
        yield position, ()
        for index, (column, operator, _, cut, *_) in enumerate(rule):
            before, after = rule[:index], rule[index + 1 :]
            if len(rule) > 1:
                yield position, ((*before, *after),)
            is_threshold = operator <= ABOVE and graph.ordered[column]
            for moved in (cut + shift for shift in _SHIFTS if is_threshold):
                vertex = 2 * (graph.first[column] + moved) + operator
                if 0 <= moved < graph.n_bins[column] - 1 and graph.allowed[vertex]:
                    yield position, ((*before, (column, operator, 1, moved), *after),)


def _edited(antecedents: Sequence[Antecedent], edits: Sequence[Edit]) -> list[Antecedent]:
    rules = list(antecedents)
    for position, replacement in sorted(edits, reverse=True):
        rules[position : position + 1] = replacement
    return rules
