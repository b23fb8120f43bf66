import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC

from skswarm.core.jit.random import spawn_streams
from skswarm.models import PSOSVC, ProximalSVC, base, svc
from skswarm.models.dual import WorkingSet
from skswarm.models.linear_swarm import LinearSwarm, fly

SHAPE = {"gamma": 0.2, "degree": 2, "coef0": 1.5}


def table(n_rows=120, n_columns=6, n_classes=2):
    return make_classification(
        n_rows, n_columns, n_informative=4, n_classes=n_classes, flip_y=0.1, random_state=0
    )


def gram(X, others, kernel):
    return pairwise_kernels(X, others, metric=kernel, filter_params=True, **SHAPE)


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
@pytest.mark.parametrize("shape", [(120, 6, 2), (120, 6, 3), (20, 50, 2)])
def test_a_proximal_svm_is_ridge_regression_with_a_penalised_constant(kernel, shape, monkeypatch):
    monkeypatch.setattr(base, "BLOCK_CELLS", 300)
    X, y = table(*shape)
    model = ProximalSVC(C=0.25, kernel=kernel, scale=None, **SHAPE).fit(X, y)
    design = np.column_stack([X if kernel == "linear" else gram(X, X, kernel), np.ones(len(X))])
    ridge = RidgeClassifier(alpha=4, fit_intercept=False).fit(design, y)
    expected = ridge.decision_function(design)
    np.testing.assert_allclose(model.decision_function(X), expected, atol=1e-6)


def test_a_reduced_kernel_learns_from_every_row():
    X, y = table()
    model = ProximalSVC(kernel="rbf", max_centers=15, scale=None, random_state=0, **SHAPE).fit(X, y)
    assert len({*map(tuple, model.centers_)} & {*map(tuple, X)}) == len(model.centers_) == 15
    design = np.column_stack([gram(X, model.centers_, "rbf"), np.ones(len(X))])
    ridge = RidgeClassifier(fit_intercept=False).fit(design, y)
    np.testing.assert_allclose(model.decision_function(X), ridge.decision_function(design))


@pytest.mark.parametrize(
    ("kernel", "settings"),
    [
        ("linear", {}),
        ("poly", {}),
        ("rbf", {"working_set_size": 2}),
        ("rbf", {"working_set_size": 9}),
        ("rbf", {"optimizer": "cpso", "n_particles": 10}),
    ],
)
def test_the_swarm_reaches_libsvm_s_optimum(kernel, settings):
    X, y = table()
    model = PSOSVC(C=2, kernel=kernel, scale=None, random_state=0, **SHAPE, **settings).fit(X, y)
    peer = SVC(C=2, kernel=kernel, tol=1e-6, **SHAPE).fit(X, y)

    def objective(beta, vectors):
        return beta @ gram(vectors, vectors, kernel) @ beta / 2 - np.abs(beta).sum()

    beta = model.multipliers_[:, 0] - model.multipliers_[:, 1]
    assert abs(beta.sum()) < 1e-8
    assert np.abs(beta).max() <= 2
    np.testing.assert_array_equal(beta > 0, y[model.support_] == 1)
    reached = objective(beta, model.support_vectors_)
    assert reached == pytest.approx(objective(peer.dual_coef_[0], peer.support_vectors_), rel=1e-4)
    assert (model.history_[-1], model.stop_reason_) == (pytest.approx(reached), "converged")
    np.testing.assert_allclose(model.decision_function(X), peer.decision_function(X), atol=0.05)


def test_many_classes_vote_as_libsvm_s_do():
    X, y = table(n_classes=4)
    ours = PSOSVC(scale=None, tol=1e-6, random_state=0, **SHAPE).fit(X, y)
    peer = SVC(tol=1e-6, **SHAPE).fit(X, y)
    np.testing.assert_allclose(ours.decision_function(X), peer.decision_function(X), atol=1e-3)


def test_the_intercept_when_every_multiplier_is_at_a_bound():
    X, y = [[0.0], [1.0], [3.0], [7.0]], [0, 0, 1, 1]
    ours = PSOSVC(C=0.001, kernel="linear", scale=None).fit(X, y)
    peer = SVC(C=0.001, kernel="linear").fit(X, y)
    np.testing.assert_allclose(ours.decision_function(X), peer.decision_function(X), atol=1e-6)


def test_the_smallest_cache_changes_nothing(monkeypatch):
    roomy = PSOSVC(random_state=0).fit(*table())
    monkeypatch.setattr(svc, "CACHE_CELLS", 1)
    np.testing.assert_array_equal(
        PSOSVC(random_state=0).fit(*table()).multipliers_, roomy.multipliers_
    )


def test_every_particle_stays_feasible():
    lower, upper = np.array([0, -1, -0.2, -0.01]), np.array([1, 0, 0.8, 0.99])
    work = WorkingSet(np.arange(4), lower, upper, np.array([-2, 3, 0.5, 1.0]), np.eye(4))
    swarm = LinearSwarm.empty(10, 4, spawn_streams(np.random.SeedSequence(0), 1)[0])
    for _ in range(20):
        leader = fly(swarm, work)
        assert swarm.best_values[leader] == swarm.best_values.min() < 0
        for points in (swarm.positions, swarm.bests):
            assert np.abs(points.sum(axis=1)).max() < 1e-12
            assert ((lower <= points) & (points <= upper)).all()


def test_stopping_short_of_the_optimum_is_reported():
    with pytest.warns(ConvergenceWarning, match="raise max_iter"):
        model = PSOSVC(C=100, kernel="linear", max_iter=1, random_state=0).fit(*table())
    assert model.stop_reason_ == "max_iter"


@pytest.mark.parametrize("kind", [PSOSVC, ProximalSVC])
def test_the_rbf_kernel_ignores_a_far_origin(kind):
    X, y = make_blobs(40, centers=2, random_state=0)
    near, far = (
        kind(kernel="rbf", scale=None, random_state=0).fit(rows, y).decision_function(rows)
        for rows in (X, X + 1e9)
    )
    np.testing.assert_allclose(near, far, atol=0.02)


def test_limits_are_stated():
    with pytest.raises(ValueError, match="100,001 rows in the two largest classes"):
        PSOSVC().fit(np.zeros((100_001, 1)), np.arange(100_001) % 2)
    with pytest.raises(ValueError, match="301 classes, and the limit is 300"):
        PSOSVC().fit(np.zeros((903, 1)), np.arange(903) % 301)
    with pytest.raises(ValueError, match="poly kernel's values pass"):
        ProximalSVC(kernel="poly", gamma=1, scale=None).fit([[0], [1e30]], [0, 1])
