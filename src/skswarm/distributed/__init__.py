"""Rows that stay where they are. It needs the extra ``[distributed]``."""

from skswarm.distributed.checkpoints import checkpoint
from skswarm.distributed.files import Files

__all__ = ["Files", "checkpoint"]
