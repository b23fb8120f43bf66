"""Scoring and pruning a rule, and scoring a list. Python and other kernels call these alike."""

import math
from typing import NamedTuple

import numpy as np

from skswarm.core.jit.bits import signed, span
from skswarm.core.jit.compiling import inline_kernel, kernel
from skswarm.rules.parts.kernels.coverage import (
    BinIndex,
    copy_rows,
    copy_terms,
    count_classes,
    cover_rule,
    narrow,
    term_bounds,
)
from skswarm.rules.parts.kernels.pointers import call_heuristic, call_quality

ANY_CLASS = -1
NO_PRUNING, GREEDY, LAST_TERM, BEST_PREFIX = range(4)

# C4.5's confidence factor, and the normal deviate that it interpolates for it.
_CONFIDENCE, _DEVIATE = 0.25, 0.6925


class Measure(NamedTuple):
    """A quality measure as kernels hold it."""

    address: int
    setting: float = 0.0
    other_setting: float = 0.0


class Problem(NamedTuple):
    """The search for one rule. Threads need one each, for the working space."""

    rows: BinIndex
    remaining: np.ndarray  # the rows that are still to be covered
    totals: np.ndarray  # their class counts
    label: int  # the class that the rule must predict, or ANY_CLASS
    barred: int  # a class that it may not predict, or ANY_CLASS for none
    min_size: float  # the least that it must cover
    max_length: int  # in terms
    quality: Measure
    pruner: int
    pruning: Measure  # the quality that the pruner goes by
    heuristic: int  # an address
    work: np.ndarray  # three bitsets; `assess` leaves the rule's cover in the first
    counts: np.ndarray  # `assess` leaves the rule's class counts here


@inline_kernel
def majority(counts: np.ndarray, barred: int) -> int:
    """The first of the heaviest classes, but for ``barred``."""
    chosen, heaviest = 0, -1.0
    for k in range(len(counts)):
        if counts[k] > heaviest and k != barred:
            chosen, heaviest = k, counts[k]
    return chosen


@kernel
def score(
    measure: Measure, counts: np.ndarray, totals: np.ndarray, label: int, length: int
) -> float:
    """The quality of a rule for class ``label``. One that is not finite, as of 0 / 0, is 0."""
    covered = total = 0.0
    for k in range(len(counts)):
        covered += counts[k]
        total += totals[k]
    tp = counts[label]
    fp, fn = covered - tp, totals[label] - tp
    tn = max(total - covered - fn, 0.0)
    shape = float(len(counts)), float(length), measure.setting, measure.other_setting
    quality = call_quality(measure.address, (tp, fp, fn, tn, *shape))
    return quality if math.isfinite(quality) else 0.0


@inline_kernel
def heuristic_value(heuristic: int, counts: np.ndarray, label: int) -> float:
    """The heuristic value of a term with these class counts: 0 or more, and 0 without rows."""
    largest = majority(counts, ANY_CLASS)
    if counts[largest] <= 0:
        return 0.0
    value = call_heuristic(heuristic, (counts, len(counts), largest if label < 0 else label))
    return value if 0 < value < math.inf else 0.0


@kernel
def fill_heuristics(heuristic: int, counts: np.ndarray, label: int, heuristics: np.ndarray) -> None:
    for vertex in range(len(counts)):
        heuristics[vertex] = heuristic_value(heuristic, counts[vertex], label)


@kernel
def assess(
    problem: Problem, terms: np.ndarray, length: int, label: int
) -> tuple[float, int, float]:
    """A rule's quality, class and size. With ``ANY_CLASS`` it predicts its rows' majority."""
    cover_rule(problem.rows, problem.remaining, terms, length, problem.work[0])
    size = count_classes(problem.rows, problem.work[0], problem.counts)
    if label < 0:
        label = majority(problem.counts, problem.barred)
    return score(problem.quality, problem.counts, problem.totals, label, length), label, size


