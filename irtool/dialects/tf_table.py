"""All that irtool takes from TensorFlow about its ops. tools/derive_tf_table writes tf_table.tsv.

The lines are sorted. Each has an op's name and then a JSON value for each column, which is decoded only when wanted.
"""

import json
from bisect import bisect_left
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Any


class Column(IntEnum):
    DEFINITION = 1
    """From the op registry: inputs, attributes, derived attributes and outputs as `REGISTER_OP` has them, and marks."""
    DIALECT = 2
    """From the MLIR dialect: operands, results, attributes, regions and traits."""
    SHAPES = 3
    """From watching shape inference: each result's shape, as far as it is fixed or an operand's."""


_decode = json.JSONDecoder().raw_decode  # half the cost of `loads`, for hundreds of ops at each start


@cache
def _lines() -> list[bytes]:
    return Path(__file__).with_suffix(".tsv").read_bytes().split(b"\n")[:-1]


def cell(op: str, column: Column) -> Any:
    """What `column` says of the op that TensorFlow calls `op`, or None."""
    lines, name = _lines(), op.encode(errors="replace")
    cells = lines[bisect_left(lines, name) % len(lines)].split(b"\t")
    return _decode(cells[column].decode())[0] if cells[0] == name else None


@cache
def ops_in(column: Column) -> list[str]:
    rows = (line.split(b"\t") for line in _lines())
    return [cells[0].decode() for cells in rows if not cells[column].startswith(b"null")]
