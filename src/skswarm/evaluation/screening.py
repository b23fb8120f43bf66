"""Finding the columns that no model should learn from."""

import re
from dataclasses import dataclass

import numpy as np

from skswarm.core.data.hashing import value_hashes
from skswarm.core.data.table import Column, Table
from skswarm.evaluation.times import name_words, named_as_time

# In fewer rows than this, any column may be distinct or consecutive by chance.
FEWEST_ROWS = 10
NEARLY_ALL = 0.9
# A run this long is no list of ages or years, wherever it starts.
LONG_RUN = 500
# The smallest values are enough to tell a numbering, and they add up over partitions.
N_LOWEST = 4096
# The smallest hashes of the values tell how many are distinct, to within about 2%.
_N_HASHES = 4096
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
    reasons = {name: Profile.of(*table.column(name), counts).reason(name) for name in table.names}
    return {name: reason for name, reason in reasons.items() if reason}


@dataclass(frozen=True)
class Profile:
    """What screening needs to know of a column. With ``hashes``, it adds up over partitions."""

    n_rows: int
    n_present: int
    count: float  # the rows that the present cells stand for
    n_distinct: float  # of fractions and dates, it tells only one from several
    hashes: np.ndarray
    is_nominal: bool
    lowest: np.ndarray | None  # the smallest values, with their repeats, if all are whole numbers
    n_runs: float  # one for each partition, or infinity if one does not rise by 1 on every row

    @staticmethod
    def of(
        column: Column, cells: np.ndarray, counts: np.ndarray | None = None, hashed: bool = False
    ) -> "Profile":
        known = cells >= 0 if column.is_categorical else ~np.isnan(cells)
        present, is_nominal = cells[known], column.kind == "nominal"
        is_whole = not len(present) or (column.kind == "numeric" and not (present % 1).any())
        ordered = np.sort(present if is_whole or is_nominal else [present.min(), present.max()])
        distinct = np.r_[ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]]
        return Profile(
            len(cells),
            len(present),
            len(present) if counts is None else counts[known].sum(),
            len(distinct),
            np.sort(value_hashes(column, distinct))[:_N_HASHES] if hashed else np.zeros(0),
            is_nominal,
            ordered[:N_LOWEST] if is_whole else None,
            min(1, len(present)) if is_whole and (np.diff(present) == 1).all() else np.inf,
        )

    def __add__(self, other: "Profile") -> "Profile":
        lowest = None
        if self.lowest is not None and other.lowest is not None:
            lowest = np.sort(np.r_[self.lowest, other.lowest])[:N_LOWEST]
        hashes = np.union1d(self.hashes, other.hashes)[:_N_HASHES]
        is_exact = len(hashes) < _N_HASHES
        return Profile(
            self.n_rows + other.n_rows,
            self.n_present + other.n_present,
            self.count + other.count,
            len(hashes) if is_exact else (_N_HASHES - 1) * 2.0**64 / float(hashes[-1]),
            hashes,
            self.is_nominal or other.is_nominal,
            lowest,
            self.n_runs + other.n_runs,
        )

    def reason(self, name: str) -> str | None:
        """Why no model should learn from the column."""
        if not self.n_present:
            return EMPTY
        if self.n_distinct == 1:
            # One value beside blanks is a tick box, and "is missing" can use it.
            return CONSTANT if self.n_present == self.n_rows else None
        if self.n_present < FEWEST_ROWS:
            return None
        # A table of counts lists each value once by design.
        is_once_a_row = self.n_distinct >= NEARLY_ALL * self.count
        if self.is_nominal:
            return DISTINCT if is_once_a_row else None
        if self.lowest is None:
            return None
        if self.n_present / self.n_runs >= (FEWEST_ROWS if self.lowest[0] in (0, 1) else LONG_RUN):
            return COUNTING
        is_distinct = self.n_distinct >= NEARLY_ALL * self.n_present
        if named_as_identifier(name) and (is_distinct or self.n_distinct > _MOST_CODES):
            return NAMED
        may_number = is_distinct and is_once_a_row and not named_as_time(name)
        return NUMBERING if may_number and _is_numbering(self.lowest) else None


def _is_numbering(lowest: np.ndarray) -> bool:
    """Measurements that often differ by one are often equal too. Numbers handed out are not."""
    steps = np.diff(lowest)
    n_neighbours, n_ties = int((steps == 1).sum()), int((steps == 0).sum())
    if n_neighbours < _FEWEST_NEIGHBOURS + _NEIGHBOURS_PER_TIE * n_ties:
        return False
    is_run = n_neighbours >= NEARLY_ALL * len(steps)
    return not is_run or lowest[0] in (0, 1) or lowest[0] >= _PAST_YEARS or len(lowest) >= LONG_RUN


def named_as_identifier(name: str) -> bool:
    return bool(_IDENTIFIER_NAME.search(name_words(name)))
