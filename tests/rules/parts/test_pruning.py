"""Coverage and the pruners, against the same work on plain masks."""

import numpy as np
import pandas as pd
import pytest

from skswarm.rules import parts
from skswarm.rules.parts.kernels.coverage import as_terms, count_bins
from skswarm.rules.parts.kernels.scoring import ANY_CLASS
from skswarm.rules.parts.protocol import pruned


def random_terms(run, rng):
    terms = []
    for column in rng.permutation(4):
        n_bins = run.table.n_values[column]
        start = rng.integers(n_bins // 2 + 1)
        stop = rng.integers(start, n_bins) + 1 if run.table.ordered[column] else start + 1
        terms.append((column, start, stop))
    return terms


def plain_counts(run, y, terms):
    """By way of the printed conditions, and the table as it came."""
    covered = np.ones(len(y), bool)
    for condition in run.table.conditions(as_terms(terms)):
        covered &= condition.holds(run.data.table)
    return np.bincount(y[covered], minlength=3)


def plain_quality(run, y, terms, label):
    counts = plain_counts(run, y, terms)
    label = counts.argmax() if label == ANY_CLASS else label
    tp, fp = counts[label], counts.sum() - counts[label]
    return tp / (y == label).sum() * ((y != label).sum() - fp) / (y != label).sum()


def greedy(terms, quality, large):
    while len(terms) > 1:
        best = max(reversed([terms[:i] + terms[i + 1 :] for i in range(len(terms))]), key=quality)
        if quality(best) < quality(terms):
            break
        terms = best
    return terms


def last_term(terms, quality, large):
    while len(terms) > 1 and quality(terms[:-1]) >= quality(terms):
        terms = terms[:-1]
    return terms


def prefix(terms, quality, large):
    while terms and not large(terms[:1]):
        terms = terms[1:]
    beginnings = [terms[: i + 1] for i in range(len(terms))]
    return max(filter(large, beginnings), key=quality, default=[])


@pytest.mark.parametrize("label", [ANY_CLASS, 1])
@pytest.mark.parametrize(
    ("pruner", "twin"),
    [
        (parts.GreedyPruner(), greedy),
        (parts.LastTermPruner(), last_term),
        (parts.PrefixPruner(), prefix),
        (parts.NoPruner(), lambda terms, *_: terms),
    ],
)
def test_a_pruner_agrees_with_its_plain_twin(run_of, mixed_table, pruner, twin, label):
    X, y = mixed_table(0, 400)
    run = run_of(X, y, pruner=pruner, discretizer=parts.MDLCuts(), min_samples_rule=20)
    rng, problem = np.random.default_rng(0), run.problem(run.training)
    for _ in range(40):
        terms = random_terms(run, rng)
        expected = twin(
            terms,
            lambda terms: plain_quality(run, y, terms, label),
            lambda terms: plain_counts(run, y, terms).sum() >= 20,
        )
        found = pruned(problem, as_terms(terms), label)
        assert np.array_equal(found.terms, as_terms(expected))
        assert found.quality == pytest.approx(plain_quality(run, y, expected, label))


@pytest.mark.parametrize(
    ("pruner", "columns"),
    [
        (parts.GreedyPruner(), [1]),
        (parts.LastTermPruner(), [0, 1]),
        (parts.GreedyPruner(parts.CostMeasure(0.0)), [1]),
        (parts.LastTermPruner(parts.CostMeasure(1.0)), [0]),
    ],
)
def test_only_greedy_pruning_reaches_a_useless_first_term(run_of, pruner, columns):
    X = pd.DataFrame(np.tile(list(np.ndindex(2, 2, 2)), (5, 1)).astype(str), columns=[*"abc"])
    run = run_of(X, X["b"], pruner=pruner)
    found = pruned(run.problem(run.training), as_terms([(c, 0, 1) for c in range(3)]), ANY_CLASS)
    assert found.terms[:, 0].tolist() == columns


@pytest.mark.parametrize("n_rows", [30, 3000])  # counted by visiting rows, and by bitsets
def test_a_column_s_histogram(run_of, mixed_table, n_rows):
    X, y = mixed_table(1, n_rows)
    run = run_of(X, y, discretizer=parts.MDLCuts())
    for column, n_bins in enumerate(run.table.index.n_bins):
        counts, expected = np.empty((n_bins + 1, 3)), np.zeros((n_bins + 1, 3))
        count_bins(run.table.index, run.training, column, counts)
        np.add.at(expected, (run.table.bins[column].encode(run.data.table.arrays[column]), y), 1)
        assert np.array_equal(counts, expected)
