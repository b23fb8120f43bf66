"""A pooled model's profile. It comes from the synthetic rows, and so spends no budget."""

from dataclasses import replace
from typing import Any

from skswarm.pooling.synthetic import OTHER, SyntheticRows
from skswarm.rules.profiling import Profiler

# What a share may be off by, as the population is fitted to the counts and does not repeat them.
_MISFIT = 0.03
_NOISE_REACH = 3  # standard deviations
# A larger first bin may be a heap of zeros, which the synthetic rows spread out.
_LARGEST_FIRST_BIN = 0.25


def with_profile(rules: Any, rows: SyntheticRows) -> Any:
    """Numbers have the plan's own bins, as the counts say nothing of what lies within one."""
    counts, weights = rows.counts, rows.weights * rows.counts.n_rows
    cuts = {
        c.name: c.edges[1:-1].tolist() for c in counts.plan.columns if not c.column.is_categorical
    }
    n_effective = 1 / (1 / counts.n_rows + float(rows.weights @ rows.weights))
    n_table = round(weights.sum())
    profiler = Profiler(rows.table, None, weights, weights, n_table, n_effective, cuts, (OTHER,))
    if (profile := profiler.profile(rules)) is None:
        return rules
    noise = counts.noise.single * counts.plan.target.n_outcomes**0.5 / counts.n_rows
    columns = tuple(
        replace(
            own,
            position=None,
            magnitude=own.magnitude if own.counts[0] <= _LARGEST_FIRST_BIN * n_table else None,
        )
        for own in profile.columns
    )
    tolerance = round(min(_MISFIT + _NOISE_REACH * float(noise), 1.0), 4)
    return rules.with_profile(
        replace(profile, columns=columns, is_weighted=False, tolerance=tolerance)
    )
