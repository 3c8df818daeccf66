"""Chains of reshapes and transposes."""

import math
from collections.abc import Sequence

from irtool.dialects import tfl
from irtool.dialects.quant import is_quantized
from irtool.ir import Value
from irtool.ir.types import Shape
from irtool.rewrite import rule
from irtool.rules.build.tfl import constant, reshape, shape_operand, transpose
from irtool.rules.query import is_determined, permutation, used_once, without_leading_ones
from irtool.rules.tfl.matmul import absorb_operand_transpose


@rule(example=lambda x="2x3x4xf32": transpose(transpose(x, [1, 2, 0]), [0, 2, 1]))
def merge_transposes(op: tfl.Transpose) -> Value | None:
    """transpose(transpose(x, p), q) -> transpose(x, p[q])"""
    if isinstance(op.input, tfl.Transpose) and (first := permutation(op.input)) and (second := permutation(op)):
        return _reordered(op.input.input, [first[axis] for axis in second]) if len(first) == len(second) else None
    return None


@rule(example=lambda x="4x3xf32": transpose(reshape(transpose(x, [1, 0]), [3, 2, 2]), [2, 0, 1]))
def merge_transposes_around_reshape(op: tfl.Transpose) -> Value | None:
    """transpose(reshape(transpose(x))) -> transpose(reshape(x)), where the reshape only splits axes"""
    middle = op.input
    if not isinstance(middle, tfl.Reshape) or not used_once(middle) or (last := permutation(op)) is None:
        return None
    if (found := _split_before_transpose(middle.input, middle.type.shape)) is None:
        return None
    source, order = found
    return transpose(source, [order[axis] for axis in last])


@rule(example=lambda x="2x1x?xf32": tfl.Squeeze(transpose(x, [2, 1, 0]), (1,)))
def squeeze_before_transpose(op: tfl.Squeeze) -> Value | None:
    """squeeze(transpose(x)) -> transpose(reshape(x))"""
    found = _split_before_transpose(op.input, op.type.shape)
    return found and transpose(*found)


@rule(example=lambda x="2x1x3xf32": reshape(transpose(x, [2, 1, 0]), [1, 3, 2]))
def merge_reshape_into_transpose(op: tfl.Reshape) -> Value | None:
    """reshape(transpose(x)) -> transpose(x), where the reshape only moves axes of one element"""
    inner, before, after = op.input, op.input.type.shape, op.type.shape
    if not isinstance(inner, tfl.Transpose) or (order := permutation(inner)) is None or is_quantized(op.type):
        return None
    if before is None or not is_determined(after) or len(before) != len(after) or _long(before) != _long(after):
        return None
    units = iter([axis for axis, dim in zip(order, before, strict=True) if dim == 1])
    others = iter([axis for axis, dim in zip(order, before, strict=True) if dim != 1])
    return _reordered(inner.input, [next(units if dim == 1 else others) for dim in after]) if used_once(inner) else None


@rule(example=lambda x="?x1x3xf32": transpose(x, [1, 0, 2]))
def transpose_to_reshape(op: tfl.Transpose) -> Value | None:
    """transpose(x) -> reshape(x), where only axes of one element move"""
    shape = op.input.type.shape
    if not shape or 1 not in shape or not is_determined(shape) or (order := permutation(op)) is None:
        return None
    moved = [axis for axis in order if shape[axis] != 1]
    if moved != sorted(moved) or _is_absorbed(op):
        return None
    return tfl.Reshape(op.input, constant(shape_operand(shape[axis] for axis in order)))


@rule(example=lambda x, y="?x1xf32": (tfl.ExpandDims(x, [0]), tfl.Squeeze(y, (1,))))
def unit_axes_to_reshape(op: tfl.Squeeze | tfl.ExpandDims) -> Value | None:
    """squeeze(x) -> reshape(x), and expand_dims(x) -> reshape(x)"""
    shape = op.type.shape if isinstance(op, tfl.Squeeze) else op.type.static_shape
    x = op.input.input if isinstance(op.input, tfl.Reshape) else op.input
    return tfl.Reshape(x, constant(shape_operand(shape))) if is_determined(shape) else None


def _is_absorbed(op: tfl.Transpose) -> bool:
    """Whether its user is about to do without it, which beats a reshape."""
    match op.users:
        case [tfl.Transpose() as user]:
            return merge_transposes(user) is not None
        case [tfl.BatchMatMul() as user]:
            return absorb_operand_transpose(user) is not None
    return False


def _long(shape: Shape) -> list[int | None]:
    return [dim for dim in shape if dim != 1]


def _reordered(x: Value, order: Sequence[int]) -> Value:
    """A transpose that takes its type from the op that it replaces."""
    return x if list(order) == sorted(order) else tfl.Transpose(x, constant(order))


def _split_before_transpose(value: Value, shape: Shape | None) -> tuple[Value, list[int]] | None:
    """y and an order such that reshape(value, shape) = transpose(y, order), if `value` is a transpose."""
    if not isinstance(value, tfl.Transpose) or not used_once(value) or (order := permutation(value)) is None:
        return None
    before = value.type.shape
    if not is_determined(before) or not is_determined(shape) or is_quantized(value.type):
        return None
    if (groups := _split_axes(before, shape)) is None:
        return None
    axes = [axis for _, group in sorted(zip(order, groups, strict=True)) for axis in group]
    return reshape(value.input, [shape[axis] for axis in axes]), [axes.index(axis) for axis in range(len(shape))]


def _split_axes(before: Shape, after: Shape) -> list[list[int]] | None:
    """For each axis of `before`, the axes of `after` that it is split into. None if any are merged."""
    groups, position = [], 0
    for axis, dim in enumerate(before):
        start = position
        while position < len(after) and _product(after[start:position]) != dim:
            position += 1
        if _product(after[start:position]) != dim:
            return None
        if dim == 1 or before[axis + 1 : axis + 2] != (1,):
            position = len(after) - len(without_leading_ones(after[position:]))
        groups.append(list(range(start, position)))
    return groups if position == len(after) else None


def _product(dims: Shape) -> int | None:
    """The size of one axis that holds all of `dims`. None stands for the one unknown size, and -1 for a multiple."""
    known = math.prod(dim for dim in dims if dim is not None)
    return known if None not in dims else None if known == 1 else -1
