"""Ops that write into a tensor at given indices, in terms of the scatter into zeros that TFLite has."""

from irtool.dialects import tf
from irtool.ir import Value, i32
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
    reshape,
    scalar_like,
    shape_of,
    sizes_of,
    vector,
)
from irtool.rules.build.tfl import constant
from irtool.rules.from_tf.query import are_distinct


@rule(
    example=[
        lambda x, at="4x1xi32": tf.GatherNd(x, at, bad_indices_policy="IGNORE"),
        lambda x, at="3x2xi64", new="3xf32": tf.TensorScatterUpdate(x, at, new, bad_indices_policy="IGNORE"),
        lambda at="3x1xi32", new="3xf32": tf.ScatterNd(at, new, [4], bad_indices_policy="IGNORE"),
    ]
)
def ignore_bad_indices(op: tf.GatherNd | tf.ScatterNd | tf.TensorScatter) -> Value | None:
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


@rule(example=lambda x, new: tf.TensorScatterUpdate(x, [[1], [0]], new))
def overwrite_distinct(op: tf.TensorScatterUpdate) -> Value | None:
    """x[indices] = updates -> where(scatter(indices, 1) > 0, scatter(indices, updates), x), if no index repeats"""
    x, indices, updates = op.operands
    if x.type.element.dtype.hasobject or op.ignores_bad_indices or not are_distinct(indices):
        return None
    hits = _scattered(x, indices, tf.Fill(shape_of(updates), constant(1)).typed(updates.type.with_element(i32)))
    return tf.SelectV2(tf.Greater(hits, 0), _scattered(x, indices, updates), x)


@rule(
    example=[
        lambda x, new="3xf32": tf.TensorScatterUpdate(x, [[1, 2], [0, 0], [1, 2]], new),
        lambda x="?x3xf32", at="?x1xi32", new="?x3xf32": tf.TensorScatterUpdate(x, at, new),
    ]
)
def overwrite_in_order(op: tf.TensorScatterUpdate) -> Value | None:
    """Each slice of x reads the last update that names it, if there is one, as on TensorFlow's CPU."""
    x, indices, updates = op.operands
    if x.type.element.dtype.hasobject or op.ignores_bad_indices or (found := _flat_places(x, indices)) is None:
        return None
    (places, count), sizes, depth = found, sizes_of(x), (indices.type.shape or ())[-1]
    places = reshape(places, [None])
    last = reshape(tf.UnsortedSegmentMax(positions(places, 0), places, count), sizes[:depth])
    rows = reshape(updates, (sizes_of(places)[0], *sizes[depth:]))
    rows = rows if places.type.size else padded(rows, {0: (0, 1)})
    is_named = expanded(tf.GreaterEqual(last, 0), *[-1] * len(sizes[depth:]))
    return tf.SelectV2(is_named, gathered(rows, tf.Maximum(last, 0)), x)


@rule(example=lambda x, new: tf.TensorScatterMax(x, [[1], [1]], new))
def scatter_extremes(op: tf.TensorScatterMax | tf.TensorScatterMin) -> Value | None:
    """x[indices] = max(x[indices], updates) -> where(an update exceeds x, the greatest of them, x)"""
    x, indices, updates = op.operands
    if op.ignores_bad_indices or (flat := _flat_places(x, indices)) is None:
        return None
    is_max = isinstance(op, tf.TensorScatterMax)
    beats, extreme = (tf.Greater, tf.UnsortedSegmentMax) if is_max else (tf.Less, tf.UnsortedSegmentMin)
    wins = _scattered(x, indices, cast(beats(updates, tf.GatherNd(x, indices)), i32))
    return tf.SelectV2(tf.Greater(wins, 0), tf.Reshape(extreme(updates, *flat), shape_of(x)), x)


def _scattered(like: Value, indices: Value, updates: Value) -> Value:
    return tf.ScatterNd(as_i32(indices), updates, shape_of(like)).typed(like.type.with_element(updates.type.element))


def _flat_places(x: Value, indices: Value) -> tuple[Value, Value] | None:
    """Which of the slices of `x` each index names, and how many there are."""
    depth = (indices.type.shape or [None])[-1]
    if not depth or x.type.rank is None or depth > x.type.rank:
        return None
    sizes = sizes_of(x)[:depth]
    strides = vector([product(*sizes[axis + 1 :]) for axis in range(depth)])
    return tf.Sum(tf.Mul(as_i32(indices), strides), [-1]), as_scalar(product(*sizes))
