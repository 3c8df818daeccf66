"""The schema's tables as attributes, and how one differs from another. This knows no field by name, so it loses none.

A difference pairs the file's value with the one that the exporter derives. It applies only while that is still derived,
so a changed op keeps no stale one.
"""

import zlib
from collections.abc import Container, Mapping
from functools import cache
from typing import Any

import irtool.lazy_numpy as np
from irtool.errors import Error
from irtool.formats.extras import Extras
from irtool.formats.tflite.schema import is_table, listed, schema, snake_case
from irtool.ir import DenseArray, DenseElements, FloatAttr, IntegerAttr, Speller, f32, i1, i64
from irtool.ir.attributes import from_bytes, to_bytes

_CLASS = "table"
_ABSENT = DenseArray(i64, ())


def differences(original: Any, derived: Any, without: Container[str] = ()) -> Extras:
    """The fields of one of the schema's tables that the exporter would write otherwise."""
    found: Extras = {}
    for field, theirs in vars(original).items():
        if field in without or (ours := getattr(derived, field)) is theirs:
            continue
        if is_table(theirs) and type(theirs) is type(ours):
            found[snake_case(field)] = differences(theirs, ours)
        elif not _same(theirs, ours):
            found[snake_case(field)] = (attribute_of(theirs), _summary(ours))
    return {field: difference for field, difference in found.items() if difference}


def restore(table: Any, extras: object) -> None:
    """The differences within a nested table hold together, or not at all."""
    for field, held, difference in _recorded(table, extras):
        if _applies(held, difference) and isinstance(difference, dict):
            restore(held, difference)
        elif _applies(held, difference):
            setattr(table, field, value_of(difference[0]))


def _recorded(table: Any, extras: object) -> list[tuple[str, Any, Any]]:
    if not extras or not isinstance(extras, Mapping):
        return []
    return [(field, held, extras[key]) for field, held in vars(table).items() if (key := snake_case(field)) in extras]


def _applies(held: Any, difference: object) -> bool:
    if isinstance(difference, dict):
        return is_table(held) and all(_applies(*each[1:]) for each in _recorded(held, difference))
    return isinstance(difference, tuple) and len(difference) == 2 and difference[1] == _summary(held)


def attribute_of(value: Any) -> Any:
    """A field's value, or a whole table."""
    match value:
        case bool():
            return value
        case int():
            return IntegerAttr(value)
        case float():
            return FloatAttr(value)
        case bytes():
            return from_bytes(value)
        case np.ndarray() if _is_data(value):
            return DenseElements.of(value)
        case list() if value and is_table(value[0]):
            return tuple(map(attribute_of, value))
    if is_table(value):
        defaults = _defaults(type(value).__name__)
        fields = {
            snake_case(key): attribute_of(each) for key, each in vars(value).items() if not _same(each, defaults[key])
        }
        return {_CLASS: type(value).__name__[:-1], **fields}
    values = tuple(listed(value))
    return DenseArray({float: f32, bool: i1}.get(type(values[0]), i64), values) if values else _ABSENT


def value_of(attribute: Any) -> Any:
    match attribute:
        case bool():
            return attribute
        case IntegerAttr() | FloatAttr():
            return attribute.value
        case str():
            return to_bytes(attribute)
        case DenseArray():
            return list(attribute.values) or None
        case DenseElements(array=array) if _is_data(array) and array.ndim == 1:
            return np.ascontiguousarray(array)
        case tuple():
            return list(map(value_of, attribute))
        case dict() if hasattr(schema, name := f"{attribute.get(_CLASS)}T"):
            table = getattr(schema, name)()
            if hasattr(table, "buffer"):
                table.buffer = None  # as in a linked table
            for field in [each for each in vars(table) if snake_case(each) in attribute]:
                setattr(table, field, value_of(attribute[snake_case(field)]))
            return table
    raise Error(f"a model has no field that could be {Speller().attribute(attribute)[:100]}")


def digest(data: Any) -> str:
    return f"{zlib.crc32(data):08x}"


def _summary(value: Any) -> Any:
    """Enough of a derived value to tell whether it has changed."""
    if isinstance(value, np.ndarray) and _is_data(value):
        return digest(value.data)
    attribute = attribute_of(value)
    return digest(Speller().attribute(attribute).encode()) if isinstance(attribute, dict | tuple) else attribute


def _same(a: Any, b: Any) -> bool:
    """An absent vector or string says the same as an empty one."""
    if is_table(a) or is_table(b):
        return type(a) is type(b) and all(map(_same, vars(a).values(), vars(b).values()))
    if isinstance(a, int | float) or isinstance(b, int | float):
        return bool(a == b)
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        return bool(np.array_equal(a, b))
    a, b = listed(a), listed(b)
    return len(a) == len(b) and all(map(_same, a, b)) if a and is_table(a[0]) else bool(a == b)


def _is_data(array: Any) -> bool:
    return bool(array.dtype == np.uint8 and array.size)


@cache
def _defaults(name: str) -> dict[str, Any]:
    return {field: None if field == "buffer" else value for field, value in vars(getattr(schema, name)()).items()}
