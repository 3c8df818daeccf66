"""Undoes what PyTorch puts around a product, since its own take only matrices or stacks of them."""

import irtool.lazy_numpy as np
from irtool.dialects import hlo
from irtool.ir import DenseElements, Value, replace
from irtool.rewrite import rule
from irtool.rules.build.hlo import reshape
from irtool.rules.hlo.query import has_quantized, uniform
from irtool.rules.query import is_float

_PLAIN = hlo.DotDimensions((), (), (1,), (0,))
_BATCHED = hlo.DotDimensions((0,), (0,), (2,), (1,))
_Move = hlo.Transpose | hlo.Reshape | hlo.BroadcastInDim


def _leading_axes(x: Value, kept: int) -> tuple[int, ...] | None:
    """The axes that `x` merges into its first, if it is a reshape that leaves `kept` axes after them alone."""
    if (
        not isinstance(x, hlo.Reshape)
        or not (before := x.operand.type.static_shape)
        or not (after := x.type.static_shape)
    ):
        return None
    return before[:-kept] if len(before) > len(after) == kept + 1 and before[-kept:] == after[1:] else None


@rule(example=lambda x="2x2x3xf32", w="3x4xf32": hlo.DotGeneral(reshape(x, 4, 3), w, _PLAIN))
def multiply_unflattened(op: hlo.DotGeneral) -> Value | None:
    """reshape(x) @ w -> reshape(x @ w), where the reshape only flattens the rows, as for torch.mm"""
    sizes, rows = op.type.static_shape, _leading_axes(op.lhs, 1)
    if op.dot_dimension_numbers != _PLAIN or not sizes or not rows or has_quantized(op):
        return None
    numbers = hlo.DotDimensions((), (), (len(rows),), (0,))
    product = replace(
        op, lhs=reshape(op.lhs, *rows, *(op.lhs.type.static_shape or ())[1:]), dot_dimension_numbers=numbers
    )
    return reshape(product.typed(op.type.with_shape(rows + sizes[1:])), *sizes)


@rule(example=lambda x="2x2x3x3xf32": hlo.DotGeneral(reshape(x, 4, 3, 3), reshape(x, 4, 3, 3), _BATCHED))
def multiply_in_batches(op: hlo.DotGeneral) -> Value | None:
    """reshape(x) @ reshape(y) -> reshape(x @ y), where a reshape only flattens the batch, as for torch.bmm"""
    if op.dot_dimension_numbers != _BATCHED or not all(isinstance(each, hlo.Reshape) for each in op.operands):
        return None
    sizes, batch = op.type.static_shape, _leading_axes(op.lhs, 2) or _leading_axes(op.rhs, 2)
    if not sizes or len(sizes) != 3 or not batch or has_quantized(op):
        return None
    axes = tuple(range(len(batch)))
    numbers = hlo.DotDimensions(axes, axes, (len(axes) + 1,), (len(axes),))
    x, y = (reshape(each, *batch, *(each.type.static_shape or ())[1:]) for each in op.operands)
    product = replace(op, lhs=x, rhs=y, dot_dimension_numbers=numbers)
    return reshape(product.typed(op.type.with_shape(batch + sizes[1:])), *sizes)


@rule(example=lambda x, y: hlo.Multiply(hlo.Transpose(hlo.Add(x, y), (1, 0)), np.full((3, 2), 0.5, np.float32)))
def scale_before_moving(op: hlo.Multiply) -> Value | None:
    """transpose(x) * c -> transpose(x * c), toward the product whose weights can take c, or to before a broadcast"""
    for moved, factor in (op.operands, op.operands[::-1]):
        if not isinstance(moved, _Move) or not _gains_from_scaling(moved) or (c := uniform(factor)) is None:
            continue
        if (type := moved.operand.type).static_shape is not None and is_float(op):
            scaled = op.sibling(hlo.Multiply)(moved.operand, op.sibling(hlo.Constant)(DenseElements(type, np.array(c))))
            return replace(moved, operand=scaled).typed(op.type)
    return None


def _gains_from_scaling(x: Value) -> bool:
    while isinstance(x, _Move) and x.has_one_use:
        if x.operand.type.size != x.type.size:
            return True
        x = x.operand
    return isinstance(x, hlo.Add | hlo.DotGeneral | hlo.Slice) and x.has_one_use
