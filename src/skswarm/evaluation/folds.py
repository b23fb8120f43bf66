"""Which rows a search learns from, and which judge it."""

from typing import NamedTuple

import numpy as np

from skswarm.core.data.hashing import row_hashes
from skswarm.evaluation.sample import Sample, ValueSample

# Past this, chance shares a class out evenly to within a percent, and no row need be listed.
_MOST_DEALT = 100_000


class Fold(NamedTuple):
    """For each row, whether it is on that side or, in a table of counts, how much of it is."""

    training: np.ndarray
    test: np.ndarray


def stratified_folds(y: np.ndarray, n_folds: int, seed: int) -> np.ndarray:
    """Each row's fold. Unlike scikit-learn's splitter, this takes classes of any size."""
    shuffled = np.random.default_rng(seed).permutation(len(y))
    folds = np.empty(len(y), np.intp)
    folds[shuffled[np.argsort(y[shuffled], kind="stable")]] = np.arange(len(y)) % n_folds
    return folds


def shuffled_folds(sample: Sample | ValueSample, n_folds: int, seed: int) -> list[Fold]:
    """Random folds, stratified for classes, that split counts and keep copies together.

    Equal rows are dealt out as one count, so a table of counts has the folds of its expansion.
    """
    strata = sample.y if isinstance(sample, Sample) else np.zeros(len(sample), np.intp)
    amounts = _amounts(sample)
    _, firsts, groups = np.unique(_hashes(sample), return_index=True, return_inverse=True)
    if len(firsts) == sample.n_rows:
        numbers = stratified_folds(strata, n_folds, seed)
        return [Fold(numbers != fold, numbers == fold) for fold in range(n_folds)]
    sizes = np.bincount(groups, amounts).astype(np.int64)
    together = np.ones_like(sizes) if sample.n_copies is None else sample.n_copies[firsts]
    shares = _dealt(sizes // together, strata[firsts], n_folds, seed) * together[:, None]

    # The rows of a group lie end to end, and so do its shares of the folds.
    order, ends = np.argsort(groups, kind="stable"), np.empty_like(amounts)
    ends[order] = amounts[order].cumsum() - (sizes.cumsum() - sizes)[groups[order]]
    folds = []
    for share, stop in zip(shares.T, shares.cumsum(axis=1).T, strict=True):
        overlap = np.minimum(ends, stop[groups]) - np.maximum(
            ends - amounts, (stop - share)[groups]
        )
        if (test := np.maximum(overlap, 0)).any():
            folds.append(_fold(sample, amounts - test, test))
    return folds


def grouped_folds(sample: Sample | ValueSample, n_folds: int, seed: int) -> list[Fold]:
    """Folds that keep each group whole. There are fewer if the groups are."""
    numbers, amounts = _dealt_groups(sample, n_folds, seed), _amounts(sample)
    return [
        _fold(sample, amounts * (numbers != fold), amounts * (numbers == fold))
        for fold in range(numbers.max() + 1)
    ]


def forward_folds(
    sample: Sample | ValueSample, time: str, n_folds: int, seed: int = 0
) -> list[Fold]:
    """Periods of about equal size. Each but the first is judged by all that come before it.

    Rows of one moment share a period. Rows without one are in no fold if the time was set aside,
    and are spread over all if the rules may use it. With groups, a period's rows are judged if
    their group is new in it, or is one of a fold's share whose earlier rows are left out.
    """
    is_aside, amounts = sample.aside.moments is not None, _amounts(sample)
    moments = sample.X.column(time)[1] if sample.aside.moments is None else sample.aside.moments
    dated = ~np.isnan(moments)
    shares = np.arange(1, n_folds + 1) / (n_folds + 1)
    ends = np.quantile(moments[dated], shares, weights=amounts[dated], method="inverted_cdf")
    ends = np.unique(np.minimum(ends, np.unique(moments[dated])[-2]))
    periods = np.searchsorted(ends, moments)
    if is_aside:
        periods[~dated] = len(ends) + 1
    else:
        periods[~dated] = _hashes(sample.take(~dated)) % np.uint64(len(ends) + 1)
    sides = [(periods < period, periods == period) for period in range(1, len(ends) + 1)]
    if (groups := sample.aside.groups) is not None:
        numbers = _dealt_groups(sample, n_folds, seed)
        for fold, (earlier, later) in enumerate(sides):
            earlier &= ~((numbers == fold % (numbers.max() + 1)) & np.isin(groups, groups[later]))
            later &= ~np.isin(groups, groups[earlier])
        if not (sides := [pair for pair in sides if pair[0].any() and pair[1].any()]):
            raise ValueError(
                f"No rows can be judged both later in {time!r} and in another "
                f"{sample.aside.roles.group!r}. Leave one of the two out."
            )
    return [_fold(sample, amounts * earlier, amounts * later) for earlier, later in sides]


def _dealt_groups(sample: Sample | ValueSample, n_folds: int, seed: int) -> np.ndarray:
    """Each row's fold. Groups are dealt out by their rarest class, and then by their size."""
    assert sample.aside.groups is not None
    distinct, owners = np.unique(sample.aside.groups, return_inverse=True)
    strata, rng = np.zeros(len(distinct), np.intp), np.random.default_rng(seed)
    if isinstance(sample, Sample):
        np.maximum.at(strata, owners, np.argsort(np.argsort(-sample.class_totals))[sample.y])
    order = np.lexsort([rng.random(len(distinct)), np.bincount(owners, _amounts(sample)), strata])
    # Each round is dealt in its own order, or one fold would get the largest group of every round.
    turns = np.arange(n_folds := min(n_folds, len(distinct)))
    rounds = rng.permuted(np.tile(turns, (-(-len(distinct) // n_folds), 1)), axis=1)
    numbers = np.empty(len(distinct), np.intp)
    numbers[order] = rounds.ravel()[: len(distinct)]
    return numbers[owners]


def _dealt(sizes: np.ndarray, strata: np.ndarray, n_folds: int, seed: int) -> np.ndarray:
    """[group, fold]: how many of each group's observations fall into each fold."""
    is_large = (np.bincount(strata, sizes) > _MOST_DEALT)[strata]
    owners = np.repeat(np.arange(len(sizes)), sizes * ~is_large)
    cells = owners * n_folds + stratified_folds(strata[owners], n_folds, seed)
    shares = np.bincount(cells, minlength=len(sizes) * n_folds).reshape(-1, n_folds)
    chances = np.full(n_folds, 1 / n_folds)
    shares[is_large] = np.random.default_rng(seed).multinomial(sizes[is_large], chances)
    return shares


def _amounts(sample: Sample | ValueSample) -> np.ndarray:
    return (np.ones(len(sample)) if sample.counts is None else sample.counts).astype(np.int64)


def _hashes(sample: Sample | ValueSample) -> np.ndarray:
    return row_hashes([*sample.X.arrays, sample.y], len(sample))


def _fold(sample: Sample | ValueSample, training: np.ndarray, test: np.ndarray) -> Fold:
    return Fold(training > 0, test > 0) if sample.counts is None else Fold(training, test)
