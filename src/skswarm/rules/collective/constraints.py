"""Keeping the local model from getting round an expert's constraints on the rules."""

from collections.abc import Sequence
from typing import Any

from skswarm.core.data.table import Column, Table
from skswarm.rules.constraints import Constraints
from skswarm.rules.derivation import derived_columns
from skswarm.rules.formats.derived import sources_of
from skswarm.rules.model.flags import flag_names


def free_columns(learner: Any, table: Table, link_columns: Sequence[Column]) -> list[str]:
    """The table's columns that no constraint touches. The local model's beliefs reach the rules,
    and would bring any other with them."""
    if not hasattr(learner, "forbidden_columns"):  # A published one has only monotone ones.
        holders = learner, getattr(learner, "graph", None)
        is_free = all(getattr(each, "monotonic_cst", None) is None for each in holders)
        return table.names if is_free else []
    columns = [*table.columns, *link_columns]
    columns += derived_columns(learner, columns)
    found = Constraints.from_parameters(learner, columns, flags=flag_names(table))
    if found.interactions is not None:  # A belief joins all of its columns.
        return []
    bound = [column for column in columns if column.name in found.monotone]
    bound += [column for pair in found.dominance for column in pair.columns]
    bound += [condition.column for condition in found.forbidden]
    taken = {each.name for column in bound for each in sources_of(column)}
    free = {column.name for column in found.usable} - taken
    return [name for name in table.names if name in free]
