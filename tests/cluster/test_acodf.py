import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from sklearn.datasets import make_circles
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

from skswarm.cluster import ACODF
from skswarm.cluster.acodf import as_matrix, components, neighbour_graph, walk
from skswarm.core.jit.random import root_seed, spawn_streams

POINTS = np.random.default_rng(0).random((100, 2))


def crossings_of(graph, trail, n_visits, tournament_size, n_ants):
    n_rows, stream = len(graph.starts) - 1, spawn_streams(root_seed(0), 1)[0]
    scratch, crossings = (np.empty(n_rows, bool), np.empty(n_rows, int)), np.zeros(len(trail))
    for _ in range(n_ants):
        walk(graph, trail, n_visits, tournament_size, stream, *scratch, crossings)
    return crossings


def test_the_graph_equals_scikit_learn_s():
    graph, theirs = neighbour_graph(POINTS, 4, map), kneighbors_graph(POINTS, 4, mode="distance")
    expected = theirs.maximum(theirs.T).toarray()
    np.testing.assert_allclose(as_matrix(graph, graph.lengths).toarray(), expected)


@pytest.mark.parametrize("size", [1, 2, 5])
def test_a_tournament_goes_by_rank_and_not_by_amount(size):
    # In a triangle an ant has two edges, and takes the weaker only if it draws nothing else.
    graph, weaker = neighbour_graph(POINTS[:3], 2, map), 0.5**size
    shares = crossings_of(graph, np.array([1, 1.001, 1.002]), 2, size, 6000) / 6000
    np.testing.assert_allclose(shares, [2 * weaker / 3, 1 / 3, 2 * (1 - weaker) / 3], atol=0.03)


def test_an_ant_visits_no_row_twice():
    graph = neighbour_graph(POINTS[:12], 11, map)
    path = as_matrix(graph, crossings_of(graph, graph.lengths, 12, 2, 1)).toarray()
    assert sorted(path.sum(axis=0)) == [1, 1] + [2] * 10
    assert connected_components(path)[0] == 1


def test_visits_fall_or_stay_constant():
    def steps(cooling):
        totals = []
        model = ACODF(n_ants=3, visits=0.8, cooling=cooling, n_neighbors=99, max_iter=4)
        model.set_params(callback=lambda progress: totals.append(progress.n_evals)).fit(POINTS)
        return (np.diff(totals, prepend=0) / 3).tolist()

    assert steps(1) == [79] * 4
    assert steps(0.5) == [79, 39, 19, 9]


def test_the_trail_favours_short_edges_and_shortens_the_steps():
    model = ACODF(cooling=1, random_state=0).fit(POINTS)
    trail, lengths = model.pheromone_.tocoo(), cdist(model.references_, model.references_)
    assert trail.data.mean() == pytest.approx(1)
    assert spearmanr(trail.data, lengths[trail.row, trail.col]).statistic < -0.8
    blind = ACODF(cooling=1, tournament_size=1, random_state=0).fit(POINTS)
    assert model.history_.mean() < 0.9 * blind.history_.mean()


@pytest.mark.parametrize(("cut", "threshold"), [("pheromone", 4), ("dissimilarity", 0.08)])
def test_each_cut_leaves_connected_components(cut, threshold):
    model = ACODF(cut=cut, threshold=threshold, min_cluster_size=1, random_state=0).fit(POINTS)
    near = cdist(model.references_, model.references_) <= threshold
    count, expected = connected_components(model.pheromone_ >= 4 if cut == "pheromone" else near)
    assert 5 < count < 90
    assert adjusted_rand_score(expected, model.reference_labels_) == 1


def test_only_crossed_edges_survive_the_cut_on_dissimilarity():
    one_step = {"n_ants": 1, "visits": 0.02, "max_iter": 1, "min_cluster_size": 1}
    assert ACODF(cut="dissimilarity", threshold=9, **one_step).fit(POINTS).n_clusters_ == 99


def test_a_small_cluster_joins_its_nearest():
    graph = neighbour_graph(np.array([0, 1, 2, 6, 9, 10, 11.0])[:, None], 6, map)
    kept, counts = graph.lengths < 2, np.ones(7, int)
    assert components(graph, kept, counts, 1).tolist() == [0, 0, 0, 3, 4, 4, 4]
    assert components(graph, kept, counts, 3).tolist() == [0, 0, 0, 3, 3, 3, 3]


def test_rings_that_no_centroids_can_part():
    X, y = make_circles(400, noise=0.02, factor=0.4, random_state=0)
    model = ACODF(threshold=0.1, random_state=0).fit(X)
    assert adjusted_rand_score(y, model.labels_) == 1
    assert adjusted_rand_score(y, model.predict(1.05 * X)) == 1
