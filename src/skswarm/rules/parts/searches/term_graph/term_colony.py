"""Setting the colony up for a fit, and steering its kernel."""

import sys
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from skswarm.optimize.pheromone import Solution, Trail
from skswarm.rules.parts.covering.strategies import default_class
from skswarm.rules.parts.kernels.coverage import COLUMN, as_terms
from skswarm.rules.parts.kernels.scoring import Measure, Problem, heuristic_value
from skswarm.rules.parts.protocol import ONE_RULE, ListGoal, Run, ScoredRule, SearchResult
from skswarm.rules.parts.searches.term_graph import iterating
from skswarm.rules.parts.searches.term_graph.cutting import Cutter
from skswarm.rules.parts.searches.term_graph.finished_tours import list_components
from skswarm.rules.parts.searches.term_graph.iterating import Plan, State
from skswarm.rules.parts.searches.term_graph.memo import Memo, forget
from skswarm.rules.parts.searches.term_graph.sparse_cover import Cover
from skswarm.rules.parts.searches.term_graph.trails import (
    FIRST_VERTEX_SOURCE,
    IN_PYTHON,
    START_SOURCE,
    Policy,
    Trails,
)
from skswarm.rules.parts.searches.term_graph.walking import Walker
from skswarm.rules.parts.searches.tours import (
    BEST,
    CURRENT,
    FIRST_TERM,
    LEADER,
    Tours,
)

_WORK_PER_CALL = 10**8  # in cells visited: a fraction of a second at worst


