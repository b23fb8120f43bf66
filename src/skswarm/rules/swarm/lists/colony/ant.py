"""An ant's rule list on a sample, and the upkeep of it that is the same for every objective.

A rule has sums over its rows, which add up. The first of them count its rows by class; a numeric
target has one class, and then further moments.
"""

from typing import Any, NamedTuple

import numpy as np

from skswarm.core.data.blocks import Block
from skswarm.core.jit.bits import WORD, signed, span
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.rules.index.terms import (
    COLUMN,
    Graph,
    bitsets_of,
    copy_term,
    restrict,
    rule_price,
    rule_trend,
)

# Rules live in slots. These hold the rule being revised, and a change to it that is on trial.
DRAFT, TRIAL, N_SCRATCH_SLOTS = map(signed, range(3))
NONE = signed(-1)  # in place of a row, a column or a position
# Entries of Ant.counters.
N_RULES, N_CONDITIONS, N_EVALS = range(3)
# Rows of Ant.by_class: two for sums, the counts that the trial rule is taken to have, and how
# readily each class seeds a rule.
TAKEN, KEPT, AIM, FAVOUR = range(4)


class Limits(NamedTuple):
    max_rules: int  # with the default
    max_conditions: int
    max_rule_length: int
    min_samples_rule: float
    n_fixed: int  # rules at the top of the list that the search leaves alone


class Problem(NamedTuple):
    """All that ants share; they only read it."""

    codes: np.ndarray  # [column, row]
    class_words: np.ndarray
    cumulative_bitsets: np.ndarray  # [place, word]
    graph: Graph
    objective: Any
    limits: Limits

    @staticmethod
    def of(block: Block, graph: Graph, objective: Any, limits: Limits) -> "Problem":
        bitsets = bitsets_of(graph, block.codes)
        return Problem(block.codes, block.class_words, bitsets, graph, objective, limits)


class Ant(NamedTuple):
    """One ant's list, with the default rule last, and its working space."""

    terms: np.ndarray  # [slot, term, field]
    length: np.ndarray  # [slot]
    cover: np.ndarray  # [slot, word]
    price: np.ndarray  # [slot]
    trend: np.ndarray  # [slot]
    counts: np.ndarray  # [slot, sum]: over the rows that the rule decides
    cost: np.ndarray  # [slot]: of those sums; NaN until the objective has priced a change
    order: np.ndarray  # [position]: the list's slots, and then the free ones
    overlap: np.ndarray  # [scratch slot, position, sum]: covered rows, by who decides them now
    counters: np.ndarray
    stream: np.ndarray
    words: np.ndarray  # [word]
    word_indices: np.ndarray  # [word]
    by_class: np.ndarray  # [4, class]
    rows: np.ndarray  # [row]
    true_gains: np.ndarray  # [row]
    gains: np.ndarray  # [row]
    histogram: np.ndarray  # [bin]
    spare_terms: np.ndarray  # [2, field]
    space: Any = None  # what else a search for another objective needs


def new_ant(
    problem: Problem, rule_shape: tuple[int, ...], stream: np.ndarray, n_sums: int = 0
) -> Ant:
    """Without ``n_sums``, there is one for each class."""
    n_words, n_classes = problem.cumulative_bitsets.shape[1], len(problem.class_words) - 1
    n_positions = problem.limits.max_rules + 1
    n_slots = n_positions + N_SCRATCH_SLOTS
    return Ant(
        terms=np.zeros((n_slots, *rule_shape), np.int32),
        length=np.zeros(n_slots, np.int64),
        cover=np.zeros((n_slots, n_words), np.uint64),
        price=np.zeros(n_slots),
        trend=np.zeros(n_slots, np.int64),
        counts=np.zeros((n_slots, n_sums or n_classes)),
        cost=np.zeros(n_slots),
        order=np.arange(N_SCRATCH_SLOTS, n_slots),
        overlap=np.zeros((N_SCRATCH_SLOTS, n_positions, n_sums or n_classes)),
        counters=np.zeros(16, np.int64),  # wider than a cache line, which cores would fight over
        stream=stream,
        words=np.zeros(n_words, np.uint64),
        word_indices=np.zeros(n_words, np.uint32),
        by_class=np.ones((4, n_classes)),
        rows=np.zeros(n_words * WORD, np.uint32),
        true_gains=np.zeros(n_words * WORD, np.int64),
        gains=np.zeros(n_words * WORD, np.int64),
        histogram=np.zeros(problem.graph.n_bins.max() + 1, np.int64),
        spare_terms=np.zeros((2, rule_shape[1]), np.int32),
    )


