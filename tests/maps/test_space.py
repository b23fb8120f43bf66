import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import pairwise_distances
from sklearn.preprocessing import normalize

from skswarm.maps.base import BaseMap
from skswarm.maps.items import COSINE, Items, distinct, paired
from skswarm.maps.neighbours import nearest, nearest_others
from skswarm.maps.space import read_training


class Reader(BaseMap):
    def __init__(self, metric="auto", scale=None, categorical_features=None):
        self.metric, self.scale, self.categorical_features = metric, scale, categorical_features

    def fit(self, X):
        return read_training(self, X)[:2]


def all_pairs(X, **settings):
    items = Reader(**settings).fit(X)[1]
    rows = np.arange(items.n_items)
    return paired(items, rows[:, None], items, rows)


def cases():
    rng = np.random.default_rng(0)
    wide, text = rng.normal(size=(60, 9)), sparse.random_array((60, 30), density=0.4, rng=0).tocsr()
    holes = np.where(rng.random(wide.shape) < 0.1, np.nan, wide)
    return [
        (wide[:, :3], "auto", pairwise_distances(wide[:, :3])),
        (wide + 1e7, "auto", pairwise_distances(wide)),
        (holes, "auto", pairwise_distances(holes, metric="nan_euclidean")),
        (wide, "cosine", pairwise_distances(wide, metric="cosine")),
        (text, "auto", pairwise_distances(text, metric="cosine")),
        (text, "euclidean", pairwise_distances(text)),
        (pairwise_distances(wide), "precomputed", pairwise_distances(wide)),
    ]


@pytest.mark.parametrize(("X", "metric", "expected"), cases())
def test_dissimilarities_and_neighbours_agree_with_scikit_learn(X, metric, expected):
    assert all_pairs(X, metric=metric) == pytest.approx(expected, abs=1e-6)
    found = nearest_others(Reader(metric).fit(X)[1], 7)
    assert found.distances == pytest.approx(np.sort(expected)[:, 1:8], abs=1e-6)


def test_gower_by_hand():
    frame = pd.DataFrame({"age": [20, 30, 60, None], "job": ["a", "b", "a", "a"], "same": 1})
    expected = [[0, 0.625, 0.5, 0], [0.625, 0, 0.875, 1], [0.5, 0.875, 0, 0], [0, 1, 0, 0]]
    assert all_pairs(frame) == pytest.approx(np.array(expected))


def test_auto_scaling_spares_columns_that_share_a_unit():
    X = np.random.default_rng(0).normal(size=(50, 3))
    assert Reader(scale="auto").fit(X)[0].scale is None
    assert Reader(scale="auto").fit(X * [1, 1, 100])[0].scale == "standard"


def test_equal_rows_are_found_with_missing_values_and_signed_zeros():
    items = Reader().fit([[0.0, 1], [2, np.nan], [-0.0, 1], [2, -np.nan], [3, 3]])[1]
    first, inverse = distinct(items)
    assert (first.tolist(), inverse.tolist()) == ([0, 1, 4], [0, 1, 0, 1, 2])


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[0, 1], [2, 0]], r"asymmetric: \[0, 1\] is 1, but \[1, 0\] is 2"),
        ([[0, -1], [-1, 0]], r"Negative .* \[0, 1\]"),
        ([[1, 0.2], [0.2, 1]], "similarities"),
        ([[0, 1, 2], [1, 0, 2]], "square"),
    ],
)
def test_a_faulty_matrix_is_refused(matrix, message):
    with pytest.raises(ValueError, match=message):
        Reader("precomputed").fit(matrix)


def test_an_empty_vector_is_at_a_right_angle_to_the_others():
    vectors = np.vstack([np.zeros(9), np.eye(9)[0] + 0.5 * np.eye(9)[1:]])
    queries = np.vstack([np.zeros(9), np.eye(9)[5]])
    items, asked = (
        Items.of_sparse(COSINE, sparse.csr_array(normalize(v))) for v in (vectors, queries)
    )
    indices, distances = nearest(asked, items, 2)
    np.testing.assert_array_equal(indices[:, 0], [0, 5])
    np.testing.assert_allclose(distances, [[0, 1], [1 - 0.5 / 1.25**0.5, 1]])
