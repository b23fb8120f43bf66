"""Docstring entries that several estimators share, written once."""

import inspect
import re
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T", bound=type)

_PLACEHOLDER = re.compile(r"^\{(\w+)\}$", re.MULTILINE)


def shared_docs(**entries: str) -> Callable[[T], T]:
    """A class decorator that puts each entry in place of the docstring's line ``{name}``."""

    def fill(cls: T) -> T:
        if cls.__doc__:  # `python -OO` strips docstrings
            text = inspect.cleandoc(cls.__doc__)
            cls.__doc__ = _PLACEHOLDER.sub(lambda line: inspect.cleandoc(entries[line[1]]), text)
        return cls

    return fill
