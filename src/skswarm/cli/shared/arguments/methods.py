"""Finding the estimator that --method names."""

import re
from collections.abc import Mapping
from typing import Any

from skswarm.core.messages import suggestion
from skswarm.kinds import Kind


def find_method(typed: str, methods: Mapping[str, Kind | str]) -> str:
    """The method's own spelling. Its class's name finds it too, and case and hyphens are free."""
    known = {
        _folded(name): method
        for method, kind in methods.items()
        for name in (method, kind if isinstance(kind, str) else kind.name)
    }
    if (method := known.get(_folded(typed))) is None:
        hint = suggestion(typed, methods)
        hint = hint if hint.startswith("Did") else f"Choose from {', '.join(methods)}."
        raise ValueError(f"There is no method {typed!r}. {hint}")
    return method


def new_estimator(typed: str, methods: Mapping[str, Kind]) -> Any:
    return methods[find_method(typed, methods)].cls()


def _folded(name: str) -> str:
    return re.sub(r"[-_/\s]", "", name.lower().replace("+", "plus"))
