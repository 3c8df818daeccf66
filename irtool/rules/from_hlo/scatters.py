"""Scatters, in the form that LiteRT's own STABLEHLO_SCATTER kernel takes.

It needs index vectors of i32 or i64 along the last axis, no batching axes, and a body that overwrites or is one op.
"""

import dataclasses
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import hlo, tf
from irtool.dialects.hlo.bodies import combiner
from irtool.ir import (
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
from irtool.rules.build.tf import as_scalar, cast, joined, reshaped, sizes_of
from irtool.rules.from_hlo.building import (
    broadcast_to,
    counting,
    indices,
    regrouped,
    relayout,
    shape,
    transposed,
    with_unit_axes,
)
from irtool.rules.from_hlo.comparators import every_combination, only_compares, ordered_values
from irtool.rules.from_hlo.indexing import as_index
from irtool.rules.hlo.query import constant_pattern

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
    return tf.XlaDynamicUpdateSlice(x, reshaped(op.updates[0], extent), starts)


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
def scatter_to_extremes(op: hlo.SelectAndScatter) -> Value | None:
    """select_and_scatter(x, s) -> a scatter of s to the ArgMax or ArgMin of each window of x"""
    ones = (1,) * len(shape(op))
    extent, strides = op.window_dimensions or ones, op.window_strides or ones
    edges = op.padding or ((0, 0),) * len(ones)
    moving = [axis for axis in range(len(ones)) if (extent[axis], strides[axis], *edges[axis]) != (1, 1, 0, 0)]
    still = [axis for axis in range(len(ones)) if axis not in moving]
    sizes, counts = (list[Any](shape(x)[axis] for axis in moving) for x in (op.operand, op.source))
    if not all(sizes + counts) or (choice := _choice(op)) is None:
        return None
    # A place in the padding stands for the nearest one within, which the window has too.
    table = np.zeros((1, 1), np.int64)
    for axis, size, count in zip(moving, sizes, counts, strict=True):
        along = np.arange(count)[:, None] * strides[axis] + np.arange(extent[axis]) - edges[axis][0]
        if along[0, -1] < 0 or along[-1, 0] >= size:
            return None
        table = (table[:, None, :, None] * size + np.clip(along, 0, size - 1)[:, None]).reshape(len(table) * count, -1)
    extreme, order = choice
    table, x = table[:, ::order], regrouped(op.operand, [still, moving])
    source = regrouped(cast(op.source, op.type.element), [still, moving])
    candidates = tf.GatherV2(cast(x, i32) if x.type.element is i1 else x, tf.const(table, i32), indices(1))
    tap = extreme(candidates, as_scalar(2)).typed(source.type.with_element(i32))
    places = tf.GatherV2(
        tf.const(table.ravel(), i32), tf.AddV2(tap, tf.const(np.arange(len(table)) * table.shape[1], i32)), indices(0)
    )
    numbers = hlo.ScatterDimensions((), (1,), (0,), (0,), (1,), 2)
    initial = broadcast_to(cast(op.init_value, op.type.element), sizes_of(x))
    scattered = hlo.Scatter([initial], places, [source], clone_region(op.scatter), numbers).typed(initial.type)
    every = sizes_of(op.operand)
    return relayout(reshaped(scattered, [every[axis] for axis in still + moving]), still + moving, range(len(ones)))


def _choice(op: hlo.SelectAndScatter) -> tuple[Any, int] | None:
    """ArgMax or ArgMin, and 1 if the first of equals is chosen or -1 if the last."""
    if not only_compares(op) or not (keeps := combiner(op.select, 2, 1)):
        return None
    a, b = every_combination([ordered_values(op.operand.type.element)] * 2)
    known = {(tf.ArgMax, 1): a >= b, (tf.ArgMax, -1): a > b, (tf.ArgMin, 1): a <= b, (tf.ArgMin, -1): a < b}
    return next((choice for choice, expected in known.items() if (keeps(a, b)[0] == expected).all()), None)


def _plain_indices(starts: Value, numbers: hlo.ScatterDimensions) -> tuple[Value, hlo.ScatterDimensions]:
    """Each batching axis becomes one more entry of the index vectors."""
    along = numbers.index_vector_dim
    starts = with_unit_axes(starts, [along] if along == len(shape(starts)) else [])
    axes = sorted(range(len(shape(starts))), key=lambda axis: axis == along)
    starts = transposed(starts if starts.type.element in (i32, i64) else as_index(starts), axes)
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
