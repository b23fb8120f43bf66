"""Formulas, sums and choices among rules in SQL. They need no subquery, but LEAST and GREATEST."""

from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar, NamedTuple

from skswarm.core.data.table import Column
from skswarm.rules.formats.dialect import Term
from skswarm.rules.formats.sql.conditions import SqlConditions


class Voting(NamedTuple):
    """A set of rules, of which one votes. Each has a child, a whole weight and an outcome."""

    fired: Callable[[Sequence[str]], str]  # picks, of one value for each rule, the voter's
    children: Sequence[int]
    weights: Sequence[int]
    outcomes: Sequence[int]


class SqlDialect(SqlConditions):
    """All that a policy asks of SQL. An engine is a subclass."""

    run_in: ClassVar[str | None]  # where the tests run it
    integer_type: ClassVar = "BIGINT"
    max_summands: ClassVar = 900  # DuckDB and SQLite nest 1,000 deep, and each + is a level
    truncation: ClassVar[str | None] = None  # a template, if ROUND takes halves to even

    @property
    def description(self) -> str:
        run = f"tested in {self.run_in}" if self.run_in else "not run in our tests"
        return f"SQL for {self.title}, {run}"

    def finished(self, expression: str) -> str:
        """A comment of this kind, at the end, leaves it an expression that fits in any query."""
        return f"{expression} /* {self.description} */"

    def formula(
        self, intercept: float, terms: Sequence[Term], bounds: tuple[float, float] | None
    ) -> str:
        self._check_summands(len(terms) + 1)
        # Every number is a double, so nothing is worked out in integers or decimals.
        total = self.literal(intercept)
        for coefficient, column, fill_value in terms:
            cell = f"COALESCE({self.as_number(column, [fill_value])}, {self.literal(fill_value)})"
            sign = "-" if coefficient < 0 else "+"
            total += f"\n      {sign} {self.literal(abs(coefficient))} * {cell}"
        return total if bounds is None else self.clipped(total, *map(self.literal, bounds))

    def clipped(self, value: str, low: str, high: str) -> str:
        """A value that is never NULL, held within bounds."""
        return f"LEAST(GREATEST({value}, {low}), {high})"

    def slope(self, column: Column, low: float, high: float, unit: float) -> str:
        foot = self.literal(low)
        held = self._held(self.as_number(column, [low, high]), foot, self.literal(high))
        return f"(({held} - {foot}) / {self.literal(unit)})"

    def total(self, antecedents: Sequence[Sequence[str]], results: Sequence[str]) -> str:
        """The sum, from left to right, of the results whose tests all hold. Some may be empty."""
        terms = [
            f"CASE WHEN {' AND '.join(tests)} THEN {result} ELSE 0 END" if tests else result
            for tests, result in zip(antecedents, results, strict=True)
            if result
        ]
        self._check_summands(len(terms))
        return "(" + "\n  + ".join(terms) + ")"

    def rounded(self, value: str, steps: float, largest: float) -> str:
        """To the nearest of so many steps in a unit, with halves away from zero."""
        scale = self.literal(steps)
        if self.truncation is None:
            return f"({self._round(f'{value} * {scale}')} / {scale})"
        halves = self.truncation.format(f"{value} * {self.literal(2 * steps)}")
        if largest * steps < 2**49:  # then a last bit moves only a half, and spares a second sum
            return f"(ROUND({halves} * {self.literal(0.5 + 2**-53)}) / {scale})"
        return f"(({halves} - {self.truncation.format(f'{value} * {scale}')}) / {scale})"

    def whole(self, value: str) -> str:
        """The whole number nearest to a small one above zero."""
        return f"CAST(FLOOR({value} + 0.5) AS {self.integer_type})"

    def given(self, values: Sequence[str], use: Callable[[Sequence[str]], str]) -> str:
        """An expression that may ``use`` each of some long values several times."""
        return use(values)

    def first_match(self, antecedents: Sequence[Sequence[str]], results: Sequence[str]) -> str:
        """The result after the first tests that all hold. The last result needs none."""
        # CASE needs a WHEN, even in a list that has only its default.
        tests = ["\n    AND ".join(each) for each in antecedents[:-1]] or ["1 = 1"]
        cases = [f"  WHEN {test} THEN {then}" for test, then in zip(tests, results, strict=False)]
        return "\n".join(["CASE", *cases, f"  ELSE {results[-1]}", "END"])

    def highest(self, totals: Sequence[str], results: Sequence[str]) -> str:
        """The result of the first of the highest totals."""
        return switch(_call("GREATEST", totals), totals, results)

    def best_match(self, degrees: Sequence[Sequence[str]], results: Sequence[str]) -> str:
        """The result of the first rule whose lowest degree is highest; the last if that is zero.

        Each rule's key is its degree and then, as a last digit, its place among equals.
        """
        base = len(results)
        digits = [*range(base - 2, -1, -1), base - 1]
        keys = [
            f"{_call('LEAST', d)} * {base} + {n}" for d, n in zip(degrees, digits, strict=False)
        ]
        return switch(f"MOD({_call('GREATEST', [*keys, str(base - 1)])}, {base})", digits, results)

    def vote(self, sets: Sequence[Voting], results: Sequence[str]) -> str:
        """The result at the outcome of the first rule that votes for the heaviest child.

        Each set's key is its child's weight, then its place among equals, and then its outcome.
        """
        base, keys = len(results), []
        unit = len(sets) * base
        floor = sum(min(0, *each.weights) for each in sets)  # MOD needs keys above zero
        children = [each.fired(list(map(str, each.children))) for each in sets]
        weights = [each.fired([str(w * unit) for w in each.weights]) for each in sets]
        for place, own in enumerate(sets):
            rest = (len(sets) - 1 - place) * base - floor * unit
            pairs = zip(own.weights, own.outcomes, strict=True)
            alone = own.fired([str(weight * unit + rest + outcome) for weight, outcome in pairs])
            allies = [
                f"CASE WHEN {children[place]} = {children[other]} THEN {weights[other]} ELSE 0 END"
                for other in range(len(sets))
                if other != place
            ]
            keys.append("\n+ ".join([f"CAST({alone} AS {self.integer_type})", *allies]))
        return switch(f"MOD({_call('GREATEST', keys)}, {base})", range(base), results)

    def _held(self, cell: str, low: str, high: str) -> str:
        """As ``clipped``, and ``low`` for NULL."""
        return self.clipped(f"COALESCE({cell}, {low})", low, high)

    def _round(self, value: str) -> str:
        return f"ROUND({value})"

    def _check_summands(self, count: int) -> None:
        if count > self.max_summands:
            raise ValueError(
                f"SQL can add {self.max_summands} terms in {self.title}, but there are {count:,}."
            )


def switch(operand: str, values: Iterable[object], results: Sequence[str]) -> str:
    """The result of the first value that the operand has, which is the last if no other."""
    # Nothing is indented, since a quoted name or category may hold a line break.
    cases = [f"WHEN {value} THEN {then}" for value, then in zip(values, results, strict=True)]
    return "\n".join([f"CASE {operand}", *(cases[:-1] or cases), f"ELSE {results[-1]} END"])


def _call(function: str, arguments: Sequence[str]) -> str:
    """Most engines' LEAST and GREATEST refuse a single argument."""
    return f"{function}(" + ",\n".join(arguments) + ")" if len(arguments) > 1 else arguments[0]
