import numpy as np
import pytest

from skswarm.core.data.frames import as_table
from skswarm.evaluation.aside import Aside
from skswarm.evaluation.grouped_rows import fitting_complexity, moulton_factor
from skswarm.evaluation.sample import Sample, ValueSample

GROUPS = np.repeat(np.arange(400, dtype=np.uint64), 10)


def drawn(rng, correlation):
    own, shared = rng.normal(size=4000), rng.normal(size=400)[GROUPS]
    return correlation**0.5 * shared + (1 - correlation) ** 0.5 * own


@pytest.mark.parametrize(("of_x", "of_y"), [(1, 1), (0.8, 0.5), (0, 0.9), (0.9, 0)])
def test_the_factor_is_how_much_more_a_chance_correlation_varies(of_x, of_y):
    rng = np.random.default_rng(0)
    found = [np.corrcoef(drawn(rng, of_x), drawn(rng, of_y))[0, 1] for _ in range(600)]
    X = as_table(drawn(rng, of_x)[:, None])
    sample = ValueSample(X, drawn(rng, of_y), None, aside=Aside(groups=GROUPS))
    assert moulton_factor(sample) == pytest.approx(4000 * np.var(found), rel=0.2)


def test_copies_of_categories_count_once():
    rng = np.random.default_rng(0)
    X, y = rng.integers(3, size=(400, 2))[GROUPS], rng.integers(2, size=400)[GROUPS]
    sample = Sample(as_table(X, [0, 1]), y, np.arange(2), None, aside=Aside(groups=GROUPS))
    assert moulton_factor(sample) == pytest.approx(10)
    assert fitting_complexity(sample, 10) == 0.1
