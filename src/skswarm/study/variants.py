"""Estimators that differ from one another in one thing."""

from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

from sklearn.base import BaseEstimator, clone

from skswarm.core.messages import suggestion
from skswarm.rules.parts.miner import Preset, RuleMiner
from skswarm.rules.parts.protocol import Parts

BASE = "base"


def vary(estimator: Any, /, **alternatives: Iterable[Any] | Mapping[str, Any]) -> dict[str, Any]:
    """An estimator, named "base", and a copy for each alternative with only that changed.

    A part that ``RuleMiner`` would choose to suit the others is held as the base has it, and is
    dropped only if another search has no use for it. A published learner is opened with
    ``to_miner`` when one of its parts is varied. Parts that do not fit are refused here.

    Parameters
    ----------
    estimator
        Any estimator.
    **alternatives : list or dict
        For a parameter or part, the values to try. The keys of a dict name them.

    Examples
    --------
    >>> from skswarm.rules import RuleMiner, parts
    >>> list(vary(RuleMiner(), quality=[parts.MEstimate(m=5)], min_samples_rule=[2, 30]))
    ['base', 'quality=MEstimate(m=5)', 'min_samples_rule=2', 'min_samples_rule=30']
    """
    base = clone(estimator)
    if isinstance(base, RuleMiner):
        base.set_params(**base._assembled()._asdict())
    methods = {BASE: base}
    for parameter, values in alternatives.items():
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise ValueError(f"{parameter} takes a list of alternatives, not {values!r}.")
        named = values if isinstance(values, Mapping) else _unique((spelled(v), v) for v in values)
        for name, value in named.items():
            methods[f"{parameter}={name}"] = _changed(base, parameter, value)
    return methods


def _changed(base: Any, parameter: str, value: Any) -> Any:
    known = base.get_params()
    if isinstance(base, Preset) and parameter not in known:
        base = vary(base.to_miner())[BASE]
        known |= base.get_params()
    if parameter not in known:
        raise ValueError(f"There is no parameter {parameter!r}. {suggestion(parameter, known)}")
    variant = clone(base).set_params(**{parameter: value})
    if isinstance(variant, RuleMiner) and parameter in Parts._fields:
        variant.set_params(**dict.fromkeys(getattr(value, "unused", ())))
    if hasattr(variant, "_check_parameters"):
        variant._check_parameters()
    return variant


def spelled(value: Any) -> str:
    """A value as it would be typed: a part has only the settings that are not its defaults."""
    if not is_dataclass(value) or isinstance(value, type | BaseEstimator):
        return getattr(value, "__name__", None) or " ".join(repr(value).split())
    changed = (
        f"{field.name}={spelled(setting)}"
        for field in fields(value)
        if repr(setting := getattr(value, field.name)) != repr(field.default)
    )
    return f"{type(value).__name__}({', '.join(changed)})"


def by_name(methods: Mapping[str, Any] | Iterable[Any]) -> dict[str, Any]:
    """Methods under the given names or, from a list, as they are spelled."""
    if isinstance(methods, Mapping):
        pairs = [(str(name), method) for name, method in methods.items()]
    elif isinstance(methods, list | tuple):
        pairs = [(m if isinstance(m, str) else spelled(m).removesuffix("()"), m) for m in methods]
    else:
        raise ValueError(f"methods must be a list or a dict, not {type(methods).__name__}.")
    if not pairs:
        raise ValueError("There are no methods to compare.")
    return _unique(pairs)


def _unique(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for name, value in pairs:
        if name in named:
            raise ValueError(f"Two methods are both called {name}. Name them in a dict.")
        named[name] = value
    return named
