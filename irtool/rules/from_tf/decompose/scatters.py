"""Ops that write into a tensor at given indices, in terms of the scatter into zeros that TFLite has."""

from irtool.dialects import tf
from irtool.ir import Op, Value, i1, i32
from irtool.rewrite import rule
from irtool.rules.build.tf import as_i32, scalar_like, shape_of, size_along
from irtool.rules.build.tfl import constant
from irtool.rules.from_tf.indices import are_distinct


@rule(on=(tf.InplaceUpdate, tf.InplaceAdd))
def update_rows(op: Op) -> Value:
    """x[rows] = v -> a scatter along the first axis"""
    x, rows, updates = op.operands
    kind = tf.TensorScatterAdd if isinstance(op, tf.InplaceAdd) else tf.TensorScatterUpdate
    return kind(x, tf.ExpandDims(rows, constant(-1)), updates)


@rule(on=(tf.TensorScatterAdd, tf.TensorScatterSub))
def accumulate_scattered(op: Op) -> Value:
    """x[indices] += updates -> x + scatter(indices, updates)"""
    x, indices, updates = op.operands
    combine = tf.AddV2 if isinstance(op, tf.TensorScatterAdd) else tf.Sub
    return combine(x, _scattered(x, indices, updates))


@rule
def overwrite_scattered(op: tf.TensorScatterUpdate) -> Value | None:
    """x[indices] = updates -> where(scatter(indices, 1) > 0, scatter(indices, updates), x)

    At an index that is given twice the last update wins, as on TensorFlow's CPU.
    """
    x, indices, updates = op.operands
    if x.type.element.dtype.hasobject:
        return None
    if (kept := updates if are_distinct(indices) else _without_overwritten(x, as_i32(indices), updates)) is None:
        return None
    hits = _scattered(x, indices, tf.Fill(shape_of(updates), constant(1)).typed(updates.type.with_element(i32)))
    return tf.SelectV2(tf.Greater(hits, constant(0)), _scattered(x, indices, kept), x)


def _scattered(like: Value, indices: Value, updates: Value) -> Value:
    return tf.ScatterNd(as_i32(indices), updates, shape_of(like)).typed(like.type.with_element(updates.type.element))


def _without_overwritten(x: Value, indices: Value, updates: Value) -> Value | None:
    """`updates` with zeros in place of each that a later one overwrites."""
    depth = (indices.type.shape or [None])[-1]
    if not depth or x.type.rank is None or depth > x.type.rank:
        return None
    column = indices.type.with_shape((indices.type.shape or ())[:-1])
    place, *others = tf.Unpack(indices, axis=-1).typed(*[column] * depth).results
    places = size_along(x, 0)
    for axis, index in enumerate(others, start=1):
        size = size_along(x, axis)
        place, places = tf.AddV2(tf.Mul(place, size), index), tf.Mul(places, size)
    flat = tf.Reshape(place, constant([-1]))
    turn = tf.Range(constant(0), size_along(flat, 0), constant(1))
    last_turn = tf.GatherV2(tf.UnsortedSegmentMax(turn, flat, places), flat, constant(0))
    stays: Value = tf.Reshape(tf.Equal(turn, last_turn), shape_of(place)).typed(column.with_element(i1))
    for _ in range(x.type.rank - depth):
        stays = tf.ExpandDims(stays, constant(-1))
    return tf.SelectV2(stays, updates, scalar_like(0, updates)).typed(updates.type)
