"""Ops that deal a tensor's slices out and collect them again, as a lookup in a partitioned embedding does."""

from collections.abc import Sequence

from irtool.dialects import tf
from irtool.ir import TensorType, Value, i32, i64
from irtool.rewrite import contents, rule
from irtool.rules.build.tf import shape_of, size_along


@rule(
    example=lambda x, parts="2xi32": (
        tf.DynamicPartition(x, tf.FloorMod(parts, 2)).typed(*[x.type.with_shape((None, 3))] * 2).results
    )
)
def partition(op: tf.DynamicPartition) -> Sequence[Value] | None:
    """partition(x, p)[k] -> gather_nd(x, where(p == k))"""
    if not (rank := op.partitions.type.rank):
        return None
    places = (tf.Where(tf.Equal(op.partitions, number)) for number in range(len(op.results)))
    typed = (each.typed(TensorType((None, rank), i64)) for each in places)
    return [tf.GatherNd(op.data, each).typed(result.type) for each, result in zip(typed, op.results, strict=True)]


@rule(
    example=lambda x, y, at="2xi32": tf.DynamicStitch([tf.const([2, 0], i32), tf.FloorMod(at, 2)], [x, y]).typed(
        x.type.with_shape((None, 3))
    )
)
def stitch_by_computed_indices(op: tf.DynamicStitch | tf.ParallelDynamicStitch) -> Value | None:
    """stitch(indices, parts) -> zeros[concat(indices)] = concat(parts)"""
    ranks = [each.type.rank for each in op.operands]
    if None in ranks or all(contents(each) is not None for each in op.indices):
        return None
    first = op.data[0]
    member = [size_along(first, axis) for axis in range(op.indices[0].type.rank or 0, first.type.rank or 0)]
    rows = first.type.with_shape((None, *(first.type.shape or ())[op.indices[0].type.rank :]))
    flat = [tf.Reshape(each, [-1]) for each in op.indices]
    parts = [
        tf.Reshape(x, tf.Pack([size_along(at, 0), *member])).typed(rows) for at, x in zip(flat, op.data, strict=True)
    ]
    places = _joined(flat)
    length = tf.AddV2(tf.Max(_joined([places, tf.const([-1], i32)]), [0]), 1)
    blank = tf.Fill(tf.Pack([length, *member]), tf.const(0, rows.element)).typed(rows)
    return tf.TensorScatterUpdate(blank, tf.Reshape(places, [-1, 1]), _joined(parts))


@rule(example=lambda x, row="3xf32": tf.TensorStridedSliceUpdate(x, [1, 2], [2, -4], [1, -1], row, shrink_axis_mask=1))
def update_slice(op: tf.TensorStridedSliceUpdate) -> Value | None:
    """x[a:b:c] = y -> a scatter to the same slice of the elements' positions"""
    if op.input.type.rank is None:
        return None
    flat = tf.Reshape(op.input, [-1])
    everywhere = tf.Reshape(tf.Range(tf.const(0, i32), size_along(flat, 0), tf.const(1, i32)), shape_of(op.input))
    masks = {name: mask for name, mask in op.written_fields().items() if name.endswith("_mask")}
    places = tf.StridedSlice(everywhere, op.begin, op.end, op.strides, **masks)
    updates = tf.Reshape(tf.BroadcastTo(op.value, shape_of(places)), [-1])
    return tf.Reshape(tf.TensorScatterUpdate(flat, tf.Reshape(places, [-1, 1]), updates), shape_of(op.input))


def _joined(parts: Sequence[Value]) -> Value:
    return tf.ConcatV2(parts, tf.const(0, i32)) if parts[1:] else parts[0]
