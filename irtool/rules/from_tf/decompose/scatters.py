"""Ops that write into a tensor at given indices, in terms of the scatter into zeros that TFLite has."""

from typing import Any

from irtool.dialects import tf
from irtool.ir import Value, i1, i32
from irtool.rewrite import rule
from irtool.rules.build.tf import (
    as_i32,
    as_scalar,
    cast,
    expanded,
    gathered,
    padded,
    positions,
    product,
    reshaped,
    scalar_like,
    shape_of,
    sizes_of,
    unstacked,
)
from irtool.rules.build.tfl import constant
from irtool.rules.from_tf.indices import are_distinct


@rule(
    example=[
        lambda x, at="4x1xi32": tf.GatherNd(x, at, bad_indices_policy="IGNORE"),
        lambda x, at="3x2xi64", new="3xf32": tf.TensorScatterUpdate(x, at, new, bad_indices_policy="IGNORE"),
        lambda at="3x1xi32", new="3xf32": tf.ScatterNd(at, new, [4], bad_indices_policy="IGNORE"),
    ]
)
def ignore_bad_indices(op: tf.ByCoordinates) -> Value | None:
    """Each indexed axis gets a spare place at its end, to which the coordinates that lie outside it go."""
    if not op.ignores_bad_indices:
        return None
    at = op.indices
    if isinstance(op, tf.ScatterNd):
        zeros = tf.Fill(op.shape, scalar_like(0, op)).typed(op.type)
        return tf.TensorScatterAdd(zeros, at, op.updates, bad_indices_policy="IGNORE")
    x, depth = op.operands[0], (at.type.shape or [None])[-1]
    if depth is None or x.type.rank is None or x.type.element.dtype.hasobject:
        return None
    spare = tf.Slice(shape_of(x, at.type.element), [0], [depth])
    inside = tf.SelectV2(tf.Less(at, 0), spare, tf.Minimum(at, spare)).typed(at.type)
    result = type(op)(padded(x, dict.fromkeys(range(depth), (0, 1))), inside, *op.operands[2:])
    return result if isinstance(op, tf.GatherNd) else tf.Slice(result, [0] * x.type.rank, shape_of(x))


@rule(example=lambda x, new="1x3xf32": tf.InplaceAdd(x, [1], new))
def update_rows(op: tf.InplaceUpdate | tf.InplaceAdd) -> Value:
    """x[rows] = v -> a scatter along the first axis"""
    kind = tf.TensorScatterAdd if isinstance(op, tf.InplaceAdd) else tf.TensorScatterUpdate
    return kind(op.x, expanded(op.i, -1), op.v)


@rule(example=lambda x, new: tf.TensorScatterSub(x, [[1], [1]], new))
def accumulate_scattered(op: tf.TensorScatterAdd | tf.TensorScatterSub) -> Value | None:
    """x[indices] += updates -> x + scatter(indices, updates)"""
    x, indices, updates = op.operands
    combine = tf.AddV2 if isinstance(op, tf.TensorScatterAdd) else tf.Sub
    return None if op.ignores_bad_indices else combine(x, _scattered(x, indices, updates))


@rule(example=lambda x, new="3xf32": tf.TensorScatterUpdate(x, [[1, 2], [0, 0], [1, 2]], new))
def overwrite_scattered(op: tf.TensorScatterUpdate) -> Value | None:
    """x[indices] = updates -> where(scatter(indices, 1) > 0, scatter(indices, updates), x)

    At an index that is given twice the last update wins, as on TensorFlow's CPU.
    """
    x, indices, updates = op.operands
    if x.type.element.dtype.hasobject or op.ignores_bad_indices:
        return None
    if (kept := updates if are_distinct(indices) else _without_overwritten(x, as_i32(indices), updates)) is None:
        return None
    hits = _scattered(x, indices, tf.Fill(shape_of(updates), constant(1)).typed(updates.type.with_element(i32)))
    return tf.SelectV2(tf.Greater(hits, 0), _scattered(x, indices, kept), x)


@rule(example=lambda x, new: tf.TensorScatterMax(x, [[1], [1]], new))
def scatter_extremes(op: tf.TensorScatterMax | tf.TensorScatterMin) -> Value | None:
    """x[indices] = max(x[indices], updates) -> where(an update exceeds x, the greatest of them, x)"""
    x, indices, updates = op.operands
    if op.ignores_bad_indices or (flat := _flat_places(x, as_i32(indices))) is None:
        return None
    is_max = isinstance(op, tf.TensorScatterMax)
    beats, extreme = (tf.Greater, tf.UnsortedSegmentMax) if is_max else (tf.Less, tf.UnsortedSegmentMin)
    wins = _scattered(x, indices, cast(beats(updates, tf.GatherNd(x, indices)), i32))
    return tf.SelectV2(tf.Greater(wins, 0), tf.Reshape(extreme(updates, *flat), shape_of(x)), x)


def _scattered(like: Value, indices: Value, updates: Value) -> Value:
    return tf.ScatterNd(as_i32(indices), updates, shape_of(like)).typed(like.type.with_element(updates.type.element))


def _flat_places(x: Value, indices: Value) -> tuple[Value, Any] | None:
    """Which of the slices of `x` each index names, and how many there are."""
    depth = (indices.type.shape or [None])[-1]
    if not depth or x.type.rank is None or depth > x.type.rank:
        return None
    (place, *others), sizes = unstacked(indices, depth), sizes_of(x)[:depth]
    for size, index in zip(sizes[1:], others, strict=True):
        place = tf.AddV2(tf.Mul(place, size), index)
    return place, as_scalar(product(*sizes))


def _without_overwritten(x: Value, indices: Value, updates: Value) -> Value | None:
    """`updates` with zeros in place of each that a later one overwrites."""
    if (found := _flat_places(x, indices)) is None:
        return None
    place, count = found
    flat = reshaped(place, [None])
    turn = positions(flat, 0)
    last_turn = gathered(tf.UnsortedSegmentMax(turn, flat, count), flat)
    stays = tf.Reshape(tf.Equal(turn, last_turn), shape_of(place)).typed(place.type.with_element(i1))
    inner_axes = [-1] * (x.type.rank - indices.type.shape[-1])
    return tf.SelectV2(expanded(stays, *inner_axes), updates, scalar_like(0, updates)).typed(updates.type)
