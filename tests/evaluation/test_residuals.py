import numpy as np
import pytest
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error

from skswarm.core.data.frames import as_table
from skswarm.evaluation.estimates import estimate
from skswarm.evaluation.residuals import Residuals
from skswarm.evaluation.sample import ValueSample
from skswarm.rules import ValueList
from skswarm.rules.base import BaseRuleRegressor

LINE = ValueList.parse("else x0")


def noisy(rng, n_rows, weights=None):
    """Rows on which LINE has an R² of 0.8."""
    x = rng.normal(0, 2, n_rows)
    return ValueSample(as_table(x[:, None]), x + rng.normal(size=n_rows), weights)


def test_the_measures_are_scikit_learns():
    rng = np.random.default_rng(0)
    sample = noisy(rng, 50, rng.random(50))
    scored, x = Residuals.of(LINE, sample, 0.3), sample.X.arrays[0]
    for found, measure, predicted in [
        (scored.r2.value, r2_score, x),
        (scored.rmse, root_mean_squared_error, x),
        (scored.mae, mean_absolute_error, x),
        (scored.baseline_rmse, root_mean_squared_error, np.full(50, 0.3)),
        (scored.baseline_mae, mean_absolute_error, np.full(50, 0.3)),
    ]:
        assert found == pytest.approx(measure(sample.y, predicted, sample_weight=sample.weights))


@pytest.mark.parametrize("weighted", [False, True])
def test_the_interval_holds_the_true_r2_about_95_times_in_100(weighted):
    rng = np.random.default_rng(0)
    samples = (noisy(rng, 300, rng.exponential(size=300) if weighted else None) for _ in range(400))
    intervals = [Residuals.of(LINE, sample, 0).r2 for sample in samples]
    assert 0.91 <= np.mean([low <= 0.8 <= high for _, low, high in intervals]) <= 0.98


class Memoriser(BaseRuleRegressor):
    weights_are_counts, categorical_features, max_iter, max_time, verbose = "auto", None, 1, None, 0

    def __init__(self, callback=None, random_state=0, n_jobs=1):
        self.callback, self.random_state, self.n_jobs = callback, random_state, n_jobs

    def _learn(self, data, target, monitor):
        pairs = zip(data.table.arrays[0], data.values, strict=True)
        return ValueList.parse(
            "".join(f"if x0 = {x} then {y} " for x, y in pairs) + "else 0", data.table
        )


def test_neither_the_rules_nor_the_mean_have_seen_a_scored_row():
    sample = ValueSample(as_table([[0], [1], [2], [3], [4]]), np.array([4.0, 8, 12, 16, 20]))
    model = Memoriser().fit(sample.X, sample.y)
    assert model.score(sample.X, sample.y) == 1
    scored = estimate(model, sample).scores
    assert scored.predicted.tolist() == [0] * 5
    assert scored.baseline.tolist() == ((60 - scored.actual) / 4).tolist()


@pytest.mark.parametrize("n_rows", [10, 30])
def test_the_interval_of_r2_holds_for_few_rows_with_heavy_tails(n_rows):
    rng, ones, n_held = np.random.default_rng(0), np.ones(n_rows), 0
    for _ in range(400):
        predicted = rng.normal(0, (5 / 3) ** 0.5, n_rows)  # as much variance as the noise
        r2 = Residuals(predicted + rng.standard_t(5, n_rows), predicted, *[ones] * 5).r2
        n_held += r2.low <= 0.5 <= r2.high
    assert 0.93 < n_held / 400 < 0.99
