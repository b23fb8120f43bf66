"""Public names whose modules, and so their libraries, are imported on first use."""

import ast
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any


def lazy_names(package: str) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A package's ``__getattr__`` and ``__dir__``.

    Each name of its ``__all__`` comes from where it imports the name ``if TYPE_CHECKING``.
    """
    own = vars(sys.modules[package])

    @cache
    def homes() -> dict[str, Any]:
        nodes = ast.walk(ast.parse(Path(own["__file__"]).read_bytes()))
        imports = (node for node in nodes if isinstance(node, ast.ImportFrom))
        return {alias.name: node.module for node in imports for alias in node.names}

    def find(name: str) -> Any:
        if name not in own["__all__"]:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(homes()[name]), name)

    return find, lambda: sorted({*own, *own["__all__"]})
