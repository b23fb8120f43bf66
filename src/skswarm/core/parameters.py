"""Checking an estimator's parameters, with messages that say what each one may be."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple


class Allowed(NamedTuple):
    description: str
    accepts: Callable[[Any], bool]


def whole(least: int, most: float = math.inf) -> Allowed:
    return Allowed(
        f"a whole number from {least}" + (f" to {most}" if most < math.inf else " up"),
        lambda v: isinstance(v, Integral) and not isinstance(v, bool) and least <= int(v) <= most,
    )


def number(above: float) -> Allowed:
    return Allowed(
        f"a number above {above}", lambda v: isinstance(v, Real) and above < float(v) < math.inf
    )


def between(low: float, high: float) -> Allowed:
    return Allowed(
        f"a number from {low:,} to {high:,}",
        lambda v: isinstance(v, Real) and low <= float(v) <= high,
    )


def one_of(*choices: Any) -> Allowed:
    return Allowed(" or ".join(map(repr, choices)), lambda v: any(v == c for c in choices))


def optional(allowed: Allowed) -> Allowed:
    return Allowed(f"{allowed.description}, or None", lambda v: v is None or allowed.accepts(v))


def of_type(description: str, *types: type) -> Allowed:
    return Allowed(description, lambda v: isinstance(v, types))


SHARE = Allowed("from 0 to 1", lambda v: isinstance(v, Real) and 0 <= float(v) <= 1)
PROPER_SHARE = Allowed("above 0 and below 1", lambda v: isinstance(v, Real) and 0 < float(v) < 1)
FROM_ZERO = Allowed(
    "a number from 0 up", lambda v: isinstance(v, Real) and 0 <= float(v) < math.inf
)

# One idea has one name, and one range, in every search.
SEARCH_PARAMETERS = {
    "n_ants": whole(1, 1024),
    "n_particles": whole(2, 10_000),
    "max_iter": whole(0),
    "max_time": optional(number(above=0)),
    "evaporation": SHARE,
    "callback": optional(Allowed("a function", callable)),
    "n_jobs": optional(
        Allowed("a whole number but 0", lambda v: isinstance(v, Integral) and v != 0)
    ),
}


def check_parameters(estimator: Any, allowed: Mapping[str, Allowed]) -> None:
    for name, (description, accepts) in allowed.items():
        if not accepts(value := getattr(estimator, name)):
            raise ValueError(f"{name} must be {description}, not {value!r}.")
