"""An ant's rule list on a block of rows: lifting a rule out, and finding where one fits best."""

from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from skswarm.core.jit.bits import WORD, popcount, signed, span
from skswarm.core.jit.compiling import inner_inline_kernel, inner_kernel, kernel
from skswarm.core.jit.random import uniform
from skswarm.rules.index.terms import (
    COLUMN,
    Graph,
    copy_term,
    restrict,
    rule_price,
    rule_trend,
)
from skswarm.rules.swarm.lists.classes.objective import (
    Limits,
    Objective,
    breaks_bounds,
    breaks_order,
    positive_rate,
    rule_cost,
    rule_size,
)

# Rules live in slots. These hold the rule being revised, and a change to it that is on trial.
DRAFT, TRIAL, N_SCRATCH_SLOTS = map(signed, range(3))
NONE = signed(-1)  # in place of a row, a column or a position
# Entries of Ant.tally.
N_RULES, N_CONDITIONS, N_EVALS = range(3)
# Rows of Ant.by_class: two for sums, the counts that the trial rule is taken to have, and how
# readily each class seeds a rule.
TAKEN, KEPT, AIM, FAVOUR = range(4)


AnyObjective = TypeVar("AnyObjective")


class Problem(NamedTuple, Generic[AnyObjective]):
    """All that ants share; they only read it."""

    codes: np.ndarray  # [column, row]
    class_words: np.ndarray
    below: np.ndarray  # [place, word]: see index_rows
    graph: Graph
    objective: AnyObjective
    limits: Limits


class Ant(NamedTuple):
    """One ant's list, with the default rule last, and its working space."""

    terms: np.ndarray  # [slot, term, field]
    length: np.ndarray  # [slot]
    cover: np.ndarray  # [slot, word]
    price: np.ndarray  # [slot]
    trend: np.ndarray  # [slot]
    counts: np.ndarray  # [slot, class]: the rows that the rule decides
    cost: np.ndarray  # [slot]: rule_cost of those counts
    order: np.ndarray  # [position]: the list's slots, and then the free ones
    overlap: np.ndarray  # [scratch slot, position, class]: covered rows, by who decides them now
    tally: np.ndarray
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


