import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator

from skswarm.core.data.vectors import fit_encoding


class Reader(BaseEstimator):
    categorical_features = None


def frame(age, town, size):
    return pd.DataFrame(
        {"age": age, "town": town, "size": pd.Categorical(size, ["S", "M", "L"], ordered=True)}
    )


TRAINING = frame([10, 30, None], ["b", "a", None], ["S", "L", "M"])


@pytest.mark.parametrize(
    ("scale", "ages", "sizes"),
    [
        (None, [10, 30, 20], [0, 1, 0.5]),
        ("range", [0, 1, 0.5], [0, 1, 0.5]),
        ("standard", [-1, 1, 0], [-(1.5**0.5), 1.5**0.5, 0]),
    ],
)
def test_a_mixed_table_by_hand(scale, ages, sizes):
    encoding, vectors = fit_encoding(Reader(), TRAINING, scale)
    np.testing.assert_allclose(vectors.T, [ages, [0, 1, 0], [1, 0, 0], sizes])
    np.testing.assert_allclose(encoding.unscaled(vectors)[:, 0], [10, 30, 20])
    assert encoding.names == ["age", "town=a", "town=b", "size"]
    assert encoding.owners.tolist() == [0, 1, 1, 2]


def test_new_rows_use_the_training_means_and_categories():
    encoding, _ = fit_encoding(reader := Reader(), TRAINING, "range")
    vectors = encoding.read(reader, frame([50, None], ["c", "b"], [None, "L"]))
    assert vectors.tolist() == [[2, 0, 0, 0.5], [0.5, 0, 1, 1]]


def test_a_constant_is_not_blown_up_by_its_rounding_error():
    encoding, vectors = fit_encoding(Reader(), np.full((7, 1), 0.1), "standard")
    assert encoding.spreads.tolist() == [1]
    np.testing.assert_allclose(vectors, 0, atol=1e-12)


def test_an_identifier_is_refused():
    with pytest.raises(ValueError, match="'id' has 1,001 categories"):
        fit_encoding(Reader(), pd.DataFrame({"id": [f"r{i}" for i in range(1001)]}), None)
