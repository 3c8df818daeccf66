"""The fields of a file that are newer than the installed schema, whose classes would skip them without a word."""

import struct
from collections.abc import Iterator
from functools import cache
from types import SimpleNamespace
from typing import Any

from irtool.formats.tflite.schema import is_table, schema

_VTABLE_HEADER = 4


def table_with_unknown_field(model: Any, data: Any) -> str | None:
    """The name of one, if there is any. `model` was unpacked from `data`."""
    seen = set[tuple[str, int]]()
    for name, position in _tables(model, schema.Model.GetRootAs(data)):
        vtable = position - struct.unpack_from("<i", data, position)[0]
        if (name, vtable) not in seen:
            seen.add((name, vtable))
            (size,) = struct.unpack_from("<H", data, vtable)
            if any(data[vtable + _VTABLE_HEADER + 2 * _field_count(name) : vtable + size]):
                return name
    return None


def _tables(table: Any, reader: Any) -> Iterator[tuple[str, int]]:
    """Each with its place in the file. For the member of a union, `reader` is a bare table."""
    is_bare = not hasattr(reader, "_tab")
    yield type(table).__name__[:-1], (reader if is_bare else reader._tab).Pos
    for field, value in () if is_bare else vars(table).items():
        if is_table(value):
            yield from _tables(value, getattr(reader, field[0].upper() + field[1:])())
        elif isinstance(value, list) and value and is_table(value[0]):
            member_at = getattr(reader, field[0].upper() + field[1:])
            for index, each in enumerate(value):
                yield from _tables(each, member_at(index))


@cache
def _field_count(name: str) -> int:
    """With the deprecated ones, which only the function that starts such a table tells."""
    counts: list[int] = []
    getattr(schema, f"{name}Start")(SimpleNamespace(StartObject=counts.append))
    return counts[0]
