"""Bringing the data of an older model file up to the present format."""

from typing import Any


def migrate(document: dict[str, Any], version: int) -> None:
    """Change a document of that version in place. Any damage is left for the codecs to name."""
    for step in _STEPS[version - 1 :]:
        step(document)


def _store_predictions(data: Any) -> None:
    """In version 1 a rule predicted its most probable class, and of equals the first."""
    if isinstance(data, dict):
        shares = data.get("probabilities")
        if isinstance(shares, list) and shares and all(type(s) in (int, float) for s in shares):
            data["prediction"] = shares.index(max(shares))
        data = list(data.values())
    if isinstance(data, list):
        for item in data:
            _store_predictions(item)


_STEPS = (_store_predictions,)  # from version 1 to 2, and so on
