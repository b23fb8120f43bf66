"""A scorecard's reasons: the columns that move a row's total furthest from the average row's."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import numpy as np

from skswarm.core.data.table import MISSING_CODE, Column, Table, to_seconds
from skswarm.rules.formats.text import format_measure
from skswarm.rules.model.facts import all_hold, by_column, column_facts, rounded_values
from skswarm.rules.model.points import Points, Sum
from skswarm.rules.model.policies import Rule
from skswarm.rules.model.reasons import Reasons, alike, chunks

_DIGITS = 3  # of an amount, and of a value's place along its slope
_ROUNDING_ERROR = 1e-8  # of all the card's points
_UNLISTED: Any = object()


@dataclass(frozen=True)
class Question:
    """What some rows' reasons are for. Each total counts by its ``weight`` towards that."""

    weights: np.ndarray
    remark: Callable[[float], str]  # on an amount


def class_reasons(policy: Sum, table: Table, n_reasons: int, sign: int, name: str) -> Reasons:
    """For the class of the higher totals of one, or with a ``sign`` of -1 for the other."""
    question = Question(np.array([sign]), _towards(name))
    reasons = Reasons(n_reasons, len(table))
    shares = _Shares(policy, question, against_best=policy.averages() is None)
    _give(reasons, np.arange(len(table)), shares, table)
    return reasons


def lead_reasons(
    policy: Sum, table: Table, n_reasons: int, pairs: np.ndarray, names: Sequence[str]
) -> Reasons:
    """For the first class of each row's pair, ``pairs[:, row]``, rather than the second."""
    reasons, unit = Reasons(n_reasons, len(table)), np.eye(len(names))
    examples, groups = alike(pairs, len(table))
    each = np.split(np.argsort(groups, kind="stable"), np.bincount(groups).cumsum())
    for (own, rival), rows in zip(pairs[:, examples].T.tolist(), each, strict=False):
        remark = _towards(f"{names[own]} rather than {names[rival]}")
        shares = _Shares(policy, Question(unit[own] - unit[rival], remark))
        _give(reasons, rows, shares, table.take(rows))
    return reasons


def value_reasons(policy: Sum, table: Table, n_reasons: int, log: bool) -> Reasons:
    """No direction is the bad one, so the largest amounts of either sign come first."""
    against = " against the average" * (policy.averages() is not None)

    def remark(amount: float) -> str:
        return f"{'+' * (amount > 0)}{format_measure(amount)}{'%' * log}{against}"

    reasons, shares = Reasons(n_reasons, len(table)), _Shares(policy, Question(np.ones(1), remark))
    _give(reasons, np.arange(len(table)), shares, table, either_sign=True, as_percent=log)
    return reasons


def _towards(name: str) -> Callable[[float], str]:
    return lambda points: f"{format_measure(points)} point{'s' * (points != 1)} towards {name}"


class _Shares:
    """Each column's share of what a row has beyond the average row. They add up to all of it.

    A term of several columns is shared evenly: by all where it holds, else by those that fail it.
    Without averages, a row is set against the start, or against each column's best points.
    """

    def __init__(self, policy: Sum, question: Question, against_best: bool = False) -> None:
        self.policy, self.question, self._terms = policy, question, policy.rules[1:]
        self._places = {column.name: place for place, column in enumerate(policy.columns)}
        self._points = [float(question.weights @ term.consequent.points) for term in self._terms]
        self._tests = [by_column(term.conditions) for term in self._terms]
        self._usual = policy.averages() or [
            float(against_best and len(tests) > 1 and points < 0)
            for tests, points in zip(self._tests, self._points, strict=True)
        ]
        self._best = np.array([self._least(c) if against_best else 0.0 for c in policy.columns])

    def of(self, table: Table) -> np.ndarray:
        """``[column, row]``."""
        shares = np.zeros((len(self._places), len(table))) - self._best[:, None]
        for term, tests, points, usual in zip(
            self._terms, self._tests, self._points, self._usual, strict=True
        ):
            if len(tests) <= 1:
                shares[self._places[_first_column(term)]] += points * (
                    self.policy.earned(term, table) - usual
                )
                continue
            fails = np.array([~all_hold(own, table) for own in tests.values()])
            is_met = ~fails.any(axis=0)
            sharing = fails | is_met
            places = [self._places[name] for name in tests]
            shares[places] += sharing * (points * (is_met - usual) / sharing.sum(axis=0))
        return shares

    def _least(self, column: Column) -> float:
        """The fewest points that any cell gets from the terms of its column alone."""
        own = [
            (term, points)
            for term, tests, points in zip(self._terms, self._tests, self._points, strict=True)
            if len(tests) <= 1 and _first_column(term) == column.name
        ]
        cells = _every_case(column, [term for term, _ in own])
        return float(np.min(sum(points * self.policy.earned(term, cells) for term, points in own)))


