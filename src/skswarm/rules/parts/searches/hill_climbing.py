"""Local search on the rule that a search found."""

from dataclasses import dataclass

import numpy as np

from skswarm.core.jit.compiling import kernel
from skswarm.rules.parts.covering.strategies import WholeList
from skswarm.rules.parts.kernels.binned import merged_runs
from skswarm.rules.parts.kernels.coverage import COLUMN, START, STOP, as_terms, set_term
from skswarm.rules.parts.kernels.scoring import Problem, assess
from skswarm.rules.parts.protocol import LocalSearch, Parts, Run, ScoredRule

_ROUNDING = 1e-12


@dataclass(frozen=True)
class HillClimbing(LocalSearch):
    """Change one column's term at a time, until no such change raises the rule's quality.

    A change drops the term, names one category, or moves one end of an interval. A column
    without a term may gain one. The rule keeps its class.
    """

    def check(self, parts: Parts) -> None:
        if isinstance(parts.strategy, WholeList):
            raise self.misfit(parts.strategy, "it improves one rule at a time")
        if getattr(parts.graph, "monotonic_cst", None) is not None:
            raise self.misfit(parts.graph, "its changes would break monotonic_cst")

    def improve(self, run: Run, problem: Problem, rule: ScoredRule) -> ScoredRule:
        table, runs = run.table, merged_runs(rule.terms)

        def terms(without: int = -1) -> np.ndarray:
            return as_terms((column, *ends) for column, ends in runs.items() if column != without)

        quality = assess(problem, terms(), len(runs), rule.label)[0]
        column, n_settled = 0, 0
        while n_settled < len(table.bins) and not run.monitor.stopped:
            n_values, ordered = table.n_values[column], table.ordered[column]
            others = terms(without=column)
            moves = _moves(runs.get(column), n_values, ordered, len(others), problem.max_length)
            trial = np.vstack([others, as_terms([(column, 0, 0)])])
            best, gained = best_move(problem, trial, rule.label, moves)
            run.monitor.n_evals += len(moves)
            if gained > quality + _ROUNDING * abs(quality):
                quality, n_settled, runs[column] = gained, 0, tuple(moves[best].tolist())
                if moves[best, 0] == moves[best, 1]:
                    del runs[column]
            else:
                column, n_settled = (column + 1) % len(table.bins), n_settled + 1
        return rule._replace(terms=terms(), quality=quality)


def _moves(
    now: tuple[int, int] | None, n_values: int, ordered: bool, n_others: int, max_length: int
) -> np.ndarray:
    """The runs of bins that a column's term may become. An empty run means no term."""
    if now is None and n_others >= max_length:
        return np.empty((0, 2), np.int64)
    if ordered:
        low, high = now if now and now[1] <= n_values else (0, n_values)  # else, "is missing"
        runs = [(start, high) for start in range(high) if (start, high) != (0, n_values)]
        runs += [(low, stop) for stop in range(low + 1, n_values + (low > 0))]
    else:
        runs = [(value, value + 1) for value in range(n_values)]
    dropped = [(0, 0)] if now and n_others else []
    return np.array(dropped + runs, np.int64).reshape(-1, 2)


@kernel
def best_move(
    problem: Problem, terms: np.ndarray, label: int, moves: np.ndarray
) -> tuple[int, float]:
    """Try each run as the last term. Gives the first of the best that cover enough rows."""
    best, highest, last = -1, -np.inf, terms[-1]
    for move in range(len(moves)):
        set_term(last, last[COLUMN], moves[move, 0], moves[move, 1], 0)
        length = len(terms) - (last[START] == last[STOP])
        quality, _, size = assess(problem, terms, length, label)
        if size >= problem.min_size and quality > highest:
            best, highest = move, quality
    return best, highest
