"""What a fit on a Dask frame costs, with all of its tasks run in this process."""

import pickle
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from unittest import mock

import dask

from skswarm.distributed.rounds import DaskPartitions


@dataclass
class Cost:
    seconds: float = 0.0
    sizes: list[int] = field(default_factory=list)  # of each round's question and answer

    def __str__(self) -> str:
        spent = f"{self.seconds:.1f} CPU seconds"
        if not self.sizes:
            return spent
        most, total = max(self.sizes) / 1e6, sum(self.sizes) / 1e6
        return f"{spent}, {len(self.sizes)} rounds, at most {most:.1f} MB, {total:.1f} MB in all"


@contextmanager
def measured_rounds() -> Iterator[Cost]:
    cost, ask, started = Cost(), DaskPartitions._round, time.process_time()

    def weighed(partitions: DaskPartitions, steps: tuple) -> Any:
        answer = ask(partitions, steps)
        cost.sizes.append(len(pickle.dumps((steps, answer))))
        return answer

    with (
        mock.patch.object(DaskPartitions, "_round", weighed),
        dask.config.set(scheduler="synchronous"),
    ):
        yield cost
    cost.seconds = time.process_time() - started
