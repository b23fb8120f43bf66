"""What a row's cell is, as far as some tests of its column can tell, in the words of rule text."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from skswarm.core.data.table import Table, plain_number
from skswarm.rules.formats.syntax import ORDERINGS
from skswarm.rules.formats.text import format_value
from skswarm.rules.model.conditions import Condition
from skswarm.rules.model.reasons import alike

# A crisp or a fuzzy condition. The latter has no operator, and holds to any degree above zero.
Test = Any
Facts = tuple[np.ndarray, list[str]]  # each row's group, and what is true of each group

_OPPOSITES: dict[str, Any] = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}


def by_column(tests: Iterable[Test]) -> dict[str, tuple[Test, ...]]:
    columns: dict[str, list[Test]] = {}
    for test in dict.fromkeys(tests):
        columns.setdefault(test.column.name, []).append(test)
    return {name: tuple(own) for name, own in columns.items()}


def holds(test: Test, table: Table) -> np.ndarray:
    return test.holds(table) if isinstance(test, Condition) else test.degrees(table) > 0


def all_hold(tests: Sequence[Test], table: Table) -> np.ndarray:
    return np.logical_and.reduce([holds(test, table) for test in tests])


def column_facts(tests: Sequence[Test], table: Table) -> Facts:
    """Such as ``age > 25 AND age <= 40``, ``job = cook`` or ``income is missing``."""
    column = tests[0].column
    of_values = [test for test in tests if not getattr(test, "tests_missing", False)]
    crisp = [test for test in of_values if isinstance(test, Condition)]
    if any(column.is_categorical or test.operator not in ORDERINGS for test in crisp):
        return _cell_values(column.name, table)
    states = [table.missing(column.name), *(holds(test, table) for test in of_values)]
    examples, groups = alike(states, len(table))
    name, texts = format_value(column.name), []
    for is_missing, *held in np.transpose([state[examples] for state in states]).tolist():
        if is_missing or not held:
            texts.append(f"{name} is {'not ' * (not is_missing)}missing")
        else:
            true = [
                test if ok else _opposite(test) for test, ok in zip(of_values, held, strict=True)
            ]
            texts.append(" AND ".join(map(str, _tightest(true) if crisp else true)))
    return groups, texts


def _cell_values(name: str, table: Table) -> Facts:
    """Such as ``job = cook`` or ``income = 21000``."""
    (column, cells), name = table.column(name), format_value(name)
    if column.is_categorical:
        examples, groups = alike([cells + 1], len(cells))
        values = [column.categories[code] for code in cells[examples].tolist() if code >= 0]
        texts = [f"{name} = {format_value(value)}" for value in values]
        return groups, [f"{name} is missing"] * (len(examples) - len(values)) + texts
    distinct, groups = np.unique(cells, return_inverse=True)
    numbers = distinct[~np.isnan(distinct)].tolist()  # NaN sorts last.
    return groups, [*(f"{name} = {plain_number(n)}" for n in numbers), f"{name} is missing"]


def rounded_values(name: str, table: Table, decimals: int) -> Facts:
    """Each row's number or, if it has more decimals, such as ``ratio is about 0.333``."""
    column, cells = table.column(name)
    with np.errstate(all="ignore"):
        short = cells.round(decimals)
    short = np.where(np.isfinite(short), short, cells)
    values, texts = _cell_values(name, Table.of([(column, short)], len(table)))
    is_rounded = (short != cells) & ~np.isnan(cells)
    examples, groups = alike([values, is_rounded], len(table))
    exact = f"{format_value(name)} = "
    about = f"{format_value(name)} is about "
    pairs = zip(values[examples].tolist(), is_rounded[examples].tolist(), strict=True)
    return groups, [texts[v].replace(exact, about, 1) if off else texts[v] for v, off in pairs]


def _opposite(test: Test) -> Test:
    if isinstance(test, Condition):
        return replace(test, operator=_OPPOSITES[test.operator])
    return replace(test, negated=not test.negated)


def _tightest(bounds: Sequence[Condition]) -> list[Condition]:
    """The highest lower bound and the lowest upper one."""
    rising = sorted(bounds, key=lambda bound: (bound.value, bound.operator in (">", "<=")))
    lower, upper = ([b for b in rising if b.operator[0] == side] for side in "><")
    return lower[-1:] + upper[:1]
