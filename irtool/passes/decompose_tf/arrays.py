"""Ops on shapes and indices that TFLite has under another form, or not at all."""

from collections.abc import Sequence
from typing import Any

from irtool.dialects import tf
from irtool.ir import Op, Value, i1, i32
from irtool.passes.tf_building import as_i32, cast, reshaped, scalar, shape_of, size_along
from irtool.passes.tfl_terms import constant
from irtool.rewrite import ints, rule, splat


@rule
def size(op: tf.Size) -> Value:
    return tf.Prod(shape_of(op.operands[0], op.type.element), constant([0]))


@rule
def shapes(op: tf.ShapeN) -> Sequence[Value]:
    return [tf.Shape(x) for x in op.operands]


@rule
def axis_last(op: tf.Concat) -> Value:
    return tf.ConcatV2(op.operands[1:], op.operands[0])


@rule(on=(tf.SpaceToBatch, tf.BatchToSpace))
def square_blocks(op: Any) -> Value:
    kind = tf.SpaceToBatchND if isinstance(op, tf.SpaceToBatch) else tf.BatchToSpaceND
    return kind(op.operands[0], constant([op.block_size] * 2), op.operands[1])


@rule
def real_transpose(op: tf.ConjugateTranspose) -> Value | None:
    return None if op.type.element.dtype.kind == "c" else tf.Transpose(*op.operands)


@rule
def empty(op: tf.Empty) -> Value | None:
    return None if op.type.element.dtype.hasobject else tf.Fill(op.operands[0], scalar(0, op))


@rule
def scalar_truth(op: tf.ToBool) -> Value | None:
    x = op.operands[0]
    return cast(x, i1) if x.type.rank == 0 and not x.type.element.dtype.hasobject else None


@rule
def invert_permutation(op: tf.InvertPermutation) -> Value | None:
    """inverse[p[i]] = i"""
    order = op.operands[0]
    if order.type.rank != 1:
        return None
    positions = tf.Range(constant(0), size_along(order, 0), constant(1))
    return tf.ScatterNd(as_i32(reshaped(order, (None, 1))), cast(positions, op.type.element), shape_of(order))


@rule
def roll(op: tf.Roll) -> Value | None:
    """roll(x, n) -> concat(x[-n:], x[:-n]), along each axis"""
    x, shifts, axes = op.operands[0], ints(op.operands[1]), ints(op.operands[2])
    shape = x.type.shape or ()
    if shifts is None or axes is None or len(shifts) != len(axes):
        return None
    for shift, axis in zip(shifts, axes, strict=True):
        if not -len(shape) <= axis < len(shape) or not (length := shape[axis]):
            return None
        if shift := shift % length:
            sizes = [length - shift, shift]
            types = [x.type.with_shape((*shape[:axis], size, *shape[axis:][1:])) for size in sizes]
            parts = tf.SplitV(x, constant(sizes), constant(axis)).typed(*types).results
            x = tf.ConcatV2(parts[::-1], constant(axis))
    return x


@rule
def band_part(op: tf.MatrixBandPart) -> Value | None:
    """band_part(x, below, above) -> where(i - below <= j <= i + above, x, 0)"""
    x, *widths = op.operands
    if (x.type.rank or 0) < 2 or x.type.element.dtype.hasobject:
        return None
    down, columns = (tf.Range(constant(0), size_along(x, axis), constant(1)) for axis in (-2, -1))
    rows = reshaped(down, (down.type.size, 1))
    conditions = [
        _within(near, far, width)
        for near, far, width in zip((rows, columns), (columns, rows), widths, strict=True)
        if splat(width) is None or splat(width) >= 0
    ]
    if not conditions:
        return x
    return tf.SelectV2(tf.LogicalAnd(*conditions) if conditions[1:] else conditions[0], x, scalar(0, x))


def _within(index: Value, other: Value, width: Value) -> Value:
    """index - other <= width, where a negative width stands for any"""
    holds = tf.LessEqual(index, other if splat(width) == 0 else tf.AddV2(other, as_i32(width)))
    return holds if splat(width) is not None else tf.LogicalOr(holds, tf.Less(width, scalar(0, width)))


@rule(on=(tf.TensorScatterAdd, tf.TensorScatterSub))
def accumulate_scattered(op: Op) -> Value:
    """x[indices] += updates -> x + scatter(indices, updates)"""
    x, indices, updates = op.operands
    combine = tf.AddV2 if isinstance(op, tf.TensorScatterAdd) else tf.Sub
    return combine(x, _scattered(x, indices, updates))


@rule
def overwrite_scattered(op: tf.TensorScatterUpdate) -> Value | None:
    """x[indices] = updates -> where(scatter(indices, 1) > 0, scatter(indices, updates), x)

    TensorFlow leaves open which update wins at an index that is given twice. Here they add up.
    """
    x, indices, updates = op.operands
    if x.type.element.dtype.hasobject:
        return None
    hits = _scattered(x, indices, tf.Fill(shape_of(updates), constant(1)).typed(updates.type.with_element(i32)))
    return tf.SelectV2(tf.Greater(hits, constant(0)), _scattered(x, indices, updates), x)


def _scattered(like: Value, indices: Value, updates: Value) -> Value:
    return tf.ScatterNd(as_i32(indices), updates, shape_of(like)).typed(like.type.with_element(updates.type.element))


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
