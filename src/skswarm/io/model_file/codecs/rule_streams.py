"""The state of a stream of rules: its rows, its mistakes and its pheromone."""

import sys
from typing import Any, Self

from msgspec import field

from skswarm.io.model_file.arrays import Packed
from skswarm.io.model_file.codecs.rules import ConditionRecord
from skswarm.io.model_file.columns import ColumnRecord, Columns, decode_table
from skswarm.io.model_file.records import Amount, Count, Record
from skswarm.rules.swarm.lists.colony.condition_pheromone import ConditionPheromone
from skswarm.rules.swarm.lists.streams.memory import Memory
from skswarm.rules.swarm.lists.streams.state import Stream


class _Pheromone(Record):
    label: Count = field(name="class")
    condition: ConditionRecord = field(name="on")
    level: Amount


class _Counters(Record):
    seed: Count
    n_rows: Count
    n_unsearched: Count
    n_inherited: Count
    n_drifts: Count


class RuleStream(_Counters):
    columns: tuple[ColumnRecord, ...]
    arrays: tuple[Packed, ...] = field(name="cells")
    labels: Packed
    weights: Packed
    mistakes: Packed
    pheromone: tuple[_Pheromone, ...]

    @classmethod
    def encode(cls, model: Any, /, **given: Any) -> Self:
        stream = model._present_stream()
        table, labels, weights = stream.memory.table, stream.memory.labels, stream.memory.weights
        return super().encode(
            stream, columns=table.columns, arrays=table.arrays, labels=labels, weights=weights
        )

    def restore(self, model: Any) -> None:
        classes, columns = model.classes_, Columns(self.columns)
        labels = self.labels.integers((None,), 0, len(classes))
        weights = self.weights.floats(labels.shape, sys.float_info.max)
        if (weights <= 0).any():
            raise ValueError(f"{self.weights.place()} must hold numbers above zero")
        table = decode_table(self, len(labels), sys.float_info.max, model.columns_)
        if any(each.label >= len(classes) for each in self.pheromone):
            self.fail("pheromone", "for the model's classes")
        stream = Stream(
            memory=Memory(table, classes, labels, weights),
            mistakes=self.mistakes.integers((None,), 0, 2).astype(bool),
            pheromone=tuple(
                ConditionPheromone(each.label, each.condition.decode(columns), each.level)
                for each in self.pheromone
            ),
            **{name: getattr(self, name) for name in _Counters.__struct_fields__},
        )
        model._adopt(stream)
