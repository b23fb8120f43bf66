from itertools import product

import numpy as np
import pandas as pd
import pytest

from skswarm.core.data.duplicates import find_copies
from skswarm.core.data.frames import as_table


def copies_in(X, *others, **named):
    return find_copies(as_table(np.asarray(X, float)), *others, **named)


@pytest.mark.parametrize("n_columns", [5, 8, 12, 30])
def test_coin_flips_repeated_five_times_are_a_hundred_rows(n_columns):
    rng = np.random.default_rng(0)
    X = rng.permutation(rng.integers(0, 2, (100, n_columns)).repeat(5, axis=0))
    copies = copies_in(X)
    assert set(copies.n_copies) == {5}
    assert np.bincount(copies.original)[copies.originals].tolist() == [5] * 100
    assert np.array_equal(X[copies.original], X)


def test_uneven_copies_are_found_through_blanks_and_signed_zeros():
    rng = np.random.default_rng(0)
    source = rng.integers(0, 200, 300)
    X = np.c_[rng.normal(size=(200, 4))[source], rng.choice([np.nan, -np.nan], 300)]
    copies = copies_in(np.c_[X, rng.choice([0.0, -0.0], 300)])
    assert copies.original.tolist() == [source.tolist().index(row) for row in source]
    assert np.array_equal(copies.n_copies, np.bincount(source)[source])


def test_counts_give_what_the_repeated_rows_give():
    rng = np.random.default_rng(0)
    X, y, counts = rng.random((40, 6)), rng.integers(0, 2, 40), rng.integers(0, 5, 40)
    repeated = copies_in(X.repeat(counts, axis=0), y.repeat(counts))
    assert np.array_equal(copies_in(X, y, counts).n_copies.repeat(counts), repeated.n_copies)
    assert np.array_equal(repeated.n_copies, counts.repeat(counts))


def test_an_oversampled_rare_class_is_found_and_other_labels_are_no_copies():
    X = np.random.default_rng(0).normal(size=(1000, 4))
    rows = np.r_[np.arange(1000), np.arange(10).repeat(3)]
    assert copies_in(X[rows]) is None
    assert copies_in(X[rows], np.where(rows < 10, "bad", "good")).original.tolist() == list(rows)
    assert copies_in(np.r_[X, X], np.repeat([0, 1], 1000)) is None


@pytest.mark.parametrize("n_rows", [200, 2000, 20_000])
def test_repeats_that_chance_explains_are_rows(n_rows):
    rng = np.random.default_rng(1)
    three = rng.integers(0, 10, (n_rows, 3))
    kinds = rng.integers(0, 2, (4, 20))[rng.integers(0, 4, n_rows)]
    for X in (
        three % 3,
        three,
        np.c_[three, three * 2, three // 3, three.sum(axis=1)],
        pd.get_dummies(pd.DataFrame(three % 6).astype(str)),
        kinds ^ (rng.random(kinds.shape) < 0.03),
    ):
        assert copies_in(X) is None


def test_a_planned_experiment_and_a_few_typed_cases_are_rows():
    assert copies_in(list(product([0, 1], repeat=6)) * 5) is None
    assert copies_in([[1.5, 2.5]] * 30 + [[3.5, 0.5]] * 10) is None
