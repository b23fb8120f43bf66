import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from scipy.stats import norm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from skswarm.maps.graph import Graph
from skswarm.maps.items import EUCLIDEAN, Items
from skswarm.maps.swarm.retrieval.borders import Border, deepest_dip, dip, discriminant
from skswarm.maps.swarm.retrieval.clusters import _settle, find_clusters
from skswarm.maps.swarm.retrieval.merging import merge, merge_down


def graph_of(points):
    return Graph.of(Items.dense(EUCLIDEAN, points), np.random.default_rng(0))


def border_of(points, side):
    return Border(graph_of(points), np.flatnonzero(~side), np.flatnonzero(side))


def path(*weights):
    return sparse.diags_array([weights, weights], offsets=[1, -1]).tocsr()


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_coordinates_keep_euclidean_distances(rng):
    graph = graph_of(points := rng.normal(size=(300, 7)))
    np.testing.assert_allclose(pdist(graph.coordinates) * graph.unit, pdist(points), atol=1e-8)


@pytest.mark.parametrize("dimension", [1, 2, 4])
def test_the_dimension_is_that_of_the_data_not_of_its_columns(rng, dimension):
    points = (
        rng.normal(size=(2000, dimension)) @ np.linalg.qr(rng.normal(size=(9, 9)))[0][:dimension]
    )
    assert graph_of(points).dimension(slice(None)) == pytest.approx(dimension, rel=0.1)


def test_a_dip_is_in_standard_errors():
    # With the width of the gap as the bandwidth, 50 are counted at each peak and none between.
    assert dip(np.repeat([-1.0, 1.0], 50)) == pytest.approx(100.5**0.5 - 0.5**0.5)
    assert dip(np.linspace(-1, 1, 1000)) < 0.5
    assert dip(np.repeat(np.arange(-10, 10) + 0.5, 100)) < 2


def test_the_valley_beside_a_much_larger_blob_is_found_where_the_density_is_least(rng):
    positions = np.r_[rng.normal(0, 0.2, 12_000), rng.normal(1, 0.2, 1000)]
    places = np.linspace(0.2, 0.9, 71)
    density = 12 * norm.pdf(places, 0, 0.2) + norm.pdf(places, 1, 0.2)
    depth, place = deepest_dip(positions)
    assert depth > 8
    assert place == pytest.approx(places[density.argmin()], abs=0.06)
    assert deepest_dip(rng.normal(0.5, 0.5, 5000))[0] < 2.5


def test_the_discriminant_is_fisher_s(rng):
    side = np.arange(4000) % 2 == 1
    points = rng.normal(size=(4000, 2)) @ [[3, 2], [0, 1]] + np.outer(side, [1, 3])
    expected = LinearDiscriminantAnalysis().fit(points, side).decision_function(points)
    assert np.corrcoef(discriminant(points, side), expected)[0, 1] > 0.999


def test_margins_leave_the_item_itself_out(rng):
    points, side = rng.random((40, 3)), np.arange(40) >= 25
    distances = cdist(points, points) + np.diag(np.full(40, np.inf))
    expected = np.sort(distances[:, ~side])[:, :4] - np.sort(distances[:, side])[:, :4]
    border = border_of(points, side)
    np.testing.assert_allclose(border.margins(np.arange(40), 4) * border.graph.unit, expected)


def test_a_valley_or_a_step_in_density_is_evidence_and_a_mere_cut_is_not(rng):
    square = rng.random((1000, 2))
    assert not border_of(square, square[:, 0] > 0.5).has_evidence_above(0)
    blobs = rng.normal(size=(1000, 2)) + np.repeat([[-2, 0], [2, 0]], 500, axis=0)
    overlapping = border_of(blobs, blobs[:, 0] > 0)
    assert overlapping.sharpness < 0
    assert overlapping.has_evidence_above(0)
    uneven = np.vstack([square, rng.random((60, 2)) * 2 + np.array([1, 0])])
    assert border_of(uneven, uneven[:, 0] > 1).sharpness > 0


def test_the_halves_of_a_ring_are_not_blobs(rng):
    angles = rng.uniform(0, 2 * np.pi, 1000)
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) + rng.normal(0, 0.05, (1000, 2))
    border = border_of(ring, ring[:, 0] > 0)
    assert not border.is_between_blobs
    assert not border.has_evidence_above(0)


def test_a_misplaced_border_slides_into_the_valley(rng):
    blobs = rng.normal(size=(2000, 2)) + np.repeat([[-2, 0], [2, 0]], 1000, axis=0)
    settled = _settle(graph_of(blobs), (blobs[:, 0] > 0.8).astype(int))
    assert np.mean(settled != (blobs[:, 0] > 0)) < 0.01 < np.mean(abs(blobs[:, 0] - 0.4) < 0.4)


def test_a_refused_pair_is_judged_again_once_it_has_grown():
    asked = []

    def is_apart(first, second, conductance):
        asked.append((first.tolist(), second.tolist()))
        return asked[-1] == ([0], [1])

    assert merge(path(9.0, 1.0), np.ones(3), np.arange(3), is_apart).tolist() == [0, 0, 0]
    assert asked == [([0], [1]), ([1], [2]), ([0], [1, 2])]


def test_merging_down_cuts_the_weakest_links_and_then_joins_the_nearest():
    points = np.array([[0.0], [1], [2], [3], [50], [51]])
    links = path(1, 0.1, 1, 0, 1)
    assert merge_down(links, points, np.arange(6), 3).tolist() == [0, 0, 1, 1, 2, 2]
    assert merge_down(links, points, np.arange(6), 2).tolist() == [0, 0, 0, 0, 1, 1]
    unlinked = sparse.csr_array((6, 6))
    assert merge_down(unlinked, points, np.arange(6), 2).tolist() == [0, 0, 0, 0, 1, 1]


def test_a_wide_ring_is_one_cluster():
    for rng in map(np.random.default_rng, range(8)):
        angles, radii = rng.uniform(0, 2 * np.pi, 500), rng.normal(1, 0.2, 500)
        graph = graph_of(np.c_[radii * np.cos(angles), radii * np.sin(angles)])
        assert not find_clusters(graph, np.ones(500, int), None)[0].any()


@pytest.mark.parametrize(("gap", "n_clusters"), [(0.0, 1), (0.5, 2)])
def test_a_bent_sheet_is_cut_only_at_a_gap(gap, n_clusters):
    found = []
    for rng in map(np.random.default_rng, range(8)):
        angles = rng.uniform(gap / 2, 2.4, 500) * rng.choice([-1, 1], 500)
        radii, heights = 1 + rng.normal(0, 0.05, 500), rng.normal(0, 0.7, 500)
        graph = graph_of(np.c_[radii * np.cos(angles), radii * np.sin(angles), heights])
        found.append(find_clusters(graph, np.ones(500, int), None)[0].max() + 1)
    assert found.count(n_clusters) >= 7
