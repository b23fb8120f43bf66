"""Partitions that any worker may hold. Tasks make them, so Dask remakes those that it loses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any

from skswarm.core.partitions import LayoutError, Other, Part, Partitions, summed
from skswarm.distributed.checkpoints import CheckpointStore
from skswarm.distributed.extra import import_dask
from skswarm.distributed.waiting import current_client, results

# Answers are summed on the workers, so many at a time, and only the total comes back.
_FAN_IN = 8

Step = Callable[[Any], Any]


@dataclass(frozen=True)
class _Store:
    """Partitions as Dask's delayed values."""

    names: Sequence[str]
    sources: Sequence[Any]
    steps: tuple[Step, ...] | None = None  # if given, their results are kept

    @cached_property
    def parts(self) -> Sequence[Any]:
        if self.steps is None:
            return self.sources
        return import_dask("dask").persist(*_tasks(self.names, self.sources, self.steps))


@dataclass(frozen=True)
class DaskPartitions(Partitions[Part]):
    store: _Store
    steps: tuple[Step, ...] = ()
    checkpoints: CheckpointStore = field(default_factory=CheckpointStore)

    @staticmethod
    def of(names: Sequence[str], delayed: Sequence[Any]) -> "DaskPartitions[Any]":
        return DaskPartitions(_Store(names, delayed))

    def map(self, step: Callable[[Part], Other]) -> "DaskPartitions[Other]":
        return DaskPartitions(self.store, (*self.steps, step), self.checkpoints)

    def held(self) -> "DaskPartitions[Part]":
        steps = (*(self.store.steps or ()), *self.steps)
        return replace(self, store=replace(self.store, steps=steps), steps=())

    def total(self, statistic: Callable[[Part], Other]) -> Other:
        steps = (*self.steps, statistic)
        return self.checkpoints.answer((self.store.steps, steps), lambda: self._round(steps))

    def release(self) -> None:
        vars(self.store).pop("parts", None)

    def _round(self, steps: tuple[Step, ...]) -> Any:
        delayed = import_dask("dask").delayed
        answers = _tasks(self.store.names, self.store.parts, steps)
        while len(answers) > 1:
            starts = range(0, len(answers), _FAN_IN)
            answers = [delayed(summed)(answers[start : start + _FAN_IN]) for start in starts]
        try:
            return _computed(answers[0])
        except (_PartitionError, LayoutError) as error:
            raise ValueError(str(error)) from None
        except ConnectionError:
            raise
        except Exception:
            self._name_the_unreadable()
            raise

    def _name_the_unreadable(self) -> None:
        """Dask's own readers fail before any step of ours could say where, so bisect."""
        delayed = import_dask("dask").delayed
        names, sources = self.store.names, self.store.sources

        def failure(start: int, stop: int) -> Exception | None:
            try:
                _computed(delayed(len)([delayed(type)(part) for part in sources[start:stop]]))
            except ConnectionError:
                raise
            except Exception as error:
                return error
            return None

        start, stop = 0, len(sources)
        while stop - start > 1:
            middle = (start + stop) // 2
            start, stop = (start, middle) if failure(start, middle) else (middle, stop)
        if error := failure(start, stop):
            raise ValueError(_naming(names[start], f"It cannot be read: {error}")) from error


class _PartitionError(Exception):
    """A step refused a partition, which the message names."""


def _tasks(names: Sequence[str], parts: Sequence[Any], steps: tuple[Step, ...]) -> list[Any]:
    delayed = import_dask("dask").delayed
    shared = delayed(_Shipment(steps))  # a task of its own, so that it is sent once
    return [delayed(_run)(name, shared, part) for name, part in zip(names, parts, strict=True)]


class _Shipment:
    """Hides steps from Dask, which would search them for tasks."""

    def __init__(self, steps: tuple[Step, ...]) -> None:
        self.steps = steps


def _run(name: str, shipment: _Shipment, part: Any) -> Any:
    try:
        return reduce(lambda value, step: step(value), shipment.steps, part)
    except (ValueError, TypeError, OSError) as error:
        raise _PartitionError(_naming(name, str(error))) from None


def _naming(name: str, message: str) -> str:
    # A file's name keeps its case.
    return message if name in message else f"{name.replace('partition ', 'Partition ')}: {message}"


def _computed(delayed: Any) -> Any:
    client = current_client()
    return results(client, [client.compute(delayed)])[0] if client else delayed.compute()
