"""Finding the columns that no model should learn from."""

import re

import numpy as np

from skswarm.core.data.table import Table
from skswarm.evaluation.times import name_words, named_as_time

# In fewer rows than this, any column may be distinct or consecutive by chance.
FEWEST_ROWS = 10
NEARLY_ALL = 0.9
# A run this long is no list of ages or years, wherever it starts.
LONG_RUN = 500
# The smallest values are enough to tell a numbering, and they add up over partitions.
N_LOWEST = 4096
# A measurement with so many pairs of neighbours has no tie about once in 20,000 tables.
_FEWEST_NEIGHBOURS = 20
# It has one tie or more for every two such pairs. A numbering may list a few rows twice.
_NEIGHBOURS_PER_TIE = 10
# With more values than this, a named identifier is no category, however often each repeats.
_MOST_CODES = 50
# A run that starts here or later is no list of ages or years either.
_PAST_YEARS = 2100

EMPTY = "every value is missing"
CONSTANT = "every row has the same value"
DISTINCT = "nearly every row has its own value, like an identifier"
COUNTING = "it counts the rows"
NAMED = "its name and its distinct whole numbers mark an identifier"
NUMBERING = "its whole numbers lie close together and yet do not repeat, like an identifier"
IDENTIFIERS = DISTINCT, COUNTING, NAMED, NUMBERING

# "Number" and "index" alone prove nothing: Reynolds number, price index.
_THING = (
    "(account|application|case|claim|client|code|contract|customer|employee|invoice|item|loan"
    "|member|order|passenger|patient|phone|policy|product|record|ref|reference|row|sample|serial"
    "|student|subject|ticket|transaction|user)"
)
_IDENTIFIER_NAME = re.compile(
    rf"(^| )(id|identifier|uid|key)( |$)|(^| ){_THING} ?(id|no|nr|num|number)$"
    # Initials before "id", as in pid and custid, but no word such as paid, bid or lipid.
    r"|(^| )(?!(b|gr|k|l|m|r|sk|sl)id)([b-df-hj-np-tv-z]{1,4}|[eiu]|uu|gu|cust|emp|pat|u?subj)id$"
    r"|^(|index|idx|mrn|no|nr|row|rownames|serial|ssn|unnamed 0)$"
)


def unusable_columns(table: Table, counts: np.ndarray | None = None) -> dict[str, str]:
    """The identifiers, constants and empty columns, each with the reason."""
    return {name: reason for name in table.names if (reason := _reason(table, name, counts))}


def _reason(table: Table, name: str, counts: np.ndarray | None) -> str | None:
    column, cells = table.column(name)
    present = cells[~table.missing(name)]
    if not len(present):
        return EMPTY
    if present.min() == present.max():
        # One value beside blanks is a tick box, and "is missing" can use it.
        return CONSTANT if len(present) == len(cells) else None
    if len(present) < FEWEST_ROWS:
        return None
    n_present = len(present) if counts is None else counts[~table.missing(name)].sum()
    if column.kind == "nominal":
        return DISTINCT if len(np.unique(present)) >= NEARLY_ALL * n_present else None
    if column.kind != "numeric" or (present % 1).any():
        return None
    if _counts_rows(present):
        return COUNTING
    ordered = np.sort(present)
    n_distinct = 1 + int(np.count_nonzero(np.diff(ordered)))
    reason = identifier_reason(name, ordered[:N_LOWEST], len(present), n_distinct)
    # A table of counts lists each value once by design.
    return None if reason == NUMBERING and n_distinct < NEARLY_ALL * n_present else reason


def identifier_reason(
    name: str, lowest: np.ndarray, n_present: float, n_distinct: float
) -> str | None:
    """Why a column of whole numbers is an identifier. ``lowest`` ascend, with their repeats."""
    is_distinct = n_distinct >= NEARLY_ALL * n_present
    if named_as_identifier(name) and (is_distinct or n_distinct > _MOST_CODES):
        return NAMED
    return NUMBERING if is_distinct and not named_as_time(name) and _is_numbering(lowest) else None


def _is_numbering(lowest: np.ndarray) -> bool:
    """Measurements that often differ by one are often equal too. Numbers handed out are not."""
    steps = np.diff(lowest)
    n_neighbours, n_ties = int((steps == 1).sum()), int((steps == 0).sum())
    if n_neighbours < _FEWEST_NEIGHBOURS + _NEIGHBOURS_PER_TIE * n_ties:
        return False
    is_run = n_neighbours >= NEARLY_ALL * len(steps)
    return not is_run or lowest[0] in (0, 1) or lowest[0] >= _PAST_YEARS or len(lowest) >= LONG_RUN


def _counts_rows(values: np.ndarray) -> bool:
    return (values[0] in (0, 1) or len(values) >= LONG_RUN) and bool((np.diff(values) == 1).all())


def named_as_identifier(name: str) -> bool:
    return bool(_IDENTIFIER_NAME.search(name_words(name)))
