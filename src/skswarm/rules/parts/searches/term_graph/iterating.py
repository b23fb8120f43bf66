"""The colony's loop. All its state is in arrays, so it can pause after any rule."""

from typing import NamedTuple

import numpy as np

from skswarm.core.jit.bits import signed, span
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.optimize.choice import choose
from skswarm.rules.parts.kernels.coverage import copy_rows, count_classes
from skswarm.rules.parts.kernels.scoring import (
    ANY_CLASS,
    GREEDY,
    NO_PRUNING,
    Measure,
    Problem,
    assess,
    majority,
    prune_end,
    prune_greedily,
    rule_errors,
)
from skswarm.rules.parts.protocol import ListGoal
from skswarm.rules.parts.searches.term_graph.cutting import Cutter
from skswarm.rules.parts.searches.term_graph.finished_tours import (
    list_components,
    set_errors,
    tour_key,
)
from skswarm.rules.parts.searches.term_graph.memo import Memo
from skswarm.rules.parts.searches.term_graph.trails import (
    IN_PYTHON,
    MEASURE_SOURCE,
    Policy,
    Trails,
    learn,
    row_at,
)
from skswarm.rules.parts.searches.term_graph.walking import Walker, build_rule
from skswarm.rules.parts.searches.tours import (
    BEST,
    CURRENT,
    FIRST_TERM,
    LABEL,
    LEADER,
    MEASURE,
    Tours,
    n_terms,
    promote,
)

# Whether an ant is under way, the class that it is covering, the ants that are home in this
# iteration, the iterations that count towards convergence, the restarts, and the last leader's key.
UNDER_WAY, COVERING, N_HOME, N_STALE, N_RESTARTS, LAST_KEY = range(6)
N_COUNTERS = 6


class Plan(NamedTuple):
    whole: bool  # whether a tour is a model, which `goal` describes, or else one rule
    goal: ListGoal
    n_ants: int
    patience: int
    by_repeats: bool
    n_restarts: int
    policy: Policy
    measure_addresses: np.ndarray  # of the measures that ants choose from, to prune by
    measure_settings: np.ndarray


class State(NamedTuple):
    counters: np.ndarray
    everyone: np.ndarray  # the rows that a model starts from
    class_sizes: np.ndarray  # theirs
    errors: np.ndarray  # one number: of the current list so far
    components: np.ndarray
    confidence: np.ndarray


@kernel
def iterate(
    problem: Problem,
    walker: Walker,
    cutter: Cutter,
    memo: Memo,
    trails: Trails,
    tours: Tours,
    plan: Plan,
    state: State,
    budget: int,
    bests: np.ndarray,
) -> tuple[int, int, bool]:
    """A monitor's ``Advance``, which pauses after ``budget`` rules. If the policy is in Python, it
    also pauses as each ant comes home."""
    counters, n_iter, n_rules = state.counters, 0, 0
    while n_iter < len(bests) and n_rules < budget:
        if not counters[UNDER_WAY]:
            counters[UNDER_WAY], counters[COVERING] = 1, 0
            tours.n_rules[CURRENT], state.errors[0] = 0, 0
            if plan.whole:
                copy_rows(state.everyone, problem.remaining)
        position, quality, length = tours.n_rules[CURRENT], -np.inf, 0
        label = problem.label if not plan.whole or plan.goal.ordered else counters[COVERING]
        if not plan.whole or _wants_rule(problem, plan.goal, state, position, label):
            terms = tours.terms[CURRENT][n_terms(tours, signed(CURRENT)) :]
            length = build_rule(problem, walker, cutter, memo, trails, position, label, terms)
            n_rules += 1
            if length:
                measure, rule = problem.pruning, tours.rules[CURRENT, position]
                choice = _choose_measure(walker, trails, plan, position)
                rule[MEASURE] = choice
                if choice >= 0:
                    settings = plan.measure_settings[choice]
                    measure = Measure(plan.measure_addresses[choice], settings[0], settings[1])
                if problem.pruner == GREEDY:
                    length = prune_greedily(problem, measure, terms, length, label)
                elif problem.pruner != NO_PRUNING:
                    length = prune_end(problem, measure, terms, length, label)
                quality, rule[LABEL], _ = assess(problem, terms, length, label)
                tours.rules[CURRENT, position + 1, FIRST_TERM] = rule[FIRST_TERM] + length
                tours.n_rules[CURRENT] += 1
        if plan.whole:
            if length:
                _take_out(problem, plan.goal, state, tours.rules[CURRENT, position, LABEL])
                continue
            if not plan.goal.ordered and label + 1 < len(problem.totals):
                counters[COVERING] += 1
                copy_rows(state.everyone, problem.remaining)
                continue
            quality = _model_quality(problem, tours, plan.goal, state)

        tours.quality[CURRENT], counters[UNDER_WAY] = quality, 0
        promote(tours, signed(CURRENT))
        counters[N_HOME] += 1
        if counters[N_HOME] == plan.n_ants:
            converged = _close_iteration(trails, tours, plan, state)
            bests[n_iter] = tours.quality[BEST] if tours.quality[BEST] > -np.inf else 0.0
            n_iter += 1
            if converged:
                return n_iter, n_rules, True
        if plan.policy.kind == IN_PYTHON:
            break
    return n_iter, n_rules, False


