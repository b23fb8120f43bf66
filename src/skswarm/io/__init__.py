"""Tables in; model files and Databionics files in and out."""

from typing import TYPE_CHECKING

from skswarm.core.lazy import lazy_names

if TYPE_CHECKING:
    from skswarm.io.model_file.document import load, loads, save
    from skswarm.io.tables.formats.databionics import read_cls, read_lrn
    from skswarm.io.tables.reading import ReadOptions, read_table
    from skswarm.io.tables.writing.databionics import write_cls, write_lrn

__all__ = [
    "ReadOptions",
    "load",
    "loads",
    "read_cls",
    "read_lrn",
    "read_table",
    "save",
    "write_cls",
    "write_lrn",
]

# A program that only loads a model is spared the table readers.
__getattr__, __dir__ = lazy_names(__name__)
