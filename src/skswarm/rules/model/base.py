"""What every rule model has, what those of classes and of numbers add, and those with a winner."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, NamedTuple, Self, overload

import numpy as np

from skswarm.core.data.table import Column, Table
from skswarm.core.data.validation import encode_labels, target_values
from skswarm.core.data.weights import row_weights
from skswarm.core.messages import listing, suggestion
from skswarm.rules.formats.derived import source_columns
from skswarm.rules.formats.dialect import Dialect
from skswarm.rules.formats.python import PythonDialect
from skswarm.rules.formats.sql.dialect import SqlDialect
from skswarm.rules.formats.sql.engines import sql_dialect
from skswarm.rules.formats.text import format_number, format_value, missing_codes_line
from skswarm.rules.model.gross_changes import warn_of_gross_changes
from skswarm.rules.model.matching import matched_table
from skswarm.rules.model.notebook import rules_html
from skswarm.rules.model.policies import Answers, Consequent, Policy, WinnerPolicy
from skswarm.rules.model.policies import Rule as Rule
from skswarm.rules.model.profile import Profile
from skswarm.rules.model.reasons import N_REASONS, Reasons, reason_names
from skswarm.rules.model.rule_reasons import deciding_reasons


@dataclass(frozen=True, repr=False, eq=False)
class RuleModel(ABC, Generic[Consequent]):
    """Rules under a policy. A model is immutable, and compares by value.

    Methods that take ``X`` accept a table, a frame or an array, whose columns are called ``x0``,
    ``x1`` and so on. They find the model's columns by name and ignore the others.
    """

    policy: Policy
    target: str | None

    _summary: ClassVar[str]  # begins the docstring of the exported function

    @property
    def rules(self) -> tuple[Rule[Consequent], ...]:
        return self.policy.rules

    @property
    def columns(self) -> tuple[Column, ...]:
        """Those that the rules use. A derived column comes after its sources."""
        return self.policy.columns

    @property
    def source_columns(self) -> tuple[Column, ...]:
        """Those that a table must have: all but the derived ones."""
        return source_columns(self.columns)

    @property
    def n_conditions(self) -> int:
        return self.policy.n_conditions

    @property
    def n_terms(self) -> int:
        """The number of terms in all formulas, without their intercepts."""
        return sum(len(rule.consequent.terms) for rule in self.policy.rules)

    @property
    def size(self) -> int:
        return self.n_conditions + self.n_terms

    @property
    def profile(self) -> Profile | None:
        """What ``monitor`` compares new rows with. It is no part of the model's value.

        Rules that were typed have none, and nor have those of ``with_rules`` or ``recount``.
        """
        return vars(self).get("_profile")

    def with_profile(self, profile: Profile | None) -> Self:
        profiled = copy(self)
        vars(profiled)["_profile"] = profile
        return profiled

    def _checked(self, X: Any) -> Any:
        """A user's rows, after a warning of any gross change. The library's own are tables."""
        if self.profile is None or isinstance(X, Table):
            return X
        table = matched_table(X, self.columns)
        warn_of_gross_changes(self.profile, self.columns, table, stacklevel=3)
        return table

    @abstractmethod
    def predict(self, X: Any) -> np.ndarray: ...

    @abstractmethod
    def to_frame(self) -> Any:
        """A row for each rule, as a pandas frame or, without pandas, a Polars one."""

    @abstractmethod
    def answers(self) -> Answers:
        """What each rule says, as it is printed."""

    def explain(self, X: Any, n_reasons: int = N_REASONS) -> Any:
        """Each row's reasons, in a pandas or else Polars frame: ``reason_1`` and so on.

        They are the conditions of the rule that decides it or, for the default rule, what failed
        in the nearest rules. A scorecard's are the columns that move its total furthest from the
        average. A row with fewer reasons has empty text in the last columns.
        """
        return self._explained(X, n_reasons).frame(X)

    def _explained(self, X: Any, n_reasons: int, **options: Any) -> Reasons:
        reason_names(n_reasons)
        return self._reasons(matched_table(X, self.columns), n_reasons, **options)

    def _reasons(self, table: Table, n_reasons: int) -> Reasons:
        raise NotImplementedError

    def plain_answers(self) -> Answers:
        """As ``answers``, for a page, where a class needs no quotes."""
        return self.answers()

    @abstractmethod
    def _results(self, dialect: Dialect) -> list[str]:
        """What each rule gives towards the prediction, in another language."""

    @abstractmethod
    def _arguments(self) -> tuple[Any, ...]:
        """What the constructor takes to make this model again."""

    def _comments(self) -> list[str]:
        return self.policy.comments()

    @property
    def sql_outputs(self) -> tuple[str, ...]:
        """What ``to_sql`` can give."""
        return ("prediction", "rule") if isinstance(self.policy, WinnerPolicy) else ("prediction",)

    def to_sql(
        self, output: str = "prediction", label: Any = None, *, dialect: str | None = None
    ) -> str:
        """One SQL expression, which ends in a comment that names its dialect.

        Parameters
        ----------
        output : {"prediction", "probability", "rule", "points"}
            What it gives each row. ``rule`` is the number of the rule that decides the row.
        label : class, optional
            Whose probability or points. Of two classes, the default is the one that is printed.
        dialect : str, optional
            ``duckdb``, ``sqlite``, ``postgresql``, ``mysql``, ``sqlserver``, ``spark``,
            ``bigquery``, ``snowflake`` or ``oracle``. The default runs in DuckDB and SQLite only.
        """
        if output not in self.sql_outputs:
            why = ", as no one rule decides a row" * (output == "rule")
            raise ValueError(f"output must be {' or '.join(map(repr, self.sql_outputs))}{why}.")
        if label is not None and not self.takes_label(output):
            raise ValueError(f"output={output!r} takes no label.")
        language = sql_dialect(dialect, self.columns)
        return language.finished(self._sql(language, output, label))

    def takes_label(self, output: str) -> bool:
        """Whether this output of ``to_sql`` is of one class."""
        return output in ("probability", "points") and "probability" in self.sql_outputs

    def _sql(self, dialect: SqlDialect, output: str, label: Any) -> str:
        numbers = list(map(dialect.literal, range(len(self))))
        return self.policy.sql(dialect, numbers if output == "rule" else self._results(dialect))

    def to_python(self) -> str:
        """The source of a function ``predict(row)`` on a mapping, which needs no other package."""
        dialect = PythonDialect(self.columns)
        return dialect.module(self._summary, self.policy.python(dialect, self._results(dialect)))

    def to_pmml(self) -> str:
        """A PMML 4.4 document, for a list, a set, a tree or a scorecard."""
        raise ValueError(
            f"PMML is for lists, sets, trees and scorecards, and not for {type(self).__name__}. "
            "Export these rules as SQL or Python."
        )

    def with_target(self, target: str | None) -> Self:
        named = copy(self)
        vars(named)["target"] = target
        return named

    def with_rules(self, rules: Sequence[Rule[Consequent]]) -> Self:
        """Other rules, under the same policy and with all else the same."""
        make: Any = type(self)
        return make(rules, *self._arguments()[1:])

    def __len__(self) -> int:
        return len(self.rules)

    def __iter__(self) -> Iterator[Rule[Consequent]]:
        return iter(self.rules)

    @overload
    def __getitem__(self, index: int) -> Rule[Consequent]: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Rule[Consequent], ...]: ...
    def __getitem__(self, index: int | slice) -> Rule[Consequent] | tuple[Rule[Consequent], ...]:
        return self.rules[index]

    def __str__(self) -> str:
        codes = [missing_codes_line(column) for column in self.columns if column.missing_codes]
        return "\n".join([*self.policy.lines(self.answers(), self._comments()), *codes])

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return rules_html(self)

    def _value(self) -> tuple[Any, ...]:
        parts = self._arguments()
        return type(self), *(tuple(p.tolist()) if isinstance(p, np.ndarray) else p for p in parts)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, RuleModel):
            return NotImplemented
        return self._value() == other._value()

    def __hash__(self) -> int:
        return hash(self._value())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments(), {"_profile": self.profile}


class SingleWinner(RuleModel[Consequent]):
    """A model in which one rule decides each row."""

    policy: WinnerPolicy

    def apply(self, X: Any) -> np.ndarray:
        """The number of the rule that decides each row."""
        return self.policy.winners(matched_table(X, self.columns))

    def _reasons(self, table: Table, n_reasons: int) -> Reasons:
        return deciding_reasons(self.policy, table, n_reasons, self._outcomes())

    def _outcomes(self) -> list[str] | None:
        """What a reason calls each rule's class."""
        return None


