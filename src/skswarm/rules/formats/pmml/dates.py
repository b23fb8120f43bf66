"""Functions, written in PMML, that read a date's text as seconds since 1970 in UTC.

A field of PMML's own date types would be shorter, but pypmml takes every such cell for missing.
"""

from xml.etree.ElementTree import Element

from skswarm.core.data.table import SECONDS_PER_DAY
from skswarm.rules.formats.pmml.elements import apply, constant, element, number_field

SECONDS = "secondsSince1970"

_ISO = (
    r"^\s*(\d{4})-(\d\d)-(\d\d)(?:(?:T| )(\d\d):(\d\d)(?::(\d\d(?:\.\d+)?))?)?"
    r"(?:Z|(\+|-)(\d\d):?(\d\d)?)?\s*$"
)
_DAYS_BEFORE_1970 = 719_469  # by the count of `_days`


def date_functions() -> list[Element]:
    # pypmml hands a pandas frame's dates on as milliseconds.
    milliseconds = apply("/", apply("asNumber", "text"), 1000)
    either = apply("if", apply("matches", "text", constant(_ISO)), _iso_seconds(), milliseconds)
    part = apply("replace", "text", constant(_ISO), "groups")
    return [
        _function("asNumber", element("FieldRef", field="text"), text="string"),
        _function("isoPart", part, text="string", groups="string"),
        _function("daysToMonth", _days(), months="double"),
        _function(SECONDS, either, text="string"),
    ]


def _function(name: str, body: Element, **types: str) -> Element:
    parameters = (element("ParameterField", name=key, dataType=kind) for key, kind in types.items())
    return number_field("DefineFunction", name, *parameters, body)


def _days() -> Element:
    """Days up to a month, which is counted from March of year 0, so that leap days come last."""

    def periods(years: int) -> Element:
        return apply("floor", apply("/", "months", 12 * years))

    month = apply("-", "months", apply("*", 12, periods(1)))
    within_year = apply("floor", apply("/", apply("+", apply("*", 153, month), 2), 5))
    spans = {1: 365, 4: 1, 100: -1, 400: 1}
    whole_years = (apply("*", days, periods(years)) for years, days in spans.items())
    return apply("sum", -_DAYS_BEFORE_1970, *whole_years, within_year)


def _iso_seconds() -> Element:
    def part(groups: str, times: float) -> Element:
        return apply("*", apply("isoPart", "text", constant(groups)), times)

    months = apply("sum", part("$1", 12), part("$2", 1), -3)
    # A leading zero makes a number of a group that is absent.
    whole = apply(
        "sum",
        apply("*", apply("daysToMonth", months), SECONDS_PER_DAY),
        part("$3", SECONDS_PER_DAY),
        part("0$4", 3600),
        part("0$5", 60),
        part(r"$7\0$8", -3600),
        part(r"$7\0$9", -60),
    )
    # Whole microseconds are exact, so the one division rounds as Python's does.
    microseconds = apply("+", apply("*", whole, 1e6), apply("rint", part("0$6", 1e6)))
    return apply("/", microseconds, 1e6)
