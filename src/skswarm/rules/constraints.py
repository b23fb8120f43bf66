"""What an expert allows any search: its columns and conditions, and the order of its results."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from skswarm.core.data.frames import column_position, column_positions
from skswarm.core.data.table import Column
from skswarm.rules.derivation import padded, usable_columns
from skswarm.rules.dominance import Dominance, read_dominance
from skswarm.rules.interactions import Interactions
from skswarm.rules.model.conditions import COMPARISONS, Condition, format_conditions
from skswarm.rules.model.flags import by_threshold
from skswarm.rules.model.parsing import parse_conditions

UPPER_BOUNDS, LOWER_BOUNDS = ("<", "<="), (">", ">=")
# The parameters that a list passes on to the scorecard that teaches it.
SHARED_CONSTRAINTS = (
    *("monotonic_cst", "dominance_cst", "monotonic_mode"),
    *("interaction_cst", "forbidden_interactions", "interaction_mode"),
    *("forbidden_columns", "forbidden_conditions"),
)


@dataclass(frozen=True)
class Constraints:
    """An estimator's constraints, checked against a table and each other."""

    usable: list[Column]
    monotone: dict[str, int]
    dominance: list[Dominance]
    hard: bool  # whether those two are
    interactions: Interactions | None
    forbidden: list[Condition]
    given: list[Condition]  # those of the expert's own rules
    flags: frozenset[str]  # tested by value; an ordered one keeps its order, for any new number

    @classmethod
    def from_parameters(
        cls,
        parameters: Any,
        columns: Sequence[Column],
        n_classes: int | None = None,
        given: Iterable[Condition] = (),
        flags: Collection[str] = (),
        **fields: Any,
    ) -> Self:
        """Read the ``SHARED_CONSTRAINTS``. A published learner has no dominance or interactions.

        ``n_classes`` is None for a numeric target. ``fields`` are those of a subclass.
        """
        monotone = _monotone_directions(parameters.monotonic_cst, columns)
        if monotone and (n_classes or 0) > 2:
            raise ValueError(f"Monotone constraints need two classes, but there are {n_classes}.")
        dominance = read_dominance(getattr(parameters, "dominance_cst", None), columns, flags)
        if dominance and (n_classes or 0) > 2:
            raise ValueError(f"Dominance needs two classes, but there are {n_classes}.")
        compared = [column.name for pair in dominance for column in pair.columns]
        names = [column.name for column in columns]
        banned = column_positions(
            _whole_mask(parameters.forbidden_columns, columns), names, "forbidden_columns"
        )
        allowed = [column for position, column in enumerate(columns) if position not in banned]
        constraints = cls(
            usable=usable_columns(parameters, allowed, {*monotone, *compared}),
            monotone={} if n_classes == 1 else monotone,
            dominance=[] if n_classes == 1 else dominance,
            hard=parameters.monotonic_mode == "hard",
            interactions=Interactions.of(parameters, columns),
            forbidden=_forbidden_conditions(parameters.forbidden_conditions, columns, flags),
            given=list(given),
            flags=frozenset(flags).difference(monotone, compared),
            **fields,
        )
        constraints._check()
        return constraints

    @property
    def untestable(self) -> list[str]:
        """The usable columns whose values no learned condition may test."""
        return []

    @property
    def orders(self) -> str:
        """The parameters that order the results, for a message; empty if none does."""
        given = {"monotonic_cst": self.monotone, "dominance_cst": self.dominance}
        return " and ".join(name for name, value in given.items() if value)

    @property
    def stated(self) -> list[Condition]:
        """The conditions that the bins must state exactly."""
        return [*self.given, *(c for pair in self.dominance for c in (pair.higher, pair.lower))]

    def keeps_apart(self, columns: Iterable[Column]) -> bool:
        """Whether no rule may have all of these."""
        interactions = self.interactions
        if interactions is None or not interactions.hard:
            return False
        return not interactions.allows(column.name for column in columns)

    def _check_sharing(self, conditions: Sequence[Condition], more: Iterable[Column] = ()) -> None:
        if self.keeps_apart([*(condition.column for condition in conditions), *more]):
            raise ValueError(
                f"initial_rules has {format_conditions(conditions)}, whose columns may not share "
                "a rule. Change it, or set interaction_mode='soft'."
            )

    def forbids(self, condition: Condition) -> bool:
        return any(_falls_under(condition, ban) for ban in self.forbidden)

    def _check(self) -> None:
        for condition in self.given:
            if condition.column not in self.usable or self.forbids(condition):
                raise ValueError(f"initial_rules uses {condition}, which is forbidden.")


