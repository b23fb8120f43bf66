"""The base of every part and method: settings that are checked as they are given."""

from collections.abc import Mapping
from typing import ClassVar

from skswarm.core.parameters import Allowed, check_parameters, one_of

SWITCH = one_of(True, False)


class Settings:
    """A frozen dataclass whose fields are checked as it is made."""

    _allowed: ClassVar[Mapping[str, Allowed]] = {}

    def __post_init__(self) -> None:
        check_parameters(self, self._allowed)
