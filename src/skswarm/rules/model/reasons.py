"""Each row's reasons, as codes for texts that are written once for all rows alike."""

from collections.abc import Iterable, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from skswarm.core.data.frames import new_frame
from skswarm.core.data.table import MISSING_CODE, Column, TypedCells

N_REASONS = 4  # as many as a notice of refused credit usually gives
MAX_REASONS = 100
# Rows are ranked in chunks of about so many cells, which fit in the processor's cache.
_CELLS_PER_CHUNK = 2**17


def reason_names(n_reasons: Any) -> list[str]:
    is_whole = isinstance(n_reasons, int | np.integer) and not isinstance(n_reasons, bool)
    if not (is_whole and 1 <= n_reasons <= MAX_REASONS):
        raise ValueError(
            f"n_reasons must be a whole number from 1 to {MAX_REASONS}, not {n_reasons!r}."
        )
    return [f"reason_{place}" for place in range(1, n_reasons + 1)]


class Reasons:
    """So many places for each row, which are filled from the first."""

    def __init__(self, n_reasons: int, n_rows: int) -> None:
        self.codes = np.full((n_reasons, n_rows), MISSING_CODE, np.int32)
        self.texts: list[str] = []

    def give(self, places: Any, rows: np.ndarray, groups: Any, texts: Iterable[str]) -> None:
        """Put at each of these places, of each of these rows, the text of its group."""
        self.codes[places, rows] = len(self.texts) + groups
        self.texts += texts

    def give_all(self, rows: np.ndarray, groups: Any, lists: Sequence[Sequence[str]]) -> None:
        """Give each row its group's list. The last place takes all that is left of it."""
        last = len(self.codes) - 1
        codes = np.full((len(self.codes), len(lists)), MISSING_CODE, np.int32)
        for group, texts in enumerate(lists):
            fitted = [*texts[:last], " AND ".join(texts[last:])] if texts[last:] else texts
            codes[: len(fitted), group] = len(self.texts) + np.arange(len(fitted))
            self.texts += fitted
        for own, of_groups in zip(self.codes, codes, strict=True):
            own[rows] = of_groups[groups]

    def columns(self) -> list[TypedCells]:
        """``reason_1`` and so on, each with only the texts that it holds."""
        texts, columns = np.array(self.texts, object), []
        for name, codes in zip(reason_names(len(self.codes)), self.codes, strict=True):
            used = np.bincount(codes + 1, minlength=len(texts) + 1)[1:] > 0
            recode = np.append(used.cumsum() - 1, MISSING_CODE).astype(np.int32)
            columns.append((Column(name, "nominal", tuple(texts[used])), recode[codes]))
        return columns

    def frame(self, X: Any) -> Any:
        """With the index of ``X``, if it has one. Empty text stands for no reason."""
        cells = np.array([*self.texts, ""], object)[self.codes].tolist()
        frame = new_frame(dict(zip(reason_names(len(cells)), cells, strict=True)))
        return frame.set_axis(X.index) if nw.dependencies.is_pandas_dataframe(X) else frame


def alike(states: Iterable[np.ndarray], n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """One row of each group that agrees in all these counting numbers, and each row's group."""
    groups, n_groups = np.zeros(n_rows, np.int64), 1
    for state in states:
        n_states = int(state.max(initial=0)) + 1
        groups, n_groups = groups * n_states + state, n_groups * n_states
        if n_groups > max(4 * n_rows, 2**16):  # too sparse to count, and soon too large to hold
            distinct, groups = np.unique(groups, return_inverse=True)
            n_groups = len(distinct)
    examples = np.full(n_groups, -1)
    examples[groups] = np.arange(n_rows)
    return examples[examples >= 0], ((examples >= 0).cumsum() - 1)[groups]


def chunks(n_rows: int, width: int) -> list[slice]:
    """Slices of rows, for work on so many numbers for each."""
    step = max(_CELLS_PER_CHUNK // max(1, width), 4096)
    return [slice(start, start + step) for start in range(0, n_rows, step)]
