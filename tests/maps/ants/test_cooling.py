"""EmergentACC's shrinking radius: Φ' against equation 4, and the maps that come of it."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from skswarm.datasets import make_fcps
from skswarm.maps import EmergentACC, UStarC
from skswarm.maps.ants.perception import Landmarks, Neighbourhoods, local_stress
from skswarm.metrics import trustworthiness


@pytest.mark.parametrize("is_summed", [False, True])
@pytest.mark.parametrize("radius", [1, 4, 7, 20])
def test_equation_4(make_board, radius, is_summed):
    X, shape = np.random.default_rng(0).normal(size=(40, 2)), np.array([14, 23])
    board = make_board(X, shape=tuple(shape.tolist()), normalize="mean")
    apart = cdist(X, X)
    ceilings, around = apart.sum(axis=1) / 39, Neighbourhoods(radius)
    if is_summed:
        ceilings = np.maximum(0.75 * ceilings, np.quantile(apart, 0.25, axis=1))
        around = Neighbourhoods.summed(board, Landmarks.of(board), radius)
    for item in (0, 17):
        shares = np.delete(np.minimum(apart[item] / ceilings[item], 1), item)
        chance = shares.mean() if is_summed else 1
        for cell in np.ndindex(*shape):
            offsets = np.delete(np.abs(board.places - cell), item, axis=0)
            within = np.minimum(offsets, shape - offsets).max(axis=1) <= radius
            expected = shares[within].mean() if within.any() else chance
            found = local_stress(board, around, item, *cell)
            assert found == pytest.approx((expected, chance), abs=1e-5)


@pytest.mark.parametrize("use_ants", [True, False])
def test_hepta_s_seven_groups_emerge(use_ants):
    X, y = make_fcps("hepta", random_state=0)
    model = EmergentACC(use_ants=use_ants, n_steps=200, random_state=0).fit(X)
    assert adjusted_rand_score(y, model.labels_) > 0.95


def test_many_columns_and_more_rows_than_landmarks_need_no_alpha():
    X, y = make_blobs(600, 200, centers=3, center_box=(-1, 1), random_state=0)
    model = EmergentACC(n_steps=200, random_state=0).fit(X)
    assert adjusted_rand_score(y, model.labels_) > 0.95


def test_a_shrinking_radius_orders_a_plane_better_than_a_fixed_one():
    X = np.random.default_rng(0).random((300, 2))
    maps = (EmergentACC(radius=r, n_steps=200, random_state=0).fit(X) for r in (None, 2))
    shrinking, fixed = (trustworthiness(X, m.embedding_, m.grid_shape_) for m in maps)
    assert shrinking > max(0.93, fixed + 0.05)


def test_u_star_c_of_the_map_is_the_map_s_own():
    X, _ = make_fcps("hepta", random_state=0)
    model = EmergentACC(n_steps=50, random_state=0)
    np.testing.assert_array_equal(UStarC(model).fit(X).umatrix_, clone(model).fit(X).umatrix_)
