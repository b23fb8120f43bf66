"""Scorecards: rules whose points add up to the odds of a class, or to a number."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from statistics import NormalDist
from typing import Any, Self

import numpy as np

from skswarm.core.data.frames import Source, new_frame
from skswarm.core.data.table import Table
from skswarm.core.data.validation import encode_labels, target_name, target_values
from skswarm.core.data.weights import row_weights
from skswarm.rules.formats.dialect import Dialect
from skswarm.rules.formats.pmml.dialect import PmmlDialect
from skswarm.rules.formats.pmml.document import Document
from skswarm.rules.formats.pmml.scorecards import ClassCard, Line, value_card
from skswarm.rules.formats.python import PythonDialect
from skswarm.rules.formats.sql.dialect import SqlDialect
from skswarm.rules.formats.text import format_points, format_value, missing_codes_line
from skswarm.rules.model import scorecard_text
from skswarm.rules.model.base import ClassModel, Outputs, RuleModel, ValueModel
from skswarm.rules.model.card_reasons import class_reasons, lead_reasons, value_reasons
from skswarm.rules.model.consequents import finite
from skswarm.rules.model.matching import matched_table
from skswarm.rules.model.odds import Cutoff
from skswarm.rules.model.odds import Odds as Odds
from skswarm.rules.model.points import Points as Points
from skswarm.rules.model.points import Slope as Slope
from skswarm.rules.model.points import Sum
from skswarm.rules.model.policies import Answers, Rule
from skswarm.rules.model.reasons import N_REASONS, Reasons
from skswarm.rules.model.scorecard_text import ERROR_LEVELS as ERROR_LEVELS

# Totals of classes are rounded to nine decimals. In doubles, (0.7 - 0.2) / 0.1 is under 5, and a
# row that is on the cut-off by hand would fall to either side.
_STEPS_PER_POINT = 1e9
_LARGEST_POINTS = 1e290  # leaves room for those steps
_LARGEST_EXPONENT = 700.0  # of e, such that thousands of the powers still have a finite sum


class Scorecard(RuleModel[Points]):
    """A start, and terms whose points are added to it. A term has conditions, or is a slope.

    Methods take ``X`` as those of ``RuleList`` do. In ``n_conditions``, a slope counts as one.

    Examples
    --------
    >>> card = Scorecard.parse('''
    ...     start                          -20
    ...     x0, for each 10 from 20 to 60   +5
    ...     x1 is missing                  +10
    ...     ODDS of bad against good are 1 to 1 at 0 points, and double every 10 points
    ... ''')
    >>> X = [[40, 1], [70, float("nan")]]
    >>> card.points(X).tolist(), card.predict(X).tolist()
    ([-10.0, 10.0], ['good', 'bad'])
    """

    policy: Sum

    @classmethod
    def parse(cls, text: str, X: Any = None, y: Any = None, sample_weight: Any = None) -> Any:
        """Read a card as it is printed, or as a person edits or types it.

        With ``X``, columns and categories are checked against the table. With ``y`` too, each
        term's rows are counted, and a regression without ERRORS takes those on these rows.
        """
        if (X is None and y is not None) or (y is None and sample_weight is not None):
            raise ValueError("Counting rules needs both X and y.")
        outline, rules = scorecard_text.parse_card(text, X)
        target = target_name(y) or outline.target
        card: Scorecard
        if outline.odds is None:
            card = ValueScorecard(rules, outline.log, scorecard_text.errors_of(outline), target)
        else:
            known = None if y is None else encode_labels(y, Source(X).n_rows)[0]
            card = ClassScorecard(*scorecard_text.with_classes(outline, rules, known), target)
        if y is not None:
            return card.recount(X, y, sample_weight)
        if X is not None:
            matched_table(X, card.columns)
        return card

    @property
    def n_terms(self) -> int:
        """Zero, as a card has no formulas: its slopes count among the conditions."""
        return 0

    @property
    def total_names(self) -> list[str]:
        """What a table calls each total."""
        return ["points"]

    @property
    def sql_outputs(self) -> tuple[str, ...]:
        return *super().sql_outputs, "points"

    def points(self, X: Any) -> np.ndarray:
        """Each row's total or, if each class has its own, a column for each class."""
        return self._totals(X)[0]

    def recount(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """The same terms and points, with the coverage on these rows."""
        table = matched_table(X, self.columns)
        weights = row_weights(sample_weight, len(table))[0]
        rules = []
        for rule in self:
            times = self.policy.earned(rule, table)
            average = float(np.average(times, weights=weights)) if rule.consequent.slope else None
            counted = replace(rule.consequent, coverage=weights[times > 0].sum(), average=average)
            rules.append(Rule(rule.conditions, counted))
        return self.with_rules(rules)

    def answers(self) -> Answers:
        return [list(map(format_points, rule.consequent.points)) for rule in self]

    def to_frame(self) -> Any:
        """A row for the start and for each term, as a pandas frame or else a Polars one.

        A slope's points are for each ``unit`` from ``low`` to ``high``.
        """
        said = [rule.consequent for rule in self]
        data = self.policy.frame_columns()
        data |= zip(self.total_names, np.array([then.points for then in said]).T, strict=True)
        for name in ("unit", "low", "high"):
            data[name] = [getattr(then.slope, name, np.nan) for then in said]
        return new_frame(data | {"coverage": [then.coverage for then in said]})

    def to_python(self) -> str:
        """The source of ``predict(row)`` and ``points(row)``, which need no other package."""
        dialect = PythonDialect(self.columns)
        dialect.define("def points(row):", *self._points_python(dialect))
        return dialect.module(self._summary, self._prediction_python(dialect))

    def __str__(self) -> str:
        codes = [missing_codes_line(column) for column in self.columns if column.missing_codes]
        return "\n".join([*self._lines(), *self.policy.declarations(), *codes])

    @abstractmethod
    def _lines(self) -> list[str]:
        """The terms, and what their total means."""

    @abstractmethod
    def _prediction_python(self, dialect: PythonDialect) -> list[str]: ...

    def _totals(self, X: Any) -> np.ndarray:
        return self.policy.totals(matched_table(X, self.columns))

    def _results(self, dialect: Dialect, position: int = 0) -> list[str]:
        start, *terms = (rule.consequent for rule in self)
        first = dialect.literal(start.points[position])  # a double, and so the sum is one too
        return [first, *(t.render(dialect, position) if t.points[position] else "" for t in terms)]

    def _points_python(self, dialect: PythonDialect) -> list[str]:
        return [*self.policy.python(dialect, self._results(dialect)), "    return total"]

    def _lines_pmml(self, dialect: PmmlDialect, position: int = 0) -> list[Line]:
        lines: list[Line] = []
        for rule, words in zip(self, self.policy.antecedents(), strict=True):
            points, slope = rule.consequent.points[position], rule.consequent.slope
            if points or not lines:
                units = None if slope is None else slope.render(dialect)
                lines.append(Line(" AND ".join(words), rule.tests(dialect), points, units))
        return lines

    def _check_points(self, largest: float) -> None:
        if any(len(rule.consequent.points) != len(self.total_names) for rule in self):
            raise ValueError(f"Every rule needs points for {len(self.total_names)} total(s).")
        if not sum(abs(most) for rule in self for most in rule.consequent.most) <= largest:
            raise ValueError("The points are too large to add up.")


class ClassScorecard(Scorecard, ClassModel[Points]):
    """A scorecard whose ``odds`` turn its totals into the probabilities of classes.

    It predicts the likeliest class, unless one total has a ``cutoff``, or each class's has one of
    the ``offsets`` added before they are compared. Equals go to the first class.
    """

    odds: Odds
    cutoff: Cutoff | None
    offsets: tuple[float, ...] | None

    def __init__(
        self,
        rules: Sequence[Rule[Points]],
        classes: np.ndarray,
        odds: Odds,
        cutoff: Cutoff | None = None,
        offsets: Sequence[float] | None = None,
        target: str | None = None,
    ) -> None:
        ClassModel.__init__(self, Sum(rules), classes, target)
        if odds.label is None:
            if cutoff is not None or (offsets is not None and len(offsets) != len(classes)):
                raise ValueError("With a total for each class, each has an offset, and no cut-off.")
        elif len(classes) != 2 or offsets is not None:
            raise ValueError("One total is for two classes, and takes a cut-off but no offsets.")
        vars(self).update(
            odds=odds,
            cutoff=cutoff and Cutoff(finite(cutoff.total), bool(cutoff.inclusive)),
            offsets=tuple(map(finite, offsets)) if offsets is not None and any(offsets) else None,
        )
        self._check_points(_LARGEST_POINTS)

    @classmethod
    def of(
        cls,
        rules: Sequence[Rule[Points]],
        classes: np.ndarray,
        odds: Odds,
        costs: Sequence[float] | np.ndarray | None = None,
        target: str | None = None,
    ) -> Self:
        """The card that predicts the cheapest class, given what misjudging each one costs."""
        if costs is not None and (len(costs) != len(classes) or not min(costs) > 0):
            raise ValueError("Every class needs a cost above zero.")
        if costs is None or min(costs) == max(costs):
            return cls(rules, classes, odds, target=target)
        if odds.label is None:
            return cls(rules, classes, odds, offsets=odds.offsets(list(costs)), target=target)
        return cls(rules, classes, odds, odds.cutoff(list(costs), _whole(rules)), target=target)

    @property
    def total_names(self) -> list[str]:
        if self.odds.label is not None:
            return ["points"]
        return [f"points_{label}" for label in self.classes.tolist()]

    def points(self, X: Any) -> np.ndarray:
        totals = self._totals(X)
        return totals.T if self.odds.label is None else totals[0]

    def outputs(self, X: Any) -> Outputs:
        """Each row is a group of its own."""
        totals = self._totals(X)
        if (label := self.odds.label) is None:
            chosen = (totals.T + (self.offsets or 0)).argmax(axis=1)
        else:
            total, inclusive = self._executed_cutoff
            chosen = np.where(
                totals[0] >= total if inclusive else totals[0] > total, label, 1 - label
            )
        return Outputs(np.arange(len(chosen)), chosen, self.odds.probabilities(totals))

    def recount(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        classes = self._encode(y, Source(X).n_rows)[0].tolist()
        if others := [label for label in classes if label not in self.classes.tolist()]:
            raise ValueError(f"The labels hold the class {others[0]!r}, which the card lacks.")
        return super().recount(X, y, sample_weight)

    def explain(self, X: Any, n_reasons: int = N_REASONS, label: Any = None) -> Any:
        """The columns that give each row the most points towards a class, beyond the average row's.

        Of two classes, that is the one whose risk the card tells, and of more the predicted one,
        unless ``label`` names another. The frame is as for any rule model.
        """
        return self._explained(X, n_reasons, label=label).frame(X)

    def risk_table(self) -> Any:
        """For two classes, a frame of some round totals, and the probabilities at each."""
        if self.odds.label is None:
            raise ValueError("A table from points to risk needs two classes and one total.")
        totals, probabilities = self._risks()
        names = (f"probability_{label}" for label in self.classes.tolist())
        return new_frame({"points": totals} | dict(zip(names, probabilities.T, strict=True)))

    @property
    def pos_label(self) -> Any:
        return None if self.odds.label is None else self.classes.tolist()[self.odds.label]

    def _sql(self, dialect: SqlDialect, output: str, label: Any) -> str:
        if output == "prediction":
            return self._prediction_sql(dialect)
        if output == "probability":
            return super()._sql(dialect, output, label)
        if self.odds.label is None:
            return self._total_sql(dialect, self._position_or_positive(label))
        if label is not None and self._position(label) != self.odds.label:
            raise ValueError(f"The card has one total, for {self.pos_label!r}.")
        return self._total_sql(dialect, 0)

    def to_pmml(self) -> str:
        """A PMML 4.4 document that gives each row's prediction, probabilities and points."""
        dialect = PmmlDialect(self.columns)
        card = ClassCard(
            Document(dialect, self.target, self.classes.tolist()),
            {name: self._lines_pmml(dialect, k) for k, name in enumerate(self.total_names)},
            None if _whole(self.rules) else _STEPS_PER_POINT,
            self.odds.nats_per_point,
        )
        if self.odds.label is None:
            return card.with_offsets(self.offsets)
        cutoff = self._executed_cutoff
        return card.with_cutoff(self.odds.label, self.odds.even, cutoff.operator, cutoff.total)

    @property
    def _executed_cutoff(self) -> Cutoff:
        return self.cutoff or Cutoff(self.odds.even, inclusive=self.odds.label == 0)

    def _totals(self, X: Any) -> np.ndarray:
        totals = super()._totals(X)
        if _whole(self.rules):
            return totals
        fractions, steps = np.modf(totals * _STEPS_PER_POINT)  # halves go outwards, as in SQL
        return (steps + np.trunc(2 * fractions)) / _STEPS_PER_POINT + 0.0

    def _reasons(self, table: Table, n_reasons: int, label: Any = None) -> Reasons:
        names, position = self._class_names(), None if label is None else self._position(label)
        if self.odds.label is not None:
            position = self.risk_position(self.odds.label) if position is None else position
            sign = 1 if position == self.odds.label else -1
            return class_reasons(self.policy, table, n_reasons, sign, names[position])
        totals = self._totals(table).T + (self.offsets or 0)
        own = totals.argmax(axis=1) if position is None else np.full(len(table), position)
        totals[np.arange(len(table)), own] = -np.inf
        pairs = np.array([own, totals.argmax(axis=1)])
        return lead_reasons(self.policy, table, n_reasons, pairs, names)

    def risk_position(self, counted: int) -> int:
        """A credit scale counts for the safe class, which is likelier at its base or on average."""
        odds, is_safe = self.odds, self.odds.base_odds > 1
        if (odds.base_score, odds.base_odds) != (0, 1) and (averages := self.policy.averages()):
            points = [rule.consequent.points[0] for rule in self]
            is_safe |= bool(np.dot([1, *averages], points) > odds.even)
        return 1 - counted if is_safe else counted

    def _risks(self) -> tuple[np.ndarray, np.ndarray]:
        totals = self.odds.round_totals(*self.policy.bounds())
        return totals, self.odds.probabilities(totals[None])

    def _lines(self) -> list[str]:
        labels = list(map(format_value, self.classes.tolist()))
        if self.odds.label is None:
            meaning = scorecard_text.several_class_lines(
                labels, self.odds, self.offsets, self.target
            )
            return [*self.policy.lines(self.answers(), self._comments(), labels), "", *meaning]
        return [
            *self.policy.lines(self.answers(), self._comments()),
            "",
            *scorecard_text.risk_lines(labels, self.odds, *self._risks()),
            *scorecard_text.two_class_lines(labels, self.odds, self.cutoff, self.target),
        ]

    def _total_sql(self, dialect: SqlDialect, position: int) -> str:
        total = self.policy.sql(dialect, self._results(dialect, position))
        largest = max(map(abs, self.policy.bounds()))
        return total if _whole(self.rules) else dialect.rounded(total, _STEPS_PER_POINT, largest)

    def _totals_sql(self, dialect: SqlDialect) -> list[str]:
        return [self._total_sql(dialect, position) for position in range(len(self.classes))]

    def _prediction_sql(self, dialect: SqlDialect) -> str:
        labels = list(map(dialect.literal, self.classes.tolist()))
        if (label := self.odds.label) is not None:
            cutoff = self._executed_cutoff
            test = (
                f"{self._total_sql(dialect, 0)} {cutoff.operator} {dialect.literal(cutoff.total)}"
            )
            return dialect.first_match([[test], []], [labels[label], labels[1 - label]])
        totals = self._totals_sql(dialect)
        for position, offset in enumerate(self.offsets or ()):
            totals[position] += f" + {dialect.literal(offset)}"
        return dialect.highest(totals, labels)

    def _probability_sql(self, dialect: SqlDialect, position: int) -> str:
        low, high = self.policy.bounds()
        rate, even = self.odds.nats_per_point, self.odds.even

        def odds(lead: str, largest: float) -> str:
            return _exp_sql(dialect, f"({lead}) * {dialect.literal(rate)}", largest * rate)

        if self.odds.label is not None:
            pair = [dialect.literal(even), self._total_sql(dialect, 0)]
            lead = " - ".join(pair if position == self.odds.label else pair[::-1])
            return f"1 / (1 + {odds(lead, max(high - even, even - low))})"

        def share(totals: Sequence[str]) -> str:
            others = [*totals[:position], *totals[position + 1 :]]
            against = [odds(f"{other} - {totals[position]}", high - low) for other in others]
            return f"1 / ({' + '.join([dialect.literal(1.0), *against])})"

        return dialect.given(self._totals_sql(dialect), share)

    def _points_python(self, dialect: PythonDialect) -> list[str]:
        total = "total" if _whole(self.rules) else dialect.rounded("total", _STEPS_PER_POINT)
        if self.odds.label is not None:
            return [*self.policy.python(dialect, self._results(dialect)), f"    return {total}"]
        lines = ["    totals = {}"]
        for position, label in enumerate(self.classes.tolist()):
            lines += self.policy.python(dialect, self._results(dialect, position))
            lines.append(f"    totals[{dialect.literal(label)}] = {total}")
        return [*lines, "    return totals"]

    def _prediction_python(self, dialect: PythonDialect) -> list[str]:
        labels = list(map(dialect.literal, self.classes.tolist()))
        if (label := self.odds.label) is not None:
            cutoff = self._executed_cutoff
            test = f"points(row) {cutoff.operator} {cutoff.total}"
            return [f"    return {labels[label]} if {test} else {labels[1 - label]}"]
        offsets = zip(labels, self.offsets or (), strict=False)
        return [
            "    totals = points(row)",
            *(f"    totals[{name}] += {offset}" for name, offset in offsets if offset),
            "    return max(totals, key=totals.get)",
        ]

    def _arguments(self) -> tuple[Any, ...]:
        return self.rules, self.classes, self.odds, self.cutoff, self.offsets, self.target


class ValueScorecard(Scorecard, ValueModel[Points]):
    """A scorecard whose total is a number or, with ``log``, that number's natural logarithm.

    ``errors`` are the quantiles at ``ERROR_LEVELS`` of what new rows have beyond their totals, on
    the total's scale. A card without them gives no intervals.
    """

    log: bool
    errors: tuple[float, ...]

    def __init__(
        self,
        rules: Sequence[Rule[Points]],
        log: bool = False,
        errors: Sequence[float] = (),
        target: str | None = None,
    ) -> None:
        super().__init__(Sum(rules), target)
        vars(self).update(log=bool(log), errors=tuple(finite(error) + 0.0 for error in errors))
        if len(errors) not in (0, len(ERROR_LEVELS)) or list(errors) != sorted(errors):
            raise ValueError(f"The errors must be {len(ERROR_LEVELS)} quantiles, in rising order.")
        self._check_points(np.finfo(float).max.item())

    def predict(self, X: Any) -> np.ndarray:
        return self._values(self.points(self._checked(X)))

    def predict_interval(self, X: Any, coverage: float = 0.9) -> np.ndarray:
        """For each row, a low and a high bound that hold this share of new rows between them."""
        widest = 1 - 2 * ERROR_LEVELS[0]
        if not (isinstance(coverage, Real) and 0 < float(coverage) <= widest):
            raise ValueError(f"coverage must be above 0 and at most {widest}, not {coverage!r}.")
        if not self.errors:
            raise ValueError("This card has no ERRORS. Measure them with recount(X, y).")
        # Against normal scores, quantiles lie nearly on a line.
        score = NormalDist().inv_cdf
        ends = [score(round((1 + side * float(coverage)) / 2, 12)) for side in (-1, 1)]
        errors = np.interp(ends, list(map(score, ERROR_LEVELS)), self.errors)
        return self._values(self.points(X)[:, None] + errors)

    def recount(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """The same terms and points, with the coverage on these rows.

        A card without errors takes those on these rows, which should be new to it.
        """
        counted = super().recount(X, y, sample_weight)
        values = target_values(y, Source(X).n_rows)
        if self.errors:
            return counted
        if self.log and values.min() <= 0:
            raise ValueError("The card predicts exp(total), so the target must be above zero.")
        errors = (np.log(values) if self.log else values) - self.points(X)
        order = errors.argsort()
        below = row_weights(sample_weight, len(values))[0][order].cumsum()
        quantiles = errors[order][below.searchsorted(np.multiply(ERROR_LEVELS, below[-1]))]
        short = [float(f"{error:.3g}") for error in quantiles]
        return type(self)(counted.rules, self.log, short, self.target)

    def fill_values(self) -> dict[str, float]:
        return {}

    def _sql(self, dialect: SqlDialect, output: str, label: Any) -> str:
        total = self.policy.sql(dialect, self._results(dialect))
        if output == "points" or not self.log:
            return total
        return _exp_sql(dialect, total, max(map(abs, self.policy.bounds())))

    def to_pmml(self) -> str:
        """A PMML 4.4 document that gives each row's prediction and points."""
        dialect = PmmlDialect(self.columns)
        document, lines = Document(dialect, self.target), self._lines_pmml(dialect)
        return value_card(document, lines, _LARGEST_EXPONENT if self.log else None)

    def _reasons(self, table: Table, n_reasons: int) -> Reasons:
        return value_reasons(self.policy, table, n_reasons, self.log)

    def _values(self, totals: np.ndarray) -> np.ndarray:
        return np.exp(totals.clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT)) if self.log else totals

    def _lines(self) -> list[str]:
        meaning = scorecard_text.value_lines(self.log, self.errors, self.target)
        return [*self.policy.lines(self.answers(), self._comments()), "", *meaning]

    def _prediction_python(self, dialect: PythonDialect) -> list[str]:
        if not self.log:
            return ["    return points(row)"]
        held = f"min(max(points(row), {-_LARGEST_EXPONENT}), {_LARGEST_EXPONENT})"
        return ["    from math import exp", "", f"    return exp({held})"]

    def _arguments(self) -> tuple[Any, ...]:
        return self.rules, self.log, self.errors, self.target


def _whole(rules: Sequence[Rule[Points]]) -> bool:
    """Whether every total is a whole number."""
    said = [rule.consequent for rule in rules]
    return not any(then.slope or any(points % 1 for points in then.points) for then in said)


def _exp_sql(dialect: SqlDialect, exponent: str, largest: float) -> str:
    """Some databases fail where a power overflows, so an exponent that may get there is held."""
    if not largest <= _LARGEST_EXPONENT:
        bounds = map(dialect.literal, (-_LARGEST_EXPONENT, _LARGEST_EXPONENT))
        exponent = dialect.clipped(exponent, *bounds)
    return f"EXP({exponent})"
