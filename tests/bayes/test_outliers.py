"""A network's outlier scores."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from skswarm.bayes import ACOB


def fit(X):
    return ACOB(n_resamples=0, random_state=0).fit(X)


@pytest.fixture(scope="module")
def pair():
    a, b = np.random.default_rng(0).normal(size=(2, 3000))
    X = pd.DataFrame({"a": a, "b": (a + b / 10) * 1e-6})
    return X, fit(X)


def test_a_small_group_of_like_rows_is_unusual_though_it_is_likely():
    cells, is_rare = np.random.default_rng(0).integers(3, size=(600, 12)), np.arange(600) < 15
    X = pd.DataFrame(np.where(is_rare[:, None], 3, cells)).rename(columns=str)
    model = ACOB(scoring="bdeu", n_resamples=0, random_state=0).fit(X)
    assert roc_auc_score(is_rare, -model.score_samples(X)) < 0.1
    assert roc_auc_score(is_rare, model.outlier_scores(X)) == 1


def test_usual_cells_that_do_not_go_together_are_unusual(pair):
    X, model = pair
    odd, wild = model.outlier_scores(pd.DataFrame({"a": [0.7, 0.0], "b": [-0.7e-6, 1e300]}))
    assert model.outlier_scores(X).max() < odd < wild < np.inf


def test_one_normal_column_scores_by_its_tail():
    X = pd.DataFrame({"a": np.random.default_rng(0).normal(size=5000)})
    values = np.array([0.0, 1.0, -2.0, 2.5])
    # Half of all draws have a tail of less than a half, and the spread is at its floor of 1.
    expected = np.log(0.5 / (2 * norm.sf(abs(values)))).clip((values**2 - 0.455) / 2)
    assert fit(X).outlier_scores(pd.DataFrame({"a": values})) == pytest.approx(expected, abs=0.25)


def test_a_blank_is_typical_whatever_its_unit(pair):
    blanks = pd.DataFrame({"a": [0.5, np.nan, np.nan], "b": [np.nan, 0.5e-6, np.nan]})
    assert abs(pair[1].outlier_scores(blanks)).max() < 1


def test_a_row_scores_the_same_alone_and_in_partitions(pair):
    X, model = pair
    scores = model.outlier_scores(X)
    assert model.outlier_scores(X[7:8]) == pytest.approx(scores[7])
    assert model.outlier_scores(dd.from_pandas(X, 3)).compute().to_numpy() == pytest.approx(scores)
