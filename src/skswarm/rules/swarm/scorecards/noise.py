"""What a short search's errors show of a regression's noise: extreme rows, and noisier segments."""

import math

import numpy as np
from sklearn.tree import DecisionTreeRegressor

# A few rows are this many, or this share of the root of all rows. That share of the table falls as
# it grows, so a long tail still counts in the mean where there are rows enough to measure it.
_FEW_ROWS, _FEW_PER_ROOT = 5, 0.35
# An error is extreme at so many times the largest that is left without a few rows.
_EXTREME = 3.0
# The tree that finds segments: its leaves, the rows of one, and the rows and cells that it reads.
_MAX_SEGMENTS, _LEAST_ROWS, _MAX_ROWS, _MAX_CELLS = 8, 20, 2**13, 2**19
# A split of that tree must save so many nats more than the logarithm of the columns.
_SPLIT_PRICE = 7.0
# A segment's variance may be so many times the table's before its rows count for less.
_TOLERANCE = 1.5


def extreme_rows(errors: np.ndarray) -> np.ndarray:
    """A mask of the few rows whose errors dwarf all others."""
    sizes = np.abs(errors - np.median(errors))
    n_few = min(max(_FEW_ROWS, int(_FEW_PER_ROOT * math.sqrt(len(sizes)))), len(sizes) // 10)
    return sizes > _EXTREME * np.sort(sizes)[-1 - n_few]


def evidence_shares(
    codes: np.ndarray, scores: np.ndarray, errors: np.ndarray, reliability: float
) -> np.ndarray:
    """What each row counts for, so that luck gains no more in a noisy segment than elsewhere.

    ``codes`` is ``[column, row]``, and a row is worth ``reliability`` independent ones.
    """
    sizes, features = np.abs(errors), np.vstack([codes, scores], dtype=np.float32).T
    read = np.s_[:: math.ceil(max(len(sizes) / _MAX_ROWS, features.size / _MAX_CELLS))]
    n_read = len(sizes[read]) * reliability
    tree = DecisionTreeRegressor(
        max_leaf_nodes=_MAX_SEGMENTS,
        min_samples_leaf=math.ceil(_LEAST_ROWS / reliability),
        min_impurity_decrease=2 * (_SPLIT_PRICE + math.log(len(codes) + 1)) / n_read,
        random_state=0,
    ).fit(features[read], sizes[read] / (sizes.std() or 1.0))
    segments, squares = np.unique(tree.apply(features), return_inverse=True)[1], errors**2
    variances = np.bincount(segments, squares) / np.bincount(segments)
    most = _TOLERANCE * squares.mean()
    if variances.max() <= most:
        return np.ones(len(errors))
    shares = most / np.maximum(variances, most)[segments]
    # The loss estimates its variance from the weighted errors, which must not add evidence.
    return shares * np.average(squares, weights=shares) / squares.mean()