def new_ant(problem: Problem, rule_shape: tuple[int, ...], stream: np.ndarray) -> Ant:
    n_words, n_classes = problem.below.shape[1], len(problem.class_words) - 1
    n_positions = problem.limits.max_rules + 1
    n_slots = n_positions + N_SCRATCH_SLOTS
    return Ant(
        terms=np.zeros((n_slots, *rule_shape), np.int32),
        length=np.zeros(n_slots, np.int64),
        cover=np.zeros((n_slots, n_words), np.uint64),
        price=np.zeros(n_slots),
        trend=np.zeros(n_slots, np.int64),
        counts=np.zeros((n_slots, n_classes)),
        cost=np.zeros(n_slots),
        order=np.arange(N_SCRATCH_SLOTS, n_slots),
        overlap=np.zeros((N_SCRATCH_SLOTS, n_positions, n_classes)),
        tally=np.zeros(16, np.int64),  # wider than a cache line, which cores would fight over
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
    everyone = problem.below[graph.n_bins[0] + 1]
    for word in span(0, len(cover)):
        cover[word] = everyone[word]
    for i in range(length):
        term = ant.terms[slot, i]
        column = term[COLUMN]
        restrict(cover, term, problem.below, graph.first[column], graph.n_bins[column])
    ant.price[slot] = rule_price(graph, ant.terms[slot], length)
    ant.trend[slot] = rule_trend(graph, ant.terms[slot], length)


@inner_inline_kernel
def copy_terms(ant: Ant, source: int, target: int) -> None:
    ant.length[target] = ant.length[source]
    for i in range(ant.length[source]):
        copy_term(ant.terms[source, i], ant.terms[target, i])


@inner_kernel
def copy_rule(ant: Ant, source: int, target: int) -> None:
    copy_terms(ant, source, target)
    ant.price[target], ant.trend[target] = ant.price[source], ant.trend[source]
    old, new = ant.cover[source], ant.cover[target]
    for word in span(0, len(old)):
        new[word] = old[word]
    if source < N_SCRATCH_SLOTS and target < N_SCRATCH_SLOTS:
        for position in span(0, ant.tally[N_RULES]):
            for k in span(0, ant.overlap.shape[2]):
                ant.overlap[target, position, k] = ant.overlap[source, position, k]


@inner_kernel
def count_overlap(class_words: np.ndarray, ant: Ant, slot: int) -> None:
    """Count the rows that a scratch rule covers, by class and by the rule that decides them."""
    n_rules, overlap, left = ant.tally[N_RULES], ant.overlap[slot], ant.words
    cover = ant.cover[slot]
    for k in span(0, len(class_words) - 1):
        start, stop = class_words[k], class_words[k + np.uint64(1)]
        n_left = 0
        for word in span(start, stop):
            left[word] = cover[word]
            n_left += popcount(cover[word])
        for position in span(0, n_rules - 1):
            taken = 0
            if n_left:
                theirs = ant.cover[ant.order[position]]
                for word in span(start, stop):
                    taken += popcount(left[word] & theirs[word])
                    left[word] &= ~theirs[word]
            overlap[position, k] = taken
            n_left -= taken
        overlap[n_rules - 1, k] = n_left


@inner_kernel
def violations(objective: Objective, ant: Ant, inserted_at: int, slot: int) -> float:
    """The cost of broken monotonicity, were a scratch rule inserted; NONE inserts none."""
    if objective.violation_cost == 0:
        return 0.0
    broken, lowest, highest, taken_0, taken_1 = 0, np.inf, -np.inf, 0.0, 0.0
    last = ant.tally[N_RULES] - 1
    for position in range(last, min(objective.n_kept, last) - 1, -1):
        rule = ant.order[position]
        negatives, positives = ant.counts[rule, 0], ant.counts[rule, 1]
        lost_0 = lost_1 = 0.0
        if 0 <= inserted_at <= position:
            lost_0, lost_1 = ant.overlap[slot, position, 0], ant.overlap[slot, position, 1]
        taken_0, taken_1 = taken_0 + lost_0, taken_1 + lost_1
        if position == last or negatives + positives > lost_0 + lost_1:
            rate = positive_rate(objective, negatives - lost_0, positives - lost_1)
            broken += breaks_order(ant.trend[rule], rate, lowest, highest)
            lowest, highest = min(lowest, rate), max(highest, rate)
        if position == inserted_at:
            rate = positive_rate(objective, taken_0, taken_1)
            broken += breaks_order(ant.trend[slot], rate, lowest, highest)
            lowest, highest = min(lowest, rate), max(highest, rate)
    return (broken + breaks_bounds(objective, lowest, highest)) * objective.violation_cost


@inner_kernel
def best_position(problem: Problem, ant: Ant, slot: int) -> tuple[float, int]:
    """Where a scratch rule's overlap says that it fits best, and the change in cost there.

    One pass from the default upwards prices every position exactly. A rule left with no rows is
    as good as dropped. The change includes the whole cost of the new list's violations.
    """
    objective, least_rows = problem.objective, problem.limits.min_samples_rule
    taken, kept, overlap = ant.by_class[TAKEN], ant.by_class[KEPT], ant.overlap[slot]
    for k in span(0, len(taken)):
        taken[k] = 0
    last = ant.tally[N_RULES] - 1
    best, chosen, ties = np.inf, last, 0
    others, change = ant.price[slot], np.inf
    for position in range(last, problem.limits.n_fixed - 1, -1):
        rule, moved = ant.order[position], 0.0
        for k in span(0, len(taken)):
            moved += overlap[position, k]
            taken[k] += overlap[position, k]
            kept[k] = ant.counts[rule, k] - overlap[position, k]
        if moved:
            size = rule_size(objective, kept)
            if position < last and 0 < size < least_rows:
                break
            others += rule_cost(objective, kept) - ant.cost[rule]
            others -= ant.price[rule] if size == 0 else 0.0
            if rule_size(objective, taken) >= least_rows:
                change = others + rule_cost(objective, taken)
        if change > best:
            continue
        value = change
        if objective.violation_cost:
            value += violations(objective, ant, position, slot)
        ties = ties + 1 if value == best else 1 if value < best else ties
        if value < best or (value == best and uniform(ant.stream) * ties < 1):
            best, chosen = value, position
    return best, chosen


@kernel
def evaluate(problem: Problem, ant: Ant, slot: int) -> tuple[float, int]:
    """One evaluation: the best position for a scratch rule's terms, and the change in cost."""
    ant.tally[N_EVALS] += 1
    find_cover(problem, ant, slot)
    count_overlap(problem.class_words, ant, slot)
    return best_position(problem, ant, slot)


@inner_inline_kernel
def enlist(ant: Ant, position: int) -> None:
    """Put the first free slot into the list."""
    slot = ant.order[ant.tally[N_RULES]]
    for later in range(ant.tally[N_RULES], position, -1):
        ant.order[later] = ant.order[later - 1]
    ant.order[position] = slot
    ant.tally[N_RULES] += 1
    ant.tally[N_CONDITIONS] += ant.length[slot]


@inner_inline_kernel
def unlist(ant: Ant, position: int) -> None:
    slot = ant.order[position]
    ant.tally[N_RULES] -= 1
    ant.tally[N_CONDITIONS] -= ant.length[slot]
    for later in range(position, ant.tally[N_RULES]):
        ant.order[later] = ant.order[later + 1]
    ant.order[ant.tally[N_RULES]] = slot


@inner_kernel
def _pass_rows(objective: Objective, ant: Ant, start: int, sign: float) -> None:
    """Give the draft's rows to the rules from ``start`` on, or with sign -1 take them away."""
    for position in range(start, ant.tally[N_RULES]):
        rule, moved = ant.order[position], 0.0
        for k in span(0, ant.counts.shape[1]):
            moved += ant.overlap[DRAFT, position, k]
            ant.counts[rule, k] += sign * ant.overlap[DRAFT, position, k]
        if moved:
            ant.cost[rule] = rule_cost(objective, ant.counts[rule])


@inner_kernel
def lift(problem: Problem, ant: Ant, position: int) -> None:
    """Take a rule out of the list and make it the draft."""
    copy_rule(ant, ant.order[position], DRAFT)
    unlist(ant, position)
    count_overlap(problem.class_words, ant, DRAFT)
    _pass_rows(problem.objective, ant, position, 1.0)


@inner_kernel
def insert(problem: Problem, ant: Ant, position: int) -> None:
    """Put the evaluated draft into the list, and drop any rule that it leaves without rows."""
    objective, n_rules = problem.objective, ant.tally[N_RULES]
    slot = ant.order[n_rules]
    copy_rule(ant, DRAFT, slot)
    for k in span(0, ant.counts.shape[1]):
        ant.counts[slot, k] = 0
        for later in span(position, n_rules):
            ant.counts[slot, k] += ant.overlap[DRAFT, later, k]
    ant.cost[slot] = rule_cost(objective, ant.counts[slot])
    _pass_rows(objective, ant, position, -1.0)
    enlist(ant, position)
    for later in range(n_rules - 1, max(position, problem.limits.n_fixed - 1), -1):
        if rule_size(objective, ant.counts[ant.order[later]]) == 0:
            unlist(ant, later)


@kernel
def load(problem: Problem, ant: Ant, terms: np.ndarray, lengths: np.ndarray) -> None:
    """Make these rules the ant's list; the default follows them."""
    default = ant.order[0]
    ant.length[default] = 0
    find_cover(problem, ant, default)
    for k in range(ant.counts.shape[1]):
        ant.counts[default, k] = 0
        for word in span(problem.class_words[k], problem.class_words[k + 1]):
            ant.counts[default, k] += popcount(ant.cover[default, word])
    ant.cost[default] = rule_cost(problem.objective, ant.counts[default])
    ant.tally[N_RULES], ant.tally[N_CONDITIONS] = 1, 0
    for position in range(len(lengths)):
        ant.length[DRAFT] = lengths[position]
        for i in range(lengths[position]):
            copy_term(terms[position, i], ant.terms[DRAFT, i])
        find_cover(problem, ant, DRAFT)
        count_overlap(problem.class_words, ant, DRAFT)
        insert(problem, ant, position)


@kernel
def list_cost(objective: Objective, ant: Ant) -> float:
    total = violations(objective, ant, NONE, DRAFT)
    for position in range(ant.tally[N_RULES]):
        total += ant.cost[ant.order[position]] + ant.price[ant.order[position]]
    return total
