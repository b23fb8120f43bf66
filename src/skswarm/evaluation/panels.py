"""Finding a table that lists the same subjects again and again, as appended monthly files do."""

import numpy as np
from scipy.signal import fftconvolve
from scipy.stats import rankdata

from skswarm.evaluation.sample import Sample, ValueSample

# Fewer rows in a round, or fewer values in a column, may be the levels of an experiment.
_FEWEST_SUBJECTS = _FEWEST_VALUES = 20
# The correlation of so many independent pairs has a standard error of 0.1, a fifth of the peak.
_FEWEST_PAIRS = 100
_LEAST_PEAK = 0.5
_MOST_ROWS, _MOST_COLUMNS = 100_000, 9


def stacked_subjects(sample: Sample | ValueSample) -> int | None:
    """The distance at which rows are much alike, in the target and most measurements, if any."""
    n_rows = min(len(sample), _MOST_ROWS)
    longest = min(n_rows // 2, n_rows - _FEWEST_PAIRS)
    y = sample.y[:n_rows]
    if isinstance(sample, Sample):
        y = y == sample.class_totals.argmax()
    if longest < _FEWEST_SUBJECTS or (y == y[0]).all():
        return None
    is_peak = _peaks(y, longest) >= _LEAST_PEAK
    is_peak[:_FEWEST_SUBJECTS] = False
    if not is_peak.any():
        return None
    measured = [
        cells[:n_rows]
        for column, cells in zip(sample.X.columns, sample.X.arrays, strict=True)
        if not column.is_categorical and len(np.unique(cells[:n_rows])) >= _FEWEST_VALUES
    ][:_MOST_COLUMNS]
    if len(measured) < 2:
        return None
    votes = np.mean([_peaks(cells, longest) >= _LEAST_PEAK for cells in measured], axis=0)
    return int(np.argmax(is_peak & (votes > 0.5))) or None


def _peaks(values: np.ndarray, longest: int) -> np.ndarray:
    """By lag, how far the ranks' autocorrelation stands above that of the lags on either side.

    Sorted rows, trends and seasons correlate too, but as much at the next lag.
    """
    ranks = rankdata(values, nan_policy="omit")
    centred = np.nan_to_num(ranks - np.nanmean(ranks))
    sums = fftconvolve(centred, centred[::-1])[len(values) - 1 :][: longest + 2]
    means = sums / (len(values) - np.arange(len(sums)))
    return np.r_[0, means[1:-1] - np.maximum(means[:-2], means[2:])] / means[0]