@kernel
def find_cover(problem: Problem, ant: Ant, slot: int) -> None:
    """Bring a slot's cover, price and trend up to date with its terms."""
    graph, cover, length = problem.graph, ant.cover[slot], ant.length[slot]
    everyone = problem.cumulative_bitsets[graph.n_bins[0] + 1]
    for word in span(0, len(cover)):
        cover[word] = everyone[word]
    for i in range(length):
        term = ant.terms[slot, i]
        column = term[COLUMN]
        restrict(cover, term, problem.cumulative_bitsets, graph.first[column], graph.n_bins[column])
    ant.price[slot] = rule_price(graph, ant.terms[slot], length)
    ant.trend[slot] = rule_trend(graph, ant.terms[slot], length)


@inline_kernel
def copy_terms(ant: Ant, source: int, target: int) -> None:
    ant.length[target] = ant.length[source]
    for i in range(ant.length[source]):
        copy_term(ant.terms[source, i], ant.terms[target, i])


@kernel
def copy_rule(ant: Ant, source: int, target: int) -> None:
    copy_terms(ant, source, target)
    ant.price[target], ant.trend[target] = ant.price[source], ant.trend[source]
    old, new = ant.cover[source], ant.cover[target]
    for word in span(0, len(old)):
        new[word] = old[word]
    if source < N_SCRATCH_SLOTS and target < N_SCRATCH_SLOTS:
        for position in span(0, ant.counters[N_RULES]):
            for k in span(0, ant.overlap.shape[2]):
                ant.overlap[target, position, k] = ant.overlap[source, position, k]


@inline_kernel
def add_scaled(total: np.ndarray, base: np.ndarray, part: np.ndarray, scale: float) -> None:
    for k in span(0, len(total)):
        total[k] = base[k] + scale * part[k]


@inline_kernel
def clear(sums: np.ndarray) -> None:
    for k in span(0, len(sums)):
        sums[k] = 0


@inline_kernel
def sum_taken(ant: Ant, slot: int, position: int, sums: np.ndarray) -> None:
    """The sums over the rows that a scratch rule would decide at a position."""
    clear(sums)
    for later in range(position, ant.counters[N_RULES]):
        add_scaled(sums, sums, ant.overlap[slot, later], 1.0)


@inline_kernel
def take_out(ant: Ant, position: int) -> None:
    """Make a rule of the list the draft. Its rows are not yet passed on."""
    copy_rule(ant, ant.order[position], DRAFT)
    _unlist(ant, position)


@inline_kernel
def put_in(ant: Ant, position: int, n_fixed: int) -> None:
    """Put the evaluated draft into the list, and drop any rule that it leaves without rows."""
    n_rules = ant.counters[N_RULES]
    slot = ant.order[n_rules]
    copy_rule(ant, DRAFT, slot)
    sum_taken(ant, DRAFT, position, ant.counts[slot])
    ant.cost[slot] = np.nan
    pass_rows(ant, position, -1.0)
    for later in range(n_rules, position, -1):
        ant.order[later] = ant.order[later - 1]
    ant.order[position] = slot
    ant.counters[N_RULES] += 1
    ant.counters[N_CONDITIONS] += ant.length[slot]
    for later in range(n_rules - 1, max(position, n_fixed - 1), -1):
        if not _has_rows(ant, ant.counts[ant.order[later]]):
            _unlist(ant, later)


@inline_kernel
def pass_rows(ant: Ant, start: int, sign: float) -> None:
    """Give the draft's rows to the rules from ``start`` on, or with sign -1 take them away."""
    for position in range(start, ant.counters[N_RULES]):
        rule, moved = ant.order[position], ant.overlap[DRAFT, position]
        if _has_rows(ant, moved):
            add_scaled(ant.counts[rule], ant.counts[rule], moved, sign)
            ant.cost[rule] = np.nan


@inline_kernel
def _has_rows(ant: Ant, sums: np.ndarray) -> bool:
    n_rows = 0.0
    for k in span(0, ant.by_class.shape[1]):
        n_rows += sums[k]
    return n_rows != 0


@inline_kernel
def _unlist(ant: Ant, position: int) -> None:
    slot = ant.order[position]
    ant.counters[N_RULES] -= 1
    ant.counters[N_CONDITIONS] -= ant.length[slot]
    for later in range(position, ant.counters[N_RULES]):
        ant.order[later] = ant.order[later + 1]
    ant.order[ant.counters[N_RULES]] = slot
