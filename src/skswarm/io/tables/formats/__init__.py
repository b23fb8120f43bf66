"""A reader for each file format. It gives names and cells, which are not yet typed.

A reader is a module whose ``open_table(path, options, note, span)`` is a context manager that
yields a ``Source``. ``endings.format_of`` gives its name, by which ``multifile.parts`` imports it.
"""
