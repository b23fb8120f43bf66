"""The choices of ``SqlDialect`` for engines that lack LEAST, but let a subquery read the row."""

import textwrap
from collections.abc import Callable, Iterable, Sequence
from itertools import count

from skswarm.rules.formats.sql.dialect import SqlDialect, Voting, switch


class SubqueryDialect(SqlDialect):
    """DuckDB plans a join for each subquery that reads the row, and it and SQL Server copy the
    operand of a CASE for each WHEN. So a choice is one subquery, with the CASE inside it.
    """

    def clipped(self, value: str, low: str, high: str) -> str:
        return (
            f"CASE\n    WHEN {value} < {low} THEN {low}\n    WHEN {value} > {high} THEN {high}"
            f"\n    ELSE {value}\n  END"
        )

    def whole(self, value: str) -> str:
        return self._round(value)  # SQLite may be built without FLOOR

    def given(self, values: Sequence[str], use: Callable[[Sequence[str]], str]) -> str:
        *names, table = self._aliases(*(f"total_{k}" for k in range(len(values))), "totals")
        named = ",\n".join(f"{value} AS {name}" for name, value in zip(names, values, strict=True))
        return f"(SELECT {use(names)}\nFROM (SELECT\n{named}\n) AS {table})"

    def highest(self, totals: Sequence[str], results: Sequence[str]) -> str:
        def first_leader(names: Sequence[str]) -> str:
            leads = [[f"{a} >= {b}" for b in names[k + 1 :]] for k, a in enumerate(names)]
            return self.first_match(leads, results)

        return self.given(totals, first_leader)

    def best_match(self, degrees: Sequence[Sequence[str]], results: Sequence[str]) -> str:
        number, test, degree, tests, graded = self._aliases(
            "rule_number", "test", "degree", "tests", "graded"
        )
        distinct = {self.literal(0.5): 0}  # the default beats only a zero
        rows = [(len(degrees), 0)]
        for n, own in enumerate(degrees):
            rows += [(n, distinct.setdefault(each, len(distinct))) for each in own]
        return self._first_row(
            switch(number, range(len(results)), results),
            f"(\nSELECT {number}, {switch(test, distinct.values(), list(distinct))} AS {degree}\n"
            f"FROM {self._table(tests, [number, test], rows)}\n) AS {graded} "
            f"GROUP BY {number} ORDER BY MIN({degree}) DESC, {number}",
        )

    def vote(self, sets: Sequence[Voting], results: Sequence[str]) -> str:
        *names, ballots, won = self._aliases(
            "rule_number", "child", "weight", "outcome", "ballots", "won"
        )
        number, child, weight, outcome = names
        rows: list[tuple[int, ...]] = []
        fired = []
        for each in sets:
            first = len(rows)
            rows += zip(count(first), each.children, each.weights, each.outcomes)
            fired.append(each.fired(list(map(str, range(first, len(rows))))))
        votes = ",\n".join(fired)
        winner = self._first_row(
            f"MIN({outcome}) AS {outcome}",
            f"{self._table(ballots, names, rows)}\nWHERE {number} IN (\n{votes}\n) "
            f"GROUP BY {child} ORDER BY SUM({weight}) DESC, MIN({number})",
        )
        return f"(SELECT {switch(outcome, range(len(results)), results)} FROM {winner} AS {won})"

    def _held(self, cell: str, low: str, high: str) -> str:
        return (
            f"CASE\n      WHEN {cell} > {high} THEN {high}"
            f"\n      WHEN {cell} > {low} THEN {cell}\n      ELSE {low} END"
        )

    def _aliases(self, *wanted: str) -> tuple[str, ...]:
        """Names for subqueries and their columns that hide none of the table's."""
        taken = {name.lower().rstrip() for name in self._types}
        while taken.intersection(wanted):
            wanted = tuple(f"{name}_" for name in wanted)
        return wanted

    def _first_row(self, value: str, source: str) -> str:
        return f"(SELECT {value} FROM {source} LIMIT 1)"

    def _table(self, name: str, columns: Sequence[str], rows: Sequence[Sequence[int]]) -> str:
        """Rows of numbers, to stand after FROM. SQLite can name columns only in a SELECT."""
        first, *others = rows
        named = ", ".join(f"{cell} AS {alias}" for cell, alias in zip(first, columns, strict=True))
        return f"(SELECT {named}{f' UNION ALL {values(others)}' * bool(others)}) AS {name}"


def values(rows: Iterable[Sequence[int]]) -> str:
    listed = ", ".join(f"({', '.join(map(str, row))})" for row in rows)
    return f"VALUES\n{textwrap.fill(listed, 90, break_on_hyphens=False)}"
