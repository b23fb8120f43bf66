"""pandas' periods, which a file holds as counts from 1970, in the text that pandas gives them."""

import numpy as np

_WEEKDAYS = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"]
_LAST_SUNDAY_OF_1969 = np.datetime64("1969-12-28")
# NumPy's unit for each of pandas' frequencies, in today's spelling and in that before pandas 2.2.
_UNITS = {"M": "M", "D": "D", "Y": "Y", "A": "Y", "h": "h", "H": "h", "min": "m", "T": "m"}
_UNITS |= {"s": "s", "S": "s", "ms": "ms", "L": "ms", "us": "us", "U": "us", "ns": "ns", "N": "ns"}


def period_text(count: int, frequency: str) -> str:
    unit, _, anchor = frequency.lstrip("0123456789").partition("-")
    if unit == "Q":
        return f"{1970 + count // 4}Q{count % 4 + 1}"
    if unit == "W":
        end = _LAST_SUNDAY_OF_1969 + np.timedelta64(7 * count + _WEEKDAYS.index(anchor), "D")
        return f"{end - np.timedelta64(6, 'D')}/{end}"
    if unit == "B":  # 1 January 1970 was a Thursday.
        return str(np.busday_offset(np.datetime64("1970-01-01"), count))
    if unit not in _UNITS:
        raise ValueError(f"Periods of the frequency {frequency!r} are unknown. Save them as text.")
    text = str(np.datetime64(count, _UNITS[unit])).replace("T", " ")  # type: ignore[call-overload]
    return f"{text}:00" if _UNITS[unit] == "h" else text