@inline_kernel
def _wants_rule(problem: Problem, goal: ListGoal, state: State, position: int, label: int) -> bool:
    """Count the remaining rows, and say whether the model needs another rule for them."""
    rows, totals = problem.rows, problem.totals
    size, n_present, whole_size = count_classes(rows, problem.remaining, totals), 0, 0.0
    for k in range(len(totals)):
        n_present += totals[k] > 0
        whole_size += state.class_sizes[k]
    if goal.ordered:
        return n_present > 1 and size > goal.max_uncovered and position < goal.max_rules
    # Each class has its share of the rows that may stay uncovered, and of the limit on rules.
    uncovered = totals[label] / rows.weight[label] * rows.row_weight[label]
    most = goal.max_uncovered * state.class_sizes[label] / whole_size
    return uncovered > most and position * len(totals) < goal.max_rules * (label + 1)


@inline_kernel
def _choose_measure(walker: Walker, trails: Trails, plan: Plan, position: int) -> int:
    levels = trails.levels[row_at(trails, position, signed(MEASURE_SOURCE))]
    n = len(plan.measure_addresses)
    for i in range(n):
        walker.weights[i] = levels[i]
    return choose(walker.weights[:n], 0.0, walker.stream)


@inline_kernel
def _take_out(problem: Problem, goal: ListGoal, state: State, label: int) -> None:
    """Remove the rows of the rule that was just assessed; for a set, only those of its class."""
    start, stop = 0, len(problem.remaining)
    if goal.ordered:
        state.errors[0] += rule_errors(problem.counts, label, goal.pessimistic)
    else:
        start, stop = problem.rows.class_words[label], problem.rows.class_words[label + 1]
    for word in span(start, stop):
        problem.remaining[word] ^= problem.work[0, word]


@inline_kernel
def _model_quality(problem: Problem, tours: Tours, goal: ListGoal, state: State) -> float:
    if goal.ordered:
        default = majority(problem.totals, signed(ANY_CLASS))
        errors = state.errors[0] + rule_errors(problem.totals, default, goal.pessimistic)
    else:
        errors = set_errors(problem, tours, state.everyone, goal.pessimistic, state.confidence)
    total = 0.0
    for size in state.class_sizes:
        total += size
    return 1 - errors / total


@inline_kernel
def _close_iteration(trails: Trails, tours: Tours, plan: Plan, state: State) -> bool:
    """Learn from the iteration's best ant, and say whether the colony has converged."""
    counters, leader = state.counters, signed(LEADER)
    gain, key = promote(tours, leader), tour_key(tours, leader)
    if plan.by_repeats:
        counters[N_STALE] = counters[N_STALE] + 1 if key == counters[LAST_KEY] else 1
        converged = counters[N_STALE] >= plan.patience
    else:
        counters[N_STALE] = 0 if gain > 0 else counters[N_STALE] + (gain == 0)
        converged = counters[N_STALE] > plan.patience
    if plan.policy.kind != IN_PYTHON:
        used = state.components[: list_components(tours, leader, trails, state.components)]
        learn(trails, plan.policy, used, max(tours.quality[LEADER], 0.0), tours.quality[BEST])
    counters[N_HOME], counters[LAST_KEY] = 0, key
    tours.quality[LEADER], tours.n_rules[LEADER] = -np.inf, 0
    if converged and counters[N_RESTARTS] < plan.n_restarts:
        counters[N_STALE] = 0
        counters[N_RESTARTS] += 1
        for i in range(trails.n_rows[0] * trails.width):
            trails.levels[i] = trails.initial
        return False
    return converged
