"""Ops on shapes and indices that TFLite has under another form, or not at all."""

from collections.abc import Sequence
from typing import Annotated

import irtool.lazy_numpy as np
from irtool.dialects import tf
from irtool.ir import Op, Value, i32
from irtool.rewrite import contents, equation, ints, rule, splat
from irtool.rewrite.equations import Integer, Like, Real, Sides, where
from irtool.rules.build.tf import (
    as_i32,
    cast,
    expanded,
    gathered,
    joined,
    padded,
    positions,
    product,
    reshape,
    scalar_like,
    shape_of,
    size_along,
    sizes_of,
    up_to,
)
from irtool.rules.build.tfl import constant


@rule(example=lambda x="?x3xf32": tf.Size(x))
def size(op: tf.Size) -> Value:
    """size(x) -> product(shape(x))"""
    return tf.Prod(shape_of(op.operands[0], op.type.element), [0])


@rule(example=lambda x="?x3xf32", y="?xf32": tf.ShapeN([x, y]).typed(tf.Shape(x).type, tf.Shape(y).type).results)
def shapes(op: tf.ShapeN) -> Sequence[Value]:
    """shape_n(xs) -> shape(x) for each x"""
    return [tf.Shape(x) for x in op.operands]


def _is_list(value: Value) -> bool:
    return value.type.rank in (1, None)


@equation(example=lambda x: tf.ConjugateTranspose(x, [1, 0]))
def real_transpose(x: Real, order: Integer) -> Sides:
    return tf.ConjugateTranspose(x, order), tf.Transpose(x, order), where(_is_list, order)


@rule(example=lambda x: tf.Empty(shape_of(x), init=True).typed(x.type))
def empty(op: tf.Empty) -> Value | None:
    """empty(shape) -> fill(shape, 0)"""
    if op.type.element.dtype.hasobject:
        return None
    return tf.Fill(reshape(op.shape, [1]) if op.shape.type.rank == 0 else op.shape, scalar_like(0, op))


@rule(example=lambda x="4xf32": tf.InvertPermutation(tf.TopKV2(x, constant(4)).results[1]))
def invert_permutation(op: tf.InvertPermutation) -> Value | None:
    """inverse[p[i]] = i"""
    order = op.operands[0]
    if order.type.rank != 1:
        return None
    return tf.ScatterNd(as_i32(reshape(order, (None, 1))), cast(positions(order, 0), op.type.element), shape_of(order))


@rule(
    example=[
        lambda x="?x3xf32", shift="2xi32": tf.Roll(x, shift, [1, 0]),
        lambda x, shift="i64", axis="i32": tf.Roll(x, shift, axis),
    ]
)
def roll(op: tf.Roll) -> Value | None:
    """roll(x, n)[i] = x[(i - n) % length], along each axis that may be listed"""
    x, rank, listed = op.input, op.input.type.rank, ints(op.axis)
    if not rank or (listed is not None and not all(-rank <= axis < rank for axis in listed)):
        return None
    shifts, axes = reshape(cast(op.shift, i32), [None]), tf.FloorMod(reshape(op.axis, [None]), rank)
    for axis in range(rank) if listed is None else sorted({axis % rank for axis in listed}):
        length = tf.Maximum(size_along(x, axis), 1)
        shift: Value = tf.FloorMod(shifts, length)  # first, since a sum or a difference may wrap
        if listed is None or listed[1:]:
            shift = tf.Sum(tf.Mul(shift, cast(tf.Equal(axes, axis), i32)), [0])
        x = gathered(x, tf.FloorMod(tf.Sub(positions(x, axis), shift), length), axis).typed(x.type)
    return x


@rule(example=lambda x: tf.Reverse(x, [False, True]))
def flip_marked_axes(op: tf.Reverse) -> Value | None:
    """reverse(x, flags) -> reverse_v2(x, the axes that are flagged)"""
    x, flags = op.operands[0], contents(op.operands[1])
    return None if flags is None else tf.ReverseV2(x, constant(np.flatnonzero(flags)))


@rule(example=lambda x, start="2xi32": tf.XlaDynamicSlice(x, start, [1, 2]))
def slice_within_bounds(op: tf.XlaDynamicSlice) -> Value:
    """XLA moves a slice so that it fits."""
    last = tf.Sub(shape_of(op.input, op.size_indices.type.element), op.size_indices)
    return tf.Slice(op.input, tf.Maximum(tf.Minimum(op.start_indices, last), 0), op.size_indices)


@rule(example=lambda x="?x1x3xf32", y="?x3xf32": tf.BroadcastGradientArgs(tf.Shape(x), tf.Shape(y)).results)
def broadcast_axes(op: tf.BroadcastGradientArgs) -> Sequence[Value] | None:
    """The axes where each shape has a 1, or none at all if the shapes are the same."""
    if {type.rank for type in op.operand_types} != {1}:
        return None
    lengths = [size_along(each, 0) for each in op.operands]
    missing = (tf.Sub(tf.Maximum(*lengths), length) for length in lengths)
    aligned = [padded(each, {0: (count, 0)}, 1) for each, count in zip(op.operands, missing, strict=True)]
    differ = tf.LogicalOr(tf.ReduceAny(tf.NotEqual(*aligned), [0]), tf.NotEqual(*lengths))
    found = (tf.Where(tf.LogicalAnd(tf.Equal(each, 1), differ)) for each in aligned)
    return [cast(reshape(each, [None]), op.s0.type.element) for each in found]


