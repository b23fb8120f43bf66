from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest

from skswarm.rules import RuleMiner
from skswarm.rules.parts.protocol import SearchResult, Strategy


@dataclass(frozen=True)
class _Capture(Strategy):
    runs: list = field(default_factory=list)

    def mine(self, run):
        self.runs.append(run)
        return SearchResult([], 0)


@pytest.fixture(scope="session")
def run_of():
    """The ``Run`` that a strategy would be handed, for calling parts and kernels by themselves."""

    def capture(X, y, **arguments):
        strategy = _Capture()
        RuleMiner(strategy=strategy, **{"random_state": 0, **arguments}).fit(X, y)
        return strategy.runs[0]

    return capture


@pytest.fixture(scope="session")
def mixed_table():
    """Two whole numbers, one with gaps, and two categories; noisy classes that depend on them."""

    def make(seed, n_rows=200, n_classes=3):
        rng = np.random.default_rng(seed)
        a, b, c, d = rng.integers([30, 8, 3, 4], size=(n_rows, 4)).T
        y = (a // 11 + (c == 1) + (b > 5)) % n_classes
        y = np.where(rng.random(n_rows) < 0.15, rng.integers(n_classes, size=n_rows), y)
        gappy = np.where(rng.random(n_rows) < 0.1, np.nan, b)
        named = {"c": np.array([*"pqr"])[c], "d": np.array([*"wxyz"])[d]}
        return pd.DataFrame({"a": a, "b": gappy, **named}), y

    return make
