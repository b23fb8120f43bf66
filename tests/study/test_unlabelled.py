import doctest
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics import silhouette_samples, silhouette_score
from sklearn.tree import DecisionTreeClassifier

from skswarm.metrics import bits_saved, compression, silhouette
from skswarm.study import compare

METHODS = {str(k): KMeans(k, n_init=3) for k in (1, 2, 4, 8, 60)}
METHODS["chains"] = AgglomerativeClustering(2, linkage="single")


def scores(X, **options):
    result = compare(METHODS, {"rows": X}, n_repeats=1, n_jobs=1, **options)
    return dict(zip(result.methods, result.table()[0], strict=True)), result


def test_the_planted_groups_beat_one_cluster_crumbs_and_slices():
    X, _ = make_blobs(400, centers=[[0, 0], [0, 8], [8, 0], [8, 8]], random_state=0)
    X[:6] += 20  # Single linkage splits off this crumb, and the silhouette alone is pleased.
    found, result = scores(X)
    assert max(found, key=found.get) == "4"
    assert found["60"] < found["1"] == 0
    assert found["chains"] < found["4"] / 2
    assert result.table("silhouette")[0, -1] > 0.6


def test_rings_are_not_judged_as_blobs():
    found, _ = scores(make_circles(600, noise=0.03, factor=0.3, random_state=0)[0])
    assert max(found, key=found.get) == "chains"


@pytest.mark.parametrize("draw", ["random", "lognormal", "normal"])
def test_no_cut_through_noise_beats_one_cluster(draw):
    found, result = scores(getattr(np.random.default_rng(0), draw)(size=(400, 3)))
    assert found.pop("1") == 0 > max(found.values())
    assert "No method describes 'rows' better than one cluster" in str(result)


def test_grouping_by_an_idle_category_saves_nothing():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"sex": rng.choice(["f", "m"], 500), "x": rng.normal(size=500)})
    assert bits_saved(X, (X.sex == "f").astype(int)) < 0


def test_the_bits_are_those_of_a_code_written_row_by_row():
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 3, 200)
    columns = [
        np.where(rng.random(200) < p, labels, rng.integers(0, 4, 200)) for p in (0.9, 0.6, 0)
    ]

    def length(cells, weight):
        shares, seen, sizes, bits = np.bincount(cells) / 200, Counter(), Counter(), 0
        for cluster, cell in zip(labels, cells, strict=True):
            bits -= np.log2(
                (seen[cluster, cell] + weight * shares[cell]) / (sizes[cluster] + weight)
            )
            seen[cluster, cell] += 1
            sizes[cluster] += 1
        return bits

    saved = -length(labels, 1e15) - np.log2(200)
    for cells in columns:
        saved += length(cells, 1e15) - min(length(cells, w) for w in (*4 ** np.arange(6), 1e15))
    X = np.array(list("abcd"))[np.transpose(columns)]
    assert bits_saved(X, labels) == pytest.approx(saved / 200)


def test_units_and_a_wild_cell_hardly_move_the_measures():
    X, labels = make_blobs(600, centers=[[0, 0], [9, 0]], random_state=0)
    other = X * [1e6, 1e-3] + 5
    other[0, 0] = 1e15
    assert bits_saved(other, labels) == pytest.approx(bits_saved(X, labels), abs=0.03)
    assert bits_saved(X, labels) > 0.2
    assert silhouette(other, labels) == pytest.approx(silhouette(X, labels), abs=0.01)


def test_the_silhouette_is_scikit_learns_in_the_stated_space():
    X, labels = make_blobs(90, random_state=0)
    frame = pd.DataFrame(X, columns=["a", "b"]).assign(c=np.resize(["p", "q", "r", "r"], 90))
    X = X.clip(*np.quantile(X, [0.01, 0.99], axis=0))
    X = np.c_[X / X.std(axis=0), pd.get_dummies(frame.c) / 2**0.5]
    assert silhouette(frame, labels) == pytest.approx(silhouette_score(X, labels))
    labels[:9] = -1
    assert silhouette(frame, labels) == pytest.approx(
        silhouette_samples(X[9:], labels[9:]).sum() / 90
    )
    steps = np.linalg.norm(X[:, None] - X, axis=2)
    for via in range(90):
        steps = np.minimum(steps, np.maximum(steps[:, [via]], steps[via]))
    widths = silhouette_samples(steps[9:, 9:], labels[9:], metric="precomputed")
    assert silhouette(frame, labels, along_paths=True) == pytest.approx(widths.sum() / 90)


def test_other_scores_checkpoints_and_mistakes(tmp_path):
    X, y = make_blobs(60, centers=2, random_state=0)
    methods, options = {"k": KMeans(2)}, {"n_repeats": 1, "n_jobs": 1, "checkpoint": tmp_path}
    labels = KMeans(2, random_state=0).fit_predict(X)
    for scoring, measure in ("bits_saved", bits_saved), (silhouette_score, silhouette_score):
        result = compare(methods, {"a": (X, None)}, scoring=scoring, **options)
        assert result.trials[0].score == pytest.approx(measure(X, labels))
    with pytest.raises(ValueError, match="'b' has a target and 'a' has none"):
        compare(methods, {"a": X, "b": (X, y)})
    with pytest.raises(ValueError, match="scoring is one of"):
        compare(methods, {"a": X}, scoring="accuracy")
    with pytest.raises(ValueError, match=r"must be \(X, y\)"):
        compare([DecisionTreeClassifier()], {"a": X})


def test_docstring_example():
    assert doctest.testmod(compression)[0] == 0