class Outputs(NamedTuple):
    """What a model says of some rows, once for each group of rows that it treats alike.

    ``groups`` has each row's group. Each group has the index of its class in ``predictions``, and
    a row of ``probabilities``. The groups of a ``SingleWinner`` are its rules.
    """

    groups: np.ndarray
    predictions: np.ndarray
    probabilities: np.ndarray


@dataclass(frozen=True, repr=False, eq=False, init=False)
class ClassModel(RuleModel[Consequent]):
    """A model that predicts classes. All that it says of a row follows from ``outputs``."""

    classes: np.ndarray

    _summary = "The class of a row"

    def __init__(self, policy: Policy, classes: np.ndarray, target: str | None) -> None:
        vars(self).update(policy=policy, target=target, classes=np.array(classes))
        self.classes.flags.writeable = False

    @abstractmethod
    def outputs(self, X: Any) -> Outputs: ...

    @abstractmethod
    def _probability_sql(self, dialect: SqlDialect, position: int) -> str:
        """An expression for the probability of the class at this position."""

    def predict(self, X: Any) -> np.ndarray:
        groups, predictions, _ = self.outputs(self._checked(X))
        return self.classes[predictions][groups]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each row's probabilities, in the order of ``classes``."""
        groups, _, probabilities = self.outputs(self._checked(X))
        return probabilities[groups]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The weighted share of the rows that are predicted correctly."""
        groups, predictions, _ = self.outputs(X)
        _, own, actual = self._encode(y, len(groups))
        weights = row_weights(sample_weight, len(groups))[0]
        return float(np.average(own[predictions][groups] == actual, weights=weights))

    @property
    def pos_label(self) -> Any:
        """Of two classes, the one whose probability or points the model prints."""
        return None

    @property
    def sql_outputs(self) -> tuple[str, ...]:
        return *super().sql_outputs, "probability"

    def _sql(self, dialect: SqlDialect, output: str, label: Any) -> str:
        if output != "probability":
            return super()._sql(dialect, output, label)
        return self._probability_sql(dialect, self._position_or_positive(label))

    def _position_or_positive(self, label: Any) -> int:
        if label is None and self.pos_label is None:
            raise ValueError(f"Give a class as the label: {listing(self.classes.tolist())}.")
        return self._position(self.pos_label if label is None else label)

    def _class_names(self) -> list[str]:
        """In a sentence, a bare number or truth value would not read as a class."""
        lead = "" if self.target is None else f"{format_value(self.target)} = "
        labels = self.classes.tolist()
        return [lead * (not isinstance(label, str)) + format_value(label) for label in labels]

    def _position(self, label: Any) -> int:
        if label not in (labels := self.classes.tolist()):
            raise ValueError(f"label={label!r} is not a class. {suggestion(label, labels)}")
        return labels.index(label)

    def _encode(self, y: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The classes of the model and of ``y``, the model's places among them, and each row's."""
        found, codes = encode_labels(y, n_rows)
        classes = self.classes
        if isinstance(found[0], str) != isinstance(classes[0], str):
            raise ValueError(
                f"The rules predict {listing(classes.tolist())}, but the labels are of another "
                f"type: {listing(found.tolist())}."
            )
        if not set(found.tolist()) <= set(classes.tolist()):
            classes = np.union1d(classes, found)
        index = {label: position for position, label in enumerate(classes.tolist())}
        actual = np.array([index[label] for label in found.tolist()])[codes]
        return classes, np.array([index[label] for label in self.classes.tolist()]), actual


class ValueModel(RuleModel[Consequent]):
    """A model that predicts numbers."""

    _summary = "The prediction for a row"

    def fill_values(self) -> dict[str, float]:
        """What stands for an empty cell, in each column for which all formulas agree on that."""
        found = defaultdict(set)
        for term in (term for rule in self.policy.rules for term in rule.consequent.terms):
            found[term.column.name].add(term.if_missing)
        return {name: values.pop() for name, values in found.items() if len(values) == 1}

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The weighted R²."""
        from sklearn.metrics import r2_score  # slow to import, and predicting does not need it

        predicted = self.predict(X)
        weights = row_weights(sample_weight, len(predicted))[0]
        return float(r2_score(target_values(y, len(predicted)), predicted, sample_weight=weights))

    def __str__(self) -> str:
        lines = [
            f"MISSING {format_value(name)} = {format_number(value)}"
            for name, value in self.fill_values().items()
        ]
        heading = ["# What the formulas take in place of an empty cell:"] if lines else []
        return "\n".join([super().__str__(), *heading, *lines])
