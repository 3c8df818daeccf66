"""Shapes for the tf ops whose results have fixed sizes or their operands', from the table of tf ops.

A result is `*` if its rank is not known, or else a list of terms. A term is a size, `?`, `1:0` for axis 0 of
operand 1, or `1:` for all its axes.
"""

from functools import cache

from irtool.dialects.tf_table import Column, cell
from irtool.ir import Op
from irtool.semantics import Dims, Tensor
from irtool.symbolic import Dim, unknown


@cache
def _patterns(op_name: str) -> list[str]:
    dialect, _, name = op_name.partition(".")
    return (dialect == "tf" and cell(name, Column.SHAPES)) or []


def is_tabulated(op_name: str) -> bool:
    return bool(_patterns(op_name))


def tabulated_results(op: Op, operands: list[Tensor]) -> list[Tensor]:
    """The first results of `op`, as far as the table has them."""
    pairs = zip(op.result_types, _patterns(op.op_name), strict=False)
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
