"""Which of the models of one fit is wanted."""

from dataclasses import dataclass
from typing import Any

from skswarm.rules.model.path import at_size


@dataclass(frozen=True)
class Choice:
    """The learner's own, unless an alternative's number, from 1, or a largest size is given."""

    alternative: int | None = None
    size: int | None = None

    def of(self, fitted: Any) -> Any:
        """A fit on part of the rows may have fewer alternatives, and then gives its last."""
        if self.size is not None:
            return at_size(fitted.rules_path_, self.size)
        if self.alternative is not None:
            return [fitted.rules_, *fitted.alternatives_[: self.alternative]][-1]
        return getattr(fitted, "rules_", fitted)


OWN = Choice()
