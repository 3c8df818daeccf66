"""Scatters, in the form that LiteRT's own STABLEHLO_SCATTER kernel takes.

It needs index vectors of i32 or i64 along the last axis, no batching axes, and a body that overwrites or is one op.
"""

import dataclasses
import math
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import hlo, tf
from irtool.ir import (
    Array,
    Commutative,
    ComplexType,
    Op,
    Region,
    TensorType,
    Value,
    clone_region,
    i1,
    i32,
    i64,
)
from irtool.rewrite import rule
from irtool.rules.build.hlo import body, compare
from irtool.rules.build.tf import cast, joined, reshape, sizes_of, transpose
from irtool.rules.from_hlo.building import broadcast_to, counting, indices, regrouped, relayout, shape, with_unit_axes
from irtool.rules.from_hlo.elementwise import body_applied
from irtool.rules.from_hlo.indexing import as_index
from irtool.rules.hlo.query import constant_pattern

_MOST_TAPS = 256
"""Each position in a window of select_and_scatter takes a few ops of its own."""
_KERNEL_OPS = (hlo.Add, hlo.Multiply, hlo.Maximum, hlo.Minimum)
_ON_BOOLEANS: dict[type, type] = {hlo.And: hlo.Minimum, hlo.Or: hlo.Maximum}


def kernel_op(region: Region) -> type[Op] | None:
    """The op that LiteRT's kernels would apply for `region`."""
    match region.entry.ops:
        case [op, end] if end.operands == (op,) and isinstance(op, Commutative):
            if set(op.operands) == set(region.entry.arguments):
                kinds = {kind: kind for kind in _KERNEL_OPS} | (_ON_BOOLEANS if op.type.element is i1 else {})
                return next((found for kind, found in kinds.items() if isinstance(op, kind)), None)
    return None


def kernel_body(kind: type[Op] | None, x: Value, like: Op) -> Region:
    """The body on elements of `x` that applies `kind`, or that gives its second argument."""
    return body(kind or (lambda _, new: new), [x.type.element] * 2, like.location)


def _overwrites(op: hlo.Scatter) -> bool:
    block = op.update_computation.entry
    return block.terminator.operands == (block.arguments[1],)


@rule(
    example=lambda x, u="3xf32": hlo.Scatter(
        [x], [1], [u], body(lambda _, new: new), hlo.ScatterDimensions((0,), (0,), (), (), (0,))
    )
)
def overwrite_known_slice(op: hlo.Scatter) -> Value | None:
    """x[c] = u -> XlaDynamicUpdateSlice(x, u, c), for one constant index within x"""
    numbers, x = op.scatter_dimension_numbers, op.inputs[0]
    indexed, known = numbers.scatter_dims_to_operand_dims, constant_pattern(op.scatter_indices)
    if len(op.inputs) != 1 or not _overwrites(op) or numbers.input_batching_dims or x.type is not op.type:
        return None
    if known is None or not indexed or op.scatter_indices.type.size != len(indexed) or op.updates[0].type.size == 0:
        return None
    given = dict(zip(indexed, np.broadcast_to(known.ravel(), len(indexed)).tolist(), strict=True))
    windows = iter([sizes_of(op.updates[0])[axis] for axis in numbers.update_window_dims])
    extent = [1 if axis in numbers.inserted_window_dims else next(windows) for axis in range(len(shape(x)))]
    for axis, start in given.items():
        size, taken = shape(x)[axis], extent[axis]
        if size is None or not isinstance(taken, int) or not 0 <= start <= size - taken:
            return None
    starts = tf.const([given.get(axis, 0) for axis in range(len(extent))], i32)
    return tf.XlaDynamicUpdateSlice(x, reshape(op.updates[0], extent), starts)


@rule(
    example=lambda x, i="2x4xi32", u="2x4xf32": hlo.Scatter(
        [x], i, [u], body(hlo.Maximum), hlo.ScatterDimensions((), (1,), (0,), (0,), (1,), 2)
    )
)
def scatter(op: hlo.Scatter) -> Value | None:
    """scatter(x, i, u) -> the same in the kernel's form"""
    if len(op.inputs) != 1:
        return None
    numbers, element, applied = op.scatter_dimension_numbers, op.type.element, op.applied()
    x, updates = (cast(each[0], element) for each in (op.inputs, op.updates))
    if updates.type.size == 0:
        return x
    if isinstance(applied, hlo.Subtract):
        kind, updates = hlo.Add, tf.Neg(updates)
    elif (kind := kernel_op(op.update_computation)) is None and not _overwrites(op):  # type: ignore[assignment]
        return None
    starts, numbers = _plain_indices(op.scatter_indices, numbers)
    if isinstance(element, ComplexType):
        if kind not in (None, hlo.Add):
            return None
        x, updates = (tf.Bitcast(each).typed(TensorType((*shape(each), 2), element.part)) for each in (x, updates))
        numbers = dataclasses.replace(
            numbers, update_window_dims=(*numbers.update_window_dims, len(shape(updates)) - 1)
        )
    elif (x, starts, updates) == op.operands and not op.is_mhlo and (type(applied) if applied else None) is kind:
        return None
    scattered = hlo.Scatter([x], starts, [updates], kernel_body(kind, x, op), numbers).typed(x.type)
    return tf.Bitcast(scattered).typed(op.type) if isinstance(element, ComplexType) else scattered


