import numpy as np
import pytest

from skswarm.core.grid import Grid
from skswarm.core.jit.random import randint, root_seed, spawn_streams
from skswarm.maps.graph import undirected
from skswarm.maps.placement import unstack
from skswarm.maps.swarm.layout.annealing import Annealing, change, move, sweep
from skswarm.maps.swarm.layout.ordering import Ordering, _follow
from skswarm.maps.swarm.layout.steps import connect
from skswarm.maps.swarm.layout.territories import RIDGE, divide, strays

GRID, N_ITEMS = Grid(9, 11), 30


@pytest.fixture
def ordering():
    rng = np.random.default_rng(0)
    neighbours = (np.arange(N_ITEMS)[:, None] + [1, 2, 7]) % N_ITEMS
    territories, cells = np.arange(GRID.n_cells) // 50, rng.permutation(GRID.n_cells)[:N_ITEMS]
    return Ordering(rng.random((N_ITEMS, 2)), neighbours, territories[cells], cells, territories)


def plain_cost(graph, cells):
    apart = GRID.distances(cells[:, None], cells)
    pull = graph.toarray() * (np.log1p(apart**2) + 4 * apart / 11)
    crowding = np.where((apart > 0) & (apart**2 < 10.5), 0.2 / (1 + apart**2), 0)
    return (pull + crowding).sum() / 2


def test_a_move_changes_the_cost_by_what_was_predicted(ordering):
    graph = undirected(ordering.neighbours, np.array([0.3, 0.2, 0.1]))
    state, rng, n_moves = Annealing.of(graph, GRID, ordering), np.random.default_rng(1), 0
    for item, row, column in rng.integers([N_ITEMS, *GRID.shape], size=(300, 3)):
        before, predicted = plain_cost(graph, state.cells), change(state, item, row, column)
        if predicted < np.inf:
            move(state, item, row, column)
            n_moves += 1
            assert plain_cost(graph, state.cells) - before == pytest.approx(predicted, abs=1e-5)
    assert n_moves > 100
    assert state.cost * N_ITEMS == pytest.approx(plain_cost(graph, state.cells))


def test_a_cold_sweep_only_improves_and_keeps_items_at_home(ordering):
    state = Annealing.of(undirected(ordering.neighbours, np.full(3, 0.2)), GRID, ordering)
    costs, stream = [state.cost], spawn_streams(root_seed(0), 1)[0]
    for _ in range(10):
        sweep(state, 0.0, 1, stream)
        costs.append(state.cost)
    assert costs == sorted(costs, reverse=True)
    assert costs[-1] < 0.9 * costs[0]
    np.testing.assert_array_equal(ordering.territories[state.cells], ordering.groups)


def test_following_the_scent_matches_a_plain_twin(ordering):
    field = np.random.default_rng(2).random((*GRID.shape, 2))
    cells, stream = ordering.cells.copy(), spawn_streams(root_seed(3), 1)[0]
    for item, pheromone in enumerate(ordering.pheromones):
        for attempt in range(23):
            here = GRID.embedding(cells[item])
            if attempt < 4:
                there = GRID.embedding(cells[ordering.neighbours[item, randint(stream, 3)]])
            elif attempt < 6:
                there = np.array([randint(stream, side) for side in GRID.shape])
            else:
                there = (here + [randint(stream, 5) - 2 for _ in range(2)]) % GRID.shape
            better = np.linalg.norm(field[*there] - pheromone) < np.linalg.norm(
                field[*here] - pheromone
            )
            if better and ordering.territories[GRID.cells(there)] == ordering.groups[item]:
                cells[item] = GRID.cells(there)
    _follow(ordering, field, 2, spawn_streams(root_seed(3), 1)[0])
    np.testing.assert_array_equal(ordering.cells, cells)


def test_a_stack_spreads_to_the_nearest_cells():
    spread = unstack(GRID, np.zeros(5, int), np.arange(GRID.n_cells))
    assert sorted(spread) == [0, 1, 10, 11, 88]


def test_territories_follow_the_sizes_and_are_parted_by_ridges():
    grid, groups = Grid(60, 60), np.repeat(range(4), [500, 250, 100, 10])
    territories = divide(grid, groups, np.random.default_rng(0).integers(3600, size=len(groups)))
    areas = np.bincount(territories[territories != RIDGE])
    assert (np.diff(areas) < 0).all()
    assert (areas > 1.5 * np.bincount(groups)).all()
    inside = territories != RIDGE
    around = territories[grid.neighbours()[inside]]
    assert ((around == RIDGE) | (around == territories[inside, None])).all()


def test_an_item_cut_off_from_its_group_is_brought_back():
    grid, groups = Grid(3, 20), np.array([0, 0, 1, 0, 1, 1])
    cells = 20 + np.array([0, 1, 6, 10, 14, 15])
    assert strays(grid, groups, cells).tolist() == [2, 3]
    cells = connect(grid, groups, cells)
    assert strays(grid, groups, cells).tolist() == []
    assert len(set(cells)) == 6
