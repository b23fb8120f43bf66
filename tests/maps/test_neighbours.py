import numpy as np
import pytest

from skswarm.maps.items import EUCLIDEAN, GOWER, INCOMPLETE, Items, paired
from skswarm.maps.neighbours import nearest


@pytest.mark.parametrize(
    ("asking", "held"), [(GOWER, GOWER), (INCOMPLETE, EUCLIDEAN), (EUCLIDEAN, INCOMPLETE)]
)
def test_the_nearest_are_those_of_measuring_each_pair(asking, held):
    rng = np.random.default_rng(0)

    def items(kind, n_items):
        values = np.c_[3 * rng.random((n_items, 2)), rng.integers(4, size=(n_items, 2))]
        values[rng.random(values.shape) < 0.4 * (kind != EUCLIDEAN)] = np.nan
        return Items.dense(kind, values, n_numeric=2, unrelated=0.3)

    queries, others = items(asking, 40), items(held, 1100)
    every = paired(queries, np.arange(40)[:, None], others, np.arange(1100))
    np.testing.assert_array_equal(nearest(queries, others, 600).distances, np.sort(every)[:, :600])
