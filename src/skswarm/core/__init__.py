"""Tables and their columns, and the machinery that every learner shares."""

from skswarm.core.data.frames import as_table
from skswarm.core.data.table import Column, Table

__all__ = ["Column", "Table", "as_table"]
