import numpy as np
import pytest
from scipy.spatial.distance import cdist

from skswarm.core.grid import Grid
from skswarm.maps import p_matrix, u_matrix, u_star_matrix
from skswarm.maps.landscape.watershed import Watershed, descend

LINE = np.array([0.0, 1, 4, 10]).reshape(1, 4, 1)


def test_the_three_matrices_by_hand():
    assert u_matrix(LINE, toroidal=False).tolist() == [[1, 2, 4.5, 6]]
    assert u_matrix(LINE).tolist() == [[5.5, 2, 4.5, 8]]
    assert p_matrix([[0], [0.5], [2], [9], [np.nan]], LINE, radius=1.2).tolist() == [[2, 3, 0, 1]]
    # Of four units, 0.5, 2, 2 and 3.5 are denser, with the unit itself and its equals as halves.
    assert u_star_matrix([[8, 8, 4, 8]], [[9, 5, 5, 0]]).tolist() == [[1, 4, 2, 7]]


@pytest.mark.parametrize("toroidal", [True, False])
@pytest.mark.parametrize("hexagonal", [True, False])
def test_u_heights_are_means_over_the_cells_one_step_away(toroidal, hexagonal):
    units, cells = np.random.default_rng(0).normal(size=(42, 3)), np.arange(42)
    beside = np.isclose(Grid(6, 7, toroidal, hexagonal).distances(cells[:, None], cells), 1)
    found = u_matrix(units.reshape(6, 7, 3), toroidal=toroidal, hexagonal=hexagonal)
    assert found.ravel() == pytest.approx(cdist(units, units).mean(axis=1, where=beside))


def test_densities_match_brute_force_far_from_the_origin():
    rng = np.random.default_rng(0)
    X, units = rng.normal(1e7, 1, (200, 3)), rng.normal(1e7, 1, (5, 6, 3))
    counts = (cdist(units.reshape(-1, 3), X) <= 1.5).sum(axis=1)
    assert (p_matrix(X, units, radius=1.5).ravel() == counts).all()
    assert np.median(p_matrix(X, X[None])) == pytest.approx(200 / 5, abs=2)


def test_densities_skip_missing_values_and_empty_columns():
    codebook = [[[0, 0, np.nan], [5, 5, np.nan]]]
    X = [[1, np.nan, 7], [np.nan, 4, 7], [5, 4, 7]]  # at √2, √2 and 1
    assert p_matrix(X, codebook, radius=1.5).tolist() == [[1, 2]]
    assert p_matrix(X, codebook, radius=1.3).tolist() == [[0, 1]]


def test_watersheds_by_hand():
    heights = np.array([1.0, 0, 5, 2, 3, 9, 4, 6])
    assert descend(Grid(1, 8, toroidal=False), heights).tolist() == [1, 1, 1, 3, 3, 3, 6, 6]
    ring = Watershed.of(Grid(1, 8), heights)
    assert ring.basins.tolist() == [0, 0, 0, 1, 1, 1, 2, 0]
    assert ring.pairs.tolist() == [[0, 1], [0, 2], [1, 2]]
    assert ring.passes(heights).tolist() == [5, 6, 9]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: u_matrix(np.eye(3)), "grid rows, grid columns, n_features"),
        (lambda: u_matrix([[[0], [np.inf]]]), "NaN or infinite"),
        (lambda: p_matrix(np.eye(2), LINE), "X has 2 columns"),
        (lambda: p_matrix([[0]], LINE, radius=-1), "radius must be"),
        (lambda: u_star_matrix(np.eye(2), np.eye(3)), "but the P-matrix"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
