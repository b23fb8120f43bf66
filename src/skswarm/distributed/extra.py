"""Importing Dask, which only the extra ``[distributed]`` installs."""

from importlib import import_module
from types import ModuleType


def import_dask(module: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise ImportError(
            "Working across partitions needs Dask. In a clone of scikit-swarm, run: "
            'pip install ".[distributed]"'
        ) from None
