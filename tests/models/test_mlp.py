import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import softmax
from sklearn.datasets import make_circles
from sklearn.metrics import log_loss

from skswarm.models import SwarmMLPClassifier, base, network
from skswarm.models.mlp import COLONIES
from skswarm.models.network import Network, backpropagate, levenberg_marquardt

RNG = np.random.default_rng(0)
X, LABELS, WEIGHTS = RNG.normal(size=(30, 2)), np.arange(30) % 3, RNG.normal(size=21) / 2


def logits(weights):
    first, second = weights[:9].reshape(3, 3), weights[9:].reshape(3, 4)
    return np.maximum(X @ first[:, :2].T + first[:, 2], 0) @ second[:, :3].T + second[:, 3]


def plain_loss(weights):
    return 30 * log_loss(LABELS, softmax(logits(weights), axis=1)) + weights @ weights / 4


@pytest.fixture
def small(monkeypatch):
    monkeypatch.setattr(base, "BLOCK_CELLS", 64 * 3 * 7)
    return Network(X, LABELS, n_hidden=3, n_classes=3, alpha=0.5), WEIGHTS


def test_the_loss_and_its_gradient(small):
    net, weights = small
    loss, gradient = net.loss_and_gradient(weights)
    assert [loss, net.loss(weights)] == pytest.approx([plain_loss(weights)] * 2)
    np.testing.assert_allclose(gradient, approx_fprime(weights, plain_loss), atol=1e-4)


def test_a_levenberg_marquardt_step_against_the_full_matrix(small):
    net, weights = small
    jacobians = approx_fprime(weights, lambda w: logits(w).ravel()).reshape(30, 3, 21)
    probabilities = softmax(logits(weights), axis=1)
    matrix = sum(
        J.T @ (np.diag(p) - np.outer(p, p)) @ J
        for J, p in zip(jacobians, probabilities, strict=True)
    )
    step = levenberg_marquardt(net, weights, damping=2.0, solver_steps=21)
    damped = matrix + (0.5 + step.damping) * np.eye(21)
    expected = weights - np.linalg.solve(damped, approx_fprime(weights, plain_loss))
    np.testing.assert_allclose(step.weights, expected, atol=1e-4)
    assert step.loss == pytest.approx(plain_loss(step.weights))


def test_sampled_curvature_stands_for_all_rows(small, monkeypatch):
    net, weights = small
    monkeypatch.setattr(network, "CURVATURE_ROWS", 30)
    doubled = Network(np.tile(X, (2, 1)), np.tile(LABELS, 2), 3, 3, alpha=1.0)
    np.testing.assert_allclose(
        doubled.curvature(weights)(weights), 2 * net.curvature(weights)(weights)
    )


def test_backpropagation_shortens_its_step_until_the_loss_falls(small):
    net, weights = small
    step = backpropagate(net, weights, damping=0.1)
    assert step.damping > 0.1
    assert step.loss < plain_loss(weights)
    expected = weights - approx_fprime(weights, plain_loss) / step.damping
    np.testing.assert_allclose(step.weights, expected, atol=1e-4)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"local_search": "backprop", "max_iter": 150},
        {"local_search": None, "max_iter": 300},
        {"local_search": None, "optimizer": "pso", "max_iter": 80},
    ],
    ids=str,
)
def test_every_trainer_learns_a_ring_and_reports_its_objective(settings):
    X, y = make_circles(100, factor=0.3, noise=0.05, random_state=0)
    model = SwarmMLPClassifier(n_hidden=10, alpha=0.1, random_state=0, **settings).fit(X, y)
    assert model.score(*make_circles(200, factor=0.3, noise=0.05, random_state=1)) > 0.9
    layers = (
        model.hidden_coef_,
        model.hidden_intercept_,
        model.output_coef_,
        model.output_intercept_,
    )
    penalty = 0.05 * sum((layer**2).sum() for layer in layers)
    assert model.history_[-1] == pytest.approx(log_loss(y, model.predict_proba(X)) + penalty / 100)


def test_a_better_step_gets_further_on_equal_evaluations():
    X, y = make_circles(100, factor=0.5, noise=0.05, random_state=0)
    lm, backprop, neither = (
        SwarmMLPClassifier(
            alpha=0.01, optimizer=COLONIES["lm"], local_search=step, max_iter=25, random_state=0
        )
        .fit(X, y)
        .history_[-1]
        for step in ("lm", "backprop", None)
    )
    assert lm < backprop < neither


def test_noise_gets_strong_decay_and_a_clean_border_weak():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 4))
    noisy, clean = (
        SwarmMLPClassifier(max_iter=1, random_state=0).fit(X, y).alpha_
        for y in (rng.random(150) < 0.5, X[:, 0] * X[:, 1] > 0)
    )
    assert clean <= 1 < noisy


def test_the_four_rows_of_xor():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    assert SwarmMLPClassifier(random_state=0).fit(X, y).predict(X).tolist() == y
