"""C4.5's gain ratio, as the appeal of each column."""

import math

import numpy as np
from scipy.special import xlogy

from skswarm.rules.parts.binned import BinnedTable
from skswarm.rules.parts.coverage import count_bins
from skswarm.rules.parts.splitting import TIE, split, x_log_x_table
from skswarm.rules.published.trees.splits import side_minimum


def gain_ratio(table: BinnedTable, column: int, least: float) -> float:
    """On the whole table; 0 unless there is a gain, and two branches count ``least`` each."""
    counts = np.empty((table.index.n_bins[column] + 1, table.n_classes))
    count_bins(table.index, table.everyone, column, counts)
    branches, missing = counts[: table.n_values[column]], counts[table.n_values[column] :].sum()
    known, price = branches.sum(), 0.0
    if table.ordered[column]:
        least = side_minimum(least, known, table.n_classes)
        running = np.zeros((len(branches) + 1, table.n_classes))
        np.cumsum(branches, axis=0, out=running[1:])
        stops = np.empty(len(branches), np.int64)
        if split(running, len(branches), least, True, False, x_log_x_table(), stops) < 2:
            return 0.0
        below = np.unique(running.sum(axis=1))
        # Naming the cut, among those that were possible, is paid for (Quinlan 1996).
        n_cuts = int(np.count_nonzero((below >= least) & (known - below >= least)))
        price = math.log(max(n_cuts, 1))
        branches = np.array([running[stops[0]], running[-1] - running[stops[0]]])
    sizes = branches.sum(axis=1)
    if np.count_nonzero(sizes >= least) < 2:
        return 0.0
    gain = _nats(branches.sum(axis=0)) - _nats(branches) - price
    return gain / _nats(np.append(sizes, missing)) if gain > TIE * known else 0.0


def _nats(counts: np.ndarray) -> float:
    """Each row's count times its entropy, summed."""
    totals = counts.sum(axis=-1)
    return float(xlogy(totals, totals).sum() - xlogy(counts, counts).sum())