@rule(
    example=lambda x="2x4xi32", s="2x3xi32": hlo.SelectAndScatter(
        x, s, 0, body(lambda a, b: compare(a, "GE", b), [i32] * 2), body(hlo.Add, [i32] * 2), (1, 2)
    )
)
def scatter_to_selected(op: hlo.SelectAndScatter) -> Value | None:
    """select_and_scatter(x, s) -> a scatter of s to the places that the windows of x keep, tap by tap"""
    ones = (1,) * len(shape(op))
    extent, strides = op.window_dimensions or ones, op.window_strides or ones
    edges = op.padding or ((0, 0),) * len(ones)
    moving = [axis for axis in range(len(ones)) if (extent[axis], strides[axis], *edges[axis]) != (1, 1, 0, 0)]
    still = [axis for axis in range(len(ones)) if axis not in moving]
    sizes, counts = (list[Any](shape(x)[axis] for axis in moving) for x in (op.operand, op.source))
    if not all(sizes + counts) or math.prod(extent) > _MOST_TAPS:
        return None
    table = np.zeros((1, 1), np.int64)
    for axis, size, count in zip(moving, sizes, counts, strict=True):
        along = np.arange(extent[axis])[:, None] + np.arange(count) * strides[axis] - edges[axis][0]
        earlier, along = table[:, None, :, None], along[:, None]
        table = np.where((earlier >= 0) & (along >= 0) & (along < size), earlier * size + along, -1)
        table = table.reshape(len(earlier) * len(along), -1)
    x, source = regrouped(op.operand, [still, moving]), regrouped(cast(op.source, op.type.element), [still, moving])
    if (places := _chosen(op.select, x, table)) is None:
        return None
    if len(shape(places)) == 1:
        places = broadcast_to(places, sizes_of(source))
    numbers = hlo.ScatterDimensions((), (1,), (0,), (0,), (1,), 2)
    initial = broadcast_to(cast(op.init_value, op.type.element), sizes_of(x))
    scattered = hlo.Scatter([initial], places, [source], clone_region(op.scatter), numbers).typed(initial.type)
    every = sizes_of(op.operand)
    return relayout(reshape(scattered, [every[axis] for axis in still + moving]), still + moving, range(len(ones)))


def _chosen(select: Region, x: Value, table: Array) -> Value | None:
    """The place in each row of `x` that each window keeps. `table` has a row for each tap, with -1 in the padding."""
    best: Value | None = None
    places: Value | None = None
    for tap, before in zip(table, np.logical_or.accumulate(table >= 0).cumsum(0) > 1, strict=True):
        candidate, place = tf.GatherV2(x, tf.const(np.maximum(tap, 0), i32), indices(1)), tf.const(tap, i32)
        if best is None or places is None:
            best, places = candidate, place
            continue
        if (verdict := body_applied(select, [best, candidate])) is None or len(shape(verdict[0])) != 2:
            return None
        keeps = verdict[0] if before.all() else tf.LogicalAnd(verdict[0], tf.const(before, i1))
        keeps = keeps if (tap >= 0).all() else tf.LogicalOr(keeps, tf.const(tap < 0, i1))
        best = tf.SelectV2(keeps, best, candidate).typed(candidate.type)
        places = tf.SelectV2(keeps, places, place).typed(candidate.type.with_element(i32))
    return places


def _plain_indices(starts: Value, numbers: hlo.ScatterDimensions) -> tuple[Value, hlo.ScatterDimensions]:
    """Each batching axis becomes one more entry of the index vectors."""
    along = numbers.index_vector_dim
    starts = with_unit_axes(starts, [along] if along == len(shape(starts)) else [])
    axes = sorted(range(len(shape(starts))), key=lambda axis: axis == along)
    starts = transpose(starts if starts.type.element in (i32, i64) else as_index(starts), axes)
    sizes = [*sizes_of(starts)[:-1], 1]
    counters = [
        counting(sizes[axes.index(axis)], axes.index(axis), len(axes)) for axis in numbers.scatter_indices_batching_dims
    ]
    pieces = [broadcast_to(cast(each, starts.type.element), sizes) for each in counters]
    return joined([*pieces, starts], len(axes) - 1), hlo.ScatterDimensions(
        update_window_dims=numbers.update_window_dims,
        inserted_window_dims=tuple(sorted(numbers.inserted_window_dims + numbers.input_batching_dims)),
        scatter_dims_to_operand_dims=numbers.input_batching_dims + numbers.scatter_dims_to_operand_dims,
        index_vector_dim=len(axes) - 1,
    )
