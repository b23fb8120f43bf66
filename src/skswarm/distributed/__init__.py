"""Rows that stay where they are. It needs the extra ``[distributed]``, and imports it when used."""

from typing import TYPE_CHECKING

from skswarm.core.lazy import lazy_names

if TYPE_CHECKING:
    from skswarm.distributed.checkpoints import checkpoint
    from skswarm.distributed.files import Files

__all__ = ["Files", "checkpoint"]

__getattr__, __dir__ = lazy_names(__name__)
