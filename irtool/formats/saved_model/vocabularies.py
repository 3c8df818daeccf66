"""The text files that fill lookup tables, with one entry on each line."""

from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import tf_type
from irtool.ir import DenseElements, FloatType, Type
from irtool.ir.attributes import to_bytes

_LINE_NUMBER, _WHOLE_LINE = -1, -2


def read_vocabulary(text: bytes, op: Any, key: Type, value: Type) -> tuple[DenseElements, DenseElements]:
    """The keys and values that a tf.InitializeTableFromTextFileV2 reads. Raises ValueError where it would fail."""
    lines = text.replace(b"\r", b"").removesuffix(b"\n").split(b"\n") if text else []
    if len(lines) < op.vocab_size:
        raise ValueError(f"the table needs {op.vocab_size} lines, but there are {len(lines)}")
    lines = lines if op.vocab_size < 0 else lines[: op.vocab_size]
    if b"" in lines:
        raise ValueError(f"line {lines.index(b'') + 1} is empty")
    return _column(lines, op, op.key_index, key), _column(lines, op, op.value_index, value)


def _column(lines: list[bytes], op: Any, index: int, element: Type) -> DenseElements:
    if index == _LINE_NUMBER:
        return DenseElements.of(np.arange(len(lines)) + op.offset, element)
    parse = bytes if element is tf_type.string else float if isinstance(element, FloatType) else int
    offset = op.offset if parse is int else None
    column, delimiter = np.empty(len(lines), element.dtype), to_bytes(op.delimiter)
    for number, line in enumerate(lines):
        try:
            field: Any = parse(line if index == _WHOLE_LINE else line.split(delimiter)[index])
            column[number] = field + offset if offset else field
        except (IndexError, ValueError, OverflowError):
            raise ValueError(f"line {number + 1} has no {element} where the table reads one") from None
    return DenseElements.of(column, element)
