"""Emergent ant sorting under a cooling scheme: a large radius shrinks, and ants grow choosier.

The constants were tuned on the eight FCPS sets that fit 64 × 64.
"""

import math
from functools import cached_property

import numpy as np

from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.core.jit.random import randint, uniform
from skswarm.maps.ants.board import EMPTY, Ants, Board, lift, put, random_item, wrap
from skswarm.maps.ants.perception import Landmarks, Neighbourhoods, local_stress
from skswarm.maps.ants.pick_drop import PickDrop, drop_probability, pick_probability

# The first radius is a share of the grid's side. The last is so many times the items' spacing, for
# a smaller one would break a cluster into heaps.
_FIRST_RADIUS, _LAST_RADIUS, _MOST_LAST_RADIUS = 3 / 8, 2.5, 1 / 6
# The share of an item's lead over chance that an ant may give up. A cold start tears loops.
_FIRST_TOLERANCE, _LAST_TOLERANCE = 1.5, 0.04
_LEAST_LEAD = 0.01
# The topographic term of a load at the cell that it came from.
_HOME_FITNESS = 0.05
# With each refused drop, alpha rises by this share of its first margin.
_IMPATIENCE = 0.01
_REACH = 3  # an ant's step, in radii
# A run has so many stages of one radius, unless they would be too short or long, in steps an item.
_N_STAGES, _LEAST_STAGE, _MOST_STAGE = 200, 10, 1000
# Up to this radius, and a tenth of the side, reading the cells costs little more than the sums.
_MOST_READ = 6


class Cooling:
    """Runs the stages. ``is_cold`` keeps to the last radius, for a map that is already in order."""

    def __init__(
        self, board: Board, ants: Ants | None, rule: PickDrop, n_steps: int, is_cold: bool = False
    ) -> None:
        self.board, self.ants, self.rule = board, ants, rule
        n_items, self.side = len(board.places), math.sqrt(board.occupants.size)
        last = self.side * min(_LAST_RADIUS / math.sqrt(n_items), _MOST_LAST_RADIUS)
        self.last = np.array([max(last, 1), _LAST_TOLERANCE])
        first = np.array([max(_FIRST_RADIUS * self.side, 1), _FIRST_TOLERANCE])
        self.first = self.last if is_cold else first
        length = min(max(n_steps // _N_STAGES, _LEAST_STAGE * n_items), _MOST_STAGE * n_items)
        self.stage_steps, self.n_stages = length, max(n_steps // length, 1)
        self.limits = np.zeros((0 if ants is None else len(ants.places), 2))

    @cached_property
    def landmarks(self) -> Landmarks:
        return Landmarks.of(self.board)

    def schedule(self, stage: int) -> tuple[float, float]:
        """The radius and the tolerance, which both fall geometrically."""
        done = min((stage + 1) / self.n_stages, 1)
        radius, tolerance = (self.first * (self.last / self.first) ** done).tolist()
        return radius, tolerance

    def __call__(self, start: int, stop: int) -> None:
        while start < stop:
            stage, taken = divmod(start, self.stage_steps)
            radius, tolerance = self.schedule(stage)
            if not taken:
                self.around = self._neighbourhoods(radius)
            n_steps = min(stop - start, self.stage_steps - taken)
            setting = self.board, self.around, self.rule, tolerance, n_steps
            if self.ants is None:
                move_without_ants(*setting)
            else:
                carry(*setting, self.ants, self.limits)
            start += n_steps

    def _neighbourhoods(self, radius: float) -> Neighbourhoods:
        if radius <= min(_MOST_READ, self.side / 10):
            return Neighbourhoods(round(radius))
        return Neighbourhoods.summed(self.board, self.landmarks, radius)


@kernel
def carry(
    board: Board,
    around: Neighbourhoods,
    rule: PickDrop,
    tolerance: float,
    n_steps: int,
    ants: Ants,
    limits: np.ndarray,
) -> None:
    """Ants step, pick up and drop. ``limits`` holds each load's alpha and margin."""
    for _ in range(n_steps):
        ant = randint(board.stream, len(ants.places))
        load = ants.loads[ant, 0]
        # A loaded ant searches around the item's last cell: on a large grid it would get lost.
        origin = ants.places[ant] if load == EMPTY else board.places[load]
        row, column = _step(board, origin[0], origin[1], around.radius)
        ants.places[ant, 0], ants.places[ant, 1] = row, column
        item = board.occupants[row, column]
        if load == EMPTY and item >= board.n_fixed:
            is_picked, alpha, margin = _picks(board, around, rule, tolerance, item)
            if is_picked:
                lift(board, item)
                ants.loads[ant, 0], limits[ant, 0], limits[ant, 1] = item, alpha, margin
        elif load != EMPTY and item == EMPTY:
            if _drops(board, around, rule, limits[ant, 0], limits[ant, 1], load, row, column):
                put(board, load, row, column)
                ants.loads[ant, 0] = EMPTY
            else:
                limits[ant, 0] += _IMPATIENCE * limits[ant, 1]


@kernel
def move_without_ants(
    board: Board, around: Neighbourhoods, rule: PickDrop, tolerance: float, n_steps: int
) -> None:
    """Move a random item by one step, if an ant would both lift it and drop it there."""
    for _ in range(n_steps):
        item, row, column = random_item(board)
        row, column = _step(board, row, column, around.radius)
        if board.occupants[row, column] == EMPTY:
            is_picked, alpha, margin = _picks(board, around, rule, tolerance, item)
            if is_picked and _drops(board, around, rule, alpha, margin, item, row, column):
                lift(board, item)
                put(board, item, row, column)


@inline_kernel
def _step(board: Board, row: int, column: int, radius: int) -> tuple[int, int]:
    return (
        _shifted(board, row, _REACH * radius, board.occupants.shape[0]),
        _shifted(board, column, _REACH * radius, board.occupants.shape[1]),
    )


@inline_kernel
def _shifted(board: Board, index: int, reach: int, side: int) -> int:
    width = min(2 * reach + 1, side)
    return wrap(index + randint(board.stream, width) - width // 2, side)


@inline_kernel
def _picks(
    board: Board, around: Neighbourhoods, rule: PickDrop, tolerance: float, item: int
) -> tuple[bool, float, float]:
    """Whether an item is picked up; the alpha for dropping it, and its margin above Φ' here."""
    stress, chance = local_stress(board, around, item, board.places[item, 0], board.places[item, 1])
    margin = tolerance * max(abs(chance - stress), _LEAST_LEAD)
    f = max(0.0, 1 - stress / max(chance, _LEAST_LEAD))
    return uniform(board.stream) < pick_probability(rule, f), stress + margin, margin


@inline_kernel
def _drops(
    board: Board,
    around: Neighbourhoods,
    rule: PickDrop,
    alpha: float,
    margin: float,
    item: int,
    row: int,
    column: int,
) -> bool:
    stress, _ = local_stress(board, around, item, row, column)
    f = max(0.0, _HOME_FITNESS * (alpha - stress) / margin)
    return uniform(board.stream) < drop_probability(rule, f)
