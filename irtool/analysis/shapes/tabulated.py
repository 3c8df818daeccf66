"""Shapes for the tf ops whose results have fixed sizes or their operands'. tools/derive_tf_shapes.py lists them.

A result is `*` if its rank is not known, or else a list of terms. A term is a size, `?`, `1:0` for axis 0 of
operand 1, or `1:` for all its axes.
"""

import json
from functools import cache
from pathlib import Path

from irtool.ir import Op
from irtool.semantics import Dims, Tensor
from irtool.symbolic import Dim, unknown


@cache
def _patterns() -> dict[str, list[str]]:
    table = json.loads(Path(__file__).with_name("tf_shapes.json").read_text(encoding="utf-8"))
    return {f"tf.{name}": patterns for name, patterns in table.items()}


def is_tabulated(op_name: str) -> bool:
    return op_name in _patterns()


def tabulated_results(op: Op, operands: list[Tensor]) -> list[Tensor]:
    """The first results of `op`, as far as the table has them."""
    pairs = zip(op.result_types, _patterns().get(op.op_name, ()), strict=False)
    return [Tensor(type.element, None if pattern == "*" else _shape(pattern, operands)) for type, pattern in pairs]


def _shape(pattern: str, operands: list[Tensor]) -> Dims | None:
    dims: list[Dim] = []
    for term in filter(None, pattern.split(",")):
        position, colon, axis = term.partition(":")
        if not colon:
            dims.append(unknown() if term == "?" else int(term))
            continue
        # Nothing has verified an op that the dialect lacks, so its operands may be too few.
        source = operands[int(position)].shape if -len(operands) <= int(position) < len(operands) else None
        if axis:
            dims.append(source[int(axis)] if source and -len(source) <= int(axis) < len(source) else unknown())
        elif source is None:
            return None
        else:
            dims += source
    return tuple(dims)