def monotone_restater(
    parameters: Any, columns: Sequence[Column], flags: Collection[str]
) -> Callable[[Iterable[Condition]], tuple[Condition, ...]]:
    """Gives a starting rule thresholds on its monotone flags, where a value has no direction."""
    ordered = set(flags).intersection(_monotone_directions(parameters.monotonic_cst, columns))
    return lambda conditions: tuple(by_threshold(condition, ordered) for condition in conditions)


def bounded_sides(condition: Condition) -> set[int]:
    """1 if a condition on an ordered column shuts out low values, -1 if high ones."""
    if condition.column.kind == "ordinal":
        members, outside = condition.listed()
        passes = [(level in members) != outside for level in condition.column.categories]
        return set(np.diff(np.array(passes, int)).tolist()) - {0}
    operator = condition.operator
    return {1} if operator in LOWER_BOUNDS else {-1} if operator in UPPER_BOUNDS else {1, -1}


def _falls_under(condition: Condition, ban: Condition) -> bool:
    """Whether a condition picks out only forbidden values, or any forbidden category."""
    if condition.column.name != ban.column.name:
        return False
    if condition.value is None or ban.value is None:
        return condition.operator == ban.operator
    if condition.column.is_categorical:
        passing, banned = _passing(condition), _passing(ban)
        if condition.column.kind == "ordinal":
            return passing <= banned
        (members, outside), (named, ban_outside) = condition.listed(), ban.listed()
        names_one = not {*members}.isdisjoint(named)
        if ban_outside:
            return passing <= banned or (outside and names_one)
        return names_one or bool(passing & banned)
    if condition.operator == "==":
        return COMPARISONS[ban.operator](condition.value, ban.value)
    for side, sign in ((LOWER_BOUNDS, 1), (UPPER_BOUNDS, -1)):
        if ban.operator in side and condition.operator in side:
            return condition.value >= ban.value if sign > 0 else condition.value <= ban.value
    return condition == ban


def _passing(condition: Condition) -> set[Any]:
    members, outside = condition.listed()
    return set(condition.column.categories) - set(members) if outside else set(members)


def _monotone_directions(constraints: Any, columns: Sequence[Column]) -> dict[str, int]:
    """The sign of each column that ``monotonic_cst`` constrains."""
    if constraints is None:
        return {}
    names = [column.name for column in columns]
    if not hasattr(constraints, "items"):  # a pandas Series is read by its labels too
        constraints = padded(constraints, columns, 0)
        if len(constraints) != len(names):
            raise ValueError(
                f"monotonic_cst has {len(constraints)} entries for {len(names)} columns."
            )
        constraints = dict(zip(names, constraints, strict=True))
    directions = {}
    for key, sign in constraints.items():
        column = columns[column_position(key, names, "monotonic_cst")]
        if sign not in (-1, 0, 1):
            raise ValueError(f"monotonic_cst must be -1, 0 or 1, but is {sign!r} for {key!r}.")
        if sign and column.kind == "nominal":
            raise ValueError(
                f"Column {column.name!r} cannot be monotone, as its categories have no order. "
                "Give it as numbers or as an ordered categorical, or with --ordinal in a command."
            )
        if sign:
            directions[column.name] = int(sign)
    return directions


def _whole_mask(selection: Any, columns: Sequence[Column]) -> Any:
    is_mask = np.ndim(selection) == 1 and np.asarray(selection).dtype == bool
    return padded(selection, columns, False) if is_mask else selection


def _forbidden_conditions(
    texts: Any, columns: Sequence[Column], flags: Collection[str]
) -> list[Condition]:
    forbidden: list[Condition] = []
    for text in () if texts is None else [texts] if isinstance(texts, str) else texts:
        conditions = parse_conditions(str(text), columns)
        if len(conditions) != 1:
            raise ValueError(
                f"Each of forbidden_conditions must be one condition, unlike {text!r}."
            )
        condition = by_threshold(conditions[0], flags)
        if condition.operator in ("==", "!=") and not condition.column.is_categorical:
            raise ValueError(
                f"Forbidding {text!r} would have no effect, as rules test this column with "
                "thresholds. Forbid a bound, or declare the column in categorical_features."
            )
        forbidden.append(condition)
    return forbidden