@kernel
def prune(problem: Problem, terms: np.ndarray, length: int, label: int) -> int:
    """Prune in place, and give the new length. ``ANY_CLASS`` chooses the class at each step.

    One term stays, unless ``BEST_PREFIX`` finds none that covers enough.
    """
    if problem.pruner == NO_PRUNING:
        return length
    if problem.pruner == GREEDY:
        return prune_greedily(problem, problem.pruning, terms, length, label)
    return prune_end(problem, problem.pruning, terms, length, label)


@inline_kernel
def _judge(
    problem: Problem, measure: Measure, cover: np.ndarray, length: int, label: int
) -> tuple[float, float]:
    size = count_classes(problem.rows, cover, problem.counts)
    if label < 0:
        label = majority(problem.counts, problem.barred)
    return score(measure, problem.counts, problem.totals, label, length), size


@kernel
def prune_greedily(
    problem: Problem, measure: Measure, terms: np.ndarray, length: int, label: int
) -> int:
    # Without a term, a rule gains the rows that fail that term alone.
    trial, fail_none, fail_one = problem.work[0], problem.work[1], problem.work[2]
    while length > 1:
        for word in span(0, len(trial)):
            fail_none[word], fail_one[word] = problem.remaining[word], 0
        for i in range(length):
            low, high = term_bounds(problem.rows, terms[i])
            for word in span(0, len(trial)):
                passing = high[word] & ~low[word]
                fail_one[word] = (fail_one[word] & passing) | (fail_none[word] & ~passing)
                fail_none[word] &= passing
        best, dropped = _judge(problem, measure, fail_none, length, label)[0], -1
        for i in range(length):
            low, high = term_bounds(problem.rows, terms[i])
            for word in span(0, len(trial)):
                trial[word] = fail_none[word] | (fail_one[word] & (low[word] | ~high[word]))
            quality = _judge(problem, measure, trial, length - 1, label)[0]
            if quality >= best:
                best, dropped = quality, i
        if dropped < 0:
            break
        length -= 1
        copy_terms(terms[dropped + 1 :], length - dropped, terms[dropped:])
    return length


@kernel
def prune_end(
    problem: Problem, measure: Measure, terms: np.ndarray, length: int, label: int
) -> int:
    """``LAST_TERM`` and ``BEST_PREFIX``. Going back while quality does not fall ends at the last
    term that raised it, so one pass forward serves both."""
    cover, kept, bar, i = problem.work[0], signed(0), -math.inf, 0
    copy_rows(problem.remaining, cover)
    while i < length:
        narrow(problem.rows, terms[i], cover)
        i += 1
        quality, size = _judge(problem, measure, cover, i, label)
        if problem.pruner == BEST_PREFIX and size < problem.min_size:
            if kept:
                break
            i, length = 0, length - 1
            copy_terms(terms[1:], length, terms)
            copy_rows(problem.remaining, cover)
            continue
        if quality > bar:
            kept = i
        bar = quality if problem.pruner == LAST_TERM else max(bar, quality)
    return kept


@kernel
def pessimistic_errors(total: float, errors: float) -> float:
    """C4.5's upper estimate of the errors of a rule that makes ``errors`` in ``total`` rows."""
    if total <= 0:
        return 0.0
    least = max(errors, 1.0)
    if least + 0.5 >= total:
        extra = 0.67 * max(total - least, 0.0)
    else:
        seen, z2 = least + 0.5, _DEVIATE**2
        upper = seen + z2 / 2 + math.sqrt(z2 * (seen * (1 - seen / total) + z2 / 4))
        extra = total * upper / (total + z2) - least
    if errors < 1:  # between the exact bound for no error, and the estimate for one
        flawless = total * (1 - _CONFIDENCE ** (1 / total))
        extra = flawless + errors * (extra - flawless)
    return errors + extra


@inline_kernel
def rule_errors(counts: np.ndarray, label: int, pessimistic: bool) -> float:
    """A list's quality is one less the sum of this over its rules, over the total count."""
    total = 0.0
    for count in counts:
        total += count
    errors = total - counts[label]
    return pessimistic_errors(total, errors) if pessimistic else errors
