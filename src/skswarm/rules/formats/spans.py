"""The limit on comparisons with ordered categories, which are short to write and long to run."""

from collections.abc import Iterable

from skswarm.core.data.validation import refuse_above
from skswarm.rules.model.conditions import Condition

MAX_SPANNED_LEVELS = 5_000_000


def spanned_levels(conditions: Iterable[Condition]) -> int:
    """Prediction, SQL and Python each turn ``size >= small`` into the set of its levels."""
    return sum(len(test.column.categories) for test in conditions if test.uses_order)


def check_spanned(n_levels: int) -> None:
    what = "ordered levels or more, counting a column's once for each comparison with it"
    refuse_above(n_levels, MAX_SPANNED_LEVELS, what, "Use numbers for so fine an order.")
