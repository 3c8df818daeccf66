"""A model as text, in the style of flatc, for CHECK lines to test."""

from typing import Any

import irtool.lazy_numpy as np
from irtool.formats.tflite.schema import case_name, enumeration_of, listed, schema, snake_case
from irtool.ir import quote


def dump(table: Any, indent: str = "") -> str:
    """The fields of one of the schema's tables that differ from their defaults, and a builtin operator's version."""
    defaults, inner, lines = vars(type(table)()), indent + "  ", []
    for field, value in vars(table).items():
        is_stated = field == "version" and isinstance(table, schema.OperatorCodeT) and not table.customCode
        if is_stated or (value is not None and (defaults[field] is None or value != defaults[field])):
            enumeration = enumeration_of(table, field)
            lines.append(
                f"{inner}{snake_case(field)}: {case_name(enumeration, value) if enumeration else _value(value, inner)}"
            )
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


def _value(value: Any, indent: str) -> str:
    match value:
        case bytes():
            return quote(value)
        case bool() | int():
            return str(value).lower()
        case float():
            return np.format_float_positional(value, precision=6, trim="0")
        case list() | np.ndarray():
            return f"[ {', '.join(_value(each, indent) for each in listed(value))} ]"
    return dump(value, indent)