def _first_column(term: Rule[Points]) -> str:
    return (term.conditions or term.consequent.terms)[0].column.name


def _every_case(column: Column, terms: Sequence[Rule[Points]]) -> Table:
    """Cells at which these terms' sum is highest and lowest. One is missing if they test that."""
    tests = [test for term in terms for test in term.conditions]
    n_missing = int(any(test.tests_missing for test in tests))
    if column.is_categorical:
        if column.kind == "nominal":
            column = replace(column, categories=(*column.categories, _UNLISTED))
        cells = np.array([*range(len(column.categories)), *[MISSING_CODE] * n_missing])
    else:
        cuts = [test.value for test in tests if not test.tests_missing]
        cuts = [to_seconds(cut) if isinstance(cut, datetime) else cut for cut in cuts]
        cuts += [end for t in terms for s in t.consequent.terms for end in (s.low, s.high)]
        beside = np.nextafter(cuts, [[-np.inf], [np.inf]]).ravel()
        cells = np.r_[0.0, cuts, beside, [np.nan] * n_missing]
    return Table.of([(column, cells)], len(cells))


def _give(
    reasons: Reasons,
    rows: np.ndarray,
    shares: _Shares,
    table: Table,
    either_sign: bool = False,
    as_percent: bool = False,
) -> None:
    """``table`` holds just these rows."""
    policy = shares.policy
    columns, amounts = _largest(shares, table, len(reasons.codes), either_sign)
    tests = by_column(test for rule in policy.rules for test in rule.conditions)
    slopes = [slope for rule in policy.rules for slope in rule.consequent.terms]
    for position, name in enumerate(column.name for column in policy.columns):
        places, own = np.nonzero(columns == position)
        if not len(own):
            continue
        cells, found = table.select([name]).take(own), amounts[places, own]
        if widths := [slope.high - slope.low for slope in slopes if slope.column.name == name]:
            decimals = max(0, _DIGITS - math.floor(math.log10(min(widths))))
            kinds, facts = rounded_values(name, cells, decimals)
        else:
            kinds, facts = column_facts(tests[name], cells)
        sizes, numbers = _short(100 * np.expm1(found.clip(max=600)) if as_percent else found)
        remarks = np.array([f" ({shares.question.remark(n)})" for n in numbers], object)
        examples, groups = alike([kinds, sizes], len(own))
        texts = np.array(facts, object)[kinds[examples]] + remarks[sizes[examples]]
        reasons.give(places, rows[own], groups, texts.tolist())


def _largest(
    shares: _Shares, table: Table, n_reasons: int, either_sign: bool
) -> tuple[np.ndarray, np.ndarray]:
    """``[place, row]``: the positions of the columns, or -1, and their amounts."""
    policy = shares.policy
    shape = min(n_reasons, len(policy.columns)), len(table)
    columns, amounts = np.empty(shape, np.int32), np.empty(shape)
    sizes_of_terms = (max(map(abs, term.consequent.most)) for term in policy.rules[1:])
    least = _ROUNDING_ERROR * sum(sizes_of_terms)
    for chunk in chunks(len(table), len(policy.columns)):
        found = np.ascontiguousarray(shares.of(table.take(chunk)).T)
        sizes, everyone = np.abs(found) if either_sign else found, np.arange(len(found))
        for chosen, amount in zip(columns[:, chunk], amounts[:, chunk], strict=True):
            best = sizes.argmax(axis=1)
            chosen[:] = np.where(sizes[everyone, best] > least, best, -1)
            amount[:], sizes[everyone, best] = found[everyone, best], 0
    return columns, amounts


def _short(amounts: np.ndarray) -> tuple[np.ndarray, list[float]]:
    """Each amount's group, and each group's amount to a few digits."""
    powers = np.floor(np.log10(np.abs(amounts))).astype(np.int64) + 1 - _DIGITS
    digits = np.rint(amounts / 10.0**powers).astype(np.int64)
    examples, groups = alike([powers - powers.min(), digits - digits.min()], len(amounts))
    pairs = zip(digits[examples].tolist(), powers[examples].tolist(), strict=True)
    return groups, [float(f"{digit}e{power}") for digit, power in pairs]
