"""The phrases that printouts, reports and notes share."""

from inspect import signature
from math import floor, log10
from typing import Any, SupportsInt


def count(number: SupportsInt, noun: str) -> str:
    return f"{int(number):,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    """One decimal, but never rounded to none or all."""
    if 0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 - 1e-12 else f"{share:.1%}"


def fine_percent(share: float) -> str:
    """As ``percent``, with two digits of a rate below 1%."""
    if not 0 < share < 0.00995:
        return percent(share)
    return "0.0%" if share < 1e-12 else f"{share:.{-1 - floor(log10(share))}%}"


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def one_line(name: str) -> str:
    """A name for a picture. A control character has no glyph, and would spoil an SVG file."""
    return " ".join("".join(c if c.isprintable() else " " for c in name).split())


def parameter_lines(model: Any) -> list[tuple[str, str]]:
    """An estimator's class, and the parameters that are not its defaults."""
    lines = [("class", type(model).__name__)]
    if hasattr(model, "get_params"):
        defaults = signature(type(model)).parameters
        for name, value in model.get_params(deep=False).items():
            if name != "callback" and repr(value) != repr(defaults[name].default):
                lines.append((name, shortened(repr(value), 300)))
    return lines


def amount(weight: float) -> str:
    """A weighted number of rows."""
    return f"{weight:,.0f}" if weight >= 100 else f"{weight:.3g}"
