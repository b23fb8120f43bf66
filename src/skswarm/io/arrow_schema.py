"""What Parquet has no type for: the units of durations, and which categories are ordered.

pandas, Polars and Arrow save a duration as an integer, and its unit in a copy of the Arrow schema.
DuckDB does not read that copy, a FlatBuffer laid out by Arrow's Message.fbs and Schema.fbs.
"""

import struct
from base64 import b64decode
from typing import NamedTuple

_MESSAGE_HEADER, _SCHEMA_FIELDS, _FIELD_TYPE_TAG, _FIELD_TYPE, _DURATION_UNIT = 2, 1, 2, 3, 0
_DICTIONARY, _IS_ORDERED = 4, 2
_DURATION_TAG = 18
_TICKS_PER_SECOND = {0: 1, 1: 10**3, 2: 10**6, 3: 10**9}
_DEFAULT_UNIT = 1
_CONTINUATION = b"\xff" * 4


class ArrowSchema(NamedTuple):
    ticks: dict[int, int]
    """The ticks in a second, for the position of each column of durations."""
    ordered: list[int]
    """The positions of ordered categories. Their order is in the data, which DuckDB decodes."""


def read_schema(encoded: bytes) -> ArrowSchema:
    schema = ArrowSchema({}, [])
    try:
        message = _Node(b64decode(encoded).removeprefix(_CONTINUATION)[4:], 0).target()
        fields = message.child(_MESSAGE_HEADER).child(_SCHEMA_FIELDS)
        for position in range(fields.read("<I")):
            field = fields.moved(4 + 4 * position).target()
            if field.scalar(_FIELD_TYPE_TAG, "<B", 0) == _DURATION_TAG:
                unit = field.child(_FIELD_TYPE).scalar(_DURATION_UNIT, "<h", _DEFAULT_UNIT)
                schema.ticks[position] = _TICKS_PER_SECOND[unit]
            if field.has(_DICTIONARY) and field.child(_DICTIONARY).scalar(_IS_ORDERED, "<B", 0):
                schema.ordered.append(position)
    except (struct.error, KeyError, ValueError):
        raise ValueError("The file's Arrow schema is damaged. Save the table again.") from None
    return schema


class _Node(NamedTuple):
    """A place in a FlatBuffer."""

    buffer: bytes
    at: int

    def read(self, layout: str) -> int:
        return int(struct.unpack_from(layout, self.buffer, self.at)[0])

    def moved(self, distance: int) -> "_Node":
        return _Node(self.buffer, self.at + distance)

    def target(self) -> "_Node":
        return self.moved(self.read("<I"))

    def child(self, slot: int) -> "_Node":
        return self.moved(self._offset(slot)).target()

    def has(self, slot: int) -> bool:
        return self._offset(slot) != 0

    def scalar(self, slot: int, layout: str, default: int) -> int:
        return self.moved(offset).read(layout) if (offset := self._offset(slot)) else default

    def _offset(self, slot: int) -> int:
        """Where a table keeps a member, or zero if it is left at its default."""
        vtable, entry = self.moved(-self.read("<i")), 4 + 2 * slot
        return vtable.moved(entry).read("<H") if entry < vtable.read("<H") else 0
