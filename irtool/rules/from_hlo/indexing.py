"""Reads at places that the data gives. hlo clamps an index that is out of range, where tf would refuse it."""

from collections.abc import Sequence
from typing import Any

from irtool.dialects import hlo, tf
from irtool.ir import Value, i32, i64
from irtool.rewrite import rule
from irtool.rules.from_hlo.building import relayout, shape, transposed, with_unit_axes


def _clamped(starts: Value, x: Value, axes: Sequence[int], extent: Sequence[int]) -> Value | None:
    """`starts`, whose last axis runs along `axes`, moved so that a block of `extent` lies within `x`."""
    sizes: list[Any] = [shape(x)[axis] for axis in axes]
    if None in sizes or (element := starts.type.element) not in (i32, i64):
        return None
    last = tf.const([size - extent[axis] for size, axis in zip(sizes, axes, strict=True)], element)
    return tf.Minimum(tf.Maximum(starts, tf.const(0, element)), last)


@rule
def dynamic_slice(op: hlo.DynamicSlice) -> Value | None:
    """dynamic_slice(x, i, j) -> Slice(x, clamp([i, j]))"""
    if not op.start_indices:
        return op.operand
    starts = _clamped(tf.Pack(op.start_indices, axis=0), op.operand, range(len(op.slice_sizes)), op.slice_sizes)
    return starts and tf.Slice(op.operand, starts, tf.const(op.slice_sizes, starts.type.element))


@rule
def gather(op: hlo.Gather) -> Value | None:
    """gather(x, i) -> GatherNd(x, clamp(i)) between transposes, if it takes all of each axis that it does not index"""
    numbers, x, starts = op.dimension_numbers, op.operand, op.start_indices
    indexed, vector_axis = numbers.start_index_map, numbers.index_vector_dim
    whole = [axis for axis in range(len(shape(x))) if axis not in indexed]
    if not indexed or numbers.operand_batching_dims or set(indexed) != set(numbers.collapsed_slice_dims):
        return None
    if any(op.slice_sizes[axis] != shape(x)[axis] for axis in whole):
        return None
    starts = with_unit_axes(starts, [vector_axis] if vector_axis == len(shape(starts)) else [])
    starts = transposed(starts, sorted(range(len(shape(starts))), key=lambda axis: axis == vector_axis))
    if not (places := _clamped(starts, x, indexed, op.slice_sizes)):
        return None
    axes = range(len(shape(op)))
    gathered = tf.GatherNd(transposed(x, [*indexed, *whole]), places)
    return relayout(gathered, sorted(axes, key=numbers.offset_dims.__contains__), axes)
