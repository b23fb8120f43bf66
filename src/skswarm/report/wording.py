"""The phrases that printouts, reports and notes share."""

from typing import SupportsInt


def count(number: SupportsInt, noun: str) -> str:
    return f"{int(number):,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    """One decimal, but never rounded to none or all."""
    if 0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 - 1e-12 else f"{share:.1%}"


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def one_line(name: str) -> str:
    """A name for a picture. A control character has no glyph, and would spoil an SVG file."""
    return " ".join("".join(c if c.isprintable() else " " for c in name).split())


def amount(weight: float) -> str:
    """A weighted number of rows."""
    return f"{weight:,.0f}" if weight >= 100 else f"{weight:.3g}"