@rule(example=lambda x="2x?x?xf32": tf.MatrixDiagPartV3(x, constant(-1), 0.0))
def read_diagonal(op: tf.MatrixDiagPartV3) -> Value | None:
    """diag_part(x, k) -> flatten(x)[..., the positions of that diagonal]"""
    x, offset = op.input, splat(op.k)
    if offset is None or (x.type.rank or 0) < 2:
        return None
    (*batch, height, width), down, right = sizes_of(x), max(-offset, 0), max(offset, 0)
    steps = up_to(tf.Relu(tf.Minimum(tf.Sub(height, constant(down)), tf.Sub(width, constant(right)))))
    places = tf.AddV2(tf.Mul(tf.AddV2(steps, down), width), tf.AddV2(steps, right))
    return gathered(reshape(x, (*batch, product(height, width))), places, len(batch))


@rule(
    on=(tf.DynamicStitch, tf.ParallelDynamicStitch),
    example=lambda x, y: tf.DynamicStitch([constant([2, 0]), constant([1, 0])], [x, y]),
)
def stitch(op: Op) -> Value | None:
    """stitch(indices, parts) -> concat(parts)[order], for constant indices that leave no gap. The last one wins."""
    (indices, parts), member = op.operand_groups(), (op.type.shape or (None, None))[1:]
    places = list(map(ints, indices))
    if None in places or None in member:
        return None
    sources = {place: source for source, place in enumerate(place for each in places for place in each or ())}
    if sorted(sources) != list(range(len(sources))):
        return None
    rows = [reshape(part, (each.type.size, *member)) for part, each in zip(parts, indices, strict=True)]
    return gathered(joined(rows, 0), constant([sources[place] for place in sorted(sources)]))


@rule(example=lambda x="?x3xf32", below="i32": tf.MatrixBandPart(x, below, constant(0)))
def band_part(op: tf.MatrixBandPart) -> Value | None:
    """band_part(x, below, above) -> where(i - below <= j <= i + above, x, 0)"""
    x, *widths = op.operands
    if (x.type.rank or 0) < 2 or x.type.element.dtype.hasobject:
        return None
    rows, columns = expanded(positions(x, -2), 1), positions(x, -1)
    conditions = [
        _within(near, far, width)
        for near, far, width in zip((rows, columns), (columns, rows), widths, strict=True)
        if splat(width) is None or splat(width) >= 0
    ]
    if not conditions:
        return x
    return tf.SelectV2(tf.LogicalAnd(*conditions) if conditions[1:] else conditions[0], x, scalar_like(0, x))


def _within(index: Value, other: Value, width: Value) -> Value:
    """index - other <= width, where a negative width stands for any"""
    holds = tf.LessEqual(index, other) if splat(width) == 0 else tf.LessEqual(tf.Sub(index, other), as_i32(width))
    return holds if splat(width) is not None else tf.LogicalOr(holds, tf.Less(width, 0))


@rule(example=lambda x="1x4xi32": tf.UpperBound([[-1, 0, 0, 2]], x))
def count_predecessors(op: tf.Search) -> Value:
    """A value's place in a sorted row is the number of those that come before it."""
    precedes = tf.Less if op.side == "left" else tf.LessEqual
    return tf.Sum(cast(precedes(expanded(op.sorted_inputs, 1), expanded(op.values, 2)), op.type.element), [2])


@rule(example=lambda x="?x3xf32": tf.ToBool(x))
def has_elements(op: tf.ToBool) -> Value | None:
    """to_bool(x) -> size(x) != 0, unless x is a scalar"""
    return tf.NotEqual(tf.Size(op.input), 0) if op.input.type.rank else None


@equation
def diagonal_matrix(x: Annotated[Real, Like("3xf32", "?xi32")]) -> Sides:
    return tf.Diag(x), tf.MatrixDiag(x), x.type.rank == 1


@equation
def diagonal_of_matrix(x: Annotated[Real, Like("3x3xf32")]) -> Sides:
    return tf.DiagPart(x), tf.MatrixDiagPartV3(x, np.int32(0), 0), x.type.rank == 2


@equation
def cross_product(x: Annotated[Real, Like("2x3xf32")], y: Annotated[Real, Like("2x3xf32")]) -> Sides:
    ahead, behind = ([tf.GatherV2(v, order, np.int32(-1)) for v in (x, y)] for order in ([1, 2, 0], [2, 0, 1]))
    return tf.Cross(x, y), tf.Sub(tf.Mul(ahead[0], behind[1]), tf.Mul(behind[0], ahead[1]))


@rule(example=lambda x="5xi32": tf.UniqueV2(x, [0]).results)
def unique_elements(op: tf.UniqueV2) -> Op | None:
    """unique(x, axis) -> unique(x), for a vector"""
    return tf.Unique(op.x) if op.x.type.rank == 1 else None


@rule(example=lambda x="5xi32", y="?xi32": tf.ListDiff(x, y).results)
def set_difference(op: tf.ListDiff) -> Sequence[Value]:
    """list_diff(x, y) -> x[where(all(x != y))], which compares each pair"""
    places = reshape(tf.Where(tf.All(tf.NotEqual(expanded(op.x, 1), op.y), [1])), [None])
    return gathered(op.x, places), cast(places, op.results[1].type.element)
