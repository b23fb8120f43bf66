"""Quality measures, heuristics and pessimistic errors, on cases worked out by hand."""

import math

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import binom

from skswarm.rules import parts
from skswarm.rules.parts.kernels.scoring import (
    ANY_CLASS,
    heuristic_value,
    pessimistic_errors,
    score,
)

# For class 0: tp = 30, fp = 10, fn = 20, tn = 40.
COVERED, REMAINING = np.array([30.0, 6, 4]), np.array([50.0, 30, 20])


@pytest.mark.parametrize(
    ("quality", "expected"),
    [
        (parts.SensitivitySpecificity(), 0.6 * 0.8),
        (parts.Confidence(), 0.75),
        (parts.Laplace(), 31 / 43),
        (parts.MEstimate(10), 35 / 50),
        (parts.ConfidenceCoverage(), 0.75 + 0.3),
        (parts.RuleAccuracy(), 0.7),
        (parts.FMeasure(1), 2 * 0.75 * 0.6 / 1.35),
        (parts.FMeasure(2), 5 * 0.75 * 0.6 / (4 * 0.75 + 0.6)),
        (parts.Jaccard(), 0.5),
        (parts.Klosgen(1), 0.4 * 0.25),
        (parts.Klosgen(0.5), math.sqrt(0.4) * 0.25),
        (parts.CostMeasure(0.4), 12 - 6),
        (parts.CostMeasure(0.4, relative=True), 0.24 - 0.12),
        # Wilson's upper bound for 10.5 in 40, at z = 0.6925, is 0.31327.
        (parts.PessimisticConfidence(), 1 - 0.31327),
    ],
    ids=repr,
)
def test_a_quality_measure(quality, expected):
    assert score(quality.measure(), COVERED, REMAINING, 0, 2) == pytest.approx(expected, abs=2e-5)


def test_the_other_classes_count_as_one():
    measure = parts.SensitivitySpecificity().measure()
    assert score(measure, COVERED, REMAINING, 2, 2) == pytest.approx(4 / 20 * 44 / 80)


def test_an_undefined_quality_is_zero():
    assert score(parts.Confidence().measure(), np.zeros(3), REMAINING, 0, 1) == 0


@pytest.mark.parametrize(
    ("heuristic", "counts", "label", "expected"),
    [
        (parts.EntropyHeuristic(), [9, 5], ANY_CLASS, 1 - 0.940286),
        (parts.EntropyHeuristic(), [4, 2, 2, 0], ANY_CLASS, 2 - 1.5),
        (parts.EntropyHeuristic(), [0, 7, 0], ANY_CLASS, math.log2(3)),
        (parts.DensityHeuristic(), [2, 5, 3], ANY_CLASS, 0.5),
        (parts.DensityHeuristic(), [2, 5, 3], 2, 0.3),
        (parts.NoHeuristic(), [2, 5, 3], ANY_CLASS, 1),
    ],
)
def test_a_heuristic(heuristic, counts, label, expected):
    value = heuristic_value(heuristic.address(), np.array(counts, float), label)
    assert value == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("n_classes", [2, 3, 7, 10])
def test_evenly_mixed_rows_have_no_appeal_at_all(n_classes):
    assert (
        heuristic_value(parts.EntropyHeuristic().address(), np.full(n_classes, 3.0), ANY_CLASS) == 0
    )


@pytest.mark.parametrize("kind", ["EntropyHeuristic", "DensityHeuristic", "NoHeuristic"])
def test_a_term_without_rows_has_no_appeal(kind):
    assert heuristic_value(getattr(parts, kind)().address(), np.zeros(3), ANY_CLASS) == 0


@pytest.mark.parametrize(("total", "rate"), [(1, 0.75), (2, 0.5), (6, 0.2063), (9, 0.1428)])
def test_a_flawless_rule_s_pessimistic_rate_gives_it_a_chance_of_a_quarter(total, rate):
    assert pessimistic_errors(float(total), 0.0) / total == pytest.approx(rate, abs=1e-4)


@pytest.mark.parametrize(("total", "errors"), [(40, 10), (100, 5), (100, 50), (1000, 100)])
def test_pessimistic_errors_are_near_the_exact_binomial_bound(total, errors):
    exact = total * brentq(lambda p: binom.cdf(errors, total, p) - 0.25, 0, 1)
    assert pessimistic_errors(float(total), float(errors)) == pytest.approx(exact, rel=0.015)


def test_pessimistic_errors_at_the_edges():
    assert pessimistic_errors(0.0, 0.0) == 0
    assert pessimistic_errors(5.0, 5.0) == 5
    between = (pessimistic_errors(8.0, 0.0) + pessimistic_errors(8.0, 1.0)) / 2
    assert pessimistic_errors(8.0, 0.5) == pytest.approx(between)
