"""The training and test rows of a study's folds."""

from copy import copy
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

from skswarm.core.validation import refuse_above
from skswarm.study.estimates import stratified_folds

MAX_CELLS = 500_000_000  # two bytes each
Split = tuple[np.ndarray, np.ndarray]


def splits(y: np.ndarray, groups: Any, stratified: bool, cv: Any, seed: int) -> list[Split]:
    """One repeat's folds. ``cv`` is a number, a splitter or a list of splits."""
    if isinstance(cv, Integral):
        if not 2 <= (n_folds := int(cv)) <= len(y):
            raise ValueError(f"The number of folds must be from 2 to the {len(y):,} rows: {cv}.")
        if groups is None:
            folds = stratified_folds(y if stratified else np.zeros(len(y)), n_folds, seed)
            return [(folds != fold, folds == fold) for fold in range(n_folds)]
        cv = (StratifiedGroupKFold if stratified else GroupKFold)(n_folds, shuffle=True)
    if isinstance(cv, list):
        found = cv
    else:
        if getattr(cv, "random_state", 0) is None:
            cv = copy(cv)
            cv.random_state = seed
        found = list(cv.split(np.zeros((len(y), 1)), y, groups))
    if not found:
        raise ValueError("cv gives no folds.")
    return [(np.asarray(training), np.asarray(test)) for training, test in found]


def check_size(n_rows: int, cv: Any, n_repeats: int) -> None:
    if isinstance(cv, Integral):
        n_cells = n_rows * min(int(cv), n_rows) * n_repeats
        refuse_above(n_cells, MAX_CELLS, "rows × folds × repeats", "Use fewer folds.")


def checked_cv(cv: Any) -> Any:
    if isinstance(cv, str) or not (
        isinstance(cv, Integral) or hasattr(cv, "split") or np.iterable(cv)
    ):
        raise ValueError(f"cv must be a number of folds, a splitter or its splits, not {cv!r}.")
    return list(cv) if np.iterable(cv) else cv  # A generator would serve one data set only.
