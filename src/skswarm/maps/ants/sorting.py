"""Setting out a board, and steering a colony over it: iterations, snapshots and Ctrl-C."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from skswarm.core.grid import Grid
from skswarm.core.progress import Monitor
from skswarm.maps.ants.board import EMPTY, Ants, Board, put_near, stress
from skswarm.maps.items import Items, paired

# Up to so many items, all dissimilarities are kept. Beyond, a sample gives their scale.
MOST_KNOWN = 2048
_SAMPLE_PAIRS, _LEAST_SAMPLE = 2**22, 32
_MOST_WATCHED = 4096
_CALL_SECONDS = 0.05

_NO_ANTS = Ants(np.zeros((0, 2), np.int64), np.zeros((0, 1), np.int64))


class Sorter(NamedTuple):
    """A method, ready to run. A step is one turn of one ant."""

    advance: Callable[[int, int], None]  # take the steps from the first number up to the second
    ants: Ants = _NO_ANTS
    labels: np.ndarray | None = None  # [item], if the ants label as they sort
    settle: Callable[[int], bool] = lambda item: False  # try to put a last load down
    start_iteration: Callable[[], object] = lambda: None


def set_out(
    items: Items,
    grid: Grid,
    normalize: str | None,
    rng: np.random.Generator,
    cells: np.ndarray | None = None,
) -> Board:
    """Scatter the items, and measure the scale of their dissimilarities.

    Items that have their ``cells`` are in for a short run, which a small sample serves.
    """
    count = items.n_items
    n_others = max(_LEAST_SAMPLE, _SAMPLE_PAIRS // count if cells is None else 0)
    knows_all = count <= (MOST_KNOWN if cells is None else _LEAST_SAMPLE)
    others = np.arange(count) if knows_all else rng.choice(count, n_others, replace=False)
    known = np.empty((count, count) if knows_all else (0, 0))
    totals, largest = np.zeros(count), 0.0
    for other in others:
        distances = paired(items, np.array(other), items, np.arange(count))
        distances[other] = 0  # not so for a row with no value
        totals, largest = totals + distances, max(largest, distances.max())
        if len(known):
            known[other] = distances
    typical = totals / np.maximum(len(others) - np.isin(np.arange(count), others), 1)
    unit = float({"max": largest, "mean": typical.mean(), None: 1}[normalize]) or 1.0
    known = (known / unit).astype(np.float32)

    if cells is None:
        cells = rng.choice(grid.n_cells, count, replace=False)
    occupants = np.full(grid.shape, EMPTY)
    occupants.flat[cells] = np.arange(count)
    stream, n_evals = rng.integers(2**64, size=1, dtype=np.uint64), np.zeros(1, np.int64)
    places = grid.embedding(cells)
    return Board(items, unit, known, typical / unit, occupants, places, stream, n_evals)


def run(
    board: Board, sorter: Sorter, iteration_steps: int, monitor: Monitor, n_snapshots: int
) -> np.ndarray:
    """Sort until the monitor says stop, and return the snapshots. No item is left in the air."""
    n_steps = monitor.max_iter * iteration_steps
    due = [n_steps * k // (n_snapshots - 1) for k in reversed(range(n_snapshots - 1))]
    snapshots = []
    step, batch = 0, 16
    while monitor.stop_reason is None:
        sorter.start_iteration()
        end = step + iteration_steps
        while True:
            while due and due[-1] <= step:
                due.pop()
                snapshots.append(_places(board, sorter.ants))
            if step == end or monitor.halted:
                break
            # Steps cost what a dissimilarity costs, so only the clock can keep a call short.
            stop, started = min(end, step + batch, *due[-1:]), time.perf_counter()
            sorter.advance(step, stop)
            pace = (stop - step) / max(time.perf_counter() - started, 1e-9)
            step, batch = stop, max(1, min(4 * batch, int(pace * _CALL_SECONDS)))
        stride = -(-len(board.places) // _MOST_WATCHED)
        monitor.record(stress(board, stride), int(board.n_evals[0]) - monitor.n_evals)
    _unload(board, sorter)
    if n_snapshots:
        snapshots += [board.places] * (1 if monitor.n_iter else n_snapshots)
    return np.array(snapshots, np.int32).reshape(-1, *board.places.shape)


def _places(board: Board, ants: Ants) -> np.ndarray:
    places = board.places.astype(np.int32)
    ant, slot = np.nonzero(ants.loads != EMPTY)
    places[ants.loads[ant, slot]] = ants.places[ant]
    return places


def _unload(board: Board, sorter: Sorter) -> None:
    """What the method's own rule does not put down goes beside the most similar item."""
    loads = sorter.ants.loads
    for item in loads[loads != EMPTY].tolist():
        if not sorter.settle(item):
            lying = board.occupants[board.occupants != EMPTY]
            distances = paired(board.items, np.array(item), board.items, lying)
            row, column = board.places[lying[distances.argmin()] if len(lying) else item].tolist()
            put_near(board, item, row, column)
    loads.fill(EMPTY)
