"""Whether numbers on a line thin out between two peaks."""

import numpy as np

# Where a peak is looked for, in bandwidths from the valley.
_STEPS = np.array([1, 1.5, 2, 3, 4.5, 7])
_N_BANDWIDTHS = 9
# For a line on which the groups' centres are 0 and 1.
_PLACES = np.linspace(-0.5, 1.5, 161)
_BANDWIDTHS = np.array([0.03, 0.05, 0.08, 0.12, 0.17, 0.24, 0.33])


def dip(positions: np.ndarray) -> float:
    """How far the density at zero lies below the lower of the peaks on its two sides.

    The answer is in standard errors, at the bandwidth that shows it best.
    """
    ranks = np.unique(np.geomspace(1, max(1, 0.6 * len(positions)), _N_BANDWIDTHS).astype(int))
    bandwidths = np.maximum(np.sort(np.abs(positions))[ranks], _grain(positions, 0) + 1e-12)
    counts = _weights(positions / bandwidths[:, None, None] - np.r_[0, -_STEPS, _STEPS][:, None])
    counts = counts.sum(axis=2)
    peaks = counts[:, 1:].reshape(len(counts), 2, -1).max(axis=2).min(axis=1)
    return float(_depth(peaks, counts[:, 0]).max())


def deepest_dip(positions: np.ndarray) -> tuple[float, float]:
    """The depth and the place of the deepest dip between two groups centred at 0 and 1."""
    half = (_PLACES[1] - _PLACES[0]) / 2
    histogram = np.histogram(positions, len(_PLACES), (_PLACES[0] - half, _PLACES[-1] + half))[0]
    bandwidths = _BANDWIDTHS[min(_grain(positions, 0.5), _BANDWIDTHS[-1]) <= _BANDWIDTHS]
    counts = _weights((_PLACES[:, None] - _PLACES) / bandwidths[:, None, None]) @ histogram
    before = np.maximum.accumulate(counts, axis=1)
    after = np.maximum.accumulate(counts[:, ::-1], axis=1)[:, ::-1]
    between = np.abs(_PLACES - 0.5) <= 0.35
    depths = _depth(np.minimum(before, after), counts).max(axis=0)[between]
    return float(depths.max()), float(_PLACES[between][depths.argmax()])


def _weights(offsets: np.ndarray) -> np.ndarray:
    return np.maximum(1 - offsets**2, 0)


def _depth(peaks: np.ndarray, valleys: np.ndarray) -> np.ndarray:
    # The root of a Poisson count has a variance of a quarter, whatever its mean.
    return np.sqrt(2 * peaks + 0.5) - np.sqrt(2 * valleys + 0.5)


def _grain(positions: np.ndarray, middle: float) -> float:
    """The gaps that both sides have anyway, as whole numbers do. A valley has to be wider."""
    gaps = []
    for side in (positions[positions < middle], positions[positions >= middle]):
        tail = len(side) // 10
        gaps.append(np.diff(np.sort(side)[tail : len(side) - tail]).max(initial=0))
    return float(min(gaps))