class TermColony:
    """With a ``goal`` it finds a whole model, and otherwise one rule after another."""

    def __init__(
        self,
        run: Run,
        on_edges: bool,
        missing: bool,
        measures: Sequence[Measure],
        goal: ListGoal | None = None,
    ) -> None:
        self.run, rows = run, run.table.index
        self.search = cast(Any, run.parts.search)
        vertices, n_cut = _vertices(run, missing)
        n_vertices, choice = len(vertices), self.search.choice
        self.width = max(n_vertices, len(measures), 1)
        self.walker = Walker(
            vertices,
            n_cut,
            float(choice.alpha),
            float(choice.beta),
            float(choice.greediness),
            -1.0 if choice.trail_share is None else float(choice.trail_share),
            0.0 if choice.greediness or choice.trail_share is not None else _ceiling(run),
            np.empty(self.width),
            run.streams(1)[0],
            Cover.room_for(rows),
            Cover.room_for(rows),
        )
        self.cutter = Cutter.room_for(rows, getattr(run.parts.discretizer, "recursive", False))
        self.memo = Memo.room_for(max(n_vertices, 1), n_cut, run.max_length)
        max_rules, trail = (goal or ONE_RULE).max_rules, self._new_trail()
        self.trails = Trails.room_for(trail, max_rules, FIRST_VERTEX_SOURCE + on_edges * n_vertices)
        self.tours = Tours.room_for(max_rules, run.max_length)
        self.plan = Plan(
            whole=goal is not None,
            goal=goal or ONE_RULE,
            n_ants=int(self.search.n_ants),
            patience=int(min(self.search.patience or sys.maxsize, sys.maxsize)),
            by_repeats=self.search.convergence == "repeats",
            n_restarts=int(self.search.n_restarts),
            policy=Policy.of(trail),
            measure_addresses=np.array([measure.address for measure in measures], np.int64),
            measure_settings=np.array([measure[1:] for measure in measures]).reshape(-1, 2),
        )
        in_rows = run.table.counts(run.training) / np.where(rows.weight > 0, rows.weight, 1)
        self.state = State(
            counters=np.zeros(iterating.N_COUNTERS, np.int64),
            everyone=run.training,
            class_sizes=in_rows * rows.row_weight,
            errors=np.zeros(1),
            components=np.empty(max_rules * (run.max_length + 1), np.int64),
            confidence=np.empty(max_rules),
        )
        work = rows.codes.size + 20 * int(rows.n_bins.sum()) * len(rows.weight)
        work += run.max_length**2 * len(run.training) + run.max_length * n_vertices
        self.budget = max(1, _WORK_PER_CALL // work)

    def find_rule(self, problem: Problem) -> ScoredRule | None:
        return next(iter(self._search(problem)), None)

    def find_model(self) -> SearchResult:
        run, ordered = self.run, self.plan.goal.ordered
        rules = self._search(run.problem(run.training))
        return SearchResult(rules, default_class(run, rules if ordered else []), ordered)

    def _search(self, problem: Problem) -> list[ScoredRule]:
        if not len(self.walker.vertices):
            return []
        tours, state = self.tours, self.state
        forget(self.memo)
        self.trails.clear()
        state.counters[:], tours.n_rules[:], tours.quality[:] = 0, 0, -np.inf
        shared = problem, self.walker, self.cutter, self.memo, self.trails, tours, self.plan, state

        def advance(bests: np.ndarray) -> tuple[int, int, bool]:
            return iterating.iterate(*shared, self.budget, bests)

        learning = self._learning(advance) if self.plan.policy.kind == IN_PYTHON else advance
        self.run.monitor.iterate(learning, self.search.max_iter)
        # Time may run out before an iteration ends, or even an ant.
        return self._rules(next((t for t in (BEST, LEADER) if tours.quality[t] > -np.inf), CURRENT))

    def _learning(self, advance: Any) -> Any:
        """``advance`` for a policy that has no kernel. It sees the rows of pheromone in use."""
        trail, ants, n_done = self._new_trail(self.run.rng()), list[tuple[Any, Solution]](), 0
        tours, counters, components = self.tours, self.state.counters, self.state.components

        def advance_and_learn(bests: np.ndarray) -> tuple[int, int, bool]:
            nonlocal n_done
            n_restarts = counters[iterating.N_RESTARTS]
            n_iter, n_rules, converged = advance(bests)
            if not counters[iterating.UNDER_WAY]:
                used = components[: list_components(tours, CURRENT, self.trails, components)]
                quality, size = float(tours.quality[CURRENT]), tours.n_rules[CURRENT]
                ant = Solution(used.copy(), 1 - quality, max(quality, 0.0))
                ants.append(((-quality, size, tours.rules[CURRENT, size, FIRST_TERM]), ant))
            if n_iter:
                n_done += 1
                trail.levels = self.trails.in_use()
                ants.sort(key=lambda pair: pair[0])
                trail.lower_bound = min(trail.lower_bound, ants[0][1].cost)  # qualities may pass 1
                trail.learn([ant for _, ant in ants], n_done / self.search.max_iter)
                ants.clear()
                if counters[iterating.N_RESTARTS] > n_restarts:
                    trail.restart(trail.initial)
            return n_iter, n_rules, converged

        return advance_and_learn

    def _new_trail(self, rng: Any = 0) -> Trail:
        """MYRA's bounds take a step for each vertex and the start, with half of them as options."""
        n_steps, policy = len(self.walker.vertices) + 1, self.run.parts.pheromone
        assert policy
        shape, n_ants = (1, self.width), self.search.n_ants
        return Trail(policy, shape, n_ants=n_ants, n_steps=n_steps, n_options=n_steps / 2, rng=rng)

    def _rules(self, tour: int) -> list[ScoredRule]:
        tours, columns, found = self.tours, self.walker.vertices[:, COLUMN], []
        for position, (terms, label) in enumerate(tours.listed(tour)):
            levels = self.trails.in_use()[self.trails.rows[position, START_SOURCE], : len(columns)]
            shares = np.bincount(columns, levels / (levels.sum() or 1), len(self.run.table.bins))
            found.append(ScoredRule(terms, label, float(tours.quality[tour]), shares))
        return found


def _vertices(run: Run, missing: bool) -> tuple[np.ndarray, int]:
    """The columns that ants cut, then every term that has enough rows; and how many are cut."""
    table, rows = run.table, run.table.index
    cut, terms = [], []
    for column, n_bins in enumerate(rows.n_bins.tolist()):
        named = range(table.n_values[column])
        if table.ordered[column] and (run.parts.discretizer.fine or n_bins == 1):
            cut += [(column, 0, 0)] * (n_bins > 1)
            named = range(0)
        if candidates := [*named, *[n_bins] * missing]:
            counts = table.bin_counts(run.training, column, by_size=True)
            enough = (counts.sum(axis=1) >= run.min_size).tolist()
            terms += [(column, b, b + 1) for b in candidates if enough[b]]
    return as_terms(cut + terms), len(cut)


def _ceiling(run: Run) -> float:
    heuristic = run.parts.heuristic
    if heuristic is None or not heuristic.highest_when_pure:
        return 0.0
    return heuristic_value(heuristic.address(), np.eye(1, run.table.n_classes)[0], 0)
