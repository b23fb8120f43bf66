import numpy as np
import pandas as pd
import pytest

from skswarm.bayes import ACOB


@pytest.fixture(scope="session")
def draw_table():
    """Rows from a random network, in which each column has up to two earlier parents."""

    def draw(n_states, n_rows, seed):
        rng, columns = np.random.default_rng(seed), []
        for child, width in enumerate(n_states):
            parents = rng.permutation(child)[:2]
            table = rng.dirichlet(np.full(width, 0.7), [n_states[x] for x in parents])
            ends = table[tuple(columns[x] for x in parents)].cumsum(-1)[..., :-1]
            columns.append((ends <= rng.random((n_rows, 1))).sum(axis=1))
        return pd.DataFrame({f"v{i}": [f"s{k}" for k in own] for i, own in enumerate(columns)})

    return draw


@pytest.fixture(scope="session")
def lawn():
    """Rain and a sprinkler wet a lawn, which is then slippery. The coin has no part in it."""
    rng, n = np.random.default_rng(0), 3000
    rain, sprinkler, coin = np.arange(n) % np.array([[2], [3], [5]]) == 0
    wet = rng.random(n) < 0.05 + 0.45 * rain + 0.45 * sprinkler
    slippery = rng.random(n) < 0.1 + 0.7 * wet
    return pd.DataFrame(
        {"rain": rain, "sprinkler": sprinkler, "wet": wet, "slippery": slippery, "coin": coin}
    )


@pytest.fixture(scope="session")
def with_edges():
    """A network of just these edges."""

    def fit(X, *edges):
        others = [(x, y) for x in X.columns for y in X.columns if x != y and (x, y) not in edges]
        settings = {"max_iter": 0, "n_resamples": 0, "random_state": 0}
        return ACOB(required_edges=list(edges), forbidden_edges=others, **settings).fit(X)

    return fit
