import doctest

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine

from skswarm.report import describe_clusters
from skswarm.report.maps import descriptions
from skswarm.rules import RuleList


def test_the_figures_are_those_of_the_printed_rules():
    X, y = load_wine(return_X_y=True, as_frame=True)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.05)
    labels = np.where(np.arange(len(y)) % 50, y, -1)
    found = describe_clusters(X, labels, n_jobs=1)
    assert [description.cluster for description in found] == [0, 1, 2]
    for description in found:
        inside, union = labels == description.cluster, False
        for rule in description.rules:
            passes = RuleList.parse(f"IF {rule.text} THEN a ELSE b").apply(X) == 0
            assert (rule.coverage, rule.precision) == (passes[inside].mean(), inside[passes].mean())
            assert len(rule.conditions) <= 4
            union |= passes
        assert description.coverage == union[inside].mean() > 0.8
        assert description.precision == inside[union].mean() > 0.8


def test_a_cluster_that_is_all_the_rest_gets_rules_of_its_own():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.integers(0, 100, 600), "pet": rng.choice(["cat", "dog"], 600)})
    X = X.join(pd.DataFrame(rng.random((600, 60))).add_prefix("noise"))
    rest, few = describe_clusters(X, ((X.age > 70) & (X.pet == "dog")).astype(int), n_jobs=1)
    assert sorted(rule.text for rule in rest.rules) == ["age <= 70", "pet = cat"]
    assert (rest.coverage, rest.precision, few.coverage, few.precision) == (1, 1, 1, 1)


def test_a_small_cluster_is_told_from_neighbours_that_a_sample_would_miss():
    X = np.random.default_rng(0).random((40_000, 2))
    X[:20] = 0.5 + X[:20] / 1000
    labels = np.where(np.arange(len(X)) < 20, 0, -1)
    [small] = describe_clusters(X, labels, n_jobs=1)
    assert small.coverage > 0.9
    assert small.precision > 0.9


def test_a_lone_cluster_has_no_rules():
    [only] = describe_clusters([[1], [2]], [0, 0])
    assert (only.n_rows, only.rules) == (2, ())


def test_a_blank_outlier_gives_the_lone_cluster_no_rules_about_gaps():
    rng = np.random.default_rng(2)
    X = pd.DataFrame(rng.choice(["y", "n"], (400, 16))).mask(rng.random((400, 16)) < 0.05)
    X.iloc[0] = None
    [only] = describe_clusters(X, [-1] + [0] * 399, n_jobs=1)
    assert not only.rules or only.coverage > 0.9


def test_labels_must_fit_the_rows():
    with pytest.raises(ValueError, match="each of the 2 rows"):
        describe_clusters([[1], [2]], [0])


def test_docstring_example():
    assert doctest.testmod(descriptions)[0] == 0
