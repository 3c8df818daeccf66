"""Ops on shapes and indices that TFLite has under another form, or not at all."""

from collections.abc import Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import tf
from irtool.ir import Op, Value
from irtool.rewrite import contents, ints, rule, splat
from irtool.rules.build.tf import as_i32, cast, reshaped, scalar_like, shape_of, size_along
from irtool.rules.build.tfl import constant
from irtool.rules.query import is_determined


@rule
def size(op: tf.Size) -> Value:
    return tf.Prod(shape_of(op.operands[0], op.type.element), constant([0]))


@rule
def shapes(op: tf.ShapeN) -> Sequence[Value]:
    return [tf.Shape(x) for x in op.operands]


@rule(on=[tf.SpaceToBatch])
def square_blocks(op: Any) -> Value:
    return tf.SpaceToBatchND(op.operands[0], constant([op.block_size] * 2), op.operands[1])


@rule
def real_transpose(op: tf.ConjugateTranspose) -> Value | None:
    return None if op.type.element.dtype.kind == "c" else tf.Transpose(*op.operands)


@rule
def empty(op: tf.Empty) -> Value | None:
    if op.type.element.dtype.hasobject:
        return None
    return tf.Fill(reshaped(op.shape, [1]) if op.shape.type.rank == 0 else op.shape, scalar_like(0, op))


@rule
def invert_permutation(op: tf.InvertPermutation) -> Value | None:
    """inverse[p[i]] = i"""
    order = op.operands[0]
    if order.type.rank != 1:
        return None
    positions = _positions(order, 0)
    return tf.ScatterNd(as_i32(reshaped(order, (None, 1))), cast(positions, op.type.element), shape_of(order))


@rule
def roll(op: tf.Roll) -> Value | None:
    """roll(x, n)[i] = x[(i - n) % length], along each axis"""
    x, shifts, axes = op.operands[0], as_i32(op.operands[1]), ints(op.operands[2])
    rank = x.type.rank or 0
    if axes is None or shifts.type.size != len(axes) or not all(-rank <= axis < rank for axis in axes):
        return None
    for position, axis in enumerate(axes):
        shift = tf.GatherV2(shifts, constant(position), constant(0)) if shifts.type.rank else shifts
        sources = tf.FloorMod(tf.Sub(_positions(x, axis), shift), size_along(x, axis))
        x = tf.GatherV2(x, sources, constant(axis % rank)).typed(x.type)
    return x


def _positions(x: Value, axis: int) -> Value:
    return tf.Range(constant(0), size_along(x, axis), constant(1))


@rule
def flip_marked_axes(op: tf.Reverse) -> Value | None:
    """reverse(x, flags) -> reverse_v2(x, the axes that are flagged)"""
    x, flags = op.operands[0], contents(op.operands[1])
    return None if flags is None else tf.ReverseV2(x, constant(np.flatnonzero(flags)))


@rule
def read_diagonal(op: tf.MatrixDiagPartV3) -> Value | None:
    """diag_part(x, k) -> flatten(x)[..., the positions of that diagonal]"""
    x, offset = op.operands[0], splat(op.operands[1])
    *batch, height, width = (None, None) if (x.type.rank or 0) < 2 else x.type.shape or ()
    if offset is None or not height or not width or not is_determined(flat := (*batch, height * width)):
        return None
    positions = np.arange(height * width).reshape(height, width).diagonal(offset)
    return tf.GatherV2(reshaped(x, flat), constant(positions), constant(len(batch)))


@rule(on=(tf.DynamicStitch, tf.ParallelDynamicStitch))
def stitch(op: Op) -> Value | None:
    """stitch(indices, parts) -> concat(parts)[order], for constant indices that leave no gap. The last one wins."""
    (indices, parts), member = op.operand_groups(), (op.type.shape or (None, None))[1:]
    places = list(map(ints, indices))
    if None in places or None in member:
        return None
    sources = {place: source for source, place in enumerate(place for each in places for place in each or ())}
    if sorted(sources) != list(range(len(sources))):
        return None
    rows = [reshaped(part, (each.type.size, *member)) for part, each in zip(parts, indices, strict=True)]
    joined = tf.ConcatV2(rows, constant(0)) if rows[1:] else rows[0]
    return tf.GatherV2(joined, constant([sources[place] for place in sorted(sources)]), constant(0))


@rule
def band_part(op: tf.MatrixBandPart) -> Value | None:
    """band_part(x, below, above) -> where(i - below <= j <= i + above, x, 0)"""
    x, *widths = op.operands
    if (x.type.rank or 0) < 2 or x.type.element.dtype.hasobject:
        return None
    down, columns = _positions(x, -2), _positions(x, -1)
    rows = reshaped(down, (down.type.size, 1))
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
    holds = tf.LessEqual(index, other if splat(width) == 0 else tf.AddV2(other, as_i32(width)))
    return holds if splat(width) is not None else tf.LogicalOr(holds, tf.Less(width, scalar_like(0, width)))


@rule
def gather_from_variable(op: tf.ResourceGather) -> Value:
    variable, indices = op.operands
    return tf.GatherV2(_read(variable, op), indices, constant(op.batch_dims), batch_dims=op.batch_dims)


@rule(on=(tf.AssignAddVariableOp, tf.AssignSubVariableOp))
def update_variable(op: Op) -> Op:
    variable, step = op.operands
    combine = tf.AddV2 if isinstance(op, tf.AssignAddVariableOp) else tf.Sub
    return tf.AssignVariableOp(variable, combine(_read(variable, step), step))


def _read(variable: Value, like: Value) -> Value:
    known = getattr(variable.type.element, "subtypes", ())
    return tf.ReadVariableOp(variable).typed(known[0] if known else like.type.with_shape(None))
