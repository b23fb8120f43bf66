"""Opening a saved model."""

from pathlib import Path
from typing import Any

from skswarm.io.model_file.document import load


def load_model(path: Path) -> Any:
    """The model in a file. Of a rule learner, only its rules are needed."""
    model = load(path)
    return getattr(model, "rules_", model)


def is_map(model: Any) -> bool:
    return hasattr(model, "atlas_")


def is_vector_model(model: Any) -> bool:
    return hasattr(model, "encoding_")


def is_associations(model: Any) -> bool:
    return hasattr(model, "of_baskets")


def is_network(model: Any) -> bool:
    return hasattr(model, "to_bif")
