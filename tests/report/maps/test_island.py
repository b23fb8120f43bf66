import numpy as np
import pytest

from skswarm.core.grid import Grid
from skswarm.report.maps.island import cut_island


def cut_pairs(grid, island):
    """The neighbours on the grid that are not neighbours on the island."""
    first, second = np.arange(grid.n_cells)[:, None], grid.neighbours()
    apart = np.linalg.norm(island.points(first) - island.points(second), axis=-1)
    cell, side = np.nonzero((apart > 1.001) & (second > first))
    return cell, second[cell, side]


@pytest.mark.parametrize("hexagonal", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_no_cluster_is_split_where_every_shift_would_split_one(hexagonal, seed):
    grid, rng = Grid(30, 41, True, hexagonal), np.random.default_rng(seed)
    regions = grid.owners(rng.choice(grid.n_cells, 14, replace=False)).reshape(grid.shape)
    assert (regions == np.roll(regions, 1, axis=0)).any(axis=1).all()
    island = cut_island(grid, rng.random(grid.shape), regions)

    one, other = cut_pairs(grid, island)
    assert len(one)
    assert (regions.flat[one] != regions.flat[other]).all()
    # Every cell is there once, moved by whole turns of the toroid and then all alike.
    moved = island.points(np.arange(grid.n_cells)) - grid.points(np.arange(grid.n_cells))
    turns = (moved - moved[0]) / grid.extent
    np.testing.assert_allclose(turns, turns.round(), atol=1e-9)


def test_a_ring_round_the_toroid_is_cut_where_it_is_narrowest():
    grid, regions = Grid(20, 30), np.full((20, 30), -1)
    regions[5:12] = 0
    regions[6:12, 17] = -1
    one, other = cut_pairs(grid, cut_island(grid, np.ones(grid.shape), regions))
    within = (regions.flat[one] == 0) & (regions.flat[other] == 0)
    assert [*one[within], *other[within]] in ([166, 167], [167, 168])


def test_one_cluster_is_cut_along_its_ridges():
    grid, heights = Grid(20, 30), np.zeros((20, 30))
    heights[7:9], heights[:, 11:13] = 1, 1
    one, other = cut_pairs(grid, cut_island(grid, heights, np.zeros(grid.shape, int)))
    assert len(one) == 20 + 30
    assert (heights.flat[one] == 1).all()
    assert (heights.flat[other] == 1).all()


@pytest.mark.parametrize(
    "grid", [Grid(5, 7, False), Grid(5, 7, False, True), Grid(1, 1), Grid(2, 9), Grid(3, 3)]
)
def test_each_cell_is_found_at_its_own_centre(grid):
    island = cut_island(grid, np.ones(grid.shape), np.zeros(grid.shape, int))
    down, across = island.points(np.arange(grid.n_cells)).T
    assert island.cells_at(down + 0.2, across - 0.2).diagonal().tolist() == [*range(grid.n_cells)]
    assert island.cells_at(down - 20, across).max() == -1


def test_rows_that_share_a_cell_get_their_own_points_inside_it():
    island = cut_island(Grid(3, 3, False), np.ones((3, 3)), np.zeros((3, 3), int))
    points = island.spread(np.array([4, 0, 4, 4]))
    assert points[1].tolist() == [0, 0]
    assert len(np.unique(points, axis=0)) == 4
    assert np.linalg.norm(points[[0, 2, 3]] - 1, axis=1).max() < 0.5
