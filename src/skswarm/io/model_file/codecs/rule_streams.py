"""The state of a stream of rules as plain data: its rows, its mistakes and its pheromone."""

import sys
from typing import Any

from skswarm.io.model_file.codecs.rule_models import decode_condition, encode_condition
from skswarm.io.model_file.document import StreamCodec
from skswarm.io.model_file.fields import Field
from skswarm.io.model_file.packed import (
    pack,
    pack_table,
    unpack_floats,
    unpack_integers,
    unpack_table,
)
from skswarm.rules.swarm.lists.colony.condition_pheromone import ConditionPheromone
from skswarm.rules.swarm.streams.memory import Memory
from skswarm.rules.swarm.streams.state import Stream

_COUNTERS = ("seed", "n_rows", "n_unsearched", "n_inherited", "n_drifts")


def _encode(model: Any) -> dict[str, Any]:
    stream = model._present_stream()
    memory = stream.memory
    return {
        **{name: getattr(stream, name) for name in _COUNTERS},
        **pack_table(memory.table),
        "labels": pack(memory.labels),
        "weights": pack(memory.weights),
        "mistakes": pack(stream.mistakes),
        "pheromone": [
            {"class": label, "on": encode_condition(condition), "level": level}
            for label, condition, level in stream.marks
        ],
    }


def _restore(model: Any, data: Field) -> None:
    classes = model.classes_
    labels = unpack_integers(data["labels"], (None,), 0, len(classes))
    weights = unpack_floats(data["weights"], labels.shape, sys.float_info.max)
    if (weights <= 0).any():
        raise ValueError(f"{data['weights'].path} must hold numbers above zero")
    table = unpack_table(data, len(labels), sys.float_info.max)
    columns = {column.name: column for column in table.columns}
    if [(c.name, c.kind) for c in table.columns] != [(c.name, c.kind) for c in model.columns_]:
        data["columns"].fail("the model's columns")
    levels = {name: set(column.categories) for name, column in columns.items()}
    marks = tuple(
        ConditionPheromone(
            m["class"].integer(), decode_condition(m["on"], columns, levels), m["level"].number()
        )
        for m in data["pheromone"]
    )
    if any(mark.label >= len(classes) or mark.level < 0 for mark in marks):
        data["pheromone"].fail("levels of zero or more, for the model's classes")
    stream = Stream(
        memory=Memory(table, classes, labels, weights),
        mistakes=unpack_integers(data["mistakes"], (None,), 0, 2).astype(bool),
        marks=marks,
        **{name: data[name].integer() for name in _COUNTERS},
    )
    model._adopt(stream)


RULE_STREAM = StreamCodec(_encode, _restore)
