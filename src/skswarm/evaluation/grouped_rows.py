"""How much less a search learns from rows that come in groups, as a customer's do."""

import numpy as np
from scipy.stats import rankdata

from skswarm.evaluation.sample import Sample, ValueSample
from skswarm.rules.swarm.scorecards.problem import FULL_PRICE_NATS


def moulton_factor(sample: Sample | ValueSample) -> float:
    """How many rows say as much of a typical column's effect as one independent row.

    It is 1 + (a row's group size - 1) × the intraclass correlations of the column and of the
    target (Moulton 1986). Weights play no part.
    """
    if sample.aside.groups is None:
        return 1.0
    _, groups, sizes = np.unique(sample.aside.groups, return_inverse=True, return_counts=True)
    if not (n_pairs := float(sizes @ (sizes - 1))):
        return 1.0

    def correlation(cells: np.ndarray, are_codes: bool) -> float:
        if are_codes:  # Do a group's rows agree more often than any two?
            _, codes, totals = np.unique(cells, return_inverse=True, return_counts=True)
            alike = np.unique(groups * len(totals) + codes, return_counts=True)[1]
            chance = totals @ totals / len(cells) ** 2
            return (alike @ (alike - 1) / n_pairs - chance) / (1 - chance) if chance < 1 else np.nan
        ranks = rankdata(np.nan_to_num(cells, nan=-np.inf)) - (len(cells) + 1) / 2
        sums, squares = np.bincount(groups, ranks), ranks @ ranks
        return (sums @ sums - squares) / n_pairs * len(cells) / squares if squares else np.nan

    pairs = zip(sample.X.arrays, sample.X.columns, strict=True)
    columns = np.array([correlation(cells, column.is_categorical) for cells, column in pairs])
    target = correlation(sample.y, isinstance(sample, Sample))
    if np.isnan(target) or np.isnan(columns).all():
        return 1.0
    both = np.nanmean(columns.clip(0, 1)) * np.clip(target, 0, 1)
    return float(1 + n_pairs / len(groups) * both)


def fitting_complexity(sample: Sample | ValueSample, factor: float) -> float:
    """The ``complexity`` at which prices are those of a table with ``factor`` times fewer rows."""
    nats = len(sample) / 2
    if isinstance(sample, Sample):
        totals = np.unique(sample.y, return_counts=True)[1]
        nats = float(-totals @ np.log(totals / len(sample)))
    return float(f"{min(1, max(1, nats / FULL_PRICE_NATS) / factor):.2g}")
