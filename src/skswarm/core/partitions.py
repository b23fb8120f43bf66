"""The one way in which a learner reaches rows that are elsewhere: sums over their partitions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Any, Generic, TypeVar

Part = TypeVar("Part")
Other = TypeVar("Other")


class LayoutError(ValueError):
    """A complaint that names its files or partitions itself."""


class Partitions(ABC, Generic[Part]):
    """Functions that are passed in are pickled, and may be run again after a worker is lost."""

    @abstractmethod
    def map(self, step: Callable[[Part], Other]) -> "Partitions[Other]":
        """The partitions after a step, which runs again in each round."""

    @abstractmethod
    def held(self) -> "Partitions[Part]":
        """The same partitions, which the workers keep once a round has needed them."""

    @abstractmethod
    def total(self, statistic: Callable[[Part], Other]) -> Other:
        """One round: the sum of a statistic, in an order that no worker can change."""

    def release(self) -> None:
        """Let the workers forget what they hold."""


@dataclass(frozen=True)
class InMemory(Partitions[Part]):
    """A table in memory is one partition."""

    part: Part

    def map(self, step: Callable[[Part], Other]) -> "InMemory[Other]":
        return InMemory(step(self.part))

    def held(self) -> "InMemory[Part]":
        return self

    def total(self, statistic: Callable[[Part], Other]) -> Other:
        return statistic(self.part)


class PartitionedSource(ABC):
    """Files that workers read, which an estimator takes in place of a frame."""

    @abstractmethod
    def partitions(self) -> Partitions[tuple[str, Any]]:
        """Each partition's name for messages, and its ``Table``."""


def summed(values: Iterable[Any]) -> Any:
    """Plain tuples add entry by entry, lists are joined, and None adds nothing."""
    return reduce(_add, values, None)


def _add(one: Any, other: Any) -> Any:
    if one is None or other is None:
        return other if one is None else one
    if type(one) is tuple:
        return tuple(map(_add, one, other))
    return one + other
