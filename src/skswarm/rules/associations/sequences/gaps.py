"""How far apart the events of a rule may be."""

import re
from dataclasses import dataclass
from datetime import timedelta
from numbers import Real
from typing import Any, Literal

import numpy as np

from skswarm.core.data.table import SECONDS_PER_DAY

# What a log's times are: seconds between dates, plain numbers, or positions in a list.
Clock = Literal["date", "number", "position"]

_SECONDS = {"week": 7 * SECONDS_PER_DAY, "day": SECONDS_PER_DAY, "hour": 3600}
_SECONDS |= {"minute": 60, "second": 1}
# A lone m is left out: it could be minutes or months.
_SHORT = {"w": "week", "d": "day", "h": "hour", "hr": "hour", "min": "minute", "sec": "second"}
_DURATION = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*([a-z]*)\s*", re.A)


@dataclass(frozen=True)
class Gaps:
    """Limits from each event of a rule to the next. Between dates, they are in seconds."""

    clock: Clock
    min_gap: float | None = None
    max_gap: float | None = None
    max_steps: int | None = None

    @staticmethod
    def of(clock: Clock, min_gap: Any, max_gap: Any, max_steps: int | None) -> "Gaps":
        least, most = _amount("min_gap", min_gap, clock), _amount("max_gap", max_gap, clock)
        if most is not None and (most == 0 or most < (least or 0)):
            raise ValueError(f"max_gap must be above 0 and at least min_gap, not {max_gap!r}.")
        return Gaps(clock, least or None, most, None if max_steps is None else int(max_steps))

    @property
    def is_bounded(self) -> bool:
        return self.max_gap is not None or self.max_steps is not None

    def __str__(self) -> str:
        limits = [f"at least {self._spelled(self.min_gap)}"] if self.min_gap else []
        limits += [f"at most {self._spelled(self.max_gap)}"] if self.max_gap else []
        limits += [f"at most {_counted(self.max_steps, 'step')}"] if self.max_steps else []
        return f"{' and '.join(limits) or 'any time'} after the one before"

    def _spelled(self, gap: float) -> str:
        if self.clock != "date":
            return _counted(gap, "step" if self.clock == "position" else "time unit")
        unit = next((unit for unit, size in _SECONDS.items() if gap % size == 0), "second")
        return _counted(gap / _SECONDS[unit], unit)


def _counted(number: float, unit: str) -> str:
    return f"{number:,.12g} {unit}{'s' * (number != 1)}"


def _amount(name: str, given: Any, clock: Clock) -> float | None:
    if given is None:
        return None
    amount, has_unit = np.nan, True
    if isinstance(given, timedelta | np.timedelta64):
        amount = float(np.timedelta64(given) / np.timedelta64(1, "s"))
    elif isinstance(given, Real):
        amount, has_unit = float(given), False
    elif match := _DURATION.fullmatch(str(given).lower()):
        unit = match[2].removesuffix("s") or "second"
        size = _SECONDS.get(_SHORT.get(unit, unit), np.nan)
        amount, has_unit = float(match[1]) * size, bool(match[2])
    if not 0 <= amount < np.inf:
        raise ValueError(
            f"{name} must be a number from 0 up, or a duration such as 90s, 30min, 12h, 1d or 2w, "
            f"not {given!r}."
        )
    if amount and clock == "date" and not has_unit:
        raise ValueError(
            f"The times are dates, so {name} needs a unit, as in {amount:g}s, {amount:g}min, "
            f"{amount:g}h or {amount:g}d."
        )
    if has_unit and clock != "date":
        reason = (
            "The times are plain numbers, so {} must be a number in their unit"
            if clock == "number"
            else "No column of times is named, so {} must be a number of steps"
        )
        raise ValueError(f"{reason.format(name)}, not {given!r}.")
    return amount
