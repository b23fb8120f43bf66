import numpy as np
import pytest

from skswarm.core.grid import Grid
from skswarm.maps.ants.board import EMPTY
from skswarm.maps.ants.sorting import set_out
from skswarm.maps.items import EUCLIDEAN, Items


@pytest.fixture
def make_board():
    """Items with these values, at these cells or scattered. Dissimilarities are as given."""

    def make(values, places=None, shape=(9, 9), normalize=None):
        items = Items.dense(EUCLIDEAN, np.reshape(values, (len(values), -1)))
        board = set_out(items, Grid(*shape), normalize, np.random.default_rng(0))
        if places is not None:
            board.places[:] = places
            board.occupants.fill(EMPTY)
            board.occupants[tuple(board.places.T)] = np.arange(len(values))
        return board

    return make
