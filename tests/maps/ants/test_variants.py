"""What sets each of Lumer and Faieta's variants apart, one ant and one step at a time."""

import numpy as np
import pytest

from skswarm.maps import LumerFaieta
from skswarm.maps.ants.board import EMPTY, Ants
from skswarm.maps.ants.pick_drop import PickDrop
from skswarm.maps.ants.walking import FORAGING, TRAILING, Variants, walk

# Whatever has any fitness is dropped and never lifted; whatever has none is lifted and kept.
STRICT = PickDrop(alpha=0.5, radius=1, k1=1e-9, k2=1e-9, counts_density=True, smooth_drop=False)


class Ant:
    def __init__(self, board, cell, speed=1, capacity=1, load=(), **variants):
        self.board, self.variants = board, Variants.of(board, np.array([speed]), **variants)
        self.ants = Ants(np.array([cell]), np.full((1, capacity), EMPTY))
        for slot, item in enumerate(load):
            self.ants.loads[0, slot], board.occupants[tuple(board.places[item])] = item, EMPTY

    @property
    def load(self):
        return [item for item in self.ants.loads[0].tolist() if item != EMPTY]

    def step(self, start=None):
        if start is not None:
            self.ants.places[0] = start
        walk(self.board, self.ants, STRICT, self.variants, 0, 1)
        return tuple(self.ants.places[0].tolist())

    def visit(self, cell):
        """Step onto this cell, by way of a memory."""
        slot = self.variants.memories.shape[1] - 1
        self.variants.memories[0, slot, 1:], self.variants.goals[0] = cell, slot
        assert self.step(cell) == cell
        return self.load


@pytest.mark.parametrize("speed", [1, 3])
def test_speed_is_the_longest_step(make_board, speed):
    ant = Ant(make_board([0], [(0, 0)]), (4, 4), speed)
    steps = np.array([ant.step((4, 4)) for _ in range(600)]) - 4
    assert abs(steps).max() == speed
    assert len(np.unique(steps, axis=0)) == (2 * speed + 1) ** 2 - 1


@pytest.mark.parametrize(("speed", "load"), [(1, [0]), (6, [])])
def test_a_fast_ant_is_less_choosy(make_board, speed, load):
    board = make_board([0, 0.7], [(0, 0), (4, 4)])
    assert Ant(board, (0, 0), speed, load=[0], max_speed=6, memory=1).visit((4, 5)) == load


def test_an_ant_carries_an_item_to_where_it_dropped_the_most_similar(make_board):
    board = make_board([0, 0.1, 5, 5.1, 0.2], [(7, 7), (0, 0), (4, 0), (0, 1), (1, 4)])
    ant = Ant(board, (0, 0), capacity=2, load=[1, 3], memory=3)
    assert (ant.visit((7, 8)), ant.visit((4, 1))) == ([3], [])
    assert ant.variants.memories[0, :2].tolist() == [[3, 4, 1], [1, 7, 8]]
    assert ant.visit((1, 4)) == [4]
    assert [ant.step() for _ in range(2)] == [(0, 5), (8, 6)]  # over the border
    assert ant.load == []


@pytest.mark.parametrize(("switch_after", "n_visits"), [(None, 20), (5, 5)])
def test_an_idle_ant_breaks_up_a_heap(make_board, switch_after, n_visits):
    ant = Ant(make_board([0, 0.1], [(4, 4), (4, 5)]), (0, 0), memory=1, switch_after=switch_after)
    assert not any(ant.visit((4, 4)) for _ in range(n_visits))
    assert ant.visit((4, 4)) == ([0] if switch_after else [])


@pytest.mark.parametrize(("capacity", "load"), [(1, [0]), (2, [0, 2]), (4, [0, 2, 3])])
def test_an_ant_adds_only_similar_items_to_its_load(make_board, capacity, load):
    places = [(0, 0), (2, 2), (4, 4), (6, 6), (0, 4)]
    ant = Ant(make_board([0, 3, 0.3, 0.1, -0.3], places), (0, 0), capacity=capacity, memory=1)
    assert [ant.visit(cell) for cell in places][-1] == load


def test_pheromone_marks_a_loaded_ant_s_path_and_where_it_acted(make_board):
    ant = Ant(make_board([0], [(0, 0)]), (0, 0), memory=1, pheromone=True)
    for cell in [(3, 3), (0, 0), (5, 5)]:
        ant.visit(cell)
    assert np.argwhere(ant.variants.pheromone[TRAILING]).tolist() == [[0, 0], [5, 5]]
    around = [[row, column] for row in (0, 1, 8) for column in (0, 1, 8)]
    assert np.argwhere(ant.variants.pheromone[FORAGING]).tolist() == around


@pytest.mark.parametrize(
    ("kind", "load", "share"),
    [(TRAILING, [], 15 / 64), (FORAGING, [0], 15 / 64), (FORAGING, [], 1 / 8)],
)
def test_an_ant_follows_the_pheromone_of_its_kind(make_board, kind, load, share):
    ant = Ant(make_board([0], [(0, 0)]), (4, 4), load=load, pheromone=True)
    ant.variants.pheromone[kind, 4, 5] = 1e9
    steps = [ant.step((4, 4)) for _ in range(2000)]
    assert steps.count((4, 5)) / 2000 == pytest.approx(share, abs=0.03)


def test_pheromone_evaporates():
    X = np.random.default_rng(0).random((50, 2))
    model = LumerFaieta(use_pheromone=True, n_steps=50, max_iter=20, random_state=0)
    kept, lost = (model.set_params(evaporation=e).fit(X).pheromone_.sum() for e in (0, 1))
    assert 0 < lost < kept / 5
    assert model.set_params(use_pheromone=False).fit(X).pheromone_ is None


@pytest.mark.parametrize(
    "changes",
    [
        {"probabilities": "deneubourg"},
        {"max_speed": 6},
        {"ant_memory": 8},
        {"switch_after": 10},
        {"capacity": 3},
        {"use_pheromone": True},
    ],
    ids=str,
)
def test_a_variant_sorts_in_its_own_way_and_loses_no_item(changes):
    X = np.random.default_rng(0).normal(np.arange(80)[:, None] % 2 * 10, 1, (80, 2))
    plain, model = (
        LumerFaieta(n_steps=200, random_state=0, **given).fit(X) for given in ({}, changes)
    )
    assert not np.array_equal(model.embedding_, plain.embedding_)
    assert len(np.unique(model.embedding_, axis=0)) == 80
    assert model.history_[-1] < 3  # a scatter has 8
