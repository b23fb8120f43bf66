"""Reading options of the form NAME=VALUE."""

import ast
import csv
import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from skswarm import rules
from skswarm.cli.shared.errors import blaming
from skswarm.core.data.table import Column
from skswarm.core.messages import listing, suggestion
from skswarm.io.model_file.parameters import part_named
from skswarm.io.tables import header
from skswarm.io.tables.columns.categories import integer_codes
from skswarm.rules import RuleList

_WORDS = {"true": True, "false": False, "none": None, "null": None}
_CALL = re.compile(r"[A-Z]\w*\(.*\)", re.DOTALL)
_DIRECTIONS = {"+1": 1, "1": 1, "increasing": 1, "-1": -1, "decreasing": -1}
# The command line shows the progress itself.
_RESERVED = ("callback", "verbose")
_GROUPING_COLUMNS = {"forbidden_interactions", "interaction_cst"}
_NAMING_COLUMNS = {
    *_GROUPING_COLUMNS,
    "categorical_features",
    "forbidden_columns",
    "forbidden_conditions",
    "monotonic_cst",
}


def parse_settings(
    items: Iterable[str], parameters: Collection[str], flag: str = "--set"
) -> dict[str, Any]:
    """An estimator's parameters. A value is a Python literal, a part, or else text."""
    known = [name for name in parameters if name not in _RESERVED]
    settings = {}
    for item in items:
        name, equals, text = map(str.strip, item.partition("="))
        if not equals:
            raise ValueError(f"{flag} takes NAME=VALUE, such as complexity=2, but got {item!r}.")
        name = name.replace("-", "_")
        if name not in known:
            raise ValueError(f"{flag}: there is no parameter {name!r}. {suggestion(name, known)}")
        try:
            settings[name] = ast.literal_eval(text)
        except (ValueError, SyntaxError, TypeError):
            settings[name] = _WORDS.get(text.lower(), text)
            if name not in _NAMING_COLUMNS and _CALL.fullmatch(text):
                with blaming(f"{flag} {name}"):
                    settings[name] = build(text, _part_or_learner)
    return settings


TYPED_NONE = object()  # a flag's value that sets None, where None itself means no flag


def set_by_flag(settings: dict[str, Any], flag: str, parameter: str, value: Any) -> None:
    """Add the value of a parameter's own flag, if it was given."""
    if value is None:
        return
    value = None if value is TYPED_NONE else value
    if parameter in settings and settings[parameter] != value:
        raise ValueError(f"--set {parameter} conflicts with {flag}.")
    settings[parameter] = value


def build(text: str, class_named: Callable[[str], Any]) -> Any:
    """An object, written as in Python. Only the classes that ``class_named`` finds are called."""

    def value(node: ast.expr) -> Any:
        if isinstance(node, ast.Tuple | ast.List):
            return (tuple if isinstance(node, ast.Tuple) else list)(map(value, node.elts))
        if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name)):
            try:
                return ast.literal_eval(node)
            except ValueError:
                raise ValueError(f"{ast.unparse(node)} is no value. Text needs quotes.") from None
        cls = class_named(node.func.id)
        return cls(*map(value, node.args), **{str(k.arg): value(k.value) for k in node.keywords})

    try:
        return value(ast.parse(text, mode="eval").body)
    except (SyntaxError, TypeError) as error:
        raise ValueError(f"Cannot make {text}: {error.args[0]}.") from None


def _part_or_learner(name: str) -> Any:
    learner = getattr(rules, name) if name in rules.__all__ else None
    if (cls := learner if hasattr(learner, "fit") else part_named(name)) is None:
        raise ValueError(f"There is no part or rule learner {name!r}.")
    return cls


def without_ignored(
    settings: dict[str, Any], ignored: Collection[str], kept: Collection[str]
) -> dict[str, Any]:
    """The settings, less what they say of ignored columns, which no rule can use anyway."""

    def applies(parameter: str, item: Any) -> bool:
        name = tested_column(item) if parameter == "forbidden_conditions" else item
        return not isinstance(name, str) or name in kept or not header.match([name], ignored)

    settings = dict(settings)
    for parameter in settings.keys() & _NAMING_COLUMNS:
        value = settings[parameter]
        if parameter in _GROUPING_COLUMNS:
            if isinstance(value, list | tuple):
                settings[parameter] = [
                    [c for c in g if applies(parameter, c)] if isinstance(g, list | tuple) else g
                    for g in value
                ]
        elif isinstance(value, dict):
            settings[parameter] = {k: v for k, v in value.items() if applies(parameter, k)}
        elif isinstance(value, list | tuple | set):
            settings[parameter] = [item for item in value if applies(parameter, item)]
        elif not applies(parameter, value):
            settings[parameter] = None
    return settings


def tested_column(condition: Any) -> str | None:
    try:
        return RuleList.parse(f"IF {condition} THEN a ELSE b").columns[0].name
    except (ValueError, IndexError):  # The learner reports it, in the user's own words.
        return None


@contextmanager
def trying_settings(items: Collection[str]) -> Iterator[None]:
    """--set can give a parameter a value of any type, which an estimator may trip over."""
    try:
        yield
    except TypeError as error:
        if not items:
            raise
        raise ValueError(
            f"--set: a value in {listing(items)} has the wrong type: {error}"
        ) from None


def described(given: dict[str, Any]) -> list[tuple[str, str]]:
    """Options as they are typed, each value with its flag."""
    return [
        (f"--{flag.replace('_', '-')}", "" if value is True else str(value))
        for flag, values in given.items()
        if flag != "labels"  # a reading option that only repeats --target or --label
        for value in (values if isinstance(values, list | tuple) else [values])
        if value is not None and value is not False
    ]


def parse_cost(item: str) -> tuple[str, float]:
    label, equals, text = item.rpartition("=")  # A label such as <=50K holds the sign too.
    try:
        cost = float(text)
    except ValueError:
        cost = math.nan
    if not equals or not 0 < cost < math.inf:
        raise ValueError(f"--cost takes LABEL=NUMBER, with a number above zero, but got {item!r}.")
    return label, cost


def parse_order(item: str) -> Column:
    name, _, text = item.partition("=")
    levels = _items(text)
    if len(levels) < 2 or len({*levels} - {""}) < len(levels):
        raise ValueError(
            f"--ordinal takes COLUMN=LOW,MIDDLE,HIGH, with each category once, but got {item!r}."
        )
    return Column(name.strip(), "ordinal", tuple(integer_codes(levels)))


def parse_edge(item: str, flag: str) -> tuple[str, str]:
    if len(ends := _items(item)) != 2 or not all(ends):
        raise ValueError(
            f"{flag} takes PARENT,CHILD, but got {item!r}. "
            "Put a name that holds a comma in double quotes."
        )
    return ends[0], ends[1]


def parse_group(item: str, flag: str, least: int) -> list[str]:
    if len(names := _items(item)) < least or not all(names):
        raise ValueError(
            f"{flag} takes {least} or more columns, with commas between them, but got {item!r}. "
            "Put a name that holds a comma in double quotes."
        )
    return names


def _items(text: str) -> list[str]:
    """The cells of one line of CSV."""
    line = " ".join(text.splitlines())
    return [item.strip() for item in next(csv.reader([line], skipinitialspace=True), [])]


def parse_direction(item: str) -> tuple[str, int]:
    name, equals, text = item.rpartition("=")
    direction = _DIRECTIONS.get(text.strip().lower())
    if not equals or direction is None:
        raise ValueError(
            f"--monotone takes COLUMN=+1 (increasing) or COLUMN=-1 (decreasing), but got {item!r}."
        )
    return name, direction
