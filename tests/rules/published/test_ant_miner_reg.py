import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from skswarm.core.jit.random import spawn_streams
from skswarm.rules import AntMinerReg
from skswarm.rules.index.terms import ABOVE, AT_MOST, IN
from skswarm.rules.published.regression.ant import CUT, Remaining, Scratch, build_rule


@parametrize_with_checks([AntMinerReg(max_iter=5, min_samples_rule=3, random_state=0)])
def test_scikit_learn(estimator, check):
    check(estimator)


def test_the_pheromone_gathers_on_the_column_that_matters():
    X = np.random.default_rng(0).normal(size=(200, 3))
    model = AntMinerReg(max_iter=30, patience=None, random_state=0).fit(X, 5.0 * (X[:, 1] > 0))
    assert model.pheromone_.shape == (len(model.rules_) - 1, 3)
    assert model.pheromone_[0].argmax() == 1
    assert model.pheromone_.sum(axis=1) == pytest.approx(1)


def slow_cut(x, y, least):
    cuts = [c for c in np.unique(x) if min((x <= c).sum(), (x > c).sum()) >= least]
    cut = min(cuts, key=lambda c: sum(s.sum() * y[s].std() for s in (x <= c, x > c)))
    return AT_MOST if y[x <= cut].std() <= y[x > cut].std() else ABOVE, cut


@pytest.mark.parametrize("seed", range(12))
def test_an_ant_cuts_scores_and_prunes_as_the_formulas_say(seed):
    rng = np.random.default_rng(seed)
    codes = np.array([rng.integers(n, size=300) for n in (9, 12, 2)], np.uint16)
    y = 3.0 * (codes[0] > 4) * (codes[1] > 3) + codes[2] + rng.normal(0, 0.3, 300)
    moments = (y - y.mean())[:, None] ** np.arange(3)
    vertices = np.array([[0, CUT], [1, CUT], [2, 0], [2, 1]])
    remaining = Remaining(codes, np.array([9, 12, 3]), moments, vertices, 10.0, 0.59)
    scratch = Scratch.of(remaining)
    stream = spawn_streams(np.random.SeedSequence(seed), 1)[0]
    length = build_rule(remaining, np.ones((5, 4)), stream, scratch)

    rows, qualities = np.ones(300, bool), []
    for vertex, operator, named in scratch.path:
        x = codes[vertices[vertex, 0]]
        if operator != IN:
            assert (operator, named) == slow_cut(x[rows], y[rows], 10)
        rows &= {AT_MOST: x <= named, ABOVE: x > named, IN: x == named}[operator]
        rrmse = np.sqrt(y[rows].var() / np.mean((y[rows] - y.mean()) ** 2))
        qualities.append(0.59 * (1 - rrmse) + 0.41 * rows.mean())
    assert scratch.qualities == pytest.approx(qualities)
    assert length == max([1, *(i + 1 for i in (1, 2) if qualities[i] > qualities[i - 1])])


def test_it_finds_steps_and_predicts_their_means():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"size": rng.integers(100, size=400), "town": rng.choice(list("abc"), 400)})
    y = np.where(X["size"] > 60, 900, np.where(X.town == "b", 500, 100))
    model = AntMinerReg(random_state=0).fit(X, y)
    assert model.predict(X).tolist() == y.tolist()
    assert len(model.rules_) <= 4


def test_too_many_vertices_are_refused():
    with pytest.raises(ValueError, match="3,001 ordered columns"):
        AntMinerReg().fit(np.eye(3001)[:3], [1.0, 2.0, 3.0])
