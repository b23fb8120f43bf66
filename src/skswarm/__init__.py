"""Data mining by swarm intelligence."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skswarm.io.model_file.document import load, save

__version__ = "0.2.0"
__all__ = ["load", "save"]


def __getattr__(name: str) -> Any:
    # Importing on first use keeps `import skswarm`, and so `skswarm --help`, instant.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from skswarm.io.model_file import document as model_file

    return getattr(model_file, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
