"""Reads and writes at places that the data gives. hlo clamps an index out of range, where tf would refuse it."""

import dataclasses
from collections.abc import Sequence
from functools import reduce
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import hlo, tf
from irtool.ir import Value, i32, i64, replace
from irtool.rewrite import rule
from irtool.rules.build.tf import Size, as_scalar, as_type, cast, product, scalar_like, sizes_of, vector
from irtool.rules.from_hlo.building import (
    as_shape,
    counting,
    indices,
    minus,
    regrouped,
    relayout,
    shape,
    with_unit_axes,
    without_axes,
)
from irtool.rules.hlo.query import constant_pattern, counts_along, uniform


def as_index(x: Value) -> Value:
    """`x` as i32 or i64, with each index that lies outside any tensor still outside, on the same side."""
    dtype = x.type.element.dtype
    if dtype == np.uint64:
        x = cast(x, i64)
        return tf.SelectV2(tf.Less(x, scalar_like(0, x)), scalar_like(1 << 62, x), x)
    return cast(x, i32 if np.can_cast(dtype, np.int32) else i64)


def _clamped(starts: Value, limits: Value) -> Value:
    starts = as_index(starts)
    return tf.Minimum(tf.Maximum(starts, scalar_like(0, starts)), cast(limits, starts.type.element))


def _packed(starts: Sequence[Value]) -> Value:
    widened = [as_index(each) for each in starts]
    element = i64 if any(each.type.element is i64 for each in widened) else i32
    return tf.Pack([cast(each, element) for each in widened], axis=0)


@rule(example=lambda x="5xf32", i="i32": hlo.DynamicSlice(x, [i], (2,)))
def dynamic_slice(op: hlo.DynamicSlice) -> Value:
    """dynamic_slice(x, i, j) -> Slice(x, clamp([i, j]))"""
    if op.operand.type is op.type:
        return op.operand
    axes = zip(op.start_indices, sizes_of(op.operand), op.slice_sizes, strict=True)
    limits = [0 if uniform(start) == 0 else minus(size, taken) for start, size, taken in axes]
    starts = _clamped(_packed(op.start_indices), vector(limits))
    return tf.Slice(op.operand, starts, tf.const(op.slice_sizes, starts.type.element))


@rule(example=lambda x="5xf32", u="2xf32", i="i64": hlo.DynamicUpdateSlice(x, u, [i]))
def dynamic_update_slice(op: hlo.DynamicUpdateSlice) -> Value:
    """dynamic_update_slice(x, u, i, j) -> XlaDynamicUpdateSlice(x, u, [i, j]), which clamps too"""
    if op.type.static_shape is not None and op.update.type is op.type:
        return op.update
    if op.update.type.size == 0:
        return op.operand
    return tf.XlaDynamicUpdateSlice(op.operand, op.update, _packed(op.start_indices))


@rule(
    example=lambda x, i="2x1xi32": hlo.Gather(
        x, hlo.Concatenate([[[0], [1]], i], 1), hlo.GatherDimensions((), (0, 1), (), (), (0, 1), 1), (1, 1)
    )
)
def drop_implied_index(op: hlo.Gather) -> Value | None:
    """An index goes if the slice is all of its axis, or if it only counts along the batch, as in torch.gather."""
    numbers, starts = op.dimension_numbers, op.start_indices
    along, indexed = numbers.index_vector_dim, numbers.start_index_map
    if not isinstance(starts, hlo.Concatenate) or starts.dimension != along or len(indexed) < 2:
        return None
    if any(shape(piece)[along] != 1 for piece in starts.inputs):
        return None
    for position, (piece, axis) in enumerate(zip(starts.inputs, indexed, strict=True)):
        size, changes = shape(op.operand)[axis], dict[str, Any]()
        if op.slice_sizes[axis] != size:
            free = (
                each for each in range(len(shape(starts))) if each not in (along, *numbers.start_indices_batching_dims)
            )
            in_step = next(
                (each for each in free if size and shape(starts)[each] == size and counts_along(piece, each)), None
            )
            if in_step is None or axis not in numbers.collapsed_slice_dims:
                continue
            pairs = sorted(
                [*zip(numbers.operand_batching_dims, numbers.start_indices_batching_dims, strict=True), (axis, in_step)]
            )
            changes["operand_batching_dims"], changes["start_indices_batching_dims"] = zip(*pairs, strict=True)
            changes["collapsed_slice_dims"] = tuple(each for each in numbers.collapsed_slice_dims if each != axis)
        others = [*starts.inputs[:position], *starts.inputs[position + 1 :]]
        numbers = dataclasses.replace(numbers, start_index_map=tuple(a for a in indexed if a != axis), **changes)
        rest = replace(starts, inputs=others) if others[1:] else others[0]
        return replace(op, start_indices=rest, dimension_numbers=numbers)
    return None


