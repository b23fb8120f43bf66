from itertools import product

import numpy as np
import pytest
from scipy import stats

from skswarm.study import Comparison, Trial, statistics


def comparison_of(scores, task="classification"):
    """``scores`` is [data set, fold, method], and the methods are a, b, c and so on."""
    trials = [
        Trial("abcdefg"[method], f"set {dataset}", fold, score)
        for (dataset, fold, method), score in np.ndenumerate(np.array(scores, float))
    ]
    return Comparison(trials, task, "score")


@pytest.mark.parametrize("seed", range(3))
def test_friedman_s_test_is_scipy_s_with_ties(seed):
    scores = np.random.default_rng(seed).integers(4, size=(9, 1, 4)) + np.array([0, 0, 1, 1])
    expected = stats.friedmanchisquare(*scores[:, 0].T)
    assert comparison_of(scores).friedman() == pytest.approx(tuple(expected))


@pytest.mark.parametrize("seed", range(5))
def test_the_signed_rank_test_counts_every_choice_of_signs(seed):
    differences = np.random.default_rng(seed).integers(-2, 5, size=9)
    ranks = stats.rankdata(abs(differences)) * (differences != 0)
    sums = abs(np.array(list(product([-1, 1], repeat=9))) @ ranks)
    expected = np.mean(sums >= abs(np.sign(differences) @ ranks))
    assert statistics.signed_rank(differences) == pytest.approx(expected)


@pytest.mark.parametrize("n_sets", [30, 80])
def test_without_ties_it_is_scipy_s(n_sets):
    differences = np.random.default_rng(0).normal(0.3, 1, n_sets)
    assert statistics.signed_rank(differences) == pytest.approx(stats.wilcoxon(differences).pvalue)


def test_holm_s_steps_by_hand():
    adjusted = statistics.holm(np.array([0.04, 0.01, 0.03, 0.6]))
    assert adjusted == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_the_critical_difference_is_that_of_nemenyi_s_table():
    # The table has q = 2.569 for four methods at 5%.
    assert statistics.critical_difference(4, 14, 0.05) == pytest.approx(1.2535, abs=1e-3)


def test_cliques_overlap_but_never_nest():
    apart = {"ac", "ad", "ae", "be", "ce", "de"}
    found = statistics.cliques([*"abcde"], lambda one, other: one + other in apart)
    assert found == [["a", "b"], ["b", "c", "d"]]


def test_a_control_shrinks_the_family_of_tests():
    comparison = comparison_of([[[3 + i, 2, 1 - i]] for i in range(7)])
    assert comparison.ranks == {"a": 1, "b": 2, "c": 3}
    assert comparison.wilcoxon_holm()["b", "a"] == pytest.approx(3 * 2 / 2**7)
    assert comparison.wilcoxon_holm("a")["b", "a"] == pytest.approx(2 * 2 / 2**7)
    assert comparison.cliques() == []
    assert comparison.cliques(0.01) == [["a", "b", "c"]]


def test_rounding_does_not_break_a_tie():
    comparison = comparison_of([[[0.1, 0.3], [0.2, 0.2], [0.3, 0.1]]] * 2)
    assert comparison.record("a", "b") == (0, 2, 0)
    assert (comparison.friedman().pvalue, comparison.wilcoxon_holm()["a", "b"]) == (1, 1)


def test_tiny_scores_do_not_tie():
    assert comparison_of([[[-1e-15, -2e-15]]] * 2).record("a", "b") == (2, 0, 0)


def test_a_failure_ranks_last_and_two_failures_tie():
    comparison = comparison_of([[[np.nan, -5]], [[np.nan, np.nan]], [[1, 0]]])
    assert comparison.record("a", "b") == (1, 1, 1)
    assert comparison.ranks == {"a": 1.5, "b": 1.5}


def test_a_problem_s_unit_does_not_weigh_in_the_test_of_optimisers():
    values = np.random.default_rng(0).random((8, 5, 2)) * [1, 2]
    plain = comparison_of(values, "optimization")
    scaled = comparison_of(values * 10.0 ** np.arange(-20, 20, 5)[:, None, None], "optimization")
    assert next(iter(plain.ranks)) == "a"
    assert (scaled.ranks, scaled.wilcoxon_holm()) == (plain.ranks, plain.wilcoxon_holm())


def test_the_summary_says_which_test_it_took_and_when_that_cannot_speak():
    assert "corrected t-test" in str(comparison_of([[[1, 0]] * 10]))
    assert "that takes 6 data sets, not 5" in str(comparison_of([[[1, 0]]] * 5))
    assert "No pair" not in str(comparison_of([[[1, 0]]] * 6))


def test_trials_with_a_gap_are_refused():
    trials = comparison_of([[[1, 0], [1, 0]]]).trials
    with pytest.raises(ValueError, match="b needs one trial for each fold of set 0"):
        Comparison(trials[:-1], "regression", "r2")
    with pytest.raises(ValueError, match="Did you mean 'optimization'"):
        Comparison(trials, "optimisation", "cost")


def test_folds_of_one_table_take_the_corrected_t_test():
    leads = [0.01, 0.03, 0.02, 0.05, 0.04]
    comparison = comparison_of([[[0.5 + lead, 0.5] for lead in leads]])
    # By hand: 0.03 / sqrt((1/5 + 1/4) * 0.00025) = 2.828, on four degrees of freedom.
    assert comparison.wilcoxon_holm()["a", "b"] == pytest.approx(0.04742, abs=1e-5)
