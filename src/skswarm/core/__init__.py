"""Tables and their columns, and the machinery that every learner shares."""

from typing import TYPE_CHECKING

from skswarm.core.lazy import lazy_names

if TYPE_CHECKING:
    from skswarm.core.data.frames import as_table
    from skswarm.core.data.table import Column, Table

__all__ = ["Column", "Table", "as_table"]

__getattr__, __dir__ = lazy_names(__name__)