@rule(
    example=lambda x="4x5xf32", i="3x2xi32": hlo.Gather(
        x, i, hlo.GatherDimensions((1,), (0,), (), (), (0, 1), 1), (1, 2)
    )
)
def gather(op: hlo.Gather) -> Value | None:
    """gather(x, i) -> GatherV2 or GatherNd of x at clamp(i), between transposes"""
    return gathered(
        op, [None if size == own else size for size, own in zip(op.slice_sizes, shape(op.operand), strict=True)]
    )


def gathered(op: hlo.Gather | hlo.DynamicGather, extent: Sequence[Size | None]) -> Value | None:
    """`extent` gives a slice's size along each axis of the operand, with None for all of the axis.

    Axes are followed by label: a number for one of the operand's, and a string for one of the indices'.
    """
    numbers, x, starts = op.dimension_numbers, op.operand, op.start_indices
    indexed, batch, along = list(numbers.start_index_map), list(numbers.operand_batching_dims), numbers.index_vector_dim
    if not indexed or 0 in (*extent, *shape(x)):
        return None
    starts = with_unit_axes(starts, [along] if along == len(shape(starts)) else [])
    in_step = dict(zip(numbers.start_indices_batching_dims, batch, strict=True))
    labels: list[Any] = [in_step.get(axis, str(axis)) for axis in range(len(shape(starts)))]
    outer = [label for axis, label in enumerate(labels) if axis != along]
    own = [label for label in outer if label not in batch]
    known = constant_pattern(starts)
    starts = relayout(starts, labels, [*batch, *own, str(along)])

    others = [axis for axis in range(len(extent)) if axis not in indexed + batch]
    if any(extent[axis] is not None for axis in others):
        parts = [size if axis in others and size is not None else -1 for axis, size in enumerate(extent)]
        kept = (own if size == -1 else size for size, own in zip(parts, shape(x), strict=True))
        x = tf.Slice(x, vector([0] * len(parts)), vector(parts)).typed(x.type.with_shape(as_shape(list(kept))))
    sizes = sizes_of(x)
    taken = {axis: sizes[axis] if (size := extent[axis]) is None else size for axis in indexed}
    limits = [0 if (size := extent[axis]) is None else minus(sizes[axis], size) for axis in indexed]
    windows = [axis for axis in sorted(indexed) if taken[axis] != 1 or axis not in numbers.collapsed_slice_dims]

    if len(indexed) > 1 and not batch and not windows and known is None and min(indexed) == 0:
        y: Value = tf.GatherNd(relayout(x, range(len(sizes)), indexed + others), _clamped(starts, vector(limits)))
        order = [*own, *others]
    else:
        before = [axis for axis in others if axis < min(indexed)]
        after = others[len(before) :]
        places = _flat_places(starts, indexed, limits, {axis: taken[axis] for axis in windows}, sizes)
        x = regrouped(x, [*([axis] for axis in batch + before), sorted(indexed), *([axis] for axis in after)])
        y = tf.GatherV2(x, places, as_scalar(len(batch + before)), batch_dims=len(batch))
        order = [*batch, *before, *own, *windows, *after]

    collapsed = [place for place, label in enumerate(order) if label in numbers.collapsed_slice_dims]
    target = list(outer)
    offsets = (axis for axis in range(len(extent)) if axis not in (*numbers.collapsed_slice_dims, *batch))
    for place, axis in zip(numbers.offset_dims, offsets, strict=True):
        target.insert(place, axis)
    return as_type(relayout(without_axes(y, collapsed), [label for label in order if label in target], target), op.type)


def _flat_places(
    starts: Value, indexed: list[int], limits: list[Size], windows: dict[int, Size], sizes: list[Size]
) -> Value:
    """Where each element of each slice lies, once the `indexed` axes are merged. Each window adds an axis."""
    last = len(shape(starts)) - 1
    strides = {axis: product(*(sizes[later] for later in indexed if later > axis)) for axis in indexed}
    if len(indexed) == 1:
        first = _clamped(without_axes(starts, [last]), as_scalar(limits[0]))
    else:
        steps = tf.Mul(cast(_clamped(starts, vector(limits)), i32), vector(list(strides.values())))
        first = tf.Sum(steps, indices([last]), keep_dims=False)
    if not windows:
        return first
    offsets = [
        tf.Mul(counting(size, place, len(windows)), as_scalar(strides[axis]))
        for place, (axis, size) in enumerate(windows.items())
    ]
    return tf.AddV2(with_unit_axes(cast(first, i32), range(last, last + len(windows))), reduce(tf.AddV2, offsets))
