"""The reasons of a row that one rule decides: that rule's conditions, or the rules it missed."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

import numpy as np

from skswarm.core.data.table import SECONDS_PER_DAY, Table, to_seconds
from skswarm.rules.formats.syntax import ORDERINGS
from skswarm.rules.model.conditions import format_conditions
from skswarm.rules.model.facts import Test, all_hold, by_column, column_facts, holds
from skswarm.rules.model.policies import WinnerPolicy
from skswarm.rules.model.reasons import Reasons, alike, chunks

# A rule that a row might have met: what to call it, and its tests of each column.
Rival = tuple[str, tuple[tuple[Test, ...], ...]]

_YEAR = 365 * SECONDS_PER_DAY
_TIE_BREAK = 1e-4  # No number of columns' gaps adds up to one more failure.


def deciding_reasons(
    policy: WinnerPolicy, table: Table, n_reasons: int, outcomes: Sequence[str] | None = None
) -> Reasons:
    """``outcomes`` name the rules' classes. Only a rule for another class is worth missing."""
    winners, reasons = policy.winners(table), Reasons(n_reasons, len(table))
    tests = [tuple(by_column(rule.conditions).values()) for rule in policy.rules]
    said = [list(map(format_conditions, own)) for own in tests]
    reasons.give_all(np.arange(len(table)), winners, said)
    pairs = zip(outcomes or (), tests, strict=False)
    rivals = [
        (f"a rule for {name}", own) for name, own in pairs if outcomes and name != outcomes[-1]
    ]
    rivals = rivals or [("another rule", own) for own in tests[:-1]]
    if rivals and len(rows := np.flatnonzero(winners == len(tests) - 1)):
        nearest = _nearest(rivals, table.take(rows), min(n_reasons, len(rivals)))
        for number, rival in enumerate(rivals):
            places, own = np.nonzero(nearest == number)
            if len(own):
                missed = table.select(each[0].column.name for each in rival[1]).take(rows[own])
                reasons.give(places, rows[own], *_failures(rival, missed))
    return reasons


def path_reasons(
    paths: Iterable[Sequence[Test]], leaves: np.ndarray, table: Table, n_reasons: int
) -> Reasons:
    """What the tests on the way to each row's leaf found, for each column, from the root down."""
    reasons = Reasons(n_reasons, len(table))
    order = np.argsort(leaves, kind="stable")
    for path, rows in zip(paths, np.split(order, np.bincount(leaves).cumsum()), strict=False):
        if path and len(rows):
            tests = by_column(path)
            reached = table.select(tests).take(rows)
            facts = [column_facts(own, reached) for own in tests.values()]
            examples, groups = alike((each for each, _ in facts), len(rows))
            said = [[texts[each[row]] for each, texts in facts] for row in examples.tolist()]
            reasons.give_all(rows, groups, said)
    return reasons


def chained_reasons(
    steps: Iterable[tuple[np.ndarray, Reasons]], n_rows: int, n_reasons: int
) -> Reasons:
    """From steps that each give one reason to some of the rows, in their order."""
    groups, said = np.zeros(n_rows, np.intp), [list[str]()]
    for rows, step in steps:
        before, [codes] = groups[rows], step.codes
        examples, own = alike([before, codes + 1], len(rows))
        groups[rows] = len(said) + own
        for group, code in zip(before[examples].tolist(), codes[examples].tolist(), strict=True):
            said.append(list(dict.fromkeys([*said[group], *step.texts[code : code + 1]])))
    reasons = Reasons(n_reasons, n_rows)
    reasons.give_all(np.arange(n_rows), groups, said)
    return reasons


def _nearest(rivals: Sequence[Rival], table: Table, n_places: int) -> np.ndarray:
    """``[place, row]``: the rivals that fail in the fewest columns, and then most narrowly, or -1.

    Of those that fail in the same way, only the first counts.
    """
    distinct = dict.fromkeys(tests for _, own in rivals for tests in own)
    ways = list(dict.fromkeys((name, tests) for name, own in rivals for tests in own))
    # A sum of these tells one set of failures from another.
    marks = dict(zip(ways, np.random.default_rng(0).integers(2**48, size=len(ways)), strict=True))
    nearest = np.empty((n_places, len(table)), np.int32)
    for chunk in chunks(len(table), len(rivals)):
        part = table.take(chunk)
        misses = {tests: _miss(tests, part) for tests in distinct}
        distances = np.array([sum(misses[tests] for tests in own) for _, own in rivals])
        failures = np.array([sum((misses[t] > 0) * marks[n, t] for t in own) for n, own in rivals])
        everyone = np.arange(len(part))
        for place in nearest[:, chunk]:
            best = distances.argmin(axis=0)
            place[:] = np.where(np.isfinite(distances[best, everyone]), best, -1)
            np.putmask(distances, failures == failures[best, everyone], np.inf)
    return nearest


def _miss(tests: Sequence[Test], table: Table) -> np.ndarray:
    """Zero where a column's tests hold. Elsewhere it is one, and a little for the gap."""
    return np.maximum.reduce([~holds(t, table) * (1 + _TIE_BREAK * _gap(t, table)) for t in tests])


def _gap(test: Test, table: Table) -> np.ndarray | float:
    """From 0 to 1, how far a cell lies from a threshold: against their sizes, or against a year."""
    if test.column.is_categorical or getattr(test, "operator", None) not in ORDERINGS:
        return 1.0
    cells, is_date = table.column(test.column.name)[1], isinstance(test.value, datetime)
    with np.errstate(all="ignore"):
        gaps = np.abs(cells - (to_seconds(test.value) if is_date else test.value))
        return np.fmin(gaps / (gaps + _YEAR if is_date else np.abs(cells) + abs(test.value)), 1)


def _failures(rival: Rival, table: Table) -> tuple[np.ndarray, Iterator[str]]:
    """Such as ``income is missing (a rule for good needs income > 900)``."""
    name, columns = rival
    facts = [column_facts(tests, table) for tests in columns]
    pairs = zip(columns, facts, strict=True)
    states = [~all_hold(tests, table) * (groups + 1) for tests, (groups, _) in pairs]
    examples, groups = alike(states, len(table))
    needs = list(map(format_conditions, columns))

    def text(own: list[int]) -> str:
        failed = [position for position, state in enumerate(own) if state]
        found = " AND ".join(facts[position][1][own[position] - 1] for position in failed)
        return f"{found} ({name} needs {' AND '.join(needs[position] for position in failed)})"

    return groups, map(text, np.transpose([state[examples] for state in states]).tolist())
